"""What the generators of plain and of declared policies share: nested conditions, and the order among rules."""

import random
from abc import ABC, abstractmethod
from typing import NamedTuple

from tests.properties.cases import ALWAYS, Rule, Sentence, all_of


class Said(NamedTuple):
    """A condition or an expression, with its English."""

    term: tuple
    text: str
    bullets: tuple = ()

    @property
    def is_simple(self):
        return not self.bullets and "," not in self.text and self.term[0] != "count"

    def lines(self, indent=0):
        nested = (f"\n{' ' * indent}- {bullet.lines(indent + 2)}" for bullet in self.bullets)
        return self.text + "".join(nested)


def group(parts, needed=None):
    """All of the parts, or at least some of them."""
    opening = (
        "all of these are"
        if needed is None
        else "any of these is"
        if needed == 1
        else f"at least {needed} of these are"
    )
    return Said(("count", needed or len(parts), tuple(part.term for part in parts)), f"{opening} true:", tuple(parts))


def variable(name):
    return ("variable", name)


class Writer(ABC):
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.case = None
        # How often a rule may read what is defined after it. Presumptions in loops are mostly refused.
        self.recursion, self.presumptions = self.pick([(0, 3), (0.3, 1), (0.3, 0), (1, 0), (1, 0)])

    def chance(self, share):
        return self.random.random() < share

    @abstractmethod
    def simple(self, scope, denied):
        """A condition without bullets of its own making. Under `denied` it may introduce no variable."""

    def condition(self, scope, depth=2, denied=False):
        if depth == 0 or self.chance(0.45):
            return self.simple(scope, denied)
        form = self.pick(["all", "all", "all", "any", "any", "none", "two"])
        size = 3 if form == "two" else self.pick([2, 2, 3])
        parts = [self.condition(scope, depth - 1, denied or form == "none") for _ in range(size)]
        if form == "none":
            return Said(all_of(*(("not", part.term) for part in parts)), "none of these is true:", tuple(parts))
        said = group(parts, {"all": None, "any": 1, "two": 2}[form])
        if form != "two" and all(part.is_simple for part in parts) and self.chance(0.5):
            return Said(said.term, f" {'and' if form == 'all' else 'or'} ".join(part.text for part in parts))
        return said

    def excepted(self, condition, scope):
        if (
            condition.bullets
            or "," in condition.text
            or not self.chance(0.15)
            or not (exception := self.simple(scope, denied=True)).is_simple
        ):
            return condition
        return Said(all_of(condition.term, ("not", exception.term)), f"{condition.text}, unless {exception.text}")

    def modes(self, count, *, exactly):
        """For each of one predicate's rules, its mode and the earlier rules that it overrides."""
        if exactly:
            return [("exactly", [])] + [("plain", [0])] * (count > 2)
        found = []
        for index in range(count):
            mode = self.pick(["plain"] * 6 + ["otherwise"] * 3 * (index > 0) + ["presumption"] * self.presumptions)
            lower = [earlier for earlier in range(index) if mode == "plain" and self.chance(0.4)]
            found.append((mode, lower))
        return found

    def add_rule(self, head, rule, condition, mode="plain", despite=()):
        """`rule` lacks only its condition and its place in the order. Returns the sentence's number."""
        number = len(self.case.sentences) + 1
        opening = {"otherwise": "Otherwise ", "presumption": "Unless shown otherwise, "}.get(mode, "")
        opening += f"Despite {', '.join(f'[R{lower}]' for lower in despite)}, " if despite else ""
        text = (
            opening
            + head
            + (f" {'exactly when' if mode == 'exactly' else 'if'} {condition.lines()}" if condition else "")
        )
        self.case.sentences.append(Sentence(f"[R{number}] {text[0].upper()}{text[1:]}.", mode != "plain"))
        rule = rule._replace(condition=condition.term if condition else ALWAYS, sentence=number)
        self.case.rules.append(rule._replace(mode=mode.replace("exactly", "plain"), despite=tuple(despite)))
        if mode == "exactly":
            opposite = {"outcome": not rule.outcome, "condition": ALWAYS, "existentials": ()}
            self.case.rules.append(rule._replace(mode="otherwise", below_earlier=True, **opposite))
        return number

    def close_the_world(self):
        self.case.closed_world = True
        self.case.sentences.append(Sentence("Whatever cannot be shown is false."))

    def tie_duty_to_permission(self, must, may):
        """Where something both must and must not, both are in conflict."""
        who = (variable("who"),)
        clashing = all_of(("holds", must, who), ("not", ("holds", may, who)))
        permitted = Rule(may, who, True, clashing, mode="contradiction", sentence=-1)
        if self.case.closed_world:
            permitted = permitted._replace(condition=("holds", must, who), mode="plain")
        self.case.rules += [permitted, Rule(must, who, False, clashing, mode="contradiction", sentence=-2)]


PHRASES = {
    "must pay": ("must pay", "need not pay"),
    "may pay": ("may pay", "must not pay"),
    **{verb: (verb, f"does not {verb[:-1]}") for verb in ("likes", "sees", "manages", "controls")},
}


def phrase(predicate, affirmed):
    return PHRASES.get(predicate, (f"is {predicate}", f"is not {predicate}"))[not affirmed]
