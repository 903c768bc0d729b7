"""Find the fully known cases in which an outcome or a value has no answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, Final

from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.results import PolicyFault, SolverCheck
from policy_studio.analysis.searching import Goal, Searcher, SearchResult
from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, negated
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Topic
from policy_studio.explain.missing_facts import unknown_reasons
from policy_studio.language.literals import value_text
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Origin, Rule, What
from policy_studio.logic.terms import Constant, Read, free_variables, substituted, walk
from policy_studio.logic.values import Value
from policy_studio.reasoner.proof.missing_facts import UnknownCause

_MOST_FIGURES: Final = 6


class GapCheck:
    """The check for gaps.

    Ask about each predicate after those that it reads, so that a gap is reported where it opens and not again.
    """

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._version = searcher.versions[0]
        self._gapped: set[str] = set()

    def find(self, topic: Topic) -> tuple[list[PolicyFault], SolverCheck]:
        """Return the gaps in the topic, and how far the search reached."""
        earlier = self._gapped & self._version.cone([topic.key]) - {topic.key}

        def inherited(encoding: SmtEncoding) -> Formula:
            """Return the formula that says that an atom whose gap was already reported is Unknown."""
            unknowns = []
            for (key, *_), (arguments, verdict) in encoding.verdicts.items():
                if key in earlier:
                    exists = encoding.world.exists(encoding.plan.predicates[str(key)].argument_kinds, arguments)
                    unknowns.append(all_of(exists, verdict.unknown))
            return any_of(*unknowns)

        result, findings = self._search(topic, lambda *_: True, wants_case=False), []
        if result.status == "found":
            uncovered = self._search(topic, lambda _, verdict: verdict.every_rule_fails)
            other = self._search(
                topic, lambda encoding, verdict: negated(any_of(verdict.every_rule_fails, inherited(encoding)))
            )
            findings = [each.found for each in (uncovered, other) if each.found]
            findings = findings if self._version.book.predicates[topic.key].type else findings[:1]
            if findings:
                self._gapped.add(topic.key)
            elif earlier:
                result = SearchResult("found", f"it follows from the gap in {listed(sorted(earlier), 'or')}")
            else:
                result = other if other.status == "not analysed" else uncovered
        return findings, result.check("gap", topic.name(self._version.book), self._version.line_of(topic.key))

    def _search(
        self, topic: Topic, cause: Callable[[SmtEncoding, SymbolicVerdict], Formula], *, wants_case: bool = True
    ) -> SearchResult[PolicyFault]:
        def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
            asked, verdict = encodings[0].asked(topic, subject)
            yield all_of(asked, verdict.unknown, cause(encodings[0], verdict))

        def confirm(counterexample: Counterexample, subject: tuple[Value, ...], _: Any) -> PolicyFault | None:
            in_scope = counterexample.is_in_scope(self._version, topic, subject)
            return self._finding(counterexample, topic.atom(subject)) if in_scope else None

        return self._searcher.search(Goal(topic.predicates, topic.kinds, probes, confirm, wants_case))

    def _finding(self, counterexample: Counterexample, atom: Atom) -> PolicyFault | None:
        """Return the finding, or None if the reasoner has an answer in the case."""
        version = self._version
        if counterexample.answer(version, query := version.query(atom)).kind != "Unknown":
            return None
        causes = counterexample.causes_of_unknown(version, query)
        name = counterexample.name(version, atom)
        rules = version.rules(atom[0])
        sources: list[Rule | Origin] = [*rules, *(rule.origin for rule in rules)]
        if causes and (causes[0].cause, causes[0].atom) == ("gap", atom):
            figures = list(self._figures(counterexample, atom))
            where = f", where {listed(figures, most=_MOST_FIGURES)}" if figures else ""
            message = sentence(f"no {'row' if any(rule.row_line for rule in rules) else 'rule'} settles {name}{where}")
        else:
            message = " ".join(
                [sentence(f"nothing settles {name}"), *unknown_reasons(counterexample.session(version).model, causes)]
            )
            gapped = {each.atom[0] for each in causes if each.atom and each.cause == "gap"}
            sources += [rule.origin for key in gapped for rule in version.rules(key)]
        if others := list(self._outcomes_left_open(counterexample, atom, [*map(_cause, causes)])):
            message += f" That leaves {listed(others, most=4)} Unknown."
        sources = sources or [outcome.origin for outcome in version.book.outcomes if Topic.of(outcome).key == atom[0]]
        sources = sources or [at for fact, at in version.book.fact_origins.items() if fact.predicate == atom[0]]
        case = counterexample.case(version, f"nothing settles {name}", query)
        return PolicyFault("gap", message, version.sentences(sources), case, "Unknown")

    def _figures(self, counterexample: Counterexample, atom: Atom) -> Iterator[str]:
        """Yield, in words, the values that the atom's rules look at."""
        version, reads = self._version, dict[Read, None]()
        for rule in version.rules(atom[0]):
            places = version.asked(atom).arguments
            known = {
                place: value
                for place, value in zip(rule.arguments, places, strict=True)
                if not isinstance(place, Constant)
            }
            parts = walk(substituted(rule.condition, known))
            reads |= {part: None for part in parts if isinstance(part, Read) and not free_variables(part)}
        english = counterexample.english(version)
        for read in reads:
            if read.predicate in version.helpers:
                continue
            if (answer := counterexample.answer(version, What(read))).kind == "value":
                yield f"{english.expression(read)} is {value_text(answer.value, english.type_of(read))}"

    def _outcomes_left_open(self, counterexample: Counterexample, gap: Atom, causes: Sequence[object]) -> Iterator[str]:
        """Yield the names of the other outcomes that are Unknown in this case for one of the same causes."""
        version = self._version
        for topic in map(Topic.of, version.book.outcomes):
            if topic.key != gap[0] and gap[0] in version.cone([topic.key]):
                for subject in product(*(counterexample.records.get(kind, ()) for kind in topic.kinds)):
                    if not counterexample.is_in_scope(version, topic, subject):
                        continue
                    query = version.query(atom := topic.atom(subject))
                    if set(causes) & set(map(_cause, counterexample.causes_of_unknown(version, query))):
                        yield counterexample.name(version, atom)


def _cause(cause: UnknownCause) -> object:
    """Return what identifies a cause across questions: its atom, its calculation or its kind of record."""
    return cause.atom or (cause.node and cause.node.term) or cause.kind
