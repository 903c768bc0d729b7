"""Starting a policy from spreadsheets."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from policy_studio.actions.drafting.vocabulary import draft_vocabulary
from policy_studio.evidence.files import replacing
from policy_studio.evidence.options import corrections_path, save_corrections


def write_policy_for(data: Sequence[Path], policy: Path) -> tuple[int, int]:
    """Write a policy whose vocabulary reads the data. Return the numbers of rows that it accepts and refuses."""
    draft = draft_vocabulary(data)
    # The corrections of a policy that this one replaces would be about other columns.
    if draft.corrections.tables or corrections_path(policy).exists():
        save_corrections(policy, draft.corrections)
    with replacing(policy) as file:
        file.write_text(draft.text, encoding="utf-8")
    return draft.accepted, draft.refused
