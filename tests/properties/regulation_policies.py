"""Seeded random policies in the forms that regulations need: ranges of dates, periods, text, lists and `is given`."""

from datetime import date, datetime, timedelta, timezone
from itertools import product

from tests.properties.cases import ALWAYS, Case, Open, Predicate, Rule, Sentence, all_of
from tests.properties.writer import Said, Writer, group, variable

PARTY, HOLDING, DATED = ("party",), ("holding",), ("party", "date")
VOCABULARY = """A party has a title (text), a tag list (any of "oak", "elm", "ash", optional) and a due date (a date).
A holding has an owner (a party), a first day (a date), a last day (a date, optional), a grade (text),
a stake (a number, between 0 and 9) and a stamp (a date and time).
A holding may or may not be voting.
A term is a period of 3 days, such as the one that starts on 2026-02-20.
An open day is any day except a Sunday or a feast.
Every 2 March is a feast. Every last Friday of February is a feast. Every Tuesday 3 March is a feast."""
INPUTS = {
    "title": Predicate(PARTY, "text", Open()),
    "tag list": Predicate(PARTY, "text", Open(maybe_none=True)),
    "due date": Predicate(PARTY, "date", Open()),
    "owner": Predicate(HOLDING, "party", Open()),
    "first day": Predicate(HOLDING, "date", Open()),
    "last day": Predicate(HOLDING, "date", Open(maybe_none=True)),
    "grade": Predicate(HOLDING, "text", Open()),
    "stake": Predicate(HOLDING, "number", Open((0, 0), (9, 0))),
    "stamp": Predicate(HOLDING, "time", Open()),
    "voting": Predicate(HOLDING, "yes/no", Open()),
}
DERIVED = {
    "open": Predicate(DATED),
    "load": Predicate(DATED, "number"),
    "amber": Predicate(HOLDING),
    "tally": Predicate(PARTY, "number"),
    "peak": Predicate(PARTY, "number"),
    "favourite": Predicate(PARTY, "holding"),
    "blue": Predicate(PARTY),
    "red": Predicate(PARTY),
}
DAYS = range(date(2026, 2, 25).toordinal(), date(2026, 3, 5).toordinal())
FEASTS = frozenset(date(2026, *day).toordinal() for day in ((2, 27), (3, 2), (3, 3)))
TEXTS = ["ab", "ba", "abc", "b"]
# The first two are one instant, at which the clocks differ.
STAMPS = [
    datetime(2026, 3, 1, hour, minute, tzinfo=timezone(timedelta(hours=offset)))
    for hour, minute, offset in ((8, 0, 0), (10, 0, 2), (9, 0, 0), (23, 30, -5))
]
VALUES = {
    "title": TEXTS,
    "tag list": [None, "oak", "elm; oak", "ash; elm"],
    "due date": DAYS,
    "first day": DAYS,
    "last day": [None, *DAYS],
    "grade": TEXTS,
    "stake": [0, 1, 2, 2, 5],
    "stamp": STAMPS,
    "voting": [True, False],
}


def regulation_case(seed):
    return _RegulationWriter(seed).write()


def the(name):
    return Said(variable(name), f"the {name}")


def number(value):
    return Said(("literal", value), str(value))


def day(ordinal):
    return Said(("literal", ordinal), str(date.fromordinal(ordinal)))


def field(key, record):
    return Said(("read", key, (record.term,)), f"the {key} of {record.text}")


def calculation(operator, wording, *parts):
    return Said(
        ("calculate", operator, tuple(it.term for it in parts)), f"({wording.format(*(it.text for it in parts))})"
    )


def compare(operator, wording, *parts):
    return Said(("compare", operator, tuple(it.term for it in parts)), wording.format(*(it.text for it in parts)))


def negated(said, old, new):
    return Said(("not", said.term), said.text.replace(old, new, 1))


def about(key, *places):
    subject, *dated = (place.text for place in places)
    on = "".join(f" on {it}" for it in dated)
    if DERIVED[key].sort == "yes/no":
        return Said(("holds", key, tuple(it.term for it in places)), f"{subject} is {key}{on}")
    return Said(("read", key, tuple(it.term for it in places)), f"the {key} of {subject}{on}")


class _RegulationWriter(Writer):
    """A scope lists the variables in hand, each as a name and a kind."""

    def __init__(self, seed):
        super().__init__(seed)
        sizes = {"party": self.random.randint(2, 4), "holding": self.random.randint(3, 7)}
        records = {kind: [f"{kind[0].upper()}{n + 1}" for n in range(size)] for kind, size in sizes.items()}
        self.case = case = Case(INPUTS | DERIVED, records, [Sentence(VOCABULARY)], today=DAYS[0], dates=tuple(DAYS))
        case.in_policy, case.days_given, case.not_given, case.feasts = [], [], set(), FEASTS
        self.defined, self.names = [], iter(())

    def write(self):
        case = self.case
        for key, predicate in DERIVED.items():
            self.names = iter(_WORDS)
            (self.rules if predicate.sort == "yes/no" else self.value)(key)
            self.defined.append(key)
        self.evidence()
        choices = {kind: [Said(("literal", it), it) for it in names] for kind, names in case.records.items()}
        choices["date"] = [day(self.pick(DAYS))]
        for key, predicate in DERIVED.items():
            for places in product(*map(choices.get, predicate.places)):
                said, valued = about(key, *places), predicate.sort != "yes/no"
                question = f"What is {said.text}?" if valued else f"{said.text}."
                case.questions[question] = "what" if valued else "whether", said.term
            if len(predicate.places) == 1 and (key == "red" or self.chance(0.6)):
                self.decide(key, *predicate.places)
        return case

    def decide(self, key, kind):
        valued = DERIVED[key].sort != "yes/no"
        asked = about(key, Said(None, f"a {kind}")).text
        self.case.sentences.append(Sentence(f"Decide {'' if valued else 'whether '}{asked}.", True))
        self.case.decides.append(
            (kind, lambda name: ("what" if valued else "whether", about(key, Said(("literal", name), name)).term))
        )

    def evidence(self):
        case, gaps = self.case, self.pick([0, 0.05, 0.15])
        for key, predicate in INPUTS.items():
            values = VALUES.get(key) or case.records["party"]
            for name in case.records[predicate.places[0]]:
                if self.chance(gaps / 3):
                    case.unreadable.add((key, name))
                elif not self.chance(gaps):
                    chosen = {self.pick(values) for _ in range(1 + (self.chance(gaps / 4) and key != "stamp"))}
                    case.facts[key, (name,)] = sorted(chosen, key=str)
        if self.chance(0.15):
            case.incomplete.add("holding")
        if self.chance(0.2):
            case.doubtful.add(self.pick(case.records["holding"]))

    # Rules

    def start(self, key):
        scope = [(kind, kind) for kind in DERIVED[key].places]
        head = about(key, *(Said(variable(name), f"a {kind}") for name, kind in scope))
        return scope, head, Rule(key, head.term[2], True, ALWAYS)

    def rules(self, key):
        style = self.pick(["exactly", "exactly", "default", "rival", "presumption"])
        scope, head, rule = self.start(key)
        self.add_rule(
            head.text,
            rule,
            self.naming_the_date(scope, self.condition(scope, 1)),
            "exactly" if style == "exactly" else "plain",
        )
        denial = head.text.replace(" is ", " is not "), rule._replace(outcome=False)
        if style == "rival":
            self.add_rule(*denial, self.naming_the_date(scope, self.simple(scope, False)))
        elif style != "exactly":
            self.add_rule(*denial, None, "otherwise" if style == "default" else "presumption")

    def naming_the_date(self, scope, condition):
        """A rule about a date must say something of it."""
        if ("date", "date") not in scope or "the date" in condition.lines():
            return condition
        return group([self.of_a_date(scope, the("date")), condition], self.pick([None, 1]))

    def value(self, key):
        scope, head, rule = self.start(key)
        if key == "favourite":
            member, condition = self.holdings(scope)
            operator, amount = self.pick([("highest", "stake"), ("lowest", "stake"), ("latest", "first day")])
            term = "pick", operator, member, condition.term, field(amount, the(member[0])).term
            words = (
                f"the holding with the {operator} {amount} of all holdings (the {member[0]}) where {condition.lines()}"
            )
        else:
            term, words = self.total(scope, over_days=self.chance(0.8 if key == "load" else 0.4))
        self.case.sentences.append(Sentence(f"T{head.text[1:]} is {words}."))
        self.case.rules.append(rule._replace(outcome=term, sentence=len(self.case.sentences)))

    def total(self, scope, *, over_days):
        if over_days:
            member, source, condition = self.days(scope, "dates")
            moment = the(member[0])
            amounts = [calculation("days from", "the number of days from {} to {}", day(DAYS[2]), moment)]
            amounts += [about("load", the("party"), moment)] * ("load" in self.defined)
            sorts = [calculation("start of term", "the start of the term of {}", moment)]
        else:
            member, condition = self.holdings(scope)
            source, stake = f"holdings (the {member[0]})", field("stake", the(member[0]))
            above = calculation("greater", "the part of {1} above 1", number(0), stake)
            above = above._replace(
                term=("calculate", "greater", (("literal", 0), ("calculate", "minus", (stake.term, ("literal", 1)))))
            )
            amounts = [calculation("times", "{} times {}", stake, number(2)), above]
            sorts = [field(key, the(member[0])) for key in ("grade", "first day", "last day", "stake", "stamp")]
        operator = self.pick(["number", "different", "different", "total"])
        if operator == "number":
            amount, words = number(1), f"the number of {source}"
        else:
            amount = self.pick(amounts + sorts * (operator == "different"))
            written = amount.text if amount.text.startswith("(") else f"({amount.text})"
            opening = (
                f"the total {written} of"
                if operator == "total"
                else f"the number of different values of {written} among"
            )
            words = f"{opening} all {source}"
        return ("total", operator, member, condition.term, amount.term), f"{words} where {condition.lines()}"

    # What ranges over records or days

    def holdings(self, scope):
        member = f"{next(self.names)} holding", "holding"
        link = compare("=", "{} is {}", field("owner", the(member[0])), self.party(scope))
        return member, group([link, self.test([*scope, member], member)])

    def days(self, scope, noun):
        name, first = f"{next(self.names)} day", self.date(scope)
        span = calculation("days", "{} days after {}", number(self.pick([1, 2, 4])), first)
        last = self.pick([span, span, self.date(scope)])
        ends = [it.text if it.text.startswith("(") or it.term[0] != "read" else f"({it.text})" for it in (first, last)]
        member, inner = (name, ("date", first.term, last.term)), [*scope, (name, "date")]
        test = group([self.of_a_date(inner, the(name)) for _ in range(2)], self.pick([None, 1]))
        within = compare("between", "", the(name), first, last)
        source = f"{noun} (the {name}) between {ends[0]} and {ends[1]}"
        return member, source, test._replace(term=all_of(within.term, test.term))

    def party(self, scope):
        return the("party") if ("party", "party") in scope else field("owner", the("holding"))

    def date(self, scope):
        options = [the(name) for name, kind in scope if kind == "date"] * 3 + [field("due date", self.party(scope))]
        options += [field("first day", the(name)) for name, kind in scope if kind == "holding"]
        return self.pick([*options, day(self.pick(DAYS))])

    # Conditions

    def simple(self, scope, denied):
        if self.chance(0.55):
            return self.test(scope, self.pick(scope))
        if self.chance(0.5):
            member, condition = self.holdings(scope)
            source = f"holding (the {member[0]})"
        else:
            member, source, condition = self.days(scope, "date")
        term, is_none = ("some", member, condition.term), self.chance(0.3)
        text = f"there is {'no' if is_none else 'a'} {source} where {condition.text}"
        return Said(("not", term) if is_none else term, text, condition.bullets)

    def test(self, scope, subject):
        name, kind = subject
        if kind == "date":
            return self.of_a_date(scope, the(name))
        return self.pick((self.of_a_party if kind == "party" else self.of_a_holding)(scope, the(name)))

    def either_way(self, said, old, new):
        return negated(said, old, new) if self.chance(0.4) else said

    def given(self, key, record):
        text = (
            f"it is given whether {record.text} is voting" if key == "voting" else f"{field(key, record).text} is given"
        )
        return self.either_way(Said(("given", key, (record.term,)), text), "is given", "is not given")

    def text_test(self, text, other):
        operator, denial = self.pick(
            [("contains", "contain"), ("starts with", "start with"), ("ends with", "end with")]
        )
        sought = self.pick([other, Said(("literal", literal := self.pick(TEXTS)), f'"{literal.upper()}"')])
        return self.either_way(compare(operator, f"{{}} {operator} {{}}", text, sought), operator, f"does not {denial}")

    def of_a_party(self, scope, party):
        tags, tag = field("tag list", party), self.pick(["oak", "elm"])
        includes = compare("includes", "{} includes {}", tags, Said(("literal", tag), f'"{tag}"'))
        has_tags = Said(("compare", "has", (tags.term,)), f"{party.text} has a tag list")
        options = [
            self.given(self.pick(["title", "tag list", "due date"]), party),
            self.text_test(field("title", party), Said(("literal", "b"), '"b"')),
            group([has_tags, self.either_way(includes, "includes", "does not include")]),
        ]
        for key in (key for key in ("tally", "peak") if key in self.defined):
            options += [compare(">=", "{} is at least {}", about(key, party), number(self.pick([1, 2, 3])))] * 2
        if "favourite" in self.defined:
            favourite = about("favourite", party)
            has_one = Said(("compare", "has", (favourite.term,)), f"{party.text} has a favourite")
            options += [group([has_one, self.given("grade", favourite)])] * 2
        return options + [about("blue", party)] * 2 * ("blue" in self.defined)

    def of_a_holding(self, scope, holding):
        clock = calculation("time of day", "the time of day of {}", field("stamp", holding))
        return [
            self.given(self.pick(["stake", "last day", "voting", "owner"]), holding),
            self.given("title", field("owner", holding)),
            self.text_test(field("grade", holding), field("title", self.party(scope))),
            compare(">", "{} is after {}", clock, Said(("literal", 9 * 3600), "09:00")),
            Said(("holds", "voting", (holding.term,)), f"{holding.text} is voting"),
            self.of_the_calendar(field("first day", holding), self.date(scope)),
            *[about("amber", holding)] * ("amber" in self.defined),
        ]

    def of_a_date(self, scope, moment):
        party, member = self.party(scope), (f"{next(self.names)} holding", "holding")
        holding = the(member[0])
        covering = group(
            [
                compare("=", "{} is {}", field("owner", holding), party),
                Said(("compare", "has", (field("last day", holding).term,)), f"{holding.text} has a last day"),
                compare(
                    "between",
                    "{} is between {} and {}",
                    moment,
                    field("first day", holding),
                    field("last day", holding),
                ),
            ]
        )
        text = f"there is a holding ({holding.text}) where {covering.text}"
        options = [Said(("some", member, covering.term), text, covering.bullets)]
        options += [self.of_the_calendar(moment, self.date(scope)) for _ in range(2)]
        options += [about("open", party, moment)] * 2 * ("open" in self.defined)
        options += [compare(">=", "{} is at least {}", about("load", party, moment), number(2))] * (
            "load" in self.defined
        )
        return self.pick(options)

    def of_the_calendar(self, moment, other):
        period = self.pick(["week", "month", "term"])
        starts = (("calculate", f"start of {period}", (it.term,)) for it in (moment, other))
        weekday = ("calculate", "weekday", (moment.term,))
        options = [
            Said(("compare", "=", tuple(starts)), f"{moment.text} is in the same {period} as {other.text}"),
            Said(("compare", "=", (weekday, ("literal", 4))), f"{moment.text} is a Friday"),
            Said(("open day", moment.term), f"{moment.text} is an open day"),
        ]
        return self.either_way(self.pick(options), " is ", " is not ")


_WORDS = [
    first + second
    for first in ("north", "south", "east", "west")
    for second in ("ern", "ward", "erly", "most", "side", "land")
]
