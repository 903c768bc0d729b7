"""Fast paths that answer for all records at once. Proofs are still made one at a time, by the general reasoner."""
