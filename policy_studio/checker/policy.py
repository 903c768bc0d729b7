"""A certificate's rules, with the order and the loops that follow from them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

from policy_studio.checker.rejection import Cell, Json, require
from policy_studio.checker.values import Span, read_value

LITERALS = ("number", "date", "time", "text", "record")


def wordings_read(term: Json) -> Iterator[str]:
    if isinstance(term, list) and term:
        if term[0] in ("read", "holds") and len(term) > 1 and isinstance(term[1], str):
            yield term[1]
        for part in term[1:]:
            yield from wordings_read(part)


def loops_of(needs: dict[str, set[str]]) -> dict[str, str]:
    """Kosaraju's algorithm. Wordings that depend on one another get the same leader."""
    finished, seen = [], set()
    pending = [(wording, False) for wording in needs]
    while pending:
        wording, done = pending.pop()
        if done:
            finished.append(wording)
        elif wording not in seen:
            seen.add(wording)
            pending += [(wording, True), *((needed, False) for needed in needs[wording] if needed in needs)]
    readers = defaultdict(list)
    for wording, needed_wordings in needs.items():
        for needed in needed_wordings:
            readers[needed].append(wording)
    leaders: dict[str, str] = {}
    for leader in reversed(finished):
        members = [leader]
        while members:
            if (wording := members.pop()) not in leaders:
                leaders[wording] = leader
                members += readers[wording]
    return leaders


def _recursive(needs: dict[str, set[str]], leaders: dict[str, str]) -> set[str]:
    return {key for key in needs if any(leaders.get(needed) == leaders[key] for needed in needs[key])}


class Policy:
    def __init__(self, written: Json) -> None:
        self.written = written
        self.plain: bool = written["plain"]
        self.wordings: dict[str, Json] = dict(written["wordings"])
        self.by_number: dict[int, Json] = {rule["rule"]: rule for rule in written["rules"]}
        self.rules: dict[str, list[Json]] = defaultdict(list)
        needs: dict[str, set[str]] = {wording: set() for wording in self.wordings}
        for rule in written["rules"]:
            self.rules[rule["about"][0]].append(rule)
            needs[rule["about"][0]].update(wordings_read(rule["if"]), wordings_read(rule["outcome"]))
        self._leaders = loops_of(needs)
        self.recursive = _recursive(needs, self._leaders)
        values = {wording: needed for wording, needed in needs.items() if self.sort(wording) != "yes/no"}
        self.value_loops = _recursive(values, loops_of(values))
        self._above: dict[int, set[int]] = {}

    def admit(self, wordings: Json) -> None:
        """A question in plain sentences may use words that the policy does not."""
        for key, wording in wordings.items():
            require(self.plain and self.wordings.setdefault(key, wording) == wording, f"“{key}” is redefined")

    def sort(self, wording: str) -> str:
        return str(self.wordings[wording]["type"])

    def loop(self, wording: str) -> str:
        return self._leaders.get(wording, wording)

    def blank(self, wording: str) -> Any:
        return 0 if self.sort(wording) == "yes/no" else Span(or_none="optional" in self.wordings[wording])

    def only_input(self, wording: str) -> bool:
        return "input" in self.wordings[wording] and not self.rules[wording]

    def closes(self, wording: str) -> bool:
        """Whether the closed world speaks of this wording."""
        return self.written["closed_world"] and self.sort(wording) == "yes/no" and "input" not in self.wordings[wording]

    def cell(self, written: Json) -> Cell:
        wording, *names = written
        require(all(isinstance(name, str) for name in names), "a statement's arguments must be strings")
        places = zip(self.wordings[wording]["places"], names, strict=True)
        return wording, tuple(date.fromisoformat(name) if place == "date" else name for place, name in places)

    def match(self, rule: Json, cell: Cell) -> dict[str, Any] | None:
        """The variables of the rule's conclusion, if it is about this cell."""
        bindings: dict[str, Any] = {}
        for (sort, written), argument in zip(rule["about"][1:], cell[1], strict=True):
            if (
                bindings.setdefault(written, argument) if sort == "variable" else read_value(written, sort)
            ) != argument:
                return None
        return bindings

    def above(self, rule: Json) -> set[int]:
        """The numbers of the rules above this one."""
        if rule["rule"] not in self._above:
            found: set[int] = set()
            pending = [rule]
            while pending:
                lower = pending.pop()
                for other in self.rules[rule["about"][0]]:
                    if other["rule"] not in found and _directly_above(other, lower):
                        found.add(other["rule"])
                        pending.append(other)
            self._above[rule["rule"]] = found
        return self._above[rule["rule"]]

    def could_differ(self, one: Json, other: Json) -> bool:
        return not isinstance(one["outcome"], bool) or one["outcome"] != other["outcome"]

    def rivalled(self, rule: Json, stated: list[Any]) -> bool:
        """Whether a fact or a rule could prove something else, though this rule applies."""
        if "further" in rule and self.could_differ(rule, rule):
            return True
        if rule["mode"] in ("plain", "contradiction") and any(fact is not rule["outcome"] for fact in stated):
            return True
        return any(
            other is not rule
            and ("presumption" not in (modes := (rule["mode"], other["mode"])) or "contradiction" in modes)
            and self.could_differ(rule, other)
            and other["rule"] not in self.above(rule)
            and rule["rule"] not in self.above(other)
            for other in self.rules[rule["about"][0]]
        )


def _directly_above(higher: Json, lower: Json) -> bool:
    if lower["rule"] in higher.get("despite", ()):
        return True
    if higher["sentence"] == lower["sentence"]:
        return "below_earlier_rows" in lower and bool(higher["rule"] < lower["rule"])
    return bool(lower["mode"] == "otherwise" and (higher["rule"] < lower["rule"] or higher["mode"] == "plain"))
