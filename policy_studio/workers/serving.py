"""The child's side: run each call that arrives, and never outlive the parent."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Final

from policy_studio.workers.messages import Done, Progress, failure_of

_SECONDS_BETWEEN_REPORTS: Final = 0.05


class _Reporter:
    """Where this process sends its progress, if it is a child, and when it last did."""

    connection: Connection | None = None
    last = 0.0


def report_progress(done: int, total: int = 0) -> None:
    """Tell the parent how far the call has come.

    It is cheap enough to call for every item, and outside a child it does nothing.
    """
    now = time.monotonic()
    if _Reporter.connection and now - _Reporter.last >= _SECONDS_BETWEEN_REPORTS:
        _Reporter.last = now
        _Reporter.connection.send(Progress(done, total))


def serve(connection: Connection) -> None:
    """Run the calls that arrive, until the parent has gone. This is the main function of a child."""
    if sys.platform != "win32":
        os.setsid()  # a group of its own, so that one signal ends whatever it starts
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _Reporter.connection = connection
    with suppress(EOFError, OSError):
        while True:
            _answer(connection)
    _end()


def _answer(connection: Connection) -> None:
    # With the parent gone, sending the failure fails as well, which ends the loop.
    try:
        call = connection.recv()
        _Reporter.last = 0.0
        connection.send(Done(call()))
    except Exception as error:
        connection.send(failure_of(error))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _end()


def _end() -> None:
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
