"""The benchmarks' workloads, and the confirming of their answers. `make(name, folder, size)` writes one."""

import csv
import json
import random
import sys
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import partial
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

from rounds import PROGRAM, SHARED, run

AS_OF = "2026-06-30"
PAYMENT = """A customer is a kind of record.
A payment has a payer (a customer), an amount (money in USD, at least $0) and an order date (a date).
"""
ROLLING = """Decide whether a payment is heavy.
The rolling total of a payment is the total amount of all payments (the earlier payment) where all of these are true:
- the earlier payment's payer is the payment's payer
- the earlier payment's order date is on or before the payment's order date
- the earlier payment's order date is after 30 days before the payment's order date.
A payment is heavy exactly when its rolling total is more than ${:,}.
"""
DUPLICATES = """Decide whether a payment is duplicated. Decide whether a payment is repeated.
A payment is duplicated exactly when there is another payment where all of these are true:
- the other payment's payer is the payment's payer
- the other payment's order date is the payment's order date
- the other payment's amount is the payment's amount.
A payment is repeated exactly when there is another payment where all of these are true:
- the other payment's payer is the payment's payer
- the other payment's order date is between 3 days before the payment's order date and 3 days after the payment's order date
- the difference between the other payment's amount and the payment's amount is at most $5.
"""  # noqa: E501
TARIFF = """A parcel has a zone (text) and a weight (a number).
Decide the fee of a parcel.
The fee of a parcel is given by the first matching row of this table:
| zone | weight | fee |
|---|---|---|
"""
_logs = count()


class Workload(NamedTuple):
    policy: Path
    data: Path
    expected: dict  # by an outcome's heading, how often some of its answers come, as worked out without the product

    def new_log(self):
        return self.data.parent / f"{next(_logs)}.log"

    def decide(self, *, out=False, program=PROGRAM, log=None):
        """Run the command. Without `log` it writes a new log, and deletes it."""
        table = self.data.parent / "out.csv"
        table.unlink(missing_ok=True)
        options = "--data", self.data, "--as-of", AS_OF, "--log", (written := log or self.new_log())
        finished = run(*program, "decide", self.policy, *options, *("--out", table) * out)
        if log is None:
            written.unlink()
        return finished

    def answers(self):
        """Those of the last `decide` with `out`, by heading and in order."""
        columns = defaultdict(list)
        with (self.data.parent / "out.csv").open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                for heading in (heading for heading in row if not heading.endswith(": reason")):
                    columns[heading].append(row[heading])
        return columns

    def confirmed_log(self):
        """Decide once, require the expected answers, and return the log."""
        self.decide(out=True, log=(log := self.new_log()))
        answers = self.answers()
        for heading, counts in self.expected.items():
            found = Counter(answers[heading])
            assert {answer: found[answer] for answer in counts} == dict(counts), heading
        return log


def day(rng):
    return date(2026, 1, 1) + timedelta(rng.randrange(120))


def yes(rng, share):
    return "" if rng.random() < 0.02 else "yes" if rng.random() < share else "no"


def sanctions(size, rng):
    parties = [[f"P{n}", yes(rng, 0.02)] for n in range(size)]
    owned = [(n - rng.randint(1, min(n, 30)), n) for n in range(1, size) for _ in range(rng.randint(0, 2))]
    stakes = [
        [f"H{n}", f"P{a}", f"P{b}", f"{rng.randint(10, 50)}%", "", "", yes(rng, 0.1)] for n, (a, b) in enumerate(owned)
    ]
    return {"parties": parties, "holdings": stakes}


def chain(size, _):
    parties = [[f"P{n}", "no" if n else "yes"] for n in range(size + 1)]
    return {"parties": parties, "holdings": [[f"H{n}", f"P{n}", f"P{n + 1}", "60%", "", "", "no"] for n in range(size)]}


def gifts(size, rng):
    few = range(size // 5)
    offers = [
        [f"K{n}", n + 1, f"E{rng.choice(few)}", f"R{rng.choice(few[:10])}", day(rng), f"visit {rng.randrange(4)}",
         rng.choice(["goods", "tickets", "cash"]), rng.randrange(30), yes(rng, 0.3),
         *(yes(rng, 0.05) for _ in range(4)), "", ""]
        for n in range(size)
    ]  # fmt: skip
    return {
        "employees": [[f"E{n}"] for n in few],
        "sources": [[f"S{n}", "yes" if n else "no"] for n in range(3)],
        "donors": [[f"R{n}", f"S{n % 3}"] for n in range(10)],
        "offers": offers,
    }


def of_shared_policy(tables_of, name, folder, size):
    """Under the headings of the policy's own tables. Only an older checkout can confirm the answers."""
    home = SHARED / "policies" / name
    for table, rows in tables_of(size, random.Random(0)).items():
        headings = (home / "data" / f"{table}.csv").read_text("utf-8").splitlines()[0].split(",")
        write_table(folder, table, [headings, *rows])
    return Workload(next(home.glob("*.policy")), folder / "data", {})


def write_table(folder, name, rows):
    (folder / "data").mkdir(parents=True, exist_ok=True)
    with (folder / "data" / f"{name}.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def of_text(folder, text, expected):
    (folder / "own.policy").write_text(text, encoding="utf-8")
    return Workload(folder / "own.policy", folder / "data", expected)


def write_payments(folder, payments):
    rows = ([f"P{n}", f"K{payer}", f"{cents / 100:.2f}", when] for n, (payer, cents, when) in enumerate(payments))
    write_table(folder, "payments", [["payment", "payer", "amount", "order date"], *rows])


def tally(truths):
    return Counter(map(str, truths))


def rolling(folder, size):
    """Every payment is of one customer, so each total has a quarter of them."""
    rng, limit = random.Random(0), size * 1_200
    write_payments(folder, payments := [(1, rng.randrange(100, 1_000_000), day(rng)) for _ in range(size)])
    days, cents = zip(*sorted((when, cents) for _, cents, when in payments), strict=True)
    before = [0, *accumulate(cents)]
    totals = (before[bisect_right(days, it)] - before[bisect_left(days, it - timedelta(29))] for it in days)
    return of_text(folder, PAYMENT + ROLLING.format(limit), {"heavy": tally(total > 100 * limit for total in totals)})


def duplicates(folder, size):
    """There are five customers whatever the size, so an equality on the payer narrows little."""
    rng, payments = random.Random(0), []
    for _ in range(size):
        payer, cents, when = rng.choice(payments) if payments and rng.random() < 0.1 else (None, None, None)
        if payer is None:
            payer, cents, when = rng.randrange(5), rng.randrange(100, 100 * size), day(rng)
        elif rng.random() < 0.5:
            cents, when = cents + rng.randrange(900), when + timedelta(rng.randrange(6))
        payments.append((payer, cents, when))
    write_payments(folder, payments)
    alike, by_day = Counter(payments), defaultdict(list)
    for payer, cents, when in sorted(payments):
        by_day[payer, when].append(cents)

    def near(payer, cents, when):
        days = (by_day[payer, when + timedelta(apart)] for apart in range(-3, 4))
        return sum(bisect_right(amounts, cents + 500) - bisect_left(amounts, cents - 500) for amounts in days)

    expected = {"duplicated": (alike[it] > 1 for it in payments), "repeated": (near(*it) > 1 for it in payments)}
    return of_text(folder, PAYMENT + DUPLICATES, {heading: tally(truths) for heading, truths in expected.items()})


def tariff(folder, size):
    """A first-match table of 2,000 rows: 100 zones, each with 20 bands of weight."""
    rng = random.Random(0)
    rows = (
        f'| "Z{zone}" | at most {10 * band + 10} | {20 * zone + band} |\n' for zone in range(100) for band in range(20)
    )
    parcels = [(rng.randrange(100), rng.randrange(1, 20_001)) for _ in range(size)]
    cells = ([f"P{n}", f"Z{zone}", f"{hundredths / 100:.2f}"] for n, (zone, hundredths) in enumerate(parcels))
    write_table(folder, "parcels", [["parcel", "zone", "weight"], *cells])
    fees = (20 * zone + (hundredths - 1) // 1_000 for zone, hundredths in parcels)
    return of_text(folder, TARIFF + "".join(rows) + "\n", {"fee": tally(fees)})


def of_shared_script(script, name, folder, size):
    """Another process writes it, so that this one stays small."""
    run(sys.executable, SHARED / "bench" / script, name, folder, size)
    counts = json.loads((folder / "expected.json").read_text()) if name != "expenses" else {}
    if name == "monitoring":
        expected = {heading: {"True": number, "False": size - number} for heading, number in counts.items()}
    else:
        expected = {"loans": {"approved": counts}, "control": {"tainted": counts}}.get(name, {})
    return Workload(folder / f"{name}.policy", folder / "data", expected)


def confirm_expenses(workload):
    """Require that each claim has, in the last table of outcomes, the answers that DuckDB gives it."""
    from peers_expenses import duckdb_expenses

    duckdb_expenses(workload.data, theirs := workload.data.parent / "duckdb.csv")
    ours = workload.answers()
    with theirs.open(newline="") as file:
        expected = {claim: (payable, float(excess)) for claim, payable, excess in list(csv.reader(file))[1:]}
    assert (
        dict(zip(ours["claim"], zip(ours["payable"], map(float, ours["excess"]), strict=True), strict=True)) == expected
    )


def travellers(folder, size):
    """Each has a passport, up to six past stays that may overlap, and one trip of up to three weeks."""
    rng, summer = random.Random(0), date(2026, 7, 1)
    tables = {name: [] for name in ("travellers", "passports", "stays", "trips")}
    too_long = []
    for number in range(size):
        tables["travellers"].append([name := f"V{number}"])
        tables["passports"].append([f"P{number}", name, "2024-01-01", "2034-01-01"])
        spans = [(-rng.randrange(20, 260), rng.randrange(50)) for _ in range(rng.randrange(7))]
        spans.append((rng.randrange(60), rng.randrange(21)))
        *stays, trip = [(summer + timedelta(start), summer + timedelta(start + length)) for start, length in spans]
        tables["stays"] += ([f"S{10 * number + at}", name, *stay] for at, stay in enumerate(stays))
        tables["trips"].append([f"T{number}", name, "FR", *trip, "tourism", "", "yes", ""])
        days = sorted({day for start, length in spans for day in range(start, start + length + 1)})
        start, length = spans[-1]
        used = (bisect_right(days, day) - bisect_left(days, day - 179) for day in range(start, start + length + 1))
        too_long.append(max(used) > 90)
    return of_regulation("schengen", folder, tables, {"refused": tally(too_long)})


def deposits(folder, size):
    """Twenty for each customer in one month, one in ten in euros."""
    rng, march = random.Random(0), date(2026, 3, 1)
    rows = [
        [
            f"D{number}", f"K{rng.randrange(size // 20)}", f"Branch {rng.randrange(4)}",
            f"{march + timedelta(rng.randrange(31))}T{rng.randrange(8, 19):02}:{rng.randrange(60):02}-05:00",
            rng.randrange(100, 9_000), "EUR" if rng.random() < 0.1 else "USD",
        ]
        for number in range(size)
    ]  # fmt: skip
    fixings = [[f"F{day}", "EUR", march + timedelta(day), f"1.{rng.randrange(10, 20)}"] for day in range(40)]
    customers = [[f"K{number}"] for number in range(size // 20)]
    return of_regulation("cash-reports", folder, {"customers": customers, "deposits": rows, "fixings": fixings}, {})


def of_regulation(name, folder, tables, expected):
    home = SHARED / "regulations" / name
    for table, rows in tables.items():
        headings = (home / "data" / f"{table}.csv").read_text("utf-8").splitlines()[0].split(",")
        write_table(folder, table, [headings, *rows])
    return Workload(home / f"{name}.policy", folder / "data", expected)


WRITERS = {
    "loans": partial(of_shared_script, "workloads.py", "loans"),
    "control": partial(of_shared_script, "workloads.py", "control"),
    "expenses": partial(of_shared_script, "relational.py", "expenses"),
    "monitoring": partial(of_shared_script, "relational.py", "monitoring"),
    "sanctions": partial(of_shared_policy, sanctions, "sanctions"),
    "gifts": partial(of_shared_policy, gifts, "gifts"),
    "chain": lambda folder, size: of_shared_policy(chain, "sanctions", folder, size)._replace(
        expected={"blocked": {"True": size + 1}}
    ),
    "rolling": rolling,
    "duplicates": duplicates,
    "tariff": tariff,
    "travellers": travellers,
    "deposits": deposits,
}


def make(name, folder, size):
    return WRITERS[name](folder / f"{name}{size}", size)
