"""The order of work: loops are kept together, and each group follows what it needs."""

import random

from policy_studio.logic.graphs import components_in_order, reachable


def test_groups_are_the_loops_and_follow_what_they_need():
    rng = random.Random(0)
    for _ in range(500):
        nodes, share = range(rng.randrange(12)), rng.random() * 0.3
        needs = {node: [other for other in range(13) if rng.random() < share] for node in nodes}
        reached = {node: reachable([node], needs) & set(nodes) for node in nodes}
        done = []
        for group in components_in_order(needs):
            done += group
            for node in group:
                assert group == [other for other in sorted(reached[node]) if node in reached[other]]
                assert reached[node] <= set(done)
        assert sorted(done) == list(nodes)


def test_a_long_loop_needs_no_deep_recursion():
    assert components_in_order({node: [(node + 1) % 20_000] for node in range(20_000)}) == [list(range(20_000))]
