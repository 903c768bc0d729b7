"""Finding the parses of a sentence over a declared vocabulary, and choosing among them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.dialect import KindsOf
from policy_studio.language.lowering.rules import (
    RuleReader,
    differing_words,
    missing_stop,
)
from policy_studio.language.lowering.scope import SentenceScope
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.syntax.source import Piece, Role
from policy_studio.language.typed.learning.phrasing import roles_in
from policy_studio.language.typed.readers.messages import why_unreadable
from policy_studio.language.typed.readers.verb_phrases import VerbPhraseReader
from policy_studio.language.typed.tagger import YIELDING, tag, with_irregular_plurals
from policy_studio.language.typed.vocabulary import TypedVocabulary, Words
from policy_studio.logic import limits
from policy_studio.logic.rules import Mode

# A slip in a declaration can spoil every sentence, and finding what each one meant is slow.
_MOST_SUGGESTIONS = 20


class TypedParser(RuleReader):
    """Parses the words of a sentence over a declared vocabulary, and says why if there is no one reading."""

    GRAMMAR: ClassVar[str] = "typed"
    ROLES: ClassVar[dict[str, Role | None]] = {
        **dict.fromkeys(("NEW", "REFERENCE", "IT", "KIND", "KINDS", "ROLE", "NAMED", "DATES"), "variable"),
        **dict.fromkeys(("FIGURE", "QUOTED", "CLOCK", "CLOCK_TIME", "NONE", "WEEKDAY"), "literal"),
        **dict.fromkeys(("VERB", "BASE_VERB", "MODAL_VERB", "PARTICIPLE", "COMPLEMENT", "PART", "LAST_PART"), "term"),
        **dict.fromkeys(("NOUN", "NOUN_2", "POSSESSED", "POSSESSED_2", "ITS_VALUE", "ITS_VALUE_2", "CALENDAR"), "term"),
        **dict.fromkeys(("VALUE_OF", "VALUE_2_OF", "CONSTANT"), "term"),
        "NAME": "name",
    }

    def __init__(self, vocabulary: TypedVocabulary, kinds_of: Mapping[str, set[str]], in_data: KindsOf | None) -> None:
        self.vocabulary = vocabulary
        self.values = VerbPhraseReader(vocabulary, kinds_of, in_data)
        self.mode: Mode | None = "plain"  # of the rule being read; None for a guarantee
        self.finding_types = False  # only the type of a rule's outcome is wanted, so its conditions may wait
        self.suggestions_left = _MOST_SUGGESTIONS
        self._roles: tuple[Piece | None, Mapping[Words, str]] = None, {}

    def begin(self, sentence: Piece) -> None:
        """Start on a sentence, and find the names that it gives its variables in brackets."""
        if self._roles[0] is not sentence:
            self._roles = sentence, roles_in(sentence.all_words(), self.vocabulary)

    def tag(self, words: Sequence[Word], has_bullets: bool) -> parser.Lattice:
        return tag(words, self.vocabulary, self._roles[1], has_bullets)

    def _parse(self, words: Sequence[Word], start: str, has_bullets: bool) -> tuple[parser.Lattice, parser.Parsed]:
        tagged = self.tag(words, has_bullets)
        parsed = parser.parse(self.GRAMMAR, start, tagged)
        if not parsed.trees:
            retried = parser.parse(self.GRAMMAR, start, with_irregular_plurals(tagged, words, self.vocabulary))
            if retried.trees:
                return tagged, retried
        return tagged, parsed

    def parses(self, piece: Piece, start: str, scope: SentenceScope) -> Sequence[Parse]:
        tagged, parsed = self._parse(piece.words, start, bool(piece.bullets))
        if not parsed.trees and not scope.is_everyday:
            raise Refusal(piece.words, "")  # The everyday forms are tried next, and they say what is wrong.
        if not parsed.trees:
            run_on = missing_stop(
                piece.words, lambda words: bool(self._parse(words, start, False)[1].trees), parsed.reached
            )
            self.suggestions_left -= 1

            def reaches(words: Sequence[Word]) -> int:
                return self._parse(words, start, bool(piece.bullets))[1].reached

            search = reaches if self.suggestions_left >= 0 else None
            raise run_on or why_unreadable(piece.words, tagged, parsed, self.vocabulary, search)
        if parsed.trees[0].height > 2 * limits.NESTING:
            raise Refusal(
                piece.words, f"Terms nest at most {limits.NESTING} deep. Give a part of this a name of its own."
            )
        return parsed.trees

    def rank(self, tree: Parse) -> int:
        """Rank by the fewest forms that yield to the policy's own terms, and then by the fewest words read as names.

        A capital makes a name only where no known term fits.
        """
        names = sum(token.extent.stop - token.extent.start for token in tree.tokens if token.name == "NAME")
        return sum(token.name in YIELDING for token in tree.tokens) * (limits.SENTENCE_WORDS + 1) + names

    def ambiguity(self, piece: Piece, first: Parse, second: Parse) -> Refusal:
        words = differing_words(piece, first, second)
        return Refusal(
            words, f"{quote(words)} has two readings here. Use parentheses or bullets, or rename one of the terms."
        )

    def denies(self, tree: Parse) -> bool:
        verb_phrase = tree.children[-1] if tree.name == "clause" else tree
        return not isinstance(verb_phrase, Token) and verb_phrase.child("NOT") is not None
