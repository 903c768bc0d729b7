"""Finding sentences that have one meaning, but not the one that a reader would take."""
