"""What must be reasoned about a logged run, beyond what `audit` reads back of it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from policy_studio.audit.log import Log
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST, Evidence, SiteName, names_in
from policy_studio.logic.rules import Rulebook
from policy_studio.reasoner.sites import sites_of_question
from policy_studio.reasoner.stratification import Plan


class LoggedProof(NamedTuple):
    """A logged decision's certificate, with the entries of the evidence that it uses."""

    certificate: Json
    entries: list[Json]  # They are as a receipt holds them.
    problem: str | None  # It is None if the step checker has passed the certificate, with the logged answer.


class LoggedRuns(StoredRuns):
    """A log's runs, each with the plan of its policy."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.plan = cache(self._make_plan)
        self.kind_of_site = cache(self._find_kind_of_site)

    def _make_plan(self, position: int) -> Plan:
        return Plan(self.policy(position).book)

    def certificate(
        self, decision: DecisionEntry, records: list[Json], selections: list[Json], steps: list[Json], conclusion: Json
    ) -> Json:
        """Return the certificate that claims the decision's logged answer, on this evidence and these steps."""
        run = self.start(decision.run)
        scope = {"given": list(run["given"]), "complete": list(run["complete"])}
        return {
            "format": run["format"],
            "policy": self.encoded_policy(decision.run),
            "question": decision.question,
            "answer": decision.answer,
            "as_of": run["as_of"],
            "evidence": scope | {"records": records, "selections": selections},
            "steps": steps,
            "conclusion": conclusion,
        }

    def _find_kind_of_site(self, position: int, name: SiteName) -> str:
        """Return the kind of record over which a site of this run ranges."""
        owner, _ = name
        if isinstance(owner, int):
            sites = self.plan(position).sites
        else:
            sites = sites_of_question(self.policy(position).question(owner))
        return {site.name: site.variable.kind for site in sites.values()}[name]


def step_applies(step: Json, rules: frozenset[int], book: Rulebook) -> bool:
    """Return True if a step of a certificate applies one of the rules with these numbers.

    A closing step names the values that it computes, and not their rules, so each rule for those counts.
    """
    if any(part.get("rule") in rules for part in (step, *step.get("statements", ()))):
        return True
    computed = {predicate for predicate, *_ in step.get("through", ())}
    return bool(computed) and any(rule.number in rules and rule.predicate in computed for rule in book.rules)


def named_but_absent(book: Rulebook, evidence: Evidence) -> set[tuple[str, str]]:
    """Return the records that the policy or a fact names, and that the table of their kind lacks."""
    named = {(kind, name) for kind, names in {**book.names, DAY_LIST: book.days}.items() for name in names}
    for kind, records in evidence.records.items():
        if kind == DAY_LIST:
            continue
        facts = (fact for record in records.values() for fact in record.facts)
        named.update(pair for fact in facts for pair in names_in(fact, book.predicates.get(fact.predicate)))
    return {(kind, name) for kind, name in named if kind in evidence.records and name not in evidence.records[kind]}
