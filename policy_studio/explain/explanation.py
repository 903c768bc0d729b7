"""A checked certificate to its explanation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from policy_studio.explain.details import Details
from policy_studio.explain.doubts import doubt_reasons, missing_facts
from policy_studio.explain.model import Detail, ExplainedStep, Explanation
from policy_studio.explain.shown import Certified
from policy_studio.explain.steps import StepExplainer, status_of
from policy_studio.language.english import English, listed, name_text, sentence, value_text
from policy_studio.language.inflection import plural
from policy_studio.logic.encoding import Json
from policy_studio.logic.records import DAY_LIST, THING, Constraint, Selection
from policy_studio.logic.rules import Question, What, Which
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.doubts import doubts_about, subject_cell, trace_query
from policy_studio.reasoner.plan import Plan
from policy_studio.reasoner.tracer import Tracer
from policy_studio.reasoner.trials import Node
from policy_studio.reasoner.truth import HOLDS

_MOST_REASONS: Final = 4
_MOST_NAMED: Final = 12


def explain(plan: Plan, question: Question, certificate: Json) -> Explanation:
    """`plan` and `question` are those that the certificate's own text was read to."""
    certified = Certified(plan, question, certificate["evidence"], certificate["as_of"], certificate["steps"])
    steps = explain_steps(certified)
    knowledge = certified.knowledge(certificate["conclusion"]["uses"])
    root = trace_query(Tracer(certified.context, knowledge), question.query)
    details = Details(certified.wordings, knowledge)
    answer, cell = certificate["answer"], subject_cell(root)
    missing: list[str] = []
    if isinstance(question.query, Which):
        kind, proof = "names", details.members(root, [node for node in root.children if node.result == HOLDS], HOLDS)
        names = [name_text(name, plain=certified.book.plain) for name in answer]
        answer, reasons = listed(names) or "None", _which_reasons(root, names)
    elif isinstance(question.query, What):
        known, english = root.result, English(certified.wordings)
        kind = "value" if not isinstance(known, Unknown) else answer
        shown = value_text(known, english.type_of(question.query.value))
        claim = sentence(f"{english.expression(question.query.value)} is {shown}")
        proof = (
            [Detail(claim, status_of(known), knowledge.steps_for(cell))]
            if cell
            else [d for n in root.children for d in details.working(n)]
        )
        answer, reasons = (shown if kind == "value" else answer), [] if cell else [claim]
    else:
        kind, proof, reasons = answer, details.of(root.children[0], root.result), []
    if kind == "Unknown":
        final = certified.final_knowledge()
        doubts = doubts_about(certified.context, final, final.conflicts.__contains__, question.query)
        reasons, missing = doubt_reasons(certified.context, doubts), missing_facts(certified.context, doubts)
    elif kind == "Conflict" and cell:
        reasons = _conflict_reasons(steps, steps[knowledge.settled[cell] - 1], English(certified.wordings).cell(cell))
    elif not reasons:
        reasons = (
            [line.text for line in proof]
            if not cell
            else _reasons(steps, proof[0].steps[:1] if kind != "value" else proof[0].steps)
        )
    premises = tuple(dict.fromkeys(_premises(certified, steps)))
    return Explanation(question.text, answer, kind, tuple(reasons), tuple(proof), steps, premises, tuple(missing))


def explain_steps(certified: Certified) -> tuple[ExplainedStep, ...]:
    explainer = StepExplainer(certified)
    return tuple(explainer.explain(step) for step in certified.steps)


def _leaves(details: Iterable[Detail]) -> Iterator[Detail]:
    """The lines that state something, looking through those that only name a rule or a record."""
    for detail in details:
        if detail.children and (detail.text.endswith(":") or (detail.origin and detail.status != "note")):
            yield from _leaves(detail.children)
        else:
            yield detail


def _uncapitalised(text: str) -> str:
    opener = text.split(" ", 1)[0]
    ordinary = ("The", "There", "It", "No", "Nothing", "For", "Not", "Any", "Today", "Now", "Likewise")
    return (text[0].lower() + text[1:] if opener in ordinary else text).removesuffix(".")


def _reason(step: ExplainedStep) -> str:
    grounds = list(dict.fromkeys(_uncapitalised(line.text) for line in _leaves(step.details)))
    because = f": {listed(grounds, most=5)}" if grounds else ""
    return f"{step.claim.removesuffix('.')}, {step.how}{because}."


def _reasons(steps: Sequence[ExplainedStep], first: Iterable[int]) -> list[str]:
    """The last step of the proof, then the steps that it rests on, nearest first."""
    order = list(first)
    for number in order:
        if len(order) < 4 * _MOST_REASONS:
            behind = (used for line in _leaves(steps[number - 1].details) for used in line.steps)
            order += [
                n
                for n in dict.fromkeys(behind)
                if n not in order and steps[n - 1].details and steps[n - 1].kind != "settled"
            ]
    return [_reason(steps[number - 1]) for number in order[:_MOST_REASONS]]


def _conflict_reasons(steps: Sequence[ExplainedStep], settled: ExplainedStep, subject: str) -> list[str]:
    nested = [line for line in settled.details if line.status == "conflict" and line.text.endswith(f" {subject}.")]
    sides = nested[0].children if nested and nested[0].children else settled.details
    return ["The policy proves both sides.", *(_reason(steps[number - 1]) for side in sides for number in side.steps)]


def _which_reasons(root: Node, names: Sequence[str]) -> list[str]:
    reasons = [f"It is proved of {listed(names, most=_MOST_NAMED)}." if names else "It is proved of none."]
    choices = [next(iter(node.bindings.values())) for node in root.children if not node.result]
    if undecided := [name_text(name, plain=True) for name in choices if isinstance(name, str)]:
        reasons.append(f"It is Unknown, or in Conflict, for {listed(undecided, most=_MOST_NAMED)}.")
    if len(undecided) < len(choices):
        reasons.append("There may be other records, which were not given.")
    return reasons


def _premises(certified: Certified, steps: Sequence[ExplainedStep]) -> Iterator[str]:
    for step, written in zip(steps, certified.steps, strict=True):
        if step.how.startswith("presumed"):
            yield f"{step.claim.removesuffix('.')}: {step.how}."
        elif step.kind == "closing" and any(entry["rule"] is None for entry in written["statements"]):
            origin = certified.book.closed_world
            yield f"Whatever cannot be shown is false (line {origin.line if origin else 0})."
    for selection in certified.selections:
        yield _selection_text(certified, selection)
    for record in certified.evidence.records.get(DAY_LIST, {}).values():
        yield f"The days given as a {record.name} are all there are in their years."
    if certified.context.now:
        yield f"The decision is made as of {value_text(certified.context.now, None)}."
    for local, moment in certified.book.offsets.items():
        yield f"{local} in {certified.book.zone} is {moment}."


def _selection_text(certified: Certified, selection: Selection) -> str:
    kind = selection.kind

    def constraint(item: Constraint) -> str:
        wording = certified.wordings[item.wording]
        if wording.type is not None:
            return f"whose {wording.noun} is or may be {value_text(item.outcome, wording.type)}"
        names = ["it" if name is None else value_text(name, None) for name in item.arguments]
        return "of which it is or may be true that " + " ".join(
            names[p] if isinstance(p, int) else p for p in wording.affirmed
        )

    names = [name_text(name, plain=kind == THING) for name in selection.members]
    given = "" if certified.context.facts.complete(kind) else " that were given"
    subject = "things that the policy and its facts name" if certified.book.plain else plural(kind) + given
    subject += "".join(f"{' and' if at else ''} {constraint(item)}" for at, item in enumerate(selection.where))
    return f"The {subject} are exactly {listed(names, most=_MOST_NAMED)}." if names else f"There are no {subject}."
