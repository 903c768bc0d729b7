"""Finding what a run that stores no proofs must lose with some records, by blanking them and deciding it again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from policy_studio.audit.erased_record import ErasedRecords
from policy_studio.audit.erasure import blank
from policy_studio.audit.log import Leaf, Log
from policy_studio.checker.batch.asked import differences
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import SiteName
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.on_demand.run_proofs import RunProofs
from policy_studio.runs.verify.set_audit import check_sets


class RunTrial:
    """Blanks all that the run at one position loses. The erased records are blank already, and the caller undoes it."""

    def __init__(self, log: Log, position: int, erased: ErasedRecords) -> None:
        self._log, self._position, self._runs = log, position, LoggedRuns(log)
        self._run = self._runs.start(position)
        self.doomed: list[Leaf] = []
        self.witnesses: dict[tuple[SiteName, str], str] = {}  # They take the place of those that are lost.
        self._selections = {leaf.position: leaf for leaf in log.live("selection") if leaf.data[1] == position}
        self._parts = {leaf.data[2]: leaf for leaf in log.live("part") if leaf.data[1] == position}
        self._doom(leaf for leaf, decision in self._decisions() if erased.any_among(decision.about, position))
        # A record that only the policy names has no entry, and stays in the rules and in their selections.
        if any(in_ranges(record, self._run["records"]) for record in erased.leaves):
            self._doom_selections_listing(erased.named_in(position))
        if self._run["proofs"] == "sets":
            self._decide_in_sets()
        else:
            self._decide_in_steps()
        self._doom_unused_parts()

    def _decisions(self) -> list[tuple[Leaf, DecisionEntry]]:
        entries = ((leaf, leaf.as_decision) for leaf in self._log.live("decision"))
        return [(leaf, decision) for leaf, decision in entries if decision.run == self._position]

    def _doom(self, leaves: Iterable[Leaf]) -> None:
        leaves = list(leaves)
        blank(self._log, leaves)
        self.doomed += leaves
        for leaf in leaves:
            self._selections.pop(leaf.position, None)

    def _doom_selections_listing(self, records: set[tuple[str, str]]) -> None:
        names = {name for _, name in records}

        def erased_among(members: Any) -> set[str]:
            listed = [members] if isinstance(members, str) else members
            found = names.intersection(item for item in listed if isinstance(item, str))
            return found.union(*map(erased_in_part, _digests_in(listed)))

        @cache
        def erased_in_part(digest: str) -> set[str]:
            return erased_among(self._parts[digest].data[-1])

        def lists_one(leaf: Leaf) -> bool:
            _, _, site, key, members = leaf.data
            if not (found := erased_among(members)):
                return False
            kind = key["kind"] if site is None else self._runs.kind_of_site(self._position, (site[0], site[1]))
            return any((kind, name) in records for name in found)

        self._doom(filter(lists_one, self._selections.values()))

    def _decide_in_sets(self) -> None:
        """Keep the selections that the set checker still asks, and the decisions that it or a proof still confirms.

        The loss of a selection or of a question can leave further ones unasked, so this repeats until none is lost.
        """
        log, position = self._log, self._position
        while True:
            proofs = RunProofs(log, self._runs, position, self.witnesses)
            audit = check_sets(log, self._runs, position, proofs.lemma)
            missing, surplus, wrong = differences(audit.asked, audit.logged)
            successors = ((key, audit.asked.members[key]) for key in (*missing, *wrong))
            witnesses = {key: name for key, name in successors if isinstance(name, str)}
            if surplus or wrong or witnesses != self.witnesses:
                self._doom(self._selection(*key) for key in (*surplus, *wrong))
                self.witnesses = witnesses
            elif not self._doom_unprovable(audit.unexamined, proofs) or not self._asks_by_its_decisions():
                return

    def _asks_by_its_decisions(self) -> bool:
        """Return True if it is the decisions that are left which say what the run asks."""
        outcomes = self._runs.policy(self._position).book.outcomes
        return bool(self._run.get("asked")) or any(outcome.is_chosen for outcome in outcomes)

    def _selection(self, site: SiteName, key_text: str) -> Leaf:
        leaf = self._log.find_selection(self._position, site, key_text)
        assert leaf is not None, "The run has been verified, so its index finds each of its selections."
        return leaf

    def _decide_in_steps(self) -> None:
        """Keep the decisions that can still be proved, the selections that they cite, and the lists of whole kinds."""
        proofs = RunProofs(self._log, self._runs, self._position)
        self._doom_unprovable([decision for _, decision in self._decisions()], proofs)
        cited = proofs.cited_entries(decision for _, decision in self._decisions())
        self._doom(leaf for at, leaf in self._selections.items() if at not in cited and leaf.data[3]["where"])

    def _doom_unprovable(self, decisions: Sequence[DecisionEntry], proofs: RunProofs) -> bool:
        """Doom those of the decisions that cannot be proved from what is left. Return True if there were any."""
        policy = self._runs.policy(self._position)
        lost = [it.id for it in decisions if proofs.problem_with(it, policy.question(it.question))]
        self._doom(map(self._log.decision, lost))
        return bool(lost)

    def _doom_unused_parts(self) -> None:
        inner = {digest: _digests_in(leaf.data[-1]) for digest, leaf in self._parts.items()}
        cited = (digest for leaf in self._selections.values() for digest in _digests_in(leaf.data[-1]))
        used = reachable(cited, inner)
        self._doom(leaf for digest, leaf in self._parts.items() if digest not in used)


def _digests_in(members: Any) -> list[str]:
    """Return the digests of the parts that a list of members cites directly. A witness cites none."""
    return [] if isinstance(members, str) else [item["part"] for item in members if not isinstance(item, str)]
