"""Seeded random policies whose records read one another: through totals, `there is`, further variables and loops.

A case's `shape` is "keyed" if every join stays among the holdings of one owner, "nearly keyed" if one join, one
argument or one blank cell crosses that line, and otherwise "free". Its `loop` is a key of `LOOPS`, or None.
"""

from fractions import Fraction
from itertools import product

from tests.properties.cases import ALWAYS, Predicate, Rule, Sentence, all_of
from tests.properties.declared_policies import (
    COMPARISONS,
    DAYS,
    HOLDING,
    INPUTS,
    PARTY,
    TOTALS,
    VOCABULARY,
    calculation,
    literal,
    possible_outcomes,
)
from tests.properties.join_conditions import DATED, JoinConditions, between, compare, differ, shifted, the, there_is
from tests.properties.writer import Said, group, variable

JOIN_VOCABULARY = VOCABULARY + "\nA holding has a trade date (a date) and a grade (text)."
JOIN_INPUTS = INPUTS | {
    "trade date": INPUTS["start date"]._replace(places=HOLDING),
    "grade": INPUTS["tier"]._replace(places=HOLDING),
}
# What a holding concludes from its own row, for joins to go through.
OWN_VALUES = {
    "value date": Predicate(HOLDING, "date"),
    "agent": Predicate(HOLDING, "party"),
    "band": Predicate(HOLDING, "number"),
}
# In each loop a record is "hot" through other hot records. These are the places of "hot" and of the total between them.
LOOPS = {
    "shares": (PARTY, PARTY),
    "earlier holdings": (HOLDING, HOLDING),
    "dated total": (HOLDING, DATED),
    "there is": (PARTY, None),
}
OPERATORS = TOTALS | {"load": ["total", "total", "number"], "turnover": ["total", "total", "number"]}


def joining_case(seed):
    return _JoiningWriter(seed).write()


class _JoiningWriter(JoinConditions):
    def __init__(self, seed):
        super().__init__(seed)
        case = self.case
        case.shape = self.pick(["free", "free", "free", "keyed", "nearly keyed"])
        case.loop = self.pick([None, None, None, None, *LOOPS])
        case.in_policy, case.days_given, case.not_given = [], [], set()
        self.keyed, self.may_stray = case.shape != "free", case.shape == "nearly keyed"
        self.recursion, self.presumptions, self.knotted, self.duties = 0, 1, False, self.chance(0.25)
        self.derived = self.wordings()
        case.predicates = JOIN_INPUTS | self.derived
        case.sentences[0], case.dates = Sentence(JOIN_VOCABULARY), tuple(DAYS)
        sizes = {"party": self.random.randint(2, 5), "holding": self.random.randint(4, 9)}
        case.records = {kind: [f"{kind[0].upper()}{n + 1}" for n in range(size)] for kind, size in sizes.items()}

    def wordings(self):
        """In the order in which they are defined. Only a loop reads one that comes later."""

        def some_of(found, share):
            return {key: it for key, it in self.random.sample(list(found.items()), len(found)) if self.chance(share)}

        def about_either(sort="yes/no"):
            return Predicate(self.pick([PARTY, HOLDING, HOLDING]), sort)

        relations = {"sees": Predicate(("holding", "party")), "controls": Predicate(PARTY * 2)}
        found = some_of(OWN_VALUES, 0.4) | some_of(relations, 0 if self.keyed else 0.4)
        if self.case.loop:
            flag, total = LOOPS[self.case.loop]
            found |= ({"load": Predicate(total, "number")} if total else {}) | {"hot": Predicate(flag)}
        joins = {key: about_either("number") for key in ("share", "tally", "peak", "score")}
        joins |= {"last date": about_either("date"), "amber": about_either(), "blue": about_either()}
        joins |= {"turnover": Predicate(DATED, "number"), "open": Predicate(DATED)}
        found |= some_of(joins, self.pick([0.15, 0.3, 0.4])) | {"red": about_either()}
        return found | dict.fromkeys(["must pay", "may pay"] * self.duties, about_either())

    def write(self):
        case = self.case
        if self.chance(0.1):
            self.close_the_world()
        for key, predicate in self.derived.items():
            self.in_loop = key in ("load", "hot")
            self.define(key, predicate)
            self.defined.append(key)
        self.presume_inputs()
        if self.duties:
            self.tie_duty_to_permission("must pay", "may pay")
        self.evidence()
        self.ask_about_everything()
        for key, predicate in self.random.sample(list(self.derived.items()), len(self.derived)):
            if predicate.places == DATED and self.chance(0.5):
                self.decide_on_a_date(key)
            elif len(predicate.places) == 1 and (key == "red" or self.chance(0.75)):
                self.decide(key, f"a {predicate.places[0]}", predicate.places[0])
        return case

    def ask_about_everything(self):
        case = self.case
        choices = {kind: [Said(("literal", it), it) for it in names] for kind, names in case.records.items()}
        choices["date"] = [literal(day, "date") for day in self.random.sample(DAYS, 2)]
        for key, predicate in self.derived.items():
            for places in product(*map(choices.get, predicate.places)):
                said, valued = self.about(key, places), predicate.sort != "yes/no"
                question = f"What is {said.text}?" if valued else f"{said.text}."
                case.questions[question] = "what" if valued else "whether", said.term
        [kind] = self.derived["red"].places
        which = f"Which {'parties' if kind == 'party' else 'holdings'} are red?"
        case.questions[which] = "which", ("x", kind), ("holds", "red", (variable("x"),))

    def decide_on_a_date(self, key):
        day, valued = literal(self.pick(DAYS), "date"), self.derived[key].sort != "yes/no"

        def said(name):
            return self.about(key, [Said(("literal", name), name), day])

        self.case.sentences.append(Sentence(f"Decide {'' if valued else 'whether '}{said('a party').text}."))
        self.case.decides.append(("party", lambda name: ("what" if valued else "whether", said(name).term)))

    def evidence(self):
        case, blank, spoilt = self.case, self.pick([0, 0, 0.05, 0.1, 0.2]), self.pick([0, 0, 0, 0.04])
        case.incomplete = {kind for kind in case.records if self.chance(0.1)}
        case.complete_relations = {"manages"} if self.chance(0.75) else set()
        case.doubtful = {name for names in case.records.values() for name in names if self.chance(2 * spoilt)}
        own = {"trade date": DAYS[1:], "grade": ["gold", "silver"], "gain": [-4, 0, Fraction(1, 2), 3, Fraction(3)]}
        for key, predicate in JOIN_INPUTS.items():
            for row in product(*map(case.records.get, predicate.places)):
                outcomes, kept = own.get(key) or possible_outcomes(case, key), key == "owner" and self.keyed
                if not kept and self.chance(spoilt):
                    case.unreadable.add((key, row[0]))
                elif kept or not self.chance(blank + 0.3 * (len(row) > 1)):
                    case.facts[key, row] = self.random.sample(outcomes, 1 + (not kept and self.chance(spoilt / 3)))
        if self.may_stray:
            del case.facts["owner", (self.pick(case.records["holding"]),)]

    # Sentences

    def define(self, key, predicate):
        if key in OPERATORS:
            self.total(key)
        elif key == "band":
            self.table(key)
        elif key in OWN_VALUES:
            self.own_value(key)
        elif key == "score":
            self.value_from_another_record(key)
        elif self.chance(0.06 if self.in_loop else 0.25):
            self.rules_that_affirm(key, 1, "plain")
            self.rules_about(key, predicate)
        elif key != "hot" and self.chance(0.4):
            self.rules_that_affirm(key, 1, "exactly")
        else:
            self.rules_that_affirm(key, 2 if key == "hot" else self.pick([1, 2]), "plain")
            if self.chance(0.75):
                self.default(key, "otherwise" if self.in_loop or self.chance(0.8) else "presumption")

    def modes(self, count, *, exactly):
        """These rules come after one that affirms, so none can be an `exactly when`."""
        found = super().modes(count, exactly=False)
        return [("plain" if self.in_loop and mode == "presumption" else mode, lower) for mode, lower in found]

    def subjects(self, predicate):
        self.said_another = False
        return super().subjects(predicate)

    def start(self, key):
        """Begin a sentence about a wording. Return its scope, its places, and its rule without an outcome."""
        scope, places = self.subjects(self.case.predicates[key])
        self.readable()
        return scope, places, Rule(key, tuple(place.term for place in places), None, None)

    def readable(self, reads_derived=True):
        self.words = [*JOIN_INPUTS, *self.defined * 4]
        self.words = [key for key in self.words if " pay" not in key and not (self.keyed and key == "manages")]

    def default(self, key, mode):
        _, places, rule = self.start(key)
        self.add_rule(self.about(key, places, False).text, rule._replace(outcome=False), None, mode)

    def presume_inputs(self):
        for key in (key for key in ("listed", "voting") if self.chance(0.1)):
            self.default(key, "presumption")
        if self.chance(0.1):
            rule = Rule("grade", (variable("holding"),), ("literal", "gold"), None)
            self.add_rule('the grade of a holding is "gold"', rule, None, "presumption")

    def own_value(self, key):
        scope, places, rule = self.start(key)
        holding = the(scope[0])
        if key == "agent":
            values = [self.field("company", holding), self.field("owner", holding)]
        else:
            day = self.field("trade date", holding)
            values = [shifted(day, self.pick([2, -2]), self.pick(["days", "business days"])), day]
        rules = [(values[0], self.about("voting", [holding]), "plain"), (values[1], None, "otherwise")]
        for value, condition, mode in self.pick([rules, rules, rules[:1], [(values[0], None, "plain")]]):
            head = f"{self.about(key, places).text} is {value.text}"
            self.add_rule(head, rule._replace(outcome=value.term), condition, mode)

    def table(self, key):
        holding = Said(variable("holding"), "")
        stake, gain, grade = (self.field(name, holding) for name in ("stake", "gain", "grade"))
        voting, rows = (
            self.about("voting", [holding]).term,
            [f"| stake | gain | grade | voting | {key} |", "|---" * 5 + "|"],
        )

        def number_cell(value):
            low, words = self.pick([0, 1, 3, 6]), self.pick([*COMPARISONS["number"], "is", "between"])
            if words == "between":
                return f"between {low} and {low + 2}", between(value, literal(low), literal(low + 2)).term
            return f"{words[3:]} {low}".strip(), compare(value, words, literal(low)).term

        count = self.random.randint(10, 30)
        for row in range(count):
            text = literal(self.pick(["gold", "silver"]), "text")
            is_graded = compare(grade, "is", text).term
            cells = [number_cell(stake), number_cell(gain)]
            cells += [
                self.pick([(text.text, is_graded), (text.text, is_graded), (f"not {text.text}", ("not", is_graded))])
            ]
            cells += [self.pick([("yes", voting), ("no", ("not", voting))])]
            blanks = 1 if row == count - 1 and self.chance(0.6) else 0.25
            cells, result = (
                [("any", None) if self.chance(blanks) else cell for cell in cells],
                self.pick([0, 1, 2, 3, 5]),
            )
            rows.append(f"| {' | '.join(words for words, _ in cells)} | {result} |")
            condition = all_of(*(term for _, term in cells if term))
            rule = Rule(key, (holding.term,), ("literal", result, row), condition, below_earlier=True)
            self.case.rules.append(rule._replace(sentence=len(self.case.sentences) + 1))
        opening = f"The {key} of a holding is given by the first matching row of this table:"
        self.case.sentences.append(Sentence("\n".join([opening, *rows, ""])))

    def total(self, key):
        scope, places, rule = self.start(key)
        member, operator = self.newcomer("holding" if self.in_loop else self.kind_to_range()), self.pick(OPERATORS[key])
        parts = self.join(member, scope) + ([self.is_hot(member)] if self.in_loop else [])
        measures = [k for k in self.words if self.case.predicates[k][:2] == ((member[1],), self.derived[key].sort)]
        measure = self.pick(["stake", "stake", "stake", "gain"] if self.in_loop else measures)
        amount = ("literal", 1) if operator == "number" else ("read", measure, (variable(member[0]),))
        records = {"party": "parties", "holding": "holdings"}[member[1]]
        words = f"the number of {records}" if operator == "number" else f"the {operator} {measure} of all {records}"
        condition, head = group(parts), self.about(key, places).text
        self.case.sentences.append(Sentence(f"T{head[1:]} is {words} (the {member[0]}) where {condition.lines()}."))
        outcome = "total", operator, member, condition.term, amount
        self.case.rules.append(rule._replace(outcome=outcome, condition=ALWAYS, sentence=len(self.case.sentences)))

    def rules_that_affirm(self, key, count, mode):
        for index in range(count):
            scope, places, rule = self.start(key)
            if key == "hot":
                parts = self.round_the_loop(scope) if index == 0 else [self.of_its_own(scope[0])]
            elif len(scope) > 1:
                parts = [self.relating(key, scope, index)]
            elif mode == "plain" and self.chance(0.35):
                further, condition = self.further_variables(scope)
                rule = rule._replace(outcome=True, existentials=further)
                self.add_rule(self.about(key, places).text, rule, condition)
                continue
            else:
                parts = [self.quantified(scope) if self.chance(0.5) else self.threshold(scope)]
            if self.chance(0.25):
                parts.append(self.simple(scope, False))
            condition = group(parts, self.pick([None, None, 1]) if len(scope) == 1 else None)
            rule = rule._replace(outcome=True)
            self.add_rule(self.about(key, places).text, rule, condition if len(parts) > 1 else parts[0], mode)

    def value_from_another_record(self, key):
        """Several records may give the value, so the rule can be in conflict with itself."""
        scope, places, rule = self.start(key)
        further, condition = self.further_variables(scope)
        value = self.field(self.pick(["stake", "gain"]), the(further[0]))
        number, head = len(self.case.sentences) + 1, self.about(key, places).text
        # The conclusion comes last, since it reads a variable that the conditions introduce.
        text = " and ".join(part.text for part in condition.bullets).replace(f"the {scope[0][0]}", places[0].text, 1)
        head = head.replace(places[0].text, the(scope[0]).text)
        if all(part.is_simple for part in condition.bullets):
            self.case.sentences.append(Sentence(f"[R{number}] If {text} then {head} is {value.text}."))
            rule = rule._replace(outcome=value.term, condition=condition.term, existentials=further, sentence=number)
            self.case.rules.append(rule)
        else:
            rule = rule._replace(outcome=("literal", 2), existentials=further)
            self.add_rule(f"{self.about(key, places).text} is 2", rule, condition)
        if self.chance(0.6):
            _, places, rule = self.start(key)
            self.add_rule(
                f"{self.about(key, places).text} is 0", rule._replace(outcome=("literal", 0)), None, "otherwise"
            )

    def further_variables(self, scope):
        """A holding, and at times a party after it, that a rule's conditions introduce without `there is`."""
        is_another = self.said_another = scope[0][1] == "holding"
        member = ("other holding" if is_another else "holding", "holding")
        first = compare(self.party_of(scope[0]), "is", self.field("owner", the(member)))
        first = first._replace(
            text=first.text.replace(the(member).text, "another holding" if is_another else "a holding")
        )
        parts, further = [first, *self.narrowing(member, scope)], [member]
        if is_another and not self.keyed and self.chance(0.3):
            further.append(party := ("party", "party"))
            tie = compare(self.field("company", the(member)), "is", the(party))
            parts += [tie._replace(text=tie.text.replace("the party", "a party")), self.of_its_own(party)]
        condition = group(parts)
        apart = [differ(the(member), the(scope[0])).term] * is_another
        return tuple(further), condition._replace(term=all_of(*condition.term[2], *apart))

    def round_the_loop(self, scope):
        if "load" not in self.derived:
            member = self.newcomer("holding")
            return [there_is(member, [*self.join(member, scope), self.is_hot(member)])]
        load = self.field("load", *(self.record(kind, scope) for kind in self.derived["load"].places))
        if self.case.loop == "earlier holdings" and self.chance(0.7):
            load = calculation("plus", "{} plus {}", self.field("stake", the(scope[0])), load)
            return [compare(load, "is at most", literal(self.pick([3, 5, 9])))]
        return [compare(load, "is at least", literal(self.pick([1, 2, 3])))]

    def relating(self, key, scope, index):
        if key == "open":
            member = self.newcomer("holding")
            return there_is(member, self.join(member, scope))
        if key == "controls" and index and self.chance(0.5):
            middle = self.newcomer("party")
            steps = [self.about(key, [the(one), the(other)]) for one, other in ((scope[0], middle), (middle, scope[1]))]
            return there_is(middle, steps)
        return self.path(scope) if index or self.chance(0.3) else self.link(scope[1], scope[:1])
