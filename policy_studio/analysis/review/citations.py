"""Find the rules that a citation names, as people and language models write them."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Final, NamedTuple, TypeAlias

from policy_studio.language.syntax.lexer import plain_forms
from policy_studio.logic.rules import Origin, Rule, Rulebook

_TOKEN: Final = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+|[$€£¥₹%]")
_STOP: Final = re.compile(r"""[.;:|\n"`*()\[\]…>→]|\s'|'\s|^'$""")
_JOIN: Final = re.compile(r"[,&+/]|\s-\s")
_ELLIPSIS: Final = re.compile(r"\s*(…|\.\.\.)")
_FILE: Final = re.compile(r"(?<![\w.-])[\w.-]+\.policy:(?=\d)")
_LABEL: Final = re.compile(r"^\s*\[[^\]]*\]")
_REASON: Final = re.compile(r"""\(\s*reason\s*:\s*["“].*?["”]\s*\)""", re.IGNORECASE | re.DOTALL)
_DESPITE: Final = re.compile(r"^\s*despite(\s*\[[^\]]*\]\s*(,|and\b)*)+", re.IGNORECASE)

_LINE_WORDS: Final = frozenset({"line", "lines", "l", "ln"})
_RULE_WORDS: Final = frozenset({"rule", "rules", "r"})
_SENTENCE_WORDS: Final = frozenset({"sentence", "sentences", "sent"})
_FACT_WORDS: Final = frozenset({"fact", "facts", "triple"})
_FILLERS: Final = frozenset(
    {"and", "also", "then", "the", "by", "per", "see", "under", "via", "because", "of", "section", "sections", "clause"}
    | _RULE_WORDS
)
_NOTHING: Final = frozenset({("none",), ("n", "a"), ("na",), ("null",), ("nothing",), ("naf",), ("no", "rule")})
_LEAST_QUOTED: Final = 3  # This many words must stand before an ellipsis.
_LONGEST_NUMBER: Final = 9

Phrase: TypeAlias = tuple[str, ...]


class Cited(NamedTuple):
    """The numbers of the rules that a citation names, and its parts that name nothing in the policy."""

    rules: frozenset[int]
    unrecognised: tuple[str, ...]


def _phrase(text: str) -> Phrase:
    return tuple(token.casefold() for token in _TOKEN.findall(plain_forms(text)))


class Citations:
    """An index of the ways of pointing at a policy's sentences. A fact is recognised, and stands for no rule."""

    def __init__(self, book: Rulebook) -> None:
        self.sentences: dict[Phrase, set[int]] = defaultdict(set)
        self.labels: dict[Phrase, set[int]] = defaultdict(set)
        self.lines: dict[int, set[int]] = defaultdict(set)
        by_origin: dict[Origin, list[Rule]] = defaultdict(list)
        for rule in (rule for rule in book.rules if rule.sentence > 0):
            by_origin[rule.origin].append(rule)
        for origin in filter(None, (*book.fact_origins.values(), book.closed_world)):
            by_origin.setdefault(origin, [])
        origins = sorted(by_origin, key=lambda origin: origin.start)
        self.in_order = [{rule.number for rule in by_origin[origin]} for origin in origins]
        self.rules_in_order = [numbers for numbers in self.in_order if numbers]
        for origin in origins:
            self._add(origin, by_origin[origin])
        labels = set(self.labels)
        for origin, numbers in zip(origins, self.in_order, strict=True):
            self._add_note(origin.citation, numbers, labels)
        # Where labels are whole numbers, a number that is none of them is a mistake, and not a line or a position.
        self.numbered = any(len(label) < 3 and label[-1].isdigit() for label in labels if label)
        self.lengths = sorted({len(phrase) for phrase in (*self.sentences, *self.labels) if phrase}, reverse=True)

    def _add(self, origin: Origin, rules: Sequence[Rule]) -> None:
        numbers = {rule.number for rule in rules}
        text = _LABEL.sub("", origin.text)
        for form in (text, _DESPITE.sub("", text)):
            self.sentences[_phrase(form)] |= numbers
            self.sentences[_phrase(_REASON.sub("", form))] |= numbers
        for rule in (rule for rule in rules if rule.reason):
            self.sentences[_phrase(rule.reason)].add(rule.number)
        if origin.label:
            self.labels[_phrase(origin.label)] |= numbers
        for line in range(origin.line, origin.last_line + 1):
            self.lines[line] |= {rule.number for rule in rules if rule.row_line == line} or numbers

    def _add_note(self, note: str, numbers: set[int], labels: set[Phrase]) -> None:
        """Index a note. `> Article 5(3): the carrier…` is cited whole, or by what stands before its colon."""
        source, colon, _ = note.partition(":")
        if note:
            self.sentences[_phrase(note)] |= numbers
        if colon and _phrase(source) not in labels:
            self.labels[_phrase(source)] |= numbers

    def read(self, text: str) -> Cited:
        """Return what a citation names. It may be free text, or a JSON list of texts."""
        with suppress(ValueError, RecursionError):
            if isinstance(items := json.loads(text), list) and any(isinstance(item, str) for item in items):
                text = "; ".join(map(str, items))
        return _CitationParser(self, _FILE.sub("line ", plain_forms(text))).cited()


class _CitationParser:
    """The parse of one citation. A name counts only where it stands apart, so that “the claim is late” does not cite
    [Late].

    Each method that matches a form of citation returns the number of words that it took.
    """

    def __init__(self, known: Citations, text: str) -> None:
        self._known = known
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))
        self._words = tuple(token.group().casefold() for token in self._tokens)
        self._rules: set[int] = set()
        self._taken = [False] * len(self._words)

    def cited(self) -> Cited:
        at = 0
        while at < len(self._words):
            length = self._named(at) or self._quoted_in_part(at) or self._numbered(at)
            self._taken[at : at + length] = [True] * length
            at += length or 1
        return Cited(frozenset(self._rules), tuple(self._left_over()))

    def _gap(self, at: int) -> str:
        """Return the punctuation and space before this word. The start and the end of the text count as line breaks."""
        if not 0 < at < len(self._tokens):
            return "\n" if at == 0 else self._text[self._tokens[-1].end() :] + "\n"
        return self._text[self._tokens[at - 1].end() : self._tokens[at].start()]

    def _word(self, at: int) -> str:
        return self._words[at] if 0 <= at < len(self._words) else ""

    def _is_capital(self, at: int) -> bool:
        return at < len(self._tokens) and self._tokens[at].group()[0].isupper()

    def _opens(self, at: int) -> bool:
        """Return True if an item of the citation can start at this word."""
        gap = self._gap(at)
        if gap == "," and self._word(at - 1).isdigit():
            return self._taken[at - 1]  # Otherwise it is the rest of a number such as 1,500.
        return bool(_STOP.search(gap) or _JOIN.search(gap)) or self._taken[at - 1] or self._word(at - 1) in _FILLERS

    def _closes(self, at: int) -> bool:
        """Return True if an item of the citation can end just before this word."""
        return bool(_STOP.search(self._gap(at)) or _JOIN.search(self._gap(at))) or self._word(at) in ("and", "rule")

    def _opens_sentence(self, at: int) -> bool:
        return bool(_STOP.search(self._gap(at))) or (self._opens(at) and self._is_capital(at))

    def _closes_sentence(self, at: int) -> bool:
        following = at + 1 if self._word(at) == "and" else at
        starts_item = self._is_capital(following) or self._word(following) in _LINE_WORDS | _RULE_WORDS
        return bool(_STOP.search(self._gap(at))) or (self._closes(at) and starts_item)

    def _named(self, at: int) -> int:
        """Match a sentence by its words or by its label."""
        for length in (length for length in self._known.lengths if at + length <= len(self._words)):
            phrase, end = self._words[at : at + length], at + length
            if phrase in self._known.sentences and self._opens_sentence(at) and self._closes_sentence(end):
                self._rules |= self._known.sentences[phrase]
                return length
            if phrase in self._known.labels and self._opens(at) and self._closes(end):
                # In “Despite [Standard], …” it is the other rule that is being quoted.
                if self._word(at - 1) != "despite":
                    self._rules |= self._known.labels[phrase]
                return length
        return 0

    def _quoted_in_part(self, at: int) -> int:
        """Match the start of just one sentence, up to an ellipsis or to the colon before its bullets or its table."""
        if not self._opens_sentence(at):
            return 0
        for end in range(at + _LEAST_QUOTED, len(self._words) + 1):
            start, gap = self._words[at:end], self._gap(end)
            if _ELLIPSIS.match(gap) or (start[-1] in ("table", "true") and _STOP.search(gap)):
                found = {
                    frozenset(rules) for phrase, rules in self._known.sentences.items() if phrase[: end - at] == start
                }
                if len(found) != 1:
                    return 0
                self._rules |= found.pop()
                return end - at
            if re.search("[.;\n]", gap):
                break
        return 0

    def _numbered(self, at: int) -> int:
        """Match sentences by their lines or their positions, as in `line 12` or `rule 3`."""
        known, word = self._known, self._words[at]
        if word in _LINE_WORDS:
            return self._numbers(at, at + 1, known.lines)
        if word in _FACT_WORDS and self._word(at + 1).isdigit():
            return 2
        if known.numbered:
            return 0
        if word in _RULE_WORDS | _SENTENCE_WORDS:
            listed = known.rules_in_order if word in _RULE_WORDS else known.in_order
            return self._numbers(at, at + 1, dict(enumerate(listed, 1)))
        is_alone = self._opens(at) and self._word(at - 1) not in _FILLERS - {"and"}
        return self._numbers(at, at, known.lines) if is_alone else 0

    def _numbers(self, start: int, at: int, rules: dict[int, set[int]]) -> int:
        """Match `12`, `12-14` or `12, 14 and 15`, as far as each number names something."""
        taken = start
        while self._is_number(at):
            last = self._end_of_range(at)
            found = [numbers for key, numbers in rules.items() if int(self._words[at]) <= key <= int(self._words[last])]
            if not found or (start == at and not (self._closes(last + 1) or self._is_number(last + 1))):
                break
            self._rules = self._rules.union(*found)
            taken = last + 1
            at = taken + 1 if self._word(taken) == "and" else taken
            if _STOP.search(self._gap(taken)) or self._words[at : at + 1] in self._known.labels:
                break
        return taken - start

    def _end_of_range(self, at: int) -> int:
        """Return the position of the last number of `12 to 14` or `12-14`, or `at` if no range starts there."""
        if self._word(at + 1) == "to":
            last = at + 2
        elif self._gap(at + 1).strip() == "-":
            last = at + 1
        else:
            return at
        return last if self._is_number(last) else at

    def _is_number(self, at: int) -> bool:
        return self._word(at).isdecimal() and len(self._word(at)) <= _LONGEST_NUMBER

    def _left_over(self) -> Iterable[str]:
        """Yield the parts of the text that matched nothing, apart from filler words and ways of saying “none”."""
        parts: list[list[int]] = []
        for at in (at for at, taken in enumerate(self._taken) if not taken):
            if at == 0 or self._taken[at - 1] or re.search(r"[;|\n]|\.\s", self._gap(at)):
                parts.append([])
            parts[-1].append(at)
        for part in parts:
            words = self._words[part[0] : part[-1] + 1]
            if words not in _NOTHING and not _FILLERS.issuperset(words):
                yield " ".join(self._text[self._tokens[part[0]].start() : self._tokens[part[-1]].end()].split())
