"""The jobs of the Assure page: analysing a policy, comparing it with another version, and mapping it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Final, TypeVar

from policy_studio.actions.log.policies import with_unit
from policy_studio.analysis.results import Analysis, Cause, Change, Difference, VersionComparison
from policy_studio.evidence.files import read_sentences
from policy_studio.explain.dependencies import MappedTerm, map_of_terms
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.logic.errors import InputError
from policy_studio.workers.serving import report_progress

_Moved = TypeVar("_Moved", Change, Difference)

_MOST_LISTED: Final = 1_000  # changes, for each sentence


def analyse(inputs: Inputs, records: int | None, seconds: int) -> Analysis:
    from policy_studio.actions.analyze import analyze

    return analyze(inputs.policy(), records=records, seconds=seconds, progress=report_progress)


def compare_versions(inputs: Inputs, other: str | Path, *, with_data: bool, log: Path | None) -> VersionComparison:
    """Compare the open policy with `other`, the old version's text or its file.

    Figures get their units, and only the first changes of each cause are kept, to spare the window.
    """
    from policy_studio.actions.compare import answer_types, compare

    new, text = inputs.policy(), read_sentences(other) if isinstance(other, Path) else other
    try:
        old = replace(inputs, text=text).policy()  # With the same path, both read the columns alike.
    except InputError as error:
        raise InputError(f"The version that it is compared with cannot be read. {error}") from None
    data = inputs.data if with_data and inputs.data else None
    found = compare(old, new, data, log, inputs.as_of or None, progress=report_progress)
    before, after = answer_types(old), answer_types(new)

    def in_units(moved: _Moved) -> _Moved:
        was, now = with_unit(moved.before, before.get(moved.outcome)), with_unit(moved.after, after.get(moved.outcome))
        return replace(moved, before=was, after=now)

    seen: Counter[Cause] = Counter()
    listed = []
    for change in found.changed:
        seen[change.cause] += 1
        if seen[change.cause] <= _MOST_LISTED:
            listed.append(in_units(change))
    return replace(found, changed=tuple(listed), differences=tuple(map(in_units, found.differences)))


def map_rules(inputs: Inputs) -> tuple[MappedTerm, ...]:
    return map_of_terms(inputs.policy().read.book)
