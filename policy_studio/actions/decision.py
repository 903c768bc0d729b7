"""A decision as its user sees it: with its certificate, its explanation, advice and a notice."""

from __future__ import annotations

import os
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

from policy_studio.actions.offline.certificates import Verification, verify
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.kernel.withholding import withhold
from policy_studio.explain.explanation import explain
from policy_studio.explain.model import ExplainedStep, Explanation
from policy_studio.explain.steps import StepExplainer
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.rules import Which
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.questions import named_in

# Advice and notices are slow to load and most decisions need neither, so they are imported where they are used.
if TYPE_CHECKING:
    from policy_studio.actions.notice_case import NoticeCase
    from policy_studio.actions.notice_drafts import WrittenNotice
    from policy_studio.analysis.advice.advice import Advice

_LONGEST_PROVED: Final = 2_000


class Decision(CheckedDecision):
    """One question with its answer. Its proof is built and checked when it is asked for."""

    @property
    def is_long_list(self) -> bool:
        """It answers `Which` of so many records that proving each of them in or out of the list takes minutes."""
        query, names = self._question.query, self._checked.session.model.facts.names
        return isinstance(query, Which) and len(names[query.variable.kind]) > _LONGEST_PROVED

    @cached_property
    def missing(self) -> list[str]:
        """The facts that would help to settle an Unknown. Any other answer lacks none."""
        if self._answer.kind != "Unknown":
            return []
        from policy_studio.analysis.advice.missing import missing

        return missing(self._session, self._question, self.advice)

    def advice(self) -> Advice:
        """Return what would settle an Unknown, or change any other answer. The reasoner confirms each suggestion."""
        return self._advice

    @cached_property
    def _advice(self) -> Advice:
        from policy_studio.analysis.advice.advice import advise

        return advise(self._session, self._question.query)

    def notice(
        self, out: str | os.PathLike[str], *, suggest_amounts: bool = False, show_other_records: bool = False
    ) -> WrittenNotice:
        """Write the one-page PDF for the person affected. It is marked as a trial.

        Unless asked to, it suggests no change to an amount or a date, and shows nothing that rests on other records.
        """
        from policy_studio.analysis.advice.notice_text import Additions

        return self.notice_case().draft(Additions(suggest_amounts, show_other_records)).write(Path(out))

    def notice_case(self) -> NoticeCase:
        """Check the answer, and return what its notices are drafted from."""
        from policy_studio.actions.notice_case import NoticeCase

        _ = self.verification
        return NoticeCase(self._session, self._question, self.advice)

    @cached_property
    def verification(self) -> Verification:
        """The checker's verdict on its certificate, which is always valid: otherwise this raises CheckFailed."""
        verification = verify(self._cut_certificate())
        if not verification.valid:
            raise CheckFailed(self.question, verification.problems[0])
        return verification

    def certificate(self) -> Json:
        """Return its certificate, as plain JSON data that has passed the checker.

        It has the records that the question names, and of any other only the cells that the proof reads.
        """
        _ = self.verification
        certificate, subjects = self._cut_certificate(), set(named_in(self._question))
        evidence = certificate["evidence"]
        if evidence["selections"] or any((it["kind"], it["name"]) not in subjects for it in evidence["records"]):
            try:
                certificate = withhold(certificate, subjects)
            except Rejected as rejection:
                raise CheckFailed(self.question, str(rejection)) from None
        return certificate | {"conclusion": deepcopy(certificate["conclusion"])}

    def explanation(self) -> Explanation:
        """Return its checked proof in English."""
        if self.over_budget:
            return Explanation(self.question, "Unknown", "Unknown", (self.warnings[0],), (), (), ())
        explanation = explain(self._prover.session.model.plan, self._question, self.certificate())
        return replace(explanation, reasons=(*self.messages.lines(), *explanation.reasons))

    def rules_applied(self) -> set[int]:
        """Return the numbers of the rules that its checked proof applies."""
        graph = self._prover.session.graph
        rules: set[int] = set()
        for number in graph.cone(self.conclusion().body["uses"]):
            step = graph[number]
            statements = step.body.get("statements", [step.body])
            rules.update(statement["rule"] for statement in statements if statement.get("rule"))
            rules.update(step.inline_rules)
        return rules

    def trace(self) -> tuple[ExplainedStep, ...]:
        """Return every step of the run that this question needed, in order, each passed by the checker."""
        order = self._session.trace()
        self._checked.catch_up(self.question, encode_query(self._question))
        return tuple(map(StepExplainer(self._checked.steps()), order))
