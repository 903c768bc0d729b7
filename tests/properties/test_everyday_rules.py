"""Random rules, each written in the everyday forms and in the strict ones, give the same answers for random records."""

import random
from datetime import date, timedelta
from typing import NamedTuple

import pytest

from policy_studio import Policy
from policy_studio.language.compiler import compile_policy
from tests.language.everyday import is_strict, meaning

# Each is a kind, its plural, and its names for money, a date, a choice, a yes/no input, a person and an optional one.
DOMAINS = [
    ("loan", "loans", "balance", "opening date", "stage", "secured", "borrower", "guarantor"),
    ("delivery", "deliveries", "freight charge", "dispatch date", "lane", "fragile", "driver", "escort"),
    ("purchase request", "purchase requests", "value", "due date", "priority", "pre-paid", "buyer", "reviewer"),
]
CHOICES, RANKS = ["Red", "Amber", "Green"], ["Clerk", "Partner"]
AMOUNTS = {
    "more than": ["over {}", "above {}", "in excess of {}", "higher than {}"],
    "less than": ["under {}", "below {}", "lower than {}"],
    "at most": ["up to {}", "{} or less"],
    "at least": ["{} or more"],
}


class Part(NamedTuple):
    """One condition: strictly, denied strictly, as clauses, and as qualifiers and adjectives of the subject."""

    strict: list
    denied: list
    clauses: list
    qualifiers: list = ()
    adjectives: list = ()


class Writer:
    def __init__(self, rng):
        self.rng = rng
        self.kind, self.kinds, self.money, self.day, self.choice, self.flag, self.person, self.other = rng.choice(
            DOMAINS
        )
        self.own = f"the {self.kind}'s"
        self.vocabulary = f"""
        A person has a rank (one of "Clerk", "Partner") and a level (a whole number).
        A {self.kind} has a {self.money} (money in GBP), a {self.day} (a date), a {self.choice} (one of "Red", "Amber",
        "Green"), a {self.person} (a person) and a {self.other} (a person, optional).
        A {self.kind} may or may not be {self.flag}.
        """

    def comparing(self, value, test, *more):
        return Part([f"{self.own} {value} is {test}"], [f"{self.own} {value} is not {test}"], *more)

    def amount(self):
        strict, figure = self.rng.choice(list(AMOUNTS)), f"£{self.rng.choice([10, 20, 30])}"
        words = self.rng.choice(AMOUNTS[strict]).format(figure)
        clauses = [f"the {self.money} is {words}", f"its {self.money} is {words}"]
        clauses += [f"the {self.money} exceeds {figure}"] * (strict == "more than")
        bare = words if not words.startswith("£") else f"of {words}"
        qualifiers = [bare, f"whose {self.money} is {words}", f"with a {self.money} of {words}"]
        return self.comparing(self.money, f"{strict} {figure}", clauses, qualifiers)

    def chosen(self):
        one, two = self.rng.sample(CHOICES, 2)
        if self.rng.random() < 0.5:
            clauses = [f"it is {one}", f"the {self.choice} is {one}"]
            return self.comparing(self.choice, f'"{one}"', clauses, [f"whose {self.choice} is {one}"], [one])
        clauses = [f"the {self.choice} is either {one} or {two}"]
        return self.comparing(self.choice, f'one of "{one}", "{two}"', clauses, (), [f"{one} or {two}"])

    def flagged(self):
        said = f"the {self.kind} is {{}}{self.flag}"
        return Part([said.format("")], [said.format("not ")], [f"it is {self.flag}"], (), [self.flag])

    def aged(self):
        days = self.rng.choice([5, 20])
        words = f"more than {days} days ago"
        qualifiers = [f"whose {self.day} is {words}"]
        return self.comparing(self.day, f"before {days} days before today", [f"the {self.day} is {words}"], qualifiers)

    def ranked(self):
        rank = self.rng.choice(RANKS)
        clauses = [f"the {self.person} is a {rank}", f"the {self.person}'s rank is {rank}"]
        return self.comparing(f"{self.person}'s rank", f'"{rank}"', clauses, [f"whose {self.person} is a {rank}"])

    def optional(self):
        test, denial, clause = self.rng.choice(
            [
                ("is {}", "is not {}", "the {other} is the same as the {person}"),
                ("is not {}", "is {}", "the {other} differs from the {person}"),
                ("'s level is more than {}'s level", "'s level is not more than {}'s level",
                 "the {other} has a higher level than the {person}"),
            ]
        )  # fmt: skip
        said = [
            f"{self.own} {self.other} {it.format(f'{self.own} {self.person}')}".replace(" 's", "'s")
            for it in (test, denial)
        ]
        has = f"the {self.kind} has {{}} {self.other}"
        clauses = [clause.format(other=self.other, person=self.person)]
        return Part([has.format("a"), said[0]], [has.format("no"), said[1]], clauses)

    def rule(self):
        """A rule in everyday words, and in strict ones."""
        rng, makers = self.rng, [self.amount, self.chosen, self.flagged, self.aged, self.ranked, self.optional]
        first, second, third = (make() for make in rng.sample(makers, 3))
        shape, is_plural = rng.choice(["if", "leading", "unless", "only if", "no"]), rng.random() < 0.5
        noun, bullets = self.kinds if is_plural else self.kind, []
        if first.adjectives or first.qualifiers:
            bullets += first.strict
            is_before = first.adjectives and (not first.qualifiers or rng.random() < 0.5)
            noun = f"{rng.choice(first.adjectives)} {noun}" if is_before else f"{noun} {rng.choice(first.qualifiers)}"
        determiners = ["no "] if shape == "no" else ["", "all "] if is_plural else ["a ", "any ", "each "]
        conclusion = f"{rng.choice(determiners)}{noun} {'are' if is_plural else 'is'} odd"

        def clause(part):
            text = rng.choice(part.clauses)
            return text.replace("it is", "they are").replace("its ", "their ") if is_plural else text

        if shape in ("if", "no"):
            link = rng.choice(["if", "when", "where", "whenever", "provided that"]) if shape == "if" else "if"
            text = f"{conclusion} {link} {clause(second)} and {clause(third)}"
            bullets += second.strict + third.strict
        else:
            link = {"leading": "unless", "unless": rng.choice(["unless", "except when"]), "only if": "only if"}[shape]
            text = (
                f"unless {clause(second)}, {conclusion}"
                if shape == "leading"
                else f"{conclusion} {link} {clause(second)}"
            )
            bullets.append(" or ".join(second.denied))
        denial = "not " * (shape in ("only if", "no"))
        strict = "\n- ".join([f"A {self.kind} is {denial}odd if all of these are true:", *bullets])
        return f"{text[0].upper()}{text[1:]}.", f"{strict}."

    def facts(self):
        rng, said = self.rng, ["Al's rank is \"Clerk\". Al's level is 1. Bo's rank is \"Partner\". Bo's level is 2."]
        for number in range(12):
            cells = {
                self.money: f"£{rng.choice([10, 15, 20, 30])}",
                self.day: date(2026, 6, 30) - timedelta(rng.choice([5, 6, 20, 21])),
                self.choice: f'"{rng.choice(CHOICES)}"',
                self.person: rng.choice(["Al", "Bo"]),
                self.other: rng.choice(["Al", "Bo", "none"]),
            }
            said += [f"R{number}'s {field} is {cell}." for field, cell in cells.items() if rng.random() < 0.9]
            said += [f"R{number} is a {self.kind}. R{number} is {rng.choice(['', 'not '])}{self.flag}."]
        return "\n".join(said)


@pytest.mark.parametrize("seed", range(4))
def test_both_forms_have_the_same_logic(seed):
    rng, answers = random.Random(seed), set()
    for number in range(80):
        writer = Writer(rng)
        everyday, strict = writer.rule()
        assert compile_policy(writer.vocabulary + everyday).book, everyday
        assert is_strict(strict, writer.vocabulary), strict
        assert meaning(everyday, writer.vocabulary) == meaning(strict, writer.vocabulary), everyday
        if number % 10 == 0:
            # The answers are compared too, so that the test does not rest on the product's own normal form alone.
            facts = writer.facts()
            runs = [
                Policy.from_text(f"{writer.vocabulary}{it}\n{facts}").run(None, "2026-06-30")
                for it in (everyday, strict)
            ]
            ours, theirs = ([str(run.ask(f"Is R{n} odd?").answer) for n in range(12)] for run in runs)
            assert ours == theirs, everyday
            answers.update(ours)
    assert len(answers) > 1
