"""The questions that `Decide` asks, and what an asker should be told about a question."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import product
from string import digits
from typing import Any, NamedTuple, TypeAlias

from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.diagnostics import PolicyError, Problem, closest, did_you_mean
from policy_studio.language.inflection import PREPOSITIONS, plural
from policy_studio.language.literals import name_text
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import plain_forms
from policy_studio.logic.answers import CONFLICT_ANSWER, FALSE_ANSWER, TRUE_ANSWER, UNKNOWN_ANSWER, Answer
from policy_studio.logic.graphs import reachable
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import Outcome, Question, Rule, Rulebook, What, Whether, Which, asked_term, query_term
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Constant,
    Not,
    Read,
    Some,
    Statement,
    Term,
    Variable,
    argument_of,
    predicates_in,
    substituted,
    walk,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.relational.answers import about_each_record
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan

# What a decision is about has a record's name, or a date in ISO form, for each variable of its outcome.
Subject: TypeAlias = tuple[str, ...]

_MOST_SEARCHED = 10_000  # names, for a suggestion
_FEWEST_BY_SHAPE = 200  # With fewer subjects each question is tried by itself, so that no name is quoted needlessly.
_CODE = re.compile("[A-Z]+[0-9]+")
_QUOTABLE = re.compile(r"[\w.,/&#:-]+( [\w.,/&#:-]+)*")
# These are the shapes of names that are no codes. Bare words could be the policy's own, so a batch quotes them too.
_QUOTED, _WORDS = '"', " "


def outcome_name(book: Rulebook, outcome: Outcome) -> str:
    """Return an outcome's heading, such as `payable`, `may be accepted`, `excess` or `age on 2026-12-01`."""
    if isinstance(outcome.query, What):
        assert isinstance(outcome.query.value, Read)
        predicate, arguments = book.predicates[outcome.query.value.predicate], outcome.query.value.arguments
        if len(arguments) < 2 or not isinstance(arguments[1], Constant):
            return predicate.noun
        # In a predicate's words, the number 1 stands for its second argument.
        preposition = predicate.affirmed[predicate.affirmed.index(1) - 1]
        return f"{predicate.noun} {preposition} {English(book.predicates).expression(arguments[1])}"
    condition = outcome.query.condition
    statement = condition.condition if isinstance(condition, Not) else condition
    assert isinstance(statement, Statement)
    english = English(book.predicates)
    subject, last = (english.expression(argument) for argument in (statement.arguments[0], statement.arguments[-1]))
    words = english.condition(condition).removeprefix(f"{subject} ").removeprefix("is ")
    before, _, preposition = words.removesuffix(f" {last}").rpartition(" ")
    ends_in_a_date = any(it.kind == DATE_KIND and it == statement.arguments[-1] for it in outcome.variables)
    # The date has a column of its own.
    return before if ends_in_a_date and before and preposition in PREPOSITIONS else words


def _numbered(variables: Sequence[Variable]) -> dict[Variable, Variable]:
    return {variable: Variable(f"#{number}", variable.kind) for number, variable in enumerate(variables)}


class OutcomeQuestions:
    """The questions that one `Decide` asks. Their words must mean their queries, as `verify` will read them again."""

    def __init__(self, policy: ReadPolicy, outcome: Outcome) -> None:
        self._policy = policy
        self.outcome = outcome
        self.name = outcome_name(policy.book, outcome)
        self._reads_back: dict[str, bool] = {}

    def query_about(self, records: Sequence[Sequence[str]]) -> Whether | What:
        """Return the outcome's query with these records, each a kind and a name, in place of its variables."""
        bindings = zip(self.outcome.variables, records, strict=True)
        values = {variable: argument_of(kind, name) for variable, (kind, name) in bindings}
        asked = self.outcome.query
        if isinstance(asked, What):
            return What(substituted(asked.value, values))
        return Whether(substituted(asked.condition, values))

    @property
    def meaning(self) -> Whether | What:
        """A query that is the same for two outcomes which differ only in what they call their variables."""
        asked, variables = self.outcome.query, _numbered(self.outcome.variables)
        if isinstance(asked, What):
            return What(substituted(asked.value, variables))
        return Whether(substituted(asked.condition, variables))

    def about(self, records: Sequence[Sequence[str]], *, quoting: bool = False) -> Question:
        """Return the question about these records. Names are put in quotes if it would not be read back otherwise."""
        query = self.query_about(records)
        predicates = self._policy.book.predicates
        text = English(predicates, quoting=quoting).question(query)
        shape = self._without_codes(text, [name for _, name in records])
        if shape not in self._reads_back:
            self._reads_back[shape] = self._policy.reads_as(text, query)
        if not self._reads_back[shape]:
            text = English(predicates, quoting=True).question(query)
        return Question(text, query)

    @cached_property
    def encoded(self) -> Json:
        """Its query as the checker reads it, with the variables free."""
        return encode_query(Question("", self.outcome.query))

    def texts(self, subjects: Sequence[Subject], shapes: Sequence[tuple[str | None, ...]]) -> list[str]:
        """Return the words of its question about each of many subjects, given the shapes of their names."""
        kinds = [variable.kind for variable in self.outcome.variables]
        frames: dict[tuple[str | None, ...], str] = {}  # By shape, this has the words with a gap for each name.

        def tried(names: Subject, shape: tuple[str | None, ...]) -> str:
            text = self.about(list(zip(kinds, names, strict=True)), quoting=_WORDS in shape).text
            pieces = re.split("|".join(map(re.escape, names)), text)
            is_plain = None not in shape and all(text.count(name) == 1 for name in names)
            frame = "%s".join(piece.replace("%", "%%") for piece in pieces)
            if is_plain and len(pieces) == len(set(names)) + 1 == len(names) + 1 and frame % names == text:
                frames[shape] = frame
            return text

        pairs = zip(subjects, shapes, strict=True)
        return [frames[shape] % names if shape in frames else tried(names, shape) for names, shape in pairs]

    def shapes(self, names: Sequence[str]) -> list[str | None]:
        """Return each name's shape. Names of one shape are read alike, so only one of them need be tried.

        A name whose shape is None must be tried by itself.
        """
        mentioned = self._codes_in_policy | self._quoted_in_policy
        mentioned.update(name.casefold() for own in self._policy.book.names.values() for name in own)

        def shape(name: str) -> str | None:
            if name.casefold() in mentioned:
                return None
            if _CODE.fullmatch(name):
                return name.rstrip(digits)
            if not _QUOTABLE.fullmatch(name):
                return None
            return _WORDS if name_text(name) == name else _QUOTED

        return list(map(shape, names))

    @cached_property
    def _quoted_in_policy(self) -> set[str]:
        return set(plain_forms(self._policy.book.text).casefold().split('"'))

    def _without_codes(self, text: str, names: list[str]) -> str:
        """Blank the codes that the policy never mentions, such as C17 and C18, since those are all read alike."""
        for name in names:
            if not self._policy.book.plain and _CODE.fullmatch(name) and name.casefold() not in self._codes_in_policy:
                text = text.replace(name, "\0")
        return text

    @cached_property
    def _codes_in_policy(self) -> set[str]:
        return {code.casefold() for code in _CODE.findall(self._policy.book.text.upper())}


class OutcomeGroup(NamedTuple):
    """Outcomes that have the same subjects. They are decided together, subject by subject."""

    kinds: tuple[str, ...]
    outcomes: list[OutcomeQuestions]

    @property
    def leader(self) -> Outcome:
        """The first outcome, whose `for` and `if` are those of all."""
        return self.outcomes[0].outcome


def outcome_groups(policy: ReadPolicy) -> list[OutcomeGroup]:
    """Return the policy's outcomes in groups, in the order of their decisions."""
    groups: dict[object, OutcomeGroup] = {}
    for outcome in policy.book.outcomes:
        kinds, grouping = tuple(variable.kind for variable in outcome.variables), outcome.grouping
        scope = substituted(outcome.scope, _numbered(outcome.variables))
        values = grouping and tuple(substituted(value, _numbered([grouping.member])) for value in grouping.values)
        group = groups.setdefault((kinds, scope, values), OutcomeGroup(kinds, []))
        group.outcomes.append(OutcomeQuestions(policy, outcome))
    return list(groups.values())


def question_texts(outcomes: Sequence[OutcomeQuestions], subjects: Sequence[Subject]) -> list[list[str]]:
    """Return, for each outcome of a group, the words of its question about each subject."""
    kinds = [variable.kind for variable in outcomes[0].outcome.variables]
    if len(subjects) < _FEWEST_BY_SHAPE:
        return [[asked.about(list(zip(kinds, names, strict=True))).text for names in subjects] for asked in outcomes]
    columns = zip(kinds, zip(*subjects, strict=True), strict=True)
    by_place = ([DATE_KIND] * len(names) if kind == DATE_KIND else outcomes[0].shapes(names) for kind, names in columns)
    shapes = list(zip(*by_place, strict=True))
    return [asked.texts(subjects, shapes) for asked in outcomes]


class QuestionReader:
    """Reads the questions of logged decisions. An outcome's own words are known without the parser, which is slow."""

    def __init__(self, policy: ReadPolicy) -> None:
        self._policy = policy
        self._outcomes: dict[tuple[str, ...], list[OutcomeQuestions]] = defaultdict(list)  # by heading and kinds
        for kinds, outcomes in outcome_groups(policy):
            for asked in outcomes:
                self._outcomes[asked.name, *kinds].append(asked)

    def question(self, decision: DecisionEntry) -> Question:
        """Return what the decision's question means. Raises PolicyError."""
        if not self._policy.book.plain and survive_reading([name for _, name in decision.about]):
            for asked in self._outcomes.get((decision.outcome, *(kind for kind, _ in decision.about)), ()):
                if (question := asked.about(decision.about)).text == decision.question:
                    return question
        return self._policy.question(decision.question)


def reasoned(
    session: Session, asked: OutcomeQuestions, subjects: Sequence[Subject], rows: Sequence[int] | None
) -> Sequence[Answer]:
    """Return the reasoner's answer to an outcome for each subject. The checker has yet to confirm them.

    If the subjects are records of one kind, `rows` says where they are in its table.
    """
    outcome = asked.outcome
    kind = outcome.variables[0].kind if rows and about_each_record(outcome) else None
    if rows and kind and (answers := session.answers(kind, outcome.query)) is not None:
        return answers if len(rows) == len(answers) else list(map(answers.__getitem__, rows))
    term = asked_term(outcome.query)

    def answer(known: Any, *arguments: Any) -> Answer:
        if isinstance(known, bool):
            return TRUE_ANSWER if known else FALSE_ANSWER
        if not isinstance(known, Unknown):
            return Answer("value", known)
        is_atom = not any(argument is None or isinstance(argument, Unknown) for argument in arguments)
        return CONFLICT_ANSWER if is_atom and session.model.in_conflict((term.predicate, arguments)) else UNKNOWN_ANSWER

    terms = query_term(outcome.query), *term.arguments
    return list(map(answer, *(session.evaluated(it, outcome.variables, subjects) for it in terms)))


def rules_needed(plan: Plan, terms: Sequence[Term]) -> list[Rule]:
    """Return the rules of each predicate that the terms read, directly or through other rules."""
    keys = reachable([key for key in predicates_in(*terms) if key in plan.needs], plan.needs)
    return [rule for key in keys for rule in plan.rules.get(key, ())]


def ranged_kinds(plan: Plan, questions: Sequence[Question], *, listed_too: bool = True) -> set[str]:
    """Return the kinds of record that the questions range over, themselves or through the rules that they need.

    The kind that a `Which` lists is among them if `listed_too`.
    """
    terms = [query_term(question.query) for question in questions]
    rules = rules_needed(plan, terms)
    parts = list(walk(*terms, *(term for rule in rules for term in rule.terms)))
    variables = [
        *(question.query.variable for question in questions if listed_too and isinstance(question.query, Which)),
        *(variable for rule in rules for variable in rule.existentials),
        *(part.variable for part in parts if isinstance(part, Some)),
        *(part.member for part in parts if isinstance(part, Aggregate)),
    ]
    return {variable.kind for variable in variables} - {DATE_KIND}


def survive_reading(names: Sequence[str]) -> bool:
    """Return True if each name is still itself when it is read in quotes. Names from our own readers are."""
    text = "\n".join(names)
    untouched = plain_forms(text) == text and unicodedata.is_normalized("NFC", text)
    return untouched and all(names) and list(map(str.strip, text.split("\n"))) == list(names)


def named_in(question: Question) -> tuple[tuple[str, str], ...]:
    """Return the kind and name of each record that a question names, in order and once each."""
    terms = walk(query_term(question.query))
    records = (term for term in terms if isinstance(term, Constant) and term.type.base == "record" and term.value)
    return tuple(dict.fromkeys((term.type.unit, str(term.value)) for term in records))


def in_outcome_words(policy: ReadPolicy, question: Question) -> tuple[Question, tuple[tuple[str, str], ...]]:
    """Return an asked question as it is to be logged, with the records that it is about.

    One that means an outcome takes that outcome's words, so that it is the same case however it was typed.
    """
    named, terms = named_in(question), walk(query_term(question.query))
    dates = [(DATE_KIND, str(it.value)) for it in terms if isinstance(it, Constant) and type(it.value) is date]
    for outcome in policy.book.outcomes:
        asked = OutcomeQuestions(policy, outcome)
        candidates = ([it for it in (*named, *dates) if it[0] == variable.kind] for variable in outcome.variables)
        for about in product(*candidates):
            if asked.query_about(about) == question.query:
                return replace(question, text=asked.about(about).text), about
    return question, named


def kinds_of_names(evidence: Evidence) -> Callable[[str], set[str]]:
    """Return a function that gives the kinds in which the evidence has a record of a name."""
    return lambda name: {kind for kind, records in evidence.records.items() if name in records}


def question_warnings(policy: ReadPolicy, session: Session, question: Question) -> Iterator[str]:
    """Yield a warning for each record or predicate in a question that is refused, or that nobody gave.

    A declared policy refuses a question about a record that nobody gave, with PolicyError. Plain sentences answer it.
    """
    facts, query = session.model.facts, question.query
    for term in walk(query_term(query)):
        if not isinstance(term, Constant) or term.type.base != "record":
            continue
        kind, name = term.type.unit, str(term.value)
        shown, names = name_text(name, plain=policy.book.plain), facts.names[kind]
        if (record := facts.evidence.records.get(kind, {}).get(name)) and record.refused:
            yield f"The row of {shown} was refused, so a batch gives it no decision. What could not be read is unknown."
        if name in names:
            continue
        advice = did_you_mean(closest(name, names) if len(names) < _MOST_SEARCHED else None)
        if not policy.book.plain:
            if not advice and not names:
                advice = f" No {plural(kind)} were given: add their table as data."
            message = f"There is no {kind} named {shown}.{advice}"
            start = max(question.text.find(name), 0)
            raise PolicyError([Problem("error", 1, start + 1, message, start, start + len(name))], "question")
        yield f"Neither the policy nor its facts name {shown}, so no rule about “someone” covers it.{advice}"
    for predicate in question.new_predicates:
        if not facts.by_predicate[predicate.key]:
            suggestion = policy.similar_predicate(predicate.key)
            yield f"Neither the policy nor its facts ever say “{predicate.key}”.{suggestion}"
