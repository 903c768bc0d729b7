"""Lay out the pages of a PDF report that explain the proof. Their wording may improve from one release to the next."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Final

from policy_studio.explain.model import Detail, ExplainedStep, Explanation
from policy_studio.language.diagnostics import IncludedLine
from policy_studio.logic.rules import Origin
from policy_studio.reports.document import Part, Words
from policy_studio.reports.phrases import clipped, inflected, joined

_MOST_STEPS: Final = 1_000
_MOST_DETAILS: Final = 200
_QUOTED_CHARACTERS: Final = 3_000
_WRAPPED_LINE: Final = re.compile(r"\n(?!\s*[-*•])[ \t]*")
_INDENT: Final = re.compile(r"^[ \t]+", re.MULTILINE)
_TABLE_ROW: Final = re.compile(r"\n[ \t]*\|")
_CELL: Final = re.compile(r'((?:"[^"]*"|[^|"])*)\|')
_INTRODUCTION: Final = (
    "Each step is a fact that was given, or follows from the policy and earlier steps. The lines under a step are its "
    "grounds: a tick means that the line meets a condition of the rule, a cross that it fails one, and a question "
    "mark that it leaves one open."
)


def proof_pages(explanation: Explanation) -> list[Part]:
    """Return the parts that print the proof. Of a very long one, only the last steps that apply rules are printed."""
    steps = shown = explanation.steps
    if len(steps) > _MOST_STEPS:
        shown = tuple(step for step in steps if step.kind != "input" and not step.routine)[-_MOST_STEPS:]
    introduction = _INTRODUCTION
    if any(step.routine for step in shown):
        introduction += " Steps in grey confirm that nothing contradicts another step."
    if len(shown) < len(steps):
        introduction += f" Of its {len(steps):,} steps, {len(shown):,} are printed; the attachment holds them all."
    parts = [Part("heading", "The proof"), Part("remark", introduction), *_steps(shown)]
    if explanation.proof:
        parts += [Part("subheading", "Conclusion"), Part("lines", *_details(explanation.proof))]
    lists = {
        "What would help settle it": explanation.missing,
        "What the proof takes as given, besides the facts": explanation.premises,
    }
    for title, sentences in lists.items():
        if sentences:
            parts += [Part("heading", title), Part("sentences", _capped(sentences))]
    if considered := _considered(shown):
        parts += [Part("heading", "Other rules that were considered")]
        parts += [Part("quotation", (_words(origin, 0), _citation(origin, origin.line))) for origin in considered]
    return parts


def _capped(sentences: Sequence[str]) -> list[str]:
    more = len(sentences) - _MOST_STEPS
    if more <= 0:
        return list(sentences)
    return [*sentences[:_MOST_STEPS], f"The attachment holds {more:,} more."]


def _considered(steps: Sequence[ExplainedStep]) -> list[Origin]:
    """Return the rules that are only named under a step. A reader has no copy of the policy, so they are quoted too."""
    named = {detail.origin for step in steps for _, detail in _flattened(step.details, 0) if detail.origin}
    quoted_whole = {step.origin for step in steps if step.origin and not _TABLE_ROW.search(step.origin.text)}
    return sorted(named - quoted_whole, key=lambda origin: origin.start)[:_MOST_DETAILS]


def _steps(steps: Sequence[ExplainedStep]) -> Iterator[Part]:
    """Yield a part for each step. A rule is quoted where it is first applied."""
    first_uses: dict[tuple[Origin, int], int] = {}
    for step in steps:
        quotation: Words = ("", ())
        how = "" if step.routine else step.how
        citation = ""
        if step.origin and step.kind == "input":
            citation = step.origin.citation
        elif step.origin and (first := first_uses.setdefault((step.origin, step.line), step.number)) < step.number:
            how += f" (quoted at step {first})"
        elif step.origin:
            quotation, citation = _words(step.origin, step.line), _citation(step.origin, step.line)
        words, marks = _details(step.details)
        text = (str(step.number), step.claim.removesuffix(".") if how else step.claim, how, quotation, citation, words)
        yield Part("given" if step.kind == "input" else "step", text, (step.routine, marks))


def _words(origin: Origin, line: int) -> tuple[str, list[list[str]]]:
    """Return the sentence and its table, if it has one.

    The table has its headings, with the row on that line or else with every row.
    """
    sentence, *rows = _TABLE_ROW.split(origin.text)
    first_line = origin.line + sentence.count("\n") + 1
    lines = accumulate((row.count("\n") + 1 for row in rows), initial=first_line)
    cells = {
        number: [
            clipped(cell.strip(), 200)
            for cell in _CELL.findall(row.partition("\n")[0].rstrip().removesuffix("|") + "|")
        ]
        for number, row in zip(lines, rows, strict=False)
        if row.strip(" |:-")
    }
    if line in cells:
        table = [cells[min(cells)], cells[line]]
    else:
        numbered = ([str(number) if number > min(cells) else "Line", *row] for number, row in cells.items())
        table = list(islice(numbered, _MOST_DETAILS))
    unwrapped = _INDENT.sub(lambda indent: indent[0].expandtabs(2) * 3, _WRAPPED_LINE.sub(" ", sentence))
    return clipped(unwrapped, _QUOTED_CHARACTERS), table


def quotation_of(origin: Origin) -> tuple[str, str]:
    """Return a sentence without its table, and the words that say where it stands."""
    words, _ = _words(origin, 0)
    return words, _citation(origin, origin.line)


def _citation(origin: Origin, line: int) -> str:
    number = str(line) if isinstance(line, IncludedLine) else f"{line} of the policy"
    place = f"[{origin.label}], line {number}" if origin.label else f"Line {number}"
    return f"{place} · {origin.citation}" if origin.citation else place


def _details(details: Sequence[Detail]) -> tuple[list[tuple[str, str]], list[tuple[int, str]]]:
    """Return the lines' words with their step references, and apart from those their depths and statuses."""
    lines = list(islice(_flattened(details, 0), _MOST_DETAILS + 1))
    if len(lines) > _MOST_DETAILS:
        lines[-1] = 0, Detail("The rest are in the attachment.", "note")
    return (
        [(detail.text, _references(detail.steps)) for _, detail in lines],
        [(depth, detail.status) for depth, detail in lines],
    )


def _flattened(details: Sequence[Detail], depth: int) -> Iterator[tuple[int, Detail]]:
    for detail in details:
        yield depth, detail
        yield from _flattened(detail.children, depth + 1)


def _references(steps: Sequence[int]) -> str:
    return f"({inflected('step', len(steps))} {joined([str(step) for step in steps], 12)})" if steps else ""
