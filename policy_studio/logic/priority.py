"""The superiority relation, which orders the rules about one predicate. A certificate calls it *above*."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set

from policy_studio.logic.rules import Rule


class RuleNumbers(Set[int]):
    """A set of rules' numbers, as the bits of one number. A table's rows would otherwise need millions of entries."""

    __slots__ = ("bits",)

    def __init__(self, bits: int) -> None:
        self.bits = bits

    @classmethod
    def _from_iterable(cls, numbers: Iterable[int]) -> frozenset[int]:  # type: ignore[override]
        return frozenset(numbers)

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and bool(self.bits >> number & 1)

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __iter__(self) -> Iterator[int]:
        return (number for number, digit in enumerate(reversed(f"{self.bits:b}")) if digit == "1")


def superior_rules(rules: Sequence[Rule]) -> dict[int, Set[int]]:
    """Return the numbers of the rules superior to each of one predicate's rules. A rule on a circle is its own."""
    above = _directly_above(rules)
    if any(rule.despite for rule in rules):  # Only `Despite` calls for a transitive closure, which is Warshall's.
        for middle in above:
            above |= {number: bits | above[middle] for number, bits in above.items() if bits >> middle & 1}
    return {number: RuleNumbers(bits) if bits else frozenset() for number, bits in above.items()}


def _directly_above(rules: Sequence[Rule]) -> dict[int, int]:
    """Return, as bits, the rules that override each, and those that it yields to by its place in the text."""
    above = dict.fromkeys([rule.number for rule in rules], 0)
    every = plain = 0
    of_sentence: dict[int, int] = defaultdict(int)
    for rule in rules:
        bit = 1 << rule.number
        every |= bit
        plain |= bit if rule.mode == "plain" else 0
        of_sentence[rule.sentence] |= bit
        for lower in rule.despite:
            above[lower] |= bit
    for rule in rules:
        earlier, own = every & ((1 << rule.number) - 1), of_sentence[rule.sentence]
        if rule.first_match or (rule.implied and rule.mode == "otherwise"):
            above[rule.number] |= earlier & own
        if rule.mode == "otherwise":
            above[rule.number] |= (earlier | plain) & ~own
    return above
