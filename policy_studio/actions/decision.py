"""One question with its answer. Its proof is built and checked when it is asked for."""

from __future__ import annotations

import os
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

from policy_studio.actions.offline.certificates import Verification, verify
from policy_studio.explain.certificate_view import Certified, Voice
from policy_studio.explain.explanation import Account, explain
from policy_studio.explain.missing_facts import doubt_reasons
from policy_studio.explain.model import ExplainedStep, Explanation
from policy_studio.explain.steps import StepExplainer
from policy_studio.language.printer import English
from policy_studio.logic import json_codec
from policy_studio.logic.answers import UNKNOWN_ANSWER
from policy_studio.logic.errors import CheckFailed, InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Question, Which
from policy_studio.reasoner.session import Conclusion, Session
from policy_studio.runs.checked_run import CheckedRun

if TYPE_CHECKING:
    from policy_studio.actions.notice import NoticeCase
    from policy_studio.actions.notice_drafts import WrittenNotice
    from policy_studio.analysis.advice.advice import Advice

_LONGEST_PROVED: Final = 2_000


class Decision:
    def __init__(
        self,
        session: Session,
        checked: CheckedRun,
        question: Question,
        *,
        max_depth: int | None = None,
        warnings: Sequence[str] = (),
        records: tuple[tuple[str, str], ...] = (),
        outcome: str = "",
    ) -> None:
        self._session = session
        self._checked = checked
        self._question = question
        self._answer = session.answer(question)
        self.question = question.text
        self.records = records  # for an outcome of a batch: the kind and name of what it is about
        self.outcome = outcome  # and which `Decide` it answers: "payable"
        self.warnings = list(warnings)
        self.over_budget = max_depth is not None and (self._depth or 0) > max_depth
        self.answer = UNKNOWN_ANSWER if self.over_budget else self._answer
        if self.over_budget:
            self.warnings.insert(
                0, f"The proof lies deeper than the depth budget of {max_depth}, so this trial is Unknown."
            )

    @property
    def is_long_list(self) -> bool:
        """It answers `Which` of so many records that proving the whole list, of each in or out, takes minutes."""
        query = self._question.query
        return isinstance(query, Which) and len(self._session.run.facts.names[query.variable.kind]) > _LONGEST_PROVED

    @cached_property
    def _depth(self) -> int | None:
        return self._session.depth(self._question, self._answer)

    @property
    def depth(self) -> int | None:
        """That of the shallowest proof. None for an Unknown."""
        return None if self.over_budget else self._depth

    @cached_property
    def missing(self) -> list[str]:
        """What would help settle an Unknown."""
        if self._answer.kind != "Unknown":
            return []
        from policy_studio.analysis.advice.missing import missing

        return missing(self._session, self._question, self.advice)

    def advice(self) -> Advice:
        """What would settle an Unknown, or change any other answer. The reasoner has confirmed each suggestion."""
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
        from policy_studio.actions.notice import NoticeCase

        _ = self.verification
        return NoticeCase(self._session, self._question, self.advice)

    def conclusion(self) -> Conclusion:
        """Its place in the run's proof graph, checked against all of the run's evidence. Raises CheckFailed."""
        return self._conclusion

    @cached_property
    def _conclusion(self) -> Conclusion:
        if self.over_budget:
            raise InputError("An answer that is cut off by a depth budget is a trial, and has no certificate.")
        found = self._session.conclude(self._question, self._answer)
        self._checked.catch_up(self.question, found.body["query"], found, self._answer.json)
        return found

    def _unchecked_certificate(self) -> Json:
        return self._session.certificate(self._question, self._answer, self.conclusion())

    @cached_property
    def verification(self) -> Verification:
        """The checker's verdict, which is always valid: otherwise this raises CheckFailed."""
        verification = verify(self._unchecked_certificate())
        if not verification.valid:
            raise CheckFailed(self.question, verification.problems[0])
        return verification

    def certificate(self) -> Json:
        """Plain JSON data that has passed the checker."""
        _ = self.verification
        certificate = self._unchecked_certificate()
        return certificate | {"conclusion": deepcopy(certificate["conclusion"])}

    def explanation(self) -> Explanation:
        if self.over_budget:
            return Explanation(self.question, "Unknown", "Unknown", (self.warnings[0],), (), (), ())
        return explain(self._session.run.plan, self._question, self.certificate())

    def reason(self) -> str:
        """The main reason, in one sentence. It is read from the run's checked proof, without cutting a certificate."""
        return self._reason

    @cached_property
    def _reason(self) -> str:
        if self.over_budget:
            return self.warnings[0]
        if self._answer.kind != "Unknown":
            return self.reason_in(English)
        self.conclusion()
        return " ".join(doubt_reasons(self._session.run, self._session.doubts(self._question)))

    def reason_in(self, voice: Voice) -> str:
        """For anything but an Unknown."""
        uses = self.conclusion().body["uses"]
        return Account(self._checked_steps(voice), self._question, self._answer.json, uses).reasons(1)[0]

    def rules_applied(self) -> set[int]:
        """The numbers of the rules that its checked proof applies."""
        graph = self._session.graph
        steps = [graph[number] for number in graph.cone(self.conclusion().body["uses"])]
        entries = (entry for step in steps for entry in step.body.get("statements", [step.body]))
        return {entry["rule"] for entry in entries if entry.get("rule")}.union(*(step.inline_rules for step in steps))

    def trace(self) -> tuple[ExplainedStep, ...]:
        """Every step of the run that this question needed, in order, each passed by the checker."""
        order = self._session.trace()
        self._checked.catch_up(self.question, json_codec.encode_query(self._question))
        return tuple(map(StepExplainer(self._checked_steps()), order))

    def _checked_steps(self, voice: Voice = English) -> Certified:
        return Certified(self._session.run, lambda number: self._session.graph[number].body, voice)

    def __repr__(self) -> str:
        return f"<Decision {self.question!r}: {self.answer}>"
