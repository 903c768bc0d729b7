"""Make a reason into a template, with blanks for its names and figures, so that rows which are alike can share it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, Final, Literal, NamedTuple

from policy_studio.language.printer import English
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import Constant, Expression, Variable, free_variables, substituted
from policy_studio.logic.values import Known, Type, Unknown, Value, identical

MARK: Final = "\ue000"  # No English contains this character. One stands on either side of a blank.
_MORE: Final = re.compile(r"(?<= and )[0-9,]+(?= more[;.])")


class Blank(NamedTuple):
    """A place in a template: for the name or the figure of this number, or for where a fact was given.

    One of the sort "more" is for the rest of a long list, which is a total's members less this number.
    """

    sort: Literal["name", "figure", "source", "more"]
    number: int = 0


class Template(NamedTuple):
    """A reason's words, with a blank between each two of them."""

    words: Sequence[str]
    blanks: Sequence[Blank]

    def filled(self, texts: Mapping[Blank, Iterable[str]], size: int) -> Iterable[str]:
        """Return so many reasons, given each blank's text for every one of them."""
        pieces: list[Iterable[str]] = [repeat(self.words[0], size)]
        for blank, words in zip(self.blanks, self.words[1:], strict=True):
            pieces += texts[blank], repeat(words, size)
        return map("".join, zip(*pieces, strict=True))


class Figure(NamedTuple):
    """An expression, with what its variables stand for."""

    term: Expression
    bindings: Mapping[str, Any]


class Blanks:
    """Leaves blanks in the reason for one row, while that is worded in its voice."""

    def __init__(self, names: Sequence[Any], figures: Sequence[Figure], claims: Mapping[int, Known]) -> None:
        """The names include dates that variables stand for. `claims` has the value of each figure that is proved."""
        self._names = {name: number for number, name in enumerate(names)}
        self._figures = {self._identity(*figure): number for number, figure in enumerate(figures)}
        self._claims = claims
        self._blanks: dict[object, int] = {}  # It numbers each blank, and each other thing that was left out.
        self.worded: list[tuple[int, Known]] = []  # This has the number of each figure that was met, with its value.

    def voice(self, *arguments: Any) -> English:
        return _Blanking(self, *arguments)

    def for_name(self, name: Value) -> str:
        return self._marked(Blank("name", self._names[name]) if name in self._names else ("stray", name))

    def for_figure(self, term: Expression, bindings: Mapping[str, Any], known: Known) -> str:
        if (identity := self._identity(term, bindings)) not in self._figures:
            return self._marked(identity)
        self.worded.append((self._figures[identity], known))
        return self._marked(Blank("figure", self._figures[identity]))

    def for_claim(self, outcome: Known) -> str:
        for number, claimed in self._claims.items():
            if not isinstance(outcome, Unknown) and identical(claimed, outcome):  # type: ignore[arg-type]
                return self._marked(Blank("figure", number))
        return self._marked(("stray", outcome))

    def _identity(self, term: Expression, bindings: Mapping[str, Any]) -> str:
        """Return a text that expressions share where they have the same words, so that a reason says them once."""
        meanings: dict[Variable, Expression] = {}
        for variable in free_variables(term):
            value = bindings.get(variable.name)
            # A date that a rule states is no blank, even where this row has the same date.
            is_record = isinstance(value, str)
            meanings[variable] = (
                Constant(value, Type("record", variable.kind)) if is_record else Variable(str(value), "")
            )
        return repr(substituted(term, meanings))

    def _marked(self, blank: object) -> str:
        return f"{MARK}{self._blanks.setdefault(blank, len(self._blanks))}{MARK}"

    def template(self, reason: str, source: str = "", members: int = 0) -> Template | None:
        """Return the reason as a template, or None if it has a name or a figure for which there is no blank.

        `source` is what it says of a fact's place, and `members` is the size of a total that it does not list in full.
        """
        if source:
            reason = reason.replace(source, self._marked(Blank("source")))
        if members and (more := _MORE.search(reason)):
            rest = Blank("more", members - int(more[0].replace(",", "")))
            reason = reason[: more.start()] + self._marked(rest) + reason[more.end() :]
        pieces, left_out = reason.split(MARK), list(self._blanks)
        blanks = [blank for number in pieces[1::2] if isinstance(blank := left_out[int(number)], Blank)]
        return Template(pieces[::2], blanks) if len(blanks) == len(pieces) // 2 else None


class _Blanking(English):
    """A printer that leaves blanks for names and figures. The true values still choose the words."""

    def __init__(self, blanks: Blanks, predicates: Mapping[str, Predicate], *arguments: Any) -> None:
        super().__init__(predicates, *arguments)
        self._blanks = blanks

    def name(self, value: Value, kind: str) -> str:
        return self._blanks.for_name(value)

    def figure(self, expression: Expression, known: Known, value_type: Type | None) -> str:
        return self._blanks.for_figure(expression, self._bindings, known)

    def claim(self, atom: Atom, outcome: Known) -> str:
        if self._predicates[atom[0]].type is None or outcome is None:
            return super().claim(atom, outcome)
        return f"{self.atom(atom)} is {self._blanks.for_claim(outcome)}"
