"""Putting a run to the set checker, as the log would hold it."""

from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import RecordPacker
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
