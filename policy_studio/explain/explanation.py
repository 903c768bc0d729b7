"""Turn a checked certificate into its explanation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final, assert_never

from policy_studio.explain.certificate_view import Certified
from policy_studio.explain.details import Details
from policy_studio.explain.missing_facts import missing_facts, open_atoms, unknown_reasons
from policy_studio.explain.model import Detail, ExplainedStep, Explanation
from policy_studio.explain.premises import premises_of
from policy_studio.explain.steps import StepExplainer, status_of
from policy_studio.language.literals import name_text, value_text
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Question, What, Whether, Which
from policy_studio.logic.terms import Aggregate, Constant, Statement
from policy_studio.logic.values import CLASH, Unknown
from policy_studio.reasoner.proof.missing_facts import UnknownCause, subject_atom, trace_query, unknown_causes
from policy_studio.reasoner.semantics.trace import Node
from policy_studio.reasoner.semantics.truth import HOLDS
from policy_studio.reasoner.stratification import Plan

# A reason lists so many lines before it counts the rest, and has so many clauses before it says "and so on".
MOST_LINES: Final = 5
MOST_CLAUSES: Final = 3
_MOST_REASONS: Final = 4
_MOST_NAMED: Final = 12


def explain(plan: Plan, question: Question, certificate: Json) -> Explanation:
    """Return the full explanation. `plan` and `question` must be read from the certificate's own text."""
    certified = Certified.of_certificate(plan, question, certificate)
    account = AnswerExplainer(certified, question, certificate["answer"], certificate["conclusion"]["uses"])
    numbers = range(1, len(certificate["steps"]) + 1)
    steps = tuple(map(account.step, numbers))
    missing, causes = [], []
    if account.kind == "Unknown":
        causes = _causes(certified, question, len(numbers), abridged=False)
        missing = missing_facts(certified.context, causes)
        reasons = [account.count] if account.count else []
        reasons += unknown_reasons(certified.context, _causes(certified, question, len(numbers), abridged=True))
    else:
        reasons = account.reasons(_MOST_REASONS)
    premises = tuple(dict.fromkeys(premises_of(certified, steps, certificate["evidence"]["selections"])))
    return Explanation(
        question=question.text,
        answer=account.answer,
        kind=account.kind,
        reasons=tuple(reasons),
        proof=account.proof,
        steps=steps,
        premises=premises,
        missing=tuple(missing),
        open_atoms=open_atoms(causes),
    )


def explain_reasons(plan: Plan, question: Question, certificate: Json) -> list[str]:
    """Return only the `reasons` of the explanation, which takes the words of few steps."""
    certified = Certified.of_certificate(plan, question, certificate)
    account = AnswerExplainer(certified, question, certificate["answer"], certificate["conclusion"]["uses"])
    if account.kind == "Unknown":
        causes = _causes(certified, question, len(certificate["steps"]), abridged=True)
        return [*filter(None, [account.count]), *unknown_reasons(certified.context, causes)]
    return account.reasons(_MOST_REASONS)


def _causes(certified: Certified, question: Question, steps: int, *, abridged: bool) -> list[UnknownCause]:
    final = certified.standing(range(1, steps + 1))
    return unknown_causes(certified.context, final, final.conflicts.__contains__, question.query, abridged=abridged)


def explain_steps(plan: Plan, question: Question, certificate: Json, count: int) -> tuple[ExplainedStep, ...]:
    """Explain the first `count` steps of a certificate, which the checker passed before it met a bad one."""
    return tuple(map(StepExplainer(Certified.of_certificate(plan, question, certificate)), range(1, count + 1)))


class AnswerExplainer:
    """An answer with the top of its proof. Steps are put into words only as they are needed."""

    def __init__(self, certified: Certified, question: Question, answer: Any, uses: Sequence[int]) -> None:
        self.step = StepExplainer(certified)
        self._english = certified.voice(certified.predicates)
        self._knowledge = knowledge = certified.knowledge(uses)
        root = trace_query(certified.tracer(knowledge), question.query)
        self._atom = subject_atom(root)
        self._claims: list[str] = []  # These reasons come before those that steps give.
        self._named_statement: Atom | None = None  # This is the statement asked about, if its records are named.
        self.count = ""  # For `How many …?` this says who counts, which is worth saying of an Unknown too.
        self.kind: str = answer
        self.answer: str = answer
        details, query = Details(certified.predicates, knowledge, certified.voice), question.query
        match query:
            case Which():
                names = [name_text(name, plain=certified.book.plain) for name in answer]
                proof = self._which(details, root, names)
            case What():
                proof = self._what(details, root, query)
            case Whether():
                proof = self._whether(details, root)
            case _:
                assert_never(query)
        self.proof = tuple(proof)

    def _which(self, details: Details, root: Node, names: Sequence[str]) -> list[Detail]:
        self.kind, self.answer = "names", listed(names) or "None"
        self._claims = _which_reasons(root, names)
        return details.members(root, [node for node in root.children if node.result == HOLDS], HOLDS)

    def _what(self, details: Details, root: Node, query: What) -> list[Detail]:
        known = CLASH if self._atom in self._knowledge.conflicts else root.result
        shown = value_text(known, self._english.type_of(query.value))
        claim = sentence(f"{self._english.expression(query.value)} is {shown}")
        if not isinstance(root.result, Unknown):
            self.kind, self.answer = "value", shown
        if self._atom:
            status = "conflict" if self.kind == "Conflict" else status_of(root.result)
            return [Detail(claim, status, self._knowledge.steps_for(self._atom))]
        lines = [line for node in root.children for line in details.working(node)]
        if isinstance(query.value, Aggregate):
            counted = [_uncapitalised(line.text) for line in lines if line.status != "fails"]
            claim = self.count = f"{claim.removesuffix('.')}: {listed(counted, most=_MOST_NAMED)}."
        self._claims = [claim]
        return lines

    def _whether(self, details: Details, root: Node) -> list[Detail]:
        condition = root.children[0]
        proof = details.of(condition, root.result)
        if not self._atom:
            self._claims = [line.text for line in proof]
        elif isinstance(condition.term, Statement) and all(isinstance(it, Constant) for it in condition.term.arguments):
            self._named_statement = self._atom
        return proof

    def reasons(self, most: int) -> list[str]:
        """Return the last step of the proof as a reason, then those that it rests on, nearest first.

        The answer must not be Unknown, which has no proof to give reasons from.
        """
        if self.kind == "Conflict" and self._atom:
            return self._conflict_reasons(self._atom)
        reasons = list(self._claims)
        if self.kind == "names":
            return reasons
        # This is a queue, which grows as it is read.
        order = list(dict.fromkeys(number for line in self.proof for number in line.steps))
        for number in order:
            if len(reasons) >= most:
                break
            step = self.step(number)
            if not reasons or (step.details and step.kind != "settled"):
                reasons.append(reason_of(step, None if reasons else self._named_statement))
                premises = [used for line in _leaves(step.details) for used in line.steps if used not in order]
                order += premises[: 4 * most]
        return reasons

    def _conflict_reasons(self, atom: Atom) -> list[str]:
        """Return the sentence that both sides are proved, and then the reason for each."""
        settled = self.step(self._knowledge.settled[atom])
        # A step about several atoms has a line for each, and a step about one has its sides directly.
        own = _line_about(settled, atom)
        lines = own.children if own and own.children else settled.details
        sides = [self.step(number) for line in lines for number in line.steps]
        # A recursive stratum may prove one side twice, and in an order that depends on what was asked before.
        distinct = {(side.claim, side.how): side for side in sides}
        sides = sorted(distinct.values(), key=lambda side: side.status == "fails")
        claims = listed([f"that {_uncapitalised(side.claim)} ({side.how})" for side in sides])
        return [f"The policy proves both {claims}.", *map(reason_of, sides)]


def _line_about(step: ExplainedStep, atom: Atom) -> Detail | None:
    """Return the atom's own line in a step that speaks of several atoms."""
    return next((line for line in step.details if line.atom == atom), None)


def _leaves(details: Iterable[Detail]) -> Iterator[Detail]:
    """Yield the lines that state something, looking through those that only name a rule or a record."""
    for detail in details:
        if detail.children and (detail.is_heading or (detail.origin and detail.status != "note")):
            yield from _leaves(detail.children)
        else:
            yield detail


def _uncapitalised(text: str) -> str:
    """Return a sentence as a clause, without its full stop, and without its capital unless it starts with a name."""
    opener, _, rest = text.partition(" ")
    if rest[:1].isupper() and rest[1:2].islower():  # This is a name, unlike “The APR”.
        return text.removesuffix(".")
    ordinary = ("The", "There", "It", "No", "Nothing", "For", "Not", "Any", "Today", "Now", "Likewise")
    return (text[0].lower() + text[1:] if opener in ordinary else text).removesuffix(".")


def _grounds(details: Iterable[Detail], *, exceptions: bool = True) -> str:
    """Return the lines under a step as one clause.

    A rule that does not apply is named, with why, if `exceptions` is True or there is nothing else to say.
    """
    plain, rules = [], []
    for detail in details:
        if detail.origin and detail.status == "fails" and detail.children:
            rules.append(f"{_uncapitalised(detail.text)} because {_grounds(detail.children)}")
        else:
            plain += [_uncapitalised(line.text) for line in _leaves([detail])]
    clauses = [listed(list(dict.fromkeys(plain)), most=MOST_LINES)] if plain else []
    if exceptions or not plain:
        clauses += rules
    return "; ".join(clauses[:MOST_CLAUSES]) + ("; and so on" if len(clauses) > MOST_CLAUSES else "")


def reason_of(step: ExplainedStep, about: Atom | None = None) -> str:
    """Return the step as one sentence. `about` picks one statement of an unfounded set."""
    claim, details = step.claim, step.details
    if step.kind == "closing" and about and (member := _line_about(step, about)):
        claim, details = member.text, member.children
    # Under a yes, the exceptions that fail are no news.
    grounds = _grounds(details, exceptions=step.kind not in ("rule", "closing") or step.status != "holds")
    return f"{claim.removesuffix('.')}, {step.how}{': ' if details else ''}{grounds}."


def _which_reasons(root: Node, names: Sequence[str]) -> list[str]:
    reasons = [f"It is proved of {listed(names, most=_MOST_NAMED)}." if names else "It is proved of none."]
    choices = [next(iter(node.bindings.values())) for node in root.children if not node.result]
    if undecided := [name_text(name, plain=True) for name in choices if isinstance(name, str)]:
        reasons.append(f"It is Unknown, or in Conflict, for {listed(undecided, most=_MOST_NAMED)}.")
    if len(undecided) < len(choices):
        reasons.append("There may be other records, which were not given.")
    return reasons
