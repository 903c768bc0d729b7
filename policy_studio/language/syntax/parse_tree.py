"""Parse trees. Sentences of one shape share their trees, so what is asked of a tree is worked out once."""

from __future__ import annotations

from typing import Any


class Token:
    """A leaf of a parse tree: a terminal of the grammar, which covers one word or several."""

    __slots__ = ("extent", "name")

    def __init__(self, name: str, start: int, end: int) -> None:
        self.name = name
        self.extent = slice(start, end)  # the words that it covers


class Parse:
    """A node of a parse tree, named after its rule in the grammar. It holds positions of words, and no words."""

    __slots__ = ("children", "extent", "height", "name", "subtrees", "tokens")

    def __init__(self, name: str, children: list[Any]) -> None:
        self.name = name
        self.children = children  # tokens and trees
        self.extent = slice(children[0].extent.start, children[-1].extent.stop)
        self.tokens: list[Token] = []
        self.subtrees: list[Parse] = [self]  # in reading order
        self.height = 0
        for node in children:
            if isinstance(node, Token):
                self.tokens.append(node)
            else:
                self.tokens += node.tokens
                self.subtrees += node.subtrees
                self.height = max(self.height, node.height)
        # A long sum leans to the left without being nested in any sense that its author would see.
        if name != "arithmetic":
            self.height += 1

    def child(self, *names: str) -> Any:
        """Return the first child with one of these names, or None."""
        for node in self.children:
            if node.name in names:
                return node
        return None
