"""What a user can choose to do when a log refuses an addition. The window loads this at once, so it stays light."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class Remedy:
    """A step that lifts a refusal, and that is only ever taken when the user says so."""

    step: Literal["new key", "resume"]
    log: Path
    actor: str
    finding: str  # what is wrong, and the better way to mend it

    @property
    def instructions(self) -> str:
        """The refusal as a terminal shows it."""
        command = "new-key" if self.step == "new key" else "resume"
        return f'{self.finding} Otherwise run: policy-studio log {command} "{self.log}" --actor "{self.actor}"'
