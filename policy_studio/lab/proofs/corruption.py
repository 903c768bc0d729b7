"""Make proofs wrong on purpose. The English, which a classifier reads, and the certificate are changed alike."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from random import Random
from typing import Any, Final

from policy_studio.lab.proofs.reasoning import Proof

SEED: Final = 42
_OTHER_ANSWER: Final = {"True": "False", "False": "True"}


def flipped(proof: Proof) -> Proof:
    """Return the same argument for the opposite conclusion. An Unknown has no opposite, and stays as it is."""
    if proof.certificate is None or proof.answer not in _OTHER_ANSWER:
        return proof
    certificate = deepcopy(proof.certificate)
    certificate["answer"] = _OTHER_ANSWER[proof.answer]
    # The steps must tell the same lie as the answer, or the checker would only have to compare the two.
    asked = _statement_asked(certificate["conclusion"]["query"]["whether"])
    for step in certificate["steps"]:
        for entry in step.get("statements", [step]):
            if entry["statement"] == asked and isinstance(entry.get("outcome"), bool):
                entry["outcome"] = not entry["outcome"]
    return replace(
        proof,
        answer=certificate["answer"],
        certificate=certificate,
        conclusion=proof.opposite,
        opposite=proof.conclusion,
    )


def _statement_asked(condition: list[Any]) -> list[object]:
    """Return the statement that a certificate's query asks about, or an empty list if it is no single one."""
    if condition[0] == "not":
        condition = condition[1]
    form, *parts = condition
    if form != "holds":
        return []
    predicate, *arguments = parts
    return [predicate, *(argument[1] for argument in arguments)]


def randomised(proofs: Sequence[Proof]) -> list[Proof]:
    """Give each question the steps and the answer of another, drawn at random."""
    random = Random(SEED)
    donors = [proof for proof in proofs if proof.certificate]
    if len(donors) < 2:
        return list(proofs)
    return [_grafted(next(donor for donor in random.sample(donors, 2) if donor is not own), own) for own in proofs]


def _grafted(donor: Proof, own: Proof) -> Proof:
    if own.certificate is None or donor.certificate is None:
        return own
    taken = {name: donor.certificate[name] for name in ("steps", "answer")}
    conclusion = own.certificate["conclusion"] | {"uses": donor.certificate["conclusion"]["uses"]}
    return replace(donor, certificate=own.certificate | taken | {"conclusion": conclusion})
