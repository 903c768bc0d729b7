"""Why a plain sentence has no parse, and how to mend it."""

from __future__ import annotations

from collections.abc import Sequence

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.plain.tagger import UNSAFE_WORDS
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.messages import TOO_MANY_PARSES, stray_mark
from policy_studio.language.syntax.parser import Parsed

_SENTENCES = "Write it like “Bob is blue.”, “The cat sees the dog.” or “If someone is blue then they are kind.”"
_QUESTIONS = "Ask like “Is Bob blue?”, “Does the cat see the dog?” or “Which things are blue?”"


def why_unreadable(words: Sequence[Word], parsed: Parsed, start: str) -> Refusal:
    """Return the refusal of words that have no parse, with the likeliest cause."""
    example = _QUESTIONS if start == "question" else _SENTENCES
    if parsed.overwhelmed:
        return Refusal(words, TOO_MANY_PARSES)
    if parsed.reached == len(words):
        if words[0].key == "if" and not any(word.key == "then" for word in words):
            return Refusal(words, f"{quote(words)} has no conclusion. Add “then” and what follows.")
        if not words[0].capitalised and start != "bullet" and words[0].key not in ("the", "a", "an", "every", "if"):
            return Refusal(words, f"{quote(words)} is not a whole sentence. A name starts with a capital. {example}")
        return Refusal(words, f"{quote(words)} is not a whole sentence. {example}")
    word, before = words[parsed.reached], words[max(parsed.reached - 3, 0) : parsed.reached]
    if mark := stray_mark(word):
        return mark
    if word.key in UNSAFE_WORDS:
        return Refusal(word, f"{quote([word])} has no exact meaning in a policy. {UNSAFE_WORDS[word.key]}.")
    if word.kind in ("number", "date", "time"):
        return Refusal(
            word,
            f"Plain sentences cannot compare figures such as {quote([word])}. Declare a field for it, "
            "as in “A claim has an amount (money in USD).”",
        )
    if word.kind == "possessive":
        return Refusal(word, "“'s” reads a field, and this policy declares none. Write “The cat belongs to Bob.”")
    if word.key in ("and", "or") and "$END" in parsed.expected:
        return Refusal(
            word, f"A fact or a conclusion says one thing, without {quote([word])}. Write a sentence for each."
        )
    if word.key in ("and", "or"):
        return Refusal(word, f"{quote([word])} joins conditions only. Write a sentence for each subject.")
    after = f" after {quote(before)}" if before else " at the start"
    names = " A name starts with a capital." if before and not before[-1].capitalised and parsed.reached < 3 else ""
    return Refusal(word, f"{quote([word])} does not fit{after}.{names} {example}")
