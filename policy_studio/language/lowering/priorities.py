"""Numbering a policy's rules, tying each `Despite` to its label, and refusing an order that makes no sense."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from policy_studio.language.diagnostics import Refusal, closest, did_you_mean
from policy_studio.language.lowering.deontic import duties_with_permissions
from policy_studio.language.lowering.dialect import Opened
from policy_studio.language.lowering.rules import Draft
from policy_studio.language.syntax.source import Sentence, Source
from policy_studio.logic import limits
from policy_studio.logic.graphs import reachable
from policy_studio.logic.priority import rules_above
from policy_studio.logic.rules import Guarantee, Origin, Predicate, Rule
from policy_studio.logic.terms import Not, Statement, Variable, all_of, free_variables, predicates_in


def rules_of(opened: Opened, drafts: Sequence[Draft], origin: Origin, sentence: int, first_number: int) -> list[Rule]:
    """`exactly when` is the `if` rule followed by its `Otherwise`."""
    rules: list[Rule] = []
    for draft in drafts:
        head = draft.head
        if draft.exactly and (opened.mode != "plain" or not isinstance(head.outcome, bool)):
            what = "gives a value" if opened.mode == "plain" else "is a default"
            raise Refusal(
                opened.body.words, f"“exactly when” also proves the opposite, but this rule {what}. Write “if”."
            )
        # In an Otherwise, `another` also covers a record paired with itself.
        distinct = () if opened.mode == "otherwise" else (draft.distinct,)
        condition = all_of(draft.restriction, *distinct, draft.condition)
        number = first_number + len(rules)
        row_line = opened.sentence.rows[draft.row].line if draft.row else 0
        rule = Rule(
            *(number, sentence, head.predicate, head.arguments, head.outcome, condition, draft.further, origin),
            *(opened.mode, (), draft.first_match, row_line),
        )
        rules.append(rule)
        if draft.exactly:
            changes: dict[str, Any] = {"outcome": not head.outcome, "condition": draft.restriction, "further": ()}
            rules.append(replace(rule, number=number + 1, mode="otherwise", implied=True, **changes))
    return rules


def guarantee_of(draft: Draft, variables: Sequence[Variable], origin: Origin) -> Guarantee:
    head = draft.head
    statement = Statement(head.predicate, head.arguments)
    claim = head.claim if not head.predicate else statement if head.outcome else Not(statement)
    condition = all_of(draft.restriction, draft.distinct, draft.condition)
    free = free_variables(all_of(condition, claim))
    used = tuple(variable for variable in variables if variable in free)
    return Guarantee(used, condition, claim, draft.exactly, origin, draft.restriction)


def contradictions(
    predicates: Mapping[str, Predicate], rules: Sequence[Rule], origin: Origin, closed_world: bool
) -> list[Rule]:
    """Where something both must and must not, these put both statements in Conflict. They fire nowhere else."""
    found: list[Rule] = []
    for duty, permission in duties_with_permissions(predicates):
        places = tuple(Variable(f"{kind} {place}", kind) for place, kind in enumerate(duty.argument_kinds, 1))
        must, may = Statement(duty.key, places), Statement(permission.key, places)
        text = "What must be done cannot also be forbidden."
        where = replace(
            next((r.origin for r in rules if r.predicate in (duty.key, permission.key)), origin),
            text=text,
            label="",
            citation="",
        )
        for key, outcome in ((permission.key, True), (duty.key, False)):
            number = len(rules) + len(found) + 1
            rule = Rule(number, -number, key, places, outcome, all_of(must, Not(may)), (), where, "contradiction")
            # The closed world would otherwise forbid whatever is only said to be a duty.
            found.append(replace(rule, condition=must, mode="plain") if closed_world and outcome else rule)
    return found


class Ordering:
    def __init__(
        self, source: Source, predicates: Mapping[str, Predicate], by_sentence: dict[Opened, list[Rule]]
    ) -> None:
        self._source = source
        self._predicates = predicates
        self._by_sentence = by_sentence

    def with_exceptions(self) -> list[Rule]:
        labelled: dict[str, Sentence] = {}
        for sentence in self._source.sentences:
            if sentence.label and labelled.setdefault(_tidy(sentence.label.text), sentence) is not sentence:
                line = self._source.line_of(labelled[_tidy(sentence.label.text)].start)
                message = f"The label [{sentence.label.text}] is already used at line {line}. Give this one another."
                self._source.report(Refusal(sentence.label, message))
        rules_by_sentence = {opened.sentence: rules for opened, rules in self._by_sentence.items()}
        found = []
        for opened, rules in self._by_sentence.items():
            lower: list[int] = []
            for label in opened.despite:
                if (named := labelled.get(_tidy(label.text))) is None:
                    suggestion = closest(label.text, (s.label.text for s in labelled.values() if s.label))
                    message = (
                        f"No rule has the label [{label.text}]. Put that label before the rule that this one overrides."
                    )
                    fix = suggestion and f"[{suggestion}]"
                    self._source.report(Refusal(label, message + did_you_mean(fix), fix))
                elif (others := rules_by_sentence.get(named)) and others[0].predicate == rules[0].predicate:
                    lower += [other.number for other in others if not other.implied]
                elif others or not any(named.start <= p.start <= named.end for p in self._source.problems):
                    what = f"is about “{others[0].predicate}”" if others else "is not a rule"
                    about = rules[0].predicate
                    message = f"[{label.text}] {what}, so a rule about “{about}” cannot override it. Name another."
                    self._source.report(
                        Refusal(label, message + _modal_advice(rules[0].predicate, [r.predicate for r in others or ()]))
                    )
            found += [
                rule if rule.implied or not lower else replace(rule, despite=tuple(dict.fromkeys(lower)))
                for rule in rules
            ]
        return found

    def check(self, rules: Sequence[Rule], stated: set[str], *, whole: bool) -> None:
        """`whole` says that every sentence was read, so that what seems to be absent is."""
        by_predicate: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            by_predicate[rule.predicate].append(rule)
        ordered = any(rule.mode != "plain" or rule.despite for rule in rules)
        for key, own in by_predicate.items() if ordered or len(rules) > limits.RULES_PER_PREDICATE else ():
            for rule, message in self._faults([rule for rule in own if rule.sentence > 0], key in stated or not whole):
                self._source.report(Refusal(rule.origin, message))
        if any(rule.mode == "presumption" for rule in rules):
            self._check_presumptions(by_predicate)

    def _faults(self, rules: list[Rule], has_facts: bool) -> Iterator[tuple[Rule, str]]:
        if not rules:
            return
        key = rules[0].predicate
        if len(rules) > limits.RULES_PER_PREDICATE:
            yield (
                rules[-1],
                f"There are over {limits.RULES_PER_PREDICATE:,} rules about “{key}”. Put them in a table of data.",
            )
            return
        if all(rule.mode == "plain" and not rule.despite for rule in rules):
            return
        above = rules_above(rules)
        if circle := [rule for rule in rules if rule.number in above[rule.number]]:
            lines = ", ".join(dict.fromkeys(str(rule.origin.line) for rule in circle))
            yield (
                circle[-1],
                f"The rules at line{'s' * (',' in lines)} {lines} override one another in a circle. Remove one "
                "“Despite”.",
            )
        sentences = {rule.sentence: rule for rule in reversed(rules)}
        for rule in sentences.values():
            if rule.mode == "otherwise" and self._predicates[key].is_input:
                yield (
                    rule,
                    (
                        f"“{key}” is an input, and a blank there is unknown, so “Otherwise” cannot settle it. "
                        "Write “Unless shown otherwise, …” to presume it."
                    ),
                )
            elif rule.mode == "otherwise" and len(sentences) == 1 and not has_facts:
                others = [other for other in self._predicates if other != key]
                yield (
                    rule,
                    f"“Otherwise” follows other rules, and no other is about “{key}”. Add "
                    f"one.{_modal_advice(key, others) or did_you_mean(closest(key, others))}",
                )
        for implied in (rule for rule in rules if rule.implied):
            exact = sentences[implied.sentence]
            for rule in sentences.values():
                despite = rule.mode == "plain" and (
                    rule.number in above[exact.number] or exact.number in above[rule.number]
                )
                twice = any(other.implied and other.sentence == rule.sentence for other in rules)
                if (
                    rule is not exact
                    and not despite
                    and _may_overlap(rule, exact)
                    and not (twice and rule.number < exact.number)
                ):
                    label = f"[{exact.origin.label}]" if exact.origin.label else "[its label]"
                    yield (
                        rule,
                        (
                            f"The rule at line {exact.origin.line} says exactly when “{key}”, so no other can add to "
                            f"it. Begin this one with “Despite {label},”, or change “exactly when” to “if”."
                        ),
                    )

    def _check_presumptions(self, by_predicate: Mapping[str, list[Rule]]) -> None:
        reads = {
            rule: {key for term in rule.terms for key in predicates_in(term)}
            for own in by_predicate.values()
            for rule in own
        }
        needs = {key: set().union(*(reads[rule] for rule in own)) for key, own in by_predicate.items()}
        for key, own in by_predicate.items():
            for presumption in (rule for rule in own if rule.mode == "presumption"):
                others = (
                    rule for rule in own if rule.sentence != presumption.sentence and rule.mode != "contradiction"
                )
                if other := next((rule for rule in others if key in reachable(reads[rule], needs)), None):
                    message = (
                        f"This presumes “{key}”, but the conditions of the rule at line {other.origin.line} depend on "
                        "that very wording, so the presumption could defeat itself. Write “Otherwise” instead."
                    )
                    self._source.report(Refusal(presumption.origin, message))


def _modal_advice(key: str, others: Sequence[str]) -> str:
    if key.replace(" may ", " must ", 1) in set(others) - {key}:
        return " “must not” is the opposite of “may”: the opposite of “must” is “need not”."
    if key.replace(" must ", " may ", 1) in set(others) - {key}:
        return " “need not” is the opposite of “must”: the opposite of “may” is “must not”."
    return ""


def _tidy(label: str) -> str:
    return " ".join(label.casefold().split())


def _may_overlap(first: Rule, second: Rule) -> bool:
    pairs = zip(first.arguments, second.arguments, strict=True)
    return all(isinstance(a, Variable) or isinstance(b, Variable) or a == b for a, b in pairs)
