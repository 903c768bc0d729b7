"""Grouping the rows of a frame by how a predicate's rules come out for them.

A decision table can have thousands of rules, each of which tests a few values against constants. Those are not tried
one by one. Each value falls between two of the constants, and that gives the rules which it fails, as a bit mask.
"""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate, count
from typing import Any, Final, NamedTuple

from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Comparison, Condition, Constant, Expression, Not, conjuncts
from policy_studio.logic.values import Text, Unknown
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.vectors import by_row, conjunction, grouped, mapped
from policy_studio.reasoner.semantics.arithmetic import compare
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED, swapped

# A predicate with fewer rules than this is quicker without an index.
FEWEST_INDEXED = 12

_HALF_LINES: Final = ("<", "<=", ">", ">=")


class BoundRule(NamedTuple):
    """A rule for the atoms of a frame."""

    rule: Rule
    frame: Frame  # It binds the variables of the rule's conclusion.
    condition: Condition
    truths: bytes | None  # The rule is also limited by these, as where its conclusion names a record.


class Cases(NamedTuple):
    """The rows of a frame, grouped."""

    codes: Sequence[Any]  # Rows share a code where they are alike in all that is asked.
    examples: dict[Any, int]  # It has one row for each code.
    live: dict[Any, dict[Rule, int]]  # By code, it has the truth of each rule that can matter, in their order.


class _Masks(NamedTuple):
    """Sets of rules, with a bit for each by its position."""

    failing: int
    undecided: int


def cases_of(
    evaluator: FrameEvaluator,
    rules: Sequence[BoundRule],
    marks: Sequence[bytes],
    size: int,
    *,
    keeps_inferiors: bool = False,
) -> Cases:
    """Group the rows by their rules' truths, and by these further vectors of codes under 4.

    With `keeps_inferiors`, a rule that does not fail is live even where an earlier one overrides it.
    """
    thresholds: dict[object, _Thresholds] = {}
    truths: dict[bytes, int] = defaultdict(int)  # It has the rules whose other conjuncts have these truths.
    for position, (_, frame, condition, limit) in enumerate(rules):
        others = [] if limit is None else [limit]
        for part in conjuncts(condition):
            if len(rules) >= FEWEST_INDEXED and (subject := _tested_against_constants(part)):
                thresholds.setdefault((frame, repr(subject)), _Thresholds(subject, frame)).tests.append(
                    (position, part)
                )
            else:
                others.append(evaluator.truths(part, frame))
        if others:
            truths[conjunction(others, size)] |= 1 << position
    codes, examples = grouped([*truths, *marks, bytes(size)])
    regions = [index.regions(evaluator) for index in thresholds.values()]
    if regions:
        codes = list(zip(codes, *(region_of_row for region_of_row, _ in regions), strict=True))
        examples = dict(zip(codes, count()))

    def masks_at(row: int) -> _Masks:
        parts = [masks_of(region_of_row[row]) for region_of_row, masks_of in regions]
        parts += [_masks_for(vector[row], bits) for vector, bits in truths.items()]
        return _united(parts)

    live = cache(_Priorities(evaluator, [bound.rule for bound in rules], keeps_inferiors).live)
    by_code = {code: live(masks_at(row)) for code, row in examples.items()}
    if not regions:
        return Cases(codes, examples, by_code)
    # Many regions leave the same rules, and need not be told apart.
    alike: dict[object, Any] = {}
    first_codes = {
        code: alike.setdefault((*by_code[code].items(), *(vector[row] for vector in marks)), code)
        for code, row in examples.items()
    }
    merged = {code: examples[code] for code in alike.values()}
    return Cases(list(map(first_codes.__getitem__, codes)), merged, {code: by_code[code] for code in merged})


def _masks_for(truth: int, bits: int) -> _Masks:
    return _Masks(bits if truth == FAILS else 0, bits if truth == UNDECIDED else 0)


def _united(parts: Sequence[_Masks]) -> _Masks:
    failing = reduce(operator.or_, (part.failing for part in parts), 0)
    return _Masks(failing, reduce(operator.or_, (part.undecided for part in parts), 0) & ~failing)


class _Priorities:
    """Leaves out the rules that cannot matter."""

    def __init__(self, evaluator: FrameEvaluator, rules: Sequence[Rule], keeps_inferiors: bool) -> None:
        self._rules, self._plan = rules, evaluator.model.plan
        # A presumption asks whether its rivals hold, even where they do not apply.
        self._keeps_inferiors = keeps_inferiors or any(rule.mode == "presumption" for rule in rules)
        self._inferiors = cache(self._find_inferiors)

    def live(self, masks: _Masks) -> dict[Rule, int]:
        """Return the truth of each rule that does not fail, and is not below an earlier one that holds."""
        found = {}
        left = ~masks.failing & ((1 << len(self._rules)) - 1)
        while left:
            lowest = left & -left
            position, left = lowest.bit_length() - 1, left ^ lowest
            found[self._rules[position]] = UNDECIDED if masks.undecided & lowest else HOLDS
            if left and not masks.undecided & lowest and not self._keeps_inferiors:
                left &= ~self._inferiors(position)
        return found

    def _find_inferiors(self, position: int) -> int:
        """Return bits that, of the rules after this one, have just those below it."""
        higher = self._rules[position]
        if self._plan.is_ranked(higher.predicate) and not self._plan.strata[higher.predicate].recursive:
            return (1 << len(self._rules)) - 1
        digits = ["1" if higher.number in self._plan.superiors[rule.number] else "0" for rule in reversed(self._rules)]
        return int("".join(digits), 2)


def _tested_against_constants(part: Condition) -> Expression | None:
    """Return the value that the conjunct compares with constants, if that is all that it does."""
    test = part.condition if isinstance(part, Not) else part
    if not isinstance(test, Comparison) or test.operator not in (*_HALF_LINES, "=", "between", "one of"):
        return None
    subject, *others = test.arguments
    return subject if all(isinstance(other, Constant) and other.value is not None for other in others) else None


def _sortable(value: Any) -> Any:
    return value.casefold() if isinstance(value, Text) else value


class _Thresholds:
    """The tests of one value against constants. Region 2n + 1 is the nth constant, and region 2n is just below it."""

    def __init__(self, subject: Expression, frame: Frame) -> None:
        self._subject, self._frame = subject, frame
        self.tests: list[tuple[int, Condition]] = []  # Each comes with the position of its rule.

    def regions(self, evaluator: FrameEvaluator) -> tuple[Sequence[Any], Callable[[Any], _Masks]]:
        """Return each row's region, and a function for a region's masks. An inexact value is its own region."""
        constants = sorted({_sortable(value) for _, part in self.tests for value in _constants(part)})

        def region(known: Any) -> Any:
            if known is None or isinstance(known, Unknown):
                return known
            at = bisect_left(constants, value := _sortable(known))
            return 2 * at + 1 if at < len(constants) and constants[at] == value else 2 * at

        failing = self._failing_by_region(region, 2 * len(constants) + 1)

        def masks_of(found: Any) -> _Masks:
            if isinstance(found, int):
                return _Masks(failing[found], 0)
            return _united([_masks_for(_truth_for(part, found), 1 << position) for position, part in self.tests])

        values = evaluator.values(self._subject, self._frame)
        return by_row(mapped(region, [values]), self._frame.size), cache(masks_of)

    def _failing_by_region(self, region: Callable[[Any], int], size: int) -> list[int]:
        """Return the rules that fail in each region, by switching each one's bit where its failing starts and stops."""
        gaps: dict[int, list[range]] = defaultdict(list)
        for position, part in self.tests:
            gaps[position] += _failing_regions(part, region, size)
        switches = [0] * (size + 1)
        for position, spans in gaps.items():
            covered = 0
            for span in sorted(spans, key=lambda span: span.start):
                if (start := max(span.start, covered)) < span.stop:
                    switches[start] ^= 1 << position
                    switches[span.stop] ^= 1 << position
                    covered = span.stop
        return list(accumulate(switches, operator.xor))


def _comparison_in(part: Condition) -> Comparison:
    test = part.condition if isinstance(part, Not) else part
    assert isinstance(test, Comparison)
    return test


def _constants(part: Condition) -> list[Any]:
    return [term.value for term in _comparison_in(part).arguments[1:] if isinstance(term, Constant)]


def _truth_for(part: Condition, known: Any) -> int:
    symbol = _comparison_in(part).operator
    assert symbol != "calendar"
    truth = compare(symbol, [known, *_constants(part)])
    return swapped(truth) if isinstance(part, Not) else truth


def _failing_regions(part: Condition, region: Callable[[Any], int], size: int) -> Iterator[range]:
    symbol, points = _comparison_in(part).operator, list(map(region, _constants(part)))
    if symbol in _HALF_LINES:
        edge = points[0] + (symbol in ("<=", ">"))
        holding = [range(edge) if symbol in ("<", "<=") else range(edge, size)]
    elif symbol == "between":
        holding = [range(points[0], max(points[0], points[1] + 1))]
    else:
        holding = [range(point, point + 1) for point in sorted(set(points))]
    if isinstance(part, Not):
        yield from holding
    else:
        starts, stops = [0, *(span.stop for span in holding)], [*(span.start for span in holding), size]
        yield from map(range, starts, stops)
