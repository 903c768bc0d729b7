"""A run's proof graph: each step stands once, and a certificate is cut from it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Atom, Selection
from policy_studio.reasoner.stratification import Stratum


@dataclass(slots=True)
class Step:
    body: Json  # as in a certificate, numbered within the run
    records: tuple[tuple[str, str], ...]  # by kind and name, the evidence that the checker needs for it
    selections: tuple[int, ...]  # positions in the graph's selections
    stratum: Stratum
    atoms: tuple[Atom, ...]  # what it speaks of, and the values that it computed on the spot
    tentative: bool  # it counts only once a settling step has shown that there is no conflict
    leans: tuple[int, ...]  # the tentative steps of its own loop that it uses
    inline_rules: frozenset[int] = frozenset()  # those that gave the values computed on the spot; not in the body


class ProofGraph:
    def __init__(self) -> None:
        self.steps: list[Step] = []  # step n is steps[n - 1]
        self.selections: list[Selection] = []
        self._numbers: dict[str, int] = {}
        self._selection_positions: dict[int, int] = {}

    def __getitem__(self, number: int) -> Step:
        return self.steps[number - 1]

    def add(self, step: Step) -> int:
        key = repr(step.body)
        if key not in self._numbers:
            self.steps.append(step)
            self._numbers[key] = step.body["step"] = len(self.steps)
        return self._numbers[key]

    def position_of(self, selection: Selection) -> int:
        """The run's facts hand out one object for each selection, and keep it."""
        if id(selection) not in self._selection_positions:
            self._selection_positions[id(selection)] = len(self.selections)
            self.selections.append(selection)
        return self._selection_positions[id(selection)]

    def cone(self, uses: Iterable[int]) -> list[int]:
        """The steps that these rest on, each after its premises."""
        ordered: dict[int, None] = {}
        pending = [(number, False) for number in reversed(list(uses))]
        while pending:
            number, expanded = pending.pop()
            if expanded:
                ordered[number] = None
            elif number not in ordered:
                pending.append((number, True))
                pending += [(used, False) for used in reversed(self[number].body["uses"])]
        return list(ordered)


def renumbered(body: Json, numbers: Mapping[int, int]) -> Json:
    """A fresh copy of a step, with its own number and its references changed."""
    copy: Json = {"step": numbers[body["step"]], **copied({k: v for k, v in body.items() if k != "step"})}
    copy["uses"] = [numbers[used] for used in body["uses"]]
    for reading in copy.get("readings", ()):
        reading["steps"] = [numbers[used] for used in reading["steps"]]
    return copy


def copied(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: copied(value) for key, value in data.items()}
    return [copied(item) for item in data] if isinstance(data, list) else data
