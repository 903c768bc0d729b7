import os
import signal
from functools import partial

import pytest

from tests.workers import calls


def test_only_the_latest_job_of_a_task_is_delivered(user):
    task, got = user.window.services.task("batch"), []
    task.start(partial(calls.after, 0.1, "old"), got.append, got.append)
    user.qtbot.wait(20)
    task.start(partial(calls.after, 0, "new"), got.append, got.append)
    user.until(lambda: got)
    assert got == ["new"]


def test_cancel_ends_endless_work_and_no_other_batch_displaces_it(user):
    services, got = user.window.services, []
    services.run_batch("Spinning", calls.spin, got.append)
    user.until(lambda: services.batch.progress.done)
    spinner = services.batch.progress.done
    services.run_batch("Other", os.getpid, got.append)
    user.sees("Message", "“Spinning” is still going on")
    user.click("Cancel")
    assert user.window.notice.text() == "Cancelled."
    services.run_batch("Other", os.getpid, got.append)
    user.until(lambda: got)
    assert got != [spinner]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="holds the child still with a signal")
def test_a_child_that_dies_is_reported_and_the_window_carries_on(user, lanes):
    user.click("New policy")
    user.type("Policy text", "Bob is blue.")
    user.ask("Is Bob blue?", "True")
    os.kill(pid := lanes["asking"].child.pid, signal.SIGSTOP)
    user.click("Ask")
    user.find("Cancel")
    os.kill(pid, signal.SIGKILL)
    user.until(lambda: "ended unexpectedly" in user.rows("Why there is no answer")[0])
    assert user.window.write.editor.text() == "Bob is blue."
    user.click("Ask")
    user.sees("Answer", "True")


def test_a_slow_reading_that_is_overtaken_does_not_cost_the_editor_its_process(user):
    task, pids = user.window.services.task("editing"), []
    task.start(os.getpid, pids.append, pids.append)
    user.until(lambda: pids)
    task.start(partial(calls.after, 2, "old"), pids.append, pids.append)
    user.qtbot.wait(100)
    task.start(os.getpid, pids.append, pids.append)
    user.until(lambda: len(pids) == 2)
    assert pids[0] == pids[1]
