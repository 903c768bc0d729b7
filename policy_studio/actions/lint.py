"""Finding a policy's errors and warnings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from policy_studio.evidence.files import read_sentences
from policy_studio.evidence.included_files import whole_text
from policy_studio.language.compiler import compile_policy
from policy_studio.language.diagnostics import Problem
from policy_studio.language.editing.repairs import with_repairs
from policy_studio.language.incremental import Memory
from policy_studio.runs.row_refusals import with_refused_facts


@dataclass(frozen=True, slots=True)
class LintReport:
    """A policy's text, with its problems in the order in which they occur."""

    text: str
    problems: tuple[Problem, ...]

    @property
    def errors(self) -> int:
        return sum(problem.severity == "error" for problem in self.problems)

    @property
    def warnings(self) -> int:
        return len(self.problems) - self.errors


def lint(path: Path) -> LintReport:
    """Read a policy's file, and return its problems. Raise InputError only if the file cannot be read."""
    text = whole_text(read_sentences(path), path)
    read = partial(compile_policy, memory=Memory())
    return LintReport(text, with_repairs(with_refused_facts(read(text)), read))
