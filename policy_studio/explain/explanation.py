"""A checked certificate to its explanation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final

from policy_studio.explain.certificate_view import Certified
from policy_studio.explain.details import Details
from policy_studio.explain.missing_facts import doubt_reasons, missing_facts, open_atoms
from policy_studio.explain.model import Detail, ExplainedStep, Explanation
from policy_studio.explain.premises import premises_of
from policy_studio.explain.steps import StepExplainer, status_of
from policy_studio.language.printer import listed, name_text, sentence, value_text
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Question, What, Which
from policy_studio.logic.values import CLASH, Unknown
from policy_studio.reasoner.proof.missing_facts import doubts_about, subject_atom, trace_query
from policy_studio.reasoner.proof.trace import Node
from policy_studio.reasoner.proof.tracer import Tracer
from policy_studio.reasoner.semantics.truth import HOLDS
from policy_studio.reasoner.stratification import Plan

_MOST_REASONS: Final = 4
_MOST_NAMED: Final = 12


def explain(plan: Plan, question: Question, certificate: Json) -> Explanation:
    """`plan` and `question` are those that the certificate's own text was read to."""
    certified = Certified.of_certificate(plan, question, certificate)
    account = Account(certified, question, certificate["answer"], certificate["conclusion"]["uses"])
    numbers = range(1, len(certificate["steps"]) + 1)
    steps, missing, doubts = tuple(map(account.step, numbers)), [], []
    if account.kind == "Unknown":
        final = certified.standing(numbers)
        doubts = doubts_about(certified.context, final, final.conflicts.__contains__, question.query)
        reasons, missing = doubt_reasons(certified.context, doubts), missing_facts(certified.context, doubts)
    else:
        reasons = account.reasons(_MOST_REASONS)
    premises = tuple(dict.fromkeys(premises_of(certified, steps, certificate["evidence"]["selections"])))
    return Explanation(
        question.text, account.answer, account.kind, tuple(reasons), account.proof, steps, premises, tuple(missing),
        open_atoms(doubts),
    )  # fmt: skip


def explain_steps(plan: Plan, question: Question, certificate: Json, count: int) -> tuple[ExplainedStep, ...]:
    """The first steps of a certificate, which the checker passed before it met a bad one."""
    return tuple(map(StepExplainer(Certified.of_certificate(plan, question, certificate)), range(1, count + 1)))


class Account:
    """An answer with the top of its proof. Steps are put into words only as they are needed."""

    def __init__(self, certified: Certified, question: Question, answer: Any, uses: Sequence[int]) -> None:
        self.step = StepExplainer(certified)
        self._english = certified.voice(certified.predicates)
        self._knowledge = knowledge = certified.knowledge(uses)
        root = trace_query(Tracer(certified.context, knowledge), question.query)
        self._atom = subject_atom(root)
        self._claims: list[str] = []
        self._statement = ""
        details, query = Details(certified.predicates, knowledge, certified.voice), question.query
        self.kind: str = answer
        self.answer: str = answer
        if isinstance(query, Which):
            proof = details.members(root, [node for node in root.children if node.result == HOLDS], HOLDS)
            names = [name_text(name, plain=certified.book.plain) for name in answer]
            self.kind, self.answer, self._claims = "names", listed(names) or "None", _which_reasons(root, names)
        elif isinstance(query, What):
            shown = value_text(
                CLASH if self._atom in knowledge.conflicts else root.result, self._english.type_of(query.value)
            )
            claim = sentence(f"{self._english.expression(query.value)} is {shown}")
            if not isinstance(root.result, Unknown):
                self.kind, self.answer = "value", shown
            if self._atom:
                status = "conflict" if self.kind == "Conflict" else status_of(root.result)
                proof = [Detail(claim, status, knowledge.steps_for(self._atom))]
            else:
                proof, self._claims = [line for node in root.children for line in details.working(node)], [claim]
        else:
            proof = details.of(root.children[0], root.result)
            self._statement = proof[0].text if proof else ""
            self._claims = [] if self._atom else [line.text for line in proof]
        self.proof = tuple(proof)

    def reasons(self, most: int) -> list[str]:
        """For anything but an Unknown. The last step of the proof, then those that it rests on, nearest first."""
        if self.kind == "Conflict" and self._atom:
            settled, subject = self.step(self._knowledge.settled[self._atom]), self._english.atom(self._atom)
            own = [line for line in settled.details if line.status == "conflict" and line.text.endswith(f" {subject}.")]
            sides = [
                self.step(number)
                for side in (own[0].children if own else ()) or settled.details
                for number in side.steps
            ]
            # A loop may prove one side twice, and in an order that depends on what was asked before.
            distinct = {(side.claim, side.how): side for side in sides}
            sides = sorted(distinct.values(), key=lambda side: side.status == "fails")
            claims = listed([f"that {_uncapitalised(side.claim)} ({side.how})" for side in sides])
            return [f"The policy proves both {claims}.", *map(_reason, sides)]
        order = [number for line in self.proof for number in line.steps]
        order = [] if self.kind == "names" else list(dict.fromkeys(order))
        reasons = list(self._claims)
        for number in order:
            if len(reasons) >= most:
                break
            step = self.step(number)
            if not reasons or (step.details and step.kind != "settled"):
                reasons.append(_reason(step, "" if reasons else self._statement))
                order += [used for line in _leaves(step.details) for used in line.steps if used not in order][
                    : 4 * most
                ]
        return reasons


def _leaves(details: Iterable[Detail]) -> Iterator[Detail]:
    """The lines that state something, looking through those that only name a rule or a record."""
    for detail in details:
        if detail.children and (detail.text.endswith(":") or (detail.origin and detail.status != "note")):
            yield from _leaves(detail.children)
        else:
            yield detail


def _uncapitalised(text: str) -> str:
    opener, _, rest = text.partition(" ")
    if opener == "The" and rest[:1].isupper() and rest[1:2].islower():  # a name, unlike “The APR”
        return text.removesuffix(".")
    ordinary = ("The", "There", "It", "No", "Nothing", "For", "Not", "Any", "Today", "Now", "Likewise")
    return (text[0].lower() + text[1:] if opener in ordinary else text).removesuffix(".")


def _grounds(details: Iterable[Detail], *, exceptions: bool = True) -> str:
    """The lines under a step as one clause. A rule that does not apply is named, with why."""
    plain, rules = [], []
    for detail in details:
        if detail.origin and detail.status == "fails" and detail.children:
            rules.append(f"{_uncapitalised(detail.text)} because {_grounds(detail.children)}")
        else:
            plain += [_uncapitalised(line.text) for line in _leaves([detail])]
    clauses = [listed(list(dict.fromkeys(plain)), most=5)] * bool(plain) + rules * (exceptions or not plain)
    return "; ".join(clauses[:3]) + ("; and so on" if len(clauses) > 3 else "")


def _reason(step: ExplainedStep, about: str = "") -> str:
    """`about` picks one statement of a set that was closed together."""
    claim, details = step.claim, step.details
    if step.kind == "closing" and (member := next((line for line in details if line.text == about), None)):
        claim, details = member.text, member.children
    # Under a yes, the exceptions that fail are no news.
    grounds = _grounds(details, exceptions=step.kind != "rule" or step.status != "holds")
    return f"{claim.removesuffix('.')}, {step.how}{': ' if details else ''}{grounds}."


def _which_reasons(root: Node, names: Sequence[str]) -> list[str]:
    reasons = [f"It is proved of {listed(names, most=_MOST_NAMED)}." if names else "It is proved of none."]
    choices = [next(iter(node.bindings.values())) for node in root.children if not node.result]
    if undecided := [name_text(name, plain=True) for name in choices if isinstance(name, str)]:
        reasons.append(f"It is Unknown, or in Conflict, for {listed(undecided, most=_MOST_NAMED)}.")
    if len(undecided) < len(choices):
        reasons.append("There may be other records, which were not given.")
    return reasons
