"""The jobs of the Cases page. A child keeps what it has listed, for when it is asked to decide the same inputs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Final

from policy_studio.actions.case_table import CaseTables, TrialAnswers, write_trial_outcomes
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.survey_data import DataSurvey, survey_data
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import checked_answer
from policy_studio.gui.jobs.results import CheckedAnswer
from policy_studio.gui.jobs.sheet import CaseSheet, CaseSheets, Records
from policy_studio.gui.jobs.sheet_building import decided_sheet, pending_sheet
from policy_studio.logic.errors import CheckFailed, InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.runs.questions import OutcomeQuestions
from policy_studio.workers.serving import report_progress

# It holds the last answers without typed facts, which each what-if is set against.
_UNTYPED: Final[dict[Inputs, TrialAnswers]] = {}


@collector_paused()
def list_cases(inputs: Inputs) -> CaseSheets:
    """Return the sheets with their records and fields, and with their outcomes pending."""
    _listed.cache_clear()  # The clock has moved on.
    tables, sheets = _listed(inputs)
    return _cases(tables.run, sheets)


def decide_cases(inputs: Inputs) -> CaseSheets:
    """Return the sheets with their outcomes decided and checked."""
    tables, sheets = _listed(inputs)
    answers = _decided(tables)
    untyped = replace(inputs, revision=0, typed=(), as_of=tables.run.session.encoded_now or "")
    if not inputs.typed or untyped not in _UNTYPED:
        _UNTYPED.clear()
        _UNTYPED[untyped] = _decided(CaseTables(untyped.run(), inputs.log)) if inputs.typed else answers
    before = _UNTYPED[untyped] if inputs.typed else None
    pairs = zip(sheets, tables.tables, strict=True)
    return _cases(tables.run, (decided_sheet(sheet, table, answers, before) for sheet, table in pairs))


def prove(inputs: Inputs, records: Records, outcome: int) -> CheckedAnswer:
    """Return one cell's answer with its proof. `outcome` is a position among the policy's outcomes."""
    run = _proving_run(inputs)
    read = run.policy.read
    return checked_answer(run, OutcomeQuestions(read, read.book.outcomes[outcome]).about(records), inputs.log)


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
def _listed(inputs: Inputs) -> tuple[CaseTables, list[CaseSheet]]:
    tables = CaseTables(inputs.run(), inputs.log)
    return tables, [pending_sheet(table, tables.fields(table)) for table in tables.tables]


@lru_cache(maxsize=1)
def _proving_run(inputs: Inputs) -> PolicyRun:
    return inputs.run()


def _decided(tables: CaseTables) -> TrialAnswers:
    try:
        return tables.decide(report_progress)
    except CheckFailed as failed:
        raise InputError(str(failed)) from None


def _cases(run: PolicyRun, sheets: Iterable[CaseSheet]) -> CaseSheets:
    return CaseSheets(tuple(sheets), run.data.refused_rows, run.session.encoded_now or "")
