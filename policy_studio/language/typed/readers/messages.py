"""Why a sentence of a declared policy has no parse, and how to mend it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from policy_studio.language.diagnostics import Refusal, did_you_mean
from policy_studio.language.inflection import are_opposites, with_article
from policy_studio.language.printer import listed
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.messages import TOO_MANY_PARSES, stray_mark
from policy_studio.language.syntax.parser import Lattice, Parsed
from policy_studio.language.typed.tagger import SET_PHRASES
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text

_SYMBOLS: Final = {
    "+": "plus", "-": "minus", "*": "times", "×": "times", "/": "divided by", "÷": "divided by", "^": "to the power of",
    ">": "is more than", "<": "is less than", "≥": "is at least", "≤": "is at most", "=": "is",
}  # fmt: skip
_REWORDINGS: Final = {
    "over": "more than", "above": "more than", "exceeds": "is more than", "under": "less than", "below": "less than",
    "equals": "is", "when": "if", "whenever": "if", "provided": "if", "but": "and", "except": ", unless",
}  # fmt: skip
_EXPECTED: Final = {
    "IS": "a verb such as “is”", "FIGURE": "a value", "COMPARATOR": "a comparison such as “at least”",
    "COMPLEMENT": "one of the policy's wordings", "THEN": "“then”", "CLOSE": "“)”", "BETWEEN_AND": "“and”",
    "PICK_AND": "“and”", "MEASURE_TO": "“to”", "ARGUMENT_WORD": "its second argument", "OF_ALL": "“of all”",
    "KINDS": "a kind of record", "KIND": "a kind of record", "NOUN": "the name of a value", "IF": "“if”",
    "EVERY_COMMA": "a comma and what holds of each", "DIRECTION": "“after” or “before”", "JOIN": "“and” or “or”",
    "$END": "the end of the sentence",
}  # fmt: skip
_BOUNDARIES: Final = frozenset("is are and or if then unless where has does plus minus times , ( ) : 's".split())


def why_unreadable(
    words: Sequence[Word], lattice: Lattice, parsed: Parsed, vocabulary: TypedVocabulary, *, suggest: bool
) -> Refusal:
    """Return the refusal of words that have no parse, with the likeliest cause. `suggest` allows a slow search."""
    if parsed.overwhelmed:
        return Refusal(words, TOO_MANY_PARSES)
    expected = listed(
        list(dict.fromkeys(text for name, text in _EXPECTED.items() if name in parsed.expected))[:4], "or"
    )
    at = parsed.reached
    if at == len(words):
        return Refusal(
            words[-3:], f"The words stop too soon after {quote(words[-3:])}. Go on with {expected or 'the rest'}."
        )
    word, offered = words[at], {terminal for terminal, _ in lattice[at]}
    if refusal := _common_slip(words, parsed, vocabulary):
        return refusal
    if suggest and (refusal := _misspelling(words, parsed, vocabulary)):
        return refusal
    if offered & {"TOTAL", "COUNT"} and not offered & {"MEASURE"} and {"all", "where"} & {*matched(words[at:])}:
        return Refusal(
            words[at:],
            "A total stands alone as a value's definition. Give it a name of its own, as in “The spend of an "
            "employee is the total …”, and use that name here.",
        )
    if word.key in _SYMBOLS or (word.key in _REWORDINGS and at):
        better = _SYMBOLS.get(word.key) or _REWORDINGS[word.key]
        better = better.removeprefix("is ") if at and words[at - 1].key == "is" else better
        return Refusal(word, f"{quote([word])} is not part of the language. Write “{better}”.", better)
    if mark := stray_mark(word):
        return mark
    if word.key in ("and", "or") and "IF" in parsed.expected and "JOIN" not in parsed.expected:
        return Refusal(
            word, f"A fact or a conclusion says one thing, without {quote([word])}. Write a sentence for each."
        )
    if word.key in ("and", "or") and "$END" in parsed.expected and "JOIN" not in parsed.expected:
        return Refusal(word, f"A conclusion says one thing, without {quote([word])}. Write a rule for each.")
    return _misplaced_term(words, lattice, parsed, expected)


def _common_slip(words: Sequence[Word], parsed: Parsed, vocabulary: TypedVocabulary) -> Refusal | None:
    """Return the refusal of a plural subject, a decimal comma or `no` before a kind, if the words stop at one."""
    at = parsed.reached
    kind = _plural_subject(words, vocabulary)
    if kind and at < 4 and "IF" in parsed.expected_at.get(0, ()):
        return Refusal(
            words[:2],
            f"A rule speaks of one {kind} at a time. Begin with “{with_article(kind).capitalize()}” or “Every {kind}”.",
        )
    figure = next((position for position, word in enumerate(words[at : at + 2], at) if word.kind == "number"), 0)
    if figure and keys(words[figure + 1 : figure + 2]) == (",",) and "FIGURE" in parsed.expected:
        message = (
            "Write a number with a point before its decimals, as in 1,250.50. In a list, put a space after each comma."
        )
        return Refusal(words[at : figure + 3], f"{quote(words[at : figure + 3])} is not a number. {message}")
    if words[at].key == "no" and (found := next(vocabulary.kind_at(matched(words), at + 1), None)):
        kind, _ = found
        message = f"“no” cannot stand here. Write “there is no {kind} where …”, or deny the verb with “does not”."
        return Refusal(words[at], message)
    return None


def _misplaced_term(words: Sequence[Word], lattice: Lattice, parsed: Parsed, expected: str) -> Refusal:
    """Return the refusal of the words at which the parser stopped, as an unknown term or as one that does not fit."""
    at = parsed.reached
    word = words[at]
    end = next((end for end in range(at + 1, len(words)) if words[end].key in _BOUNDARIES), len(words))
    term = words[at:end]
    if word.key == "'s" and len(term) > 1:
        term = term[1:]
    if any(not options for options in lattice[at:end]) or word.key == "'s" or word.key == "the":
        quoting = (
            " Text goes in double quotes."
            if "QUOTED" in parsed.expected and len(term) <= 2 and word.key not in ("the", "a", "an", "'s")
            else ""
        )
        return Refusal(
            term, f"{quote(term)} is not a term of this policy. Declare it, or write a rule that concludes it.{quoting}"
        )
    after = f"after {quote(words[max(at - 3, 0) : at])}" if at else "at the start"
    return Refusal(term, f"{quote(term)} does not fit {after}. Write {expected or 'something else'} here.")


def _plural_subject(words: Sequence[Word], vocabulary: TypedVocabulary) -> str | None:
    """Return the kind whose plural opens the sentence, if one does."""
    found = matched(words[1:] if words[0].key == "all" else words)
    starts = (found[:length] for length in range(1, 4) if found[:length] in vocabulary.kinds)
    return next((vocabulary.kinds[start] for start in starts if start != matched_text(vocabulary.kinds[start])), None)


def _misspelling(words: Sequence[Word], parsed: Parsed, vocabulary: TypedVocabulary) -> Refusal | None:
    """Return a refusal that suggests the expected phrase most like what is written, if one is close enough."""
    found = matched(words)
    best: tuple[float, int, int, list[str]] = (0.0, 0, 0, [])
    for at, expected in parsed.expected_at.items():
        for phrase in (*vocabulary.phrases.spellings(expected), *SET_PHRASES.spellings(expected)):
            if at < parsed.reached and phrase[0] != found[at] and not _likeness(found[at], phrase[0]):
                continue
            for end in range(at + max(len(phrase) - 1, 1), min(at + len(phrase) + 1, len(found)) + 1):
                start, stop, better = _differing(found[at:end], phrase)
                if (
                    better
                    and at + stop > parsed.reached
                    and start < stop
                    # A fix must not bring in a new variable, which nothing would tie to the others.
                    and not (at and better[0] in ("another", "any", "each", "every"))
                    # `minus the` is no slip for `minute`.
                    and not (at + start < parsed.reached and SET_PHRASES.at(found, at + start))
                    and all(word.kind == "word" for word in words[at + start : at + stop])
                ):
                    score = _likeness(" ".join(found[at + start : at + stop]), " ".join(better))
                    if score:
                        words_in_common = (end - at) - (stop - start)
                        score += 0.01 * words_in_common
                    best = max(best, (score, at + start, at + stop, better))
    score, start, stop, better = best
    if score < 0.75:
        return None
    fix = " ".join(better)
    if are_opposites(" ".join(found[start:stop]), fix):
        message = f"{quote(words[start:stop])} is not a term of this policy, though its opposite “{fix}” is."
        return Refusal(words[start:stop], f"{message} Write that with “not”.")
    return Refusal(
        words[start:stop], f"{quote(words[start:stop])} is not a term of this policy.{did_you_mean(fix)}", fix
    )


@lru_cache(maxsize=50_000)
def _likeness(one: str, other: str) -> float:
    """Return how alike two texts are, from 0 to 1, or 0 if they are plainly unlike."""
    from difflib import SequenceMatcher  # Only a text with a fault needs it.

    matcher = SequenceMatcher(None, one, other)
    return matcher.ratio() if matcher.real_quick_ratio() >= 0.7 and matcher.quick_ratio() >= 0.7 else 0.0


def _differing(written: Sequence[str], phrase: Sequence[str]) -> tuple[int, int, list[str]]:
    """Return where what is written starts and stops differing from the phrase, and what the phrase has there."""
    start, stop, better = 0, len(written), list(phrase)
    while better and start < stop and written[start] == better[0]:
        start, better = start + 1, better[1:]
    while better and start < stop and written[stop - 1] == better[-1]:
        stop, better = stop - 1, better[:-1]
    return start, stop, better
