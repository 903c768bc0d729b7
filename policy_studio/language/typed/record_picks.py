"""`the line with the highest price of all lines where …`, written out as rules that need nothing new."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from policy_studio.language.inflection import plural, with_article
from policy_studio.language.lowering.rules import Head, RuleDraft
from policy_studio.language.printer import English, filled_in
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic.rules import Predicate, Rule
from policy_studio.logic.terms import (
    ALWAYS,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Not,
    Read,
    Variable,
    all_of,
    conjuncts,
    free_variables,
)
from policy_studio.logic.values import NUMBER, Type


def with_picks_lowered(draft: RuleDraft, words: Sequence[Word], vocabulary: TypedVocabulary) -> list[RuleDraft]:
    """Return the rules that a draft comes to. A pick is read as a total that has the type of its member.

    Two helpers give the extreme, and the number of members that have it. That number is unknown while an undecided
    member could have it, and then no rule applies. With two members the rule gives two values, which is a Conflict.
    """
    total = draft.head.outcome
    if not isinstance(total, Aggregate) or total.type.base != "record":
        return [draft]
    english, member = English(vocabulary.predicates), total.member
    of = replace(english.type_of(total.amount), whole=False)
    free = free_variables(total)
    arguments = tuple(
        dict.fromkeys(
            it for it in (*draft.head.arguments, *draft.existentials) if isinstance(it, Variable) and it in free
        )
    )
    helpers = _Helpers(vocabulary.predicates[draft.head.predicate].noun, arguments, words, vocabulary)
    extreme, gives_extreme = helpers.add(
        f"{english.total_opening(replace(total, type=of))} for the", replace(total, type=of)
    )
    vocabulary.needs_test.add(extreme.predicate)
    has_extreme = Comparison("has", (extreme,))
    is_candidate = all_of(total.condition, Comparison("=", (total.amount, extreme)))
    counted = Aggregate("number", member, is_candidate, Constant(1, NUMBER), NUMBER)
    candidates, gives_candidates = helpers.add(f"number of {plural(member.kind)} that could be the", counted)

    def picking(test: Condition) -> RuleDraft:
        condition = all_of(draft.condition, is_candidate, test)
        return draft._replace(
            head=draft.head._replace(outcome=member), condition=condition, existentials=(*draft.existentials, member)
        )

    none = draft.head._replace(outcome=Constant(None, total.type))
    return [
        picking(Comparison("=", (candidates, Constant(1, NUMBER)))),
        # A number is at most itself only once it is known.
        picking(Comparison("between", (candidates, Constant(2, NUMBER), candidates))),
        draft._replace(head=none, condition=all_of(draft.condition, Not(has_extreme))),
        gives_extreme,
        gives_candidates,
    ]


def as_written(rules: Sequence[Rule]) -> Sequence[Rule]:
    """Return one sentence's rules for saying back. Those of a pick become the one rule that they were made from."""
    if rules[-1].predicate == rules[0].predicate or not isinstance(rules[-1].outcome, Aggregate):
        return rules
    *_, none, gives_extreme, _ = rules
    assert isinstance(gives_extreme.outcome, Aggregate)
    pick = replace(gives_extreme.outcome, type=Type("record", gives_extreme.outcome.member.kind))
    return [replace(none, outcome=pick, condition=all_of(*conjuncts(none.condition)[:-1]))]


class _Helpers:
    """Makes the values that one sentence needs. They have no phrases, so no other sentence can name them."""

    def __init__(
        self, noun: str, arguments: tuple[Variable, ...], words: Sequence[Word], vocabulary: TypedVocabulary
    ) -> None:
        self._noun, self._arguments, self._words, self._vocabulary = noun, arguments, words, vocabulary

    def add(self, opening: str, total: Aggregate) -> tuple[Read, RuleDraft]:
        """Add a value that is this total, and return the read of it and its rule."""
        nouns = (f"{opening} {self._noun}" + (f" ({number})" if number > 1 else "") for number in count(1))
        predicates = (self._predicate(noun, total.type) for noun in nouns)
        predicate = next(it for it in predicates if it.key not in self._vocabulary.predicates)
        self._vocabulary.predicates[predicate.key] = predicate
        self._vocabulary.introduced_at[predicate.key] = self._words
        self._vocabulary.helpers.add(predicate.key)
        head = Head(predicate.key, self._arguments, total)
        return Read(predicate.key, self._arguments), RuleDraft(head, ALWAYS, is_helper=True)

    def _predicate(self, noun: str, of: Type) -> Predicate:
        kinds = tuple(argument.kind for argument in self._arguments)
        places = (part for place in range(len(kinds)) for part in ("and" if place else "of", place))
        template = (f"the {noun}", *places)
        return Predicate(filled_in(template, list(map(with_article, kinds))), kinds, template, type=of, noun=noun)
