"""The commands that read a policy and record nothing."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from textwrap import shorten

import click

from policy_studio.actions import lint as linting
from policy_studio.actions.decision import Decision
from policy_studio.actions.destinations import CERTIFICATE, check_destination
from policy_studio.actions.policy import Policy
from policy_studio.cli.common import FILE, FOUND, data_options, json_option, print_json, print_lines
from policy_studio.evidence.files import replacing
from policy_studio.evidence.options import DataPaths
from policy_studio.explain.model import Explanation
from policy_studio.explain.text import ANSWER_SYMBOLS, proof_lines, state_lines
from policy_studio.language.diagnostics import Problem
from policy_studio.language.syntax.lexer import plain_forms
from policy_studio.logic.errors import LimitError
from policy_studio.logic.gc_pause import collector_paused

_WIDEST_EXCERPT = 110
_LONG_LIST = (
    "Among so many records the list is given without its proof, and is not checked. Ask about one record for "
    "its checked proof, or give --certificate to have the whole list proved."
)
_WIDE_UNKNOWN = (
    "The facts that could settle it are too many to list. Proving that nothing more follows would pass the limit of "
    "work, so this Unknown is not checked."
)


@click.command()
@click.argument("policy", type=FILE)
@json_option
def lint(policy: Path, as_json: bool) -> int:
    """Show a policy's errors and warnings.

    Example: policy-studio lint expenses.policy
    """
    text, problems = linting.lint(policy)
    errors = sum(problem.severity == "error" for problem in problems)
    if as_json:
        print_json({"problems": [problem.as_json() for problem in problems]})
    else:
        lines = plain_forms(text).split("\n")
        for problem in problems:
            print_lines([f"{policy}:{problem}", *_underlined(lines[problem.line - 1], problem)])
        warnings = len(problems) - errors
        print_lines([f"{errors} error{'s' * (errors != 1)}, {warnings} warning{'s' * (warnings != 1)}."])
    return FOUND if errors else 0


def _underlined(line: str, problem: Problem) -> list[str]:
    skipped = max(problem.column - 40, 0) if len(line) > _WIDEST_EXCERPT else 0
    excerpt, indent = (
        line.replace("\t", " ").rstrip()[skipped : skipped + _WIDEST_EXCERPT],
        problem.column - 1 - skipped,
    )
    return [
        f"    {excerpt}",
        f"    {' ' * indent}{'^' * max(min(problem.end - problem.start, len(excerpt) - indent), 1)}",
    ]


@click.command()
@click.argument("policy", type=FILE)
@click.argument("question")
@data_options
@click.option("--certificate", type=FILE, metavar="OUT.json", help="Write the checked certificate here.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Answer Unknown if the proof lies deeper.")
@click.option("--trace", is_flag=True, help="Also print the run as a sequence of states.")
@click.option("--advice", is_flag=True, help="Also find the smallest changes to the facts that give another answer.")
@json_option
def ask(
    policy: Path,
    question: str,
    data: tuple[Path, ...],
    as_of: str | None,
    certificate: Path | None,
    max_depth: int | None,
    trace: bool,
    advice: bool,
    as_json: bool,
) -> int:
    """Answer a question, with its checked proof. It is a trial: nothing is recorded.

    Example: policy-studio ask expenses.policy "Is C10 payable?" --data data/
    """
    if certificate:
        check_destination(certificate, CERTIFICATE, [policy, *data])
    with collector_paused():
        decision = Policy.load(policy).ask(question, data, as_of, max_depth)
        gc.freeze()  # the run is kept to the end, so the collector need never go through it
    if decision.is_long_list and not (certificate or trace or advice or max_depth is not None):
        return _unproved(decision, _LONG_LIST, as_json)
    try:
        explanation = decision.explanation()
    except LimitError:
        if decision.answer.kind != "Unknown" or certificate or trace or advice:
            raise
        return _unproved(decision, _WIDE_UNKNOWN, as_json)
    states = list(state_lines(decision.trace())) if trace else []
    advised = advice or (decision.answer.kind == "Unknown" and not decision.over_budget)
    if certificate and decision.over_budget:
        decision.warnings.append(f"It has no certificate, so {certificate} is not written.")
    elif certificate:
        with replacing(certificate) as draft:
            draft.write_text(json.dumps(decision.certificate(), indent=1, ensure_ascii=False), encoding="utf-8")
    if as_json:
        report: dict[str, object] = {
            "question": decision.question,
            "answer": decision.answer.json,
            "depth": decision.depth,
            "verified": not decision.over_budget,
            "missing": decision.missing,
            "warnings": decision.warnings,
            "reasons": explanation.reasons,
            "premises": explanation.premises,
        }
        report |= {"advice": decision.advice().as_json()} if advised else {}
        print_json(report | ({"trace": states} if trace else {}))
    else:
        print_lines([*states, ""] if trace else [])
        print_lines(_answer_lines(decision, explanation, advised))
        print_lines(
            (f"warning: {warning}" for warning in decision.warnings if warning not in explanation.reasons), err=True
        )
    return 0


def _unproved(decision: Decision, why: str, as_json: bool) -> int:
    answer, warnings = decision.answer, [why, *decision.warnings]
    if as_json:
        report = {"question": decision.question, "answer": answer.json, "depth": None, "verified": False}
        print_json(report | {"missing": [], "warnings": warnings, "reasons": [], "premises": []})
        return 0
    if answer.kind == "names":
        print_lines([f"{decision.question}  {len(answer.names):,} (a trial, not checked)", "", *answer.names])
    else:
        print_lines([f"{decision.question}  {ANSWER_SYMBOLS[answer.kind]} {answer} (a trial, not checked)"])
    print_lines((f"warning: {warning}" for warning in warnings), err=True)
    return 0


def _answer_lines(decision: Decision, explanation: Explanation, advised: bool) -> Iterator[str]:
    yield f"{decision.question}  {ANSWER_SYMBOLS[explanation.kind]} {explanation.answer}"
    yield ""
    yield from explanation.reasons
    sections = {
        "It would help to know": [f"  {item}" for item in decision.missing],
        **({decision.advice().title: [f"  {line}" for line in decision.advice().lines()]} if advised else {}),
        "Proof": list(proof_lines(explanation)),
        "Premises": [f"  {premise}" for premise in explanation.premises],
    }
    for title, lines in sections.items():
        yield from ["", f"{title}:", *lines] if lines else []
    if not decision.over_budget:
        steps = decision.verification.steps
        depth = "" if decision.depth is None else f" Depth {decision.depth}."
        yield from ["", f"Checker: {steps} of {steps} steps valid.{depth} A trial: nothing is recorded."]


@click.command()
@click.argument("policy", type=FILE)
@click.option(
    "--expected",
    type=FILE,
    metavar="FILE.csv",
    help="Also check a table with the columns question, answer and (optionally) as of. "
    "Without --data, the folder `data` beside it is used.",
)
@data_options
@json_option
def test(policy: Path, expected: Path | None, data: DataPaths, as_of: str | None, as_json: bool) -> int:
    """Run a policy's examples, and show which rules they exercise.

    Example: policy-studio test expenses.policy --expected expected.csv --data data/
    """
    from policy_studio.actions.test import run_examples

    if expected and not data and (expected.parent / "data").is_dir():
        data = DataPaths([expected.parent / "data"], getattr(data, "options", None))
    report = run_examples(Policy.load(policy), expected, data, as_of)
    unexercised = [rule for rule in report.rules if not rule.exercised]
    if as_json:
        coverage = {"rules": len(report.rules), "exercised": len(report.rules) - len(unexercised)}
        print_json(
            {
                "passed": report.passed,
                "failed": report.failed,
                "results": [
                    {"title": it.title, "line": it.line, "text": it.text, "passed": it.passed, "found": it.found}
                    for it in report.results
                ],
                "coverage": coverage | {"not_exercised": [rule.line for rule in unexercised]},
            }
        )
        return FOUND if report.failed else 0
    for title, results in groupby(report.results, key=lambda result: result.title):
        print_lines([title])
        for result in results:
            print_lines([f"  {'✓' if result.passed else '✗'} {result.line}: {' '.join(result.text.split())}"])
            print_lines([f"      {result.found}"] if result.found else [])
    if not report.results:
        print_lines(["There is nothing to test. Add a heading “## Example: …”, some facts, and “Expect that …”."])
    print_lines(["", f"Rules exercised: {len(report.rules) - len(unexercised)} of {len(report.rules)}."])
    print_lines(
        f"  not exercised, line {rule.line}: {shorten(rule.text, 100, placeholder=' …')}" for rule in unexercised
    )
    print_lines([f"{report.passed} passed, {report.failed} failed"])
    return FOUND if report.failed else 0
