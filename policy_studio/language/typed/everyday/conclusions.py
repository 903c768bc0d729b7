"""Finding the conclusion of an everyday sentence, and putting it in strict words so that its wording can be learnt."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Final, NamedTuple

from policy_studio.language.inflection import (
    PREPOSITIONS,
    looks_inflected,
    looks_plural,
    regular_plural,
    singular,
    third_person,
    with_article,
)
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.typed.everyday.heads import head_noun
from policy_studio.language.typed.everyday.tagger import could_open_description, tag_everyday
from policy_studio.language.typed.everyday_phrases import EVERYDAY_PHRASES
from policy_studio.language.typed.field_index import is_participle
from policy_studio.language.typed.learning.phrasing import DETERMINERS, roles_in
from policy_studio.language.typed.tagger import SET_PHRASES
from policy_studio.language.typed.vocabulary import ARGUMENT_WORDS, TypedVocabulary, matched, matched_text

_SURE_VERBS: Final = frozenset({*AUXILIARIES, *"are has have does do need needs require requires".split()})
_ENDINGS: Final = frozenset({"IF", "ONLY_IF", "EXACTLY_WHEN", "UNLESS", "EXCEPT_FOR", "OTHERWISE", "OTHERWISE_NOT"})
_OPEN_A_CLAUSE: Final = frozenset({"the", "it", "its", "they", "their"})
_NO_PLURALS: Final = frozenset({"overseas", "gratis", "news", "series", "species", "means", "premises", "arrears"})


# A word of a conclusion: the position of one of the sentence's words, and the word that stands for it or "".
Part = tuple[int, str]


class StrictWording(NamedTuple):
    """A conclusion in strict words."""

    parts: tuple[Part, ...]
    is_sure: bool  # Its verb could not be anything else, such as a part of the subject that is not learnt yet.

    def words(self, sentence: Sequence[Word]) -> list[Word]:
        """Return the words, each at the place of the sentence's word that it stands for."""
        words = []
        for (at, text), following in zip_longest(self.parts, self.parts[1:]):
            word = sentence[at]._replace(kind="word", text=text, key=text) if text else sentence[at]
            # A word that is put before another ends short of it, so that the two are written with a space between.
            words.append(word._replace(end=word.start - 1) if following and following[0] == at else word)
        return words


def _own(start: int, end: int) -> list[Part]:
    return [(at, "") for at in range(start, end)]


def _standing_for(at: int, *words: str) -> list[Part]:
    return [(at, word) for word in words]


class _Subject(NamedTuple):
    kind: str
    end: int
    is_plural: bool


class EverydayConclusion:
    """The conclusion among the words of one sentence."""

    def __init__(self, words: Sequence[Word], vocabulary: TypedVocabulary) -> None:
        self._words = words
        self._found = matched(words)
        self._vocabulary = vocabulary

    def in_strict_words(self) -> StrictWording | None:
        """Return the conclusion with `a claim` for its subject and its verb in the singular, or None if it has none."""
        found, start = self._found, self._start()
        if start >= len(found):
            return None
        if found[start] == "the" and (value := self._value(start)):
            return value
        opening = start + (found[start] in ("no", "only"))
        subjects = [*self._subjects(opening), *self._referred_to(start)]
        subject = next((it for it in subjects if self._could_be_verb(it.end, it.is_plural)), None)
        if subject is None:
            end = self._end(start + 1)
            return None if subjects else StrictWording(tuple(_own(start, end)), True)
        end = self._end(subject.end + 1)
        said = self._in_singular(subject.end, end) if subject.is_plural else _own(subject.end, end)
        parts = (*_standing_for(start, "a", *matched_text(subject.kind)), *said)
        return StrictWording(parts, found[subject.end] in _SURE_VERBS)

    def _terminals(self, at: int) -> set[str]:
        return {terminal for phrases in (SET_PHRASES, EVERYDAY_PHRASES) for terminal, _ in phrases.at(self._found, at)}

    def _start(self) -> int:
        """Return the position after the sentence's opening conditions, if it has any."""
        found = self._found
        if not self._terminals(0) & {"IF", "UNLESS", "EXCEPT_FOR"}:
            return 0
        end = found.index("otherwise") if "otherwise" in found else len(found)
        thens = [at for at in range(end) if found[at] == "then"]
        commas = [at for at in range(end) if found[at] == "," and not self._terminals(at) & _ENDINGS]
        # A comma may also stand inside the subject, or among conditions that follow.
        before_subjects = [at for at in commas if found[at + 1 : at + 2] not in (("and",), ("or",), ("but",))]
        return max(thens or before_subjects, default=len(found)) + 1

    def _end(self, at: int) -> int:
        """Return where a conclusion ends that has got as far as this position."""
        for end in range(at, len(self._found)):
            is_participle_of_be = self._found[end] == "provided" and self._found[end - 1] in ("is", "are", "be", "not")
            is_frequency = self._found[end] == "once" and _OPEN_A_CLAUSE.isdisjoint(self._found[end + 1 : end + 2])
            if self._terminals(end) & _ENDINGS and not (is_participle_of_be or is_frequency):
                return end
        return len(self._found)

    def _subjects(self, start: int) -> Iterator[_Subject]:
        """Yield each description that starts at this position, longest first."""
        words, vocabulary = self._words[start:], self._vocabulary
        if not could_open_description(words, vocabulary):
            return
        lattice = tag_everyday(words, vocabulary, roles_in(self._words, vocabulary), has_bullets=False)
        automaton = parser.automaton("everyday", "description")
        _, stacks, _ = automaton.walk(lattice)
        for end in sorted(stacks, reverse=True):
            if not any(automaton.after(stack, parser.END) for stack in stacks[end]) or self._ends_in_a_verb(
                start + end
            ):
                continue
            own = tuple(tuple(it for it in offers if at + it[1] <= end) for at, offers in enumerate(lattice[:end]))
            heads = [head_noun(tree, words, vocabulary) for tree in parser.parse("everyday", "description", own).trees]
            is_negative = self._found[:start][-1:] == ("no",)
            heads = [
                it for it in heads if (it.determiner or it.is_plural or is_negative) and it.token.name != "FIELD_HEAD"
            ]
            kinds = {kind for head in heads if head.token.name == "HEAD" for kind in head.kinds}
            kinds = kinds or {kind for head in heads for kind in head.kinds}
            if len(kinds) == 1:
                yield _Subject(kinds.pop(), start + end, any(it.is_plural or it.determiner == "all" for it in heads))

    def _ends_in_a_verb(self, end: int) -> bool:
        """Return whether the words end as `over 3 require` does, in a figure with a word that is no declared unit."""
        if end < 2 or self._words[end - 2].kind != "number" or not self._words[end - 1].text.islower():
            return False
        vocabulary, last = self._vocabulary, self._words[end - 1]
        is_unit = vocabulary.unit_of(last).casefold() in vocabulary.units or last.key == "percent"
        is_term = vocabulary.index.phrases.at(self._found, end - 1) or vocabulary.phrases.at(self._found, end - 1)
        return last.key in _SURE_VERBS or not (is_unit or is_term or self._terminals(end - 1))

    def _referred_to(self, at: int) -> Iterator[_Subject]:
        """Yield the record that `it` or `the approver` stands for, after opening conditions."""
        found, vocabulary = self._found, self._vocabulary
        if at and found[at] == "it":
            kinds, position = set(), 1
            while position < at:
                is_new = found[position] in DETERMINERS - {"the", "that"}
                subject = next(self._subjects(position), None) if is_new else None
                if subject and found[position - 1] not in ("is", "not", "has"):
                    kinds.add(subject.kind)
                position = subject.end if subject else position + 1
            if len(kinds) == 1:
                yield _Subject(kinds.pop(), at + 1, False)
        elif at and found[at] == "the" and not any(vocabulary.kind_at(found, at + 1)):
            for terminal, length in reversed(vocabulary.phrases.at(found, at + 1)):
                fields = vocabulary.values_named(found[at + 1 : at + 1 + length]) if terminal == "NOUN" else []
                kinds = {field.type.unit for field in fields if field.type and field.type.base == "record"}
                if len(kinds) == 1:
                    yield _Subject(kinds.pop(), at + 1 + length, False)

    def _value(self, start: int) -> StrictWording | None:
        """Return a conclusion such as `the fee for an order over £5 is …`, with `of a …` for its subject."""
        found = self._found
        for at in range(start + 2, len(found)):
            if found[at] in ("is", "are"):
                break
            if found[at] not in ("of", "for"):
                continue
            for subject in self._subjects(at + 1):
                if "".join(found[subject.end : subject.end + 1]) in ("is", "are", *ARGUMENT_WORDS):
                    owner = _standing_for(at, "of", "a", *matched_text(subject.kind))
                    rest = _own(subject.end, self._end(subject.end + 1))
                    return StrictWording((*_own(start, at), *owner, *rest), True)
        return None

    def _could_be_verb(self, at: int, is_plural: bool) -> bool:
        """Return whether the word could be the verb of a subject in the plural, or in the singular."""
        if at >= len(self._found) or self._words[at].kind != "word" or self._words[at].capitalised:
            return False
        word = self._found[at]
        if word in AUXILIARIES - {"is"} or self._found[at : at + 2] == ("need", "not"):
            return True
        if not is_plural:
            return word in ("is", "has") or (looks_inflected(word) and word not in PREPOSITIONS)
        is_other = word in PREPOSITIONS or word in DETERMINERS or is_participle(word) or self._terminals(at)
        return word in ("are", "have", "do", "need") or not (is_other or looks_inflected(word) or word == "is")

    def _in_singular(self, start: int, end: int) -> list[Part]:
        """Return a verb phrase in the plural as it is said of one subject."""
        verb, is_denied = self._found[start], self._found[start + 1 : start + 2] == ("not",)
        if verb in AUXILIARIES or (verb == "need" and is_denied):
            return _own(start, end)
        if verb != "are":
            return [(start, third_person(verb)), *_own(start + 1, end)]
        first = start + 1 + is_denied
        return [(start, "is"), *_own(start + 1, first), *self._complement(first, end)]

    def _complement(self, start: int, end: int) -> list[Part]:
        """Return the words after `are` as they stand after `is`: `sensitive users` gives `a sensitive user`."""
        found, parts = self._found[start:end], _own(start, end)
        if known := self._vocabulary.irregular_openings.get(found):
            return [(start, "a"), *enumerate(min(known)[2:], start)]
        head = next((at for at, word in enumerate(found) if word in PREPOSITIONS), len(found)) - 1
        if head < 0 or ("is", *found) in self._vocabulary.statements or DETERMINERS & {*found[: head + 1]}:
            return parts
        noun = self._vocabulary.kinds.get(found[head : head + 1]) or singular(found[head])
        is_plural = looks_plural(found[head]) and found[head] not in _NO_PLURALS and regular_plural(noun) == found[head]
        if not is_plural or self._words[start + head].capitalised:
            return parts
        parts[head] = (start + head, noun)
        return [(start, with_article(found[0]).split()[0]), *parts]
