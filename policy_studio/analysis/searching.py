"""Search for a case, and say honestly how far the search reached when there is none."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, Final, Generic, NamedTuple, TypeVar

from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.results import DEFAULT_RECORDS, RECORDS_WITHOUT_LOOPS, CheckKind, SolverCheck, Status
from policy_studio.analysis.smt.domains import Domain
from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.finite import FiniteEncoding
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, negated
from policy_studio.analysis.smt.free_world import FreeWorld
from policy_studio.analysis.smt.inputs import CENTS, preferences_for
from policy_studio.analysis.smt.minimize import readable_model
from policy_studio.analysis.smt.refusals import require_accepted_rows
from policy_studio.analysis.smt.side_constraints import INEXACT, SideConstraints, gathered
from policy_studio.analysis.smt.solving import (
    OUT_OF_TIME,
    Deadline,
    OutOfReach,
    Preference,
    Solver,
    SolverModel,
    encoding_limits,
)
from policy_studio.analysis.smt.unbounded import UnboundedEncoding
from policy_studio.analysis.smt.values import exactly
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Version
from policy_studio.logic.graphs import reachable
from policy_studio.logic.progress import Progress
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import DATE, Value

Found = TypeVar("Found")
Done = TypeVar("Done", bound=tuple[Sequence[Any], SolverCheck])  # This is what a task found, and how far it got.

# One question may take these fractions of the time, at the first try and at the second.
_FRACTIONS_OF_TIME: Final = (1 / 40, 1 / 6)
_MODELS_KEPT: Final = 12
_QUESTIONS_A_SOLVER: Final = 100  # A solver slows down as old questions pile up.


class Probe(NamedTuple):
    """One way of meeting a goal."""

    formula: Formula
    subject: Arguments
    tag: Any = None


@dataclass(frozen=True, eq=False)
class Goal(Generic[Found]):
    """What to search for: formulas about a subject, and a way for the real reasoner to confirm a case."""

    predicates: Sequence[str]  # These are all that it reads.
    kinds: Sequence[str]  # These are the kinds of its subject.
    probes: Callable[[Sequence[SmtEncoding], Arguments], Iterable[Formula | tuple[Formula, Any]]]
    # This is given the case, the subject and the tag. It returns None if the reasoner does not bear the case out.
    confirm: Callable[[Counterexample, tuple[Value, ...], Any], Found | None]
    wants_case: bool = True


@dataclass(frozen=True, slots=True)
class SearchResult(Generic[Found]):
    """How far one search reached, and what it found."""

    status: Status
    detail: str
    found: Found | None = None

    def check(self, about: CheckKind, subject: str, line: int) -> SolverCheck:
        return SolverCheck(about, subject, line, self.status, self.detail)


def weakest(results: Iterable[SearchResult[Found]]) -> SearchResult[Found]:
    """Return what several searches come to together: a finding if any has one, or else the weakest claim."""
    order = ["found", "not analysed", "no case", "proved within limits", "proved"]
    return min(results, key=lambda result: order.index(result.status))


class _Stage:
    """The versions, encoded over one world."""

    def __init__(self, versions: Sequence[Version], world: FreeWorld) -> None:
        self.world = world
        encoding = UnboundedEncoding if world.size is None else FiniteEncoding
        self.encodings: list[SmtEncoding] = [encoding(version.plan, world) for version in versions]
        self._solver = Solver(world.deadline)
        self._constrained: set[object] = set()
        self._asked = 0
        self.models: deque[SolverModel] = deque(maxlen=_MODELS_KEPT)

    def accept_rows(self, goal: object, cone: Iterable[str]) -> None:
        """Add to the goal's side constraints that no version refuses a row of the case."""
        filed = self.world.constraints
        read = [each for key in (goal, *cone) if key in filed for each in filed[key].inputs]
        with self.world.about(goal):
            for encoding in self.encodings:
                require_accepted_rows(encoding, self.world, read)

    def constraints(self, cone: Iterable[object]) -> tuple[SideConstraints, Solver]:
        """Return the side constraints of these predicates, and a solver that has them asserted.

        A solver is kept for as long as it holds nothing that is beside the point.
        """
        own = {key: self.world.constraints[key] for key in (None, *cone) if key in self.world.constraints}
        constrained = {key for key, constraints in own.items() if constraints.required}
        self._asked += 1
        if not self._constrained <= constrained or self._asked > _QUESTIONS_A_SOLVER:
            self._solver, self._asked = Solver(self.world.deadline), 0
        self._constrained, constraints = constrained, gathered(own.values())
        self._solver.require(constraints.required)
        return constraints, self._solver


class Searcher:
    """Searches the cases of one or two versions: first over any number of records, then among a few."""

    def __init__(self, versions: Sequence[Version], records: int | None, seconds: float) -> None:
        self._blanks: Collection[str] = ()
        self.versions = versions
        self.domain = Domain([version.book for version in versions])
        self.shared: set[str] = set()  # These predicates mean in the last version what they mean in the first.
        self._needs: dict[str, set[str]] = defaultdict(set)  # This has what each predicate reads in any version.
        for key, needs in (item for version in versions for item in version.plan.needs.items()):
            self._needs[key].update(needs)
        self._records = records
        self._deadline = Deadline(seconds)
        self._seconds = seconds
        self._stages: dict[int | None, _Stage] = {}

    def with_blanks(self, inputs: Collection[str]) -> Searcher:
        """Return a searcher whose cases may leave these inputs blank. It shares this one's time."""
        other = copy(self)
        other._blanks, other.shared, other._stages = inputs, set(), {}
        return other

    def work(self, tasks: Sequence[Callable[[], Done]], progress: Progress | None) -> list[Done]:
        """Run the tasks and return their results. One that times out is tried again last, so that it starves none."""
        results: dict[int, Done] = {}
        due = list(range(len(tasks)))
        for fraction in _FRACTIONS_OF_TIME:
            self._deadline.patience = fraction * self._seconds
            put_off: list[int] = []
            for position, number in enumerate(due):
                if progress:
                    progress(len(tasks) - len(due) + position - len(put_off), len(tasks))
                timeouts = self._deadline.timeouts
                with self._deadline.minding_ctrl_c():
                    result = tasks[number]()
                if self._deadline.timeouts > timeouts:
                    put_off.append(number)
                results[number] = max(result, results.get(number, result), key=_worth)
            due = put_off
        if progress:
            progress(len(tasks), len(tasks))
        return list(results.values())

    def search(self, goal: Goal[Found]) -> SearchResult[Found]:
        """Try the goal over any number of records and, if that settles nothing, in ever larger finite worlds."""
        if (result := self.prove(goal)) is not None:
            return result
        searched = None
        for size in self._sizes(goal):
            result = self._attempt(goal, size)
            assert result is not None
            if result.status == "found":
                return result
            if result.detail.endswith(OUT_OF_TIME):
                return SearchResult("no case", f"{searched.detail}; with more, {OUT_OF_TIME}") if searched else result
            searched = result if result.status == "no case" else searched
        assert result is not None
        return result

    def _sizes(self, goal: Goal[Found]) -> list[int]:
        strata = (v.plan.strata[key] for v in self.versions for key in v.cone(goal.predicates) if key in v.plan.strata)
        most = self._records or (
            DEFAULT_RECORDS if any(stratum.recursive for stratum in strata) else RECORDS_WITHOUT_LOOPS
        )
        return sorted({1, min(2, most), min(DEFAULT_RECORDS, most), most})

    def prove(self, goal: Goal[Found]) -> SearchResult[Found] | None:
        """Try the goal over any number of records. Return None where only a search among a few can say more."""
        return self._attempt(goal, None)

    def _attempt(self, goal: Goal[Found], size: int | None) -> SearchResult[Found] | None:
        constraints = None
        try:
            self._deadline.left()
            if size not in self._stages:
                world = FreeWorld(self.domain, size, self._deadline, blanks=self._blanks)
                self._stages[size] = _Stage(self.versions, world)
            stage = self._stages.pop(size)  # A stage that fails half way is not used again.
            stage.encodings[-1].shared = dict.fromkeys(self.shared, stage.encodings[0])
            cone = sorted(reachable(goal.predicates, self._needs))
            with encoding_limits():
                probes = self._probes(stage, goal)
                stage.accept_rows(goal, cone)
            self._stages[size] = stage
            constraints, solver = stage.constraints([*cone, goal])
            stage.world.constraints.pop(goal)
            with encoding_limits():
                return _Attempt(goal, probes, stage, constraints, solver).result()
        except OutOfReach as reason:
            exact_already = size is None and constraints is not None and not constraints.over_approximate
            return SearchResult("not analysed", f"not analysed: {reason}") if size or exact_already else None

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


class _Attempt(Generic[Found]):
    """One goal in one world."""

    def __init__(
        self, goal: Goal[Found], probes: list[Probe], stage: _Stage, constraints: SideConstraints, solver: Solver
    ) -> None:
        self._goal = goal
        self._probes = probes
        self._world = stage.world
        self._models = stage.models
        self._side_constraints = constraints
        self._solver = solver
        self._met = any_of(*(probe.formula for probe in probes))
        self._limited = any_of(*(limit.formula for limit in constraints.limits))
        self._inexact = any_of(*constraints.inexact)

    def result(self) -> SearchResult[Found] | None:
        """Return the result, or None if an over-approximation allows the goal and so proves nothing."""
        constraints, size = self._side_constraints, self._world.size
        usual = [self._met, negated(self._limited)]
        if constraints.over_approximate:
            if self._possible(usual) or self._possible([self._inexact]):
                return None
        elif found := self._find([*usual, negated(self._inexact)]):
            return found
        elif self._possible([self._inexact]):
            with suppress(OutOfReach):
                if found := self._find(usual, inexact=True):
                    return found
            raise OutOfReach(INEXACT)
        beyond = self._limits_that_matter()
        exception = f", except where {' or '.join(beyond)}" if beyond else ""
        if size is None:
            return SearchResult("proved within limits" if beyond else "proved", f"proved{exception}")
        days = " and no other days in the calendars' lists" if constraints.fixes_days else ""
        records = "records" if size > 1 else "record"
        return SearchResult("no case", f"no case with up to {size} {records} of each kind{days}{exception}")

    def _limits_that_matter(self) -> list[str]:
        """Return the clauses of some limits, such that every case that meets the goal passes one of them."""
        limits, clauses = self._side_constraints.limits, list[str]()
        while limits:
            model = self._solver.model(self._met, *(negated(each.formula) for each in limits if each.clause in clauses))
            if model is None:
                break
            clauses.append(min(each.clause for each in limits if model.holds(each.formula)))
        return clauses

    def _possible(self, formulas: list[Formula]) -> bool:
        """Return True if the formulas have a model. One case uses many rules, so earlier models are tried first."""
        wanted, required = all_of(*formulas), all_of(*self._side_constraints.required)
        if any(model.holds(wanted) and model.holds(required) for model in self._models):
            return True
        if found := self._solver.model(*formulas):
            self._models.appendleft(found)
        return found is not None

    def _find(self, formulas: list[Formula], *, inexact: bool = False) -> SearchResult[Found] | None:
        """Return a found result, or None if no case exists. Raise OutOfReach if the reasoner does not confirm it."""
        needs_case = self._goal.wants_case or self._side_constraints.approximations or inexact
        if not needs_case:
            return SearchResult("found", "found") if self._possible(formulas) else None
        model = readable_model(self._solver, formulas, self._side_constraints, self._preferences)
        if model is None:
            return None
        met = [probe for probe in self._probes if model.holds(probe.formula)]
        probe = max(met, key=lambda probe: model.holds(self._world.unnamed(self._goal.kinds, probe.subject)))
        counterexample = Counterexample(self._world, self._side_constraints, model)
        found = self._goal.confirm(counterexample, counterexample.values(self._goal.kinds, probe.subject), probe.tag)
        if found is None:
            raise OutOfReach("the reasoner did not confirm the solver's case")
        return SearchResult("found", "found", found)

    def _preferences(self) -> Iterator[Preference]:
        unnamed = (all_of(p.formula, self._world.unnamed(self._goal.kinds, p.subject)) for p in self._probes)
        if any(self._world.names.values()):
            yield Preference(CENTS, any_of(*unnamed))
        for subject in (probe.subject for probe in self._probes):
            days = (day for kind, day in zip(self._goal.kinds, subject, strict=True) if kind == DATE_KIND)
            yield from (preference for day in days for preference in preferences_for(exactly(day), DATE))
        yield from self._world.preferences(self._side_constraints)


def _worth(done: tuple[Sequence[Any], SolverCheck]) -> tuple[int, bool, bool]:
    """Rank the tries of a task: more findings are better, then a finished search, then one without a timeout."""
    findings, check = done
    return len(findings), check.status != "not analysed", OUT_OF_TIME not in check.detail
