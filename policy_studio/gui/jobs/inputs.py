"""All that an answer depends on, as it stood at one revision. Only a child loads what reads and reasons."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Final

from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    from policy_studio.actions.policy import Policy, PolicyRun
    from policy_studio.actions.what_if import TypedFact
    from policy_studio.evidence.model import Data
    from policy_studio.logic.records import Atom

_IN_TEXT: Final = "A policy with an error decides nothing. Line "


def line_at_fault(message: str) -> int:
    """Of a job's failure, if an error in the open policy's text caused it. Otherwise 0."""
    found = re.match(rf"{re.escape(_IN_TEXT)}(\d+):", message)
    return int(found[1]) if found else 0


@dataclass(frozen=True, slots=True)
class Inputs:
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
        from policy_studio.actions.policy import Policy
        from policy_studio.language.diagnostics import PolicyError

        try:
            return Policy.of_file(self.text, self.path)
        except PolicyError as error:
            first = next(problem for problem in error.problems if problem.severity == "error")
            raise InputError(f"{_IN_TEXT}{first.line}: {first.message}") from None

    def loaded(self) -> tuple[Policy, Data]:
        """With the typed facts in place."""
        policy, data = self._from_files()
        if not self.typed:
            return policy, data
        from policy_studio.actions.what_if import with_typed
        from policy_studio.audit.keys import default_name

        return policy, with_typed(policy, data, self.typed, self.actor or default_name())

    def run(self, questions: Sequence[str] = ()) -> PolicyRun:
        """Return the run that recording would make: with the records of earlier runs, if the settings say so."""
        from policy_studio.evidence.options import USE, load_corrections

        policy, data = self.loaded()
        run = policy.run(data, self.as_of or None, questions)
        if self.log is None or load_corrections(self.path).earlier != USE:
            return run
        from policy_studio.language.diagnostics import PolicyError
        from policy_studio.runs.earlier.choice import Lookback

        with suppress(PolicyError):  # A faulty question is reported when it is asked.
            return Lookback(run, self.log, questions, USE).run()
        return run

    def typed_fact(self, cell: Atom, text: str) -> TypedFact:
        from policy_studio.actions.what_if import typed_fact

        return typed_fact(*self._from_files(), cell, text)

    def _from_files(self) -> tuple[Policy, Data]:
        if not self.edition:
            _read.cache_clear()
        return _read(replace(self, revision=0, as_of="", typed=(), actor="", log=None, log_edition=0))


@lru_cache(maxsize=1)
def _read(inputs: Inputs) -> tuple[Policy, Data]:
    policy = inputs.policy()
    return policy, policy.load_data(inputs.data)
