"""Misspelt texts that are given to a defined value, whose choices no declaration lists."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from policy_studio.language.diagnostics import Objection
from policy_studio.language.lowering.scope import Site
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.objections.resemblance import is_slip
from policy_studio.language.syntax.lexer import in_quotes, quote
from policy_studio.logic.terms import Comparison, Constant, Read, walk


def misspelt_choices(usage: Usage, sites: Sequence[Site]) -> Iterator[Objection]:
    """Object to `the risk is "hihg"` as a conclusion or a fact, where the rules only ever ask for "high"."""
    tested: dict[str, set[str]] = {}
    for term, words, is_assignment in sites:
        if not is_assignment:
            continue
        read, given = term.arguments
        assert isinstance(read, Read)
        if (
            not isinstance(given, Constant)
            or given.type.base != "text"
            or usage.book.predicates[read.predicate].is_input
        ):
            continue
        if read.predicate not in tested:
            tested[read.predicate] = _texts_tested(read.predicate, usage)
        text, known = str(given.value).casefold(), tested[read.predicate]
        if text in {choice.casefold() for choice in known}:
            continue
        if meant := next((choice for choice in sorted(known) if is_slip(text, choice.casefold())), None):
            fix = in_quotes(meant)
            message = f"No rule asks whether “{read.predicate}” is {quote(words[1])}, which nearly spells {fix}."
            yield Objection(words[1], f"{message} Write “{fix}”.", fix)


def _texts_tested(key: str, usage: Usage) -> set[str]:
    """Return the texts that the rules compare the value with, and that it can be."""
    of = usage.book.predicates[key].type
    choices = of.choices if of else ()
    readers = (rule for predicate, needs in usage.needs.items() if key in needs for rule in usage.rules[predicate])
    return {
        str(argument.value)
        for rule in readers
        for test in walk(*rule.terms)
        if isinstance(test, Comparison) and any(isinstance(it, Read) and it.predicate == key for it in test.arguments)
        for argument in test.arguments
        if isinstance(argument, Constant) and (not choices or str(argument.value) in choices)
    }
