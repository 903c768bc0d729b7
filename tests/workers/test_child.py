import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from policy_studio.workers.child import CANCELLED, DIED, Child
from policy_studio.workers.messages import Done, Failed
from tests.workers import calls

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="looks at processes through /proc")


@pytest.fixture(scope="module")
def child():
    made = Child()
    yield made
    made.end()


def ends(pid):
    for _ in range(1000):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


def test_calls_run_in_one_other_process(child):
    first, second = child.run(os.getpid), child.run(os.getpid)
    assert first == second == Done(child.pid)
    assert child.pid != os.getpid()


def test_the_inputs_faults_and_ours_are_told_apart(child, tmp_path):
    assert child.run(calls.refuse) == Failed("Row 3 is no date.", "input")
    missing = child.run((tmp_path / "absent.csv").read_text)
    assert missing.cause == "input"
    assert "absent.csv: No such file" in missing.message
    ours = child.run(partial(divmod, 1, 0))
    assert ours.cause == "fault"
    assert "ZeroDivisionError" in ours.message


@pytest.mark.parametrize("call", [calls.unpicklable, lambda: 1], ids=["result", "call"])
def test_what_cannot_cross_is_a_failure_and_not_a_hang(child, call):
    assert child.run(call).cause == "fault"
    assert child.run(partial(abs, -2)) == Done(2)


def test_a_death_is_reported_and_the_next_call_gets_a_new_process(child):
    assert child.run(partial(os._exit, 3)) == DIED
    assert child.run(partial(abs, -2)) == Done(2)


@needs_proc
def test_a_death_while_idle_costs_nothing(child):
    pid = child.run(os.getpid).value
    os.kill(pid, signal.SIGKILL)
    assert ends(pid)
    time.sleep(0.1)  # its other thread may still be closing its files
    assert child.run(os.getpid).value != pid


@needs_proc
def test_cancelling_ends_the_child_and_its_descendants(child):
    pid, seen = child.run(os.getpid).value, []
    assert child.run(calls.spin_with_descendant, seen.append, lambda: bool(seen)) == CANCELLED
    assert ends(pid)
    assert ends(seen[0].done)


@needs_proc
def test_a_busy_child_ends_when_its_parent_is_killed():
    # The call reports no progress, or the broken pipe alone would end it.
    script = (
        "import functools, os, time\n"
        "from policy_studio.workers.child import Child\n"
        "child = Child()\n"
        "pid = child.run(os.getpid).value\n"
        "child.run(functools.partial(time.sleep, 60), cancelled=lambda: print(pid, flush=True))\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert ends(pid)
