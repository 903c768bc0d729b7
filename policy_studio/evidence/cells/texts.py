"""Columns of yes or no, of choices and of free text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Final

from policy_studio.evidence.cells.references import PLACEHOLDERS, cell_text, is_rounded
from policy_studio.evidence.cells.spelling import ColumnReading
from policy_studio.evidence.grids import Cell, Fault, Figure
from policy_studio.evidence.names import narrow, shown
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import plain_forms
from policy_studio.logic.lists import items_of, list_of
from policy_studio.logic.rules import Predicate, Rulebook
from policy_studio.logic.terms import predicates_mentioned
from policy_studio.logic.values import Text

TRUTHS: Final = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí"), True)
TRUTHS.update(dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non", "faux"), False))

_PERSONAL_NAMES: Final = ("Nan", "Null")
_MOST_ADVISED: Final = 1_000


def read_truths(texts: Mapping[str | Figure, str]) -> ColumnReading:
    """Read each text as yes or no."""
    reading = ColumnReading()
    for cell, text in texts.items():
        truth = TRUTHS.get(_key(text), TRUTHS.get(_stored(cell)))
        reading.values[cell] = Fault.correctable(f"{shown(text)} is neither yes nor no.") if truth is None else truth
    return reading


def read_choices(texts: Mapping[str | Figure, str], choices: tuple[str, ...]) -> ColumnReading:
    """Read each text as one of the declared choices, in any case."""
    declared, reading = {_key(choice): Text(choice) for choice in choices}, ColumnReading()
    known = listed([f"“{choice}”" for choice in choices], "or", most=10)
    for place, (cell, text) in enumerate(texts.items()):
        if choice := declared.get(_key(text)) or declared.get(_stored(cell)):
            reading.values[cell] = choice
        else:
            advice = did_you_mean(closest(text[:100], choices) if place < _MOST_ADVISED else None)
            reading.values[cell] = Fault(f"{shown(text)} is not one of {known}.{advice}")
    return reading


def read_free_text(texts: Mapping[str | Figure, str], refused: Collection[str]) -> ColumnReading:
    """Read each text as it stands. `refused` are the placeholders that may not pass for a value."""
    reading = ColumnReading({cell: Text(" ".join(text.split())) for cell, text in texts.items()})
    for cell, text in texts.items():
        if is_rounded(text):
            cause = "is a long number that a spreadsheet has rounded. Store the column as text."
            reading.values[cell] = Fault(f"{shown(text)} {cause}")
        elif text.casefold() in refused and text not in _PERSONAL_NAMES:
            cause = "stands for a missing value, and a rule would take it for text. Fill it in, or leave it blank."
            reading.values[cell] = Fault(f"{shown(text)} {cause}")
    return reading


def read_lists(cells: Iterable[Cell], choices: tuple[str, ...], refused: Collection[str]) -> ColumnReading:
    """Read each cell that is not blank as a list of text, or of the choices if there are any."""
    reading = ColumnReading()
    for cell in dict.fromkeys(cells):
        # A line break parts two items, and would otherwise be read as a space.
        text = cell_text(";".join(cell.strip().splitlines()) if isinstance(cell, str) else cell)
        if isinstance(text, Fault):
            reading.values[cell] = text
        elif text:
            texts: dict[str | Figure, str] = {str(item): str(item) for item in items_of(text)}
            items = (read_choices(texts, choices) if choices else read_free_text(texts, refused)).values.values()
            faults = [item for item in items if isinstance(item, Fault)]
            if not items:
                faults.append(Fault(f"{shown(text)} is a list with no item. Fill it in, or leave it blank."))
            reading.values[cell] = faults[0] if faults else list_of(map(str, items))
    return reading


def refused_placeholders(book: Rulebook, field: Predicate) -> frozenset[str]:
    """Return the placeholders that would mislead a rule: `N/A` is not "Atlantis", but the country may be.

    A word that the policy itself quotes is a value. So is `none`, unless the field could have been left blank for it.
    """
    if not any(field.key in predicates_mentioned(*rule.terms) for rule in book.rules):
        return frozenset()
    policy = plain_forms(book.text).casefold()
    return frozenset(word for word in PLACEHOLDERS if f'"{word}"' not in policy and (field.optional or word != "none"))


def _key(text: str) -> str:
    return " ".join(narrow(text).casefold().split())


def _stored(cell: str | Figure) -> str:
    """Return the digits of a stored number, or "".

    A 1 that is shown as `1.00` or `Band 1` is still a 1.
    """
    return cell.text if isinstance(cell, Figure) and cell.look.shows == "number" else ""
