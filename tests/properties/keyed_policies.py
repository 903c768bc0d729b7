"""Seeded random policies over claims, trips and employees, whose rules may or may not keep to one claimant."""

import random
from datetime import date
from typing import NamedTuple

from policy_studio import Policy
from policy_studio.evidence.model import Data
from policy_studio.logic.records import Evidence, Fact, Record
from policy_studio.logic.values import Text
from tests.properties.harness import ROW

VOCABULARY = """\
An employee has a grade (a whole number, between 1 and 9) and a manager (an employee, optional).
An employee may or may not be suspended.
A claim has a claimant (an employee), an approver (an employee, optional), an amount (a whole number, at least 0),
a city (text) and a spend date (a date).
A claim may or may not be receipted.
A trip has a traveller (an employee) and a cost (a whole number, at least 0).
A rate has a city (text) and a ceiling (a whole number, at least 0).
The payout of an employee is the total amount of all claims where the claim's claimant is the employee.
The daily total of an employee on a date is the total amount of all claims where
the claim's claimant is the employee and the claim's spend date is the date.
A claim is small exactly when the claim's amount is at most 4.
"""


class Feature(NamedTuple):
    """Rules with the outcome that asks for them."""

    text: str
    keeps_to_claimant: bool = True
    joins_rows: bool = False


FEATURES = {
    "own fields": Feature("Decide whether a claim is small."),
    "referred record": Feature(
        """A claim is approved exactly when the claim has an approver and
        the claim's approver's grade is more than the claim's claimant's grade.
        Decide whether a claim is approved."""
    ),
    "daily total": Feature(
        """A claim is excessive exactly when
        the daily total of the claim's claimant on the claim's spend date is more than 9.
        Decide whether a claim is excessive."""
    ),
    "home total": Feature("Decide the payout of an employee."),
    "home total on a day": Feature("Decide the daily total of an employee on 2026-01-02."),
    "home witness": Feature(
        """An employee is careless exactly when there is a claim where
        the claim's claimant is the employee and the claim is not receipted and the claim is not small.
        A claim is held if the claim's claimant is careless. A claim is not held if the claim is small.
        Decide whether a claim is held."""
    ),
    "existential": Feature(
        """If a claim's claimant is an employee and the claim's amount is more than 7 then the employee is lavish.
        Otherwise an employee is not lavish. Decide whether an employee is lavish."""
    ),
    "shared table": Feature(
        """A claim is capped exactly when there is a rate where
        the rate's city is the claim's city and the rate's ceiling is less than the claim's amount.
        The capped count of an employee is the number of claims where
        the claim's claimant is the employee and the claim is capped.
        Decide whether a claim is capped. Decide the capped count of an employee."""
    ),
    "second kind": Feature(
        """A trip is covered exactly when the trip's traveller's payout is at least the trip's cost.
        Decide whether a trip is covered."""
    ),
    "shared loop": Feature(
        """An employee is barred if the employee is suspended.
        An employee is barred if the employee has a manager and the employee's manager is barred.
        Otherwise an employee is not barred.
        A claim is frozen exactly when the claim has an approver and the claim's approver is barred.
        Decide whether a claim is frozen."""
    ),
    "no record": Feature("The fee is 3. Decide the fee."),
    "stated row": Feature("C2 is receipted. C3's amount is 5. C4's claimant is E1."),
    "open kind": Feature("There may be other claims."),
    "duplicates": Feature(
        """A claim is repeated exactly when there is another claim where
        the other claim's claimant is the claim's claimant and the other claim's amount is the claim's amount.
        Decide whether a claim is repeated.""",
        joins_rows=True,
    ),
    "running total": Feature(
        """The prior total of a claim is the total amount of all claims (the earlier claim) where all of these are true:
        - the earlier claim's claimant is the claim's claimant
        - the earlier claim's spend date is before the claim's spend date
        - the earlier claim is counted.
        A claim is counted exactly when the claim's amount plus the claim's prior total is at most 12.
        Decide whether a claim is counted.""".replace("\n        ", "\n"),
        joins_rows=True,
    ),
    "approver's total": Feature(
        """A claim is cosy exactly when the claim has an approver and the claim's approver's payout is more than 12.
        Decide whether a claim is cosy.""",
        keeps_to_claimant=False,
    ),
    "manager's total": Feature(
        """An employee is modest exactly when the employee has a manager and
        the employee's payout is less than the employee's manager's payout.
        Decide whether an employee is modest.""",
        keeps_to_claimant=False,
    ),
    "tie under or": Feature(
        """An employee is involved exactly when there is a claim where
        the claim's claimant is the employee or the claim's amount is 9.
        Decide whether an employee is involved.""",
        keeps_to_claimant=False,
    ),
    "grand total": Feature(
        """The budget is the total amount of all claims.
        A claim is major exactly when the claim's amount times 12 is more than the budget.
        Decide whether a claim is major.""",
        keeps_to_claimant=False,
    ),
    "named row": Feature(
        """A claim is bigger exactly when the claim's amount is more than C1's amount.
        Decide whether a claim is bigger.""",
        keeps_to_claimant=False,
    ),
    "anyone's total": Feature(
        """A claim is outdone exactly when there is an employee where
        the employee's payout is less than the claim's amount.
        Decide whether a claim is outdone.""",
        keeps_to_claimant=False,
    ),
    "concluded relation": Feature(
        """A claim concerns an employee if the claim's claimant is the employee.
        A claim concerns an employee if there is a trip where
        the trip's traveller is the employee and the trip's cost is the claim's amount.
        Otherwise a claim does not concern an employee.
        The turnover of an employee is the total amount of all claims where the claim concerns the employee.
        A claim is notable exactly when there is an employee where
        the claim concerns the employee and the employee's turnover is more than 25.
        Decide whether a claim is notable. Decide the turnover of an employee.""",
        keeps_to_claimant=False,
    ),
    "stated relation": Feature(
        """An employee may or may not mentor another employee.
        The mentored total of an employee is the total amount of all claims where
        the employee mentors the claim's claimant.
        A claim is sponsored exactly when there is an employee where
        the employee mentors the claim's claimant and the employee's grade is more than 4.
        Decide the mentored total of an employee. Decide whether a claim is sponsored.""",
        keeps_to_claimant=False,
    ),
    "another claim": Feature(
        """A claim has an original (a claim, optional).
        A claim is inflated exactly when the claim has an original and
        the claim's amount is more than the claim's original's amount.
        Decide whether a claim is inflated.""",
        keeps_to_claimant=False,
    ),
}
SIZES = {"employee": 6, "claim": 24, "trip": 5, "rate": 3}
NAMES = {kind: [f"{kind[0].upper()}{number}" for number in range(1, size + 1)] for kind, size in SIZES.items()}


def policy_with(*features):
    return Policy.from_text(VOCABULARY + "\n".join(FEATURES[name].text for name in features))


def random_features(rng, crossing=0.3):
    keeping = [name for name, feature in FEATURES.items() if feature.keeps_to_claimant]
    others = [name for name in FEATURES if name not in keeping]
    chosen = ["daily total", *rng.sample(keeping, 3), *rng.sample(others, rng.random() < crossing)]
    return list(dict.fromkeys(chosen))


def random_value(rng, predicate):
    if predicate.optional and rng.random() < 0.4:
        return None
    if predicate.type is None:
        return rng.random() < 0.5
    if predicate.type.base == "record":
        return rng.choice(NAMES[predicate.type.unit])
    if predicate.type.base == "text":
        return Text(rng.choice(["Oslo", "OSLO", "Lima", "Kyiv"]))
    return date(2026, 1, rng.randint(1, 3)) if predicate.type.base == "date" else rng.randint(1, 9)


def random_data(policy, seed, gaps):
    """A share of the cells, `gaps`, is blank, unreadable or stated twice."""
    rng = random.Random(seed)

    def record(kind, name):
        facts, unreadable, complete = [], set(), set()
        for predicate in policy.read.book.predicates.values():
            if predicate.is_input and predicate.argument_kinds == (kind, kind):
                facts.append(Fact(predicate.key, (name, rng.choice(NAMES[kind])), True, ROW))
                complete |= set() if rng.random() < gaps else {predicate.key}
            if not predicate.is_input or predicate.argument_kinds != (kind,):
                continue
            flaw = rng.choice(["blank", "blank", "unreadable", "twice"]) if rng.random() < gaps else None
            count = {None: 1, "twice": 2}.get(flaw, 0)
            facts += [Fact(predicate.key, (name,), random_value(rng, predicate), ROW) for _ in range(count)]
            unreadable |= {predicate.key} if flaw == "unreadable" else set()
        doubtful = rng.random() < gaps / 3
        refused = doubtful or bool(unreadable)
        return Record(kind, name, tuple(facts), ROW, frozenset(complete), frozenset(unreadable), refused, doubtful)

    records = {kind: {name: record(kind, name) for name in names} for kind, names in NAMES.items()}
    return Data(Evidence(records, frozenset(records) - policy.read.book.open_kinds))
