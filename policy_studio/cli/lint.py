"""The `lint` command."""

from __future__ import annotations

from pathlib import Path
from typing import Final

import click

from policy_studio.actions import lint as linting
from policy_studio.cli.common import FILE, FOUND, json_option, print_json, print_lines
from policy_studio.language.diagnostics import Problem
from policy_studio.language.inflection import counted
from policy_studio.language.syntax.lexer import plain_forms

_WIDEST_EXCERPT: Final = 110
_COLUMNS_BEFORE_PROBLEM: Final = 40


@click.command()
@click.argument("policy", type=FILE)
@json_option
def lint(policy: Path, as_json: bool) -> int:
    """Show a policy's errors and warnings.

    Example: policy-studio lint expenses.policy
    """
    report = linting.lint(policy)
    if as_json:
        print_json({"problems": [_problem_json(problem) for problem in report.problems]})
    else:
        text = plain_forms(report.text)
        for problem in report.problems:
            fixes = [f"    Fix: {fix.title}" for fix in problem.fixes]
            line = text[problem.start - problem.column + 1 :].partition("\n")[0]
            print_lines([problem.in_source(str(policy)), *_underlined(line, problem), *fixes])
        print_lines([f"{counted(report.errors, 'error')}, {counted(report.warnings, 'warning')}."])
    return FOUND if report.errors else 0


def _problem_json(problem: Problem) -> dict[str, object]:
    fixes = [{"title": fix.title, "edits": [edit._asdict() for edit in fix.edits]} for fix in problem.fixes]
    return problem.as_json() | {"fixes": fixes}


def _underlined(line: str, problem: Problem) -> list[str]:
    """Return an excerpt of the line, and below it a row of carets that marks the problem."""
    skipped = max(problem.column - _COLUMNS_BEFORE_PROBLEM, 0) if len(line) > _WIDEST_EXCERPT else 0
    excerpt = line.replace("\t", " ").rstrip()[skipped : skipped + _WIDEST_EXCERPT]
    indent = problem.column - 1 - skipped
    width = min(problem.end - problem.start, len(excerpt) - indent)
    return [f"    {excerpt}", f"    {' ' * indent}{'^' * max(width, 1)}"]
