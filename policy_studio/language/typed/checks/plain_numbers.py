"""Plain numbers that do not say what they seem to, such as the 2 that counts as 200% beside a percentage."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import wraps
from itertools import permutations
from typing import Final, TypeVar

from policy_studio.language.diagnostics import Objection
from policy_studio.language.literals import value_text
from policy_studio.language.lowering.scope import Site
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.checks.intervals import constant_value
from policy_studio.language.typed.figures import could_be_thousands, thousands_objection
from policy_studio.logic.terms import Aggregate, Comparison, Constant, Expression, Operation, Read, walk
from policy_studio.logic.values import NUMBER, Number, Type, simplest

_Result = TypeVar("_Result")

_PERCENTAGE: Final = Type("number", percent=True)
_SUMS: Final = ("plus", "minus")
_ROUNDINGS: Final = ("rounded up", "rounded down", "rounded nearest")
_UNRELATED: Final = ("times", "divided by", "power", "has")  # their arguments need not be of one sort
# As a step or as something added, a smaller figure than this can only be the fraction itself: 0.02 for 2%.
_SMALLEST_POINTS: Final = Fraction(1, 10)


def _once_for_each_value(
    function: Callable[[Expression, Usage], _Result],
) -> Callable[[Expression, Usage], _Result]:
    """Keep the function's result for each defined value. Every row of a large table would ask about them all again."""

    @wraps(function)
    def remembering(expression: Expression, usage: Usage) -> _Result:
        if not isinstance(expression, Read) or expression.predicate not in usage.rules:
            return function(expression, usage)
        if (function, expression.predicate) not in usage.findings:
            usage.findings[function, expression.predicate] = function(expression, usage)
        result: _Result = usage.findings[function, expression.predicate]
        return result

    return remembering


def beside_percentages(site: Site, usage: Usage) -> Iterator[Objection]:
    """Object to the plain numbers that a comparison or a calculation sets beside a percentage."""
    operator = site.term.operator
    if operator in _UNRELATED:
        return
    parts = list(zip(site.term.arguments, site.arguments, strict=True))
    percentages = [(expression, words) for expression, words in parts if _is_percentage(expression, usage)]
    if not percentages:
        yield from _beside_multiples(site, usage)
        return
    percentage, its_words = percentages[0]
    for expression, words in parts:
        if _type(expression, usage).percent:
            continue
        figure = next((it for it in _figures(expression, usage) if _seems_percentage(it, operator)), None)
        # A written percentage that is added to something is meant as a share of it.
        is_share = operator in _SUMS and bool(_figures(percentage, usage)) and expression is site.term.arguments[0]
        if (is_share and (figure or _is_plain_input(expression, usage))) or (
            operator in _SUMS and _is_whole(expression, usage)
        ):
            yield _added_to_quantity(words, its_words, operator)
        elif figure is not None:
            yield _lacks_sign(expression, figure, words, its_words)


def _beside_multiples(site: Site, usage: Usage) -> Iterator[Objection]:
    """Object to `the rate times 12 is more than 36`, where the rate itself would have to pass 100%."""
    if site.term.operator in _SUMS:
        return
    parts = list(zip(site.term.arguments, site.arguments, strict=True))
    for multiple, its_words in parts:
        if factor := _factor(multiple, usage):
            for expression, words in parts:
                figure = next((it for it in _figures(expression, usage) if max(it, -it) > factor), None)
                if figure is not None:
                    yield _lacks_sign(expression, figure, words, its_words)
            return


@_once_for_each_value
def _factor(expression: Expression, usage: Usage) -> Number | None:
    """Return the written number by which the expression multiplies a percentage that is not written itself.

    From 100 on, the product is meant as a plain number, such as percentage points.
    """
    for source in _sources(expression, usage):
        if isinstance(source, Operation) and source.operator == "times" and not source.type.unit:
            for rate, times in permutations(source.arguments):
                if _is_percentage(rate, usage) and not _figures(rate, usage):
                    return next((figure for figure in _figures(times, usage) if 1 <= figure < 100), None)
    return None


def plain_thousands(site: Site, usage: Usage) -> Iterator[Objection]:
    """Object to a plain 1.500 beside a count, and to a plain 1.000 as a threshold."""
    beside_count = site.term.operator not in _UNRELATED and any(_is_whole(it, usage) for it in site.term.arguments)
    is_threshold = isinstance(site.term, Comparison) and not site.is_assignment
    for figure, *rest in site.arguments:
        if not rest and could_be_thousands(figure) and (beside_count or (is_threshold and figure.text.endswith("000"))):
            yield thousands_objection(figure)


def _seems_percentage(figure: Number, operator: str) -> bool:
    """Return whether a plain figure beside a percentage looks as if it had lost its sign."""
    size = max(figure, -figure)
    if operator in _SUMS:
        return size >= _SMALLEST_POINTS and figure != 1  # `1 plus` a rate is a factor
    return size >= _SMALLEST_POINTS if operator in _ROUNDINGS else size > 1


def _lacks_sign(expression: Expression, figure: Number, words: Sequence[Word], percentage: Sequence[Word]) -> Objection:
    meant = value_text(Fraction(figure) / 100, _PERCENTAGE)
    problem = f"{quote(percentage)} is a percentage, and {quote(words)} would be {value_text(figure, _PERCENTAGE)}."
    if isinstance(expression, Constant):
        return Objection(words, f"{problem} Write “{meant}”.", meant)
    where = f" where {quote(words)} is defined" if isinstance(expression, Read) else ""
    return Objection(words, f"{problem} Write “{meant}”{where}.")


def _added_to_quantity(words: Sequence[Word], percentage: Sequence[Word], operator: str) -> Objection:
    number, share = written(words), written(percentage)
    return Objection(
        words,
        f"{quote(words)} is a plain number, so {quote(percentage)} would count as a bare fraction and not as a share "
        f"of it. Write “{number} {operator} {share} of {number}”, or make both of them percentages.",
    )


def _type(expression: Expression, usage: Usage) -> Type:
    return English(usage.book.predicates).type_of(expression)


def _sources(expression: Expression, usage: Usage) -> list[Expression]:
    """Return what the expression can be, following defined values and picks to what they give."""
    found, seen, pending = [], set(), [expression]
    while pending:
        current = pending.pop()
        if isinstance(current, Read) and (definitions := usage.definitions(current.predicate)):
            if current.predicate not in seen:
                seen.add(current.predicate)
                pending += definitions
        elif isinstance(current, Operation) and current.operator in ("greater", "lesser"):
            pending += current.arguments
        else:
            found.append(current)
    return found


@_once_for_each_value
def _figures(expression: Expression, usage: Usage) -> list[Number]:
    """Return the numbers that the expression can be, as they are written or worked out from written ones."""
    found: list[Number] = []
    for source in _sources(expression, usage):
        if isinstance(source, Constant) and isinstance(source.value, int | Fraction):
            found.append(source.value)
        elif isinstance(source, Operation) and source.type == NUMBER:
            value = constant_value(source, usage)
            # Whoever works out a fraction, as in `1 divided by 3`, means the fraction.
            if value is not None and abs(value) > 1:
                found.append(simplest(value))
    return found


@_once_for_each_value
def _is_percentage(expression: Expression, usage: Usage) -> bool:
    """Return whether a reader takes it for a percentage.

    A factor such as `1 plus the rate` has the type of a percentage too, but is thought of as a plain number.
    """
    if not _type(expression, usage).percent:
        return False
    sums = (it for it in walk(*_sources(expression, usage)) if isinstance(it, Operation) and it.operator == "plus")
    return not any(Constant(1, NUMBER) in operation.arguments for operation in sums)


@_once_for_each_value
def _is_whole(expression: Expression, usage: Usage) -> bool:
    """Return whether it is a count, or a field that is declared to be a whole number without a unit."""
    for source in _sources(expression, usage):
        of = _type(source, usage)
        if (isinstance(source, Aggregate) and source.operator == "number") or (of.whole and not of.unit):
            return True
    return False


def _is_plain_input(expression: Expression, usage: Usage) -> bool:
    """Return whether it is a field, or a total of one, that is not known to be a fraction. A ratio is one."""
    for source in _sources(expression, usage):
        read = source.amount if isinstance(source, Aggregate) else source
        if isinstance(read, Read) and (predicate := usage.book.predicates[read.predicate]).is_input:
            high = predicate.declared.high
            if high is None or high[0] > 1:
                return True
    return False
