"""Finding the records that a variable ranges over, for many bindings of the variables around it at once.

`selector` finds each site's selections. It gets candidates from an `index` on the site's `links`, and through
`unfolding` where there is no direct link. Neither decides anything that it is not sure of. A selection is held as
`segments`. `binders` evaluates `some` and aggregates over the selections, with the help of `aggregates`.
"""
