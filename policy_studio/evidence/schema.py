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
from policy_studio.language.inflection import base_form, plural, plurals, regular_plural
from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Predicate, Rule, Rulebook
from policy_studio.logic.terms import DATE_KIND, predicates_mentioned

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
    key: str  # the kind, the relation's predicate or the list's name


class Schema:
    """A policy's inputs, indexed by the names that a table or a heading may give them."""

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.kinds = () if book.plain else book.kinds
        self.fields: dict[str, list[Predicate]] = {kind: [] for kind in self.kinds}
        self.relations: list[Predicate] = []
        for predicate in book.predicates.values():
            if predicate.is_input and predicate.argument_kinds and predicate.argument_kinds[0] in self.fields:
                if len(predicate.argument_kinds) == 1:
                    self.fields[predicate.argument_kinds[0]].append(predicate)
                else:
                    self.relations.append(predicate)
        self._columns = {kind: _columns(fields) for kind, fields in self.fields.items()}
        self._name_ranks = {kind: _name_ranks(kind) for kind in self.kinds}
        self._tables: dict[str, list[Holding]] = defaultdict(list)
        for holding, names in self._table_names():
            for name in set(map(folded, names)):
                self._tables[name].append(holding)

    def _table_names(self) -> Iterator[tuple[Holding, list[str]]]:
        for kind in self.kinds:
            yield Holding("kind", kind), _singular_and_plurals(kind)
        for name in (*self.book.days, *self.book.recurring_days):
            yield Holding("days", name), _singular_and_plurals(name)
        for predicate in self.relations:
            verb, _, rest = phrase(predicate).partition(" ")
            short = [phrase(predicate), f"{base_form(verb)} {rest}", phrase(predicate).removeprefix("is ")]
            subject, last = predicate.argument_kinds[0], predicate.argument_kinds[-1]
            long = [f"{name} {noun}" for name in short for noun in _singular_and_plurals(last)]
            yield Holding("relation", predicate.key), [predicate.key, *short, *long, *(f"{subject} {n}" for n in long)]

    def named(self, name: str) -> list[Holding]:
        """Return what a table of this name may hold.

        A kind comes before a relation that happens to share its name, as `approvals` may.
        """
        found = self._tables.get(folded(name), [])
        return [holding for holding in found if holding.sort == "kind"] or found

    def named_with_period(self, name: str) -> list[Holding]:
        """Return what a table named like `claims March 2026` or `claims (2)` may hold, by its other words."""
        return self.named(" ".join(word for word in _words(name) if not _PERIOD.fullmatch(word)))

    @cached_property
    def under_presumptions(self) -> set[str]:
        """The predicates that a presumption settles, and all that they depend on."""
        return self.needed_by(rule for rule in self.book.rules if rule.mode == "presumption")

    def needed_by(self, rules: Iterable[Rule]) -> set[str]:
        """Return the predicates that these rules conclude, and all that they depend on."""
        needs: dict[str, set[str]] = defaultdict(set)
        for rule in self.book.rules:
            needs[rule.predicate].update(key for term in rule.terms for key in predicates_mentioned(term))
        return reachable((rule.predicate for rule in rules), needs)

    def mentioned(self, name: str) -> list[str]:
        """Return the kinds among the words of a longer name, such as `claims 2026-03`."""
        words = " ".join(["", *_words(name), ""])
        return [kind for kind in self.kinds if any(f" {noun} " in words for noun in _singular_and_plurals(kind))]

    def field(self, kind: str, heading: str) -> Predicate | None:
        """Return the field that a heading names, or None.

        A heading may add the declared unit, as in `amount (USD)`, but no other.
        """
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
        """Return how strongly a heading claims to name the records, or 0 if it does not."""
        rank = self._name_ranks[kind].get(folded(heading), 0)
        field = self.field(kind, heading) if rank else None
        return 0 if field and field.type and field.type.base == "record" else rank

    def is_heading(self, heading: str) -> bool:
        """Return True if the text names a field or the records of any kind."""
        return any(self.field(kind, heading) or self.name_rank(kind, heading) for kind in self.kinds)


def phrase(predicate: Predicate) -> str:
    """Return a value's noun, or the words of a yes/no predicate without its arguments."""
    return predicate.noun or " ".join(part for part in predicate.affirmed if isinstance(part, str))


def column_name(predicate: Predicate) -> str:
    """Return the heading that a predicate's column would usually have."""
    return phrase(predicate).removeprefix("is ") if predicate.type is None else predicate.noun


def names_argument_kind(heading: str, kind: str) -> bool:
    """Return True if a heading of a relation's table names an argument of this kind."""
    nouns = ("date", "day") if kind == DATE_KIND else _singular_and_plurals(kind)
    forms = ("{}", "{}id", "{}name", "other{}", "another{}", "{}1", "{}2")
    return any(folded(heading) == form.format(folded(noun)) for noun in nouns for form in forms)


def _words(name: str) -> list[str]:
    return re.findall(r"[^_0-9\W]+", name.casefold())


def _singular_and_plurals(noun: str) -> list[str]:
    return [noun, plural(noun), regular_plural(noun), *plurals(noun)]


def _name_ranks(kind: str) -> dict[str, int]:
    """Return the folded headings that can name a kind's records. The one with the highest rank does."""
    # The plurals come first, since one that equals the singular must not lower its rank.
    plural_ranks = dict.fromkeys((folded(plural(kind)), folded(regular_plural(kind))), 1)
    return plural_ranks | {folded(kind): 4, "id": 3, folded(f"{kind} id"): 2}


def _columns(fields: list[Predicate]) -> dict[str, Predicate]:
    """Return the fields by each folded heading that names them.

    Exact names come before the shortened ones, and a short name that fits two fields fits neither.
    """
    short: dict[str, list[Predicate]] = defaultdict(list)
    for predicate in fields:
        if predicate.type is not None:
            continue
        verb, _, rest = phrase(predicate).partition(" ")
        if verb == "is":
            names = [rest, re.sub("^an? ", "", rest)]
        else:
            names = [f"{base_form(verb)} {rest}", f"is {verb} {rest}"]
        for name in set(map(folded, names)):
            short[name].append(predicate)
    exact = {folded(name): predicate for predicate in fields for name in (phrase(predicate), predicate.key)}
    return {name: found[0] for name, found in short.items() if len(found) == 1} | exact
