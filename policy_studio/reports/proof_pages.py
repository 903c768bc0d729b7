"""The pages of a PDF report that explain the proof. Their wording may improve from one release to the next."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final

from policy_studio.explain.model import Detail, ExplainedStep, Explanation
from policy_studio.reports.document import Part
from policy_studio.reports.phrases import clipped, joined

_MOST_STEPS: Final = 1_000
_MOST_DETAILS: Final = 200
_QUOTED_CHARACTERS: Final = 3_000
_WRAPPED_LINE: Final = re.compile(r"\n(?!\s*[-*•|])")


def proof_pages(explanation: Explanation) -> list[Part]:
    steps = explanation.steps
    shown = steps
    if len(steps) > _MOST_STEPS:
        shown = tuple(step for step in steps if step.kind != "input" and not step.routine)[-_MOST_STEPS:]
    introduction = "Each step is a fact that was given, or follows from the policy and earlier steps."
    if any(step.routine for step in shown):
        introduction += " Steps in grey confirm that nothing contradicts another step."
    if len(shown) < len(steps):
        introduction += f" Of its {len(steps):,} steps, {len(shown):,} are printed; the attachment holds them all."
    parts = [Part("heading", "The proof"), Part("remark", introduction), *map(_step, shown)]
    parts += [Part("subheading", "Conclusion"), Part("lines", *_details(explanation.proof))]
    lists = {
        "What would help settle it": explanation.missing,
        "What the proof takes as given, besides the facts": explanation.premises,
    }
    for title, sentences in lists.items():
        parts += [Part("heading", title), Part("sentences", sentences)] if sentences else []
    return parts


def _step(step: ExplainedStep) -> Part:
    origin = step.origin if step.kind != "input" else None
    quotation = clipped(_WRAPPED_LINE.sub(" ", origin.text), _QUOTED_CHARACTERS) if origin else ""
    if origin and "\n|" in origin.text:  # of a table, its headings and the row that was applied
        sentence, *rows = origin.text.split("\n|")
        row = step.line - origin.last_line - 1
        quotation = "\n|".join([sentence, rows[0], rows[row]]) if -len(rows) < row < 0 else quotation
    source = [f"Line {step.line} of the policy"] if origin else []
    citation = " · ".join([*source, *([step.origin.citation] if step.origin and step.origin.citation else [])])
    words, marks = _details(step.details)
    how = "" if step.routine else step.how
    text = (str(step.number), step.claim.removesuffix(".") if how else step.claim, how, quotation, citation, words)
    return Part("given" if step.kind == "input" else "step", text, (step.routine, marks))


def _details(details: Sequence[Detail]) -> tuple[list[tuple[str, str]], list[tuple[int, str]]]:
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
    return f"(step{'s' * (len(steps) > 1)} {joined([str(step) for step in steps], 12)})" if steps else ""
