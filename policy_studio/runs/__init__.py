"""Deciding, verifying and comparing whole runs, partition by partition where their records allow it."""
