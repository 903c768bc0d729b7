"""What the speed benchmarks share: interleaved rounds on one core.

ROUNDS sets their number, SCALE multiplies the size of every workload, and BEFORE names an older checkout to compare
with.
"""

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


def scaled(size):
    return max(round(size * float(os.environ.get("SCALE", "1"))), 20)


def older_program():
    """The command line of the checkout that BEFORE names, on our interpreter and libraries."""
    checkout = Path(os.environ.get("BEFORE", "")).resolve()
    if "BEFORE" not in os.environ or not (checkout / "policy_studio").is_dir():
        sys.exit("Set BEFORE to the folder of an older checkout, such as one that `git worktree add` makes.")
    return ["env", f"PYTHONPATH={checkout}", sys.executable, "-P", "-m", "policy_studio"]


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


def run(*command, statuses=(0,), keep_output=True):
    stdout = subprocess.PIPE if keep_output else subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=subprocess.DEVNULL, text=True) as it:
        out = it.stdout.read() if keep_output else ""
        _, status, usage = os.wait4(it.pid, 0)
        it.returncode = os.waitstatus_to_exitcode(status)
    assert it.returncode in statuses, command
    return Finished(out, usage.ru_maxrss / 1024)


def medians(*calls):
    """The seconds of each."""
    taken = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, times in zip(calls, taken, strict=True):
            started = clock()
            call()
            times.append(clock() - started)
    return list(map(statistics.median, taken))
