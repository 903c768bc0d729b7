"""Ask z3 within a time limit. Its third answer, unknown, is never taken for either of the other two."""

from __future__ import annotations

import ctypes
import math
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, Final, NamedTuple

import z3

from policy_studio.analysis.smt.formulas import Formula, from_z3, is_fixed, negated, to_z3
from policy_studio.logic.errors import LimitError

UNWRITABLE: Final = "the only cases found need a number that no decimal writes"
OUT_OF_TIME: Final = "time ran out"
_DEEPEST_CALL: Final = 12_000
_TRIES_FOR_LOOKS: Final = 2
_SECONDS_FOR_LOOKS: Final = 2.0  # A question that only makes a case prettier may take this long.


class OutOfReach(Exception):
    """Neither a case nor a proof could be had. The message says why, as a clause."""


@contextmanager
def encoding_limits() -> Iterator[None]:
    """Deepen the stack, since encoding follows each definition into the next, and turn limits into OutOfReach."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _DEEPEST_CALL))
    try:
        yield
    except (RecursionError, ctypes.ArgumentError):  # A call of z3 reports the first as the second.
        raise OutOfReach("too many of its definitions rest one on another") from None
    except LimitError:
        raise OutOfReach("the reasoner reached its limit of work") from None
    finally:
        sys.setrecursionlimit(usual)


class Deadline:
    """The time that a whole analysis has left."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self.patience = seconds  # Any one question may take this many seconds.
        self.timeouts = 0
        self._interrupted = False

    @contextmanager
    def minding_ctrl_c(self) -> Iterator[None]:
        """Defer Ctrl+C until the time is next checked. Raised in one of z3's destructors, it would be lost."""
        if threading.current_thread() is not threading.main_thread() or (
            signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "_interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def left(self) -> float:
        """Return the seconds that are left. Raise OutOfReach once there are none."""
        if self._interrupted:
            raise KeyboardInterrupt
        if (seconds := self._end - time.monotonic()) <= 0:
            self.timeouts += 1
            raise OutOfReach(OUT_OF_TIME)
        return seconds

    def milliseconds(self, most: float = math.inf) -> int:
        """Return the timeout for the next question, which is at most `most` seconds."""
        return max(1, int(1000 * min(most, self.patience, self.left())))


class Preference(NamedTuple):
    """A soft constraint, which a case should meet if it can. Of those that clash, the highest rank is dropped first."""

    rank: float
    formula: Formula


class SolverModel:
    """A satisfying assignment from z3."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def holds(self, formula: Formula) -> bool:
        return bool(formula if is_fixed(formula) else z3.is_true(self._model.eval(formula, model_completion=True)))

    def number(self, term: Any) -> int | Fraction:
        """Return the term's value. Raise OutOfReach if it is irrational."""
        found = term if is_fixed(term) else from_z3(self._model.eval(term, model_completion=True))
        if found is None:
            raise OutOfReach(UNWRITABLE)
        return found


class Solver:
    """An incremental z3 solver. Requirements stay asserted, and each question's formulas are only assumed."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._z3 = z3.SimpleSolver()
        self._z3.set("ctrl_c", False)  # z3 would swallow it
        self._required: dict[int, Any] = {}
        self._switches: dict[int, tuple[Any, Any]] = {}

    def require(self, formulas: Iterable[Formula]) -> None:
        for formula in formulas:
            if formula is not True and (term := to_z3(formula)).get_id() not in self._required:
                self._required[term.get_id()] = term
                z3.Z3_solver_assert(term.ctx_ref(), self._z3.solver, term.ast)

    def model(self, *formulas: Formula) -> SolverModel | None:
        """Return a model of the formulas, or None if there is none. Raise OutOfReach if the solver cannot tell."""
        if any(formula is False for formula in formulas):
            return None
        result = self._check([self._switch(formula) for formula in formulas if formula is not True])
        if result == z3.unknown:
            timed_out = self._z3.reason_unknown() in ("timeout", "canceled")
            self._deadline.timeouts += timed_out
            raise OutOfReach(OUT_OF_TIME if timed_out else "the solver cannot decide its arithmetic")
        return SolverModel(self._z3.model()) if result == z3.sat else None

    def preferred(self, formulas: Sequence[Formula], preferences: Iterable[Preference]) -> SolverModel | None:
        """Return a model that meets as many of the preferences as is quick to find. None proves nothing."""
        needed = [self._switch(formula) for formula in formulas if formula is not True]
        wanted: dict[int, tuple[float, Any]] = {}
        for rank, formula in sorted(
            (preference for preference in preferences if not is_fixed(preference.formula)), key=lambda w: w.rank
        ):
            switch = self._switch(formula)
            wanted.setdefault(switch.get_id(), (rank, switch))
        patience = _TRIES_FOR_LOOKS
        while wanted and patience:
            result = self._check([*needed, *(switch for _, switch in wanted.values())], _SECONDS_FOR_LOOKS)
            if result == z3.sat:
                return SolverModel(self._z3.model())
            core = [part.get_id() for part in self._z3.unsat_core()] if result == z3.unsat else []
            if result == z3.unsat and not wanted.keys() & core:
                break
            if blamed := [key for key in core if key in wanted]:
                del wanted[max(blamed, key=lambda key: wanted[key][0])]
            else:
                patience -= 1
                last = max(rank for rank, _ in wanted.values())
                wanted = {key: preference for key, preference in wanted.items() if preference[0] < last}
        return None

    def _switch(self, formula: Any) -> Any:
        """Return a literal under which the formula can be assumed for one question."""
        if formula.get_id() not in self._switches:
            switch = z3.FreshBool()
            self._switches[formula.get_id()] = switch, formula
            self._z3.add(z3.Implies(switch, formula))
        return self._switches[formula.get_id()][0]

    def _check(self, switches: Sequence[Any], seconds: float = math.inf) -> Any:
        self._z3.set("timeout", self._deadline.milliseconds(seconds))
        assumed = (z3.Ast * len(switches))(*[switch.ast for switch in switches])
        result = z3.Z3_solver_check_assumptions(self._z3.ctx.ref(), self._z3.solver, len(switches), assumed)
        return z3.CheckSatResult(result)


def entails(axioms: Iterable[Formula], conjecture: Formula, seconds: float = 10) -> bool:
    """Return True if the conjecture follows classically from the axioms. Raise OutOfReach if time runs out."""
    solver = Solver(Deadline(seconds))
    solver.require(axioms)
    return solver.model(negated(conjecture)) is None
