"""The executor that sends tasks to a Dask cluster. It is the only code that opens a network connection."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any, Final

from policy_studio.logic.errors import InputError
from policy_studio.workers.futures import Result, Task, results_in_order

_PATIENCE_SECONDS: Final = 15


class Cluster:
    """An executor on a connected Dask cluster."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield the results in order.

        The scheduler gives the tasks of a worker that dies to another.
        """
        distributed = import_module("distributed")

        def submit(task: Task) -> Any:
            # Dask would search a bare argument for tasks of its own.
            return self._client.submit(partial(function, task), pure=False)

        try:
            threads = sum(self._client.nthreads().values())
            yield from results_in_order(submit, iter(tasks), 2 * max(threads, 1))
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise InputError(f"The cluster at {self._address} stopped working: {error}") from None


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """Connect to a scheduler, and yield its cluster.

    Raise InputError if it cannot be reached or has another version of us.
    """
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError('A cluster needs an extra. In a clone, run: pip install ".[cluster]"') from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("The scheduler's address is blank. Give one such as tls://scheduler:8786.")
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"The scheduler at {address} cannot be reached: {error}") from None
    with client:
        _require_our_version(client, address)
        yield Cluster(client, address)


def _require_our_version(client: Any, address: str) -> None:
    ours = version("policy-studio")
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        theirs = client.run(version, "policy-studio")
    except TimeoutError:
        raise InputError(f"The cluster at {address} has no worker.") from None
    except ImportError:
        raise InputError(f"A worker of the cluster at {address} lacks Policy Studio. Install {ours} on each.") from None
    for worker, found in theirs.items():
        if found != ours:
            raise InputError(
                f"The worker {worker} has Policy Studio {found}, and this is {ours}. They must be the same."
            )
