"""Deciding, recording, verifying and comparing whole runs, partition by partition where their records allow it.

A run applies one policy to one body of evidence. A partition is a range of rows whose decisions read no other record,
so that it can be decided, or verified, by itself and in another process. Start at `run.py` and `decide.py`.
"""
