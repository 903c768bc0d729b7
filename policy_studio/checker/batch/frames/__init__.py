"""Evaluating a term for many bindings of its variables at once.

`columns` holds the bindings and the results, and `truths` and `packed` say what stands in a column. `records` reads the
log's entries into columns. `evaluator` has the cases of the kernel's evaluator, behind the short cuts of `ratios`.
"""
