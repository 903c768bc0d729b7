"""The selections of one site: for each key, the records for which the settled part of its condition does not fail."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property
from itertools import count, islice
from typing import Any, Final, TypeAlias

from policy_studio.checker.batch.declined import WorkLimit
from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each, tuples_of
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import (
    is_unexamined,
    is_whole_cents,
    quick_answer_text,
    unpacked,
)
from policy_studio.checker.batch.frames.records import is_tabled
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS, UNEXAMINED, Truths
from policy_studio.checker.batch.joins.index import ALIKE, FEW_CANDIDATES, MIXED, Index
from policy_studio.checker.batch.joins.segments import Segment, Segments, grouped, in_order, rows_of, size_of
from policy_studio.checker.batch.joins.unfolding import Clause, ClauseJoin, Unfolder
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.sites import Site, SiteName, json_text, written_key_value
from policy_studio.checker.kernel.terms import Condition, Term
from policy_studio.checker.kernel.truth import truth_of

# This has the value, or the truth byte, of each key term. Keys that differ only in their causes are written alike.
Key: TypeAlias = tuple[Hashable, ...]
# It is None if it is unexamined. Where a witness is found, it has that record alone.
Selection: TypeAlias = Segments | None
# For a site and the text of a key, this gives the logged members, or the witness, or None if they were erased.
LoggedMembers: TypeAlias = Callable[[SiteName, str], Sequence[str] | str | None]

PAIRS_PER_BATCH: Final = 100_000
_MOST_PAIRS_ON_THE_WAY: Final = 5_000_000  # This limits the frame in which a clause binds its own variables.
_FIRST_TRIES: Final = 4  # So many candidates are tried at first for a witness, and twice as many each time after.


class Selector:
    """It finds the selections of a site when they are first asked for, and keeps them."""

    def __init__(
        self, evaluator: FrameEvaluator, unfolder: Unfolder, site: Site, work: WorkLimit, logged: LoggedMembers | None
    ) -> None:
        self.site = site
        self.table = evaluator.records.table(site.variable.kind)
        self.found: dict[Key, Selection] = {}
        self._evaluator, self._unfolder, self._work, self._logged = evaluator, unfolder, work, logged
        self._value_text = cache(_value_text)

    def spend(self, pairs: int) -> None:
        """Count these pairs of records against the run's limit."""
        owner, _ = self.site.name
        self._work.spend(pairs, "The question" if isinstance(owner, str) else self._rule_place)

    @cached_property
    def _rule_place(self) -> str:
        line = next(rule.line for rule in self._evaluator.policy.book.rules if rule.number == self.site.name[0])
        return f"The rule at line {line}"

    # Keys

    def keys(self, frame: Frame) -> Column:
        """Return the key of each row. Its selection is then in `found`."""
        keys = tuples_of([self._key_column(term, frame) for term in self.site.key_terms], frame.size)
        row_of = dict(zip(keys, count()))
        if new := [key for key in row_of if key not in self.found]:
            self.found.update(zip(new, self._select(new, frame.take([row_of[key] for key in new])), strict=True))
        return Column.unshared(keys) if len(row_of) == frame.size else Column.of(keys)

    def selections(self, frame: Frame) -> Column:
        return each(self.found.__getitem__, self.keys(frame))

    def _key_column(self, term: Term, frame: Frame) -> Column:
        if isinstance(term, Condition):
            return truths.as_column(self._evaluator.truths(term, frame))
        column = self._evaluator.values(term, frame)
        if datetime not in map(type, column.values):
            return column
        # One instant at two offsets is equal in Python, but is two keys.
        return each(lambda value: value.isoformat() if isinstance(value, datetime) else value, column)

    def key_text(self, key: Key) -> str:
        return f"[{','.join(map(self._value_text, key))}]"

    # Finding the members

    def _select(self, keys: list[Key], frame: Frame) -> Sequence[Selection]:
        """Return the selection of each key. The frame has one binding of the outer variables for each."""
        if self._logged is None:
            return self._members(frame, None)
        places = [place for place, key in enumerate(keys) if not any(map(is_unexamined, key))]
        logged = [self._logged(self.site.name, self.key_text(keys[place])) for place in places]
        selections: list[Selection] = [None] * len(keys)
        for place, members, own in zip(places, self._members(frame.only(places), logged), logged, strict=True):
            selections[place] = self._after_erasure(members, own)
        return selections

    def _members(self, frame: Frame, logged: list[Sequence[str] | None] | None) -> list[list[Segment]]:
        found = self._index.candidates(frame)
        if self._index.conjuncts.rest and (unfolded := self._unfolded(frame, sum(map(size_of, found)))):
            found = unfolded
            for segments, names in zip(found, logged or (), strict=False):
                # An erased record may have been all that led to a member.
                if rows := self._rows_named(names):
                    segments.append(Segment.of(rows, MIXED))
        mixed, alike = [], []
        for owner, segments in enumerate(found):
            for place, (_, _, _, truth) in enumerate(segments):
                if truth == MIXED:
                    mixed.append(owner)
                    break
                if truth == ALIKE:
                    alike.append((owner, place))
        self._try_one_of_each(frame, found, alike)
        self._try_all(frame, found, mixed)
        return list(map(self._witness_or_all, found)) if self.site.takes_witness else found

    @cached_property
    def _index(self) -> Index:
        return Index(self._evaluator, self.site.variable, self.site.settled, self.spend)

    @cached_property
    def _clause_joins(self) -> list[ClauseJoin]:
        rest = self._index.conjuncts.rest
        direct = Clause((), tuple(part for part in self.site.settled if part not in rest))
        clauses = self._unfolder.conjoined([[direct], *(self._unfolder.clauses(part, {}) for part in rest)])
        return [ClauseJoin(self._evaluator, self.site.variable, clause, self.spend) for clause in clauses]

    def _unfolded(self, frame: Frame, to_beat: int) -> list[list[Segment]] | None:
        """Return the candidates that the clauses give, if they are fewer than so many. These may overlap."""
        if to_beat <= FEW_CANDIDATES * frame.size:
            return None
        found: list[list[Segment]] = [[] for _ in range(frame.size)]
        for join in self._clause_joins:
            candidates = join.candidates(frame, most_pairs=min(to_beat, _MOST_PAIRS_ON_THE_WAY))
            if candidates is None:
                return None
            for owner, segments in candidates:
                found[owner] += [Segment(group, start, stop, MIXED) for group, start, stop, _ in segments]
        return found if sum(map(size_of, found)) < to_beat else None

    def _try_one_of_each(self, frame: Frame, found: list[list[Segment]], alike: list[tuple[int, int]]) -> None:
        """Give each of these segments, which are named by owner and place, the truth that its first record has."""
        owners, segments = [owner for owner, _ in alike], [found[owner][place] for owner, place in alike]
        results = self._settled_truths(frame, owners, [group.rows[start] for group, start, _, _ in segments])
        for (owner, place), (group, start, stop, _), truth in zip(alike, segments, results, strict=True):
            found[owner][place] = Segment(group, start, stop, truth)
        for owner in {owner for owner, truth in zip(owners, results, strict=True) if truth == FAILS}:
            found[owner] = [segment for segment in found[owner] if segment.truth != FAILS]

    def _try_all(self, frame: Frame, found: list[list[Segment]], mixed: list[int]) -> None:
        """Replace these owners' candidates with their members. They are tried in order, and a witness ends that."""
        takes_witness = self.site.takes_witness
        if not takes_witness:
            self.spend(sum(size_of(found[owner]) for owner in mixed))
        waiting = deque(mixed)
        started: deque[tuple[int, Iterator[int], int]] = deque()  # Each has the number of candidates to try next.
        while waiting or started:
            owners: list[int] = []
            rows: list[int] = []
            unfinished = []
            while (waiting or started) and len(rows) < PAIRS_PER_BATCH:
                if not started:
                    owner = waiting.popleft()
                    started.append((owner, in_order(found[owner]), _FIRST_TRIES if takes_witness else PAIRS_PER_BATCH))
                    found[owner] = []
                owner, candidates, tries = started.popleft()
                taken = list(islice(candidates, tries))
                owners += [owner] * len(taken)
                rows += taken
                if len(taken) == tries:
                    unfinished.append((owner, candidates, min(2 * tries, PAIRS_PER_BATCH)))
            if takes_witness:
                self.spend(len(rows))
            for owner, segment in grouped(owners, rows, self._settled_truths(frame, owners, rows)):
                found[owner].append(segment)
            started += (it for it in unfinished if not self.has_witness(found[it[0]]))

    def _settled_truths(self, frame: Frame, owners: list[int], rows: list[int]) -> Truths:
        """Return the truth of the settled part for each pair. A pair is dropped as soon as one conjunct fails."""
        if not rows:
            return b""
        pairs = frame.take(owners).binding(self.site.variable.name, self.table.names_at(rows))
        places: Sequence[int] = range(len(rows))
        so_far = self.table.existence_at(rows)
        for part in self._cheapest_first:
            so_far = truths.all_of([so_far, self._evaluator.truths(part, pairs)], pairs.size)
            if FAILS in so_far:
                kept = truths.not_failing(so_far)
                pairs, places = pairs.take(kept), list(map(places.__getitem__, kept))
                so_far = so_far.replace(bytes([FAILS]), b"")
        results = bytearray([FAILS]) * len(rows)
        for place, truth in zip(places, so_far, strict=True):
            results[place] = truth
        return bytes(results)

    @cached_property
    def _cheapest_first(self) -> list[Condition]:
        """Return the conjuncts with those last that the index has seen to, and the rest by what they read."""

        def cost(part: Condition) -> tuple[bool, int, int]:
            within = terms.subterms(part)
            joins = sum(isinstance(it, terms.Some | terms.Aggregate) for it in within)
            joins += sum(isinstance(it, terms.Read | terms.Holds) and not is_tabled(it.predicate) for it in within)
            return part not in self._index.conjuncts.rest, joins, len(within)

        return sorted(self.site.settled, key=cost)

    def has_witness(self, segments: Segments) -> bool:
        return self.site.takes_witness and any(segment.truth == HOLDS for segment in segments)

    def _witness_or_all(self, segments: list[Segment]) -> list[Segment]:
        """Return the first record for which the condition holds or, if there is none, all of the members."""
        holding = [segment for segment in segments if segment.truth == HOLDS]
        return [Segment.of([next(in_order(holding))], HOLDS)] if holding else segments

    # After an erasure

    def _after_erasure(self, members: list[Segment], logged: Sequence[str] | None) -> Selection:
        """Return the selection, given the members that the remaining records show, and those that the log has.

        A witness speaks for itself. Otherwise only the log can tell that no erased record was a member, and that a
        record is left out whose condition turns on something erased. To list such a one would tell of what was erased.
        """
        if self.has_witness(members):
            return members
        if logged is None or isinstance(logged, str):
            return None
        unexamined = [segment for segment in members if segment.truth & UNEXAMINED]
        if unexamined and not set(self._rows_named(logged)).isdisjoint(rows_of(unexamined)):
            return None
        return [segment for segment in members if not segment.truth & UNEXAMINED]

    def _rows_named(self, logged: Sequence[str] | None) -> list[int]:
        names = [logged] if isinstance(logged, str) else logged or ()
        return [self.table.rows[name] for name in names if name in self.table.rows]


def _value_text(value: Any) -> str:
    """Return one value or truth byte of a key, as the key's text has it."""
    if isinstance(value, str):
        return json_text(value)
    if isinstance(value, int):
        return json_text(written_key_value(truth_of(holds=value == HOLDS, fails=value == FAILS)))
    if isinstance(value, tuple) and is_whole_cents(value):
        return f'"{quick_answer_text(value)}"'
    return json_text(written_key_value(unpacked(value)))
