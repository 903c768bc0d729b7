"""An answer as the window shows it. There is an explanation only if the checker has passed the proof."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Final

from policy_studio.actions.decision import Decision
from policy_studio.actions.destinations import CERTIFICATE, check_destination
from policy_studio.actions.log.policies import with_unit
from policy_studio.actions.log.standing_answers import review_of, trial_overrides
from policy_studio.actions.offline.certificates import Verification, policy_of, verify
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.what_if import NO, TYPED_NOTE, YES, blanks, fields_of
from policy_studio.audit.model import LogError
from policy_studio.checker.kernel.errors import MALFORMED, describe
from policy_studio.evidence.files import replacing
from policy_studio.evidence.schema import column_name
from policy_studio.explain.explanation import explain, explain_steps
from policy_studio.explain.model import Explanation
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.results import Checked, Headline, RowCell
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.printer import English, capitalised, value_text
from policy_studio.language.stored_policy import policy_of
from policy_studio.logic.errors import CheckFailed, InputError
from policy_studio.logic.json_codec import Json, decode_evidence
from policy_studio.logic.records import Evidence, Record
from policy_studio.logic.rules import Predicate, Question, Rulebook, What
from policy_studio.logic.values import Type, Value
from policy_studio.reasoner.stratification import Plan

_MOST_ASKED_FOR: Final = 30


def cell_text(value: Value, wanted: Type | None) -> str:
    """As a spreadsheet would show it, and as it may be typed."""
    if wanted is None:
        return YES if value else NO
    return str(value) if isinstance(value, str) else value_text(value, wanted)


def checked_answer(run: PolicyRun, question: str | Question, log: Path | None) -> Checked:
    """Return the policy's answer with its checked proof, and with any override that the log holds on its case."""
    try:
        decision = run.ask(question)
        explanation = decision.explanation()
    except CheckFailed as failed:
        return Checked(failed.question, None, Verification((failed.problem,)), problems=(str(failed),))
    except PolicyError as error:
        if error.source != "question":
            raise
        raise InputError(" ".join(problem.message for problem in error.problems)) from None
    book = run.policy.read.book
    checked = _explained(book, run.data.evidence, explanation, decision.verification)
    wanted = blanks(book, explanation.open_atoms[:_MOST_ASKED_FOR])
    warnings = tuple(text for text in decision.warnings if not text.startswith(TYPED_NOTE))  # those have their bar
    return _with_override(replace(checked, warnings=warnings, blanks=wanted), run, decision, log)


def _with_override(checked: Checked, run: PolicyRun, decision: Decision, log: Path | None) -> Checked:
    """A log that cannot be read must not stop anyone from trying the policy."""
    try:
        overrides = trial_overrides(run, log)
    except LogError as error:
        remark = f"These are the policy's own answers, since no override can be read from the log. {error}"
        return replace(checked, standing=remark)
    case = review_of(overrides, run, decision) if overrides else None
    if case is None:
        return checked
    if case.has_lapsed:
        return replace(checked, standing=case.remark)
    query, answer = run.parse(decision.question).query, case.override.answer_text
    wanted = English(run.policy.read.book.predicates).type_of(query.value) if isinstance(query, What) else None
    headline = Headline(answer, f"{with_unit(answer, wanted)}, given by {case.override.by.actor}")
    return replace(checked, standing=case.remark, headline=headline)


def _explained(book: Rulebook, evidence: Evidence, explanation: Explanation, verification: Verification) -> Checked:
    used = dict.fromkeys(step.record for step in explanation.facts if step.record)
    records = (evidence.records[kind][name] for kind, name in used)
    tabled = [record for record in records if record.source and record.source.unit == "row"]
    fields = {kind: fields_of(book, kind) for kind in {record.kind for record in tabled}}
    rows = {(record.kind, record.name): tuple(_cells(record, fields[record.kind])) for record in tabled}
    claims = tuple(step.claim for step in explanation.steps)
    return Checked(explanation.question, explanation, verification, claims, rows=rows)


def _cells(record: Record, fields: Iterable[Predicate]) -> Iterator[RowCell]:
    yield RowCell(capitalised(record.kind), record.name, "", False)
    facts = {fact.predicate: fact for fact in record.facts}
    for predicate in fields:
        fact = facts.get(predicate.key)
        text = cell_text(fact.outcome, predicate.type) if fact else "unreadable" * (predicate.key in record.unreadable)
        yield RowCell(
            capitalised(column_name(predicate)), text, predicate.key, bool(fact and fact.source.unit == "typed")
        )


def prepare(inputs: Inputs) -> None:
    """While a question is being typed. What goes wrong is reported when it is asked."""
    with suppress(InputError):
        inputs.loaded()


def ask(inputs: Inputs, question: str) -> Checked:
    return checked_answer(inputs.run([question]), question, inputs.log)


def write_certificate(inputs: Inputs, question: str, out: Path) -> None:
    check_destination(out, CERTIFICATE, [*inputs.data, *filter(None, [inputs.path])])
    certificate = inputs.run([question]).ask(question).certificate()
    with replacing(out) as draft:
        draft.write_text(json.dumps(certificate, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def check_certificate(certificate: Json, other_problems: Sequence[str] = ()) -> Checked:
    """`other_problems` are those of its receipt or its report. Any one of them withholds the answer too."""
    verification = verify(certificate)
    question = str(certificate.get("question", "")) if isinstance(certificate, dict) else ""
    if problems := tuple(dict.fromkeys((*verification.problems, *other_problems))):
        return Checked(question, None, verification, _claims(certificate, verification), problems)
    read = policy_of(certificate)
    plan = Plan(read.book)
    explanation = explain(plan, read.question(question), certificate)
    return _explained(read.book, decode_evidence(certificate["evidence"], plan.predicates), explanation, verification)


def _claims(certificate: Json, verification: Verification) -> tuple[str, ...]:
    """The valid steps in English where that can be done. The others stand as they are written."""
    if not verification.steps:
        return ()
    steps, claims = certificate["steps"], []
    # A second problem is that the text does not mean the rules, and then its words would mislead.
    if verification.valid or (verification.bad_step and len(verification.problems) == 1):
        with suppress(InputError, AssertionError, *MALFORMED):
            read = policy_of(certificate)
            valid = explain_steps(
                Plan(read.book), read.question(certificate["question"]), certificate, verification.valid_steps
            )
            claims = [step.claim for step in valid]
    return (*claims, *(_as_written(step)[:300] for step in steps[len(claims) :]))


def _as_written(step: Any) -> str:
    """What a step claims, in the certificate's own terms, since it cannot be trusted to fit the policy."""
    try:
        parts = []
        for claim in step.get("statements", [step]):
            predicate, *names = claim["statement"]
            outcome = f": {claim['outcome']}" if "outcome" in claim else ""
            parts.append(describe((predicate, tuple(names))) + outcome)
        return "; ".join(parts) or json.dumps(step)
    except MALFORMED:
        return json.dumps(step, ensure_ascii=False)
