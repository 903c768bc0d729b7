"""The parent's side of one child process."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Final

from policy_studio.workers.messages import Done, Failed, Message, Progress, failure_of
from policy_studio.workers.serving import serve

_SECONDS_BETWEEN_LOOKS: Final = 0.02
CANCELLED: Final = Failed("Cancelled.", "cancelled")
DIED: Final = Failed("The background process ended unexpectedly. Your text is safe, and you can try again.", "died")


class Child:
    """A process that runs calls, for one thread at a time.

    It is started when first needed, and again after it is ended or dies.
    """

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None

    @property
    def pid(self) -> int | None:
        running = self._running
        return running[0].pid if running else None

    def run(
        self,
        call: Callable[[], object],
        progress: Callable[[Progress], None] = lambda _: None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Done | Failed:
        """Run the call in the child, and return how it ended.

        The call and its result must be things that pickle can carry.
        """
        try:
            process, connection = self._started()
        except OSError as error:
            return Failed(f"A background process could not be started: {error.strerror or error}.", "died")
        try:
            connection.send(call)
            while not cancelled():
                ready = wait([connection, process.sentinel], _SECONDS_BETWEEN_LOOKS)
                if connection in ready:
                    message: Message = connection.recv()
                    if not isinstance(message, Progress):
                        return message
                    progress(message)
                elif ready:
                    raise EOFError
            ending = CANCELLED
        except (EOFError, OSError):
            ending = DIED
        except Exception as error:
            ending = failure_of(error)
        self.end()
        return ending

    def end(self) -> None:
        """End the child and its descendants, whatever they are doing."""
        running, self._running = self._running, None
        if running is None:
            return
        process, connection = running
        if sys.platform != "win32" and process.pid:
            with suppress(ProcessLookupError, PermissionError):  # it has no group of its own yet, or none is left
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()
        connection.close()

    def _started(self) -> tuple[BaseProcess, Connection]:
        if self._running and wait([self._running[0].sentinel], 0):
            self.end()  # it died while idle, which lost nothing
        if self._running is None:
            # Forking a process that has threads and a display is unsafe, and spawn also works in a frozen program.
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve, args=(theirs,), daemon=True)
            with theirs:
                process.start()
            self._running = process, ours
        return self._running
