"""Listing the records, and deciding every one as a trial."""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Final, TypeAlias

from policy_studio.actions.column_matches import DataSurvey, survey_data
from policy_studio.actions.decision import Decision
from policy_studio.actions.log.standing_answers import Reviewed, review_of, trial_overrides
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.what_if import choices_for, fields_of
from policy_studio.audit.model import LogError
from policy_studio.evidence.options import corrections_path
from policy_studio.evidence.schema import column_name
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import cell_text, checked_answer
from policy_studio.gui.jobs.results import Checked
from policy_studio.gui.jobs.sheet import (
    FREE_TEXT,
    GIVEN,
    LAPSED,
    MISSING,
    OVERRIDDEN,
    PENDING,
    REFUSED,
    TYPED,
    UNREADABLE,
    Cases,
    Column,
    Records,
    Sheet,
)
from policy_studio.language.inflection import plural
from policy_studio.language.printer import English, capitalised
from policy_studio.logic.errors import CheckFailed, InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import decode_value
from policy_studio.logic.records import THING, Fact
from policy_studio.logic.rules import Predicate, Rulebook, What
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.logic.terms import Constant, Statement, walk
from policy_studio.logic.values import Type, Value
from policy_studio.runs.decide import checked_decisions
from policy_studio.runs.questions import OutcomeQuestions, outcome_name
from policy_studio.workers.serving import report_progress

_Entry: TypeAlias = tuple[str, Any]  # a cell's sort and its value
_Answers: TypeAlias = dict[int, dict[Records, _Entry]]  # by the place of the outcome

_FINE: Final = 10**6
_MOST_PROBLEMS: Final = 10_000
_SORTS: Final = (
    "True", "False", "value", GIVEN, FREE_TEXT, OVERRIDDEN, LAPSED, "Unknown", "Conflict", UNREADABLE, REFUSED, MISSING,
    PENDING,
)  # fmt: skip
_WORDS: Final = {
    LAPSED: "needs a second look",
    MISSING: "",
    PENDING: "…",
    UNREADABLE: "unreadable",
    REFUSED: "row refused",
}
_NUMBERED: Final = re.compile(r"(.*?)([0-9]{0,18})", re.DOTALL)


class _Listing:
    def __init__(self, inputs: Inputs) -> None:
        self.run = run = inputs.run()
        self.book, self._log = run.policy.read.book, inputs.log
        self._reviewed: dict[int, dict[Records, Reviewed]] = defaultdict(dict)  # by the place of the outcome
        self.subjects = run.subjects() if self.book.outcomes else {}

    @cached_property
    def sheets(self) -> list[tuple[Sheet, list[Records]]]:
        """Those with outcomes come first. Their outcomes are still to be decided."""
        about = [_kinds_of(self.book, place) for place in range(len(self.book.outcomes))]
        found = []
        for kinds in dict.fromkeys(
            [*sorted(about, key=lambda kinds: not kinds), *((kind,) for kind in self.book.kinds)]
        ):
            if rows := self._rows(kinds, kinds in about):
                places = [place for place, own in enumerate(about) if own == kinds]
                found.append((self._sheet(kinds, rows, places), rows))
        return found

    def _rows(self, kinds: tuple[str, ...], decided: bool) -> list[Records]:
        if len(kinds) == 1 and not (decided and self.book.plain):
            names = self.run.data.evidence.records.get(kinds[0]) or self.book.names.get(kinds[0], ())
            earlier = self.run.undecided.get(kinds[0], ())
            return [((kinds[0], name),) for name in names if name not in earlier]
        return [records for records in self.subjects if tuple(kind for kind, _ in records) == kinds]

    def _sheet(self, kinds: tuple[str, ...], rows: list[Records], places: list[int]) -> Sheet:
        nouns = ["record" if kind == THING else kind for kind in kinds]
        names = (
            _column(noun, [(GIVEN, records[at][1]) for records in rows], str) for at, noun in enumerate(nouns)
        )  # fmt: skip
        pending = (self.outcome(place, [(PENDING, None)] * len(rows)) for place in places)
        fields = self._fields(kinds[0], [records[0][1] for records in rows]) if len(kinds) == 1 else ()
        title = capitalised(" and ".join(map(plural, nouns)) or "the policy")
        return Sheet(title, kinds, len(rows), tuple(names), tuple(pending), tuple(fields))

    def _fields(self, kind: str, names: list[str]) -> Iterable[Column]:
        fields = [*((predicate.key, ()) for predicate in fields_of(self.book, kind)), *_fixed_pairs(self.book)]
        table = as_table(kind, self.run.data.evidence.records.get(kind, {}))
        cells = {field: _plain_cells(table, field[0], names) for field in fields}
        stated: dict[Value, list[Fact]] = defaultdict(list)
        for fact in self.book.facts:
            stated[fact.arguments[0] if fact.arguments else None].append(fact)
        for row, name in enumerate(names):
            if name not in stated and name not in table.apart:
                continue
            record = table.get(name)
            for (key, _), column in cells.items():
                column[row] = UNREADABLE if record and key in record.unreadable else MISSING, None
            for key, arguments, value, source in (*stated.get(name, ()), *(record.facts if record else ())):
                if (field := (key, tuple(map(str, arguments[1:])))) in cells:
                    held = cells[field][row]
                    agreed = held[0] in (MISSING, UNREADABLE) or held == (GIVEN, value)
                    sort = TYPED if source.unit == "typed" else GIVEN
                    cells[field][row] = (sort, value) if agreed else ("Conflict", None)
        return (self._field(self.book.predicates[key], others, own) for (key, others), own in cells.items())

    def _field(self, predicate: Predicate, others: tuple[str, ...], cells: list[_Entry]) -> Column:
        column = _valued(" ".join([column_name(predicate), *others]), cells, predicate.type)
        return replace(column, predicate=predicate.key, others=others, choices=choices_for(predicate))

    def outcome(self, place: int, cells: list[_Entry]) -> Column:
        heading = outcome_name(self.book, self.book.outcomes[place])
        return replace(_valued(heading, cells, self._type_of(place)), outcome=place)

    def _type_of(self, place: int) -> Type | None:
        query = self.book.outcomes[place].query
        return English(self.book.predicates).type_of(query.value) if isinstance(query, What) else None

    def remarks(self, place: int, rows: list[Records]) -> dict[int, str]:
        """Return, by row, how an override bears on the outcome. Call `answers` first."""
        cases = self._reviewed[place]
        return {row: cases[records].remark for row, records in enumerate(rows if cases else ()) if records in cases}

    def overrides(self, outcome: Column, rows: list[Records]) -> Column:
        """Return the column that says whose answer an outcome is, where it is a person's."""
        assert outcome.outcome is not None
        cells: list[_Entry] = [(MISSING, None)] * len(rows)
        for row in outcome.remarks:
            case = self._reviewed[outcome.outcome][rows[row]]
            cells[row] = (LAPSED, None) if case.has_lapsed else (OVERRIDDEN, case.override.by.actor)
        return replace(_column(f"{outcome.heading}: overridden by", cells, str), remarks=outcome.remarks)

    def answers(self) -> _Answers:
        """Return the answers that stand. Each of the policy's is checked."""
        overrides = None
        with suppress(LogError):  # The proof beside the grid says so.
            overrides = trial_overrides(self.run, self._log)
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for place, outcome in enumerate(self.book.outcomes):
            alike[_kinds_of(self.book, place), outcome_name(self.book, outcome)].append(place)
        found: _Answers = defaultdict(dict)
        total = sum(map(len, self.subjects.values()))
        for decision in _checked(self.run, total) if total else ():
            records, answer = decision.records, decision.answer
            # Two outcomes can have one short name, and then come in the policy's order.
            places = alike[tuple(kind for kind, _ in records), decision.outcome]
            place = next(place for place in places if records not in found[place])
            found[place][records] = answer.kind, answer.value
            if overrides and (case := review_of(overrides, self.run, decision)):
                self._reviewed[place][records] = case
                if not case.has_lapsed:
                    found[place][records] = _persons_answer(case, self._type_of(place))
        return found

    def cases(self, sheets: Iterable[Sheet]) -> Cases:
        return Cases(tuple(sheets), self.run.data.refused_rows, self.run.session.encoded_now or "")


def _persons_answer(case: Reviewed, wanted: Type | None) -> _Entry:
    text = case.override.answer_text
    if case.kind != "value":
        return case.kind, None
    try:
        return "value", None if text == "none" else decode_value(text, wanted)
    except ValueError:
        return FREE_TEXT, text


def _fixed_pairs(book: Rulebook) -> Iterable[tuple[str, tuple[str, ...]]]:
    """In plain sentences, `has signed the code of conduct` is as good as a field."""
    concluded = {rule.predicate for rule in book.rules}
    parts = (part for rule in book.rules if book.plain for part in walk(rule.condition))
    pairs = (part for part in parts if isinstance(part, Statement) and len(part.arguments) == 2)
    return dict.fromkeys(
        (pair.predicate, (str(second.value),))
        for pair in pairs
        if pair.predicate not in concluded and isinstance(second := pair.arguments[1], Constant)
    )


def _plain_cells(table: RecordTable, predicate: str, names: list[str]) -> list[_Entry]:
    """As the table's column has them, which is right for every record that does not stand apart."""
    if predicate not in table.fields:
        return [(MISSING, None)] * len(names)
    values, optional = (
        dict(zip(table.names, table.fields[predicate].cells, strict=True)),
        table.fields[predicate].optional,
    )
    return [(GIVEN if optional or value is not None else MISSING, value) for value in map(values.get, names)]


def _checked(run: PolicyRun, total: int) -> Iterator[Decision]:
    try:
        for done, decision in enumerate(checked_decisions(run)):
            report_progress(done, total)
            yield decision
    except CheckFailed as failed:
        raise InputError(str(failed)) from None


def _kinds_of(book: Rulebook, place: int) -> tuple[str, ...]:
    return tuple(variable.kind for variable in book.outcomes[place].variables)


def _valued(heading: str, cells: list[_Entry], wanted: Type | None) -> Column:
    cents = bool(wanted and wanted.money) and any(isinstance(value, Fraction) for _, value in cells)

    def written(value: Value) -> str:
        return cell_text(value, wanted) + ".00" * (cents and isinstance(value, int))

    column = _column(heading, cells, written)
    return replace(column, numeric=bool(wanted and wanted.base == "number"))


def _column(heading: str, cells: Sequence[_Entry], written: Callable[[Any], str]) -> Column:
    met: dict[_Entry, int] = {}
    firsts = [met.setdefault(cell, len(met)) for cell in cells]  # hashing a fraction is slow, so each is hashed once
    ordered = sorted(met.items(), key=lambda item: _order(item[0]))
    different, codes = [cell for cell, _ in ordered], {first: code for code, (_, first) in enumerate(ordered)}
    texts = (_text(cell, written) for cell in different)
    sorts, counts = tuple(sort for sort, _ in different), dict(Counter(sort for sort, _ in cells))
    return Column(capitalised(heading), tuple(texts), sorts, array("I", map(codes.__getitem__, firsts)), counts)


def _text(cell: _Entry, written: Callable[[Any], str]) -> str:
    sort, value = cell
    if sort in (FREE_TEXT, OVERRIDDEN):
        return str(value)
    return written(value) if sort in (GIVEN, TYPED, "value") else _WORDS.get(sort, sort)


def _order(cell: _Entry) -> tuple[Any, ...]:
    sort, value = cell
    if isinstance(value, str) and (parts := _NUMBERED.fullmatch(value)):  # C2 comes before C10
        value = parts[1].casefold(), int(parts[2] or -1), str(value)
    elif isinstance(value, int | Fraction):  # whole numbers compare far more quickly, and seldom tie
        value = value.numerator * _FINE // value.denominator, value
    return _SORTS.index(GIVEN if sort == TYPED else sort), value is None, 0 if value is None else value


@lru_cache(maxsize=1)
def _listing(inputs: Inputs) -> _Listing:
    return _Listing(inputs)


@collector_paused()
def list_cases(inputs: Inputs) -> Cases:
    _listing.cache_clear()  # the clock has moved on
    listing = _listing(inputs)
    return listing.cases(sheet for sheet, _ in listing.sheets)


_UNTYPED: Final[dict[Inputs, _Answers]] = {}  # the last answers without typed facts, which each what-if is set against


def decide_cases(inputs: Inputs) -> Cases:
    listing = _listing(inputs)
    answers = listing.answers()
    untyped = replace(inputs, revision=0, typed=(), as_of=listing.run.session.encoded_now or "")
    if not inputs.typed or untyped not in _UNTYPED:
        _UNTYPED.clear()
        _UNTYPED[untyped] = _Listing(untyped).answers() if inputs.typed else answers
    absent = MISSING if listing.book.plain else REFUSED, None

    def decided(place: int, rows: list[Records]) -> Column:
        new = [answers[place].get(records, absent) for records in rows]
        old = [_UNTYPED[untyped][place].get(records, absent) for records in rows] if inputs.typed else new
        changed = [row for row, cell in enumerate(new) if cell != old[row]]
        before = listing.outcome(place, [old[row] for row in changed])
        texts = {row: before.text(at) for at, row in enumerate(changed)}
        return replace(listing.outcome(place, new), before=texts, remarks=listing.remarks(place, rows))

    def filled(sheet: Sheet, rows: list[Records]) -> Sheet:
        outcomes = tuple(decided(column.outcome, rows) for column in sheet.outcomes if column.outcome is not None)
        overrides = tuple(listing.overrides(outcome, rows) for outcome in outcomes if outcome.remarks)
        return replace(sheet, outcomes=outcomes, overrides=overrides)

    return listing.cases(filled(sheet, rows) for sheet, rows in listing.sheets)


@lru_cache(maxsize=1)
def _proving(inputs: Inputs) -> PolicyRun:
    return inputs.run()


def prove(inputs: Inputs, records: Records, place: int) -> Checked:
    run = _proving(inputs)
    read = run.policy.read
    return checked_answer(run, OutcomeQuestions(read, read.book.outcomes[place]).about(records), inputs.log)


def write_outcomes(inputs: Inputs, out: Path) -> int:
    """Gives the number of answers."""
    from policy_studio.actions.spreadsheets.outcome_table import OutcomeTable

    settings = inputs.path and corrections_path(inputs.path)
    table = OutcomeTable(out, [*inputs.data, *filter(None, [inputs.path, settings, inputs.log])])
    run = inputs.run()
    subjects, overrides, reviewed = run.subjects(), trial_overrides(run, inputs.log), {}
    table.require_room(len(subjects))
    total = sum(map(len, subjects.values()))
    for number, decision in enumerate(_checked(run, total), 1):
        table.add(decision, number=number)
        if overrides and (case := review_of(overrides, run, decision)):
            reviewed[number] = case
    table.write(run.data.problems, reviewed)
    return total


def survey(inputs: Inputs) -> DataSurvey:
    found = survey_data(inputs.policy(), inputs.data)
    return replace(found, problems=found.problems[:_MOST_PROBLEMS])
