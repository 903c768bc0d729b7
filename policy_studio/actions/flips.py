"""The decisions, of a run's data or of a log, that another version answers differently."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final, NamedTuple

from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.actions.questions import outcome_name
from policy_studio.actions.replay import RunReplay
from policy_studio.analysis.blame import Side, same_answer
from policy_studio.analysis.carrying import carried, corrected
from policy_studio.analysis.results import Cause
from policy_studio.audit.integrity import tampering
from policy_studio.audit.log import reading
from policy_studio.audit.stored_runs import StoredRuns, by_run
from policy_studio.checker.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import corrections_path
from policy_studio.language.problems import PolicyError
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.progress import Progress

NO_DECISION: Final = "no decision"
_NOT_DECIDED: Final = Cause("Which records are decided: one version refuses the row, or does not ask about it")


class Flip(NamedTuple):
    question: str
    before: str
    after: str
    outcome: str
    decision: int | None = None
    cause: Cause | None = None  # where it is plain without looking


class Flipped(NamedTuple):
    old: Side
    new: Side
    changes: list[Flip]


@dataclass(slots=True)
class Tally:
    same_inputs: bool  # the two versions themselves were given the same data and clock
    compared: int = 0
    runs: list[Flipped] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    @property
    def warnings(self) -> tuple[str, ...]:
        counted = (
            f"{n:,} {'decision was' if n == 1 else 'decisions were'} not compared: {why}."
            for why, n in self.left_out.items()
        )
        return tuple(dict.fromkeys([*self.remarks, *counted]))


def _side(run: PolicyRun) -> Side:
    return Side(run.policy.text, dict(run.policy.read.book.offsets), run.data.evidence, run.session.now)


def flips_in_data(old: Policy, new: Policy, data: DataLike, as_of: Moment) -> Tally:
    """Each version reads the data for itself."""
    data = data if data is None or isinstance(data, str | os.PathLike | Data | tuple) else list(data)
    after = new.run(data, as_of)
    if isinstance(data, Data):
        data = replace(data, evidence=carried(data.evidence, new.read.book, old.read.book))
    elif old.path is None or not corrections_path(old.path).exists():
        old = Policy(old.read, new.path)  # an old copy has no column corrections beside it
    before = old.run(data, as_of or after.session.now)
    tally = Tally(same_inputs=True, remarks=[str(problem) for run in (before, after) for problem in run.data.problems])
    if not old.read.book.outcomes and not new.read.book.outcomes:
        tally.remarks += ["Neither version names an outcome with “Decide”, so the data was not used."] * bool(data)
        return tally
    earlier, later = _decisions(before), _decisions(after)
    shared = set.intersection(*({outcome_name(p.read.book, each) for each in p.read.book.outcomes} for p in (old, new)))
    changes = []
    for key, decision in (earlier | later).items():
        if decision.outcome not in shared:
            tally.left_out[f"only one version decides “{decision.outcome}”"] += 1
            continue
        tally.compared += 1
        if key not in earlier or key not in later:
            answers = (str(side[key].answer) if key in side else NO_DECISION for side in (earlier, later))
            changes.append(Flip(decision.question, next(answers), next(answers), decision.outcome, cause=_NOT_DECIDED))
        elif not same_answer(earlier[key].answer.json, decision.answer):
            changes.append(Flip(decision.question, str(earlier[key].answer), str(decision.answer), decision.outcome))
    tally.runs.append(Flipped(_side(before), _side(after), changes))
    return tally


def _decisions(run: PolicyRun) -> dict[object, Decision]:
    decisions = run.decide() if run.policy.read.book.outcomes else ()
    return {(decision.records, decision.outcome): decision for decision in decisions}


def flips_in_log(old: Policy, new: Policy, log: Path, data: DataLike, as_of: Moment, progress: Progress) -> Tally:
    """The recorded answers are set beside the new version's, on each run's own evidence and as-of time."""
    corrections = new.load_data(data)
    tally = Tally(same_inputs=False, remarks=list(map(str, corrections.problems)))
    with reading(log, snapshot=True) as opened:
        if findings := tampering(opened.db):
            raise InputError(f"{log} was changed, so nothing is compared with it. {findings[0]}")
        leaves, stored, done = list(opened.decisions()), StoredRuns(opened), 0
        tally.left_out += Counter({"erased": sum(not leaf.payload for leaf in leaves)})
        for position, decisions in by_run(leaves).items():
            replayed = RunReplay(stored, position)
            logged, now = Policy(replayed.policy), replayed.session.now
            before = PolicyRun(logged, Data(replayed.session.evidence), now)
            evidence = carried(before.data.evidence, logged.read.book, new.read.book)
            if corrections.files:
                tables = {table.holds for table in corrections.tables}
                evidence = corrected(evidence, corrections.evidence, tables, new.read.book)
            if logged.text.split() != old.text.split():
                tally.remarks.append(
                    f"Decisions from {decisions[0].id} on were recorded under another version than the old one. "
                    "They are compared as recorded."
                )
            # A run that never read the clock recorded none, and the new version then has the time of its decisions.
            after = PolicyRun(new, Data(evidence), new.read.moment(decisions[0].time) if now is None else now)
            after = new.run(after.data, as_of) if as_of else after
            changes, batch = [], _decisions(after) if any(decision.outcome for decision in decisions) else {}
            for decision in decisions:
                # A batch is answered all at once, which spares reading each question again.
                again = batch.get((tuple(map(tuple, decision.about)), decision.outcome))
                if again and same_answer(decision.answer, again.answer):
                    tally.compared += 1
                else:
                    changes += _recorded_flip(decision, before, after, tally)
                progress(done := done + 1, len(leaves))
            tally.runs.append(Flipped(_side(before), _side(after), changes))
    return tally


def _recorded_flip(decision: DecisionEntry, before: PolicyRun, after: PolicyRun, tally: Tally) -> list[Flip]:
    records = after.data.evidence.records
    try:
        question = after.policy.read.question(decision.question)
    except PolicyError:
        tally.left_out["the new version cannot read the question"] += 1
        return []
    if any(kind in records and name not in records[kind] for kind, name in decision.about):
        tally.left_out["the corrected data lacks the record"] += 1
        return []
    recorded = (
        str(Answer("names", names=tuple(decision.answer))) if isinstance(decision.answer, list) else decision.answer
    )
    if decision.outcome and any(kind in records and records[kind][name].refused for kind, name in decision.about):
        tally.compared += 1
        return [Flip(decision.question, recorded, NO_DECISION, decision.outcome, decision.id, _NOT_DECIDED)]
    answer = after.session.answer(question)
    if same_answer(decision.answer, answer):
        tally.compared += 1
        return []
    if before.session.answer(before.policy.read.question(decision.question)).json != decision.answer:
        tally.left_out["a record that the answer rests on was erased"] += 1
        return []
    tally.compared += 1
    return [Flip(decision.question, recorded, str(answer), decision.outcome, decision.id)]
