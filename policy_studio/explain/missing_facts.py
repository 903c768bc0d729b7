"""Word why an answer is Unknown, and which facts would help settle it."""

from __future__ import annotations

from collections.abc import Sequence

from policy_studio.explain.certificate_view import Knowledge, Voice
from policy_studio.explain.details import Details, rule_name
from policy_studio.language.inflection import plural
from policy_studio.language.literals import name_text
from policy_studio.language.printer import English
from policy_studio.language.prose import listed, sentence
from policy_studio.logic import limits
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import DATE_KIND, Comparison, Operation
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.proof.missing_facts import UnknownCause
from policy_studio.reasoner.semantics.trace import Node

_MOST_NAMED = 6
_REQUIRED_AND_FORBIDDEN = "The same thing could yet turn out to be both required and forbidden."


def missing_facts(context: Context, unknowns: Sequence[UnknownCause]) -> list[str]:
    """Return each missing fact as a statement (`C10 is receipted.`) or as a value's name (`the grade of E5`)."""
    english = English(context.plan.predicates)
    found = []
    for unknown in unknowns:
        if unknown.cause in ("missing", "unreadable") and unknown.atom:
            text = english.atom(unknown.atom, unknown.affirmed)
            found.append(text if context.plan.predicates[unknown.atom[0]].type else sentence(text))
    return list(dict.fromkeys(found))


def open_atoms(unknowns: Sequence[UnknownCause]) -> tuple[Atom, ...]:
    """Return the atoms that are missing or could not be read, each once."""
    atoms = (unknown.atom for unknown in unknowns if unknown.cause in ("missing", "unreadable") and unknown.atom)
    return tuple(dict.fromkeys(atoms))


def remedy_for_unreadable(context: Context) -> str:
    """Return a sentence to append. The evidence does not tell a bad cell from a column that was not matched."""
    if context.plan.book.format == "1":
        return ""
    return " Correct its cell or, if it has no column, match or ignore each column and table that matches nothing."


def unknown_reasons(context: Context, unknowns: Sequence[UnknownCause], voice: Voice = English) -> list[str]:
    """Return the sentences that say why an answer is Unknown. There is always at least one."""
    predicates = context.plan.predicates
    english = voice(predicates)

    def subject(unknown: UnknownCause) -> str:
        assert unknown.atom is not None
        return ("" if predicates[unknown.atom[0]].type else "whether ") + english.atom(unknown.atom)

    def subjects(cause: str) -> str:
        return listed(
            list(dict.fromkeys(subject(unknown) for unknown in unknowns if unknown.cause == cause)), most=_MOST_NAMED
        )

    causes = dict.fromkeys(unknown.cause for unknown in unknowns)
    missing = (
        "It turns on {}, which nothing states." if context.plan.book.plain else "It turns on what is not given: {}."
    )
    by_cause = {
        "missing": missing,
        "unreadable": "It turns on what could not be read: {}." + remedy_for_unreadable(context),
        "conflict": "It turns on {}, which is in conflict.",
        "gap": "The policy has a gap: no rule settles {}.",
        "circle": "The rules make {} depend on itself.",
    }
    reasons = [by_cause[cause].format(subjects(cause)) for cause in causes if cause in by_cause]
    for unknown in unknowns:
        if unknown.cause == "other records":
            kinds = plural(unknown.kind)
            reasons.append(
                f"There may be other {kinds}. Give their whole table, or state “There are no other {kinds}.”"
            )
        elif unknown.cause == "more members" and unknown.kind == DATE_KIND:
            reasons.append("Other days of the range are open too, perhaps for want of other facts.")
        elif unknown.cause == "more members":
            reasons.append(f"It turns on further {plural(unknown.kind)} too.")
        elif unknown.cause == "doubtful":
            reasons.append(f"{name_text(unknown.name)} shares its id with another row, so it may or may not count.")
        elif unknown.cause == "contested" and unknown.node and isinstance(rule := unknown.node.term, Rule):
            conflict = sentence(f"{rule_name(rule)} could yet cause a conflict over {subject(unknown)}")
            reasons.append(_REQUIRED_AND_FORBIDDEN if rule.mode == "contradiction" else conflict)
        elif unknown.cause == "long range":
            reasons.append(f"It turns on a range of more than {limits.RANGE_DAYS:,} dates, which is the limit.")
        elif unknown.cause == "too many":
            reasons.append("The facts that could settle it are too many to list.")
        elif unknown.cause == "calculation" and unknown.node:
            reasons.append(_calculation(context, unknown.node, voice))
    if not reasons:
        return ["No fact or rule proves it, and none proves its opposite."]
    return list(dict.fromkeys(reasons))[: 2 * _MOST_NAMED]


def _calculation(context: Context, node: Node, voice: Voice) -> str:
    """Return why a comparison or an operation has no result although its arguments are known."""
    english = Details(context.plan.predicates, Knowledge(context.plan), voice).english(node)
    if isinstance(node.term, Comparison):
        return f"It is unknown whether {english.condition(node.term)}, since no days are listed for that year."
    assert isinstance(node.term, Operation)
    if not node.term.arguments:
        return "It turns on today's date, and no clock is set. In an example, write “Today is …”."
    if calendar := context.plan.book.calendars.get(node.term.unit):
        lists = listed(calendar.lists, "or")
        cause = (
            f"it enters a year for which no {lists} is listed"
            if lists
            else "it needs a whole number of days, and not too many"
        )
    elif node.term.operator == "divided by":
        by_zero = node.children and node.children[-1].result == 0
        cause = "it is a division by zero" if by_zero else "it is a division by zero, or too large to hold"
    else:
        cause = "it is out of range, or needs a whole or positive number"
    return sentence(f"{english.expression(node.term, figure=False)} has no result: {cause}")
