"""Putting one question to the reasoner again and again, under different suppositions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache, cached_property, partial
from itertools import count, islice
from typing import Final, NamedTuple, TypeAlias

from policy_studio.analysis.advice.breakpoint_scan import LineSweep, Piece, Sweep
from policy_studio.analysis.advice.dependencies import Pair, Reach
from policy_studio.analysis.advice.monotonicity import Shape, Shapes
from policy_studio.analysis.advice.possible import PossibleValues
from policy_studio.analysis.advice.scale import Scale
from policy_studio.analysis.advice.situation import NO_OTHERS, Situation, Supposed, entries
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate, Question, What, Whether, query_term
from policy_studio.logic.terms import Expression, Term, predicates_in
from policy_studio.logic.values import Text, Unknown, Value
from policy_studio.reasoner.proof.missing_facts import TOO_MANY

# In units of `Situation.size`. It is a count and not a time, so that the same case always gets the same advice.
_WORK: Final = 2_400_000
_WORK_PER_RUN: Final = 200
_WORK_PER_ATOM: Final = 15
_FEWEST_RUNS: Final = 25
_MOST_REFERENCES: Final = 8
_MOST_PAIRS_OF_RELATIONS: Final = 40
_SOME_TIME: Final = datetime(2000, 1, 1, tzinfo=UTC)

Key: TypeAlias = frozenset[tuple[Atom, Value]]


class OutOfWork(Exception):
    pass


class Lever(NamedTuple):
    """An input that could move the answer."""

    atom: Atom
    side: bool | None = None  # the one side of a statement that could


def key_of(supposed: Supposed) -> Key:
    return frozenset(supposed.items())


class Trials:
    def __init__(self, whole: Situation, query: Whether | What) -> None:
        self.whole = whole
        self.query = query
        self.term: Term = query_term(query)
        self.answer = whole.answer(query)
        self.asked = whole.atom_asked(query)
        self.predicates = whole.plan.predicates
        self.possible = PossibleValues(whole)
        self._reach = Reach(whole, self.term)
        # A name that only the question brings exists in the trials, as it would once a fact mentioned it.
        has_newcomers = any(name not in whole.names(kind) for kind, name in self._reach.records)
        self._always_on_whole = whole.is_small or has_newcomers
        narrowed = self._reach.narrowed()
        self.base = narrowed if narrowed.answer(query) == self.answer else whole
        self._is_whole = all(len(self.base.names(kind)) == len(whole.names(kind)) for kind in whole.book.kinds)
        self._is_whole &= self.base is whole or not has_newcomers
        self._confirmed: dict[Key, Answer] = {}
        self._concluded = {rule.predicate for rule in whole.book.rules}
        self._answers: dict[Key, Answer] = {}
        self._sweeps: dict[tuple[Key, Lever], Sweep] = {}
        self._shapes_of = cache(partial(Shapes, whole.book))
        self._looked_up: dict[str, bool] = {}
        self._reaches: dict[Key, Reach] = {frozenset(): self._reach}
        self.renew_allowance()

    def renew_allowance(self) -> None:
        one_run = _WORK_PER_RUN + _WORK_PER_ATOM * len(self._reach.atoms) + self.base.size
        self._runs_left = max(_WORK // one_run, _FEWEST_RUNS)

    def _situation(self, supposed: Supposed, runs: int = 1) -> Situation:
        self._runs_left -= runs
        if self._runs_left < 0:
            raise OutOfWork
        return self.base.supposing(supposed)

    def tried(self, supposed: Supposed) -> Answer:
        if (key := key_of(supposed)) not in self._answers:
            self._answers[key] = self._situation(supposed).answer(self.query)
        return self._answers[key]

    def confirms(self, supposed: Supposed, answer: Answer) -> bool:
        """A changed reference can lead to records that the trials left out, so those are sought afresh."""
        if self.tried(supposed) != answer:
            return False
        if self._is_whole or not (self._always_on_whole or self._redirects(supposed)):
            return True
        if (key := key_of(supposed)) not in self._confirmed:
            changed = self.whole.supposing(supposed)
            changed = changed if self._always_on_whole else Reach(changed, self.term).narrowed()
            self._confirmed[key] = changed.answer(self.query)
        return self._confirmed[key] == answer

    def base_of(self, atom: Atom) -> str:
        """The base of its type, or nothing for a yes or no."""
        held = None if atom[0] == NO_OTHERS else self.predicates[atom[0]].type
        return held.base if held else ""

    def _redirects(self, supposed: Iterable[Atom]) -> bool:
        return any(self.base_of(atom) == "record" for atom in supposed)

    def stated(self, atom: Atom) -> list[Value]:
        return [] if atom[0] == NO_OTHERS else self.base.stated(atom)

    def is_concluded(self, atom: Atom) -> bool:
        return atom[0] in self._concluded

    def answer_follows(self, atom: Atom) -> bool:
        """Whether the answer is a value that is computed from this one."""
        return isinstance(self.query, What) and bool(
            self.base_of(atom) and self._shapes_of(atom[0]).of(self.query.value)
        )

    # Which inputs could move the answer

    def open_levers(self, supposed: Supposed) -> list[Lever]:
        """What is missing, where the answer is Unknown."""
        found = []
        situation = self._situation(supposed)
        if situation.answer(self.query).kind != "Unknown":
            return []
        for doubt in situation.session.doubts(Question("", self.query)):
            if doubt == TOO_MANY:
                raise LimitError("The missing facts are too many to search.")
            if doubt.cause in ("missing", "unreadable") and doubt.atom:
                found.append(Lever(doubt.atom, doubt.affirmed if self._one_sided else None))
            elif doubt.cause == "other records" and doubt.kind not in self.whole.book.open_kinds:
                found.append(Lever((NO_OTHERS, (doubt.kind,)), True))
        return self._usable(found)

    @cached_property
    def _one_sided(self) -> bool:
        """With no exception and no default, a condition that fails leads to nothing."""
        book = self.whole.book
        return book.plain and not book.closed_world and all(r.mode == "plain" and not r.despite for r in book.rules)

    def proof_levers(self, supposed: Supposed) -> list[Lever]:
        """The inputs of one proof. While they all stand the proof does, so any change of the answer touches one."""
        situation = self._situation(supposed, runs=3)
        atoms = [situation.atom_in(entry) for entry in entries(situation.proof(self.query)) if "except" not in entry]
        # A proof accounts for the pairs that a relation leaves out all at once, and lists none of them.
        relations = (atom for atom in self._reach.atoms if len(atom[1]) > 1 and self._is_input(atom))
        atoms += islice(relations, _MOST_PAIRS_OF_RELATIONS)
        return self._usable(Lever(atom) for atom in atoms if self._is_input(atom))

    def stated_inputs(self) -> list[Atom]:
        """All that are in reach, but for references."""
        inputs = (atom for atom in self._reach.atoms if self._is_input(atom) and atom != self.asked)
        return [atom for atom in inputs if len(self.stated(atom)) == 1 and self.base_of(atom) != "record"]

    def _is_input(self, atom: Atom) -> bool:
        if not atom[1] or not isinstance(atom[1][0], str):
            return False
        is_basic = not self.is_concluded(atom) if self.whole.book.plain else self.predicates[atom[0]].is_input
        return is_basic or bool(self.stated(atom))

    def _usable(self, levers: Iterable[Lever]) -> list[Lever]:
        return [lever for lever in dict.fromkeys(levers) if lever.atom != self.asked]

    # What comes of moving one

    def sweep(self, supposed: Supposed, lever: Lever) -> Sweep:
        if (key := (key_of(supposed), lever)) not in self._sweeps:
            self._sweeps[key] = self._sweep(supposed, lever)
        return self._sweeps[key]

    def _sweep(self, supposed: Supposed, lever: Lever) -> Sweep:
        atom, base = lever.atom, self.base_of(lever.atom)

        def pieces(values: Iterable[Value], other_than: tuple[Value, ...] = ()) -> list[Piece]:
            return [Piece(value, self.tried({**supposed, atom: value}), None, other_than) for value in values]

        if not base:
            sides = pieces((True, False) if lever.side is None else (lever.side,))
            return Sweep(sides, sides, lever.side is None)
        predicate = self.predicates[atom[0]]
        assert predicate.type is not None
        nothing = pieces([None] * predicate.optional)
        if base == "record" or predicate.type.choices:
            names = islice(self.base.names(predicate.type.unit), _MOST_REFERENCES) if base == "record" else ()
            listed = [*pieces([*names, *map(Text, predicate.type.choices)]), *nothing]
            return Sweep(listed, listed, base != "record")  # a reference may be to a record that was not given
        reach, shapes = self._reach_under(supposed), self._shapes_of(atom[0])
        pairs = [pair for pair in reach.pairs_on(atom) if shapes.of_sum(pair)]
        sure = reach.closed and not self._redirects(supposed) and not self._is_looked_up(atom[0])
        if base == "text":
            texts, all_known = self._compared_texts(supposed, pairs, shapes)
            sure &= all_known
            other = next(text for number in count() if (text := Text(f"other {number or ''}".strip())) not in texts)
            listed = [*pieces(texts), *pieces([other], tuple(texts) if sure else ()), *nothing]
            return Sweep(listed, listed, sure)

        def run(value: Value) -> tuple[Situation, Answer]:
            situation = self._situation(tried := {**supposed, atom: value}, runs=1 + len(pairs) // 20)
            return situation, self._answers.setdefault(key_of(tried), situation.answer(self.query))

        shape = max(map(shapes.of_sum, pairs), default=Shape.STRAIGHT) if sure else Shape.ANY
        line = LineSweep(Scale(predicate, self._near(atom, predicate)), pairs, shape, run).sweep()
        return Sweep([*line.pieces, *nothing], [*line.offers, *nothing], line.exhaustive)

    def _is_looked_up(self, key: str) -> bool:
        if key not in self._looked_up:
            keys = {read for read, _ in self._reach.atoms}
            terms = (term for rule in self.whole.book.rules if rule.predicate in keys for term in rule.terms)
            self._looked_up[key] = self._shapes_of(key).is_looked_up([self.term, *terms])
        return self._looked_up[key]

    def _reach_under(self, supposed: Supposed) -> Reach:
        """Only what can be an argument changes which atoms are read."""
        valued = (atom for atom in supposed if self.base_of(atom))
        moved = {atom: supposed[atom] for atom in valued if self._redirects([atom]) or self._is_looked_up(atom[0])}
        if (key := key_of(moved)) not in self._reaches:
            self._reaches[key] = Reach(self._situation(moved, runs=3), self.term)
        return self._reaches[key]

    def _compared_texts(self, supposed: Supposed, pairs: Sequence[Pair], shapes: Shapes) -> tuple[list[Value], bool]:
        """The texts that it is compared with, and whether those are all."""
        situation = self._situation(supposed)
        values = {side: situation.value(side) for pair in pairs for side in pair}

        def is_fixed(side: Expression) -> bool:
            stays = not shapes.of(side) and self._concluded.isdisjoint(predicates_in(side))
            return stays and not isinstance(values[side], Unknown)

        texts = dict.fromkeys(Text(text) for text in values.values() if isinstance(text, str))
        return list(texts), all(any(map(is_fixed, pair)) for pair in pairs)

    def _near(self, atom: Atom, predicate: Predicate) -> Value:
        """Its present value. For one that is missing, a likely value, which is not zero lest it divide."""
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
