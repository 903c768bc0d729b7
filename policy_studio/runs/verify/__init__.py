"""Verifying and replaying the runs of a log. This reads the entries; what they must satisfy is in `checker/batch/`."""
