"""Putting one question to the reasoner again and again, under different suppositions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache, cached_property, partial
from itertools import count, islice
from typing import Final, NamedTuple, TypeAlias

from policy_studio.analysis.advice.possible import PossibleValues
from policy_studio.analysis.advice.reach import Pair, Reach
from policy_studio.analysis.advice.scale import Scale
from policy_studio.analysis.advice.shapes import Shape, Shapes
from policy_studio.analysis.advice.situation import NO_OTHERS, Situation, Supposed, entries
from policy_studio.analysis.advice.sweep import LineSweep, Piece, Sweep
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Cell
from policy_studio.logic.rules import Question, What, Whether, Wording, query_term
from policy_studio.logic.terms import Expression, Term, wordings_in
from policy_studio.logic.values import Text, Unknown, Value
from policy_studio.reasoner.doubts import TOO_MANY

# In units of `Situation.size`. It is a count and not a time, so that the same case always gets the same advice.
_WORK: Final = 2_400_000
_WORK_PER_RUN: Final = 200
_WORK_PER_CELL: Final = 15
_FEWEST_RUNS: Final = 25
_MOST_REFERENCES: Final = 8
_MOST_PAIRS_OF_RELATIONS: Final = 40
_SOME_TIME: Final = datetime(2000, 1, 1, tzinfo=UTC)

Key: TypeAlias = frozenset[tuple[Cell, Value]]


class OutOfWork(Exception):
    pass


class Lever(NamedTuple):
    """An input that could move the answer."""

    cell: Cell
    side: bool | None = None  # the one side of a statement that could


def key_of(supposed: Supposed) -> Key:
    return frozenset(supposed.items())


class Trials:
    def __init__(self, whole: Situation, query: Whether | What) -> None:
        self.whole = whole
        self.query = query
        self.term: Term = query_term(query)
        self.answer = whole.answer(query)
        self.asked = whole.cell_asked(query)
        self.wordings = whole.plan.wordings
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
        self._concluded = {rule.wording for rule in whole.book.rules}
        self._answers: dict[Key, Answer] = {}
        self._sweeps: dict[tuple[Key, Lever], Sweep] = {}
        self._shapes_of = cache(partial(Shapes, whole.book))
        self._looked_up: dict[str, bool] = {}
        self._reaches: dict[Key, Reach] = {frozenset(): self._reach}
        self.renew_allowance()

    def renew_allowance(self) -> None:
        one_run = _WORK_PER_RUN + _WORK_PER_CELL * len(self._reach.cells) + self.base.size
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

    def base_of(self, cell: Cell) -> str:
        """The base of its type, or nothing for a yes or no."""
        held = None if cell[0] == NO_OTHERS else self.wordings[cell[0]].type
        return held.base if held else ""

    def _redirects(self, supposed: Iterable[Cell]) -> bool:
        return any(self.base_of(cell) == "record" for cell in supposed)

    def stated(self, cell: Cell) -> list[Value]:
        return [] if cell[0] == NO_OTHERS else self.base.stated(cell)

    def is_concluded(self, cell: Cell) -> bool:
        return cell[0] in self._concluded

    def answer_follows(self, cell: Cell) -> bool:
        """Whether the answer is a value that is computed from this one."""
        return isinstance(self.query, What) and bool(
            self.base_of(cell) and self._shapes_of(cell[0]).of(self.query.value)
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
            if doubt.cause in ("missing", "unreadable") and doubt.cell:
                found.append(Lever(doubt.cell, doubt.affirmed if self._one_sided else None))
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
        cells = [situation.cell_in(entry) for entry in entries(situation.proof(self.query)) if "except" not in entry]
        # A proof accounts for the pairs that a relation leaves out all at once, and lists none of them.
        relations = (cell for cell in self._reach.cells if len(cell[1]) > 1 and self._is_input(cell))
        cells += islice(relations, _MOST_PAIRS_OF_RELATIONS)
        return self._usable(Lever(cell) for cell in cells if self._is_input(cell))

    def stated_inputs(self) -> list[Cell]:
        """All that are in reach, but for references."""
        inputs = (cell for cell in self._reach.cells if self._is_input(cell) and cell != self.asked)
        return [cell for cell in inputs if len(self.stated(cell)) == 1 and self.base_of(cell) != "record"]

    def _is_input(self, cell: Cell) -> bool:
        if not cell[1] or not isinstance(cell[1][0], str):
            return False
        is_basic = not self.is_concluded(cell) if self.whole.book.plain else self.wordings[cell[0]].is_input
        return is_basic or bool(self.stated(cell))

    def _usable(self, levers: Iterable[Lever]) -> list[Lever]:
        return [lever for lever in dict.fromkeys(levers) if lever.cell != self.asked]

    # What comes of moving one

    def sweep(self, supposed: Supposed, lever: Lever) -> Sweep:
        if (key := (key_of(supposed), lever)) not in self._sweeps:
            self._sweeps[key] = self._sweep(supposed, lever)
        return self._sweeps[key]

    def _sweep(self, supposed: Supposed, lever: Lever) -> Sweep:
        cell, base = lever.cell, self.base_of(lever.cell)

        def pieces(values: Iterable[Value], other_than: tuple[Value, ...] = ()) -> list[Piece]:
            return [Piece(value, self.tried({**supposed, cell: value}), None, other_than) for value in values]

        if not base:
            sides = pieces((True, False) if lever.side is None else (lever.side,))
            return Sweep(sides, sides, lever.side is None)
        wording = self.wordings[cell[0]]
        assert wording.type is not None
        nothing = pieces([None] * wording.optional)
        if base == "record" or wording.type.choices:
            names = islice(self.base.names(wording.type.unit), _MOST_REFERENCES) if base == "record" else ()
            listed = [*pieces([*names, *map(Text, wording.type.choices)]), *nothing]
            return Sweep(listed, listed, base != "record")  # a reference may be to a record that was not given
        reach, shapes = self._reach_under(supposed), self._shapes_of(cell[0])
        pairs = [pair for pair in reach.pairs_on(cell) if shapes.of_sum(pair)]
        sure = reach.closed and not self._redirects(supposed) and not self._is_looked_up(cell[0])
        if base == "text":
            texts, all_known = self._compared_texts(supposed, pairs, shapes)
            sure &= all_known
            other = next(text for number in count() if (text := Text(f"other {number or ''}".strip())) not in texts)
            listed = [*pieces(texts), *pieces([other], tuple(texts) if sure else ()), *nothing]
            return Sweep(listed, listed, sure)

        def run(value: Value) -> tuple[Situation, Answer]:
            situation = self._situation(tried := {**supposed, cell: value}, runs=1 + len(pairs) // 20)
            return situation, self._answers.setdefault(key_of(tried), situation.answer(self.query))

        shape = max(map(shapes.of_sum, pairs), default=Shape.STRAIGHT) if sure else Shape.ANY
        line = LineSweep(Scale(wording, self._near(cell, wording)), pairs, shape, run).sweep()
        return Sweep([*line.pieces, *nothing], [*line.offers, *nothing], line.exhaustive)

    def _is_looked_up(self, key: str) -> bool:
        if key not in self._looked_up:
            keys = {read for read, _ in self._reach.cells}
            terms = (term for rule in self.whole.book.rules if rule.wording in keys for term in rule.terms)
            self._looked_up[key] = self._shapes_of(key).is_looked_up([self.term, *terms])
        return self._looked_up[key]

    def _reach_under(self, supposed: Supposed) -> Reach:
        """Only what can be an argument changes which cells are read."""
        valued = (cell for cell in supposed if self.base_of(cell))
        moved = {cell: supposed[cell] for cell in valued if self._redirects([cell]) or self._is_looked_up(cell[0])}
        if (key := key_of(moved)) not in self._reaches:
            self._reaches[key] = Reach(self._situation(moved, runs=3), self.term)
        return self._reaches[key]

    def _compared_texts(self, supposed: Supposed, pairs: Sequence[Pair], shapes: Shapes) -> tuple[list[Value], bool]:
        """The texts that it is compared with, and whether those are all."""
        situation = self._situation(supposed)
        values = {side: situation.value(side) for pair in pairs for side in pair}

        def is_fixed(side: Expression) -> bool:
            stays = not shapes.of(side) and self._concluded.isdisjoint(wordings_in(side))
            return stays and not isinstance(values[side], Unknown)

        texts = dict.fromkeys(Text(text) for text in values.values() if isinstance(text, str))
        return list(texts), all(any(map(is_fixed, pair)) for pair in pairs)

    def _near(self, cell: Cell, wording: Wording) -> Value:
        """Its present value. For one that is missing, a likely value, which is not zero lest it divide."""
        return next((value for value in self._likely(cell, wording) if value is not None), 1)

    def _likely(self, cell: Cell, wording: Wording) -> Iterator[Value]:
        assert wording.type is not None
        yield from self.stated(cell)
        if wording.type.base != "number":
            own = (fact.outcome for fact in self.base.facts_of(*self.base.subject(cell)))
            timed = wording.type.base == "time"
            yield from (value for value in own if isinstance(value, date) and isinstance(value, datetime) == timed)
            now = self.whole.session.now or _SOME_TIME
            yield now if timed else now.date()
