"""A large table waits in a temporary file, and is read a stretch at a time. It must read as a small one does."""

import csv
import errno
import io
import json
import random
import tempfile

import pytest
import xlsxwriter

from policy_studio import Policy
from policy_studio.evidence import files, loading, rows, spill
from policy_studio.evidence.formats import delimited
from policy_studio.evidence.tables import body_columns
from policy_studio.logic.errors import InputError

# Each column's usual cells, which may be ambiguous, and the rare ones that settle them or are bad.
COLUMNS = {
    "claimant": (["E1", "E2", ""], ["e1", "E9"]),
    "category": (["meal", "hotel"], ["taxi", "MEAL"]),
    "amount": (["1.250", "7", "", "2.500"], ["1.5", "1,5", "-3", "$1,000.25", "0.125"]),
    "balance": (["1,250", "-4", "12"], ["3,25", "3.25", "1.234,5", "n/a"]),
    "distance": (["1.5", "2.25", "3"], ["1.125", "2,5", "0.0001", "4 km"]),
    "share": (["0.5", "0.25", "1", ""], ["12", "5%", "1,5", "1.000", "0,5"]),
    "spend date": (["01/02/2026", "2026-03-04", "05/05/2026"], ["13/02/2026", "02/13/2026", "1.2.26", "2026-02-30"]),
    "filing time": (["2026-03-01T09:00+01:00", "2026-03-01 09:00"], ["2026-03-29 02:30", "03/04/2026 10:00", "é"]),
    "approver": (["E1", ""], ["E2", "Zoë"]),
    "receipted": (["yes", "no", ""], ["maybe", 'say "no"\r\nor so']),
}


@pytest.fixture
def streaming(monkeypatch):
    """Call it to make every table a large one."""

    def start(piece=7, held=0):
        monkeypatch.setattr(files, "PIECE_BYTES", piece)
        monkeypatch.setattr(spill, "HELD_BYTES", held)
        monkeypatch.setattr(loading, "HELD_CELLS", 0)
        monkeypatch.setattr(body_columns, "CHUNK_ROWS", 5)
        for module in (rows, delimited):
            monkeypatch.setattr(module, "BLOCK_ROWS", 3)
        return monkeypatch.undo

    return start


def claims(rng, first):
    def cell(usual, rare):
        return rng.choice(rare if rng.random() < 0.06 else usual)

    headings = [heading for heading in COLUMNS if rng.random() < 0.9]
    names = [f"C{n if rng.random() < 0.96 else rng.randrange(40)}" for n in range(first, first + rng.randrange(1, 24))]
    return [["claim", *headings], *([name, *(cell(*COLUMNS[heading]) for heading in headings)] for name in names)]


def as_csv(table, rng):
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",;\t"), lineterminator=rng.choice(["\r\n", "\n"])).writerows(table)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def stored(cell):
    return float(cell) if cell.replace(".", "", 1).lstrip("-").isdigit() else cell


def as_json(table, rng):
    records = [dict(zip(table[0], map(stored, row), strict=True)) for row in table[1:]]
    shapes = [records, table, {"claims": records}]
    if len(records) > 1 and rng.random() < 0.25:
        return "\n".join(map(json.dumps, records))
    return json.dumps(rng.choice(shapes), indent=rng.choice([None, 1]), ensure_ascii=rng.random() < 0.5)


def as_workbook(table, rng):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("claims")
        for number, row in enumerate(table):
            sheet.write_row(number, 0, map(stored, row) if rng.random() < 0.9 else row)
    return content.getvalue()


def all_that_was_read(loaded):
    data = loaded.data
    return {kind: list(table.items()) for kind, table in data.evidence.records.items()}, data.problems, data.tables


@pytest.mark.parametrize(("suffix", "written"), [("csv", as_csv), ("json", as_json), ("xlsx", as_workbook)])
def test_a_streamed_table_reads_as_a_whole_one(load, streaming, suffix, written):
    for seed in range(60):
        rng = random.Random(seed)
        given = {f"claims {n}.{suffix}": written(claims(rng, 20 * n), rng) for n in range(rng.choice([1, 1, 2]))}
        given["employees.csv"] = "employee,grade,country\nE1,1,US\nE2,7,-\n"
        whole = load(given)
        stop = streaming(piece=rng.choice([1, 7, 100]) if suffix != "xlsx" else 999, held=rng.choice([0, 500]))
        streamed = load(given)
        stop()
        assert streamed.data.evidence.records["claim"].is_streamed
        assert not whole.data.evidence.records["claim"].is_streamed
        assert all_that_was_read(streamed) == all_that_was_read(whole), seed
        assert streamed.data.files == whole.data.files


def test_totals_and_later_headings_are_found_wherever_the_pages_end(load, streaming):
    groups = [[f"C{n},E1,{n}", f"C{n + 1},E1,50", f",,{n + 50}", "claim,claimant,amount"] for n in range(1, 12, 2)]
    lines = [
        "claim,claimant,amount",
        *(line for group in groups for line in group),
        "claim,amount,claimant",
        "C20,4,E1",
    ]
    given = {"claims.csv": "\n".join([*lines, ",340,"])}
    whole = load(given)
    streaming()
    assert all_that_was_read(load(given)) == all_that_was_read(whole)
    assert (whole.counts, whole.answer("What is the spend of E1?")) == ([(13, 0)], "340")


def test_the_last_row_settles_how_the_first_is_read(load, streaming):
    streaming()
    lines = [f"C{n};01/02/2026;1.250" for n in range(30)]
    first = load({"claims.csv": "\n".join(["claim;spend date;balance", *lines, "C30;13/02/2026;2,5"])}).cells()["C0"]
    assert (str(first["spend date"]), first["balance"]) == ("2026-02-01", 1250)


@pytest.mark.parametrize("text", ['[{"claim": "C1"},\n {"claim": "C2",, }]', '[{"claim": "C1"},\n {"claim": "C2'])
def test_broken_json_is_placed_wherever_the_pieces_end(load, streaming, text):
    with pytest.raises(InputError, match="line 2, column") as whole:
        load({"claims.json": text})
    for piece in range(1, len(text)):
        streaming(piece)
        with pytest.raises(InputError) as streamed:
            load({"claims.json": text})
        assert str(streamed.value) == str(whole.value)


def test_a_full_temporary_folder_is_named(load, streaming, monkeypatch):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, "No space left on device")

    streaming()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(InputError, match=r"needs room in the temporary folder .*No space left on device.*TMPDIR"):
        load({"claims.csv": "claim,amount\nC1,5\n"})


def test_the_temporary_file_shows_no_case_data(tmp_path, streaming, monkeypatch):
    opened = []
    streaming(piece=100)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: opened.append(io.BytesIO()) or opened[-1])
    monkeypatch.setattr(spill.weakref, "finalize", lambda *_: None)
    (tmp_path / "people.csv").write_text("person,illness\nP1,measles\n")
    data = Policy.from_text("A person has an illness (text).").load_data(tmp_path / "people.csv")
    assert data.evidence.records["person"]["P1"].facts[0].outcome == "measles"
    written = b"".join(file.getvalue() for file in opened)
    assert written
    assert b"measles" not in written
