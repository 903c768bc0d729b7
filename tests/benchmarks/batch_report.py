"""The time and memory of a batch report of 10,000 decisions, beside those of the checkout that BEFORE names."""

import json
import random
from functools import partial

from cases import of_text, write_table
from rounds import PROGRAM, bench, medians, older_program, run, scaled

SIZE = scaled(10_000)
POLICY = """# Card payments

A payment has an amount (money in EUR, at least €0) and a country (text).
A payment may or may not be confirmed.

[Large] A payment is large exactly when the payment's amount is more than €1,000.
[Release] A payment is released exactly when the payment is not large or the payment is confirmed.

Decide whether a payment is released.
"""


def payments(folder):
    rng = random.Random(0)
    rows = [
        [f"P{n}", f"{rng.randrange(100, 200_000) / 100:.2f}", "DE", rng.choice(["yes"] * 6 + ["no"] * 3 + [""])]
        for n in range(1, SIZE + 1)
    ]
    write_table(folder, "payments", [["payment", "amount", "country", "confirmed"], *rows])
    answers = {"yes": "True", "no": "False", "": "Unknown"}
    return of_text(folder, POLICY, {}), ["True" if float(row[1]) <= 1_000 else answers[row[3]] for row in rows]


def main(folder):
    workload, expected = payments(folder)
    finished = {}

    def export(side, program, log):
        (folder / f"{side}.pdf").unlink(missing_ok=True)
        finished["export", side] = run(*program, "export", log, "--out", folder / f"{side}.pdf")

    def verify(side, program):
        finished["verify", side] = run(*program, "verify", folder / f"{side}.pdf", "--json")
        assert [result["answer"] for result in json.loads(finished["verify", side].out)["results"]] == expected

    calls = {}
    for side, program in {"now": PROGRAM, "before": older_program()}.items():
        workload.decide(program=program, log=(log := workload.new_log()))
        run(*program, "export", log, 1, "--out", folder / f"one-{side}.pdf")  # This compiles the modules.
        calls |= {
            ("export", side): partial(export, side, program, log),
            ("verify", side): partial(verify, side, program),
        }
    seconds = dict(zip(calls, medians(*calls.values()), strict=True))
    print(f"{SIZE:,} decisions: a PDF of {(folder / 'now.pdf').stat().st_size / 1e6:.1f} MB")
    for command in ("export", "verify"):
        now, before = seconds[command, "now"], seconds[command, "before"]
        ours, theirs = finished[command, "now"].megabytes, finished[command, "before"].megabytes
        print(f"{command}: {now:.1f} s against {before:.1f} s before, {now / before:.2f} of the time")
        print(f"  {ours:.0f} MB against {theirs:.0f} MB, {ours / theirs:.2f} of the memory")


if __name__ == "__main__":
    with bench() as scratch:
        main(scratch)
