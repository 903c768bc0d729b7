"""Seeded random policies of plain sentences."""

from itertools import product

from tests.properties.cases import Case, Predicate, Rule, Sentence
from tests.properties.writer import Said, Writer, group, phrase, variable

NAMES = ["Ann", "Bob", "Cleo"]
ADJECTIVES = ["cold", "red", "blue", "green", "round"]
VERBS = ["likes", "sees"]
# For a subject, then for an object.
INTRODUCTIONS = [{"person": "a person", "animal": "an animal"}, {"thing": "something"}]


def plain_case(seed, *, normal=False):
    """A `normal` policy is a logic program: positive conclusions from conjunctions, under the closed world."""
    return _PlainWriter(seed, normal).write()


def simple_case(seed):
    """Rules of the commonest form: `If someone is red and they do not see Bob then they are not blue.`"""
    return _SimpleWriter(seed, normal=False).write()


class _PlainWriter(Writer):
    def __init__(self, seed, normal):
        super().__init__(seed)
        self.normal = normal
        self.names = NAMES[: self.pick([1, 2, 2, 3])]
        self.denials = self.pick([0, 0.2, 0.5])
        self.duties = not normal and self.chance(0.2)
        predicates = dict.fromkeys(ADJECTIVES[: 5 if normal else self.pick([2, 3, 4, 5])], 1) | dict.fromkeys(
            VERBS[: self.pick([0, 1, 2])], 2
        )
        predicates |= {"must pay": 1, "may pay": 1} if self.duties else {}
        self.case = Case({key: Predicate(("thing",) * size) for key, size in predicates.items()}, {"thing": self.names})

    def write(self):
        case = self.case
        case.sentences += [Sentence(f"{name} is present.") for name in self.names]
        if self.normal or self.chance(0.4):
            self.close_the_world()
        stated = 0.05 if self.normal else self.pick([0.1, 0.25])
        for key, predicate in case.predicates.items():
            self.rules_about(key)
            for names in product(self.names, repeat=len(predicate.places)):
                statement = ("holds", key, tuple(("literal", name) for name in names))
                affirmed = self.chance(0.8)
                case.questions[self.said(key, names, affirmed)] = (
                    "whether",
                    statement if affirmed else ("not", statement),
                )
                if self.chance(0.7 if key == "cold" else 0.3 if key in VERBS else stated) or (
                    key.endswith("pay") and names[0] == "Ann"
                ):
                    case.facts[key, names] = [outcome := self.normal or self.chance(0.7)]
                    case.sentences.append(Sentence(self.said(key, names, outcome)))
        case.questions["Which things are red?"] = "which", ("x", "thing"), ("holds", "red", (variable("x"),))
        if self.duties:
            self.tie_duty_to_permission("must pay", "may pay")
        return case

    def said(self, key, names, affirmed):
        return " ".join([names[0], phrase(key, affirmed), *names[1:]]) + "."

    def rules_about(self, key):
        count, numbers = self.pick([0, 1, 2, 2, 3, 4]) if key != "cold" else 0, []
        modes = [("plain", [])] * count if self.normal else self.modes(count, exactly=count and self.chance(0.15))
        for mode, lower in modes:
            scope, words = [], list(self.case.predicates)
            self.words = words if self.normal or self.chance(self.recursion) else words[: words.index(key)]
            outcome = self.normal or self.chance(0.25 if mode == "otherwise" else 0.75)
            head = self.statement(key, outcome, scope, [True, True])
            own, condition = list(scope), None
            if scope and "likes" in self.words and self.chance(0.4):
                condition = self.join(scope)
            elif not (mode in ("otherwise", "presumption") and self.chance(0.7)):
                condition = self.conjunction(scope) if self.normal else self.excepted(self.condition(scope), scope)
            if "thing" in own and "that thing" not in (condition.lines() if condition else ""):
                condition = group([*filter(None, [condition]), self.statement("cold", True, ["thing"], [False], 1)])
            existentials = tuple((name, "thing") for name in scope if name not in own)
            rule = Rule(key, head.term[2], outcome, None, existentials)
            numbers.append(self.add_rule(head.text, rule, condition, mode, [numbers[at] for at in lower]))

    def join(self, scope):
        """A path of relations from one of the conclusion's variables, as in a rule about control."""
        start, end, parts = scope[0], scope[-1], []
        if "animal" not in scope:
            scope.append("animal")
            for other in dict.fromkeys([start, end]):
                verb, subject = self.pick([word for word in self.words if word in VERBS]), "that" if parts else "an"
                term = ("holds", verb, (variable("animal"), variable(other)))
                parts.append(Said(term, f"{subject} animal {verb} that {other}"))
        if len(parts) < 2 or self.chance(0.5):
            parts.append(self.simple(scope, denied=False))
        return group(parts)

    def conjunction(self, scope):
        parts = [self.simple(scope, denied=False) for _ in range(self.pick([1, 1, 2, 3]))]
        return Said(("count", len(parts), tuple(p.term for p in parts)), " and ".join(p.text for p in parts))

    def simple(self, scope, denied):
        affirmed = not self.chance(self.denials)
        said = self.statement(self.pick(self.words), affirmed, scope, [not denied, affirmed and not denied])
        return said if affirmed else said._replace(term=("not", said.term))

    def statement(self, key, affirmed, scope, may_introduce, variables=0.85):
        places = [
            self.mention(scope, may_introduce[at], at, variables) for at in range(len(self.case.predicates[key].places))
        ]
        text = " ".join([places[0].text, phrase(key, affirmed), *(place.text for place in places[1:])])
        return Said(("holds", key, tuple(place.term for place in places)), text)

    def mention(self, scope, may_introduce, place, variables):
        fresh = [name for name in INTRODUCTIONS[place] if name not in scope]
        if may_introduce and fresh and self.chance(0.2 if scope and not place else 0.7):
            scope.append(fresh[0])
            return Said(variable(fresh[0]), INTRODUCTIONS[place][fresh[0]])
        if scope and self.chance(variables):
            return Said(variable(name := self.pick(scope)), f"that {name}")
        return Said(("literal", name := self.pick(self.names)), name)


class _SimpleWriter(_PlainWriter):
    def rules_about(self, key):
        for _ in range(self.pick([0, 1, 2, 3])):
            subjects = self.pick([["something", "it", "it"], ["something"], []])
            parts = [
                self.about(self.pick(list(self.case.predicates)), subjects[at:]) for at in range(self.pick([1, 2]))
            ]
            condition = Said(("count", len(parts), tuple(p.term for p in parts)), " and ".join(p.text for p in parts))
            head = self.about(key, self.pick([subjects[2:], subjects[2:], []]))
            affirmed = head.term[0] == "holds"
            arguments = (head.term if affirmed else head.term[1])[2]
            existentials = (("thing", "thing"),) if subjects and variable("thing") not in arguments else ()
            self.case.sentences.append(Sentence(f"If {condition.text} then {head.text}."))
            rule = Rule(key, arguments, affirmed, condition.term, existentials, sentence=len(self.case.sentences))
            self.case.rules.append(rule)

    def about(self, key, subjects):
        names = [self.pick(self.names) for _ in self.case.predicates[key].places]
        places = [("literal", name) for name in names]
        if subjects:
            names[0], places[0] = subjects[0], variable("thing")
        affirmed, term = not self.chance(self.denials), ("holds", key, tuple(places))
        return Said(term if affirmed else ("not", term), self.said(key, names, affirmed)[:-1])
