"""Gathering facts from any source into records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Final

from policy_studio.evidence.model import DataProblem
from policy_studio.language.english import listed, name_text
from policy_studio.language.inflection import plural
from policy_studio.logic.records import DAY_LIST, Evidence, Fact, Record, Source, names_in
from policy_studio.logic.rules import Example, Rulebook

_MOST_NAMED: Final = 10


@dataclass(slots=True)
class OpenRecord:
    facts: list[Fact] = field(default_factory=list)
    source: Source | None = None
    unreadable: frozenset[str] = frozenset()  # its bad cells, and the relations in which one of its rows is bad
    refused: bool = False
    doubtful: bool = False


class Assembly:
    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.records: dict[str, dict[str, OpenRecord]] = defaultdict(dict)
        self.complete_kinds: set[str] = set(book.closed_kinds)
        self.incomplete_kinds: set[str] = set(book.open_kinds)
        self.complete_relations: set[str] = set()
        self.unreadable_relations: set[str] = set()  # a row's subject could not be read, so it may be anyone's
        self.problems: list[DataProblem] = []
        self._referred: dict[str, dict[str, None]] = defaultdict(dict)

    def record(self, kind: str, name: str, source: Source | None = None) -> OpenRecord:
        """With a source the record is listed there. Without, it is only referred to."""
        record = self.records[kind].get(name) or self.records[kind].setdefault(name, OpenRecord())
        record.source = record.source or source
        return record

    def refer(self, kind: str, names: Iterable[str]) -> None:
        """Those that nothing has listed by the end become records whose fields are unknown."""
        self._referred[kind].update(dict.fromkeys(names))

    def add_fact(self, fact: Fact, *, lists_subject: bool = False) -> None:
        if fact.wording in self.book.days:
            self.record(DAY_LIST, fact.wording, fact.source).facts.append(fact)
            return
        (kind, name), *others = names_in(fact, self.book.wordings.get(fact.wording))
        self.record(kind, name, fact.source if lists_subject else None).facts.append(fact)
        for kind, name in others:
            self.record(kind, name)

    def add_sentences(self, facts: Iterable[Fact], listed_records: Iterable[tuple[str, str, Source]]) -> None:
        for kind, name, source in listed_records:
            self.record(kind, name, source)
        for fact in facts:
            self.add_fact(fact, lists_subject=True)

    def finish(self) -> Evidence:
        book = self.book
        for key in self.complete_relations | self.unreadable_relations:
            self.records.setdefault(book.wordings[key].places[0], {})
        for kind, names in self._referred.items():
            for name in names:
                self.record(kind, name)
        self._report_unlisted()
        for kind, records in self.records.items():
            for name in book.days if kind == DAY_LIST else book.names.get(kind, ()):
                records.setdefault(name, OpenRecord())
        finished = {kind: dict(self._finished(kind)) for kind in self.records}
        return Evidence(finished, frozenset(self.complete_kinds - self.incomplete_kinds))

    def _finished(self, kind: str) -> Iterator[tuple[str, Record]]:
        def own(relations: set[str]) -> frozenset[str]:
            return frozenset(key for key in relations if self.book.wordings[key].places[0] == kind)

        for_all, complete = own(self.unreadable_relations), own(self.complete_relations - self.unreadable_relations)
        for name, record in self.records[kind].items():
            bad = record.unreadable
            yield name, Record(
                kind, name, tuple(record.facts), record.source, complete - bad if bad else complete,
                for_all | bad if bad else for_all, record.refused, record.doubtful,
            )  # fmt: skip

    def _report_unlisted(self) -> None:
        for kind, records in self.records.items() if not self.book.plain else ():
            known = set(self.book.names.get(kind, ()))
            if unlisted := [name for name, record in records.items() if record.source is None and name not in known]:
                names = listed([name_text(name) for name in unlisted], most=_MOST_NAMED)
                message = (
                    f"{names} {'is' if len(unlisted) == 1 else 'are'} referred to, but not listed among the "
                    f"{plural(kind)}. Such a record counts, and all of its fields are unknown."
                )
                quoted = tuple((kind, name) for name in unlisted[: _MOST_NAMED + 1])
                self.problems.append(DataProblem("warning", message, records=quoted))


def example_evidence(book: Rulebook, example: Example) -> Evidence:
    """In an example every kind is complete, and an optional field that it leaves out is none."""
    assembly = Assembly(book)
    source = Source("", "line", example.line)
    assembly.add_sentences(example.facts, ((kind, name, source) for kind, name in example.listed))
    assembly.complete_kinds.update(book.kinds)
    stated = {fact[:2] for fact in (*book.facts, *example.facts)}
    for wording in book.wordings.values():
        if wording.is_input and wording.optional:
            for name, record in assembly.records.get(wording.places[0], {}).items():
                if record.source is not None and (wording.key, (name,)) not in stated:
                    record.facts.append(Fact(wording.key, (name,), None, source))
    return assembly.finish()
