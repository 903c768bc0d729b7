"""Running a policy's examples and a file of expected answers, and seeing which rules they exercise."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from policy_studio.actions.decision import Decision
from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.actions.spreadsheets.outside_decisions import OutsideDecisions, agree
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import DataPaths
from policy_studio.evidence.record_builder import example_evidence
from policy_studio.language.literals import value_text
from policy_studio.language.printer import English
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Example, Expectation, Question, Rulebook, What, Whether
from policy_studio.logic.terms import Comparison, Not, Read


@dataclass(frozen=True, slots=True)
class TestResult:
    """The result of one `Expect` sentence, or of one row of a file of expected answers."""

    title: str  # the example's heading, or the file's name
    line: int  # of the `Expect` sentence, or the file's row
    text: str
    passed: bool
    found: str = ""  # what came instead, and why


@dataclass(frozen=True, slots=True)
class RuleUse:
    """A sentence of the policy, or a row of a table in it, and whether a test exercises it."""

    line: int
    label: str
    text: str
    exercised: bool  # some proof applies it


@dataclass(frozen=True, slots=True)
class TestReport:
    """The results of a policy's tests, and the coverage of its rules."""

    results: tuple[TestResult, ...]
    rules: tuple[RuleUse, ...]

    @property
    def passed(self) -> int:
        return sum(result.passed for result in self.results)

    @property
    def failed(self) -> int:
        return len(self.results) - self.passed

    @property
    def unexercised(self) -> list[RuleUse]:
        return [rule for rule in self.rules if not rule.exercised]

    @property
    def exercised(self) -> int:
        """The number of rules that some proof applies."""
        return len(self.rules) - len(self.unexercised)


def run_examples(
    policy: Policy, expected: Path | None = None, data: DataLike = None, as_of: Moment = None
) -> TestReport:
    """Run the policy's examples and the file of expected answers, if one is given. Every answer is checked.

    `data` and `as_of` are for that file, since an example has its own. If a command line names no data, the folder
    `data` beside the file is used.
    """
    book, applied = policy.read.book, set[int]()
    results = [result for example in book.examples for result in _run_example(policy, example, applied)]
    if expected is not None:
        if isinstance(data, DataPaths) and not data and (expected.parent / "data").is_dir():
            data = DataPaths([expected.parent / "data"], data.options)
        results += _run_file(policy, expected, data, as_of, applied)
    return TestReport(tuple(results), tuple(_rule_uses(book, applied)))


def _run_example(policy: Policy, example: Example, applied: set[int]) -> Iterator[TestResult]:
    """Yield the result of each expectation, and add the numbers of the rules that were applied to `applied`."""
    # Without `Today is …` the clock is unknown, so that an example does not pass today and fail tomorrow.
    run = PolicyRun(policy, Data(example_evidence(policy.read.book, example)), example.now)
    for expectation in example.expectations:
        origin = expectation.origin
        try:
            decision = run.ask(expectation.question)
        except InputError as error:
            yield TestResult(example.title, origin.line, origin.text, False, str(error))
            continue
        applied |= decision.rules_applied()
        passed = decision.answer.kind == expectation.expected
        yield TestResult(
            example.title, origin.line, origin.text, passed, "" if passed else _instead(run, expectation, decision)
        )


def _instead(run: PolicyRun, expectation: Expectation, decision: Decision) -> str:
    """Say what was found instead. For `the excess of C1 is $15`, the figure that it has is more use than False."""
    query = expectation.question.query
    test = query.condition if isinstance(query, Whether) else None
    test = test.condition if isinstance(test, Not) else test
    if isinstance(test, Comparison) and isinstance(value := test.arguments[0], Read):
        english = English(run.policy.read.book.predicates, quoting=True)
        decision = run.ask(Question(english.question(What(value)), What(value)))
        if decision.answer.kind == "value":
            return f"It is {value_text(decision.answer.value, english.type_of(value))}. {decision.reason()}"
    return f"It is {decision.explanation().answer}. {decision.reason()}"


def _run_file(policy: Policy, path: Path, data: DataLike, as_of: Moment, applied: set[int]) -> Iterator[TestResult]:
    """Yield the result of each row, and add the numbers of the rules that were applied to `applied`."""
    table = OutsideDecisions(path, policy.read.book, data)
    if broken := next((row for row in table.decisions if row.fault), None):
        raise InputError(f"{path}, row {broken.row}: {broken.fault}")
    loaded, runs = policy.load_data(data), dict[str, PolicyRun]()
    for row in table.decisions:
        text = f"{row.question} {str(row.answer).strip()}"
        try:
            moment = table.moment(row)
            if moment not in runs:
                runs[moment] = policy.run(loaded, moment or as_of, [other.question for other in table.decisions])
            question = runs[moment].parse(row.question)
            decision = runs[moment].ask(question)
            passed = agree(table.answer(row, question.query), decision.answer)
        except InputError as error:
            yield TestResult(path.name, row.row, text, False, str(error))
            continue
        applied |= decision.rules_applied()
        found = "" if passed else f"It is {decision.answer}. {decision.reason()}"
        yield TestResult(path.name, row.row, text, passed, found)


def _rule_uses(book: Rulebook, applied: set[int]) -> Iterator[RuleUse]:
    """Yield each sentence and table row that states rules. It is exercised if one of its rules was applied."""
    parts: dict[tuple[int, int], list[int]] = {}  # One sentence may give the rules of several predicates.
    for rule in book.rules:
        if rule.sentence > 0:
            parts.setdefault((rule.origin.start, rule.row_line), []).append(rule.number)
    lines = book.text.split("\n")
    for numbers in parts.values():
        rule = book.rules[numbers[0] - 1]
        row = lines[rule.row_line - 1] if 0 < rule.row_line <= len(lines) else ""
        text = " ".join((row or rule.origin.text).split())
        yield RuleUse(rule.row_line or rule.origin.line, rule.origin.label, text, not applied.isdisjoint(numbers))
