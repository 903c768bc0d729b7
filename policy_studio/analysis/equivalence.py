"""Whether two versions give every outcome the same answer, over all possible cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from policy_studio.analysis.blame import Blame, same_answer
from policy_studio.analysis.counterexample import Scene
from policy_studio.analysis.edits import Edits
from policy_studio.analysis.results import Check, Difference
from policy_studio.analysis.searching import Goal, Result, Searcher, weakest
from policy_studio.analysis.smt.encoding import Encoding
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, negated, same_truth
from policy_studio.analysis.smt.judging import Verdict
from policy_studio.analysis.smt.values import Amount, agree, indistinguishable
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Topic, Version
from policy_studio.language.printer import listed
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question
from policy_studio.logic.terms import ALWAYS
from policy_studio.logic.values import Value


def topics_of(old: Version, new: Version) -> dict[Topic, Version]:
    """The outcomes of either, each with a version that has it. With none, all that their rules conclude."""
    found = {Topic.of(outcome): version for version in (old, new) for outcome in version.book.outcomes}
    return found or {Topic.about(v.book.predicates[key]): v for v in (old, new) for key in v.concluded}


class Equivalence:
    """Fully known cases come first. Where they show no difference, cases with blanks are tried."""

    def __init__(self, old: Version, new: Version, records: int | None, seconds: float) -> None:
        self._edits = Edits(old, new)
        self._versions = old, new
        self._known = Searcher(self._versions, records, seconds)
        self._with_blanks = self._known.with_blanks()
        self._studied: dict[Searcher, set[str]] = {self._known: set(), self._with_blanks: set()}

    def find(self, progress: Progress | None) -> tuple[list[Difference], list[Check]]:
        tasks = [partial(self._about, *entry) for entry in topics_of(*self._versions).items()]
        results = self._known.work(tasks, progress)
        return [difference for found, _ in results for difference in found], [check for _, check in results]

    def _about(self, topic: Topic, owner: Version) -> tuple[list[Difference], Check]:
        if obstacle := self._obstacle(topic.key):
            result: Result[Difference] = Result("not analysed", f"not analysed: {obstacle}")
        elif (result := self._search(self._known, topic, owner)).status not in ("found", "not analysed"):
            blanks = self._search(self._with_blanks, topic, owner)
            if blanks.status == "found":
                result = Result(
                    "found", f"it differs only where something is blank; with none, {result.detail}", blanks.found
                )
            elif blanks.status == "not analysed":
                result = Result("not analysed", f"with no blanks, {result.detail}; with blanks, {blanks.detail}")
            else:
                result = self._qualified(weakest([result, blanks]), topic.key)
        check = result.check("equivalence", topic.name(owner.book), owner.line_of(topic.key))
        return [result.found] if result.found else [], check

    def _obstacle(self, key: str) -> str:
        old, new = self._versions
        if old.book.plain != new.book.plain:
            return "only one version declares a vocabulary"
        if not all(key in version.book.predicates for version in self._versions):
            return f"only the {'new' if key in new.book.predicates else 'old'} version has “{key}”"
        return "" if self._comparable(key) else f"the versions give “{key}” different types"

    def _comparable(self, key: str) -> bool:
        types = [version.book.predicates[key].type for version in self._versions]
        return len({each and (each.base, each.unit) for each in types}) == 1

    def _qualified(self, result: Result[Difference], key: str) -> Result[Difference]:
        """The versions may also differ in how they read a case, which no one case shows."""
        old, new = (version.book for version in self._versions)
        cone = {read for version in self._versions for read in version.cone([key])}
        limits = [f"values of “{read}” that both accept" for read in sorted(cone & self._known.domain.narrowed)]
        kinds = {kind for version in self._versions for read in version.cone([key]) for kind in version.ranged_by(read)}
        names = {name for kind in kinds for name in {*old.names.get(kind, ())} ^ {*new.names.get(kind, ())}}
        limits += [f"cases that list {listed(sorted(names), most=4)}"] * bool(names)
        limits += ["times that are written with their offsets"] * (old.zone != new.zone)
        if not limits:
            return result
        status = "proved within limits" if result.status == "proved" else result.status
        return Result(status, f"{result.detail}, for {listed(limits)}")

    def _search(self, searcher: Searcher, topic: Topic, owner: Version) -> Result[Difference]:
        self._share(searcher, topic.key)
        if topic.key in searcher.shared:
            return Result("proved", "proved")

        def goal(apart: Callable[[Verdict, Verdict], Formula]) -> Goal[Difference]:
            def probes(encodings: Sequence[Encoding], subject: Arguments) -> Iterator[Formula]:
                asked, _ = encodings[self._versions.index(owner)].asked(topic, subject)
                old, new = (encoding.asked(replace(topic, among=ALWAYS), subject)[1] for encoding in encodings)
                yield all_of(asked, apart(old, new))

            def confirm(scene: Scene, subject: tuple[Value, ...], _: Any) -> Difference | None:
                return self._difference(scene, topic, subject, complete=searcher is self._known)

            return Goal(topic.predicates, topic.kinds, probes, confirm)

        if (result := searcher.search(goal(_answered_apart))).found and "Unknown" in (
            result.found.before,
            result.found.after,
        ):
            telling = searcher.search(
                goal(lambda old, new: all_of(_answered_apart(old, new), negated(any_of(old.unknown, new.unknown))))
            )
            return telling if telling.found else result
        return result

    def _share(self, searcher: Searcher, key: str) -> None:
        """What is proved to mean the same is encoded once, so that totals and loops above it need no search."""
        new, studied = self._versions[1], self._studied[searcher]
        for stratum in sorted({new.plan.strata[read] for read in new.cone([key]) - studied}, key=lambda s: s.number):
            keys = set(stratum.predicates)
            studied |= keys
            needs = {read for own in keys for read in new.plan.needs[own]} - keys
            if (needs <= searcher.shared and all(map(self._edits.untouched, keys))) or (
                not stratum.loop and key not in keys and self._proved_alike(searcher, *keys)
            ):
                searcher.shared |= keys

    def _proved_alike(self, searcher: Searcher, key: str) -> bool:
        old, new = self._versions
        if key not in old.book.predicates or not self._comparable(key) or old.plan.strata[key].loop:
            return False
        if old.book.predicates[key].optional != new.book.predicates[key].optional:
            return False

        def probes(encodings: Sequence[Encoding], subject: Arguments) -> Iterator[Formula]:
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
        self, scene: Scene, topic: Topic, subject: tuple[Value, ...], *, complete: bool
    ) -> Difference | None:
        old, new = self._versions
        query = new.query(atom := topic.atom(subject))
        before, after = scene.answer(old, query), scene.answer(new, query)
        if same_answer(before.json, after):
            return None
        cause = Blame(self._edits, scene.session(old), scene.session(new)).cause(Question("", query))
        case, old_case = scene.case(new, f"the change to {scene.name(new, atom)}", query), scene.facts(old)
        return Difference(topic.name(new.book), str(before), str(after), cause, case, old_case, complete)


def _answered_apart(old: Verdict, new: Verdict) -> Formula:
    first, second = old.premise, new.premise
    if isinstance(first, Amount):
        alike = any_of(agree(first, second), all_of(first.unknown, second.unknown))
    else:
        alike = all_of(*map(same_truth, first, second))
    return negated(all_of(alike, same_truth(old.conflict, new.conflict)))
