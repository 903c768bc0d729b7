"""Putting a generated case to the product."""

import hashlib
import json
import os
from datetime import date
from itertools import islice

from policy_studio import Policy, PolicyError
from policy_studio.evidence.model import Data
from policy_studio.logic.records import Evidence, Fact, Record, Source
from policy_studio.logic.values import Text
from tests.properties.declared_policies import declared_case
from tests.properties.plain_policies import plain_case

# `SEEDS=1000-5000 pytest tests/properties` runs those seeds in place of the usual few.
FIRST, _, LAST = os.environ.get("SEEDS", "").partition("-")
ROW = Source("records.csv", "row", 2)
# A random rule may presume what it depends on, which the language refuses.
EXPECTED_REFUSALS = ("could defeat itself",)


def seeds(usual):
    return range(int(FIRST), int(LAST)) if LAST else range(usual)


def policy_of(case):
    try:
        return Policy.from_text(case.text)
    except PolicyError as error:
        messages = [f"{p.line}: {p.message}" for p in error.problems if p.severity == "error"]
        unexpected = [message for message in messages if not any(part in message for part in EXPECTED_REFUSALS)]
        assert not unexpected, f"{unexpected}\n{case.text}"
        return None


def generated(generator, usual):
    """Each seed with its case and its policy."""
    cases = ((seed, generator(seed)) for seed in seeds(10 * usual))
    read = ((seed, case, policy_of(case)) for seed, case in cases)
    return islice((found for found in read if found[2]), None if LAST else usual)


def run_of(policy, case):
    if policy.read.book.plain:
        return policy.run()
    return policy.run(Data(evidence_of(policy.read.book, case)), date.fromordinal(case.today))


def evidence_of(book, case):
    keys = {
        name: next(key for key, found in book.predicates.items() if found.is_input and f" {name} " in f"{key} ")
        for name, predicate in case.predicates.items()
        if predicate.declared
    }

    def converted(name, outcome):
        convert = {"date": date.fromordinal, "text": Text}.get(case.predicates[name].sort)
        return convert(outcome) if convert and outcome is not None else outcome

    def record(kind, subject):
        own = [(name, row, outcomes) for (name, row), outcomes in case.facts.items() if row[0] == subject]
        facts = tuple(Fact(keys[name], row, converted(name, one), ROW) for name, row, all_ in own for one in all_)
        unreadable = frozenset(keys[name] for name, of in case.unreadable if of == subject)
        complete = frozenset(keys[name] for name in case.complete_relations if kind == "party") - unreadable
        doubtful = subject in case.doubtful
        return Record(kind, subject, facts, ROW, complete, unreadable, doubtful or bool(unreadable), doubtful)

    records = {kind: {name: record(kind, name) for name in names} for kind, names in case.records.items()}
    return Evidence(records, frozenset(case.records.keys() - case.incomplete))


def answer_of(decision):
    """In the naive evaluator's form."""
    answer = decision.answer
    if answer.kind == "value":
        return "value", answer.value.toordinal() if isinstance(answer.value, date) else answer.value
    return sorted(answer.names) if answer.kind == "names" else answer.kind


def answers_of(policy, case):
    run = run_of(policy, case)
    return {question: answer_of(run.ask(question)) for question in case.questions}


def fingerprint():
    """A hash of the certificates of some generated cases."""
    digest = hashlib.sha256()
    for _, case, policy in (*generated(plain_case, 3), *generated(declared_case, 1)):
        run = run_of(policy, case)
        digest.update(json.dumps([run.ask(question).certificate() for question in case.questions]).encode())
    return digest.hexdigest()
