from pathlib import Path

import pytest

from policy_studio.gui.file_kinds import kind_of_file


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("books.jsonl", '{"id": "B1"}\n{"id": "B2"}\n'),
        ("books.ndjson", '{"id": "B1"}\n'),
        ("books.tab", "id\tformat\nB1\tpaperback\n"),
        ("books.json", '[{"id": "B1", "format": "paperback"}]'),
    ],
)
def test_a_dropped_table_is_data(tmp_path, name, content):
    (table := tmp_path / name).write_text(content)
    assert kind_of_file(table, dropped=True) == "data"


@pytest.mark.parametrize("name", ["certificate.json", "decision.json"])
def test_a_dropped_certificate_or_report_is_verified(name):
    assert kind_of_file(Path(__file__).parents[1] / "formats" / "1" / name, dropped=True) == "report"
