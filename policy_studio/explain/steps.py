"""Word each step of a certificate in English."""

from __future__ import annotations

from collections.abc import Iterable

from policy_studio.explain.certificate_view import Certified, Knowledge
from policy_studio.explain.details import Details, rule_name, universal_negation_text
from policy_studio.explain.missing_facts import remedy_for_unreadable
from policy_studio.explain.model import Detail, ExplainedStep, Status
from policy_studio.language.literals import value_text
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.json_codec import Json, decode_atom
from policy_studio.logic.records import Atom, Fact
from policy_studio.logic.rules import Origin, Rule
from policy_studio.logic.values import CLASH, Known, Unknown
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.semantics.trace import Trial, Trials
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import HOLDS, bit_of

_MOST_NAMED = 6


def status_of(outcome: Known) -> Status:
    if outcome is CLASH:
        return "conflict"
    if isinstance(outcome, Unknown):
        return "unknown"
    return "fails" if outcome is False else "holds"


def place_of(facts: Facts, atom: Atom) -> str:
    """Return the words that say where the one fact about the atom is given."""
    return _place(facts.fact(atom, *facts.stated(atom)))


def _place(fact: Fact | None) -> str:
    if fact is None:
        return "since its table does not list the pair"
    if fact.source.unit == "typed":
        return str(fact.source)
    return f"given in {fact.source}" if fact.source.file else f"stated at line {fact.source.number}"


class StepExplainer:
    """Explains a step when it is called with the step's number, and remembers the result."""

    def __init__(self, certified: Certified) -> None:
        self._certified = certified
        self._english = certified.voice(certified.predicates)
        self._explained: dict[int, ExplainedStep] = {}

    def __call__(self, number: int) -> ExplainedStep:
        if number not in self._explained:
            step = self._certified.step(number)
            self._certified.context.renew_allowance()
            by_kind = {"input": self._input, "closing": self._closing, "settled": self._settled}
            self._explained[number] = by_kind.get(step["kind"], self._application)(step)
        return self._explained[number]

    def _input(self, step: Json) -> ExplainedStep:
        """Explain a step that cites a fact."""
        ((atom, outcome, _),) = self._certified.entries(step)
        facts = self._certified.context.facts
        fact, holder = facts.fact(atom, outcome), facts.holder(atom)
        origin = self._certified.book.fact_origins.get(fact) if fact else None
        how = f"stated at line {origin.line}" if origin else _place(fact)
        line = fact.source.number if fact and not fact.source.file else 0
        return ExplainedStep(
            step["step"], "input", sentence(self._english.claim(atom, outcome)), status_of(outcome), how,
            origin=origin, line=line, source=fact and fact.source,
            record=(holder.kind, holder.name) if holder else None, predicate=atom[0],
        )  # fmt: skip

    def _tools(self, knowledge: Knowledge) -> tuple[Tracer, Details]:
        certified = self._certified
        return certified.tracer(knowledge), Details(certified.predicates, knowledge, certified.voice)

    def _own_conditions(self, tracer: Tracer, details: Details, rule: Rule, atom: Atom, entry: Json) -> list[Detail]:
        """Return the lines for how the rule's value is computed, and for why its conditions hold."""
        bindings = dict(tracer.unified(atom, [rule]))[rule] | entry.get("bindings", {})
        lines = details.of(tracer.trace(rule.condition, bindings).children[0], HOLDS)
        if not isinstance(rule.outcome, bool):
            values = tracer.trace(rule.outcome, bindings, valued=True).children
            return [*(line for node in values for line in details.working(node)), *lines]
        return lines

    def _try_opponents(self, tracer: Tracer, atom: Atom, rule: Rule | None, outcome: Known) -> Trials:
        return tracer.try_opponents(atom, rule, outcome)

    def _application(self, step: Json) -> ExplainedStep:
        """Explain a step that applies a rule: its conditions, and why each opposing rule does not stand in its way."""
        ((atom, outcome, _),) = self._certified.entries(step)
        rule = self._certified.rule(step)
        assert rule is not None
        tracer, details = self._tools(self._certified.knowledge(step["uses"]))
        lines = self._own_conditions(tracer, details, rule, atom, step)
        lines += _opponent_lines(details, rule, self._try_opponents(tracer, atom, rule, outcome))
        how = f"by {rule_name(rule)}"
        if rule.mode == "presumption":
            how = f"presumed {how}" if rule.origin.label else f"presumed at line {rule.origin.line}"
            lines.append(Detail("Nothing shows otherwise.", "note"))
        elif overridden := dict.fromkeys(_sentence_name(self._certified.book.rules[n - 1]) for n in rule.despite):
            how += f", despite {listed(list(overridden))}"
        claim = sentence(self._english.claim(atom, outcome))
        return ExplainedStep(
            step["step"], step["kind"], claim, status_of(outcome), how, tuple(lines), tuple(step["uses"]),
            rule.origin, rule.row_line or rule.origin.line, presumed=rule.mode == "presumption",
        )  # fmt: skip

    def _default(self, step: Json) -> tuple[Origin | None, str]:
        """Return the sentence by which a closing step's first statement stands, and the words that say so."""
        if rule := self._certified.rule(step["statements"][0]):
            return rule.origin, f"by {rule_name(rule)}"
        return self._certified.book.closed_world, "since whatever cannot be shown is false"

    def _universal_negation(self, step: Json) -> ExplainedStep:
        """Explain a closing step that makes a statement false of every record but a few."""
        certified = self._certified
        claims = [
            universal_negation_text(certified.predicates, atom, entry["except"])
            for atom, _, entry in certified.entries(step)
        ]
        origin, how = self._default(step)
        lines = [Detail(claim, "fails") for claim in claims[1:]]
        lines.append(Detail("No fact or rule could support it for any other.", "note", tuple(step["uses"])))
        return ExplainedStep(
            step["step"], "closing", claims[0], "fails", how, tuple(lines), tuple(step["uses"]),
            origin, origin.line if origin else 0,
        )  # fmt: skip

    def _closing(self, step: Json) -> ExplainedStep:
        """Explain a closing step, which lets defaults stand since all that could oppose them is an unfounded set."""
        if "except" in step["statements"][0]:
            return self._universal_negation(step)
        entries = list(self._certified.entries(step))
        own, details = self._tools(knowledge := self._certified.knowledge(step["uses"]))
        through = {decode_atom(written, self._certified.predicates) for written in step.get("through", ())}
        tracer = self._certified.tracer(knowledge, through.__contains__)
        if step.get("circular"):
            tracer.assumed = {atom: bit_of(outcome) for atom, outcome, _ in entries}
        members = []
        for atom, outcome, entry in entries:
            rule = self._certified.rule(entry)
            lines = self._own_conditions(own, details, rule, atom, entry) if rule else []
            lines += _opponent_lines(details, rule, self._try_opponents(tracer, atom, rule, outcome))
            if not lines:
                lines = [Detail(f"No fact or rule says that {self._english.atom(atom, not outcome)}.", "note")]
            claim = sentence(self._english.claim(atom, outcome))
            members.append(Detail(claim, status_of(outcome), (), tuple(lines), atom=atom))
        origin, how = self._default(step)
        if step.get("circular"):
            how += ", as only a circle could support the opposite"
        claim = sentence(listed([self._english.claim(atom, outcome) for atom, outcome, _ in entries], most=_MOST_NAMED))
        lines_shown = members[0].children if len(members) == 1 else tuple(members)
        return ExplainedStep(
            step["step"], "closing", claim, members[0].status, how, lines_shown, tuple(step["uses"]),
            origin, origin.line if origin else 0,
        )  # fmt: skip

    def _settled(self, step: Json) -> ExplainedStep:
        """Explain a settled step, which says that nothing more follows. Conflicts come first, and then unknowns."""
        entries = list(self._certified.entries(step))
        tracer, details = self._tools(self._certified.standing([*step["uses"], step["step"]]))
        entries.sort(key=lambda entry: {"conflict": 0, "unknown": 1}.get(status_of(entry[1]), 2))
        members = []
        for atom, outcome, entry in entries:
            if outcome is CLASH:
                lines = self._sides(step, atom)
            elif entry.get("contested"):
                lines = self._contest(tracer, details, step["readings"][-1], atom)
            else:
                lines = self._open_rules(tracer, details, atom) if isinstance(outcome, Unknown) else []
            members.append(Detail(self._verdict(atom, outcome), status_of(outcome), (), tuple(lines), atom=atom))
        first = members[0]
        routine = first.status in ("holds", "fails")
        how = {"conflict": "since both sides are proved", "unknown": "since nothing more follows"}.get(first.status, "")
        _, _, first_entry = entries[0]
        if first.status == "unknown" and first_entry.get("contested"):
            how = "since a missing fact could still put it in conflict"
        if len(members) > 1:
            names = listed([self._english.atom(atom) for atom, _, _ in entries], most=_MOST_NAMED)
            claim = f"Nothing more follows about these, which depend on one another: {names}."
            return ExplainedStep(
                step["step"],
                "settled",
                claim,
                first.status,
                "checked together",
                tuple(members),
                tuple(step["uses"]),
                routine=routine,
            )
        how = how or "since no fact or rule proves anything else"
        return ExplainedStep(
            step["step"], "settled", first.text, first.status, how, first.children, tuple(step["uses"]), routine=routine
        )

    def _verdict(self, atom: Atom, outcome: Known) -> str:
        """Return the sentence that says how a settled step leaves the atom."""
        predicate, subject = self._certified.predicates[atom[0]], self._english.atom(atom)
        if outcome is CLASH:
            return f"There is a conflict over {'' if predicate.type else 'whether '}{subject}."
        if not isinstance(outcome, Unknown):
            return f"Nothing contradicts that {self._english.claim(atom, outcome)}."
        if predicate.type is None:
            return f"It is unknown whether {subject}."
        bounded = f", but it is {value_text(outcome, predicate.type)}" if outcome.low or outcome.high else ""
        return sentence(f"{subject} is unknown{bounded}")

    def _sides(self, step: Json, atom: Atom) -> list[Detail]:
        """Return the proofs of a conflict's sides, from the last model of the stratum that shows them."""
        for reading in reversed(step["readings"]):
            proofs = self._proofs_in(reading, atom)
            if len({proof.text for proof in proofs}) > 1 or any(proof.status == "conflict" for proof in proofs):
                return proofs
        return []

    def _contest(self, tracer: Tracer, details: Details, reading: Json, atom: Atom) -> list[Detail]:
        """Return the lines for what is proved of a contested atom, and for the rules that could say otherwise."""
        proofs = self._proofs_in(reading, atom)
        is_proved_true = any(proof.status == "holds" for proof in proofs)
        trials = (trial for trial in tracer.try_rules(atom).values() if trial.rule.outcome is not is_proved_true)
        return [*proofs, *_open_trials(details, trials)]

    def _proofs_in(self, reading: Json, atom: Atom) -> list[Detail]:
        return [
            Detail(sentence(self._english.claim(atom, outcome)), status_of(outcome), (number,))
            for number in reading["steps"]
            for about, outcome, _ in self._certified.entries(self._certified.step(number))
            if about == atom
        ]

    def _open_rules(self, tracer: Tracer, details: Details, atom: Atom) -> list[Detail]:
        """Return why the atom is unknown: a fact that is missing or unreadable, and the rules that do not settle it."""
        facts, predicate = self._certified.context.facts, self._certified.predicates[atom[0]]
        lines = []
        if facts.unreadable(atom) or predicate.is_input:
            holder = facts.holder(atom)
            where = f" in {holder.source}" if holder and holder.source else ""
            unread = f"Its cell{where} could not be read.{remedy_for_unreadable(self._certified.context)}"
            lines.append(Detail(unread if facts.unreadable(atom) else f"It is not given{where}.", "note"))
        lines += _open_trials(details, tracer.try_rules(atom).values())
        return lines or [Detail("No fact or rule speaks of it.", "note")]


def _open_trials(details: Details, trials: Iterable[Trial]) -> list[Detail]:
    """Return why each of these rules fails, is undecided, or has no result."""
    lines = []
    for trial in trials:
        if (line := details.of_trial(trial)) is not None:
            lines.append(line)
            continue
        working = []
        for instance in trial.instances:
            if instance.truth and instance.value and isinstance(instance.outcome, Unknown):
                working += details.working(instance.value)
        if working:
            text = sentence(f"the conditions of {rule_name(trial.rule)} hold, but its result is not known")
            lines.append(Detail(text, "unknown", (), tuple(working), trial.rule.origin))
    return lines


def _opponent_lines(details: Details, rule: Rule | None, trials: Trials) -> list[Detail]:
    """Return why each of the rule's opponents, or for None the closed world's, does not stand in its way."""
    lines = []
    for trial in trials.values():
        if not trial.fails and not isinstance(trial.rule.outcome, bool):
            agrees = sentence(f"{rule_name(trial.rule)} would give the same")
            lines.append(Detail(agrees, "note", origin=trial.rule.origin))
        elif line := details.of_trial(trial):
            # `exactly when` is one sentence, so its own failing conditions are simply the reasons.
            lines += line.children if rule and rule.implied and trial.rule.sentence == rule.sentence else [line]
    return lines


def _sentence_name(rule: Rule) -> str:
    return f"[{rule.origin.label}]"
