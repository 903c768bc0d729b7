"""Writing the tables. After changing a grammar, run: python -m policy_studio.language.syntax.grammar.generate

Importing lark and building the tables takes longer than the rest of a short command, so it is done here, once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Final

from lark import Lark, Token
from lark.lexer import Lexer
from lark.parsers.lalr_analysis import Shift

_FOLDER: Final = Path(__file__).parent
_SHARED_STARTS: Final = ["rule", "bullet", "question", "outcome"]
_TYPED_STARTS: Final = [*_SHARED_STARTS, "cell", "column", "refusal"]
STARTS: Final = {"plain": _SHARED_STARTS, "typed": _TYPED_STARTS, "everyday": [*_TYPED_STARTS, "description"]}
_FILES: Final = {"plain": ("rules", "plain"), "typed": ("rules", "typed"), "everyday": ("rules", "typed", "everyday")}
_HEADER: Final = """\
Written by generate.py from the .lark files. Do not edit. Three parts follow, each after a blank line.
Starts: a name, its first state and its last.
Rules: a symbol, the number of its parts, the name of its node, and 1 if a lone part stands for it.
States, counted from 0: `symbol=n` goes to state n, and `symbol=-n` reduces by rule n, counted from 1."""


class _GivenTokens(Lexer):
    """Stands in for a lexer, which lark needs although the terminals come from a tagger."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: Iterable[Token]) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


def parser_of(dialect: str) -> Lark:
    """Return lark's parser for the shared grammar of rules together with the dialect's own."""
    grammar = "\n".join((_FOLDER / f"{name}.lark").read_text(encoding="utf-8") for name in _FILES[dialect])
    return Lark(grammar, parser="lalr", lexer=_GivenTokens, start=STARTS[dialect], maybe_placeholders=False)


def tables_text(dialect: str) -> str:
    """Return the contents of the dialect's `.tables` file.

    Lark numbers its states differently on each run, so they are numbered again in the order that they are met.
    """
    table: Any = parser_of(dialect).parse_interactive("", "rule").parser_state.parse_conf.parse_table
    order = [table.start_states[start] for start in STARTS[dialect]]
    rules: dict[str, int] = {}
    states = []
    for state in order:
        moves = []
        for symbol, (move, target) in sorted(table.states[state].items()):
            if move is Shift:
                if target not in order:
                    order.append(target)
                moves.append(f"{symbol}={order.index(target)}")
            else:
                name = target.alias or target.options.template_source or target.origin.name
                lone = int(target.options.expand1 and not target.alias)
                rule = f"{target.origin.name} {len(target.expansion)} {name} {lone}"
                moves.append(f"{symbol}=-{rules.setdefault(rule, len(rules) + 1)}")
        states.append(" ".join(moves) or "-")
    starts = [f"{start} {n} {order.index(table.end_states[start])}" for n, start in enumerate(STARTS[dialect])]
    return "\n\n".join("\n".join(part) for part in ([_HEADER], starts, rules, states)) + "\n"


if __name__ == "__main__":
    for name in STARTS:
        (_FOLDER / f"{name}.tables").write_text(tables_text(name), encoding="utf-8", newline="\n")
