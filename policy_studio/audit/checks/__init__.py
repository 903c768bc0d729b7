"""Checking that a log is as it was signed: in full for `verify`, and as far as need be before each addition."""
