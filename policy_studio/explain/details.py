"""Word a traced condition as lines of English, each with its figures and the steps behind it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Final, assert_never

from policy_studio.explain.certificate_view import Knowledge, Voice
from policy_studio.explain.model import Detail, Status
from policy_studio.language.inflection import plural
from policy_studio.language.literals import name_text
from policy_studio.language.printer import English
from policy_studio.language.prose import capitalised, listed, sentence
from policy_studio.logic.records import THING, Atom
from policy_studio.logic.rules import Predicate, Rule
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Variable,
    conjuncts,
    date_range,
)
from policy_studio.logic.values import UNKNOWN, Known, Unknown
from policy_studio.reasoner.context import UniversalNegation
from policy_studio.reasoner.proof.min_depth import atoms_read
from policy_studio.reasoner.proof.premises import deciding, has_witness
from policy_studio.reasoner.semantics.trace import Judgment, Node, Trial, is_condition, ranged_by
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, bit_of

# Records that fail a condition are listed one by one up to here, and then counted.
_MOST_LISTED: Final = 50


def rule_name(rule: Rule) -> str:
    """Return how an explanation refers to the rule, such as “[Late]” or “the default at line 12”."""
    label = rule.origin.label
    if rule.mode == "contradiction":
        return "the rule that what must be done cannot also be forbidden"
    if rule.row_line:
        return f"the row at line {rule.row_line} of [{label}]" if label else f"the row at line {rule.row_line}"
    if label:
        return f"[{label}]"
    defaults = {"otherwise": "rule" if rule.implied else "default", "presumption": "presumption"}
    return f"the {defaults.get(rule.mode, 'rule')} at line {rule.origin.line}"


def universal_negation_text(predicates: Mapping[str, Predicate], pattern: Atom, exceptions: Sequence[str]) -> str:
    """Return the sentence that a statement is false of all records but these. In the pattern, None is the record."""
    predicate = predicates[pattern[0]]
    kind = predicate.argument_kinds[pattern[1].index(None)]
    places = ["it" if name is None else name_text(str(name), plain=kind == THING) for name in pattern[1]]
    said = " ".join(places[part] if isinstance(part, int) else part for part in predicate.affirmed)
    but = listed([name_text(name, plain=kind == THING) for name in exceptions], most=8)
    other_than = f" other than {but}" if but else ""
    return f"It is false of every {kind}{other_than} that {said}."


def _status(want: int) -> Status:
    if want == HOLDS:
        return "holds"
    return "fails" if want else "unknown"


class Details:
    """Words traces as lines of a proof.

    In its methods `want` is the truth to explain: HOLDS, FAILS, or 0 for undecided.
    """

    def __init__(self, predicates: Mapping[str, Predicate], knowledge: Knowledge, voice: Voice = English) -> None:
        self._voice = voice
        self._predicates = predicates
        self._knowledge = knowledge
        self._range_tests: set[int] = set()  # By id, these say only that a day is in its range, which is no news.

    def english(self, node: Node) -> English:
        """Return a printer that shows each value under the node with the figure that it had."""
        figures: dict[int, Known] = {}
        pending = list(node.children) if is_condition(node) else [node]
        while pending:
            part = pending.pop()
            if is_condition(part):
                continue
            figures[id(part.term)] = part.result
            if not isinstance(part.term, Aggregate):
                pending += part.children
        return self._voice(self._predicates, node.bindings, figures)

    def of(self, node: Node, want: int) -> list[Detail]:
        """Return the lines that say why a condition has this truth. Every line is a true sentence."""
        match node.term:
            case AtLeast():
                children = deciding(node, want) if want else [child for child in node.children if not child.result]
                return [detail for child in children for detail in self.of(child, want)]
            case Some():
                return [self._some(node, want)]
            case Statement() | Given() | Comparison():
                is_news = id(node.term) not in self._range_tests or want == FAILS
                return self._simple(node, node.term, want) if is_news else []
            case Not() | Rule() | Variable() | Constant() | Read() | Operation() | Aggregate():
                # The tracer pushes each `not` down into `negated`, and the other forms are not conditions.
                raise AssertionError(f"A trace has no condition of the form {type(node.term).__name__}.")
            case _:
                assert_never(node.term)

    def _simple(self, node: Node, condition: Statement | Given | Comparison, want: int) -> list[Detail]:
        if not want and not all(map(self._knowledge.steps_for, atoms_read([node]))):
            return []  # The step did not need to look, which is not to say that it is unknown.
        status = _status(want)
        steps, inner = self._behind(node)
        if node.atom is not None:
            affirmed = (want != FAILS) != node.negated
            steps = self._knowledge.steps_for(node.atom, bit_of(affirmed)) + steps
            if not want and node.atom in self._knowledge.conflicts:
                status = "conflict"
        text = self.english(node).condition(condition, node.negated != (want == FAILS))
        if status == "conflict":
            text = f"there is a conflict over whether {text}"
        elif status == "unknown":
            text = f"it is unknown whether {text}"
        return [Detail(sentence(text), status, steps, inner)]

    def _behind(self, node: Node) -> tuple[tuple[int, ...], tuple[Detail, ...]]:
        """Return the steps for the values that a node read, and the working of those that were computed on the spot."""
        steps: dict[int, None] = {}
        inner: list[Detail] = []
        pending = list(reversed(node.children))
        while pending:
            part = pending.pop()
            pending += reversed(part.children)
            if part.inline is not None:
                inner.append(self._inline(part.inline))
            elif part.atom is not None:
                steps.update(dict.fromkeys(self._knowledge.steps_for(part.atom)))
        return tuple(steps), tuple(inner)

    def _inline(self, verdict: Judgment) -> Detail:
        children = [detail for instance in verdict.applied if instance.value for detail in self.working(instance.value)]
        claim = self._voice(self._predicates).claim(verdict.atom, verdict.known)
        origin = verdict.applied[0].rule.origin if verdict.applied else None
        return Detail(sentence(claim), "note", (), tuple(children), origin)

    def _some(self, node: Node, want: int) -> Detail:
        """Return the line for a `there is`, with its witness or with each record that was considered under it."""
        assert isinstance(node.term, Some)
        english, variable = self._voice(self._predicates, node.bindings), node.term.variable
        status, extent = _status(want), self._extent(node, variable, node.term.condition)
        text = english.condition(node.term, node.negated != (want == FAILS))
        if not want:
            undecided = [child for child in node.children if not child.result]
            return Detail(
                sentence(f"it is unknown whether {text}"), status, (), (*extent, *self.members(node, undecided, 0))
            )
        children = deciding(node, want)
        if has_witness(node, want):
            text += f": {english.name(children[0].bindings[variable.name], variable.kind)}"
            return Detail(sentence(text), status, (), (*self.of(children[0], want), *extent))
        members = self.members(node, children, want)
        if not members:
            members = [Detail(f"There are no such {plural(variable.kind)} to consider.", "note")]
        return Detail(sentence(text), status, (), (*extent, *members))

    def _extent(self, node: Node, variable: Variable, condition: Condition) -> list[Detail]:
        """Return the line that gives the ends of a range of dates, unless both are written out. Records have none."""
        if variable.kind != DATE_KIND:
            return []
        self._range_tests.add(id(conjuncts(condition)[0]))
        if not node.keys:
            return []
        ends = Node(condition, node.bindings, children=list(node.keys))
        first, last = map(self.english(ends).expression, date_range(variable, condition))
        return [Detail(f"The dates are those from {first} to {last}.", "note", *self._behind(ends))]

    def members(self, node: Node, children: list[Node], want: int) -> list[Detail]:
        """Return a line for each choice of records, with the reasons under it."""
        lines = []
        for child in children[:_MOST_LISTED]:
            reasons = self.of(child, want)
            names = [self._choice(child, variable.name, variable.kind) for variable in ranged_by(node)]
            # A lone reason that already shows the reader every name needs no heading.
            if len(reasons) == 1 and all(
                name in reasons[0].text or capitalised(name) in reasons[0].text for name in names
            ):
                lines += reasons
            else:
                status = reasons[0].status if reasons else "unknown"
                lines.append(Detail(f"For {listed(names)}:", status, (), tuple(reasons), is_heading=True))
        if len(children) > _MOST_LISTED:
            lines.append(Detail(f"Likewise for {len(children) - _MOST_LISTED:,} more.", "note"))
        for negation in (selection for selection in node.selections if isinstance(selection, UniversalNegation)):
            text = universal_negation_text(self._predicates, negation.pattern, negation.members)
            lines.append(Detail(text, "fails", self._knowledge.steps_for(negation.pattern)))
        return lines

    def _choice(self, node: Node, variable: str, kind: str) -> str:
        name = node.bindings[variable]
        if name is UNKNOWN:
            return "any date in the range" if kind == DATE_KIND else f"any {kind} that was not given"
        return self._voice(self._predicates).name(name, kind)

    def working(self, value: Node) -> list[Detail]:
        """Return how a value was computed: the calculation with its figures, or a total's members."""
        match value.term:
            case Aggregate():
                return list(self._total(value, value.term))
            case Variable() | Constant() | Read() | Operation():
                steps, inner = self._behind(Node(value.term, value.bindings, children=[value]))
                text = self.english(value).expression(value.term, figure=value.atom is not None)
                return [Detail(sentence(f"it is {text}"), "note", steps, inner)]
            case Rule() | Statement() | Given() | Comparison() | Not() | AtLeast() | Some():
                raise AssertionError(f"A trace has no value of the form {type(value.term).__name__}.")
            case _:
                assert_never(value.term)

    def _total(self, node: Node, total: Aggregate) -> Iterator[Detail]:
        """Yield a line for each member that counts or may count, and one for all those that do not."""
        out = [child for child in node.children if is_condition(child) and child.result == FAILS]
        extent = self._extent(node, total.member, total.condition)
        if total.member.kind == DATE_KIND and total.operator == "number":
            yield from (*self._counted_days(node, total.member), *extent)
            return
        counted = 0
        for position, child in enumerate(node.children):
            if not is_condition(child) or child.result == FAILS:
                continue
            counted += 1
            # In a total's trace, a member's amount follows its condition.
            following = node.children[position + 1] if position + 1 < len(node.children) else None
            amount = following if following is not None and not is_condition(following) else None
            name, want = self._choice(child, total.member.name, total.member.kind), child.result & HOLDS
            text = f"{name} counts" if want else f"{name} may count"
            steps: tuple[int, ...] = ()
            if amount is not None:
                english = self._voice(self._predicates, amount.bindings)
                shown = english.figure(total.amount, amount.result, english.type_of_amount(total))
                text += f" with an amount that is {shown}" if isinstance(amount.result, Unknown) else f" with {shown}"
                steps = self._behind(Node(total, {}, children=[amount]))[0]
            yield Detail(sentence(text), "holds" if want else "unknown", steps, tuple(self.of(child, want)))
        if not counted:
            yield Detail(f"No {total.member.kind} meets the conditions.", "note")
        if out:
            names = listed([self._choice(child, total.member.name, total.member.kind) for child in out], most=8)
            verb = "does" if len(out) == 1 else "do"
            yield Detail(sentence(f"{names} {verb} not count"), "fails", (), tuple(self.members(node, out, FAILS)))
        yield from extent

    def _counted_days(self, node: Node, day: Variable) -> Iterator[Detail]:
        """Yield a line for each stretch of days that count or may count, and one for all those that do not."""
        stretches = [(truth, list(days)) for truth, days in groupby(node.children, key=lambda child: child.result)]

        def span(days: Sequence[Node]) -> str:
            first, last = (self._choice(end, day.name, day.kind) for end in (days[0], days[-1]))
            return first if len(days) == 1 else f"the {len(days):,} days from {first} to {last}"

        for truth, days in stretches:
            if truth != FAILS:
                verb = "may count" if not truth else "counts" if len(days) == 1 else "count"
                reasons = self.members(node, days, truth) if any(self.of(it, truth) for it in days[:1]) else []
                yield Detail(sentence(f"{span(days)} {verb}"), _status(truth), (), tuple(reasons))
        out = [child for child in node.children if child.result == FAILS]
        if len(out) == len(node.children):
            yield Detail("No date meets the conditions.", "note")
        if out:
            spans = listed([span(days) for truth, days in stretches if truth == FAILS], most=8)
            verb = "does" if len(out) == 1 else "do"
            yield Detail(sentence(f"{spans} {verb} not count"), "fails", (), tuple(self.members(node, out, FAILS)))

    def of_trial(self, trial: Trial) -> Detail | None:
        """Return why a rule fails or is undecided, or None if its conditions hold."""
        rule, node = trial.rule, trial.node
        if node is None or any(instance.truth == HOLDS for instance in trial.instances):
            return None
        want = FAILS if all(instance.truth & FAILS for instance in trial.instances) else 0
        nodes = [i.condition for i in trial.instances if i.condition and (want or not i.truth)]
        reasons = self.members(node, nodes, want) if rule.existentials else self.of(nodes[0], want)
        if not nodes:
            reasons = [Detail(f"There are no such {plural(rule.existentials[0].kind)} to consider.", "note")]
        text = sentence(f"{rule_name(rule)} {'does not apply' if want else 'may or may not apply'}")
        return Detail(text, "fails" if want else "unknown", (), tuple(reasons), rule.origin)
