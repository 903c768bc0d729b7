"""The symbol and the colour that go with each answer and each line of a proof."""

from __future__ import annotations

from typing import Final, NamedTuple

from policy_studio.workers.messages import Failed


class Mark(NamedTuple):
    """An icon's name, with the name of its colour."""

    icon: str
    tone: str
    word: str = ""  # what a screen reader says for it


HOLDS: Final = Mark("check-circle", "good", "holds")
FAILS: Final = Mark("close-circle", "bad", "fails")
UNKNOWN: Final = Mark("help-circle", "doubt", "unknown")
CONFLICT: Final = Mark("not-equal-variant", "clash", "conflict")
VALUE: Final = Mark("equal", "accent")
NOTE: Final = Mark("circle-small", "muted")
INFORMATION: Final = Mark("information-outline", "accent")
WARNING: Final = Mark("alert", "doubt", "warning")
ERROR: Final = Mark("alert-circle", "bad", "error")
VALID: Final = Mark("shield-check", "good", "valid")
INVALID: Final = Mark("shield-alert", "bad", "not valid")
UNCHECKED: Final = Mark("shield-outline", "muted", "not checked")
UNEXERCISED: Final = Mark("flask-empty-off-outline", "muted", "not exercised")
TYPED: Final = Mark("pencil", "accent", "typed")
TRIAL: Final = Mark("flask-outline", "muted")
WAITING: Final = Mark("timer-sand", "muted")

OF_STATUS: Final = {"holds": HOLDS, "fails": FAILS, "unknown": UNKNOWN, "conflict": CONFLICT, "note": NOTE}
OF_CHECK: Final = {True: VALID, False: INVALID, None: UNCHECKED}
OF_SEVERITY: Final = {"error": ERROR, "warning": WARNING}
_OF_ANSWER: Final = {"True": HOLDS, "False": FAILS, "Unknown": UNKNOWN, "Conflict": CONFLICT}


def of_answer(kind: str) -> Mark:
    return _OF_ANSWER.get(kind, VALUE)


def of_failure(failure: Failed) -> Mark:
    return INFORMATION if failure.cause == "cancelled" else ERROR
