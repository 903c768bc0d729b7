"""Checking and replaying the decisions of runs that were split by rows. A page may go to another machine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from policy_studio.audit.database import UNREADABLE, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import dumps
from policy_studio.audit.stored.partitions import stored_pages
from policy_studio.audit.stored.runs import StoredRuns, has_workings, written_evidence
from policy_studio.audit.stored.steps import StoredProofs
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import encode_query
from policy_studio.logic.rules import Outcome, Question
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.reasoner.relational.partitioning import has_lines, splits
from policy_studio.runs import partition
from policy_studio.runs.questions import named_in
from policy_studio.runs.verify.partition_audit import AuditedPage, LoggedPage, PageAudit, Part
from policy_studio.runs.verify.rechecking import RunRecheck


def logged_pages(log: Log, ids: Sequence[int] | None, *, checks_proofs: bool) -> Iterator[LoggedPage]:
    """The log must have been found untampered, as the entries are not hashed again."""
    runs = StoredRuns(log)
    outcomes = max((len(run["lines"]) for run in log.events["run"].values() if run.get("lines")), default=1)
    for stored in stored_pages(log, runs, ids, partition.most_traced_decisions(outcomes), partition.PAGE_PROOFS):
        run, days = runs.start(stored.run), runs.day_lists(stored.run)
        text, entries = log.policy_text(run["policy"]), dumps([day_list.data for day_list in days])
        yield LoggedPage(partition.RunSetting(text, run, entries, [it.position for it in days]), stored, checks_proofs)


def audited_page(page: LoggedPage) -> AuditedPage:
    audit = _WorkingsAudit(page) if has_workings(page.setting.run) else _StepsAudit(page)
    try:
        with collector_paused():
            audit.run()
    except Rejected as rejection:
        audit.found.problem = f"{audit.place}: its proof is not valid. {rejection}"
    except InputError as error:
        audit.found.problem = f"{audit.place}: it cannot be decided again. {error}"
    except UNREADABLE as error:
        audit.found.problem = f"{audit.place}: {malformed(error)}."
    return audit.found


class _WorkingsAudit(PageAudit):
    def subjects(self, decisions: list[Any]) -> list[Any]:
        return [entry[6][0] for entry in decisions]

    def takes(self, outcome: Outcome) -> bool:
        return has_lines(self.reasoner.plan, outcome)

    def audit(self, part: Part, groups: dict[int, list[int]]) -> None:
        reasoner, sheet = self.reasoner, self.reasoner.worksheet(part.table)
        claims, ids, every = [], [], range(len(part.table))
        for at, places in groups.items():
            outcome = reasoner.outcomes[at].outcome
            entries, rows = self.compared(part, at, places, sheet.answer_texts(outcome.query))
            numbers, recorded, workings = (list(map(itemgetter(item), entries)) for item in (1, 5, 6))
            _, *lines = zip(*workings, strict=True)
            claims.append((*reasoner.trace_layout(outcome), every if rows == list(every) else rows, lines, recorded))
            ids.append(numbers)
            self.found.steps += len(lines) * len(entries)
        if self.page.checks_proofs and (fault := reasoner.check_traces(part.records, claims)):
            self.place = f"Decision {ids[fault.claim][fault.place]}"
            raise Rejected(fault.problem)


class _StepsAudit(PageAudit):
    """The checker is handed the page's records and no selection, so no step that needs another record can pass."""

    def subjects(self, decisions: list[Any]) -> list[Any]:
        cited = zip(self.records, self.page.stored.positions, strict=True)
        positions, found = {(entry[1], entry[2]): position for entry, position in cited}, []
        for entry in decisions:
            self.place = f"Decision {entry[1]}"
            require(type(entry[6]) is int, "It is not in steps.")
            about = entry[8] or named_in(self.reasoner.policy.question(entry[4]))
            found.append(positions.get((about[0][0], about[0][1])) if about else None)
        return found

    def takes(self, outcome: Outcome) -> bool:
        return splits(self.reasoner.plan, outcome)

    def audit(self, part: Part, groups: dict[int, list[int]]) -> None:
        session, claims = self.reasoner.session(part.table), []
        for at, places in groups.items():
            asked = self.reasoner.outcomes[at]
            entries, rows = self.compared(part, at, places, texts_of(partition.answers_for(part.table, session, asked)))
            pairs = zip(entries, map(part.table.names.__getitem__, rows), strict=True)
            claims += [(DecisionEntry(*entry[1:]), asked.query_about(entry[8]), name) for entry, name in pairs]
        if self.page.checks_proofs:
            run, stored = self.page.setting.run, self.page.stored
            given = part.records if part.table.kind in run["given"] else []
            evidence = written_evidence([*given, *self.reasoner.day_lists], run)
            checker = RunChecker(self.reasoner.encoded, evidence, run["as_of"], whole=False)
            proofs = StoredProofs(self._block_at, stored.phrases)
            recheck, positions = RunRecheck(checker, run, proofs), self.found.records.get(part.table.kind, {})
            for decision, query, name in sorted(claims, key=lambda claim: claim[0].id):
                self.place = f"Decision {decision.id}"
                recheck.accept(decision, encode_query(Question("", query)))
                # Else it could not be replayed without the others of its page.
                cited = (at for block in proofs.new_blocks(decision.proof, ()) for at in proofs.block(block).records)
                require(not given or positions[name] in cited, "It cites no record.")
            self.found.steps += checker.valid_steps

    def _block_at(self, position: int) -> bytes:
        blocks = self.page.stored.blocks
        require(position in blocks, f"Entry {position} is needed as “steps”, but it is blank or something else.")
        return blocks[position]
