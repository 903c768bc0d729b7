"""Finding a policy's errors and warnings."""

from __future__ import annotations

from pathlib import Path

from policy_studio.evidence.files import read_sentences
from policy_studio.language.compiler import compile_policy
from policy_studio.language.diagnostics import Problem


def lint(path: Path) -> tuple[str, tuple[Problem, ...]]:
    """The file's text, and its problems in the order of their places."""
    text = read_sentences(path)
    return text, compile_policy(text).problems
