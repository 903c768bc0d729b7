"""A session's proof graph, in which each step stands once, and from which certificates are cut."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from policy_studio.logic.graphs import premises_first
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import AnySelection, Atom
from policy_studio.reasoner.stratification import Stratum


@dataclass(slots=True)
class Step:
    """A step of a certificate, with what the prover must remember of it."""

    body: Json  # It is as in a certificate, but numbered within the graph.
    records: tuple[tuple[str, str], ...]  # The checker needs the records of these kinds and names for it.
    selections: tuple[int, ...]  # These are positions in the graph's selections.
    stratum: Stratum
    atoms: tuple[Atom, ...]  # It speaks of these, or inlines them.
    tentative: bool  # It counts only once a completion step has shown that there is no conflict.
    tentative_uses: tuple[int, ...]  # It uses these tentative steps of its own stratum.
    inline_rules: frozenset[int] = frozenset()  # These rules gave the inlined values. The body does not name them.


class ProofGraph:
    """Steps by number, and the selections that they use by position."""

    def __init__(self) -> None:
        self.steps: list[Step] = []  # Step n is steps[n - 1].
        self.selections: list[AnySelection] = []
        self._numbers: dict[str, int] = {}
        self._selection_positions: dict[int, int] = {}

    def __getitem__(self, number: int) -> Step:
        return self.steps[number - 1]

    def add(self, step: Step) -> int:
        """Add the step unless an equal one is there, and return its number."""
        key = repr(step.body)
        if key not in self._numbers:
            self.steps.append(step)
            self._numbers[key] = step.body["step"] = len(self.steps)
        return self._numbers[key]

    def position_of(self, selection: AnySelection) -> int:
        """Return the selection's position, adding it if it is new.

        Its id serves as its key, since the facts hand out one object for each selection and keep it.
        """
        if id(selection) not in self._selection_positions:
            self._selection_positions[id(selection)] = len(self.selections)
            self.selections.append(selection)
        return self._selection_positions[id(selection)]

    def cone(self, uses: Iterable[int], skip: Container[int] = ()) -> list[int]:
        """Return these steps and all that they rest on, each after its premises. Those in `skip` are not entered.

        The order is a depth-first one, which fixes the numbering of a certificate.
        """
        return premises_first(uses, lambda number: self[number].body["uses"], skip)


def renumbered(body: Json, numbers: Mapping[int, int]) -> Json:
    """Return a fresh copy of a step, with its own number and its references changed."""
    rest = {name: value for name, value in body.items() if name != "step"}
    copy: Json = {"step": numbers[body["step"]], **copied(rest)}
    copy["uses"] = [numbers[used] for used in body["uses"]]
    for reading in copy.get("readings", ()):
        reading["steps"] = [numbers[used] for used in reading["steps"]]
    return copy


def copied(data: Any) -> Any:
    """Return a deep copy of JSON data."""
    if isinstance(data, dict):
        return {key: copied(value) for key, value in data.items()}
    return [copied(item) for item in data] if isinstance(data, list) else data
