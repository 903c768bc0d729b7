"""The selections that a run logs: all that a proof of any of its answers may need. The semantics calls them *asked*."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, MutableMapping, Sequence
from typing import NamedTuple, TypeAlias

from policy_studio.checker.batch.frames.columns import Frame, tuples_of
from policy_studio.checker.batch.frames.evaluator import PerTerm
from policy_studio.checker.batch.frames.records import Arguments, is_tabled
from policy_studio.checker.batch.joins.segments import Segment, Segments
from policy_studio.checker.batch.joins.selector import Key, Selector
from policy_studio.checker.batch.rules.model import Model
from policy_studio.checker.batch.rules.walk import Walk
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.sites import SiteName
from policy_studio.checker.kernel.terms import Binder, Predicate, Term
from policy_studio.checker.receipts.selections import flattened, part_digest

# This is a site with the text of a key.
SelectionName: TypeAlias = tuple[SiteName, str]


class Selections(NamedTuple):
    """Selections in the form that the log has. A list of members holds names, and citations of parts."""

    members: MutableMapping[SelectionName, list[Json] | str]  # A witness is a bare name.
    parts: dict[str, list[Json]]  # The key is a part's digest.


class Differences(NamedTuple):
    """How the logged selections differ from those that are asked."""

    missing: list[SelectionName]
    surplus: list[SelectionName]
    wrong: list[SelectionName]


def differences(asked: Selections, logged: Selections) -> Differences:
    """Compare selections as sets of members, so that it does not matter how they were cut into parts."""
    are_cut_alike = all(logged.parts.get(digest) == part for digest, part in asked.parts.items())

    def agree(ours: list[Json] | str, theirs: Json) -> bool:
        if ours == theirs and are_cut_alike:
            return True
        if isinstance(ours, str) or isinstance(theirs, str):
            return bool(ours == theirs)
        names = flattened(theirs, logged.parts.get)
        return names is not None and set(names) == set(flattened(ours, asked.parts.get) or ())

    return Differences(
        missing=[name for name in asked.members if name not in logged.members],
        surplus=[name for name in logged.members if name not in asked.members],
        wrong=[
            it for it, ours in asked.members.items() if it in logged.members and not agree(ours, logged.members[it])
        ],
    )


class Asking(Walk):
    """It finds the keys of which each site is asked."""

    def __init__(self, model: Model, unasked: Mapping[str, Collection[str]]) -> None:
        super().__init__(model)
        self._model, self._unasked = model, unasked
        self.keys: dict[Selector, dict[Key, None]] = defaultdict(dict)
        self._leads_to_site = PerTerm(self._find_site)
        self._tabled: set[Predicate] = set()  # These have been asked of their tables.
        self._untabled: dict[Predicate, set[Arguments]] = defaultdict(set)

    def ask_tables(self) -> None:
        """Ask each tabled predicate that the queries need of all the records of its kind."""
        for predicate in self._model.needed:
            if is_tabled(predicate) and predicate not in self._tabled:
                self._tabled.add(predicate)
                atoms = self._model.table_frame(predicate)
                if left_out := self._unasked.get(predicate.name):
                    names = self._model.records.table(predicate.argument_kinds[0]).names
                    atoms = atoms.only([row for row, name in enumerate(names) if name not in left_out])
                for head in self._model.conclusions(predicate).heads:
                    self.visit_rule(head, atoms)

    def _matters(self, term: Term) -> bool:
        return self._leads_to_site(term)

    def _find_site(self, term: Term) -> bool:
        """Return True if the term ranges over records, or reads an untabled predicate whose rules may lead to one."""
        pending, seen = [term], set()
        for each in pending:  # The list grows as it is walked.
            if isinstance(each, terms.Some) and each.variable.kind != terms.DATE:
                return True
            if isinstance(each, terms.Aggregate) and each.member.kind != terms.DATE:
                return True
            pending += terms.children(each)
            if (
                isinstance(each, terms.Holds | terms.Read)
                and not is_tabled(each.predicate)
                and each.predicate not in seen
            ):
                seen.add(each.predicate)
                for head in self._model.conclusions(each.predicate).heads:
                    outcome = head.rule.outcome
                    pending += [head.condition] if isinstance(outcome, bool) else [head.condition, outcome]
        return False

    def _at_atom(self, term: terms.Holds | terms.Read, frame: Frame) -> None:
        predicate, seen = term.predicate, self._untabled[term.predicate]
        if is_tabled(predicate):
            return
        arguments = dict.fromkeys(tuples_of([self._model.values(it, frame) for it in term.arguments], frame.size))
        if new := self._model.are_atoms(predicate, [own for own in arguments if own not in seen]):
            seen.update(new)
            atoms = self._model.frame_at(predicate, new)
            for head in self._model.conclusions(predicate).heads:
                self.visit_rule(head, atoms)

    def _at_binder(self, variable: Binder, parts: Sequence[Term], frame: Frame) -> None:
        selector = self._model.selector(variable)
        for term in selector.site.key_terms:  # A proof works these out even where there are no members.
            self.visit(term, frame)
        keys = dict.fromkeys(selector.keys(frame).values)
        self.keys[selector] |= keys
        # What speaks of the member alone is asked once of each, however many selections have it.
        own = [it for it in parts if self._matters(it) and self._model.free_variables(it) <= {variable.name}]
        if own:
            pieces = {piece for key in keys for segment in selector.found[key] or () for piece in segment.pieces()}
            rows = sorted({row for piece in pieces for row in piece.rows})
            members = Frame(len(rows), {variable.name: selector.table.names_at(rows)})
            for chosen in (members, *(it.frame for it in self._model.anonymous(variable, Frame(1, {})))):
                for part in own:
                    self.visit(part, chosen)
        super()._at_binder(variable, [part for part in parts if not any(part is it for it in own)], frame)

    def ask_which(self, variable: Binder, condition: terms.Condition, frame: Frame) -> None:
        self._at_binder(variable, list(terms.conjuncts(condition)), frame)

    def examined(self) -> Iterator[tuple[SelectionName, Selector, Segments]]:
        """Yield each selection that is asked and examined. One may come twice, if two keys are written alike."""
        for selector, keys in self.keys.items():
            site, found, key_text = selector.site.name, selector.found, selector.key_text
            for key in keys:
                if (segments := found[key]) is not None:
                    yield (site, key_text(key)), selector, segments


class SelectionWriter:
    """It writes selections as the log has them. Each block of a long segment becomes a part, made of its two halves."""

    def __init__(self) -> None:
        self.written = Selections({}, {})
        self._citations: dict[tuple[object, int, int], Json] = {}

    def add(self, name: SelectionName, selector: Selector, segments: Segments) -> None:
        names = selector.table.names
        if not segments:
            self.written.members[name] = []
            return
        if selector.has_witness(segments):
            self.written.members[name] = names[segments[0].rows[0]]
            return
        rows: list[int] = []
        cited = []
        for segment in segments:
            if segment.is_short:
                rows += segment.rows
                continue
            for piece in segment.pieces():
                if not piece.is_block:
                    rows += piece.rows
                else:
                    cited.append(self._citation(piece, names))
        self.written.members[name] = [*map(names.__getitem__, sorted(rows)), *cited]

    def _citation(self, block: Segment, names: Sequence[str]) -> Json:
        place = block.group, block.start, block.stop
        if place not in self._citations:
            part: list[Json]
            if block.is_short:
                part = [names[row] for row in block.rows]
            else:
                part = [self._citation(half, names) for half in block.halves()]
            digest = part_digest(part)
            self.written.parts[digest] = part
            self._citations[place] = {"part": digest}
        return self._citations[place]
