"""The log's tables. Their SQL is fixed text, since verification compares it letter by letter."""

from __future__ import annotations

from typing import Final

from policy_studio.audit.decisions_view import DECISIONS_VIEW, HAS_EVENT_KIND, IS_EVENT, records_column

SQLITE_HEADER: Final = b"SQLite format 3\x00"
APPLICATION_ID: Final = 0x50534C47  # "PSLG"
LOG_FORMAT: Final = "2"  # of new logs, and of any log that this version adds to
# A live leaf keeps only the start of its hash: enough to point at a change, which the signed root then proves.
HINT_BYTES: Final = 4
# Nodes below this level are worked out from their 16 leaves when they are needed.
LOWEST_LEVEL: Final = 4

# Format 1 is released, so this text never changes.
_FORMAT_1_OBJECTS: Final = {
    "leaves": """CREATE TABLE leaves (
    position INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    decision INTEGER,
    salt BLOB,
    payload BLOB,
    hash BLOB NOT NULL
)""",
    "nodes": """CREATE TABLE nodes (
    level INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (level, number)
) WITHOUT ROWID""",
    "checkpoints": """CREATE TABLE checkpoints (
    size INTEGER PRIMARY KEY,
    log TEXT NOT NULL,
    root TEXT NOT NULL,
    previous INTEGER NOT NULL,
    time TEXT NOT NULL,
    key TEXT NOT NULL,
    actor TEXT NOT NULL,
    signature TEXT NOT NULL
)""",
    "decision_ids": "CREATE INDEX decision_ids ON leaves (decision) WHERE decision IS NOT NULL",
    "events": f"CREATE INDEX events ON leaves (position) WHERE {HAS_EVENT_KIND}",
    "decisions": """CREATE VIEW decisions AS SELECT
    entry.decision AS id,
    strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(entry.payload, '$[3]'), 'unixepoch') AS time,
    json_extract(run.payload, '$[1].actor') AS actor,
    json_extract(run.payload, '$[1].policy') AS policy,
    json_extract(entry.payload, '$[4]') AS question,
    json_extract(entry.payload, '$[5]') AS answer,
    entry.payload IS NULL AS erased
FROM leaves AS entry LEFT JOIN leaves AS run ON run.position = json_extract(entry.payload, '$[2]')
WHERE entry.decision IS NOT NULL""",
}

DECISION_RECORDS: Final = records_column("payload")

# The payload of a record, a selection or a part starts with its key, which ends with a tab. No other JSON has a tab.
# An erased entry has no payload, and so leaves the index.
KEY: Final = "substr(payload, 1, instr(payload, char(9)))"
HAS_KEY: Final = "decision IS NULL AND kind != 'steps' AND instr(payload, char(9))"

# A later format may add or redefine indexes and views. An upgrade never rebuilds a table.
OBJECTS: Final = _FORMAT_1_OBJECTS | {
    "events": f"CREATE INDEX events ON leaves (position) WHERE {IS_EVENT}",
    "decision_records": f"CREATE INDEX decision_records ON leaves ({DECISION_RECORDS}) WHERE decision IS NOT NULL",
    "entry_keys": f"CREATE INDEX entry_keys ON leaves ({KEY}) WHERE {HAS_KEY}",
    "decisions": DECISIONS_VIEW,
}
OBJECTS_BY_FORMAT: Final = {"1": _FORMAT_1_OBJECTS, LOG_FORMAT: OBJECTS}


def _guard(table: str, action: str) -> tuple[str, str]:
    """Return the name and the SQL of a trigger that refuses this action on the table."""
    name = f"{table}_no_{action.lower()}"
    unless_erasing = " WHEN new.payload IS NOT NULL" if (table, action) == ("leaves", "UPDATE") else ""
    refusal = "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
    return name, f"CREATE TRIGGER {name} BEFORE {action} ON {table}{unless_erasing} {refusal}"


# These triggers stop slips. Verification does not rely on them.
GUARDS: Final = dict(
    _guard(table, action) for table in ("leaves", "nodes", "checkpoints") for action in ("UPDATE", "DELETE")
)
