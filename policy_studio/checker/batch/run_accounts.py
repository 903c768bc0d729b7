"""Checking that a run's counts of rows are those of its records, and that it planned every decision that is due.

`run_invariants.py` shows that each decision is due and that none is repeated, and `event_invariants.py` shows that a
finished run made as many as it planned. Together with this, a finished run skipped nothing.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.run_invariants import DueOutcome
from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges

_DAY_LIST: Final = "list of days"
_MOST_NAMED: Final = 5

# A table's label, and what it holds: a kind, a relation's predicate or a list of days.
_TableKey: TypeAlias = tuple[str, str]


class OutcomeScope(NamedTuple):
    """Which records an outcome of the policy is to be decided for."""

    heading: str
    kinds: Sequence[str]  # of its variables
    # In plain sentences a condition picks the records for the first variable. This returns their names.
    pick: Callable[[], Collection[str]] | None = None
    may_read_others: bool = False  # Which records it is due for may turn on other records.
    chosen: Collection[tuple[str, ...]] | None = None  # the subjects, if a `for` or an `if` chooses them


class RunAccounts:
    """What a run's records come to, table by table, beside what its events claim."""

    def __init__(
        self, run: Json, end: Json | None, records: Iterable[tuple[int, Json]], named: Mapping[str, Collection[str]]
    ) -> None:
        """Count a run's records. Each is a position with its entry, which is None if it was erased.

        `run` and `end` are the run's events, and `named` gives, by kind, the records that its policy names.
        """
        self._run = run
        self._named = named
        # A run counts its rows at its end, and a program may hand it records that come from no file.
        self._counts_rows = bool(end and (end["tables"] or run["files"]))
        self._claimed_accepted: Counter[_TableKey] = Counter()
        self._claimed_refused: Counter[_TableKey] = Counter()
        if end:
            for label, holds, _, accepted, refused in end["tables"]:
                self._claimed_accepted[label, holds] += accepted
                self._claimed_refused[label, holds] += refused
        self._own_files = {label for label, _ in (*run["files"], *self._claimed_accepted)}

        self._due: dict[str, list[str]] = defaultdict(list)  # by kind, the records that are to be decided
        self._accepted: Counter[_TableKey] = Counter()
        self._refused: Counter[_TableKey] = Counter()
        self._fact_rows: Counter[_TableKey] = Counter()  # rows of relations and of lists of days
        self._typed: set[str] = set()  # predicates of which a fact was typed
        self._own_erased = 0
        self._any_erased = False  # be it the run's own record or an earlier run's
        self._falsely_earlier = False
        earlier = run.get("earlier", ())
        for position, entry in records:
            self._count(entry, is_earlier=bool(earlier) and in_ranges(position, earlier))

    def _count(self, entry: Json, *, is_earlier: bool) -> None:
        if entry is None:
            self._any_erased = True
            if not is_earlier:
                self._own_erased += 1
            return
        # Every record of a log passes through here, and indexing is quicker than unpacking.
        kind, name, source = entry[1], entry[2], entry[3]
        label, unit = ("", "") if source is None else self._run["sources"][source]
        for fact in (fact for piece in entry[6:] for fact in piece.get("facts", ())):
            fact_label, fact_unit, _ = fact.get("source", (label, unit, 0))
            predicate = name if kind == _DAY_LIST else fact["statement"][0]
            if fact_unit == "row":
                self._fact_rows[fact_label, predicate] += 1
            elif fact_unit == "typed":
                self._typed.add(predicate)
        if is_earlier:
            self._falsely_earlier |= label in self._own_files
            return
        is_refused = len(entry) > 6 and entry[-1].get("refused")
        if not is_refused:
            self._due[kind].append(name)
        if unit == "row" and kind != _DAY_LIST:
            rows = self._refused if is_refused else self._accepted
            rows[label, kind] += 1

    def row_faults(
        self, kinds: Collection[str], messages: Callable[[], Iterable[Json]], *, is_first_run: bool
    ) -> Iterator[str]:
        """Compare the rows that the run says it read with the records and facts that it holds.

        `kinds` are the policy's, and `messages` returns the run's messages, with None for each that was erased.
        """
        reads_earlier = self._run.get("earlier_choice") == "use" and not is_first_run
        if self._falsely_earlier or (self._run.get("earlier") and not reads_earlier):
            yield "it passes records off as those of an earlier run."
        if not self._counts_rows:
            return
        spare_erased = self._own_erased  # An erased record accounts for one row, in one table.
        for table in dict.fromkeys([*self._claimed_accepted, *self._accepted, *self._refused]):
            label, holds = table
            if reads_earlier and label not in self._own_files:
                continue
            claimed = self._claimed_accepted[table]
            if holds in kinds:
                yield from self._refused_row_faults(table, messages)
                held = self._accepted[table]
                most = held + spare_erased
                spare_erased = max(0, spare_erased - max(0, claimed - held))
            else:
                held = self._fact_rows[table]
                # An erased record takes any number of pairs with it, and a typed pair replaces every row that gave it.
                may_lack_rows = holds in self._typed or (self._any_erased and holds not in self._due[_DAY_LIST])
                most = claimed if may_lack_rows else held
            if not held <= claimed <= most:
                yield f"it counts {_counted(claimed, 'accepted row')} in {label}, but holds {held:,}."

    def _refused_row_faults(self, table: _TableKey, messages: Callable[[], Iterable[Json]]) -> Iterator[str]:
        """Check that each refused row left a refused record or, if it had no name, a message. Either may be erased."""
        label, _ = table
        claimed, held = self._claimed_refused[table], self._refused[table]
        if claimed == held:
            return
        if claimed < held or claimed > held + self._own_erased + _unnamed_rows(label, messages()):
            yield f"it counts {_counted(claimed, 'refused row')} in {label}, but holds {held:,}."

    def due(self, outcome: OutcomeScope) -> DueOutcome:
        """Return the outcome with the records that the run is to decide it for."""
        subjects = [
            self._due[kind] if kind in self._run["given"] else self._named.get(kind, ()) for kind in outcome.kinds
        ]
        if outcome.pick and subjects and not self._picked_by_erased_facts(outcome):
            picked = set(outcome.pick())
            subjects[0] = [name for name in subjects[0] if name in picked]
        return DueOutcome(outcome.heading, subjects, outcome.chosen)

    def _picked_by_erased_facts(self, outcome: OutcomeScope) -> bool:
        """Return True if rules pick the outcome's records, and may have read a record that is now erased."""
        return self._any_erased and outcome.may_read_others

    def plan_faults(self, outcomes: Iterable[OutcomeScope], decisions: Iterable[DecisionEntry]) -> Iterator[str]:
        """Compare the number of decisions that a run of outcomes planned with the number that its records call for.

        The run's decisions are read only if it skipped some, in order to name those.
        """
        countable = [outcome for outcome in outcomes if not self._picked_by_erased_facts(outcome)]
        due = [self.due(outcome) for outcome in countable]
        erased_rows = self._erased_rows()
        least = 0
        for outcome, (_, subjects, chosen) in zip(countable, due, strict=True):
            if chosen is not None:
                least += len(chosen)
                continue
            # An erased row was due as well, unless a condition may have passed over it.
            erased = [0 if outcome.pick else erased_rows[kind] for kind in outcome.kinds]
            least += math.prod(len(names) + more for names, more in zip(subjects, erased, strict=True))
        planned = self._run["planned"]
        fault = f"its records call for {_counted(least, 'decision')}, but it planned {planned:,}."
        if planned < least:
            if skipped := list(islice(_undecided(due, decisions), _MOST_NAMED)):
                others = ", among others" if least - planned > _MOST_NAMED else ""
                fault += f" It skips {_listed(skipped)}{others}."
            yield fault
        elif planned > least and not self._any_erased:
            yield fault

    def _erased_rows(self) -> Counter[str]:
        """Return, by kind, how many accepted rows have lost their records to an erasure."""
        rows: Counter[str] = Counter()
        if self._own_erased:
            for (label, holds), claimed in self._claimed_accepted.items():
                rows[holds] += max(0, claimed - self._accepted[label, holds])
        return rows


def _unnamed_rows(label: str, messages: Iterable[Json]) -> int:
    """Count the messages that may be about a refused row of this table which left no record."""
    return sum(
        message is None or (message["severity"], message["file"], message["records"]) == ("error", label, [])
        for message in messages
    )


def _undecided(outcomes: Iterable[DueOutcome], decisions: Iterable[DecisionEntry]) -> Iterator[str]:
    """Name each case that is due and has no decision."""
    decided = {(decision.outcome, *(name for _, name in decision.about)) for decision in decisions}
    for heading, subjects, chosen in outcomes:
        for names in product(*subjects) if chosen is None else chosen:
            if (heading, *names) not in decided:
                yield f"“{heading}” for {_listed(names)}" if names else f"“{heading}”"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _listed(parts: Sequence[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last
