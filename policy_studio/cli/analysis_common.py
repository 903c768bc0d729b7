"""The options and the output that `analyze` and `compare` share. Each JSON field is named, since it is released."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from typing import Final

import click

from policy_studio.analysis.results import (
    DEFAULT_RECORDS,
    DEFAULT_SECONDS,
    RECORDS_WITHOUT_LOOPS,
    ExampleCase,
    SolverCheck,
)
from policy_studio.language.diagnostics import file_and_line
from policy_studio.logic.json_codec import Json

WIDTH: Final = 110
MOST_SHOWN: Final = 12


def search_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that limit the solver's search. The command gets `records` and `seconds`."""
    records = click.option(
        "--records",
        type=click.IntRange(1, 30),
        metavar="N",
        help="Where nothing can be proved, search cases with up to this many records of each kind. "
        f"By default {RECORDS_WITHOUT_LOOPS}, or {DEFAULT_RECORDS} under recursion.",
    )
    seconds = click.option(
        "--seconds",
        type=click.IntRange(1, 86_400),
        default=DEFAULT_SECONDS,
        show_default=True,
        metavar="N",
        help="What the solver has not settled by then is reported as not analysed.",
    )
    return records(seconds(command))


def line_json(line: int) -> Json:
    """Return a line's number in its own file, and that file if it is an included one."""
    file, number = file_and_line(line)
    return {"line": number, "file": file} if file else {"line": number}


def check_json(check: SolverCheck) -> Json:
    return {
        "about": check.about,
        "subject": check.subject,
        **line_json(check.line),
        "status": check.status,
        "detail": check.detail,
    }


def case_json(case: ExampleCase) -> Json:
    return {"case": case.facts, "as_of": case.as_of, "question": case.question, "example": case.example}


def wrapped(text: str, indent: int) -> list[str]:
    """Break a text into indented lines that fit a terminal."""
    margin = " " * indent
    return textwrap.wrap(
        text, WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False, break_long_words=False
    )


def case_lines(case: ExampleCase) -> Iterator[str]:
    """Yield the facts of a counterexample that bear on its answer."""
    if case.relevant or case.as_of:
        yield f"  The case, as of {case.as_of}:" if case.as_of else "  The case:"
        yield from wrapped(" ".join(case.relevant), 4)
