"""Whether a run's counts of rows are those of its records, and whether it planned every decision that they call for.

The audit of the decisions shows that each is one of those called for and that none is repeated, and the log's own rules
show that a finished run made as many as it planned. Together with this, a finished run skipped nothing.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, product
from typing import Any, Final

from policy_studio.audit.log import Log
from policy_studio.audit.stored.partitions import stored_records
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.checker.receipts.entries import in_ranges
from policy_studio.language.inflection import counted
from policy_studio.language.printer import listed
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.rules import Outcome, Question, Which
from policy_studio.logic.terms import ALWAYS, predicates_in
from policy_studio.reasoner.session import Session
from policy_studio.runs.questions import outcome_name

_MOST_NAMED: Final = 5

Table = tuple[str, str]  # a table's label, and what it holds: a kind, a relation's predicate or a list of days


class RunAccounts:
    def __init__(self, log: Log, runs: StoredRuns, position: int) -> None:
        """Read the run's records once, and count them by table."""
        self._log, self._position = log, position
        self._run, self._book = runs.start(position), runs.policy(position).book
        end = next((end for end in log.events["run end"].values() if end["run"] == position), None)
        # A run counts its rows at its end, and a program may hand it records that come from no file.
        self._counts_rows = bool(end and (end["tables"] or self._run["files"]))
        self._claimed_accepted, self._claimed_refused = Counter[Table](), Counter[Table]()
        for label, holds, _, accepted, refused in end["tables"] if end else ():
            self._claimed_accepted[label, holds] += accepted
            self._claimed_refused[label, holds] += refused
        self._own_files = {label for label, _ in (*self._run["files"], *self._claimed_accepted)}
        self._due: dict[str, list[str]] = defaultdict(list)  # by kind, the records that are to be decided
        self._accepted: Counter[Table] = Counter()
        self._refused: Counter[Table] = Counter()
        self._pairs: Counter[Table] = Counter()  # rows of relations and of lists of days, which are facts
        self._typed: set[str] = set()  # predicates of which a fact was typed
        self._erased = 0  # of its own records
        self._lost_records = False  # any was erased, be it its own or an earlier run's
        self._falsely_earlier = False
        earlier = self._run.get("earlier", ())
        for at, entry in stored_records(log, self._run):
            self._count(entry, is_earlier=bool(earlier) and in_ranges(at, earlier))

    def _count(self, entry: Any, *, is_earlier: bool) -> None:
        if entry is None:
            self._erased += not is_earlier
            self._lost_records = True
            return
        kind, name, further = entry[1], entry[2], entry[6] if len(entry) > 6 else {}
        label, unit = ("", "") if entry[3] is None else self._run["sources"][entry[3]]
        for fact in further.get("facts", ()):
            fact_label, fact_unit, _ = fact.get("source", (label, unit, 0))
            predicate = name if kind == DAY_LIST else fact["statement"][0]
            self._pairs[fact_label, predicate] += fact_unit == "row"
            if fact_unit == "typed":
                self._typed.add(predicate)
        if is_earlier:
            self._falsely_earlier |= label in self._own_files
            return
        if not further.get("refused"):
            self._due[kind].append(name)
        if unit == "row" and kind != DAY_LIST:
            (self._refused if further.get("refused") else self._accepted)[label, kind] += 1

    def row_faults(self) -> Iterator[str]:
        """Compare the rows that the run says it read with the records and facts that it holds."""
        reads_earlier = self._run.get("earlier_choice") == "use" and self._position > min(self._log.events["run"])
        if self._falsely_earlier or (self._run.get("earlier") and not reads_earlier):
            yield "it passes records off as those of an earlier run."
        if not self._counts_rows:
            return
        erased = self._erased  # those that no table has yet been taken to account for
        for table in dict.fromkeys([*self._claimed_accepted, *self._accepted, *self._refused]):
            (label, holds), accepted, refused = table, self._claimed_accepted[table], self._claimed_refused[table]
            if reads_earlier and label not in self._own_files:
                continue
            if holds in self._book.kinds:
                held = self._accepted[table]
                most = held + erased
                erased = max(0, erased - max(0, accepted - held))
                unrecorded = refused - self._refused[table]
                if unrecorded < 0 or (unrecorded and unrecorded > self._erased + self._most_unnamed_rows(label)):
                    yield f"it counts {counted(refused, 'refused row')} in {label}, but holds {self._refused[table]:,}."
            else:
                held = self._pairs[table]
                # An erased record takes any number of pairs with it, and a typed pair replaces every row that gave it.
                may_lack = holds in self._typed or (self._lost_records and holds not in self._due[DAY_LIST])
                most = accepted if may_lack else held
            if not held <= accepted <= most:
                yield f"it counts {counted(accepted, 'accepted row')} in {label}, but holds {held:,}."

    def _most_unnamed_rows(self, label: str) -> int:
        """Return how many of a table's refused rows may have left no record. Each left a message, perhaps erased."""
        leaves = self._log.between(self._position, self._log.checkpoint_over(self._position)["size"])
        messages = (leaf.data[2] if leaf.payload else None for leaf in leaves if leaf.kind == "message")
        return sum(it is None or (it["severity"], it["file"], it["records"]) == ("error", label, []) for it in messages)

    def subjects(self, outcome: Outcome, session: Session | None) -> list[Collection[str]]:
        """Return, for each of the outcome's variables, the records that it is to be decided for.

        A whole run gives its session, since in plain sentences a condition picks the records.
        """
        given = self._run["given"]
        places = [
            self._due[it.kind] if it.kind in given else self._book.names.get(it.kind, ()) for it in outcome.variables
        ]
        if session and places and outcome.among != ALWAYS and not self._picked_by_erased_facts(outcome):
            picked = set(session.answer(Question("", Which(outcome.variables[0], outcome.among))).names)
            places[0] = [name for name in places[0] if name in picked]
        return list(places)

    def _picked_by_erased_facts(self, outcome: Outcome) -> bool:
        """Return True if rules pick the outcome's records, and may have read a record that is now erased."""
        concluded = {rule.predicate for rule in self._book.rules}
        return self._lost_records and not concluded.isdisjoint(predicates_in(outcome.among))

    def plan_faults(self, session: Session | None) -> Iterator[str]:
        """Compare the number of decisions that a run of outcomes planned with the number that its records call for."""
        subjects = [
            (it, self.subjects(it, session)) for it in self._book.outcomes if not self._picked_by_erased_facts(it)
        ]
        erased_rows: Counter[str] = Counter()
        for table, accepted in self._claimed_accepted.items() if self._erased else ():
            erased_rows[table[1]] += max(0, accepted - self._accepted[table])
        least = 0
        for outcome, places in subjects:
            unseen = [erased_rows[it.kind] * (outcome.among == ALWAYS) for it in outcome.variables]
            least += math.prod(len(names) + more for names, more in zip(places, unseen, strict=True))
        planned = self._run["planned"]
        if planned < least or (planned > least and not self._lost_records):
            skipped = list(islice(self._undecided(subjects), _MOST_NAMED)) if planned < least else []
            named = f" It skips {listed(skipped)}{', among others' * (least - planned > _MOST_NAMED)}." * bool(skipped)
            yield f"its records call for {counted(least, 'decision')}, but it planned {planned:,}.{named}"

    def _undecided(self, subjects: Sequence[tuple[Outcome, list[Collection[str]]]]) -> Iterator[str]:
        entries = (leaf.as_decision for leaf in self._log.decisions() if leaf.payload)
        decided = {(it.outcome, *(name for _, name in it.about)) for it in entries if it.run == self._position}
        for outcome, places in subjects:
            heading = outcome_name(self._book, outcome)
            for names in product(*places):
                if (heading, *names) not in decided:
                    yield f"“{heading}” for {listed(list(names))}" if names else f"“{heading}”"
