"""The view `decisions` of format 2, through which any SQLite tool reads the standing answers.

It says in SQL what `checker/receipts/cases.py` says in Python, and a test holds the two together. Verification
compares its text letter by letter, so once the format is released a change needs a new format.
"""

from __future__ import annotations

from typing import Final

HAS_EVENT_KIND: Final = "kind IN ('policy', 'approval', 'run', 'run end', 'override', 'erasure')"
# SQLite is slow to test a list in an index's condition, so the entries that make up most of a log are ruled out first.
IS_EVENT: Final = f"decision IS NULL AND kind != 'record' AND kind != 'selection' AND {HAS_EVENT_KIND}"

# This gives the details of each event but for a policy's text, which is long and is not needed.
_EVENT: Final = f"""event(position, kind, details) AS (
    SELECT position, kind, json_remove(json_extract(payload, '$[1]'), '$.text') FROM leaves
    WHERE {IS_EVENT} AND payload IS NOT NULL
)"""

# Each run's policy is the least of the file names that are joined to its version, or else the version itself.
_RUN: Final = """named(version, name) AS (
    SELECT DISTINCT coalesce(json_extract(details, '$.sha256'), json_extract(details, '$.policy')),
        json_extract(details, '$.name')
    FROM event WHERE kind IN ('policy', 'run') AND json_extract(details, '$.name') != ''
),
joined(name, other) AS (
    SELECT name, name FROM named
    UNION SELECT joined.name, two.name
    FROM joined JOIN named AS one ON one.name = joined.other JOIN named AS two ON two.version = one.version
),
run(position, actor, version, policy) AS (
    SELECT position, json_extract(details, '$.actor'), json_extract(details, '$.policy'),
        coalesce('file ' || min(other), json_extract(details, '$.policy'))
    FROM event LEFT JOIN named ON version = json_extract(details, '$.policy') LEFT JOIN joined USING (name)
    WHERE kind = 'run' GROUP BY position
)"""

# This gives, by run and kind, how many records are named after their rows, and a pattern for how those names start.
_NUMBERED: Final = """received(run, kind, total) AS (
    SELECT json_extract(details, '$.run'), json_extract(value, '$[1]'), sum(json_extract(value, '$[2]'))
    FROM event, json_each(details, '$.tables') WHERE event.kind = 'run end' GROUP BY 1, 2
),
counted(run, kind, total) AS (
    SELECT position, key, value FROM event, json_each(details, '$.numbered_rows') WHERE kind = 'run'
    UNION ALL SELECT position, value, CASE
        WHEN position IN (SELECT json_extract(details, '$.run') FROM event WHERE kind = 'run end') THEN total
        ELSE 1e18 END
    FROM event JOIN json_each(details, '$.given') LEFT JOIN received ON run = position AND received.kind = value
    WHERE event.kind = 'run' AND json_type(details, '$.numbered_rows') IS NULL
),
titled(run, kind, total, title, rest) AS (
    SELECT run, kind, total, '', replace(kind, '-', ' ') || ' ' FROM counted WHERE total > 0
    UNION ALL SELECT run, kind, total,
        title || CASE WHEN unicode(rest) > 127 THEN '?' ELSE upper(substr(rest, 1, 1)) END
            || lower(substr(rest, 2, instr(rest, ' ') - 2)),
        ltrim(substr(rest, instr(rest, ' ')))
    FROM titled WHERE rest != ''
),
numbered(run, kind, total, title) AS (SELECT DISTINCT run, kind, total, title FROM titled WHERE rest = '')"""


def records_column(payload: str) -> str:
    """Return SQL for the records that a decision is about. An entry that someone has spoilt must not stop SQLite."""
    return f"CASE WHEN json_valid({payload}) THEN json_extract({payload}, '$[8]') END"


def _question_column(payload: str) -> str:
    """Return SQL for a decision's question in the form in which cases compare it."""
    question = f"json_extract({payload}, '$[4]')"
    for place in (0, 1):
        kind = f"json_extract({payload}, '$[8][{place}][0]')"
        question = f"replace({question}, coalesce('the ' || {kind} || ' ', ''), '')"
    return f"""lower(replace(replace({question}, '"', ''), '?', ''))"""


def _scope_column(payload: str, run: str) -> str:
    """Return SQL for what a case is confined to: its run if it is about a row without an id, or else its policy."""
    name = "json_extract(value, '$[1]')"
    return f"""CASE WHEN {run}.position IN (SELECT run FROM numbered) AND EXISTS (
        SELECT 1 FROM json_each({payload}, '$[8]') CROSS JOIN numbered
        WHERE numbered.run = {run}.position AND numbered.kind = json_extract(value, '$[0]')
            AND {name} GLOB title || '[1-9]*' AND substr({name}, length(title) + 1) NOT GLOB '*[^0-9]*'
            AND substr({name}, length(title) + 1) + 0 <= total
    ) THEN {run}.position ELSE {run}.policy END"""


# These give each override with its decision's case, and the decisions whose standing answers an erasure took.
_OVERRIDDEN: Final = f"""overridden(decision, position, records, question, scope) AS (
    SELECT entry.decision, max(event.position), {records_column("entry.payload")},
        {_question_column("entry.payload")},
        {_scope_column("entry.payload", "run")}
    FROM event CROSS JOIN leaves AS entry ON entry.decision = json_extract(details, '$.decision')
    JOIN run ON run.position = json_extract(entry.payload, '$[2]')
    WHERE event.kind = 'override' GROUP BY entry.decision
),
unsettled(decision, erasure, latest) AS (
    SELECT json_extract(value, '$[0]'), max(position), json_extract(value, '$[1]')
    FROM event, json_each(details, '$.unsettled') WHERE kind = 'erasure' GROUP BY 1
)"""

# Few records have an override, and the first test passes over the others at the cost of one look-up.
_LAST_OVERRIDE: Final = f"""CASE WHEN {records_column("entry.payload")} IN (SELECT records FROM overridden) THEN (
    SELECT position FROM overridden
    WHERE records = {records_column("entry.payload")} AND overridden.decision <= entry.decision
        AND question = {_question_column("entry.payload")}
        AND scope = {_scope_column("entry.payload", "run")}
    ORDER BY overridden.decision DESC LIMIT 1
) END"""
_LATER_DECISION: Final = f"""(
        SELECT later.decision FROM leaves AS later
        CROSS JOIN run AS later_run ON later_run.position = json_extract(later.payload, '$[2]')
        WHERE later.decision IS NOT NULL AND later.position > entry.position
            AND {records_column("later.payload")} = {records_column("entry.payload")}
            AND {_question_column("later.payload")} = {_question_column("entry.payload")}
            AND {_scope_column("later.payload", "later_run")} = {_scope_column("entry.payload", "run")}
        ORDER BY later.position DESC LIMIT 1
    )"""
_POLICY_ANSWER: Final = "json_extract(entry.payload, '$[5]')"
_REPLACED: Final = "json_extract(original.payload, '$[5]')"
_APPLIES: Final = f"unsettled.erasure IS NULL AND {_REPLACED} = {_POLICY_ANSWER}"

DECISIONS_VIEW: Final = f"""CREATE VIEW decisions AS WITH RECURSIVE
{_EVENT},
{_RUN},
{_NUMBERED},
{_OVERRIDDEN}
SELECT
    entry.decision AS id,
    strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(entry.payload, '$[3]'), 'unixepoch') AS time,
    run.actor AS actor,
    run.version AS policy,
    json_extract(entry.payload, '$[4]') AS question,
    CASE WHEN {_APPLIES} THEN json_extract(override.payload, '$[1].answer')
        WHEN unsettled.erasure IS NULL THEN {_POLICY_ANSWER} END AS answer,
    entry.payload IS NULL AS erased,
    {_POLICY_ANSWER} AS policy_answer,
    CASE WHEN {_APPLIES} THEN json_extract(override.payload, '$[1].actor') END AS overridden_by,
    CASE WHEN {_APPLIES} THEN json_extract(override.payload, '$[1].reason') END AS override_reason,
    coalesce({_LATER_DECISION}, nullif(unsettled.latest, entry.decision)) AS superseded_by,
    coalesce(unsettled.erasure IS NULL AND {_REPLACED} != {_POLICY_ANSWER}, 0) AS second_look
FROM leaves AS entry
LEFT JOIN run ON run.position = json_extract(entry.payload, '$[2]')
LEFT JOIN leaves AS override ON override.position = {_LAST_OVERRIDE}
LEFT JOIN leaves AS original ON original.decision = json_extract(override.payload, '$[1].decision')
LEFT JOIN unsettled ON unsettled.decision = entry.decision AND entry.payload IS NOT NULL
    AND unsettled.erasure > coalesce(override.position, 0)
WHERE entry.decision IS NOT NULL"""
