"""What a policy means, worked out the slow way: every rule for every record, until nothing changes.

It shares no code with the product, and has no index, no agenda and no proofs.
"""

from functools import cache, partial, reduce
from itertools import product

from tests.properties import naive_values
from tests.properties.cases import Open, predicates_in
from tests.properties.naive_terms import CLOSED, NaiveTerms
from tests.properties.naive_values import CLASH

NOT_GIVEN = None, None  # a need for records or days that were not given


def agree(one, other):
    return not isinstance(one, Open) and not isinstance(other, Open) and (one == other or CLASH in (one, other))


def either_way(needs):
    return {(atom, None) for atom, _ in needs}


def reachable(start, edges):
    found = set(edges(start))
    while (more := found.union(*map(edges, found))) != found:
        found = more
    return found


class Naive(NaiveTerms):
    def __init__(self, case):
        self.case = case
        self.rules = {key: [rule for rule in case.rules if rule.predicate == key] for key in case.predicates}
        reads = {key: predicates_in(tuple(r[2:4] for r in rules)) for key, rules in self.rules.items()}
        self.needs = {key: reachable(key, reads.get) for key in reads}
        valued = {key for key, predicate in case.predicates.items() if predicate.sort != "yes/no"}
        self.value_loops = {key for key in valued if key in reachable(key, lambda k: reads[k] & valued)}
        self.above = cache(lambda rule: reachable(rule, self._directly_above))
        self.model, self.conflicts, self.contested, self.swung = {}, set(), set(), False
        self.has_vocabulary = any(predicate.declared for predicate in case.predicates.values())
        self.loop, self.table, self.aside, self.assumed = set(), {}, set(), set()
        for key in sorted(self.needs, key=lambda key: len(self.needs[key] | {key})):
            if key in self.needs[key] and not any(atom[0] == key for atom in self.model):
                self._solve({other for other in self.needs[key] if key in self.needs[other]})

    def _directly_above(self, rule):
        order = self.rules[rule.predicate].index
        return {
            other
            for other in self.rules[rule.predicate]
            if (
                rule.sentence in other.despite
                and not (rule.mode == "otherwise" and rule.below_earlier and isinstance(rule.outcome, bool))
            )
            or (other.sentence == rule.sentence and rule.below_earlier and order(other) < order(rule))
            or (
                other.sentence != rule.sentence
                and rule.mode == "otherwise"
                and (other.mode == "plain" or (order(other) < order(rule) and other.mode != "contradiction"))
            )
        }

    # The model

    def is_statement(self, atom):
        return self.case.predicates[atom[0]].sort == "yes/no"

    def can_be_none(self, key, seen=()):
        def gives_none(term):
            if not isinstance(term, tuple) or term[0] in ("total", "pick"):
                return isinstance(term, tuple) and term[1] not in ("total", "number", "different")
            if term[0] == "read" and term[1] not in seen and self.can_be_none(term[1], (*seen, key)):
                return True
            return term == ("literal", None) or (term[0] in ("read", "calculate") and any(map(gives_none, term[2])))

        declared = self.case.predicates[key].declared
        return bool(declared and declared.maybe_none) or any(gives_none(rule.outcome) for rule in self.rules[key])

    def blank(self, atom):
        return frozenset() if self.is_statement(atom) else Open(maybe_none=self.can_be_none(atom[0]))

    def clashes(self, atom, known):
        return {True, False} <= known if self.is_statement(atom) else known is CLASH

    def known(self, atom):
        """Return the atom as a premise."""
        if atom[0] in self.loop:
            if atom in self.aside:
                return self.blank(atom)
            if self.is_statement(atom):
                return self.table[atom]
            if atom[0] not in self.value_loops:
                return self.concluded(atom)
            return self.blank(atom) if isinstance(self.table[atom], Open) else self.table[atom]
        if atom not in self.model:
            outer, self.loop = self.loop, set()
            self.model[atom] = self.concluded(atom)
            if self.clashes(atom, self.model[atom]):
                self.conflicts.add(atom)
            elif self._is_contested(atom, self.model[atom]):
                self.contested.add(atom)
            self.loop = outer
        return self.blank(atom) if atom in self.conflicts | self.contested else self.model[atom]

    def atoms(self, key):
        choices = self.case.records | {"date": self.case.dates}
        return [(key, row) for row in product(*map(choices.get, self.case.predicates[key].places))]

    def _solve(self, loop):
        """Start again, with the contested atoms masked, until there are no more of them."""
        self.loop, atoms = loop, [atom for key in sorted(loop) for atom in self.atoms(key)]
        while True:
            conflicts = self._find_conflicts(atoms)
            calm = [atom for atom in atoms if not self.clashes(atom, self.table[atom])]
            found = {atom for atom in calm if self._is_contested(atom, self.table[atom])}
            if found <= self.contested:
                break
            self.contested |= found
        self.model |= self.table
        self.conflicts |= conflicts
        self.loop = set()

    def _find_conflicts(self, atoms):
        """Narrow the conflicts from both sides: too many are masked, then too few, and so on."""
        surely, perhaps, cleared = set(), None, set()
        while True:
            before = surely, perhaps, set(cleared)
            perhaps = self._read(atoms, surely) - cleared
            surely = self._read(atoms, perhaps)
            shown = {atom for atom in perhaps - surely if self.table[atom] != self.blank(atom)}
            cleared |= {atom for atom in shown if not self._challengers(atom, self.table[atom])}
            if surely == perhaps or (surely, perhaps, cleared) == before:
                self.swung |= surely != perhaps
                return perhaps

    def _read(self, atoms, conflicts):
        self.aside, self.table = conflicts | self.contested, {atom: self.blank(atom) for atom in atoms}
        while self._derive(atoms) or self._close(atoms):
            pass
        return {atom for atom in atoms if self.clashes(atom, self.table[atom])}

    # Contests

    def _live(self, atom):
        """Return each rule that could still apply, with its outcome."""
        instances = list(self.instances(atom))
        holding = {rule for rule, bound, sure in instances if sure and self.shown(rule.condition, bound, True)}
        return [
            (rule, self.outcome(rule, bound))
            for rule, bound, _ in instances
            if not self.shown(rule.condition, bound, False)
            and not holding & self.above(rule)
            and not (rule.mode == "otherwise" and self.stated(atom))
        ]

    def _is_decided(self, atom, known):
        return bool(known) if self.is_statement(atom) else not isinstance(known, Open)

    def _challengers(self, atom, known):
        live = [(rule, outcome) for rule, outcome in self._live(atom) if rule.mode != "presumption"]
        if not self._is_decided(atom, known):
            return {rule for rule, _ in live if len(live) > 1}
        proved = True in known if self.is_statement(atom) else known
        return {rule for rule, outcome in live if not agree(outcome, proved)}

    def _is_contested(self, atom, known):
        if not self.has_vocabulary or known == self.blank(atom):
            return False
        if any(rule.mode == "presumption" for rule, _, _ in self.applications(atom)):
            return False
        return self._await_a_fact({need for rule in self._challengers(atom, known) for need in self._needs(atom, rule)})

    def _await_a_fact(self, needs):
        seen = set()
        while needs:
            seen.add(need := needs.pop())
            if need == NOT_GIVEN:
                return True
            atom, wanted = need
            if atom in self.contested or (self.case.predicates[atom[0]].declared and not self.stated(atom)):
                return True
            outer = self.loop, self.aside, self.table
            if atom[0] not in self.loop:
                self._look_from(atom)
            if not self._is_decided(atom, self.table[atom]):
                for rule in {rule for rule, _ in self._live(atom) if wanted is None or rule.outcome is wanted}:
                    needs |= self._needs(atom, rule) - seen
                if wanted is not True and self.closes(atom):
                    needs |= either_way(self._open_cells(atom, [r for r in self.rules[atom[0]] if r.outcome])) - seen
            self.loop, self.aside, self.table = outer
        return False

    def _look_from(self, atom):
        """See the finished model as the rules of the atom's loop do."""
        self.loop = {key for key in self.needs[atom[0]] if atom[0] in self.needs[key]}
        self.aside, self.table = self.conflicts | self.contested, self.model

    def _needs(self, atom, rule):
        others = [other for other in self.rules[atom[0]] if other is not rule]
        in_its_way = others if rule.mode == "presumption" else self.above(rule)
        return self._open_cells(atom, [rule]) | either_way(self._open_cells(atom, in_its_way))

    def _derive(self, atoms):
        before = dict(self.table)
        for atom in atoms:
            known = self.concluded(atom)
            self.table[atom] = known | self.table[atom] if self.is_statement(atom) else known
        return self.table != before

    def _close(self, atoms):
        """Give their defaults to the greatest set of statements that only one another could support."""
        standing = {default for atom in atoms if self.is_statement(atom) for default in self._defaults(atom)}
        while True:
            self.assumed = {(atom, outcome is True) for atom, _, outcome in standing if atom not in self.aside}
            opposed = {d for d in standing if not self.unopposed(d[0], d[1], d[2] is True)}
            if not opposed:
                break
            standing -= opposed
        self.assumed, before = set(), dict(self.table)
        for atom, _, outcome in standing:
            self.table[atom] |= {outcome}
        return self.table != before

    def _defaults(self, atom):
        if self.closes(atom):
            yield atom, None, CLOSED
        for rule, bound, sure in self.instances(atom):
            if rule.mode == "otherwise" and sure and self.shown(rule.condition, bound, True):
                yield atom, rule, rule.outcome

    def closes(self, atom):
        return self.case.closed_world and self.is_statement(atom) and not self.case.predicates[atom[0]].declared

    # Rules

    def stated(self, atom):
        listed_in_full = atom[0] in self.case.complete_relations and not self.unreadable(atom)
        return self.case.facts.get(atom) or ([False] if listed_in_full else [])

    def unreadable(self, atom):
        return (atom[0], *atom[1][:1]) in self.case.unreadable

    def instances(self, atom):
        for rule in self.rules[atom[0]]:
            places = list(zip(rule.arguments, atom[1], strict=True))
            bound = {term[1]: name for term, name in places if term[0] == "variable"}
            if all(self.value(term, bound) == name for term, name in places):
                yield from ((rule, chosen, sure) for chosen, sure in self.choices(rule.existentials, bound))

    def outcome(self, rule, bound):
        return rule.outcome if isinstance(rule.outcome, bool) else self.value(rule.outcome, bound)

    def unopposed(self, atom, rule, outcome):
        """Return True if whatever is superior to the rule (for None, to the closed world) fails or agrees."""
        agrees = partial(agree, outcome)
        if (rule is None or rule.mode == "otherwise") and not all(map(agrees, self.stated(atom))):
            return False
        return all(
            self.shown(other.condition, bound, False, assuming=True) or agrees(self.outcome(other, bound))
            for other, bound, _ in self.instances(atom)
            if (other in self.above(rule) if rule else other.mode != "contradiction")
        )

    def applications(self, atom):
        """Find each rule that applies, with its variables and its outcome."""
        applied = []
        for rule, bound, sure in sorted(self.instances(atom), key=lambda found: found[0].mode == "presumption"):
            if sure and self.shown(rule.condition, bound, True):
                outcome = self.outcome(rule, bound)
                if self.unopposed(atom, rule, outcome) and self._may_presume(atom, rule, outcome, applied):
                    applied.append((rule, bound, outcome))
        return applied

    def _may_presume(self, atom, rule, outcome, applied):
        if rule.mode != "presumption":
            return True
        rules = self.rules[atom[0]]
        rivals = [r for r in rules if r.mode in ("plain", "otherwise") or r in rules[: rules.index(rule)]]
        rivals = [rival for rival in rivals if rule not in self.above(rival)]
        proved = self._sum(atom, [result for other, _, result in applied if other in rivals])
        fits = isinstance(proved, Open) and not isinstance(outcome, Open)
        fits = fits and (outcome is CLASH or naive_values.both(proved, outcome) is not CLASH)
        if proved != self.blank(atom) and not fits:
            return False
        for rival, bound, sure in self.instances(atom):
            holds = rival in rivals and sure and self.shown(rival.condition, bound, True)
            if holds and not agree(outcome, self.outcome(rival, bound)):
                return False

        def turns_on(other):
            if other in self.conflicts:
                return set()
            needs = self._open_cells(other, self.rules[other[0]]) if other else self._open_cells(atom, rivals)
            return {read for read, _ in needs if read}

        causes = reachable(None, turns_on)
        return not any(map(self.unreadable, causes | {atom})) and not causes & self.contested

    def _open_cells(self, atom, rules):
        """Find the undecided atoms that leave these rules undecided, each with the outcome that is asked of it."""
        found = set()
        instances = [found for found in self.instances(atom) if found[0] in rules]
        holding = {rule for rule, bound, sure in instances if sure and self.shown(rule.condition, bound, True)}
        for rule, bound, sure in instances:
            if self.shown(rule.condition, bound, False) or (isinstance(rule.outcome, bool) and rule in holding):
                continue
            found |= self._open_in(rule.condition, bound) | (set() if sure else {NOT_GIVEN})
            found |= set() if isinstance(rule.outcome, bool) else self._open_in(rule.outcome, bound)
        return found

    def _open_in(self, term, bound, wanted=True):
        form = term[0]
        if form in ("not", "count", "some", "holds", "given", "compare", "business day", "open day"):
            if self.shown(term, bound, True) or self.shown(term, bound, False):
                return set()
        elif form in ("variable", "today") or not isinstance(self.value(term, bound), Open):
            return set()
        if form in ("some", "total", "pick"):
            variable, condition, *amount = term[1:] if form == "some" else term[2:]
            members = [it for it in self.choices([variable], bound) if not self.shown(condition, it[0], False)]
            found = {
                need for c, _ in members for part in (condition, *amount) for need in self._open_in(part, c, wanted)
            }
            found |= {NOT_GIVEN for _, sure in members if not sure}
            return found if form == "some" else either_way(found)
        parts = term[1:] if form in ("not", "business day", "open day") else term[2]
        found = {need for part in parts for need in self._open_in(part, bound, wanted != (form == "not"))}
        lacks_days = form == "business day" or term[:2] == ("calculate", "business days")
        if form == "given" and not isinstance(name := self.value(parts[0], bound), Open):
            cell = term[1], (name,)
            found |= {NOT_GIVEN, (cell, None)} if self.unreadable(cell) else {NOT_GIVEN}
        if form in ("holds", "read") or lacks_days:
            arguments = tuple(self.value(part, bound) for part in parts)
            if not any(isinstance(argument, Open) for argument in arguments):
                found.add(NOT_GIVEN if lacks_days else ((term[1], arguments), wanted if form == "holds" else None))
        return found

    def _sum(self, atom, outcomes):
        outcomes = [*self.stated(atom), *outcomes]
        if self.is_statement(atom):
            return frozenset(outcomes)
        if not outcomes and not self.rules[atom[0]] and not self.unreadable(atom):
            return self.case.predicates[atom[0]].declared
        return reduce(naive_values.both, outcomes, self.blank(atom))

    def concluded(self, atom):
        known = self._sum(atom, [outcome for _, _, outcome in self.applications(atom)])
        return known | {CLOSED} if self.closes(atom) and self.unopposed(atom, None, False) else known

    # Answers

    def answer(self, query):
        """Return a word, a list of names, or ("value", the value)."""
        form, term = query[0], query[-1]
        if form == "which":
            return [c[query[1][0]] for c, sure in self.choices([query[1]], {}) if sure and self.shown(term, c, True)]
        known = self.value(term, {}) if form == "what" else None
        holds, fails = (form == "whether" and self.shown(term, {}, side) for side in (True, False))
        subject = term[1] if term[0] == "not" else term
        if subject[0] in ("holds", "read") and self.atom(subject, {}) in self.conflicts:
            return "Conflict"
        if form == "what":
            return "Unknown" if isinstance(known, Open) else ("value", known)
        return "True" if holds else "False" if fails else "Unknown"
