"""The steps that have been accepted, and what a later step may take from those that it cites.

A step that applies a rule does not look at the rules beside it, which might prove the opposite. If the policy or the
facts have any such rival, the step is *tentative*. Only a step of the same stratum may rely on it, and so becomes
tentative too. Anywhere else, the answer included, it must be cited beside a completion that lists it, and then the
completion is what counts. That is why a conflict cannot be hidden by showing only one side of it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass

from policy_studio.checker.kernel import format1
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.kernel.policy import Stratum
from policy_studio.checker.kernel.premises import Background, Exceptions, Premises, WhyUndecided
from policy_studio.checker.kernel.terms import Atom, Pattern
from policy_studio.checker.kernel.truth import Known, combine
from policy_studio.checker.kernel.values import Unknown


@dataclass(slots=True)
class Lemma:
    """What a valid step shows."""

    stratum: Stratum | None  # A universal negation has none.
    known: Mapping[Atom, Known]
    is_tentative: bool = False
    relies_on: Set[int] = frozenset()  # These are the tentative steps that it takes as premises.
    presupposes: Set[Atom] = frozenset()  # It takes these atoms to be free of conflict.
    exceptions: Exceptions | None = None  # Only a universal negation has these.
    # The rest are of a completion.
    is_completion: bool = False
    conflicts: Collection[Atom] = ()
    took_several_readings: bool = False


@dataclass(slots=True)
class CheckedCompletion:
    """What a valid completion shows, with what it adds to the record of the proof."""

    lemma: Lemma
    vouches_for: Set[int]  # These are the tentative steps of its last reading.
    why_undecided: WhyUndecided


class Proof:
    """The lemmas of the steps that have been accepted, numbered from 1."""

    def __init__(self, background: Background) -> None:
        self.background = background
        self.policy = background.policy
        self.evidence = background.evidence
        self._lemmas: list[Lemma] = []
        self._completions_of: dict[Atom, list[int]] = {}
        self._vouched_by: dict[int, list[int]] = {}
        self._wholly_tentative = format1.wholly_tentative_strata(background.policy)

    def __len__(self) -> int:
        return len(self._lemmas)

    def add(self, lemma: Lemma) -> None:
        self._lemmas.append(lemma)

    def add_completion(self, completion: CheckedCompletion) -> None:
        self.add(completion.lemma)
        number = len(self._lemmas)
        for atom in completion.lemma.known:
            self._completions_of.setdefault(atom, []).append(number)
        for listed in completion.vouches_for:
            self._vouched_by.setdefault(listed, []).append(number)
        self.background.why_undecided.update(completion.why_undecided)

    def cited(self, numbers: Iterable[int]) -> dict[int, Lemma]:
        """Return the lemmas of these steps. Each must be earlier than the step in hand, so no proof is circular."""
        lemmas = {}
        for number in numbers:
            if not 1 <= number <= len(self._lemmas):
                raise Rejected(f"it cites {number}, no earlier step")
            lemmas[number] = self._lemmas[number - 1]
        return lemmas

    def completion_of(self, atom: Atom, cited: Mapping[int, Lemma]) -> Lemma | None:
        """Return the cited completion that settles the atom, if there is one."""
        for number in self._completions_of.get(atom, ()):
            if number in cited:
                return cited[number]
        return None

    def is_vouched_for(self, number: int, cited: Mapping[int, Lemma]) -> bool:
        """Return True if a cited completion has this step in its last reading."""
        return number in self._vouched_by and not cited.keys().isdisjoint(self._vouched_by[number])

    def lemma(
        self,
        stratum: Stratum,
        known: Mapping[Atom, Known],
        *,
        is_rivalled: bool,
        relies_on: Set[int] = frozenset(),
        assumes: Set[Atom] = frozenset(),
    ) -> Lemma:
        """Return the lemma of a step that proves this much. It is tentative if rivalled, or if a premise is."""
        if not relies_on:
            return Lemma(stratum, known, is_rivalled or stratum in self._wholly_tentative, presupposes=assumes)
        premises = {atom for lemma in self.cited(relies_on).values() for atom in lemma.known}
        return Lemma(stratum, known, True, frozenset(relies_on), frozenset(premises | assumes))


class CitedSteps(Premises):
    """What some earlier steps show, for a step of this stratum. Without a stratum, nothing tentative may be used."""

    def __init__(
        self, proof: Proof, numbers: Iterable[int], witnesses: Mapping[str, Collection[str]], stratum: Stratum | None
    ) -> None:
        self.stratum = stratum
        self.witnesses = witnesses
        self.exceptions: dict[Pattern, Collection[str]] = {}
        self.lemmas = proof.cited(numbers)
        self.tentative: set[int] = set()  # These are the tentative steps that it relies on.
        self.known: dict[Atom, Known] = {}  # This is what the steps other than completions show.
        self._proof = proof
        self._examined: set[Atom] = set()
        for number, lemma in self.lemmas.items():
            if lemma.exceptions:
                self.exceptions.update(lemma.exceptions)
            elif lemma.is_completion:
                if lemma.took_several_readings and lemma.stratum is stratum:
                    raise Rejected("a loop with a conflict must be settled in one step")
            elif not proof.is_vouched_for(number, self.lemmas):
                self._rely_on(number, lemma)

    def _rely_on(self, number: int, lemma: Lemma) -> None:
        if lemma.is_tentative:
            if lemma.stratum is not self.stratum:
                raise Rejected(f"it relies on step {number} without showing that it is free of conflict")
            self.tentative.add(number)
        for atom, known in lemma.known.items():
            self.known[atom] = combine(self.known.get(atom, atom.predicate.blank), known)
            if not lemma.is_tentative and not isinstance(known, Unknown):  # Nothing can add to it or contradict it.
                self._examined.add(atom)

    def take_as_final(self, known: Mapping[Atom, Known]) -> None:
        """Read these atoms as examined, with just this known of them. A completion does so to test its own claim."""
        self.known.update(known)
        self._examined.update(known)

    def look_up(self, atom: Atom) -> tuple[Known, bool]:
        completion = self._proof.completion_of(atom, self.lemmas)
        if completion is not None:
            return completion.known[atom], True
        return self.known.get(atom, atom.predicate.blank), atom in self._examined
