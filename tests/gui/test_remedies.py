"""The window asks before it replaces a lost key or goes on from an older copy, and then does what was refused."""

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.read import log_state
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.keys import key_path


def test_a_lost_key_and_a_restored_backup_are_each_asked_about(user, lanes, expenses):
    lanes["batch"].child.end()  # a child keeps the settings folder of the test that started it
    log, policy = expenses.with_name("kept.db"), Policy.load(expenses)
    record_run(policy, log, expenses.parent / "data", questions=["Is C4 payable?"], actor="Remy")
    backup = log.read_bytes()
    record_run(policy, log, expenses.parent / "data", questions=["Is C1 payable?"], actor="Remy")
    log.write_bytes(backup)
    key_path("Remy").unlink()
    user.window.services.preferences.choose_actor("Remy")

    user.open(log)
    user.until(lambda: user.cells("Decisions", 2) == ["False"])
    user.click_cell("Decisions", 0, 1)
    user.pick("More", "Override the selected decision…")
    user.click("Allow changes")
    user.type("Your answer", "True")
    user.type("Reason", "The director agreed")
    user.click("Override")
    user.find("Use a new key")
    assert log.read_bytes() == backup
    user.click("Use a new key")
    user.click("Go on from this copy")
    user.sees("Message", "is recorded")
    assert log_state(log).overrides == 1 and verify_log(log).valid
