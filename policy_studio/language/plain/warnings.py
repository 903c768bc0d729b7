"""What may be amiss in a policy of plain sentences as a whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from policy_studio.language.diagnostics import Refusal, closest, did_you_mean
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.scope import PredicateUse
from policy_studio.language.plain.predicates import key_of
from policy_studio.language.plain.vocabulary import PlainVocabulary
from policy_studio.language.syntax.lexer import quote
from policy_studio.logic.rules import Predicate, Rulebook


def warnings_about(book: Rulebook, vocabulary: PlainVocabulary, uses: Sequence[PredicateUse]) -> Iterator[Refusal]:
    """Yield the warnings about the policy as a whole."""
    yield from _adjectives_that_are_nouns(vocabulary, uses)
    yield from _unstated_conditions(book, uses)


def _adjectives_that_are_nouns(vocabulary: PlainVocabulary, uses: Sequence[PredicateUse]) -> Iterator[Refusal]:
    merged = {key_of(("is", word)): word for word in vocabulary.adjectives if (word,) in vocabulary.classes}
    for key, _, words in uses:
        if word := merged.pop(key, None):
            message = f"“is {word}” and “is {with_article(word)}” are one wording. If they differ, rename one."
            yield Refusal(words, message)


def _unstated_conditions(book: Rulebook, uses: Sequence[PredicateUse]) -> Iterator[Refusal]:
    """Warn once of each condition that no fact or rule of the policy could make true."""
    said: set[tuple[str, object]] = {(fact.predicate, fact.outcome) for fact in book.facts}
    said |= {(rule.predicate, rule.outcome) for rule in book.rules if rule.mode != "contradiction"}
    said |= {(fact.predicate, fact.outcome) for example in book.examples for fact in example.facts}
    spoken = {key for key, _ in said if key in book.predicates}
    phrases: list[str] = []
    warned = set()
    for key, affirmed, words in uses:
        if (key, affirmed) in said or (key, affirmed) in warned or (book.closed_world and key in spoken):
            continue
        warned.add((key, affirmed))
        predicate = book.predicates[key]
        if key in spoken and affirmed:
            advice = ""
        elif key in spoken:
            advice = (
                " Without “Whatever cannot be shown is false.”, a “not” holds only where it is stated or concluded."
            )
        else:
            phrases = phrases or [_phrase(book.predicates[other]) for other in spoken]
            advice = did_you_mean(closest(_phrase(predicate), phrases) if len(warned) < 200 else None)
        message = (
            f"Nothing here states or concludes that something {_phrase(predicate, affirmed or key not in spoken)}, "
            f"which {quote(words)} asks. State it, or give it as data.{advice}"
        )
        yield Refusal(words, message)


def _phrase(predicate: Predicate, affirmed: bool = True) -> str:
    parts = (predicate.affirmed if affirmed else predicate.denied)[1:]
    return " ".join("something" if isinstance(part, int) else part for part in parts)
