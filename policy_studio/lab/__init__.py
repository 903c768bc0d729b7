"""The evaluation lab: published experiments that set checked proofs beside learned guesses. It decides nothing."""
