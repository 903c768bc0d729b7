"""Turn the solver's model into a counterexample: its sentences, and the real reasoner's run over them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from fractions import Fraction
from itertools import product
from typing import Any

from policy_studio.analysis.case_text import fact_sentence, literal_text
from policy_studio.analysis.results import ExampleCase
from policy_studio.analysis.smt.formulas import Numeric
from policy_studio.analysis.smt.free_world import CLOCK, FreeWorld
from policy_studio.analysis.smt.inputs import MOST_RECORDS
from policy_studio.analysis.smt.minimize import refuse_unwritable
from policy_studio.analysis.smt.side_constraints import SideConstraints
from policy_studio.analysis.smt.solving import OutOfReach, SolverModel
from policy_studio.analysis.smt.values import exactly
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Topic, Version, grounded
from policy_studio.evidence.record_builder import example_evidence
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.inflection import plural, with_article
from policy_studio.language.literals import name_text, value_text
from policy_studio.language.printer import English
from policy_studio.language.prose import sentence
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Example, Predicate, Question, Rule, What, Whether
from policy_studio.logic.terms import DATE_KIND, Constant, Read, Statement
from policy_studio.logic.values import TIME, Number, Value, decimal_places
from policy_studio.reasoner.proof.missing_facts import UnknownCause
from policy_studio.reasoner.semantics.trace import Judgment
from policy_studio.reasoner.semantics.truth import FAILS
from policy_studio.reasoner.session import Session


class Counterexample:
    """The case that a model describes. Inputs that cannot matter to it take usual values."""

    def __init__(self, world: FreeWorld, constraints: SideConstraints, model: SolverModel) -> None:
        self._world = world
        self._model = model
        self._domain = domain = world.domain
        counts = {kind: int(model.number(count)) for kind, count in world.counts.items()}
        if any(count > len(world.names[kind]) + MOST_RECORDS for kind, count in counts.items()):
            raise OutOfReach(f"the only cases found have over {MOST_RECORDS} records of a kind")
        self.records = {kind: [world.name(kind, number) for number in range(count)] for kind, count in counts.items()}
        self.now: datetime | None = None
        self._read: dict[Atom, Value] = {}  # These are the inputs that the solver chose.
        blanks = set()
        for predicate, arguments, (stated, outcome) in constraints.inputs:
            if not model.holds(world.exists(predicate.argument_kinds, arguments)):
                continue
            if not model.holds(stated):
                blanks.add((predicate.key, self.values(predicate.argument_kinds, arguments)))
            else:
                value: Any = world.decoded(model, outcome, predicate.type) if predicate.type else model.holds(outcome)
                if predicate is CLOCK:
                    self.now = value
                else:
                    self._read[predicate.key, self.values(predicate.argument_kinds, arguments)] = value
        refuse_unwritable(self._read.values())
        self._facts = {atom: value for predicate in domain.inputs.values() for atom, value in self._usual(predicate)}
        self._facts = {atom: value for atom, value in self._facts.items() if atom not in blanks} | self._read
        self._runs: dict[Version, tuple[Session, bool]] = {}
        self._asked: list[Whether | What] = []

    def number(self, term: Numeric) -> Number:
        return self._model.number(term)

    def values(self, kinds: Sequence[str], arguments: Arguments) -> tuple[Value, ...]:
        """Return the records and dates that the arguments stand for in this case."""
        places = zip(kinds, arguments, strict=True)
        return tuple(self._world.decoded(self._model, exactly(number), argument_type(kind)) for kind, number in places)

    def _usual(self, predicate: Predicate) -> Iterator[tuple[Atom, Value]]:
        """Yield a usual value for each of the predicate's atoms that the policy does not state itself."""
        books = [book for book in self._domain.books if self._domain.reads(book, predicate.key)]
        stated = set.intersection(
            *({f.arguments for f in book.facts if f.predicate == predicate.key} for book in books)
        )
        # Dates are endless, so no facts are made up for them.
        choices = (() if kind == DATE_KIND else self.records[kind] for kind in predicate.argument_kinds)
        rows = [row for row in product(*choices) if row not in stated]
        if rows and predicate.key not in self._domain.incompatible:
            refers = predicate.type and predicate.type.base == "record" and not predicate.optional
            usual = self.records[predicate.type.unit][0] if predicate.type and refers else self._domain.usual(predicate)
            yield from (((predicate.key, row), usual) for row in rows)

    def _sentences(self, version: Version, facts: dict[Atom, Value], quoting: bool) -> tuple[str, ...]:
        """Write the facts in the version's words, record by record."""
        book = version.book
        own = {atom: value for atom, value in facts.items() if self._domain.reads(book, atom[0])}
        named = {name for _, arguments in own for name in arguments} | {*book.names.get(book.kinds[0], ())}
        said = [f"{day} is {with_article(name)}." for name, day in self._domain.added_days.items() if name in book.days]
        about: dict[tuple[str, Value], list[Atom]] = {}
        for atom in sorted(own, key=lambda atom: book.predicates[atom[0]].line):
            about.setdefault((book.predicates[atom[0]].argument_kinds[0], atom[1][0]), []).append(atom)
        records = [(kind, name) for kind in book.kinds for name in self.records[kind]]
        for kind, name in records:
            if not book.plain:
                said.append(f"{name_text(name)} is {with_article(kind)}.")
            elif name not in named:
                # In plain sentences nothing exists until it is mentioned.
                said.append(sentence(f"{name_text(name, plain=True)} is mentioned"))
            said += [
                fact_sentence(book.predicates, atom, own[atom], quoting=quoting) for atom in about.get((kind, name), ())
            ]
        return tuple(said)

    def session(self, version: Version) -> Session:
        """Return a session over the case, as the product reads it from its sentences."""
        if version not in self._runs:
            self._runs[version] = self._read_back(version)
        return self._runs[version][0]

    def _read_back(self, version: Version) -> tuple[Session, bool]:
        """Return a session over the case's sentences, and whether names had to be quoted for them to read back."""
        meant = {(*atom, value) for atom, value in self._facts.items() if self._domain.reads(version.book, atom[0])}
        for quoting in (False, True):
            try:
                stated = version.read.statements("\n".join(self._sentences(version, self._facts, quoting)), "case")
            except PolicyError:
                continue
            if meant <= {fact[:3] for fact in stated.facts}:
                listed = tuple((kind, name) for kind, name, _ in stated.listed)
                evidence = example_evidence(version.book, Example("", 1, tuple(stated.facts), listed, self.now, ()))
                session = Session(version.plan, evidence, self.now)
                if self._has_refused_row(session):
                    raise OutOfReach("the case that was found has a row that the policy refuses")
                return session, quoting
        raise OutOfReach("a case was found, but its facts cannot be written as sentences")

    def _has_refused_row(self, session: Session) -> bool:
        conditions = [
            grounded(refusal.condition, [refusal.variable], [name])
            for refusal in session.book.refusals
            for name in self.records[refusal.variable.kind]
        ]
        return any(session.answer(Question("", Whether(condition))).kind == "True" for condition in conditions)

    def is_in_scope(self, version: Version, topic: Topic, subject: Sequence[Value]) -> bool:
        return self.answer(version, Whether(grounded(topic.scope, topic.variables, subject))).kind != "False"

    def answer(self, version: Version, query: Whether | What) -> Answer:
        self._asked.append(query)  # The reasoner knows a `there is` by its identity, so it must stay alive.
        return self.session(version).answer(Question("", query))

    def causes_of_unknown(self, version: Version, query: Whether | What) -> list[UnknownCause]:
        """Return why the answer is Unknown, or nothing if it is not."""
        unknown = self.answer(version, query).kind == "Unknown"
        return self.session(version).unknown_causes(Question("", query)) if unknown else []

    def _verdict(self, version: Version, atom: Atom) -> Judgment:
        self.answer(version, version.query(atom))
        return self.session(version).model.judge.judge(atom)

    def applied(self, version: Version, atom: Atom) -> list[tuple[Rule, Any]]:
        """Return the rules that the reasoner applies to the atom, with their outcomes."""
        return [(instance.rule, instance.outcome) for instance in self._verdict(version, atom).applied]

    def in_play(self, version: Version, atom: Atom) -> list[Rule]:
        """Return the atom's rules whose conditions do not fail."""
        trials = self._verdict(version, atom).trials.values()
        return [trial.rule for trial in trials if any(not each.truth & FAILS for each in trial.instances)]

    def english(self, version: Version) -> English:
        self.session(version)
        return English(version.book.predicates, quoting=self._runs[version][1])

    def name(self, version: Version, atom: Atom) -> str:
        """Return the atom in words, such as `the excess of Claim1` or `whether Claim1 is payable`."""
        text = self.english(version).atom(atom)
        return text if version.book.predicates[atom[0]].type else f"whether {text}"

    def facts(self, version: Version) -> tuple[str, ...]:
        """Return the case as a file of facts, which unlike an example must say that it lists every record."""
        self.session(version)
        book, ranged = version.book, {kind for key in version.plan.rules for kind in version.ranged_by(key)}
        kinds = () if book.plain else sorted(ranged - book.open_kinds - book.closed_kinds)
        said = self._sentences(version, self._facts, self._runs[version][1])
        return (*said, *(f"There are no other {plural(kind)}." for kind in kinds))

    def case(self, version: Version, title: str, query: Whether | What, expectation: str = "") -> ExampleCase:
        """Return the case as it is reported. Its example expects `expectation`, or else the version's answer."""
        english, quoting = self.english(version), self._runs[version][1]
        facts, relevant = self.facts(version), self._sentences(version, self._read, quoting)
        expectation = expectation or _expectation(english, query, self.answer(version, query))
        as_of = literal_text(self.now, TIME) if self.now else None
        clock = []
        if self.now:
            whole_day = version.book.zone == "UTC" and self.now.time() == time() and not self.now.utcoffset()
            clock = [f"Today is {self.now.date()}." if whole_day else f"Now is {as_of}."]
        example = "\n".join([f"## Example: {title}", "", *clock, *relevant, f"Expect that {expectation}.", ""])
        return ExampleCase(facts, relevant, as_of, question_text(english, query), example)


def question_text(english: English, query: Whether | What) -> str:
    if isinstance(query, Whether) and not isinstance(query.condition, Statement):
        return sentence(english.condition(query.condition))
    return english.question(query)


def _expectation(english: English, query: Whether | What, answer: Answer) -> str:
    """Return the words that follow “Expect that” for this answer."""
    if isinstance(query, Whether):
        opening = {"Unknown": "it is unknown whether ", "Conflict": "there is a conflict over whether "}
        return opening.get(answer.kind, "") + english.condition(query.condition, answer.kind == "False")
    assert isinstance(query.value, Read)
    atom = query.value.predicate, tuple(place.value for place in query.value.arguments if isinstance(place, Constant))
    if answer.kind == "Unknown":
        return f"{english.atom(atom)} is unknown"
    if answer.kind != "value":
        return f"there is a conflict over {english.atom(atom)}"
    if isinstance(answer.value, Fraction) and not _is_short_decimal(answer.value):
        floor = Fraction(math.floor(answer.value * 10**6), 10**6)
        ends = [value_text(end, english.type_of(query.value)) for end in (floor, floor + Fraction(1, 10**6))]
        return f"{english.atom(atom)} is between {ends[0]} and {ends[1]}"
    return english.claim(atom, answer.value)


def _is_short_decimal(number: Fraction) -> bool:
    places = decimal_places(number)
    return places is not None and 0 < places <= 12
