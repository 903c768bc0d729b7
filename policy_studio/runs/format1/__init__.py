"""Reading the runs of format 1, which stored their proofs. Nothing here writes one.

Such a run has one of three forms. It was proved whole, in blocks of steps. Or its records never read one another, and
each decision has either steps `by_record` or a rule trace.

- `blocks` unpacks the steps, and `proofs` gives a decision's certificate and says what it uses.
- `check` puts the proofs before the checker again, and `erasure` finds what goes with a record.
"""
