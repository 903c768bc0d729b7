"""The jobs of the Cases page. A child keeps the trial that it has listed and decided, for the what-ifs that follow."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from policy_studio.actions.case_table import CaseTables, TrialAnswers, write_trial_outcomes
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.survey_data import DataSurvey, survey_data
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import checked_answer
from policy_studio.gui.jobs.results import CheckedAnswer
from policy_studio.gui.jobs.sheet import CaseSheet, CaseSheets, Records
from policy_studio.gui.jobs.sheet_building import SheetBuilder
from policy_studio.logic.errors import CheckFailed, InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.runs.questions import OutcomeQuestions
from policy_studio.runs.slicing.sliced_runs import ChangedRun, IndexedRun
from policy_studio.workers.serving import report_progress


class _Trial:
    """The cases without typed facts. Each what-if is a change of these, at the same moment."""

    def __init__(self, inputs: Inputs) -> None:
        self.cases = CaseTables(inputs.run(), inputs.log)
        self.builders = [SheetBuilder(table, self.cases.fields(table)) for table in self.cases.tables]

    @cached_property
    def answers(self) -> TrialAnswers:
        return self.cases.decide(report_progress)

    def sheets(self, sheets: Iterable[CaseSheet]) -> CaseSheets:
        run = self.cases.run
        return CaseSheets(tuple(sheets), run.data.refused_rows, run.session.encoded_now or "")


class _Listing:
    """The sheets for some inputs, whose outcomes are pending until they are asked for."""

    def __init__(self, inputs: Inputs, untyped: _Trial) -> None:
        self.inputs, self.untyped = inputs, untyped
        self._trial, self._what_if = untyped, None
        if inputs.typed:
            at_one_moment = replace(inputs, as_of=untyped.cases.run.session.encoded_now or "")
            self._what_if = untyped.cases.what_if(at_one_moment.run())
            if self._what_if is None:  # The typed facts may have changed which rows there are.
                self._trial = _Trial(at_one_moment)
        self.pending = self._trial.sheets(builder.pending(self._what_if) for builder in self._trial.builders)

    def decided(self) -> CaseSheets:
        before = self.untyped.answers
        again = None
        if self.inputs.typed:
            again = self._what_if.decide(report_progress) if self._what_if else self._trial.answers
        pairs = zip(self._trial.builders, self.pending.sheets, strict=True)
        return self._trial.sheets(builder.decided(sheet, before, again) for builder, sheet in pairs)


class _Kept:
    """What this process listed last."""

    listing: _Listing | None = None


@collector_paused()
def list_cases(inputs: Inputs) -> CaseSheets:
    """Return the sheets with their records and fields, and with their outcomes pending."""
    return _listed(inputs).pending


@collector_paused()
def decide_cases(inputs: Inputs) -> CaseSheets:
    """Return the sheets with their outcomes decided and checked."""
    listing = _Kept.listing if _Kept.listing and _Kept.listing.inputs == inputs else _listed(inputs)
    try:
        return listing.decided()
    except CheckFailed as failed:
        raise InputError(str(failed)) from None


def _listed(inputs: Inputs) -> _Listing:
    """List the cases. If just the typed facts are new, the trial is kept, and otherwise the clock may have moved on."""
    last, untyped = _Kept.listing, _without_typed(inputs)
    if last and inputs.edition and inputs.typed != last.inputs.typed and untyped == _without_typed(last.inputs):
        trial = last.untyped
    else:
        last = _Kept.listing = None  # Two large trials need not be in memory at once.
        trial = _Trial(untyped)
    _Kept.listing = _Listing(inputs, trial)
    return _Kept.listing


def _without_typed(inputs: Inputs) -> Inputs:
    return replace(inputs, revision=0, typed=())


def prove(inputs: Inputs, records: Records, outcome: int) -> CheckedAnswer:
    """Return one cell's answer with its proof. `outcome` is a position among the policy's outcomes."""
    run, changed = _proving_run(inputs)
    read = run.policy.read
    question = OutcomeQuestions(read, read.book.outcomes[outcome]).about(records)
    if changed:
        run = changed.proving(outcome, [name for _, name in records], question)
    return checked_answer(run, question, inputs.log)


def write_outcomes(inputs: Inputs, out: Path) -> int:
    """Write the answers to a spreadsheet, and return their number."""
    from policy_studio.actions.decide import (
        outcome_table_at,
    )  # It loads the log's writer, which no other job here needs.

    table = outcome_table_at(out, inputs.path, inputs.data, inputs.log)
    return write_trial_outcomes(inputs.run(), inputs.log, table, report_progress)


def survey(inputs: Inputs) -> DataSurvey:
    return survey_data(inputs.policy(), inputs.data)


@lru_cache(maxsize=1)
def _proving_run(inputs: Inputs) -> tuple[PolicyRun, ChangedRun[PolicyRun] | None]:
    """Return the run, and the same as a change of the one without typed facts, whose indexes are kept."""
    if not inputs.edition:  # The files are read each time, so there is nothing to keep.
        return inputs.run(), None
    untyped = _indexed_run(_without_typed(inputs))
    run = inputs.run() if inputs.typed else untyped.run
    return run, untyped.changed_to(run)


@lru_cache(maxsize=1)
def _indexed_run(inputs: Inputs) -> IndexedRun[PolicyRun]:
    return IndexedRun(inputs.run())
