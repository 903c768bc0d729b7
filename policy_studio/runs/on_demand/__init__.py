"""Proving a logged decision when someone asks for its proof, since the log stores none.

- `logged_evidence` finds the records and selections of a run that was checked in sets, through the log's index.
- `whole_run` loads a run that was proved in steps, with stand-ins for what was erased from it.
- `run_proofs` has the prover work from either, and the step checker pass the result.
"""
