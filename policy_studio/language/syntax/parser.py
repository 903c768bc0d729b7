"""Parsing words that could each be several things.

No word is reserved, so a tagger offers every terminal that could start at each word. This follows all of them
through lark's LALR tables and returns every parse: the parser never picks one.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib import resources
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.language.syntax import grammar
from policy_studio.language.syntax.parse_tree import Parse, Token

# For each word, the terminals that could start there, each with the number of words that it would take.
Lattice: TypeAlias = tuple[tuple[tuple[str, int], ...], ...]
Stack: TypeAlias = tuple[int, ...]
TerminalPath: TypeAlias = tuple[
    tuple[str, int, int], ...
]  # terminals, each with its first word and the word after its last

END: Final = "$END"
_MOST_PARSES: Final = 2_000
_MOST_MOVES: Final = 200_000
_LONGEST_PHRASE: Final = 8


class Parsed(NamedTuple):
    """Every parse of some words or, if there is none, how far the parser got."""

    trees: tuple[Parse, ...]
    reached: int  # the furthest word that any attempt got to
    expected_at: Mapping[int, frozenset[str]]  # if none got through: what could have stood there, and just before
    overwhelmed: bool = False  # there were too many parses to follow

    @property
    def expected(self) -> frozenset[str]:
        """The terminals that could have stood at the furthest word."""
        return self.expected_at.get(self.reached, frozenset())


class _Production(NamedTuple):
    """A rule of the grammar."""

    symbol: str
    length: int  # the number of symbols on its right side
    node_name: str
    inlines_lone_child: bool  # lark's `?rule`


def read_tables(dialect: str) -> str:
    """Return the text of a dialect's parse tables, which in an audit pack lie inside a zip file."""
    return resources.files(grammar).joinpath(f"{dialect}.tables").read_text(encoding="utf-8")


class _States(dict[int, dict[str, int]]):
    """Each state's moves, read when they are first needed. A negative move reduces, and any other shifts."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    def __missing__(self, state: int) -> dict[str, int]:
        moves = (move.split("=") for move in self.lines[state].split() if "=" in move)
        return self.setdefault(state, {symbol: int(target) for symbol, target in moves})


class Automaton:
    """The LALR automaton of one dialect, from one start symbol."""

    def __init__(self, dialect: str, start: str) -> None:
        _header, starts, productions, states = (part.splitlines() for part in read_tables(dialect).split("\n\n"))
        ends = {name: (int(first), int(last)) for name, first, last in map(str.split, starts)}
        first_state, self._accepting_state = ends[start]
        self.start: Stack = (first_state,)
        self._productions = {
            -number: _Production(symbol, int(length), name, lone == "1")
            for number, (symbol, length, name, lone) in enumerate(map(str.split, productions), 1)
        }
        self._states = _States(states)
        self.after = lru_cache(maxsize=50_000)(self._after)
        self.accepted = lru_cache(maxsize=5_000)(self._accepted)

    @property
    def terminals(self) -> frozenset[str]:
        return frozenset(re.findall(r"\b([A-Z][A-Z_0-9]*)=", " ".join(self._states.lines)))

    def _after(self, stack: Stack, terminal: str) -> Stack | None:
        """Return the stack of states once the terminal has been taken, or None if it cannot stand here."""
        states = self._states
        while (move := states[stack[-1]].get(terminal)) is not None:
            if move >= 0:
                return (*stack, move)
            symbol, length, _, _ = self._productions[move]
            stack = (*stack[:-length], states[stack[-length - 1]][symbol])
            if terminal == END and stack[-1] == self._accepting_state:
                return stack
        return None

    def _accepted(self, stack: Stack) -> frozenset[str]:
        """Return the terminals that can come next."""
        return frozenset(name for name in self._states[stack[-1]] if name.isupper() and self._after(stack, name))

    def walk(self, lattice: Lattice) -> tuple[list[TerminalPath], dict[int, set[Stack]], bool]:
        """Return every path through the lattice, the stacks met before each word, and whether there were too many."""
        paths: list[TerminalPath] = []
        stacks: dict[int, set[Stack]] = defaultdict(set)
        pending: list[tuple[int, Stack, TerminalPath]] = [(0, self.start, ())]
        after = self.after
        for _ in range(_MOST_MOVES):
            if not pending or len(paths) > _MOST_PARSES:
                break
            position, stack, path = pending.pop()
            stacks[position].add(stack)
            if position == len(lattice):
                if after(stack, END):
                    paths.append(path)
                continue
            for terminal, length in reversed(lattice[position]):
                if following := after(stack, terminal):
                    pending.append((position + length, following, (*path, (terminal, position, position + length))))
        return paths, stacks, bool(pending)

    def tree(self, path: TerminalPath) -> Parse:
        """Build the parse tree of a path, shaped as lark shapes it."""
        states, stack = self._states, list(self.start)
        built: list[list[Any]] = []  # the nodes of each symbol on the stack
        for terminal, start, end in (*path, (END, 0, 0)):
            while terminal != END or stack[-1] != self._accepting_state:
                move = states[stack[-1]][terminal]
                if move >= 0:
                    stack.append(move)
                    built.append([Token(terminal, start, end)])
                    break
                symbol, length, node_name, inlines_lone_child = self._productions[move]
                children = built[-1] if length == 1 else [node for nodes in built[-length:] for node in nodes]
                # A rule whose name starts with _ gives its children to its parent.
                is_inlined = symbol[0] == "_" or (inlines_lone_child and len(children) == 1)
                built[-length:] = [children if is_inlined else [Parse(node_name, children)]]
                stack[-length:] = [states[stack[-length - 1]][symbol]]
        tree: Parse = built[0][0]
        return tree

    def expected(self, stacks: Iterable[Stack]) -> frozenset[str]:
        return frozenset().union(*map(self.accepted, stacks))


automaton = cache(Automaton)


@lru_cache(maxsize=20_000)
def parse(dialect: str, start: str, lattice: Lattice) -> Parsed:
    """Return every parse of the lattice. Sentences of one shape have one lattice, so most are parsed only once."""
    parser = automaton(dialect, start)
    paths, stacks, overwhelmed = parser.walk(lattice)
    reached = max(stacks)
    if overwhelmed:
        return Parsed((), reached, {}, overwhelmed=True)
    if not paths:
        recent = (position for position in sorted(stacks) if position > reached - _LONGEST_PHRASE)
        return Parsed((), reached, {position: parser.expected(stacks[position]) for position in recent})
    return Parsed(tuple(map(parser.tree, paths)), reached, {})
