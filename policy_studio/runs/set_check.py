"""Putting a partition's questions to the set checker, and comparing answers with those that it works out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from policy_studio.checker.batch.asked import Selections
from policy_studio.checker.batch.declined import TooMuchWork
from policy_studio.checker.batch.rules.lemmas import Lemmas
from policy_studio.checker.batch.run_invariants import refused_rows
from policy_studio.checker.batch.set_checker import SetChecker
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.selections import flattened
from policy_studio.language.printer import English
from policy_studio.logic.answers import answer_text
from policy_studio.logic.errors import CheckFailed, LimitError
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.records import SiteName
from policy_studio.logic.rules import Query, Question, Rulebook, What, Whether
from policy_studio.logic.terms import Condition, Term, Variable
from policy_studio.logic.values import UNKNOWN
from policy_studio.runs.partition import Cases, Partition
from policy_studio.runs.questions import OutcomeQuestions, Subject

# It gives a logged selection's members, or its witness, or None if it is erased.
LoggedMembers: TypeAlias = Callable[[SiteName, str], list[str] | str | None]


def set_checker(
    partition: Partition, entries: Sequence[Json], logged: LoggedMembers | None = None, lemmas: Lemmas | None = None
) -> SetChecker:
    """Return the set checker for a partition's parsed entries. It needs the last two only after an erasure."""
    setting = partition.setting
    return SetChecker(setting.encoded_policy, setting.run, entries, logged, partition.unasked, lemmas)


def worked_out(checker: SetChecker, cases: Cases, asked: OutcomeQuestions) -> list[Any]:
    """Return the set checker's answer to an outcome for each subject."""
    variables = asked.outcome.variables
    if not variables:
        return checker.answers(asked.encoded)
    return checker.answers_about(asked.encoded, _bound(variables, cases.subjects))


def evaluated(checker: SetChecker, term: Term, variables: Sequence[Variable], subjects: Sequence[Subject]) -> list[Any]:
    """Return what the set checker makes of a condition, a record or a date, for each subject."""
    bound = _bound(variables, subjects)
    if isinstance(term, Condition):
        answers = checker.answers_about(encode_query(Question("", Whether(term))), bound)
        return [answer == "True" if answer in ("True", "False") else UNKNOWN for answer in answers]
    values = checker.arguments_about(encode_query(Question("", What(term))), bound)
    return [UNKNOWN if value is False else value for value in values]


def _bound(variables: Sequence[Variable], subjects: Sequence[Subject]) -> dict[str, tuple[str, Sequence[str]]]:
    columns = list(zip(*subjects, strict=True)) or [()] * len(variables)
    return {variable.name: (variable.kind, names) for variable, names in zip(variables, columns, strict=True)}


def checkers_cases(checker: SetChecker, partition: Partition, entries: Sequence[Json]) -> list[Cases]:
    """Return what a partition is to decide, by its parsed entries and the set checker alone."""
    return list(partition.cases(*refused_rows(entries, partition.rows), partial(evaluated, checker)))


def answer_to(checker: SetChecker, question: Question) -> Any:
    """Return the set checker's answer to a question. Its sites are named by its words."""
    (answer,) = checker.answers(encode_query(question), question_text=question.text)
    return answer


def agrees(book: Rulebook, query: Query, logged: object, checked: object) -> bool:
    """Return True if an answer, as the log has it, is the set checker's. A text may differ in case, a list in order."""
    if isinstance(logged, list) and isinstance(checked, list):
        return sorted(logged) == sorted(checked)
    if logged == checked:
        return True
    is_text = isinstance(query, What) and English(book.predicates).type_of(query.value).base == "text"
    return is_text and isinstance(logged, str) and logged.casefold() == checked


def disagreement(logged: Any, checked: Any) -> str:
    return f"The answer: it is {answer_text(checked)} by the rules, and not {answer_text(logged)}."


def members_in(selections: Selections, site: SiteName, key_text: str) -> list[str] | str | None:
    """Return the members of one of the selections, or its witness. Return None if it, or a part of it, is lacking."""
    members = selections.members.get((site, key_text))
    return members if members is None or isinstance(members, str) else flattened(members, selections.parts.get)


def selection_source(selections: Selections) -> Callable[[SiteName, str], Sequence[str] | None]:
    """Return the selections in the form in which a proof on demand reads them."""

    def source(site: SiteName, key_text: str) -> Sequence[str] | None:
        members = members_in(selections, site, key_text)
        return [members] if isinstance(members, str) else members

    return source


def add_selections(selections: Selections, more: Selections) -> None:
    """Add another partition's selections. One that both ask is the same in both, and is kept once."""
    selections.members.update(more.members)
    selections.parts.update(more.parts)


@contextmanager
def checking(subject: str) -> Iterator[None]:
    """Turn what the set checker rejects into CheckFailed, and work that it refuses into LimitError."""
    try:
        yield
    except TooMuchWork as refusal:
        raise LimitError(str(refusal)) from None
    except Rejected as rejection:
        raise CheckFailed(subject, str(rejection)) from None
