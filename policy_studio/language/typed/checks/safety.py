"""Faults of a rule, or of a policy, that parses well but could give a silently wrong answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from policy_studio.language.diagnostics import Addition, FurtherCondition, Located, Refusal
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.lowering.scope import Binding, SentenceScope
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Mode, Predicate, Rule
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Comparison,
    Constant,
    Expression,
    Operation,
    Read,
    Statement,
    Term,
    Variable,
    free_variables,
    predicates_in,
    ranges_over_dates,
    walk,
)


def check_rule(draft: RuleDraft, scope: SentenceScope, vocabulary: TypedVocabulary, mode: Mode | None) -> None:
    """Refuse a rule that leaves a none untested or a variable unbound. `mode` is None for a guarantee."""
    head = draft.head
    outcome = [] if isinstance(head.outcome, bool) else [head.outcome]
    check_none_is_tested([draft.condition, head.claim, *outcome], scope, vocabulary)
    if mode is None:
        return
    check_dates(draft, scope)
    used = free_variables(draft.condition)
    for binding in scope.bindings:
        if binding.variable in used:
            continue
        is_object = binding.variable in head.arguments[1:] and binding.variable != head.arguments[0]
        if mode == "plain" and not outcome and is_object:
            raise Refusal(
                binding.words,
                f"{quote(binding.words)} is a place in this wording, and no condition says which "
                f"{binding.variable.kind} it is, so the rule would hold of every one. "
                f"Use “the {binding.noun}” in a condition, or reword the conclusion.",
            )
        if outcome and binding.variable in draft.existentials:
            raise Refusal(
                binding.words, f"No condition says which {binding.noun} {quote(binding.words)} is. Add one after “if”."
            )


def check_dates(draft: RuleDraft, scope: SentenceScope) -> None:
    """Refuse a rule with a date variable that is not in its conclusion."""
    refuse_loose_dates([binding for binding in scope.bindings if binding.variable not in draft.head.arguments])


def refuse_loose_dates(bindings: Iterable[Binding]) -> None:
    """Refuse any of these variables that is a date, since there are endless dates to try."""
    for binding in bindings:
        if binding.variable.kind == DATE_KIND:
            raise Refusal(
                binding.words,
                f"{quote(binding.words)} could be any of endless dates, so it must appear in a rule's conclusion. "
                "Use a record's own date instead, or “today”.",
            )


def check_none_is_tested(
    parts: Sequence[Term], scope: SentenceScope, vocabulary: TypedVocabulary, part: str = "condition"
) -> None:
    """Refuse a value that can be none, unless one of the parts tests it. `part` says what to add."""
    reads = [
        (read, words)
        for read, words in scope.nullable
        if isinstance(read, Read) and read.predicate in vocabulary.needs_test
    ]
    if not reads:
        return
    tested = {t.arguments[0] for term in parts for t in walk(term) if isinstance(t, Comparison) and t.operator == "has"}
    for read, words in reads:
        if read not in tested:
            raise untested_none(words, read, "this rule does not say what follows then", vocabulary, part)


def untested_none(
    where: Located | Sequence[Located], read: Read, cause: str, vocabulary: TypedVocabulary, part: str = "condition"
) -> Refusal:
    """Return the refusal of a value that can be none, with a remedy for each thing that could follow from that."""
    english, test = English(vocabulary.predicates), Comparison("has", (read,))
    has, has_none = english.condition(test), english.condition(test, True)
    message = f"“{english.expression(read)}” can be none, and {cause}. Add a {part}: “{has}”, or “{has_none}”."
    return Refusal(where, message, FurtherCondition(has, "and"), FurtherCondition(has_none, "or"))


def values_that_can_be_none(rules: Sequence[Rule], seeds: Iterable[str]) -> set[str]:
    """Return the seeds, which can be none themselves, and every value that is computed from one."""
    readers = defaultdict(list)
    for rule in rules:
        if not isinstance(rule.outcome, bool | Aggregate):
            for key in predicates_in(rule.outcome):
                readers[key].append(rule.predicate)
    return reachable(seeds, readers)


def computed_arguments(
    predicates: Mapping[str, Predicate], reads: Mapping[Rule, Sequence[Read | Statement]]
) -> Iterator[Refusal]:
    """Yield a refusal for each recursive rule that computes its own arguments, and so could go on for ever."""
    needs = _needs(reads)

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


def ranges_in_recursion(reads: Mapping[Rule, Sequence[Read | Statement]]) -> Iterator[Refusal]:
    """Yield a refusal for each rule that ranges over dates and depends on its own conclusion."""
    written = {rule: inner for rule, inner in reads.items() if rule.sentence > 0}
    needs = _needs(written)
    for rule, inner in written.items():
        if ranges_over_dates(*rule.terms) and rule.predicate in reachable([part.predicate for part in inner], needs):
            message = f"This rule ranges over dates, and “{rule.predicate}” depends on itself, so it might never end."
            yield Refusal(rule.origin, f"{message} Give the range a rule of its own, outside the recursion.")


def _needs(reads: Mapping[Rule, Sequence[Read | Statement]]) -> dict[str, set[str]]:
    needs: dict[str, set[str]] = defaultdict(set)
    for rule, inner in reads.items():
        needs[rule.predicate].update([part.predicate for part in inner])
    return needs


def unused_conclusions(vocabulary: TypedVocabulary, used: set[str]) -> Iterator[tuple[Refusal, bool]]:
    """Yield a problem for each conclusion that is not used, and whether it is an error.

    It is an error if it is a near miss of another predicate.
    """
    by_length = defaultdict(list)
    for key in vocabulary.predicates:
        by_length[len(key)].append(key)
    for key, predicate in vocabulary.predicates.items():
        if predicate.is_input or key in used:
            continue
        words = vocabulary.introduced_at[key]
        similar = (other for length in (-1, 0, 1) for other in by_length[len(key) + length])
        if other := next((other for other in similar if _near_miss(key, other)), None):
            message = (
                f"Nothing uses or decides “{key}”, and it is one letter from “{other}”. Correct it, or if it is "
                "meant, use or decide it."
            )
            yield Refusal(words, message, _corrected(words, key, other)), True
        else:
            ask = f"Decide {'' if predicate.type else 'whether '}{key}."
            message = f"Nothing uses or decides “{key}”. Use it in a rule, add “{ask}”, or remove it."
            yield Refusal(words, message, Addition(ask)), False


def _corrected(words: Sequence[Word], key: str, meant: str) -> str | None:
    """Return the words with the one that differs put right, or None if it is not clear which that is."""
    if len(key.split()) != len(meant.split()):
        return None
    slip, right = next(pair for pair in zip(key.split(), meant.split(), strict=True) if pair[0] != pair[1])
    mended = [word._replace(text=right) if word.key == slip else word for word in words]
    return written(mended) if [word.key for word in words].count(slip) == 1 else None


def _near_miss(one: str, other: str) -> bool:
    """Return whether they differ by one letter added, dropped or changed, or by two neighbours swapped."""
    half = len(one) // 2 - 1
    if one == other or (one[:half] != other[:half] and one[-half:] != other[-half:]):
        return False
    start = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[start:], other[start:]
    if one[:1].isdigit() or other[:1].isdigit():
        return False  # `tier 1` and `tier 2` are two things.
    added, dropped, changed = one[1:] == other, one == other[1:], one[1:] == other[1:]
    swapped = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return added or dropped or changed or swapped
