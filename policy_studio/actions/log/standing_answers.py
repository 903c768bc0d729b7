"""The answers that a policy gives now, set against the overrides in its log."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from policy_studio.actions.decision import Decision
from policy_studio.actions.log.read import overrides_for
from policy_studio.actions.policy import PolicyRun
from policy_studio.audit.model import Override, Standing
from policy_studio.audit.standing import PolicyOverrides
from policy_studio.logic.answers import Answer, answer_text
from policy_studio.runs.questions import in_outcome_words
from policy_studio.runs.recorder import numbered_rows

_TRUTHS: Final = "True", "False", "Unknown", "Conflict"
_NUMBER: Final = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class OverriddenCase:
    """A case that a person has overridden. Either the override stands, or it has lapsed and needs a second look."""

    question: str
    policys_answer: Answer
    standing: Standing

    @property
    def override(self) -> Override:
        """The override that stands, or the one that has lapsed."""
        override = self.standing.override or self.standing.lapsed
        assert override
        return override

    @property
    def has_lapsed(self) -> bool:
        return self.standing.override is None

    @property
    def kind(self) -> str:
        """The kind of the answer that stands, as `Answer.kind` gives it."""
        if self.has_lapsed:
            return self.policys_answer.kind
        answer = self.override.answer
        if isinstance(answer, list):
            return "names"
        return answer if answer in _TRUTHS else "value"

    @property
    def is_number(self) -> bool:
        """Whether the person's answer is a number. Digits given in place of a text stay text."""
        return not isinstance(self.policys_answer.value, str) and bool(_NUMBER.fullmatch(self.override.answer_text))

    @property
    def remark(self) -> str:
        """The sentences that a reader must see beside the answer."""
        override, policys = self.override, answer_text(self.policys_answer.json)
        reason = override.reason if override.reason.endswith((".", "!", "?")) else f"{override.reason}."
        if not self.has_lapsed:
            return f"Overridden to {override.answer_text} by {override.by.actor}: {reason} The policy gives {policys}."
        return (
            f"The policy now gives {policys}. It gave {answer_text(override.replaced)} "
            f"in decision {override.decision}, which {override.by.actor} overrode to {override.answer_text}: {reason}"
        )


def override_of(
    overrides: PolicyOverrides, run: PolicyRun, decision: Decision, number: int = 0
) -> OverriddenCase | None:
    """Return how an override bears on one of the run's decisions, if one does. A trial has no `number`."""
    if not decision.outcome:
        worded, about = in_outcome_words(run.policy.read, run.parse(decision.question))
        standing = overrides.standing(worded.text, about, decision.answer.json, number)
    elif overrides.concerns(decision.records):
        standing = overrides.standing(decision.question, decision.records, decision.answer.json, number)
    else:
        return None
    return (
        OverriddenCase(decision.question, decision.answer, standing) if standing.override or standing.lapsed else None
    )


def trial_overrides(run: PolicyRun, log: Path | None) -> PolicyOverrides | None:
    """Return the overrides that the run would meet if it were recorded in this log, or None if there are none."""
    if log is None or not log.exists():
        return None
    return overrides_for(log, run.policy, numbered_rows(run.data)) or None


def trial_override(run: PolicyRun, decision: Decision, log: Path | None) -> OverriddenCase | None:
    """Return how an override in the log bears on one trial answer, if one does. Raise LogError if it cannot be read."""
    overrides = trial_overrides(run, log)
    return override_of(overrides, run, decision) if overrides else None
