"""Listing a run's records with their fields, deciding every one as a trial, and deciding again after a what-if."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress, cycle, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from policy_studio.actions.log.standing_answers import OverriddenCase, override_of, trial_overrides
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.spreadsheets.cell_status import (
    FREE_TEXT,
    GIVEN,
    MISSING,
    OUT_OF_SCOPE,
    REFUSED,
    TYPED,
    UNREADABLE,
)
from policy_studio.actions.what_if import fields_of
from policy_studio.audit.model import LogError
from policy_studio.language.printer import English
from policy_studio.logic.json_codec import decode_value
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import Evidence, Fact
from policy_studio.logic.rules import Outcome, Predicate, Rulebook, What
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.logic.terms import ALWAYS, DATE_KIND, Constant, Statement, walk
from policy_studio.logic.values import Type, Value
from policy_studio.runs.decide import decide_run
from policy_studio.runs.questions import outcome_name
from policy_studio.runs.slicing.sliced_runs import ChangedRun, IndexedRun, SlicedRun

if TYPE_CHECKING:
    from policy_studio.actions.spreadsheets.outcome_table import OutcomeTable

Records: TypeAlias = tuple[tuple[str, str], ...]  # What a row is about: each record by its kind and name.
# A status from `cell_status` or a kind of answer, and a value. It is a plain tuple, since there are millions of them.
CaseCell: TypeAlias = tuple[str, Any]
_FieldKey: TypeAlias = tuple[str, tuple[str, ...]]  # A predicate, and its arguments after the record's name.


class OutcomeColumn(NamedTuple):
    """One of the policy's outcomes."""

    position: int  # It counts the policy's outcomes from 0.
    name: str
    kinds: tuple[str, ...]
    type: Type | None


class FieldColumn(NamedTuple):
    """One input, with its cell for each row of a table."""

    predicate: Predicate
    others: tuple[str, ...]  # These are its arguments after the record's name.
    cells: list[CaseCell]


class CaseTable(NamedTuple):
    """The rows about one kind of record, or one tuple of kinds, and the outcomes that are decided for each."""

    kinds: tuple[str, ...]
    rows: list[Records]
    outcomes: list[OutcomeColumn]


@dataclass(frozen=True, slots=True)
class TrialAnswers:
    """The answers that stand, and the cases that a person has overridden, by the outcome's position and the row."""

    absent: CaseCell  # This is the cell of a row that has no decision, unless its outcome has its own in `unasked`.
    unasked: dict[int, Callable[[Records], CaseCell]] = field(default_factory=dict)
    standing: dict[int, dict[Records, CaseCell]] = field(default_factory=lambda: defaultdict(dict))
    overridden: dict[int, dict[Records, OverriddenCase]] = field(default_factory=lambda: defaultdict(dict))

    def cells(self, outcome: OutcomeColumn, rows: Iterable[Records]) -> list[CaseCell]:
        answers = self.standing[outcome.position]
        if unasked := self.unasked.get(outcome.position):
            return [answers.get(records) or unasked(records) for records in rows]
        return [answers.get(records, self.absent) for records in rows]

    def note(self, outcome: OutcomeColumn, records: Records, case: OverriddenCase | None) -> None:
        """Note the override that bears on one of these answers, if any does. One that stands takes its place."""
        if case and records in self.standing[outcome.position]:
            self.overridden[outcome.position][records] = case
            if not case.has_lapsed:
                self.standing[outcome.position][records] = _persons_answer(case, outcome.type)


class CaseTables:
    """The cases of one trial run. `log` is where they would be recorded, and its overrides bear on them."""

    def __init__(self, run: PolicyRun, log: Path | None) -> None:
        self.run = run
        self._book, self._log = run.policy.read.book, log
        self._outcomes = list(_outcome_columns(self._book))
        self._indexed = IndexedRun(run)

    @cached_property
    def tables(self) -> list[CaseTable]:
        """The tables that have rows. Those with outcomes come first."""
        with_outcomes = sorted((outcome.kinds for outcome in self._outcomes), key=lambda kinds: not kinds)
        found = []
        for kinds in dict.fromkeys([*with_outcomes, *((kind,) for kind in self._book.kinds)]):
            outcomes = [outcome for outcome in self._outcomes if outcome.kinds == kinds]
            if rows := self._rows(kinds, has_outcomes=bool(outcomes)):
                found.append(CaseTable(kinds, rows, outcomes))
        return found

    def _rows(self, kinds: tuple[str, ...], *, has_outcomes: bool) -> list[Records]:
        """Return every record of a single kind, refused ones too, or else just those that get decisions."""
        if len(kinds) == 1 and kinds != (DATE_KIND,) and not (has_outcomes and self._book.plain):
            (kind,) = kinds
            names = self.run.data.evidence.records.get(kind) or self._book.names.get(kind, ())
            earlier = self.run.undecided.get(kind, ())
            return [((kind, name),) for name in names if name not in earlier]
        return [records for records in self.run.subjects() if _kinds_of(records) == kinds]

    def fields(self, table: CaseTable) -> list[FieldColumn]:
        """Return the inputs of a table's records. Only a table about a single kind has any."""
        if len(table.kinds) != 1 or table.kinds == (DATE_KIND,):
            return []
        (kind,) = table.kinds
        names = [name for ((_, name),) in table.rows]
        records = as_table(kind, self.run.data.evidence.records.get(kind, {}))
        keys = [*((predicate.key, ()) for predicate in fields_of(self._book, kind)), *_fixed_pairs(self._book)]
        columns = {(key, others): _column_cells(records, key, names) for key, others in keys}

        stated: dict[Value, list[Fact]] = defaultdict(list)
        for fact in self._book.facts:
            stated[fact.arguments[0] if fact.arguments else None].append(fact)
        # The columns are wrong for a record that the policy speaks of or that stands apart, so those go fact by fact.
        for row, name in enumerate(names):
            if name not in stated and name not in records.apart:
                continue
            record = records.get(name)
            for (key, _), cells in columns.items():
                cells[row] = (UNREADABLE if record and key in record.unreadable else MISSING), None
            for fact in (*stated.get(name, ()), *(record.facts if record else ())):
                column = columns.get((fact.predicate, tuple(map(str, fact.arguments[1:]))))
                if column is not None:
                    column[row] = _with_fact(column[row], fact)
        return [FieldColumn(self._book.predicates[key], others, cells) for (key, others), cells in columns.items()]

    def decide(self, progress: Progress | None = None) -> TrialAnswers:
        """Return the answers that stand. Each of the policy's is checked, and one that fails raises CheckFailed."""
        return self._answers(self.run, progress)

    def what_if(self, run: PolicyRun) -> WhatIf | None:
        """Return a run with typed facts as a change of these cases, or None if it differs in more than cells."""
        changed = self._indexed.changed_to(run)
        return WhatIf(changed, CaseTables(run, self._log)) if changed else None

    def decide_slice(self, sliced: SlicedRun[PolicyRun]) -> TrialAnswers:
        """Return the answers that stand for just the decisions that a slice of the run covers."""
        return self._answers(sliced.run, None, sliced.covers)

    def _answers(
        self, run: PolicyRun, progress: Progress | None, covers: Callable[[int, tuple[str, ...]], bool] | None = None
    ) -> TrialAnswers:
        overrides = None
        with suppress(LogError):  # A log that cannot be read must not stop a trial. Asking about one case reports it.
            overrides = trial_overrides(self.run, self._log)
        found = TrialAnswers(absent=(MISSING if self._book.plain else REFUSED, None))
        if not self._book.outcomes:
            return found
        decided = decide_run(run, progress=progress)
        for position, chosen in enumerate(self._book.outcomes):
            if chosen.is_chosen:
                found.unasked[position] = partial(_unasked_cell, run.data.evidence, chosen)
        for block in decided.blocks():
            outcomes = [self._outcomes[self._book.outcomes.index(asked.outcome)] for asked in block.outcomes]
            subjects = [tuple(zip(block.kinds, names, strict=True)) for names in block.subjects]
            for outcome, answers in zip(outcomes, block.answers, strict=True):
                cells = zip(subjects, [(answer.kind, answer.value) for answer in answers], strict=True)
                covered = [covers(outcome.position, names) for names in block.subjects] if covers else repeat(True)
                found.standing[outcome.position].update(compress(cells, covered))
            if overrides:
                for outcome, decision in zip(cycle(outcomes), decided.decisions(block), strict=False):
                    found.note(outcome, decision.records, override_of(overrides, run, decision))
        return found


class WhatIf:
    """What typed facts change in a trial's cases."""

    def __init__(self, changed: ChangedRun[PolicyRun], cases: CaseTables) -> None:
        self._changed, self._cases = changed, cases

    def fields(self, table: CaseTable) -> tuple[list[Records], list[FieldColumn]]:
        """Return the table's rows that have typed facts, and the inputs of those rows."""
        predicates = self._cases.run.policy.read.book.predicates
        holders = {(predicates[key].argument_kinds[0], str(names[0])) for key, names in self._changed.atoms}
        rows: list[Records] = [((kind, name),) for kind, name in holders if (kind,) == table.kinds]
        return rows, self._cases.fields(table._replace(rows=rows))

    def decide(self, progress: Progress | None = None) -> TrialAnswers:
        """Return the answers that the typed facts could change, checked as any are. Raises CheckFailed.

        If the facts reach much of the run, that is all of its answers.
        """
        affected = self._changed.affected()
        return self._cases.decide_slice(affected) if affected else self._cases.decide(progress)


def write_trial_outcomes(
    run: PolicyRun, log: Path | None, table: OutcomeTable, progress: Progress | None = None
) -> int:
    """Decide every outcome as a trial, write the answers that stand to the spreadsheet, and return their number."""
    (subjects, total), overrides = run.counts(), trial_overrides(run, log)
    table.expect(run.policy.read)
    table.require_room(subjects)
    decided = decide_run(run, with_reasons=True, progress=progress)
    overridden, first = {}, 1
    for block in decided.blocks():
        table.add_block(block, first, decided.records.tables)
        for number, decision in enumerate(decided.decisions(block), first):
            if overrides and (case := override_of(overrides, run, decision)):
                overridden[number] = case
        first += block.size
    table.write(run.data.problems, overridden)
    return total


def _unasked_cell(evidence: Evidence, outcome: Outcome, records: Records) -> CaseCell:
    """Return the cell of a row that an outcome's `for` or `if` did not choose, or that was refused."""
    rows = (evidence.records.get(kind, {}).get(name) for kind, name in records)
    if outcome.grouping is None and any(row and row.refused for row in rows):
        return REFUSED, None
    return MISSING if outcome.scope == ALWAYS else OUT_OF_SCOPE, None


def _outcome_columns(book: Rulebook) -> Iterator[OutcomeColumn]:
    english = English(book.predicates)
    for position, outcome in enumerate(book.outcomes):
        kinds = tuple(variable.kind for variable in outcome.variables)
        wanted = english.type_of(outcome.query.value) if isinstance(outcome.query, What) else None
        yield OutcomeColumn(position, outcome_name(book, outcome), kinds, wanted)


def _kinds_of(records: Records) -> tuple[str, ...]:
    return tuple(kind for kind, _ in records)


def _with_fact(cell: CaseCell, fact: Fact) -> CaseCell:
    """Return the cell once this fact is added. Two facts that differ make it a Conflict."""
    status, _ = cell
    if status in (MISSING, UNREADABLE) or cell == (GIVEN, fact.outcome):
        return (TYPED if fact.source.unit == "typed" else GIVEN), fact.outcome
    return "Conflict", None


def _persons_answer(case: OverriddenCase, wanted: Type | None) -> CaseCell:
    if case.kind != "value":
        return case.kind, None
    text = case.override.answer_text
    try:
        return "value", None if text == "none" else decode_value(text, wanted)
    except ValueError:
        return FREE_TEXT, text


def _fixed_pairs(book: Rulebook) -> list[_FieldKey]:
    """Return the relations to a named thing that plain rules test: `has signed the code` is as good as a field."""
    if not book.plain:
        return []
    concluded = {rule.predicate for rule in book.rules}
    found: list[_FieldKey] = []
    for rule in book.rules:
        for term in walk(rule.condition):
            match term:
                case Statement(predicate=predicate, arguments=(_, Constant(value=name))) if predicate not in concluded:
                    found.append((predicate, (str(name),)))
    return list(dict.fromkeys(found))


def _column_cells(table: RecordTable, predicate: str, names: list[str]) -> list[CaseCell]:
    """Return the cells as the table's column has them, which is right for every record that does not stand apart."""
    if predicate not in table.fields:
        return [(MISSING, None)] * len(names)
    cells, optional = table.fields[predicate]
    rows = [table.rows[name] for name in names]
    # A few rows are looked up, since to read out a whole column of numbers takes a while.
    values = map((list(cells) if 10 * len(rows) > len(cells) else cells).__getitem__, rows)
    return [(GIVEN if optional or value is not None else MISSING, value) for value in values]
