"""Reading the text for the editor: its colours, problems and outline, at the positions that Qt counts.

The language is imported inside the jobs, so that the window's own process need not load it to start.
"""

from __future__ import annotations

import gc
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple, TypeVar

if TYPE_CHECKING:
    from policy_studio.language.compiler import Compiled
    from policy_studio.language.diagnostics import Problem, TextEdit
    from policy_studio.language.incremental import Memory

Result = TypeVar("Result")

_READINGS_BETWEEN_COLLECTIONS: Final = 200

# Within one line: a start, an end and a role.
LineSpans = tuple[tuple[int, int, str], ...]


class Landmark(NamedTuple):
    """An entry of the outline."""

    title: str
    line: int
    kind: str  # "heading", "example" or "rule"


@dataclass(frozen=True, slots=True)
class TextMarkup:
    """What the editor shows of one text: its problems, the spans of each line, and its outline."""

    problems: tuple[Problem, ...]
    lines: tuple[LineSpans, ...]
    outline: tuple[Landmark, ...]

    @property
    def errors(self) -> int:
        return sum(problem.severity == "error" for problem in self.problems)


class Positions:
    """Converts Python's offsets, which count characters, to Qt's positions.

    Qt counts UTF-16 units, of which an emoji or a rare ideograph takes two.
    """

    def __init__(self, text: str) -> None:
        self._wide = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", text)]

    def __bool__(self) -> bool:
        """Return whether the two counts ever differ."""
        return bool(self._wide)

    def __call__(self, offset: int) -> int:
        """Return Qt's position for an offset."""
        return offset + bisect_left(self._wide, offset)

    def edit(self, edit: TextEdit) -> TextEdit:
        """Return an edit at Qt's positions."""
        return edit._replace(start=self(edit.start), end=self(edit.end))

    def placed(self, problem: Problem) -> Problem:
        """Return a problem and its fixes at Qt's positions."""
        fixes = tuple(fix._replace(edits=tuple(map(self.edit, fix.edits))) for fix in problem.fixes)
        return replace(problem, start=self(problem.start), end=self(problem.end), fixes=fixes)

    def offset_of(self, position: int) -> int:
        """Return the offset for one of Qt's positions."""
        return position - sum(wide + before < position for before, wide in enumerate(self._wide))


@cache
def _memory() -> Memory:
    from policy_studio.language.incremental import Memory

    return Memory()


@lru_cache(maxsize=2)  # It keeps the text, and the text without the sentence that is being completed.
def compiled_from(text: str) -> Compiled:
    """Compile a text, reusing the sentences that this process has read before."""
    from policy_studio.language.compiler import compile_policy
    from policy_studio.runs.row_refusals import with_refused_facts

    # Looking for cycles in all that is remembered takes longer than a reading, and a reading leaves few.
    if compiled_from.cache_info().misses % _READINGS_BETWEEN_COLLECTIONS == 0:
        gc.unfreeze()
        gc.collect()
    gc.disable()
    try:
        return with_refused_facts(compile_policy(text, memory=_memory()))
    finally:
        gc.freeze()
        gc.enable()


def on_whole_text(job: Callable[..., Result], text: str, path: Path | None, *arguments: object) -> Result:
    """Run one of the editor's jobs on the text with the files that it includes, which come after it."""
    from policy_studio.evidence.included_files import whole_text

    return job(whole_text(text, path), *arguments)


def read_text(text: str) -> TextMarkup:
    """Return what the editor shows of a text."""
    from policy_studio.language.syntax.includes import main_part

    compiled, position = compiled_from(text), Positions(text)
    text = main_part(text)
    starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text) + 1]
    spans: list[tuple[int, int, str]] = sorted(span for span in compiled.source.spans if span.end <= len(text))
    outline = sorted(_landmarks(compiled, text, starts), key=lambda landmark: landmark.line)
    if position:
        spans = [(position(start), position(end), role) for start, end, role in spans]
        starts = list(map(position, starts))
    lines: list[list[tuple[int, int, str]]] = [[] for _ in starts[1:]]
    for start, end, role in spans:
        line = bisect_right(starts, start) - 1
        while end > starts[line + 1]:
            lines[line].append((start - starts[line], starts[line + 1] - 1 - starts[line], role))
            line += 1
            start = starts[line]
        lines[line].append((start - starts[line], end - starts[line], role))
    return TextMarkup(_in_the_editor(compiled.problems, compiled, position), tuple(map(tuple, lines)), tuple(outline))


def all_problems(text: str) -> tuple[Problem, ...]:
    """Return the text's problems with those that lie behind a sentence's first, and with the nearest sentences."""
    from policy_studio.language.editing.repairs import with_repairs

    compiled = compiled_from(text)
    return _in_the_editor(with_repairs(compiled, compiled_from), compiled, Positions(text))


def _in_the_editor(problems: Sequence[Problem], compiled: Compiled, position: Positions) -> tuple[Problem, ...]:
    """Return the problems at Qt's positions. One in an included file is shown at the `Include` that leads to it."""
    from policy_studio.language.syntax.reading_order import first_include

    shown = []
    for problem in problems:
        if problem.file:
            message = f"In {problem.file}, line {problem.line}: {problem.message}"
            problem = compiled.source.lines.problem(
                first_include(compiled.source, problem.file), message, problem.severity
            )
        shown.append(position.placed(problem))
    return tuple(shown)


def _landmarks(compiled: Compiled, text: str, starts: list[int]) -> Iterator[Landmark]:
    for heading in (heading for heading in compiled.source.headings if heading.start < len(text)):
        yield Landmark(heading.title, heading.line, "example" if heading.opens_example else "heading")
    for label in (sentence.label for sentence in compiled.source.sentences if sentence.label and not sentence.file):
        line = bisect_right(starts, label.start)
        yield Landmark(text[label.start : min(starts[line] - 1, label.end + 80)], line, "rule")
