"""A sentence said back from its logic, with its grouping and its variables made plain."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Final, NamedTuple, assert_never

from policy_studio.language.compiler import Compiled
from policy_studio.language.inflection import with_article
from policy_studio.language.literals import value_text
from policy_studio.language.printer import English, variable_noun
from policy_studio.language.prose import capitalised, listed
from policy_studio.language.sentences import Meaning
from policy_studio.language.syntax.source import Sentence
from policy_studio.language.typed.record_picks import as_written
from policy_studio.language.typed.types import type_text
from policy_studio.language.typed.vocabulary import UNTYPED
from policy_studio.logic.records import THING, Fact
from policy_studio.logic.rules import (
    Expectation,
    Guarantee,
    Origin,
    Outcome,
    Predicate,
    RowRefusal,
    Rule,
    What,
    Whether,
)
from policy_studio.logic.terms import (
    ALWAYS,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Read,
    Some,
    Statement,
    Variable,
    conjuncts,
)

_MODES: Final = {
    "otherwise": "It is a default: it applies only where every rule above it fails.",
    "presumption": "It is a presumption: it applies wherever nothing else is proved.",
}
_INFERENCES: Final = {
    "owner": "“{words}” is {meant}.",
    "field": "“{words}” is about {meant}.",
    "choice": "“{words}” is the choice {meant}.",
    "has": "The condition on “{words}” fails unless {meant}.",
}
_MOST_ROWS: Final = 50


class ParaphraseLine(NamedTuple):
    """A line of a paraphrase, with the lines that are indented under it."""

    text: str
    under: Sequence[ParaphraseLine] = ()


def sentence_at(compiled: Compiled, offset: int) -> Sentence | None:
    """Return the sentence around this offset, or else the last one before it on its line."""
    source = compiled.source
    before = next((found for found in reversed(source.sentences) if found.start <= offset), None)
    return before if before and source.line_of(before.end - 1) >= source.line_of(offset) else None


def paraphrase(compiled: Compiled, said: Sentence) -> list[ParaphraseLine]:
    """Return what the sentence means, or nothing if it has an error or only sets something up."""
    if any(p.severity == "error" and said.start <= p.start < said.end for p in compiled.problems):
        return []
    predicates = dict(compiled.dialect.predicates)
    if (meaning := compiled.meanings.get(said)) is not None:
        if isinstance(meaning, Expectation):
            predicates |= {predicate.key: predicate for predicate in meaning.question.new_predicates}
        if isinstance(meaning, Fact) and meaning.predicate not in predicates:
            return [ParaphraseLine("A fact that no rule reads.")]
        return [*Paraphraser(predicates).of(meaning, said), *_inferred(compiled, said)]
    declared = (m.predicate for m in compiled.source.mentions if said.start <= m.start < said.end)
    return [ParaphraseLine(f"An input, “{key}”: {described(predicates[key])}.") for key in declared]


def _inferred(compiled: Compiled, said: Sentence) -> Iterator[ParaphraseLine]:
    """Yield what was worked out from the vocabulary, because the sentence leaves it unsaid."""
    lines = []
    for start, end, kind, _, meant in compiled.source.inferences:
        if said.start <= start < said.end:
            words = " ".join(compiled.source.plain[start:end].split())
            lines.append(ParaphraseLine(_INFERENCES[kind].format(words=words, meant=meant)))
    if lines:
        yield ParaphraseLine("Filled in from the vocabulary:", list(dict.fromkeys(lines)))


def described(predicate: Predicate) -> str:
    """Return a predicate's type and range, such as `money in USD, at least $0`."""
    of = predicate.type
    if of is None or of is UNTYPED:
        return "yes or no" if of is None else of.unit
    kind = "one of " + listed([f'"{choice}"' for choice in of.choices], "or", most=8) if of.choices else type_text(of)
    if of.is_list:
        kind = kind.replace("one of", "any of", 1) if of.choices else "a list of text"
    bounded = predicate.declared.low or predicate.declared.high
    parts = [
        "a whole number" if of.whole and not of.unit else kind,
        value_text(predicate.declared, of) if bounded else "",
    ]
    return ", ".join(filter(None, [*parts, "or none" if predicate.optional else ""]))


def _noun(variable: Variable) -> str:
    """Return the variable's noun. Two variables that a sentence calls alike are told apart by number."""
    number = re.search(r" \d+$", variable.name)
    return variable_noun(variable) + (number.group() if number else "")


def introduced(variable: Variable) -> str:
    """Return the words that introduce a variable: its kind, and its noun if that is another."""
    noun = _noun(variable)
    kind = "thing or person" if variable.kind == THING else variable.kind
    return noun if noun == kind else f"{kind} (the {noun})"


class Paraphraser(English):
    """Says the meaning of a sentence as a tree of lines."""

    def expression(self, expression: Expression, *, nested: bool = False, figure: bool = True) -> str:
        if isinstance(expression, Variable):
            return f"the {_noun(expression)}"
        return super().expression(expression, nested=nested, figure=figure)

    def of(self, meaning: Meaning, said: Sentence) -> Iterator[ParaphraseLine]:
        if isinstance(meaning, list):
            yield from self._rules(as_written(meaning), said)
        elif isinstance(meaning, Fact):
            yield ParaphraseLine(f"A fact: {self.claim((meaning.predicate, meaning.arguments), meaning.outcome)}.")
        elif isinstance(meaning, Outcome):
            yield self._for_every(meaning.variables, list(self._outcome(meaning)))
        elif isinstance(meaning, RowRefusal):
            lines = [self._branch("If, as it was read,", meaning.condition), ParaphraseLine("Then its row is refused.")]
            yield self._for_every([meaning.variable], lines)
        elif isinstance(meaning, Guarantee):
            yield ParaphraseLine("A claim about the policy, to be proved. It decides nothing.")
            opening = "Exactly when" if meaning.exactly else "If"
            given = [] if meaning.condition == ALWAYS else [self._branch(opening, meaning.condition)]
            yield self._for_every(meaning.variables, [*given, self._branch("It must follow that", meaning.claim)])
        elif isinstance(meaning, Expectation):
            query = meaning.question.query
            assert isinstance(query, Whether | What)
            yield ParaphraseLine(f"The example passes if asking {self._asked(query)} gives {meaning.expected}.")
        elif isinstance(meaning, datetime):
            yield ParaphraseLine(f"In this example, “now” is {value_text(meaning, None)}.")
        elif isinstance(meaning, Origin):
            yield ParaphraseLine("A statement that nothing can support is False. Declared inputs stay Unknown.")
        else:
            assert_never(meaning)

    def _outcome(self, outcome: Outcome) -> Iterator[ParaphraseLine]:
        yield ParaphraseLine(f"Decide {self._asked(outcome.query)}.")
        if outcome.among != ALWAYS:
            yield self._branch("Only where", outcome.among)
        if grouping := outcome.grouping:
            values = listed(list(map(self.expression, grouping.values)))
            yield ParaphraseLine(f"Ask about {values}, for each {grouping.member.kind}. Ask each question once.")
        if outcome.scope != ALWAYS:
            yield self._branch("Leave it out where", Not(outcome.scope))

    def _asked(self, query: Whether | What) -> str:
        return self.expression(query.value) if isinstance(query, What) else f"whether {self.condition(query.condition)}"

    def _rules(self, rules: Sequence[Rule], said: Sentence) -> Iterator[ParaphraseLine]:
        first = rules[0]
        lines = []
        for rule in rules[:_MOST_ROWS]:
            if rule.implied:
                among = "" if rule.condition == ALWAYS else f" and {self.condition(rule.condition, nested=True)}"
                lines.append(ParaphraseLine(f"Where that fails{among}, {self._conclusion(rule).text}"))
            elif rule.mode == "otherwise" and first.mode != "otherwise":
                lines.append(ParaphraseLine("Where every rule above fails:", self._rule(rule)))
            elif rule.row_line:
                lines.append(ParaphraseLine(f"By the row at line {rule.row_line}:", self._rule(rule)))
            else:
                lines += self._rule(rule)
        if len(rules) > _MOST_ROWS:
            lines.append(ParaphraseLine(f"And {len(rules) - _MOST_ROWS:,} more rows."))
        variables = [argument for argument in first.arguments if isinstance(argument, Variable)]
        yield from [self._for_every(variables, lines)] if variables else lines
        if first.reason:
            yield ParaphraseLine(f"Where it applies, it gives the reason “{first.reason}”.")
        if first.first_match:
            yield ParaphraseLine("A row applies only where every row above it fails.")
        if first.mode in _MODES:
            yield ParaphraseLine(_MODES[first.mode])
        if labels := [f"[{word.text}]" for word in said.head.words if word.kind == "label"]:
            yield ParaphraseLine(f"It overrides {listed(labels)}.")

    def _rule(self, rule: Rule) -> list[ParaphraseLine]:
        conclusion = self._conclusion(rule)
        if rule.unconditional:
            return [conclusion._replace(text=capitalised(conclusion.text))]
        some = listed([with_article(introduced(variable)) for variable in rule.existentials])
        opening = f"If there is {some} such that" if some else "If"
        return [self._branch(opening, rule.condition), conclusion._replace(text=f"Then {conclusion.text}")]

    def _conclusion(self, rule: Rule) -> ParaphraseLine:
        if isinstance(rule.outcome, bool):
            return ParaphraseLine(self.condition(Statement(rule.predicate, rule.arguments), not rule.outcome) + ".")
        value, total = self.expression(Read(rule.predicate, rule.arguments)), rule.outcome
        if not isinstance(total, Aggregate):
            return ParaphraseLine(
                f"{value} is {'none' if total == Constant(None, self.type_of(total)) else self.expression(total)}."
            )
        # A pick and a total of dates have words of their own, as in `the line with the latest pack date`.
        is_worded = total.operator in ("number", "different") or total.type.base != "number"
        what = (
            f"the {self.total_opening(total)}"
            if is_worded
            else f"the {total.operator} of {self.expression(total.amount)}"
        )
        member, condition = self.ranging(total.member, total.condition, introduced(total.member))
        opening = f"{value} is {what}, taking each {member}"
        return ParaphraseLine(opening + ".") if condition == ALWAYS else self._branch(f"{opening} where", condition)

    def _for_every(self, variables: Sequence[Variable], lines: Sequence[ParaphraseLine]) -> ParaphraseLine:
        each = listed([f"every {introduced(variable)}" for variable in dict.fromkeys(variables)])
        return ParaphraseLine(f"For {each}:" if each else "Once:", lines)

    def _branch(self, opening: str, condition: Condition) -> ParaphraseLine:
        """Return the condition's lines, with these words in front of the first."""
        line = self.line(condition)
        return ParaphraseLine(f"{opening} {line.text}", line.under)

    def line(self, condition: Condition, negated: bool = False) -> ParaphraseLine:
        """Return the condition or its negation, with a line under it for each of its parts."""
        match condition:
            case Not():
                return self.line(condition.condition, not negated)
            case AtLeast() if condition.parts:
                return self._list(condition, negated)
            case Some():
                return self._quantified(condition, negated)
            case Statement() | Given() | Comparison() | AtLeast():
                return ParaphraseLine(self.condition(condition, negated))
            case _:
                assert_never(condition)

    def _list(self, condition: AtLeast, negated: bool) -> ParaphraseLine:
        total = len(condition.parts)
        needed = total + 1 - condition.count if negated else condition.count
        parts = [self.line(part, negated) for part in condition.parts]
        if needed == total:
            return ParaphraseLine("all of these are true:", parts)
        if needed == 1:
            return ParaphraseLine("any of these is true:", parts)
        return ParaphraseLine(f"at least {needed} of these are true:", parts)

    def _quantified(self, condition: Some, negated: bool) -> ParaphraseLine:
        member, inner = self.ranging(condition.variable, condition.condition, introduced(condition.variable))
        if condition.from_every and negated:
            *where, failing = conjuncts(inner)
            given = [self._branch("if" if at == 0 else "and", part) for at, part in enumerate(where)]
            claim = self._branch("then" if where else "it holds that", Not(failing))
            return ParaphraseLine(f"for every {member}:", [*given, claim])
        opening = f"there is {'no ' + member if negated else with_article(member)}"
        return ParaphraseLine(opening) if inner == ALWAYS else self._branch(f"{opening} where", inner)
