"""Finding the decisions that another version of a policy changes."""
