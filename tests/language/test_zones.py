"""Time zones come from the shipped tzdata package, whatever the machine has."""

import pkgutil
import zoneinfo
from datetime import UTC, datetime, timedelta

import pytest

from policy_studio import PolicyError
from policy_studio.language.compiler import read_policy
from policy_studio.language.lowering import datetimes

POLICY = "Times are in Asia/Tokyo. The start is 2026-12-15T09:00."


@pytest.fixture
def machine_with_a_wrong_zone(tmp_path):
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia" / "Tokyo").write_bytes(pkgutil.get_data("tzdata", "zoneinfo/Europe/Lisbon"))
    zoneinfo.reset_tzpath([str(tmp_path)])
    zoneinfo.ZoneInfo.clear_cache()
    datetimes._rules_of.cache_clear()
    yield
    zoneinfo.reset_tzpath()
    zoneinfo.ZoneInfo.clear_cache()


def test_the_machines_zones_are_not_used(machine_with_a_wrong_zone):
    noon = datetime(2026, 12, 15, 12, tzinfo=UTC)
    assert noon.astimezone(zoneinfo.ZoneInfo("Asia/Tokyo")).utcoffset() == timedelta(0)
    policy = read_policy(POLICY)
    assert policy.book.offsets == {"2026-12-15T09:00:00": "2026-12-15T09:00:00+09:00"}
    assert policy.dialect.zone.local(noon).isoformat() == "2026-12-15T21:00:00+09:00"


def test_recorded_offsets_need_no_zone_and_others_are_never_guessed():
    text = POLICY.replace("Asia/Tokyo", "Asia/Atlantis")
    recorded = {"2026-12-15T09:00:00": "2026-12-15T09:00:00+03:00"}
    assert read_policy(text, offsets=recorded).book.offsets == recorded
    with pytest.raises(PolicyError, match="not at hand"):
        read_policy(text, offsets={})
