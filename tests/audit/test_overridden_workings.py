"""A decision that was logged with a working is overridden like any other."""

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.log.verify import verify_log
from tests.audit.support import FARES, fares


def test_a_yes_or_no_and_a_value_are_overridden(tmp_path):
    log = tmp_path / "log"
    record_run(Policy.from_text(FARES), log, fares(tmp_path))
    with pytest.raises(InputError, match="takes True, False or Unknown"):
        change.override(log, 7, "3", "Seen")
    for number, given, standing in ((7, "no", "False"), (8, "3", "3")):
        assert [it.answer for it in change.override(log, number, given, "Seen").overrides] == [standing]
        assert show_decision(log, number).problems == ()
    assert verify_log(log).problems == ()
