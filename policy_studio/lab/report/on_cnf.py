"""Write what the report says of the experiment on entailment."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from policy_studio.lab.cnf.experiment import HELD_OUT, TRAINING, EntailmentFindings, Trained
from policy_studio.lab.report.blocks import Block, Chart, Charts, Paragraph, ResultTable, SectionHeading, figure

_METHOD: Final = (
    "After Marchiafava and Sen, “Towards Determining How Deep Neural Models Learn to Reason”. Over a and b there are "
    "20 clauses and 420 formulas. A case asks whether one or two such axioms entail a conjecture. The solver that "
    "proves guarantees labels each case, and a truth table confirms the label. A one-layer recurrent network learns "
    "from those labels, and is then tested on cases of shapes that it never saw."
)
_SOLVER: Final = "Solver"


def summary(findings: EntailmentFindings) -> Paragraph:
    labelled = findings.labelling.values()
    text = (
        f"Of {sum(found.cases for found in labelled):,} questions of entailment, the solver answers "
        f"{sum(found.confirmed_by_table for found in labelled):,} as the truth table does."
    )
    if findings.networks:
        best = _best(findings)
        worst = min((name for name in best.tests if name != HELD_OUT), key=lambda name: best.tests[name].accuracy)
        text += (
            f" The best network, of {best.hidden_units} units, has an accuracy of "
            f"{figure(best.tests[HELD_OUT].accuracy)} on cases like those that it learned from, and "
            f"{figure(best.tests[worst].accuracy)} with {worst}. Over all its tests it calls "
            f"{sum(found.false_theorems for found in best.tests.values()):,} non-theorems proved."
        )
    return Paragraph(text)


def section(findings: EntailmentFindings) -> Iterator[Block]:
    yield from (SectionHeading("Entailment: a network and a solver"), Paragraph(_METHOD))
    yield ResultTable(
        "Theorems among all cases",
        ["Axioms", "Cases", "By the solver", "By truth table"],
        [
            [f"{count:,}" for count in (row.axioms, row.cases, row.theorems_by_solver, row.theorems_by_table)]
            for row in findings.theorem_counts
        ],
        "Formulas that entail each other are counted through one of them. The paper’s 114,608 theorems are a sample.",
    )
    yield ResultTable(
        "The solver’s labels",
        ["Set", "Cases", "Theorems", "Confirmed by table", "CPU ms a case"],
        [
            [
                name,
                *(f"{count:,}" for count in (found.cases, found.theorems, found.confirmed_by_table)),
                f"{1_000 * found.cpu_seconds / found.cases:.2f}",
            ]
            for name, found in findings.labelling.items()
        ],
    )
    if findings.networks:
        yield from _networks(findings)


def _best(findings: EntailmentFindings) -> Trained:
    return max(findings.networks, key=lambda network: network.tests[HELD_OUT].accuracy)


def _networks(findings: EntailmentFindings) -> Iterator[Block]:
    networks = {f"{found.hidden_units} units": found for found in findings.networks}
    solver = {
        name: found.confirmed_by_table / found.cases for name, found in findings.labelling.items() if name != TRAINING
    }
    best, epochs = _best(findings), len(findings.networks[0].held_out_accuracy_by_epoch)
    yield ResultTable(
        f"Training for {epochs} epochs",
        ["Network", "Held-out accuracy", "At its best epoch", "CPU seconds"],
        [
            [
                name,
                figure(found.tests[HELD_OUT].accuracy, 4),
                figure(max(found.held_out_accuracy_by_epoch), 4),
                f"{found.cpu_seconds:,.0f}",
            ]
            for name, found in networks.items()
        ],
        "The published best is 0.994. The best epoch is picked on the held-out cases themselves, which flatters it. "
        "Every other figure is from the last epoch.",
    )
    yield ResultTable(
        "Accuracy on each shape of case",
        ["Set", _SOLVER, *networks],
        [
            [name, figure(proportion), *(figure(found.tests[name].accuracy) for found in networks.values())]
            for name, proportion in solver.items()
        ],
        "Every set is balanced or nearly so: a coin scores 0.5.",
    )
    examples = filter(None, (found.shortest_false_theorem for found in best.tests.values()))
    example = min(examples, key=len, default=None)
    yield ResultTable(
        "Non-theorems that a network calls proved",
        ["Set", *networks],
        [[name, *(f"{found.tests[name].false_theorems:,}" for found in networks.values())] for name in solver],
        f"The shortest for {best.hidden_units} units: {example}" if example else "",
    )
    curves = {name: dict(enumerate(found.held_out_accuracy_by_epoch, 1)) for name, found in networks.items()}
    shapes = {name: {shape: test.accuracy for shape, test in found.tests.items()} for name, found in networks.items()}
    yield Charts([Chart("Accuracy on each shape of case", "", {_SOLVER: solver} | shapes)])
    yield Charts(
        [
            Chart(
                "Held-out accuracy while training",
                "Epoch",
                {_SOLVER: dict.fromkeys(range(1, epochs + 1), solver[HELD_OUT])} | curves,
            )
        ]
    )
