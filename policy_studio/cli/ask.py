"""The `ask` command."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from pathlib import Path

import click

from policy_studio.actions import ask as asking
from policy_studio.actions.ask import CertificateFile, ExplainedAnswer, UnprovedAnswer
from policy_studio.actions.policy import Policy
from policy_studio.cli.common import FILE, data_options, json_option, print_json, print_lines, print_warnings
from policy_studio.explain.text import ANSWER_SYMBOLS, proof_lines, state_lines
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json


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
    certificate_file = CertificateFile(certificate, [policy, *data]) if certificate else None
    needs_proof = certificate or trace or advice
    with collector_paused():
        run = asking.trial_run(Policy.load(policy), data, as_of, [question])
        if needs_proof:
            trial: ExplainedAnswer | UnprovedAnswer = asking.ask(run, question, max_depth)
        else:
            trial = asking.ask_within_limits(run, question, max_depth)
        gc.freeze()  # The run is kept to the end, so the collector need never go through it.
    if isinstance(trial, UnprovedAnswer):
        _print_unproved(trial, as_json)
        return 0

    decision = trial.decision
    states = list(state_lines(decision.trace())) if trace else []
    with_advice = advice or (decision.answer.kind == "Unknown" and not decision.over_budget)
    if certificate_file:
        certificate_file.write(decision)
    if as_json:
        report = _answer_json(trial, with_advice)
        if trace:
            report["trace"] = states
        print_json(report)
    else:
        if trace:
            print_lines([*states, ""])
        print_lines(_answer_lines(trial, with_advice))
        unsaid = [warning for warning in decision.warnings if warning not in trial.explanation.reasons]
        print_warnings(unsaid)
    return 0


def _print_unproved(trial: UnprovedAnswer, as_json: bool) -> None:
    question, answer = trial.decision.question, trial.decision.answer
    if as_json:
        report = {"question": question, "answer": answer.json, "depth": None, "verified": False}
        print_json(report | {"missing": [], "warnings": trial.warnings, "reasons": [], "premises": []})
        return
    if answer.kind == "names":
        print_lines([f"{question}  {len(answer.names):,} (a trial, not checked)", "", *answer.names])
    else:
        print_lines([f"{question}  {ANSWER_SYMBOLS[answer.kind]} {answer} (a trial, not checked)"])
    print_warnings(trial.warnings)


def _answer_json(trial: ExplainedAnswer, with_advice: bool) -> Json:
    decision = trial.decision
    report: Json = {
        "question": decision.question,
        "answer": decision.answer.json,
        "depth": decision.depth,
        "verified": not decision.over_budget,
        "missing": decision.missing,
        "warnings": decision.warnings,
        "reasons": trial.explanation.reasons,
        "premises": trial.explanation.premises,
    }
    if with_advice:
        report["advice"] = decision.advice().as_json()
    return report


def _answer_lines(trial: ExplainedAnswer, with_advice: bool) -> Iterator[str]:
    decision, explanation = trial.decision, trial.explanation
    yield f"{decision.question}  {ANSWER_SYMBOLS[explanation.kind]} {explanation.answer}"
    yield ""
    yield from explanation.reasons
    yield from _section("It would help to know", [f"  {item}" for item in decision.missing])
    if with_advice:
        advice = decision.advice()
        yield from _section(advice.title, [f"  {line}" for line in advice.lines()])
    yield from _section("Proof", list(proof_lines(explanation)))
    yield from _section("Premises", [f"  {premise}" for premise in explanation.premises])
    if not decision.over_budget:
        steps = decision.verification.steps
        depth = "" if decision.depth is None else f" Depth {decision.depth}."
        yield ""
        yield f"Checker: {steps} of {steps} steps valid.{depth} A trial: nothing is recorded."


def _section(title: str, lines: list[str]) -> list[str]:
    """Return the lines under their title, or nothing if there are none."""
    return ["", f"{title}:", *lines] if lines else []
