"""A notice that is ready to be saved. The window holds these for its preview, so this module loads little."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from policy_studio.logic.records import THING
from policy_studio.reports.document import Part


@dataclass(frozen=True, slots=True)
class WrittenNotice:
    """A notice that was saved, with what the officer is told of it."""

    path: Path
    record: tuple[str, str]  # the kind and name of the record that it is about
    shows_other_records: bool
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {"path": str(self.path), "kind": self.record[0], "record": self.record[1], "warnings": self.warnings}

    def lines(self) -> list[str]:
        from policy_studio.language.literals import name_text

        about = name_text(self.record[1], plain=self.record[0] == THING)
        others = (
            "It may show other records' fields" if self.shows_other_records else "It shows no other record's fields"
        )
        wrote = f"Wrote {self.path}: a notice about {about}. {others}."
        return [wrote, *(f"warning: {warning}" for warning in self.warnings)]


@dataclass(frozen=True, slots=True)
class NoticeDraft:
    """A finished page. What a preview shows of its `parts` is what `write` saves."""

    parts: Sequence[Part]
    pdf: bytes
    record: tuple[str, str]
    shows_other_records: bool
    warnings: tuple[str, ...]  # for the officer

    def write(self, out: Path) -> WrittenNotice:
        """Save the page. It replaces no file but an earlier notice."""
        from policy_studio.actions.destinations import NOTICE, check_destination
        from policy_studio.evidence.files import replacing

        check_destination(out, NOTICE)
        with replacing(out) as file:
            file.write_bytes(self.pdf)
        return WrittenNotice(out, self.record, self.shows_other_records, self.warnings)
