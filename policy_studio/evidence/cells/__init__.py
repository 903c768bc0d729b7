"""The cells of one column to values of its declared type."""
