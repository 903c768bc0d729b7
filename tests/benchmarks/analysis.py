"""How long `analyze` and `compare` take on a policy of many rules, beside the time that reading it takes.

python -m tests.benchmarks.analysis [RULES]
"""

import random
import sys
import time
from collections import Counter

from policy_studio import Policy
from policy_studio.actions.analyze import analyze
from policy_studio.actions.compare import compare

LETTERS = "bcdfgklmnprstvz"
# No two are one letter apart, which the language would take for a slip.
WORDS = [f"{a}{vowel}{b}{a}{vowel}{b}" for a in LETTERS for vowel in "aeiou" for b in LETTERS]


def large_policy(rules, seed=1):
    """Stages of tables, exceptions and defaults, each reading those before it, over 30 inputs and a total."""
    chance, words = random.Random(seed), iter(WORDS)
    figures, flags = ([next(words) for _ in range(15)] for _ in range(2))
    lines = [f"A claim has a {name} (money in USD, at least $0)." for name in figures]
    lines += [f"A claim may or may not be {name}." for name in flags]
    lines += [
        "A claim has a claimant (an employee). An employee has a grade (a whole number, between 1 and 9).",
        f"The spend of an employee is the total {figures[0]} of all claims where the claim's claimant is the employee.",
        "A claim is costly exactly when the claim's claimant's spend is more than $5,000.",
    ]
    flags.append("costly")

    def condition():
        comparison = chance.choice(["more than", "at most"])
        parts = [
            f"the claim is {chance.choice(['', 'not '])}{chance.choice(flags[-12:])}",
            f"the claim's {chance.choice(figures[-12:])} is {comparison} ${chance.randrange(900)}",
            f"the claim is {chance.choice(flags[:15])}",
        ]
        return chance.choice([" and ", " and ", " or "]).join(parts)

    for stage in range(rules // 10):
        limit, due, flag, read = next(words), next(words), next(words), chance.choice(figures[:15])
        lines += [f"The {limit} of a claim is given by this table:", f"| {read} | {flags[-1]} | {limit} |", "|-|-|-|"]
        for band in ("at most $100", "more than $100"):
            lines += [f"| {band} | {answer} | ${chance.randrange(900)} |" for answer in ("yes", "no")]
        lines += [
            "",
            f"The {due} of a claim is the lesser of the claim's {limit} and "
            f"(80% of the claim's {chance.choice(figures)}) if {condition()}.",
            f"Otherwise the {due} of a claim is the claim's {read} plus $10.",
        ]
        figures += [limit, due]
        lines += [
            f"[A{stage}] A claim is {flag} if {condition()}.",
            f"[B{stage}] Despite [A{stage}], a claim is not {flag} if {condition()}.",
            # One stage forgets its `Despite`.
            f"{'A' if stage == rules // 20 else f'Despite [B{stage}], a'} claim is {flag} if {condition()}.",
            f"Otherwise a claim is not {flag}.",
            f"Decide whether a claim is {flag}.",
        ]
        flags.append(flag)
    lines.append(f"Guarantee that a claim is not {flags[-1]} if the claim is {flags[0]}.")
    return "\n".join(lines)


def timed(title, work):
    start = time.process_time()
    result = work()
    print(f"{title:<10} {time.process_time() - start:6.2f} s of CPU")
    return result


if __name__ == "__main__":
    text = large_policy(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
    policy = timed("read", lambda: Policy.from_text(text))
    analysis = timed("analyze", lambda: analyze(policy, seconds=600))
    comparison = timed("compare", lambda: compare(policy, text.replace("$5,000", "$6,000"), seconds=600))
    print(f"{len(policy.read.book.rules)} rules; checks: {dict(Counter(check.status for check in analysis.checks))}")
    print(f"findings: {dict(Counter(finding.kind for finding in analysis.findings))}")
    print(f"outcomes compared: {dict(Counter(check.status for check in comparison.checks))}")
