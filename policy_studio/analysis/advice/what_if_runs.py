"""Put one question to the reasoner again and again, under different suppositions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache, cached_property, partial
from itertools import count, islice
from typing import Final, NamedTuple, TypeAlias

from policy_studio.analysis.advice.breakpoint_scan import BreakpointScanner, Scan, ScanPiece
from policy_studio.analysis.advice.dependencies import ComparedPair, Dependencies
from policy_studio.analysis.advice.list_values import are_all_tried, lists_to_try
from policy_studio.analysis.advice.monotonicity import Monotonicity, MonotonicityAnalysis
from policy_studio.analysis.advice.possible import PossibleValues
from policy_studio.analysis.advice.scale import Scale
from policy_studio.analysis.advice.situation import NO_OTHERS, Situation, Supposed, entries
from policy_studio.language.printer import English
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.lists import items_of
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate, Question, What, Whether, query_term
from policy_studio.logic.terms import Expression, Term, predicates_in
from policy_studio.logic.values import Text, Unknown, Value
from policy_studio.reasoner.proof.missing_facts import TOO_MANY

ORDERED: Final = ("number", "date", "time")

# Work is in units of `Situation.size`. It is a count and not a time, so that one case always gets the same advice.
_WORK: Final = 2_400_000
_WORK_PER_RUN: Final = 200
_WORK_PER_ATOM: Final = 15
_FEWEST_RUNS: Final = 25
_MOST_REFERENCES: Final = 8
_MOST_PAIRS_OF_RELATIONS: Final = 40
_MOST_FELLOW_TEXTS: Final = 4
_LIKELY_DAYS_OF_A_RANGE: Final = 100  # A run takes work for each day, so a range's end is not moved by decades.
# This stands for the answer where a row would be refused. Like a conflict, it is never an answer to aim for.
_REFUSED: Final = Answer("Conflict")
_SOME_TIME: Final = datetime(2000, 1, 1, tzinfo=UTC)

Key: TypeAlias = frozenset[tuple[Atom, Value]]


class OutOfWork(Exception):
    """The search has used up its allowance of runs."""


class MovableInput(NamedTuple):
    """An input that could move the answer."""

    atom: Atom
    side: bool | None = None  # If only one side of a statement could, this is it.


def key_of(supposed: Supposed) -> Key:
    return frozenset(supposed.items())


class WhatIfRuns:
    """Cached runs of one question under suppositions, within an allowance of work.

    They use `base`, which is the whole situation narrowed to the records that the question can reach.
    """

    def __init__(self, whole: Situation, query: Whether | What, fixed: Collection[str] = ()) -> None:
        """Nothing is supposed of the `fixed` predicates."""
        self.whole = whole
        self._fixed = fixed
        self.has_passed_over = False  # An input could have moved the answer, but is fixed.
        self.query = query
        self.term: Term = query_term(query)
        self.answer = whole.answer(query)
        self.asked = whole.atom_asked(query)
        self.predicates = whole.plan.predicates
        self.possible = PossibleValues(whole)
        self._dependencies = Dependencies(whole, self.term)
        # A name that only the question brings exists in these runs, as it would once a fact mentioned it.
        has_newcomers = any(name not in whole.names(kind) for kind, name in self._dependencies.records)
        self._always_on_whole = whole.is_small or has_newcomers
        narrowed = self._dependencies.narrowed()
        self.base = narrowed if narrowed.answer(query) == self.answer else whole
        self._is_whole = all(len(self.base.names(kind)) == len(whole.names(kind)) for kind in whole.book.kinds)
        self._is_whole &= self.base is whole or not has_newcomers
        self._confirmed: dict[Key, Answer] = {}
        self._concluded = {rule.predicate for rule in whole.book.rules}
        self._answers: dict[Key, Answer] = {}
        self._scans: dict[tuple[Key, MovableInput], Scan] = {}
        self._analysis_of = cache(partial(MonotonicityAnalysis, whole.book))
        self._looked_up: dict[str, bool] = {}
        self._dependencies_by_key: dict[Key, Dependencies] = {frozenset(): self._dependencies}
        self.renew_allowance()

    def renew_allowance(self) -> None:
        one_run = _WORK_PER_RUN + _WORK_PER_ATOM * len(self._dependencies.atoms) + self.base.size
        self._runs_left = max(_WORK // one_run, _FEWEST_RUNS)

    def _situation(self, supposed: Supposed, runs: int = 1) -> Situation:
        """Return the situation under the suppositions, and charge this many runs to the allowance."""
        self._runs_left -= runs
        if self._runs_left < 0:
            raise OutOfWork
        return self.base.supposing(supposed)

    def tried(self, supposed: Supposed) -> Answer:
        """Return the answer under the suppositions, on the narrowed records."""
        if (key := key_of(supposed)) not in self._answers:
            self._answers[key] = self._answer_in(self._situation(supposed), supposed)
        return self._answers[key]

    def _answer_in(self, situation: Situation, supposed: Supposed) -> Answer:
        return _REFUSED if any(map(situation.refuses_row_of, supposed)) else situation.answer(self.query)

    def confirms(self, supposed: Supposed, answer: Answer) -> bool:
        """Return True if the suppositions give this answer on the whole case.

        A changed reference can lead to records that were left out, so those are sought afresh.
        """
        if self.tried(supposed) != answer:
            return False
        if self._is_whole or not (self._always_on_whole or self._redirects(supposed)):
            return True
        if (key := key_of(supposed)) not in self._confirmed:
            changed = self.whole.supposing(supposed)
            changed = changed if self._always_on_whole else Dependencies(changed, self.term).narrowed()
            self._confirmed[key] = changed.answer(self.query)
        return self._confirmed[key] == answer

    def base_of(self, atom: Atom) -> str:
        """Return the base of the atom's type, or an empty text for a yes or no."""
        held = None if atom[0] == NO_OTHERS else self.predicates[atom[0]].type
        return held.base if held else ""

    def _redirects(self, supposed: Iterable[Atom]) -> bool:
        """Return True if one of the atoms is a reference to a record."""
        return any(self.base_of(atom) == "record" for atom in supposed)

    def stated(self, atom: Atom) -> list[Value]:
        return [] if atom[0] == NO_OTHERS else self.base.stated(atom)

    def is_concluded(self, atom: Atom) -> bool:
        return atom[0] in self._concluded

    def answer_follows(self, atom: Atom) -> bool:
        """Return True if the answer is a value that is computed from this atom's."""
        return isinstance(self.query, What) and bool(
            self.base_of(atom) and self._analysis_of(atom[0]).of(self.query.value)
        )

    # Which inputs could move the answer

    def missing_inputs(self, supposed: Supposed) -> list[MovableInput]:
        """Return the missing inputs that an Unknown waits for, or none if the answer is not Unknown."""
        found = []
        situation = self._situation(supposed)
        if situation.answer(self.query).kind != "Unknown":
            return []
        for wanted in situation.session.unknown_causes(Question("", self.query)):
            if wanted == TOO_MANY:
                raise LimitError("The missing facts are too many to search.")
            if wanted.cause in ("missing", "unreadable") and wanted.atom:
                found.append(MovableInput(wanted.atom, wanted.affirmed if self._one_sided else None))
            elif wanted.cause == "other records" and wanted.kind not in self.whole.book.open_kinds:
                found.append(MovableInput((NO_OTHERS, (wanted.kind,)), True))
        # A blank is settled as not given, and yet filling it in can change the answer.
        tested = self._dependencies_under(supposed).tested if self._dependencies.tested else {}
        found += [MovableInput(atom) for atom in tested if not situation.stated(atom)]
        return self._usable(found)

    @cached_property
    def _one_sided(self) -> bool:
        """True if the policy has no exception and no default, so that a condition that fails leads to nothing."""
        book = self.whole.book
        return book.plain and not book.closed_world and all(r.mode == "plain" and not r.despite for r in book.rules)

    def proof_inputs(self, supposed: Supposed) -> list[MovableInput]:
        """Return the inputs of one proof. While they all stand the proof does, so any change of answer touches one."""
        situation = self._situation(supposed, runs=3)
        atoms = [situation.atom_in(entry) for entry in entries(situation.proof(self.query)) if "except" not in entry]
        # A proof accounts for the pairs that a relation leaves out all at once, and lists none of them.
        relations = (atom for atom in self._dependencies.atoms if len(atom[1]) > 1 and self._is_input(atom))
        atoms += islice(relations, _MOST_PAIRS_OF_RELATIONS)
        atoms += self._dependencies.tested  # No step speaks of whether an input is given.
        return self._usable(MovableInput(atom) for atom in atoms if self._is_input(atom))

    def stated_inputs(self) -> list[Atom]:
        """Return all the stated inputs that the question could read, apart from references."""
        read = (MovableInput(atom) for atom in self._dependencies.atoms if self._is_input(atom))
        inputs = (movable.atom for movable in self._usable(read))
        return [atom for atom in inputs if len(self.stated(atom)) == 1 and self.base_of(atom) != "record"]

    def _is_input(self, atom: Atom) -> bool:
        if not atom[1] or not isinstance(atom[1][0], str):
            return False
        is_basic = not self.is_concluded(atom) if self.whole.book.plain else self.predicates[atom[0]].is_input
        return is_basic or bool(self.stated(atom))

    def _usable(self, movables: Iterable[MovableInput]) -> list[MovableInput]:
        others = [movable for movable in dict.fromkeys(movables) if movable.atom != self.asked]
        usable = [movable for movable in others if movable.atom[0] not in self._fixed]
        self.has_passed_over |= len(usable) < len(others)
        return usable

    # What comes of moving one

    def scan(self, supposed: Supposed, movable: MovableInput) -> Scan:
        """Return what the answer is at each value of one input, while the suppositions stay."""
        if (key := (key_of(supposed), movable)) not in self._scans:
            self._scans[key] = self._scan(supposed, movable)
        return self._scans[key]

    def values_to_try(self, supposed: Supposed, movable: MovableInput) -> list[Value]:
        """Return a value of the input for each way in which the policy's comparisons can come out.

        A figure's breakpoints do not move with what none of its comparisons read, so one scan serves many suppositions.
        """
        if self.base_of(movable.atom) in ORDERED:
            dependencies = self._dependencies_under(supposed)
            pairs = set(dependencies.pairs_on(movable.atom))
            fewer = {
                atom: value
                for atom, value in supposed.items()
                if atom[0] == NO_OTHERS or not pairs.isdisjoint(dependencies.pairs_on(atom))
            }
            if pairs == set(self._dependencies_under(fewer).pairs_on(movable.atom)):
                supposed = fewer if self.scan(fewer, movable).exhaustive else supposed
        return [piece.value for piece in self.scan(supposed, movable).pieces]

    def _scan(self, supposed: Supposed, movable: MovableInput) -> Scan:
        atom, base = movable.atom, self.base_of(movable.atom)

        def pieces(values: Iterable[Value], other_than: tuple[Value, ...] = ()) -> list[ScanPiece]:
            return [ScanPiece(value, self.tried({**supposed, atom: value}), None, other_than) for value in values]

        if not base:
            sides = pieces((True, False) if movable.side is None else (movable.side,))
            return Scan(sides, sides, movable.side is None)
        predicate = self.predicates[atom[0]]
        assert predicate.type is not None
        nothing = pieces([None]) if predicate.optional else []
        if base == "record" or (predicate.type.choices and not predicate.type.is_list):
            names = islice(self.base.names(predicate.type.unit), _MOST_REFERENCES) if base == "record" else ()
            listed = [*pieces([*names, *map(Text, predicate.type.choices)]), *nothing]
            return Scan(listed, listed, base != "record")  # A reference may be to a record that was not given.
        dependencies, analysis = self._dependencies_under(supposed), self._analysis_of(atom[0])
        pairs = [pair for pair in dependencies.pairs_on(atom) if analysis.of_sum(pair)]
        sure = dependencies.closed and not self._redirects(supposed) and not self._is_looked_up(atom[0])
        sure &= not dependencies.bears_on_a_range(atom)
        if base == "text":
            texts, all_known = self._compared_texts(supposed, pairs, analysis)
            if self._is_looked_up(atom[0]):
                texts = list(dict.fromkeys([*texts, *self._fellow_texts(atom, dependencies)]))
            sure &= all_known
            other = next(text for number in count() if (text := Text(f"other {number or ''}".strip())) not in texts)
            if predicate.type.is_list:
                lists = pieces(lists_to_try(predicate.type, self.stated(atom), [*texts, other]))
                nearest = {piece.answer: piece for piece in reversed(lists)}
                return Scan([*lists, *nothing], [*nearest.values(), *nothing], are_all_tried(predicate.type))
            listed = [*pieces(texts), *pieces([other], tuple(texts) if sure else ()), *nothing]
            return Scan(listed, listed, sure)

        def run(value: Value) -> tuple[Situation, Answer]:
            tried = {**supposed, atom: value}
            situation = self._situation(tried, runs=1 + len(pairs) // 20)
            return situation, self._answers.setdefault(key_of(tried), self._answer_in(situation, tried))

        monotonicity = max(map(analysis.of_sum, pairs), default=Monotonicity.LINEAR) if sure else Monotonicity.ANY
        scale = Scale(predicate, self._near(atom, predicate))
        if base == "date" and dependencies.bears_on_a_range(atom):
            scale.span = _LIKELY_DAYS_OF_A_RANGE
        line = BreakpointScanner(scale, pairs, monotonicity, run).scan()
        return Scan([*line.pieces, *nothing], [*line.offers, *nothing], line.exhaustive)

    def _is_looked_up(self, key: str) -> bool:
        if key not in self._looked_up:
            keys = {read for read, _ in self._dependencies.atoms}
            terms = (term for rule in self.whole.book.rules if rule.predicate in keys for term in rule.terms)
            refusals = (refusal.condition for refusal in self.whole.book.refusals)
            self._looked_up[key] = self._analysis_of(key).is_looked_up([self.term, *terms, *refusals])
        return self._looked_up[key]

    def _dependencies_under(self, supposed: Supposed) -> Dependencies:
        """Return the dependencies under the suppositions. Only what can be an argument changes which atoms are read."""
        valued = (atom for atom in supposed if self.base_of(atom))
        moved = {atom: supposed[atom] for atom in valued if self._redirects([atom]) or self._is_looked_up(atom[0])}
        if (key := key_of(moved)) not in self._dependencies_by_key:
            self._dependencies_by_key[key] = Dependencies(self._situation(moved, runs=3), self.term)
        return self._dependencies_by_key[key]

    def _compared_texts(
        self, supposed: Supposed, pairs: Sequence[ComparedPair], analysis: MonotonicityAnalysis
    ) -> tuple[list[Text], bool]:
        """Return the texts that the input is compared with, and whether those are all."""
        situation = self._situation(supposed)
        values = {side: situation.value(side) for pair in pairs for side in pair}

        def is_fixed(side: Expression) -> bool:
            stays = not analysis.of(side) and self._concluded.isdisjoint(predicates_in(side))
            return stays and not isinstance(values[side], Unknown)

        type_of, texts = English(self.predicates).type_of, []
        for side, text in values.items():
            if isinstance(text, str):
                texts += items_of(text) if type_of(side).is_list else [Text(text)]
        return list(dict.fromkeys(texts)), all(any(map(is_fixed, pair)) for pair in pairs)

    def _fellow_texts(self, atom: Atom, dependencies: Dependencies) -> list[Text]:
        """Return a few texts that the records which are read have in the same field, and that this one could repeat."""
        stated = (text for other in dependencies.atoms if other[0] == atom[0] for text in self.stated(other))
        return list(islice(dict.fromkeys(Text(text) for text in stated if text is not None), _MOST_FELLOW_TEXTS))

    def _near(self, atom: Atom, predicate: Predicate) -> Value:
        """Return the input's present value.

        For a missing one return a likely value, which is not zero lest it divide.
        """
        return next((value for value in self._likely(atom, predicate) if value is not None), 1)

    def _likely(self, atom: Atom, predicate: Predicate) -> Iterator[Value]:
        assert predicate.type is not None
        yield from self.stated(atom)
        if predicate.type.base != "number":
            own = (fact.outcome for fact in self.base.facts_of(*self.base.subject(atom)))
            timed = predicate.type.base == "time"
            yield from (value for value in own if isinstance(value, date) and isinstance(value, datetime) == timed)
            now = self.whole.session.now or _SOME_TIME
            yield now if timed else now.date()
