"""Splitting a text into headings, notes, labels, sentences, bullets and tables."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from policy_studio.language.diagnostics import (
    Addition,
    Fix,
    IncludedLine,
    LineIndex,
    Located,
    Objection,
    Problem,
    Refusal,
    Remedy,
    Severity,
    Silenced,
)
from policy_studio.language.syntax.fixes import adding, replacing, with_condition
from policy_studio.language.syntax.includes import FILE_LINE, FILE_MARK
from policy_studio.language.syntax.lexer import Word, keys, plain_forms, quote, words_of
from policy_studio.logic import limits
from policy_studio.logic.rules import Origin

Role = Literal["heading", "note", "label", "keyword", "term", "name", "variable", "literal"]

STRAY_TABLE: Final = "A table needs a sentence above it that ends in “is given by this table:”."

_BULLET: Final = re.compile(r"[-*](?:\s+|(?=[^\W\d]))")
_CELL: Final = re.compile(r'(?:"[^"]*"|[^|])*')
_EXAMPLE: Final = re.compile(r"example\b", re.IGNORECASE)
_DECLARES: Final = re.compile(r"an? [\w -]+? (?:may or may not|is a kind of record|has :$|has an? [\w -]+ \( (?!the ))")
_LEADING_ON: Final = frozenset({",", "despite", "and", "or", "then", "if"})
_EXCEPT: Final = frozenset(("except", word) for word in ("if", "when", "where", "for"))
_OPENERS: Final = frozenset({"Otherwise", "Despite", "Decide", "Expect", "Guarantee", "Whatever", "Refuse", "Include"})


class TextSpan(NamedTuple):
    """A span of the text, and the part that it plays. Editors colour by it."""

    start: int
    end: int
    role: Role


class Mention(NamedTuple):
    """A span of the text that has a predicate's own words in it, and perhaps its arguments."""

    start: int
    end: int
    predicate: str


class Inference(NamedTuple):
    """Something that a sentence leaves unsaid at this span, and that was worked out from the vocabulary."""

    start: int
    end: int
    kind: Literal["owner", "field", "choice", "has"]
    predicate: str  # the field concerned
    meant: str  # in full, such as `the order's amount`, `"High"` or `the order has an approver`


@dataclass(slots=True, eq=False)
class Piece:
    """A sentence's own words, or one bullet's, with the bullets under it."""

    words: list[Word]
    bullets: list[Piece] = field(default_factory=list)
    indent: int = -1

    def without(self, count: int) -> Piece:
        """Return the piece without this many words at its start."""
        return Piece(self.words[count:], self.bullets, self.indent)

    def flattened(self) -> list[Piece]:
        """Return the piece and every bullet under it, in the order of the text."""
        pieces = [self]
        for bullet in self.bullets:
            pieces += bullet.flattened()
        return pieces

    def all_words(self) -> list[Word]:
        return [word for piece in self.flattened() for word in piece.words]


class TableRow(NamedTuple):
    """A row of a decision table, with the words of each cell."""

    line: int
    cells: list[list[Word]]
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Heading:
    """A line that starts with `#`."""

    title: str
    line: int
    start: int
    end: int
    opens_example: bool


@dataclass(slots=True, eq=False)
class Sentence:
    """One sentence with its bullets, its table, its label and the note above it, which is its citation."""

    head: Piece
    start: int
    end: int
    heading: Heading | None
    label: Word | None = None
    citation: str = ""
    rows: list[TableRow] = field(default_factory=list)
    too_deep: bool = False
    file: str = ""  # the included file that it stands in

    @property
    def in_example(self) -> bool:
        return self.heading is not None and self.heading.opens_example

    def piece_around(self, offset: int) -> Piece:
        """Return the bullet that this offset lies in, or else the sentence's own words."""
        return next((it for it in reversed(self.head.flattened()) if it.words[0].start <= offset), self.head)

    def all_words(self) -> list[Word]:
        """Return its words with those of its bullets and of its table."""
        return self.head.all_words() + [word for row in self.rows for cell in row.cells for word in cell]


class SourceText:
    """A text split into sentences. The later stages add to it what they find: spans, mentions and problems."""

    def __init__(self, text: str, *, needs_stop: bool = True) -> None:
        """`needs_stop` is False for a question, or a sentence that is still being typed."""
        self.text = text
        self.plain = plain_forms(text)
        self.sentences: list[Sentence] = []
        self.headings: list[Heading] = []
        self.spans: list[TextSpan] = []
        self.mentions: list[Mention] = []
        self.inferences: list[Inference] = []
        self.everyday: set[int] = set()  # where each sentence starts that was read in the everyday forms
        self.problems: list[Problem] = []
        self.has_errors = False
        self.silenced: list[Silenced] = []
        self.objections: list[Objection] = []
        self.punctuated: set[Word] = set()  # quoted texts that may start or end with a comma or a semicolon
        self.lines = LineIndex(self.plain)
        self.files: dict[str, str] = {}  # the included files, each with why it could not be read, if so
        self._file = ""
        self._heading: Heading | None = None
        self._open: Sentence | None = None
        self._path: list[Piece] = []  # from the sentence's head to the piece that is being filled
        self._notes: list[str] = []
        self._after_blank = False
        if len(text) > limits.POLICY_CHARACTERS:
            self.report(
                Refusal(TextSpan(0, 1, "note"), f"The text is over {limits.POLICY_CHARACTERS:,} characters long.")
            )
            return
        for start, line in zip(self.lines.starts, self.plain.split("\n"), strict=True):
            if line.startswith(FILE_MARK) and (opening := FILE_LINE.match(text, start)):
                self._begin_file(start, *opening.groups(""))
            else:
                self._read_line(self.line_of(start), start, line)
        self._finish(stopped=not needs_stop)

    def line_of(self, offset: int) -> int:
        return self.lines.line_of(offset)

    def report(self, refusal: Refusal, severity: Severity = "error") -> None:
        """Record a problem, unless it is silenced by an error that is already recorded."""
        if isinstance(refusal, Silenced) and self.has_errors:
            return
        if severity == "warning" and isinstance(self.line_of(refusal.start), IncludedLine):
            return  # A shared file has much that one policy does not use.
        self.has_errors |= severity == "error"
        fixes = tuple(filter(None, (self._fix(refusal, remedy) for remedy in refusal.remedies)))
        self.problems.append(self.lines.problem(refusal, refusal.message, severity, fixes))

    def _fix(self, refusal: Refusal, remedy: Remedy) -> Fix | None:
        """Return the edits that a remedy comes to in this text, or None if it has no place there."""
        if isinstance(remedy, Fix):
            return remedy
        if isinstance(remedy, str):
            return replacing(refusal, self.plain[refusal.start : refusal.end], remedy)
        if (sentence := self.sentence_around(refusal.start)) is None:
            return None
        if isinstance(remedy, Addition):
            return adding(remedy.text, sentence.end)
        piece = sentence.piece_around(refusal.start)
        return (
            None if sentence.rows else with_condition(remedy, piece.words, refusal.start, is_bullet=piece.indent >= 0)
        )

    def sentence_around(self, offset: int) -> Sentence | None:
        at = bisect_right(self.sentences, offset, key=lambda sentence: sentence.start) - 1
        return self.sentences[at] if at >= 0 and offset < self.sentences[at].end else None

    def uphold_objections(self, format: str) -> None:
        """Report the objections as errors, last of all. Each replaces a warning about its words, but no error."""
        if format == "1" or not self.objections:
            return
        errors = [problem for problem in self.problems if problem.severity == "error"]
        upheld = [found for found in self.objections if not any(_overlap(found, error) for error in errors)]
        self.problems = [it for it in self.problems if not any(_overlap(found, it) for found in upheld)]
        for objection in upheld:
            self.report(objection)

    def guard(self, sentence: Sentence) -> Guard:
        """Return a context in which a refusal is reported, and ends only the reading of this sentence."""
        return Guard(self, sentence)

    def origin(self, sentence: Sentence) -> Origin:
        """Return where the sentence stands, with its text less any notes inside it."""
        start = sentence.head.words[0].start if sentence.head.words else sentence.start
        text = self.plain[start : sentence.end]
        if "\n" in text:
            lines = (line for line in text.split("\n") if not line.lstrip().startswith(">"))
            text = "\n".join(line.rstrip() for line in lines if line.strip())
        label = sentence.label.text if sentence.label else ""
        first, last = self.line_of(sentence.start), self.line_of(sentence.end - 1)
        return Origin(first, last, sentence.start, sentence.end, text, label, sentence.citation)

    def _begin_file(self, start: int, path: str, fault: str) -> None:
        self._finish(stopped=False)
        self.lines.files.append((int(self.line_of(start)), path))
        self.files[path] = fault
        self._file, self._heading, self._notes, self._after_blank = path, None, [], True

    def _read_line(self, number: int, start: int, line: str) -> None:
        content = line.strip()
        at = start + len(line) - len(line.lstrip())
        if content.startswith(">"):
            self._notes.append(content.lstrip(">").strip())
            self.spans.append(TextSpan(at, at + len(content), "note"))
            return
        if content.startswith("#"):
            self._finish(stopped=False)
            title = content.strip("#").strip()
            self._heading = Heading(title, number, at, at + len(content), bool(_EXAMPLE.match(title)))
            if not (self._file and self._heading.opens_example):
                self.headings.append(self._heading)
            self.spans.append(TextSpan(at, at + len(content), "heading"))
        elif content.startswith("|"):
            self._read_row(number, at, content)
        elif content:
            bullet = _BULLET.match(content)
            indent = len(line[: at - start].expandtabs(4))
            skipped = bullet.end() if bullet else 0
            if words := words_of(content[skipped:], at + skipped):
                self._place_line(words, indent, bulleted=bool(bullet))
        self._notes = []
        self._after_blank = not content

    def _read_row(self, number: int, at: int, content: str) -> None:
        row = TableRow(number, [], at, at + len(content))
        if self._open is None or keys(self._open.head.words[-1:]) != (":",):
            if not (self.problems and self.problems[-1].line == number - 1):
                self._finish(stopped=False)
            self.report(Refusal(row, STRAY_TABLE))
            return
        self._open.end = row.end
        if re.fullmatch(r"[-|:=+\s]*", content) and "-" in content and len(self._open.rows) == 1:
            return
        position = 1
        while position < len(content):
            cell = _CELL.match(content, position)
            assert cell is not None
            row.cells.append(words_of(cell.group(), at + position))
            position = cell.end() + 1
        self._open.rows.append(row)

    def _place_line(self, words: list[Word], indent: int, *, bulleted: bool) -> None:
        """Add a line's words to the open sentence, to one of its bullets or to a new sentence."""
        sentence = self._open
        opening = words[1:] if words[0].key in ("and", "or", ",") else words
        covers_list = opens_exception(opening) or any(word.text == "otherwise" for word in opening[:1])
        if sentence and (sentence.rows or (not bulleted and self._starts_afresh(sentence, words, indent))):
            self._finish(stopped=False)
        elif sentence and bulleted:
            while self._path[-1].indent >= indent:
                self._path.pop()
            if len(self._path) > limits.NESTING and not sentence.too_deep:
                self.report(
                    Refusal(words, f"Bullets nest at most {limits.NESTING} deep. Give a part a rule of its own.")
                )
                sentence.too_deep = True
            piece = Piece([], [], indent)
            self._path[-1].bullets.append(piece)
            self._path.append(piece)
        elif sentence and sentence.head.bullets and words[0].key == "then":
            del self._path[1:]
        elif sentence and (covers_list or words[0].key in ("and", "or", ",")) and indent <= self._path[-1].indent:
            # It stands outside the last bullet, so it is not simply more of that.
            if not covers_list:
                message = (
                    "could go with the last bullet or with the whole list. Indent it, or give it a bullet of its own."
                )
                self.report(Refusal(words, f"{quote(words)} {message}"))
            while self._path[-1].indent >= indent and covers_list:
                self._path.pop()
        elif bulleted and self.sentences and self.sentences[-1].head.bullets and not self._after_blank:
            message = "This bullet follows a full stop, which ended the list. Only the last bullet takes one."
            self.report(Refusal(words, message))
            return
        start = 0
        for stop in [at for at, word in enumerate(words, 1) if word.key == "."]:
            self._place_words(words[start:stop])
            start = stop
        if start < len(words):
            self._place_words(words[start:])

    def _starts_afresh(self, sentence: Sentence, words: list[Word], indent: int) -> bool:
        """Return whether a line plainly begins a new sentence, though the last one had no full stop."""
        before, first = self._path[-1].words, words[0]
        if not before or before[-1].key in _LEADING_ON or first.key == "then":
            return False
        # A sentence that is still being typed must not swallow the declaration under it, and spoil every rule.
        if first.text in ("A", "An") and _DECLARES.match(" ".join(keys(words))):
            return True
        unindented = bool(sentence.head.bullets) and indent <= sentence.head.bullets[0].indent
        return (
            first.kind == "label" or first.text in _OPENERS or (first.capitalised and (self._after_blank or unindented))
        )

    def _place_words(self, words: list[Word]) -> None:
        """Add words to the open sentence, opening one if need be. Only the last of them may be a full stop."""
        first, last = words[0], words[-1]
        if self._open is None:
            citation = " ".join(self._notes)
            self._open = Sentence(Piece([]), first.start, first.end, self._heading, citation=citation, file=self._file)
            self._path, self._notes = [self._open.head], []
            if first.kind == "label":
                self._open.label, words = first, words[1:]
                self.spans.append(TextSpan(first.start, first.end, "label"))
        self._open.end = last.end
        self._path[-1].words += words[:-1] if last.key == "." else words
        if last.key == ".":
            self._finish(stopped=True)

    def _finish(self, *, stopped: bool) -> None:
        """Close the open sentence, if there is one. `stopped` says that it has its full stop, or needs none."""
        sentence, self._open = self._open, None
        if sentence is None or sentence.too_deep:
            return
        if not sentence.head.words:
            self.report(Refusal(sentence, "There is no sentence here. Write one, or remove this."))
            return
        last = self._path[-1].words or sentence.head.words
        if not stopped and not sentence.rows and last[-1].key != "?":
            self.report(self._missing_stop(last))
        if _tidy(sentence.head):
            self.sentences.append(sentence)
        else:
            self.report(
                Refusal(sentence, f"A sentence or a bullet has 1 to {limits.SENTENCE_WORDS:,} words. Split it.")
            )

    def _missing_stop(self, words: list[Word]) -> Refusal:
        last, message = words[-1], f"A full stop is missing after {quote(words[-4:])}."
        if last.kind == "quoted" and last.text.endswith("."):
            # Adding a second one would leave the first as part of the text, which only the author can know to be right.
            return Refusal(last, f"{message} Move it out of the quotation marks, unless it belongs to the text.")
        return Refusal(last, f"{message} Add one.", self.text[last.start : last.end] + ".")


class Guard:
    """A context that reports a sentence's refusal instead of letting it propagate."""

    __slots__ = ("_sentence", "_source")

    def __init__(self, source: SourceText, sentence: Sentence) -> None:
        self._source, self._sentence = source, sentence

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if error is None:
            return False
        if isinstance(error, RecursionError):
            error = Refusal(self._sentence, "This sentence nests too deeply. Give a part of it a rule of its own.")
        if isinstance(error, Silenced):
            self._source.silenced.append(error)
        elif isinstance(error, Refusal):
            self._source.report(error)
        return isinstance(error, Refusal)


def opens_exception(words: Sequence[Word]) -> bool:
    """Return whether the words start with `unless`, `except when` or the like."""
    found = keys(words[:2])
    return found[:1] == ("unless",) or found in _EXCEPT


def _overlap(one: Located, other: Located) -> bool:
    return one.start < other.end and other.start < one.end


def _tidy(piece: Piece) -> bool:
    """Drop the commas that lists end their lines with. Return False if some piece is empty or too long."""
    while piece.indent >= 0 and piece.words and piece.words[-1].key in (",", ";"):
        piece.words.pop()
    return 0 < len(piece.words) <= limits.SENTENCE_WORDS and all(map(_tidy, piece.bullets))
