"""Deciding, recording, verifying and comparing whole runs, partition by partition.

A run applies one policy to one body of evidence. A partition holds some of its records with all that their decisions
read, so that it can be decided, or verified, by itself and in another process. Start at `run.py` and `decide.py`.
"""
