"""What a child sends back about a call: any number of `Progress`, then one `Done` or `Failed`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from policy_studio.audit.remedies import Remedy
from policy_studio.logic.errors import CheckFailed, InputError


@dataclass(frozen=True, slots=True)
class Progress:
    """How much of a running call is done."""

    done: int
    total: int  # 0 where it is not known


@dataclass(frozen=True, slots=True)
class Done:
    """The result of a call that ended well."""

    value: object


@dataclass(frozen=True, slots=True)
class Failed:
    """Why a call gave no result, in words for the user."""

    message: str
    cause: Literal["input", "fault", "died", "cancelled"]
    remedy: Remedy | None = None  # where a log refused the work, but the user can choose to go on
    line: int = 0  # of the open policy, where an error in its text is the cause


Message: TypeAlias = Progress | Done | Failed


def failure_of(error: BaseException) -> Failed:
    """Return an exception as a sentence for the user. The input's faults and ours read differently."""
    if isinstance(error, InputError | CheckFailed):
        return Failed(str(error), "input", getattr(error, "remedy", None), getattr(error, "line", 0))
    if isinstance(error, OSError):
        return Failed(f"{error.filename or 'A file'}: {error.strerror or error}.", "input")
    if isinstance(error, MemoryError):
        return Failed("The computer ran out of memory. Close other programs, or use less data.", "input")
    return Failed(f"Policy Studio has a fault of its own ({type(error).__name__}: {error}). Please report it.", "fault")
