"""Word the last step of a proof straight from a model, for a reason whose proof would be too long to make."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from policy_studio.explain.certificate_view import Certified, Knowledge, Voice
from policy_studio.explain.explanation import reason_of
from policy_studio.explain.steps import StepExplainer
from policy_studio.logic.json_codec import Json, encode_atom, encode_outcome
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.values import Known
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.semantics import evaluator
from policy_studio.reasoner.semantics.trace import Bindings, Trials
from policy_studio.reasoner.semantics.tracer import Tracer


def last_step(atom: Atom, outcome: Known, rule: Rule | None, bindings: Bindings, *, is_stated: bool) -> Json:
    """Return the step that states the outcome, or applies the rule, or with no rule, the closed world."""
    step: Json = {"step": 1, "statement": encode_atom(atom), "outcome": encode_outcome(outcome), "uses": []}
    if is_stated:
        return step | {"kind": "input"}
    if rule is None:
        return step | {"kind": "closing", "statements": [{"statement": step["statement"], "rule": None}]}
    kind = "rule" if isinstance(rule.outcome, bool) else "value"
    return step | {"kind": kind, "rule": rule.number, "bindings": bindings}


def unproved_reason(
    context: Context, known: evaluator.Knowledge, step: Json, opponents: Sequence[Rule], voice: Voice
) -> str:
    """Return the step as a reason, with all that is known as its premises. Only these opponents are tried."""
    certified = _Modelled(context, lambda _: step, voice)
    certified.everything = _Everything(context, known)
    return reason_of(_SomeOpponents(certified, opponents)(1))


class _Everything(Knowledge):
    def __init__(self, context: Context, known: evaluator.Knowledge) -> None:
        super().__init__(context.plan)
        self._known = known

    def __call__(self, atom: Atom) -> Any:
        return self._known(atom)


class _Modelled(Certified):
    everything: Knowledge

    def knowledge(self, uses: Iterable[int]) -> Knowledge:
        return self.everything


class _SomeOpponents(StepExplainer):
    def __init__(self, certified: Certified, opponents: Sequence[Rule]) -> None:
        super().__init__(certified)
        self._opponents = opponents

    def _try_opponents(self, tracer: Tracer, atom: Atom, rule: Rule | None, outcome: Known) -> Trials:
        return {other.number: tracer.try_rule(other, own) for other, own in tracer.unified(atom, self._opponents)}
