"""The rules that the decisions of one run must keep, beyond having valid proofs.

A valid proof shows that an answer follows. It does not show that the decision is filed under the right heading and
records, or that the run decided the case only once. `run_accounts.py` checks that no record was skipped.

What the words of a question mean is for the parser to say, so that is handed in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Final, NamedTuple, TypeAlias

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.receipts.entries import DecisionEntry

About: TypeAlias = tuple[tuple[str, ...], ...]  # the kind and name of each record that a decision is about

OTHER_QUESTION: Final = "The question: its words do not mean the query that was answered."


class DueOutcome(NamedTuple):
    """An outcome of the policy, with the records that a run is to decide it for."""

    heading: str
    subjects: Sequence[Collection[str]]  # for each of its variables, the names of those records
    chosen: Collection[tuple[str, ...]] | None = None  # If a `for` or an `if` chooses, just these combinations are due.


def positions_in(ranges: Iterable[Sequence[int]]) -> Iterator[int]:
    """Yield each position in a list of ranges, which are written as [first position, count]."""
    for first, count in ranges:
        yield from range(first, first + count)


def is_run_of_questions(run: Json, decisions: Iterable[DecisionEntry]) -> bool:
    """Return True for a run of questions. Format 1 shows that only by its decisions, which then have no heading."""
    if "proofs" in run:
        return run.get("asked") is True
    return run["planned"] > 0 and all(decision.outcome == "" for decision in decisions)


def question_fault(decision: DecisionEntry, named: About) -> str | None:
    """Return what is wrong with a decision in a run of questions. `named` are the records that its question names."""
    # A question that means an outcome about a date lists that date too, so as to be the same case.
    about = tuple((kind, name) for kind, name in decision.about if kind != "date" or name not in decision.question)
    if decision.outcome != "":
        return "it has the heading of an outcome, in a run of questions."
    if about != named:
        return "it names other records than its question does."
    return None


class OutcomeLedger:
    """Takes the decisions of a run of outcomes, in any order. Each must be due, and not have been made yet."""

    def __init__(self, outcomes: Iterable[DueOutcome]) -> None:
        self._outcomes = [
            DueOutcome(heading, list(map(set, subjects)), None if chosen is None else set(chosen))
            for heading, subjects, chosen in outcomes
        ]
        self._times_decided: Counter[tuple[int, About]] = Counter()

    def fault(self, decision: DecisionEntry, asks: Callable[[int, About], bool]) -> str | None:
        """Count the decision, and return what is wrong with it.

        `asks(index, about)` says whether its question means the outcome at that index, about those records.
        """
        about = tuple(map(tuple, decision.about))
        meant = [
            index
            for index, outcome in enumerate(self._outcomes)
            if outcome.heading == decision.outcome and len(outcome.subjects) == len(about) and asks(index, about)
        ]
        if not meant:
            return "its heading is not that of an outcome that its question asks, about the records that it names."
        # A policy may ask for one outcome twice, and it is then due twice.
        times_due = sum(self._is_due(self._outcomes[index], about) for index in meant)
        self._times_decided[meant[0], about] += 1
        if not times_due:
            return "it decides a record that is refused, is an earlier run's, or is not among its run's."
        if self._times_decided[meant[0], about] > times_due:
            return "its run has already decided this outcome of this record."
        return None

    @staticmethod
    def _is_due(outcome: DueOutcome, about: About) -> bool:
        if outcome.chosen is not None:
            return tuple(name for _, name in about) in outcome.chosen
        return all(name in names for (_, name), names in zip(about, outcome.subjects, strict=True))


def refused_rows(
    entries: Sequence[Json], rows: Mapping[str, Sized]
) -> tuple[dict[str, list[str]], dict[str, set[int]]]:
    """Return, by kind, the names of some records and the rows of those that were refused.

    The entries go kind by kind, and `rows` tells how many each kind has.
    """
    names, refused, start = {}, {}, 0
    for kind, own_rows in rows.items():
        own = entries[start : start + len(own_rows)]
        start += len(own_rows)
        names[kind] = [entry[2] for entry in own]
        refused[kind] = {row for row, entry in enumerate(own) if len(entry) > 6 and entry[-1].get("refused")}
    return names, refused
