"""The records over which a variable ranges, for each row of a frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import Any, Final, NamedTuple

from policy_studio.logic.terms import Condition, Variable, conjuncts
from policy_studio.logic.values import UNKNOWN
from policy_studio.reasoner.relational import matching
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.join_keys import JoinKeys, join_keys
from policy_studio.reasoner.relational.matching import Pairs, Segments, matches, pair_count, pairs_in
from policy_studio.reasoner.relational.unfolding import Conjunction, StatedTuples, Unfolding
from policy_studio.reasoner.relational.vectors import Same, conjunction, picked
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED

# These translate the truths UNDECIDED, HOLDS and FAILS.
NOT_FAILING: Final = bytes([1, 1, 0]).ljust(256)
_NEVER_HOLDING: Final = bytes([UNDECIDED, UNDECIDED, FAILS]).ljust(256)

# A `there is` first tries so many candidates for each row, and then so many times more in each round.
_FIRST_TRIED: Final = 4


class Choices(NamedTuple):
    """Some choices of a record for each row of a frame."""

    owners: Sequence[int]  # These are the rows, in order.
    frame: Frame  # It has a row for each choice.
    certainty: bytes  # It has HOLDS where the record surely exists, and otherwise UNDECIDED.
    is_anonymous: bool = False


class Selector:
    """Joins frames with tables. It keeps what it works out about each condition, and so keeps the condition too."""

    def __init__(self, evaluator: FrameEvaluator) -> None:
        self._evaluator = evaluator
        self._facts = evaluator.model.facts
        self._unfolding = Unfolding(self._facts)
        self._keys: dict[object, tuple[JoinKeys, object]] = {}
        self._conjunctions: dict[tuple[int, Variable], tuple[list[Conjunction], object]] = {}
        self._tuples: dict[StatedTuples, Frame] = {}

    def candidates(self, variable: Variable, condition: Condition, frame: Frame) -> list[Segments]:
        """Return matches that hold each record once for every row where the condition may not fail for it."""
        table = self._evaluator.table_frame(variable)
        found = self._matches(conjuncts(condition), table, frame)
        untested = pair_count([segments for segments in found if segments.truth is None])
        if untested <= matching.FEW_PAIRS_EACH * (table.size + frame.size):
            return found
        if (id(condition), variable) not in self._conjunctions:
            self._conjunctions[id(condition), variable] = self._unfolding.conjunctions(condition, variable), condition
        unfolded, _ = self._conjunctions[id(condition), variable]
        if unfolded == [Conjunction((), conjuncts(condition))]:
            return found
        pairs: set[int] = set()  # Each is a row's number and a record's, as two digits of one number.
        for scans, parts in unfolded:
            for owners, members in self._chained(table, list(map(self._scanned, scans)), parts, frame):
                pairs.update([owner * table.size + member for owner, member in zip(owners, members, strict=True)])
                if len(pairs) >= untested:
                    return found
        return [_as_segments(sorted(pairs), table.size, frame.size)]

    def _matches(self, parts: Sequence[Condition], inner: Frame, frame: Frame) -> list[Segments]:
        key = tuple(map(id, parts)), inner.variables
        if key not in self._keys:
            self._keys[key] = join_keys(parts, inner.variables), parts
        keys, _ = self._keys[key]
        return matches(self._evaluator, keys, inner, frame)

    def _chained(
        self, table: Frame, scans: list[Frame], parts: Sequence[Condition], frame: Frame
    ) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
        """Yield rows of the frame with rows of the table, joining first whichever scan makes the fewest pairs."""

        def ready(scan: Frame) -> list[Condition]:
            bound = frame.variables | scan.variables
            return [part for part in parts if self._evaluator.free_names(part) <= bound]

        options = [(scan, self._matches(ready(scan), scan, frame)) for scan in (table, *scans)]
        scan, found = min(options, key=lambda option: pair_count(option[1]))
        used = set(map(id, ready(scan)))
        rest = [part for part in parts if id(part) not in used]
        for pairs in (pairs for segments in found for pairs in pairs_in(self._evaluator, segments)):
            if scan is table:
                yield pairs.owners, pairs.members
                continue
            wider = frame.paired(pairs.owners, scan, pairs.members)
            for rows, members in self._chained(table, [it for it in scans if it is not scan], rest, wider):
                yield picked(pairs.owners, rows), members

    def _scanned(self, scan: Variable | StatedTuples) -> Frame:
        if isinstance(scan, Variable):
            return self._evaluator.table_frame(scan)
        if scan not in self._tuples:
            facts, key = self._facts, scan.predicate
            rows: list[Sequence[Any]] = [names for names, stated in facts.by_predicate[key].items() if True in stated]
            if facts.plan.is_pure_input(key):  # A subject whose pairs are not all listed may have any.
                rows += [(subject, *[UNKNOWN] * (len(scan.variables) - 1)) for subject in facts.unsettled(key)]
            columns = {variable.name: [row[at] for row in rows] for at, variable in enumerate(scan.variables)}
            self._tuples[scan] = Frame(len(rows), columns)
        return self._tuples[scan]

    def tested(self, variable: Variable, condition: Condition, frame: Frame, pairs: Pairs) -> tuple[Frame, bytes]:
        """Return the frame of the pairs, and the condition's truth for each. A doubtful record never meets it."""
        paired = frame.paired(pairs.owners, self._evaluator.table_frame(variable), pairs.members)
        truths = self._evaluator.truths(condition, paired)
        return paired, conjunction([truths, self._certainty(variable, pairs.members)], paired.size)

    def _certainty(self, variable: Variable, members: Sequence[int]) -> bytes:
        rows = self._facts.names[variable.kind]
        doubtful = {rows[name] for kind, name in self._facts.doubtful if kind == variable.kind}
        if not doubtful:
            return bytes([HOLDS]) * len(members)
        return bytes([UNDECIDED if member in doubtful else HOLDS for member in members])

    def anonymous(self, variable: Variable, frame: Frame) -> Frame | None:
        """Return the frame with the variable bound to the anonymous individual, unless its kind is complete."""
        return None if self._facts.complete(variable.kind) else frame.with_bindings({variable.name: Same(UNKNOWN)})

    def exists(self, variable: Variable, condition: Condition, frame: Frame) -> bytes:
        """Return the truth of there being a record that meets the condition, for each row."""
        truths = bytearray([FAILS]) * frame.size
        if anonymous := self.anonymous(variable, frame):
            truths[:] = self._evaluator.truths(condition, anonymous).translate(_NEVER_HOLDING)

        def note(owners: Sequence[int], marks: Sequence[Any], truth: int) -> None:
            for owner in compress(owners, marks):
                if truths[owner] != HOLDS:
                    truths[owner] = truth

        for segments in self.candidates(variable, condition, frame):
            if segments.truth is not None:
                note(segments.owners, list(map(int.__lt__, segments.starts, segments.stops)), segments.truth)
                continue
            # A row drops out once it has the best truth that it could get, as most rows with many candidates soon do.
            width, final = _FIRST_TRIED, (HOLDS,) if segments.can_hold else (HOLDS, UNDECIDED)
            while (segments := _still_open(segments, truths, final)).owners:
                cuts = [min(start + width, stop) for start, stop in zip(segments.starts, segments.stops, strict=True)]
                for pairs in pairs_in(self._evaluator, segments._replace(stops=cuts)):
                    _, found = self.tested(variable, condition, frame, pairs)
                    for truth in (UNDECIDED, HOLDS):
                        note(pairs.owners, marks_of(found, truth), truth)
                segments, width = segments._replace(starts=cuts), width * _FIRST_TRIED
        return bytes(truths)

    def members(self, variable: Variable, condition: Condition, frame: Frame) -> tuple[list[int], list[int]]:
        """Return the pairs of a row and a record's row for which the condition does not fail, in order."""
        found: list[tuple[int, int]] = []
        for segments in self.candidates(variable, condition, frame):
            for pairs in pairs_in(self._evaluator, segments):
                both = zip(pairs.owners, pairs.members, strict=True)
                if segments.truth is None:
                    _, truths = self.tested(variable, condition, frame, pairs)
                    found += compress(both, truths.translate(NOT_FAILING))
                else:
                    found += both
        found.sort()
        return [owner for owner, _ in found], [member for _, member in found]

    def choices(self, variable: Variable, condition: Condition, frame: Frame) -> list[Choices]:
        """Return each row's members, and then the anonymous individual if there is one."""
        owners, members = self.members(variable, condition, frame)
        paired = frame.paired(owners, self._evaluator.table_frame(variable), members)
        found = [Choices(owners, paired, self._certainty(variable, members))]
        if anonymous := self.anonymous(variable, frame):
            found.append(Choices(range(frame.size), anonymous, bytes([UNDECIDED]) * frame.size, is_anonymous=True))
        return [choices for choices in found if choices.owners]


def _still_open(segments: Segments, truths: bytearray, final: tuple[int, ...]) -> Segments:
    """Return the segments that are not empty, and whose rows do not yet have a final truth."""
    ends = zip(segments.owners, segments.starts, segments.stops, strict=True)
    return segments.where([start < stop and truths[owner] not in final for owner, start, stop in ends])


def marks_of(truths: bytes, wanted: int) -> bytes:
    """Return 1 for each row that has the wanted truth, and 0 for each other."""
    return truths.translate(bytes(truth == wanted for truth in (UNDECIDED, HOLDS, FAILS)).ljust(256))


def _as_segments(pairs: list[int], record_count: int, row_count: int) -> Segments:
    sizes = [0] * row_count
    for pair in pairs:
        sizes[pair // record_count] += 1
    ends = [0, *accumulate(sizes)]
    return Segments(range(row_count), ends[:-1], ends[1:], [pair % record_count for pair in pairs], None)
