"""A closing step may deny a relation of every record but some: "nothing but these dominates C5"."""

from __future__ import annotations

from policy_studio.checker.kernel.arithmetic import NO
from policy_studio.checker.kernel.errors import Atom, Json, describe, require
from policy_studio.checker.kernel.evaluator import UNSEEN, Bindings, conjuncts
from policy_studio.checker.kernel.priorities import Rules

# By pattern (an atom with None for the record), the only records of which it could hold.
Swept = dict[Atom, dict[str, None]]


def sweep(view: Rules, entries: Json) -> Swept:
    swept = {view.policy.pattern(entry["statement"]): dict.fromkeys(entry["except"]) for entry in entries}
    require(all(isinstance(name, str) for names in swept.values() for name in names), "its exceptions must be names")
    for entry, (pattern, names) in zip(entries, swept.items(), strict=True):
        (predicate, arguments), rules = pattern, view.policy.rules[pattern[0]]
        kinds, hole = view.policy.predicates[predicate]["places"], arguments.index(None)
        default = (
            view.policy.closes(predicate) if entry["rule"] is None else _denies_all(view, predicate, entry["rule"])
        )
        exist = all(
            name is None or view.evidence.exists(kind, name) for kind, name in zip(kinds, arguments, strict=True)
        )
        torn = any(rule["mode"] == "contradiction" for rule in rules)
        require(default and exist and not torn, f"{describe(pattern)} has no such default")
        stated = view.evidence.selected(kinds[hole], frozenset({(pattern, True)}))
        require(stated is not None and stated.keys() <= names.keys(), f"a fact could support {describe(pattern)}")
        for rule in rules:
            confined = rule["outcome"] is False or _rule_is_confined(view, swept, rule, pattern)
            require(confined, f"the rule at line {rule['line']} could support {describe(pattern)} for other records")
    return swept


def _denies_all(view: Rules, predicate: str, number: int) -> bool:
    rule = view.policy.by_number[number]
    about, *terms = rule["about"]
    general = len({name for form, name in terms if form == "variable"}) == len(terms) and "further" not in rule
    return general and (about, rule["mode"], rule["outcome"], rule["if"]) == (
        predicate,
        "otherwise",
        False,
        ["at least", 0],
    )


def _only_possible(view: Rules, swept: Swept, pattern: Atom) -> dict[str, None] | None:
    """The records of which the pattern could hold: those that a sweep excepts, or for an input, its selection."""
    if not view.policy.only_input(pattern[0]):
        return swept.get(pattern, view.swept.get(pattern))
    kind = view.policy.predicates[pattern[0]]["places"][pattern[1].index(None)]
    return view.evidence.selected(kind, frozenset({(pattern, True)})) if view.evidence.complete(kind) else None


def _rule_is_confined(view: Rules, swept: Swept, rule: Json, pattern: Atom) -> bool:
    bindings = view.policy.match(rule, pattern)
    form, name = rule["about"][1 + pattern[1].index(None)]
    if bindings is None or form != "variable" or name in bindings:
        return bindings is None or (bindings[name] if form == "variable" else name) in swept[pattern]
    hole, names = ["variable", name], swept[pattern]

    def confined(variables: Json, condition: Json, bound: Bindings) -> bool:
        """Whether the condition fails, for every choice, whenever the hole is a record outside the names."""
        for part in conjuncts(condition) if variables and view.evidence.complete(variables[0][1]) else ():
            # For any record but the exceptions, the condition needs a statement that this very step sweeps aside.
            if (own := view.pattern(part, variable := variables[0][0], bound)) and own in swept:
                return all(confined(variables[1:], condition, bound | {variable: other}) for other in swept[own])
        return all(
            truth & NO or by_form(condition, chosen) for chosen, truth in view.choices(variables, condition, bound)
        )

    def by_form(condition: Json, bound: Bindings) -> bool:
        form, *terms = condition
        if form == "some":
            return confined([terms[0]], terms[1], bound)
        if form == "at least":
            return bool(sum(confined([], part, bound) for part in terms[1:]) > len(terms) - 1 - terms[0])
        if form == "=" and hole in terms:
            other = view.value(terms[terms[0] == hole], bound)
            return other is None or other in names
        needed = view.pattern(condition, name, bound)
        exceptions = _only_possible(view, swept, needed) if needed else None
        return exceptions is not None and exceptions.keys() <= names.keys()

    return confined(rule.get("further", []), rule["if"], bindings | {name: UNSEEN})
