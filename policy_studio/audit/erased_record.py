"""Finding the record that an erasure means, in every run of a log, and the other records that name it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import LogError
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.checker.receipts.cases import Cases, is_row_name
from policy_studio.checker.receipts.entries import in_ranges, unpacked_record
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.language.prose import listed
from policy_studio.logic.json_codec import decode_record
from policy_studio.logic.records import DAY_LIST, names_in

_NAME_IN_RUN: Final = re.compile(r"(.+) \(run ([0-9]{1,9})\)")
_MOST_SEARCHED: Final = 10_000  # names, for a suggestion


class NoSuchRecord(LogError):
    """The log holds no record of that name, or no longer."""


@dataclass(frozen=True, slots=True)
class ErasedRecord:
    """One record, with the rows that shared its id and the copies that later runs read. Those are named after it."""

    kind: str
    name: str
    given_name: str  # It also says which run's row is meant, where that is needed.
    leaves: list[Leaf]
    runs: set[int]  # those in which its own names mean it
    own_names: set[str]
    copy_names: set[str]

    def names_in(self, run: int) -> set[str]:
        """Return the names by which the run at this position means it."""
        return self.own_names | self.copy_names if run in self.runs else self.copy_names


@dataclass(slots=True)
class _Namesakes:
    """All that a log holds under one name."""

    leaves: dict[str, list[Leaf]] = field(default_factory=lambda: defaultdict(list))  # by kind
    kinds: set[str] = field(default_factory=set)  # A question or a message may be all that holds the name.


class RecordFinder:
    """Finds records by the names that a person gives them."""

    def __init__(self, log: Log, cases: Cases) -> None:
        self._log = log
        self._cases = cases
        self._run_numbers = {position: number for number, position in enumerate(log.events["run"], 1)}

    def find(self, wanted: Sequence[tuple[str | None, str]]) -> list[ErasedRecord]:
        """Find each record by its kind, if that is known, and its name. Raise LogError unless that means just one."""
        split = [self._split_name(given_name) for _, given_name in wanted]
        namesakes = self._namesakes({name for name, _ in split}) if wanted else {}
        return [
            self._record(given_name, name, home_run, self._kind(name, kind, namesakes[name].kinds), namesakes[name])
            for (kind, given_name), (name, home_run) in zip(wanted, split, strict=True)
        ]

    def naming(self, record: ErasedRecord, runs: StoredRuns) -> list[tuple[str, str]]:
        """Return the kind and name of each other record that refers to this one, by a field or by a relation."""
        own = {leaf.position for leaf in record.leaves}
        names = record.own_names | record.copy_names
        found: dict[tuple[str, str], None] = {}
        for leaf in self._log.live("record"):
            _, kind, name, *rest = leaf.data
            if leaf.position in own or kind == DAY_LIST or names.isdisjoint(strings_in(rest)):
                continue
            for position, run in self._log.events["run"].items():
                if in_ranges(leaf.position, run["records"]):
                    predicates = runs.policy(position).book.predicates
                    facts = decode_record(unpacked_record(leaf.data, run), predicates).facts
                    named = {pair for fact in facts for pair in names_in(fact, predicates.get(fact.predicate))}
                    if any((record.kind, meant) in named for meant in record.names_in(position)):
                        is_row = self._is_numbered_row(kind, name, position)
                        found[kind, self._name_in_run(name, position) if is_row else name] = None
        return list(found)

    def _record(self, given_name: str, name: str, home_run: int | None, kind: str, found: _Namesakes) -> ErasedRecord:
        own = [leaf for leaf in found.leaves[kind] if leaf.record_name == name or not _is_copy(leaf.record_name)]
        # A name such as Claim1 may be another row's in another run. These are its payloads where it was made up.
        numbered = {
            run: {leaf.payload for leaf in own if in_ranges(leaf.position, event["records"])}
            for run, event in self._log.events["run"].items()
            if self._is_numbered_row(kind, name, run)
        }
        runs = set(self._log.events["run"])
        if home_run is None:
            self._require_one_row(name, numbered)
        else:
            meant = numbered.get(home_run)
            if not meant:
                raise NoSuchRecord(f"{self._log.path} holds no {kind} named “{given_name}”.")
            own = [leaf for leaf in own if leaf.payload in meant]
            runs = {run for run, payloads in numbered.items() if payloads & meant}
        copy_names = {self._name_in_run(name, run) for run in runs & numbered.keys()}
        leaves = [*own, *(leaf for leaf in found.leaves[kind] if leaf.record_name in copy_names)]
        return ErasedRecord(kind, name, given_name, leaves, runs, {name, *(it.record_name for it in own)}, copy_names)

    def _is_numbered_row(self, kind: str, name: str, run: int) -> bool:
        return is_row_name(kind, name, self._cases.scope(run).numbered_rows.get(kind, 0))

    def _split_name(self, name: str) -> tuple[str, int | None]:
        """Return a name without its run, and that run's position. `Claim1 (run 2)` is run 2's first row of claims."""
        if parts := _NAME_IN_RUN.fullmatch(name):
            row_name, wanted = parts[1], int(parts[2])
            for position, number in self._run_numbers.items():
                rows = self._cases.scope(position).numbered_rows if number == wanted else {}
                if any(is_row_name(kind, row_name, count) for kind, count in rows.items()):
                    return row_name, position
        return name, None

    def _name_in_run(self, name: str, run: int) -> str:
        return f"{name} (run {self._run_numbers[run]})"

    def _namesakes(self, names: set[str]) -> dict[str, _Namesakes]:
        """Return, for each name, every entry that has it or is named after it. The log is read once for them all."""
        found = {name: _Namesakes() for name in names}
        for leaf in self._log.live("record"):
            _, kind, name, _, _, _, *further = leaf.data
            meant = [name]
            if _is_copy(name) or (further and further[-1].get("doubtful")):
                meant += [name[: bracket.start()] for bracket in re.finditer(r" \(", name)]
            for original in names.intersection(meant):
                found[original].leaves[kind].append(leaf)
                found[original].kinds.add(kind)
        asked_of = (leaf.as_decision.about for leaf in self._log.live("decision"))
        quoted = (leaf.data[2]["records"] for leaf in self._log.live("message"))
        for kind, name in (record for lists in (asked_of, quoted) for records in lists for record in records):
            if name in found:
                found[name].kinds.add(kind)
        return found

    def _kind(self, name: str, given: str | None, kinds: set[str]) -> str:
        if not kinds or (given is not None and given not in kinds):
            advice = "" if kinds else self._suggestion(name)
            raise NoSuchRecord(f"{self._log.path} holds no {given or 'record'} named “{name}”.{advice}")
        if given is None and len(kinds) > 1:
            raise LogError(
                f"Records of several kinds are named “{name}”: {listed(sorted(kinds))}. Say which, with --kind."
            )
        return given or min(kinds)

    def _suggestion(self, name: str) -> str:
        names: dict[str, None] = {}
        for leaf in self._log.live("record"):
            names[leaf.record_name] = None
            if len(names) >= _MOST_SEARCHED:
                return ""
        return did_you_mean(closest(name, names))

    def _require_one_row(self, name: str, numbered: dict[int, set[bytes]]) -> None:
        # A format-1 run may have had these names as real ids, and then they are one record.
        events = self._log.events["run"]
        certain = {run: payloads for run, payloads in numbered.items() if payloads and "numbered_rows" in events[run]}
        if len(set().union(*certain.values())) > 1:
            choices = listed([f"“{self._name_in_run(name, run)}”" for run in certain], "or", most=10)
            raise LogError(f"“{name}” names different rows of tables without ids. Say which: {choices}.")


class ErasedRecords:
    """The records that one erasure takes. The first is the one that was asked for."""

    def __init__(self, log: Log, records: Sequence[ErasedRecord]) -> None:
        self.records = records
        self.leaves = {leaf.position: leaf for record in records for leaf in record.leaves}
        self._named = {
            run: {(record.kind, name) for record in records for name in record.names_in(run)}
            for run in log.events["run"]
        }

    def any_among(self, records: Iterable[Sequence[str]], run: int) -> bool:
        """Return True if one of these records, which this run gives by kind and name, is erased."""
        return any((kind, name) in self._named[run] for kind, name in records)

    def named_in(self, run: int) -> set[tuple[str, str]]:
        """Return the kinds and names by which the run at this position means these records."""
        return self._named[run]


def strings_in(data: object) -> Iterator[str]:
    """Yield every string in some JSON data, but for the keys of objects."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from strings_in(item)


def _is_copy(name: str) -> bool:
    """Return True for the name that a later run gives to an earlier run's row."""
    return _NAME_IN_RUN.fullmatch(name) is not None
