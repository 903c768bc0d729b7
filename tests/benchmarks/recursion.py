"""What ten times the companies costs under rules of different shapes: `recursion.py [SHAPE]...`.

Only the reasoning is timed, on data that is already loaded.
"""

import csv
import os
import random
import sys
from functools import partial

from rounds import bench, medians

SIZE = int(os.environ.get("SIZE", "10000"))
BY_HOLDINGS = """\
A holding has an owner (a company), a target (a company) and a stake (a percentage).
A company controls another company if there is a holding where the holding's owner is the company
and the holding's target is the other company and the holding's stake is more than 50%.
Otherwise a company does not control a company (the second company)."""
POLICY = """\
A company may or may not be sanctioned.
{rules}
Otherwise a company is not tainted.
Decide whether a company is tainted.
"""
DOMINATION = """\
A company dominates another company if the company controls the other company.
{}
Otherwise a company does not dominate a company (the second company).
A company is tainted if there is a company (the parent) where the parent dominates the company
and the parent is sanctioned."""
THROUGH = "A company dominates another company if there is a company (the link) where the company {} the other company."
LEFT = DOMINATION.format(THROUGH.format("dominates the link and the link controls"))
RIGHT = DOMINATION.format(THROUGH.format("controls the link and the link dominates"))
NON_LINEAR = DOMINATION.format(THROUGH.format("dominates the link and the link dominates"))
BOTH_WAYS = f"{THROUGH.format('dominates the link and the link controls')}\n{RIGHT}"
MUTUAL = DOMINATION.format(
    "A company steers another company if there is a company (the link) where the company dominates the link "
    "and the link controls the other company.\nOtherwise a company does not steer a company (the second company).\n"
    + THROUGH.format("steers the link and the link controls")
)
THREE_WAY = DOMINATION.format(
    THROUGH.format(
        "dominates the link and there is a holding where the holding's owner is the link "
        "and the holding's stake is more than 50% and the holding's target is"
    )
)
NONE_ABOVE = LEFT.replace("tainted if there is a company", "tainted if there is no company")
SPREADING = """\
A company is tainted if the company is sanctioned.
A company is tainted if there is a company (the parent) where the parent controls the company
and the parent is tainted."""

AS_A_TABLE = "A company may or may not control another company."


def without_otherwise(text):
    return "\n".join(line for line in text.splitlines() if not line.startswith("Otherwise"))


def policy(rules, control=BY_HOLDINGS):
    return POLICY.format(rules=f"{control}\n{rules}")


def groups(size, rng, *, circles=0.0, blanks=0.0):
    """Of 500 companies each. `circles` is the share in which a subsidiary controls its parent."""
    for target in range(size):
        if place := target % 500:
            owner = target - rng.randint(1, min(place, 45))
            yield owner, target, "" if rng.random() < blanks else f"{rng.randint(51, 80)}%"
            if rng.random() < circles:
                yield target, owner, "60%"
        if rng.random() < 0.6:
            yield rng.randrange(size), target, f"{rng.randint(1, 20)}%"


def chain(size, _):
    return [(n, n + 1, "60%") for n in range(size - 1)]


SHAPES = {
    "left": (policy(LEFT), groups),
    "right": (policy(RIGHT), groups),
    "non-linear": (policy(NON_LINEAR), groups),
    "both-ways": (policy(BOTH_WAYS), groups),
    "mutual": (policy(MUTUAL), groups),
    "three-way": (policy(THREE_WAY), groups),
    "none-above": (policy(NONE_ABOVE), groups),
    "circles": (policy(LEFT), partial(groups, circles=0.01)),
    "blanks": (policy(LEFT), partial(groups, blanks=0.01)),
    "chain": (policy(SPREADING), chain),
    "no-otherwise": (without_otherwise(policy(LEFT)), groups),
    "closed-world": (f"{without_otherwise(policy(LEFT))}\nWhatever cannot be shown is false.", groups),
    "table-of-pairs": (policy(LEFT, AS_A_TABLE), groups),
}


def written(folder, size, holdings, text):
    held = [(f"C{owner}", f"C{target}", stake) for owner, target, stake in holdings(size, random.Random(0))]
    tables = {"companies": [("company", "sanctioned"), *((f"C{n}", "no" if n % 101 else "yes") for n in range(size))]}
    if AS_A_TABLE in text:
        tables["controls"] = [("company", "other company"), *(row[:2] for row in held if int(row[2][:-1]) > 50)]
    else:
        tables["holdings"] = [("owner", "target", "stake"), *held]
    folder.mkdir()
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def scaling(name, scratch):
    from policy_studio import Policy

    text, holdings = SHAPES[name]
    read = Policy.from_text(text)
    loaded = [read.load_data(written(scratch / f"{name}{size}", size, holdings, text)) for size in (SIZE, 10 * SIZE)]
    few, many = medians(*(partial(read.ask, "Which companies are tainted?", data) for data in loaded))
    print(f"{name}: {few:.3f} s for {SIZE:,} and {many:.2f} s for {10 * SIZE:,}, {many / few:.1f} times as long")


if __name__ == "__main__":
    with bench() as folder:
        for name in sys.argv[1:] or SHAPES:
            scaling(name, folder)
