"""Why something is Unknown: the missing facts, and the other causes that leave it undecided."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Final, Literal, NamedTuple, assert_never

from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Query, What, Whether, Which
from policy_studio.logic.terms import DATE_KIND, Comparison, Operation, Read, Some, Statement
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.contests import Need
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.trace import (
    Node,
    Trial,
    is_undecided,
    ranged_by,
    undecided_choices,
    undecided_nodes,
)
from policy_studio.reasoner.semantics.tracer import Tracer

# Where more of a variable's records than this leave it undecided, an abridged search looks into only the first few.
MOST_OPEN_MEMBERS: Final = 6
FIRST_OPEN_MEMBERS: Final = 3


class UnknownCause(NamedTuple):
    """One cause of an undecided answer, with the atom, the node or the record that it concerns."""

    cause: Literal[
        "missing",
        "unreadable",
        "conflict",
        "contested",
        "gap",
        "circle",
        "other records",
        "more members",
        "doubtful",
        "calculation",
        "long range",
        "too many",
    ]
    atom: Atom | None = None
    affirmed: bool = True  # A rule asks for this side of a missing statement.
    node: Node | None = None  # This is the calculation that has no result, or the rule that contests the atom.
    kind: str = ""
    name: str = ""


TOO_MANY: Final = UnknownCause("too many")  # It stands alone, where finding the causes is past the limit of work.


def trace_query(tracer: Tracer, query: Query) -> Node:
    """Return the trace of a query. That of `Which` has a child for each record."""
    match query:
        case Whether():
            return tracer.trace(query.condition, {})
        case What():
            return tracer.trace(query.value, {}, valued=True)
        case Which():
            return tracer.trace_each(Some(query.variable, query.condition))
        case _:
            assert_never(query)


def subject_atom(root: Node) -> Atom | None:
    """Return the one statement or value that a traced query is about, if it is that simple."""
    return root.children[0].atom if root.children and not isinstance(root.term, Some) else None


def unknown_causes(
    context: Context, known: Knowledge, in_conflict: Callable[[Atom], bool], query: Query, *, abridged: bool = False
) -> list[UnknownCause]:
    """Return the causes that leave the query undecided, nearest first. A reason gives them `abridged`."""
    try:
        return _causes(context, known, in_conflict, query, abridged and not context.plan.book.plain)
    except LimitError:
        return [TOO_MANY]


def _causes(
    context: Context, known: Knowledge, in_conflict: Callable[[Atom], bool], query: Query, abridged: bool
) -> list[UnknownCause]:
    """Search breadth first through the undecided atoms that could still matter."""
    tracer = Tracer(context, known)
    root = trace_query(tracer, query)
    asked, plan = subject_atom(root), context.plan
    found: dict[UnknownCause, None] = {}
    pending: deque[tuple[Atom, bool | None]] = deque()
    seen: set[tuple[Atom, bool | None]] = set()

    def look_into(node: Node) -> None:
        if abridged:
            found.update(dict.fromkeys(_abridge(node)))
        for part in undecided_nodes(node):
            found.update(dict.fromkeys(_local_causes(context, part)))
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
            found[UnknownCause("conflict", atom)] = None
            continue
        trials = _trials_that_matter(tracer, atom, side)
        if contesting := _contesting_trials(tracer, in_conflict, atom):
            found.update((UnknownCause("contested", atom, node=trial.node), None) for trial in contesting)
            above = {number for trial in contesting for number in plan.superiors[trial.rule.number]}
            trials = [*contesting, *(trial for trial in trials if trial.rule.number in above)]
        elif context.facts.unreadable(atom):
            found[UnknownCause("unreadable", atom)] = None
        elif plan.predicates[atom[0]].is_input or side is not None:
            found[UnknownCause("missing", atom, side is not False)] = None
        elif not plan.book.plain and all(trial.fails for trial in trials):
            found[UnknownCause("gap", atom)] = None
        for trial in trials:
            if trial.node:
                look_into(trial.node)
    if not found and asked and _has_live_rule(tracer, asked):
        found[UnknownCause("circle", asked)] = None
    return list(found)


def _abridge(node: Node) -> list[UnknownCause]:
    """Cut from the trace all but the first of many undecided members, and return a cause for each such cut."""
    if not is_undecided(node):
        return []
    cuts = []
    if len(variables := ranged_by(node)) == 1:
        (variable,) = variables
        names = dict.fromkeys(child.bindings[variable.name] for child in node.children if is_undecided(child))
        names.pop(UNKNOWN, None)
        if len(names) > MOST_OPEN_MEMBERS:
            kept = [*islice(names, FIRST_OPEN_MEMBERS), UNKNOWN]
            node.children = [child for child in node.children if child.bindings[variable.name] in kept]
            cuts.append(UnknownCause("more members", kind=variable.kind))
    return cuts + [cut for child in node.children for cut in _abridge(child)]


def _contesting_trials(tracer: Tracer, in_conflict: Callable[[Atom], bool], atom: Atom) -> list[Trial]:
    """Return the trials of the rules that keep something that is proved of the atom from counting."""
    context = tracer.context
    if not context.can_be_contested(atom[0]) or tracer.known(atom) != tracer.plan.blank(atom[0]):
        return []

    def awaits(start: Need) -> bool:
        """Return True if a missing fact could meet the need.

        A certificate's explanation has no model to ask, so this searches what is known.
        """
        pending, seen = [start], {start}
        while pending:
            needed, wanted = pending.pop()
            if needed is None or context.facts.is_missing(needed):
                return True
            if not in_conflict(needed):
                side = None if may_be_contested(needed) else wanted
                new = set(contests.needs_for(context, tracer.known, needed, side)) - seen
                seen |= new
                pending += new
        return False

    def may_be_contested(other: Atom) -> bool:
        return bool(contests.contesting_rules(context, tracer.judge(other)))

    judgment = tracer.judge(atom)
    return [judgment.trials[rule.number] for rule in contests.awaiting_rules(context, tracer.known, judgment, awaits)]


def _has_live_rule(tracer: Tracer, atom: Atom) -> bool:
    return not all(trial.fails for trial in tracer.try_rules(atom).values())


def _trials_that_matter(tracer: Tracer, atom: Atom, side: bool | None) -> list[Trial]:
    """Return the trials of the rules that could still give the atom this side, or with None, any outcome.

    That leaves out a rule that a superior one has overtaken, and one that could only prove a conflict.
    """
    plan, trials = tracer.plan, tracer.try_rules(atom)
    holding = {number for number, trial in trials.items() if trial.holds}
    ordered = plan.closed_world_covers(atom[0]) or any(plan.superiors[number] for number in trials)
    return [
        trial
        for number, trial in trials.items()
        if not holding & plan.superiors[number]
        and trial.rule.mode != "contradiction"
        and (side is None or ordered or trial.rule.outcome == side)
    ]


def _local_causes(context: Context, node: Node) -> Iterator[UnknownCause]:
    """Yield the causes that lie in the undecided node itself, and not in an atom that it reads."""
    if node.cell is not None and context.facts.unreadable(node.cell):
        yield UnknownCause("unreadable", node.cell)
    elif node.cell is not None:
        key, arguments = node.cell
        yield UnknownCause("doubtful", kind=context.plan.predicates[key].argument_kinds[0], name=str(arguments[0]))
    for kind, name in undecided_choices(node):
        if kind == DATE_KIND:
            has_unknown_end = any(isinstance(end.result, Unknown) for end in node.keys)
            if name is UNKNOWN and not has_unknown_end and UNKNOWN not in node.bindings.values():
                yield UnknownCause("long range")
        elif name is UNKNOWN:
            yield UnknownCause("other records", kind=kind)
        elif context.facts.is_doubtful(kind, name):
            yield UnknownCause("doubtful", kind=kind, name=name)
    calculates = isinstance(node.term, Operation) or (isinstance(node.term, Comparison) and node.term.calendar)
    from_unknowns = any(isinstance(child.result, Unknown) for child in node.children)
    if calculates and not from_unknowns and UNKNOWN not in node.bindings.values():
        yield UnknownCause("calculation", node=node)
