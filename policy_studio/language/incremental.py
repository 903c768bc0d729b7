"""Remembering how sentences were read, so that an editor reads again only what an edit has touched.

What a sentence means depends on its text and on the vocabulary. While a sentence is read, every table of the vocabulary
is watched. The result is used again only if each thing that was looked up, found or not, is still the same. Decisions
never rest on this: a policy that decides is read afresh.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Final, Protocol, TypeVar

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.scope import Assertion, PredicateUse, SentenceScope, Site
from policy_studio.language.syntax.lexer import moved
from policy_studio.language.syntax.source import Mention, Sentence, TextSpan

Result = TypeVar("Result")
AnyRefusal = TypeVar("AnyRefusal", bound=Refusal)

# A result outlives this many texts that do not use it, so that one slip does not empty the memory.
_TEXTS_KEPT: Final = 3
_RESULTS_KEPT: Final = 5_000
_SETTINGS: Final = (str, bool, type(None))


@dataclass(slots=True)
class _Lookups:
    """The keys that were looked up in one table, and what was found."""

    found: dict[Any, Any] = field(default_factory=dict)
    absent: set[Any] = field(default_factory=set)
    whole: list[Any] | None = None  # its keys, if they were gone through
    changed: bool = False

    def hold_in(self, table: Any) -> bool:
        """Return whether each lookup would find the same in this table."""
        if self.whole is not None and self.whole != list(table):
            return False
        if isinstance(table, dict):
            return self.found.items() <= table.items() and table.keys().isdisjoint(self.absent)
        return bool(self.found.keys() <= table and table.isdisjoint(self.absent))


class _Watched:
    """Stands in for a dict or a set, and records what is looked up in it."""

    def __init__(self, table: Any) -> None:
        self.table = table
        self.lookups = _Lookups()

    def __contains__(self, key: object) -> bool:
        if key not in self.table:
            self.lookups.absent.add(key)
            return False
        value = self.table[key] if isinstance(self.table, dict) else None
        self.lookups.found[key] = copy(value) if isinstance(value, list | set) else value
        return True

    def __iter__(self) -> Iterator[Any]:
        self.lookups.whole = list(self.table)
        return iter(self.lookups.whole)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _WatchedDict(_Watched, Mapping[Any, Any]):
    """A watched dict."""

    def __getitem__(self, key: object) -> Any:
        if key not in self:
            raise KeyError(key)
        return self.table[key]

    def get(self, key: object, default: Any = None) -> Any:
        return self.table[key] if key in self else default

    def __setitem__(self, key: object, value: object) -> None:
        self.table[key] = value
        self.lookups.changed = True


class _WatchedSet(_Watched, Set[Any]):
    """A watched set."""

    @classmethod
    def _from_iterable(cls, keys: Any) -> set[Any]:
        return set(keys)

    def add(self, key: object) -> None:
        if key not in self:
            self.table.add(key)
            self.lookups.changed = True


@dataclass(slots=True)
class _CachedResult:
    """What reading a sentence gave and left in its scope, with all that this depended on."""

    result: Any
    start: int  # where the sentence stood
    scope: SentenceScope
    lookups: list[tuple[int, str, _Lookups]]  # each with its table: which owner, and which attribute of it
    settings: list[tuple[int, str, object]]
    last_used: int

    def holds_for(self, owners: Sequence[dict[str, Any]]) -> bool:
        """Return whether the owners' tables and settings are still as they were found."""
        for owner, name, value in self.settings:
            if owners[owner][name] != value:
                return False
        return all(lookups.hold_in(owners[owner][name]) for owner, name, lookups in self.lookups)

    def replay(self, start: int, scope: SentenceScope) -> None:
        """Fill the scope as reading the sentence would, now that it starts at this offset."""
        kept = self.scope
        if by := start - self.start:
            self.start = start
            kept.spans = _moved(TextSpan, kept.spans, by)
            kept.mentions = _moved(Mention, kept.mentions, by)
            kept.inferences = [it._replace(start=it.start + by, end=it.end + by) for it in kept.inferences]
            kept.uses = [PredicateUse(key, affirmed, moved(words, by)) for key, affirmed, words in kept.uses]
            kept.assertions = [
                Assertion(key, affirmed, moved(words, by), moved(subject, by), individual)
                for key, affirmed, words, subject, individual in kept.assertions
            ]
            kept.sites = [
                Site(term, tuple(moved(words, by) for words in arguments), is_assignment)
                for term, arguments, is_assignment in kept.sites
            ]
            kept.rewrites = [(moved(words, by), new) for words, new in kept.rewrites]
            kept.warnings = [_moved_refusal(warning, by) for warning in kept.warnings]
            kept.objections = [_moved_refusal(objection, by) for objection in kept.objections]
        scope.become(kept)


def _moved(kind: Any, spans: Sequence[tuple[int, int, str]], by: int) -> list[Any]:
    """Return spans or mentions with their offsets shifted. This runs for most of the text at each key press."""
    return [tuple.__new__(kind, (start + by, end + by, what)) for start, end, what in spans]


def _moved_refusal(refusal: AnyRefusal, by: int) -> AnyRefusal:
    return type(refusal)(TextSpan(refusal.start + by, refusal.end + by, "note"), refusal.message, *refusal.remedies)


class Recall(Protocol):
    """Returns what `read` gives, and leaves in the scope what it leaves, perhaps without calling it.

    Beyond the sentence and `purpose`, `read` may depend only on the dicts, sets and settings that are attributes of the
    owners. Its result must not hold places in the text.
    """

    def __call__(
        self,
        sentence: Sentence,
        purpose: Hashable,
        owners: Sequence[object],
        scope: SentenceScope,
        read: Callable[[], Result],
    ) -> Result: ...


def afresh(
    sentence: Sentence, purpose: Hashable, owners: Sequence[object], scope: SentenceScope, read: Callable[[], Result]
) -> Result:
    """Call `read`. This is the `Recall` that remembers nothing."""
    return read()


class Memory:
    """The results of reading sentences, which an editor keeps from one compilation to the next."""

    def __init__(self) -> None:
        self._results: dict[Hashable, _CachedResult] = {}
        self._text = ""
        self._texts = 0
        self.misses = 0  # the results for the last text that had to be worked out afresh

    def begin(self, text: str) -> Recall:
        """Start on a new version of the text, and return the `Recall` for its sentences."""
        self._text, self.misses = text, 0
        self._texts += 1
        if len(self._results) > _RESULTS_KEPT:
            recent = self._texts - _TEXTS_KEPT
            self._results = {key: kept for key, kept in self._results.items() if kept.last_used >= recent}
        return self._recall

    def _recall(
        self,
        sentence: Sentence,
        purpose: Hashable,
        owners: Sequence[object],
        scope: SentenceScope,
        read: Callable[[], Result],
    ) -> Result:
        key = (purpose, self._text[sentence.start : sentence.end])
        tables = [vars(owner) for owner in owners]
        if (kept := self._results.get(key)) and kept.holds_for(tables):
            kept.last_used = self._texts
            kept.replay(sentence.start, scope)
            return kept.result  # type: ignore[no-any-return]
        self.misses += 1
        watched: list[tuple[int, str, _Watched]] = []
        settings: list[tuple[int, str, object]] = []
        for owner, attributes in enumerate(tables):
            for name, value in attributes.items():
                if isinstance(value, dict | set):
                    attributes[name] = _WatchedDict(value) if isinstance(value, dict) else _WatchedSet(value)
                    watched.append((owner, name, attributes[name]))
                elif isinstance(value, _SETTINGS):
                    settings.append((owner, name, value))
        try:
            result = read()
        finally:
            for owner, name, watcher in watched:
                tables[owner][name] = watcher.table
        lookups = [(owner, name, watcher.lookups) for owner, name, watcher in watched if watcher.lookups != _NOTHING]
        if not any(found.changed for _, _, found in lookups):
            self._results[key] = _CachedResult(result, sentence.start, scope.copy(), lookups, settings, self._texts)
        return result


_NOTHING: Final = _Lookups()
