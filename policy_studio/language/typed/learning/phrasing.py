"""Taking apart a phrase that the vocabulary does not have yet: its verb, its words and its arguments."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Final, NamedTuple

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import PREPOSITIONS, base_form, looks_inflected, third_person
from policy_studio.language.lowering.deontic import affirmed_modal
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.vocabulary import TypedVocabulary, Words, matched

_IF: Final = "Write “if” for a condition, and “exactly when” if the rule also says when it does not hold"
DETERMINERS: Final = frozenset({"the", "that", "a", "another", "every", "each", "any"})
# Inside a new predicate these would be swallowed, and the rule would lose what they meant.
_NOT_IN_A_PHRASE: Final = {
    **dict.fromkeys(("and", "or", "nor", "but", ","), "A conclusion says one thing. Write a rule for each"),
    **dict.fromkeys(("when", "whenever", "where", "provided", "providing", "because", "while", "then", "if"), _IF),
    **dict.fromkeys(("that", "which", "who", "whose"), "Put what describes the subject in conditions, after “if”"),
    **dict.fromkeys(("is", "are", "was", "were", "does"), "A conclusion has one verb. Put the rest after “if”"),
    **dict.fromkeys(("not", "never", "no"), "Deny with “is not”, “does not”, “cannot”, “must not” or “need not”"),
    **dict.fromkeys(
        ("except", "unless", "otherwise"), "Write an exception as “, unless …”, or as a rule with “Despite”"
    ),
    **dict.fromkeys(("also", "always", "usually", "sometimes"), "A rule holds or it does not, so leave the word out"),
    **dict.fromkeys(("'s", "its"), "Write the other record as “a …”, and tie it to the subject in the conditions"),
    **dict.fromkeys((":", ";", "?", '"', "[", "]"), "Remove it"),
}


class VariableMention(NamedTuple):
    """Words that introduce or refer to a record of some kind, and the position after them."""

    kind: str
    end: int
    definite: bool = False


class NewPhrase(NamedTuple):
    """A verb phrase that may become a predicate."""

    verb: str  # as it is affirmed of one subject
    base: str
    rest: list[Word]


def roles_in(words: Sequence[Word], vocabulary: TypedVocabulary) -> dict[Words, str]:
    """Return the kind of each name in brackets: `a claim (the earlier claim)` gives {("earlier", "claim"): "claim"}."""
    if "(" not in (found := matched(words)):
        return {}
    roles = {}
    for at in range(1, len(found) - 3):
        if found[at : at + 2] != ("(", "the") or ")" not in found[at:]:
            continue
        name = found[at + 2 : found.index(")", at)]
        kinds = [
            vocabulary.kinds[found[start:at]]
            for start in range(max(at - 8, 0), at)
            if found[start:at] in vocabulary.kinds
        ]
        if kinds and name and "'s" not in name and "(" not in name:
            roles[name] = kinds[0]
    return roles


def mention_at(
    found: Words, at: int, vocabulary: TypedVocabulary, roles: Mapping[Words, str]
) -> VariableMention | None:
    """Return the longest mention of a variable that starts at this position, if any."""
    opening = found[at] if at < len(found) else ""
    if opening not in DETERMINERS:
        return None
    options = []
    if opening in ("the", "that"):
        options += [
            VariableMention(kind, at + 1 + len(name), True)
            for name, kind in roles.items()
            if found[at + 1 :][: len(name)] == name
        ]
        start = at + 2 if found[at + 1 : at + 2] == ("other",) else at + 1
        options += [VariableMention(kind, start + length, True) for kind, length in vocabulary.kind_at(found, start)]
    else:
        for kind, length in vocabulary.kind_at(found, at + 1):
            end = at + 1 + length
            named = found[end : end + 2] == ("(", "the") and ")" in found[end:]
            options.append(VariableMention(kind, found.index(")", end) + 1 if named else end))
    return max(options, key=lambda mention: mention.end, default=None)


def phrase_of(words: Sequence[Word]) -> NewPhrase:
    """Return the affirmed form of a verb phrase: `does not need a receipt` gives `needs a receipt`."""
    found = matched(words)
    denied = found[1:2] == ("not",)
    if found[0] == "does" and denied and len(words) > 2:
        return NewPhrase(third_person(found[2]), found[2], list(words[3:]))
    if found[0] in AUXILIARIES or found[0] == "are" or found[:2] in (("need", "not"), ("has", "not")):
        verb = "is" if found[0] == "are" else found[0]
        if denied:
            verb = affirmed_modal(verb)
        rest = words[2:] if denied else words[1:]
        phrase = NewPhrase(verb, base_form(verb) if verb in ("is", "has") else verb, list(rest))
        if not phrase.rest:
            raise Refusal(words, f"Nothing follows {quote(words)}. Finish the conclusion.")
        return phrase
    if found[:2] == ("has", "no") and len(words) > 2:
        return NewPhrase("has", "have", [words[1]._replace(text="a", key="a"), *words[2:]])
    if words[0].kind != "word" or not (looks_inflected(found[0]) or found[0] == "has"):
        raise Refusal(
            words[0],
            f"{quote(words[:1])} stands where the conclusion's verb should. Write one such as “is”, “needs” or “must”, "
            "and put what describes the subject in conditions, after “if”.",
        )
    return NewPhrase(found[0], base_form(found[0]), list(words[1:]))


def field_of_subject(found: Words, at: int, vocabulary: TypedVocabulary, subject: str) -> VariableMention | None:
    """Return the record in `its author` or `the post's author`, if the words end there or a preposition follows."""
    owner = mention_at(found, at, vocabulary, {})
    if owner and owner.definite and owner.kind == subject:
        at = owner.end
    elif found[at] != "its":
        return None
    for terminal, length in reversed(vocabulary.phrases.at(found, at)):
        end = at + length
        if terminal in ("ITS_VALUE", "POSSESSED") and (end == len(found) or found[end] in PREPOSITIONS):
            for predicate in vocabulary.values_named(found[at + 1 : end], subject):
                if predicate.type and predicate.type.base == "record":
                    return VariableMention(predicate.type.unit, end)
    return None


def with_arguments(
    phrase: NewPhrase,
    vocabulary: TypedVocabulary,
    roles: Mapping[Words, str],
    referred_to: Collection[str],
    *,
    definite: bool,
    subject: str = "",
) -> list[Word | str]:
    """Return the words, with each further argument as its kind. Unless `definite`, `the company` is only words."""
    rest = phrase.rest
    found, parts, at = matched(rest), list[Word | str](), 0
    while at < len(rest):
        if definite and (field := field_of_subject(found, at, vocabulary, subject)):
            parts.append(field.kind)
            at = field.end
            continue
        mention = mention_at(found, at, vocabulary, roles)
        if mention and (definite or not mention.definite) and not _is_only_words(mention, at, phrase, referred_to):
            parts.append(mention.kind)
            at = mention.end
        else:
            parts.append(rest[at])
            at += 1
    return parts


def _is_only_words(mention: VariableMention, at: int, phrase: NewPhrase, referred_to: Collection[str]) -> bool:
    """Return whether a kind's name at this position is part of a longer noun, and so is no argument."""
    rest = phrase.rest
    if mention.end >= len(rest):
        return False
    if phrase.verb == "is" and at == 0:
        return True  # As in `is a person of interest`.
    # In `an employee signature` the kind only describes another noun, unless the sentence refers back to it.
    following = rest[mention.end]
    return (
        rest[at].key in ("a", "an")
        and rest[mention.end - 1].key != ")"
        and following.kind == "word"
        and following.key not in PREPOSITIONS
        and mention.kind not in referred_to
    )


def check_new_phrase(phrase: NewPhrase, parts: Sequence[Word | str], whole: Sequence[Word], *, declared: bool) -> None:
    """Refuse a new predicate that would swallow a condition, a second sentence or a word of the language."""
    words = [part for part in parts if isinstance(part, Word)]
    for before, word in itertools.pairwise(whole):
        if word.kind == "label" or (word.text in ("A", "An", "The", "Every", "If") and word is not whole[-1]):
            raise Refusal(
                before, f"A full stop seems to be missing after {quote([before])}. Add one.", written([before]) + "."
            )
    for word in words:
        # A declaration has no conditions to lose, so it may say `tested and approved`.
        if word.key in _NOT_IN_A_PHRASE and not (declared and word.kind == "word" and word.key != "not"):
            raise Refusal(word, f"{quote([word])} cannot be part of {quote(whole)}. {_NOT_IN_A_PHRASE[word.key]}.")
    if words and words[-1].key == "only":
        message = (
            "“only if” says when something fails, and never that it holds. Write “exactly when”, or “is not … unless "
            "…”."
        )
        raise Refusal(words[-1], message)
    if phrase.verb in AUXILIARIES and isinstance(parts[0], str):
        raise Refusal(
            whole, f"{quote(whole)} would make one record another. Say how they are related, as in “belongs to a …”."
        )
    if any(isinstance(first, str) and isinstance(second, str) for first, second in itertools.pairwise(parts)):
        raise Refusal(
            whole, f"In {quote(whole)} two records stand side by side. Put a word between them, such as “to”."
        )
