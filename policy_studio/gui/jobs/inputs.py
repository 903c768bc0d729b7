"""All that an answer depends on, as it stood at one revision. Only a child loads what reads and reasons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    from policy_studio.actions.policy import Policy, PolicyRun
    from policy_studio.actions.what_if import TypedFact
    from policy_studio.evidence.model import Data
    from policy_studio.logic.records import Atom


class PolicyTextError(InputError):
    """The open policy has an error. The window offers to go to its `line`."""

    def __init__(self, line: int, message: str, file: str = "") -> None:
        place = f"Line {line} of {file}" if file else f"Line {line}"
        super().__init__(f"A policy with an error decides nothing. {place}: {message}")
        self.line = 1 if file else line


@dataclass(frozen=True, slots=True)
class Inputs:
    """What the window sends with each job. Its methods run in the child."""

    revision: int
    text: str
    path: Path | None
    data: tuple[Path, ...]
    as_of: str
    typed: tuple[TypedFact, ...] = ()
    actor: str = ""  # empty for the login name
    edition: int = 0  # of the files: while it stays the same a child need not read them again. With 0 it always does.
    log: Path | None = None  # where the answers would be recorded, whose earlier runs and overrides bear on them
    log_edition: int = 0  # It changes with the log, so that nothing that a child keeps from the old log is used.

    def policy(self) -> Policy:
        """Read the policy's text. Raise PolicyTextError if it has an error."""
        from policy_studio.actions.policy import Policy
        from policy_studio.language.diagnostics import PolicyError

        try:
            return Policy.of_file(self.text, self.path)
        except PolicyError as error:
            first = next(problem for problem in error.problems if problem.severity == "error")
            raise PolicyTextError(first.line, first.message, first.file) from None

    def loaded(self) -> tuple[Policy, Data]:
        """Return the policy and its data, with the typed facts in place."""
        policy, data = self._from_files()
        if not self.typed:
            return policy, data
        from policy_studio.actions.what_if import with_typed
        from policy_studio.audit.keys import default_name

        return policy, with_typed(policy, data, self.typed, self.actor or default_name())

    def run(self, questions: Sequence[str] = ()) -> PolicyRun:
        """Return the run that recording these inputs would make."""
        from policy_studio.actions.ask import trial_run

        policy, data = self.loaded()
        return trial_run(policy, data, self.as_of or None, questions, self.log)

    def typed_fact(self, atom: Atom, text: str) -> TypedFact:
        """Read what a person typed for an atom. Raise InputError if it is no value for it."""
        from policy_studio.actions.what_if import typed_fact

        return typed_fact(*self._from_files(), atom, text)

    def _from_files(self) -> tuple[Policy, Data]:
        if not self.edition:
            _read.cache_clear()
        return _read(replace(self, revision=0, as_of="", typed=(), actor="", log=None, log_edition=0))


@lru_cache(maxsize=1)
def _read(inputs: Inputs) -> tuple[Policy, Data]:
    policy = inputs.policy()
    return policy, policy.load_data(inputs.data)
