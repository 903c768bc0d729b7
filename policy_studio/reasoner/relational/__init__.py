"""Solving a stratum for all records at once. Proofs are still made one atom at a time, from the fixpoint."""
