"""Why something is Unknown: the open points that could still change it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Final, Literal, NamedTuple

from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Query, What, Whether
from policy_studio.logic.terms import Comparison, Operation, Read, Some, Statement
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.contests import Need
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.trace import Node, Trial, undecided_choices, undecided_nodes
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS


class Doubt(NamedTuple):
    cause: Literal[
        "missing",
        "unreadable",
        "conflict",
        "contested",
        "gap",
        "circle",
        "other records",
        "doubtful",
        "calculation",
        "too many",
    ]
    atom: Atom | None = None
    affirmed: bool = True  # the side of a missing statement that a rule asks for
    node: Node | None = None  # the calculation that has no result, or the rule that contests the atom
    kind: str = ""
    name: str = ""


TOO_MANY: Final = Doubt("too many")  # it stands alone, for doubts that are past the limit of work


def trace_query(tracer: Tracer, query: Query) -> Node:
    """The trace of a question. That of `Which` has a child for each record."""
    if isinstance(query, Whether):
        return tracer.trace(query.condition, {})
    if isinstance(query, What):
        return tracer.trace(query.value, {}, valued=True)
    return tracer.trace_each(Some(query.variable, query.condition))


def subject_atom(root: Node) -> Atom | None:
    """The one statement or value that a question is about, if it is that simple."""
    return root.children[0].atom if root.children and not isinstance(root.term, Some) else None


def doubts_about(context: Context, known: Knowledge, in_conflict: Callable[[Atom], bool], query: Query) -> list[Doubt]:
    """Nearest first."""
    try:
        return _doubts(context, known, in_conflict, query)
    except LimitError:
        return [TOO_MANY]


def _doubts(context: Context, known: Knowledge, in_conflict: Callable[[Atom], bool], query: Query) -> list[Doubt]:
    tracer = Tracer(context, known)
    root = trace_query(tracer, query)
    asked, plan = subject_atom(root), context.plan
    found: dict[Doubt, None] = {}
    pending: deque[tuple[Atom, bool | None]] = deque()
    seen: set[tuple[Atom, bool | None]] = set()

    def look_into(node: Node) -> None:
        for part in undecided_nodes(node):
            found.update(dict.fromkeys(_local_doubts(context, part)))
            if part.atom is not None and isinstance(part.term, Statement | Read):
                side = not part.negated if plan.book.plain and part.atom != asked else None
                if (part.atom, side) not in seen:
                    seen.add((part.atom, side))
                    pending.append((part.atom, side))

    for child in root.children:
        look_into(child)
    while pending:
        atom, side = pending.popleft()
        if in_conflict(atom):
            found[Doubt("conflict", atom)] = None
            continue
        trials = _trials_that_matter(tracer, atom, side)
        if contesting := _contesting_trials(tracer, in_conflict, atom):
            found.update((Doubt("contested", atom, node=trial.node), None) for trial in contesting)
            above = {number for trial in contesting for number in plan.above[trial.rule.number]}
            trials = [*contesting, *(trial for trial in trials if trial.rule.number in above)]
        elif context.facts.unreadable(atom):
            found[Doubt("unreadable", atom)] = None
        elif plan.predicates[atom[0]].is_input or side is not None:
            found[Doubt("missing", atom, side is not False)] = None
        elif not plan.book.plain and all(i.truth & FAILS for trial in trials for i in trial.instances):
            found[Doubt("gap", atom)] = None
        for trial in trials:
            if trial.node:
                look_into(trial.node)
    if not found and asked and _waits(tracer, asked):
        found[Doubt("circle", asked)] = None
    return list(found)


def _contesting_trials(tracer: Tracer, in_conflict: Callable[[Atom], bool], atom: Atom) -> list[Trial]:
    """Return the trials of the rules that keep something that is proved of the atom from counting."""
    context = tracer.context
    if not context.can_be_contested(atom[0]) or tracer.known(atom) != tracer.plan.blank(atom[0]):
        return []

    def awaits(start: Need) -> bool:
        """A certificate's explanation has no run to ask, so this searches what is known."""
        pending, seen = [start], {start}
        while pending:
            needed, wanted = pending.pop()
            if needed is None or context.facts.is_missing(needed):
                return True
            if not in_conflict(needed):
                new = set(contests.needs_for(context, tracer.known, needed, None if is_held(needed) else wanted)) - seen
                seen |= new
                pending += new
        return False

    def is_held(other: Atom) -> bool:
        return bool(contests.contesting_rules(context, tracer.judge(other)))

    verdict = tracer.judge(atom)
    return [verdict.trials[rule.number] for rule in contests.awaiting_rules(context, tracer.known, verdict, awaits)]


def _waits(tracer: Tracer, atom: Atom) -> bool:
    return any(not instance.truth & FAILS for trial in tracer.try_rules(atom).values() for instance in trial.instances)


def _trials_that_matter(tracer: Tracer, atom: Atom, side: bool | None) -> list[Trial]:
    """Not a rule that one above it has overtaken, nor one that could only prove a conflict or the unwanted side."""
    plan, trials = tracer.plan, tracer.try_rules(atom)
    holding = {number for number, trial in trials.items() if any(i.truth & HOLDS for i in trial.instances)}
    ordered = plan.closed_world_covers(atom[0]) or any(plan.above[number] for number in trials)
    return [
        trial
        for number, trial in trials.items()
        if not holding & plan.above[number]
        and trial.rule.mode != "contradiction"
        and (side is None or ordered or trial.rule.outcome == side)
    ]


def _local_doubts(context: Context, node: Node) -> Iterator[Doubt]:
    for kind, name in undecided_choices(node):
        if name is UNKNOWN:
            yield Doubt("other records", kind=kind)
        elif (kind, name) in context.facts.doubtful:
            yield Doubt("doubtful", kind=kind, name=name)
    calculates = isinstance(node.term, Operation) or (isinstance(node.term, Comparison) and node.term.calendar)
    from_unknowns = any(isinstance(child.result, Unknown) for child in node.children)
    if calculates and not from_unknowns and UNKNOWN not in node.bindings.values():
        yield Doubt("calculation", node=node)
