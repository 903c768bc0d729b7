"""A column, a table or a name that matches nothing never passes for something that is absent."""

import pytest

from policy_studio import InputError, Policy
from policy_studio.evidence.options import IGNORED, ColumnCorrection, ReadingOptions, TableCorrection
from tests.support import command

WAIVERS = Policy.from_text("""
A claim has an amount (money in USD) and a tip (money in USD, at least $0).
A claim may or may not be waived by finance. A claim may or may not be flagged.
A claim may or may not duplicate another claim.
Unless shown otherwise, a claim is not waived by finance.
Unless shown otherwise, a claim does not duplicate another claim.
A claim is suspect if the claim is flagged.
Unless shown otherwise, a claim is not suspect.
Decide whether a claim is waived by finance.
""")


@pytest.fixture
def answers(tmp_path):
    def run(files, *questions, options=None):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        data = WAIVERS.load_data(tmp_path, options)
        assert not data.refused_rows
        decisions = [WAIVERS.ask(question, data) for question in questions]
        assert all(decision.verification.valid for decision in decisions)
        return [str(decision.answer) for decision in decisions]

    return run


class TestPresumptions:
    QUESTIONS = ("Is C1 waived by finance?", "Is C1 suspect?", "C1's tip is at least $0.")

    @pytest.mark.parametrize("heading", ["finance waiver", ""])
    def test_none_settles_what_an_unmatched_column_may_hold(self, answers, heading):
        files = {"claims.csv": f"id,{heading},amount\nC1,yes,5\n"}
        assert answers(files, *self.QUESTIONS) == ["Unknown", "Unknown", "True"]

    def test_they_apply_where_every_column_matches(self, answers):
        assert answers({"claims.csv": "id,amount\nC1,5\n"}, *self.QUESTIONS) == ["False", "False", "True"]

    @pytest.mark.parametrize(("meant", "waived"), [(IGNORED, "False"), ("waived by finance", "True")])
    def test_they_apply_once_the_column_is_matched_or_ignored(self, answers, meant, waived):
        options = ReadingOptions().corrected("claims.csv", "waiver", ColumnCorrection(meant))
        assert answers({"claims.csv": "id,waiver\nC1,yes\n"}, *self.QUESTIONS[:2], options=options) == [waived, "False"]

    def test_only_the_records_of_that_table_are_affected(self, answers):
        files = {"claims 1.csv": "id,amount,waiver\nC1,5,yes\n", "claims 2.csv": "id,amount\nC2,5\n"}
        assert answers(files, "Is C1 waived by finance?", "Is C2 waived by finance?") == ["Unknown", "False"]

    def test_a_sentence_about_the_record_does_not_bring_them_back(self, answers):
        files = {"claims.csv": "id,waiver\nC1,yes\n", "more.txt": "C1 is flagged."}
        assert answers(files, *self.QUESTIONS[:2]) == ["Unknown", "True"]

    def test_none_settles_what_an_unmatched_table_may_hold(self, answers):
        files = {"claims.csv": "id\nC1\nC2\n", "copies.csv": "new,old\nC1,C2\n"}
        assert answers(files, "Does C1 duplicate C2?") == ["Unknown"]
        options = ReadingOptions(tables={"copies.csv": TableCorrection(IGNORED)})
        assert answers(files, "Does C1 duplicate C2?", options=options) == ["False"]

    def test_a_run_says_what_to_do_and_verifies(self, tmp_path):
        (policy := tmp_path / "waivers.policy").write_text(WAIVERS.text)
        (data := tmp_path / "claims.csv").write_text("id,waiver\nC1,yes\n")
        log, out = tmp_path / "audit.db", tmp_path / "out.csv"
        assert "Match or ignore" in command("decide", policy, "--data", data, "--log", log, "--out", out).err
        assert "C1,Unknown" in out.read_text(encoding="utf-8-sig")
        assert command("verify", log).status == 0


class TestTablesThatAreNotRead:
    CLAIMS = "claim,claimant,amount\nC1,E1,60\n"

    @pytest.mark.parametrize(
        ("name", "lavish"),
        [
            ("claims March.csv", "Unknown"),
            ("claims-2.xlsb", "Unknown"),
            ("claims.xlsb", "False"),
            ("x.csv", "False"),
        ],
    )
    def test_one_that_is_named_after_a_kind_leaves_it_open(self, load, name, lavish):
        assert load({"claims.csv": self.CLAIMS, name: "Nr,Betrag\nC2,60\n"}).answer("Is E1 lavish?") == lavish

    def test_a_summary_is_not_added_to_the_table_that_it_sums_up(self, tmp_path):
        policy = Policy.from_text("A claim has a category (text) and an amount (money in USD).")
        (tmp_path / "claims.csv").write_text("id,category,amount\nC1,meal,5\nC2,meal,6\n")
        (tmp_path / "overview.csv").write_text("category,amount\nmeal,11\n")
        with pytest.raises(InputError, match=r"or a summary of those in claims\.csv"):
            policy.load_data(tmp_path)
        (tmp_path / "overview.csv").rename(tmp_path / "claims 2.csv")
        assert len(policy.load_data(tmp_path).evidence.records["claim"]) == 3

    def test_a_first_pair_is_not_taken_for_headings(self, load):
        with pytest.raises(InputError, match="no row of headings, since “Ann” is an employee"):
            load({"claims.csv": "claim,claimant\nC1,Ann\n", "manages.csv": "Ann,Bo\nCy,Di\n"})


class TestNamesInRules:
    @pytest.fixture
    def allowed(self, tmp_path):
        def run(in_rule, *listed):
            policy = Policy.from_text(
                "A supplier is a kind of record. A payment has a payee (a supplier).\n"
                f'A payment is allowed exactly when the payment\'s payee is not "{in_rule}".'
            )
            (tmp_path / "suppliers.csv").write_text("\n".join(["supplier", *listed]), encoding="utf-8")
            (tmp_path / "payments.csv").write_text(f"payment,payee\nP1,{listed[0]}\n", encoding="utf-8")
            return str(policy.ask("Is P1 allowed?", tmp_path).answer)

        return run

    @pytest.mark.parametrize(
        ("in_rule", "listed"),
        [
            *(("Acme Ltd", it) for it in ("ACME Ltd", "Acme Ltd.", "AcmeLtd", "Acme Limited", "Acme Ldt", "Accme Ltd")),
            ("Muller", "Müller"),
            ("O'Neil", "ONeil"),
            ("V-11", "V011"),
        ],
    )
    def test_one_that_the_data_spells_otherwise_is_an_error(self, allowed, in_rule, listed):
        with pytest.raises(InputError, match=f"names the supplier “{in_rule}”.* They include “{listed}”"):
            allowed(in_rule, listed)

    @pytest.mark.parametrize(
        ("in_rule", "listed"),
        [("Vendor 12", "Vendor 21"), ("Vendor 1", "Vendor 11"), ("Ann", "Anna"), ("Daniel", "Daniela"), ("A", "A-"),
         ("Acme Ltd", "Acne Ltd"), ("Acme Ltd", "Acme GmbH"), ("V1.5", "V15")],
    )  # fmt: skip
    def test_another_name_is_another_record(self, allowed, in_rule, listed):
        assert allowed(in_rule, listed) == "True"

    def test_both_spellings_may_be_listed(self, allowed):
        assert allowed("Acme Ltd", "Acme Ltd.", "Acme Ltd") == "True"


@pytest.mark.parametrize(
    "files",
    [
        {"claims.csv": "id,amount\nC1,5,6\n"},
        {"claims.csv": "id,amount\nC1\nC2,5,6\n"},
        {"claims.csv": "amount,tip\n5,6,7\n"},
        {"claims.csv": "id,amount\n", "duplicates.csv": "claim,other claim\nC1,C2\n"},
        {"claims.csv": "id,amount\n", "more.txt": "C1 is a claim."},
    ],
    ids=range(5),
)
def test_a_table_without_one_good_row_is_decided_and_verifies(tmp_path, files):
    (policy := tmp_path / "waivers.policy").write_text(WAIVERS.text)
    (data := tmp_path / "data").mkdir()
    for name, text in files.items():
        (data / name).write_text(text)
    assert command("decide", policy, "--data", data, "--log", tmp_path / "audit.db").status == (len(files) == 1)
    assert command("verify", tmp_path / "audit.db").status == 0
