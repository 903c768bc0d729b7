"""Present a certificate's steps in the reasoner's terms, so that its conditions can be worded with their figures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, TypeAlias

from policy_studio.language.printer import English
from policy_studio.logic import json_codec
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Atom, Constraint, Evidence, KeyedSelection, Selection
from policy_studio.logic.rules import Question, Rule, Rulebook
from policy_studio.logic.terms import Condition, Term, Variable
from policy_studio.logic.values import CLASH, UNKNOWN, Unknown, combined
from policy_studio.reasoner.context import CertificateContext, Context
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.semantics import evaluator
from policy_studio.reasoner.semantics.evaluator import Evaluator, Ranging
from policy_studio.reasoner.semantics.trace import Bindings
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, bit_of, truth_of
from policy_studio.reasoner.stratification import Plan

# A voice puts terms into words. It takes the arguments of `English`.
Voice: TypeAlias = Callable[..., English]


class _Uncited(Selection):
    """It stands in for a selection that the certificate lacks, and has whatever records the certificate shows."""

    __slots__ = ()


class _CertifiedFacts(Facts):
    """Facts that take their selections from the certificate, since only some of the records are at hand."""

    def __init__(
        self, plan: Plan, evidence: Evidence, selections: Iterable[Selection], records: Iterable[Json]
    ) -> None:
        super().__init__(plan, evidence)
        self._disclosed = {(it["kind"], it["name"]): it["disclosed"] for it in records if "disclosed" in it}
        self.selections = {(selection.kind, frozenset(selection.where)): selection for selection in selections}

    def is_given(self, atom: Atom) -> bool | None:
        """A cell that is withheld is not blank."""
        key, holder = atom[0], self.holder(atom)
        is_withheld = holder is not None and key not in self._disclosed.get((holder.kind, holder.name), [key])
        return None if is_withheld else super().is_given(atom)

    def select(self, kind: str, where: tuple[Constraint, ...]) -> Selection:
        return self.selections.get((kind, frozenset(where))) or _Uncited(kind, where, tuple(self.names[kind]))


class Knowledge:
    """What some steps show, and which of them show it."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.known: dict[Atom, Any] = {}
        self.conflicts: set[Atom] = set()
        self.contested: set[Atom] = set()
        self.proofs: dict[Atom, list[tuple[int, Any]]] = defaultdict(list)
        self.settled: dict[Atom, int] = {}

    def __call__(self, atom: Atom) -> Any:
        """Return what is known of the atom as a premise. One that is in conflict or contested is unknown."""
        blank = self._plan.blank(atom[0])
        return blank if atom in self.conflicts or atom in self.contested else self.known.get(atom, blank)

    def steps_for(self, atom: Atom, bit: int = 0) -> tuple[int, ...]:
        """Return the steps that prove the atom, or the first that proves the side `bit` of it.

        Failing those, return the step that leaves it open.
        """
        proofs = [number for number, shown in self.proofs.get(atom, ()) if not bit or truth_of(shown) & bit]
        if proofs and atom not in self.conflicts and atom not in self.contested:
            return (proofs[0],) if bit else tuple(proofs)
        return (self.settled[atom],) if atom in self.settled else ()


class _StepTracer(Tracer):
    """Traces conditions with only a step's premises, and so also meets parts that the step does not rest on."""

    model_knows: evaluator.Knowledge | None = None
    blanks: dict[Atom, None]

    def given(self, atom: Atom) -> int:
        if (truth := super().given(atom)) == FAILS:
            self.blanks[atom] = None
        return truth

    def _candidates(
        self, variable: Variable, condition: Condition, bindings: Bindings, ranging: Ranging
    ) -> tuple[Iterable[Any], Iterable[Any]]:
        """Leave a range open where no selection closes it, or a `there is` would seem to fail for want of records."""
        likely, unlikely = super()._candidates(variable, condition, bindings, ranging)
        is_open = any(isinstance(selection, _Uncited) for selection in self._parent.selections[-1:])
        return likely, [UNKNOWN] if is_open else unlikely

    def _key_value(self, term: Term, bindings: Bindings) -> Any:
        """Take a key from the model, if there is one, since a step that has a witness does not cite its key."""
        if self.model_knows is None:
            return super()._key_value(term, bindings)
        return Evaluator(self.context, self.model_knows)._key_value(term, bindings)


class Certified:
    """Steps that have passed the checker, with the facts that they rest on."""

    def __init__(
        self,
        context: Context,
        step: Callable[[int], Json],
        voice: Voice = English,
        model_knows: evaluator.Knowledge | None = None,
    ) -> None:
        """`model_knows` is for steps that are read from a session's graph, and not from a certificate."""
        self._model_knows = model_knows
        self.context = context
        self.voice = voice
        self.step = step  # This gives a step by its number.
        self.plan = context.plan
        self.book: Rulebook = context.plan.book
        self.predicates = context.plan.predicates
        self.not_given: dict[Atom, None] = {}  # The steps that have been traced test these with `is given`, in vain.

    @classmethod
    def of_certificate(cls, plan: Plan, question: Question, certificate: Json) -> Certified:
        """Rebuild the facts and the clock from a certificate alone."""
        plan.admit(question.new_predicates)
        evidence, as_of = certificate["evidence"], certificate["as_of"]
        selections = [json_codec.decode_selection(item, plan.predicates) for item in evidence["selections"]]
        by_inputs = [selection for selection in selections if isinstance(selection, Selection)]
        keyed = [selection for selection in selections if isinstance(selection, KeyedSelection)]
        facts = _CertifiedFacts(
            plan, json_codec.decode_evidence(evidence, plan.predicates), by_inputs, evidence["records"]
        )
        exceptions = {
            json_codec.decode_atom(entry["statement"], plan.predicates): entry["except"]
            for step in certificate["steps"]
            for entry in step.get("statements", ())
            if "except" in entry
        }
        context = CertificateContext(facts, datetime.fromisoformat(as_of) if as_of else None, exceptions, keyed)
        context.admit(question)
        return cls(context, lambda number: certificate["steps"][number - 1])

    def tracer(self, knowledge: Knowledge, inlines: Callable[[Atom], bool] | None = None) -> Tracer:
        """Return a tracer that has this knowledge as its premises."""
        tracer = _StepTracer(self.context, knowledge, inlines)
        tracer.model_knows, tracer.blanks = self._model_knows, self.not_given
        return tracer

    def atom(self, entry: Json) -> Atom:
        return json_codec.decode_atom(entry["statement"], self.predicates)

    def rule(self, entry: Json) -> Rule | None:
        return self.book.rules[entry["rule"] - 1] if entry.get("rule") else None

    def outcome(self, entry: Json) -> Any:
        """Return the entry's outcome. An entry of a closing step has that of its default."""
        if "outcome" not in entry:
            return bool((rule := self.rule(entry)) and rule.outcome)
        return json_codec.decode_outcome(entry["outcome"], self.predicates[entry["statement"][0]].type)

    def entries(self, step: Json) -> Iterator[tuple[Atom, Any, Json]]:
        """Yield each atom that the step speaks of, with its outcome and its entry."""
        return ((self.atom(entry), self.outcome(entry), entry) for entry in step.get("statements") or [step])

    def knowledge(self, uses: Iterable[int]) -> Knowledge:
        """Return what these steps show together."""
        found = Knowledge(self.plan)
        for number in uses:
            step = self.step(number)
            for atom, outcome, entry in self.entries(step):
                valued = self.predicates[atom[0]].type is not None
                if step["kind"] == "settled":
                    found.settled[atom] = number
                    if outcome is CLASH:
                        found.conflicts.add(atom)
                    elif entry.get("contested"):
                        found.contested.add(atom)
                    elif valued or not isinstance(outcome, Unknown):
                        found.known[atom] = outcome if valued else found.known.get(atom, 0) | bit_of(outcome)
                    continue
                if valued:
                    shown = outcome
                elif "rule" in entry and entry["rule"] is None:
                    shown = CLOSED  # The closed world, and no rule, makes it false.
                else:
                    shown = bit_of(outcome)
                found.proofs[atom].append((number, shown))
                so_far = found(atom)
                found.known[atom] = combined(so_far, shown) if valued else so_far | shown
        return found

    def standing(self, uses: Iterable[int]) -> Knowledge:
        """Return what these steps show in the end, without what only the earlier models of a recursive stratum held."""
        numbers = list(uses)
        readings = [step["readings"] for step in map(self.step, numbers) if step["kind"] == "settled"]
        earlier = {number for some in readings for reading in some[:-1] for number in reading["steps"]}
        earlier -= {number for some in readings for number in some[-1]["steps"]}
        return self.knowledge(number for number in numbers if number not in earlier)
