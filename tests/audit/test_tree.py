"""The tree and its proofs, against RFC 9162's recursive definitions taken literally."""

import hashlib
from itertools import pairwise

import pytest

from policy_studio.actions.log.read import latest_checkpoint
from policy_studio.audit.merkle_tree import Frontier, Tree
from policy_studio.checker.receipts.merkle import extends, includes, leaf_hash
from tests.audit.support import query

ENTRIES = [b"entry %d" % number for number in range(50)]
HASHES = [leaf_hash(b"", entry) for entry in ENTRIES]


def sha(data):
    return hashlib.sha256(data).digest()


def split(n):
    k = 1
    while k * 2 < n:
        k *= 2
    return k


def mth(d, leaf=lambda entry: sha(b"\x00" + entry)):
    if len(d) == 1:
        return leaf(d[0])
    k = split(len(d))
    return sha(b"\x01" + mth(d[:k], leaf) + mth(d[k:], leaf))


def path(m, d):
    if len(d) == 1:
        return []
    k = split(len(d))
    return [*path(m, d[:k]), mth(d[k:])] if m < k else [*path(m - k, d[k:]), mth(d[:k])]


def subproof(m, d, b):
    if m == len(d):
        return [] if b else [mth(d)]
    k = split(len(d))
    return [*subproof(m, d[:k], b), mth(d[k:])] if m <= k else [*subproof(m - k, d[k:], False), mth(d[:k])]


@pytest.fixture(scope="module")
def tree():
    frontier = Frontier()
    ends = [0, 1, 4, 21, 22, 33, len(HASHES)]
    stored = {node[:2]: node.hash for start, end in pairwise(ends) for node in frontier.extend(HASHES[start:end])}
    return Tree(lambda start, end: HASHES[start:end], lambda *key: stored[key])


def test_every_root_and_proof_is_the_rfcs(tree):
    growing = Frontier()
    for size in range(1, len(ENTRIES) + 1):
        d = ENTRIES[:size]
        growing.extend([HASHES[size - 1]])
        root = mth(d)
        assert root == growing.root == tree.root(0, size) == tree.frontier(size).root
        for m in range(size):
            assert tree.inclusion(m, size) == path(m, d)
            assert includes(root, size, m, HASHES[m], path(m, d))
            assert tree.consistency(m + 1, size) == subproof(m + 1, d, True)
            assert extends(root, size, mth(d[: m + 1]), m + 1, subproof(m + 1, d, True))


def test_the_root_of_certificate_transparencys_eight_test_leaves():
    frontier = Frontier()
    for leaf in ("", "00", "10", "2021", "3031", "40414243", "5051525354555657", bytes(range(0x60, 0x70)).hex()):
        frontier.extend([leaf_hash(b"", bytes.fromhex(leaf))])
    assert frontier.root.hex() == "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"


def hash_as_documented(salt, payload):
    if not payload.startswith(b"[") or b"\n" not in payload:
        return sha(b"\x00" + salt + payload)
    lines = payload.split(b"\n")
    salts = hashlib.shake_128(salt).digest(16 * len(lines))
    return sha(b"\x02" + b"".join(sha(salts[16 * at : 16 * at + 16] + line) for at, line in enumerate(lines)))


def test_a_real_logs_root_is_the_rfcs(log):
    rows = query(log, "SELECT salt, CAST(payload AS BLOB), hash FROM leaves ORDER BY position")
    root = mth(rows, lambda row: row[2] if row[1] is None else hash_as_documented(row[0], row[1]))
    assert root.hex() == latest_checkpoint(log)["root"]
    salts = [salt for salt, _, _ in rows if salt]
    assert {len(salt) for salt in salts} == {16}
    assert len(set(salts)) == len(salts) > 16


def defective(proof):
    yield [*proof, HASHES[0]]
    yield [HASHES[0], *proof]
    for at in range(len(proof)):
        yield proof[:at] + proof[at + 1 :]
        yield [*proof[:at], sha(proof[at]), *proof[at + 1 :]]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 13, 33])
def test_defective_proofs_fail(tree, size):
    root = tree.root(0, size)
    for m in range(size):
        proof = tree.inclusion(m, size)
        assert not any(includes(root, size, m, HASHES[m], wrong) for wrong in defective(proof))
        assert not any(includes(root, size, other, HASHES[m], proof) for other in range(-1, size + 2) if other != m)
        assert not includes(root, size, m, HASHES[m + 1], proof)
        old, proof = tree.root(0, m + 1), tree.consistency(m + 1, size)
        assert not any(extends(root, size, old, m + 1, wrong) for wrong in defective(proof))
        assert not extends(root, size, sha(old), m + 1, proof)
        assert not extends(sha(root), size, old, m + 1, proof)
        assert not any(extends(root, size, old, wrong, proof) for wrong in (0, -1, size + 1))
