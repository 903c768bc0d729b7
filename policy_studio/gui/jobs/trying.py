"""What is tried whenever the policy can be read: its examples, and reading its data."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from typing import Final

from policy_studio.actions.test import TestReport, run_examples
from policy_studio.evidence.model import DataFile, DataProblem, TableAccount
from policy_studio.gui.jobs.inputs import Inputs

_MOST_SUGGESTED: Final = 500
_MOST_PROBLEMS: Final = 10_000


@dataclass(frozen=True, slots=True)
class Survey:
    files: tuple[DataFile, ...]
    tables: tuple[TableAccount, ...]
    problems: tuple[DataProblem, ...]  # the first ones
    problem_count: int
    questions: tuple[str, ...]  # the first of those that `Decide` asks


def examples(inputs: Inputs) -> TestReport:
    return run_examples(inputs.policy())


def survey(inputs: Inputs) -> Survey:
    policy = inputs.policy()
    run = policy.run(inputs.data, inputs.as_of or None)
    subjects = run.subjects() if policy.read.book.outcomes else {}
    asked = (outcome.about(records) for records, outcomes in subjects.items() for outcome in outcomes)
    questions, data = tuple(question.text for question in islice(asked, _MOST_SUGGESTED)), run.data
    return Survey(data.files, data.tables, data.problems[:_MOST_PROBLEMS], len(data.problems), questions)
