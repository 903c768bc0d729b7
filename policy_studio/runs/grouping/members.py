"""The members of a variable's selection for each row of a frame, as the set checker found them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Final

from policy_studio.logic.json_codec import key_text
from policy_studio.logic.terms import DATE_KIND, Condition, Expression, Variable
from policy_studio.logic.values import UNKNOWN
from policy_studio.reasoner.model import Model
from policy_studio.reasoner.relational.evaluator import SetEvaluator
from policy_studio.reasoner.relational.frames import Frame
from policy_studio.reasoner.relational.keys import BLANK, BOUNDED, distinct_rows, exactness
from policy_studio.reasoner.relational.vectors import by_row, mapped, picked, taken
from policy_studio.reasoner.semantics.truth import HOLDS
from policy_studio.reasoner.sites import Site, outer_terms
from policy_studio.runs.grouping.cohort import Unshared

_BATCH_ROWS: Final = 500
_MOST_SELECTIONS_KEPT: Final = 256


class Members:
    """Looks selections up by their keys, which the set reasoner works out."""

    def __init__(self, evaluator: SetEvaluator, keyed: Model) -> None:
        """`keyed` proves on demand, and so has the selections."""
        assert keyed.selection_source is not None
        self._evaluator = evaluator
        self._keyed = keyed
        self._source = keyed.selection_source

    def _site(self, variable: Variable, condition: Condition) -> Site:
        if variable.kind == DATE_KIND:  # A range has no selection, and two rows seldom have days that are alike.
            raise Unshared
        site = self._keyed.site_of(variable, condition)
        assert site is not None
        return site

    def of(self, variable: Variable, condition: Condition, frame: Frame) -> Iterator[Sequence[str]]:
        """Return each row's members, or the one witness among them.

        Together they may be far more than the records, so each row's are fetched only when it is reached.
        """
        site = self._site(variable, condition)
        keys = [
            mapped(lambda truth: truth == HOLDS if truth else UNKNOWN, [self._evaluator.truths(term, frame)])
            if isinstance(term, Condition)
            else self._evaluator.values(term, frame)
            for term in site.key_terms
        ]
        examples, groups = distinct_rows(keys, frame.size)
        columns = [by_row(taken(key, examples), len(examples)) for key in keys]
        texts = list(map(key_text, zip(*columns, strict=True) if columns else [()]))

        @lru_cache(_MOST_SELECTIONS_KEPT)
        def selected(group: int) -> Sequence[str]:
            members = self._source(site.name, texts[group])
            assert members is not None, "The set checker asks whatever a proof can evaluate."
            return members

        return map(selected, groups)

    def open_ones(
        self, variable: Variable, condition: Condition, amount: Expression | None, frame: Frame, most: int
    ) -> list[Sequence[str]]:
        """Return up to so many of the members that leave each row's total unknown, or its `there is` undecided."""
        if self._site(variable, condition).settled is condition and amount is None:  # None of them fails, or holds.
            return [names[:most] for names in self.of(variable, condition, frame)]
        outer = outer_terms(variable, [condition] if amount is None else [condition, amount])
        examples, groups = distinct_rows([self._evaluator.vector(term, frame) for term in outer], frame.size)
        distinct = frame.subset(examples)
        members = enumerate(self.of(variable, condition, distinct))
        found: list[list[str]] = [[] for _ in examples]
        while unfinished := list(islice(members, _BATCH_ROWS)):
            start, stop = 0, 2 * most
            while unfinished:
                pairs = [(row, name) for row, names in unfinished for name in names[start:stop]]
                for row, name in self._open_pairs(variable, condition, amount, distinct, pairs):
                    found[row].append(name)
                unfinished = [(row, names) for row, names in unfinished if len(names) > stop and len(found[row]) < most]
                start, stop = stop, stop + min(stop, _BATCH_ROWS)
        return picked([names[:most] for names in found], groups)

    def _open_pairs(
        self,
        variable: Variable,
        condition: Condition,
        amount: Expression | None,
        frame: Frame,
        pairs: Sequence[tuple[int, str]],
    ) -> Iterator[tuple[int, str]]:
        """Yield each row with its member, where that is undecided or doubtful, or counts with an unknown amount."""
        evaluator, facts = self._evaluator, self._keyed.facts
        rows = facts.names[variable.kind]
        members = [rows[name] for _, name in pairs]
        paired = frame.paired([row for row, _ in pairs], evaluator.table_frame(variable), members)
        amounts = exactness(evaluator.values(amount, paired), paired.size) if amount else bytes(paired.size)
        for pair, truth, known in zip(pairs, evaluator.truths(condition, paired), amounts, strict=True):
            if not truth or (
                truth == HOLDS and (known in (BLANK, BOUNDED) or (variable.kind, pair[1]) in facts.doubtful)
            ):
                yield pair
