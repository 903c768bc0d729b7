"""What the window saves never takes the place of what it read."""

import pytest
from PySide6.QtWidgets import QFileDialog, QListView

from policy_studio import InputError
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import write_certificate


def test_a_certificate_is_not_saved_over_attached_data(tmp_path):
    (table := tmp_path / "claims.json").write_text(before := '[{"claim": "C1", "late": "yes"}]')
    inputs = Inputs(1, "A claim may or may not be late.", None, (tmp_path,), "")
    with pytest.raises(InputError, match="is one of the inputs"):
        write_certificate(inputs, "Is C1 late?", table)
    assert table.read_text() == before


def test_a_policy_is_not_saved_over_a_table(user, expenses):
    before = (table := expenses.parent / "data" / "claims.csv").read_bytes()
    user.open(expenses)
    user.menu("Save as…")
    user.front().setOption(QFileDialog.Option.DontConfirmOverwrite)  # as if the user had agreed to replace it
    user.front().findChild(QListView, "listView").clearSelection()  # Typing would unselect the suggested file.
    user.name_file(table)
    user.sees("Message", "is not a policy")
    assert table.read_bytes() == before
