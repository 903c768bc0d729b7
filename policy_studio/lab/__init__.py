"""The evaluation lab repeats published experiments that set checked proofs beside learned guesses.

It decides nothing.
"""
