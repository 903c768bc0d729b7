"""Finding decisions, and drawing a sample of them."""

from __future__ import annotations

import hashlib
import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from policy_studio.audit.history import History
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import DecisionListing, DecisionRow, Filter
from policy_studio.audit.standing import Standings
from policy_studio.audit.stored.runs import DayListsBehind, StoredRuns
from policy_studio.audit.stored.steps import Address
from policy_studio.audit.versions import versions_starting
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.answers import answer_text
from policy_studio.logic.errors import InputError
from policy_studio.logic.graphs import premises_first
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Rule


def page(
    log: Log, where: Filter, offset: int, limit: int | None, newest_first: bool, day_lists_behind: DayListsBehind
) -> DecisionListing:
    """Return at most `limit` of the decisions that meet the filter, from `offset` on, and how many meet it in all."""
    ids = range(1, log.decision_count + 1) if where == Filter() else list(_matching(log, where, day_lists_behind))
    chosen = (ids[::-1] if newest_first else ids)[offset:][:limit]
    return DecisionListing(_rows(log, chosen), len(ids))


def sample(log: Log, where: Filter, size: int, seed: str, day_lists_behind: DayListsBehind) -> DecisionListing:
    """Return the decisions whose SHA-256 of "SEED:ID" is least, which an auditor can work out with any tool."""
    ids = list(_matching(log, where, day_lists_behind))
    prefix = seed.encode(errors="surrogateescape")
    drawn = heapq.nsmallest(size, ids, key=lambda number: hashlib.sha256(b"%s:%d" % (prefix, number)).digest())
    return DecisionListing(_rows(log, sorted(drawn)), len(ids))


def _rows(log: Log, ids: Iterable[int]) -> tuple[DecisionRow, ...]:
    return tuple(History(log).rows(map(log.decision, ids)))


def _matching(log: Log, where: Filter, day_lists_behind: DayListsBehind) -> Iterator[int]:
    """Yield the ids of the decisions that meet the filter."""
    history, runs = History(log), StoredRuns(log)
    searches = []
    if where.rule:
        searches.append(_rule_search(log, runs, where.rule))
    if where.evidence:
        searches.append(_evidence_search(log, runs, where.evidence, day_lists_behind))
    fitting_runs = _runs_that_meet(log, history, where)
    leaves = log.decisions()
    if where.overridden or where.second_look:
        leaves = map(log.decision, sorted(entry.id for case in history.standings.overridden_cases() for entry in case))
    for leaf in leaves:
        if not leaf.payload or (entry := leaf.as_decision).run not in fitting_runs:
            continue
        if _meets(log, history.standings, entry, where) and all(found(leaf) for found in searches):
            yield entry.id


def _runs_that_meet(log: Log, history: History, where: Filter) -> set[int]:
    """Return the positions of the runs that meet the filter's conditions on the version, the actor and the run."""
    versions = versions_starting(log, where.policy.lower())
    return {
        position
        for position, run in history.runs.items()
        if run.policy.sha256 in versions
        and where.actor.casefold() in ("", run.by.actor.casefold())
        and where.run in (0, run.number)
    }


def _meets(log: Log, standings: Standings, entry: DecisionEntry, where: Filter) -> bool:
    """Return True if the decision meets the filter's conditions on its time, words, records and overrides."""
    answer = answer_text(entry.answer)
    if not (
        (where.since is None or entry.time[:10] >= where.since.isoformat())
        and (where.until is None or entry.time[:10] <= where.until.isoformat())
        and where.answer.casefold() in ("", answer.casefold())
        and (not where.record or any(name.casefold() == where.record.casefold() for _, name in entry.about))
    ):
        return False
    if not (where.text or where.overridden or where.second_look):
        return True
    ruling = standings.quick_ruling(entry)
    carried_over = [ruling.override] if ruling.override else []
    positions = standings.cases.overrides.get(entry.id) or carried_over
    overrides = [log.events["override"][position] for position in positions]
    texts = [entry.question, answer]
    for override in overrides:
        texts += [answer_text(override["answer"]), override["reason"]]
    return (
        any(where.text.casefold() in text.casefold() for text in texts)
        and (not where.overridden or bool(overrides))
        and (not where.second_look or (ruling.lapsed is not None and standings.of(entry).decision == entry.id))
    )


def _rule_search(log: Log, runs: StoredRuns, rule: str) -> Callable[[Leaf], bool]:
    """Return a test of whether a decision's proof applies the rule with this label, or on this line."""
    label = rule.strip().removeprefix("[").removesuffix("]").casefold()
    line = int(label) if label.isdecimal() and len(label) < 10 else 0
    wanted: dict[int, set[int]] = {}  # by run, the numbers of the rules that are meant
    predicates: dict[int, set[str]] = {}  # and what those conclude
    for position in log.events["run"]:
        meant = [candidate for candidate in runs.policy(position).book.rules if _is_meant(candidate, label, line)]
        wanted[position] = {candidate.number for candidate in meant}
        predicates[position] = {candidate.predicate for candidate in meant}
    if not any(wanted.values()):
        raise InputError(f"No policy that was run in {log.path} has a rule with the label, or on the line, “{rule}”.")
    applies: dict[Address, bool] = {}

    def found(leaf: Leaf) -> bool:
        entry = leaf.as_decision
        if not wanted[entry.run]:
            return False
        if entry.has_working:
            _, *lines = entry.proof
            fired = (rules if isinstance(rules, list) else [rules] for rules in lines)
            return not all(map(wanted[entry.run].isdisjoint, fired))
        proofs = runs.proofs(entry.run)
        conclusion = proofs.conclusion_of(entry.proof)
        for address in premises_first([conclusion], proofs.uses, applies):
            own = _applies(proofs.stored_step(address), wanted[entry.run], predicates[entry.run])
            applies[address] = own or any(applies[used] for used in proofs.uses(address))
        return applies[conclusion]

    return found


def _is_meant(rule: Rule, label: str, line: int) -> bool:
    """Return True if the rule has this label or is on this line. A table's first line stands for all its rows."""
    origin = rule.origin
    lines = (origin.line, rule.row_line) if rule.row_line else range(origin.line, origin.last_line + 1)
    return line in lines or (bool(label) and origin.label.casefold() == label)


def _applies(step: Json, rules: set[int], predicates: set[str]) -> bool:
    """Return True if the step applies one of the rules, which conclude these predicates.

    A closing step names the values that it computes, and not their rules, so each rule for those counts.
    """
    named = (part.get("rule") for part in (step, *step.get("statements", ())))
    return not rules.isdisjoint(named) or any(predicate in predicates for predicate, *_ in step.get("through", ()))


def _evidence_search(log: Log, runs: StoredRuns, name: str, day_lists_behind: DayListsBehind) -> Callable[[Leaf], bool]:
    """Return a test of whether a decision's proof uses a record of this name."""
    is_named = cache(lambda position: log.leaf(position, "record").record_name.casefold() == name.casefold())
    rests_on: dict[int, bool] = {}

    def found(leaf: Leaf) -> bool:
        entry = leaf.as_decision
        if entry.has_working:
            if any(is_named(day_list.position) for day_list in runs.day_lists(entry.run)):
                return any(is_named(day_list.position) for day_list in day_lists_behind(entry))
            if entry.proof[0] is not None and not entry.about:  # The outcome itself names the record.
                return bool(is_named(entry.proof[0]))
            return any(own.casefold() == name.casefold() for _, own in entry.about)
        proofs = runs.proofs(entry.run)
        for position in proofs.new_blocks(entry.proof, rests_on):
            block = proofs.block(position)
            rests_on[position] = any(map(is_named, block.records)) or any(rests_on[used] for used in block.blocks)
        return rests_on[entry.proof]

    return found
