"""Check whether two versions give every outcome the same answer, over all possible cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from policy_studio.analysis.blame import Blame, same_answer
from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.edits import Edits
from policy_studio.analysis.results import Difference, SolverCheck
from policy_studio.analysis.searching import Goal, Searcher, SearchResult, weakest
from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, negated, same_truth
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.values import Amount, agree, indistinguishable
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Topic, Version
from policy_studio.language.printer import listed
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question
from policy_studio.logic.terms import ALWAYS
from policy_studio.logic.values import Value


def topics_of(old: Version, new: Version) -> dict[Topic, Version]:
    """Return the outcomes of either version, each with a version that has it.

    If neither has outcomes, return all that their rules conclude.
    """
    found = {Topic.of(outcome): version for version in (old, new) for outcome in version.book.outcomes}
    return found or {Topic.about(v.book.predicates[key]): v for v in (old, new) for key in v.concluded}


class Equivalence:
    """Compares two versions. Fully known cases come first, and cases with blanks if those show no difference."""

    def __init__(self, old: Version, new: Version, records: int | None, seconds: float) -> None:
        self._edits = Edits(old, new)
        self._versions = old, new
        self._known = Searcher(self._versions, records, seconds)
        self._with_blanks = self._known.with_blanks()
        self._studied: dict[Searcher, set[str]] = {self._known: set(), self._with_blanks: set()}

    def find(self, progress: Progress | None) -> tuple[list[Difference], list[SolverCheck]]:
        """Return the differences that were found, and one check for each outcome."""
        tasks = [partial(self._about, *entry) for entry in topics_of(*self._versions).items()]
        results = self._known.work(tasks, progress)
        return [difference for found, _ in results for difference in found], [check for _, check in results]

    def _about(self, topic: Topic, owner: Version) -> tuple[list[Difference], SolverCheck]:
        if obstacle := self._obstacle(topic.key):
            result: SearchResult[Difference] = SearchResult("not analysed", f"not analysed: {obstacle}")
        elif (result := self._search(self._known, topic, owner)).status not in ("found", "not analysed"):
            blanks = self._search(self._with_blanks, topic, owner)
            if blanks.status == "found":
                result = SearchResult(
                    "found", f"it differs only where something is blank; with none, {result.detail}", blanks.found
                )
            elif blanks.status == "not analysed":
                result = SearchResult("not analysed", f"with no blanks, {result.detail}; with blanks, {blanks.detail}")
            else:
                result = self._qualified(weakest([result, blanks]), topic.key)
        check = result.check("equivalence", topic.name(owner.book), owner.line_of(topic.key))
        return [result.found] if result.found else [], check

    def _obstacle(self, key: str) -> str:
        """Return why the versions cannot be compared on this predicate, or an empty text if they can."""
        old, new = self._versions
        if old.book.plain != new.book.plain:
            return "only one version declares a vocabulary"
        if not all(key in version.book.predicates for version in self._versions):
            return f"only the {'new' if key in new.book.predicates else 'old'} version has “{key}”"
        return "" if self._comparable(key) else f"the versions give “{key}” different types"

    def _comparable(self, key: str) -> bool:
        types = [version.book.predicates[key].type for version in self._versions]
        return len({each and (each.base, each.unit) for each in types}) == 1

    def _qualified(self, result: SearchResult[Difference], key: str) -> SearchResult[Difference]:
        """Weaken a proof where the versions also differ in how they read a case, which no one case shows."""
        old, new = (version.book for version in self._versions)
        cone = {read for version in self._versions for read in version.cone([key])}
        limits = [f"values of “{read}” that both accept" for read in sorted(cone & self._known.domain.narrowed)]
        kinds = {kind for version in self._versions for read in version.cone([key]) for kind in version.ranged_by(read)}
        names = {name for kind in kinds for name in {*old.names.get(kind, ())} ^ {*new.names.get(kind, ())}}
        if names:
            limits.append(f"cases that list {listed(sorted(names), most=4)}")
        if old.zone != new.zone:
            limits.append("times that are written with their offsets")
        if not limits:
            return result
        status = "proved within limits" if result.status == "proved" else result.status
        return SearchResult(status, f"{result.detail}, for {listed(limits)}")

    def _search(self, searcher: Searcher, topic: Topic, owner: Version) -> SearchResult[Difference]:
        self._share(searcher, topic.key)
        if topic.key in searcher.shared:
            return SearchResult("proved", "proved")

        def goal(apart: Callable[[SymbolicVerdict, SymbolicVerdict], Formula]) -> Goal[Difference]:
            def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
                asked, _ = encodings[self._versions.index(owner)].asked(topic, subject)
                old, new = (encoding.asked(replace(topic, among=ALWAYS), subject)[1] for encoding in encodings)
                yield all_of(asked, apart(old, new))

            def confirm(counterexample: Counterexample, subject: tuple[Value, ...], _: Any) -> Difference | None:
                return self._difference(counterexample, topic, subject, complete=searcher is self._known)

            return Goal(topic.predicates, topic.kinds, probes, confirm)

        result = searcher.search(goal(_answered_apart))
        if result.found and "Unknown" in (result.found.before, result.found.after):
            # A case in which both versions have an answer shows the difference better.
            clearer = searcher.search(goal(_known_and_apart))
            if clearer.found:
                return clearer
        return result

    def _share(self, searcher: Searcher, key: str) -> None:
        """Share each predicate that is proved to mean the same in both versions.

        It is then encoded once, so that the totals and cycles above it need no search.
        """
        new, studied = self._versions[1], self._studied[searcher]
        for stratum in sorted({new.plan.strata[read] for read in new.cone([key]) - studied}, key=lambda s: s.number):
            keys = set(stratum.predicates)
            studied |= keys
            needs = {read for own in keys for read in new.plan.needs[own]} - keys
            if (needs <= searcher.shared and all(map(self._edits.untouched, keys))) or (
                not stratum.recursive and key not in keys and self._proved_alike(searcher, *keys)
            ):
                searcher.shared |= keys

    def _proved_alike(self, searcher: Searcher, key: str) -> bool:
        """Return True if it is proved that no rule could tell the predicate's two versions apart."""
        old, new = self._versions
        if key not in old.book.predicates or not self._comparable(key) or old.plan.strata[key].recursive:
            return False
        if old.book.predicates[key].optional != new.book.predicates[key].optional:
            return False

        def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
            first, second = (encoding.verdict(key, subject) for encoding in encodings)
            valued = isinstance(first.premise, Amount)
            yield any_of(
                _answered_apart(first, second), valued and negated(indistinguishable(first.premise, second.premise))
            )

        result = searcher.prove(
            Goal([key], new.book.predicates[key].argument_kinds, probes, lambda *_: True, wants_case=False)
        )
        return result is not None and result.status == "proved"

    def _difference(
        self, counterexample: Counterexample, topic: Topic, subject: tuple[Value, ...], *, complete: bool
    ) -> Difference | None:
        old, new = self._versions
        query = new.query(atom := topic.atom(subject))
        before, after = counterexample.answer(old, query), counterexample.answer(new, query)
        if same_answer(before.json, after):
            return None
        cause = Blame(self._edits, counterexample.session(old), counterexample.session(new)).cause(Question("", query))
        case, old_case = (
            counterexample.case(new, f"the change to {counterexample.name(new, atom)}", query),
            counterexample.facts(old),
        )
        return Difference(topic.name(new.book), str(before), str(after), cause, case, old_case, complete)


def _known_and_apart(old: SymbolicVerdict, new: SymbolicVerdict) -> Formula:
    return all_of(_answered_apart(old, new), negated(any_of(old.unknown, new.unknown)))


def _answered_apart(old: SymbolicVerdict, new: SymbolicVerdict) -> Formula:
    """Return the formula that says that the two verdicts are different answers."""
    first, second = old.premise, new.premise
    if isinstance(first, Amount):
        alike = any_of(agree(first, second), all_of(first.unknown, second.unknown))
    else:
        alike = all_of(*map(same_truth, first, second))
    return negated(all_of(alike, same_truth(old.conflict, new.conflict)))
