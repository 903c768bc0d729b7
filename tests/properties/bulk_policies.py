"""Seeded random policies of the two sorts that the fast paths take: row by row, and joins."""

from fractions import Fraction

from tests.properties.cases import Rule, Sentence
from tests.properties.declared_policies import DERIVED, HOLDING, INPUTS, PARTY, _DeclaredWriter, literal
from tests.properties.writer import Said, group, variable


def row_case(seed):
    return _RowWriter(seed).write()


def join_case(seed):
    return _JoinWriter(seed).write()


class _RowWriter(_DeclaredWriter):
    """No party reads another."""

    def __init__(self, seed):
        super().__init__(seed)
        others = ("score", "due date", "bonus", "blue", "rank", "green")
        self.derived = {key: it for key, it in DERIVED.items() if key == "red" or (key in others and self.chance(0.6))}
        self.knotted = self.duties = False
        self.recursion, self.presumptions = 0, 2
        self.case.wordings = INPUTS | self.derived
        self.case.records = {"party": [f"P{number}" for number in range(11, 23)], "holding": ["H1"]}

    def write(self):
        case = super().write()
        for key, wording in self.derived.items():
            denial = self.pick(["", "", "not "])
            decide = f"whether a party is {denial}{key}" if wording.sort == "yes/no" else f"the {key} of a party"
            case.sentences.append(Sentence(f"Decide {decide}."))
        return case

    def evidence(self):
        super().evidence()
        case = self.case
        case.unreadable = {(key, name) for key, name in case.unreadable if key != "manages" and self.chance(0.3)}
        case.facts = {cell: outcomes for cell, outcomes in case.facts.items() if cell[0] != "manages"}
        case.complete_relations = set()
        for name in case.records["party"]:
            if ("budget", name) not in case.unreadable and self.chance(0.7):
                case.facts["budget", (name,)] = [self.pick([None, 1, Fraction(self.random.randint(100, 999), 100)])]

    def readable(self, reads_derived=True):
        super().readable(reads_derived)
        self.words = [key for key in self.words if self.case.wordings[key].places == PARTY]

    def rule(self, key, wording, *others, **options):
        return super().rule(key, wording, *others, **options) if wording.places == PARTY else None

    def rule_through_a_holding(self, key, despite):
        pass

    def subjects(self, wording):
        found = super().subjects(wording)
        self.nicknames = []  # so that no further variable can be introduced
        return found

    def record(self, kind, scope):
        return Said(variable(scope[0][0]), f"the {scope[0][0]}")


class _JoinWriter(_DeclaredWriter):
    """Rules that only affirm, and mostly an Otherwise that denies the rest."""

    def __init__(self, seed):
        super().__init__(seed)
        self.derived = {key: DERIVED[key] for key in ("heavy", "controls", "red", "blue")}
        self.duties = False
        self.case.wordings = INPUTS | self.derived
        self.case.records = {"party": ["P1", "P2", "P3", "P4"], "holding": ["H1", "H2", "H3", "H4"]}

    def close_the_world(self):
        pass

    def evidence(self):
        super().evidence()
        if self.chance(0.85):
            case = self.case
            case.incomplete, case.doubtful = set(), set()
            for key, name in ((key, name) for key in ("owner", "company") for name in case.records["holding"]):
                case.unreadable.discard((key, name))
                case.facts[key, (name,)] = [self.pick(case.records["party"])]

    def rules_about(self, key, wording):
        for index in range(self.pick([1, 2, 2, 3])):
            scope, places = self.subjects(wording)
            self.readable()
            self.words = [word for word in self.words if word in INPUTS or word in self.defined]
            self.loop = [key, *["blue"] * (key == "red")] * bool(index)
            parts = [self.step(scope), *(self.simple(scope, False) for _ in range(self.pick([0, 0, 1])))]
            rule = Rule(key, tuple(place.term for place in places), True, None)
            self.add_rule(self.about(key, places).text, rule, group(parts) if len(parts) > 1 else parts[0])
        if self.chance(0.9):
            _, places = self.subjects(wording)
            rule = Rule(key, tuple(place.term for place in places), False, None)
            self.add_rule(self.about(key, places, False).text, rule, None, "otherwise")

    def step(self, scope):
        """A way through another record, of which something is asked."""
        if scope[0][1] == "holding":
            stake = self.field("stake", Said(variable("holding"), "the holding"))
            return Said(("compare", ">", (stake.term, literal(0).term)), f"{stake.text} is more than 0")
        member = self.newcomer(self.pick(["holding", "party"] if self.loop or len(scope) == 1 else ["holding"]))
        new, ends = (Said(variable(member[0]), f"the {member[0]}"), [Said(variable(n), f"the {n}") for n, _ in scope])
        if member[1] == "holding":
            links = [self.link(member, [end]) for end in scope]
            asked = [key for key in ("voting", "heavy") if self.case.wordings[key].places == HOLDING]
        else:
            links = [self.about("controls", self.random.sample([new, end], 2)) for end in ends]
            asked = ["listed", *(key for key in self.loop * 3 if key != "controls")]
        inner = group([*links, self.about(self.pick(asked), [new])])
        words = f"there is a {member[1]} (the {member[0]}) where {inner.text}"
        return Said(("some", member, inner.term), words, inner.bullets)
