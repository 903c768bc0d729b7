"""The wordings of plain sentences, made as they are met, with how each is said back."""

from __future__ import annotations

from collections.abc import Sequence

from lark import Tree

from policy_studio.language.inflection import base_form, looks_plural, singular, with_article
from policy_studio.language.modality import denial, twin_words
from policy_studio.language.plain.phrases import Phrase, Run
from policy_studio.language.plain.vocabulary import PLACE, Vocabulary, Words
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Template, Wording


def key_of(signature: Words) -> str:
    return " ".join((PLACE, *signature))


class Wordings:
    def __init__(self, vocabulary: Vocabulary, known: dict[str, Wording] | None = None) -> None:
        self._vocabulary = vocabulary
        self.by_key: dict[str, Wording] = dict(known or {})
        self._fixed = set(self.by_key)

    def of_phrase(self, phrase: Phrase) -> str:
        shown: list[str | int] = [self._vocabulary.verb(phrase), *phrase.lead[1:]]
        places = 0
        for part in phrase.parts:
            if isinstance(part, Run):
                shown.append(self._shown(part, phrase))
            else:
                shown.append((places := places + 1) if isinstance(part, Tree) else part)
        signature = self._vocabulary.signature(phrase)
        if twin := twin_words(signature):
            self._add(twin, [twin[0], *shown[1:]])
        return self._add(signature, shown)

    def of_adjective(self, word: str) -> str:
        return self._add(("is", word), ["is", word])

    def of_class(self, noun: Words) -> str:
        return self._add(("is", *noun), ["is", with_article(self.singular(noun))])

    def singular(self, noun: Words) -> str:
        """A class that the policy has only in the plural is shown by a guess."""
        head = noun.index("of") - 1 if "of" in noun else len(noun) - 1
        lone = looks_plural(noun[head]) and not self._vocabulary.is_singular(noun[head])
        return " ".join((*noun[:head], singular(noun[head]) if lone else noun[head], *noun[head + 1 :]))

    def _shown(self, run: Run, phrase: Phrase) -> str:
        if run is phrase.complement and not run.article and self._vocabulary.is_noun(run, phrase):
            return with_article(self.singular(self._vocabulary.run(run)))
        return " ".join([*([run.article] if run.article else []), *(word.text for word in run.words)])

    def _add(self, signature: Words, shown: Sequence[str | int]) -> str:
        key, affirmed = key_of(signature), (0, *shown)
        known = self.by_key.get(key)
        # Of two spellings, the one that is shown must not depend on the order of the sentences.
        if known is None or (key not in self._fixed and _preference(affirmed) < _preference(known.affirmed)):
            base = self._vocabulary.bases.get(str(shown[0])) or base_form(str(shown[0]))
            places = (THING,) * sum(isinstance(part, int) for part in affirmed)
            self.by_key[key] = Wording(key, places, affirmed, denial(affirmed, base))
        return key


def _preference(template: Template) -> tuple[int, str]:
    text = " ".join(map(str, template))
    return -len(text.split()), text.swapcase()
