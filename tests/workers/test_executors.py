"""The same pieces give the same results, in order, wherever they run and whichever worker dies."""

import os
import signal
import sys
from contextlib import closing
from itertools import count

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.verify import verify_log
from policy_studio.logic.errors import InputError
from policy_studio.runs import record_entries
from policy_studio.workers.executors import AllCores, executor_for
from tests.audit.support import FARES, ORDERS, fares, orders, query
from tests.support import command
from tests.workers import calls


@pytest.fixture(params=["by rows", "by a key"])
def case(request, tmp_path):
    """A policy's text, another version of it, and its data."""
    if request.param == "by rows":
        return FARES, FARES.replace("at most $5", "at most $6"), fares(tmp_path)
    return ORDERS, ORDERS.replace("is more than", "is less than"), orders(tmp_path, 250)


@pytest.fixture
def expected(tmp_path, monkeypatch, case):
    """The decisions and the selections of a run that is not split."""
    text, _, data = case
    record_run(Policy.from_text(text), tmp_path / "alone", data)
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 20)
    return logged(tmp_path / "alone")


def logged(log):
    selections = query(log, "SELECT payload FROM leaves WHERE kind IN ('selection', 'part') ORDER BY payload")
    return query(log, "SELECT id, question, answer FROM decisions"), selections


def killing(process):
    """Return a progress callback that kills the process when the second partition is done."""
    calls = count(1)
    return lambda *_: next(calls) == 2 and os.kill(process, signal.SIGTERM)


def test_a_short_job_starts_no_process():
    with closing(AllCores(2, seconds_alone=60)) as cores:
        assert set(cores.map(calls.process_of, range(5))) == {os.getpid()}


def test_one_process_decides_alike_partition_by_partition(tmp_path, case, expected):
    (text, _, data), done = case, []
    record_run(Policy.from_text(text), tmp_path / "log", data, progress=lambda count, _: done.append(count))
    assert logged(tmp_path / "log") == expected
    assert len(done) > 4 and done == sorted(done) and done[-1] == 500


def test_other_cores_decide_alike_and_a_killed_worker_loses_nothing(tmp_path, case, expected):
    text, _, data = case
    with closing(AllCores(2, seconds_alone=0)) as cores:
        workers = set(cores.map(calls.process_of, range(8)))
        assert os.getpid() not in workers
        assert verify_log(tmp_path / "alone", executor=cores).problems == ()
        record_run(Policy.from_text(text), tmp_path / "log", data, progress=killing(workers.pop()), executor=cores)
    assert logged(tmp_path / "log") == expected
    assert verify_log(tmp_path / "log").problems == ()


@pytest.mark.parametrize("case", ["by a key"], indirect=True)
def test_a_cluster_decides_alike_though_a_worker_is_killed_midway(tmp_path, case, expected):
    text, new_text, data = case
    distributed = pytest.importorskip("distributed")
    # With no address for its dashboard, a scheduler still takes a fixed port, which another test may hold.
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    quiet["local_directory"] = str(tmp_path)
    with (
        distributed.LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet) as cluster,
        executor_for(cluster.scheduler_address) as executor,
    ):
        victim = cluster.workers[0].pid
        log, address = tmp_path / "log", ("--scheduler", cluster.scheduler_address, "--json")
        record_run(Policy.from_text(text), log, data, progress=killing(victim), executor=executor)
        assert logged(log) == expected
        assert cluster.workers[0].pid != victim
        assert command("verify", log, *address).json["valid"]
        assert command("replay", log, *address).json["replayed"] == 500

        versions = tmp_path / "old.policy", tmp_path / "new.policy"
        versions[0].write_text(text)
        versions[1].write_text(new_text)
        for source in (("--data", data), ("--log", log)):
            alone = command("compare", *versions, *source, "--json").json["changed"]
            assert alone and command("compare", *versions, *source, *address).json["changed"] == alone


def test_a_cluster_without_the_extra_or_an_address_is_refused(monkeypatch):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="address is blank"), executor_for(" "):
        pass
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\.\[cluster\]"), executor_for("tcp://127.0.0.1:1"):
        pass
