"""The main reason for each decision of a partition.

A proof takes a thousand times as long as an answer. So rows whose reasons have the same words are grouped, one of each
group is put into words, and its reason is filled in with the names and figures of the others.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Final, NamedTuple, TypeAlias, assert_never

from policy_studio.explain.certificate_view import Voice
from policy_studio.explain.forms import MARK, Blank, Blanks, Template
from policy_studio.explain.missing_facts import unknown_reasons
from policy_studio.explain.steps import place_of
from policy_studio.explain.unproved import last_step, unproved_reason
from policy_studio.language.literals import name_text, value_text
from policy_studio.language.printer import English
from policy_studio.logic.answers import Answer
from policy_studio.logic.rules import asked_term
from policy_studio.logic.terms import DATE_KIND, Statement
from policy_studio.reasoner.proof.missing_facts import unknown_causes
from policy_studio.reasoner.semantics.truth import HOLDS, VALUE
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.grouping.cohort import Cohort, Unshared, Waiting
from policy_studio.runs.grouping.following import Atoms, Follower
from policy_studio.runs.grouping.grounds import GroundsFollower
from policy_studio.runs.grouping.rule_shapes import RuleShapes
from policy_studio.runs.grouping.term_columns import TermColumns
from policy_studio.runs.grouping.unknowns import UnknownFollower
from policy_studio.runs.partition import Cases
from policy_studio.runs.questions import OutcomeQuestions, Subject

# By the path of its group. A template holds no name or figure, so all the partitions of a run can share these.
Templates: TypeAlias = dict[Hashable, Template]

# Each proof about a larger table goes through its rows, and there is a group for each of them.
_MOST_PROVED_RULES: Final = 50


class _Case(NamedTuple):
    asked: OutcomeQuestions
    records: Sequence[tuple[str, str]]


class PartitionReasons:
    """Finds the reasons for the answers that the set reasoner gave in one partition."""

    def __init__(self, session: Session, prover: Callable[[], CheckedRun], templates: Templates) -> None:
        """`session` gave the answers. `prover` returns a run that proves on demand, from the checker's selections."""
        self._model = session.model
        self._prover = prover
        self._templates = templates
        self._shapes = RuleShapes(session.model.plan)
        self._unique = {name: name for names in session.book.names.values() for name in names}

    @cached_property
    def _checked(self) -> CheckedRun:
        return self._prover()

    @cached_property
    def _terms(self) -> TermColumns:
        return TermColumns(self._model, self._checked.session.model)

    def of(self, asked: OutcomeQuestions, cases: Cases, answers: Mapping[int, Answer]) -> dict[int, str]:
        """Return the reason for each of these answers to an outcome. The keys are positions among the subjects."""
        by_kind: dict[str, list[int]] = {}
        for row, answer in answers.items():
            by_kind.setdefault(answer.kind, []).append(row)
        reasons: dict[int, str] = {}
        for kind, alike in by_kind.items():
            pending = [Waiting(alike)]
            while pending:
                cohort = Cohort(pending.pop(), self._unique)
                first = list(zip(cases.group.kinds, cases.subjects[cohort.rows[0]], strict=True))
                texts = self._shared(_Case(asked, first), kind, cohort, cases.subjects)
                if texts is None:
                    about = (list(zip(cases.group.kinds, cases.subjects[row], strict=True)) for row in cohort.rows)
                    texts = [self._own(_Case(asked, records), kind) for records in about]
                reasons.update(zip(cohort.rows, texts, strict=True))
                pending += cohort.split_off
        return reasons

    def _own(self, case: _Case, kind: str) -> str:
        """Return one case's reason, from its own proof unless its answer is Unknown."""
        if kind == "Unknown":
            return self._unknown(case, English)
        return self._decision(case).reason_in(English)

    def _decision(self, case: _Case) -> CheckedDecision:
        return CheckedDecision(self._checked, case.asked.about(case.records))

    def _unknown(self, case: _Case, voice: Voice) -> str:
        context, query = self._checked.session.model, case.asked.query_about(case.records)
        self._model.renew_allowance()
        causes = unknown_causes(context, self._model.known, self._model.in_conflict, query, abridged=True)
        return " ".join(unknown_reasons(context, causes, voice))

    def _shared(self, case: _Case, kind: str, cohort: Cohort, subjects: Sequence[Subject]) -> Iterable[str] | None:
        """Narrow the cohort to one group and return its rows' reasons, or None if each needs its own."""
        if MARK in self._model.plan.book.text:
            return None
        outcome, scope = case.asked.outcome, {}
        term = asked_term(outcome.query)
        cohort.note((outcome.origin.start, case.asked.name, kind))
        with suppress(Unshared):
            for place, variable in enumerate(outcome.variables):
                names = [subjects[row][place] for row in cohort.rows]
                scope[variable] = cohort.bind(
                    list(map(date.fromisoformat, names)) if variable.kind == DATE_KIND else names
                )
            if kind == "Unknown":
                follower = UnknownFollower(cohort, self._terms, self._shapes)
                follower.follow(term, scope)
                return self._filled(follower, None, lambda: self._unknown_template(case, follower))
            grounds = GroundsFollower(cohort, self._terms, self._shapes)
            if (atoms := grounds.atoms(term, scope)) is None:
                return None
            want = grounds.truth(term, scope) if isinstance(term, Statement) else VALUE
            if kind == "Conflict":
                grounds.follow_conflict(atoms)
            else:
                grounds.follow_known(atoms, want)
            return self._filled(grounds, atoms, lambda: self._known_template(case, kind, grounds, atoms, want))
        return None

    # Putting the first row into words

    def _unknown_template(self, case: _Case, follower: Follower) -> Template | None:
        blanks = Blanks([column[0] for column in follower.cohort.columns], follower.figures(), {})
        return blanks.template(self._unknown(case, blanks.voice))

    def _known_template(
        self, case: _Case, kind: str, grounds: GroundsFollower, atoms: Atoms, want: int
    ) -> Template | None:
        """Return the template from the first row's checked proof, or from the model where a proof would not serve.

        In a loop, a proof says only as much as was known when it reached the row, which differs from row to row.
        """
        cohort, plan, atom = grounds.cohort, self._model.plan, next(grounds.each(atoms))
        claims = {number: grounds.first_figure(number) for number in grounds.claims}
        blanks = Blanks([column[0] for column in cohort.columns], grounds.figures(), claims)
        is_in_loop = atoms.key in self._shapes.in_loops
        is_long = len(plan.rules.get(atoms.key, ())) > _MOST_PROVED_RULES
        rule, scope, _ = grounds.instance or (None, {}, HOLDS)
        if kind != "Conflict" and grounds.takes_first and (is_in_loop or is_long):
            outcome = next(iter(claims.values()), want == HOLDS)
            step = last_step(atom, outcome, rule, cohort.example(scope), is_stated=grounds.is_stated)
            reason = unproved_reason(self._terms.keyed, self._model.known, step, grounds.opponents, blanks.voice)
        elif is_in_loop:
            return None
        else:
            decision = self._decision(case)
            if kind != "Conflict" and (rule and rule.number) not in self._last_rules(decision):
                return None
            reason = decision.reason_in(blanks.voice)
        source = place_of(self._model.facts, atom) if grounds.is_stated else ""
        template = blanks.template(reason, source, grounds.member_counts[0] if grounds.member_counts else 0)
        # A proof may show less than is known of a figure.
        shown = [
            (number, known) for number, known in blanks.worded if template and ("figure", number) in template.blanks
        ]
        return template if all(grounds.first_figure(number) == known for number, known in shown) else None

    def _last_rules(self, decision: CheckedDecision) -> set[int | None]:
        """Return the rules that the last steps of the decision's proof apply. None is a fact or the closed world."""
        steps = (self._checked.session.graph[number].body for number in decision.conclusion().body["uses"])
        entries = (entry for step in steps if step["kind"] != "settled" for entry in step.get("statements") or [step])
        return {entry.get("rule") for entry in entries}

    # Filling in

    def _filled(
        self, follower: Follower, atoms: Atoms | None, worded: Callable[[], Template | None]
    ) -> Iterable[str] | None:
        """Return the reasons of a cohort that has been followed to its end. Its path may have a template already."""
        path = tuple(follower.cohort.path)
        if (template := self._templates.get(path) or worded()) is None:
            return None
        self._templates[path] = template
        texts = {blank: self._texts(blank, follower, atoms) for blank in set(template.blanks)}
        return template.filled(texts, len(follower.cohort.rows))

    def _texts(self, blank: Blank, follower: Follower, atoms: Atoms | None) -> Sequence[str]:
        """Return what fills the blank in each row."""
        cohort = follower.cohort
        match blank.sort:
            case "name":
                column = cohort.columns[blank.number]
                return (
                    list(map(name_text, column))
                    if isinstance(column[0], str)
                    else [value_text(day, None) for day in column]
                )
            case "figure":
                return self._terms.texts(cohort, *follower.shown[blank.number])
            case "source":
                assert atoms is not None
                return [place_of(self._model.facts, atom) for atom in follower.each(atoms)]
            case "more":
                assert isinstance(follower, GroundsFollower)
                return [f"{size - blank.number:,}" for size in follower.member_counts]
            case _:
                assert_never(blank.sort)
