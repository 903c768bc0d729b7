"""Which logged decisions are of one case, and which answer stands for a case.

The log's readers and the receipt checker both use these rules. The log's view `decisions` states them again in SQL.
"""

from __future__ import annotations

import re
import string
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.receipts.entries import DecisionEntry

# These are the details of a log's events, by kind and then by position. A receipt has only some of them.
Events: TypeAlias = Mapping[str, Mapping[int, Json]]
Records: TypeAlias = tuple[tuple[str, str], ...]

# SQLite lowers only ASCII letters, and the view must agree with this module.
_PLAIN_SPELLING: Final = str.maketrans(string.ascii_uppercase, string.ascii_lowercase, '"?')


class Case(NamedTuple):
    """Decisions with equal cases answer one question about the same records under one policy."""

    scope: str | int  # This is the policy or, if a record has no id of its own, the run's position.
    records: Records
    question: str


class Ruling(NamedTuple):
    """What stands for a case. An override is given by its position in the log."""

    decision: int  # This is the id of the case's latest decision.
    answer: Json  # It is None if an erasure took the decision or the override that gave it.
    override: int | None = None  # This is the override that gives the answer.
    lapsed: int | None = None  # This is the last override, if it was made against another answer than the policy's now.


def records_of(about: Iterable[Sequence[str]]) -> Records:
    return tuple((kind, name) for kind, name in about)


def is_row_name(kind: str, name: str, rows: int = sys.maxsize) -> bool:
    """Return whether a table without ids, of so many rows, would give a record this name: `Claim1`, `Claim2`, …"""
    found = _row_name_pattern(kind).fullmatch(name)
    return found is not None and int(found[1]) <= rows


@lru_cache(maxsize=256)
def _row_name_pattern(kind: str) -> re.Pattern[str]:
    title = "".join(word.capitalize() for word in kind.replace("-", " ").split())
    return re.compile(re.escape(title) + "([1-9][0-9]{0,17})")


class Lineage:
    """Versions are one policy if they were logged under one file name, or are joined by a chain of such versions."""

    def __init__(self, events: Events) -> None:
        # Versions and file names are the nodes of a graph. Each edge has the position of an event that joins the two.
        self._edges: dict[str, dict[str, int]] = defaultdict(dict)
        # Runs come first, so that a receipt need not disclose the text of a version where a run will do.
        for kind, field in (("run", "policy"), ("policy", "sha256")):
            for position, event in events.get(kind, {}).items():
                if event.get("name"):
                    version, name = event[field], f"file {event['name']}"
                    self._edges[version].setdefault(name, position)
                    self._edges[name].setdefault(version, position)
        self._policies: dict[str, str] = {}

    def policy_of(self, version: str) -> str:
        """Return a key that is equal for all versions of one policy."""
        if version not in self._policies:
            self._policies |= dict.fromkeys(self._paths_from(version), version)
        return self._policies[version]

    def links(self, version: str, other: str) -> list[int]:
        """Return the positions of the events that show two versions to be of one policy."""
        return self._paths_from(version)[other] if other != version else []

    def _paths_from(self, version: str) -> dict[str, list[int]]:
        """Return, for each node that the version reaches, the positions of the events on a shortest way to it."""
        paths: dict[str, list[int]] = {version: []}
        waiting = deque([version])
        while waiting:
            node = waiting.popleft()
            for neighbour, position in self._edges[node].items():
                if neighbour not in paths:
                    paths[neighbour] = [*paths[node], position]
                    waiting.append(neighbour)
        return paths


class Scope(NamedTuple):
    """What a run contributes to the cases of its decisions."""

    run: int
    policy: str
    numbered_rows: Mapping[str, int]  # This says, by kind, how many records are named after their rows.

    def case(self, question: str, about: Iterable[Sequence[str]]) -> Case:
        """Return the case of a decision of this run."""
        records = records_of(about)
        numbered = any(is_row_name(kind, name, self.numbered_rows.get(kind, 0)) for kind, name in records)
        # One outcome is asked as `Is C1 late?` or as `Is the claim "C1" late?`, as the version and the name require.
        for kind, _ in records[:2]:
            question = question.replace(f"the {kind} ", "")
        return Case(self.run if numbered else self.policy, records, question.translate(_PLAIN_SPELLING))


class Cases:
    """The cases of a log's decisions, and their standing answers."""

    def __init__(self, events: Events) -> None:
        self.lineage = Lineage(events)
        self._ends = {end["run"]: position for position, end in events.get("run end", {}).items()}
        self.overrides: dict[int, list[int]] = defaultdict(list)  # These are positions, by the decision's id.
        for position, override in sorted(events.get("override", {}).items()):
            self.overrides[override["decision"]].append(position)
        # The key is the id of the latest decision that an erasure left of a case. The value is the erasure's position,
        # and the id that was the case's latest before it.
        self.unsettled = {
            left: (position, latest)
            for position, erasure in sorted(events.get("erasure", {}).items())
            for left, latest in erasure.get("unsettled", ())
        }
        self._events = events
        self._scopes: dict[int, Scope] = {}

    def scope(self, run: int) -> Scope:
        if run not in self._scopes:
            start = self._events["run"][run]
            self._scopes[run] = Scope(run, self.lineage.policy_of(start["policy"]), self._numbered_rows(run, start))
        return self._scopes[run]

    def _numbered_rows(self, run: int, start: Json) -> Mapping[str, int]:
        """Return how many records of each kind the run named after their rows.

        A format-1 run does not say which of its tables had no ids, so any of them is taken to have had none.
        """
        if "numbered_rows" in start:
            return dict(start["numbered_rows"])
        if run not in self._ends:
            return dict.fromkeys(start["given"], sys.maxsize)
        rows: Counter[str] = Counter()
        for _, kind, rows_received, _, _ in self._events["run end"][self._ends[run]]["tables"]:
            rows[kind] += rows_received
        return rows

    def case_of(self, decision: DecisionEntry) -> Case:
        return self.scope(decision.run).case(decision.question, decision.about)

    def links(self, one: DecisionEntry, other: DecisionEntry) -> set[int]:
        """Return the positions of the events that show two decisions to be of one case."""
        starts = self._events["run"]
        positions = {one.run, other.run, *self.lineage.links(starts[one.run]["policy"], starts[other.run]["policy"])}
        if any(is_row_name(kind, name) for kind, name in one.about):
            # Only the end of a format-1 run shows that it had too few rows to have given such a name.
            positions |= {self._ends[run] for run in (one.run, other.run) if run in self._ends}
        return positions

    def ruling(self, decisions: Sequence[DecisionEntry]) -> Ruling:
        """Return what stands for a case, given its decisions in order. Only the last and the overridden ones matter."""
        latest = decisions[-1]
        overridden = next((decision for decision in reversed(decisions) if self.overrides.get(decision.id)), None)
        override = self.overrides[overridden.id][-1] if overridden else 0
        erasure, latest_before_erasure = self.unsettled.get(latest.id, (0, 0))
        if erasure > override:
            return Ruling(latest_before_erasure, None)
        if overridden is None:
            return Ruling(latest.id, latest.answer)
        if overridden.answer != latest.answer:
            return Ruling(latest.id, latest.answer, lapsed=override)
        return Ruling(latest.id, self._events["override"][override]["answer"], override)
