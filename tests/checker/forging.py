"""Making certificates, and spoiling them so that only their logic is wrong."""

import hashlib
from copy import deepcopy

from policy_studio import Policy, verify
from policy_studio.logic.json_codec import encode_policy, encode_record

OWNERSHIP = """
A party may or may not be listed.
A holding has an owner (a party), a company (a party) and a stake (a percentage, between 0% and 100%).
The blocked share of a party is the total stake of all holdings
where the holding's company is the party and the holding's owner is blocked.
A party is blocked if the party is listed.
A party is blocked if the party's blocked share is at least 50%.
Otherwise a party is not blocked.
Decide whether a party is blocked.
"""


def certificate(text, question, data=None):
    """An honest certificate whose records withhold nothing, so that a forger may read any of their cells."""
    run = Policy.from_text(text).run(data)
    made, tables = run.ask(question).certificate(), run.session.evidence.records
    made["evidence"]["records"] = [encode_record(tables[it["kind"]][it["name"]]) for it in made["evidence"]["records"]]
    return made


def passed_off(honest, text):
    """A true proof under one policy, presented as a proof under another, with that one's text, hash and rules."""
    return deepcopy(honest) | {"policy": encode_policy(Policy.from_text(text).read.book)}


def with_text(honest, text):
    forged = deepcopy(honest)
    forged["policy"] |= {"text": text, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    return forged


def with_steps(honest, steps, answer, uses=None):
    """The steps are numbered in order, and the answer rests on the last."""
    forged = deepcopy(honest) | {"answer": answer}
    forged["steps"] = [{"uses": [], **step, "step": number} for number, step in enumerate(steps, 1)]
    forged["conclusion"]["uses"] = [len(steps)] if uses is None else uses
    return forged


def settled(outcomes, steps=(), order=(), uses=()):
    statements = [{"statement": list(cell), "outcome": outcome} for cell, outcome in outcomes.items()]
    readings = [{"steps": list(steps), "order": list(order)}]
    return {"kind": "settled", "statements": statements, "readings": readings, "uses": [*steps, *uses]}


def step_about(forged, predicate, kind=None):
    return next(
        step
        for step in reversed(forged["steps"])
        if predicate in (step.get("statements") or [step])[0]["statement"][0] and kind in (None, step["kind"])
    )


def assert_rejected(forged, step, because):
    """`step` is the first bad one, by itself or by its number; None where the fault lies outside the steps."""
    verification = verify(forged)
    assert not verification.valid
    assert because in verification.problems[0], verification.problems
    assert verification.bad_step == (step["step"] if isinstance(step, dict) else step)
