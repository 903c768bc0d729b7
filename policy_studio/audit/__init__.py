"""The tamper-evident log: a Merkle tree of entries in one SQLite file, with a signed checkpoint for each transaction.

This package only stores and reads, and imports no reasoner. `log.py` reads a log and `writer.py` adds to one.
`docs/reference/log-format.md` gives the format.
"""
