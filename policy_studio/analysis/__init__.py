"""Analyse what a policy will do: what would settle or change an answer, its faults, and the effect of an edit."""

import builtins
from importlib.util import find_spec
from pathlib import Path

# Left to itself z3 first looks for its library in the working folder, where users keep files that they were sent.
if (_z3 := find_spec("z3")) and _z3.origin and (_folder := Path(_z3.origin).with_name("lib")).is_dir():
    vars(builtins).setdefault("Z3_LIB_DIRS", [str(_folder)])
