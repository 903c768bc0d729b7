"""Errors and warnings about a text, each with its place."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from policy_studio.language.inflection import are_opposites
from policy_studio.logic.errors import InputError

Severity: TypeAlias = Literal["error", "warning"]


class Located(Protocol):
    """Anything that has a place in the text, as offsets."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class TextEdit(NamedTuple):
    """Text to put in place of a span of the policy."""

    start: int
    end: int
    text: str


def edited(text: str, edits: Sequence[TextEdit]) -> str:
    """Return the text with the edits, which are in its order."""
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    return text


class Fix(NamedTuple):
    """One way to mend a problem."""

    title: str
    edits: tuple[TextEdit, ...]


class Addition(NamedTuple):
    """A sentence that would mend a problem, and that goes after the one which has it."""

    text: str


class FurtherCondition(NamedTuple):
    """A condition that would mend a rule, with the word that joins it to the others."""

    text: str
    joiner: Literal["and", "or"]


# What a refusal may propose. A string replaces the refused words.
Remedy: TypeAlias = str | Fix | Addition | FurtherCondition


@dataclass(frozen=True, slots=True)
class Problem:
    """An error or a warning as the user sees it, with the ways to mend it."""

    severity: Severity
    line: int
    column: int
    message: str
    start: int  # offsets into the text
    end: int
    fixes: tuple[Fix, ...] = ()
    file: str = ""  # the included file that it is in, from the main policy's folder. The line is that file's own.

    def as_json(self) -> dict[str, object]:
        place: dict[str, object] = {"line": self.line, "column": self.column}
        place |= {"file": self.file} if self.file else {}
        return {"severity": self.severity, **place, "message": self.message}

    def in_source(self, source: str) -> str:
        """Return the problem after the path of its file, given that of the main policy."""
        path = path_of(self.file, source)
        return f"{path}:{self}" if path else str(self)

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.message}"


class PolicyError(InputError):
    """A policy, a question or a file of facts cannot be read. `problems` has the first fault of each sentence."""

    def __init__(self, problems: Sequence[Problem], source: str = "") -> None:
        self.problems = list(problems)
        self.source = source
        super().__init__("\n".join(problem.in_source(source) for problem in problems if problem.severity == "error"))

    def __reduce__(self) -> tuple[type[PolicyError], tuple[list[Problem], str]]:
        return PolicyError, (self.problems, self.source)


class Refusal(Exception):
    """These words have no meaning, or more than one. The message says how to mend them."""

    def __init__(self, where: Located | Sequence[Located], message: str, *remedies: Remedy | None) -> None:
        super().__init__(message)
        first: Any
        last: Any
        first, last = (where, where) if hasattr(where, "start") else (where[0], where[-1])
        self.start, self.end = first.start, last.end
        self.message = message
        self.remedies = tuple(remedy for remedy in remedies if remedy is not None)


class Silenced(Refusal):
    """This refusal follows from another fault, so it is shown only if that one is not."""


class Ambiguity(Refusal):
    """These words could mean several things, so no other parse may take their place. Each remedy says one."""


class Objection(Refusal):
    """These words have one meaning, but a person would take them to mean something else.

    An objection is collected and never raised, so it has no say in which parse is chosen. It refuses a text like any
    other error, except under format 1, whose stored policies, facts and questions must still be read.
    """


class IncludedLine(int):
    """A line of an included file. As a number it counts through the whole text, and in words it names its file."""

    file: str
    in_file: int

    def __str__(self) -> str:
        return f"{self.in_file} of {self.file}"

    def __format__(self, specification: str) -> str:
        return str(self)


def file_and_line(line: int) -> tuple[str, int]:
    """Return the included file that a line of the whole text is in, or "", and its number in its own file."""
    return (line.file, line.in_file) if isinstance(line, IncludedLine) else ("", line)


def path_of(file: str, main: str) -> str:
    """Return the path of an included file, or for "" of the main policy, given that of the main policy."""
    return str(PurePath(main).parent / file) if file else main


class LineIndex:
    """Turns offsets into a text into lines and columns."""

    def __init__(self, text: str) -> None:
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.files: list[tuple[int, str]] = []  # each included file, after the line that precedes its first

    def line_of(self, offset: int) -> int:
        number = bisect_right(self.starts, offset)
        if not self.files or number <= self.files[0][0]:
            return number
        line = IncludedLine(number)
        before, line.file = next(file for file in reversed(self.files) if file[0] < number)
        line.in_file = number - before
        return line

    def problem(self, place: Located, message: str, severity: Severity, fixes: tuple[Fix, ...] = ()) -> Problem:
        line = self.line_of(place.start)
        column = place.start - self.starts[line - 1] + 1
        file, line = file_and_line(line)
        # Only the main file is being edited, so an included one gets no fixes.
        return Problem(severity, line, column, message, place.start, place.end, () if file else fixes, file)


def in_order(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Return the problems in the order of the text, without duplicates."""
    return tuple(sorted(dict.fromkeys(problems), key=lambda problem: problem.start))


def closest(written: str, known: Iterable[str]) -> str | None:
    """Return what the author most likely meant. That is never its opposite, however alike the two look."""
    import difflib  # Only a text with a fault needs it.

    by_case = {option.casefold(): option for option in sorted(known)}
    matches = difflib.get_close_matches(written.casefold(), by_case, cutoff=0.75)
    return next((by_case[match] for match in matches if not are_opposites(written.casefold(), match)), None)


def did_you_mean(suggestion: str | None) -> str:
    """Return a sentence to append to a message, or "" if there is no suggestion."""
    return f" Did you mean “{suggestion}”?" if suggestion else ""
