"""Cells that were copied from a spreadsheet, as a policy's table."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import Final

from policy_studio.language.compiler import Compiled
from policy_studio.language.inflection import with_article
from policy_studio.language.literals import CURRENCY_SIGNS
from policy_studio.language.syntax.lexer import in_quotes, plain_forms
from policy_studio.language.typed.dialect import TypedDialect
from policy_studio.language.typed.tagger import COMPARATORS
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched_text
from policy_studio.logic.rules import Predicate

_SIGNS: Final = {
    "<=": "at most", "≤": "at most", ">=": "at least", "≥": "at least", "<>": "not", "!=": "not", "≠": "not",
    "<": "less than", ">": "more than", "=": "",
}  # fmt: skip
_FOR_DATES: Final = {"at most": "on or before", "at least": "on or after", "less than": "before", "more than": "after"}
_WORDS: Final = {"true": "yes", "y": "yes", "false": "no", "n": "no"}
_NUMBER: Final = r"[0-9][0-9,]*(?:\.[0-9]+)?"
_FIGURE: Final = re.compile(rf"-?(?:[$€£¥₹] ?|[A-Z]{{3}} )?-?{_NUMBER}(?: ?%| [^\W\d]+)?|[0-9][-0-9/.:T+]*")
_RANGE: Final = re.compile(rf"([$€£¥₹]?{_NUMBER}%?) ?(?:-|to) ?([$€£¥₹]?{_NUMBER}%?)")
_OPENING: Final = re.compile(
    "|".join([*map(re.escape, _SIGNS), *(rf"{words}\b" for words in sorted([*COMPARATORS, "not"], key=len)[::-1])]),
    re.IGNORECASE,
)


def table_from_cells(pasted: str, compiled: Compiled, before: str) -> str | None:
    """Return pasted cells as the text of a table, or None if they are no block of cells.

    `before` is the text in front of them, which may have opened the table.
    """
    try:
        rows = [[" ".join(cell.split()) for cell in row] for row in csv.reader(io.StringIO(pasted), "excel-tab")]
    except csv.Error:
        return None
    rows = [row for row in rows if any(row)]
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2 or not all(rows[0]):
        return None
    last_line = before.rstrip().rpartition("\n")[2].strip()
    goes_on = last_line.startswith("|")
    # A list from Word has a tab after each bullet or number, and its sentences are no headings.
    worded = all(any(map(str.isalpha, cell)) and not cell.endswith((".", ":")) for cell in rows[0])
    if not goes_on and (len(rows) < 2 or not worded):
        return None
    headings = [" ".join(word if word.isupper() else word.lower() for word in cell.split()) for cell in rows[0]]
    if goes_on:
        table = re.findall(r"(?:^[ \t]*\|.*\n?)+", before.rstrip(), re.MULTILINE)[-1]
        headings = [heading.strip() for heading in table.partition("\n")[0].strip().strip("|").split("|")]
        if len(headings) != len(rows[0]):
            return None
    vocabulary = compiled.dialect.vocabulary if isinstance(compiled.dialect, TypedDialect) else None
    columns = [_column(heading, vocabulary) for heading in headings]
    if not goes_on:
        del rows[0]
    body = [list(map(_cell, row, columns)) for row in rows]
    lines = _lined_up(body) if goes_on else _lined_up([headings, *body])
    if not goes_on and not last_line.endswith("table:"):
        kinds = [predicate.argument_kinds[0] for predicate in columns if predicate and predicate.argument_kinds]
        subject = next(iter([*kinds, *(vocabulary.record_kinds if vocabulary else ()), "case"]))
        lines.insert(0, f"The {headings[-1]} of {with_article(subject)} is given by this table:")
    if before.rpartition("\n")[2].strip():
        lines.insert(0, "")  # The table starts on a line of its own.
    return "\n".join(lines) + "\n"


def _column(heading: str, vocabulary: TypedVocabulary | None) -> Predicate | None:
    """Return the predicate that a heading names, if the policy has one."""
    if vocabulary is None:
        return None
    words = matched_text(heading)
    keys = [
        *vocabulary.values.get(words, ()),
        *vocabulary.statements.get(words, ()),
        *vocabulary.statements.get(("is", *words), ()),
    ]
    return vocabulary.predicates[keys[0]] if keys else None


def _cell(cell: str, column: Predicate | None) -> str:
    """Return a cell as a table writes it.

    A blank stays blank, and so is an error: it may mean any, or a merged cell.
    """
    cell, of = plain_forms(cell), column.type if column else None
    lower, is_text = cell.lower(), of is not None and of.base == "text"
    if lower in ("", "any", "*", "-"):
        return "any" if lower else ""
    if not is_text and _WORDS.get(lower, lower) in ("yes", "no", "none"):
        return _WORDS.get(lower, lower)
    if not is_text and (found := _RANGE.fullmatch(cell)):
        return f"between {_value(found[1], column)} and {_value(found[2], column)}"
    if (opening := _OPENING.match(cell)) and (rest := cell[opening.end() :].strip()):
        words = _SIGNS.get(opening.group(), opening.group().lower())
        words = _FOR_DATES.get(words, words) if of and of.base in ("date", "time") else words
        if opening.group() in _SIGNS or rest.startswith('"') or (not is_text and _FIGURE.match(rest)):
            return f"{words} {rest if ' and ' in rest else _value(rest, column)}".strip()
    return cell if lower.startswith(("between ", 'one of "')) and not is_text else _value(cell, column)


def _value(cell: str, column: Predicate | None) -> str:
    """Return a single value with the quotes or the unit that its column needs."""
    of = column.type if column else None
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell
    if (of and of.base in ("text", "record")) or not _FIGURE.fullmatch(cell):
        return in_quotes(cell)
    if of is None or not of.unit or not re.fullmatch(f"-?{_NUMBER}", cell):
        return cell
    return CURRENCY_SIGNS.get(of.unit, f"{of.unit} ") + cell if of.money else f"{cell} {of.unit}"


def _lined_up(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
