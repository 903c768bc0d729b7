"""Finding the record that an erasure means, in every run of a log."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import LogError
from policy_studio.checker.receipts.cases import Cases, is_row_name
from policy_studio.checker.receipts.entries import in_ranges
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.language.printer import listed

_NAME_IN_RUN: Final = re.compile(r"(.+) \(run ([0-9]{1,9})\)")
_MOST_SEARCHED: Final = 10_000  # names, for a suggestion


class NoSuchRecord(LogError):
    """The log holds no record of that name, or no longer."""


class ErasedRecord:
    """One record, with the rows that shared its id and the copies that later runs read. Those are named after it."""

    def __init__(self, log: Log, cases: Cases, given_name: str, kind: str | None) -> None:
        """Find the record. Raise LogError if the name means none, or more than one."""
        self._log = log
        self._cases = cases
        self._run_numbers = {position: number for number, position in enumerate(log.events["run"], 1)}
        self.given_name = given_name
        self.name, home_run = self._split_name(given_name)
        self.kind, namesakes = self._find_namesakes(kind)
        own = [leaf for leaf in namesakes if leaf.record_name == self.name or not _is_copy(leaf.record_name)]
        numbered = self._numbered_rows(own)
        self.runs = set(log.events["run"])  # those in which its names mean it
        if home_run is None:
            self._require_one_row(numbered)
        else:
            meant = numbered.get(home_run)
            if not meant:
                raise NoSuchRecord(f"{log.path} holds no {self.kind} named “{given_name}”.")
            own = [leaf for leaf in own if leaf.payload in meant]
            self.runs = {run for run, payloads in numbered.items() if payloads & meant}
        self._own_names = {self.name, *(leaf.record_name for leaf in own)}
        self._copy_names = {self._name_in_run(run) for run in self.runs & numbered.keys()}
        self.leaves = [*own, *(leaf for leaf in namesakes if leaf.record_name in self._copy_names)]

    def is_among(self, records: Iterable[Sequence[str]], run: int) -> bool:
        """Return True if one of these records, which this run gives by kind and name, is the one that is erased."""
        names = (name for kind, name in records if kind == self.kind)
        return any(name in self._copy_names or (name in self._own_names and run in self.runs) for name in names)

    def _split_name(self, name: str) -> tuple[str, int | None]:
        """Return a name without its run, and that run's position. `Claim1 (run 2)` is run 2's first row of claims."""
        if parts := _NAME_IN_RUN.fullmatch(name):
            row_name, wanted = parts[1], int(parts[2])
            for position, number in self._run_numbers.items():
                rows = self._cases.scope(position).numbered_rows if number == wanted else {}
                if any(is_row_name(kind, row_name, count) for kind, count in rows.items()):
                    return row_name, position
        return name, None

    def _name_in_run(self, run: int) -> str:
        return f"{self.name} (run {self._run_numbers[run]})"

    def _find_namesakes(self, kind: str | None) -> tuple[str, list[Leaf]]:
        """Return the record's kind, and every entry of that kind that has its name or is named after it."""
        by_kind: dict[str, list[Leaf]] = defaultdict(list)
        all_names: dict[str, None] = {}
        for leaf in self._log.live("record"):
            _, its_kind, name, _, _, _, *further = leaf.data
            all_names[name] = None
            is_doubtful = bool(further and further[0].get("doubtful"))
            if name == self.name or (name.startswith(f"{self.name} (") and (is_doubtful or _is_copy(name))):
                by_kind[its_kind].append(leaf)
        asked_of = (record for leaf in self._log.live("decision") for record in leaf.as_decision.about)
        quoted = (record for leaf in self._log.live("message") for record in leaf.data[2]["records"])
        kinds = sorted({*by_kind, *(its_kind for its_kind, name in (*asked_of, *quoted) if name == self.name)})
        if not kinds or (kind is not None and kind not in kinds):
            can_suggest = not kinds and len(all_names) < _MOST_SEARCHED
            advice = did_you_mean(closest(self.name, all_names)) if can_suggest else ""
            raise NoSuchRecord(f"{self._log.path} holds no {kind or 'record'} named “{self.name}”.{advice}")
        if kind is None and len(kinds) > 1:
            raise LogError(
                f"Records of several kinds are named “{self.name}”: {listed(kinds)}. Say which, with --kind."
            )
        kind = kind or kinds[0]
        return kind, by_kind[kind]

    def _numbered_rows(self, leaves: Sequence[Leaf]) -> dict[int, set[bytes]]:
        """Return the record's payloads in each run that made its name up for a row without an id.

        A name such as Claim1 may be another row's in another run.
        """
        return {
            run: {leaf.payload for leaf in leaves if in_ranges(leaf.position, event["records"])}
            for run, event in self._log.events["run"].items()
            if is_row_name(self.kind, self.name, self._cases.scope(run).numbered_rows.get(self.kind, 0))
        }

    def _require_one_row(self, numbered: dict[int, set[bytes]]) -> None:
        # A format-1 run may have had these names as real ids, and then they are one record.
        events = self._log.events["run"]
        certain = {run: payloads for run, payloads in numbered.items() if payloads and "numbered_rows" in events[run]}
        if len(set().union(*certain.values())) > 1:
            choices = listed([f"“{self._name_in_run(run)}”" for run in certain], "or", most=10)
            raise LogError(f"“{self.name}” names different rows of tables without ids. Say which: {choices}.")


def _is_copy(name: str) -> bool:
    """Return True for the name that a later run gives to an earlier run's row."""
    return _NAME_IN_RUN.fullmatch(name) is not None
