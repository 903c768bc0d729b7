"""The words that point to a field without naming it in full: its choices, parts of its name, and related verbs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from policy_studio.language.inflection import plural_forms
from policy_studio.language.syntax.tagger import Phrases
from policy_studio.logic.rules import Predicate

Words = tuple[str, ...]

_IRREGULAR_ROOTS: Final = {
    "held": "hold", "left": "leav", "paid": "pay", "sent": "send", "sold": "sell", "bought": "buy", "spent": "spend",
    "born": "birth", "written": "writ", "began": "begin", "begun": "begin", "lent": "lend", "taught": "teach",
    "led": "lead", "kept": "keep", "driven": "driv", "built": "build", "withdrawn": "withdraw",
}  # fmt: skip
_NOUN_ENDINGS: Final = (
    ("(ation|ment|ance|ing|ion|ed|er|or|ee|al|ant|ure|y|e)$", ""), ("ssion$", "t"), ("ication$", "i"), ("y$", "i"),
    ("eipt$", "eiv"),
)  # fmt: skip
_DATE_WORDS: Final = frozenset({"date", "time", "of", "last", "on", "at"})


def is_participle(word: str) -> bool:
    """Return whether the word could be a verb's past form, or its form in -ing."""
    return word in _IRREGULAR_ROOTS or (len(word) > 3 and word.endswith(("ed", "ing")) and not word.endswith("eed"))


@lru_cache(maxsize=10_000)
def verb_root(verb: str) -> str:
    """Return what an inflected verb has in common with its nouns: `approved` gives `approv`."""
    return _undoubled(_IRREGULAR_ROOTS.get(verb) or re.sub("(ed|ing|es|s)$", "", verb))


@lru_cache(maxsize=10_000)
def _noun_roots(noun: str) -> frozenset[str]:
    """Return the roots of the verbs that the noun could come from."""
    return frozenset(map(_undoubled, (noun, *(re.sub(old, new, noun) for old, new in _NOUN_ENDINGS))))


def _undoubled(root: str) -> str:
    return root[:-1] if root[-1:] == root[-2:-1] else root


class FieldIndex:
    """Finds fields by the words that point to them.

    Each entry has one of these labels: CHOICE, CHOICE_PLURAL, FIELD_WORD (the `access` of `access level`), COUNTED (the
    `quotes` of `quote count`), SHARED (a name's plural) and ROOT (the `approv` of `approver`).
    """

    def __init__(self) -> None:
        self.phrases = Phrases()
        self.inputs: dict[str, list[str]] = {}  # the keys of each kind's declared fields
        self._keys: dict[tuple[str, Words], list[str]] = {}

    def keys(self, label: str, words: Words) -> list[str]:
        """Return the keys of the fields that these words point to."""
        return self._keys.get((label, words), [])

    def add_input(self, field: Predicate, noun: Words, kind: Words) -> None:
        """Index a declared field. `noun` and `kind` are the words of its name and of its owner's kind."""
        assert field.type is not None
        self.inputs.setdefault(field.argument_kinds[0], []).append(field.key)
        self._add("SHARED", plural_forms(noun), field.key)
        own = tuple(word for word in noun if word not in kind)
        if field.type.base in ("date", "time"):
            # Only the record's own date is what it is `dated`, and a `next review date` is not when it was `reviewed`.
            own = tuple(word for word in own if word not in _DATE_WORDS) or ("date",)
        elif field.type.base == "record":
            own = own[:-1] if own[-1:] == ("by",) else own
        else:
            own = own[-1:]
        if len(own) == 1:
            self._add("ROOT", [(root,) for root in _noun_roots(own[0])], field.key)
        if field.type.base == "number" and not field.type.unit and not field.type.percent:
            counted = noun[2:] if noun[:2] == ("number", "of") else noun[:-1] if noun[-1] == "count" else noun
            if counted:
                self._add("COUNTED", [counted, *plural_forms(counted)], field.key)

    def add_choices(self, key: str, noun: Words, choices: Iterable[Words]) -> None:
        """Index the choices of a field or of a defined value, with the parts of its name that may stand beside them."""
        for choice in filter(None, choices):
            self._add("CHOICE", [choice], key)
            self._add("CHOICE_PLURAL", plural_forms(choice), key)
        ends = range(len(noun) + 1)
        self._add("FIELD_WORD", [noun[start:end] for start in ends for end in ends if start < end], key)

    def _add(self, label: str, phrases: Iterable[Words], key: str) -> None:
        for phrase in phrases:
            self.phrases.add(phrase, label)
            if key not in (keys := self._keys.setdefault((label, phrase), [])):
                keys.append(key)
