"""The lab's commands and their report."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from pypdf import PdfReader

from policy_studio.actions.offline.certificates import Verification
from policy_studio.cli import lab
from policy_studio.lab import running
from policy_studio.lab.cnf import experiment as cnf
from policy_studio.lab.cnf import labels
from policy_studio.lab.proofs import experiment as proofs


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setattr(running, "_QUICK_GENERATED", (18, 18))
    monkeypatch.setattr(proofs, "DISTRACTORS", (0, 10))
    monkeypatch.setattr(cnf, "QUICK", cnf.RunSize(100, 10, 2))
    monkeypatch.setattr(labels, "FORMULAS", labels.FORMULAS[:4])


@pytest.fixture
def without(monkeypatch):
    def hide(library):
        monkeypatch.setattr(lab, "find_spec", lambda name: name != library and find_spec(name))

    return hide


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def test_help_lists_the_lab_and_loads_none_of_it():
    command = [sys.executable, "-X", "importtime", "-m", "policy_studio", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "\n  lab " in done.stdout and "policy_studio.cli.lab" in done.stderr
    assert [name for name in ("policy_studio.lab", "sklearn", "matplotlib", "torch") if name in done.stderr] == []


def test_every_option_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "internals" / "lab.md").read_text(encoding="utf-8")
    options = [option.opts[0] for option in lab.lab_commands(running.run).params]
    assert len(options) == 7 and [option for option in options if f"`{option}" not in manual] == []


@pytest.mark.parametrize("arguments", [(), ("proofs",), ("cnf",)])
def test_without_the_extra_it_says_how_to_install_it(program, without, arguments):
    without("sklearn")
    Path("lab").mkdir()  # which is not a file to open in the window
    result = program("lab", *arguments, "--json")
    assert result.status == 2 and 'pip install ".[lab]"' in result.json["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("cnf", "--hidden", "8"), 'pip install ".[lab-network]"'),
        (("--quick", "proofs"), "Put the options after “proofs”"),
        (("proofs", "--test", "taken"), "both --train and --test"),
        (("proofs", "--quick", "--train", "absent", "--test", "absent"), "absent cannot be read"),
        (("cnf", "--out", "taken"), "cannot be written in taken: it is a file"),
    ],
)
def test_an_unusable_call_is_refused_before_anything_is_written(program, without, arguments, message):
    without("torch")
    Path("taken").touch()
    result = program("lab", *arguments)
    assert result.status == 2 and message in result.err
    assert [path.name for path in Path().iterdir()] == ["taken"]


@pytest.mark.parametrize("name", ["cnf.json", "cnf.pdf"])
def test_only_the_labs_own_files_are_replaced(program, without, name):
    without("torch")
    assert [program("lab", "cnf", "--quick", "--out", ".").status for _ in range(2)] == [0, 0]
    Path(name).write_text('{"mine": 1}')
    result = program("lab", "cnf", "--quick", "--out", ".")
    assert (result.status, "never overwritten" in result.err, Path(name).read_text()) == (2, True, '{"mine": 1}')


def test_both_experiments_make_one_report(program, without, theories):
    without("torch")
    train = theories(
        "train.jsonl",
        ("Gary is big.", ("Gary is big.", "True"), ("Gary is red.", "Unknown"), ("Gary is not big.", "False")),
    )
    test = theories(
        "#strong[mine] $.jsonl",
        ("Bob is big. Big people are kind.", ("Bob is kind.", "True"), ("Bob is not red.", "Unknown")),
        ("That guy Bob sure is usually nice.", ("Bob is nice.", "True")),
    )
    result = program("lab", "--quick", "--json", "--out", "a/b", "--train", train, "--test", test)
    assert (result.status, result.json["problems"]) == (0, [])
    assert json.loads(Path("a/b/lab.json").read_text(encoding="utf-8")) == result.json
    generated, own = result.json["proofs"]
    assert generated["systems"]["reasoner"]["correct_and_verifiable"] == 1
    assert list(generated["accuracy_by_budget"].values()) == pytest.approx([n / 9 for n in range(4, 10)])
    rejected = {name: (found["changed"], found["rejected"]) for name, found in generated["corruption"].items()}
    assert rejected == {"clean": (0, 0), "flipped": (12, 12), "randomised": (18, 18)}
    assert (own["refused"], own["systems"]["reasoner"]["accuracy"]) == (1, pytest.approx(2 / 3))
    assert result.json["cnf"]["labelling"]["training"]["confirmed_by_table"] == 80
    text = text_of(result.json["report"])
    for words in ("quick run", "Data: #strong[mine] $", "Symbolic accuracy 1.000 1.000", "No network was trained"):
        assert words in text


def test_a_checker_that_accepts_a_forgery_is_reported(program, monkeypatch):
    monkeypatch.setattr(proofs, "verify", lambda certificate: Verification())
    result = program("lab", "proofs", "--quick")
    assert result.status == 1 and "Problem: The checker accepted 12 flipped proofs" in result.out


def test_a_solver_that_disagrees_with_the_table_is_reported(program, without, monkeypatch):
    without("torch")
    monkeypatch.setattr(labels, "entails", lambda axioms, conjecture: True)
    result = program("lab", "cnf", "--quick")
    assert result.status == 1 and "disagree on 5 cases" in result.out and "count different theorems" in result.out


def test_networks_are_trained_and_reported(program):
    pytest.importorskip("torch", reason="needs PyTorch, which only the extra lab-network installs")
    result = program("lab", "cnf", "--quick", "--hidden", "16", "--hidden", "8", "--json")
    networks = result.json["cnf"]["networks"]
    assert [(found["hidden_units"], len(found["held_out_accuracy_by_epoch"])) for found in networks] == [
        (8, 2),
        (16, 2),
    ]
    assert list(networks[0]["tests"]) == list(result.json["cnf"]["labelling"])[1:]
    assert "Non-theorems that a network calls proved" in text_of(result.json["report"])
