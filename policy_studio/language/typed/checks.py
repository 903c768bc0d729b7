"""Faults of a rule, or of a policy, that parses well but could give a silently wrong answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import Draft
from policy_studio.language.lowering.scope import Binding, Scope
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.terms import Terms
from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_PLACE, Mode, Predicate, Rule
from policy_studio.logic.terms import (
    Comparison,
    Constant,
    Expression,
    Operation,
    Read,
    Statement,
    Term,
    Total,
    Variable,
    free_variables,
    predicates_in,
    walk,
)


def check_rule(draft: Draft, scope: Scope, terms: Terms, mode: Mode | None) -> None:
    head = draft.head
    outcome = [] if isinstance(head.outcome, bool) else [head.outcome]
    check_none_is_tested([draft.condition, head.claim, *outcome], scope, terms)
    if mode is None:
        return
    check_dates(draft, scope)
    used = free_variables(draft.condition)
    for binding in scope.bindings if mode == "plain" and not outcome else ():
        if binding.variable in head.arguments[1:] and binding.variable not in (*used, head.arguments[0]):
            raise Refusal(
                binding.words,
                f"{quote(binding.words)} is a place in this wording, and no condition says which "
                f"{binding.variable.kind} it is, so the rule would hold of every one. "
                f"Use “the {binding.noun}” in a condition, or reword the conclusion.",
            )
    for binding in scope.bindings if outcome else ():
        if binding.variable in draft.further and binding.variable not in used:
            raise Refusal(
                binding.words, f"No condition says which {binding.noun} {quote(binding.words)} is. Add one after “if”."
            )


def check_dates(draft: Draft, scope: Scope) -> None:
    refuse_loose_dates([binding for binding in scope.bindings if binding.variable not in draft.head.arguments])


def refuse_loose_dates(bindings: Iterable[Binding]) -> None:
    for binding in bindings:
        if binding.variable.kind == DATE_PLACE:
            raise Refusal(
                binding.words,
                f"{quote(binding.words)} could be any of endless dates, so it must appear in a rule's conclusion. "
                "Use a record's own date instead, or “today”.",
            )


def check_none_is_tested(parts: Sequence[Term], scope: Scope, terms: Terms, part: str = "condition") -> None:
    reads = [
        (read, words) for read, words in scope.nullable if isinstance(read, Read) and read.predicate in terms.needs_test
    ]
    if not reads:
        return
    tested = {t.arguments[0] for term in parts for t in walk(term) if isinstance(t, Comparison) and t.operator == "has"}
    for read, words in reads:
        if read not in tested:
            english, test = English(terms.predicates), Comparison("has", (read,))
            raise Refusal(
                words,
                f"{quote(words)} can be none, and this rule does not say what follows then. "
                f"Add a {part}: “{english.condition(test)}”, or “{english.condition(test, True)}”.",
            )


def values_that_can_be_none(rules: Sequence[Rule], seeds: Iterable[str]) -> set[str]:
    """Those that need a test, and whatever is computed from one."""
    readers = defaultdict(list)
    for rule in rules:
        if not isinstance(rule.outcome, bool | Total):
            for key in predicates_in(rule.outcome):
                readers[key].append(rule.predicate)
    return reachable(seeds, readers)


def computed_arguments(
    predicates: Mapping[str, Predicate], reads: Mapping[Rule, Sequence[Read | Statement]]
) -> Iterator[Refusal]:
    """A loop that computed its own arguments could go on for ever."""
    needs: dict[str, set[str]] = defaultdict(set)
    for rule, inner in reads.items():
        needs[rule.predicate].update([part.predicate for part in inner])

    def given(argument: Expression) -> bool:
        if isinstance(argument, Read):
            return predicates[argument.predicate].is_input and all(map(given, argument.arguments))
        return isinstance(argument, Variable | Constant) or (isinstance(argument, Operation) and not argument.arguments)

    for rule, inner in reads.items():
        computed = ((part.predicate, argument) for part in inner for argument in part.arguments if not given(argument))
        if argument := next((found for key, found in computed if rule.predicate in reachable([key], needs)), None):
            yield Refusal(
                rule.origin,
                f"This rule is recursive, and it computes the argument “{English(predicates).expression(argument)}”, "
                "so it might never end. In recursion an argument is a variable or a declared field.",
            )


def unused_conclusions(terms: Terms, used: set[str]) -> Iterator[tuple[Refusal, bool]]:
    """Each with whether it is a near miss of another predicate, and so an error."""
    by_length = defaultdict(list)
    for key in terms.predicates:
        by_length[len(key)].append(key)
    for key, predicate in terms.predicates.items():
        if predicate.is_input or key in used:
            continue
        words = terms.introduced_at[key]
        similar = (other for length in (-1, 0, 1) for other in by_length[len(key) + length])
        if other := next((other for other in similar if _near_miss(key, other)), None):
            message = (
                f"Nothing uses or decides “{key}”, and it is one letter from “{other}”. Correct it, or if it is "
                "meant, use or decide it."
            )
            yield Refusal(words, message, _corrected(words, key, other)), True
        else:
            ask = f"Decide {'' if predicate.type else 'whether '}{key}."
            yield (
                Refusal(
                    words,
                    f"Nothing uses or decides “{key}”. Use it in a rule, add “{ask}”, or remove it.",
                    addition=ask,
                ),
                False,
            )


def _corrected(words: Sequence[Word], key: str, meant: str) -> str | None:
    """The words with the one that differs put right."""
    if len(key.split()) != len(meant.split()):
        return None
    slip, right = next(pair for pair in zip(key.split(), meant.split(), strict=True) if pair[0] != pair[1])
    mended = [word._replace(text=right) if word.key == slip else word for word in words]
    return written(mended) if [word.key for word in words].count(slip) == 1 else None


def _near_miss(one: str, other: str) -> bool:
    """One letter added, dropped or changed, or two neighbours swapped."""
    half = len(one) // 2 - 1
    if one == other or (one[:half] != other[:half] and one[-half:] != other[-half:]):
        return False
    start = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[start:], other[start:]
    if one[:1].isdigit() or other[:1].isdigit():
        return False  # tier 1 and tier 2
    return one[1:] in (other, other[1:]) or one == other[1:] or (one[:2] == other[1::-1] and one[2:] == other[2:])
