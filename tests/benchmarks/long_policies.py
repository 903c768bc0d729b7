"""Policies of about 1,000 sentences, each with its own words: declarations, values, rules, tables and examples."""

import itertools

_WORDS = [
    "".join(parts) for parts in itertools.product("bdfgklmnprt", ("ar", "el", "in", "ol"), "bdkmt", ("ent", "ic"))
]


def declared(sections=55):
    parts = ["A claim has an amount (money in USD, at least $0).\nAn employee has a grade (a whole number).\n"]
    for n in range(sections):
        fee, flag, limit, high, due, held = (f"{word} {_WORDS[n]}" for word in "net fully upper too now put".split())
        parts.append(f"""
## Part {n}

A claim has a {fee} (money in USD) and a signer {_WORDS[n]} (an employee).
A claim may or may not be {flag}.
Decide whether a claim is {due}.
The {limit} of an employee is given by this table:
| grade | {limit} |
| at most 5 | ${n + 100} |
| more than 5 | ${n + 300} |
The rest {_WORDS[n]} of a claim is the greater of $0 and (the claim's amount minus the claim's {fee}).
A claim is {high} exactly when the claim's rest {_WORDS[n]} is more than the claim's signer {_WORDS[n]}'s {limit}.
A claim is {held} if the claim is not {flag} and the claim's amount is at least ${n + 25}.
Otherwise a claim is not {held}.
[Pay {n}] A claim is {due} if all of these are true:
- the claim is {flag}
- the claim's amount is at most ${n + 5000} or the claim is not {high}.
Despite [Pay {n}], a claim is not {due} if the claim is {held}.
Otherwise a claim is not {due}.

## Example: part {n}

C{n} is a claim. C{n}'s amount is ${n + 10}. C{n} is {flag}. C{n}'s {fee} is $4. C{n}'s signer {_WORDS[n]} is Ann.
Expect that C{n} is {due}.
Expect that C{n} is not {held}.
""")
    return "".join(parts)


def plain(sections=100):
    parts = []
    for n in range(sections):
        first, second, third = _WORDS[3 * n : 3 * n + 3]
        parts.append(f"""
## Part {n}

Decide whether a supplier is {third}.
If a supplier is {first} and handles personal data then the supplier is {second}.
Every supplier that is {second} and is not listed is {third}.
If someone audits a supplier and the supplier is {third} then the person is busy.
Listed suppliers are not {first}.

## Example: part {n}

S{n} is a supplier. S{n} is {first}. S{n} handles personal data. S{n} is not listed.
Expect that S{n} is {third}.
""")
    return "Ann audits Oak.\n" + "".join(parts)
