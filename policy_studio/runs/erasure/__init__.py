"""Erasing records from a log, with only the decisions whose answers need them.

`plan` is the way in, and `trial` finds out what one run can do without the records.
"""
