"""All that an answer depends on, as it stood at one revision."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from policy_studio.actions.policy import Policy
from policy_studio.language.problems import PolicyError
from policy_studio.language.reading import read_policy
from policy_studio.logic.errors import InputError


@dataclass(frozen=True, slots=True)
class Inputs:
    revision: int
    text: str
    path: Path | None
    data: tuple[Path, ...]
    as_of: str

    def policy(self) -> Policy:
        try:
            return Policy(read_policy(self.text), self.path)
        except PolicyError as error:
            first = next(problem for problem in error.problems if problem.severity == "error")
            raise InputError(f"A policy with an error decides nothing. Line {first.line}: {first.message}") from None
