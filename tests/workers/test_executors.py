"""The same pieces give the same results, in order, wherever they run and whichever worker dies."""

import os
import signal
import sys
from contextlib import closing

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.verify import verify_log
from policy_studio.logic.errors import InputError
from policy_studio.runs import partition
from policy_studio.workers.executors import AllCores, executor_for
from tests.audit.support import FARES, LOOPED_FARES, fares, query
from tests.support import command
from tests.workers import calls

DECISIONS = "SELECT id, question, answer FROM decisions"


@pytest.fixture(params=[FARES, LOOPED_FARES], ids=["workings", "steps"])
def text(request):
    return request.param


@pytest.fixture
def expected(tmp_path, monkeypatch, text):
    monkeypatch.setattr(partition, "PARTITION_ROWS", 20)
    monkeypatch.setattr(partition, "PARTITION_PROOFS", 40)
    record_run(Policy.from_text(text), tmp_path / "alone", fares(tmp_path))
    assert bool(query(tmp_path / "alone", "SELECT 1 FROM leaves WHERE kind = 'steps'")) == (text == LOOPED_FARES)
    return query(tmp_path / "alone", DECISIONS)


def test_a_short_job_starts_no_process():
    with closing(AllCores(2, seconds_alone=60)) as cores:
        assert set(cores.map(calls.process_of, range(5))) == {os.getpid()}


def test_other_cores_decide_alike_and_a_killed_worker_loses_nothing(tmp_path, text, expected):
    with closing(AllCores(2, seconds_alone=0)) as cores:
        workers = set(cores.map(calls.process_of, range(8)))
        assert os.getpid() not in workers

        def kill_one(done, _):
            if done == 80:
                os.kill(workers.pop(), signal.SIGTERM)

        assert verify_log(tmp_path / "alone", executor=cores).problems == ()
        record_run(
            Policy.from_text(text), tmp_path / "log", tmp_path / "tickets.csv", progress=kill_one, executor=cores
        )
    assert query(tmp_path / "log", DECISIONS) == expected
    assert verify_log(tmp_path / "log").problems == ()


def test_a_cluster_decides_alike_though_a_worker_is_killed_midway(tmp_path, text, expected):
    distributed = pytest.importorskip("distributed")
    # With no address for its dashboard, a scheduler still takes a fixed port, which another test may hold.
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    quiet["local_directory"] = str(tmp_path)
    with (
        distributed.LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet) as cluster,
        executor_for(cluster.scheduler_address) as executor,
    ):
        victim = cluster.workers[0].pid

        def kill_one(done, _):
            if done == 80:
                os.kill(victim, signal.SIGTERM)

        log, address = tmp_path / "log", ("--scheduler", cluster.scheduler_address, "--json")
        record_run(Policy.from_text(text), log, tmp_path / "tickets.csv", progress=kill_one, executor=executor)
        assert query(log, DECISIONS) == expected
        assert cluster.workers[0].pid != victim
        assert command("verify", log, *address).json["valid"]
        assert command("replay", log, *address).json["replayed"] == 500

        versions = tmp_path / "old.policy", tmp_path / "new.policy"
        versions[0].write_text(text)
        versions[1].write_text(text.replace("at most $5", "at most $6"))
        for source in (("--data", tmp_path / "tickets.csv"), ("--log", log)):
            alone = command("compare", *versions, *source, "--json").json["changed"]
            assert alone and command("compare", *versions, *source, *address).json["changed"] == alone


def test_a_cluster_without_the_extra_or_an_address_is_refused(monkeypatch):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="address is blank"), executor_for(" "):
        pass
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\.\[cluster\]"), executor_for("tcp://127.0.0.1:1"):
        pass
