"""Finding the predicates that conclusions introduce, before any rule can be parsed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.dialect import Opened
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed import phrasing
from policy_studio.language.typed.phrasing import Mention, mention_at
from policy_studio.language.typed.terms import ARGUMENT_WORDS, PLACE, Terms, Words, matched, signature_of
from policy_studio.logic.rules import DATE_PLACE


class _Value(NamedTuple):
    noun: Sequence[Word]
    places: tuple[str, ...]
    joiner: str
    end: int


class Conclusion:
    """The words of one rule's conclusion."""

    def __init__(self, sentence: Opened, terms: Terms) -> None:
        self._terms = terms
        self._sentence = sentence
        words, found = sentence.body.words, matched(sentence.body.words)
        self._roles: Mapping[Words, str] = phrasing.roles_in(sentence.body.all_words(), terms)
        start = 0
        if found[0] == "if":
            commas = [at for at, word in enumerate(found) if word == "," and found[at + 1 : at + 2] != ("unless",)]
            start = max([at for at, word in enumerate(found) if word == "then"] or commas or [len(found)]) + 1
        ends = (
            at
            for at in range(start, len(found))
            if found[at] in ("if", "unless") or found[at : at + 2] == ("exactly", "when")
        )
        self.words = words[start : next(ends, len(found))]
        self.words = self.words[:-1] if self.words and self.words[-1].key == "," else self.words
        self._found = matched(self.words)
        self.value_key: str | None = None
        self._opening = self._subject(0)

    @cached_property
    def _mentions(self) -> list[Mention]:
        found = matched(self._sentence.body.all_words())
        openings = (at for at, word in enumerate(found) if word in phrasing.DETERMINERS)
        return [mention for at in openings if (mention := mention_at(found, at, self._terms, {}))]

    @property
    def _referred_to(self) -> set[str]:
        new = [mention.kind for mention in self._mentions if not mention.definite]
        return {mention.kind for mention in self._mentions if mention.definite and new.count(mention.kind) == 1}

    @property
    def _only_kind(self) -> str | None:
        """`then it is …` needs a kind, and has one if the sentence speaks of only one."""
        kinds = {mention.kind for mention in self._mentions if not mention.definite} - {DATE_PLACE}
        return kinds.pop() if len(kinds) == 1 else None

    def _subject(self, at: int) -> Mention | None:
        if self._found[at : at + 1] == ("it",) and self._only_kind:
            return Mention(self._only_kind, at + 1)
        return mention_at(self._found, at, self._terms, self._roles)

    def _values(self) -> Iterator[_Value]:
        """The ways in which the words could name a value of a variable, up to an `is`."""
        found, words = self._found, self.words
        if found[:1] == ("the",):
            for at in range(2, len(found)):
                if found[at] == "of" and (subject := self._subject(at + 1)):
                    yield self._second_argument(words[1:at], subject.kind, subject.end)
                elif found[at] in ("is", "are"):
                    break
        subject = self._opening
        start = subject.end + 1 if subject and found[subject.end : subject.end + 1] == ("'s",) else 0
        kind, start = (self._only_kind, 1) if found[:1] == ("its",) else (subject and subject.kind, start)
        for at in range(start + 1, len(found)) if start and kind else ():
            if found[at] in ("is", "are", *ARGUMENT_WORDS):
                yield self._second_argument(words[start:at], str(kind), at)
            if found[at] in ("is", "are", "'s"):
                break

    def _second_argument(self, noun: Sequence[Word], kind: str, at: int) -> _Value:
        if self._found[at : at + 1] and self._found[at] in ARGUMENT_WORDS and (second := self._subject(at + 1)):
            return _Value(noun, (kind, second.kind), self._found[at], second.end)
        return _Value(noun, (kind,), "", at)

    def introduce_value(self) -> None:
        found = self._found
        value = next(
            (value for value in self._values() if found[value.end : value.end + 1] in (("is",), ("are",))), None
        )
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
        self.value_key = self._terms.add_value(written(value.noun), value.places, value.joiner, value.noun).key
        if found[value.end + 1 :] == ("none",):
            self._terms.needs_test.add(self.value_key)

    def _names_a_constant(self, end: int) -> bool:
        """Not `the claim is`, `the amount of C1 is` or `the excess of a clam is`."""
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

    def _path_subject(self) -> Mention | None:
        """`a claim's claimant` or `the claimant of a claim`, when something is said of that record."""
        found, subject = self._found, self._opening
        path = None
        while subject and found[subject.end : subject.end + 1] == ("'s",):
            lengths = [n for terminal, n in self._terms.phrases.at(found, subject.end) if terminal == "POSSESSED"]
            end = subject.end + max(lengths, default=0)
            subject = path = self._through(found[subject.end + 1 : end], subject.kind, end)
        for value in self._values() if found[:1] == ("the",) and path is None else ():
            path = path or self._through(matched(value.noun), value.places[0], value.end)
        if path is None or path.end + 1 >= len(found):
            return path
        after = self.words[path.end + 1]
        gives_value = after.kind != "word" or after.capitalised or after.key in ("the", "its", "none", "given", "that")
        return None if found[path.end] == "is" and (gives_value or self._subject(path.end + 1)) else path

    def _through(self, noun: Words, kind: str, end: int) -> Mention | None:
        for predicate in self._terms.values_named(noun, kind):
            if predicate.type and predicate.type.base == "record":
                return Mention(predicate.type.unit, end)
        return None

    def introduce_statement(self) -> None:
        subject = self._path_subject() or self._opening
        if self.value_key or subject is None or subject.end >= len(self.words) or self._found[subject.end] == "'s":
            return
        words, terms = self.words[subject.end :], self._terms
        offers = terms.phrases.at(self._found, 0) if self._found[0] == "the" else []
        named = [n for terminal, n in offers if terminal in ("VALUE_OF", "VALUE_2_OF", "CONSTANT")]
        if max(named, default=0) > subject.end:  # `the date of birth of …` is no date, and `the loan amount` no loan
            return
        phrase = phrasing.phrase_of(words)
        if phrase.verb == "has" and self._tests_a_value(matched(phrase.rest), subject.kind):
            return
        referred_to = self._referred_to - {subject.kind} if "a" in matched(phrase.rest) else set()
        for definite in (False, True):
            parts = phrasing.with_places(
                phrase, terms, self._roles, referred_to, definite=definite, subject=subject.kind
            )
            known = terms.statements.get(signature_of(phrase.verb, parts), ())
            places = (subject.kind, *(part for part in parts if isinstance(part, str)))
            if any(terms.predicates[key].argument_kinds == places for key in known):
                return
        if not self._fills_known_places(phrase.verb, parts, subject.kind):
            phrasing.check_new_phrase(phrase, parts, self.words, declared=False)
            terms.add_statement(subject.kind, phrase.verb, phrase.base, parts, words)

    def _tests_a_value(self, rest: Words, kind: str) -> bool:
        """`a booking has no compensation` gives a value, none."""
        for end in range(2, len(rest) + 1):
            for predicate in self._terms.values_named(rest[1:end], kind) if rest[0] == "a" else ():
                if rest[end : end + 1] == predicate.affirmed[3:4]:
                    self.value_key = predicate.key
                    if not predicate.is_input:
                        self._terms.needs_test.add(predicate.key)
                    return True
        return False

    def _fills_known_places(self, verb: str, parts: Sequence[Word | str], kind: str) -> bool:
        """`is assigned to Bob` and `reviews the claim's approver` are no new predicates if that place is known."""
        own = signature_of(verb, parts)
        for signature, known in self._terms.statements.items() if self.has_names or PLACE in own else ():
            start = signature.index(PLACE) if PLACE in signature else len(own)
            if own[:start] == signature[:start] and start < len(own):
                filler = parts[start - 1]
                names = isinstance(filler, Word) and (
                    filler.capitalised or filler.kind != "word" or filler.key in ("today", "it", "itself")
                )
                path = (
                    "'s" in own[start:] or "its" in own[start:] or (own[start] == "the" and own[-2:] == ("of", PLACE))
                )
                if (names or path) and any(self._terms.predicates[key].argument_kinds[0] == kind for key in known):
                    return True
        return False

    @property
    def has_names(self) -> bool:
        return any(
            word.capitalised or word.kind != "word" or word.key in ("today", "it", "itself", "its")
            for word in self.words[1:]
        )
