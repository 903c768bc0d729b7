"""What all cores gain over one: `cores.py [WORKLOAD]...`. Loans split by rows, and expenses by a key."""

import os
import sys
from functools import partial

from cases import make
from rounds import PROGRAM, bench, medians, run, scaled


def on(cores, call):
    os.sched_setaffinity(0, cores)
    call()


if __name__ == "__main__":
    every = os.sched_getaffinity(0)
    with bench() as scratch:
        for name in sys.argv[1:] or ["loans", "expenses"]:
            workload = make(name, scratch, scaled(100_000))
            log = workload.confirmed_log()
            alone = workload.answers()
            on(every, partial(workload.decide, out=True))
            assert workload.answers() == alone
            calls = {
                "decide --out": partial(workload.decide, out=True),
                "verify": partial(run, *PROGRAM, "verify", log),
            }
            for label, call in calls.items():
                shared, one = medians(partial(on, every, call), partial(on, {max(every)}, call))
                print(f"{name}, {label}: {one:.1f} s on one core, and {one / shared:.1f} times as fast on {len(every)}")
