"""Grouping the rows of a table whose main reasons have the same words, but for their names and figures."""
