"""The grammars, and the parse tables that lark builds from them."""
