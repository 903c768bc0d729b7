"""What the speed benchmarks share: interleaved rounds on one core, and the workloads."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
ROUNDS = int(os.environ.get("ROUNDS", "5"))
PROGRAM = [sys.executable, "-m", "policy_studio"]


def _processor_time():
    return time.process_time() + sum(os.times()[2:4])


# On a busy machine, CLOCK=cpu leaves out the waiting. It leaves out the disk too.
clock = _processor_time if os.environ.get("CLOCK") == "cpu" else time.perf_counter


class Finished(NamedTuple):
    out: str
    megabytes: float  # at its peak, but no less than ours was when it started; so memory is measured first


@contextmanager
def bench():
    """A scratch folder, one core, and compiled modules, as an installed program has."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.path[:0] = [str(SHARED / "bench"), str(ROOT)]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["POLICY_STUDIO_HOME"] = str(Path(folder, "settings"))
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "compiled"))
        yield Path(folder)


def run(*command, statuses=(0,)):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as it:
        out = it.stdout.read()
        _, status, usage = os.wait4(it.pid, 0)
        it.returncode = os.waitstatus_to_exitcode(status)
    assert it.returncode in statuses, command
    return Finished(out, usage.ru_maxrss / 1024)


def workload(name, folder, size, seed=0):
    run(sys.executable, SHARED / "bench" / "workloads.py", name, folder, size, seed)
    return folder / f"{name}.policy", folder / "data"


def medians(*calls):
    """The seconds of each."""
    taken = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, times in zip(calls, taken, strict=True):
            started = clock()
            call()
            times.append(clock() - started)
    return list(map(statistics.median, taken))
