"""What a user says about how tables are to be read: on the command line, or in a file beside the policy."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Final

from policy_studio.evidence.files import read_bytes, read_sentences, replacing
from policy_studio.evidence.names import folded
from policy_studio.logic.errors import InputError

DAY_FIRST: Final = "day-first"
MONTH_FIRST: Final = "month-first"
POINT: Final = "point"
COMMA: Final = "comma"
CHOICES: Final = {"dates": (DAY_FIRST, MONTH_FIRST), "decimal": (POINT, COMMA), "percent": ("points", "fractions")}
# As a column's field: the column is left out, or it names the records.
IGNORED: Final = "(ignored)"
RECORD_NAME: Final = "(name)"
# What a run does with the records that the log holds from the policy's earlier runs.
USE: Final = "use"
IGNORE: Final = "ignore"
EARLIER_CHOICES: Final = (USE, IGNORE)
CORRECTIONS_SUFFIX: Final = ".columns.json"
_GENERAL_SETTINGS: Final = (*CHOICES, "encoding", "earlier")


@dataclass(frozen=True, slots=True)
class ColumnCorrection:
    """The user's settings for one column. What is left empty is worked out from the heading and the cells."""

    field: str = ""
    dates: str = ""
    decimal: str = ""
    percent: str = ""  # whether a bare 50 or a bare 0.5 is 50%


@dataclass(frozen=True, slots=True)
class TableCorrection:
    """The user's settings for one table, with those of its columns by heading."""

    holds: str = ""  # a kind, a relation or a list of days; or IGNORED
    columns: Mapping[str, ColumnCorrection] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ReadingOptions:
    """All the user's settings for reading data. An invalid one raises InputError."""

    dates: str = ""
    decimal: str = ""
    percent: str = ""
    encoding: str = ""
    tables: Mapping[str, TableCorrection] = field(default_factory=dict)  # by label, in which * stands for anything
    earlier: str = ""  # one of EARLIER_CHOICES, once the user has chosen

    def __post_init__(self) -> None:
        columns = (column for table in self.tables.values() for column in table.columns.values())
        for settings in (self, *columns):
            for name, choices in CHOICES.items():
                if getattr(settings, name) not in ("", *choices):
                    raise InputError(f"“{name}” is {' or '.join(choices)}, not “{getattr(settings, name)}”.")
        if self.earlier not in ("", *EARLIER_CHOICES):
            raise InputError(f"“earlier” is {' or '.join(EARLIER_CHOICES)}, not “{self.earlier}”.")
        try:
            b" ".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            raise InputError(
                f"“{self.encoding}” is no encoding. Give one such as utf-8, cp1252 or shift-jis."
            ) from None

    def table(self, label: str) -> TableCorrection:
        """Return the settings under the table's own label, or else under the first pattern that fits it."""
        patterns = (key for key in self.tables if fnmatchcase(label.casefold(), key.casefold().replace("[", "[[]")))
        return self.tables.get(label) or self.tables.get(next(patterns, ""), TableCorrection())

    def column(self, label: str, heading: str) -> ColumnCorrection:
        """Return the column's own settings, with the general ones where it has none."""
        columns = self.table(label).columns
        # A row of units may have added the % to the heading.
        names = folded(heading), folded(heading.removesuffix(" (%)"))
        own = next((columns[key] for name in names for key in columns if folded(key) == name), ColumnCorrection())
        return replace(own, **{name: getattr(own, name) or getattr(self, name) for name in CHOICES})

    def corrected(self, label: str, heading: str, correction: ColumnCorrection) -> ReadingOptions:
        """Return these options with one column's settings replaced."""
        table = self.table(label)
        columns = {key: old for key, old in table.columns.items() if folded(key) != folded(heading)}
        return replace(self, tables={**self.tables, label: replace(table, columns=columns | {heading: correction})})

    def over(self, saved: ReadingOptions) -> ReadingOptions:
        """Return these options, with the `saved` ones where they say nothing."""
        general = {name: getattr(self, name) or getattr(saved, name) for name in _GENERAL_SETTINGS}
        return ReadingOptions(**general, tables={**saved.tables, **self.tables})

    def as_json(self) -> dict[str, object]:
        """Return the settings that are not empty, as plain data."""
        return asdict(self, dict_factory=lambda items: {name: value for name, value in items if value})


class DataPaths(tuple[Path, ...]):
    """The paths of a command line, with the options that came with them."""

    options: ReadingOptions

    def __new__(cls, paths: Iterable[Path] = (), options: ReadingOptions | None = None) -> DataPaths:
        self = super().__new__(cls, paths)
        self.options = options or ReadingOptions()
        return self


def corrections_path(policy: Path) -> Path:
    """Return where the corrections of a policy are kept."""
    return policy.with_name(policy.stem + CORRECTIONS_SUFFIX)


def save_corrections(policy: Path, options: ReadingOptions) -> None:
    with replacing(corrections_path(policy)) as draft:
        draft.write_text(json.dumps(options.as_json(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def copy_corrections(policy: Path, to: Path) -> None:
    """Give the policy at `to` the corrections of this one, if it has any."""
    if (kept := corrections_path(policy)).exists():
        with replacing(corrections_path(to)) as draft:
            draft.write_bytes(read_bytes(kept))


def load_corrections(policy: Path | None) -> ReadingOptions:
    """Return the corrections that are kept beside a policy, or empty options if there are none."""
    if policy is None or not (path := corrections_path(policy)).exists():
        return ReadingOptions()
    text = read_sentences(path)
    try:
        general = _settings(json.loads(text), _GENERAL_SETTINGS, "tables")
        tables = {}
        for label, written in general.pop("tables", {}).items():
            table = _settings(written, ("holds",), "columns")
            columns = {
                heading: ColumnCorrection(**_settings(column, ("field", *CHOICES)))
                for heading, column in table.pop("columns", {}).items()
            }
            tables[label] = TableCorrection(**table, columns=columns)
        return ReadingOptions(**general, tables=tables)
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"{path} cannot be read as column corrections: {error}") from None


def _settings(written: object, texts: tuple[str, ...], group: str | None = None) -> dict[str, Any]:
    """Return a JSON object that has only the settings named in `texts`, and the `group`; or raise ValueError."""
    if not isinstance(written, dict):
        raise ValueError(f"{json.dumps(written)[:40]} should be an object.")
    for name, value in written.items():
        if name not in (*texts, group):
            from policy_studio.language.prose import listed  # slow to load, and the window starts with this module

            raise ValueError(f"“{name}” is no setting here. Those are {listed([*texts, group] if group else texts)}.")
        if not isinstance(value, dict if name == group else str):
            raise ValueError(f"“{name}” should be {'an object' if name == group else 'text'}.")
    return written
