"""The phrases that completion chooses among, and those of plain sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Final, NamedTuple, Protocol, TypeVar

from policy_studio.language.inflection import base_form, with_article
from policy_studio.language.literals import name_text
from policy_studio.language.plain import tagger
from policy_studio.language.plain.dialect import PlainDialect
from policy_studio.language.plain.vocabulary import ARGUMENT
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.parser import Lattice
from policy_studio.language.typed.vocabulary import Words, matched, matched_text

State = TypeVar("State")

# The order of offers. A spare one says the same as another, and waits until its first letters are typed.
VARIABLE, TERM, KEYWORD, SPARE = range(4)
GROUPS: Final = ("all of these are true:", "any of these is true:", "none of these is true:")
JOINING: Final = {
    "IF": "if", "EXACTLY_WHEN": "exactly when", "THEN": "then", "JOIN": "and | or", "UNLESS": ", unless",
    "GROUP": " | ".join(GROUPS), "WHETHER": "whether",
}  # fmt: skip
_PLAIN_WORDS: Final = JOINING | {"SOMEONE": "someone | something"}
_OPENING_VERBS: Final = {"is": "IS", "does": "DO_NOT", "need": "MODAL"} | dict.fromkeys(tagger.MODALS, "MODAL")
_OPENINGS: Final = ("start", "IF", "GROUP", "UNLESS")
_PLAIN_PREDICATES: Final = frozenset({"IS", "ARE", "VERB", "VERB_S", "DO_NOT", "HAVE_NOT", "MODAL"})


class LexiconEntry(NamedTuple):
    """A phrase that may be offered, with its note and its rank."""

    terminal: str  # of the phrase, or in plain sentences of its first word
    words: Words
    text: str
    note: str = ""
    rank: int = TERM


@lru_cache(maxsize=10_000)
def entry(terminal: str, text: str, note: str = "", rank: int = TERM) -> LexiconEntry:
    return LexiconEntry(terminal, matched_text(text), text, note, rank)


class Lexicon(Protocol[State]):
    """A dialect's phrases, and the rules beyond its grammar for where each makes sense.

    A state is what the words so far have settled, such as the kind of their subject.
    """

    dialect: str

    def tag(self, words: Sequence[Word]) -> Lattice: ...

    def start(self, rule: str) -> State: ...

    def step(self, state: State, terminal: str, words: Words) -> State | None:
        """Return the state after this phrase, or None if it makes no sense here."""

    def entries(self, state: State, terminals: frozenset[str], begun: Words) -> Iterator[LexiconEntry]:
        """Yield at least the phrases of these terminals that begin with these words."""


class PlainLexicon:
    """The lexicon of plain sentences. Any word could be a verb or a noun, so the state is only the last terminal."""

    dialect = "plain"

    def __init__(self, dialect: PlainDialect, before: Sequence[Word]) -> None:
        self._dialect, self._before = dialect, matched(before)

    def tag(self, words: Sequence[Word]) -> Lattice:
        return tagger.tag(words)

    def start(self, rule: str) -> str:
        return "start"

    def step(self, state: str, terminal: str, words: Words) -> str | None:
        """Rule out a word that the policy has as a verb from a subject, and the other way round."""
        verbs, others = self._words
        if terminal in ("VERB", "VERB_S"):
            return None if words[0] in others and words[0] not in verbs else terminal
        if terminal in ("ARTICLE", "WORD", "LONE_WORD") and state in _OPENINGS:
            return None
        is_noun = terminal in ("NOUN", "HEAD", "MODIFIER", "PLURAL")
        return None if is_noun and words[0] in verbs and words[0] not in others else terminal

    def entries(self, state: str, terminals: frozenset[str], begun: Words) -> Iterator[LexiconEntry]:
        last = "".join(self._before[-len(begun) - 1 :][:1])
        has_argument = any((last, ARGUMENT) in pairwise(signature) for signature in self._dialect.vocabulary.signatures)
        # A condition may drop its subject, and a phrase needs no object, but neither is worth an offer everywhere.
        for found in self._entries:
            early = found.terminal in _PLAIN_PREDICATES and state in _OPENINGS
            late = found.note in ("name", "variable") and state in ("WORD", "LONE_WORD") and not has_argument
            disagrees = state == "THEY" and found.words[0] in ("does", "has")
            if found.terminal in terminals and not (early or late or disagrees):
                yield found

    @cached_property
    def _words(self) -> tuple[set[str], set[str]]:
        """The words that the policy has as verbs, and those that it has elsewhere."""
        vocabulary = self._dialect.vocabulary
        verbs = {signature[0] for signature in vocabulary.signatures} | set(vocabulary.bases.values())
        nouns = (*vocabulary.things, *vocabulary.classes, *(signature[1:] for signature in vocabulary.signatures))
        return verbs, {word for words in nouns for word in words}

    @cached_property
    def _entries(self) -> list[LexiconEntry]:
        found = [entry(name, text, rank=KEYWORD) for name, texts in _PLAIN_WORDS.items() for text in texts.split(" | ")]
        return [*found, *self._subjects(), *self._predicates()]

    def _subjects(self) -> Iterator[LexiconEntry]:
        vocabulary, said = self._dialect.vocabulary, f" {' '.join(self._before)} "
        yield from (entry("NAME", name_text(name), "name") for name in vocabulary.names)
        yield from (
            entry("THE", spelling, "name") for spelling in vocabulary.things.values() if self._is_named(spelling)
        )
        for noun in map(" ".join, vocabulary.classes):
            if any(f" {opening} {noun} " in said for opening in ("a", "every", "each", "any")):
                yield entry("THE", f"the {noun}", "variable", VARIABLE)
            elif vocabulary.is_singular(noun.rpartition(" ")[2]):
                yield entry("A_SUBJECT", with_article(noun), "variable", VARIABLE)
                yield entry("EVERY", f"every {noun}", "variable", SPARE)
        for word, terminal, pronoun in (("someone", "THEY", "they"), ("something", "IT", "it")):
            if word in self._before:
                yield entry(terminal, pronoun, "variable", VARIABLE)

    def _is_named(self, spelling: str) -> bool:
        """Return whether `the …` is an individual of the policy, and no reference to a class."""
        noun, vocabulary = matched_text(spelling)[1:], self._dialect.vocabulary
        return noun in vocabulary.stated_things or not (noun in vocabulary.classes or vocabulary.is_general(noun))

    def _predicates(self) -> Iterator[LexiconEntry]:
        for predicate in self._dialect.predicates.values():
            for template, rank in ((predicate.affirmed, TERM), (predicate.denied, KEYWORD)):
                text = " ".join(part if isinstance(part, str) else "\n" for part in template[1:]).partition(" \n")[0]
                verb, _, rest = text.partition(" ")
                terminal = "HAVE_NOT" if text.startswith("has not") else _OPENING_VERBS.get(matched_text(verb)[0])
                note = "yes or no"
                yield entry(terminal or "VERB_S", text, note, rank)
                if verb == "is" and not rest.removeprefix("not ").startswith(("a ", "an ")):
                    yield entry("ARE", f"are {rest}", note, rank)
                elif verb == "does" or terminal is None:
                    yield entry(
                        terminal or "VERB", f"{'do' if terminal else base_form(verb)} {rest}".strip(), note, SPARE
                    )
