"""What the tests of reports share: logs to export from, and ways to alter a PDF."""

import io
import json

import pypdf

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.export import export
from policy_studio.actions.verify_report import verify_report
from policy_studio.locations import resource

SUPPLIERS = resource("samples", "suppliers")
# The decisions of the suppliers sample, by their answers.
TRUE, UNKNOWN, FALSE, CONFLICT = 2, 3, 4, 5

SPENDING = """# Spending

An employee has a grade (a whole number).
A claim has a claimant (an employee), an amount (money in USD) and a rate (a percentage).

The spend of an employee is the total amount of all claims where the claim's claimant is the employee.
> Handbook, section 4.
[Cap] An employee is within budget exactly when the employee's spend is at most $1,000.

Decide whether an employee is within budget.
Decide the spend of an employee.
"""
SPENDING_TABLES = {
    "employees.csv": "employee,grade\nE1,3\nE2,4\n",
    "claims.csv": "claim,claimant,amount,rate,diagnosis\n"
    "C1,E1,900,5%,UNDECLARED-MARKER\nC2,E1,350.50,5%,\nPRIVATE7,E2,10,5%,\n",
}


def suppliers_log(folder, actor="amara"):
    log = folder / "suppliers.db"
    record_run(Policy.load(SUPPLIERS / "suppliers.policy"), log, SUPPLIERS / "data", actor=actor)
    return log


def logged(folder, text, tables=None, questions=()):
    """A log of one run."""
    paths = [folder / name for name in tables or {}]
    for path in paths:
        path.write_text(tables[path.name], encoding="utf-8")
    record_run(Policy.from_text(text), log := folder / "log.db", paths, questions=questions, actor="amara")
    return log


def exported(log, ids, out, **options):
    return export(log, ids, out, **options).path


def json_report(log, ids, folder):
    return json.loads(exported(log, ids, folder / "report.json").read_bytes())


def verdict_of(content, folder, checkpoint=None):
    path = folder / "handed-over"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return verify_report(path, checkpoint)


def page_texts(path):
    """As pypdf extracts them, which is not how `verify` does."""
    return [" ".join(page.extract_text().replace("\u200b", "").split()) for page in pypdf.PdfReader(path).pages]


def rewritten(path, change, *, incremental=False):
    """The PDF after `change(writer)`, saved whole or as a later revision."""
    source = io.BytesIO(path.read_bytes())
    writer = pypdf.PdfWriter(source, incremental=True) if incremental else pypdf.PdfWriter(clone_from=source)
    change(writer)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def retype(page, old, new):
    """Put other glyphs of the same font in place of the first `old` that the page shows."""
    contents, glyphs = page.get_contents(), {}
    for operands, operator in contents.operations:
        if operator == b"Tf":
            table = page["/Resources"]["/Font"][operands[0]]["/ToUnicode"].get_data().decode()
            pairs = [line.strip("<>").split("> <") for line in table.partition("beginbfchar")[2].splitlines()]
            glyphs = {bytes.fromhex(p[1]).decode("utf-16-be"): bytes.fromhex(p[0]) for p in pairs if len(p) == 2}
        elif operator == b"TJ" and set(old + new) <= set(glyphs):
            shown = b"".join(item.original_bytes for item in operands[0] if hasattr(item, "original_bytes"))
            before, after = (b"".join(glyphs[letter] for letter in word) for word in (old, new))
            if before in shown:
                operands[0][:] = [pypdf.generic.ByteStringObject(shown.replace(before, after, 1))]
                page.replace_contents(contents)
                return
    raise AssertionError(f"the page does not show {old!r} in a font that has {new!r}")


def reattach(writer, change):
    """Pass the attachment's JSON through `change`."""
    stream = next(iter(writer.attachment_list)).pdf_object["/EF"]["/F"]
    report = json.loads(stream.get_data())
    change(report)
    stream.set_data(json.dumps(report).encode())
