"""Facts that a person types, in place of a cell or to fill a blank. Their source is that person, never a file's row."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Final

from policy_studio.actions.policy import Policy
from policy_studio.audit.model import TYPED_NOTE
from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.references import ListedNames
from policy_studio.evidence.grids import Fault, Grid
from policy_studio.evidence.model import Data, DataProblem
from policy_studio.evidence.names import shown, tidy
from policy_studio.evidence.options import POINT, ReadingOptions
from policy_studio.evidence.record_builder import RecordBuilder
from policy_studio.evidence.schema import column_name
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.language.inflection import with_article
from policy_studio.language.literals import name_text, value_text
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.printer import English
from policy_studio.language.prose import capitalised, listed, sentence
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Atom, Evidence, Fact, Record, Source, names_in
from policy_studio.logic.rules import Predicate, Rulebook, Whether
from policy_studio.logic.terms import DATE_KIND, Constant, Statement
from policy_studio.logic.values import Text, Type, Value
from policy_studio.runs.row_refusals import require_unrefused

YES: Final = "yes"
NO: Final = "no"
NONE: Final = "none"

_MOST_LINES_DECLARING: Final = 200
_MOST_SEARCHED: Final = 10_000  # names, for a suggestion
# What is typed is written as in a policy, whatever the files' own habits.
_NOTATION: Final = ReadingOptions(decimal=POINT)


@dataclass(frozen=True, slots=True)
class TypedFact:
    """A value that a person typed for one atom."""

    atom: Atom
    text: str  # as it was typed
    sentence: str  # what it was read as


@dataclass(frozen=True, slots=True)
class Blank:
    """An atom whose value a person could supply, put as a question."""

    atom: Atom
    question: str
    hint: str  # how to write it; empty for yes or no
    choices: tuple[str, ...]


def blanks(book: Rulebook, atoms: Iterable[Atom]) -> tuple[Blank, ...]:
    """Return a blank for each of the atoms that can be typed. Those that no rule concludes come first."""
    concluded = {rule.predicate for rule in book.rules}
    inputs, derived = list[Blank](), list[Blank]()
    for key, arguments in atoms:
        if key in book.predicates and _can_be_typed(book, book.predicates[key]):
            group = derived if key in concluded else inputs
            group.append(_blank(book, (key, arguments)))
    return (*inputs, *derived)


def fields_of(book: Rulebook, kind: str) -> list[Predicate]:
    """Return the inputs that are said of one record of this kind, in the order of the text."""
    concluded, lines = {rule.predicate for rule in book.rules}, book.text.splitlines()

    def place(predicate: Predicate) -> tuple[int, int]:
        declaration = " ".join(lines[predicate.line - 1 : predicate.line + _MOST_LINES_DECLARING])
        return predicate.line, declaration.find(f" {column_name(predicate)}")

    def is_input(predicate: Predicate) -> bool:
        return predicate.key not in concluded if book.plain else predicate.is_input

    own = (predicate for predicate in book.predicates.values() if predicate.argument_kinds == (kind,))
    return sorted(filter(is_input, own), key=place)


def choices_for(predicate: Predicate) -> tuple[str, ...]:
    """Return the texts that may be typed for a predicate, or none if its value is free."""
    if predicate.type is None:
        return YES, NO
    if predicate.type.is_list:
        return ()
    if predicate.type.choices and predicate.optional:
        return (*predicate.type.choices, NONE)
    return tuple(predicate.type.choices)


def cell_text(value: Value, wanted: Type | None) -> str:
    """Return a value as a spreadsheet would show it, which is also how it may be typed."""
    if wanted is None:
        return YES if value else NO
    return str(value) if isinstance(value, str) else value_text(value, wanted)


def texts_to_type(book: Rulebook, values: Sequence[tuple[Atom, Value]]) -> tuple[tuple[Atom, str], ...]:
    """Return what to type to give the atoms these values, or nothing if any of them cannot be typed."""
    stated = {_atom_of(fact) for fact in book.facts}
    texts = []
    for atom, value in values:
        key, _ = atom
        if key not in book.predicates or atom in stated:
            return ()
        texts.append((atom, cell_text(value, book.predicates[key].type)))
    return tuple(texts)


def _atom_of(fact: Fact) -> Atom:
    return fact.predicate, fact.arguments


def typed_fact(policy: Policy, data: Data, atom: Atom, text: str) -> TypedFact:
    """Read what a person typed for an atom. Raise InputError if it is no value for it."""
    book = policy.read.book
    return TypedFact(atom, text, _as_sentence(book, atom, _value(book, data.evidence, atom, text)))


def with_typed(policy: Policy, data: Data, typed: Sequence[TypedFact], actor: str) -> Data:
    """Return the data with each typed fact in place of whatever it says of the same atom.

    Each also gets a message, which is logged with the run: a fact that keeps a record out of a total is in no proof.
    """
    if not typed:
        return data
    book, evidence = policy.read.book, data.evidence
    added, notes = RecordBuilder(book), []
    for fact in {fact.atom: fact for fact in typed}.values():
        stated = Fact(*fact.atom, _still_meant(book, evidence, fact), Source(actor, "typed", 0))
        added.add_fact(stated)
        quoted = tuple(names_in(stated, book.predicates[stated.predicate]))
        notes.append(DataProblem("warning", f"{TYPED_NOTE}{actor}: {fact.sentence}", records=quoted, kind="typed"))
    records = dict(evidence.records)
    for kind, new in added.finish().records.items():
        old = records.get(kind, {})
        changed = {name: _merged(old[name], one) if name in old else one for name, one in new.items()}
        require_unrefused(book, kind, [changed[name] for name, one in new.items() if one.facts])
        records[kind] = ChainMap(changed, old)  # type: ignore[arg-type]  # it is never written to
    return replace(data, evidence=replace(evidence, records=records), problems=(*notes, *data.problems))


def _merged(old: Record, typed: Record) -> Record:
    """Return a record with the typed facts in place of its own for the same atoms."""
    atoms = {_atom_of(fact) for fact in typed.facts}
    # One pair of a relation does not make its other, unreadable rows known.
    mended = {predicate for predicate, arguments in atoms if len(arguments) == 1}
    kept = (fact for fact in old.facts if _atom_of(fact) not in atoms)
    return replace(old, facts=(*kept, *typed.facts), unreadable=old.unreadable - mended)


def _still_meant(book: Rulebook, evidence: Evidence, fact: TypedFact) -> Value:
    """Return a typed fact's value. Raise InputError if the policy or the data has changed its meaning since."""
    try:
        value = _value(book, evidence, fact.atom, fact.text)
        if (said := _as_sentence(book, fact.atom, value)) != fact.sentence:
            raise InputError(f"It would now mean “{said}”")
    except InputError as error:
        raise InputError(f"“{fact.sentence}” was typed, but no longer fits. {error} Take it back to go on.") from None
    return value


def _as_sentence(book: Rulebook, atom: Atom, value: Value) -> str:
    return sentence(English(book.predicates).claim(atom, value))


def _can_be_typed(book: Rulebook, predicate: Predicate) -> bool:
    return bool(predicate.argument_kinds) and (book.plain or predicate.is_input)


def _value(book: Rulebook, evidence: Evidence, atom: Atom, text: str) -> Value:
    """Return the value of a text that was typed for an atom.

    Raise InputError if it may not be typed or does not fit.
    """
    key, arguments = atom
    predicate = book.predicates.get(key)
    if predicate is None or not _can_be_typed(book, predicate):
        raise InputError(f"“{key}” is not among the policy's inputs.")
    if stated := next((fact for fact in book.facts if _atom_of(fact) == atom), None):
        raise InputError(f"The policy itself states this, at line {stated.source.number}. Change it there.")
    for kind, name in zip(predicate.argument_kinds, arguments, strict=True):
        if kind != DATE_KIND and not book.plain:
            _check_listed(book, evidence, kind, str(name))
    value = read_typed(book, predicate, text.strip())
    if value is not None and predicate.type and predicate.type.base == "record":
        _check_listed(book, evidence, predicate.type.unit, str(value))
    return value


def read_typed(book: Rulebook, predicate: Predicate, text: str) -> Value:
    """Return the value that a person typed for a predicate. Raises InputError if it does not fit.

    If the value is a record's name, the caller must check that the record exists.
    """
    choices = predicate.type.choices if predicate.type else ()
    if predicate.optional and text.casefold() == NONE and Text(NONE) not in map(Text, choices):
        return None
    if predicate.type and predicate.type.base in ("text", "record") and len(text) > 2 and text[0] == text[-1] == '"':
        text = text[1:-1]
    # The text counts as one name, whatever marks are in it.
    reader = ColumnReader(_NOTATION, Zone(book.zone), {kind: ListedNames(kind, [tidy(text)]) for kind in book.kinds})
    column = reader.read(Grid("", "", []), "", [text], predicate.type, predicate.declared)
    value: Value | Fault = column.values.get(text)
    how = f"Type {_hint(predicate) or 'yes or no'}."
    if value is None:
        raise InputError(f"Nothing was typed. {how}")
    if not isinstance(value, Fault):
        return value
    if value.needs_option:
        raise InputError(f"{shown(text)} can be read in more than one way. {how}")
    raise InputError(value.finding)


def _check_listed(book: Rulebook, evidence: Evidence, kind: str, name: str) -> None:
    require_listed(evidence.records.get(kind) or book.names.get(kind, ()), kind, name)


def require_listed(names: Collection[str], kind: str, name: str) -> None:
    """Raise InputError unless the name is listed, since a slip of the finger must not make a new record."""
    if name not in names:
        advice = did_you_mean(closest(name, names) if len(names) < _MOST_SEARCHED else None)
        raise InputError(f"There is no {kind} named {name_text(name)}.{advice}")


def _blank(book: Rulebook, atom: Atom) -> Blank:
    key, arguments = atom
    predicate, english = book.predicates[key], English(book.predicates)
    if predicate.type:
        return Blank(atom, f"{capitalised(english.atom(atom))}?", _hint(predicate), choices_for(predicate))
    statement = Statement(key, tuple(map(Constant, arguments, map(argument_type, predicate.argument_kinds))))
    return Blank(atom, english.question(Whether(statement)), "", choices_for(predicate))


def _hint(predicate: Predicate) -> str:
    """Say how to write a value of the predicate. It is empty for yes or no."""
    wanted = predicate.type
    if wanted is None:
        return ""
    if wanted.base == "number" and (predicate.declared.low and predicate.declared.high):
        hint = value_text(predicate.declared, wanted)
    elif wanted.base == "number" and wanted.percent:
        hint = "a number like 12.5%"
    elif wanted.base == "number":
        hint = f"a number like {value_text(12 if wanted.whole else 1250, wanted)}"
    elif wanted.is_list:
        hint = f"any of {listed(wanted.choices, most=10)}" if wanted.choices else "one item or more"
        hint += ", with semicolons between them"
    elif wanted.base == "record":
        hint = f"the name of {with_article(wanted.unit)}"
    else:
        hint = {"date": "a date like 2026-03-31", "time": "a time like 2026-03-31 09:00", "text": "text"}[wanted.base]
    return f"{hint}, or {NONE}" if predicate.optional else hint
