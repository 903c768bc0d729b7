"""The jobs of the Cases page keep a trial between what-ifs, and show what listing and deciding afresh would."""

from dataclasses import replace

import pytest

from policy_studio.actions import case_table
from policy_studio.gui.jobs import cases
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.proofs import checked_answer
from policy_studio.locations import resource

POLICY = resource("samples", "expenses", "expenses.policy")
CLAIMS = 600
WHAT_IFS = [
    ("the amount of a claim", "C7", "$31.25"),
    ("the spend date of a claim", "C8", "2026-01-02"),
    ("the claimant of a claim", "C9", "E2"),
    ("the approver of a claim", "C10", "none"),
    ("the grade of an employee", "E3", "9"),
    ("an employee is under investigation", "E4", "yes"),
]


@pytest.fixture
def inputs(tmp_path):
    headings = {path.name: path.read_text().splitlines()[0] for path in (POLICY.parent / "data").glob("*.csv")}
    rows = {
        "employees.csv": [f"E{n},{n % 9 + 1},US,no" for n in range(100)],
        "claims.csv": [
            f"C{n},E{n % 100},meal,{20 + n % 37},2026-01-0{n // 200 + 1},2026-01-09,E{n % 7},yes,no"
            for n in range(CLAIMS)
        ],
    }
    for name, lines in rows.items():
        (tmp_path / name).write_text("\n".join([headings[name], *lines]))
    return Inputs(1, POLICY.read_text(), POLICY, tuple(tmp_path / name for name in rows), "", actor="Ann", edition=1)


def with_typed(inputs, *what_ifs):
    return replace(inputs, typed=tuple(inputs.typed_fact((key, (name,)), text) for key, name, text in what_ifs))


def shown(sheets):
    """All that the grid shows of each column, with the order in which it sorts."""
    return [
        (
            column.heading,
            column.counts,
            [(column.text(row), column.status(row)) for row in range(sheet.size)],
            sorted(range(sheet.size), key=column.codes.__getitem__),
            column.before.keys(),
        )
        for sheet in sheets.sheets
        for column in sheet.columns
    ]


def decided(inputs):
    cases.list_cases(inputs)
    return cases.decide_cases(inputs)


def test_a_what_if_decides_few_rows_and_shows_what_a_fresh_run_would(inputs, monkeypatch):
    decide_run, sizes = case_table.decide_run, []

    def counting(run, **options):
        sizes.append(run.counts()[0])
        return decide_run(run, **options)

    monkeypatch.setattr(case_table, "decide_run", counting)
    untyped = decided(inputs)
    for what_if in WHAT_IFS:
        decided(with_typed(inputs, what_if))
    everything = with_typed(inputs, *WHAT_IFS)
    kept = decided(everything)
    assert shown(decided(inputs)) == shown(untyped)
    assert sizes[0] == CLAIMS
    assert max(sizes[1:]) < CLAIMS / 3
    assert any(column.before for column in kept.sheets[0].outcomes)
    assert shown(kept) == shown(decided(replace(everything, edition=0)))


def test_a_rows_proof_from_a_slice_is_the_whole_runs(inputs, monkeypatch):
    typed, sizes = with_typed(inputs, *WHAT_IFS), []

    def counting(run, *others):
        sizes.append(len(run.data.evidence.records["claim"]))
        return checked_answer(run, *others)

    monkeypatch.setattr(cases, "checked_answer", counting)
    proved = cases.prove(typed, (("claim", "C7"),), 0)
    assert sizes == [2]
    assert proved == checked_answer(typed.run(), "Is C7 payable?", None)
