"""Checking and replaying the runs of a log."""
