"""A join tries only the records that take part. The pairs that it tries are counted, and never timed."""

import random
from datetime import date, timedelta

import pytest

from policy_studio import Policy
from policy_studio.logic import limits
from policy_studio.logic.errors import LimitError
from policy_studio.reasoner.relational import matching, selecting, solver
from policy_studio.reasoner.relational.matching import pairs_in

VOCABULARY = """
A vendor may or may not be barred.
A mandate has a grantor (a vendor) and a signer (a vendor).
An invoice has a seller (a vendor), an amount (money in USD, at least $0), an invoice date (a date)
and a department (text).
Decide whether an invoice is flagged.
"""
PEERS = "all invoices (the peer) where the peer's department is the invoice's department and"
ANOTHER = "An invoice is flagged exactly when there is another invoice where"
SHAPES = {
    "a rolling total of one large group": f"""
        The rolling total of an invoice is the total amount of {PEERS}
        the number of days from the peer's invoice date to the invoice's invoice date is between 0 and 29.
        An invoice is flagged exactly when its rolling total is more than $300,000.""",
    "the latest earlier record": f"""
        The previous date of an invoice is the latest invoice date of {PEERS}
        the peer's invoice date is before the invoice's invoice date.
        An invoice is flagged exactly when the invoice has a previous date
        and its invoice date is after 1 day after its previous date.""",
    "exact duplicates": f"{ANOTHER} the other invoice's amount is the invoice's amount.",
    "near duplicates": f"""
        {ANOTHER} the difference between the other invoice's amount and the invoice's amount is at most $3
        and the other invoice's seller is not the invoice's seller.""",
    "a concluded date": f"""
        The due date of an invoice is 400 days after its invoice date.
        {ANOTHER} the other invoice's due date is the invoice's due date
        and the other invoice's seller is the invoice's seller.""",
    "a nested there is": f"""
        {ANOTHER} there is a mandate where the mandate's grantor is the invoice's seller
        and the mandate's signer is the other invoice's seller.""",
    "a concluded relation": """
        An invoice concerns a vendor if the invoice's seller is the vendor.
        An invoice concerns a vendor if a mandate's grantor is the invoice's seller
        and the mandate's signer is the vendor.
        Otherwise an invoice does not concern a vendor.
        An invoice is flagged exactly when there is a vendor where the invoice concerns the vendor
        and the vendor is barred.""",
}


def written(folder, size, blank_amounts=0.0):
    rng, vendors = random.Random(0), size // 2
    rows = {
        "vendors": ["vendor,barred", *(f"V{n},{rng.random() < 0.3}" for n in range(vendors))],
        "mandates": ["mandate,grantor,signer", *(f"M{n},V{n},V{rng.randrange(vendors)}" for n in range(0, vendors, 3))],
        "invoices": ["invoice,seller,amount,invoice date,department"],
    }
    for n in range(size):
        amount = "" if rng.random() < blank_amounts else rng.randrange(1, 10 * size)
        day = date(2026, 1, 1) + timedelta(rng.randrange(size // 2))
        rows["invoices"].append(f"N{n},V{rng.randrange(vendors)},{amount},{day},Works")
    for name, lines in rows.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))
    return folder


def policy_with(rules):
    return Policy.from_text(VOCABULARY + "\n".join(line.strip() for line in rules.splitlines()))


@pytest.fixture
def tried(monkeypatch):
    counts = []

    def counting(evaluator, segments):
        counts.append(segments.pair_count)
        return pairs_in(evaluator, segments)

    for module in ("selecting", "folds"):
        monkeypatch.setattr(f"{selecting.__package__}.{module}.pairs_in", counting)
    return counts


@pytest.mark.parametrize("shape", SHAPES)
def test_few_pairs_are_tried(shape, tmp_path, tried):
    answers = {str(decision.answer) for decision in policy_with(SHAPES[shape]).decide(written(tmp_path, 1000))}
    assert answers == {"True", "False"}
    assert sum(tried) < 10 * 1000


REARRANGED = [
    "the other invoice's amount plus the invoice's amount is less than $90",
    "the other invoice's amount minus the invoice's amount is at least $300",
    "the invoice's amount minus the other invoice's amount is more than $300",
    "$2 is at least the difference between the invoice's amount and the other invoice's amount",
    "the number of days from the invoice's invoice date to the other invoice's invoice date is more than 14.5",
    "the number of weeks from the other invoice's invoice date to the invoice's invoice date is 2",
]
SMALL = {
    **{name: rules.replace("300,000", "9,000") for name, rules in SHAPES.items()},
    **{test: f"{ANOTHER} {test}." for test in REARRANGED},
    "mandates that were not given": SHAPES["a concluded relation"] + "\nThere may be other mandates.",
    "a relation of a record with itself": """
        A vendor backs another vendor if a mandate's grantor is the vendor and the mandate's signer is the other vendor.
        A vendor backs the vendor if the vendor is barred.
        Otherwise a vendor does not back a vendor (the second vendor).
        An invoice is flagged exactly when there is a vendor where the vendor backs the invoice's seller.""",
}


@pytest.mark.parametrize("shape", SMALL)
def test_answers_are_those_of_one_atom_at_a_time(shape, tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "FEW_PAIRS_EACH", 0)
    policy, data = policy_with(SMALL[shape]), written(tmp_path, 40, blank_amounts=0.05)
    found = []
    for fewest in (0, 10**6):
        monkeypatch.setattr(solver, "FEWEST_FACTS", fewest)
        run = policy.run(data)
        found.append([run.ask(f"Is N{n} flagged?").answer for n in range(40)])
    assert found[0] == found[1]


def test_a_blank_amount_is_not_tried_against_its_whole_group(tmp_path, tried):
    decisions = policy_with(SHAPES["near duplicates"]).decide(written(tmp_path, 1000, blank_amounts=0.1))
    assert {str(decision.answer) for decision in decisions} == {"True", "Unknown"}
    assert sum(tried) < 30 * 1000


def test_every_record_against_every_other_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORK_BASE", 0)
    monkeypatch.setattr(limits, "WORK_PER_FACT", 10)
    policy = policy_with(f"""
        The score of an invoice is the total amount of {PEERS} the peer's seller is not the invoice's seller.
        An invoice is flagged exactly when its score is more than $1.""")
    with pytest.raises(LimitError, match="every record with every other"):
        list(policy.decide(written(tmp_path, 1000)))
