"""What a million records take, on one core: `million.py [expenses|loans|csv|json|xlsx|looped]...`.

Expense claims have references and totals, and their log is then read a decision at a time. Loans are small whole
numbers. Payments are harder to hold: most of their cells differ, and one row in 200 is bad. With `looped` their rules
have a loop.
"""

import csv
import json
import random
import subprocess
import sys
from datetime import date, datetime, timedelta
from functools import partial
from multiprocessing import get_context

from cases import confirm_expenses, make
from rounds import PROGRAM, bench, clock, medians, run, scaled

SIZE = scaled(1_000_000)
POLICY = """
A payment has an amount (money in USD, at least $0), a fee rate (a percentage), a booking time (a date and time),
an invoice date (a date), a channel (one of "card", "wire", "cash"), a payee (text) and a memo (text).
A payment may or may not be confirmed.
The fee of a payment is (the payment's amount times the payment's fee rate) rounded to the nearest $0.01.
A payment is late exactly when the date of the payment's booking time is after 30 days after the payment's invoice date.
A payment is held if the payment's channel is "cash" and the payment's amount is more than $5,000.
A payment is held if the payment's fee is more than $200 and the payment is not confirmed.
A payment is held if the payment is late and the payment's memo is "refund".
Otherwise a payment is not held.
Decide whether a payment is held.
"""
# A value with a date, and a loop within one record.
FURTHER_RULES = """
The age of a payment on a date is the number of days from the payment's invoice date to the date.
A payment is suspect if the age of the payment on 2026-12-31 is more than 400.
A payment is suspect if the payment is held.
A payment is held if the payment is suspect and the payment is not confirmed.
Otherwise a payment is not suspect.
"""
CHANGES = {"loans": ("at least 700", "at least 702"), "looped": ("more than 400", "more than 402")}
HEADINGS = ["payment", "amount", "fee rate", "booking time", "invoice date", "channel", "payee", "memo", "confirmed"]


def payments():
    rng = random.Random(0)
    for number in range(SIZE):
        booked = datetime(2026, 1, 1) + timedelta(seconds=rng.randrange(30_000_000))
        yield [
            f"PAY-2026-{number:08}", "n/a" if rng.random() < 0.005 else rng.randrange(10**6) / 100,
            f"{rng.randrange(300) / 100}%", booked, booked.date() - timedelta(rng.randrange(60)),
            rng.choice(["card", "wire", "cash"]), f"Supplier {rng.randrange(50_000)} Ltd",
            f"Invoice {rng.getrandbits(64):x} for goods and services", rng.choice(["yes", "no"]),
        ]  # fmt: skip


def write_payments(path):
    if path.suffix == ".xlsx":
        import xlsxwriter

        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            looks = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
            looks = {kind: book.add_format({"num_format": look}) for kind, look in looks.items()}
            sheet.write_row(0, 0, HEADINGS)
            for number, row in enumerate(payments(), 1):
                for column, cell in enumerate(row):
                    sheet.write(number, column, cell, looks.get(type(cell)))
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([HEADINGS, *payments()])
        else:
            json.dump([dict(zip(HEADINGS, row, strict=True)) for row in payments()], file, default=str)


def files(name, folder):
    if name == "loans":
        return make(name, folder, SIZE)[:2]
    policy, data = folder / "payments.policy", folder / f"payments.{name.replace('looped', 'csv')}"
    policy.write_text(POLICY + FURTHER_RULES * (name == "looped"))
    # A child's peak starts from its parent's, so this process must stay small.
    writer = get_context("spawn").Process(target=write_payments, args=[data])
    writer.start()
    writer.join()
    return policy, data


def commands_for(name, policy, data, log):
    commands = {"decide": ["decide", policy, "--data", data, "--log", log]}
    if name in ("loans", "csv", "looped"):
        commands |= {"verify": ["verify", log], "replay": ["replay", log]}
    if name in CHANGES:
        draft = log.with_name("draft.policy")
        draft.write_text(policy.read_text().replace(*CHANGES[name]))
        commands["compare"] = ["compare", policy, draft, "--data", data]
    return commands


def first_row(log):
    with subprocess.Popen([*PROGRAM, "log", "list", log], stdout=subprocess.PIPE, text=True) as listing:
        assert listing.stdout.readline().split()[0] == "Id"
        listing.terminate()


def expenses(folder):
    claims = make("expenses", folder, SIZE)
    log, started = claims.new_log(), clock()
    print(f"expenses, decide --out: {claims.decide(out=True, log=log).megabytes:.0f} MB, {clock() - started:.0f} s")
    for label, arguments in {"verify": ["verify", log], "log list": ["log", "list", log]}.items():
        started = clock()
        finished = run(*PROGRAM, *arguments, keep_output=False)
        print(f"expenses, {label}: {finished.megabytes:.0f} MB, {clock() - started:.0f} s")
    confirm_expenses(claims)  # It comes after what is measured in megabytes, since it makes this process large.
    number = 2 * claims.answers()["payable"].index("False", SIZE // 2) + 1
    commands = {
        "log show": ["log", "show", log, number],
        "export": ["export", log, number, "--out", folder / "report.pdf"],
        "notice": ["notice", log, number, "--out", folder / "notice.pdf"],
    }
    calls = {f"{label} of one decision": partial(run, *PROGRAM, *arguments) for label, arguments in commands.items()}
    calls["log list, to its first row"] = partial(first_row, log)
    for call in calls.values():
        call()  # This compiles the modules.
    for label, seconds in zip(calls, medians(*calls.values()), strict=True):
        print(f"expenses, {label}: {seconds:.2f} s")


def independent_rows(name, folder):
    (policy, data), log = files(name, folder), folder / f"{name}.log"
    for label, arguments in commands_for(name, policy, data, log).items():
        started = clock()
        finished = run(*PROGRAM, *arguments, statuses=(0, 1) if label == "decide" else (0,))
        print(f"{name}, {label}: {finished.megabytes:.0f} MB, {clock() - started:.0f} s")


if __name__ == "__main__":
    with bench() as scratch:
        for name in sorted(sys.argv[1:] or ["loans", "csv", "json", "xlsx", "expenses"], key="expenses".__eq__):
            expenses(scratch) if name == "expenses" else independent_rows(name, scratch)
