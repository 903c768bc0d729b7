"""How one predicate can resemble another so closely that a reader takes the two for one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Final, Literal, NamedTuple

from policy_studio.language.inflection import PREPOSITIONS, base_form, looks_inflected, without_negation
from policy_studio.logic.rules import Predicate, Template

Words = tuple[str, ...]
Force = Literal["is", "is not", "may", "must not", "must", "need not"]
Likeness = Literal["same", "misspelt", "opposite", "conditional", "extended"]

ARTICLES: Final = frozenset({"a", "an", "the"})

_ARGUMENT: Final = "_"
_IRREGULAR: Final = {"is": "be", "are": "be", "has": "have", "does": "do"}
# The ways to say a modal verb, each with what it means when it is affirmed and when it is denied.
_FORCES: Final[dict[str, tuple[Force, Force]]] = {
    "": ("is", "is not"),
    "will": ("is", "is not"),
    "may": ("may", "must not"),
    "can": ("may", "must not"),
    "is allowed to": ("may", "must not"),
    "is forbidden to": ("must not", "may"),
    "must": ("must", "need not"),
    "has to": ("must", "need not"),
    "shall": ("must", "must not"),
    "should": ("must", "must not"),
}
_MODALS: Final = {
    re.compile(f"(?:{pattern}) "): modal
    for pattern, modal in {
        "is (allowed|permitted|entitled|authori[sz]ed|free) to": "is allowed to",
        r"is (forbidden|prohibited|barred|banned|unable) (to|from(?= \w+ing\b))": "is forbidden to",
        "(has|needs|is (required|obliged|obligated)) to": "has to",
        "should|is (supposed |expected )?to": "should",
        "can|is able to": "can",
        **{modal: modal for modal in ("will", "may", "must", "shall")},
    }.items()
}
_COPULA: Final = re.compile(
    r"^(?:(?:is|be) (?:being|(?:deemed|considered)(?: to be)?|(?:treated|regarded) as)|(?:has|have) been"
    r"|(?:remain|become|stay|get)s?) "
)
# These add nothing to what is said. An adverb that narrows it, such as `permanently`, extends the predicate instead.
_ADVERBS: Final = re.compile(
    r"\b(?:currently|presently|now|today|yet|already|still|again|ever|anymore|hereby|therefore|thus|actually"
    r"|automatically|definitely|strictly"
    r"|at present|at all|at any time|for now|any longer|any more|in fact|in any case|under any circumstances)(?: |$)"
)
# Words that bring in a condition.
_CONDITIONAL: Final = frozenset(
    "until till without pending even only solely regardless despite notwithstanding subject once before after".split()
)
# These narrow a class of people, and so do not make its noun a name: `Senior Staff`.
_RANKS: Final = frozenset(
    "senior junior temporary permanent casual seasonal new former current external internal foreign overseas "
    "part-time full-time executive other".split()
)


class NormalForm(NamedTuple):
    """A predicate reduced to what a reader takes in."""

    modal: str  # one of _FORCES
    core: Words  # the stems of the verb and of what follows it, without articles and adverbs
    padded: bool  # it had adverbs, or a longer way to say `is`

    def force(self, affirmed: bool) -> Force:
        """Return what the modal verb means when the predicate is affirmed, or denied."""
        return _FORCES[self.modal][not affirmed]


def stem(word: str) -> str:
    """Return one spelling for a noun's or a verb's singular and plural."""
    return _IRREGULAR.get(word) or (base_form(word) if looks_inflected(word) else word)


def class_nouns(name: Words, is_description: Callable[[str], bool]) -> Iterator[Words]:
    """Yield the name, and what is left of it as each describing word is taken off its front."""
    for at, word in enumerate(name):
        yield name[at:]
        if word not in _RANKS and not is_description(word):
            return


def normal_form(predicate: Predicate) -> NormalForm:
    """Return the predicate's normal form, in which the ways to say one thing coincide."""
    return _form(predicate.affirmed[1:] if predicate.type is None else ("is", predicate.noun))


@lru_cache(maxsize=50_000)
def _form(phrase: Template) -> NormalForm:
    words = " ".join(_ARGUMENT if isinstance(part, int) else part.casefold() for part in phrase).split()
    whole = " ".join(word for word in words if word not in ARTICLES)
    text = _ADVERBS.sub("", whole).strip()
    if " " not in text and text in ("is", *_FORCES):
        text = whole  # In `is still` the word is no adverb.
    padded, modal = text != whole, ""
    for pattern, name in _MODALS.items():
        if match := pattern.match(text):
            modal, text = name, text[match.end() :]
            break
    text, copulas = _COPULA.subn("be ", text)
    verb, *rest = map(stem, text.split())
    # The verb loses its last letters, so that `giving` after `is barred from` meets `give` after `may`.
    verb = re.sub(r"(.)\1$", r"\1", re.sub("(?<=..)(ing|e)$", "", verb)) if verb != "be" else verb
    return NormalForm(modal, (verb, *rest), padded or bool(copulas))


def is_slip(written: str, meant: str) -> bool:
    """Return whether `written` is `meant` with two letters swapped, or with one dropped or doubled.

    A changed letter is no slip, since that makes too many real words, such as `hired` and `fired`. For the same
    reason the first letter of a short word is never dropped: `old` is no slip for `cold`.
    """
    if written == meant or min(len(written), len(meant)) < 3:
        return False
    shorter = min(len(written), len(meant))
    at = next((at for at in range(shorter) if written[at] != meant[at]), shorter)
    if any(letter.isdigit() for letter in written[at : at + 1] + meant[at : at + 1]):
        return False  # `tier 12` and `tier 21` are two things.
    swapped = written[at : at + 2] == meant[at : at + 2][::-1] and written[at + 2 :] == meant[at + 2 :]
    dropped = written[at:] == meant[at + 1 :] and (at > 0 or len(meant) > 5)
    doubled = at > 0 and written[at:] == meant[at - 1 :]
    return swapped or dropped or doubled


def likeness(written: Words, meant: Words) -> Likeness | None:
    """Return how the core of one predicate resembles that of another, if it does."""
    if written == meant:
        return "same"
    if _unspaced(written) == _unspaced(meant):
        return "misspelt"
    if len(written) == len(meant):
        (one, other), *more = [pair for pair in zip(written, meant, strict=True) if pair[0] != pair[1]]
        if more:
            return None
        if is_slip(one, other):
            return "misspelt"
        return "opposite" if other in without_negation(one) else None
    added = _added_words(written, meant)
    if added is None:
        return None
    # An adverb narrows what follows it as a condition does: `must not knowingly accept gifts`.
    narrows = any(word.endswith("ly") and word != written[-1] for word in added)
    return "conditional" if narrows or _CONDITIONAL.intersection(added) else "extended"


def _unspaced(core: Words) -> str:
    return "".join(core).replace("-", "")


def _added_words(written: Words, meant: Words) -> Sequence[str] | None:
    """Return the words that extend `meant` to `written`, or None if they would make it say another thing."""
    added, remaining = [], list(meant)
    for word in written:
        if remaining and word == remaining[0]:
            del remaining[0]
            continue
        before_verb = len(remaining) == len(meant)
        # `is owned by a bank` does not extend `is a bank`, nor `may approve travel` `may travel`.
        if remaining and (word in (*PREPOSITIONS, _ARGUMENT) or (before_verb and not word.endswith("ly"))):
            return None
        added.append(word)
    return None if remaining else added


class Lookalikes:
    """Finds the few predicates that could resemble a given one, without comparing every pair."""

    def __init__(self, predicates: Iterable[Predicate]) -> None:
        cores = [(predicate, normal_form(predicate).core) for predicate in predicates]
        counts = Counter(word for _, core in cores for word in core)
        self._by_key: dict[str, list[Predicate]] = defaultdict(list)
        for predicate, core in cores:
            # Whatever extends it has all of its words, and so has the rarest.
            for key in {min(core, key=counts.__getitem__), *_spelling_keys(core)}:
                self._by_key[key].append(predicate)

    def of(self, predicate: Predicate) -> list[Predicate]:
        """Return the candidates that have the same sort of subject and of value, the longest first."""
        core = normal_form(predicate).core
        keys = {*core, *_spelling_keys(core)}
        for at, word in enumerate(core):
            keys.update(_unspaced((*core[:at], base, *core[at + 1 :])) for base in without_negation(word))
        found = {other.key: other for key in keys for other in self._by_key.get(key, ()) if _fits(predicate, other)}
        return sorted(found.values(), key=lambda other: (-len(normal_form(other).core), other.key))


@lru_cache(maxsize=50_000)
def _spelling_keys(core: Words) -> frozenset[str]:
    """Return the spelling with each letter left out in turn. Two that are one slip apart have a key in common."""
    text = _unspaced(core)
    return frozenset({text, *(text[:at] + text[at + 1 :] for at in range(len(text)))})


def _fits(predicate: Predicate, other: Predicate) -> bool:
    """Return whether two different predicates have the same kind of subject and the same type of value."""
    sorts = [found.type and (found.type.base, found.type.unit) for found in (predicate, other)]
    return (
        predicate.key != other.key and predicate.argument_kinds[:1] == other.argument_kinds[:1] and sorts[0] == sorts[1]
    )
