"""What the facts and rules make of the atoms of a predicate.

`trial` judges one atom from its rules' instances. `conclusions` finds those instances for many atoms at once, with the
help of `leaders` for a long table. `duties` and `loops` solve the two kinds of recursive stratum, and `model` keeps
what has been worked out. `walk` finds what rules read without evaluating them.
"""
