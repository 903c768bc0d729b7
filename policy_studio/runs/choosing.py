"""What a `for` or an `if` in a `Decide` sentence chooses: the subjects that its outcome is asked of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, product
from typing import Any, NamedTuple, TypeAlias

from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.inflection import plural
from policy_studio.language.printer import English, listed, name_text
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.rules import Outcome, Question, Rulebook, What, Whether
from policy_studio.logic.terms import ALWAYS, Given, Read, Statement, Term, Variable, variable_bound_by, walk
from policy_studio.logic.values import Unknown
from policy_studio.runs.questions import OutcomeGroup, Subject

# It gives a term's result for each subject of the variables: a name, a date, True, False, none or an Unknown.
Evaluate: TypeAlias = Callable[[Term, Sequence[Variable], Sequence[Subject]], Sequence[Any]]
# It gives the names of some of a kind's records, in order.
Names: TypeAlias = Callable[[str], Iterable[str]]

_MOST_NAMED = 10


class Choice(NamedTuple):
    """The subjects of some outcomes, and what was passed over."""

    subjects: list[Subject]
    out_of_scope: int
    ungrouped: list[str]  # These records give no subject, since a value of theirs is unknown or in conflict.


def choose(outcome: Outcome, due: Names, read: Names, evaluate: Evaluate) -> Choice:
    """Return the outcome's subjects. `due` gives the records that get decisions, and `read` adds the refused ones."""
    ungrouped = []
    if outcome.grouping is None:
        subjects = list(product(*(due(variable.kind) for variable in outcome.variables)))
    else:
        member, members = outcome.grouping.member, list(zip(read(outcome.grouping.member.kind)))
        columns = [evaluate(value, [member], members) for value in outcome.grouping.values]
        found: dict[Subject, None] = {}
        for (name,), *values in zip(members, *columns, strict=True):
            if None in values:
                continue
            if any(isinstance(value, Unknown) for value in values):
                ungrouped.append(name)
            else:
                found[tuple(map(str, values))] = None
        subjects = list(found)
    if outcome.scope == ALWAYS:
        return Choice(subjects, 0, ungrouped)
    truths = evaluate(outcome.scope, outcome.variables, subjects)
    in_scope = [subject for subject, truth in zip(subjects, truths, strict=True) if truth is not False]
    return Choice(in_scope, len(subjects) - len(in_scope), ungrouped)


def ungrouped_warning(book: Rulebook, outcome: Outcome, names: Sequence[str]) -> str:
    """Return the warning that these records give an outcome with a `for` no subject."""
    assert outcome.grouping is not None
    english, kind = English(book.predicates), outcome.grouping.member.kind
    values = listed([english.expression(value) for value in outcome.grouping.values], "or")
    who = listed([name_text(name) for name in names], most=_MOST_NAMED)
    subject = f"The {kind} {who} gives" if len(names) == 1 else f"The {plural(kind)} {who} give"
    return f"{subject} no row to the outcome at line {outcome.origin.line}, since {values} is unknown or in conflict."


def logged_subjects(group: OutcomeGroup, decisions: Iterable[DecisionEntry]) -> list[Subject]:
    """Return the subjects of a group's logged decisions. After an erasure, only they tell what was chosen."""
    headings = {asked.name for asked in group.outcomes}
    own = (
        it.about for it in decisions if it.outcome in headings and tuple(kind for kind, _ in it.about) == group.kinds
    )
    return [tuple(name for _, name in about) for about, _ in groupby(own)]


def can_be_split(outcome: Outcome) -> bool:
    """Return True unless the outcome's subjects are chosen by more than what is said of each one alone."""
    parts = walk(outcome.scope)
    reads = (part for part in parts if isinstance(part, Read | Statement | Given))
    is_of_its_own = all(read.arguments == outcome.variables for read in reads)
    return outcome.grouping is None and is_of_its_own and not any(map(variable_bound_by, parts))


def scope_queries(outcome: Outcome) -> Iterator[Json]:
    """Yield a query for each atom that the outcome's scope reads."""
    for part in walk(outcome.scope):
        if isinstance(part, Read | Statement):
            yield encode_query(Question("", What(part) if isinstance(part, Read) else Whether(part)))
