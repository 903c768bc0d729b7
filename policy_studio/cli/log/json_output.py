"""What the log holds, as `--json` gives it. Each field is named here, since each must keep working."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from policy_studio.actions.log.show import ShownDecision
from policy_studio.audit.model import (
    Act,
    Approval,
    DecisionRow,
    Erasure,
    LoggedErasure,
    LogState,
    OverriddenCases,
    Override,
    PolicyVersion,
    RunInfo,
    Standing,
)
from policy_studio.cli.common import problem_json
from policy_studio.evidence.model import DataProblem
from policy_studio.logic.json_codec import Json


def _act(act: Act) -> Json:
    return {"actor": act.actor, "fingerprint": act.fingerprint, "time": act.time}


def _approval(approval: Approval | None) -> Json | None:
    return {"by": _act(approval.by), "meaning": approval.meaning} if approval else None


def _logged_erasure(erasure: LoggedErasure | None) -> Json | None:
    return {"by": _act(erasure.by), "reason": erasure.reason, "entries": erasure.entries} if erasure else None


def _override(override: Override) -> Json:
    return {
        "by": _act(override.by),
        "answer": override.answer,
        "reason": override.reason,
        "decision": override.decision,
    }


def _standing(standing: Standing) -> Json:
    return {
        "decision": standing.decision,
        "answer": standing.answer,
        "override": _override(standing.override) if standing.override else None,
        "lapsed": _override(standing.lapsed) if standing.lapsed else None,
    }


def version_json(version: PolicyVersion) -> Json:
    return {
        "policy": version.sha256,
        "name": version.name,
        "author": _act(version.author),
        "approvals": list(map(_approval, version.approvals)),
    }


def row_json(row: DecisionRow) -> Json:
    return {
        "id": row.id,
        "time": row.time,
        "actor": row.actor,
        "run": row.run,
        "policy": row.policy,
        "question": row.question,
        "answer": row.answer,
        "outcome": row.outcome,
        "records": [{"kind": kind, "record": name} for kind, name in row.about],
        "overrides": [_override(item) | {"answer": item.answer_text} for item in row.overrides],
        "standing": _standing(row.standing) if row.standing else None,
        "superseded_by": row.superseded_by,
        "erased": row.erased,
        "erasure": _logged_erasure(row.erasure),
    }


def rows_json(rows: Iterable[DecisionRow], total: int) -> Json:
    return {"total": total, "decisions": list(map(row_json, rows))}


def shown_json(shown: ShownDecision) -> Json:
    if shown.problems:
        return {"id": shown.row.id, "verified": False, "problems": shown.problems}
    logged, explanation = shown.logged, shown.explanation  # An erased decision has neither.
    return row_json(shown.row) | {
        "verified": logged is not None,
        "problems": (),
        "warnings": shown.warnings,
        "reasons": explanation.reasons if explanation else (),
        "missing": explanation.missing if explanation else (),
        "approval": _approval(logged.run.approval) if logged else None,
        "certificate": logged.certificate if logged else None,
        "receipt": logged.receipt if logged else None,
    }


def _run(run: RunInfo) -> Json:
    return {
        "run": run.number,
        "by": _act(run.by),
        "policy": run.policy.sha256,
        "approval": _approval(run.approval),
        "as_of": run.as_of,
        "program": run.program,
        "files": [{"file": file.name, "sha256": file.sha256} for file in run.files],
        "tables": [
            {"file": table.file, "holds": table.holds, "accepted_rows": table.accepted, "refused_rows": table.refused}
            for table in run.tables
        ],
        "planned": run.planned,
        "finished": run.finished,
        "partial": run.partial,
    }


def state_json(state: LogState, cases: OverriddenCases, problems: Mapping[int, Sequence[DataProblem]] | None) -> Json:
    data = {
        "log": state.log,
        "entries": state.entries,
        "decisions": state.decisions,
        "erased_decisions": state.erased_decisions,
        "overrides": state.overrides,
        "erased_overrides": state.erased_overrides,
        "overridden_ids": cases.overridden,
        "second_look_ids": cases.second_look,
        "root": state.root,
        "signed": _act(state.signed),
        "policies": list(map(version_json, state.policies)),
        "runs": list(map(_run, state.runs)),
        "erasures": list(map(_logged_erasure, state.erasures)),
    }
    if problems is not None:
        data["messages"] = [{"run": run} | problem_json(one) for run, found in problems.items() for one in found]
    return data


def erasure_json(erasure: Erasure, *, erased: bool) -> Json:
    return {
        "erased": erased,
        "kind": erasure.kind,
        "record": erasure.name,
        "entries": sum(erasure.entries.values()),
        "decisions": len(erasure.decisions),
        "ids": erasure.decisions,
        "notes": erasure.survivals,
        "unsettled_ids": erasure.unsettled,
        "also_erased": [{"kind": kind, "record": name} for kind, name in erasure.also],
        "named_by": [{"kind": kind, "record": name} for kind, name in erasure.named_by],
    }
