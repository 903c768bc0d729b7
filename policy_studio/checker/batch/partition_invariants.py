"""The rules that the decisions of a run must keep if it was split by rows.

They are those of `run_invariants.py`, for a run that is read a partition at a time. The functions look at one
partition, and `PartitionLedger` at what only the partitions together can show. A partition holds tens of thousands of
decisions, so they stay the lists that their payloads parse to, and are read by the indexes below.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, repeat
from operator import itemgetter, not_
from typing import Final, NamedTuple

from policy_studio.checker.batch.run_invariants import OTHER_QUESTION, REPEATED, positions_in
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges

# The items of a decision's payload, which starts with the word "decision".
ID: Final = 1
QUESTION: Final = 4
ANSWER: Final = 5
PROOF: Final = 6
HEADING: Final = 7
ABOUT: Final = 8
# The items of a record's payload, which starts with the word "record".
KIND: Final = 1
NAME: Final = 2
FURTHER_FIELDS: Final = 6

_NO_DECISION: Final = "An entry is not in the form of a decision."
_NO_RECORD: Final = "It cites no record."


class BadDecision(Rejected):
    """One decision of a partition breaks a rule."""

    def __init__(self, decision: Json, problem: str) -> None:
        super().__init__(problem)
        self.id = decision[ID]


class KindDecisions(NamedTuple):
    """A partition's decisions about the records of one kind. Those about no record have the kind ""."""

    kind: str
    names: Sequence[str]  # of the records, which are the rows
    numbers: Sequence[int]  # for each row, a number that no other record of its kind has in the run
    decisions: Sequence[Json]
    rows: Sequence[int]  # for each decision, the row of the record that its proof cites
    not_due: frozenset[int] = frozenset()  # rows that were refused, or taken from an earlier run


class RowOutcome(NamedTuple):
    """An outcome of the policy that can be decided for the rows of one kind."""

    heading: str
    has_variable: bool  # Otherwise its decisions list no record.
    only_row: int | None  # if the outcome itself names its record
    questions: Sequence[str] | None  # for each row, words that are known to mean this outcome of that record


class DecidedRecords(NamedTuple):
    """The records for which a partition decides one outcome."""

    outcome: int  # its index among the policy's
    times_due: int  # how often the policy asks for it
    ids: Sequence[int]  # of the decisions
    numbers: Sequence[int]  # of their records, as in `KindDecisions`


def require_decision_form(decisions: Iterable[Json]) -> None:
    require(set(map(len, decisions)) == {1 + len(DecisionEntry._fields)}, _NO_DECISION)


def require_positions(cited: Iterable[object]) -> None:
    """Require that each decision cites its record by a position, or cites none."""
    require(set(map(type, cited)) <= {int, type(None)}, _NO_DECISION)


def require_steps(decision: Json) -> None:
    if type(decision[PROOF]) is not int:
        raise BadDecision(decision, "It is not in steps.")


def require_own_record_cited(position: int, cited: Iterable[int]) -> None:
    """Require that a proof in steps cites its decision's record, or it could not be replayed by itself."""
    require(position in cited, _NO_RECORD)


def about_logged_records(
    run: Json, records: Mapping[int, Json], decisions: Sequence[Json], cited: Sequence[int | None]
) -> KindDecisions:
    """Return those of the decisions that cite one of these records, which are of one kind and are given by position.

    `cited` has the position that each decision cites. The records must be the run's, with a name each of their own.
    """
    entries = list(records.values())
    names = list(map(itemgetter(NAME), entries))
    require(len(set(names)) == len(names), "A record stands twice.")
    numbers = _numbers_in(list(records), run["records"])
    row_at = {position: row for row, position in enumerate(records)}
    is_ours = bytes(map(row_at.__contains__, cited))
    rows = [row_at[position] for position in compress(cited, is_ours) if position is not None]
    not_due = {row for row, entry in enumerate(entries) if len(entry) > FURTHER_FIELDS and entry[-1].get("refused")}
    if earlier := run.get("earlier"):
        not_due.update(row for position, row in row_at.items() if in_ranges(position, earlier))
    return KindDecisions(entries[0][KIND], names, numbers, list(compress(decisions, is_ours)), rows, frozenset(not_due))


def _numbers_in(positions: Sequence[int], ranges: Iterable[Sequence[int]]) -> list[int]:
    """Return each position's index among all that the run's ranges hold. Reject one that they do not hold."""
    numbers: dict[int, int] = {}
    lowest, highest = min(positions), max(positions)
    before = 0
    for first, count in ranges:
        if first <= highest and lowest < first + count:
            numbers |= {
                position: before + position - first for position in positions if first <= position < first + count
            }
        before += count
    require(len(numbers) == len(positions), "It cites a record of another run.")
    return [numbers[position] for position in positions]


def about_unlogged_records(
    run: Json, kind: str, names: Sequence[str], decisions: Sequence[tuple[Json, str]]
) -> KindDecisions:
    """Return decisions that cite no record. Each comes with the name of the record that its question is about.

    That is allowed only for one of the `names` that the policy gives, in a kind of which the run has no table.
    """
    row_of = {name: row for row, name in enumerate(names)}
    for decision, name in decisions:
        if kind in run["given"] or name not in row_of:
            raise BadDecision(decision, _NO_RECORD)
    rows = [row_of[name] for _, name in decisions]
    return KindDecisions(kind, names, range(len(names)), [decision for decision, _ in decisions], rows)


def group_by_outcome(
    part: KindDecisions, outcomes: Mapping[int, RowOutcome], asks: Callable[[Json, int, int], bool]
) -> dict[int, list[int]]:
    """Return the indexes of the decisions of each outcome. Reject one that is of no outcome of its proof's record.

    A decision is known by the words of its question where it can be. For any other, `asks(decision, outcome, row)`
    has the parser say whether its question means that outcome of that record.
    """
    unmatched: dict[str, list[int]] = defaultdict(list)  # by heading
    for index, heading in enumerate(map(itemgetter(HEADING), part.decisions)):
        unmatched[heading].append(index)
    groups: dict[int, list[int]] = defaultdict(list)
    for number, outcome in outcomes.items():
        if outcome.questions is not None:
            indexes = unmatched[outcome.heading]
            fits = _fit_word_for_word(part, indexes, outcome, outcome.questions)
            groups[number] = list(compress(indexes, fits))
            unmatched[outcome.heading] = list(compress(indexes, map(not_, fits)))
    # Another version of the program may have worded a question differently.
    for index in sorted(chain.from_iterable(unmatched.values())):
        groups[_outcome_meant(part, index, outcomes, asks)].append(index)
    return {number: indexes for number, indexes in groups.items() if indexes}


def _fit_word_for_word(
    part: KindDecisions, indexes: Sequence[int], outcome: RowOutcome, questions: Sequence[str]
) -> list[bool]:
    """Say for each of these decisions whether it has the outcome's question and records, for its proof's row."""
    about = [_about(outcome, part.kind, name) for name in part.names]
    decisions = map(part.decisions.__getitem__, indexes)
    rows = map(part.rows.__getitem__, indexes)
    allowed = outcome.only_row
    return [
        decision[QUESTION] == questions[row] and decision[ABOUT] == about[row] and allowed in (None, row)
        for decision, row in zip(decisions, rows, strict=True)
    ]


def _about(outcome: RowOutcome, kind: str, name: str) -> list[list[str]]:
    """Return the records that the outcome's decision for this record must list."""
    return [[kind, name]] if outcome.has_variable else []


def _outcome_meant(
    part: KindDecisions, index: int, outcomes: Mapping[int, RowOutcome], asks: Callable[[Json, int, int], bool]
) -> int:
    decision, row = part.decisions[index], part.rows[index]
    meant = [
        number
        for number, outcome in outcomes.items()
        if outcome.only_row in (None, row) and asks(decision, number, row)
    ]
    if not meant:
        raise BadDecision(decision, OTHER_QUESTION)
    meant = [number for number in meant if decision[ABOUT] == _about(outcomes[number], part.kind, part.names[row])]
    if not meant:
        raise BadDecision(decision, "It names another record than that of its proof.")
    heading = outcomes[meant[0]].heading
    if decision[HEADING] != heading:
        raise BadDecision(decision, f"Its heading is not “{heading}”.")
    return meant[0]


def require_due(part: KindDecisions, outcome: RowOutcome, indexes: Iterable[int]) -> None:
    """Reject a decision of a refused record or of an earlier run's, unless the outcome itself names that record."""
    if not outcome.has_variable or not part.not_due:
        return
    for index in indexes:
        if (row := part.rows[index]) in part.not_due:
            problem = f"{part.names[row]} is refused, or is an earlier run's, so it gets no decision."
            raise BadDecision(part.decisions[index], problem)


def require_records(kinds: Collection[str]) -> None:
    """Require that these entries, which a run lists as its evidence and which are given by their kinds, are records."""
    require(all(kind == "record" for kind in kinds), "The evidence: something in it is no record.")


class PartitionLedger:
    """Finds what no single partition of a run can show: a record or a decision that stands twice."""

    def __init__(self) -> None:
        self._positions: dict[str, dict[str, int]] = defaultdict(dict)  # of the records so far, by kind and name
        self._times_decided: dict[int, array[int]] = {}  # by outcome, then by the record's number

    def record_faults(self, kind: str, positions: Mapping[str, int]) -> list[str]:
        """Take these records' positions, by name. Return a finding for each whose name another record has."""
        known = self._positions[kind]
        namesakes = [position for name, position in positions.items() if known.setdefault(name, position) != position]
        return [f"Entry {position} (record): its run has another of that name." for position in sorted(namesakes)]

    def decision_faults(self, decided: DecidedRecords) -> list[str]:
        """Count these decisions. Return a finding for each that is one too many."""
        times = self._times_decided.setdefault(decided.outcome, array("I"))
        times.extend(repeat(0, max(decided.numbers) + 1 - len(times)))
        faults = []
        for decision, record in zip(decided.ids, decided.numbers, strict=True):
            times[record] += 1
            if times[record] > decided.times_due:
                faults.append(f"Decision {decision}: {REPEATED}")
        return faults

    def uncited(self, run: Json, run_position: int) -> Iterator[int]:
        """Return the positions of the run's records that no partition has cited.

        One of them could contradict a record that is cited, so the checker must read these too.
        """
        is_cited = bytearray(run_position)  # A run's records come before its event.
        for known in self._positions.values():
            for position in known.values():
                is_cited[position] = 1
        return (position for position in positions_in(run["records"]) if not is_cited[position])
