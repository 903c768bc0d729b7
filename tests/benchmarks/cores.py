"""What all cores gain over one, on payments whose proofs are in steps."""

import os

import million
from rounds import PROGRAM, bench, medians, run

SIZE = 10_000


def on(cores, *arguments):
    def call():
        os.sched_setaffinity(0, cores)
        if arguments[0] == "decide":
            arguments[-1].unlink(missing_ok=True)
        run(*PROGRAM, *arguments, statuses=(0, 1) if arguments[0] == "decide" else (0,))

    return call


if __name__ == "__main__":
    every = os.sched_getaffinity(0)
    os.environ["SIZE"] = str(SIZE)  # for the process that writes the table
    with bench() as scratch:
        (policy, data), log = million.files("steps", scratch), scratch / "steps.log"
        for arguments in million.commands_for("steps", policy, data, log).values():
            one, all_of_them = medians(on({max(every)}, *arguments), on(every, *arguments))
            print(f"{arguments[0]}: {one:.1f} s on one core, and {one / all_of_them:.1f} times as fast on {len(every)}")
