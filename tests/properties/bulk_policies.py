"""Seeded random policies of the sorts that the fast paths take: row by row, joins, and paths through a graph."""

from fractions import Fraction

from tests.properties.cases import Predicate, Rule, Sentence
from tests.properties.declared_policies import DERIVED, HOLDING, INPUTS, PARTY, _DeclaredWriter, literal
from tests.properties.writer import Said, group, variable


def row_case(seed):
    return _RowWriter(seed).write()


def join_case(seed):
    return _JoinWriter(seed).write()


def path_case(seed):
    return _PathWriter(seed).write()


class _RowWriter(_DeclaredWriter):
    """No party reads another."""

    def __init__(self, seed):
        super().__init__(seed)
        others = ("score", "due date", "bonus", "blue", "rank", "green")
        self.derived = {key: it for key, it in DERIVED.items() if key == "red" or (key in others and self.chance(0.6))}
        self.knotted = self.duties = False
        self.recursion, self.presumptions = 0, 2
        self.case.predicates = INPUTS | self.derived
        self.case.records = {"party": [f"P{number}" for number in range(11, 23)], "holding": ["H1"]}

    def write(self):
        case = super().write()
        for key, predicate in self.derived.items():
            denial = self.pick(["", "", "not "])
            decide = f"whether a party is {denial}{key}" if predicate.sort == "yes/no" else f"the {key} of a party"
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
        self.words = [key for key in self.words if self.case.predicates[key].places == PARTY]

    def rule(self, key, predicate, *others, **options):
        return super().rule(key, predicate, *others, **options) if predicate.places == PARTY else None

    def rule_through_a_holding(self, key, despite):
        pass

    def subjects(self, predicate):
        found = super().subjects(predicate)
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
        self.case.predicates = INPUTS | self.derived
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

    def rules_about(self, key, predicate):
        for index in range(self.pick([1, 2, 2, 3])):
            scope, places = self.subjects(predicate)
            self.readable()
            self.words = [word for word in self.words if word in INPUTS or word in self.defined]
            self.loop = [key, *["blue"] * (key == "red")] * bool(index)
            parts = [self.step(scope), *(self.simple(scope, False) for _ in range(self.pick([0, 0, 1])))]
            rule = Rule(key, tuple(place.term for place in places), True, None)
            self.add_rule(self.about(key, places).text, rule, group(parts) if len(parts) > 1 else parts[0])
        if self.chance(0.9):
            _, places = self.subjects(predicate)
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
            asked = [key for key in ("voting", "heavy") if self.case.predicates[key].places == HOLDING]
        else:
            links = [self.about("controls", self.random.sample([new, end], 2)) for end in ends]
            asked = ["listed", *(key for key in self.loop * 3 if key != "controls")]
        inner = group([*links, self.about(self.pick(asked), [new])])
        words = f"there is a {member[1]} (the {member[0]}) where {inner.text}"
        return Said(("some", member, inner.term), words, inner.bullets)


class _PathWriter(_JoinWriter):
    """Relations that lead from party to party, by recursion of every shape, over holdings that may run in circles."""

    def __init__(self, seed):
        super().__init__(seed)
        pairs = ["controls", "likes", *["sees"] * self.chance(0.25)]
        self.derived = dict.fromkeys(pairs, Predicate(PARTY * 2))
        self.derived |= {"past": Predicate(PARTY * 3)} if self.chance(0.2) else {}
        self.derived["red"] = Predicate(PARTY)
        self.case.predicates = INPUTS | self.derived
        self.case.records = {"party": [f"P{n}" for n in range(1, 6)], "holding": [f"H{n}" for n in range(1, 7)]}
        self.otherwise = self.pick([0.95, 0.95, 0.95, 0.3])  # the share of wordings that have one

    def close_the_world(self):
        if self.chance(0.7):
            self.otherwise = 0.05
            _DeclaredWriter.close_the_world(self)

    def evidence(self):
        super().evidence()
        if self.chance(0.5):  # one long way, in no order, on which a wrong shortcut shows
            way = self.random.sample(self.case.records["party"], 5)
            for name, *ends in zip(self.case.records["holding"], way, way[1:], strict=False):
                for key, end in zip(("owner", "company"), ends, strict=True):
                    self.case.unreadable.discard((key, name))
                    self.case.facts[key, (name,)] = [end]

    def rules_about(self, key, predicate):
        ways = {"controls": [self.held], "red": [self.reached] * self.pick([1, 2]), "past": [self.halfway] * 2}
        for index, way in enumerate(ways.get(key) or [self.first, *[self.onward] * self.pick([1, 1, 1, 2])]):
            scope, places = self.subjects(predicate)
            ends = [Said(variable(name), f"the {name}") for name, _ in scope]
            rule = Rule(key, tuple(place.term for place in places), True, None)
            self.add_rule(self.about(key, places).text, rule, way(key, ends, index))
        if self.chance(self.otherwise):
            _, places = self.subjects(predicate)
            rule = Rule(key, tuple(place.term for place in places), False, None)
            self.add_rule(self.about(key, places, False).text, rule, None, "otherwise")

    def about(self, key, places, affirmed=True):
        last = [Said(place.term, f"toward {place.text}") for place in places[2:]]
        return super().about(key, [*places[:2], *last], affirmed)

    def held(self, _, ends, __):
        if self.chance(0.2):
            return self.about("manages", ends)

        def parts(holding):
            fields = (self.field(key, holding) for key in ("owner", "company"))
            return [*map(same, fields, ends), *[self.about("voting", [holding])] * self.chance(0.25)]

        return self.some("holding", parts)

    def first(self, key, ends, index):
        step = self.about("controls", ends) if self.chance(0.8) else self.held(key, ends, index)
        return group([step, *self.provisos(ends)])

    def onward(self, key, ends, index):
        own = self.pick([other for other in ("likes", "sees") if other in self.derived])

        def leg(word, pair):
            pair = pair[::-1] if self.chance(0.1) else pair
            return self.about(word, pair) if word == own or self.chance(0.7) else self.held(key, pair, index)

        def parts(middle):
            words = self.pick([(own, "controls"), ("controls", own), (own, own)])
            return [*map(leg, words, ([ends[0], middle], [middle, ends[1]])), *self.provisos([*ends, middle])]

        return self.some("party", parts)

    def halfway(self, key, ends, index):
        if not index:
            return group([self.about("likes", ends[:2]), self.about("controls", ends[1:]), *self.provisos(ends)])
        moved = self.random.randrange(3)

        def parts(other):
            before = [other if place == moved else end for place, end in enumerate(ends)]
            return [self.about(key, before), self.about("controls", [other, ends[moved]])]

        return self.some("party", parts)

    def reached(self, key, ends, index):
        def parts(other):
            pair = self.random.sample([other, *ends], 2)
            if "past" in self.derived:
                step = self.some("party", lambda third: [self.about("past", self.random.sample([*pair, third], 3))])
            else:
                step = self.about("likes", pair)
            return [step, self.about(key if index else "listed", [other]), *self.provisos(pair)]

        return self.some("party", parts, affirmed=bool(index) or self.chance(0.6))

    def some(self, kind, parts, affirmed=True):
        member = self.newcomer(kind)
        inner = group(parts(Said(variable(member[0]), f"the {member[0]}")))
        words = f"there is {'a' if affirmed else 'no'} {kind} (the {member[0]}) where {inner.text}"
        term = "some", member, inner.term
        return Said(term if affirmed else ("not", term), words, inner.bullets)

    def provisos(self, parties):
        found = []
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            one, other = self.random.sample(parties, 2)
            sizes = self.field("size", one), self.field("size", other)
            options = [
                *[Said(("not", same(one, other).term), f"{one.text} is not {other.text}")] * 4,
                *[self.about("listed", [one])] * 2,
                Said(("compare", ">=", (sizes[0].term, sizes[1].term)), f"{sizes[0].text} is at least {sizes[1].text}"),
            ]
            found.append(self.pick(options))
        return found


def same(one, other):
    return Said(("compare", "=", (one.term, other.term)), f"{one.text} is {other.text}")
