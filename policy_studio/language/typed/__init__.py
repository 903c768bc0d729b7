"""Sentences over a declared vocabulary: kinds, fields, values, totals and tables.

`dialect.py` drives the rest. `learning/` fills `vocabulary.py` from the whole text, `tagger.py` then offers its phrases
to the parser, `readers/` build terms from the parses, and `checks/` look for what is unsafe or misleading in those.
"""
