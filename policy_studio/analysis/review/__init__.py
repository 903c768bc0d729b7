"""Check whether the reasons that someone gave for a decision prove it."""
