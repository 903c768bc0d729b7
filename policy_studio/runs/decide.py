"""The one way to make a run's checked decisions.

The set reasoner answers each partition and the set checker confirms it. If the set checker declines any, the whole run
takes the fallback, and each decision is proved in steps. All of that is done before anything is logged.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, Generic, Literal

from policy_studio.audit.payloads import loads
from policy_studio.checker.batch.asked import Selections
from policy_studio.checker.batch.declined import Declined
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import encode_query
from policy_studio.logic.progress import Progress
from policy_studio.logic.records import Selection
from policy_studio.logic.rules import Question
from policy_studio.logic.terms import ALWAYS
from policy_studio.reasoner.sites import sites_of_question
from policy_studio.runs.blocks import Block
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.collation import Collation, in_blocks
from policy_studio.runs.deciding_in_sets import Task, decide_partition
from policy_studio.runs.decision import DecisionT, block_decisions
from policy_studio.runs.packed_members import no_selections
from policy_studio.runs.questions import OutcomeGroup, in_outcome_words, outcome_groups, ranged_kinds
from policy_studio.runs.record_entries import PackedRecords
from policy_studio.runs.run import BaseRun
from policy_studio.runs.selected_members import SelectedMembers
from policy_studio.runs.set_check import (
    add_selections,
    agrees,
    answer_to,
    checking,
    disagreement,
    set_checker,
)
from policy_studio.workers.executors import THIS_PROCESS, Executor


@dataclass(frozen=True)
class DecidedRun(Generic[DecisionT]):
    """A run's checked decisions, with all that its log is to hold."""

    records: PackedRecords
    proofs: Literal["sets", "steps"]
    checked: CheckedRun  # It proves any of the decisions.
    decision_class: type[DecisionT]
    selections: Selections | Sequence[Selection]  # The fallback has input selections.
    blocks: Callable[[], Iterable[Block]] = tuple  # of a run of outcomes
    asked: Sequence[DecisionT] = ()  # in a run of questions
    asked_entries: Sequence[Sequence[Any]] = ()  # the fields of their entries, from the question on

    def decisions(self, block: Block) -> Iterator[DecisionT]:
        """Return the block's decisions, each of which is made when it is reached."""
        return block_decisions(self.decision_class, self.checked, block)


def decide_run(
    run: BaseRun[DecisionT],
    executor: Executor = THIS_PROCESS,
    *,
    with_reasons: bool = False,
    progress: Progress | None = None,
    first_sources: Iterable[tuple[str, str]] = (),
) -> DecidedRun[DecisionT]:
    """Decide every outcome of every record. Raises CheckFailed if the checker rejects an answer.

    Say `with_reasons` if each decision will be asked for its reason, so that the executor can find those too.
    """
    _, planned = run.counts()
    groups = outcome_groups(run.policy.read)
    outcomes = [asked for group in groups for asked in group.outcomes]

    def report(done: int) -> None:
        if progress:
            progress(done, planned)

    with collector_paused():
        records = PackedRecords.pack(run.session, [asked.encoded for asked in outcomes], run.undecided, first_sources)
    try:
        if all(asked.outcome.among == ALWAYS for asked in outcomes):
            return _in_sets(run, records, groups, executor, report, with_reasons=with_reasons)
    except Declined:
        pass
    checked = CheckedRun(run.session)
    blocks = list(_proved_blocks(run, checked, report, with_reasons=with_reasons))
    selections = _input_selections(checked, [Question("", asked.outcome.query) for asked in outcomes])
    return DecidedRun(records, "steps", checked, run.decision_class, selections, lambda: blocks)


def _in_sets(
    run: BaseRun[DecisionT],
    records: PackedRecords,
    groups: Sequence[OutcomeGroup],
    executor: Executor,
    report: Callable[[int], None],
    *,
    with_reasons: bool,
) -> DecidedRun[DecisionT]:
    with checking("the run's outcomes"), collector_paused():
        partitions = records.split()
    templates: dict[Any, Any] | None = {} if with_reasons else None
    tasks = (Task(part, part.evidence(records.tables), records.of(part), templates) for part in partitions)
    collation, selections, done = Collation(), no_selections(), 0
    for decided in executor.map(decide_partition, tasks):
        add_selections(selections, decided.selections)
        for results in decided.results:
            collation.add(results)
            done += len(results.places) * len(groups[results.group].outcomes)
        report(done)
    source = SelectedMembers(selections, run.session.model.facts)
    # The test of an author's reason may range over records by itself, and the run has no selections for that.
    checked = CheckedRun(run.session, lambda it: run.selections_for(it) if sites_of_question(it) else source)
    return DecidedRun(records, "sets", checked, run.decision_class, selections, partial(_blocks, collation, groups))


def _blocks(collation: Collation, groups: Sequence[OutcomeGroup]) -> Iterator[Block]:
    for number, (subjects, *columns) in collation.blocks():
        kinds, outcomes = groups[number]
        count = len(outcomes)
        answers, texts, reasons = columns[:count], columns[count : 2 * count], columns[2 * count :]
        yield Block(outcomes, kinds, subjects, answers, reasons, texts)


def _proved_blocks(
    run: BaseRun[DecisionT], checked: CheckedRun, report: Callable[[int], None], *, with_reasons: bool
) -> Iterator[Block]:
    """Prove each decision in steps, have the step checker pass it, and yield the decisions in blocks."""
    done = 0
    for outcomes, cases in groupby(run.subjects().items(), key=lambda case: case[1]):
        all_records = [records for records, _ in cases]
        kinds = tuple(kind for kind, _ in all_records[0])
        for some in in_blocks(all_records):
            answers: list[list[Answer]] = [[] for _ in outcomes]
            reasons: list[list[str]] = [[] for _ in outcomes]
            for records in some:
                for index, asked in enumerate(outcomes):
                    decision = run.decision_class(checked, asked.about(records))
                    decision.conclusion()
                    answers[index].append(decision.answer)
                    if with_reasons:
                        reasons[index].append(decision.reason())
                done += len(outcomes)
                report(done)
            subjects = [tuple(name for _, name in records) for records in some]
            texts = [list(map(str, column)) for column in answers]
            yield Block(outcomes, kinds, subjects, answers, reasons if with_reasons else (), texts)


def _input_selections(checked: CheckedRun, questions: Sequence[Question]) -> list[Selection]:
    """Return the selections that the proofs cite, and that of each whole kind which the questions range over."""
    session = checked.session
    cited = [selection for selection in session.graph.selections if isinstance(selection, Selection)]
    kinds = sorted(ranged_kinds(session.model.plan, questions) & session.evidence.records.keys())
    whole = [session.model.facts.select(kind, ()) for kind in kinds]
    return cited + [selection for selection in whole if selection not in cited]


def decide_questions(
    run: BaseRun[DecisionT], texts: Sequence[str], first_sources: Iterable[tuple[str, str]] = ()
) -> DecidedRun[DecisionT]:
    """Decide these questions, in one partition. Raises CheckFailed if the checker rejects an answer."""
    typed = list(map(run.parse, texts))
    asked = list(map(run.ask, typed))
    worded = [in_outcome_words(run.policy.read, question) for question in typed]
    questions = [question for question, _ in worded]
    entries = [
        (question.text, decision.answer.json, None, "", about)
        for (question, about), decision in zip(worded, asked, strict=True)
    ]
    with collector_paused():
        records = PackedRecords.pack(run.session, list(map(encode_query, questions)), run.undecided, first_sources)
    decided = partial(DecidedRun, records, decision_class=run.decision_class, asked=asked, asked_entries=entries)
    try:
        selections = _confirmed(records, questions, [decision.answer for decision in asked])
    except Declined:
        checked = CheckedRun(run.session)
        for question in questions:
            run.decision_class(checked, question).conclusion()
        return decided(proofs="steps", checked=checked, selections=_input_selections(checked, questions))
    return decided(proofs="sets", checked=run.checked, selections=selections)


def _confirmed(records: PackedRecords, questions: Sequence[Question], answers: Sequence[Answer]) -> Selections:
    """Have the set checker confirm the answers, and return the selections that it asks."""
    (whole,) = records.whole()
    with checking(questions[0].text), collector_paused():
        checker = set_checker(whole, loads(records.of(whole)))
        for question, answer in zip(questions, answers, strict=True):
            checked = answer_to(checker, question)
            if not agrees(records.setting.policy.book, question.query, answer.json, checked):
                raise CheckFailed(question.text, disagreement(answer.json, checked))
        return checker.selections()
