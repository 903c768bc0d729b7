"""Deciding for the record, from the window."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.workers.serving import report_progress

_MOST_CASES_SHOWN: Final = 5


@dataclass(frozen=True, slots=True)
class RecordingResult:
    """What the window reports of a recorded run."""

    decisions: int
    last_id: int
    answers: dict[str, int]  # those that stand, by kind
    refused_rows: int
    warnings: tuple[str, ...]
    overridden: int  # how many of the answers are a person's
    second_look: tuple[str, ...]  # the questions whose overrides have lapsed


@dataclass(frozen=True, slots=True)
class EarlierRecordsMatter:
    """Nothing was recorded, since the user has yet to choose whether the records of earlier runs are read."""

    finding: str
    cases: tuple[str, ...]
    warnings: tuple[str, ...]


def record(inputs: Inputs, log: Path, questions: tuple[str, ...]) -> RecordingResult | EarlierRecordsMatter:
    """Decide and record. The files are read afresh, and typed facts get the very name that signs."""
    # The window imports this module for its results, and must not load the reasoner with it.
    from policy_studio.actions.decide import record_run
    from policy_studio.audit.keys import actor_named
    from policy_studio.runs.earlier.choice import ChoiceNeeded

    actor = actor_named(inputs.actor or None).name
    policy, data = replace(inputs, edition=0, actor=actor).loaded()
    try:
        run = record_run(
            policy, log, data, inputs.as_of or None, questions=questions, actor=actor, progress=report_progress
        )
    except ChoiceNeeded as needed:
        return EarlierRecordsMatter(needed.finding, tuple(needed.cases(_MOST_CASES_SHOWN)), tuple(needed.warnings))
    lapsed = tuple(case.question for case in run.second_look)
    last_id = run.ids[-1] if run.ids else 0
    return RecordingResult(
        run.decisions, last_id, run.answers, run.refused_rows, run.warnings, len(run.overridden), lapsed
    )
