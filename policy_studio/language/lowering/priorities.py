"""Numbering a policy's rules, tying each `Despite` to its label, and refusing an order that makes no sense."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from policy_studio.language.diagnostics import Refusal, closest, did_you_mean
from policy_studio.language.lowering.deontic import duties_with_permissions
from policy_studio.language.lowering.dialect import Classified
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.source import Sentence, SourceText
from policy_studio.logic import limits
from policy_studio.logic.graphs import reachable
from policy_studio.logic.priority import superior_rules
from policy_studio.logic.rules import Guarantee, Origin, Predicate, Rule
from policy_studio.logic.terms import ALWAYS, Not, Statement, Variable, all_of, free_variables, predicates_in


def rules_of(
    classified: Classified, drafts: Sequence[RuleDraft], origin: Origin, sentence: int, first_number: int
) -> list[Rule]:
    """Return the numbered rules of one sentence. `exactly when` gives the `if` rule followed by its `Otherwise`.

    An inline `otherwise` counts as a further sentence, so that it is just what an `Otherwise` sentence would be.
    """
    rules: list[Rule] = []
    for draft in drafts:
        head = draft.head
        if draft.is_helper:
            rules += rules_of(
                replace(classified, mode="plain"),
                [draft._replace(is_helper=False)],
                origin,
                rules[-1].sentence + 1,
                first_number + len(rules),
            )
            continue
        _check_reason(classified, draft)
        if draft.exactly and (classified.mode != "plain" or not isinstance(head.outcome, bool)):
            what = "gives a value" if classified.mode == "plain" else "is a default"
            raise Refusal(
                classified.body.words, f"“exactly when” also proves the opposite, but this rule {what}. Write “if”."
            )
        # In an Otherwise, `another` also covers a record paired with itself.
        distinct = () if classified.mode == "otherwise" else (draft.distinct,)
        condition = all_of(draft.restriction, *distinct, draft.condition)
        number = first_number + len(rules)
        row_line = classified.sentence.rows[draft.row].line if draft.row else 0
        rule = Rule(
            number,
            sentence,
            head.predicate,
            head.arguments,
            head.outcome,
            condition,
            draft.existentials,
            origin,
            mode=classified.mode,
            first_match=draft.first_match,
            row_line=row_line,
            reason=classified.reason[3].text if classified.reason else "",
        )
        rules.append(rule)
        if draft.exactly:
            changes: dict[str, Any] = {"outcome": not head.outcome, "condition": draft.restriction, "existentials": ()}
            rules.append(replace(rule, number=number + 1, mode="otherwise", implied=True, **changes))
        for alternative in draft.alternatives:
            own = replace(classified, mode="otherwise", reason=[]) if alternative.is_default else classified
            own_sentence = rules[-1].sentence + alternative.is_default
            rules += rules_of(own, [alternative], origin, own_sentence, first_number + len(rules))
    return rules


def _check_reason(classified: Classified, draft: RuleDraft) -> None:
    """Refuse a reason on anything but a rule with conditions and a yes/no conclusion."""
    if not classified.reason:
        return
    if not isinstance(draft.head.outcome, bool):
        raise Refusal(classified.reason, "A reason is for a yes/no conclusion, and this rule gives a value. Remove it.")
    if draft.exactly or all_of(draft.restriction, draft.condition) == ALWAYS:
        raise Refusal(
            classified.reason, "A reason belongs to a rule with “if”. Write that, and an “Otherwise” for the rest."
        )


def guarantee_of(draft: RuleDraft, variables: Sequence[Variable], origin: Origin) -> Guarantee:
    """Return the guarantee that a draft states, over those of the variables that it uses."""
    head = draft.head
    claim = head.claim
    if head.predicate:
        statement = Statement(head.predicate, head.arguments)
        claim = statement if head.outcome else Not(statement)
    condition = all_of(draft.restriction, draft.distinct, draft.condition)
    free = free_variables(all_of(condition, claim))
    used = tuple(variable for variable in variables if variable in free)
    return Guarantee(used, condition, claim, draft.exactly, origin, draft.restriction)


def contradictions(
    predicates: Mapping[str, Predicate], rules: Sequence[Rule], origin: Origin, closed_world: bool
) -> list[Rule]:
    """Return the rules that put both statements in Conflict where something both must and must not.

    They fire nowhere else. Each takes the place of the first rule about either statement, or else `origin`.
    """
    found: list[Rule] = []
    for duty, permission in duties_with_permissions(predicates):
        arguments = tuple(Variable(f"{kind} {position}", kind) for position, kind in enumerate(duty.argument_kinds, 1))
        must, may = Statement(duty.key, arguments), Statement(permission.key, arguments)
        text = "What must be done cannot also be forbidden."
        where = replace(
            next((r.origin for r in rules if r.predicate in (duty.key, permission.key)), origin),
            text=text,
            label="",
            citation="",
        )
        for key, outcome in ((permission.key, True), (duty.key, False)):
            number = len(rules) + len(found) + 1
            rule = Rule(number, -number, key, arguments, outcome, all_of(must, Not(may)), (), where, "contradiction")
            # The closed world would otherwise forbid whatever is only said to be a duty.
            found.append(replace(rule, condition=must, mode="plain") if closed_world and outcome else rule)
    return found


class Ordering:
    """Resolves the labels of `Despite`, and reports the faults in the priorities among rules."""

    def __init__(
        self, source: SourceText, predicates: Mapping[str, Predicate], by_sentence: dict[Classified, list[Rule]]
    ) -> None:
        self._source = source
        self._predicates = predicates
        self._by_sentence = by_sentence
        self._rules_of_sentence = {classified.sentence: rules for classified, rules in by_sentence.items()}

    def with_exceptions(self) -> list[Rule]:
        """Return every rule, each with the numbers of those that its `Despite` overrides."""
        labelled = self._labelled_sentences()
        found = []
        for classified, rules in self._by_sentence.items():
            overridden: list[int] = []
            for label in classified.despite:
                overridden += self._rules_named(label, labelled, rules[0].predicate)
            despite = tuple(dict.fromkeys(overridden))
            is_exception = [bool(despite) and (it.mode, it.predicate) == ("plain", rules[0].predicate) for it in rules]
            found += [
                replace(rule, despite=despite) if it else rule for rule, it in zip(rules, is_exception, strict=True)
            ]
        return found

    def _labelled_sentences(self) -> dict[str, Sentence]:
        """Return the sentences by their labels, and report each label that is used again."""
        labelled: dict[str, Sentence] = {}
        for sentence in self._source.sentences:
            if sentence.label is None or (sentence.file and sentence not in self._rules_of_sentence):
                continue
            first = labelled.setdefault(_label_key(sentence.label.text), sentence)
            if first is not sentence:
                line = self._source.line_of(first.start)
                message = f"The label [{sentence.label.text}] is already used at line {line}. Give this one another."
                self._source.report(Refusal(sentence.label, message))
        return labelled

    def _rules_named(self, label: Word, labelled: Mapping[str, Sentence], predicate: str) -> list[int]:
        """Return the numbers of the rules with this label, or report why a rule about the predicate cannot name it."""
        named = labelled.get(_label_key(label.text))
        if named is None:
            suggestion = closest(label.text, (other.label.text for other in labelled.values() if other.label))
            message = f"No rule has the label [{label.text}]. Put that label before the rule that this one overrides."
            fix = suggestion and f"[{suggestion}]"
            self._source.report(Refusal(label, message + did_you_mean(fix), fix))
            return []
        rules = self._rules_of_sentence.get(named, [])
        if rules and rules[0].predicate == predicate:
            return [rule.number for rule in rules if not rule.implied and rule.sentence == rules[0].sentence]
        # A sentence that could not be read has its own message.
        if rules or not any(named.start <= problem.start <= named.end for problem in self._source.problems):
            what = f"is about “{rules[0].predicate}”" if rules else "is not a rule"
            message = f"[{label.text}] {what}, so a rule about “{predicate}” cannot override it. Name another."
            self._source.report(Refusal(label, message + _modal_advice(predicate, [rule.predicate for rule in rules])))
        return []

    def check(self, rules: Sequence[Rule], stated: set[str], *, all_read: bool) -> None:
        """Report the faults in the priorities. `stated` are the predicates that have facts.

        `all_read` says that every sentence was read, so that what seems to be absent is.
        """
        by_predicate: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            by_predicate[rule.predicate].append(rule)
        if any(rule.mode != "plain" or rule.despite for rule in rules) or len(rules) > limits.RULES_PER_PREDICATE:
            for key, own in by_predicate.items():
                written = [rule for rule in own if rule.sentence > 0]
                for rule, message in self._faults(written, has_facts=key in stated or not all_read):
                    self._source.report(Refusal(rule.origin, message))
        if any(rule.mode == "presumption" for rule in rules):
            self._check_presumptions(by_predicate)

    def _faults(self, rules: list[Rule], has_facts: bool) -> Iterator[tuple[Rule, str]]:
        """Yield the faults among the rules about one predicate, each as the rule to blame and a message."""
        if len(rules) > limits.RULES_PER_PREDICATE:
            most, key = limits.RULES_PER_PREDICATE, rules[0].predicate
            yield rules[-1], f"There are over {most:,} rules about “{key}”. Put them in a table of data."
            return
        if all(rule.mode == "plain" and not rule.despite for rule in rules):
            return
        above = superior_rules(rules)
        if circle := [rule for rule in rules if rule.number in above[rule.number]]:
            lines = list(dict.fromkeys(str(rule.origin.line) for rule in circle))
            where = f"lines {', '.join(lines)}" if len(lines) > 1 else f"line {lines[0]}"
            yield circle[-1], f"The rules at {where} override one another in a circle. Remove one “Despite”."
        first_rules = {rule.sentence: rule for rule in reversed(rules)}
        for rule in first_rules.values():
            is_alone = len(first_rules) == 1 and not has_facts
            if rule.mode == "otherwise" and (message := self._otherwise_fault(rule.predicate, is_alone)):
                yield rule, message
        yield from _additions_to_exact_rules(rules, first_rules, above)

    def _otherwise_fault(self, key: str, is_alone: bool) -> str | None:
        """Return why the predicate cannot have an `Otherwise`, or None if it can."""
        if self._predicates[key].is_input:
            return (
                f"“{key}” is an input, and a blank there is unknown, so “Otherwise” cannot settle it. "
                "Write “Unless shown otherwise, …” to presume it."
            )
        if is_alone:
            others = [other for other in self._predicates if other != key]
            advice = _modal_advice(key, others) or did_you_mean(closest(key, others))
            return f"“Otherwise” follows other rules, and no other is about “{key}”. Add one.{advice}"
        return None

    def _check_presumptions(self, by_predicate: Mapping[str, list[Rule]]) -> None:
        """Report each presumption that a rival rule depends on, and that could so defeat itself."""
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


def _additions_to_exact_rules(
    rules: Sequence[Rule], first_rules: Mapping[int, Rule], above: Mapping[int, Collection[int]]
) -> Iterator[tuple[Rule, str]]:
    """Yield each rule that overlaps an `exactly when` with no `Despite` between the two, and a message."""
    exact_sentences = [rule.sentence for rule in rules if rule.implied]
    for sentence in exact_sentences:
        exact = first_rules[sentence]
        for rule in first_rules.values():
            has_priority = rule.number in above[exact.number] or exact.number in above[rule.number]
            if rule is exact or (rule.mode == "plain" and has_priority) or not _may_overlap(rule, exact):
                continue
            if rule.sentence in exact_sentences and rule.number < exact.number:
                continue  # Of two such rules, only the later one is blamed.
            message = (
                f"The rule at line {exact.origin.line} says exactly when “{exact.predicate}”, so no other can add to "
                f"it. Begin this one with “Despite [{exact.origin.label or 'its label'}],”, or change “exactly when” "
                "to “if”."
            )
            yield rule, message


def _modal_advice(key: str, others: Sequence[str]) -> str:
    """Return a sentence for an author who may have confused `must not` with `need not`, or ""."""
    if key.replace(" may ", " must ", 1) in set(others) - {key}:
        return " “must not” is the opposite of “may”: the opposite of “must” is “need not”."
    if key.replace(" must ", " may ", 1) in set(others) - {key}:
        return " “need not” is the opposite of “must”: the opposite of “may” is “must not”."
    return ""


def _label_key(label: str) -> str:
    return " ".join(label.casefold().split())


def _may_overlap(first: Rule, second: Rule) -> bool:
    """Return whether two rules about one predicate could conclude of the same arguments."""
    pairs = zip(first.arguments, second.arguments, strict=True)
    return all(isinstance(a, Variable) or isinstance(b, Variable) or a == b for a, b in pairs)
