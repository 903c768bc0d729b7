"""Modules that only a child loads. In the window each is a stand-in, whose functions can be sent to a child.

Loading the reasoner and the log takes longer than starting the window does.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "assuring",
    "auditing",
    "cases",
    "log",
    "log_changes",
    "log_policies",
    "log_reading",
    "log_recovery",
    "proofs",
    "trying",
]


def _call(module: str, name: str, /, *arguments: Any, **named: Any) -> Any:
    return getattr(import_module(module), name)(*arguments, **named)


class _StandIn:
    """Stands for a module. Each attribute is a call that pickle can carry, and that imports the module when run."""

    def __init__(self, module: str) -> None:
        self._module = f"policy_studio.{module}"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(_call, self._module, name)


if TYPE_CHECKING:
    from policy_studio.actions.log import change as log_changes
    from policy_studio.actions.log import policies as log_policies
    from policy_studio.actions.log import read as log_reading
    from policy_studio.actions.log import recover as log_recovery
    from policy_studio.gui.jobs import assuring, auditing, cases, log, proofs, trying
else:
    log_changes = _StandIn("actions.log.change")
    log_policies = _StandIn("actions.log.policies")
    log_reading = _StandIn("actions.log.read")
    log_recovery = _StandIn("actions.log.recover")
    assuring = _StandIn("gui.jobs.assuring")
    auditing = _StandIn("gui.jobs.auditing")
    cases = _StandIn("gui.jobs.cases")
    log = _StandIn("gui.jobs.log")
    proofs = _StandIn("gui.jobs.proofs")
    trying = _StandIn("gui.jobs.trying")
