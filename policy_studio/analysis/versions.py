"""A policy that is being analysed, with the look-ups that findings need."""

from __future__ import annotations

from collections.abc import Iterable

from policy_studio.analysis.results import Sentence
from policy_studio.language.reading import ReadPolicy
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Cell
from policy_studio.logic.rules import DATE_PLACE, Origin, Outcome, Rule, What, Whether
from policy_studio.logic.terms import Constant, Not, Read, Statement
from policy_studio.logic.values import DATE, Type
from policy_studio.reasoner.plan import Plan


class Version:
    def __init__(self, read: ReadPolicy) -> None:
        self.read = read
        self.book = read.book
        self.plan = Plan(read.book)
        self._lines = read.book.text.split("\n")
        self.outcomes: dict[str, list[Outcome]] = {}  # by wording
        for outcome in read.book.outcomes:
            self.outcomes.setdefault(asked_by(outcome.query).wording, []).append(outcome)

    @property
    def concluded(self) -> list[str]:
        """The wordings that have rules, each after those that it reads."""
        keys = (key for key, rules in self.plan.rules.items() if any(rule.sentence > 0 for rule in rules))
        return sorted(keys, key=lambda key: self.plan.strata[key].number)

    def cone(self, keys: Iterable[str]) -> set[str]:
        return reachable(keys, self.plan.needs)

    def rules(self, key: str) -> list[Rule]:
        """Those that the author wrote."""
        return [rule for rule in self.plan.rules.get(key, ()) if rule.sentence > 0]

    def sentence(self, source: Rule | Origin) -> Sentence:
        origin = source.origin if isinstance(source, Rule) else source
        row = source.row_line if isinstance(source, Rule) and 0 < source.row_line <= len(self._lines) else 0
        return Sentence(
            row or origin.line, origin.label, " ".join((self._lines[row - 1] if row else origin.text).split())
        )

    def sentences(self, sources: Iterable[Rule | Origin]) -> tuple[Sentence, ...]:
        return tuple(sorted(dict.fromkeys(map(self.sentence, sources)), key=lambda sentence: sentence.line))

    def query(self, cell: Cell) -> Whether | What:
        wording = self.book.wordings[cell[0]]
        places = tuple(Constant(value, place_type(kind)) for value, kind in zip(cell[1], wording.places, strict=True))
        return What(Read(cell[0], places)) if wording.type else Whether(Statement(cell[0], places))


def place_type(kind: str) -> Type:
    return DATE if kind == DATE_PLACE else Type("record", kind)


def asked_by(query: Whether | What) -> Read | Statement:
    term = query.value if isinstance(query, What) else query.condition
    term = term.condition if isinstance(term, Not) else term
    assert isinstance(term, Read | Statement)
    return term
