"""Why a sentence of a declared policy has no parse, and how to mend it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Final, TypeAlias

from policy_studio.language.diagnostics import Fix, Refusal, TextEdit, did_you_mean
from policy_studio.language.inflection import are_opposites
from policy_studio.language.lowering.datetimes import moment_length
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import Word, keys, quote, words_of, written
from policy_studio.language.syntax.messages import TOO_MANY_PARSES, stray_mark
from policy_studio.language.syntax.parser import Lattice, Parsed
from policy_studio.language.typed.everyday_phrases import EVERYDAY_PHRASES
from policy_studio.language.typed.figures import currency_of
from policy_studio.language.typed.readers.near_forms import STANDS_ALONE, near_form
from policy_studio.language.typed.tagger import SET_PHRASES
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched

_SYMBOLS: Final = {
    "+": "plus", "-": "minus", "*": "times", "×": "times", "/": "divided by", "÷": "divided by", "^": "to the power of",
    ">": "is more than", "<": "is less than", "≥": "is at least", "≤": "is at most", "=": "is",
    ">=": "is at least", "<=": "is at most", "==": "is", "!=": "is not", "<>": "is not", "≠": "is not",
}  # fmt: skip
_REWORDINGS: Final = dict.fromkeys(("missing", "blank", "empty", "absent", "null"), "not given")
# These add nothing to a condition, so the remedy is to leave them out.
_FILLERS: Final = frozenset("currently still already actually also automatically strictly duly hereby always".split())
_SCALES: Final = {
    "k": 10**3,
    "thousand": 10**3,
    "m": 10**6,
    "mn": 10**6,
    "million": 10**6,
    "bn": 10**9,
    "billion": 10**9,
}
_EXPECTED: Final = {
    "IS": "a verb such as “is”", "FIGURE": "a value", "COMPARATOR": "a comparison such as “at least”",
    "COMPLEMENT": "one of the policy's wordings", "THEN": "“then”", "CLOSE": "“)”", "BETWEEN_AND": "“and”",
    "PICK_AND": "“and”", "MEASURE_TO": "“to”", "ARGUMENT_WORD": "its second argument", "OF_ALL": "“of all”",
    "KINDS": "a kind of record", "KIND": "a kind of record", "NOUN": "the name of a value", "IF": "“if”",
    "EVERY_COMMA": "a comma and what holds of each", "DIRECTION": "“after” or “before”", "JOIN": "“and” or “or”",
    "$END": "the end of the sentence",
}  # fmt: skip
_AFTER_A_TERM: Final = frozenset(
    "MODAL COMPARATOR COMPARING_VERB BETWEEN WITHIN FIGURE QUOTED IF RELATIVE WHOSE".split()
)
_BEGIN_WITH_A_RECORD: Final = "Begin with the kind of record that the rule is about, and say the rest after “if”."
_BOUNDARIES: Final = frozenset("is are and or if then unless where has does plus minus times , ( ) : 's".split())
_MOST_SPELLINGS_TRIED: Final = 4

# It returns how many of some words the parser gets through.
Reach: TypeAlias = Callable[[Sequence[Word]], int]


def why_unreadable(
    words: Sequence[Word], lattice: Lattice, parsed: Parsed, vocabulary: TypedVocabulary, reaches: Reach | None
) -> Refusal:
    """Return the refusal of words that have no parse, with the likeliest cause. `reaches` allows a slow search."""
    if parsed.overwhelmed:
        return Refusal(words, TOO_MANY_PARSES)
    expected = listed(
        list(dict.fromkeys(text for name, text in _EXPECTED.items() if name in parsed.expected))[:4], "or"
    )
    at = parsed.reached
    if refusal := near_form(words, min(at, len(words) - 1), vocabulary):
        return refusal
    if at == len(words):
        return Refusal(
            words[-3:], f"The words stop too soon after {quote(words[-3:])}. Go on with {expected or 'the rest'}."
        )
    word, offered = words[at], {terminal for terminal, _ in lattice[at]}
    if at and "RECORD_WITH" in (terminal for options in lattice[max(at - 4, 0) : at] for terminal, _ in options):
        offered.add("RECORD_WITH")
    if refusal := _common_slip(words, parsed, vocabulary) or _short_figure(words, at):
        return refusal
    if word.key in _FILLERS:
        removal = Fix(f"Remove {quote([word])}", (TextEdit(words[at - 1].end if at else word.start, word.end, ""),))
        return Refusal(word, f"{quote([word])} has no meaning in a rule. Leave it out.", removal)
    if reaches and (refusal := _misspelling(words, parsed, vocabulary, reaches)):
        return refusal
    if offered & {"REASON_WHY", "IS_REASON_WHY"} or keys(words[at : at + 2]) == ("reason", "why"):
        return Refusal(
            words[at:], "A reason can be asked or expected, but is no condition. Repeat its rule's conditions."
        )
    if (
        offered & {"TOTAL", "COUNT", "RECORD_WITH", "DIFFERENT_VALUES"}
        and not offered & {"MEASURE"}
        and {"all", "where"} & {*matched(words[at:])}
    ):
        return Refusal(words[at:], STANDS_ALONE)
    if word.key in _SYMBOLS or (word.key in _REWORDINGS and "NONE" in parsed.expected):
        sign = words[at : at + 2] if "".join(keys(words[at : at + 2])) in _SYMBOLS else [word]
        better = _SYMBOLS.get("".join(keys(sign))) or _REWORDINGS[word.key]
        better = better.removeprefix("is ") if at and words[at - 1].key == "is" else better
        return Refusal(sign, f"{quote(sign)} is not part of the language. Write “{better}”.", better)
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
    """Return the refusal of an opening date, a required value, a decimal comma or a stray `no`, if that is the slip."""
    at = parsed.reached
    if words[0].key in ("before", "after", "from", "until", "since") and (length := moment_length(words, 1)):
        message = (
            f"{quote(words[: length + 1])} does not say which date is compared. Name it in a condition, as in "
            f"“… if its order date is {'before' if words[0].key in ('before', 'until') else 'on or after'} "
            f"{written(words[1 : length + 1])}”."
        )
        return Refusal(words[: length + 1], message)
    modals = [word for word in words[max(at - 2, 0) : at] if word.key in ("must", "shall", "should", "may", "can")]
    is_about_a_value = {"'s", "of"} & {*keys(words[:at])} and "if" not in keys(words[:at])
    if modals and is_about_a_value and words[at].key in ("be", "exceed"):
        message = "A rule cannot require a value. Say what follows from a breach, as in “… is not compliant if …”."
        return Refusal([*modals, words[at]], message)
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


def _short_figure(words: Sequence[Word], at: int) -> Refusal | None:
    """Return the refusal of `£5k` or `£1.5 million`, if the words stop in such a figure."""
    for start in range(max(at - 2, 0), at + 2):
        for figure in (words[start : start + length] for length in (3, 2, 1)):
            found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([a-z]+)", written(figure).casefold())
            if found and found[2] in _SCALES and start > 0 and currency_of(words[start - 1]):
                whole = f"{round(Fraction(found[1]) * _SCALES[found[2]]):,}"
                return Refusal(figure, f"Write {quote(figure)} in full, as “{whole}”.", whole)
    return None


def _misplaced_term(words: Sequence[Word], lattice: Lattice, parsed: Parsed, expected: str) -> Refusal:
    """Return the refusal of the words at which the parser stopped, as an unknown term or as one that does not fit."""
    at = parsed.reached
    if (
        at == 1
        and {terminal for terminal, _ in lattice[0]} == {"NAME"}
        and words[0].text.istitle()
        and words[0].key != "a"
        and words[0].text.isalpha()
    ):
        # The first word has a capital in any case, so it is no name if no verb follows.
        return Refusal(words[0], f"{quote(words[:1])} is not a term of this policy. {_BEGIN_WITH_A_RECORD}")
    word = words[at]
    end = next((end for end in range(at + 1, len(words)) if _ends_a_term(words[end], lattice[end])), len(words))
    term = words[at:end]
    if word.key in ("'s", "its", "their") and len(term) > 1:
        term = term[1:]
    is_grammar = term[0].key in ("be", "no", "of") or keys(term[-1:]) in (("to",), ("last",))
    if not is_grammar and (any(not options for options in lattice[at:end]) or word.key in ("'s", "the")):
        could_be_text = at > 1 and words[at - 1].key in ("is", "not") and words[at - 2].key != "it"
        could_be_text |= at > 0 and words[at - 1].key in ("contains", "contain", "includes", "include")
        quoting = " Text goes in double quotes." if could_be_text and "QUOTED" in parsed.expected else ""
        return Refusal(
            term, f"{quote(term)} is not a term of this policy. Declare it, or write a rule that concludes it.{quoting}"
        )
    advice = (
        f"Write {expected} here."
        if expected
        else "Reword it as “… if …”, with a subject and a verb for each condition."
    )
    after = f"after {quote(words[max(at - 3, 0) : at])}" if at else "at the start"
    return Refusal(term, f"{quote(term)} does not fit {after}. {advice}")


def _ends_a_term(word: Word, offers: Sequence[tuple[str, int]]) -> bool:
    return word.key in _BOUNDARIES or any(terminal in _AFTER_A_TERM for terminal, _ in offers)


def _misspelling(words: Sequence[Word], parsed: Parsed, vocabulary: TypedVocabulary, reaches: Reach) -> Refusal | None:
    """Return a refusal that suggests the expected phrase most like what is written, if the parser can go on from it."""
    found = matched(words)
    for _, start, stop, better in sorted(set(_spellings(words, parsed, vocabulary)), reverse=True)[
        :_MOST_SPELLINGS_TRIED
    ]:
        fix, slip = " ".join(better), words[start:stop]
        mended = [*words[:start], *words_of(fix, slip[0].start), *words[stop:]]
        if reaches(mended) < min(start + len(better) + 1, len(mended)):
            continue
        if are_opposites(" ".join(found[start:stop]), fix):
            message = f"{quote(slip)} is not a term of this policy, though its opposite “{fix}” is."
            return Refusal(slip, f"{message} Write that with “not”.")
        return Refusal(slip, f"{quote(slip)} is not a term of this policy.{did_you_mean(fix)}", fix)
    return None


def _spellings(
    words: Sequence[Word], parsed: Parsed, vocabulary: TypedVocabulary
) -> Iterator[tuple[float, int, int, tuple[str, ...]]]:
    """Yield the expected phrases that are like some words: a score, where those are, and what they would be."""
    found = matched(words)
    for at, expected in parsed.expected_at.items():
        for phrase in _expected_phrases(expected, vocabulary):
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
                    and "'s" not in better
                    and found[at + start : at + stop] not in (("the",), ("a",))
                    # `minus the` is no slip for `minute`.
                    and not (at + start < parsed.reached and SET_PHRASES.at(found, at + start))
                    and all(word.kind == "word" for word in words[at + start : at + stop])
                ):
                    score = _likeness(" ".join(found[at + start : at + stop]), " ".join(better))
                    words_in_common = (end - at) - (stop - start)
                    if score and (score := score + 0.01 * words_in_common) >= 0.75:
                        yield score - 0.1 * (stop - start), at + start, at + stop, tuple(better)


def _expected_phrases(terminals: frozenset[str], vocabulary: TypedVocabulary) -> Iterator[tuple[str, ...]]:
    for phrases in (vocabulary.phrases, SET_PHRASES, EVERYDAY_PHRASES):
        yield from phrases.spellings(terminals)
    for terminal, owner in (("FIELD", "the"), ("ITS_VALUE", "their")):
        if terminal in terminals:
            yield from ((owner, *noun) for noun in vocabulary.phrases.spellings(frozenset({"NOUN"})))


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
