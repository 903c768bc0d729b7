"""Tests for none that can never succeed, and nones that pass through a defined value untested."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import assert_never

from policy_studio.language.diagnostics import Objection
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.scope import Site
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import quote
from policy_studio.language.syntax.source import Mention
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic.priority import superior_rules
from policy_studio.logic.rules import Rule, Rulebook
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Expression,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Variable,
    predicates_in,
    substituted,
    walk,
)


def without_guards(sites: Sequence[Site], conditions: Sequence[Condition]) -> list[Site]:
    """Return the sites but for tests such as that of `has an amount and its amount is more than $5`.

    Such a test misleads nobody, since the comparison beside it is Unknown for a blank.
    """
    tests = [site.term for site in sites if site.term.operator == "has"]
    if not tests:
        return list(sites)
    parts = walk(*conditions)
    conjunctions = [it.parts for it in parts if isinstance(it, AtLeast) and it.count == len(it.parts)]
    guards = [
        test
        for joined in conjunctions
        for test in joined
        if test in tests and isinstance(test, Comparison) and any(_needs(it, test.arguments[0]) for it in joined)
    ]
    harmless = [test for test in guards if guards.count(test) == parts.count(test)]
    return [site for site in sites if site.term not in harmless]


def _needs(condition: Condition, value: Expression) -> bool:
    """Return whether the condition turns on what the value is, and not only on whether there is one."""
    return Comparison("has", (value,)) not in walk(condition) and _truth_without([value], condition) is not None


def needless_test(site: Site, usage: Usage) -> Iterator[Objection]:
    """Object to `has no amount` of a required field, which cannot tell that the cell is blank."""
    predicates = usage.book.predicates
    if site.term.operator != "has" or any(predicates[key].optional for key in predicates_in(site.term)):
        return
    read, words = site.term.arguments[0], site.arguments[0]
    if not isinstance(read, Read):
        yield Objection(words, f"{quote(words)} is never none, so this test says nothing. Remove it.")
        return
    predicate = predicates[read.predicate]
    if predicate.is_input:
        problem = f"The {predicate.noun} is not optional, so it is never none: a blank there is unknown."
        advice = f"If there need not be {with_article(predicate.noun)}, declare it “(…, optional)”."
    else:
        problem = (
            f"No rule says that there is no {predicate.noun}, so it is never none: where none applies it is unknown."
        )
        subject = with_article(predicate.argument_kinds[0]) if predicate.argument_kinds else "…"
        advice = f"Add one, such as “Otherwise {subject} has no {predicate.noun}.”"
    yield Objection(words, f"{problem} {quote(words)} cannot tell. {advice}")


def untested_nones(book: Rulebook, vocabulary: TypedVocabulary, mentions: Sequence[Mention]) -> Iterator[Objection]:
    """Object to a rule that reads a value which is none whenever a part of it is, and that tests neither.

    Reading a rule has already refused this for the values that are none of themselves.
    """
    if not vocabulary.needs_test:
        return
    usage = Usage(book)
    causes = _inherited_nones(usage, vocabulary.needs_test)
    if not causes:
        return
    sentences: dict[int, list[Rule]] = {}
    for rule in book.rules:
        sentences.setdefault(rule.sentence, []).append(rule)
    for rules in sentences.values():
        parts = walk(*(term for rule in rules for term in rule.terms))
        tested = {
            key for it in parts if isinstance(it, Comparison) and it.operator == "has" for key in predicates_in(it)
        }
        # A total skips a none, which is right unless the none has swallowed the rest of a sum.
        amounts = walk(*(it.amount for it in parts if isinstance(it, Aggregate)))
        skipped = [it for it in amounts if isinstance(it, Read) and not _is_sum(it, usage)]
        for read in parts:
            if not isinstance(read, Read) or read.predicate in tested or read in skipped:
                continue
            if untested := causes.get(read.predicate, set()) - tested:
                yield _untested(read, rules[0], untested, vocabulary, mentions)
                break


def _untested(
    read: Read, rule: Rule, causes: set[str], vocabulary: TypedVocabulary, mentions: Sequence[Mention]
) -> Objection:
    origin, english, test = rule.origin, English(vocabulary.predicates), Comparison("has", (read,))
    own = (it for it in mentions if it.predicate == read.predicate and origin.start <= it.start < origin.end)
    cause = vocabulary.predicates[min(causes)].noun
    return Objection(
        next(own, None) or origin,
        f"“{english.expression(read)}” can be none, since it is worked out from the {cause}, and this rule does not "
        f"say what follows then. Give “{read.predicate}” a rule of its own for when there is no {cause}, or add a "
        f"condition here: “{english.condition(test)}”, or “{english.condition(test, True)}”.",
    )


def _is_sum(amount: Expression, usage: Usage) -> bool:
    definitions = usage.definitions(amount.predicate) if isinstance(amount, Read) else []
    return any(isinstance(it, Operation) and it.operator in ("plus", "minus") for it in walk(*definitions))


def _inherited_nones(usage: Usage, none_of_themselves: set[str]) -> dict[str, set[str]]:
    """Return the other values that can be none, each with the values whose none it can take on."""
    causes: dict[str, set[str]] = {}
    changed = True
    while changed:
        changed = False
        for key, rules in usage.rules.items():
            if key in none_of_themselves:
                continue
            for rule in rules:
                if isinstance(rule.outcome, bool | Aggregate):
                    continue
                for read in walk(rule.outcome):
                    if not isinstance(read, Read):
                        continue
                    own = (
                        {read.predicate} if read.predicate in none_of_themselves else causes.get(read.predicate, set())
                    )
                    if not own <= causes.get(key, set()) and _can_apply_without(read, own, rule, rules):
                        causes[key] = causes.get(key, set()) | own
                        changed = True
    return causes


def _can_apply_without(read: Read, causes: set[str], rule: Rule, rivals: Sequence[Rule]) -> bool:
    """Return whether the rule can apply while the value is none: it does not fail, and no rule above it must hold."""
    missing = [read]
    if len(causes) == 1 and read.predicate not in causes:
        # The value is none only through that one cause, so a test of the cause is as good as a test of the value.
        missing += [it for it in walk(rule.condition) if isinstance(it, Read) and it.predicate in causes]
    if _truth_without(missing, rule.condition) is False:
        return False
    above = superior_rules(rivals)[rule.number]
    return not any(
        _truth_without(missing, substituted(rival.condition, _renaming(rival, rule)))
        for rival in rivals
        if rival.number in above or (rule.mode == "presumption" and rival.mode != "presumption")
    )


def _renaming(rule: Rule, like: Rule) -> Mapping[Variable, Expression]:
    """Return the substitution that gives a rule the arguments of another."""
    pairs = zip(rule.arguments, like.arguments, strict=True)
    return {own: theirs for own, theirs in pairs if isinstance(own, Variable)}


def _truth_without(missing: Sequence[Term], condition: Condition) -> bool | None:
    """Return whether the condition holds when these values are none, or None if that does not settle it."""
    match condition:
        case Not():
            truth = _truth_without(missing, condition.condition)
            return None if truth is None else not truth
        case AtLeast():
            truths = [_truth_without(missing, part) for part in condition.parts]
            if truths.count(True) >= condition.count:
                return True
            return False if len(truths) - truths.count(False) < condition.count else None
        case Some():
            return False if _truth_without(missing, condition.condition) is False else None
        case Statement() | Given() | Comparison():
            needed = condition.arguments
            # Of a list of alternatives, one may be none while another matches.
            if isinstance(condition, Comparison) and condition.operator == "one of":
                needed = needed[:1]
            return False if any(part in missing for part in walk(*needed)) else None
        case _:
            assert_never(condition)
