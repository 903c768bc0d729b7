"""Seeded random policies that split by rows, with everything that a run of several tables may hold."""

from datetime import date
from fractions import Fraction
from functools import partial

from policy_studio.logic.records import DAY_LIST, Evidence, Fact, Record
from tests.properties.bulk_policies import _RowWriter
from tests.properties.cases import Predicate, Rule, Sentence
from tests.properties.declared_policies import (
    DAYS,
    DERIVED,
    HOLDING,
    INPUTS,
    PARTY,
    VOCABULARY,
    calculation,
    literal,
    possible_outcomes,
)
from tests.properties.harness import ROW, evidence_of
from tests.properties.writer import Said, variable


def split_case(seed):
    return _SplitWriter(seed).write()


def arithmetic_case(seed):
    return _ArithmeticWriter(seed).write()


def own_loop_case(seed):
    return _OwnLoopWriter(seed).write()


def split_evidence(book, case):
    """Without what the policy states."""
    given = {atom: outcomes[: len(outcomes) - case.in_policy.count(atom)] for atom, outcomes in case.facts.items()}
    facts, case.facts = case.facts, given
    evidence, case.facts = evidence_of(book, case), facts
    records = {kind: own for kind, own in evidence.records.items() if kind not in case.not_given}
    if days := tuple(Fact("bank holiday", (date.fromordinal(day),), True, ROW) for day in case.days_given):
        records[DAY_LIST] = {"bank holiday": Record(DAY_LIST, "bank holiday", days, ROW)}
    return Evidence(records, evidence.complete - case.not_given)


class _SplitWriter(_RowWriter):
    def __init__(self, seed):
        super().__init__(seed)
        case, self.duties, self.named = self.case, self.chance(0.5), None
        duties = ["must pay", "may pay"] * self.duties
        self.derived = {"fee": Predicate((), "number"), "heavy": DERIVED["heavy"], **self.derived}
        self.derived |= dict.fromkeys(duties, Predicate(PARTY)) | {"amber": Predicate(PARTY)}
        case.predicates = INPUTS | self.derived
        case.records = {"party": [f"P{number}" for number in range(11, 19)], "holding": ["H1", "H2", "H3"]}
        case.in_policy, case.days_given, case.not_given = [], [], {"holding"} if self.chance(0.3) else set()
        if self.chance(0.6):
            case.days_given = [date(*day).toordinal() for day in ((2026, 1, 2), (2026, 1, 30), (2025, 12, 25))]
            case.holidays |= frozenset(case.days_given)
        case.sentences[0] = Sentence(VOCABULARY + " H1 is a holding. H2 is a holding. H3 is a holding.")

    def write(self):
        case = super(_RowWriter, self).write()
        for key, predicate in self.random.sample(list(self.derived.items()), len(self.derived)):
            kind = "".join(predicate.places[:1])
            self.decide(key, kind and f"a {kind}", kind)
            if kind and self.chance(0.2):
                self.decide(
                    key, self.pick([n for n in case.records[kind] if not self.is_refused(n)] or ["a " + kind]), ""
                )
        if self.chance(0.3):
            self.decide(self.pick(["size", "listed", "budget"]), "a party", "party")
        return case

    def is_refused(self, name):
        return name in self.case.doubtful or any(name == own for _, own in self.case.unreadable)

    def evidence(self):
        super().evidence()
        case = self.case
        if case.not_given:
            case.facts = {atom: outcomes for atom, outcomes in case.facts.items() if atom[1][0][0] != "H"}
            case.unreadable = {atom for atom in case.unreadable if atom[1][0] != "H"}
            case.doubtful -= set(case.records["holding"])
        keys = [
            "size",
            "listed",
            "stake",
            "voting",
            "red",
            "heavy",
            *{"score", "must pay", "may pay"} & {*self.derived},
        ]
        for key in (self.pick(sorted(keys)) for _ in range(self.pick([0, 3, 8]))):
            predicate = case.predicates[key]
            name = self.pick(case.records[predicate.places[0]])
            outcome = self.pick(possible_outcomes(case, key) if key in INPUTS else [True, False])
            outcome = self.pick([0, 2, 5]) if key == "score" else outcome
            if not self.is_refused(name):
                said = self.about(key, [Said(("literal", name), name)], outcome).text
                said += f" is {outcome}" * (predicate.sort != "yes/no")
                case.sentences.append(Sentence(f"{said[0].upper()}{said[1:]}."))
                case.facts.setdefault((key, (name,)), []).append(outcome)
                case.in_policy.append((key, (name,)))

    def rules_about(self, key, predicate):
        if predicate.places:
            super().rules_about(key, predicate)
            return
        for value in self.random.sample([1, 2, Fraction(3), 2], self.pick([1, 1, 1, 2])):
            self.add_rule(f"the fee is {value}", Rule(key, (), literal(value).term, None), None)

    def rule(self, key, predicate, mode, despite, reads_derived=True):
        self.kind = predicate.places[0]
        is_first = not any(rule.predicate == key for rule in self.case.rules)
        self.named = self.pick(self.case.records[self.kind]) if not is_first and self.chance(0.15) else None
        return super(_RowWriter, self).rule(key, predicate, mode, despite, reads_derived)

    def table(self, key):
        self.named = None
        super().table(key)

    def subjects(self, predicate):
        scope, places = super().subjects(predicate)
        return scope, [Said(("literal", self.named), self.named)] if self.named else places

    def add_rule(self, head, rule, condition, *order):
        if self.named and not condition:  # it would be a fact
            condition = self.about(
                "listed" if self.kind == "party" else "voting", [Said(("literal", self.named), self.named)]
            )
        self.named = None
        return super().add_rule(head, rule, condition, *order)

    def readable(self, reads_derived=True):
        super(_RowWriter, self).readable(reads_derived)
        own = (key for key in self.words if self.case.predicates[key].places in ((), (self.kind,)))
        self.words = [key for key in own if " pay" not in key or {"must pay", "may pay"} <= {*self.defined}]

    def record(self, kind, scope):
        name = scope[0][0]
        return Said(("literal", self.named), self.named) if self.named else Said(variable(name), f"the {name}")

    def about(self, key, places, affirmed=True):
        return super().about(key, places, affirmed) if places else Said(("read", key, ()), f"the {key}")

    def field(self, key, *places):
        return super().field(key, *places) if places else self.about(key, ())

    def expression(self, sort, scope, depth, literals=0.35, typed=False):
        if (self.kind == "holding" or self.named) and sort in ("text", "party"):
            return literal("gold", "text")
        return super().expression(sort, scope, depth, literals, typed)


class _ArithmeticWriter(_SplitWriter):
    """Long sums over columns of every sign, in which steps and exponents vary too."""

    def __init__(self, seed):
        super().__init__(seed)
        self.duties, self.presumptions, case = False, 1, self.case
        self.derived = dict.fromkeys(["cost", "yield", "margin"], Predicate(HOLDING, "number"))
        self.derived |= {"heavy": DERIVED["heavy"], "red": DERIVED["red"]}
        case.predicates, case.not_given = INPUTS | self.derived, set()
        case.records = {"party": ["P1"], "holding": [f"H{number}" for number in range(1, 13)]}

    def evidence(self):
        super().evidence()
        case = self.case
        for name in case.records["holding"]:
            if ("gain", (name,)) in case.facts:
                case.facts["gain", (name,)] = [Fraction(self.random.randint(-40, 40), self.pick([1, 2, 4, 100]))]

    def calculated(self, sort, part):
        if sort != "number" or self.chance(0.6):
            return super().calculated(sort, part)
        operator = self.pick(["rounded up to", "rounded down to", "rounded to the nearest", "to the power of"])
        other = self.field(self.pick(["stake", "gain"]), self.record("holding", [("holding", "holding")]))
        other = other if self.kind == "holding" else literal(3)
        return calculation(operator, f"{{}} {operator} {{}}", part("number", 0.2), other)

    def expression(self, sort, scope, depth, literals=0.35, typed=False):
        def part(of, literals=0.35):
            return self.expression(of, scope, depth - 1, literals, typed)

        if sort == "number" and depth and self.chance(0.6):
            return self.calculated(sort, part)
        return super().expression(sort, scope, depth, literals, typed)


class _OwnLoopWriter(_SplitWriter):
    """What no working can prove: wordings with a date, loops within a record, and outcomes about refused rows."""

    def __init__(self, seed):
        super().__init__(seed)
        dated = {"age": Predicate(("party", "date"), "number"), "open": Predicate(("party", "date"))}
        self.dated = {key: predicate for key, predicate in dated.items() if self.chance(0.6)}
        always = "fee", "heavy", "red", "must pay", "may pay"
        kept = {key: it for key, it in self.derived.items() if key in always or self.chance(0.6)}
        self.derived = {"fee": kept["fee"], **self.dated, **kept}
        self.recursion, self.presumptions = self.pick([(0, 2), (0.3, 0), (1, 0), (1, 0)])
        self.knotted = bool(self.recursion) and self.chance(0.6)
        self.case.predicates, self.case.dates = INPUTS | self.derived, tuple(DAYS)
        self.case.records["party"] = self.case.records["party"][:5]

    def decide(self, key, subject, kind):
        if key not in self.dated:
            super().decide(key, subject, kind)

    def write(self):
        self.case.records["date"] = []  # so that no question is written about one
        case = super().write()
        for key, predicate in self.dated.items():
            day, name = literal(self.pick(DAYS), "date"), self.pick(["a party", "a party", *case.records["party"]])
            words = self.about(key, [Said((), name), day]).text
            case.sentences.append(Sentence(f"Decide {'whether ' * (predicate.sort == 'yes/no')}{words}."))
            case.decides.append(("party" * (name == "a party"), partial(self.dated_query, key, name, day)))
        del case.records["date"]
        return case

    def dated_query(self, key, subject, day, name):
        term = self.about(key, [Said(("literal", name or subject), ""), day]).term
        return "whether" if term[0] == "holds" else "what", term

    def is_refused(self, name):
        """Such a row may be named all the same."""
        return False

    def rule(self, key, predicate, mode, despite, reads_derived=True):
        if key not in self.dated:
            return super().rule(key, predicate, mode, despite, reads_derived)
        self.kind, self.named = "party", None
        return super(_RowWriter, self).rule(key, predicate, mode, despite, reads_derived)

    def subjects(self, predicate):
        if "date" not in predicate.places:
            return super().subjects(predicate)
        self.nicknames, self.untested = [], []
        return [("party", "party"), ("date", "date")], [Said(variable(it), f"a {it}") for it in predicate.places]

    def link(self, member, scope):
        day = self.record("date", [])
        return Said(("compare", "<=", (day.term, variable("date"))), f"{day.text} is on or before the date")

    def readable(self, reads_derived=True):
        super(_RowWriter, self).readable(reads_derived)
        own = ((), (self.kind,), (self.kind, "date"))
        self.words = [key for key in self.words if self.case.predicates[key].places in own]

    def record(self, kind, scope):
        if kind != "date":
            return super().record(kind, scope)
        days = [literal(self.pick(DAYS), "date"), self.field("start date", self.record("party", [("party", "party")]))]
        return self.pick([*days, *[Said(variable("date"), "the date")] * 2 * (("date", "date") in scope)])

    def about(self, key, places, affirmed=True):
        if key not in self.dated:
            return super().about(key, places, affirmed)
        said = super().about(key, places[:1], affirmed)
        return Said((*said.term[:2], tuple(it.term for it in places)), f"{said.text} on {places[1].text}")
