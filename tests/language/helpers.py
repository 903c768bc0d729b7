from policy_studio import Policy
from policy_studio.language.compiler import compile_policy

CLOSED = " Whatever cannot be shown is false."

VOCABULARY = """\
An employee has a grade (a whole number, between 1 and 9), a country (text), a date of birth (a date)
and a manager (an employee, optional).
An employee may or may not manage another employee.
An employee may or may not be under investigation.
A claim has:
- a claimant (an employee)
- an amount (money in USD, at least $0)
- a category (one of "meal", "hotel", "travel")
- a spend date (a date)
- a filing time (a date and time)
- a distance (a number of km)
- a rate (a percentage)
- a final APR (a percentage)
- a research and development spend (money in USD)
- a term (a whole number)
- an approver (an employee, optional).
A claim may or may not be receipted.
A claim may or may not have a stamp.
A line of credit has a limit (money in EUR) and a holder (an employee).
A business day is any day except a Saturday, a Sunday or a bank holiday.
2026-12-25 is a bank holiday.
"""


def answer(text, question, **options):
    """The answer, once its certificate has passed the checker and has been explained."""
    decision = Policy.from_text(text).ask(question, **options)
    assert decision.explanation().reasons
    return str(decision.answer)


def problems(text, severity="error"):
    return [problem for problem in compile_policy(text).problems if problem.severity == severity]


def only_problem(text, severity="error"):
    """The words that it points at, and its message."""
    (problem,) = problems(text, severity)
    return text[problem.start : problem.end], problem.message


def replacement(problem):
    """What its first fix puts in the text, if it has one."""
    return problem.fixes[0].edits[0].text if problem.fixes else None
