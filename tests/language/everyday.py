"""A vocabulary for the tests of the everyday forms, and what a sentence over it means."""

from policy_studio.language.compiler import compile_policy
from policy_studio.language.editing.meanings import meaning_of

TRIPS = """\
An employee has a department (one of "Sales", "IT", "Finance"), a job title (one of "Intern", "Manager", "Director"),
a grade (a whole number), a start date (a date), a salary (money in EUR) and a manager (an employee, optional).
An employee may or may not be on probation.
A hotel has a country (text) and a star rating (a whole number, between 1 and 5).
A hotel may or may not be approved.
A trip has a traveller (an employee), a hotel (a hotel, optional), a cost (money in EUR),
a travel class (one of "Economy", "Business", "First"), a booking date (a date), a departure date (a date),
an approver (an employee, optional), a status (one of "Draft", "Cancelled", "Completed"),
a number of nights (a whole number), a refund date (a date, optional) and a discount (a percentage).
A trip may or may not be international. A trip may or may not be insured.
"""


def meaning(sentences, vocabulary=TRIPS):
    compiled = compile_policy(vocabulary + sentences)
    assert compiled.book, [str(problem) for problem in compiled.problems if problem.severity == "error"]
    return meaning_of(compiled.book.rules)


def is_strict(sentences, vocabulary=TRIPS):
    return not compile_policy(vocabulary + sentences).source.everyday
