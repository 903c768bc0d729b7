"""What scripts rely on, as `released_interface.toml` lists it. More may come, but nothing may go or change."""

import inspect
import json
import re
import shlex
import tomllib
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

import policy_studio
from policy_studio.cli import lab, replay
from policy_studio.cli.program import program
from policy_studio.lab import running
from policy_studio.lab.cnf import experiment as cnf
from policy_studio.lab.cnf import labels
from policy_studio.lab.proofs import experiment as proofs
from policy_studio.runs.verify.replay import Mismatch, Replay
from tests.support import command

RELEASED = tomllib.loads(Path(__file__).with_name("released_interface.toml").read_text(encoding="utf-8"))
TYPES = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
    type(None): "null",
}
# Their keys come from the data, so each is written `*`.
KEYED = {
    "disclosed",
    "moves",
    "versions",
    "systems",
    "distractors",
    "distractors.*",
    "corruption",
    "labelling",
    "tests",
}
KEYED |= {"accuracy_by_budget", "accuracy_by_depth"}
# The tests of the formats cover these.
OPAQUE = {"certificate", "receipt"}

POLICY = """A claim has an amount (a number).
[Small] A claim is small if the claim's amount is less than 5.
A claim is not small if the claim's amount is more than 3.
Decide whether a claim is small.
Guarantee that a claim is small if the claim's amount is less than 1.

## Example: a small one
C9's amount is 1. Expect that C9 is small.
"""
DATES = """A claim has a start (a date). The end of a claim is 9 days after the claim's start.
A claim is late if today is after the claim's start. Decide whether a claim is late.
"""
SOUND = POLICY.replace("more than 3", "at least 5")
FILES = {
    "clash.policy": DATES + POLICY,
    "always.policy": POLICY.replace("is not small", "is small"),
    "sound.policy": SOUND,
    "wider.policy": SOUND.replace("5", "9"),
    "odd.policy": "Oak is usually screened.",
    "claims.csv": "claim,amount\nC1,1\nC2,7\nC3,lots\nC4,\n",
    "made.csv": "question,answer,cited\nIs C1 small?,True,Tiny\nIs C1 smal?,True,\nWhich claims are small?,C1,Small\n",
}
CALLS = """
demo --no-window
lint odd.policy
lint absent.policy
ask odd.policy "Is Oak screened?"
ask sound.policy "Is C2 small?" --data claims.csv --advice --trace
ask always.policy "Is C4 small?" --data claims.csv
ask sound.policy "Which claims are small?" --data claims.csv --certificate list.json
test sound.policy
review sound.policy made.csv --data claims.csv
analyze clash.policy
decide sound.policy --data claims.csv --log log
log submit log wider.policy
log approve log sound.policy --meaning Fit --actor Ben
decide sound.policy --data claims.csv --log log --as-of 2026-03-10 --ask "Which claims are small?" --ask "Is C4 small?"
log override log 1 --answer False --reason Seen
compare sound.policy wider.policy --data claims.csv
compare sound.policy wider.policy --log log
log show log 1
log show log 4
log show log 5
log sample log --size 9 --seed s
log checkpoint log --out kept.json
export log 1-4 --out report.json
verify report.json
verify list.json
verify forged.json
verify log
notice log 1 --out notice.pdf
log erase log C2 --reason Asked --yes
log show log 2
log list log
log status log --messages
export log --out report.json
replay log
lab --quick --hidden 8
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(program.commands, "lab", lab.lab_commands(running.run))
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    certificate = policy_studio.Policy.from_text(SOUND).ask("Is C1 small?", "claims.csv").certificate()
    Path("forged.json").write_text(json.dumps(certificate | {"steps": [{}]}), encoding="utf-8")


@pytest.fixture
def stand_ins(monkeypatch):
    """A tiny lab with no PyTorch, and a replay that finds what no sound log can show."""
    monkeypatch.setattr(running, "_QUICK_GENERATED", (18, 18))
    monkeypatch.setattr(proofs, "DISTRACTORS", (0,))
    monkeypatch.setattr(cnf, "QUICK", cnf.RunSize(20, 2, 1))
    monkeypatch.setattr(labels, "FORMULAS", labels.FORMULAS[:2])
    monkeypatch.setattr(lab, "find_spec", lambda name: True)
    monkeypatch.setattr(running, "version", lambda name: "1")
    monkeypatch.setattr(running, "_sections", lambda results: ())
    tests = {cnf.HELD_OUT: cnf.NetworkScores(0.5, 1, 0, "a ⊢ b"), "three axioms": cnf.NetworkScores(1.0, 0, 0, None)}
    monkeypatch.setattr(cnf, "_train", lambda units, *_: cnf.Trained(units, [0.5], tests, 0.1))
    mismatches = [Mismatch(1, "Is C1 small?", "True", "False"), Mismatch(4, "Which claims are small?", ["C1"], ["C2"])]
    replayed = Replay(2, mismatches, erased=1, skipped=[3], problems=["It was changed."])
    monkeypatch.setattr(replay, "replaying", SimpleNamespace(replay=lambda *_, **__: replayed))


def note_types(found, name, value, path=""):
    found[name, path].add(TYPES[type(value)])
    if isinstance(value, list):
        for item in value:
            note_types(found, name, item, f"{path}[]")
    elif isinstance(value, dict) and path not in OPAQUE:
        keyed = any(f".{path}".endswith(f".{ending}") for ending in KEYED)
        for key, item in value.items():
            note_types(found, name, item, f"{path}.{'*' if keyed else key}".lstrip("."))


def printed_types():
    found = defaultdict(set)
    for line in CALLS.strip().splitlines():
        words = shlex.split(line)
        result = command(*words, "--json")
        note_types(found, "failure" if result.status == 2 else " ".join(words[: 1 + (words[0] == "log")]), result.json)
    return {place: " ".join(sorted(types)) for place, types in found.items() if place[1]}


def released_types():
    return {(name, path): types for name, fields in RELEASED["json"].items() for path, types in fields.items()}


def test_json_fields_keep_their_names_and_types(folder, stand_ins):
    printed, released = printed_types(), released_types()
    assert {place: printed.get(place) for place in released} == released


def test_the_manual_names_every_json_field():
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "commands.md").read_text(encoding="utf-8")
    names = {name for _, path in released_types() for name in re.findall(r"\w+", path)}
    assert names - set(re.findall(r"`(\w+)`", manual)) == set()


def commands(group=program, prefix=""):
    for name in group.list_commands(context := click.Context(group)):
        yield prefix + name, (found := group.get_command(context, name))
        if isinstance(found, click.Group):
            yield from commands(found, f"{name} ")


def usage(found):
    for place, parameter in enumerate(found.params, 1):
        marks = "+" * (parameter.multiple or parameter.nargs < 0) + "!" * parameter.required
        if isinstance(parameter, click.Argument):
            yield f"ARG{sum(isinstance(other, click.Argument) for other in found.params[:place])}{marks}"
        else:
            choices = getattr(parameter.type, "choices", [""])
            yield from (
                f"{flag}{'=' * (not parameter.is_flag)}{one}{marks}" for flag in parameter.opts for one in choices
            )


def test_commands_keep_their_flags_and_require_no_more(folder):
    present = {name: set(usage(found)) for name, found in [("policy-studio", program), *commands()]}
    for name, written in RELEASED["flags"].items():
        released = set(written.split())
        assert released - present[name] == set(), name
        assert {flag for flag in present[name] - released if flag.endswith("!")} == set(), name


def test_python_names_keep_their_arguments_and_members(folder):
    policy = policy_studio.Policy.load("sound.policy")
    decision = policy.ask("Is C4 small?", "claims.csv")
    review = policy_studio.review(policy, "made.csv", "claims.csv")
    with pytest.raises(policy_studio.PolicyError) as refused:
        policy_studio.Policy.load("odd.policy")
    objects = {
        "policy_studio": policy_studio,
        "policy": policy,
        "data": (data := policy.load_data("claims.csv")),
        "data_problem": data.problems[0],
        "decision": next(policy.decide("claims.csv")),
        "advice": decision.advice(),
        "suggestion": decision.advice().suggestions[0],
        "review": review,
        "reviewed": review.decisions[0],
        "verification": policy_studio.verify(decision.certificate()),
        "error": refused.value,
        "problem": refused.value.problems[0],
    }
    assert isinstance(refused.value, policy_studio.InputError) and isinstance(decision, policy_studio.Decision)
    for owner, members in RELEASED["python"].items():
        for written in members:
            name, called, arguments = written.removesuffix(")").partition("(")
            member = getattr(objects[owner], name)
            if called:
                released = arguments.split(", ") if arguments else []
                present = [
                    str(one.replace(annotation=one.empty)) for one in inspect.signature(member).parameters.values()
                ]
                assert present[: len(released)] == released, written
                assert all("=" in added for added in present[len(released) :]), written
