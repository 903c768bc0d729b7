"""The `lab` commands. They load none of the evaluation lab until one is run."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

import click
from click.core import ParameterSource

from policy_studio.actions.lab import LabRequest, LabRunner
from policy_studio.cli.common import FILE, FOUND, json_option, print_json, print_lines
from policy_studio.cli.progress import progress_bar
from policy_studio.logic.errors import InputError

_HIDDEN_UNITS: Final = (128, 64, 32, 16, 8)
_TRAIN_SIZE: Final = 360
_LIBRARIES: Final = ("sklearn", "matplotlib", "threadpoolctl")

_REPORT_OPTIONS: Final = (
    click.option(
        "--out",
        type=FILE,
        default="policy-studio-lab",
        metavar="DIR",
        show_default=True,
        help="Where to write the report.",
    ),
    click.option("--quick", is_flag=True, help="Use small samples: seconds, for rough figures."),
    json_option,
)
_PROOFS_OPTIONS: Final = (
    click.option("--train", type=FILE, metavar="FILE", help="Theories to learn from, as JSON lines. Needs --test."),
    click.option("--test", type=FILE, metavar="FILE", help="Theories to test on, besides the generated ones."),
    click.option(
        "--train-size",
        type=click.IntRange(min=2),
        metavar="N",
        help=f"How many questions to draw from --train.  [default: {_TRAIN_SIZE}]",
    ),
)
_CNF_OPTIONS: Final = (
    click.option(
        "--hidden",
        type=click.IntRange(1, 1_024),
        multiple=True,
        metavar="UNITS",
        help="Train a network of this size, not all of 8, 16, 32, 64 and 128. Repeatable.",
    ),
)


def _with_options(*options: Callable[[Any], Any]) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Return one decorator that adds all these options, in this order."""

    def decorate(command: Callable[..., int]) -> Callable[..., int]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def lab_commands(run_lab: LabRunner) -> click.Group:
    """Return the group of `lab` commands, which call `run_lab`."""

    @click.group(invoke_without_command=True, subcommand_metavar="[proofs | cnf]")
    @_with_options(*_REPORT_OPTIONS, *_PROOFS_OPTIONS, *_CNF_OPTIONS)
    @click.pass_context
    def lab(context: click.Context, /, **options: Any) -> int:
        """Set checked proofs beside learned guesses, and write a report.

        Alone it runs both experiments, which takes half an hour or more with PyTorch. It needs the extra `lab`.

        Example: policy-studio lab --quick --out evaluation
        """
        if context.invoked_subcommand is None:
            return _run(run_lab, "lab", **options)
        if any(context.get_parameter_source(name) is not ParameterSource.DEFAULT for name in options):
            raise click.UsageError(f"Put the options after “{context.invoked_subcommand}”.")
        return 0

    @lab.command()
    @_with_options(*_REPORT_OPTIONS, *_PROOFS_OPTIONS)
    def proofs(**options: Any) -> int:
        """Compare the reasoner with classifiers, on questions about rules in English.

        Example: policy-studio lab proofs --train train.jsonl --test test.jsonl
        """
        return _run(run_lab, "proofs", **options)

    @lab.command()
    @_with_options(*_REPORT_OPTIONS, *_CNF_OPTIONS)
    def cnf(**options: Any) -> int:
        """Compare the solver with a recurrent network, on entailment.

        The network needs the extra `lab-network`. Without it, the cases are only labelled.

        Example: policy-studio lab cnf --hidden 128
        """
        return _run(run_lab, "cnf", **options)

    return lab


def _run(
    run_lab: LabRunner,
    name: str,
    out: Path,
    quick: bool,
    as_json: bool,
    train: Path | None = None,
    test: Path | None = None,
    train_size: int | None = None,
    hidden: Sequence[int] = (),
) -> int:
    """Check the options, run the experiments that `name` stands for, and print their report."""
    if not all(map(find_spec, _LIBRARIES)):
        raise InputError(f"The lab needs scikit-learn and matplotlib, which are optional. {_how_to_install('lab')}")
    if (train or test or train_size) and not (train and test):
        raise click.UsageError("To use your own theories, give both --train and --test.")
    request = LabRequest(name, out, quick)
    if name != "cnf":
        files = (train, test) if train and test else None
        request = request._replace(proofs=True, files=files, train_size=train_size or _TRAIN_SIZE)
    if name != "proofs":
        request = _with_networks(request._replace(cnf=True), hidden)
    report = run_lab(request, progress_bar)
    if as_json:
        print_json(report.results)
    else:
        width = min(max(shutil.get_terminal_size().columns, 40), 110)
        print_lines(report.tables)
        for number, text in enumerate(report.paragraphs):
            lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
            print_lines(["", *lines] if number else lines)
    return 0 if report.sound else FOUND


def _with_networks(request: LabRequest, hidden: Sequence[int]) -> LabRequest:
    """Add the sizes of the networks to train, or a note that PyTorch is missing."""
    if find_spec("torch"):
        return request._replace(hidden_units=tuple(dict.fromkeys(hidden)) or _HIDDEN_UNITS)
    advice = _how_to_install("lab-network")
    if hidden:
        raise InputError(f"Training a network needs PyTorch, which is optional. {advice}")
    return request._replace(notes=[f"No network was trained, since PyTorch is not installed. {advice}"])


def _how_to_install(extra: str) -> str:
    where = "The desktop program leaves the lab out. In" if getattr(sys, "frozen", False) else "In"
    return f'{where} a clone of Policy Studio, run: pip install ".[{extra}]"'
