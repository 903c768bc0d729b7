"""How deep the shallowest proof of each statement is, worked out from the naive model."""

from math import inf

from tests.properties.cases import ALWAYS
from tests.properties.naive_terms import CLOSED


def least_depths(naive):
    """Return the depths by statement and outcome, for a policy of plain sentences with no conflict."""
    atoms = [atom for key in naive.case.predicates for atom in naive.atoms(key)]
    depths = {(atom, outcome): 0 for atom in atoms for outcome in naive.stated(atom)}
    applications = [(atom, *application) for atom in atoms for application in naive.applications(atom)]

    def depth(condition, bound, side):
        if condition[0] == "not":
            return depth(condition[1], bound, not side)
        if condition[0] == "count":
            needed = condition[1] if side else len(condition[2]) - condition[1] + 1
            return sorted([0, *(depth(part, bound, side) for part in condition[2])])[needed]
        atom = naive.atom(condition, bound)
        return 0 if not side and CLOSED in naive.known(atom) else depths.get((atom, side), inf)

    for _ in atoms:
        for atom, rule, bound, outcome in applications:
            free = rule.mode == "presumption" or (rule.condition == ALWAYS and (rule.mode != "plain" or not bound))
            found = 0 if free else 1 + depth(rule.condition, bound, True)
            depths[atom, outcome] = min(found, depths.get((atom, outcome), inf))
    return depths
