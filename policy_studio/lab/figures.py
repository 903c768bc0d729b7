"""Define a run's results, and write them as JSON. Each field is named here, since each must keep working."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from policy_studio.lab.cnf import experiment as cnf
from policy_studio.lab.proofs import experiment as proofs
from policy_studio.lab.proofs.measures import Scores
from policy_studio.logic.json_codec import Json


@dataclass(frozen=True, slots=True)
class Results:
    """All that a run of the lab has found so far."""

    quick: bool
    versions: dict[str, str]
    cpu_seconds: float
    proofs: list[proofs.ProofFindings]
    cnf: cnf.EntailmentFindings | None
    notes: list[str]
    problems: list[str]  # These are faults of the product that the experiments found.


def results_json(results: Results, report: Path) -> Json:
    return {
        "quick": results.quick,
        "versions": results.versions,
        "cpu_seconds": results.cpu_seconds,
        "proofs": list(map(_data_set, results.proofs)),
        "cnf": _entailment(results.cnf) if results.cnf else None,
        "notes": results.notes,
        "problems": results.problems,
        "report": str(report),
    }


def _data_set(findings: proofs.ProofFindings) -> Json:
    return {
        "name": findings.name,
        "train": findings.train,
        "test": findings.test,
        "shared_with_test": findings.shared_with_test,
        "disputed": findings.disputed,
        "refused": findings.refused,
        "systems": _systems(findings.systems),
        "accuracy_by_budget": findings.accuracy_by_budget,
        "distractors": {count: _systems(systems) for count, systems in findings.distractors.items()},
        "corruption": {
            name: {
                "lr_proof_accuracy": found.lr_proof_accuracy,
                "lr_proof_accuracy_affirmative": found.lr_proof_accuracy_affirmative,
                "changed": found.changed,
                "rejected": found.rejected,
                "accepted_with_wrong_answer": found.accepted_with_wrong_answer,
            }
            for name, found in findings.corruption.items()
        },
    }


def _systems(systems: Mapping[str, Scores]) -> Json:
    return {
        name: {
            "accuracy": scores.accuracy,
            "macro_f1": scores.macro_f1,
            "accuracy_by_depth": scores.accuracy_by_depth,
            "wrong_true_or_false": scores.wrong_true_or_false,
            "verifiable": scores.verifiable,
            "verifiable_true_or_false": scores.verifiable_true_or_false,
            "verifiable_unknown": scores.verifiable_unknown,
            "correct_and_verifiable": scores.correct_and_verifiable,
            "cpu_ms_a_query": scores.cpu_ms_a_query,
        }
        for name, scores in systems.items()
    }


def _entailment(findings: cnf.EntailmentFindings) -> Json:
    return {
        "census": [
            {
                "axioms": row.axioms,
                "cases": row.cases,
                "theorems_by_solver": row.theorems_by_solver,
                "theorems_by_table": row.theorems_by_table,
            }
            for row in findings.theorem_counts
        ],
        "labelling": {
            name: {
                "cases": labelled.cases,
                "theorems": labelled.theorems,
                "confirmed_by_table": labelled.confirmed_by_table,
                "cpu_seconds": labelled.cpu_seconds,
            }
            for name, labelled in findings.labelling.items()
        },
        "networks": list(map(_network, findings.networks)),
    }


def _network(network: cnf.Trained) -> Json:
    return {
        "hidden_units": network.hidden_units,
        "held_out_accuracy_by_epoch": network.held_out_accuracy_by_epoch,
        "tests": {
            name: {
                "accuracy": guessing.accuracy,
                "false_theorems": guessing.false_theorems,
                "missed_theorems": guessing.missed_theorems,
                "shortest_false_theorem": guessing.shortest_false_theorem,
            }
            for name, guessing in network.tests.items()
        },
        "cpu_seconds": network.cpu_seconds,
    }
