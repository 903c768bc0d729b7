"""Variables that nothing ties to a rule's subject, so that any one record would settle every case."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.inflection import PREPOSITIONS, with_article
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.lowering.scope import Binding, SentenceScope
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.typed.learning.phrasing import mention_at
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text
from policy_studio.logic.graphs import reachable
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Not,
    Some,
    Statement,
    Term,
    Variable,
    free_variables,
    walk,
)


def untied_variables(
    drafts: Sequence[RuleDraft], scope: SentenceScope, vocabulary: TypedVocabulary
) -> Iterator[Objection]:
    """Object to `A claim is not payable if an employee is suspended`, where one employee blocks every claim."""
    subjects = {argument for argument in drafts[0].head.arguments if isinstance(argument, Variable)}
    new = [it for it in scope.introduced if it.variable not in subjects and it.words[0].key != "any"]
    if not new:
        return
    conditions = [draft.condition for draft in drafts]
    outcomes = [draft.head.outcome for draft in drafts if not isinstance(draft.head.outcome, bool)]
    parts = walk(*conditions, *outcomes)
    # A record that gives the value is looked up on purpose, and two that differ give a Conflict.
    anchors = subjects.union(*map(free_variables, outcomes))
    members = {part.variable for part in parts if isinstance(part, Some)}
    members |= {part.member for part in parts if isinstance(part, Aggregate)}
    members -= {binding.variable for binding in scope.introduced}
    for binding in new:
        # A variable inside a `where` may be tied to that search alone. Any other needs a subject to be tied to.
        inside_where = binding not in scope.bindings
        if not (subjects or inside_where):
            continue
        starts = anchors | members if inside_where else anchors
        ways = _ways(binding.variable, conditions, parts)
        if not all(binding.variable in _tied(starts, way) for way in ways):
            yield _untied(binding, [it for it in scope.bindings if it.variable in subjects], scope, vocabulary)
            return  # Those that hang on this one are mended with it.


def places_meant_as_fields(draft: RuleDraft, scope: SentenceScope, vocabulary: TypedVocabulary) -> Iterator[Objection]:
    """Object to `An order needs a supplier check if the supplier is new`, which would hold of every order."""
    arguments = draft.head.arguments
    if len(arguments) < 2 or not isinstance(subject := arguments[0], Variable):
        return
    words = scope.sentence.all_words()
    for place in (it for it in scope.introduced if it.variable in arguments[1:] and it.words[-1] in words[:-1]):
        following = words[words.index(place.words[-1]) + 1]
        template = vocabulary.predicates[draft.head.predicate].affirmed
        goes_on = str([*template, ""][template.index(arguments.index(place.variable)) + 1]).split()[:1]
        describes_noun = goes_on == [following.text] and following.key not in PREPOSITIONS
        is_field = vocabulary.values_named(matched_text(place.noun), subject.kind)
        if describes_noun and is_field and place.variable not in _tied({subject}, walk(draft.condition)):
            yield Objection(
                [*place.words, following],
                f"Since the rule goes on to say “the {place.noun}”, {quote(place.words)} would be any {place.noun}. "
                f"For the {subject.kind}'s own, write “its {place.noun}” in the conditions.",
            )


def _ways(variable: Variable, conditions: Sequence[Condition], parts: list[Term]) -> Iterator[list[Term]]:
    """Yield all the parts, and for each side of an `or` that has the variable, those that are not on another side."""
    yield parts
    denied = {id(inner) for part in parts if isinstance(part, Not) for inner in walk(part)}
    for choice in walk(*conditions):
        if isinstance(choice, AtLeast) and choice.count == 1 and id(choice) not in denied:
            for side in choice.parts:
                if variable in free_variables(side):
                    others = {id(inner) for other in choice.parts if other is not side for inner in walk(other)}
                    yield [part for part in parts if id(part) not in others]


def _tied(starts: set[Variable], parts: Sequence[Term]) -> set[Variable]:
    """Return the variables that a chain of statements and comparisons links to the starts, or to a named record."""
    links: dict[Variable, set[Variable]] = defaultdict(set)
    named: set[Variable] = set()
    for part in parts:
        if isinstance(part, Statement | Comparison):
            together = free_variables(part)
            for variable in together:
                links[variable] |= together
            if any(isinstance(it, Constant) and it.type.base == "record" for it in part.arguments):
                named.update(it for it in part.arguments if isinstance(it, Variable))
    return reachable(starts | named, links)


def _untied(
    binding: Binding, subjects: Sequence[Binding], scope: SentenceScope, vocabulary: TypedVocabulary
) -> Objection:
    """Return the objection to an untied variable, which suggests the subject's fields that hold its kind."""
    kind, words = binding.variable.kind, binding.words
    fields = _fields_holding(kind, subjects, vocabulary)
    subject = f"the {subjects[0].noun}" if subjects else "the rest of the rule"
    earlier = [other for other in scope.introduced if other.words[0].start < words[0].start]
    if len(subjects) == 1 and earlier == list(subjects):
        fields = [field.replace(f"{subject}'s", "its", 1) for field in fields]
    own = listed([f"“{field}”" for field in fields], "or")
    advice = f"Write {own}" if fields else "Add a condition that relates the two"
    message = (
        f"Nothing ties {quote(words)} to {subject}, so any one {kind} would settle every case. "
        f"{advice}, or “there is {with_article(kind)} where …” if any {kind} is meant."
    )
    found, noun = matched(scope.sentence.all_words()), tuple(binding.noun.split())
    mentioned_again = any(
        found[at : at + len(noun)] == noun and found[at - 1] in ("the", "that") for at in range(len(found))
    )
    can_fix = len(fields) == 1 and all(it in earlier for it in subjects) and not mentioned_again
    return Objection(words, message, fields[0] if can_fix else None)


def _fields_holding(kind: str, owners: Sequence[Binding], vocabulary: TypedVocabulary) -> list[str]:
    """Return the ways to name a record of the kind through one of the owners, such as `the order's vendor`."""
    return [
        f"the {owner.noun}'s {predicate.noun}"
        for owner in owners
        for predicate in vocabulary.predicates.values()
        if predicate.argument_kinds == (owner.variable.kind,)
        and predicate.type
        and (predicate.type.base, predicate.type.unit) == ("record", kind)
    ]


def nothing_to_refer_to(words: Sequence[Word], noun: str, scope: SentenceScope, vocabulary: TypedVocabulary) -> Refusal:
    """Refuse `the vendor` where no vendor was introduced. The fix is never a variable that would be left untied."""
    problem = f"{quote(words)} has no {noun} to refer to."
    if named := [binding.noun for binding in scope.bindings if binding.variable.kind == noun]:
        return Refusal(words, f"{problem} Write “the {named[0]}”, as it was named.")
    if fields := _fields_holding(noun, scope.bindings, vocabulary):
        options = listed([f"“{field}”" for field in fields], "or")
        return Refusal(words, f"{problem} Write {options}.", fields[0] if len(fields) == 1 else None)
    new = "another " + noun.removeprefix("other ") if noun.startswith("other ") else with_article(noun)
    found = matched(scope.sentence.all_words())
    kinds = {mention.kind for at in range(len(found)) if (mention := mention_at(found, at, vocabulary, {}))}
    is_subject = not scope.bindings and ((scope.in_conclusion and scope.conclusion_first) or kinds == {noun})
    if is_subject:
        fix = new.capitalize() if words[0].capitalised else new
        return Refusal(words, f"{problem} Write “{new}” where it first appears.", fix)
    return Refusal(words, f"{problem} Write “{new}” where it first appears, with a condition that says which one.")
