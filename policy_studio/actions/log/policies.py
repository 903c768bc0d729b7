"""What the policies in a log add to its listing: their text, and the units of their answers."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from policy_studio.audit.log import reading
from policy_studio.audit.model import DecisionRow
from policy_studio.language.compiler import ReadPolicy, read_policy
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.literals import value_text
from policy_studio.language.printer import English
from policy_studio.logic.rules import FORMATS, What
from policy_studio.logic.values import ANSWER_PLACES, Type, exact_number


def policy_text(log: Path, sha256: str) -> str:
    with reading(log) as opened:
        return opened.policy_text(sha256)


def answers_with_units(log: Path, rows: Iterable[DecisionRow]) -> list[str]:
    """Return each row's answer with its unit: the log holds `60` for $60.

    An answer whose policy cannot be read stays as it is logged.
    """
    texts: dict[str, str] = {}
    types: dict[object, Type | None] = {}
    answers = []
    for row in rows:
        answer = row.answer_text
        if isinstance(row.answer, str) and _is_decimal(answer):
            key = (row.policy, row.outcome or row.question, *(kind for kind, _ in row.about))
            if key not in types:
                if row.policy not in texts:
                    texts[row.policy] = policy_text(log, row.policy)
                types[key] = _type_of(texts[row.policy], row)
            answer = with_unit(answer, types[key])
        answers.append(answer)
    return answers


def with_unit(answer: str, wanted: Type | None) -> str:
    """Return an answer, which is as a certificate gives it, with the unit of the type that was asked for."""
    if not (wanted and wanted.base == "number" and _is_decimal(answer)):
        return answer
    shown = value_text(exact_number(answer), wanted)
    _, _, decimals = answer.partition(".")
    may_be_rounded = len(decimals) >= ANSWER_PLACES
    return "about " + shown.removeprefix("about ") if may_be_rounded else shown


def _is_decimal(answer: str) -> bool:
    return answer.removeprefix("-").replace(".", "", 1).isdecimal()


def _type_of(text: str, row: DecisionRow) -> Type | None:
    """Return the type of the value that a decision asks for, under the policy with this text."""
    with suppress(PolicyError):
        policy = _read(text)
        query = policy.question(row.question, lambda name: {kind for kind, own in row.about if own == name}).query
        if isinstance(query, What):
            return English(policy.book.predicates).type_of(query.value)
    return None


@lru_cache(maxsize=8)
def _read(text: str) -> ReadPolicy:
    """Read a policy in the first format, which accepts every text that a later one does and gives the same types."""
    return read_policy(text, format=FORMATS[0])
