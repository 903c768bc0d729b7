"""Parsing words that could each be several things.

No word is reserved, so a tagger offers every terminal that could start at each word. This follows all of them
through lark's LALR tables and returns every parse: the parser never picks a reading.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from lark import Lark, Token, Tree
from lark.lexer import Lexer
from lark.parsers.lalr_analysis import Shift

# For each word, the terminals that could start there, each with the number of words that it would take.
Lattice: TypeAlias = tuple[tuple[tuple[str, int], ...], ...]
Parse: TypeAlias = Tree[Token]
Found = TypeVar("Found")

_MOST_PARSES: Final = 2_000
_MOST_MOVES: Final = 200_000
_LONGEST_PHRASE: Final = 8
_END: Final = "$END"


class Parsed(NamedTuple):
    trees: tuple[Parse, ...]  # their tokens' start_pos and end_pos count words
    reached: int  # the furthest word that any attempt got to
    expected_at: Mapping[int, frozenset[str]]  # if none got through: what could have stood there, and just before
    overwhelmed: bool = False

    @property
    def expected(self) -> frozenset[str]:
        return self.expected_at.get(self.reached, frozenset())


class _GivenTokens(Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: Iterable[Token]) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


@cache
def _parser(dialect: str) -> Lark:
    folder = files("policy_studio.language") / "grammar"
    grammar = "\n".join((folder / f"{name}.lark").read_text(encoding="utf-8") for name in ("rules", dialect))
    starts = ["rule", "bullet", "question", "outcome", *(["cell", "column"] if dialect == "typed" else [])]
    return Lark(grammar, parser="lalr", lexer=_GivenTokens, start=starts, maybe_placeholders=False)


@lru_cache(maxsize=20_000)
def parse(dialect: str, start: str, lattice: Lattice) -> Parsed:
    """Sentences of one shape have one lattice, so most are parsed only once."""
    parser = _parser(dialect)
    tables = parser.parse_interactive("", start).parser_state.parse_conf
    paths: list[tuple[tuple[str, int, int], ...]] = []
    stacks: dict[int, set[tuple[int, ...]]] = defaultdict(set)
    pending: list[tuple[int, tuple[int, ...], tuple[tuple[str, int, int], ...]]] = [(0, (tables.start_state,), ())]
    for _ in range(_MOST_MOVES):
        if not pending or len(paths) > _MOST_PARSES:
            break
        position, stack, path = pending.pop()
        stacks[position].add(stack)
        if position == len(lattice):
            if _after(tables, stack, _END):
                paths.append(path)
            continue
        for terminal, length in reversed(lattice[position]):
            if following := _after(tables, stack, terminal):
                pending.append((position + length, following, (*path, (terminal, position, position + length))))
    reached = max(stacks)
    if pending:
        return Parsed((), reached, {}, overwhelmed=True)
    if not paths:
        recent = (position for position in sorted(stacks) if position > reached - _LONGEST_PHRASE)
        return Parsed((), reached, {position: _accepted(tables, stacks[position]) for position in recent})
    tokens = ([Token(name, "", start_pos=first, end_pos=last) for name, first, last in path] for path in paths)
    trees = tuple(parser.parse(some, start) for some in tokens)
    for node in (node for tree in trees for node in tree.iter_subtrees()):
        node.data = str(node.data)  # lark leaves a Token there, which is slow to compare
    return Parsed(trees, reached, {})


def _accepted(tables: Any, stacks: set[tuple[int, ...]]) -> frozenset[str]:
    offered = ((stack, name) for stack in stacks for name in tables.states[stack[-1]] if name.isupper())
    return frozenset(name for stack, name in offered if _after(tables, stack, name))


def _after(tables: Any, stack: tuple[int, ...], terminal: str) -> tuple[int, ...] | None:
    """The parser's stack of states once it has taken the terminal, if it can."""
    while action := tables.states[stack[-1]].get(terminal):
        move, target = action
        if move is Shift:
            return (*stack, target)
        stack = stack[: len(stack) - len(target.expansion)]
        stack = (*stack, tables.states[stack[-1]][target.origin.name][1])
        if terminal == _END and stack[-1] == tables.end_state:
            return stack
    return None


def _remembered(walk: Callable[[Parse], list[Found]]) -> Callable[[Parse], list[Found]]:
    """Trees are shared by all sentences of one shape, so each is walked only once."""

    def remembered(tree: Parse) -> list[Found]:
        notes = vars(tree)
        if walk.__name__ not in notes:
            notes[walk.__name__] = walk(tree)
        found: list[Found] = notes[walk.__name__]
        return found

    return remembered


@_remembered
def tokens_of(tree: Parse) -> list[Token]:
    return [token for node in tree.children for token in ([node] if isinstance(node, Token) else tokens_of(node))]


@_remembered
def subtrees(tree: Parse) -> list[Parse]:
    """In reading order."""
    return [tree, *(inner for node in tree.children if isinstance(node, Tree) for inner in subtrees(node))]


def extent(node: Parse | Token) -> slice:
    """The words that a part of a parse covers."""
    first = last = node
    while isinstance(first, Tree):
        first = first.children[0]
    while isinstance(last, Tree):
        last = last.children[-1]
    return slice(first.start_pos, last.end_pos)


def name_of(node: Parse | Token) -> str:
    return node.type if isinstance(node, Token) else str(node.data)


def child(tree: Parse, *names: str) -> Any:
    """The first child with one of these names, or None."""
    return next((node for node in tree.children if name_of(node) in names), None)
