"""A sentence in the everyday forms, written out in the strict ones so that nothing is left to infer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Final

from policy_studio.language.compiler import Compiled
from policy_studio.language.diagnostics import TextEdit, edited
from policy_studio.language.editing.meanings import meaning_of
from policy_studio.language.editing.paraphrase import ParaphraseLine, Paraphraser, introduced
from policy_studio.language.inflection import plural, with_article
from policy_studio.language.lowering.dialect import classify
from policy_studio.language.printer import filled_in, total_link
from policy_studio.language.prose import capitalised
from policy_studio.language.syntax.lexer import in_quotes
from policy_studio.language.syntax.source import Sentence
from policy_studio.language.typed.figures import with_clear_decimals
from policy_studio.language.typed.record_picks import as_written
from policy_studio.logic.rules import Predicate, Rule
from policy_studio.logic.terms import (
    ALWAYS,
    Aggregate,
    Condition,
    Expression,
    Variable,
    for_some,
    free_variables,
)

_LONGEST_INLINE: Final = 160


def strict_form(compiled: Compiled, sentence: Sentence, read: Callable[[str], Compiled]) -> TextEdit | None:
    """Return the edit that writes an everyday rule in strict words, once reading those has given the same rules."""
    rules = compiled.meanings.get(sentence)
    if not isinstance(rules, list) or sentence.rows or sentence.start not in compiled.source.everyday:
        return None
    opening = classify(sentence).opening
    start = sentence.head.words[0].start
    lead = compiled.source.text[start : opening[-1].end] + " " if opening else ""
    edit = TextEdit(start, sentence.end, with_clear_decimals("\n".join(_sentences(as_written(rules), lead, compiled))))
    after = read(edited(compiled.source.text, [edit]))
    span = range(sentence.start, start + len(edit.text))
    if any(it in span for it in after.source.everyday) or _errors(after) > _errors(compiled):
        return None
    return edit if meaning_of(_rules(after)) == meaning_of(_rules(compiled)) else None


def _errors(compiled: Compiled) -> int:
    return sum(problem.severity == "error" for problem in compiled.problems)


def _rules(compiled: Compiled) -> list[Rule]:
    return [rule for meaning in compiled.meanings.values() if isinstance(meaning, list) for rule in meaning]


def _sentences(rules: Sequence[Rule], lead: str, compiled: Compiled) -> Iterator[str]:
    """Yield a sentence for each rule. `lead` is what the author put before the first, such as `Despite [A],`."""
    is_exact = len(rules) == 2 and rules[1].implied and rules[1].condition == ALWAYS
    for rule in rules[:1] if is_exact else rules:
        opening = lead if rule.mode == rules[0].mode else "Otherwise "
        text = _RuleWriter(compiled.dialect.predicates).rule(rule, "exactly when" if is_exact else "if")
        yield capitalised(f"{opening}{text}.")


class _RuleWriter(Paraphraser):
    """Writes one rule. A variable is introduced where it is first said."""

    def __init__(self, predicates: Mapping[str, Predicate]) -> None:
        super().__init__(predicates)
        self._new: set[Variable] = set()

    def expression(self, expression: Expression, *, nested: bool = False, figure: bool = True) -> str:
        if isinstance(expression, Variable) and expression in self._new:
            self._new.remove(expression)
            return with_article(introduced(expression))
        return super().expression(expression, nested=nested, figure=figure)

    def rule(self, rule: Rule, link: str) -> str:
        """Return the rule without its full stop. `link` stands before its conditions."""
        given = set() if isinstance(rule.outcome, bool) else free_variables(rule.outcome)
        self._new = {it for it in rule.arguments if isinstance(it, Variable)} | given
        condition = for_some([it for it in rule.existentials if it not in given], rule.condition)
        conclusion = self._conclusion_text(rule) + (f" (reason: {in_quotes(rule.reason)})" if rule.reason else "")
        return conclusion if condition == ALWAYS else f"{conclusion} {link} {self._conditions(condition)}"

    def _conclusion_text(self, rule: Rule) -> str:
        predicate, outcome = self._predicates[rule.predicate], rule.outcome
        names = [self.expression(argument) for argument in rule.arguments]
        if isinstance(outcome, bool):
            return filled_in(predicate.affirmed if outcome else predicate.denied, names)
        value = self._total_text(outcome) if isinstance(outcome, Aggregate) else self.expression(outcome)
        return f"{filled_in(predicate.affirmed, names)} is {value}"

    def _total_text(self, total: Aggregate) -> str:
        member = introduced(total.member).replace(total.member.kind, plural(total.member.kind), 1)
        members, condition = self.ranging(total.member, total.condition, member)
        where = "" if condition == ALWAYS else f" where {self._conditions(condition)}"
        return f"the {self.total_opening(total)} {total_link(total)} {members}{where}"

    def _conditions(self, condition: Condition) -> str:
        """Return the conditions on one line if they are a short, flat list, and else in bullets."""
        line = self.line(condition)
        joiner = {"all of these are true:": " and ", "any of these is true:": " or "}.get(line.text)
        is_flat = joiner and not any(it.under or it.text.startswith("there is") for it in line.under)
        if joiner and is_flat and len(inline := joiner.join(it.text for it in line.under)) <= _LONGEST_INLINE:
            return inline
        return "\n".join([line.text, *_bullets(line.under, "")])


def _bullets(lines: Sequence[ParaphraseLine], indent: str) -> Iterator[str]:
    for line in lines:
        yield f"{indent}- {line.text}"
        yield from _bullets(line.under, indent + "  ")
