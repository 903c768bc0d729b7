"""No user's text commands the terminal, reorders a line or forges one."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from policy_studio import cli
from policy_studio.cli import pack_checker
from policy_studio.logic.terminal import safe_line
from tests.support import command

CONTROLS = "\x1b\x07\x08\x7f\x9b\x85\r\u2028\u202e\u2066\u200f"
HOSTILE = f"a{CONTROLS}b\nFORGED"
POLICY = """A claim has an amount (a number) and a note (text).
A claim is small exactly when the claim's amount is at most 5 and the claim's note is not "x".
Decide whether a claim is small. Decide the note of a claim.
"""


def assert_harmless(printed):
    assert "FORGED" in printed
    assert set(printed).isdisjoint(CONTROLS)
    assert not any(line.lstrip().startswith("FORGED") for line in printed.split("\n"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb\x9bc", "a�[2Jb�c"),
        ("one\r\ntwo\tthree\u2029", "one  two three "),
        ("invoice\u202efdp.exe", "invoice�fdp.exe"),
        ("raw\udc9b", "raw�"),
        ("Zoë\u00a0£5 ✓ שלום می\u200cخواهم 👩\u200d💻",) * 2,
    ],
)
def test_controls_are_replaced_and_scripts_are_kept(text, shown):
    assert safe_line(text) == shown


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no control character in a file's name")
def test_cells_reasons_and_file_names_are_printed_harmlessly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.policy").write_text(POLICY)
    table = Path(f"{HOSTILE}/claims.csv")
    table.parent.mkdir()
    table.write_text(f'claim,amount,note\nC1,3,"{HOSTILE}"\nC2,"{HOSTILE}",\n', encoding="utf-8", newline="")
    Path("answers.csv").write_text(f'question,answer\nIs C1 small?,"{HOSTILE}"\n', encoding="utf-8", newline="")
    log = f"{HOSTILE}.db"
    for arguments in (
        ("ask", "p.policy", "What is the note of C1?", "--data", table),
        ("decide", "p.policy", "--data", table, "--log", log),
        ("log", "override", log, 1, "--answer", "False", "--reason", HOSTILE),
        ("log", "show", log, 1),
        ("export", log, 1, "--out", f"{HOSTILE}.json"),
        ("review", "p.policy", "answers.csv", "--data", table),
        ("lint", f"{HOSTILE}.policy"),
        ("lint", "p.policy", HOSTILE),
        ("lint", "p.policy", f"--{HOSTILE}"),
        ("verify", f"{HOSTILE}.absent", "--json"),
    ):
        result = command(*arguments)
        assert_harmless(result.out + result.err)


def test_each_error_of_a_policy_keeps_its_own_line(tmp_path):
    (policy := tmp_path / "p.policy").write_text("Oak is usually screened.\nElm is usually screened.\n")
    lines = command("ask", policy, "Is Oak screened?").err.splitlines()
    assert [line.removeprefix(f"{policy}:")[:2] for line in lines] == ["1:", "2:"]


@pytest.mark.parametrize("arguments", [[HOSTILE], ["report.json", HOSTILE]])
def test_the_packs_checker_prints_its_errors_harmlessly(arguments):
    done = subprocess.run([sys.executable, "-m", pack_checker.__name__, *arguments], capture_output=True, check=False)
    assert done.returncode == 2
    assert_harmless(done.stderr.decode().replace("\r\n", "\n"))


def test_commands_print_only_fixed_text_by_any_other_way():
    direct = {"print", "click.echo", "click.secho", "click.confirm", "click.prompt", "sys.stdout.write"}
    found = [
        f"{path.name}:{node.lineno}"
        for path in Path(cli.__file__).parent.glob("*.py")
        if path.name not in ("common.py", "pack_checker.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in direct
        if not all(isinstance(argument, ast.Constant) for argument in node.args)
    ]
    assert found == []
