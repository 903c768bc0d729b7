"""Seeded random policies whose every possible case can be listed, and the findings that listing them gives."""

import random
from collections import defaultdict
from itertools import combinations, product

from policy_studio.evidence.model import Data
from policy_studio.logic.records import Evidence, Fact, Record, Source
from policy_studio.logic.rules import Question, What, Whether
from policy_studio.logic.terms import Constant, Read, Statement, substituted
from policy_studio.logic.values import CLASH, Text, Type, combined

VOCABULARY = """\
A claim has a size (a whole number, between 0 and 4) and a tier (one of "gold", "iron").
A claim has a bonus (a whole number, between 1 and 2, optional).
A claim may or may not be signed. A claim may or may not be urgent.
"""
INPUTS = {
    "the size of a claim": range(5),
    "the tier of a claim": [Text("gold"), Text("iron")],
    "the bonus of a claim": [None, 1, 2],
    "a claim is signed": [True, False],
    "a claim is urgent": [True, False],
}
BLANK = object()


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.statements, self.values, self.sentences = ["signed", "urgent"], ["size"], []

    def number(self):
        value = f"the claim's {self.pick(self.values)}"
        forms = ["{0}"] * 5 + [
            "({0} plus {1})",
            "({0} times {1})",
            "(4 divided by {0})",
            "(the greater of {0} and {1})",
        ]
        return self.pick(forms).format(value, self.pick([1, 2, "the claim's size"]))

    def simple(self):
        denial, kind = self.pick(["", "", "not "]), self.random.random()
        if kind < 0.45:
            return f"the claim is {denial}{self.pick(self.statements)}"
        if kind < 0.55:
            return f'the claim\'s tier is {denial}"{self.pick(["gold", "iron"])}"'
        if kind < 0.6:
            return self.pick(["the claim has a bonus", "the claim has no bonus"])
        comparison = self.pick(["", "more than ", "less than ", "at least ", "at most "])
        return f"{self.number()} is {denial}{comparison}{self.pick(range(5))}"

    def condition(self):
        return self.pick([" and ", " and ", " or "]).join(self.simple() for _ in range(self.pick([1, 2, 2, 3])))

    def rules(self, name, conclusion):
        for place in range(self.pick([1, 2, 3])):
            opening = self.pick(["", f"Despite [{name} {place - 1}], "]) if place else ""
            self.sentences.append(f"[{name} {place}] {opening}{conclusion()} if {self.condition()}.")
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            self.sentences.append(f"Otherwise {conclusion()}{self.pick(['', '', f' if {self.condition()}'])}.")

    def statement(self, name):
        if self.random.random() < 0.3:
            self.sentences.append(f"A claim is {name} exactly when {self.condition()}.")
        else:
            self.rules(name, lambda: f"a claim is {self.pick(['', '', 'not '])}{name}")
        self.sentences.append(f"Decide whether a claim is {name}.")
        self.statements.append(name)

    def value(self, name):
        if self.random.random() < 0.5:
            self.rules(name, lambda: f"the {name} of a claim is {self.pick([0, 1, 3, self.number()])}")
        else:
            which = self.pick(["", "the first matching row of "])
            rows = [f"The {name} of a claim is given by {which}this table:", f"| size | signed | {name} |", "|-|-|-|"]
            for _ in range(self.pick([2, 3, 4])):
                size = self.pick(["any", "at most 1", "more than 1", "at least 3", "less than 3", "more than 4"])
                rows.append(f"| {size} | {self.pick(['any', 'any', 'yes', 'no'])} | {self.pick([1, 2, 3])} |")
            self.sentences.append("\n".join([*rows, ""]))
        self.sentences.append(f"Decide the {name} of a claim.")
        self.values.append(name)

    def write(self):
        steps = [(self.statement, "red"), (self.value, "score"), (self.statement, "blue"), (self.value, "rank")]
        for write, name in self.random.sample(steps, self.pick([2, 3, 4])):
            write(name)
        for name in self.statements[2:]:
            self.sentences.append(f"Guarantee that a claim is {self.pick(['', 'not '])}{name} if {self.condition()}.")
        if self.random.random() < 0.2:
            self.sentences.append("Whatever cannot be shown is false.")
        return VOCABULARY + "\n".join(self.sentences) + "\n"


def small_policy(seed):
    return _Writer(seed).write()


def run_over_every_case(policy, *, blanks=False):
    """One record for each case. In an optional field a blank is none."""
    options = [[*values, *[BLANK] * (blanks and None not in values)] for values in INPUTS.values()]
    source, records = Source("cases.csv", "row", 2), {}
    for number, row in enumerate(product(*options)):
        cells = [(key, value) for key, value in zip(INPUTS, row, strict=True) if value is not BLANK]
        facts = tuple(Fact(key, (f"C{number}",), value, source) for key, value in cells)
        records[f"C{number}"] = Record("claim", f"C{number}", facts, source)
    return policy.run(Data(Evidence({"claim": records}, frozenset(["claim"]))))


def line_of(rule):
    return rule.row_line or rule.origin.line


def brute_force(policy):
    """The pairs of lines in conflict, the wordings with gaps, the dead lines and the broken guarantees' lines."""
    book, session = policy.read.book, run_over_every_case(policy).session
    found, alive = defaultdict(set), set()
    for name in session.evidence.records["claim"]:
        record = Constant(name, Type("record", "claim"))
        for key in {rule.predicate for rule in book.rules}:
            query = What(Read(key, (record,))) if book.predicates[key].type else Whether(Statement(key, (record,)))
            answer, applied = session.answer(Question("", query)), session.model.judge.judge((key, (name,))).applied
            alive |= {instance.rule for instance in applied}
            found["gap"] |= {key} if answer == "Unknown" else set()
            for first, second in combinations(applied, 2) if answer == "Conflict" else ():
                if combined(first.outcome, second.outcome) is CLASH:
                    found["conflict"].add(frozenset([line_of(first.rule), line_of(second.rule)]))
        for guarantee in book.guarantees:
            sides = (
                substituted(term, {guarantee.variables[0]: record}) for term in (guarantee.condition, guarantee.claim)
            )
            if [session.answer(Question("", Whether(side))) == "True" for side in sides] == [True, False]:
                found["broken guarantee"].add(guarantee.origin.line)
    found["dead rule"] = {line_of(rule) for rule in book.rules if rule not in alive and not rule.implied}
    return found
