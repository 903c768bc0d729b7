"""Generate theories in the style of RuleTaker.

They are labelled here, by code that shares nothing with the reasoner.
"""

from __future__ import annotations

from itertools import count, product
from random import Random
from typing import Final, NamedTuple

from policy_studio.lab.proofs.questions import LABELS, LEARNING_SEED, DataSet, LabelledQuestion

NAME: Final = "generated"
DEPTHS: Final = range(6)
ADJECTIVES: Final = "big blue cold furry green kind nice quiet red rough round smart white young".split()

_PEOPLE: Final = "Anne Bob Charlie Dave Erin Fiona Gary Harry".split()
_ANIMALS: Final = [f"the {animal}" for animal in "bear cat cow dog lion mouse rabbit squirrel tiger".split()]
_VERBS: Final = "chase eat like need see visit".split()
_ANYONE: Final = ""
_PREDICATES: Final = 14


class TheoryLiteral(NamedTuple):
    subject: str
    verb: str  # This is "is", or one of _VERBS.
    complement: str
    affirmed: bool

    def about(self, subject: str) -> TheoryLiteral:
        return self._replace(subject=subject) if self.subject == _ANYONE else self

    def opposite(self) -> TheoryLiteral:
        return self._replace(affirmed=not self.affirmed)


class TheoryRule(NamedTuple):
    conditions: tuple[TheoryLiteral, ...]
    conclusion: TheoryLiteral


def generate(train_size: int, test_size: int) -> DataSet:
    """Return a data set in which every question has its own theory.

    Each size is rounded down to a multiple of the 18 pairs of label and depth.
    """
    random = Random(LEARNING_SEED)
    cells = list(product(LABELS, DEPTHS))
    train, test = (
        [_question(label, depth, random) for label, depth in cells * (size // len(cells))]
        for size in (train_size, test_size)
    )
    return DataSet(NAME, train, test)


def least_depths(
    facts: list[TheoryLiteral], rules: list[TheoryRule], individuals: list[str]
) -> dict[TheoryLiteral, int]:
    """Return all that follows, each with the least depth of its proof, by naive forward chaining in rounds."""
    depths = dict.fromkeys(facts, 0)
    for depth in count(1):
        reached = {
            rule.conclusion.about(individual)
            for rule, individual in product(rules, individuals)
            if all(condition.about(individual) in depths for condition in rule.conditions)
        }
        if reached <= depths.keys():
            break
        depths = dict.fromkeys(reached, depth) | depths
    return depths


def _question(label: str, depth: int, random: Random) -> LabelledQuestion:
    """Return a question with this label and depth.

    Theories are drawn until one has no contradiction, no short cut, and no proof of what should be Unknown.
    """
    while True:
        individuals = random.sample(random.choice([_PEOPLE, _ANIMALS]), 4)
        facts, rules, goal = _theory(individuals, depth, random, broken=label == "Unknown")
        depths = least_depths(facts, rules, individuals)
        if any(literal.opposite() in depths for literal in depths) or goal.opposite() in depths:
            continue
        if depths.get(goal) == (None if label == "Unknown" else depth):
            break
    random.shuffle(facts)
    random.shuffle(rules)
    theory = (*(_sentence(_clause(fact)) for fact in facts), *(_sentence(_rule(rule, random)) for rule in rules))
    return LabelledQuestion(theory, _sentence(_clause(goal.opposite() if label == "False" else goal)), label, depth)


def _theory(
    individuals: list[str], depth: int, random: Random, *, broken: bool
) -> tuple[list[TheoryLiteral], list[TheoryRule], TheoryLiteral]:
    """Return facts, rules and a goal, with a chain of rules from one fact to the goal among the others.

    A broken chain has its first fact about someone else. The goal is negative half the time. So neither the words of a
    theory nor a "not" in its question says anything of the label.
    """
    subject, other = individuals[:2]
    offered = [("is", adjective) for adjective in ADJECTIVES]
    if subject in _ANIMALS:
        offered += product(_VERBS, individuals)
    literals = [TheoryLiteral(_ANYONE, *words, random.random() < 0.75) for words in random.sample(offered, _PREDICATES)]
    literals[depth] = literals[depth]._replace(affirmed=random.random() < 0.5)
    chain, spare = literals[: depth + 1], literals[depth + 1 :]
    facts, rules = [chain[0].about(other if broken else subject)], []
    for link in range(depth):
        also = random.sample(spare, random.randint(0, 1))
        facts += [condition.about(subject) for condition in also]
        rules.append(TheoryRule((chain[link], *also), chain[link + 1]))
    while len(rules) < 8:
        *conditions, conclusion = random.sample(literals, random.randint(2, 3))
        rules.append(TheoryRule(tuple(conditions), conclusion))
    while len(set(facts)) < 9:
        facts.append(random.choice(literals).about(random.choice(individuals)))
    return list(dict.fromkeys(facts)), rules, chain[-1].about(subject)


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _clause(literal: TheoryLiteral) -> str:
    plural = literal.subject == "they"
    if literal.verb == "is":
        verb = ("are" if plural else "is") + ("" if literal.affirmed else " not")
    elif literal.affirmed:
        verb = literal.verb if plural else f"{literal.verb}s"
    else:
        verb = f"{'do' if plural else 'does'} not {literal.verb}"
    return f"{literal.subject} {verb} {literal.complement}"


def _rule(rule: TheoryRule, random: Random) -> str:
    someone, pronoun, people = random.choice([("someone", "they", "people"), ("something", "it", "things")])
    first, *rest = rule.conditions
    adjectives_only = all(part.verb == "is" and part.affirmed for part in rule.conditions)
    if adjectives_only and rule.conclusion.verb == "is" and random.random() < 0.5:
        adjectives = ", ".join(condition.complement for condition in rule.conditions)
        predicate = _clause(rule.conclusion.about("they")).removeprefix("they ")
        return f"{random.choice(['', 'all '])}{adjectives} {people} {predicate}"
    conditions = [_clause(first.about(someone)), *(_clause(condition.about(pronoun)) for condition in rest)]
    return f"if {' and '.join(conditions)} then {_clause(rule.conclusion.about(pronoun))}"
