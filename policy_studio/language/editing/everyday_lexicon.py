"""The phrases of the everyday forms for completion, and how those forms settle a sentence's types."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.language.editing.lexicon import KEYWORD, SPARE, TERM, VARIABLE, LexiconEntry, entry
from policy_studio.language.editing.paraphrase import described
from policy_studio.language.editing.typed_lexicon import VERBS, TypedLexicon, Typing
from policy_studio.language.inflection import plural
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.parser import Lattice, automaton
from policy_studio.language.typed import everyday_phrases as phrases
from policy_studio.language.typed.everyday.tagger import tag_everyday
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import Words, matched_text
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import Type

_OFFERED: Final = {
    "IF": "when | where | whenever | provided that", "ONLY_IF": "only if", "UNLESS": "except when",
    "RELATIVE": "that", "WHOSE": "whose", "WITH": "with | without", "DIFFERENT": "different from",
    "COMPARATOR": "over | under | above | below | up to | higher than | lower than | prior to",
    "COMPARING_VERB": "exceeds | differs from", "OR_MORE": "or more | or less", "INCLUSIVE": "inclusive",
    "WITHIN": "within", "WITHIN_LAST": "within the last | within the next", "AGO": "ago",
    "CORRELATIVE_3": "either | neither", "OTHERWISE": ", otherwise",
}  # fmt: skip
_FOR_DATES: Final = frozenset({"WITHIN", "WITHIN_LAST"})
# For the types, each of these acts as this terminal of the strict forms does.
_LIKE: Final = {
    "ONLY_IF": "IF", "PROVIDED": "IF", "SUCH_THAT": "WHERE", "RELATIVE_JOIN": "JOIN", "CORRELATIVE_JOIN_1": "JOIN",
}  # fmt: skip
_EVERYDAY_ONLY: Final = automaton("everyday", "rule").terminals - automaton("typed", "rule").terminals
_UNFINISHED: Final = frozenset({"IS", "NOT", "COMPARATOR", "BETWEEN", "BETWEEN_AND", "MODAL", "DO_NOT"})


class EverydayLexicon(TypedLexicon):
    """The lexicon of a declared policy with the everyday forms. Where those leave a type open, nothing is ruled out."""

    dialect = "everyday"

    def tag(self, words: Sequence[Word]) -> Lattice:
        return tag_everyday(words, self._vocabulary, self._roles, has_bullets=False)

    def _introduced(self, found: Words) -> Iterator[tuple[str, str]]:
        """Yield the strict variables, and the kind of a subject that has a description or is in the plural."""
        yield from super()._introduced(found)
        kinds = (self._vocabulary.kinds.get(found[at:end]) for at in range(6) for end in range(at + 4, at, -1))
        if kind := next((kind for kind in kinds if kind and kind != DATE_KIND), None):
            yield kind, kind

    def _set_entries(self) -> Iterator[LexiconEntry]:
        yield from super()._set_entries()
        for terminal, spellings in _OFFERED.items():
            rank = KEYWORD if terminal in ("WHOSE", "RELATIVE", "WITH") else SPARE
            yield from (entry(terminal, text, rank=rank) for text in spellings.split(" | "))

    def _term_entries(self) -> Iterator[LexiconEntry]:
        yield from super()._term_entries()
        vocabulary = self._vocabulary
        yield from (entry("HEAD", plural(kind), "kind", SPARE) for kind in vocabulary.record_kinds)
        for predicate in vocabulary.predicates.values():
            if predicate.type is None and predicate.affirmed[1] == "is" and len(predicate.affirmed) == 3:
                yield entry("VERB", f"are {predicate.affirmed[2]}", "yes or no", SPARE)
            if predicate.type and len(predicate.argument_kinds) == 1 and predicate.key not in vocabulary.helpers:
                yield entry("FIELD", f"the {predicate.noun}", described(predicate), TERM)
                yield entry("ITS_VALUE", f"their {predicate.noun}", described(predicate), SPARE)
                yield entry("ATTRIBUTE", predicate.noun, described(predicate), TERM)

    def entries(self, state: Typing, terminals: frozenset[str], begun: Words) -> Iterator[LexiconEntry]:
        is_plural = state.in_plural and state.previous not in ("NOUN", "POSSESSED")
        for made in super().entries(state, terminals, begun):
            if made.words[0] == "are" and (is_plural or begun):
                yield made._replace(rank=TERM)
            elif not (is_plural and made.words[0] in ("is", "has", "does")):
                yield made
        is_comparing = state.previous in ("IS", "NOT", "CORRELATIVE_3") and not state.concluding
        if "CHOICES" in terminals and state.subject and is_comparing:
            of = state.subject
            fields = [self._vocabulary.predicates[key].type for key in self._vocabulary.index.inputs.get(of.unit, ())]
            for choice in of.choices or [choice for field in fields if field for choice in field.choices]:
                if choice[:1].isupper() or choice.isalpha():
                    yield entry("CHOICES", choice, "choice", SPARE if of.choices else VARIABLE)

    def step(self, state: Typing, terminal: str, words: Words) -> Typing | None:
        if terminal in ("HEAD", "CHOICE_HEAD", "WORDING_HEAD"):
            kind = self._vocabulary.kinds.get(words) or next(iter(self._variables.values()), None)
            record = argument_type(kind) if kind else None
            is_subject = state.in_description or (state.concluding and record is not None)
            state = state._replace(in_plural=is_subject and words != matched_text(kind or ""))
            return state._replace(
                previous="HEAD", last=record, subject=record, compared=False, in_description=is_subject
            )
        if terminal == "FIELD_ACTION" and self._saying("VERB", words):
            return None
        if terminal == "FIELD" and state.concluding and not state.compared:
            return None
        if terminal == "FIELD":
            return self._field(state, words[1:], [argument_type(kind) for kind in self._variables.values()], terminal)
        if terminal == "ATTRIBUTE" or (terminal == "NOUN" and state.previous == "WHOSE"):
            return self._field(state._replace(concluding=False, compared=False), words, [state.subject], terminal)
        if terminal in _FOR_DATES and state.subject and state.subject.base not in ("date", "time", "record"):
            return None
        if terminal == "COMPARATOR" and (strict := phrases.COMPARATORS.get(" ".join(words))):
            words = matched_text(strict)
        if terminal == "VERB" and words[0] == "are":
            words = ("is", *words[1:])
        if terminal in ("RELATIVE", "WHOSE", "WITH"):
            return state._replace(previous=terminal, subject=state.last, concluding=False, compared=False)
        if terminal in ("COMPARATOR", "BETWEEN") and state.previous == "HEAD":
            # The figure will say which of the record's fields is meant.
            return state._replace(previous=terminal, subject=None, last=None, compared=True, concluding=False)
        if terminal in _LIKE or terminal not in _EVERYDAY_ONLY:
            if state.in_description and terminal in VERBS and state.compared and state.previous not in _UNFINISHED:
                # The qualifier has ended, and this is the verb of the whole subject.
                record = argument_type(next(iter(self._variables.values())))
                state = Typing(concluding=True, previous="HEAD", last=record)
            return super().step(state, _LIKE.get(terminal, terminal), words)
        is_comparison = terminal not in ("DETERMINER", "NO", "ONLY", "ADJECTIVE", "MODIFYING_CHOICES", "FIELD_WORD")
        return state._replace(previous=terminal, last=None, compared=is_comparison)

    def _field(self, state: Typing, noun: Words, owners: Sequence[Type | None], terminal: str) -> Typing | None:
        """Return the state after a field of one of these records, or None if none has it."""
        types = [field.type for owner in owners for field in self._values(noun, owner)]
        if not types or not self._may_lead_to(state, types[0]):
            return None
        return state._replace(previous=terminal, last=types[0], valued=True)
