"""A certificate's rules, with the order and the loops that follow from them."""

from __future__ import annotations

from collections import defaultdict
from datetime import date
from typing import Any, Final

from policy_studio.checker.kernel.errors import Atom, Json, require
from policy_studio.checker.kernel.values import ANYTHING, Span, read_value

LITERALS = ("number", "date", "time", "text", "record")
_ANYTHING_OR_NONE: Final = Span(or_none=True)


def predicates_read(term: Json) -> list[str]:
    found, terms = [], [term] if isinstance(term, list) else []
    for part in terms:
        if len(part) > 1 and part[0] in ("read", "holds") and isinstance(part[1], str):
            found.append(part[1])
        for inner in part[1:]:
            if isinstance(inner, list):
                terms.append(inner)
    return found


def loops_of(needs: dict[str, set[str]]) -> dict[str, str]:
    """Kosaraju's algorithm. Predicates that depend on one another get the same leader."""
    finished, seen = [], set()
    pending = [(predicate, False) for predicate in needs]
    while pending:
        predicate, done = pending.pop()
        if done:
            finished.append(predicate)
        elif predicate not in seen:
            seen.add(predicate)
            pending += [(predicate, True), *((needed, False) for needed in needs[predicate] if needed in needs)]
    readers = defaultdict(list)
    for predicate, needed_predicates in needs.items():
        for needed in needed_predicates:
            readers[needed].append(predicate)
    leaders: dict[str, str] = {}
    for leader in reversed(finished):
        members = [leader]
        while members:
            if (predicate := members.pop()) not in leaders:
                leaders[predicate] = leader
                members += readers[predicate]
    return leaders


def _recursive(needs: dict[str, set[str]], leaders: dict[str, str]) -> set[str]:
    return {key for key in needs if any(leaders.get(needed) == leaders[key] for needed in needs[key])}


class Policy:
    def __init__(self, written: Json) -> None:
        self.written = written
        self.format: str = written.get("format", "1")
        self.plain: bool = written["plain"]
        self.has_contests = self.format != "1" and not self.plain
        self.predicates: dict[str, Json] = dict(written["wordings"])
        self.by_number: dict[int, Json] = {rule["rule"]: rule for rule in written["rules"]}
        self.rules: dict[str, list[Json]] = defaultdict(list)
        needs: dict[str, set[str]] = {predicate: set() for predicate in self.predicates}
        for rule in written["rules"]:
            self.rules[rule["about"][0]].append(rule)
            needs[rule["about"][0]].update(predicates_read(rule["if"]), predicates_read(rule["outcome"]))
        self._leaders = loops_of(needs)
        self.recursive = _recursive(needs, self._leaders)
        values = {predicate: needed for predicate, needed in needs.items() if self.sort(predicate) != "yes/no"}
        self.value_loops = _recursive(values, loops_of(values))
        self._rank: dict[int, int] = {}
        self._above: dict[int, int] = {}
        self._rivalled: dict[int, bool] = {}
        for rules in self.rules.values():
            self._order(rules)
        # In format 1 a conflict spreads through a loop's values, so in these loops no step stands without settling.
        self.loops_with_values = set(map(self.loop, self.recursive & values.keys()))
        rivalled = {fact["statement"][0] for fact in written["facts"]}
        rivalled |= {rule["about"][0] for rule in written["rules"] if self.rivalled(rule, [])}
        self.volatile = set(map(self.loop, rivalled)) & self.loops_with_values if self.format == "1" else set()

    def admit(self, predicates: Json) -> None:
        """A question in plain sentences may use words that the policy does not."""
        for key, predicate in predicates.items():
            require(self.plain and self.predicates.setdefault(key, predicate) == predicate, f"“{key}” is redefined")

    def sort(self, predicate: str) -> str:
        return self.predicates[predicate]["type"]  # type: ignore[no-any-return]

    def loop(self, predicate: str) -> str:
        return self._leaders.get(predicate, predicate)

    def members(self, predicate: str) -> list[str]:
        """Return the predicates of its loop."""
        return [other for other in self.predicates if self.loop(other) == self.loop(predicate)]

    def blank(self, predicate: str) -> Any:
        written = self.predicates[predicate]
        return 0 if written["type"] == "yes/no" else _ANYTHING_OR_NONE if "optional" in written else ANYTHING

    def only_input(self, predicate: str) -> bool:
        return "input" in self.predicates[predicate] and not self.rules[predicate]

    def closes(self, predicate: str) -> bool:
        """Whether the closed world speaks of this predicate."""
        return (
            self.written["closed_world"]
            and self.sort(predicate) == "yes/no"
            and "input" not in self.predicates[predicate]
        )

    def atom(self, written: Json) -> Atom:
        predicate, *names = written
        require(set(map(type, names)) <= {str}, "a statement's arguments must be strings")
        places = self.predicates[predicate]["places"]
        if "date" in places or len(places) != len(names):
            names = [date.fromisoformat(it) if place == "date" else it for place, it in zip(places, names, strict=True)]
        return predicate, tuple(names)

    def pattern(self, written: Json) -> Atom:
        """An atom with None in one place, which stands for a record."""
        hole = written.index(None) - 1
        predicate, names = self.atom([*written[: hole + 1], "", *written[hole + 2 :]])
        return predicate, (*names[:hole], None, *names[hole + 1 :])

    def match(self, rule: Json, atom: Atom) -> dict[str, Any] | None:
        """The variables of the rule's conclusion, if it is about this atom."""
        bindings: dict[str, Any] = {}
        for (sort, written), argument in zip(rule["about"][1:], atom[1], strict=True):
            if argument is None:
                continue
            if argument != (
                bindings.setdefault(written, argument) if sort == "variable" else read_value(written, sort)
            ):
                return None
        return bindings

    def is_above(self, higher: Json, lower: Json) -> bool:
        return bool(self._above[lower["rule"]] >> self._rank[higher["rule"]] & 1)

    def _order(self, rules: list[Json]) -> None:
        """Warshall's algorithm, with the rules above each one as the bits of a number."""
        above = [sum(1 << at for at, other in enumerate(rules) if _directly_above(other, rule)) for rule in rules]
        for at in range(len(rules)):
            above = [bits | above[at] if bits >> at & 1 else bits for bits in above]
        for at, rule in enumerate(rules):
            self._rank[rule["rule"]], self._above[rule["rule"]] = at, above[at]

    def rivalled(self, rule: Json, stated: list[Any]) -> bool:
        """Whether a fact or a rule could prove something else, though this rule applies."""
        if rule["mode"] in ("plain", "contradiction") and any(fact is not rule["outcome"] for fact in stated):
            return True
        if rule["rule"] not in self._rivalled:
            self._rivalled[rule["rule"]] = any(self._may_clash(rule, other) for other in self.rules[rule["about"][0]])
        return self._rivalled[rule["rule"]]

    def _may_clash(self, rule: Json, other: Json) -> bool:
        """Return True if both rules could apply at once and give different outcomes."""
        if isinstance(rule["outcome"], bool) and rule["outcome"] == other["outcome"]:
            return False
        if other is rule:
            return "further" in rule
        modes = rule["mode"], other["mode"]
        yields = "presumption" in modes and "contradiction" not in modes
        return not (yields or self.is_above(rule, other) or self.is_above(other, rule))


def _directly_above(higher: Json, lower: Json) -> bool:
    if lower["rule"] in higher.get("despite", ()):
        return True
    if higher["sentence"] == lower["sentence"]:
        return "below_earlier_rows" in lower and bool(higher["rule"] < lower["rule"])
    return bool(lower["mode"] == "otherwise" and (higher["rule"] < lower["rule"] or higher["mode"] == "plain"))
