"""A generated policy with its facts, in a form that owes nothing to the product's.

Conditions and expressions are tuples that start with their form, as `naive.py` reads them.
"""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

ALWAYS = ("count", 0, ())


class Open(NamedTuple):
    """An unknown value. A bound (5, 1) lies just above 5, and (5, -1) just below. Dates are day numbers."""

    low: tuple = (-inf, 0)
    high: tuple = (inf, 0)
    maybe_none: bool = False


class Predicate(NamedTuple):
    places: tuple
    sort: str = "yes/no"  # or "number", "date", "text", or a kind
    declared: Open | None = None  # of an input: what is known of it when it is blank


class Rule(NamedTuple):
    predicate: str
    arguments: tuple
    outcome: object  # True, False or an expression
    condition: tuple
    existentials: tuple = ()  # (variable, kind) pairs
    mode: str = "plain"
    sentence: int = 0
    despite: tuple = ()  # sentences
    below_earlier: bool = False  # a row of a first-match table, or the other half of `exactly when`


class Sentence(NamedTuple):
    text: str
    ordered: bool = False  # its place among other such sentences matters


@dataclass
class Case:
    predicates: dict
    records: dict  # by kind
    sentences: list = field(default_factory=list)
    rules: list = field(default_factory=list)
    facts: dict = field(default_factory=dict)  # by (predicate, arguments), a list of outcomes
    questions: dict = field(default_factory=dict)  # English, to ("whether" | "what" | "which", …)
    closed_world: bool = False
    incomplete: set = field(default_factory=set)  # kinds
    complete_relations: set = field(default_factory=set)
    doubtful: set = field(default_factory=set)  # names
    unreadable: set = field(default_factory=set)  # (predicate, subject)
    holidays: frozenset = frozenset()
    today: int | None = None
    dates: tuple = ()  # all that can stand in a date's place
    decides: list = field(default_factory=list)  # each outcome's kind or "", and its query by the record's name

    @property
    def text(self):
        return "\n".join(sentence.text for sentence in self.sentences)


def all_of(*parts):
    return ("count", len(parts), parts)


def any_of(*parts):
    return ("count", 1, parts)


def predicates_in(term):
    if not isinstance(term, tuple) or not term:
        return set()
    own = {term[1]} if term[0] in ("holds", "read") else set()
    return own.union(*map(predicates_in, term))
