"""Sentences that parse, but that a person could fairly read in another way. Each is refused."""

from __future__ import annotations

from collections.abc import Sequence

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.plain.candidates import CandidateParse
from policy_studio.language.plain.phrases import VerbPhrase, WordRun, mentions_in
from policy_studio.language.plain.vocabulary import ARGUMENT, GENERAL_NOUNS, PlainVocabulary, Words
from policy_studio.language.syntax.lexer import Word, keys, quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.syntax.source import Piece


def gloss(tree: Parse, words: Sequence[Word]) -> str:
    """Return the sentence with its subjects and objects in brackets, to show how it was parsed."""
    shown = [written([word]) for word in words]
    for mention in mentions_in(tree):
        part = mention.extent
        note = {"name": ", a name", "described": ", any"}.get(str(mention.name), "")
        shown[part.start] = "(" + shown[part.start]
        shown[part.stop - 1] += note + ")"
    for token in tree.tokens:
        if token.name in ("VERB", "VERB_S"):
            shown[token.extent.start] += " [verb]"
    return f"“{' '.join(shown)}”"


def check_guess(candidates: Sequence[CandidateParse], chosen: Parse, piece: Piece, vocabulary: PlainVocabulary) -> None:
    """Refuse a first word that is taken for a class here, though it is a name elsewhere."""
    first = piece.words[0]
    could_be_name = any(candidate.tree.tokens[0].name == "NAME" for candidate in candidates)
    if could_be_name and chosen.tokens[0].name == "PLURAL" and first.text in vocabulary.names:
        raise Refusal(first, f"{quote([first])} is a name elsewhere. Put it in double quotes, or begin with “All”.")


def referred_to(run: WordRun, sentence: Piece) -> bool:
    """Return whether a run of words introduces a variable.

    `owns an account` is only words, unless the sentence goes on to say `the account`.
    """
    if run.article == "another":
        return True
    noun = run.keys
    return bool(run.article) and any(
        word.key in ("the", "that")
        and word.start > run.words[0].start
        and keys(piece.words[at + 1 :][: len(noun)]) == noun
        for piece in sentence.flattened()
        for at, word in enumerate(piece.words)
    )


def check_phrase(phrase: VerbPhrase, vocabulary: PlainVocabulary) -> None:
    """Refuse a phrase that could be one fixed predicate, or could have a class of things as its object."""
    if run := phrase.complement:
        _check_complement(run, phrase, vocabulary)
    if not any(isinstance(part, WordRun) and part is not run for part in phrase.parts):
        return
    signature, position = vocabulary.signature(phrase), len(phrase.lead)
    for part in phrase.parts:
        noun = vocabulary.run(part) if isinstance(part, WordRun) else ("",)
        as_argument = (*signature[:position], ARGUMENT, *signature[position + len(noun) :])
        is_class = (*noun[:-1], vocabulary.noun(noun[-1])) in vocabulary.classes or noun[-1] in GENERAL_NOUNS
        if isinstance(part, WordRun) and part is not run and is_class and as_argument in vocabulary.signatures:
            raise Refusal(
                part.words,
                f"{quote(phrase.words)} could be a fixed phrase, or could be about each {' '.join(noun)} that the "
                f"policy names. For the second, write “… something and that thing is {with_article(' '.join(noun))}”; "
                "for the first, use another verb.",
            )
        position += len(noun)


def _check_complement(run: WordRun, phrase: VerbPhrase, vocabulary: PlainVocabulary) -> None:
    """Refuse what follows `is` if it is a name, has `another`, or could be two terms."""
    words = vocabulary.run(run)
    if len(run.words) == 1 and run.words[0].text in vocabulary.names and not run.article:
        raise Refusal(
            run.words, f"{quote(run.words)} is a name, and two names are never one thing. Use one name for it."
        )
    if run.article == "another":
        raise Refusal(phrase.words, f"{quote(phrase.words)} does not say other than what. Write “a” for “another”.")
    if len(words) < 2:
        return
    if vocabulary.is_noun(run, phrase):
        parted = words[0] in vocabulary.adjectives or words[1:] in vocabulary.classes or words[-1] in GENERAL_NOUNS
    else:
        parted = all(word in vocabulary.adjectives for word in words)
    if parted:
        raise Refusal(
            run.words,
            f"{quote(run.words)} could be one term, or “{words[0]}” and “{' '.join(words[1:])}” apart. "
            f"Say each on its own, or write “{'-'.join(keys(run.words))}” for one term.",
        )


def check_name(words: Sequence[Word], vocabulary: PlainVocabulary) -> None:
    """Refuse a name that could be an adjective with another name, or that the policy reads as a plural."""
    if words[0].key in vocabulary.adjectives and (rest := " ".join(w.text for w in words[1:])) in vocabulary.names:
        raise Refusal(
            words,
            f"{quote(words)} could be a name of its own, or {rest}. Write “{rest}”, or put the whole name in double "
            "quotes.",
        )
    if len(words) == 1 and words[0].kind == "word" and (words[0].key,) in vocabulary.guessed_classes:
        raise Refusal(
            words,
            f"The policy reads {quote(words)} as a plural, like “Birds”, where it begins a sentence. "
            "If it is a name, put it in double quotes there.",
        )


def check_thing(words: Sequence[Word], noun: Words, context: ParseContext, vocabulary: PlainVocabulary) -> None:
    """Refuse `the customer` in a rule: it names one individual, which an author who meant any would never notice."""
    if keys(words[1:]) in vocabulary.stated_things or context.piece.words[0].key in ("is", "are", "does", "do"):
        return
    in_rule = bool(context.scope.bindings) or any(word.key in ("if", "when") for word in context.piece.words)
    if in_rule and (noun in vocabulary.classes or noun[-1] in GENERAL_NOUNS or noun[0] == "other"):
        raise Refusal(
            words,
            f"{quote(words)} would name one individual, of whom the policy states nothing. "
            f"If you mean any one, write “{with_article(' '.join(noun))}” where it first appears, and say how "
            "it is related to the others.",
        )


def check_relative(relative: Parse, context: ParseContext) -> None:
    """Refuse a relative clause whose parts are joined by commas alone."""
    joins = [node for node in relative.children if isinstance(node, Token) and node.name == "RELATIVE_JOIN"]
    if joins and context.words(joins[-1])[-1].key == ",":
        raise Refusal(context.words(joins[-1]), "This list does not say “and”. Put it before the last part.")
