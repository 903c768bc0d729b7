"""The grammars (`.lark`), and the parse tables (`.tables`) that `generate.py` has lark build from them."""
