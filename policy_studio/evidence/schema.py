"""The names by which tables and columns can mean a policy's kinds, fields, relations and lists of days."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal

from policy_studio.evidence.cells.units import mark_fits
from policy_studio.evidence.names import folded
from policy_studio.language.inflection import base_form, plural, plurals
from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_PLACE, Rule, Rulebook, Wording
from policy_studio.logic.terms import wordings_in

_WITH_UNIT: Final = re.compile(r"(.+?)[\s_]*(?:[(\[]\s*(?:in )?(.+?)\s*[)\]]|[\s_](?:in[\s_])?([^\s_]+)|(%))")
_PERIOD: Final = re.compile(
    r"(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?"
    r"|q|h|fy|week|part|page"
)
_LONGEST_HEADING: Final = 200


@dataclass(frozen=True, slots=True)
class Holding:
    """What a table holds."""

    sort: Literal["kind", "relation", "days"]
    key: str  # the kind, the relation's wording or the list's name


class Schema:
    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.kinds = () if book.plain else book.kinds
        self.fields: dict[str, list[Wording]] = {kind: [] for kind in self.kinds}
        self.relations: list[Wording] = []
        for wording in book.wordings.values():
            if wording.is_input and wording.places and wording.places[0] in self.fields:
                (self.fields[wording.places[0]] if len(wording.places) == 1 else self.relations).append(wording)
        self._columns = {kind: _columns(fields) for kind, fields in self.fields.items()}
        self._name_ranks = {
            kind: {folded(kind): 4, "id": 3, folded(f"{kind} id"): 2, folded(plural(kind)): 1} for kind in self.kinds
        }
        self._tables: dict[str, list[Holding]] = defaultdict(list)
        for holding, names in self._table_names():
            for name in set(map(folded, names)):
                self._tables[name].append(holding)

    def _table_names(self) -> Iterator[tuple[Holding, list[str]]]:
        for kind in self.kinds:
            yield Holding("kind", kind), _numbers(kind)
        for name in self.book.days:
            yield Holding("days", name), _numbers(name)
        for wording in self.relations:
            verb, _, rest = phrase(wording).partition(" ")
            short = [phrase(wording), f"{base_form(verb)} {rest}", phrase(wording).removeprefix("is ")]
            subject, last = wording.places[0], wording.places[-1]
            long = [f"{name} {noun}" for name in short for noun in _numbers(last)]
            yield Holding("relation", wording.key), [wording.key, *short, *long, *(f"{subject} {n}" for n in long)]

    def named(self, name: str) -> list[Holding]:
        """A kind comes before a relation that happens to share its name, as `approvals` may."""
        found = self._tables.get(folded(name), [])
        return [holding for holding in found if holding.sort == "kind"] or found

    def named_with_period(self, name: str) -> list[Holding]:
        """What a name such as `claims March 2026` or `claims (2)` holds, by its other words."""
        return self.named(" ".join(word for word in _words(name) if not _PERIOD.fullmatch(word)))

    @cached_property
    def under_presumptions(self) -> set[str]:
        """The wordings that a presumption settles, and all that they depend on."""
        return self.needed_by(rule for rule in self.book.rules if rule.mode == "presumption")

    def needed_by(self, rules: Iterable[Rule]) -> set[str]:
        """Return the wordings that these rules conclude, and all that they depend on."""
        needs: dict[str, set[str]] = defaultdict(set)
        for rule in self.book.rules:
            needs[rule.wording].update(key for term in rule.terms for key in wordings_in(term))
        return reachable((rule.wording for rule in rules), needs)

    def mentioned(self, name: str) -> list[str]:
        """The kinds among the words of a longer name, such as `claims 2026-03`."""
        words = " ".join(["", *_words(name), ""])
        return [kind for kind in self.kinds if any(f" {noun} " in words for noun in _numbers(kind))]

    def field(self, kind: str, heading: str) -> Wording | None:
        """A heading may add the declared unit, as in `amount (USD)`, but no other."""
        if len(heading) > _LONGEST_HEADING:
            return None
        columns = self._columns[kind]
        if found := columns.get(folded(heading)) or columns.get(folded(heading).rstrip("?:*")):
            return found
        if parts := _WITH_UNIT.fullmatch(heading.strip()):
            found = columns.get(folded(parts[1]))
            if found and found.type and found.type.base == "number":
                return found if mark_fits(parts[2] or parts[3] or parts[4], found.type) else None
        return None

    def name_rank(self, kind: str, heading: str) -> int:
        """How strongly a heading claims to name the records; 0 if not at all."""
        rank = self._name_ranks[kind].get(folded(heading), 0)
        field = self.field(kind, heading) if rank else None
        return 0 if field and field.type and field.type.base == "record" else rank

    def is_heading(self, heading: str) -> bool:
        return any(self.field(kind, heading) or self.name_rank(kind, heading) for kind in self.kinds)


def phrase(wording: Wording) -> str:
    """A value's noun, or a yes/no wording without its places."""
    return wording.noun or " ".join(part for part in wording.affirmed if isinstance(part, str))


def column_name(wording: Wording) -> str:
    return phrase(wording).removeprefix("is ") if wording.type is None else wording.noun


def names_place(heading: str, kind: str) -> bool:
    """Whether a heading of a relation's table names this kind of place."""
    nouns = ("date", "day") if kind == DATE_PLACE else _numbers(kind)
    forms = ("{}", "{}id", "{}name", "other{}", "another{}", "{}1", "{}2")
    return any(folded(heading) == form.format(folded(noun)) for noun in nouns for form in forms)


def _words(name: str) -> list[str]:
    return re.findall(r"[^_0-9\W]+", name.casefold())


def _numbers(noun: str) -> list[str]:
    return [noun, plural(noun), *plurals(noun)]


def _columns(fields: list[Wording]) -> dict[str, Wording]:
    """Exact names come before the shortened ones, and a short name that fits two fields fits neither."""
    short: dict[str, list[Wording]] = defaultdict(list)
    for wording in fields:
        verb, _, rest = phrase(wording).partition(" ")
        names = (
            [rest, re.sub("^an? ", "", rest)] if verb == "is" else [f"{base_form(verb)} {rest}", f"is {verb} {rest}"]
        )
        for name in set(map(folded, names)) if wording.type is None else ():
            short[name].append(wording)
    exact = {folded(name): wording for wording in fields for name in (phrase(wording), wording.key)}
    return {name: found[0] for name, found in short.items() if len(found) == 1} | exact
