"""Faults of sentences that parse and have the right types, but could give an answer that their author did not mean."""
