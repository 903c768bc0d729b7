"""Which decisions a change of some cells can reach, and which records some decisions need.

In memory both are worked out without reasoning, from references, relations and the keys of joins, and both err on the
side of too many. `cells` looks those up, `narrowing` follows them through a condition, `slices` follows them through
the rules, and `sliced_runs` makes a run of the result. `logged_slices` finds the records in a log by its selections.
"""
