"""The questions that `Decide` asks, and what an asker should be told about a question."""

from __future__ import annotations

from collections.abc import Iterator

from policy_studio.language.english import English, name_text
from policy_studio.language.inflection import plural
from policy_studio.language.problems import closest, did_you_mean
from policy_studio.language.reading import ReadPolicy
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Outcome, Question, Rulebook, What, Whether
from policy_studio.logic.terms import Constant, Expression, Not, Read, Statement, Variable, substituted, walk
from policy_studio.logic.values import Type
from policy_studio.reasoner.session import Session


def outcome_name(book: Rulebook, outcome: Outcome) -> str:
    """A column's heading: `payable`, `may be accepted`, `excess`."""
    if isinstance(outcome.query, What):
        assert isinstance(outcome.query.value, Read)
        return book.wordings[outcome.query.value.wording].noun
    condition = outcome.query.condition
    statement = condition.condition if isinstance(condition, Not) else condition
    assert isinstance(statement, Statement)
    subject = English(book.wordings).expression(statement.arguments[0])
    return English(book.wordings).condition(condition).removeprefix(f"{subject} ").removeprefix("is ")


def outcome_question(policy: ReadPolicy, outcome: Outcome, records: tuple[tuple[str, str], ...]) -> Question:
    """Its words are read back, since a certificate's question must mean its query."""
    values: dict[Variable, Expression] = {
        variable: Constant(name, Type("record", kind))
        for variable, (kind, name) in zip(outcome.variables, records, strict=True)
    }
    query: What | Whether
    if isinstance(outcome.query, What):
        query = What(substituted(outcome.query.value, values))
    else:
        query = Whether(substituted(outcome.query.condition, values))
    wordings = policy.book.wordings
    text = English(wordings).question(query)
    if not policy.reads_as(text, query, [name for _, name in records]):
        text = English(wordings, quoting=True).question(query)
    return Question(text, query)


def question_warnings(policy: ReadPolicy, session: Session, question: Question) -> Iterator[str]:
    """In a declared policy a question about a record that nobody gave is refused. Plain sentences answer it."""
    facts, query = session.run.facts, question.query
    for term in walk(query.value if isinstance(query, What) else query.condition):
        if isinstance(term, Constant) and term.type.base == "record" and not facts.exists(term.type.unit, term.value):
            name, names = str(term.value), facts.names[term.type.unit]
            advice = did_you_mean(closest(name, names) if len(names) < 10_000 else None)
            if policy.book.plain:
                yield f"Neither the policy nor its facts name {name_text(name, plain=True)}, so no rule about “someone” or “something” covers it.{advice}"
                continue
            advice = advice or ("" if names else f" No {plural(term.type.unit)} were given: add their table as data.")
            raise InputError(f"There is no {term.type.unit} named {name_text(name)}.{advice}")
    for wording in question.new_wordings:
        if not facts.by_wording[wording.key]:
            yield f"Neither the policy nor its facts ever say “{wording.key}”.{policy.similar_wording(wording.key)}"
