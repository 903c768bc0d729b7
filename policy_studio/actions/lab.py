"""What the command line asks of the lab and gets back. The two may not import each other, so `__main__` joins them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Progress: TypeAlias = Callable[[int, int], None] | None
ProgressBars: TypeAlias = Callable[[str], AbstractContextManager[Progress]]  # given a title


class LabRequest(NamedTuple):
    """Which experiments the lab is to run, and where its report goes."""

    name: str  # of the report's files
    out: Path
    quick: bool
    proofs: bool = False
    files: tuple[Path, Path] | None = None  # to train and to test on, besides the generated theories
    train_size: int = 0
    cnf: bool = False
    hidden_units: Sequence[int] = ()  # one network for each
    notes: Sequence[str] = ()  # for the report to repeat


class LabReport(NamedTuple):
    """The results of the experiments, as JSON and as text."""

    results: Mapping[str, Any]
    tables: Sequence[str]  # lines
    paragraphs: Sequence[str]
    sound: bool  # no experiment found the checker or the solver at fault


LabRunner: TypeAlias = Callable[[LabRequest, ProgressBars], LabReport]
