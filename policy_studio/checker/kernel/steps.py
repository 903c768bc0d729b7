"""The trusted kernel. A step is valid in one of six ways, and in no other:

input     a fact of the policy or the evidence says so
rule      a rule's conditions hold for one choice of its variables, and whatever is above it fails or agrees
value     the same for a rule that gives a value; the value, or its bounds, are computed again
total     the same for a total; each record of the selection is accounted for as in, out or undecided
closing   every statement of a set gets its default, since each opposing rule fails or needs another of the set
settled   nothing more follows about a set of statements and values

A step sees only what the earlier steps that it cites have shown. A step that something else might contradict is
*tentative*: outside its own loop it counts only beside a settling step that found neither conflict nor contest.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from policy_studio.checker.kernel import completion, format1, universal_negation
from policy_studio.checker.kernel.arithmetic import NO, YES
from policy_studio.checker.kernel.errors import Atom, Json, Rejected, describe, require
from policy_studio.checker.kernel.evaluator import CLOSED, Bindings
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.priorities import OpenAtoms, Rules, bit
from policy_studio.checker.kernel.rounds import Round
from policy_studio.checker.kernel.values import CLASH, Span, answer_text, meet, read_outcome, read_value, same


@dataclass(slots=True)
class Shown:
    """What a valid step shows."""

    loop: str
    known: dict[Atom, Any]
    tentative: bool = False
    leans: frozenset[int] = frozenset()  # the tentative steps that it cites
    borrowed: frozenset[Atom] = frozenset()  # the atoms that it takes to be free of conflict
    vouched_by: list[int] = field(default_factory=list)  # the settling steps whose last reading lists it
    swept: universal_negation.Swept | None = None
    # Of a settling step:
    final: bool = False
    conflicts: Collection[Atom] = ()
    reread: bool = False  # it took several readings


class _Reading(NamedTuple):
    view: Rules
    listed: set[int]  # its tentative steps
    proved: dict[Atom, Any]
    turns_on: dict[Atom, list[Atom]]


def _rounds(readings: Json) -> list[list[Json]]:
    """Split a settling step's readings before each that is marked as a restart."""
    rounds: list[list[Json]] = []
    for reading in readings:
        if not rounds or reading.get("restart"):
            rounds.append([])
        rounds[-1].append(reading)
    return rounds


class Kernel:
    def __init__(self, policy: Policy, evidence: Evidence, as_of: str | None) -> None:
        self.policy, self.evidence = policy, evidence
        self._now = read_value(as_of, "time")
        self._shown: list[Shown] = []
        self._settled_at: dict[Atom, list[int]] = {}
        self._open_atoms = OpenAtoms()

    def step(self, step: Json) -> None:
        """Accept the next step, or raise Rejected."""
        require(step["step"] == len(self._shown) + 1, f"it is numbered {step['step']}: one is missing or out of order")
        require(step["kind"] in _CHECKS, f"“{step['kind']}” is no kind of step")
        self._shown.append(_CHECKS[step["kind"]](self, step))

    def _cited(self, numbers: Json) -> dict[int, Shown]:
        for number in numbers:
            if type(number) is not int or not 0 < number <= len(self._shown):
                raise Rejected(f"it cites {number}, no earlier step")
        return {number: self._shown[number - 1] for number in numbers}

    def _settled_by(self, cited: dict[int, Shown], atom: Atom) -> Shown | None:
        for number in self._settled_at.get(atom, ()):
            if number in cited:
                return cited[number]
        return None

    def _view(self, step: Json, loop: str | None, numbers: Json) -> tuple[Rules, set[int]]:
        """What the cited steps show, and those of them that are tentative and taken on credit."""
        cited, leans = self._cited(numbers), set()
        view = Rules(self.policy, self.evidence, self._now, loop, self._open_atoms)
        view.settled = lambda atom: shown.known if (shown := self._settled_by(cited, atom)) else None
        for kind, name in step.get("witnesses", ()):
            view.witnesses.setdefault(kind, {})[name] = None
        for number, shown in cited.items():
            require(not (shown.reread and shown.loop == loop), "a loop with a conflict must be settled in one step")
            view.swept |= shown.swept or {}
            if shown.final or not cited.keys().isdisjoint(shown.vouched_by):
                continue
            if shown.tentative:
                require(shown.loop == loop, f"it relies on step {number} without showing that it is free of conflict")
                leans.add(number)
            for atom, known in shown.known.items():
                so_far = view.known.get(atom, self.policy.blank(atom[0]))
                view.known[atom] = so_far | known if self.policy.sort(atom[0]) == "yes/no" else meet(so_far, known)
                if not shown.tentative and not isinstance(known, Span):
                    view.exact.add(atom)
        return view, leans

    def _leaning(self, loop: str, known: dict[Atom, Any], leans: set[int], rivalled: bool) -> Shown:
        if not leans:
            return Shown(loop, known, rivalled or loop in self.policy.volatile)
        borrowed = frozenset(atom for number in leans for atom in self._shown[number - 1].known)
        return Shown(loop, known, True, frozenset(leans), borrowed)

    def _input(self, step: Json) -> Shown:
        atom = self.policy.atom(step["statement"])
        outcome, stated = read_value(step["outcome"], self.policy.sort(atom[0])), self.evidence.stated(atom)
        require(step["uses"] == [] and any(same(outcome, fact) for fact in stated), "no fact says this of {}", atom)
        plain = [rule for rule in self.policy.rules[atom[0]] if rule["mode"] in ("plain", "contradiction")]
        rivalled = len(stated) > 1 or any(rule["outcome"] is not outcome for rule in plain)
        known = {atom: bit(outcome) if isinstance(outcome, bool) else outcome}
        return self._leaning(self.policy.loop(atom[0]), known, set(), rivalled)

    def _holding(self, view: Rules, entry: Json, atom: Atom) -> tuple[Json, Bindings]:
        """The entry's rule is about the atom, and its conditions hold under the entry's bindings."""
        require(type(entry["rule"]) is int and entry["rule"] in self.policy.by_number, "the policy has no such rule")
        rule = self.policy.by_number[entry["rule"]]
        bindings = view.about(rule, atom)
        if bindings is None:
            raise Rejected(f"the rule at line {rule['line']} does not speak of {describe(atom)}")
        require(len(entry.get("bindings", {})) == len(rule.get("further", [])), "its bindings are not the rule's")
        for variable, kind in rule.get("further", []):
            bindings[variable] = name = entry["bindings"][variable]
            require(self.evidence.certain(kind, name), f"{name} is not shown to exist")
        holds = view.truth(rule["if"], bindings) & YES
        require(holds, f"the steps that it cites do not meet the conditions of the rule at line {rule['line']}")
        return rule, bindings

    def _application(self, step: Json) -> Shown:
        atom = self.policy.atom(step["statement"])
        loop = self.policy.loop(atom[0])
        view, leans = self._view(step, loop, step["uses"])
        rule, bindings = self._holding(view, step, atom)
        outcome = rule["outcome"]
        kind = "rule" if isinstance(outcome, bool) else "total" if outcome[0] == "over" else "value"
        require(step["kind"] == kind, f"it should be a step of the kind “{kind}”")
        if kind == "total":
            outcome, account = view.total(outcome[1:], bindings)
            require(all(step[side] == names for side, names in account.items()), "it does not account for each record")
        elif kind == "value":
            outcome = view.value(outcome, bindings)
        claimed = read_outcome(step["outcome"], self.policy.sort(atom[0]))
        require(same(outcome, claimed), f"the rule at line {rule['line']} gives another outcome")
        obstacle = view.obstacle(atom, rule, outcome)
        require(obstacle is None, f"the rule at line {rule['line']} does not apply: {obstacle}")
        rivalled = self.policy.rivalled(rule, self.evidence.stated(atom))
        return self._leaning(loop, {atom: bit(outcome) if kind == "rule" else outcome}, leans, rivalled)

    def _sweep(self, step: Json) -> Shown:
        loops = {self.policy.loop(entry["statement"][0]) for entry in step["statements"]}
        if self.policy.format != "1":
            cited_loops = {shown.loop for shown in self._cited(step["uses"]).values()}
            require(cited_loops.isdisjoint(loops & self.policy.loops_with_values), "it relies on its own loop")
        return Shown(
            "", {}, swept=universal_negation.sweep(self._view(step, None, step["uses"])[0], step["statements"])
        )

    def _closing(self, step: Json) -> Shown:
        if "except" in step["statements"][0]:
            return self._sweep(step)
        entries = [(self.policy.atom(entry["statement"]), entry) for entry in step["statements"]]
        through = {self.policy.atom(written) for written in step.get("through", [])}
        loop = self.policy.loop(entries[0][0][0])
        view, leans = self._view(step, loop, step["uses"])
        known: dict[Atom, int] = {}
        defaults = []
        for atom, entry in entries:
            require(self.policy.loop(atom[0]) == loop, "its statements are not of one loop")
            rule = None if entry["rule"] is None else self._holding(view, entry, atom)[0]
            is_default = rule["mode"] == "otherwise" if rule else self.policy.closes(atom[0])
            require(is_default and self.policy.sort(atom[0]) == "yes/no", "{} has no such default", atom)
            defaults.append((atom, rule, bool(rule and rule["outcome"])))
            known[atom] = known.get(atom, 0) | (bit(rule["outcome"]) if rule else CLOSED)
        rivalled = any(self.policy.rivalled(rule, []) for _, rule, _ in defaults if rule)
        for atom in through:
            inside = self.policy.loop(atom[0]) == loop and atom[0] not in self.policy.value_loops
            require(inside and self.policy.sort(atom[0]) != "yes/no", "{} cannot be computed here", atom)
            stated = self.evidence.stated(atom)
            rivalled |= len(stated) > 1 or any(self.policy.rivalled(r, stated) for r in self.policy.rules[atom[0]])
        assumed = {atom: bits & YES | (NO if bits & (NO | CLOSED) else 0) for atom, bits in known.items()}
        view.assume(assumed if step.get("circular") else {}, through)
        for atom, rule, outcome in defaults:
            obstacle = view.obstacle(atom, rule, outcome)
            if obstacle is not None:
                raise Rejected(f"{describe(atom)} could still be supported: {obstacle}")
        # A conflict can spread through a value into a circle, which no reading could then close.
        rivalled |= self.policy.format != "1" and bool(step.get("circular")) and loop in self.policy.loops_with_values
        shown = self._leaning(loop, known, leans, rivalled)
        shown.borrowed |= through | view.assumed.keys()
        return shown

    def _settled(self, step: Json) -> Shown:
        claims = {self.policy.atom(entry["statement"]): entry for entry in step["statements"]}
        loops = {self.policy.loop(atom[0]) for atom in claims}
        require(len(loops) == 1 and len(claims) == len(step["statements"]), "it must list cells of one loop, once each")
        loop, cited = loops.pop(), self._cited(step["uses"])
        require(not any(self._settled_by(cited, atom) for atom in claims), "it settles a cell twice")
        is_recursive, single = loop in self.policy.recursive, len(step["readings"]) == 1
        require(single or (is_recursive and step["readings"]), "it needs exactly one reading")

        contested: set[Atom] = set()
        for written in _rounds(step["readings"]):
            readings = Round(contested)
            for reading in written:
                view, listed, proved, turns_on = self._reading(step, loop, reading, list(claims), readings.aside)
                readings.record(view, proved)
                completion.require_all_examined(view, next(iter(claims)))
            require(readings.is_stable or not is_recursive, "its readings stop before the conflicts are stable")
            contested, awaited = readings.contests(view, proved, consistent=single)
            completion.require_all_examined(view, next(iter(claims)))
        require(contested == readings.held or not is_recursive, "its last round finds a further cell to be contested")
        require(not (readings.swings and format1.is_exposed(self.policy, loop)), format1.NOT_VOUCHED_FOR)

        known = proved | {atom: self.policy.blank(atom[0]) for atom in readings.conflicts | contested}
        for atom, entry in claims.items():
            outcome = CLASH if atom in readings.conflicts else known[atom]
            is_marked_right = entry.get("contested", False) is (atom in contested)
            require(self._says(entry["outcome"], atom, outcome) and is_marked_right, "it misstates {}", atom)
            self._settled_at.setdefault(atom, []).append(len(self._shown) + 1)
        self._open_atoms.add(turns_on, readings.conflicts, contested, awaited)
        for number in listed:
            self._shown[number - 1].vouched_by.append(len(self._shown) + 1)
        return Shown(loop, known, final=True, conflicts=readings.conflicts or (), reread=not single)

    def _reading(self, step: Json, loop: str, reading: Json, atoms: list[Atom], aside: set[Atom]) -> _Reading:
        """Confirm that one reading of a settling step leaves nothing out, and return what it proves."""
        cited, single = self._cited(step["uses"]), len(step["readings"]) == 1
        require(set(reading["steps"]) <= cited.keys(), "a reading lists a step that is not cited")
        # One reading may set aside what another proves beyond doubt, so each of several lists all of its own steps.
        shares_steps = single or self.policy.format == "1"
        beneath = [
            number
            for number, shown in cited.items()
            if shown.loop != loop or shown.final or (shares_steps and not shown.tentative)
        ]
        view, listed = self._view(step, loop, [*beneath, *reading["steps"]])
        self._confirm_leans(listed, cited, set(atoms), aside)
        proved = {atom: self._start(view, atom) for atom in atoms}
        view.known |= proved | {atom: self.policy.blank(atom[0]) for atom in aside}
        view.exact.update(atoms)
        open_atoms = completion.open_to_addition(view, proved, consistent=single)
        turns_on = completion.no_rule_adds(view, open_atoms)
        if loop in self.policy.recursive:
            completion.each_could_be_supported(view, atoms, open_atoms, aside, reading["order"])
            view.assume({}, set())
        return _Reading(view, listed, proved, turns_on)

    def _start(self, view: Rules, atom: Atom) -> Any:
        """What the cited steps prove of an atom, or else what its declaration says."""
        if atom in view.known or self.policy.sort(atom[0]) == "yes/no" or self.evidence.stated(atom):
            return view.known.get(atom, self.policy.blank(atom[0]))
        return view.concluded(atom, [])

    def _confirm_leans(self, listed: set[int], cited: dict[int, Shown], atoms: set[Atom], aside: set[Atom]) -> None:
        """All that the reading's tentative steps take on credit is examined, here or before."""
        for number in listed:
            shown = self._shown[number - 1]
            unlisted = [self._shown[lean - 1] for lean in shown.leans - listed]
            examined = all(not cited.keys().isdisjoint(lean.vouched_by) for lean in unlisted)
            require(examined, f"step {number} relies on a step that is not examined")
            covered = all(atom in atoms or self._settled_by(cited, atom) for atom in (*shown.borrowed, *shown.known))
            require(covered, f"step {number} speaks of a cell that is left out")
            require(shown.borrowed.isdisjoint(aside), f"step {number} relies on something in conflict")

    def _says(self, claim: Json, atom: Atom, known: Any) -> bool:
        if self.policy.sort(atom[0]) == "yes/no" and known is not CLASH:
            known = bool(known & YES) if known else Span()
        return same(known, read_outcome(claim, self.policy.sort(atom[0])))

    def answer(self, conclusion: Json, claimed: Json) -> None:
        """Accept the claimed answer to the conclusion's query, or raise Rejected."""
        query = conclusion["query"]
        view, _ = self._view(conclusion, None, conclusion["uses"])
        if "which" in query:
            names, examined = [], 0
            for chosen, truth in view.choices([query["which"]], query["such_that"], {}, listing=True):
                names += [chosen[query["which"][0]]] if truth == YES else []
                examined = examined if truth else len(view.unexamined)
                del view.unexamined[examined:]  # what is decided stays so
            answer: Json = names
            settles_itself = False
        elif "whether" in query:
            truth = view.truth(query["whether"], {})
            answer, settles_itself = {0: "Unknown", YES: "True", NO: "False"}[truth], bool(truth)
        else:
            value = view.value(query["what"], {})
            settles_itself = not isinstance(value, Span)
            answer = answer_text(value) if settles_itself else "Unknown"
            if isinstance(value, str) and isinstance(claimed, str) and self._is_text(query["what"]):
                claimed = claimed.casefold()
        if view.unexamined and not settles_itself:
            raise Rejected(f"the answer turns on {describe(view.unexamined[0])}, which is not examined")
        if answer == "Unknown" and not settles_itself and self._asks_for_conflict(view, query, conclusion["uses"]):
            answer = "Conflict"
        require(answer == claimed, f"the steps give the answer {answer}, not {claimed}")

    def _is_text(self, term: Json) -> bool:
        return bool(term[0] == "text" or (term[0] == "read" and self.policy.sort(term[1]) == "text"))

    def _asks_for_conflict(self, view: Rules, query: Json, uses: Json) -> bool:
        term = query.get("whether") or query["what"]
        while term[0] == "not":
            term = term[1]
        if term[0] not in ("holds", "read"):
            return False
        atom = term[1], tuple(view.value(argument, {}) for argument in term[2:])
        return bool((shown := self._settled_by(self._cited(uses), atom)) and atom in shown.conflicts)


_CHECKS = {"input": Kernel._input, "closing": Kernel._closing, "settled": Kernel._settled}
_CHECKS |= dict.fromkeys(("rule", "value", "total"), Kernel._application)
