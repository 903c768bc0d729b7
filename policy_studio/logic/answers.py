"""The answer to a question."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, Literal

from policy_studio.logic.values import Value, plain_text


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    """The answer to a question. It compares equal to its JSON form, as in `answer == "True"`."""

    kind: Literal["True", "False", "Unknown", "Conflict", "value", "names"]
    value: Value = None
    names: tuple[str, ...] = ()

    @property
    def json(self) -> str | list[str]:
        """Return the answer as a certificate writes it."""
        if self.kind == "names":
            return list(self.names)
        return plain_text(self.value) if self.kind == "value" else self.kind

    def __str__(self) -> str:
        if self.kind not in ("value", "names"):
            return self.kind
        form = self.json
        return form if isinstance(form, str) else json.dumps(form, ensure_ascii=False)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Answer):
            return (self.kind, self.json) == (other.kind, other.json)
        return self.json == other

    def __hash__(self) -> int:
        return hash(str(self))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __bool__(self) -> bool:
        # `if decision.answer:` would take Unknown for one of True and False.
        raise TypeError('An answer may be Unknown or Conflict, so compare it: answer == "True".')


TRUE_ANSWER: Final = Answer("True")
FALSE_ANSWER: Final = Answer("False")
UNKNOWN_ANSWER: Final = Answer("Unknown")
CONFLICT_ANSWER: Final = Answer("Conflict")


def answer_text(answer: str | list[str]) -> str:
    """Return a stored answer as text. A list of names is joined with commas."""
    return answer if isinstance(answer, str) else ", ".join(answer) or "none"
