"""Parsing words that could each be several things.

No word is reserved, so a tagger offers every terminal that could start at each word. This follows all of them
through lark's LALR tables and returns every parse: the parser never picks a reading.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.language.syntax.grammar import generated_tables
from policy_studio.language.syntax.parse_tree import Parse, Token

# For each word, the terminals that could start there, each with the number of words that it would take.
Lattice: TypeAlias = tuple[tuple[tuple[str, int], ...], ...]
Stack: TypeAlias = tuple[int, ...]
Path: TypeAlias = tuple[tuple[str, int, int], ...]  # terminals, each with its first word and the word after its last

END: Final = "$END"
_MOST_PARSES: Final = 2_000
_MOST_MOVES: Final = 200_000
_LONGEST_PHRASE: Final = 8


class Parsed(NamedTuple):
    trees: tuple[Parse, ...]
    reached: int  # the furthest word that any attempt got to
    expected_at: Mapping[int, frozenset[str]]  # if none got through: what could have stood there, and just before
    overwhelmed: bool = False

    @property
    def expected(self) -> frozenset[str]:
        return self.expected_at.get(self.reached, frozenset())


class _States(dict[int, dict[str, int]]):
    """Each state's moves, read when they are first needed."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def __missing__(self, state: int) -> dict[str, int]:
        moves = (move.split("=") for move in self._lines[state].split() if "=" in move)
        return self.setdefault(state, {symbol: int(target) for symbol, target in moves})


class Automaton:
    def __init__(self, dialect: str, start: str) -> None:
        starts, rules, states = (part.split("\n") for part in getattr(generated_tables, dialect.upper()).split("\n\n"))
        first, self._last = next(map(int, line.split()[1:]) for line in starts if line.split()[0] == start)
        self.start: Stack = (first,)
        self._rules = {
            -number: (symbol, int(length), name, lone == "1")
            for number, (symbol, length, name, lone) in enumerate(map(str.split, rules), 1)
        }
        self._states = _States(states)
        self.after = lru_cache(maxsize=50_000)(self._after)
        self.accepted = lru_cache(maxsize=5_000)(self._accepted)

    def _after(self, stack: Stack, terminal: str) -> Stack | None:
        """The parser's stack of states once it has taken the terminal, if it can."""
        states = self._states
        while (move := states[stack[-1]].get(terminal)) is not None:
            if move >= 0:
                return (*stack, move)
            symbol, length, _, _ = self._rules[move]
            stack = (*stack[:-length], states[stack[-length - 1]][symbol])
            if terminal == END and stack[-1] == self._last:
                return stack
        return None

    def _accepted(self, stack: Stack) -> frozenset[str]:
        return frozenset(name for name in self._states[stack[-1]] if name.isupper() and self._after(stack, name))

    def walk(self, lattice: Lattice) -> tuple[list[Path], dict[int, set[Stack]], bool]:
        """Every way through, the stacks that were met before each word, and whether there were too many."""
        paths: list[Path] = []
        stacks: dict[int, set[Stack]] = defaultdict(set)
        pending: list[tuple[int, Stack, Path]] = [(0, self.start, ())]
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

    def tree(self, path: Path) -> Parse:
        """Shaped as lark shapes it: a rule whose name starts with _ gives its parts to its parent."""
        states, stack, built = self._states, list(self.start), list[list[Any]]()
        for terminal, start, end in (*path, (END, 0, 0)):
            while not (terminal == END and stack[-1] == self._last) and (move := states[stack[-1]][terminal]) < 0:
                symbol, length, name, lone = self._rules[move]
                parts = built[-1] if length == 1 else [node for nodes in built[-length:] for node in nodes]
                built[-length:] = [parts if symbol[0] == "_" or (lone and len(parts) == 1) else [Parse(name, parts)]]
                stack[-length:] = [states[stack[-length - 1]][symbol]]
            stack.append(move)
            built.append([Token(terminal, start, end)])
        tree: Parse = built[0][0]
        return tree

    def expected(self, stacks: Iterable[Stack]) -> frozenset[str]:
        return frozenset().union(*map(self.accepted, stacks))


automaton = cache(Automaton)


@lru_cache(maxsize=20_000)
def parse(dialect: str, start: str, lattice: Lattice) -> Parsed:
    """Sentences of one shape have one lattice, so most are parsed only once."""
    parser = automaton(dialect, start)
    paths, stacks, overwhelmed = parser.walk(lattice)
    reached = max(stacks)
    if overwhelmed:
        return Parsed((), reached, {}, overwhelmed=True)
    if not paths:
        recent = (position for position in sorted(stacks) if position > reached - _LONGEST_PHRASE)
        return Parsed((), reached, {position: parser.expected(stacks[position]) for position in recent})
    return Parsed(tuple(map(parser.tree, paths)), reached, {})
