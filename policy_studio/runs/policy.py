"""A policy that is ready to be run: its rules, their plan, and the file that it came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Final, TypeAlias

from policy_studio.evidence.loading import load_data
from policy_studio.evidence.model import Data
from policy_studio.evidence.options import DataPaths, ReadingOptions, load_corrections
from policy_studio.language.compiler import ReadPolicy
from policy_studio.reasoner.refused_rows import refused_rows
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.row_refusals import require_sentences_unrefused

PathLike: TypeAlias = str | os.PathLike[str]
DataLike: TypeAlias = PathLike | Iterable[PathLike] | Data | None
Moment: TypeAlias = str | date | None

_CLOCK_WORDS: Final = re.compile(r"\b(today|now)\b", re.IGNORECASE)


class CompiledPolicy:
    """What a run needs of a policy. The public `Policy` adds the ways to load one and to put questions to it."""

    def __init__(self, read: ReadPolicy, path: Path | None = None) -> None:
        self.read = read
        self.path = path

    @property
    def text(self) -> str:
        return self.read.book.text

    @property
    def name(self) -> str:
        """The name of its file, by which a log knows its versions to be one policy. Without a file it is empty."""
        return self.path.name if self.path else ""

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.read.book)

    def load_data(self, data: DataLike, options: ReadingOptions | None = None) -> Data:
        """Read the data once, to use it for many questions. Options add to the corrections saved beside the policy."""
        if isinstance(data, Data):
            return data
        if data is None and self.path is None:
            return load_data(self.read, [])
        if options is None:
            options = data.options if isinstance(data, DataPaths) else ReadingOptions()
        book, options = self.read.book, options.over(load_corrections(self.path))
        loaded = load_data(self.read, _paths_in(data), options, partial(refused_rows, book))
        require_sentences_unrefused(book, loaded.evidence)
        return loaded

    def time_of_run(self, as_of: Moment, questions: Iterable[str] = ()) -> datetime | None:
        """Return the time that `today` and `now` mean in a run: `as_of`, or else the present.

        A run that never reads the clock gets no time, so that its certificates are the same whenever it is made.
        """
        if as_of is not None:
            return self.read.moment(as_of if isinstance(as_of, str) else as_of.isoformat())
        if self.plan.reads_clock or any(map(_CLOCK_WORDS.search, questions)):
            return self._present()
        return None

    def _present(self) -> datetime:
        return self.read.dialect.zone.local(datetime.now(UTC).replace(microsecond=0))


def _paths_in(data: PathLike | Iterable[PathLike] | None) -> list[Path]:
    if data is None:
        return []
    if isinstance(data, str | os.PathLike):
        return [Path(data)]
    return [Path(path) for path in data]
