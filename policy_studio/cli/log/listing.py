"""Printing the pages of `log list` as they are found."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator

from policy_studio.audit.model import DecisionListing, LogState
from policy_studio.cli.common import UNUSABLE, fault_json, print_lines, print_text
from policy_studio.cli.log import json_output, text_output
from policy_studio.cli.progress import progress_bar
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.logic.terminal import safe_line


def with_progress(search: Callable[[Progress], Iterator[DecisionListing]]) -> Iterator[DecisionListing]:
    """Yield the search's pages. A bar shows while one is sought, and is gone before its rows are printed."""
    bar: Progress | None = None
    pages = search(lambda done, total: bar(done, total) if bar else None)
    while True:
        with progress_bar("Searching") as shown:
            bar = shown
            page = next(pages, None)
        if page is None:
            return
        yield page


def print_table(pages: Iterable[DecisionListing], state: LogState) -> int:
    """Print the rows and then their counts, and return the exit status."""
    table, shown, total = text_output.DecisionTable(), 0, 0
    for page in pages:
        if not print_text("".join(f"{safe_line(line)}\n" for line in table.lines(page.rows))):
            return 0
        shown, total = shown + len(page.rows), page.total
    print_lines(text_output.count_lines(shown, total, state))
    return 0


def print_object(pages: Iterable[DecisionListing], state: LogState) -> int:
    """Print the listing as one JSON object, and return the exit status."""
    started, total = False, 0
    try:
        for page in pages:
            total = page.total
            if page.rows:
                rows = ",\n    ".join(_indented(json_output.row_json(row)) for row in page.rows)
                if not print_text((",\n    " if started else '{\n  "decisions": [\n    ') + rows):
                    return 0
                started = True
    except InputError as error:
        if not started:
            raise
        # Rows are already out, so the fault must go into the same object.
        print_lines([str(error)], err=True)
        _finish(fault_json(str(error)), started=True)
        return UNUSABLE
    cut_short = [run.number for run in state.runs if not run.finished]
    _finish({"total": total, "unfinished_runs": cut_short}, started=started)
    return 0


def _indented(row: Json) -> str:
    return json.dumps(row, indent=2).replace("\n", "\n    ")


def _finish(fields: Json, *, started: bool) -> None:
    """End the list of decisions, and then the object with these fields."""
    closing = "\n  ]," if started else '{\n  "decisions": [],'
    print_text(f"{closing}{json.dumps(fields, indent=2).removeprefix('{')}\n")
