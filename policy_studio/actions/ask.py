"""Asking one question as a trial: the answer is proved and checked, and nothing is recorded."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from policy_studio.actions.decision import Decision
from policy_studio.actions.destinations import CERTIFICATE, check_destination
from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.evidence.files import replacing
from policy_studio.evidence.options import USE, load_corrections
from policy_studio.explain.model import Explanation
from policy_studio.language.diagnostics import PolicyError
from policy_studio.logic.errors import LimitError
from policy_studio.logic.rules import Question

_LONG_LIST: Final = (
    "Among so many records the list is given without its proof, and is not checked. Ask about one record for "
    "its checked proof, or give --certificate to have the whole list proved."
)
_WIDE_UNKNOWN: Final = (
    "The facts that could settle it are too many to list. Proving that nothing more follows would pass the limit of "
    "work, so this Unknown is not checked."
)


@dataclass(frozen=True, slots=True)
class ExplainedAnswer:
    """An answer with the explanation of its checked proof. An answer cut off by a depth budget has no steps."""

    decision: Decision
    explanation: Explanation


@dataclass(frozen=True, slots=True)
class UnprovedAnswer:
    """An answer whose proof would take too long, and that the checker has therefore not seen."""

    decision: Decision
    warnings: tuple[str, ...]  # The first says why there is no proof.


def trial_run(
    policy: Policy, data: DataLike, as_of: Moment, questions: Sequence[str] = (), log: Path | None = None
) -> PolicyRun:
    """Return the run that recording in `log` would make: with the records of earlier runs, if the settings say so."""
    run = policy.run(data, as_of, questions)
    if log is None or load_corrections(policy.path).earlier != USE:
        return run
    from policy_studio.runs.earlier.choice import Lookback  # It loads the log's code, which few trials need.

    with suppress(PolicyError):  # A faulty question is reported when it is asked.
        return Lookback(run, log, questions, USE).run()
    return run


def ask(run: PolicyRun, question: str | Question, max_depth: int | None = None) -> ExplainedAnswer:
    """Answer a question and explain its proof. Raise CheckFailed if the checker rejects the proof."""
    decision = run.ask(question, max_depth)
    return ExplainedAnswer(decision, decision.explanation())


def ask_within_limits(run: PolicyRun, question: str, max_depth: int | None = None) -> ExplainedAnswer | UnprovedAnswer:
    """Answer as `ask` does, but leave a very long list unproved, and an Unknown whose proof passes a limit."""
    decision = run.ask(question, max_depth)
    if decision.is_long_list and max_depth is None:
        return UnprovedAnswer(decision, (_LONG_LIST, *decision.warnings))
    try:
        return ExplainedAnswer(decision, decision.explanation())
    except LimitError:
        if decision.answer.kind != "Unknown":
            raise
        return UnprovedAnswer(decision, (_WIDE_UNKNOWN, *decision.warnings))


class CertificateFile:
    """The file that a trial's certificate goes to."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        """Raise InputError if the path may not be written over. Call this before the work, so that none is wasted."""
        check_destination(path, CERTIFICATE, inputs)
        self._path = path

    def write(self, decision: Decision) -> None:
        """Write the checked certificate. A decision that was cut off by a depth budget gets a warning instead."""
        if decision.over_budget:
            decision.warnings.append(f"It has no certificate, so {self._path} is not written.")
            return
        text = json.dumps(decision.certificate(), indent=1, ensure_ascii=False)
        with replacing(self._path) as draft:
            draft.write_text(text, encoding="utf-8")
