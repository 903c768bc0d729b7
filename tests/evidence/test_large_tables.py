"""Tables are packed by pages and read by columns. That must change nothing that is read."""

import random

import pytest

from policy_studio import Policy
from policy_studio.evidence import loading, rows
from policy_studio.evidence.cells import column_reader, references
from policy_studio.evidence.formats import delimited
from policy_studio.evidence.layout import shape
from policy_studio.evidence.options import ReadingOptions

POLICY = """\
An item has a count (a whole number, at most 500), a price (money in USD, at least $0.50) and a note (text, optional).
An item has a weight (a number, optional) and a twin (an item, optional).
"""
ODD_LINES = ["", ",,,,,", "Total,1,2,,,", "I1,1,1,,,", "I900,1", 'I901,1,1,"two\nlines",,', 'I902,"1,1,,,', ",1,1,,,"]
ODD_CELLS = ["1.234", "-1", "1.", ".5", "007", "501", "0.49", "2.00", "1 2", "٣", "9" * 16, "1.2.3"]


def table(rng):
    def number(*usual):
        return rng.choice(ODD_CELLS) if rng.random() < 0.01 else rng.choice([*usual, ""])

    lines = [
        f"I{n},{number('1', '500')},{number('0.5', '12', '3.25')},{rng.choice(['', 'a'])},{number('0', '7')},I{n // 2}"
        for n in range(30)
    ]
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randrange(31), rng.choice(ODD_LINES))
    return "\n".join(["item,count,price,note,weight,twin", *lines])


@pytest.mark.parametrize("decimal", ["", "comma"])
def test_the_quick_readings_agree_with_the_careful_ones(tmp_path, monkeypatch, decimal):
    policy, file = Policy.from_text(POLICY), tmp_path / "items.csv"

    def read():
        data = policy.load_data(file, ReadingOptions(decimal=decimal))
        return list(data.evidence.records["item"].items()), data.problems, data.tables

    for seed in range(60):
        file.write_text(table(random.Random(seed)), encoding="utf-8")
        with monkeypatch.context() as patch:
            for module in (rows, delimited):
                patch.setattr(module, "BLOCK_ROWS", 4)
            quick = read()
        with monkeypatch.context() as patch:
            patch.setattr(column_reader, "plain_decimals", lambda cells: None)
            for module in (references, shape, loading):
                patch.setattr(module, "all_codes", lambda cells: False)
            assert read() == quick, seed


def test_two_files_of_one_kind_keep_none_apart_from_no_column(tmp_path):
    (tmp_path / "items 1.csv").write_text("item,count,price,note\nI1,1,1,\nI2,2,2.50,a\n")
    (tmp_path / "items 2.csv").write_text("item,count,price\nI3,3,3\n")
    records = Policy.from_text(POLICY).load_data(tmp_path).evidence.records["item"]
    notes = {name: [fact.outcome for fact in it.facts if "note" in fact.predicate] for name, it in records.items()}
    assert notes == {"I1": [None], "I2": ["a"], "I3": []}
    assert str(records["I3"].source) == "items 2.csv, row 2"
