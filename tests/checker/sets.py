"""Putting a run to the set checker, as the log would hold it."""

from itertools import product

from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import RecordPacker
from policy_studio.checker.batch.frames.columns import Column
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS
from policy_studio.checker.batch.joins import binders, index, segments, selector
from policy_studio.checker.batch.rules import conclusions
from policy_studio.checker.batch.set_checker import SetChecker
from policy_studio.checker.receipts.selections import flattened
from policy_studio.logic.json_codec import encode_query, encode_scope
from policy_studio.logic.rules import Question


class LoggedRun:
    def __init__(self, run):
        self.run, session = run, run.session
        self.policy = session.encoded_policy
        packer = RecordPacker(session.evidence, self.policy, ())
        self.entries = [loads(payload) for table in packer.tables.values() for payload in packer.packed(table)]
        self.event = {"as_of": session.encoded_now, **encode_scope(session.evidence), **packer.layout}

    def checker(self, **options):
        return SetChecker(self.policy, self.event, self.entries, **options)

    def checker_without(self, name, selections):
        """After the record is erased, with the selections that list it."""
        left = {
            (site, key): members
            for (site, key), members in self.members_in(selections).items()
            if name not in ([members] if isinstance(members, str) else members)
        }
        entries = [entry for entry in self.entries if entry[2] != name]
        return SetChecker(self.policy, self.event, entries, lambda *selection: left.get(selection))

    def ask(self, checker, question):
        (answer,) = checker.answers(encode_query(self.run.parse(question)), question_text=question)
        return answer

    def decide(self, checker, outcome):
        """By name, the answers of an outcome about one record."""
        kind = outcome.variables[0].kind
        names = [name for _, own, name, *_ in self.entries if own == kind]
        return dict(zip(names, checker.answers(encode_query(Question("", outcome.query)), kind, names), strict=True))

    @staticmethod
    def members_in(selections):
        """Each selection's witness, or its list of names."""
        members, parts = selections
        return {name: it if isinstance(it, str) else flattened(it, parts.get) for name, it in members.items()}


def take_short_cuts_early(monkeypatch, seed):
    """The cases have few records and few rules, so each seed lowers some of the thresholds."""
    monkeypatch.setattr(selector, "FEW_CANDIDATES", 8 if seed % 4 == 0 else 0)
    monkeypatch.setattr(selector, "_FIRST_TRIES", 1 + seed % 3)
    for module in (selector, binders):
        monkeypatch.setattr(module, "PAIRS_PER_BATCH", 1000 if seed % 3 else 2)
    monkeypatch.setattr(segments, "SMALLEST_BLOCK", 32 if seed % 5 == 0 else 1 + seed % 2)
    monkeypatch.setitem(index._MOST_GAPS, HOLDS, 1 + 7 * (seed % 2))
    monkeypatch.setattr(conclusions, "_MANY_RULES", 24 if seed % 7 < 3 else 0)


def require_exact_members(monkeypatch):
    """Each selection that is found is compared with the settled part's truth for every record of the kind."""
    find = selector.Selector._members

    def find_and_compare(self, frame, logged):
        found, names = find(self, frame, logged), self.table.names
        pairs = list(product(range(frame.size), range(len(names))))
        bound = frame.take([owner for owner, _ in pairs])
        bound = bound.binding(self.site.variable.name, Column.unshared([names[row] for _, row in pairs]))
        truths = dict(zip(pairs, self._evaluator.all_hold(self.site.settled, bound), strict=True))
        for owner, own in enumerate(found):
            members = [row for row in range(len(names)) if truths[owner, row] != FAILS]
            holding = [row for row in members if truths[owner, row] == HOLDS == self.table.existence[row]]
            assert sorted(segments.rows_of(own)) == (holding[:1] if holding and self.site.takes_witness else members)
        return found

    monkeypatch.setattr(selector.Selector, "_members", find_and_compare)
