"""A fault as the window tells it."""

from policy_studio import CheckFailed
from policy_studio.workers.messages import failure_of


def test_a_rejected_proof_is_told_in_its_own_words_whichever_job_met_it():
    message = failure_of(CheckFailed("Is Oak cleared?", "Step 2: no fact says this.")).message
    assert message.startswith("No answer is given to “Is Oak cleared?”, because the independent checker rejected")
