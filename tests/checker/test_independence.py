"""The checker must be something that an auditor can run, and read, apart from the rest."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import policy_studio.checker
from tests.checker.forging import certificate

FOLDER = Path(policy_studio.checker.__file__).parent


def test_the_checker_imports_only_the_standard_library():
    imported = set()
    for file in FOLDER.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add("." * node.level + (node.module or ""))
    outside = {name for name in imported if name.split(".")[0] not in sys.stdlib_module_names}
    assert {name for name in outside if not f"{name}.".startswith("policy_studio.checker.")} == set()
    assert "fractions" in imported


def test_it_checks_a_certificate_with_no_package_installed():
    script = (
        "import sys; sys.path.insert(0, sys.argv[1])\n"
        "from policy_studio.checker.kernel.certificate import check, load_json\n"
        "print(check(load_json(sys.stdin.read())).valid_steps)\n"
        "print(*{name.split('.')[1] for name in sys.modules if name.startswith('policy_studio.')})"
    )
    written = json.dumps(certificate("Bob is red. Red things are blue.", "Is Bob blue?"))
    command = [sys.executable, "-I", "-S", "-B", "-c", script, FOLDER.parents[1]]
    assert subprocess.check_output(command, input=written, text=True).split() == ["2", "checker"]
