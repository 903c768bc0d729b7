"""PDF reports: what they say, and that no altered one verifies."""

import io
import random
import re
from pathlib import Path

import pypdf
import pytest
from pypdf.annotations import FreeText

from policy_studio import Policy
from policy_studio.actions import export
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import list_decisions
from policy_studio.actions.verify_report import verify_report
from policy_studio.audit.model import Filter
from policy_studio.reports import block, proof_pages, typesetting
from policy_studio.reports.characters import comparable, printable
from policy_studio.reports.phrases import Proved
from tests.reports.support import (
    CONFLICT,
    FALSE,
    SPENDING,
    SPENDING_TABLES,
    SUPPLIERS,
    TRUE,
    UNKNOWN,
    exported,
    logged,
    page_texts,
    reattach,
    retype,
    rewritten,
    verdict_of,
)  # fmt: skip


@pytest.fixture(scope="module")
def pdf(log, tmp_path_factory):
    return exported(log, [TRUE], tmp_path_factory.mktemp("pdf") / "true.pdf")


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (TRUE, "Is Brightwell Payroll approved? ANSWER True"),
        (FALSE, "Is Dunmore Freight approved? ANSWER False"),
        (UNKNOWN, "Is Cobalt Cloud approved? ANSWER Unknown"),
        (CONFLICT, "Is Ferrum Metals approved? ANSWER Conflict"),
    ],
)
def test_page_one_has_the_question_the_answer_and_the_verification(log, tmp_path, number, words):
    path = exported(log, [number], tmp_path / "r.pdf")
    first = page_texts(path)[0]
    assert words in first
    assert "An independent checker accepted the proof" in first
    assert "It does not show that those facts are true, or that the policy matches the law." in first
    assert verify_report(path).problems == ()


def test_the_words_of_format_1_never_change(released_log, tmp_path):
    """Reports that were exported earlier verify only while this holds."""
    (row,) = list_decisions(released_log, Filter(text="Is Brightwell Payroll approved?")).rows
    pages = page_texts(exported(released_log, [row.id], tmp_path / "r.pdf"))
    assert "Brightwell Payroll is audited yes suppliers.txt, line 4 (step" in pages[-1]
    text = "".join((pages[0] + pages[-1]).split())
    text = re.sub("(?<=Why).*(?=Verification)|(?<=Factsreliedon).*(?=Policyandevidence)", "…", text)
    masked = re.sub("[0-9a-f-]{30,}|[0-9][0-9.:-]*(,[0-9]{3})?", "#", text).replace("Officer", "amara")
    assert masked == "".join((Path(__file__).parent / "format-1.txt").read_text(encoding="utf-8").split())


def test_it_declares_pdf_a_3_and_attaches_the_json_report(log, pdf, tmp_path):
    reader = pypdf.PdfReader(pdf)
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "B")
    assert reader.attachments["report.json"] == [exported(log, [TRUE], tmp_path / "r.json").read_bytes()]


def test_it_quotes_the_policy_and_names_each_facts_row(tmp_path):
    log = logged(tmp_path, SPENDING, SPENDING_TABLES)
    text = " ".join(page_texts(exported(log, [1], tmp_path / "r.pdf")))
    for words in (
        "An employee is within budget exactly when the employee's spend is at most $1,000.",
        "[Cap]",
        "Handbook, section 4.",
        "The amount of C2 $350.50 claims.csv, row 3",
        "are exactly C1 and C2",
        "Records disclosed claim: C1, C2",
    ):
        assert words in text
    assert "ANSWER $1,250.50" in page_texts(exported(log, [2], tmp_path / "r.pdf"))[0]


def test_a_table_is_quoted_by_its_row_and_a_rule_that_did_not_apply_in_full(tmp_path):
    text = """An employee has a grade (a whole number).
The limit of an employee is given by this table:
| grade       | limit |
|-------------|-------|
| at most 5   | $200  |
| more than 5 | $320  |

[Senior] An employee is senior if the employee's limit is more than $500.
Otherwise an employee is not senior.
"""
    log = logged(tmp_path, text, {"employees.csv": "employee,grade\nE1,7\n"}, ["Is E1 senior?"])
    proof = page_texts(exported(log, [1], tmp_path / "r.pdf"))[1]
    assert "is given by this table: grade limit more than 5 $320 Line 6" in proof
    assert "considered An employee is senior if the employee's limit is more than $500." in proof.replace(
        "[Senior] ", ""
    )


def test_a_proof_too_long_to_print_says_so(log, tmp_path, monkeypatch):
    monkeypatch.setattr(proof_pages, "_MOST_STEPS", 2)
    monkeypatch.setattr(block, "_MOST_FACTS", 3)
    path = exported(log, [TRUE], tmp_path / "r.pdf")
    _, proof, facts = page_texts(path)
    assert ("2 are printed" in proof, "The attachment holds 2 more." in facts) == (True, True)
    assert verify_report(path).problems == ()


def test_it_shows_the_approval_and_any_override(tmp_path):
    policy, log = Policy.load(SUPPLIERS / "suppliers.policy"), tmp_path / "log.db"
    log_changes.submit(log, policy, actor="amara")
    log_changes.approve(log, policy, "Reviewed against the standard", actor="bo")
    record_run(policy, log, SUPPLIERS / "data", actor="amara")
    log_changes.override(log, FALSE, "True", "They signed on paper.", actor="chen")
    first = page_texts(exported(log, [FALSE], tmp_path / "r.pdf"))[0]
    assert "ANSWER False" in first
    assert "A person overrode this answer To True, by chen" in first
    assert "approved beforehand by bo" in first
    batch = exported(log, [TRUE, FALSE], tmp_path / "two.pdf")
    assert "Overridden by a person: decision 4." in page_texts(batch)[0]
    assert "overrode decision 4 to True" in " ".join(verify_report(batch).notes)


def test_a_batch_opens_with_counts_and_lists_every_decision(log, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MOST_PRINTED_IN_FULL", 4)
    path = exported(log, [], tmp_path / "all.pdf")
    pages = page_texts(path)
    assert "True 2 40% False 1 20% Unknown 1 20% Conflict 1 20%" in pages[0]
    assert "Unknown: decision 3. Conflict: decision 5." in pages[0]
    assert "4 Is Dunmore Freight approved? False Dunmore Freight is not approved" in pages[1]
    assert verify_report(path).problems == ()
    altered = rewritten(path, lambda writer: retype(writer.pages[1], "False", "True"))
    assert "Page 2 reads" in verdict_of(altered, tmp_path).problems[0]


def test_a_small_batch_also_has_each_proof(log, tmp_path):
    path = exported(log, [TRUE, FALSE], tmp_path / "two.pdf")
    assert sum(page.startswith("The proof") for page in page_texts(path)) == 2
    assert verify_report(path).problems == ()


def test_saving_it_again_unchanged_does_no_harm(pdf, tmp_path):
    """So the failures below are due to the changes, and not to the tool that made them."""
    assert verdict_of(rewritten(pdf, lambda writer: None), tmp_path).problems == ()


def _stamp(writer):
    writer.pages[0].merge_page(writer.pages[2])


def _swap(writer):
    writer.insert_page(writer.pages[1], 0)


FORGERIES = {
    "the answer's text": (lambda w: retype(w.pages[0], "True", "False"), "Page 1 reads"),
    "the question's text": (lambda w: retype(w.pages[0], "Brightwell", "Bright"), "Page 1 reads"),
    "a reason's text": (lambda w: retype(w.pages[0], "cleared", "listed"), "Page 1 reads"),
    "a step's text": (lambda w: retype(w.pages[1], "audited", "listed"), "text of the proof"),
    "a fact's text": (lambda w: retype(w.pages[2], "yes", "no"), "Page 3 reads"),
    "the attached answer": (lambda w: reattach(w, lambda r: r.update(answer="False")), "the steps give"),
    "the attached reasons": (lambda w: reattach(w, lambda r: r.update(reasons=["No."])), "reasons"),
    "a key added to the attachment": (lambda w: reattach(w, lambda r: r.update(note="x")), "Page 3 reads"),
    "a second attachment": (lambda w: w.add_attachment("report.json", b"{}"), "one attachment"),
    "text laid over a page": (_stamp, "Page 1"),
    "a comment": (lambda w: w.add_annotation(0, FreeText(text="False", rect=(0, 0, 90, 90))), "laid over"),
    "a page removed": (lambda w: w.remove_page(2), "Page 1 is out of place"),
    "a page added": (lambda w: w.add_blank_page(), "Page 1 is out of place"),
    "a page put first": (_swap, "Page 1 is out of place"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_an_altered_pdf_fails(pdf, tmp_path, forgery):
    change, named = FORGERIES[forgery]
    assert named in " ".join(verdict_of(rewritten(pdf, change), tmp_path).problems)


def test_a_wrong_answer_typeset_over_a_true_attachment_fails(log, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Proved, "answer", "False")
        path = exported(log, [TRUE], tmp_path / "r.pdf")
    verdict = verify_report(path)
    assert "ANSWERFalse" in verdict.problems[0]
    assert "Verified answer: True" in "\n".join(verdict.lines())


def test_another_decisions_attachment_fails(log, pdf, tmp_path):
    other = exported(log, [FALSE], tmp_path / "r.json").read_bytes()
    altered = rewritten(pdf, lambda w: next(iter(w.attachment_list)).pdf_object["/EF"]["/F"].set_data(other))
    assert not verdict_of(altered, tmp_path).valid


def test_an_attachment_stripped_to_its_certificate_fails(pdf, tmp_path):
    def strip(report):
        for key in ("receipt", "reasons", "verification", "standing", "superseded_by"):
            del report[key]

    assert "no receipt" in verdict_of(rewritten(pdf, lambda w: reattach(w, strip)), tmp_path).problems[0]


def test_a_later_revision_fails_whatever_it_changes(pdf, tmp_path):
    revised = rewritten(pdf, lambda writer: writer.add_metadata({"/Subject": "seen"}), incremental=True)
    assert revised.startswith(pdf.read_bytes())
    for content in (revised, pdf.read_bytes() + b"\n1 0 obj null endobj"):
        assert "changed and saved after it was exported" in verdict_of(content, tmp_path).problems[0]


def test_a_pdf_from_elsewhere_is_not_valid(tmp_path):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    writer.write(buffer := io.BytesIO())
    assert "one attachment" in verdict_of(buffer.getvalue(), tmp_path).problems[0]


def test_damage_gives_a_verdict_and_never_another_answer(pdf, tmp_path):
    original, chance = pdf.read_bytes(), random.Random(4)
    for _ in range(8):
        at = chance.randrange(5, len(original))
        assert not verdict_of(original[:at], tmp_path).valid
        verdict = verdict_of(original[:at] + chance.randbytes(40) + original[at + 40 :], tmp_path)
        assert not verdict.valid or verdict.decisions[0].answer == "True"


def _named(folder, name):
    table = 'employee,grade\n"' + name.replace('"', '""') + '",3\n'
    return logged(folder, SPENDING, {"employees.csv": table, "claims.csv": "claim,claimant,amount,rate\n"})


MARKUP = r'#panic("x") *b* _i_ $x$ `c` <b>@r</b> \u{41} [U+0041] // ]} --- ~ %%EOF =1+1'
NAMES = [MARKUP, "Иванов Ελένη Nguyễn", "محمد بن علي 12 שרה", "株式会社 한국 हिन्दी ไทยที่ 😀", "a\ue000\u0378", "W" * 150]


@pytest.mark.parametrize("name", NAMES, ids=lambda name: ascii(name[:12]))
def test_any_name_is_printed_and_verifies(tmp_path, name):
    path = exported(_named(tmp_path, name), [], tmp_path / "r.pdf")
    verdict = verify_report(path)
    assert verdict.problems == ()
    assert name.replace('"', '""') in verdict.decisions[0].question
    if name in NAMES[:2]:
        assert name in " ".join(page_texts(path))


@pytest.mark.parametrize(
    "name", ['אלון בע"מ, 12 (חיפה) ' * 4, "قرار اللجنة، رقم 5 (نهائي). " * 4, "สมชาย ใจดี น้ำ क्षत्रिय"]
)
def test_a_script_that_a_font_has_is_not_spelt_out(tmp_path, name):
    if typesetting._without_glyph(frozenset(name), typesetting._fonts(system=True)):
        pytest.skip("no font on this computer has the script")
    done = export.export(_named(tmp_path, name.strip()), [1], tmp_path / "r.pdf")
    assert (done.warnings, verify_report(done.path).problems) == ((), ())


def test_a_reason_of_several_pages_is_printed_whole(tmp_path):
    log = _named(tmp_path, "E1")
    log_changes.override(log, 1, "False", "It is long. " * 700 + "\u202e" + "W" * 900 + " The end.", actor="bo")
    path = exported(log, [], tmp_path / "r.pdf")
    assert "The end." in " ".join(page_texts(path))
    assert verify_report(path).problems == ()


def test_a_missing_glyph_is_spelt_out_and_reported(tmp_path, monkeypatch):
    shipped = typesetting._fonts(system=False)
    monkeypatch.setattr(typesetting, "_fonts", lambda system: shipped)
    done = export.export(_named(tmp_path, "Иван 山"), [1], tmp_path / "r.pdf")
    assert "Иван [U+5C71]" in page_texts(done.path)[0]
    assert "[U+5C71]" in done.warnings[0]
    assert verify_report(done.path).problems == ()


def test_a_font_that_fails_loses_no_report(tmp_path, monkeypatch):
    monkeypatch.setattr(typesetting, "_without_glyph", lambda characters, fonts: frozenset())
    shipped = typesetting._fonts(system=False)
    monkeypatch.setattr(typesetting, "_fonts", lambda system: shipped)
    assert verify_report(exported(_named(tmp_path, "山田"), [1], tmp_path / "r.pdf")).problems == ()


def test_the_shipped_font_has_every_character_that_is_taken_for_granted():
    visible = frozenset(character for character in typesetting._ALWAYS_AT_HAND if character.isprintable())
    assert typesetting._without_glyph(visible | {"山"}, typesetting._fonts(system=False)) == {"山"}


def test_characters_that_hide_or_reorder_text_are_spelt_out():
    assert printable("pay \u202eeslaf \x1b\u200b") == "pay [U+202E]eslaf [U+001B][U+200B]"
    assert comparable(printable(MARKUP + "\u202e" + "x" * 99, {"x"})) == comparable(MARKUP + "\u202e" + "x" * 99)
    assert comparable("Is علي at $17?") not in (comparable("Is عمر at $17?"), comparable("Is علي at $71?"))
    assert comparable("C17") != comparable("C71")


def test_a_rule_that_is_applied_again_is_quoted_once(tmp_path):
    rule = "If someone is kind then they are warm."
    log = logged(
        tmp_path,
        f"{rule}\nAnn is kind. Bob is kind. If Ann is warm and Bob is warm then Cy is warm.",
        questions=["Is Cy warm?"],
    )
    proof = page_texts(exported(log, [1], tmp_path / "r.pdf"))[1]
    assert (proof.count(rule), proof.count("quoted at step")) == (1, 1)


def test_a_deep_proof_runs_over_many_pages(tmp_path):
    text = "N0 is warm.\n" + "".join(f"If N{n} is warm then N{n + 1} is warm.\n" for n in range(25))
    path = exported(logged(tmp_path, text, questions=["Is N25 warm?"]), [1], tmp_path / "r.pdf")
    pages = page_texts(path)
    assert len(pages) > 4
    assert all(f"If N{n} is warm then N{n + 1} is warm." in " ".join(pages) for n in range(25))
    assert verify_report(path).problems == ()


@pytest.mark.parametrize(
    ("count", "shown"), [(1, "<1%"), (50, "1%"), (5_000, "50%"), (9_999, ">99%"), (10_000, "100%")]
)
def test_a_share_is_never_rounded_to_none_or_all(count, shown):
    assert block._percentage(count, 10_000) == shown
