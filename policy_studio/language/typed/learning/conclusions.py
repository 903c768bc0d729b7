"""Finding the predicates that conclusions introduce, before any rule can be parsed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.dialect import Classified
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.learning import phrasing
from policy_studio.language.typed.learning.phrasing import VariableMention, mention_at
from policy_studio.language.typed.vocabulary import (
    ARGUMENT,
    ARGUMENT_WORDS,
    TypedVocabulary,
    Words,
    joiner_of,
    matched,
    matched_text,
    signature_of,
)
from policy_studio.logic.terms import DATE_KIND


class _Value(NamedTuple):
    """Words that name a value, such as `the rate of a loan on a date`."""

    noun: Sequence[Word]
    argument_kinds: tuple[str, ...]
    joiner: str  # the word before its second argument, or ""
    end: int


def _conclusion_words(words: Sequence[Word]) -> Sequence[Word]:
    """Return the words that follow a rule's opening conditions, if any, and come before its other conditions."""
    found = matched(words)
    start = 0
    if found[0] == "if":
        thens = [at for at, word in enumerate(found) if word == "then"]
        commas = [at for at, word in enumerate(found) if word == "," and found[at + 1 : at + 2] != ("unless",)]
        start = max(thens or commas, default=len(found)) + 1
    end = start
    while end < len(found) and found[end] not in ("if", "unless") and found[end : end + 2] != ("exactly", "when"):
        end += 1
    own = words[start:end]
    return own[:-1] if own and own[-1].key == "," else own


class ConclusionWords:
    """The words of one rule's conclusion, which may add a value or a statement to the vocabulary."""

    def __init__(self, sentence: Classified, vocabulary: TypedVocabulary, words: Sequence[Word] = ()) -> None:
        """`words` are the conclusion in strict words, if the sentence has it in everyday ones."""
        self._vocabulary = vocabulary
        self._sentence = sentence
        self._roles: Mapping[Words, str] = phrasing.roles_in(sentence.body.all_words(), vocabulary)
        self.words = words or _conclusion_words(sentence.body.words)
        self._found = matched(self.words)
        self.value_key: str | None = None
        self._has_statement = False
        self._opening = self._subject(0)

    @property
    def is_learnt(self) -> bool:
        """Whether the conclusion has been found to be about some value or wording."""
        return self._has_statement or self.value_key is not None

    @cached_property
    def constant_of_records(self) -> Words:
        """The name of the constant that it gives, if that could be a value of records, as `fee for an order` could."""
        found = self._found
        end = found.index("is") if found[:1] == ("the",) and "is" in found else 0
        could_be = {"of", "for"} & {*found[2:end]} and self._defined_value() is None and self._names_a_constant(end)
        return found[1:end] if could_be else ()

    def is_verb(self, word: Word) -> bool:
        """Return whether the word stands where the verb would, after a subject such as `a claim`."""
        return self._opening is not None and word in self.words[self._opening.end : self._opening.end + 1]

    @cached_property
    def _mentions(self) -> list[VariableMention]:
        found = matched(self._sentence.body.all_words())
        openings = (at for at, word in enumerate(found) if word in phrasing.DETERMINERS)
        return [mention for at in openings if (mention := mention_at(found, at, self._vocabulary, {}))]

    @property
    def _referred_to(self) -> set[str]:
        """The kinds that the sentence introduces once, and refers back to."""
        new = [mention.kind for mention in self._mentions if not mention.definite]
        return {mention.kind for mention in self._mentions if mention.definite and new.count(mention.kind) == 1}

    @property
    def _only_kind(self) -> str | None:
        """The kind of an `it`, which is known if the sentence speaks of only one."""
        kinds = {mention.kind for mention in self._mentions if not mention.definite} - {DATE_KIND}
        return kinds.pop() if len(kinds) == 1 else None

    def _subject(self, at: int) -> VariableMention | None:
        """Return the variable that is introduced or referred to at this position, if any."""
        if self._found[at : at + 1] == ("it",) and self._only_kind:
            return VariableMention(self._only_kind, at + 1)
        return mention_at(self._found, at, self._vocabulary, self._roles)

    def _values(self) -> Iterator[_Value]:
        """Yield each way in which the words could name a value of a variable, up to an `is`."""
        found, words = self._found, self.words
        if found[:1] == ("the",):
            for at in range(2, len(found)):
                if found[at] == "of" and (subject := self._subject(at + 1)):
                    yield self._second_argument(words[1:at], subject.kind, subject.end)
                elif found[at] in ("is", "are"):
                    break
        subject = self._opening
        if found[:1] == ("its",) and self._only_kind:
            kind, start = self._only_kind, 1
        elif subject and found[subject.end : subject.end + 1] == ("'s",):
            kind, start = subject.kind, subject.end + 1
        else:
            return
        for at in range(start + 1, len(found)):
            if found[at] in ("is", "are", *ARGUMENT_WORDS):
                yield self._second_argument(words[start:at], kind, at)
            if found[at] in ("is", "are", "'s"):
                break

    def _second_argument(self, noun: Sequence[Word], kind: str, at: int) -> _Value:
        """Return the value with this noun, with a second argument if one starts at this position."""
        if self._found[at : at + 1] and self._found[at] in ARGUMENT_WORDS and (second := self._subject(at + 1)):
            return _Value(noun, (kind, second.kind), self._found[at], second.end)
        return _Value(noun, (kind,), "", at)

    def _defined_value(self) -> _Value | None:
        """Return the value of a variable that stands before the conclusion's `is`, if there is one."""
        return next((it for it in self._values() if self._found[it.end : it.end + 1] in (("is",), ("are",))), None)

    def introduce_value(self) -> None:
        """Add the value that the conclusion defines, if it defines one, and set `value_key`."""
        found = self._found
        value = self._defined_value()
        if (
            value is None
            and found[:1] == ("the",)
            and "is" in found[2:]
            and found[1] != "is"
            and self._names_a_constant(found.index("is"))
        ):
            value = _Value(self.words[1 : found.index("is")], (), "", found.index("is"))
        if value is None or self._path_subject() is not None:
            return
        if bad := next((word for word in value.noun if word.kind not in ("word", "number")), None):
            raise Refusal(
                bad, f"A value's name is made of words, without {quote([bad])}. Write it like “the excess of a claim”."
            )
        self.value_key = self._vocabulary.add_value(
            written(value.noun), value.argument_kinds, value.joiner, value.noun
        ).key
        if found[value.end + 1 :] == ("none",):
            self._vocabulary.needs_test.add(self.value_key)

    def _names_a_constant(self, end: int) -> bool:
        """Return whether the words up to `end` name a value of no record, as `the meal limit` does.

        `the claim`, `the amount of C1` and `the excess of a clam` do not.
        """
        found, subject = self._found, self._opening
        if (subject and (subject.end == end or self.words[subject.end].capitalised)) or "'s" in found[:end]:
            return False
        for at in (at for at in range(2, end - 1) if found[at] == "of"):
            after = self.words[at + 1]
            if (
                after.kind != "word"
                or after.capitalised
                or found[at + 1] in ("a", "the", "every", "each", "that", "another")
            ):
                return False
        return True

    def _path_subject(self) -> VariableMention | None:
        """Return the record in `a claim's claimant` or `the claimant of a claim`, if something is said of it."""
        found, subject = self._found, self._opening
        path = None
        while subject and found[subject.end : subject.end + 1] == ("'s",):
            lengths = [n for terminal, n in self._vocabulary.phrases.at(found, subject.end) if terminal == "POSSESSED"]
            end = subject.end + max(lengths, default=0)
            subject = path = self._through(found[subject.end + 1 : end], subject.kind, end)
        if path is None and found[:1] == ("the",):
            for value in self._values():
                path = path or self._through(matched(value.noun), value.argument_kinds[0], value.end)
        if path is None or path.end + 1 >= len(found):
            return path
        after = self.words[path.end + 1]
        gives_value = after.kind != "word" or after.capitalised or after.key in ("the", "its", "none", "given", "that")
        return None if found[path.end] == "is" and (gives_value or self._subject(path.end + 1)) else path

    def _through(self, noun: Words, kind: str, end: int) -> VariableMention | None:
        """Return the record that this field of the kind holds, if it holds one."""
        for predicate in self._vocabulary.values_named(noun, kind):
            if predicate.type and predicate.type.base == "record":
                return VariableMention(predicate.type.unit, end)
        return None

    def introduce_statement(
        self, is_everyday: Callable[[], bool], check: Callable[[Sequence[Word], Sequence[str]], None] | None = None
    ) -> None:
        """Add the yes/no predicate that the conclusion states, unless the vocabulary has it.

        `is_everyday` tells whether the sentence can only be in the everyday forms.
        `check` may refuse a new predicate. It gets its words, and the other kinds that have the same wording.
        """
        subject = self._path_subject() or self._opening
        if self.value_key or subject is None or subject.end >= len(self.words) or self._found[subject.end] == "'s":
            return
        words, vocabulary = self.words[subject.end :], self._vocabulary
        offers = vocabulary.phrases.at(self._found, 0) if self._found[0] == "the" else []
        named = [n for terminal, n in offers if terminal in ("VALUE_OF", "VALUE_2_OF", "CONSTANT")]
        if max(named, default=0) > subject.end:  # `the date of birth of …` is no date, and `the loan amount` no loan.
            return
        phrase = phrasing.phrase_of(words)
        self._has_statement = True
        if phrase.verb == "has" and self._tests_a_value(matched(phrase.rest), subject.kind):
            return
        referred_to = self._referred_to - {subject.kind} if "a" in matched(phrase.rest) else set()
        fields = {kind for kind in referred_to if vocabulary.values_named(matched_text(kind), subject.kind)}
        if fields and is_everyday():
            referred_to -= fields  # In `needs a supplier check if the supplier …`, that is the subject's own supplier.
        for definite in (False, True):
            parts = phrasing.with_arguments(
                phrase, vocabulary, self._roles, referred_to, definite=definite, subject=subject.kind
            )
            known = vocabulary.statements.get(signature_of(phrase.verb, parts), ())
            kinds = (subject.kind, *(part for part in parts if isinstance(part, str)))
            if any(vocabulary.predicates[key].argument_kinds == kinds for key in known):
                return
        if not self._fills_known_arguments(phrase.verb, parts, subject.kind):
            phrasing.check_new_phrase(phrase, parts, self.words, declared=False)
            if check:
                check(words, [vocabulary.predicates[key].argument_kinds[0] for key in known])
            vocabulary.add_statement(subject.kind, phrase.verb, phrase.base, parts, words)

    def _tests_a_value(self, rest: Words, kind: str) -> bool:
        """Return whether the words after `has` name a value, as in `a booking has no compensation`.

        Such a conclusion gives that value, as none, so this sets `value_key`.
        """
        if rest[:1] != ("a",):
            return False
        for end in range(2, len(rest) + 1):
            for predicate in self._vocabulary.values_named(rest[1:end], kind):
                if "".join(rest[end : end + 1]) == joiner_of(predicate):
                    self.value_key = predicate.key
                    if not predicate.is_input:
                        self._vocabulary.needs_test.add(predicate.key)
                    return True
        return False

    def _fills_known_arguments(self, verb: str, parts: Sequence[Word | str], kind: str) -> bool:
        """Return whether the phrase is a known predicate with a name or a field as an argument.

        `is assigned to Bob` and `reviews the claim's approver` are then no new predicates.
        """
        own = signature_of(verb, parts)
        if not self.has_names and ARGUMENT not in own:
            return False
        for signature, known in self._vocabulary.statements.items():
            start = signature.index(ARGUMENT) if ARGUMENT in signature else len(own)
            if own[:start] == signature[:start] and start < len(own):
                filler = parts[start - 1]
                names = isinstance(filler, Word) and (
                    filler.capitalised or filler.kind != "word" or filler.key in ("today", "it", "itself")
                )
                path = (
                    "'s" in own[start:]
                    or "its" in own[start:]
                    or (own[start] == "the" and own[-2:] == ("of", ARGUMENT))
                )
                if (names or path) and any(self._vocabulary.predicates[key].argument_kinds[0] == kind for key in known):
                    return True
        return False

    @property
    def has_names(self) -> bool:
        """Whether some word after the first could be an argument other than a variable."""
        return any(
            word.capitalised or word.kind != "word" or word.key in ("today", "it", "itself", "its")
            for word in self.words[1:]
        )
