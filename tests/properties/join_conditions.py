"""The random conditions by which the policies of `join_policies.py` tie one record to others."""

from tests.properties.cases import all_of
from tests.properties.declared_policies import COMPARISONS, PARTY, _DeclaredWriter, calculation, literal
from tests.properties.writer import Said, group, variable

DATED = ("party", "date")


def the(entry):
    return Said(variable(entry[0]), f"the {entry[0]}")


def compare(left, words, right, sort="number"):
    return Said(("compare", COMPARISONS[sort][words], (left.term, right.term)), f"{left.text} {words} {right.text}")


def between(value, low, high):
    term = "compare", "between", (value.term, low.term, high.term)
    return Said(term, f"{value.text} is between {low.text} and {high.text}")


def differ(one, other):
    return Said(("not", compare(one, "is", other).term), f"{one.text} is not {other.text}")


def shifted(day, count, unit="days"):
    amount = Said(("literal", count), f"{abs(count)} {unit} {'after' if count > 0 else 'before'}")
    return calculation(unit, "{} {}", amount, day)


def there_is(member, parts, words=None):
    inner = group(parts)
    words = words or f"a {member[1]} (the {member[0]})"
    return Said(("some", member, inner.term), f"there is {words} where {inner.text}", inner.bullets)


class JoinConditions(_DeclaredWriter):
    """A scope's entries, and each new member, are (name, kind) pairs."""

    keyed = False  # Joins stay among the holdings of one owner.
    may_stray = False  # One of them need not.
    in_loop = False  # The sentence being written is part of a loop.
    said_another = False  # It can say `another` no more.

    def strays(self):
        """Return True where the writer is free to leave the owner's holdings. A nearly keyed policy does so once."""
        if self.may_stray and self.chance(0.15):
            self.may_stray = False
            return True
        return not self.keyed

    # Conditions

    def kind_to_range(self):
        return "holding" if self.keyed or self.chance(0.75) else "party"

    def is_hot(self, member):
        """The conjunct that closes a loop, at times inside a `there is` of its own."""
        if not self.keyed and len(self.nicknames) > 2 and self.chance(0.2):
            inner = self.newcomer(self.derived["hot"].places[0])
            return there_is(inner, [self.link(inner, [member]), self.about("hot", [the(inner)])])
        is_party = self.derived["hot"].places == PARTY
        said = self.about("hot", [self.party_of(member) if is_party else the(member)], affirmed := self.chance(0.9))
        return said if affirmed else said._replace(term=("not", said.term))

    def threshold(self, scope):
        """A test of something that an earlier join concludes, if there is one."""
        keys = [key for key in self.defined if self.derived[key].sort == "number" and self.at_hand(key, scope)]
        if not keys:
            return self.quantified(scope)
        key, waiting, self.untested = self.pick(keys[-3:]), self.untested, []
        value = self.field(key, *(self.record(kind, scope) for kind in self.derived[key].places))
        said = compare(value, self.pick(["is more than", "is at least", "is at most"]), literal(self.pick([1, 2, 4])))
        tests, self.untested = self.tests(either=False), waiting
        return group([*tests, said]) if tests else said

    def quantified(self, scope):
        kind, words, apart = self.kind_to_range(), None, []
        own = [entry for entry in scope if entry[1] == kind]
        if len(scope) == 1 and own and not self.said_another and self.chance(0.6):
            member, words, self.said_another = (f"other {kind}", kind), f"another {kind}", True
            apart = [differ(the(member), the(own[0])).term]
        else:
            member = self.newcomer(kind)
        said = there_is(member, self.join(member, scope), words)
        if apart:
            return said._replace(term=("some", member, all_of(*apart, *said.term[2][2])))
        if self.chance(0.25):
            return said._replace(term=("not", said.term), text=said.text.replace("there is a", "there is no", 1))
        return said

    def join(self, member, scope):
        """The conjuncts of a condition that picks records for those at hand."""
        records = [entry for entry in scope if entry[1] != "date"]
        if self.in_loop and scope == [("party", "party")] and member[1] == "holding" and self.strays():
            parts = [compare(self.field("company", the(member)), "is", the(scope[0]))]
        elif self.keyed or self.chance(0.8):
            parts = [self.link(member, records)]
        elif self.chance(0.5):
            parts = [group([self.link(member, records), self.link(member, records)], 1)]
        else:
            parts = [self.in_range(member, records)]
        if ("date", "date") in scope:
            words = self.pick(["is", "is", "is on or before", "is after"])
            parts.append(compare(self.own("date", member), words, the(("date", "date")), "date"))
        if self.in_loop and self.case.loop == "earlier holdings" and len(scope) == 1 and self.chance(0.8):
            days = (self.field("trade date", the(entry)) for entry in (member, scope[0]))
            parts.append(compare(next(days), "is before", next(days), "date"))
        parts += self.narrowing(member, scope)
        return self.random.sample(parts, len(parts))

    def narrowing(self, member, scope):
        records, found = [entry for entry in scope if entry[1] != "date"], []
        for _ in range(self.pick([0, 0, 1] if self.in_loop else [0, 1, 1, 2])):
            form = self.pick(["range"] * 4 + ["equal", "member", "member", "subject", "or", "nested", "apart", "any"])
            twin = next((entry for entry in records if entry[1] == member[1]), None)
            if form == "equal":
                sort, other = self.pick(["number", "date", "text"]), self.pick(records)
                found.append(compare(self.own(sort, member), "is", self.own(sort, other)))
            elif form in ("member", "subject"):
                found.append(self.of_its_own(member if form == "member" else self.pick(records)))
            elif form == "or":
                found.append(group([self.in_range(member, records), self.of_its_own(self.pick([member, *records]))], 1))
            elif form == "nested" and len(scope) < 3 and len(self.nicknames) > 4:
                self.said_another = True  # Here it would be unclear which record the other differs from.
                found.append(self.quantified([member, *scope[: self.pick([0, 1])]]))
            elif form == "apart" and twin:
                found.append(differ(the(member), the(twin)))
            elif form == "any":
                found.append(self.simple([member, member, *scope], False))
            else:
                found.append(self.in_range(member, records))
        return found

    def link(self, member, scope):
        """An equality or a relation that ties a new variable to one at hand."""
        other = self.pick(scope)
        if member[1] == "date":
            return compare(self.own("date", other), "is on or before", the(member), "date")
        ends = sorted([member, other], key=lambda entry: entry[1])
        kinds = tuple(kind for _, kind in ends)
        relations = [key for key in self.words if self.case.predicates[key][:2] == (kinds, "yes/no")]
        if relations and (kinds == PARTY * 2 or self.chance(0.5)):
            ends = self.random.sample(ends, 2) if kinds == PARTY * 2 else ends
            return self.about(self.pick(relations), [the(end) for end in ends])
        sides = self.random.sample([self.party_of(member), self.party_of(other)], 2)
        return compare(sides[0], "is", sides[1])

    def in_range(self, member, scope):
        sort = self.pick(["number", "date"])
        own, other = self.own(sort, member), self.own(sort, self.pick(scope))
        form, reach = (
            self.pick(["order", "moved", "between", "apart"]),
            self.pick([2, 3] if sort == "number" else [2, 3, 30]),
        )

        def moved(value, sign):
            if sort == "date":
                return shifted(value, sign * reach, self.pick(["days", "days", "days", "months", "business days"]))
            operator = "plus" if sign > 0 else self.pick(["minus", "minus", "divided by"])
            return calculation(operator, f"{{}} {operator} {{}}", value, literal(reach))

        if form == "between":
            own, other = self.random.sample([own, other], 2) if self.chance(0.3) else (own, other)
            return between(own, moved(other, -1), self.pick([other, moved(other, 1)]))
        one, two = self.random.sample([own, other], 2)
        if form == "apart" and sort == "number":
            gap = calculation("difference", "the difference between {} and {}", one, two)
            return compare(gap, self.pick(["is at most", "is at most", "is less than", "is more than"]), literal(reach))
        if form == "apart":
            gap = calculation("days from", "the number of days from {} to {}", one, two)
            return self.pick([between(gap, literal(0), literal(reach)), compare(gap, "is at most", literal(reach))])
        two = moved(two, self.pick([-1, 1])) if form == "moved" else two
        return compare(one, self.pick(list(COMPARISONS[sort])[1:]), two, sort)

    def of_its_own(self, entry):
        """A condition on one record."""
        if self.chance(0.35):
            return compare(
                self.own("number", entry), self.pick(["is at least", "is less than"]), literal(self.pick([1, 3]))
            )
        keys = [key for key in self.words if self.case.predicates[key][:2] == ((entry[1],), "yes/no")]
        said = self.about(self.pick(keys), [the(entry)], affirmed := self.chance(0.75))
        return said if affirmed else said._replace(term=("not", said.term))

    # Values

    def own(self, sort, entry):
        """An input or a concluded value of a record, or of a holding's party, that cannot be none."""
        kind = "party" if self.chance(0.1) else entry[1]
        keys = [key for key in self.words if self.case.predicates[key][:2] == ((kind,), sort)]
        key = self.pick([key for key in keys if key not in ("budget", "end date", "peak", "last date")])
        return self.field(key, self.party_of(entry) if kind == "party" else the(entry))

    def party_of(self, entry):
        if entry[1] == "party":
            return the(entry)
        # In recursion an argument may not be computed.
        others = ["company", *["agent"] * 2 * ("agent" in self.defined and not self.in_loop)]
        return self.field(
            self.pick(["owner"] * 2 * (not self.keyed) + others) if self.strays() else "owner", the(entry)
        )

    def record(self, kind, scope):
        records = [entry for entry in scope if entry[1] != "date"]
        if kind == "date":
            if ("date", "date") in scope and self.chance(0.7):
                return the(("date", "date"))
            entry = self.pick(records)
            if self.in_loop:
                return self.field("trade date" if entry[1] == "holding" else "start date", the(entry))
            return self.own("date", entry)
        if kind == "holding":
            return the(self.pick([entry for entry in records if entry[1] == kind]))
        party = self.party_of(self.pick(records))
        return self.field("parent", party) if not self.keyed and not self.in_loop and self.chance(0.1) else party

    def about(self, key, places, affirmed=True):
        if self.case.predicates[key].places != DATED:
            return super().about(key, places, affirmed)
        said = super().about(key, places[:1], affirmed)
        return Said((*said.term[:2], tuple(it.term for it in places)), f"{said.text} on {places[1].text}")
