"""The fields of `--json` must keep working, so none may come or go by accident."""

from tests.support import command

ROW = "id time actor run policy question answer outcome records overrides erased erasure"


def fields(names):
    return set(names.split())


def test_the_fields_of_the_commands_that_use_a_log(tmp_path):
    policy, log, report = tmp_path / "claims.policy", tmp_path / "log", tmp_path / "report.json"
    policy.write_text(
        "A claim has an amount (a number). A claim is small if the claim's amount is less than 5.\n"
        "Decide whether a claim is small."
    )
    (data := tmp_path / "claims.csv").write_text("claim,amount\nC1,1\nC2,2\nC3,lots\n")

    def printed(*arguments):
        return command(*arguments, "--json").json

    decided = printed("decide", policy, "--data", data, "--log", log)
    assert set(decided) == fields("decisions ids answers run policy approved refused_rows problems warnings")
    assert set(decided["problems"][0]) == fields("severity file row column message")

    version = printed("log", "approve", log, policy, "--meaning", "Fit", "--actor", "Ben")
    assert set(version) == fields("policy name author approvals")
    assert set(version["approvals"][0]) == fields("by meaning")
    assert set(version["author"]) == fields("actor fingerprint time")

    row = printed("log", "override", log, 1, "--answer", "False", "--reason", "Seen")
    assert (set(row), set(row["overrides"][0])) == (fields(ROW), fields("by answer reason"))
    assert row["records"] == [{"kind": "claim", "record": "C1"}]
    assert set(printed("log", "show", log, 1)) == fields(
        f"{ROW} verified problems reasons missing approval certificate receipt"
    )
    assert set(printed("log", "list", log)) == fields("decisions total unfinished_runs")
    assert set(printed("log", "sample", log, "--size", 1, "--seed", "s")) == fields("decisions total seed")

    state = printed("log", "status", log, "--messages")
    assert set(state) == fields(
        "log root signed entries decisions erased_decisions overrides policies runs erasures messages"
    )
    assert set(state["runs"][0]) == fields("run by policy approval as_of program files tables planned finished")
    assert state["runs"][0]["policy"] == version["policy"] == row["policy"] == decided["policy"]
    assert state["messages"] == [{"run": 1} | decided["problems"][0]]

    exported = printed("export", log, "--out", report)
    assert set(exported) == fields("path format decisions ids erased_ids disclosed warnings")
    of_log, of_report, either = (
        printed("verify", log),
        printed("verify", report),
        "valid problems kind checks notes decisions",
    )
    assert set(of_log) == fields(f"{either} entries erased_entries erased_decisions anchored signers")
    assert set(of_log["signers"][0]) == fields("actor fingerprint")
    assert set(of_report) == fields(f"{either} results")
    assert set(of_report["results"][0]) == fields("id question answer valid steps valid_steps bad_step")
    assert [found["decisions"] for found in (decided, state, exported, of_log, of_report)] == [2] * 5

    erased = printed("log", "erase", log, "C1", "--reason", "Asked")
    assert (set(erased), erased["ids"]) == (fields("erased kind record entries decisions ids notes"), [1])
    assert set(printed("replay", log)) == fields("replayed mismatches mismatched erased_decisions skipped_ids problems")
