"""Finding a policy's version in the log. Texts that differ only in their line endings are one version."""

from __future__ import annotations

from policy_studio.audit.log import Log
from policy_studio.logic.json_codec import Json, text_hash


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def logged_copies(log: Log, text: str) -> list[Json]:
    """Return the events that logged this version. A format-1 log may hold it once for each kind of line ending."""
    wanted = with_line_feeds(text)
    return [event for event in log.events["policy"].values() if with_line_feeds(event["text"]) == wanted]


def text_as_logged(log: Log, text: str) -> str:
    """Return the text under which the log holds this version, or is to hold it.

    Of several copies it is the one that was approved last, or else the first.
    """
    approved = {approval["policy"]: position for position, approval in log.events["approval"].items()}
    copies = logged_copies(log, text)
    if not copies:
        return text
    chosen = max(copies, key=lambda event: approved.get(event["sha256"], 0))
    return str(chosen["text"])


def versions_starting(log: Log, start: str) -> set[str]:
    """Return the hashes of the versions whose hash starts so, as it was logged or with line feeds."""
    return {
        event["sha256"]
        for event in log.events["policy"].values()
        if event["sha256"].startswith(start) or text_hash(with_line_feeds(event["text"])).startswith(start)
    }
