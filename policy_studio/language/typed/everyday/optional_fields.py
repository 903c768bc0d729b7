"""The test for none that a comparison on an optional field implies, and where the author must write it instead."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.lowering.scope import SentenceScope
from policy_studio.language.printer import English
from policy_studio.language.syntax.source import Inference
from policy_studio.language.typed.checks.safety import untested_none
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic.priority import superior_rules
from policy_studio.logic.rules import Rule, Rulebook
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Not,
    Read,
    Some,
    Term,
    all_of,
    conjuncts,
    parts_of,
    walk,
)


def has(read: Read) -> Comparison:
    return Comparison("has", (read,))


def optional_reads(term: Term, vocabulary: TypedVocabulary) -> Iterator[Read]:
    """Yield the reads inside the term that can be none, each after those that it is read through."""
    is_test = isinstance(term, Comparison) and term.operator == "has"
    for part in parts_of(term):
        yield from optional_reads(part, vocabulary)
        if isinstance(part, Read) and part.predicate in vocabulary.needs_test and not is_test:
            yield part


def tested_in(scope: SentenceScope) -> set[Term]:
    """Return the values that the author has tested for none."""
    return {*scope.tested, *(site.term.arguments[0] for site in scope.sites if site.term.operator == "has")}


def without_repeated_tests(condition: Condition) -> Condition:
    """Return the condition with each test for none only once among the parts that must all hold."""
    parts = conjuncts(condition)
    is_test = [isinstance(part, Comparison) and part.operator == "has" for part in parts]
    return all_of(*(part for at, part in enumerate(parts) if not (is_test[at] and part in parts[:at])))


def check_implied_tests(draft: RuleDraft, scope: SentenceScope, vocabulary: TypedVocabulary) -> None:
    """Refuse a rule in which a none needs the author's word, although another comparison has implied a test."""
    tested = tested_in(scope)
    certain = conjuncts(all_of(draft.restriction, draft.condition))
    concluded = [draft.head.provided, *([] if isinstance(draft.head.outcome, bool) else [draft.head.outcome])]
    given = [it for it in walk(*concluded) if isinstance(it, Read) and it in scope.guarded and has(it) not in certain]
    for reads, cause in (
        ([*scope.untested, *given], "this rule does not say what follows then"),
        (scope.guarded if draft.exactly else [], "“exactly when” would then prove the opposite"),
    ):
        for read in (read for read in reads if read not in tested):
            words = next((words for found, words in scope.nullable if found == read), scope.sentence.words)
            raise untested_none(words, read, cause, vocabulary)


def settled_by_defaults(
    book: Rulebook, inferences: Sequence[Inference], vocabulary: TypedVocabulary
) -> Iterator[Refusal]:
    """Yield a refusal of each implied test whose failure an opposite default would turn into an answer."""
    implied: dict[str, list[Inference]] = {}
    for inference in inferences:
        if inference.kind == "has":
            implied.setdefault(inference.predicate, []).append(inference)
    if not implied:
        return
    rivals: dict[str, list[Rule]] = {}
    for rule in book.rules:
        rivals.setdefault(rule.predicate, []).append(rule)
    english = English(vocabulary.predicates)
    for rule in book.rules:
        for read in _needed_reads(rule.condition):
            origin, meant = rule.origin, english.condition(has(read))
            own = (it for it in implied.get(read.predicate, ()) if origin.start <= it.start < origin.end)
            place = next((it for it in own if it.meant == meant), None)
            if place and (default := _opposite_default(rule, rivals, book)):
                yield untested_none(place, read, f"{default} would then settle the case", vocabulary)


def _needed_reads(condition: Condition, is_affirmed: bool = True) -> Iterator[Read]:
    """Yield the reads whose being none counts against the condition. Under `unless`, it counts for it."""
    if isinstance(condition, Not):
        yield from _needed_reads(condition.condition, not is_affirmed)
    elif isinstance(condition, Some):
        yield from _needed_reads(condition.condition, is_affirmed)
    elif isinstance(condition, AtLeast):
        for part in condition.parts:
            yield from _needed_reads(part, is_affirmed)
    elif is_affirmed and isinstance(condition, Comparison) and condition.operator == "has":
        yield from (read for read in condition.arguments if isinstance(read, Read))


def _opposite_default(rule: Rule, rivals: Mapping[str, Sequence[Rule]], book: Rulebook) -> str:
    """Return the words for a default that gives another outcome where the rule fails, or "" if there is none."""
    others = rivals[rule.predicate]
    above = superior_rules(others)[rule.number] if rule.mode == "otherwise" else ()
    for other in others:
        if other.outcome != rule.outcome and other.mode in ("otherwise", "presumption") and other.number not in above:
            name = (
                "presumption" if other.mode == "presumption" else "“exactly when”" if other.implied else "“Otherwise”"
            )
            return f"the {name} at line {other.origin.line}"
    is_closed = book.closed_world and rule.outcome is True and not book.predicates[rule.predicate].is_input
    return "“Whatever cannot be shown is false”" if is_closed else ""
