"""What a `for` or an `if` in a `Decide` sentence chooses: the subjects that its outcome is asked of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, product
from typing import Any, NamedTuple, TypeAlias

from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.inflection import plural
from policy_studio.language.literals import name_text
from policy_studio.language.printer import English
from policy_studio.language.prose import listed
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.rules import Outcome, Question, Rule, Rulebook, query_of
from policy_studio.logic.terms import (
    ALWAYS,
    DATE_KIND,
    Expression,
    Given,
    Read,
    Statement,
    Term,
    Variable,
    bound_variables,
    ranges_over_records,
    walk,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.questions import OutcomeGroup, Subject, rules_needed

# It gives a term's result for each subject of the variables: a name, a date, True, False, none or an Unknown.
Evaluate: TypeAlias = Callable[[Term, Sequence[Variable], Sequence[Subject]], Sequence[Any]]
# It gives the names of some of a kind's records, in order.
Names: TypeAlias = Callable[[str], Iterable[str]]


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
    who = listed([name_text(name) for name in names])
    subject = f"The {kind} {who} gives" if len(names) == 1 else f"The {plural(kind)} {who} give"
    return f"{subject} no row to the outcome at line {outcome.origin.line}, since {values} is unknown or in conflict."


def is_chosen_by_own_cells(plan: Plan, outcome: Outcome) -> bool:
    """Return True if each record is chosen, or gives its group, whatever becomes of the other records."""

    def records_in(atom: Read | Statement | Given | Rule) -> list[Expression]:
        kinds = plan.predicates[atom.predicate].argument_kinds
        return [argument for kind, argument in zip(kinds, atom.arguments, strict=True) if kind != DATE_KIND]

    def stays_within(own: list[Expression], terms: Sequence[Term]) -> bool:
        reads = (part for part in walk(*terms) if isinstance(part, Read | Statement | Given))
        is_of_one = len(own) <= 1 and not ranges_over_records(*terms)
        return is_of_one and all(records_in(read) in ([], own) for read in reads)

    if outcome.grouping and outcome.scope != ALWAYS:
        return False
    own = [outcome.grouping.member] if outcome.grouping else outcome.variables
    rules = rules_needed(plan, outcome.choosing)
    return stays_within(list(own), outcome.choosing) and all(
        not rule.existentials and stays_within(records_in(rule), rule.terms) for rule in rules
    )


class LoggedChoice(NamedTuple):
    """What a run's remaining decisions say was chosen, where an erasure may have taken the reason for it."""

    subjects: Sequence[Subject]
    is_made_again: bool  # The records that are left still give their groups, so that none of those can be skipped.

    def due(self, outcome: Outcome, due: Names, read: Names, evaluate: Evaluate) -> list[Subject]:
        """Return those of the subjects that can have been chosen, and all that must have been."""
        logged = set(self.subjects)
        if outcome.grouping is None:
            return [it for it in product(*(due(variable.kind) for variable in outcome.variables)) if it in logged]
        sure = choose(outcome, due, read, evaluate).subjects if self.is_made_again else []
        return [*self.subjects, *(it for it in sure if it not in logged)]


def logged_choice(
    group: OutcomeGroup, groups: Iterable[OutcomeGroup], decisions: Iterable[DecisionEntry], *, is_by_own_cells: bool
) -> LoggedChoice:
    """Return what the decisions say of one of a policy's groups of outcomes."""
    headings = {asked.name for asked in group.outcomes}
    own = (
        it.about for it in decisions if it.outcome in headings and tuple(kind for kind, _ in it.about) == group.kinds
    )
    subjects = [tuple(name for _, name in about) for about, _ in groupby(own)]
    alike = [it for it in groups if it.kinds == group.kinds and any(asked.name in headings for asked in it.outcomes)]
    if len(alike) > 1:  # Their decisions cannot be told apart, so a subject may rightly come twice.
        return LoggedChoice(subjects, is_made_again=False)
    return LoggedChoice(list(dict.fromkeys(subjects)), is_made_again=is_by_own_cells)


def can_be_split(outcome: Outcome) -> bool:
    """Return True unless the outcome's subjects are chosen by more than what is said of each one alone."""
    reads = (part for part in walk(outcome.scope) if isinstance(part, Read | Statement | Given))
    is_of_its_own = all(read.arguments == outcome.variables for read in reads)
    return outcome.grouping is None and is_of_its_own and not bound_variables(outcome.scope)


def scope_queries(outcome: Outcome) -> Iterator[Json]:
    """Yield a query for each atom that the outcome's scope reads."""
    for part in walk(outcome.scope):
        if isinstance(part, Read | Statement):
            yield encode_query(Question("", query_of(part)))
