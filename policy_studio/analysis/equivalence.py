"""Check whether two versions give every outcome the same answer, over all possible cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from policy_studio.analysis.aspects import Aspect, aspects_of, grouping_edits, refusal_edits, scopes_of
from policy_studio.analysis.blame import Blame, same_answer
from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.edits import Edit, Edits, cause_of
from policy_studio.analysis.results import Cause, Difference, ExampleCase, SolverCheck
from policy_studio.analysis.searching import Goal, Searcher, SearchResult, weakest
from policy_studio.analysis.smt.encoding import SmtEncoding, bindings_of
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, negated, same_truth
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.values import Amount, agree, indistinguishable
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Topic, Version, grounded, tested_inputs
from policy_studio.language.prose import listed
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Question, What, Whether
from policy_studio.logic.terms import ALWAYS, Term, predicates_in, predicates_mentioned
from policy_studio.logic.values import Value


def topics_of(old: Version, new: Version) -> dict[Topic, Version]:
    """Return the outcomes of either version and the defined values that group them, each with a version that has it.

    If neither has outcomes, return all that their rules conclude.
    """
    found = {Topic.of(outcome).unscoped: version for version in (old, new) for outcome in version.book.outcomes}
    for version in (old, new):
        values = (value for outcome in version.book.outcomes if outcome.grouping for value in outcome.grouping.values)
        for key in predicates_in(*values):
            if key in version.plan.rules:
                found.setdefault(Topic.about(version.book.predicates[key]), version)
    return found or {Topic.about(v.book.predicates[key]): v for v in (old, new) for key in v.concluded}


class Equivalence:
    """Compares two versions. Fully known cases come first, and cases with blanks if those show no difference."""

    def __init__(self, old: Version, new: Version, records: int | None, seconds: float) -> None:
        self._edits = Edits(old, new)
        self._versions = old, new
        self._known = Searcher(self._versions, records, seconds)
        self._with_blanks = self._known.with_blanks(self._known.domain.inputs)
        self._studied: dict[Searcher, set[str]] = {self._known: set(), self._with_blanks: set()}

    def find(self, progress: Progress | None) -> tuple[list[Difference], list[SolverCheck]]:
        """Return the differences that were found, and one check for each outcome, scope and reason."""
        tasks, uncompared = [], list[SolverCheck]()
        for topic, owner in topics_of(*self._versions).items():
            name = topic.name(owner.book)
            tasks.append(partial(self._about, topic, owner, None))
            if not self._obstacle(topic.key):
                tasks += [partial(self._about, topic, owner, it) for it in aspects_of(self._edits, topic, name)]
            uncompared += _uncompared(f"the rows of {name}", "“for”", grouping_edits(self._edits, topic))
        uncompared += _uncompared("the rows that are refused", "“Refuse the row”", refusal_edits(self._edits))
        results = self._known.work(tasks, progress)
        checks = [check for _, check in results]
        return [difference for found, _ in results for difference in found], checks + uncompared

    def _about(self, topic: Topic, owner: Version, aspect: Aspect | None) -> tuple[list[Difference], SolverCheck]:
        """Compare the versions on an aspect of the topic, or for None on its answer."""
        search = partial(self._search_aspect, aspect=aspect) if aspect else self._search
        if obstacle := self._obstacle(topic.key):
            result: SearchResult[Difference] = SearchResult("not analysed", f"not analysed: {obstacle}")
        elif (result := search(self._known, topic, owner)).status not in ("found", "not analysed"):
            blanks = search(self._with_blanks, topic, owner)
            if blanks.status == "found":
                result = SearchResult(
                    "found", f"it differs only where something is blank; with none, {result.detail}", blanks.found
                )
            elif blanks.status == "not analysed":
                result = SearchResult("not analysed", f"with no blanks, {result.detail}; with blanks, {blanks.detail}")
            else:
                result = self._qualified(weakest([result, blanks]), topic, aspect)
        check = result.check("equivalence", aspect.name if aspect else topic.name(owner.book), owner.line_of(topic.key))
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
        return len({each and (each.base, each.unit, each.is_list) for each in types}) == 1

    def _qualified(
        self, result: SearchResult[Difference], topic: Topic, aspect: Aspect | None
    ) -> SearchResult[Difference]:
        """Weaken a proof where the versions also differ in how they read a case, which no one case shows."""
        old, new = (version.book for version in self._versions)
        terms: Sequence[Term] = aspect.conditions if aspect else (ALWAYS, ALWAYS)
        cone, kinds, tested = set[str](), set[str](), []
        for version, term in zip(self._versions, terms, strict=True):
            own = version.cone([topic.key, *predicates_mentioned(term)])
            cone |= own
            kinds = kinds.union(*map(version.ranged_by, own))
            tested.append(tested_inputs(term).union(*map(version.tested_by, own)))
        limits = [f"values of “{read}” that both accept" for read in sorted(cone & self._known.domain.narrowed)]
        names = {name for kind in kinds for name in {*old.names.get(kind, ())} ^ {*new.names.get(kind, ())}}
        if names:
            limits.append(f"cases that list {listed(sorted(names), most=4)}")
        # Without its column an optional field is unknown, so that `has` and `is given` part ways. No case shows that.
        optional = {key for key, predicate in self._known.domain.inputs.items() if predicate.optional}
        limits += [f"data that has a column for “{key}”" for key in sorted((tested[0] ^ tested[1]) & optional)]
        if refusal_edits(self._edits):
            limits.append("rows that neither refuses")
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
        scoped = [replace(topic, among=ALWAYS, scope=scope) for scope in scopes_of(self._edits, topic)]

        def goal(apart: Callable[[SymbolicVerdict, SymbolicVerdict], Formula]) -> Goal[Difference]:
            def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
                asked, _ = encodings[self._versions.index(owner)].asked(topic, subject)
                bindings = bindings_of(topic.variables, subject)
                both = list(zip(encodings, scoped, strict=True))
                left_out = any_of(*(encoding.evaluator.truth(own.scope, bindings).fails for encoding, own in both))
                old, new = (encoding.asked(own, subject)[1] for encoding, own in both)
                yield all_of(asked, negated(left_out), apart(old, new))

            def confirm(counterexample: Counterexample, subject: tuple[Value, ...], _: Any) -> Difference | None:
                return self._answers_apart(counterexample, topic, subject, complete=searcher is self._known)

            predicates = [key for each in (topic, *scoped) for key in each.predicates]
            return Goal(predicates, topic.kinds, probes, confirm)

        result = searcher.search(goal(_answered_apart))
        if result.found and "Unknown" in (result.found.before, result.found.after):
            # A case in which both versions have an answer shows the difference better.
            clearer = searcher.search(goal(_known_and_apart))
            if clearer.found:
                return clearer
        return result

    def _search_aspect(
        self, searcher: Searcher, topic: Topic, owner: Version, aspect: Aspect
    ) -> SearchResult[Difference]:
        predicates = predicates_mentioned(*aspect.conditions)
        if repr(aspect.conditions[0]) == repr(aspect.conditions[1]) and self._edits.leave_alone(aspect.conditions[1]):
            return SearchResult("proved", "proved")
        for key in predicates:
            if key in self._versions[1].book.predicates:
                self._share(searcher, key)

        def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
            bindings = bindings_of(topic.variables, subject)
            among = encodings[self._versions.index(owner)].evaluator.truth(topic.among, bindings).holds
            both = zip(encodings, aspect.conditions, strict=True)
            old, new = (encoding.evaluator.truth(condition, bindings) for encoding, condition in both)
            shows_holding = aspect.words["True"] != aspect.words["Unknown"]
            alike = all_of(same_truth(old.fails, new.fails), not shows_holding or same_truth(old.holds, new.holds))
            yield all_of(among, negated(alike))

        def confirm(counterexample: Counterexample, subject: tuple[Value, ...], _: Any) -> Difference | None:
            queries = [Whether(grounded(condition, topic.variables, subject)) for condition in aspect.conditions]
            kinds = (answer.kind for answer in map(counterexample.answer, self._versions, queries))
            before, after = (aspect.words.get(kind, aspect.words["Unknown"]) for kind in kinds)
            if before == after:
                return None
            cause = cause_of(aspect.edits) if aspect.edits else self._cause(counterexample, queries[1])
            case, old_case = self._cases(counterexample, topic, subject)
            return Difference(aspect.name, before, after, cause, case, old_case, searcher is self._known)

        return searcher.search(Goal([*predicates, *predicates_in(topic.among)], topic.kinds, probes, confirm))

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

    def _answers_apart(
        self, counterexample: Counterexample, topic: Topic, subject: tuple[Value, ...], *, complete: bool
    ) -> Difference | None:
        old, new = self._versions
        query = new.query(topic.atom(subject))
        before, after = counterexample.answer(old, query), counterexample.answer(new, query)
        if same_answer(before.json, after):
            return None
        cause, (case, old_case) = self._cause(counterexample, query), self._cases(counterexample, topic, subject)
        return Difference(topic.name(new.book), str(before), str(after), cause, case, old_case, complete)

    def _cause(self, counterexample: Counterexample, query: Whether | What) -> Cause:
        return Blame(self._edits, *map(counterexample.session, self._versions)).cause(Question("", query))

    def _cases(
        self, counterexample: Counterexample, topic: Topic, subject: tuple[Value, ...]
    ) -> tuple[ExampleCase, tuple[str, ...]]:
        """Return the case in the new version's words, and its facts in the old one's."""
        (old, new), atom = self._versions, topic.atom(subject)
        case = counterexample.case(new, f"the change to {counterexample.name(new, atom)}", new.query(atom))
        return case, counterexample.facts(old)


def _uncompared(subject: str, form: str, edits: Iterable[Edit]) -> Iterator[SolverCheck]:
    """Yield an unsettled check for each edit of a form on which the solver does not compare the versions."""
    for edit in edits:
        detail = f"not analysed: the versions differ in {form}. {edit}".removesuffix(".")
        yield SolverCheck("equivalence", subject, edit.line, "not analysed", detail)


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
