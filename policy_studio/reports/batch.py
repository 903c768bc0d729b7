"""Read a file of several JSON reports, in which each policy stands only once."""

from __future__ import annotations

from typing import Any

from policy_studio.checker.kernel.errors import require
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import FORMATS


def is_batch(written: Any) -> bool:
    return isinstance(written, dict) and "reports" in written


def reports_in(written: Any) -> list[Json]:
    """Return the reports in a batch or a single report, each with its policy in place. Raise Rejected if malformed."""
    require(isinstance(written, dict), "The JSON is not an object.")
    if not is_batch(written):
        return [written]
    require(written.get("format") in FORMATS, "This version cannot read the batch's format. Use a newer version.")
    # A reader might take a stray `answer` at the top for a checked one.
    require(set(written) == {"format", "verification", "policies", "reports"}, "The batch has the wrong keys.")
    policies, members = written["policies"], written["reports"]
    require(isinstance(policies, list) and isinstance(members, list) and len(members) > 1, "The batch is malformed.")
    for place, member in enumerate(members, 1):
        named = isinstance(member, dict) and type(member.get("policy")) is int and 0 <= member["policy"] < len(policies)
        require(named, f"Report {place} of the batch names none of the batch's policies.")
    return [member | {"policy": policies[member["policy"]]} for member in members]
