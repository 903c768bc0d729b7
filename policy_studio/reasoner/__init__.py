"""Forward chaining to the well-founded model of a policy, and proofs of what it holds.

Each layer imports only those above it in this list:

- `stratification`, `facts`, `indexes` and `context` hold what is known before anything is derived.
- `semantics` gives the meaning of one term, or of one ground atom.
- `fixpoint` solves a stratum one atom at a time, and `relational` solves some strata a set at a time.
- `model` solves the strata in order.
- `proof` turns a model into steps.
- `session` answers questions and makes their certificates.
"""
