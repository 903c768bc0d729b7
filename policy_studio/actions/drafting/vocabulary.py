"""Drafting a policy's vocabulary from spreadsheets, so that it reads those very files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path
from string import ascii_lowercase
from typing import Final, NamedTuple

from policy_studio.actions.drafting.column_types import TypeGuess, guess_type, heading_unit
from policy_studio.actions.drafting.tables import find_table
from policy_studio.actions.policy import Policy
from policy_studio.evidence.cells.references import ListedNames, read_name
from policy_studio.evidence.grids import Cell, Grid, is_filled
from policy_studio.evidence.names import folded, narrow
from policy_studio.evidence.options import IGNORED, RECORD_NAME, ColumnCorrection, ReadingOptions, TableCorrection
from policy_studio.evidence.schema import Schema, phrase
from policy_studio.evidence.sources import Sources
from policy_studio.language.compiler import compile_policy, read_policy
from policy_studio.language.inflection import (
    base_form,
    looks_inflected,
    looks_plural,
    plural,
    regular_plural,
    singular,
    with_article,
)
from policy_studio.language.prose import capitalised
from policy_studio.language.syntax.lexer import squeezed
from policy_studio.language.typed.types import type_text
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Predicate
from policy_studio.logic.values import TEXT, Type

_NO_KIND: Final = frozenset(
    "data export sheet book table report list copy final new all of the and raw file untitled tabelle date".split()
)
_SPARE_KINDS: Final = ("case", "entry", "item", "second case", "third case", "fourth case", "fifth case")
_NAMING: Final = re.compile(r"(.*?) ?\b(?:id|no|nr|number|ref|reference|code|key)")


class VocabularyDraft(NamedTuple):
    """A drafted policy, and how it reads the files that it was drafted from."""

    text: str
    corrections: ReadingOptions  # for the tables and columns whose names a policy cannot have
    accepted: int
    refused: int  # rows that no vocabulary could read, such as those that share an id


@dataclass(slots=True)
class _Table:
    """A table that was found, and what has been drafted for it so far."""

    grid: Grid
    headings: list[str]
    columns: dict[int, list[Cell]]
    units: dict[int, str]  # those that a row of units gives
    kind: str = ""
    names: int | None = None  # the column that names the records
    declared: dict[int, tuple[str, str]] = field(default_factory=dict)  # by column: a declaration and its predicate
    notes: list[str] = field(default_factory=list)


class _AnyHeadings(Schema):
    """A schema for reading files before there is a vocabulary."""

    def is_heading(self, heading: str) -> bool:
        """Return True for any words without a separator, so that the separator that frees the most words is chosen."""
        return any(map(str.isalpha, heading)) and not re.search(r"[;\t|]|,\S", heading)


def draft_vocabulary(paths: Sequence[Path]) -> VocabularyDraft:
    """Return a policy that declares the kinds and fields of these tables. Raise InputError if none has headings."""
    tables, passed_over = list[_Table](), list[str]()
    for source in Sources(_AnyHeadings(read_policy("A case is a kind of record.").book), "").read(paths):
        visible = [grid for grid in source.grids if grid.rows and not grid.hidden]
        for grid in source.grids:
            if grid in visible and (found := find_table(grid)):
                table = _Table(grid, *found)
                _name(table, [grid.sheet, source.stem] if len(visible) > 1 else [source.stem, grid.sheet], tables)
                tables.append(table)
            elif grid.rows:
                passed_over.append(grid.label)
    if not tables:
        raise InputError(f"{paths[0].name} has no row of headings. Add one that names each column, above the records.")
    names = {
        t.kind: ListedNames(t.kind, [str(read_name(cell)) for cell in t.columns[t.names]])
        for t in tables
        if t.names is not None
    }
    kinds = list(dict.fromkeys(table.kind for table in tables))
    for kind in kinds:
        first, *more = (table for table in tables if table.kind == kind)
        for table in more:
            first.columns = {column: cells + table.columns[column] for column, cells in first.columns.items()}
            table.declared = first.declared
        _declare(first, kinds, names)
    for table in tables:
        _require_columns(table)
    text = _text(tables, passed_over)
    policy = Policy.from_text(text)
    schema = Schema(policy.read.book)
    corrected = {table.grid.label: _corrections(table, schema) for table in tables}
    corrected |= dict.fromkeys(passed_over, TableCorrection(IGNORED))
    corrections = ReadingOptions(tables={label: how for label, how in corrected.items() if how != TableCorrection()})
    data = policy.load_data(paths, corrections)
    return VocabularyDraft(text, corrections, sum(table.accepted for table in data.tables), data.refused_rows)


# Naming the table


def _words(text: str) -> list[str]:
    """Split a name into words.

    `spendDate` and `SPEND_DATE` are `spend date`. An abbreviation among other words keeps its capitals.
    """
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", narrow(text)))
    return [word if word.isupper() and len(word) > 1 and not text.isupper() else word.lower() for word in words]


def _name(table: _Table, titles: Sequence[str], others: Sequence[_Table]) -> None:
    """Give a table its kind and its column of ids.

    Its kind comes from the file's or the sheet's name, or else from the column that names the records.
    """
    if same := next((other for other in others if other.headings == table.headings), None):
        table.kind, table.names = same.kind, same.names
        return
    candidates = [[w.lower() for w in _words(t) if w.isalpha() and w.lower() not in _NO_KIND] for t in titles]
    plurals = [singular(word) for words in candidates for word in words if looks_plural(word)]
    title = next((words for words in candidates if 0 < len(words) <= 2 and looks_plural(words[-1])), None)
    kind = " ".join([*title[:-1], singular(title[-1])]) if title else next(iter(plurals), "")
    for column, cells in table.columns.items():
        heading = " ".join(_words(table.headings[column])).lower()
        naming = _NAMING.fullmatch(heading)
        named = naming[1] if naming else heading
        ids = Counter(squeezed(str(read_name(cell))) for cell in cells)
        first = column == min(table.columns)
        own = (naming and first) or named in ("", kind) or heading in (plural(kind), regular_plural(kind))
        coded = first and all(re.fullmatch(r"[^\W\d_]+[-_/]?[0-9]+", name) for name in ids)
        if (own or coded) and len(ids) == len(cells) and "" not in ids:
            table.names, kind = column, kind or named
            break
    taken = {other.kind for other in others}
    # A kind's name has no digits, so further kinds without a name go by letters.
    lettered = (f"{first}{second} case" for first, second in product(ascii_lowercase, repeat=2))
    options = chain((kind, *_SPARE_KINDS), lettered)
    table.kind = next(
        k for k in options if k and k not in taken and _only_predicate(k, f"{_a_kind(k)} has a size (text).", [k])
    )


# Declaring its columns


def _a_kind(kind: str) -> str:
    """Return the kind as a sentence starts with it: "A claim" or "An employee"."""
    return capitalised(with_article(kind))


def _only_predicate(kind: str, declaration: str, kinds: Sequence[str]) -> Predicate | None:
    """Return the one field that the declaration declares, or None if the language does not take it as it is meant."""
    book = compile_policy(" ".join([*(f"{_a_kind(k)} is a kind of record." for k in kinds), declaration])).book
    predicates = list(book.predicates.values()) if book and len(book.kinds) == len(kinds) else []
    if len(predicates) != 1:
        return None
    [predicate] = predicates
    return predicate if predicate.argument_kinds == (kind,) and predicate.is_input else None


def _declare(table: _Table, kinds: Sequence[str], names: dict[str, ListedNames]) -> None:
    """Give each column the first declaration that the language accepts, or a note on why it is left out."""
    repeats = Counter(folded(table.headings[column]) for column in table.columns)
    for column, cells in table.columns.items():
        heading = table.headings[column]
        if column == table.names:
            continue
        with_unit = f"{heading} ({table.units[column]})" if column in table.units else heading
        guess = guess_type(table.grid, with_unit, cells, names)
        if guess.obstacle and not guess.readable:
            table.notes.append(f"The column “{heading}” is left out. {guess.obstacle.cause}")
            continue
        if repeats[folded(heading)] > 1:
            table.notes.append(f"The column “{heading}” is left out. That heading is repeated. Give each its own.")
            continue
        if guess.obstacle:
            cause = guess.obstacle.cause
            if guess.obstacle.ambiguous:
                cause = f"{guess.obstacle.finding} Change its type, then choose the notation under Cases."
            table.notes.append(f"The column “{heading}” is read as text for now. {cause}")
        elif not any(map(is_filled, cells)):
            table.notes.append(f"The column “{heading}” is empty, so its type is a guess.")
        taken = {folded(key) for _, key in table.declared.values()}
        for declaration in _declarations(table.kind, heading, column, guess):
            predicate = _only_predicate(table.kind, declaration, kinds)
            if predicate and folded(predicate.key) not in taken:
                table.declared[column] = declaration, predicate.key
                break


def _require_columns(table: _Table) -> None:
    """Raise InputError if every column had to be left out, since no policy could then read the table."""
    if table.names is None and not table.declared:
        causes = list(dict.fromkeys(table.notes))[:3]
        raise InputError(f"No column of {table.grid.label} can be used. {' '.join(causes)}")


def _declarations(kind: str, heading: str, column: int, guess: TypeGuess) -> Iterator[str]:
    """Yield declarations for a column, the best first. The last ones say less, but are sure to be accepted."""
    of = guess.type
    short = heading_unit(heading)[0] if of and (of.unit or of.percent) and of.base == "number" else heading
    for words in (_words(short)[:8], _words(heading)[:8], ["column", str(column + 1)]):
        if not words:
            continue
        if of is None:
            first, rest = words[0], words[1:]
            is_verb = rest and (first in ("is", "has") or (looks_inflected(first) and not first.endswith("us")))
            verb_phrase = [base_form(first), *rest] if is_verb else ["be", *words]
            yield f"{_a_kind(kind)} may or may not {' '.join(verb_phrase)}."
        for fallback in (of or TEXT, TEXT):
            yield f"{_a_kind(kind)} has {with_article(' '.join(words))} ({_type_text(fallback)})."


def _type_text(of: Type) -> str:
    if of.choices:
        return "one of " + ", ".join('"' + choice.replace('"', '""') + '"' for choice in of.choices)
    return type_text(of).replace("a plain number", "a number")


def _corrections(table: _Table, schema: Schema) -> TableCorrection:
    """Return the corrections that the table needs, where its name or headings do not match what was declared."""
    columns: dict[str, ColumnCorrection] = {}
    for column in table.columns:
        heading = table.headings[column]
        found, names = schema.field(table.kind, heading), schema.name_rank(table.kind, heading)
        if column == table.names:
            meant = "" if names else RECORD_NAME
        elif column in table.declared:
            predicate = schema.book.predicates[table.declared[column][1]]
            meant = "" if found == predicate and not names else phrase(predicate)
        else:
            meant = IGNORED
        if meant:
            columns[heading] = ColumnCorrection(meant)
    stem = table.grid.sheet or Path(table.grid.label).stem
    named = [holding.key for holding in schema.named(stem)] == [table.kind]
    return TableCorrection("" if named else plural(table.kind), columns)


def _text(tables: Sequence[_Table], passed_over: Sequence[str]) -> str:
    """Return the text of the drafted policy."""
    kinds: dict[str, _Table] = {}
    for table in tables:
        kinds.setdefault(table.kind, table)
    first = tables[0].kind
    lines = [f"# {capitalised(plural(first))}", "", "## Vocabulary", ""]
    lines += ["> Drafted from the columns of your data. Check each type and each list of choices.", ""]
    for label in passed_over:
        lines += [f"> {' '.join(label.split())} is left out, since it is hidden or has no row of headings.", ""]
    for kind, table in kinds.items():
        opening = f"{_a_kind(kind)} has "
        declarations = [declaration for declaration, _ in table.declared.values()]
        fields = [f"- {text.removeprefix(opening)[:-1]}" for text in declarations if text.startswith(opening)]
        lines += [f"> {' '.join(note.split())}" for note in dict.fromkeys(table.notes)]
        if fields:
            lines += [f"{opening.rstrip()}:", *fields[:-1], f"{fields[-1]}."]
        lines += [text for text in declarations if not text.startswith(opening)]
        lines += [""] if declarations else [f"{_a_kind(kind)} is a kind of record.", ""]
    hint = f"> Write rules here, such as “{_a_kind(first)} is acceptable if …”. Ctrl+Space shows what may come next."
    return "\n".join([*lines, "## Rules", "", hint, "", ""])
