"""What a certificate's steps show, in the reasoner's terms, so that its conditions can be said with their figures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, TypeAlias

from policy_studio.language.english import English
from policy_studio.logic import encoding
from policy_studio.logic.encoding import Json
from policy_studio.logic.records import Cell, Constraint, Evidence, Selection
from policy_studio.logic.rules import Question, Rule, Rulebook
from policy_studio.logic.values import CLASH, Unknown, combined
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.plan import Plan
from policy_studio.reasoner.truth import CLOSED, bit_of

# What puts terms into words. It takes the arguments of `English`.
Voice: TypeAlias = Callable[..., English]


class _CertifiedFacts(Facts):
    """Only some of the records are at hand, so selections are the certificate's and not made afresh."""

    def __init__(self, plan: Plan, evidence: Evidence, selections: Iterable[Selection]) -> None:
        super().__init__(plan, evidence)
        self.selections = {(selection.kind, frozenset(selection.where)): selection for selection in selections}

    def select(self, kind: str, where: tuple[Constraint, ...]) -> Selection:
        return self.selections.get((kind, frozenset(where))) or Selection(kind, where, tuple(self.names[kind]))


class Knowledge:
    """What some steps show, and which of them show it."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.known: dict[Cell, Any] = {}
        self.conflicts: set[Cell] = set()
        self.contested: set[Cell] = set()
        self.proofs: dict[Cell, list[tuple[int, Any]]] = defaultdict(list)
        self.settled: dict[Cell, int] = {}

    def __call__(self, cell: Cell) -> Any:
        blank = self._plan.blank(cell[0])
        return blank if cell in self.conflicts or cell in self.contested else self.known.get(cell, blank)

    def steps_for(self, cell: Cell, bit: int = 0) -> tuple[int, ...]:
        """The proofs of the cell, or of one side of it; failing those, the step that leaves it open."""
        sides = [n for n, shown in self.proofs.get(cell, ()) if not bit or (shown & 3 or 2) & bit]
        if sides and cell not in self.conflicts and cell not in self.contested:
            return tuple(sides[:1] if bit else sides)
        return (self.settled[cell],) if cell in self.settled else ()


class Certified:
    """Steps that have passed the checker, with the facts that they rest on."""

    def __init__(self, context: Context, step: Callable[[int], Json], voice: Voice = English) -> None:
        self.context = context
        self.voice = voice
        self.step = step  # by its number
        self.plan = context.plan
        self.book: Rulebook = context.plan.book
        self.wordings = context.plan.wordings

    @classmethod
    def of_certificate(cls, plan: Plan, question: Question, certificate: Json) -> Certified:
        plan.admit(question.new_wordings)
        evidence, as_of = certificate["evidence"], certificate["as_of"]
        selections = [encoding.decode_selection(item, plan.wordings) for item in evidence["selections"]]
        facts = _CertifiedFacts(plan, encoding.decode_evidence(evidence, plan.wordings), selections)
        context = Context(facts, datetime.fromisoformat(as_of) if as_of else None)
        for entry in (entry for step in certificate["steps"] for entry in step.get("statements", ())):
            if "except" in entry:
                context.swept[encoding.decode_cell(entry["statement"], plan.wordings)] = entry["except"]
        return cls(context, lambda number: certificate["steps"][number - 1])

    def cell(self, entry: Json) -> Cell:
        return encoding.decode_cell(entry["statement"], self.wordings)

    def rule(self, entry: Json) -> Rule | None:
        return self.book.rules[entry["rule"] - 1] if entry.get("rule") else None

    def outcome(self, entry: Json) -> Any:
        """For an entry of a closing step, its default's."""
        if "outcome" not in entry:
            return bool((rule := self.rule(entry)) and rule.outcome)
        return encoding.decode_outcome(entry["outcome"], self.wordings[entry["statement"][0]].type)

    def entries(self, step: Json) -> Iterator[tuple[Cell, Any, Json]]:
        return ((self.cell(entry), self.outcome(entry), entry) for entry in step.get("statements") or [step])

    def knowledge(self, uses: Iterable[int]) -> Knowledge:
        found = Knowledge(self.plan)
        for number in uses:
            step = self.step(number)
            for cell, outcome, entry in self.entries(step):
                valued = self.wordings[cell[0]].type is not None
                if step["kind"] == "settled":
                    found.settled[cell] = number
                    if outcome is CLASH:
                        found.conflicts.add(cell)
                    elif entry.get("contested"):
                        found.contested.add(cell)
                    elif valued or not isinstance(outcome, Unknown):
                        found.known[cell] = outcome if valued else found.known.get(cell, 0) | bit_of(outcome)
                    continue
                shown = outcome if valued else CLOSED if entry.get("rule", 0) is None else bit_of(outcome)
                found.proofs[cell].append((number, shown))
                so_far = found(cell)
                found.known[cell] = combined(so_far, shown) if valued else so_far | shown
        return found

    def standing(self, uses: Iterable[int]) -> Knowledge:
        """What these steps show in the end: not what a loop's earlier readings held."""
        numbers = list(uses)
        readings = [step["readings"] for step in map(self.step, numbers) if step["kind"] == "settled"]
        earlier = {number for some in readings for reading in some[:-1] for number in reading["steps"]}
        earlier -= {number for some in readings for number in some[-1]["steps"]}
        return self.knowledge(number for number in numbers if number not in earlier)
