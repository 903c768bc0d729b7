"""Reading a certificate's JSON into the types of `terms.py` and `model.py`.

Names are resolved here, so a term or a step that speaks of a predicate, a calendar or a rule that the policy does not
have is never built. Whether what was read is *true* is for the rest of the kernel to say.
"""

from __future__ import annotations

from dataclasses import astuple
from datetime import date
from typing import Final, get_args

from policy_studio.checker.kernel import model, terms
from policy_studio.checker.kernel.arithmetic import OPERATIONS
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.scalars import (
    read_exact,
    read_flag,
    read_integer,
    read_list,
    read_object,
    read_outcome,
    read_stated,
    read_string,
    read_strings,
    read_unknown,
    read_word,
)
from policy_studio.checker.kernel.terms import Atom, Binder, Condition, Expression, Pattern, Predicate
from policy_studio.checker.kernel.truth import NOTHING_PROVED
from policy_studio.checker.kernel.values import Unknown

_SORTS: Final[tuple[terms.Sort, ...]] = get_args(terms.Sort)
_UNITS: Final[tuple[terms.Unit, ...]] = get_args(terms.Unit)
_COMPARATORS: Final[tuple[terms.Comparator, ...]] = get_args(terms.Comparator)
_AGGREGATORS: Final[tuple[terms.Aggregator, ...]] = get_args(terms.Aggregator)
_OPERAND_COUNTS: Final = {"between": 3, "has": 1}
_MODES: Final[tuple[model.Mode, ...]] = get_args(model.Mode)


class Reader:
    """It reads a policy, and then the evidence, steps and queries that use the policy's names."""

    def __init__(self, policy: Json) -> None:
        self._predicates = {name: _predicate(name, it) for name, it in policy["wordings"].items()}
        self._calendars = {name: _calendar(name, it) for name, it in policy["calendars"].items()}
        rules = tuple(map(self._rule, read_list(policy["rules"])))
        self._rules = {rule.number: rule for rule in rules}
        require(len(self._rules) == len(rules), "two of its rules have one number")
        self.rulebook = model.Rulebook(
            is_format_1=policy.get("format", "1") == "1",
            is_plain=read_flag(policy["plain"]),
            has_closed_world=read_flag(policy["closed_world"]),
            open_kinds=frozenset(read_strings(policy["open_kinds"])),
            names={kind: read_strings(names) for kind, names in policy["names"].items()},
            days={name: frozenset(map(date.fromisoformat, days)) for name, days in policy["days"].items()},
            recurring={name: tuple(map(_recurring_day, days)) for name, days in policy.get("recurring", {}).items()},
            predicates=tuple(self._predicates.values()),
            facts=tuple(map(self._fact, read_list(policy["facts"]))),
            rules=rules,
        )

    # Predicates and atoms

    def admit(self, predicates: Json) -> None:
        """Take in further predicates. Only plain sentences may bring any, and none may replace one of the policy's."""
        for name, written in predicates.items():
            new = _predicate(name, written)
            is_allowed = self.rulebook.is_plain and astuple(self._predicates.setdefault(name, new)) == astuple(new)
            require(is_allowed, f"“{name}” is redefined")

    def predicate(self, name: Json) -> Predicate:
        return self._predicates[name]

    def _atom(self, written: Json) -> Atom:
        name, *arguments = read_list(written)
        predicate = self._predicates[name]
        for argument in arguments:
            if not isinstance(argument, str):
                raise Rejected("a statement's arguments must be strings")
        kinds = predicate.argument_kinds
        if len(arguments) != len(kinds):
            raise ValueError(f"“{name}” has the wrong number of arguments")
        if terms.DATE in kinds:
            pairs = zip(kinds, arguments, strict=True)
            arguments = [date.fromisoformat(it) if kind == terms.DATE else it for kind, it in pairs]
        return Atom(predicate, tuple(arguments))

    def _pattern(self, written: Json) -> Pattern:
        """Read an atom that has null for one record, by putting a name in that place while the rest are read."""
        name, *arguments = read_list(written)
        position = arguments.index(None)
        arguments[position] = ""
        return terms.opened_at(self._atom([name, *arguments]), position)

    # Terms

    def _condition(self, written: Json) -> Condition:
        match written:
            case ["holds", name, *arguments]:
                require(self._predicates[name].is_statement, "“{}” is no statement", name)
                return terms.Holds(self._predicates[name], self._expressions(arguments))
            case ["given", name, *arguments]:
                require(self._predicates[name].is_input, "“{}” is no input", name)
                return terms.Given(self._predicates[name], self._expressions(arguments))
            case ["not", condition]:
                return terms.Not(self._condition(condition))
            case ["at least", count, *parts]:
                return terms.AtLeast(read_integer(count), tuple(map(self._condition, parts)))
            case ["some", variable, condition]:
                return terms.Some(*self._ranging(variable, condition))
            case ["calendar", name, day]:
                return terms.InCalendar(self._calendars[name], self._expression(day))
            case [str(operator), *operands] if operator in _COMPARATORS:
                if len(operands) == _OPERAND_COUNTS.get(operator, 2) or (operator == "one of" and operands):
                    return terms.Comparison(read_word(operator, _COMPARATORS), self._expressions(operands))
        raise ValueError(f"{written!r} is no condition")

    def _expression(self, written: Json) -> Expression:
        match written:
            case ["variable", name]:
                return terms.Variable(read_string(name))
            case ["none"]:
                return terms.Constant(None, None, "none")
            case ["number" | "date" | "time" | "text" | "record" as word, str(text)]:
                sort = read_word(word, _SORTS)
                return terms.Constant(read_exact(text, sort), sort, text)
            case ["read", name, *arguments]:
                require(not self._predicates[name].is_statement, "“{}” has no value", name)
                return terms.Read(self._predicates[name], self._expressions(arguments))
            case ["now" | "today" as word]:
                return terms.Clock(date_only=word == "today")
            case ["after" | "before" as word, name, amount, start]:
                unit = self._calendars.get(name) or read_word(name, _UNITS)
                return terms.Shift(unit, word == "before", self._expression(amount), self._expression(start))
            case ["measure", name, start, end]:
                return terms.Measure(read_word(name, _UNITS), self._expression(start), self._expression(end))
            case ["over", word, member, condition, amount]:
                operator = read_word(word, _AGGREGATORS)
                return terms.Aggregate(operator, *self._ranging(member, condition), self._expression(amount))
            case [str(word), *operands] if word in OPERATIONS:
                return terms.Operation(word, self._expressions(operands))
        raise ValueError(f"{written!r} is no expression")

    def _expressions(self, written: Json) -> tuple[Expression, ...]:
        return tuple(map(self._expression, written))

    def _ranging(self, variable: Json, written: Json) -> tuple[Binder, Condition]:
        binder, condition = Binder(*read_strings(variable)), self._condition(written)
        if binder.kind == terms.DATE:
            terms.range_of(binder, condition)
        return binder, condition

    def query(self, written: Json) -> model.Query:
        if "which" in written:
            return model.Which(_binder(written["which"]), self._condition(written["such_that"]))
        if "whether" in written:
            return model.Whether(self._condition(written["whether"]))
        return model.What(self._expression(written["what"]))

    # Rules

    def _rule(self, written: Json) -> model.Rule:
        name, *arguments = read_list(written["about"])
        predicate = self._predicates[name]
        if len(arguments) != len(predicate.argument_kinds):
            raise ValueError(f"“{name}” has the wrong number of arguments")
        return model.Rule(
            number=read_integer(written["rule"]),
            sentence=read_integer(written["sentence"]),
            line=read_integer(written["line"]),
            mode=read_word(written["mode"], _MODES),
            predicate=predicate,
            arguments=tuple(map(self._rule_argument, arguments)),
            outcome=read_flag(written["outcome"]) if predicate.is_statement else self._expression(written["outcome"]),
            condition=self._condition(written["if"]),
            existentials=tuple(map(_binder, read_list(written.get("further", [])))),
            despite=frozenset(map(read_integer, read_list(written.get("despite", [])))),
            below_earlier_rows=read_flag(written.get("below_earlier_rows", False)),
        )

    def _rule_argument(self, written: Json) -> terms.Variable | terms.Constant:
        argument = self._expression(written)
        if not isinstance(argument, terms.Variable | terms.Constant):
            raise ValueError(f"{written!r} is neither a variable nor a constant")
        return argument

    def _rule_numbered(self, number: Json) -> model.Rule:
        if isinstance(number, bool) or not isinstance(number, int) or number not in self._rules:
            raise Rejected("the policy has no such rule")
        return self._rules[number]

    # Evidence

    def _fact(self, written: Json) -> model.Fact:
        atom, outcome = self._atom(written["statement"]), written["outcome"]
        return model.Fact(atom, read_stated(outcome, atom.predicate.sort), outcome)

    def record(self, written: Json) -> model.Record:
        kind, name, facts = read_string(written["kind"]), read_string(written["name"]), read_list(written["facts"])
        if kind == model.DAY_LIST:
            require("disclosed" not in written, "a list of days cannot withhold anything")
            statements = (fact["statement"] for fact in facts)
            days = tuple(date.fromisoformat(day) for _, day, *_ in statements)
            return model.Record(kind, name, model.NO_MARKS, (), days)
        if self.rulebook.is_plain:  # Its data may use words that its sentences do not.
            for word, *arguments in (fact["statement"] for fact in facts):
                if word not in self._predicates:
                    self.admit({read_string(word): {"places": [kind] * len(arguments), "type": "yes/no"}})
        return model.Record(kind, name, self._marks(written), tuple(map(self._fact, facts)))

    def _marks(self, record: Json) -> model.Marks:
        if not ("complete" in record or "unreadable" in record or "doubtful" in record or "disclosed" in record):
            return model.NO_MARKS
        return model.Marks(
            complete=frozenset(map(self.predicate, read_list(record.get("complete", [])))),
            unreadable=frozenset(read_strings(record.get("unreadable", []))),
            is_doubtful=read_flag(record.get("doubtful", False)),
            disclosed=frozenset(read_strings(record["disclosed"])) if "disclosed" in record else None,
        )

    def selection(self, written: Json) -> model.Selection | model.KeyedSelection:
        kind, members = read_string(written["kind"]), read_strings(written["members"])
        if "site" not in written:
            return model.Selection(kind, frozenset(map(self._constraint, read_list(written["where"]))), members)
        require("where" not in written, "a selection has both a site and constraints")
        return model.KeyedSelection(kind, read_site(written["site"]), tuple(read_list(written["key"])), members)

    def _constraint(self, written: Json) -> model.Constraint:
        pattern = self._pattern(written["statement"])
        return model.Constraint(pattern, read_stated(written["outcome"], pattern.predicate.sort))

    # Steps

    def step(self, written: Json) -> model.Step:
        match written["kind"]:
            case "input":
                atom = self._atom(written["statement"])
                outcome = read_stated(written["outcome"], atom.predicate.sort)
                return model.FactStep(read_citations(written), atom, outcome)
            case "rule" | "value" | "total":
                return self._application(written)
            case "closing":
                return self._closing(written)
            case "settled":
                claims = tuple(map(self._claim, read_list(written["statements"])))
                return model.CompletionStep(read_citations(written), claims, _rounds(written["readings"]))
        raise Rejected(f"“{written['kind']}” is no kind of step")

    def _application(self, written: Json) -> model.RuleStep | model.ValueStep | model.AggregateStep:
        uses, atom = read_citations(written), self._atom(written["statement"])
        outcome = read_outcome(written["outcome"], atom.predicate.sort)
        rule, bindings = self._rule_numbered(written["rule"]), _bindings(written)
        if written["kind"] == "rule":
            return model.RuleStep(uses, atom, outcome, rule, bindings)
        if written["kind"] == "value":
            return model.ValueStep(uses, atom, outcome, rule, bindings)
        account = model.MemberAccount(*(read_strings(written[side]) for side in ("in", "out", "undecided")))
        return model.AggregateStep(uses, atom, outcome, rule, bindings, account)

    def _closing(self, written: Json) -> model.UnfoundedSetStep | model.UniversalNegationStep:
        uses, entries = read_citations(written), read_list(written["statements"])
        require(entries, "it lists no statement")
        if "except" in entries[0]:
            return model.UniversalNegationStep(uses, tuple(map(self._denial, entries)))
        defaults = tuple(map(self._default, entries))
        through = frozenset(map(self._atom, read_list(written.get("through", []))))
        return model.UnfoundedSetStep(uses, defaults, read_flag(written.get("circular", False)), through)

    def _default(self, entry: Json) -> model.DefaultEntry:
        return model.DefaultEntry(self._atom(entry["statement"]), self._default_rule(entry), _bindings(entry))

    def _denial(self, entry: Json) -> model.Denial:
        return model.Denial(self._pattern(entry["statement"]), self._default_rule(entry), read_strings(entry["except"]))

    def _default_rule(self, entry: Json) -> model.Rule | None:
        return None if entry["rule"] is None else self._rule_numbered(entry["rule"])

    def _claim(self, entry: Json) -> model.Claim:
        atom = self._atom(entry["statement"])
        outcome = read_outcome(entry["outcome"], atom.predicate.sort)
        return model.Claim(atom, outcome, read_flag(entry.get("contested", False)))


def read_citations(written: Json) -> model.StepCitations:
    """Return what a step or a conclusion rests on."""
    steps = _step_numbers(written["uses"])
    if "witnesses" not in written:
        return model.StepCitations(steps, {})
    by_kind: dict[str, list[str]] = {}
    # A record that is listed twice is one witness, or an aggregate would count it twice.
    for kind, name in dict.fromkeys(map(read_strings, read_list(written["witnesses"]))):
        by_kind.setdefault(kind, []).append(name)
    return model.StepCitations(steps, {kind: tuple(names) for kind, names in by_kind.items()})


def read_site(written: Json) -> tuple[int | str, int]:
    owner, index = read_list(written)
    return owner if isinstance(owner, str) else read_integer(owner), read_integer(index)


def _step_numbers(written: Json) -> tuple[int, ...]:
    for number in read_list(written):
        if isinstance(number, bool) or not isinstance(number, int):
            raise Rejected(f"it cites {number}, no earlier step")
    return tuple(written)


def _bindings(written: Json) -> dict[str, str]:
    if "bindings" not in written:
        return {}
    return {variable: read_string(name) for variable, name in read_object(written["bindings"]).items()}


def _rounds(readings: Json) -> tuple[tuple[model.Reading, ...], ...]:
    """Read a completion's readings, and start a new round at each that is marked as a restart."""
    rounds: list[list[model.Reading]] = []
    for written in read_list(readings):
        if read_flag(written.get("restart", False)) or not rounds:
            rounds.append([])
        order = tuple(map(_ranked, read_list(written["order"])))
        rounds[-1].append(model.Reading(_step_numbers(written["steps"]), order))
    return tuple(map(tuple, rounds))


def _ranked(written: Json) -> model.Ranked:
    position, number = read_list(written)
    return model.Ranked(read_integer(position), None if number is None else read_integer(number))


def _binder(written: Json) -> Binder:
    binder = Binder(*read_strings(written))
    require(binder.kind != terms.DATE, "only a “some” or an “over” can range over dates")
    return binder


def _recurring_day(written: Json) -> model.RecurringDay:
    *numbers, weekday = read_list(written)
    month, first, last = map(read_integer, numbers)
    return model.RecurringDay(month, first, last, None if weekday is None else read_integer(weekday))


def _calendar(name: str, written: Json) -> terms.Calendar:
    weekdays = frozenset(map(read_integer, read_list(written["weekdays"])))
    return terms.Calendar(name, weekdays, read_strings(written["lists"]))


def _predicate(name: str, written: Json) -> Predicate:
    sort = read_word(written["type"], _SORTS)
    is_optional = read_flag(written.get("optional", False))
    bounds = read_unknown(written.get("range", {}), sort)
    return Predicate(
        name=name,
        argument_kinds=read_strings(written["places"]),
        sort=sort,
        value_kind=read_string(written["kind"]) if "kind" in written else None,
        is_input=read_flag(written.get("input", False)),
        is_optional=is_optional,
        declared_range=Unknown(bounds.low, bounds.high, is_optional),
        blank=NOTHING_PROVED if sort == "yes/no" else Unknown(may_be_none=is_optional),
    )
