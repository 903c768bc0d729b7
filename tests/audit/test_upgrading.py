"""A format-1 log is left as it is until something is added to it."""

import shutil
from pathlib import Path

import pytest

from policy_studio import Policy
from policy_studio.actions.log import change
from policy_studio.actions.log.read import latest_checkpoint
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit import schema
from policy_studio.audit.model import LogError
from tests.audit.support import meddle, query

RELEASED = Path(__file__).parents[1] / "formats" / "1"


@pytest.fixture
def older(tmp_path):
    return shutil.copyfile(RELEASED / "decisions.db", tmp_path / "older.db")


def test_a_new_log_has_format_2_and_its_checkpoints_keep_format_1(log):
    assert query(log, "PRAGMA user_version") == [(2,)]
    assert query(log, "SELECT json_extract(payload, '$[1].format') FROM leaves WHERE position = 0") == [("2",)]
    assert latest_checkpoint(log)["checkpoint"] == "1"


def test_the_first_addition_upgrades_a_log_and_rewrites_no_entry(older):
    leaves, kept = query(older, "SELECT * FROM leaves"), latest_checkpoint(older)
    for text in ("Bob is blue.", "Bob is red."):
        change.submit(older, Policy.from_text(text), actor="Dana")
    assert query(older, "PRAGMA user_version") == [(2,)]
    assert query(older, "SELECT * FROM leaves LIMIT ?", len(leaves)) == leaves
    added = query(older, "SELECT kind FROM leaves WHERE position >= ?", len(leaves))
    assert added == [("policy",), ("upgrade",), ("policy",)]
    assert dict(query(older, "SELECT name, sql FROM sqlite_master WHERE type != 'trigger'")) == schema.OBJECTS
    assert verify_log(older, kept).problems == ()


def test_an_act_that_adds_nothing_upgrades_nothing(older):
    before = older.read_bytes()
    change.submit(older, Policy.load(RELEASED / "expenses.policy"), actor="Dana")
    with pytest.raises(LogError, match="does not hold this version"):
        change.approve(older, Policy.from_text("Bob is blue."), "Fit for use", actor="Dana")
    assert older.read_bytes() == before


def test_an_upgrade_cannot_be_undone_without_a_key(older):
    change.submit(older, Policy.from_text("Bob is blue."), actor="Dana")
    earlier = schema.OBJECTS_BY_FORMAT["1"]
    drops = [f"DROP {sql.split()[1]} {name}" for name, sql in schema.OBJECTS.items() if earlier.get(name) != sql]
    meddle(older, *drops, *(sql for name, sql in earlier.items() if schema.OBJECTS.get(name) != sql))
    meddle(older, "PRAGMA user_version = 1")
    assert verify_log(older).problems == ("The file's header: it gives format 1, but format 2 was signed.",)
