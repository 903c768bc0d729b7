"""Policy Studio: policies in controlled English, decided with checked proofs."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from policy_studio.actions.decision import Decision
    from policy_studio.actions.offline.certificates import verify
    from policy_studio.actions.policy import Policy
    from policy_studio.actions.review import review
    from policy_studio.language.diagnostics import PolicyError
    from policy_studio.logic.errors import CheckFailed, InputError

__version__ = "0.1.0"
__all__ = ["CheckFailed", "Decision", "InputError", "Policy", "PolicyError", "review", "verify"]

# Loaded on first use, so that importing the checker brings in nothing else of ours.
_HOMES = {
    "CheckFailed": "logic.errors",
    "Decision": "actions.decision",
    "InputError": "logic.errors",
    "Policy": "actions.policy",
    "PolicyError": "language.diagnostics",
    "review": "actions.review",
    "verify": "actions.offline.certificates",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
