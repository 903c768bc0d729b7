"""Seeded random policies in the declared language, with records that have gaps and bad cells."""

from datetime import date
from fractions import Fraction
from itertools import product
from math import inf

from tests.properties.cases import ALWAYS, Case, Open, Predicate, Rule, Sentence, all_of
from tests.properties.writer import Said, Writer, group, phrase, variable

VOCABULARY = """\
A party has:
- a size (a whole number, between 0 and 9)
- a budget (a number, at least 1, optional)
- a parent (a party, optional)
- a tier (one of "gold", "silver")
- a start date (a date).
A party may or may not be listed.
A party may or may not manage another party.
A holding has:
- an owner (a party)
- a company (a party)
- a stake (a whole number, at least 0)
- a gain (a number)
- an end date (a date, optional).
A holding may or may not be voting.
A business day is any day except a Saturday, a Sunday or a bank holiday.
2026-01-01 is a bank holiday. 2026-02-02 is a bank holiday."""

PARTY, HOLDING = ("party",), ("holding",)
INPUTS = {
    "size": Predicate(PARTY, "number", Open((0, 0), (9, 0))),
    "budget": Predicate(PARTY, "number", Open((1, 0), (inf, 0), True)),
    "parent": Predicate(PARTY, "party", Open(maybe_none=True)),
    "tier": Predicate(PARTY, "text", Open()),
    "start date": Predicate(PARTY, "date", Open()),
    "listed": Predicate(PARTY, "yes/no", Open()),
    "manages": Predicate(PARTY * 2, "yes/no", Open()),
    "owner": Predicate(HOLDING, "party", Open()),
    "company": Predicate(HOLDING, "party", Open()),
    "stake": Predicate(HOLDING, "number", Open((0, 0))),
    "gain": Predicate(HOLDING, "number", Open()),
    "end date": Predicate(HOLDING, "date", Open(maybe_none=True)),
    "voting": Predicate(HOLDING, "yes/no", Open()),
}
DERIVED = {
    "heavy": Predicate(HOLDING),
    "score": Predicate(PARTY, "number"),
    "sponsor": Predicate(PARTY, "party"),
    "due date": Predicate(PARTY, "date"),
    "share": Predicate(PARTY, "number"),
    "red": Predicate(PARTY),
    "controls": Predicate(PARTY * 2),
    "peak": Predicate(PARTY, "number"),
    "last date": Predicate(PARTY, "date"),
    "bonus": Predicate(PARTY, "number"),
    "exposure": Predicate(("party", "holding"), "number"),
    "blue": Predicate(PARTY),
    "tally": Predicate(PARTY, "number"),
    "rank": Predicate(PARTY, "number"),
    "green": Predicate(PARTY),
}
TOTALS = {
    "share": ["total"],
    "tally": ["number"],
    "peak": ["highest", "lowest", "average"],
    "last date": ["earliest", "latest"],
}
NEEDS_TEST = {"budget", "parent", "end date", "peak", "last date", "bonus"}
DAYS = [
    date.fromisoformat(day).toordinal()
    for day in ["2024-02-29", "2025-12-31", "2026-01-02", "2026-01-30", "2026-01-31", "2026-02-02", "2026-02-28"]
]
COMPARISONS = {
    "number": {"is": "=", "is more than": ">", "is less than": "<", "is at least": ">=", "is at most": "<="},
    "date": {"is": "=", "is after": ">", "is before": "<", "is on or after": ">=", "is on or before": "<="},
}
NICKNAMES = ["north", "south", "east", "west", "upper", "inner", "outer", "middle", "near", "far", "left", "right"]


def declared_case(seed):
    return _DeclaredWriter(seed).write()


def possible_outcomes(case, key):
    """What an input's cell may hold."""
    numbers = {"size": [0, 2, 5, 9], "budget": [1, Fraction(5, 2), 7], "stake": [0, 1, 3, 6], "gain": [-4, 0, 3]}
    by_sort = {"yes/no": [True, False], "date": DAYS, "text": ["gold", "silver"], "party": case.records["party"]}
    return (numbers.get(key) or by_sort[INPUTS[key].sort]) + [None] * INPUTS[key].declared.maybe_none


def input_atoms(case):
    rows = {key: product(*(case.records[kind] for kind in predicate.places)) for key, predicate in INPUTS.items()}
    return [(key, row) for key in rows for row in rows[key]]


def literal(value, sort="number"):
    text = date.fromordinal(value).isoformat() if sort == "date" else f'"{value}"' if sort == "text" else str(value)
    return Said(("literal", value), text)


def calculation(operator, template, *parts):
    return Said(("calculate", operator, tuple(p.term for p in parts)), f"({template.format(*(p.text for p in parts))})")


class _DeclaredWriter(Writer):
    """A scope is a list of (name, kind) pairs. A variable is called `the NAME`."""

    def __init__(self, seed):
        super().__init__(seed)
        share = self.pick([0.25, 0.4, 0.6])
        self.derived = {key: predicate for key, predicate in DERIVED.items() if key == "red" or self.chance(share)}
        # Some policies are a tight knot of a few wordings that mostly read one another, over data with few gaps.
        self.knotted = self.chance(0.5)
        if self.knotted:
            knot = {
                "red",
                "blue",
                *self.random.sample(["share", "tally", "score", "peak", "controls", "controls", "rank"], 2),
            }
            self.derived = {key: predicate for key, predicate in DERIVED.items() if key in knot}
            self.recursion, self.presumptions = 1, 0
        self.duties = self.chance(0.15)
        self.derived |= dict.fromkeys(["must pay", "may pay"] * self.duties, Predicate(PARTY))
        records = {
            "party": ["P1", "P2", "P3"][: self.pick([1, 2, 2, 3])],
            "holding": ["H1", "H2", "H3"][: self.pick([1, 2, 3])],
        }
        self.case = Case(INPUTS | self.derived, records, [Sentence(VOCABULARY)], today=self.pick(DAYS))
        self.case.holidays = frozenset({date(2026, 1, 1).toordinal(), date(2026, 2, 2).toordinal()})
        self.defined = []
        self.untested = []  # what has been read and can be none
        self.nicknames = []

    def write(self):
        case = self.case
        if self.chance(0.3):
            self.close_the_world()
        for key, predicate in self.derived.items():
            if key in TOTALS:
                self.total(key)
            elif key == "rank":
                self.table(key)
            else:
                self.rules_about(key, predicate)
            self.defined.append(key)
        for key in (key for key in ("listed", "voting", "gain") if self.chance(0.12)):
            self.rule(key, INPUTS[key], "presumption", [], reads_derived=False)
        if self.duties:
            self.tie_duty_to_permission("must pay", "may pay")
        self.evidence()
        for key, predicate in self.derived.items():
            for names in product(*(case.records[kind] for kind in predicate.places)):
                said = self.about(key, [Said(("literal", name), name) for name in names])
                valued = predicate.sort != "yes/no"
                case.questions[f"What is {said.text}?" if valued else f"{said.text}."] = (
                    "what" if valued else "whether",
                    said.term,
                )
        case.questions["Which parties are red?"] = "which", ("x", "party"), ("holds", "red", (variable("x"),))
        return case

    def evidence(self):
        case, blank, spoilt = self.case, self.pick([0, 0.1, 0.05 if self.knotted else 0.3]), self.pick([0, 0, 0.1])
        case.incomplete = {kind for kind in case.records if self.chance(0.15)}
        case.complete_relations = {"manages"} if self.chance(0.6) else set()
        case.doubtful = {name for names in case.records.values() for name in names if self.chance(spoilt)}
        for key, row in input_atoms(case):
            if self.chance(spoilt):
                case.unreadable.add((key, row[0]))
            elif not self.chance(blank + 0.3 * (len(row) > 1)):
                outcomes = possible_outcomes(case, key)
                case.facts[key, row] = self.random.sample(outcomes, min(len(outcomes), 1 + self.chance(spoilt / 3)))

    # Sentences

    def subjects(self, predicate):
        """The conclusion's variables, and the words that introduce them."""
        self.nicknames, self.untested = list(NICKNAMES), []
        scope = [(predicate.places[0], predicate.places[0])]
        said = [Said(variable(scope[0][0]), f"a {scope[0][0]}")]
        for kind in predicate.places[1:]:
            scope.append(second := (kind, kind) if kind != scope[0][1] else self.newcomer(kind))
            said.append(Said(variable(second[0]), f"a {kind}" + (f" (the {second[0]})" if second[0] != kind else "")))
        return scope, said

    def decide(self, key, subject, kind):
        affirmed, valued = self.chance(0.7), self.case.predicates[key].sort != "yes/no"
        words = f"the {key}{subject and ' of '}{subject}" if valued else f"whether {subject} {phrase(key, affirmed)}"
        self.case.sentences.append(Sentence(f"Decide {words}."))

        def query(name):
            term = "read" if valued else "holds", key, (("literal", name or subject),) * bool(subject)
            return ("what", term) if valued else ("whether", term if affirmed else ("not", term))

        self.case.decides.append((subject[2:] if subject.startswith("a ") else kind, query))

    def newcomer(self, kind):
        return f"{self.nicknames.pop(0) if self.nicknames else 'last'} {kind}", kind

    def about(self, key, places, affirmed=True):
        terms, texts = tuple(place.term for place in places), [place.text for place in places]
        if self.case.predicates[key].sort == "yes/no":
            return Said(("holds", key, terms), " ".join([texts[0], phrase(key, affirmed), *texts[1:]]))
        return Said(("read", key, terms), f"the {key} of " + " in ".join(texts))

    def rules_about(self, key, predicate):
        exactly = predicate.sort == "yes/no" and self.chance(0.3)
        numbers = []
        for mode, lower in self.modes(self.pick([1, 2, 2, 3]), exactly=exactly):
            numbers.append(self.rule(key, predicate, mode, [numbers[at] for at in lower]))
        if key == "score" and self.chance(0.4):
            self.rule_through_a_holding(key, numbers[:1] * self.pick([0, 1]))
        if key == "bonus":
            _, places = self.subjects(predicate)
            self.add_rule(
                "a party has no bonus", Rule(key, (places[0].term,), ("literal", None), None), None, "otherwise"
            )

    def rule(self, key, predicate, mode, despite, reads_derived=True):
        scope, places = self.subjects(predicate)
        self.readable(reads_derived)
        bare = mode in ("otherwise", "presumption") and self.chance(0.6)
        outcome = self.chance(0.25 if mode == "otherwise" else 0.75)
        head, tests = self.about(key, places, outcome).text, []
        if predicate.sort != "yes/no":
            # A first rule with a plain value gives the wording its type.
            value = self.expression(
                predicate.sort, scope, 2 * any(r.predicate == key for r in self.case.rules) or 1, typed=True
            )
            # A none may pass into a value only if that value's own readers test for it.
            head, outcome, tests = f"{head} is {value.text}", value.term, self.tests(either=key in NEEDS_TEST)
            bare = bare or self.chance(0.2)
        bare = bare or (self.knotted and mode == "plain" and len(places) == 1 and self.chance(0.15))
        parts = [] if bare else [self.excepted(self.condition(scope, self.pick([0, 1]) if self.knotted else 2), scope)]
        if key == "controls" and mode != "otherwise" and self.chance(0.6):
            parts = [self.path(scope), *parts[: self.pick([0, 0, 1])]]
        elif len(places) > 1 and mode not in ("otherwise", "presumption"):
            parts.append(self.link(scope[1], scope[:1]))
        parts += tests
        condition = group(parts) if len(parts) > 1 else parts[0] if parts else None
        rule = Rule(key, tuple(place.term for place in places), outcome, None)
        return self.add_rule(head, rule, condition, mode, despite)

    def rule_through_a_holding(self, key, despite):
        """Each holding gives a value, so the rule can be in conflict with itself."""
        number, party, holding = len(self.case.sentences) + 1, variable("party"), variable("holding")
        text = f"if a holding's owner is a party then the {key} of the party is the holding's stake."
        opening = f"Despite [R{despite[0]}], " if despite else ""
        self.case.sentences.append(Sentence(f"[R{number}] {opening}{text}"))
        condition = ("compare", "=", (("read", "owner", (holding,)), party))
        rule = Rule(key, (party,), ("read", "stake", (holding,)), condition, (("holding", "holding"),))
        self.case.rules.append(rule._replace(sentence=number, despite=tuple(despite)))

    def readable(self, reads_derived=True):
        keys = self.derived if self.chance(self.recursion) else self.defined
        self.words = [*INPUTS, *(list(keys) * (4 + 4 * self.knotted) if reads_derived else [])]

    def total(self, key):
        scope, places = self.subjects(self.derived[key])
        self.readable()
        member, operator = self.newcomer(self.pick(["holding", "holding", "party"])), self.pick(TOTALS[key])
        parts = [self.link(member, scope)] + [self.condition([member, *scope], 1) for _ in range(self.pick([0, 1, 1]))]
        measures = [k for k in self.words if self.case.predicates[k][:2] == ((member[1],), self.derived[key].sort)]
        measure = self.pick([k for k in measures if k in INPUTS or k in self.defined])
        amount = ("literal", 1) if operator == "number" else ("read", measure, (variable(member[0]),))
        records = {"party": "parties", "holding": "holdings"}[member[1]]
        words = f"the number of {records}" if operator == "number" else f"the {operator} {measure} of all {records}"
        condition = group(parts)
        self.case.sentences.append(
            Sentence(f"The {key} of a party is {words} (the {member[0]}) where {condition.lines()}.")
        )
        outcome = ("total", operator, member, condition.term, amount)
        self.case.rules.append(Rule(key, (places[0].term,), outcome, ALWAYS, sentence=len(self.case.sentences)))

    def table(self, key):
        first_match, party = self.chance(0.5), (variable("party"),)
        size, tier, red = ("read", "size", party), ("read", "tier", party), ("holds", "red", party)
        columns = [
            {
                "at most 2": ("compare", "<=", (size, ("literal", 2))),
                "more than 1": ("compare", ">", (size, ("literal", 1))),
            },
            {'"gold"': (gold := ("compare", "=", (tier, ("literal", "gold")))), 'not "gold"': ("not", gold)},
            {"yes": red, "no": ("not", red)},
        ]
        rows = [f"| size | tier | red | {key} |", "|---|---|---|---|"]
        for _ in range(self.pick([2, 3, 4])):
            cells, result = [self.pick([*column, "any"]) for column in columns], self.pick([1, 2, 3])
            rows.append(f"| {' | '.join(cells)} | {result} |")
            condition = all_of(*(column[cell] for column, cell in zip(columns, cells, strict=True) if cell != "any"))
            rule = Rule(key, party, ("literal", result, len(rows)), condition, below_earlier=first_match)
            self.case.rules.append(rule._replace(sentence=len(self.case.sentences) + 1))
        opening = f"The {key} of a party is given by {'the first matching row of ' * first_match}this table:"
        self.case.sentences.append(Sentence("\n".join([opening, *rows, ""])))

    # Conditions

    def link(self, member, scope):
        """A condition that ties a new variable to one at hand."""
        new, (name, kind) = Said(variable(member[0]), f"the {member[0]}"), self.pick(scope)
        old = Said(variable(name), f"the {name}")
        if member[1] == kind == "party":
            key = self.pick(["manages", *["controls"] * 3 * ("controls" in self.words)])
            return self.about(key, self.random.sample([new, old], 2))
        ends = [
            self.field(self.pick(["owner", "company"]), said) if of == "holding" else said
            for said, of in ((new, member[1]), (old, kind))
        ]
        return Said(("compare", "=", (ends[0].term, ends[1].term)), f"{ends[0].text} is {ends[1].text}")

    def path(self, scope):
        """One party leads to the other through a holding, or through a third."""
        member = self.newcomer(self.pick(["holding", "holding", "party"]))
        inner = group([self.link(member, [end]) for end in scope])
        return Said(
            ("some", member, inner.term), f"there is a {member[1]} (the {member[0]}) where {inner.text}", inner.bullets
        )

    def simple(self, scope, denied):
        if len(scope) < 3 and len(self.nicknames) > 2 and self.chance(0.2):
            return self.quantified(scope)
        waiting, self.untested = self.untested, []
        said = self.statement(scope) if self.chance(0.55) else self.comparison(scope)
        tests, self.untested = self.tests(either=self.chance(0.3)), waiting
        return group([*tests, said]) if tests else said

    def tests(self, either):
        """A rule must test what can be none. With `either`, none gets past the test."""
        found = []
        for owner, key, term in dict.fromkeys(self.untested):
            has = Said(("compare", "has", (term,)), f"{owner} has {'an' if key[0] in 'aeiou' else 'a'} {key}")
            found.append(group([has, Said(("not", has.term), f"{owner} has no {key}")], 1) if either else has)
        self.untested = []
        return found

    def quantified(self, scope):
        member = self.newcomer(self.pick(["holding", "party"]))
        link, rest = self.link(member, scope), self.simple([member, member, *scope], denied=False)
        words = f"{member[1]} (the {member[0]}) where"
        if rest.is_simple and member[0] in rest.text and self.chance(0.4):
            term = ("not", ("some", member, all_of(link.term, ("not", rest.term))))
            return Said(term, f"for every {words} {link.text}, {rest.text}")
        inner, exists = group([link, rest]), self.chance(0.65)
        term = ("some", member, inner.term)
        return Said(
            term if exists else ("not", term), f"there is {'a' if exists else 'no'} {words} {inner.text}", inner.bullets
        )

    def statement(self, scope):
        keys = [key for key in self.words if self.case.predicates[key].sort == "yes/no" and self.at_hand(key, scope)]
        key, affirmed = self.pick(keys), self.chance(0.7)
        said = self.about(key, [self.record(kind, scope) for kind in self.case.predicates[key].places], affirmed)
        return said if affirmed else said._replace(term=("not", said.term))

    def comparison(self, scope):
        sort = self.pick(["number"] * 7 + ["date"] * 2 + ["text", "party"])
        left, affirmed = self.expression(sort, scope, 1, literals=0), self.chance(0.8)
        words, operator = self.pick(list(COMPARISONS.get(sort, {"is": "="}).items()))
        others = [self.expression(sort, scope, 1, literals=0.7)]
        if sort == "number" and self.chance(0.2):
            words, operator = self.pick([("is between", "between"), ("is one of", "one of")])
            others = [literal(self.pick([0, 1, 2])), literal(self.pick([3, 5, 9]))]
        term = ("compare", operator, (left.term, *(other.term for other in others)))
        rest = words[2:] + " " + (" and " if operator == "between" else ", ").join(other.text for other in others)
        if sort == "date" and self.chance(0.2):
            term, rest = ("business day", left.term), " a business day"
        return Said(term if affirmed else ("not", term), f"{left.text} is{'' if affirmed else ' not'}{rest}")

    # Values

    def at_hand(self, key, scope):
        return "holding" not in self.case.predicates[key].places or any(kind == "holding" for _, kind in scope)

    def field(self, key, *places):
        said = self.about(key, places)
        said = said._replace(text=f"{places[0].text}'s {key}" if len(places) == 1 else f"({said.text})")
        if key in NEEDS_TEST:
            self.untested.append((places[0].text, key, said.term))
        return said

    def record(self, kind, scope):
        name, own_kind = self.pick([entry for entry in scope if kind == "party" or entry[1] == kind])
        said = Said(variable(name), f"the {name}")
        if own_kind != kind:
            said = self.field(self.pick(["owner", "company"]), said)
        if kind == "party" and self.chance(0.15):
            computed = "sponsor" in self.defined and not self.recursion  # recursion may not compute an argument
            said = self.field(self.pick(["parent", *["sponsor"] * 3 * computed]), said)
        return said

    def expression(self, sort, scope, depth, literals=0.35, typed=False):
        if sort == "party":
            return self.record(sort, scope)
        if self.chance(literals):
            return literal(
                self.pick({"number": [0, 1, 2, 3, 5, 9], "date": DAYS, "text": ["gold", "silver"]}[sort]), sort
            )
        if depth and sort != "text" and self.chance(0.4):
            return self.calculated(
                sort, lambda of, literals=0.35: self.expression(of, scope, depth - 1, literals, typed and depth == 1)
            )
        keys = [key for key in self.words if self.case.predicates[key].sort == sort and self.at_hand(key, scope)]
        key = self.pick([key for key in keys if key in INPUTS or key in self.defined] if typed and depth < 2 else keys)
        return self.field(key, *(self.record(kind, scope) for kind in self.case.predicates[key].places))

    def calculated(self, sort, part):
        if sort == "date":
            if self.chance(0.15):
                return Said(("today",), "today")
            if self.chance(0.25):
                operator, words = self.pick([("greater", "later"), ("lesser", "earlier")])
                return calculation(operator, f"the {words} of {{}} and {{}}", part("date", 0), part("date"))
            unit, count = self.pick(["days", "weeks", "months", "years", "business days"]), self.pick([-13, -2, 2, 3])
            amount = Said(("literal", count), f"{abs(count)} {unit} {'after' if count > 0 else 'before'}")
            return calculation(unit, "{} {}", amount, part("date", 0))
        first = self.pick(["plus", "plus", "minus", "times", "divided by", "pick", "round", "power", "measure", "part"])
        if first == "pick":
            operator = self.pick(["greater", "lesser", "difference"])
            words = "the difference between" if operator == "difference" else f"the {operator} of"
            return calculation(operator, words + " {} and {}", part("number", 0), part("number"))
        if first == "measure":
            unit = self.pick(["days", "whole months", "whole years"])
            return calculation(f"{unit} from", f"the number of {unit} from {{}} to {{}}", part("date", 0), part("date"))
        if first == "part":
            return calculation(unit := self.pick(["year", "month"]), f"the {unit} of {{}}", part("date", 0))
        if first in ("round", "power"):
            roundings = ["rounded up to", "rounded down to", "rounded to the nearest"]
            operator = self.pick(roundings) if first == "round" else "to the power of"
            return calculation(
                operator,
                f"{{}} {operator} {{}}",
                part("number", 0),
                literal(self.pick([2, 4] if first == "round" else [-1, 2])),
            )
        return calculation(first, f"{{}} {first} {{}}", part("number", 0), part("number", 0.6))
