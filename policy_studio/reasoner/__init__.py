"""Forward chaining to the well-founded model, and proofs of what it holds."""
