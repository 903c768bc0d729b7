"""An analysis and a comparison, as `--json` gives them. Each field is named here, since each must keep working."""

from __future__ import annotations

import json

from policy_studio.analysis.results import Analysis, Case, Cause, Change, Check, Comparison, Difference, Finding
from policy_studio.logic.json_codec import Json


def analysis_json(analysis: Analysis) -> Json:
    return {
        "findings": list(map(_finding, analysis.findings)),
        "guarantees": list(map(_check, analysis.guarantees)),
        "unsettled": list(map(_check, analysis.unsettled)),
    }


def comparison_json(comparison: Comparison) -> Json:
    return {
        "changed": list(map(_change, comparison.changed)),
        "compared": comparison.compared,
        "groups": [
            {**_cause(group.cause), "count": group.count, "moves": dict(group.moves)} for group in comparison.groups
        ],
        "equivalent": comparison.equivalent,
        "verdict": comparison.verdict,
        "differences": list(map(_difference, comparison.differences)),
        "checks": list(map(_check, comparison.checks)),
        "warnings": comparison.warnings,
    }


def _finding(finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "message": finding.message,
        "lines": finding.lines,
        "sentences": [{"line": each.line, "label": each.label, "text": each.text} for each in finding.sentences],
        **_case(finding.case),
        "answer": finding.answer,
    }


def _check(check: Check) -> Json:
    return {
        "about": check.about,
        "subject": check.subject,
        "line": check.line,
        "status": check.status,
        "detail": check.detail,
    }


def _change(change: Change) -> Json:
    return {
        "id": change.decision,
        "question": change.question,
        "before": json.loads(change.before) if change.lists_names else change.before,
        "after": json.loads(change.after) if change.lists_names else change.after,
        "outcome": change.outcome,
        **_cause(change.cause),
    }


def _difference(difference: Difference) -> Json:
    return {
        "outcome": difference.outcome,
        "before": difference.before,
        "after": difference.after,
        **_cause(difference.cause),
        **_case(difference.case),
        "old_case": difference.old_case,
        "fully_known": difference.fully_known,
    }


def _case(case: Case) -> Json:
    return {"case": case.facts, "as_of": case.as_of, "question": case.question, "example": case.example}


def _cause(cause: Cause) -> Json:
    lines, old_lines = ([sentence.line for sentence in side] for side in (cause.new, cause.old))
    return {"cause": cause.title, "lines": lines, "old_lines": old_lines}
