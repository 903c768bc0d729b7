"""Make a reason into a template, with blanks for its record's name and figures, so that like records can share it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, Final

from policy_studio.language.printer import English
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import Constant, Expression, Read, Variable
from policy_studio.logic.values import Known

# No English contains this character. A blank stands in for a name or a value, and so comes out in quotes.
MARK: Final = "\ue000"
_BLANK: Final = re.compile(f'"{MARK}([0-9]+){MARK}"')


def _blank(number: int) -> str:
    return f"{MARK}{number}{MARK}"


class ReasonTemplate:
    """Collects the blanks of one template, while a reason is worded in its voice."""

    def __init__(self, name: str) -> None:
        """Take the template from the reason for the record with this name, which the policy must not name."""
        self.name = name
        self._numbers: dict[str, int] = {}
        self.figures: list[tuple[Expression, Known]] = []  # This has every term that was shown, with its value.
        self._terms: list[Expression] = []

    def voice(self, *arguments: Any) -> English:
        return _Blanking(self, *arguments)

    def blank_for(self, term: Expression, known: Known) -> str:
        """Return the blank that stands for the term's figure, and note the figure."""
        self.figures.append((term, known))
        if (written := repr(term)) not in self._numbers:
            self._terms.append(term)
            self._numbers[written] = len(self._terms)
        return _blank(self._numbers[written])

    def pattern(self, reason: str) -> tuple[str, Sequence[Expression]]:
        """Return the reason as a pattern for `str.format`, and the terms whose figures it takes after the name."""
        used = list(dict.fromkeys([0, *map(int, _BLANK.findall(reason))]))
        escaped = reason.replace("{", "{{").replace("}", "}}")
        pattern = _BLANK.sub(lambda blank: f"{{{used.index(int(blank[1]))}}}", escaped)
        return pattern, [self._terms[number - 1] for number in used[1:]]


class _Blanking(English):
    """A printer that leaves blanks for the name and the figures. The true values still choose the words."""

    def __init__(
        self,
        form: ReasonTemplate,
        predicates: Mapping[str, Predicate],
        bindings: Mapping[str, Any] | None = None,
        figures: Mapping[int, Known] | None = None,
    ) -> None:
        self._form, self._places, self._values = form, predicates, dict(figures or {})
        super().__init__(predicates, dict.fromkeys(bindings or (), _blank(0)), self._values)

    def atom(self, atom: Atom, affirmed: bool = True) -> str:
        return super().atom((atom[0], (_blank(0),) * len(atom[1])), affirmed)

    def claim(self, atom: Atom, outcome: Known) -> str:
        predicate = self._places[atom[0]]
        if predicate.type is not None and outcome is not None:
            own = Read(atom[0], tuple(Variable(kind, kind) for kind in predicate.argument_kinds))
            outcome = self._form.blank_for(own, outcome)
        return super().claim((atom[0], (_blank(0),) * len(atom[1])), outcome)

    def expression(self, expression: Expression, *, nested: bool = False, figure: bool = True) -> str:
        is_record = isinstance(expression, Constant) and expression.type.base == "record"
        if is_record and expression == Constant(self._form.name, self.type_of(expression)):
            expression = Constant(_blank(0), self.type_of(expression))
        if (key := id(expression)) not in self._values:
            return super().expression(expression, nested=nested, figure=figure)
        known = self._values[key]
        self._values[key] = self._form.blank_for(expression, known)
        text = super().expression(expression, nested=nested, figure=figure)
        self._values[key] = known
        return text
