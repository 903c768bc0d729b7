"""What the log holds, as lines for a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from typing import Final

from policy_studio.actions.log.show import ShownDecision, standing_sentences
from policy_studio.audit.model import (
    PARTIAL_RUN,
    Act,
    DecisionRow,
    Erasure,
    LoggedErasure,
    LogState,
    OverriddenCases,
    PolicyVersion,
    RunInfo,
    named_by_kind,
)
from policy_studio.evidence.model import DataProblem
from policy_studio.explain.text import ANSWER_SYMBOLS, proof_lines
from policy_studio.language.prose import listed

_HEADINGS: Final = ("Id", "Recorded", "Actor", "Policy", "Question", "Answer", "Overridden by", "Note")
_WIDEST_COLUMN: Final = 60
_ENTRY_NOUNS: Final = {"steps": "blocks of steps", "record": "copies of records", "part": "parts of selections"}


def _one_line(text: str) -> str:
    """Fold a text onto one line, so that a name or a reason cannot pass for a row of its own."""
    return " ".join(text.split())


def _by(act: Act) -> str:
    return f"by {act.actor} on {act.time} (key {act.fingerprint})"


def _answer(text: str) -> str:
    return f"{ANSWER_SYMBOLS.get(text, '=')} {_one_line(text)}"


def _cells(row: DecisionRow) -> tuple[str, ...]:
    """Return a decision's cells, in the order of the headings."""
    if row.result is None:
        return str(row.id), "erased", *[""] * (len(_HEADINGS) - 2)
    override = row.result.override
    notes = [row.status] if row.status else []
    if override or row.result.answer is None:
        notes.append(f"the policy's answer is {_one_line(row.answer_text)}")
    recorded = str(row.id), row.time, row.actor, row.policy[:12], _one_line(row.question)
    return *recorded, _answer(row.result.answer_text), override.by.actor if override else "", "; ".join(notes)


class DecisionTable:
    """A table of decisions that is printed a page at a time. A column appears once some row has something in it."""

    def __init__(self) -> None:
        self._widths: dict[str, int] = {}  # by heading

    def lines(self, rows: Sequence[DecisionRow]) -> list[str]:
        """Return the lines of these rows. The headings come first if the columns are not yet as they must be."""
        columns = [
            column
            for column in zip(_HEADINGS, *map(_cells, rows), strict=True)
            if column[0] in self._widths or any(column[1:])
        ]
        earlier = self._widths
        self._widths = {
            column[0]: min(max(earlier.get(column[0], 0), *map(len, column)), _WIDEST_COLUMN) for column in columns
        }
        widths, lines = list(self._widths.values()), []
        for number, *others in zip(*columns, strict=True):
            cells = [number.rjust(widths[0]), *map(str.ljust, others, widths[1:])]
            lines.append("  ".join(cells).rstrip())
        return lines[1:] if self._widths == earlier else lines


def count_lines(shown: int, total: int, state: LogState) -> list[str]:
    """Return the counts under a listing, and a line for each unfinished run."""
    matching = f", of {total:,} that match" if shown < total < state.decisions else ""
    counts = f"{shown:,} shown{matching}. The log has {state.decisions:,}."
    return [counts, *(_unfinished(run) for run in state.runs if not run.finished)]


def _unfinished(run: RunInfo) -> str:
    return f"Run {run.number} was cut short, or is still going. It set out to make {run.planned:,} decisions."


def version_lines(version: PolicyVersion) -> list[str]:
    """Return a policy version with its author and its approvals."""
    approvals = [f"  Approved {_by(item.by)}: “{_one_line(item.meaning)}”" for item in version.approvals]
    title = f"Policy version {version.sha256[:12]}"
    if version.name:
        title += f" ({version.name})"
    return [title, f"  First logged {_by(version.author)}", *(approvals or ["  Not approved"])]


def _run_lines(run: RunInfo, problems: Sequence[DataProblem] = ()) -> list[str]:
    approval = "approved beforehand" if run.approval else "no approval came first"
    return [
        f"Run {run.number}, started {_by(run.by)}",
        f"  Policy version {run.policy.sha256[:12]}: {approval}",
        *([f"  {PARTIAL_RUN}"] if run.partial else []),
        *([f"  As of {run.as_of}"] if run.as_of else []),
        *(f"  Read {file.name} (SHA-256 {file.sha256})" for file in run.files),
        *(
            f"  {table.file}: {table.received:,} rows = {table.accepted:,} accepted + {table.refused:,} refused"
            for table in run.tables
        ),
        *(f"  {problem.severity}: {_one_line(str(problem))}" for problem in problems),
        f"  Decisions: {run.planned:,}" if run.finished else f"  {_unfinished(run)}",
    ]


def state_lines(state: LogState, cases: OverriddenCases, problems: Mapping[int, Sequence[DataProblem]]) -> list[str]:
    """Return what `log status` prints. `problems` holds the messages about each run's data, by run."""
    erased_overrides = f" ({state.erased_overrides:,} erased)" if state.erased_overrides else ""
    head = [
        f"Log {state.log}",
        f"  Entries: {state.entries:,}. Decisions: {state.decisions:,} ({state.erased_decisions:,} erased). "
        f"Overrides: {state.overrides:,}{erased_overrides}.",
        *_numbered("A person's answer stands for", cases.overridden),
        *_numbered("A second look is needed at", cases.second_look),
        f"  Last signed {_by(state.signed)}",
    ]
    groups = [
        *map(version_lines, state.policies),
        *(_run_lines(run, problems.get(run.number, ())) for run in state.runs),
        *([f"Erasure of {erasure.entries:,} entries {_why(erasure)}"] for erasure in state.erasures),
        ["This is what the log says of itself. `verify` checks it."],
    ]
    return _spaced(head, *groups)


def _numbered(words: str, ids: Sequence[int]) -> list[str]:
    """Return a line that lists the decisions after these words, or no line if there are none."""
    if not ids:
        return []
    noun = "decisions" if len(ids) > 1 else "decision"
    return [f"  {words} {noun} {listed(list(map(str, ids)), most=20)}."]


def _spaced(*groups: Sequence[str]) -> list[str]:
    """Join the groups that are not empty, with a blank line between each two."""
    return [line for group in groups if group for line in ("", *group)][1:]


def _why(erasure: LoggedErasure) -> str:
    return f"{_by(erasure.by)}: “{_one_line(erasure.reason)}”"


def decision_lines(row: DecisionRow) -> list[str]:
    """Return a decision with the answer that stands and its overrides, but without its proof."""
    if row.erasure:
        return [f"Decision {row.id} was erased {_why(row.erasure)}"]
    result = row.result
    assert result
    marks = " (a person's answer)" if result.override else ""
    if row.superseded_by:
        marks += " (superseded)"
    return [
        f"Decision {row.id}: {_one_line(row.question)}  {_answer(result.answer_text)}{marks}",
        *(f"  {_one_line(sentence)}" for sentence in standing_sentences(row)),
        *([f"  The policy's answer: {_answer(row.answer_text)}"] if result.override or result.answer is None else []),
        f"  Recorded by {row.actor} on {row.time}",
        *(f"  Overridden to {_one_line(o.answer_text)} {_by(o.by)}: “{_one_line(o.reason)}”" for o in row.overrides),
    ]


def shown_lines(shown: ShownDecision) -> list[str]:
    """Return what `log show` prints: a decision with its proof, or why it is not valid."""
    if shown.problems:
        return [f"Decision {shown.row.id} is NOT valid.", *shown.problems]
    if shown.logged is None or shown.explanation is None:
        return decision_lines(shown.row)
    explanation, run, steps = shown.explanation, shown.logged.run, len(shown.logged.certificate["steps"])
    groups = [
        [f"warning: {_one_line(warning)}" for warning in shown.warnings],
        list(explanation.reasons),
        ["It would help to know:", *(f"  {item}" for item in explanation.missing)] if explanation.missing else [],
        ["Proof:", *proof_lines(explanation)] if explanation.steps else [],
        ["Premises:", *(f"  {item}" for item in explanation.premises)] if explanation.premises else [],
        version_lines(run.policy),
        _run_lines(run),
        [f"Checker: {steps} of {steps} steps valid. Its receipt shows that it is in the log, and signed."],
    ]
    return _spaced(decision_lines(shown.row), *groups)


def erasure_lines(erasure: Erasure) -> list[str]:
    """Return what an erasure destroys, and what follows from that."""
    lines = [
        f"“{erasure.name}” is named by {words}. To erase those too, give --also {shlex.quote(kind)}."
        for kind, words in named_by_kind(erasure.named_by).items()
    ]
    others = f", with {listed(list(named_by_kind(erasure.also).values()))}," if erasure.also else ""
    lines.append(f"Erasing the {erasure.kind} “{erasure.name}”{others} destroys:")
    for kind, count in erasure.entries.items():
        which = f" ({listed(list(map(str, erasure.decisions)), most=20)})" if kind == "decision" else ""
        lines.append(f"  {_ENTRY_NOUNS.get(kind, f'{kind}s')}: {count:,}{which}")
    return [*lines, *erasure.consequences]
