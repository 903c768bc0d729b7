"""The jobs that give an answer as the window shows it. There is an explanation only if the checker passed the proof."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Final

from policy_studio.actions import ask as asking
from policy_studio.actions.decision import Decision
from policy_studio.actions.log.policies import with_unit
from policy_studio.actions.log.standing_answers import trial_override
from policy_studio.actions.offline.certificates import Verification
from policy_studio.actions.policy import PolicyRun
from policy_studio.actions.show_certificate import RejectedCertificate, show_certificate
from policy_studio.actions.what_if import blanks, cell_text, fields_of
from policy_studio.audit.model import LogError
from policy_studio.evidence.schema import column_name
from policy_studio.explain.model import Explanation
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.results import CheckedAnswer, Headline, RowCell
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.printer import English
from policy_studio.language.prose import capitalised
from policy_studio.logic.errors import CheckFailed, InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Evidence, Record
from policy_studio.logic.rules import Predicate, Question, Rulebook, What

_MOST_ASKED_FOR: Final = 30


def checked_answer(run: PolicyRun, question: str | Question, log: Path | None) -> CheckedAnswer:
    """Return the policy's answer with its checked proof, and with any override that the log holds on its case."""
    try:
        trial = asking.ask(run, question)
    except CheckFailed as failed:
        return CheckedAnswer(failed.question, None, Verification((failed.problem,)), problems=(str(failed),))
    except PolicyError as error:
        if error.source != "question":
            raise
        raise InputError(" ".join(problem.message for problem in error.problems)) from None
    decision, explanation, book = trial.decision, trial.explanation, run.policy.read.book
    checked = _explained(book, run.data.evidence, explanation, decision.verification)
    wanted = blanks(book, explanation.open_atoms[:_MOST_ASKED_FOR])
    typed = {str(problem) for problem in run.data.problems if problem.kind == "typed"}  # Those have their own bar.
    warnings = tuple(text for text in decision.warnings if text not in typed)
    return _with_override(replace(checked, warnings=warnings, blanks=wanted), run, decision, log)


def _with_override(checked: CheckedAnswer, run: PolicyRun, decision: Decision, log: Path | None) -> CheckedAnswer:
    """Add the override that bears on the answer.

    A log that cannot be read must not stop anyone from trying the policy.
    """
    try:
        case = trial_override(run, decision, log)
    except LogError as error:
        remark = f"These are the policy's own answers, since no override can be read from the log. {error}"
        return replace(checked, standing=remark)
    if case is None:
        return checked
    if case.has_lapsed:
        return replace(checked, standing=case.remark)
    query, answer = run.parse(decision.question).query, case.override.answer_text
    wanted = English(run.policy.read.book.predicates).type_of(query.value) if isinstance(query, What) else None
    headline = Headline(answer, f"{with_unit(answer, wanted)}, given by {case.override.by.actor}")
    return replace(checked, standing=case.remark, headline=headline)


def _explained(
    book: Rulebook, evidence: Evidence, explanation: Explanation, verification: Verification
) -> CheckedAnswer:
    """Return an explained answer, with the row of each record whose facts its proof uses."""
    used = dict.fromkeys(step.record for step in explanation.facts if step.record)
    records = (evidence.records[kind][name] for kind, name in used)
    tabled = [record for record in records if record.source and record.source.unit == "row"]
    fields = {kind: fields_of(book, kind) for kind in {record.kind for record in tabled}}
    rows = {(record.kind, record.name): tuple(_cells(record, fields[record.kind])) for record in tabled}
    claims = tuple(step.claim for step in explanation.steps)
    return CheckedAnswer(explanation.question, explanation, verification, claims, rows=rows)


def _cells(record: Record, fields: Iterable[Predicate]) -> Iterator[RowCell]:
    yield RowCell(capitalised(record.kind), record.name, "", False)
    facts = {fact.predicate: fact for fact in record.facts}
    for predicate in fields:
        fact = facts.get(predicate.key)
        heading = capitalised(column_name(predicate))
        if fact:
            yield RowCell(heading, cell_text(fact.outcome, predicate.type), predicate.key, fact.source.unit == "typed")
        else:
            yield RowCell(heading, "unreadable" if predicate.key in record.unreadable else "", predicate.key, False)


def prepare(inputs: Inputs) -> None:
    """Read the data while a question is being typed. What goes wrong is reported when it is asked."""
    with suppress(InputError):
        inputs.loaded()


def ask(inputs: Inputs, question: str) -> CheckedAnswer:
    """Answer a question as a trial."""
    return checked_answer(inputs.run([question]), question, inputs.log)


def write_certificate(inputs: Inputs, question: str, out: Path) -> None:
    file = asking.CertificateFile(out, [*inputs.data, *filter(None, [inputs.path])])
    file.write(inputs.run([question]).ask(question))


def check_certificate(certificate: Json, other_problems: Sequence[str] = ()) -> CheckedAnswer:
    """Return a logged or reported answer. Any of `other_problems`, those of its receipt or report, withholds it."""
    shown = show_certificate(certificate, other_problems)
    if isinstance(shown, RejectedCertificate):
        return CheckedAnswer(shown.question, None, shown.verification, shown.claims, shown.problems)
    return _explained(shown.book, shown.evidence, shown.explanation, shown.verification)
