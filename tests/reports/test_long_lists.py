"""A batch whose list is set in pieces."""

import json

import pypdf
import pytest

from policy_studio.actions.verify_report import verify_report
from policy_studio.reports import long_list, typesetting
from tests.reports.support import exported, logged, page_texts, retype, rewritten, verdict_of

PAYMENTS = """A payment has an amount (a number).
A payment is large exactly when its amount is more than 100.
Decide whether a payment is large.
"""
ROWS = 170


def payments(folder, name):
    return logged(
        folder, PAYMENTS, {"payments.csv": "payment,amount\n" + "".join(f"{name}{n},{n}\n" for n in range(ROWS))}
    )


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(typesetting, "_MOST_TAGGED_STRINGS", 0)
    monkeypatch.setattr(long_list, "ROWS_AT_ONCE", 70)


def test_it_has_the_pages_that_it_would_have_if_it_were_set_whole(tmp_path, monkeypatch):
    log = payments(tmp_path, "P")
    pieced = exported(log, [], tmp_path / "pieced.pdf")
    monkeypatch.setattr(long_list, "ROWS_AT_ONCE", ROWS)
    assert page_texts(pieced) == page_texts(exported(log, [], tmp_path / "whole.pdf"))
    assert len(page_texts(pieced)) > 5
    assert verify_report(pieced).problems == ()
    altered = rewritten(pieced, lambda writer: retype(writer.pages[3], "large", "real"))
    assert "Page 4 reads" in verdict_of(altered, tmp_path).problems[0]


def test_it_is_pdf_a_3_with_the_json_report_attached(tmp_path):
    log = payments(tmp_path, "Иван ")
    reader = pypdf.PdfReader(path := exported(log, [], tmp_path / "r.pdf"))
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "B")
    (attached,) = reader.attachment_list
    assert attached.content == exported(log, [], tmp_path / "r.json").read_bytes()
    assert (attached.size, len(json.loads(attached.content)["reports"])) == (len(attached.content), ROWS)
    assert verify_report(path).problems == ()
