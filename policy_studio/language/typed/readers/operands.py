"""A value as it is being read: its type may still depend on where it is put."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from policy_studio.language.diagnostics import Refusal, closest, did_you_mean
from policy_studio.language.literals import value_text
from policy_studio.language.lowering.datetimes import WEEKDAYS
from policy_studio.language.lowering.scope import Binding
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.figures import could_be_thousands
from policy_studio.language.typed.types import argument_type, compatible, type_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import Constant, Expression
from policy_studio.logic.values import TIME_OF_DAY, Text, Type


@dataclass(slots=True)
class Operand:
    """A value with its words, before it is known what type its context wants."""

    words: Sequence[Word]
    expression: Expression | None = None  # None for a name or an `it`, which have no type of their own
    type: Type | None = None
    name: str | None = None  # what it would be as a record's name: `C1`, `"acct-007"`, `1001`
    referents: tuple[Binding, ...] = ()  # what `it` could be
    arithmetic: bool = False  # it has an operator outside parentheses
    open_ended: bool = False  # it ends in a worded form that could take in more arithmetic

    def as_type(self, wanted: Type) -> Expression | None:
        """Return the expression that the operand is where this type is wanted, or None if it does not fit."""
        if self.expression is not None and self.type and compatible(self.type, wanted):
            return self.expression
        if wanted.base == "record" and self.name:
            return Constant(self.name, wanted)
        fitting = [b.variable for b in self.referents if compatible(argument_type(b.variable.kind), wanted)]
        return fitting[0] if len(fitting) == 1 else None

    @property
    def description(self) -> str:
        """The operand and its type, as a message says them."""
        if self.type is not None:
            return f"{quote(self.words)} is {type_text(self.type)}"
        return f"{quote(self.words)} is {'a name' if self.name else 'a record'}"


def record_of(member: Binding) -> Operand:
    """Return the operand that stands for a variable where it is introduced."""
    return Operand(member.words, member.variable, argument_type(member.variable.kind))


def typed(operand: Operand) -> tuple[Expression, Type]:
    """Return the operand's expression and type where nothing around it gives a type, or raise Refusal."""
    if len(operand.referents) == 1:
        variable = operand.referents[0].variable
        return variable, argument_type(variable.kind)
    if operand.referents:
        raise unclear_pronoun(operand)
    if operand.expression is None or operand.type is None:
        raise Refusal(
            operand.words,
            f"{quote(operand.words)} reads as the name of a record, but nothing says of which kind. "
            f"Write “the claim {written(operand.words)}” or the like, or put text in double quotes.",
        )
    return operand.expression, operand.type


def unclear_pronoun(operand: Operand) -> Refusal:
    options = listed([f"“the {binding.noun}”" for binding in operand.referents], "or")
    return Refusal(operand.words, f"{quote(operand.words)} could be {options}. Write the one that you mean.")


def fitted(operand: Operand, wanted: Type, against: str) -> Expression:
    """Return the operand as a value of that type, or raise Refusal. `against` says what asks for it."""
    expression = operand.as_type(wanted)
    if expression is not None:
        return expression
    if len(operand.referents) > 1:
        raise unclear_pronoun(operand)
    fix, advice = None, "They cannot be mixed. Write both in the same terms."
    literal = operand.expression
    if wanted.base == "text" and operand.expression is None and operand.name:
        fix = f'"{operand.name}"'
    elif wanted.unit and operand.type and operand.type.percent:
        advice = f"Say what it is a percentage of, as in “{written(operand.words)} of …”."
    elif (
        wanted.base == "number"
        and wanted != TIME_OF_DAY
        and not could_be_thousands(operand.words[-1])
        and isinstance(literal, Constant)
        and literal.type.base == "number"
        and not literal.type.unit
    ):
        fix = value_text(literal.value, wanted)
    elif wanted.base == "date" and operand.name and operand.name.casefold() in WEEKDAYS:
        fix = f"a {operand.name}"
    elif operand.type == TIME_OF_DAY and wanted.base == "time":
        advice = "Write “the time of day of …” to compare it with the clock."
    elif operand.type and {operand.type.base, wanted.base} == {"date", "time"}:
        advice = "Write “the date of …” to compare a date and time with a date."
    raise Refusal(
        operand.words,
        f"{operand.description}, but {against} is {type_text(wanted)}. {f'Write “{fix}”.' if fix else advice}",
        fix,
    )


def as_choice(operand: Operand, expression: Expression, of: Type, subject: str) -> tuple[Expression, Refusal | None]:
    """Return a text in the spelling of its choice, or unchanged with a refusal if it is none of the type's choices."""
    if not (isinstance(expression, Constant) and isinstance(expression.value, Text) and of.choices):
        return expression, None
    for choice in of.choices:
        if expression.value == choice:
            return replace(expression, value=Text(choice)), None
    suggestion = closest(expression.value, of.choices)
    fix = suggestion and f'"{suggestion}"'
    options = listed([f'"{choice}"' for choice in of.choices], "or", most=12)
    return expression, Refusal(
        operand.words,
        f"{subject} is never {quote(operand.words)}: it is {options}.{did_you_mean(fix) or ' Write one of these.'}",
        fix,
    )


def choose_predicate(
    options: Sequence[Predicate], operands: Sequence[Operand], kinds_of: Mapping[str, set[str]], words: Sequence[Word]
) -> tuple[Predicate, tuple[Expression, ...]]:
    """Return the one of the options whose argument kinds the operands fit, and its arguments.

    Raise Refusal if not one.
    """
    fitting = []
    for predicate in options:
        arguments = [
            operand.as_type(argument_type(kind))
            for operand, kind in zip(operands, predicate.argument_kinds, strict=True)
        ]
        if all(argument is not None for argument in arguments):
            fitting.append((predicate, tuple(argument for argument in arguments if argument is not None)))

    def fits_what_is_known(predicate: Predicate) -> bool:
        named = [
            (o.name, kind)
            for o, kind in zip(operands, predicate.argument_kinds, strict=True)
            if o.name and kinds_of.get(o.name)
        ]
        return all(kind in kinds_of[name] for name, kind in named)

    fitting = [(predicate, found) for predicate, found in fitting if fits_what_is_known(predicate)] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        position = next(
            at for at in range(len(operands)) if len({predicate.argument_kinds[at] for predicate, _ in fitting}) > 1
        )
        operand, kinds = operands[position], [predicate.argument_kinds[position] for predicate, _ in fitting]
        if operand.referents:
            raise unclear_pronoun(operand)
        message = f"{quote(operand.words)} could be {listed([type_text(argument_type(kind)) for kind in kinds], 'or')}."
        raise Refusal(operand.words, f"{message} Write “the {kinds[0]} {written(operand.words)}” or the like.")
    for operand, kind in zip(operands, options[0].argument_kinds, strict=True):
        if len(operand.referents) > 1 and operand.as_type(argument_type(kind)) is None:
            raise unclear_pronoun(operand)
    wrong = next(
        o for o, kind in zip(operands, options[0].argument_kinds, strict=True) if o.as_type(argument_type(kind)) is None
    )
    known = listed([f"“{predicate.key}”" for predicate in options])
    raise Refusal(
        words, f"{wrong.description}, but the policy has only {known}. Declare or conclude this for that kind too."
    )
