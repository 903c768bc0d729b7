"""Damaged tables give data or a message: never a traceback, a lost row or a changed answer."""

import io
import random
import zipfile

import pytest

from policy_studio import Policy
from policy_studio.locations import resource
from policy_studio.logic.errors import InputError
from tests.evidence.test_text_files import SAME
from tests.evidence.test_workbooks import SHEETS, WRITERS

PIECES = [
    *(bytes([byte]) for byte in b',;"\n\r\t\0\xff09-.%()<>{}[]:/e '),
    b"Total",
    b"1e999",
    b"#N/A",
    "€\u2028".encode(),
]
AS_OF = "2026-06-01T12:00"


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), content[rng.randrange(at + 1) : at][:60]])
        content[at : at + rng.choice([0, 1, 1, 9])] = piece
    return bytes(content)


def mutated_file(content, rng):
    """Damage inside a zip, since a change to the zip itself only breaks its checksum."""
    if content.startswith(b"\xd0\xcf"):
        at = rng.randrange(len(content))
        return content[:at] + rng.randbytes(2) + content[at + 2 :]
    if not content.startswith(b"PK") or rng.random() < 0.1:
        return mutated(content, rng)
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        chosen = rng.choice(
            [name for name in old.namelist() if name.startswith(("xl/", "content")) and "theme" not in name]
        )
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), rng) if name == chosen else old.read(name))
    return file.getvalue()


def assert_accounted(data):
    assert bool(data.refused_rows) == any(problem.severity == "error" for problem in data.problems)
    for problem in data.problems:
        assert problem.severity == "warning" or (problem.file and problem.row), problem
        str(problem).encode()


@pytest.mark.parametrize("name", ["claims.csv", "claims.json", *WRITERS])
def test_damaged_files(policy, tmp_path, name):
    rng, path, read = random.Random(name), tmp_path / name, 0
    texts = [
        text.encode() for form, text in SAME.items() if isinstance(text, str) and ("json" in form) == ("json" in name)
    ]
    originals = [WRITERS[name](SHEETS)] if name in WRITERS else texts
    for _ in range(60 if name in WRITERS else 250):
        path.write_bytes(mutated_file(rng.choice(originals), rng))
        try:
            data = policy.load_data(path)
        except InputError as error:
            assert name in str(error)
            continue
        read += 1
        assert_accounted(data)
    assert read


@pytest.mark.parametrize("sample", ["expenses", "sanctions", "flights", "moderation", "access"])
class TestSamples:
    @pytest.fixture
    def given(self, sample, tmp_path):
        folder = resource("samples", sample)
        files = {tmp_path / file.name: file.read_bytes() for file in sorted((folder / "data").iterdir())}
        for path, content in files.items():
            path.write_bytes(content)
        return Policy.load(folder / f"{sample}.policy"), files

    def test_damaged_data_gives_checked_answers_or_a_message(self, sample, given, tmp_path):
        (policy, files), rng, checked = given, random.Random(sample), 0
        for _ in range(10):
            path = rng.choice(list(files))
            path.write_bytes(mutated(files[path], rng))
            try:
                data = policy.load_data(tmp_path)
            except InputError as error:
                assert path.name in str(error)
            else:
                assert_accounted(data)
                checked += sum(bool(decision.conclusion()) for decision in policy.decide(data, AS_OF))
            path.write_bytes(files[path])
        assert checked

    def test_spoiling_a_cell_or_a_row_turns_answers_only_to_unknown(self, sample, given, tmp_path):
        (policy, files), rng = given, random.Random(sample)
        clean = {decision.question: str(decision.answer) for decision in policy.decide(tmp_path, AS_OF)}
        for _ in range(20):
            path = rng.choice(list(files))
            rows = [line.split(",") for line in files[path].decode().splitlines()]
            at, how = rng.randrange(1, len(rows)), rng.choice(["cell", "cell", "split", "share"])
            if how == "split":
                rows[at].append("extra")
            elif how == "share" and len(rows[0]) > 2:
                rows.insert(rng.randint(1, len(rows)), [rows[at][0], *rng.choice(rows[1:])[1:]])
            elif len(rows[0]) > 1:
                rows[at][rng.randrange(1, len(rows[0]))] = "#VALUE!"
            path.write_text("\n".join(map(",".join, rows)))
            data = policy.load_data(tmp_path)
            assert next(table.received for table in data.tables if table.file == path.name) == len(rows) - 1
            for decision in policy.decide(data, AS_OF):
                assert str(decision.answer) in (clean[decision.question], "Unknown"), (decision, path.name, rows[at])
            path.write_bytes(files[path])
