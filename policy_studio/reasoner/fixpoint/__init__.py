"""Finding the well-founded model of a stratum, one atom at a time."""
