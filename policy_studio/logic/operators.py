"""The operators of terms, grouped by their arity and types.

Each name is also the operator's form in a certificate. They are `Literal` types so that a `match` over an operator can
end in `assert_never`, and mypy then lists the places that a new operator must touch. A *moment* is a date or a time.
"""

from typing import Literal, TypeAlias

# The operators of an `Operation`.

# (number, number) -> number. `power` takes a whole exponent, and `difference` is never negative.
ArithmeticOperator: TypeAlias = Literal["plus", "minus", "times", "divided by", "power", "difference"]
# (number, number) -> number, or (moment, moment) -> moment.
ExtremeOperator: TypeAlias = Literal["greater", "lesser"]
# (number, step) -> number, a multiple of the step.
RoundingOperator: TypeAlias = Literal["rounded up", "rounded down", "rounded nearest"]
# (moment) -> number for `year` and `month`, (time) -> date for `date`, and (time) -> seconds for `time of day`.
DatePartOperator: TypeAlias = Literal["year", "month", "date", "time of day"]
# (number, moment) -> moment. The operation's `unit` is a unit of time, or the name of a calendar.
ShiftOperator: TypeAlias = Literal["after", "before"]
# (moment, moment) -> number, in the operation's `unit`.
MeasureOperator: TypeAlias = Literal["measure"]
# () -> time for `now`, and () -> date for `today`.
ClockOperator: TypeAlias = Literal["now", "today"]

# These need nothing but their arguments: no unit, no calendar and no clock.
PureOperator: TypeAlias = ArithmeticOperator | ExtremeOperator | RoundingOperator | DatePartOperator
Operator: TypeAlias = PureOperator | ShiftOperator | MeasureOperator | ClockOperator

# The operators of a `Comparison`.

# (value, value), both of one type. Text and records take only `=`.
OrderOperator: TypeAlias = Literal["=", "<", "<=", ">", ">="]
# (text, text), compared after case folding. `includes` looks for the second among the items of the first.
TextOperator: TypeAlias = Literal["contains", "starts with", "ends with", "includes"]
# `between` takes (value, low, high), `one of` takes (value, option, …), and `has` takes (value).
ValueTestOperator: TypeAlias = OrderOperator | TextOperator | Literal["between", "one of", "has"]
# `calendar` takes (moment), and tests it against the comparison's `calendar`.
ComparisonOperator: TypeAlias = ValueTestOperator | Literal["calendar"]

# The operators of an aggregate.

# `total`, `number` and `average` take numbers. `highest` and `lowest` take numbers or moments.
MeasuringOperator: TypeAlias = Literal["total", "number", "highest", "lowest", "average"]
# `different` counts the different values of any one type.
AggregateOperator: TypeAlias = MeasuringOperator | Literal["different"]
