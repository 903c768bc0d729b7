"""Findings and comparisons as the terminal shows them."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.analysis.results import Analysis, Case, Check, Comparison
from policy_studio.language.inflection import counted
from policy_studio.language.printer import listed

_WIDTH: Final = 110
_BAR: Final = 30
_MOST_SHOWN: Final = 12
_SEARCHES: Final = {"conflict": "conflicts", "gap": "gaps", "dead rule": "rules that never apply"}


def _wrapped(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(
        text, _WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False, break_long_words=False
    )


def _case_lines(case: Case) -> Iterator[str]:
    if case.relevant or case.as_of:
        yield f"  The case{f', as of {case.as_of}' if case.as_of else ''}:"
        yield from _wrapped(" ".join(case.relevant), 4)


def analysis_lines(analysis: Analysis, file: str) -> Iterator[str]:
    for finding in analysis.findings:
        yield f"{file}:{finding.sentences[0].line if finding.sentences else 1}: {finding.kind}"
        yield from _wrapped(finding.message, 2)
        for sentence in finding.sentences[:_MOST_SHOWN]:
            yield f"  {sentence.line:>5}  {textwrap.shorten(sentence.text, 2 * _WIDTH, placeholder=' …')}"
        if len(finding.sentences) > _MOST_SHOWN:
            yield f"         and {len(finding.sentences) - _MOST_SHOWN:,} more"
        yield from _case_lines(finding.case)
        yield ""
    for check in analysis.guarantees:
        yield f"{ {'proved': '✓', 'found': '✗'}.get(check.status, '?') } Line {check.line}: {check.subject}"
        yield f"    {check.detail}"
    yield from [""] * bool(analysis.guarantees)
    for about, title in _SEARCHES.items():
        yield from _coverage(title, [check for check in analysis.checks if check.about == about])
    kinds = Counter(finding.kind for finding in analysis.findings)
    summary = listed([counted(count, kind) for kind, count in kinds.items()]) or "nothing"
    skipped = sum(check.status == "not analysed" for check in analysis.checks)
    yield f"Found {summary}." + f" {counted(skipped, 'check')} could not be finished." * bool(skipped)


def _coverage(title: str, checks: Sequence[Check]) -> Iterator[str]:
    """How far the search reached, for what it did not find."""
    by_detail: dict[str, list[Check]] = {}
    for check in checks:
        if check.status not in ("proved", "found"):
            by_detail.setdefault(check.detail, []).append(check)
    if not by_detail and all(check.status == "proved" for check in checks):
        yield f"There are no {title}, in any possible case."
    for detail, own in by_detail.items():
        lines = list(map(str, sorted({check.line for check in own})))
        where = f"line{'s' * (len(lines) > 1)} {listed(lines, most=_MOST_SHOWN)}"
        if own[0].about != "dead rule":
            yield f"Search for {title} at {where}: {detail.replace('proved', 'there are none', 1)}."
        else:
            yield f"Search for a case that uses {where}: {detail}."


def comparison_lines(comparison: Comparison, *, used_data: bool) -> Iterator[str]:
    if used_data or comparison.compared:
        count = len(comparison.changed)
        yield f"{count:,} of {counted(comparison.compared, 'decision')} {'changes' if count == 1 else 'change'}."
        yield ""
    most = max((count for group in comparison.groups for _, count in group.moves), default=0)
    for group in comparison.groups:
        yield from _wrapped(f"{group.cause.title}: {counted(group.count, 'decision')}", 0)
        width = max(len(move) for move, _ in group.moves)
        for move, count in group.moves:
            yield f"  {move:<{width}}  {'█' * max(1, round(_BAR * count / most))} {count:,}"
        own = [change for change in comparison.changed if change.cause == group.cause]
        for change in own[:_MOST_SHOWN]:
            number = f"{change.decision}. " if change.decision else ""
            yield f"    {number}{change.question}  {change.before} → {change.after}"
        if len(own) > _MOST_SHOWN:
            yield f"    and {len(own) - _MOST_SHOWN:,} more, which --json lists"
        yield ""
    yield from _wrapped(comparison.verdict, 0)
    for difference in comparison.differences:
        yield ""
        yield f"{difference.case.question}  {difference.before} → {difference.after}"
        yield from _wrapped(difference.cause.title, 2)
        yield from _case_lines(difference.case)
    others = [check for check in comparison.checks if check.status != "found"] if comparison.differences else []
    yield from [""] * bool(others)
    for check in others:
        yield f"That they agree on “{check.subject}”: {check.detail}."
