"""The size and cost of a batch report: python tests/benchmarks/batch_report.py FOLDER [ROWS]"""

import random
import resource
import sys
import time
from pathlib import Path

import pypdf

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.export import export
from policy_studio.actions.verify_report import verify_report

POLICY = """# Card payments

A payment has an amount (money in EUR, at least €0) and a country (text).
A payment may or may not be confirmed.

[Large] A payment is large exactly when the payment's amount is more than €1,000.
[Release] A payment is released exactly when the payment is not large or the payment is confirmed.

Decide whether a payment is released.
"""


def measured(work):
    start = time.process_time()
    return work(), time.process_time() - start


def main(folder, rows="10000"):
    folder, chance = Path(folder), random.Random(0)
    folder.mkdir(parents=True)
    lines = [
        f"P{n},{chance.randrange(100, 200_000) / 100:.2f},DE,{chance.choice(['yes'] * 6 + ['no'] * 3 + [''])}"
        for n in range(1, int(rows) + 1)
    ]
    (table := folder / "payments.csv").write_text("\n".join(["payment,amount,country,confirmed", *lines]))
    log, pdf = folder / "log.db", folder / "batch.pdf"
    _, deciding = measured(lambda: record_run(Policy.from_text(POLICY), log, table))
    _, exporting = measured(lambda: export(log, [], pdf))
    verdict, verifying = measured(lambda: verify_report(pdf))
    assert verdict.valid, verdict.problems
    pages, size = len(pypdf.PdfReader(pdf).pages), pdf.stat().st_size
    print(f"{len(verdict.decisions):,} decisions: {pages} pages, {size / 1e6:.1f} MB")
    for name, seconds in (("export", exporting), ("verify", verifying)):
        print(f"{name}: {seconds:.0f} s of processor time, {seconds / deciding:.1f} times that of deciding and logging")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB (as Linux counts it)")


if __name__ == "__main__":
    main(*sys.argv[1:])
