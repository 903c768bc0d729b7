"""What may come next in a sentence that is being written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Final, NamedTuple

from policy_studio.language.compiler import Compiled
from policy_studio.language.diagnostics import Refusal
from policy_studio.language.editing.everyday_lexicon import EverydayLexicon
from policy_studio.language.editing.lexicon import SPARE, Lexicon, PlainLexicon, State
from policy_studio.language.editing.typed_lexicon import TypedLexicon
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.dialect import classify
from policy_studio.language.plain.dialect import PlainDialect
from policy_studio.language.prose import capitalised
from policy_studio.language.syntax.lexer import Word, keys, plain_forms, words_of, written
from policy_studio.language.syntax.parser import Stack, automaton
from policy_studio.language.syntax.source import Piece, Sentence, SourceText
from policy_studio.language.typed.dialect import TypedDialect
from policy_studio.language.typed.learning.declarations import declaration_form
from policy_studio.language.typed.vocabulary import matched, matched_text

_MOST_OFFERS: Final = 200
_MOST_STATES: Final = 200
_LONGEST_PHRASE: Final = 12
# This stands where the cursor is, so that the rules of the file place it in its sentence and its bullet.
_CURSOR: Final = "Zzz"
_BEGUN: Final = re.compile(r"(?:\[[^\[\]]*|(?<=\S)'s?|\w[\w-]*|)$")
_STOP: Final = re.compile(r"\.(?!\d)|$", re.MULTILINE)
_RULE_OPENINGS: Final = (
    "decide whether",
    "decide",
    "otherwise",
    "despite",
    "unless shown otherwise,",
    "guarantee that",
    "refuse the row of",
    "include",
)
_EXAMPLE_OPENINGS: Final = ("expect that", "expect that it is unknown whether", "today is")
_TYPES: Final = (
    *("a number", "a whole number", "a number of", "money in", "a percentage"),
    *("a date", "a date and time", "text", "one of", "a list of text", "any of"),
)
_LIMITS: Final = ("at least", "more than", "at most", "less than", "between", "optional")
_CONDITION_OPENERS: Final = frozenset("if exactly when whenever provided only".split())
_STARTS: Final = {
    "rule": "rule",
    "guarantee": "rule",
    "outcome": "outcome",
    "expectation": "question",
    "refusal": "refusal",
}


class Candidate(NamedTuple):
    """Words that could come next."""

    text: str
    note: str = ""  # its type, or what sort of word it is


class Completion(NamedTuple):
    """The offers at a cursor, best first."""

    start: int  # an offer replaces the text from here to the cursor
    offers: list[Candidate]


def complete(text: str, cursor: int, read: Callable[[str], Compiled]) -> Completion:
    """Return what could be typed at the cursor.

    `read` is given the text without what is unfinished, which seldom changes from one key to the next.
    """
    plain = plain_forms(text)
    line = plain[plain.rfind("\n", 0, cursor) + 1 : cursor]
    begun = line[line.rindex('"') :] if line.count('"') % 2 else _BEGUN.findall(line[-200:])[0]
    start = cursor - len(begun)
    marked = SourceText(f"{plain[:start]} {_CURSOR if begun[:1].isupper() else _CURSOR.lower()}", needs_stop=False)
    sentence = marked.sentences[-1] if marked.sentences else None
    if sentence is None or sentence.end <= start or sentence.rows or line.lstrip().startswith(("#", ">", "|")):
        return Completion(start, [])
    stop = _STOP.search(plain, cursor)
    assert stop is not None
    compiled = read(f"{text[: sentence.start]}{_conclusion(sentence, text)}\n\n{text[stop.end() :]}")
    fitting: dict[str, Candidate] = {}
    for offer in _offers(compiled, sentence, sparing=len(begun) < 2):
        if offer.text.casefold().startswith(begun.casefold()):
            opens = len(sentence.head.words) == 1 and not sentence.head.bullets
            fitting.setdefault(offer.text, offer._replace(text=capitalised(offer.text)) if opens else offer)
    return Completion(start, list(fitting.values())[:_MOST_OFFERS])


def _conclusion(sentence: Sentence, text: str) -> str:
    """Return the words so far as a sentence, if they may bring a predicate that the rest has to follow, or else ""."""
    words = sentence.head.words if sentence.head.bullets else sentence.head.words[:-1]  # The cursor is last.
    found = keys(words)
    if sentence.in_example or len(words) < 3 or (found[0] == "if" and "then" not in found) or "(" in found[:5]:
        return ""
    ends = (at for at, key in enumerate(found) if at and key in _CONDITION_OPENERS)
    return text[sentence.start : words[next(ends, len(words)) - 1].end] + "."


def _offers(compiled: Compiled, sentence: Sentence, *, sparing: bool) -> Iterator[Candidate]:
    """Yield what could come next. While `sparing`, a thing that can be said in several ways is offered in one."""
    head = keys(sentence.head.words)[:-1]
    if head[:1] == ("despite",) and head[-1] in ("despite", ",", "and"):
        labels = (other.label for other in compiled.source.sentences if other.label)
        yield from (Candidate(f"[{label.text}],", "rule") for label in labels)
    try:
        classified = classify(sentence)
    except Refusal:
        return
    pieces = classified.body.flattened()
    words, earlier = pieces[-1].words[:-1], [word for piece in pieces[:-1] for word in piece.words]
    dialect = compiled.dialect
    kinds = dialect.vocabulary.record_kinds if isinstance(dialect, TypedDialect) else []
    if not sentence.in_example and (types := _types(classified.body, words, kinds)) is not None:
        yield from types
        return
    is_in_the_dialect = classified.purpose != "refusal" or isinstance(dialect, TypedDialect)
    if classified.purpose not in _STARTS or not is_in_the_dialect or not pieces[-1].words:
        return
    start = "bullet" if len(pieces) > 1 else _STARTS[classified.purpose]
    if isinstance(dialect, TypedDialect):
        phrases = list(_following(TypedLexicon(compiled, dialect, classified, earlier, words), start, words, sparing))
        if not sentence.in_example:
            everyday = EverydayLexicon(compiled, dialect, classified, earlier, words)
            phrases += _following(everyday, start, words, sparing)
    else:
        assert isinstance(dialect, PlainDialect)
        phrases = list(_following(PlainLexicon(dialect, [*earlier, *words]), start, words, sparing))
    openings = _EXAMPLE_OPENINGS if sentence.in_example else _RULE_OPENINGS
    if len(pieces) == 1:
        rests = (" ".join(opening.split()[len(head) :]) for opening in openings if opening.startswith(" ".join(head)))
        yield from (Candidate(rest) for rest in rests if rest and (not head or " ".join(head) in _unfinished(openings)))
        named = len(words) > 1 and words[0].key in ("a", "an") and " ".join(keys(words[1:])) in kinds
        if named and not classified.opening:
            yield from (Candidate("has"), Candidate("may or may not be"))
        if classified.could_be_fact and len(head) == 2 and head[1] == "is" and words[0].capitalised:
            yield from (Candidate(with_article(kind), "kind") for kind in kinds)
    yield from phrases


def _unfinished(openings: Iterable[str]) -> set[str]:
    """Return every proper beginning of the openings."""
    return {" ".join(opening.split()[:length]) for opening in openings for length in range(1, len(opening.split()))}


def _types(body: Piece, words: Sequence[Word], kinds: Sequence[str]) -> list[Candidate] | None:
    """Return what may stand in a field's brackets, or None if the sentence does not declare fields."""
    form, found = declaration_form(body), matched(words)
    if form is None or form[0] != "fields":
        return None
    if found.count("(") <= found.count(")"):
        return []
    inside = _after_last("(", found)
    options = [*_TYPES, *map(with_article, kinds)]
    if "," in inside:
        numeric = {"number", "money", "percentage"} & {*inside}
        inside, options = _after_last(",", inside), list(_LIMITS) if numeric else ["optional"]
    fitting = (option.split()[len(inside) :] for option in options if matched_text(option)[: len(inside)] == inside)
    return [Candidate(" ".join(rest), "type") for rest in fitting if rest]


def _after_last(mark: str, words: tuple[str, ...]) -> tuple[str, ...]:
    return words[len(words) - words[::-1].index(mark) :]


def _following(lexicon: Lexicon[State], start: str, words: Sequence[Word], sparing: bool) -> Iterator[Candidate]:
    """Follow the grammar through the words, and then try every phrase that the last few of them could have begun."""
    parser, lattice, found = automaton(lexicon.dialect, start), lexicon.tag(words), matched(words)
    reached: list[dict[tuple[Stack, State], None]] = [{} for _ in range(len(words) + 1)]
    reached[0][parser.start, lexicon.start(start)] = None
    for at, options in enumerate(lattice):
        for (stack, state), (terminal, length) in product(islice(reached[at], _MOST_STATES), options):
            after = parser.after(stack, terminal)
            if after and (new := lexicon.step(state, terminal, found[at : at + length])) is not None:
                reached[at + length][after, new] = None
    ranked = []
    for at in range(max(len(words) - _LONGEST_PHRASE, 0), len(words) + 1):
        begun = found[at:]
        for stack, state in islice(reached[at], _MOST_STATES):
            for entry in lexicon.entries(state, parser.accepted(stack), begun):
                whole = len(entry.words) <= len(begun) or entry.words[: len(begun)] != begun
                if (
                    whole
                    or (sparing and entry.rank == SPARE)
                    or lexicon.step(state, entry.terminal, entry.words) is None
                ):
                    continue
                rest = written(words_of(entry.text)[len(begun) :])
                ranked.append((entry.rank, rest.casefold(), Candidate(rest, entry.note)))
    return (offer for _, _, offer in sorted(ranked))
