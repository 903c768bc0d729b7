"""Reading the text for the editor: its colours, problems and outline, at the positions that Qt counts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from policy_studio.language.compiler import Compiled, compile_policy
from policy_studio.language.problems import Problem

# Within one line: a start, an end and a role.
LineSpans = tuple[tuple[int, int, str], ...]


class Landmark(NamedTuple):
    title: str
    line: int
    kind: str  # "heading", "example" or "rule"


@dataclass(frozen=True, slots=True)
class Reading:
    problems: tuple[Problem, ...]
    lines: tuple[LineSpans, ...]
    outline: tuple[Landmark, ...]

    @property
    def errors(self) -> int:
        return sum(problem.severity == "error" for problem in self.problems)


class Positions:
    """Python counts characters. Qt counts UTF-16 units, of which an emoji or a rare ideograph takes two."""

    def __init__(self, text: str) -> None:
        self._wide = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", text)]

    def __call__(self, offset: int) -> int:
        return offset + bisect_left(self._wide, offset)


def read_text(text: str) -> Reading:
    compiled, position = compile_policy(text), Positions(text)
    starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text) + 1]
    lines: list[list[tuple[int, int, str]]] = [[] for _ in starts[1:]]
    for start, end, role in sorted(compiled.source.spans):
        for line in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            first, last = max(start, starts[line]), min(end, starts[line + 1] - 1)
            base = position(starts[line])
            lines[line].append((position(first) - base, position(last) - base, role))
    problems = (replace(found, start=position(found.start), end=position(found.end)) for found in compiled.problems)
    outline = sorted(_landmarks(compiled, text, starts), key=lambda landmark: landmark.line)
    return Reading(tuple(problems), tuple(map(tuple, lines)), tuple(outline))


def _landmarks(compiled: Compiled, text: str, starts: list[int]) -> Iterator[Landmark]:
    for heading in compiled.source.headings:
        yield Landmark(heading.title, heading.line, "example" if heading.opens_example else "heading")
    for start, end, role in sorted(compiled.source.spans):
        line = bisect_right(starts, start)
        before = text[starts[line - 1] : start].rstrip()
        # A label after `Despite` refers to a rule. Only one that opens a sentence names one.
        if role == "label" and (not before or before.endswith(".")):
            opening = text[start : starts[line] - 1]
            yield Landmark(opening[: end - start + 80], line, "rule")
