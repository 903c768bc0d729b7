"""A what-if in the window's grid against deciding it all: uv run python tests/benchmarks/what_if.py

Each is timed in the jobs that the window's worker runs, up to the bytes that it sends back.
"""

import pickle
import sys
from dataclasses import replace
from functools import partial

from rounds import SHARED, bench, medians, run, scaled

WHAT_IFS = {
    "a claim's amount": ("the amount of a claim", "C17", "$290.55"),
    "a claim's claimant": ("the claimant of a claim", "C5", "E1"),
    "an employee's grade": ("the grade of an employee", "E0", "9"),
}


def main():
    claims = scaled(100_000)
    with bench() as folder:
        from policy_studio.actions.case_table import CaseTables
        from policy_studio.gui.jobs import cases
        from policy_studio.gui.jobs.inputs import Inputs

        def shown(inputs):
            pickle.dumps(cases.list_cases(inputs))
            pickle.dumps(sheets := cases.decide_cases(inputs))
            return [list(map(column.text, range(min(claims, 1_000)))) for column in sheets.sheets[0].outcomes]

        run(sys.executable, SHARED / "bench" / "relational.py", "expenses", folder, claims)
        policy = folder / "expenses.policy"
        untyped = Inputs(1, policy.read_text(), policy, (folder / "data",), "", actor="bench", edition=1)
        facts = [untyped.typed_fact((key, (name,)), text) for key, name, text in WHAT_IFS.values()]
        together = replace(untyped, typed=tuple(facts))
        assert shown(replace(together, edition=0)) == shown(together), "A what-if differs from a fresh run."

        what_ifs = [partial(shown, replace(untyped, typed=(fact,))) for fact in facts]
        whole, *times = medians(lambda: CaseTables(untyped.run(), None).decide(), *what_ifs)
        print(f"Deciding {claims:,} claims that have been read: {whole:.2f} s")
        for name, seconds in zip(WHAT_IFS, times, strict=True):
            print(f"A what-if on {name}: {seconds:.3f} s, or 1/{whole / seconds:.0f} of that")


if __name__ == "__main__":
    main()
