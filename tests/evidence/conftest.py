import pytest

from policy_studio import Policy
from policy_studio.evidence.options import ReadingOptions

VOCABULARY = """
Times are in Europe/Berlin.
An employee has a grade (a whole number, between 1 and 9) and a country (text).
An employee may or may not manage another employee.
A project is a kind of record.
An employee may or may not work on a project.

A claim has:
- a claimant (an employee)
- a category (one of "meal", "Hotel")
- an amount (money in USD, at least $0)
- a balance (money in EUR)
- a distance (a number of km)
- a score (a number)
- a share (a percentage)
- a spend date (a date)
- a filing time (a date and time)
- an approver (an employee, optional).
A claim may or may not be receipted.
A claim may or may not be waived.
A claim may or may not start in the EU.

The spend of an employee is the total amount of all claims where the claim's claimant is the employee.
The claim count of an employee is the number of claims where the claim's claimant is the employee.
An employee is lavish exactly when the employee's spend is more than $100.
A claim is signed exactly when the claim has an approver.
A claim is senior exactly when the claim's claimant's grade is at least 5.
Unless shown otherwise, a claim is not waived.

A business day is any day except a Saturday, a Sunday or a bank holiday.
2025-12-25 is a bank holiday.
The due date of a claim is 1 business day after the claim's spend date.

Decide whether a claim is signed.
"""


@pytest.fixture(scope="session")
def policy():
    return Policy.from_text(VOCABULARY)


class Loaded:
    def __init__(self, policy, data):
        self.policy, self.data = policy, data
        self.errors = [str(problem) for problem in data.problems if problem.severity == "error"]
        self.warnings = [str(problem) for problem in data.problems if problem.severity == "warning"]
        self.counts = [(table.accepted, table.refused) for table in data.tables]

    def record(self, name, kind="claim"):
        return self.data.evidence.records[kind][name]

    def cells(self, kind="claim"):
        """Each listed record's facts, by the field's name."""
        predicates = self.policy.read.book.predicates
        return {
            name: {
                predicates[fact.predicate].noun or fact.predicate.split(" ", 2)[2]: fact.outcome
                for fact in record.facts
            }
            for name, record in self.data.evidence.records[kind].items()
            if record.source
        }

    def answer(self, question):
        decision = self.policy.ask(question, self.data)
        assert decision.verification.valid
        return str(decision.answer)


@pytest.fixture
def load(policy, tmp_path):
    """Write files into a new folder, and read the folder."""

    def run(files, **options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Loaded(policy, policy.load_data(folder, ReadingOptions(**options)))

    return run
