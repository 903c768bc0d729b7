"""What ten times the records costs in time and in log, and what verifying costs: `scaling.py [WORKLOAD]...`.

Each is timed from its files to its log, in a process that has already started.
"""

import sys
from functools import partial

from cases import AS_OF, confirm_expenses, make
from rounds import PROGRAM, bench, medians, run, scaled

SMALLER = {
    "loans": 10_000,
    "expenses": 10_000,
    "monitoring": 10_000,
    "sanctions": 1_000,
    "gifts": 500,
    "chain": 1_000,
    "rolling": 2_000,
    "duplicates": 2_000,
    "tariff": 2_000,
    "travellers": 1_000,
    "deposits": 10_000,
    "control": 10_000,
}
TAINTED = "Which companies are tainted?"


def compared(label, size, few, many):
    return f"{label}: {few:.2f} s for {size:,} and {many:.2f} s for {10 * size:,}, {many / few:.1f} times as long"


def deciding(name, size, workloads):
    from policy_studio import Policy
    from policy_studio.actions.decide import record_run
    from policy_studio.actions.log.verify import verify_log

    def decide(workload):
        record_run(Policy.load(workload.policy), log := workload.new_log(), workload.data, AS_OF)
        log.unlink()

    def verify():
        assert verify_log(logs[1]).valid

    logs = [workload.confirmed_log() for workload in workloads]
    for workload in workloads if name == "expenses" else ():
        confirm_expenses(workload)
    decide(workloads[0])  # This pays for the imports.
    few, many, verifying = medians(*(partial(decide, workload) for workload in workloads), verify)
    small, large = (log.stat().st_size / 1e6 for log in logs)
    print(compared(name, size, few, many))
    print(f"  log: {small:.1f} and {large:.1f} MB, {large / small:.1f} times as large")
    print(f"  verify of the larger: {verifying:.2f} s, {verifying / many:.2f} of the time of deciding it")


def asking(name, size, workloads):
    from policy_studio import Policy

    deep = f"Is C{min(size, 500) - 1} tainted?"  # It is at the end of a chain.
    calls = {
        name: lambda it: Policy.load(it.policy).ask(TAINTED, it.data),
        f"{name}, as a command": lambda it: run(*PROGRAM, "ask", it.policy, TAINTED, "--data", it.data),
        f"{name}, one checked proof": lambda it: Policy.load(it.policy).ask(deep, it.data).explanation(),
    }
    for workload in workloads:
        assert len(calls[name](workload).answer.names) == workload.expected["tainted"]["True"]
    for label, call in calls.items():
        print(compared(label, size, *medians(*(partial(call, workload) for workload in workloads))))


if __name__ == "__main__":
    with bench() as folder:
        for name in sys.argv[1:] or SMALLER:
            size = scaled(SMALLER[name])
            (asking if name == "control" else deciding)(name, size, [make(name, folder, n) for n in (size, 10 * size)])
