"""Looking for a case, and saying honestly how far the search reached when there is none."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, Final, Generic, NamedTuple, TypeVar

from policy_studio.analysis.counterexample import Scene
from policy_studio.analysis.minimize import readable_model
from policy_studio.analysis.results import DEFAULT_RECORDS, RECORDS_WITHOUT_LOOPS, Check, CheckKind, Status
from policy_studio.analysis.smt.domains import Domain
from policy_studio.analysis.smt.encoding import Encoding
from policy_studio.analysis.smt.finite import FiniteEncoding
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, negated
from policy_studio.analysis.smt.free_world import ImaginedWorld
from policy_studio.analysis.smt.inputs import CENTS, wishes_for
from policy_studio.analysis.smt.side_constraints import IN_DOUBT, Notes, gathered
from policy_studio.analysis.smt.solving import OUT_OF_TIME, Deadline, Model, OutOfReach, Solver, Wish, encoding_limits
from policy_studio.analysis.smt.unbounded import UnboundedEncoding
from policy_studio.analysis.smt.values import exactly
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Version
from policy_studio.logic.graphs import reachable
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import DATE_PLACE
from policy_studio.logic.values import DATE, Value

Found = TypeVar("Found")
Done = TypeVar("Done", bound=tuple[Sequence[Any], Check])  # what a task found, and how far it got

_SHARES_OF_TIME: Final = (1 / 40, 1 / 6)  # that one question may take, at the first try and at the second
_MODELS_KEPT: Final = 12
_QUESTIONS_A_SOLVER: Final = 100  # it slows down as old questions pile up


class Probe(NamedTuple):
    """One way of meeting a goal."""

    formula: Formula
    subject: Arguments
    tag: Any = None


@dataclass(frozen=True, eq=False)
class Goal(Generic[Found]):
    predicates: Sequence[str]  # all that it reads
    kinds: Sequence[str]  # of its subject
    probes: Callable[[Sequence[Encoding], Arguments], Iterable[Formula | tuple[Formula, Any]]]
    # Given the case, the subject and the tag. None if the reasoner does not bear it out.
    confirm: Callable[[Scene, tuple[Value, ...], Any], Found | None]
    wants_case: bool = True


@dataclass(frozen=True, slots=True)
class Result(Generic[Found]):
    status: Status
    detail: str
    found: Found | None = None

    def check(self, about: CheckKind, subject: str, line: int) -> Check:
        return Check(about, subject, line, self.status, self.detail)


def weakest(results: Iterable[Result[Found]]) -> Result[Found]:
    """What several searches come to together."""
    order = ["found", "not analysed", "no case", "proved within limits", "proved"]
    return min(results, key=lambda result: order.index(result.status))


class _Stage:
    """The versions, encoded over one world."""

    def __init__(self, versions: Sequence[Version], world: ImaginedWorld) -> None:
        self.world = world
        encoding = UnboundedEncoding if world.size is None else FiniteEncoding
        self.encodings: list[Encoding] = [encoding(version.plan, world) for version in versions]
        self._solver = Solver(world.deadline)
        self._constrained: set[object] = set()
        self._asked = 0
        self.models: deque[Model] = deque(maxlen=_MODELS_KEPT)

    def notes(self, cone: Iterable[object]) -> tuple[Notes, Solver]:
        """A solver is kept for as long as it holds nothing that is beside the point."""
        own = {key: self.world.notes[key] for key in (None, *cone) if key in self.world.notes}
        constrained = {key for key, notes in own.items() if notes.required}
        self._asked += 1
        if not self._constrained <= constrained or self._asked > _QUESTIONS_A_SOLVER:
            self._solver, self._asked = Solver(self.world.deadline), 0
        self._constrained, notes = constrained, gathered(own.values())
        self._solver.require(notes.required)
        return notes, self._solver


class Searcher:
    def __init__(self, versions: Sequence[Version], records: int | None, seconds: float) -> None:
        self._blanks = False
        self.versions = versions
        self.domain = Domain([version.book for version in versions])
        self.shared: set[str] = set()  # predicates that mean in the last version what they mean in the first
        self._needs: dict[str, set[str]] = defaultdict(set)  # in any version
        for key, needs in (item for version in versions for item in version.plan.needs.items()):
            self._needs[key].update(needs)
        self._records = records
        self._deadline = Deadline(seconds)
        self._seconds = seconds
        self._stages: dict[int | None, _Stage] = {}

    def with_blanks(self) -> Searcher:
        """Its cases need not be fully known. It shares this one's time."""
        other = copy(self)
        other._blanks, other.shared, other._stages = True, set(), {}
        return other

    def work(self, tasks: Sequence[Callable[[], Done]], progress: Progress | None) -> list[Done]:
        """Hard questions are put off until all else is done, so that they starve nothing."""
        results: dict[int, Done] = {}
        due = list(range(len(tasks)))
        for share in _SHARES_OF_TIME:
            self._deadline.patience, put_off = share * self._seconds, list[int]()
            for position, number in enumerate(due):
                if progress:
                    progress(len(tasks) - len(due) + position - len(put_off), len(tasks))
                timeouts = self._deadline.timeouts
                with self._deadline.minding_ctrl_c():
                    result = tasks[number]()
                put_off += [number] * (self._deadline.timeouts > timeouts)
                results[number] = max(result, results.get(number, result), key=_worth)
            due = put_off
        if progress:
            progress(len(tasks), len(tasks))
        return list(results.values())

    def search(self, goal: Goal[Found]) -> Result[Found]:
        if (result := self.prove(goal)) is not None:
            return result
        searched = None
        for size in self._sizes(goal):
            result = self._attempt(goal, size)
            assert result is not None
            if result.status == "found":
                return result
            if result.detail.endswith(OUT_OF_TIME):
                return Result("no case", f"{searched.detail}; with more, {OUT_OF_TIME}") if searched else result
            searched = result if result.status == "no case" else searched
        assert result is not None
        return result

    def _sizes(self, goal: Goal[Found]) -> list[int]:
        strata = (v.plan.strata[key] for v in self.versions for key in v.cone(goal.predicates) if key in v.plan.strata)
        most = self._records or (DEFAULT_RECORDS if any(stratum.loop for stratum in strata) else RECORDS_WITHOUT_LOOPS)
        return sorted({1, min(2, most), min(DEFAULT_RECORDS, most), most})

    def prove(self, goal: Goal[Found]) -> Result[Found] | None:
        """Over any number of records. None where only a search among a few can say more."""
        return self._attempt(goal, None)

    def _attempt(self, goal: Goal[Found], size: int | None) -> Result[Found] | None:
        notes = None
        try:
            self._deadline.left()
            if size not in self._stages:
                world = ImaginedWorld(self.domain, size, self._deadline, blanks=self._blanks)
                self._stages[size] = _Stage(self.versions, world)
            stage = self._stages.pop(size)  # one that fails half way is not used again
            stage.encodings[-1].shared = dict.fromkeys(self.shared, stage.encodings[0])
            with encoding_limits():
                probes = self._probes(stage, goal)
            self._stages[size] = stage
            cone = sorted(reachable(goal.predicates, self._needs))
            notes, solver = stage.notes([*cone, goal])
            stage.world.notes.pop(goal)
            with encoding_limits():
                return _Question(goal, probes, stage, notes, solver).result()
        except OutOfReach as reason:
            exact_already = size is None and notes is not None and not notes.outlined
            return Result("not analysed", f"not analysed: {reason}") if size or exact_already else None

    def _probes(self, stage: _Stage, goal: Goal[Found]) -> list[Probe]:
        found = []
        with stage.world.about(goal):
            for subject in stage.world.subjects(goal.kinds):
                for encoding in stage.encodings:
                    encoding.suggest(goal.kinds, subject)
                exists = stage.world.exists(goal.kinds, subject)
                for probe in goal.probes(stage.encodings, subject):
                    formula, tag = probe if isinstance(probe, tuple) else (probe, None)
                    found.append(Probe(all_of(exists, formula), subject, tag))
        return [probe for probe in found if probe.formula is not False]


class _Question(Generic[Found]):
    """One goal in one world."""

    def __init__(self, goal: Goal[Found], probes: list[Probe], stage: _Stage, notes: Notes, solver: Solver) -> None:
        self._goal = goal
        self._probes = probes
        self._world = stage.world
        self._models = stage.models
        self._notes = notes
        self._solver = solver
        self._met = any_of(*(probe.formula for probe in probes))
        self._limited = any_of(*(limit.formula for limit in notes.limits))
        self._doubted = any_of(*notes.doubts)

    def result(self) -> Result[Found] | None:
        notes, size = self._notes, self._world.size
        usual = [self._met, negated(self._limited)]
        if notes.outlined:
            if self._possible(usual) or self._possible([self._doubted]):
                return None
        elif found := self._find([*usual, negated(self._doubted)]):
            return found
        elif self._possible([self._doubted]):
            with suppress(OutOfReach):
                if found := self._find(usual, doubtful=True):
                    return found
            raise OutOfReach(IN_DOUBT)
        beyond = self._limits_that_matter()
        exception = f", except where {' or '.join(beyond)}" if beyond else ""
        if size is None:
            return Result("proved within limits" if beyond else "proved", f"proved{exception}")
        days = " and no other days in the calendars' lists" * notes.fixes_days
        return Result("no case", f"no case with up to {size} record{'s' * (size > 1)} of each kind{days}{exception}")

    def _limits_that_matter(self) -> list[str]:
        """Every case that meets the goal passes one of these."""
        limits, clauses = self._notes.limits, list[str]()
        while limits:
            model = self._solver.model(self._met, *(negated(each.formula) for each in limits if each.clause in clauses))
            if model is None:
                break
            clauses.append(min(each.clause for each in limits if model.holds(each.formula)))
        return clauses

    def _possible(self, formulas: list[Formula]) -> bool:
        """One case uses many rules, so those that were found before are tried first."""
        wanted, required = all_of(*formulas), all_of(*self._notes.required)
        if any(model.holds(wanted) and model.holds(required) for model in self._models):
            return True
        if found := self._solver.model(*formulas):
            self._models.appendleft(found)
        return found is not None

    def _find(self, formulas: list[Formula], *, doubtful: bool = False) -> Result[Found] | None:
        needs_case = self._goal.wants_case or self._notes.guesses or doubtful
        if not needs_case:
            return Result("found", "found") if self._possible(formulas) else None
        model = readable_model(self._solver, formulas, self._notes, self._wishes)
        if model is None:
            return None
        met = [probe for probe in self._probes if model.holds(probe.formula)]
        probe = max(met, key=lambda probe: model.holds(self._world.unnamed(self._goal.kinds, probe.subject)))
        scene = Scene(self._world, self._notes, model)
        found = self._goal.confirm(scene, scene.values(self._goal.kinds, probe.subject), probe.tag)
        if found is None:
            raise OutOfReach("the reasoner did not confirm the solver's case")
        return Result("found", "found", found)

    def _wishes(self) -> Iterator[Wish]:
        unnamed = (all_of(p.formula, self._world.unnamed(self._goal.kinds, p.subject)) for p in self._probes)
        if any(self._world.names.values()):
            yield Wish(CENTS, any_of(*unnamed))
        for subject in (probe.subject for probe in self._probes):
            days = (day for kind, day in zip(self._goal.kinds, subject, strict=True) if kind == DATE_PLACE)
            yield from (wish for day in days for wish in wishes_for(exactly(day), DATE))
        yield from self._world.wishes(self._notes)


def _worth(done: tuple[Sequence[Any], Check]) -> tuple[int, bool, bool]:
    return len(done[0]), done[1].status != "not analysed", OUT_OF_TIME not in done[1].detail
