"""What ten times the records costs: `scaling.py [loans|control|expenses|sanctions|gifts|chain]...`.

Each is timed from its files to its log, with every proof checked, in a process that has already started.
"""

import csv
import random
import sys
from datetime import date, timedelta
from functools import partial
from itertools import count

from rounds import PROGRAM, SHARED, bench, medians, run, workload


def day(rng):
    return date(2026, 1, 1) + timedelta(rng.randrange(120))


def yes(rng, share):
    return "" if rng.random() < 0.02 else "yes" if rng.random() < share else "no"


def expenses(size, rng):
    people = [f"E{n}" for n in range(size // 10)]
    employees = [[name, rng.randint(1, 9), rng.choice(["US", "Germany"]), yes(rng, 0.02)] for name in people]
    claims = [
        [f"C{n}", rng.choice(people), rng.choice(["meal", "hotel", "travel"]), f"{rng.randrange(30_000) / 100:.2f}",
         (spent := day(rng)), spent + timedelta(rng.randrange(80)), rng.choice(["", rng.choice(people)]),
         yes(rng, 0.9), ""]
        for n in range(size)
    ]  # fmt: skip
    return {"employees": employees, "claims": claims}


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


def written(make, name, folder, size):
    """Under the headings of the policy's own tables."""
    home = SHARED / "policies" / name
    (folder / "data").mkdir(parents=True)
    for table, rows in make(size, random.Random(0)).items():
        headings = (home / "data" / f"{table}.csv").read_text("utf-8").splitlines()[0].split(",")
        with (folder / "data" / f"{table}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([headings, *rows])
    return next(home.glob("*.policy")), folder / "data"


WORKLOADS = {
    "loans": (partial(workload, "loans"), 10_000),
    "control": (partial(workload, "control"), 10_000),
    "expenses": (partial(written, expenses, "expenses"), 1_000),
    "sanctions": (partial(written, sanctions, "sanctions"), 1_000),
    "gifts": (partial(written, gifts, "gifts"), 500),
    "chain": (partial(written, chain, "sanctions"), 1_000),
}


def scaling(name, scratch):
    from policy_studio import Policy
    from policy_studio.actions.decide import record_run

    make, small = WORKLOADS[name]
    logs = (scratch / f"{name}{number}.log" for number in count())

    def work(path, data):
        if name == "control":
            Policy.load(path).ask("Which companies are tainted?", data)
        else:
            record_run(Policy.load(path), next(logs), data, "2026-06-01")

    def command(path, data):
        run(*PROGRAM, "ask", path, "Which companies are tainted?", "--data", data)

    def proof(path, data):
        Policy.load(path).ask("Is C499 tainted?", data).explanation()

    files = [make(scratch / f"{name}{size}", size) for size in (small, 10 * small)]
    more = {"control, as a command": command, "control, one checked proof": proof} if name == "control" else {}
    for label, call in {name: work, **more}.items():
        few, many = medians(*(partial(call, *given) for given in files))
        print(f"{label}: {few:.2f} s for {small:,} and {many:.2f} s for {10 * small:,}, {many / few:.1f} times as long")


if __name__ == "__main__":
    with bench() as folder:
        for name in sys.argv[1:] or WORKLOADS:
            scaling(name, folder)
