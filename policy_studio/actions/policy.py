"""A policy, and the questions that can be put to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from policy_studio.actions.decision import Decision
from policy_studio.evidence.files import read_sentences
from policy_studio.evidence.included_files import whole_text
from policy_studio.language.compiler import ReadPolicy, read_policy
from policy_studio.language.diagnostics import PolicyError, Problem
from policy_studio.runs.policy import CompiledPolicy, DataLike, Moment, PathLike
from policy_studio.runs.row_refusals import refused_facts
from policy_studio.runs.run import BaseRun

__all__ = ["DataLike", "Moment", "PathLike", "Policy", "PolicyRun"]


def _read(text: str, label: str) -> ReadPolicy:
    read = read_policy(text, label)
    if errors := list(refused_facts(read.book)):
        raise PolicyError(errors, label)
    return read


class Policy(CompiledPolicy):
    """A policy that has been read without errors. Make one with `from_text` or `load`."""

    @classmethod
    def from_text(cls, text: str) -> Policy:
        """Read a policy. Raises PolicyError, whose `problems` are those that `lint` shows."""
        return cls(_read(text, ""))

    @classmethod
    def load(cls, path: PathLike) -> Policy:
        """Read a policy's file. The corrections that are saved beside it apply to its data."""
        return cls.of_file(read_sentences(Path(path)), Path(path), str(path))

    @classmethod
    def of_file(cls, text: str, path: Path | None, label: str = "") -> Policy:
        """Read a file's text and what it includes. Line endings do not count. Messages give `label` as their source."""
        return cls(_read(whole_text(text, path), label), path)

    @property
    def warnings(self) -> list[Problem]:
        return list(self.read.warnings)

    def run(self, data: DataLike = None, as_of: Moment = None, questions: Iterable[str] = ()) -> PolicyRun:
        """Start a run that any number of questions can share. Name them here if they say `today` or `now`."""
        now = self.time_of_run(as_of, questions)
        return PolicyRun(self, self.load_data(data), now)

    def ask(self, question: str, data: DataLike = None, as_of: Moment = None, max_depth: int | None = None) -> Decision:
        """Answer one question, without logging it."""
        return self.run(data, as_of, [question]).ask(question, max_depth)

    def decide(self, data: DataLike = None, as_of: Moment = None) -> Iterator[Decision]:
        """Answer every outcome of every record, without logging them."""
        return self.run(data, as_of).decide()


class PolicyRun(BaseRun[Decision]):
    """A run of a `Policy`, whose answers are public `Decision`s."""

    decision_class = Decision
    policy: Policy
