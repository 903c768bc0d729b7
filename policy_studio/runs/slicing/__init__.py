"""Which decisions a change of some cells can reach, and which records some decisions need.

Both are worked out without reasoning, from references, relations and the keys of joins, and both err on the side of too
many. `cells` looks those up, `narrowing` follows them through a condition, and `slices` follows them through the rules.
"""
