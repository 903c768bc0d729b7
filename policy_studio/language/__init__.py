"""Controlled English to logic, and logic back to English.

`compiler.py` is the one way in. It takes a policy through these stages, each of which imports only earlier ones:

    text
      |  syntax/        Split the text into sentences and words. Find every parse of the words that a dialect tags.
    parse trees
      |  lowering/      Turn a parse into a rule: its variables, conditions and priorities. Both dialects share this.
      |  objections/    Find sentences that have one meaning, but not the one that a person would take.
      |  plain/         The dialect of a policy that declares nothing. It learns its words from the sentences.
      |  typed/         The dialect of a policy that declares kinds of record and their fields.
    rules and facts
      |  compiler.py    Choose the dialect, read each sentence (`sentences.py`) and example (`examples.py`), and
      |                 check the whole.
    Rulebook

`editing/` comes last, and answers an editor's questions about a compiled text. `printer.py` goes the other way, from
logic to English, with `literals.py` for names and figures and `prose.py` for lists. `diagnostics.py` and
`inflection.py` serve every stage, and `incremental.py` lets the dialects skip the sentences that an edit has not
touched.

An audit pack carries this package, so reading a policy must need nothing but the standard library.
"""
