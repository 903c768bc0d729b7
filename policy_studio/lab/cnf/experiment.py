"""Label the cases, train networks of several sizes on them, and test each on shapes that it never saw."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from policy_studio.actions.lab import ProgressBars
from policy_studio.lab.cnf.formulas import Sequent
from policy_studio.lab.cnf.labels import Labelling, TheoremCount, label, theorem_counts
from policy_studio.lab.cnf.samples import FULL_SIZE, train_and_test, unseen
from policy_studio.lab.metering import Meter, Stopwatch

TRAINING: Final = "training"
HELD_OUT: Final = "held out"


class RunSize(NamedTuple):
    """The size of one run of the experiment."""

    samples: int
    unseen: int  # There are this many cases of each unseen shape.
    epochs: int


FULL: Final = RunSize(FULL_SIZE, 2_000, 20)
QUICK: Final = RunSize(4_000, 200, 3)


@dataclass(frozen=True, slots=True)
class NetworkScores:
    """How well a network did on one set of cases."""

    accuracy: float
    false_theorems: int
    missed_theorems: int
    shortest_false_theorem: str | None


@dataclass(frozen=True, slots=True)
class Trained:
    """The scores of one trained network."""

    hidden_units: int
    held_out_accuracy_by_epoch: list[float]
    tests: dict[str, NetworkScores]  # These are from after the last epoch.
    cpu_seconds: float


@dataclass(frozen=True, slots=True)
class EntailmentFindings:
    """The results of the experiment on entailment."""

    theorem_counts: list[TheoremCount]
    labelling: dict[str, Labelling]
    networks: list[Trained]


def examine(scale: RunSize, hidden_units: Sequence[int], bars: ProgressBars) -> Iterator[EntailmentFindings]:
    """Yield the findings so far: once the cases are labelled, and after each network. Only networks need PyTorch."""
    train, test = train_and_test(scale.samples)
    cases = {TRAINING: train, HELD_OUT: test} | unseen(scale.unseen)
    labels: dict[str, list[bool]] = {}
    labelling: dict[str, Labelling] = {}
    with bars("Labelling cases") as progress:
        meter = Meter(progress, sum(map(len, cases.values())))
        for name, listed in cases.items():
            labels[name], labelling[name] = label(listed, meter)
    counted = theorem_counts()
    yield EntailmentFindings(counted, labelling, [])
    networks = []
    for units in hidden_units:
        with bars(f"Training {units} hidden units") as progress:
            networks.append(_train(units, scale.epochs, cases, labels, Meter(progress, scale.epochs)))
        yield EntailmentFindings(counted, labelling, sorted(networks, key=lambda network: network.hidden_units))


def _train(
    units: int, epochs: int, cases: Mapping[str, list[Sequent]], labels: Mapping[str, list[bool]], meter: Meter
) -> Trained:
    from policy_studio.lab.cnf.network import Encoded, Network

    encoded = {name: Encoded(listed) for name, listed in cases.items()}
    network = Network(units)

    def test(name: str) -> NetworkScores:
        return compare(network.guesses(encoded[name]), labels[name], cases[name])

    curve = []
    with Stopwatch() as watch:
        for _ in meter.over(range(epochs)):
            network.train_epoch(encoded[TRAINING], labels[TRAINING])
            curve.append(test(HELD_OUT).accuracy)
    return Trained(units, curve, {name: test(name) for name in cases if name != TRAINING}, watch.seconds)


def compare(guesses: Sequence[bool], labels: Sequence[bool], cases: Sequence[Sequent]) -> NetworkScores:
    """Score a network's guesses against the labels."""
    wrong = [(guess, case) for guess, right, case in zip(guesses, labels, cases, strict=True) if guess != right]
    false_theorems = [str(case) for guess, case in wrong if guess]
    missed = len(wrong) - len(false_theorems)
    return NetworkScores(
        1 - len(wrong) / len(cases), len(false_theorems), missed, min(false_theorems, key=len, default=None)
    )
