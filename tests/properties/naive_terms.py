"""What conditions and expressions mean to the naive evaluator, given what is known of each atom."""

from datetime import date
from itertools import product

from tests.properties import naive_values
from tests.properties.cases import Open, all_of, predicates_in
from tests.properties.naive_values import CLASH

CLOSED = "closed"  # the closed world's false, beside the outcomes True and False
ANONYMOUS = Open()  # any record that was not given


class NaiveTerms:
    """Evaluates terms. `Naive` adds the model that they read: `case`, `rules`, `known`, `blank` and `assumed`."""

    def choices(self, variables, bound):
        """Yield each way of choosing the records, and whether all of them surely exist. A date has ends for a kind."""
        if variables and isinstance(variables[0][1], tuple):
            [(name, (_, *ends))] = variables
            first, last = (self.value(end, bound) for end in ends)
            if None in (first, last):
                return
            if isinstance(first, Open) or isinstance(last, Open):
                yield bound | {name: ANONYMOUS}, False
            else:
                yield from ((bound | {name: day}, True) for day in range(first, last + 1))
            return
        anonymous = {kind: [ANONYMOUS] if kind in self.case.incomplete else [] for _, kind in variables}
        for names in product(*(self.case.records[kind] + anonymous[kind] for _, kind in variables)):
            sure = all(name is not ANONYMOUS and name not in self.case.doubtful for name in names)
            yield bound | {variable: name for (variable, _), name in zip(variables, names, strict=True)}, sure

    def shown(self, condition, bound, side, assuming=False):
        """Return True if the condition is shown to hold, or for side False, to fail. Only failing may be `assuming`."""
        match condition:
            case ("not", inner):
                return self.shown(inner, bound, not side, assuming)
            case ("count", needed, parts):
                count = sum(self.shown(part, bound, side, assuming) for part in parts)
                return count >= needed if side else count > len(parts) - needed
            case ("some", variable, inner):
                choices = self.choices([variable], bound)
                if side:
                    return any(sure and self.shown(inner, chosen, True, assuming) for chosen, sure in choices)
                return all(self.shown(inner, chosen, False, assuming) for chosen, _ in choices)
            case ("compare", operator, terms):
                return naive_values.compared(operator, [self.value(term, bound) for term in terms], side)
        terms = condition[2] if condition[0] in ("holds", "given") else condition[1:]
        arguments = tuple(self.value(term, bound) for term in terms)
        if CLASH in arguments or None in arguments or any(isinstance(argument, Open) for argument in arguments):
            return CLASH in arguments or (None in arguments and not side)
        if condition[0] == "business day":
            day = arguments[0]
            return (
                date.fromordinal(day).weekday() < 5 and naive_values.is_business_day(day, self.case.holidays)
            ) is side
        if condition[0] == "open day":
            return (date.fromordinal(arguments[0]).weekday() < 6 and arguments[0] not in self.case.feasts) is side
        atom = condition[1], arguments
        if condition[0] == "given":
            is_stated = any(outcome is not None for outcome in self.stated(atom))
            is_told = arguments[0] not in self.case.doubtful and (is_stated or not self.unreadable(atom))
            return is_told and is_stated is side
        known = self.known(atom)
        return side in known or (not side and CLOSED in known) or (assuming and (atom, side) in self.assumed)

    def value(self, expression, bound):
        match expression:
            case ("variable", name):
                return bound[name]
            case ("literal", value, *_):
                return value
            case ("today",):
                return self.case.today
            case ("calculate", operator, terms, *_):
                return naive_values.calculate(operator, [self.value(t, bound) for t in terms], self.case.holidays)
            case ("total", operator, variable, condition, amount):
                members = []
                for chosen, sure in self.choices([variable], bound):
                    is_in = sure and self.shown(condition, chosen, True)
                    if not self.shown(condition, chosen, False, assuming=True):
                        members.append((is_in, self.value(amount, chosen), chosen[variable[0]] is ANONYMOUS))
                    elif is_in:
                        return CLASH
                return naive_values.total(operator, members)
            case ("pick", operator, variable, condition, amount):
                extreme = self.value(("total", operator, variable, condition, amount), bound)
                if extreme is None or isinstance(extreme, Open):
                    return extreme and Open(maybe_none=True)
                is_it = all_of(condition, ("compare", "=", (amount, ("literal", extreme))))
                possible = [it for it in self.choices([variable], bound) if not self.shown(is_it, it[0], False)]
                if not all(sure and self.shown(is_it, chosen, True) for chosen, sure in possible):
                    return Open(maybe_none=True)
                return possible[0][0][variable[0]] if len(possible) == 1 else CLASH
        _, key, terms = expression
        arguments = tuple(self.value(term, bound) for term in terms)
        if CLASH in arguments or None in arguments:
            return CLASH if CLASH in arguments else None
        if not (unknown := [argument for argument in arguments if isinstance(argument, Open)]):
            return self.known((key, arguments))
        only_inputs = not any(self.rules[read] for read in predicates_in(expression))
        known = self.case.predicates[key].declared if only_inputs else self.blank((key, ()))
        return known._replace(maybe_none=known.maybe_none or any(argument.maybe_none for argument in unknown))

    def atom(self, term, bound):
        return term[1], tuple(self.value(argument, bound) for argument in term[2])
