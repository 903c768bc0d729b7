"""The meaning of one term, or of one ground atom."""
