"""Write what the report says of the experiment on proofs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.lab.proofs import generator
from policy_studio.lab.proofs.experiment import ProofFindings
from policy_studio.lab.report.blocks import Block, Chart, Charts, Paragraph, ResultTable, SectionHeading, figure

_SYSTEMS: Final = {
    "reasoner": "Our reasoner",
    "lr_text": "LR-text",
    "lr_proof": "LR-proof",
    "lr_text_retrieval": "LR-text with retrieval",
    "majority": "Majority label",
}
# Retrieval answers as LR-text does.
_ANSWERING: Final = ("reasoner", "lr_text", "lr_proof", "majority")
# These are Luo's figures, in the order of `_beside_published`.
_PUBLISHED: Final = {
    generator.NAME: (0.440, 0.269, 1.000, 1.000, 0.507, 0.333, 0.444, 0.556, 0.667, 0.778, 0.889, 1.000),
    "proofwriter-balanced": (0.361, 0.314, 0.803, 0.825, 0.822, 0.494, 0.444, 0.544, 0.628, 0.692, 0.750, 0.803),
}
_METHOD: Final = (
    "After Luo, “Natural-Language Policy Reasoning with Proof Generation”. Each question is about a theory of facts "
    "and rules in English, and its label is True, False or Unknown. LR-text is logistic regression on the words of the "
    "theory and the question. With retrieval, it offers the four sentences nearest to the question as its proof. "
    "LR-proof is the same model on the words of our reasoner’s proof and the question."
)


def summary(findings: ProofFindings) -> Paragraph:
    ours, theirs = findings.systems["reasoner"], findings.systems["lr_text"]
    corrupted = [findings.corruption[name] for name in ("flipped", "randomised")]
    return Paragraph(
        f"On {findings.test:,} {findings.name} questions, our reasoner’s accuracy is {figure(ours.accuracy)} and a "
        f"classifier’s is {figure(theirs.accuracy)}. The reasoner says True or False wrongly "
        f"{ours.wrong_true_or_false:,} times, and the classifier {theirs.wrong_true_or_false:,} times. "
        f"The checker rejects {sum(found.rejected for found in corrupted):,} of "
        f"{sum(found.changed for found in corrupted):,} corrupted proofs, and accepts "
        f"{sum(found.accepted_with_wrong_answer for found in corrupted):,} with a wrong answer."
    )


def section(all_findings: Sequence[ProofFindings]) -> Iterator[Block]:
    yield from (SectionHeading("Answers with proofs"), Paragraph(_METHOD))
    for findings in all_findings:
        yield from (SectionHeading(f"Data: {findings.name}"), _data(findings), _systems(findings))
        yield from _depth_and_distractors(findings)
        yield _corruption(findings)
        if findings.name in _PUBLISHED:
            yield _beside_published(findings)


def _data(findings: ProofFindings) -> Paragraph:
    remarks = {
        "Training questions left out because their theory is also tested": findings.shared_with_test,
        "Test questions that the reasoner cannot read, which count as wrong": findings.refused,
        "Test questions whose label the file itself disputes, which are scored by that label": findings.disputed,
    }
    sizes = f"{findings.train:,} training questions and {findings.test:,} test questions."
    return Paragraph(" ".join([sizes, *(f"{remark}: {count:,}." for remark, count in remarks.items() if count)]))


def _systems(findings: ProofFindings) -> ResultTable:
    systems = [findings.systems[key] for key in _SYSTEMS]
    rows = {
        "Accuracy": [figure(found.accuracy) for found in systems],
        "Macro-F1": [figure(found.macro_f1) for found in systems],
        "Wrong True or False": [f"{found.wrong_true_or_false:,}" for found in systems],
        "Verifiable": [figure(found.verifiable) for found in systems],
        "… of its True and False": [figure(found.verifiable_true_or_false) for found in systems],
        "… of its Unknown": [figure(found.verifiable_unknown) for found in systems],
        "Correct and verifiable": [figure(found.correct_and_verifiable) for found in systems],
        "CPU ms a query": [f"{found.cpu_ms_a_query:.2f}" for found in systems],
    }
    return ResultTable(
        "The five systems",
        ["", *_SYSTEMS.values()],
        [[name, *cells] for name, cells in rows.items()],
        "An answer is verifiable if the sentences that it cites give that answer alone. An Unknown passes by citing "
        "nothing. The reasoner’s time takes in reading the theory, proving, checking and explaining.",
    )


def _depth_and_distractors(findings: ProofFindings) -> Iterator[Block]:
    by_depth = {_SYSTEMS[key]: findings.systems[key].accuracy_by_depth for key in _ANSWERING}
    distracted = {
        _SYSTEMS[key]: {count: systems[key].accuracy for count, systems in findings.distractors.items()}
        for key in _ANSWERING
    }
    retrieved = [figure(systems["lr_text_retrieval"].verifiable) for systems in findings.distractors.values()]
    depths = list(findings.systems["reasoner"].accuracy_by_depth)
    budgets = findings.accuracy_by_budget
    if depths:
        yield ResultTable("Accuracy by depth of proof", ["Depth", *map(str, depths)], _rows(by_depth))
    yield ResultTable(
        "Accuracy under a depth budget",
        ["Budget", *map(str, budgets)],
        _rows({_SYSTEMS["reasoner"]: budgets}),
        "An answer whose proof is deeper than the budget becomes Unknown, and never its opposite.",
    )
    yield ResultTable(
        "Accuracy among distractors",
        ["Facts added", *map(str, findings.distractors)],
        [*_rows(distracted), ["Retrieved proofs verifiable", *retrieved]],
    )
    charts = [Chart("Accuracy by depth", "Depth of proof", by_depth)] if depths else []
    yield Charts([*charts, Chart("Accuracy among distractors", "Facts added", distracted)])
    corruption = findings.corruption
    checked = max(findings.test - findings.refused, 1)
    verdicts = {
        "Share that the checker rejects": {name: found.rejected / checked for name, found in corruption.items()},
        "Share changed": {name: found.changed / checked for name, found in corruption.items()},
        "LR-proof accuracy": {name: found.lr_proof_accuracy for name, found in corruption.items()},
    }
    yield Charts(
        [
            Chart("Accuracy under a depth budget", "Budget", {_SYSTEMS["reasoner"]: budgets}),
            Chart("Corrupted proofs", "Proofs", verdicts),
        ]
    )


def _rows(series: dict[str, dict[int, float]]) -> list[list[str]]:
    return [[name, *map(figure, points.values())] for name, points in series.items()]


def _corruption(findings: ProofFindings) -> ResultTable:
    kinds = findings.corruption.values()
    return ResultTable(
        "Corrupted proofs",
        ["Proofs", *findings.corruption],
        [
            ["LR-proof accuracy", *(figure(found.lr_proof_accuracy) for found in kinds)],
            ["… on questions without “not”", *(figure(found.lr_proof_accuracy_affirmative) for found in kinds)],
            ["Proofs changed", *(f"{found.changed:,}" for found in kinds)],
            ["Rejected by the checker", *(f"{found.rejected:,}" for found in kinds)],
            ["Accepted with a wrong answer", *(f"{found.accepted_with_wrong_answer:,}" for found in kinds)],
        ],
        "A flipped proof argues alike for the opposite conclusion; an Unknown has none, and is not changed. "
        "A randomised proof is another question’s. The second row is trained and tested on those questions alone.",
    )


def _beside_published(findings: ProofFindings) -> ResultTable:
    ours = {
        "LR-text accuracy": findings.systems["lr_text"].accuracy,
        "Retrieved proofs verifiable": findings.systems["lr_text_retrieval"].verifiable,
        "Symbolic accuracy": findings.systems["reasoner"].accuracy,
        **{f"LR-proof accuracy, {name}": found.lr_proof_accuracy for name, found in findings.corruption.items()},
        **{f"Symbolic accuracy at budget {budget}": found for budget, found in findings.accuracy_by_budget.items()},
    }
    pairs = zip(ours.items(), _PUBLISHED[findings.name], strict=True)
    return ResultTable(
        "Beside the published figures",
        ["", "Measured", "Published"],
        [[name, figure(measured), figure(published)] for (name, measured), published in pairs],
        "This is not like for like: the generator is our own, and keeps the label out of a theory’s words."
        if findings.name == generator.NAME
        else "This is not like for like: the file has 171 of the paper’s 360 questions, and training differs.",
    )
