"""The main job from end to end, on a copy of a sample."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Final

from policy_studio.actions.decide import record_run
from policy_studio.actions.decision import Decision
from policy_studio.actions.export import export
from policy_studio.actions.log.verify import verify_log
from policy_studio.actions.policy import Policy
from policy_studio.actions.replay import replay
from policy_studio.actions.verify_report import verify_report
from policy_studio.audit.keys import actor_named
from policy_studio.audit.writer import writing
from policy_studio.evidence.files import replacing
from policy_studio.evidence.options import IGNORE
from policy_studio.locations import resource
from policy_studio.logic.errors import InputError

_SAMPLE: Final = "expenses"
_LOG: Final = "decisions.db"


@dataclass(frozen=True, slots=True)
class ExampleDecision:
    """A decision that the demonstration shows as an example of its kind of answer."""

    id: int
    question: str
    kind: str
    answer: str
    reason: str


@dataclass(frozen=True, slots=True)
class Demonstration:
    """What the demonstration made and found."""

    policy: Path
    data: Path
    log: Path
    notes: tuple[str, ...]  # about what was already in the folder
    decisions: int
    answers: dict[str, int]
    examples: tuple[ExampleDecision, ...]
    replayed: int
    reports: dict[Path, str]  # each with what it is
    problems: tuple[str, ...]  # that verifying or replaying found


def demonstrate(folder: Path) -> Demonstration:
    """Decide the sample in `folder`, record it, verify and replay the log, and write reports.

    Nothing that is in the folder already is overwritten, and a log there is added to.
    """
    obstacle = _somebody_elses(folder)
    if not obstacle:
        changed = _copy_sample(folder)
        notes = [f"{path} differs from the sample. It was kept, and is used as it is." for path in changed]
        obstacle = _obstacle(folder)
    if obstacle:
        fresh = _unused(folder / "fresh-copy")
        notes = [obstacle, f"So what is in {folder} was left as it is, and this run uses {fresh}."]
        folder = fresh
        _copy_sample(folder)
    policy, data, log = _paths_in(folder)
    shown: dict[str, ExampleDecision] = {}

    def keep(number: int, decision: Decision) -> None:
        if decision.answer.kind not in shown:
            explanation = decision.explanation()
            shown[decision.answer.kind] = ExampleDecision(
                number, explanation.question, explanation.kind, explanation.answer, explanation.reasons[0]
            )

    run = record_run(Policy.load(policy), log, data, earlier=IGNORE, on_decision=keep)
    replayed = replay(log, run.ids)
    problems = [*verify_log(log).problems, *(f"Replay disagrees on decision {m.id}." for m in replayed.mismatches)]
    featured = shown.get("False") or next(iter(shown.values()))
    reports = {}
    for name, ids, what in (
        (f"decision-{featured.id}.pdf", [featured.id], f"the proof report for “{featured.question}”"),
        (f"decision-{featured.id}.json", [featured.id], "the same, for a checker"),
        (f"run-{run.run}.pdf", run.ids, "every answer, with counts and a chart"),
    ):
        path = export(log, ids, _unused(folder / name)).path
        problems += verify_report(path).problems
        reports[path] = what
    return Demonstration(
        policy, data, log, tuple(notes), run.decisions, dict(run.answers), tuple(shown.values()),
        replayed.replayed, reports, tuple(problems),
    )  # fmt: skip


def _paths_in(folder: Path) -> tuple[Path, Path, Path]:
    """Return the paths of the policy, the data and the log."""
    return folder / f"{_SAMPLE}.policy", folder / "data", folder / _LOG


def _copy_sample(folder: Path) -> list[Path]:
    """Copy the files that are missing, and return those that differ."""
    sample, changed = resource("samples", _SAMPLE), []
    for source in sorted(path for path in sample.rglob("*") if path.is_file()):
        target = folder / source.relative_to(sample)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The folder {target.parent} cannot be made: {error.strerror}. Choose another.") from None
        if not target.exists():
            with replacing(target) as draft:
                draft.write_bytes(source.read_bytes())
        elif not target.is_file() or target.read_bytes() != source.read_bytes():
            changed.append(target)
    return changed


def _somebody_elses(folder: Path) -> str | None:
    """Say so if the folder has data or a log but not the sample's policy, since neither may get the sample's cases."""
    policy, *others = _paths_in(folder)
    theirs = None if policy.exists() else next((path for path in others if path.exists()), None)
    return f"{theirs} does not belong to the sample." if theirs else None


def _obstacle(folder: Path) -> str | None:
    """Return why what someone has made of the sample cannot be demonstrated, or None if it can."""
    policy, data, log = _paths_in(folder)
    try:
        if not Policy.load(policy).run(data).subjects():
            return f"{data} has nothing to decide."
        problems = verify_log(log).problems if log.exists() else ()
        if log.exists() and not problems:
            with writing(log, actor_named(None), create=False):
                pass  # Opening it shows whether it was signed with a key that this computer lacks.
    except InputError as error:
        return str(error).partition("\n")[0]
    return f"{log} does not verify. {problems[0]}" if problems else None


def _unused(path: Path) -> Path:
    """Return this path, or a numbered one beside it, that does not exist yet."""
    names = (path if number == 1 else path.with_stem(f"{path.stem}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
