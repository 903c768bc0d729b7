"""Asking where a notice for the person affected is to go, and writing it there."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from policy_studio.gui.jobs import advising
from policy_studio.gui.services import Services
from policy_studio.gui.widgets.dialogs import choose_target


def save_notice(parent: QWidget, services: Services, suggested: Path, job: Callable[[Path], str]) -> None:
    def write(out: Path) -> None:
        services.run_batch("Writing the notice", partial(job, out), partial(services.notice.offer_file, path=out))

    choose_target(parent, "Save the notice", suggested, "PDF notices", write)


def save_logged_notice(parent: QWidget, services: Services, log: Path, number: int) -> None:
    save_notice(parent, services, log.with_name(f"notice-{number}.pdf"), partial(advising.logged_notice, log, number))
