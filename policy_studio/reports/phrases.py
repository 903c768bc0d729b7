"""Word a certificate's answer and facts. These words are part of the format, as `block.py` explains."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Final, NamedTuple, assert_never

from policy_studio.checker.receipts.receipt import ReceiptVerdict
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.stored_policy import policy_of
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Predicate, Question, Rulebook, What
from policy_studio.logic.terms import Aggregate, Constant, Operation, Read, Variable
from policy_studio.logic.values import Type, exact_number, exact_text

_STATUSES: Final = {"True": "holds", "False": "fails", "Unknown": "unknown", "Conflict": "conflict"}
_CURRENCY_SIGNS: Final = {"USD": "$", "EUR": "€", "GBP": "£"}
_DECIMAL: Final = re.compile(r"(-?)([0-9]{1,60})(?:\.([0-9]+))?")
_NUMBER: Final = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_TITLE: Final = re.compile(r"^#(?!#)[ \t]*(\S.*)$", re.MULTILINE)
_LISTED: Final = ("format", "policy", "question", "answer", "as_of", "conclusion", "reasons")
_NOTHING: Final[frozenset[str]] = frozenset()


def inflected(noun: str, count: int) -> str:
    """Return a regular noun in the singular or the plural, as the count requires."""
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {inflected(noun, count)}"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def joined(items: Sequence[str], most: int) -> str:
    """Return the first `most` items with commas between, and say how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def number_ranges(numbers: Iterable[int]) -> list[str]:
    """Return each run of consecutive numbers as one range."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return [str(first) if first == last else f"{first}–{last}" for first, last in runs]


def title_of(policy_text: str) -> str:
    title = _TITLE.search(policy_text)
    return clipped(title[1].strip(), 120) if title else "Untitled policy"


class Disclosed(NamedTuple):
    """A record that a certificate shows."""

    kind: str
    name: str
    withheld: frozenset[str]  # The cells of these predicates are not shown.


def records_in(decisions: Iterable[Proved]) -> dict[str, dict[str, frozenset[str]]]:
    """Return the records that the decisions disclose, by kind and then by name, with what all of them withhold."""
    found: dict[str, dict[str, frozenset[str]]] = {}
    for decision in decisions:
        for kind, name, withheld in decision.disclosed:
            own = found.setdefault(kind, {})
            own[name] = own[name] & withheld if name in own else withheld
    return {kind: found[kind] for kind in sorted(found)}


def _disclosed(book: Rulebook, record: Json) -> Disclosed:
    kind, name = record["kind"], record["name"]
    if "disclosed" not in record:
        return Disclosed(kind, name, _NOTHING)
    # In plain sentences a fact may be stated of any predicate.
    fields = (it for it in book.predicates.values() if (it.is_input or book.plain) and it.argument_kinds[:1] == (kind,))
    return _shared(Disclosed(kind, name, frozenset(it.key for it in fields).difference(record["disclosed"])))


@lru_cache(maxsize=16_384)
def _shared(disclosed: Disclosed) -> Disclosed:
    """Return an equal one that is already held, since the decisions of a batch show the same records many times."""
    return disclosed


@dataclass(frozen=True)
class Proved:
    """A decision whose certificate and receipt have both passed."""

    report: Json
    policy: ReadPolicy
    receipt: ReceiptVerdict
    steps: int
    disclosed: tuple[Disclosed, ...]

    @classmethod
    def of(cls, report: Json, receipt: ReceiptVerdict) -> Proved:
        policy = policy_of(report)
        disclosed = tuple(_disclosed(policy.book, record) for record in report["evidence"]["records"])
        return cls(report, policy, receipt, len(report["steps"]), disclosed)

    def without_proof(self) -> Proved:
        """Return only what a batch's own pages say of the decision, which takes far less memory."""
        return replace(self, report={key: self.report[key] for key in _LISTED})

    @property
    def has_stored_proof(self) -> bool:
        """True if its run is of format 1. A later run logs no proof, and one is built for each report."""
        return bool(self.report["format"] == "1")

    @property
    def number(self) -> int:
        assert self.receipt.decision is not None
        return self.receipt.decision

    @cached_property
    def question(self) -> Question:
        return self.policy.question(self.report["question"])

    @property
    def policy_title(self) -> str:
        return title_of(self.report["policy"]["text"])

    @property
    def _query(self) -> Json:
        query: Json = self.report["conclusion"]["query"]
        return query

    @property
    def status(self) -> str:
        """The answer's status: "holds", "fails", "unknown", "conflict", or "value" for a value or a list of names."""
        return self.status_of(self.report["answer"])

    @cached_property
    def answer(self) -> str:
        return self.worded(self.report["answer"])

    def status_of(self, answer: str | list[str]) -> str:
        """Return the status of any answer to this decision's question."""
        has_status = "whether" in self._query or answer in ("Unknown", "Conflict")
        return _STATUSES.get(str(answer), "value") if has_status else "value"

    def worded(self, answer: str | list[str]) -> str:
        """Return any answer to this decision's question with its unit. An override of format 1 may be free text."""
        if isinstance(answer, list):
            return joined(answer, 500) or "None"
        if not _NUMBER.fullmatch(answer) or not isinstance(query := self.question.query, What):
            return answer
        match query.value:
            case Read():
                return _value(answer, self.policy.book.predicates[query.value.predicate].type)
            case Constant() | Operation() | Aggregate():
                return _value(answer, query.value.type)
            case Variable():
                raise AssertionError("A question's value has no free variable.")
            case _:
                assert_never(query.value)

    @property
    def topic(self) -> str:
        """What the question has in common with those about other records, such as “Whether a claim is payable”."""
        term = self._query.get("whether") or self._query.get("what") or [""]
        predicate = self.policy.book.predicates.get(term[1]) if term[0] in ("holds", "read") else None
        if predicate is None:
            return "Other questions"
        if predicate.type:
            return predicate.key[:1].upper() + predicate.key[1:]
        places = ["something"] * len(predicate.argument_kinds)
        return f"Whether {_statement(predicate, places) if self.policy.book.plain else predicate.key}"

    def facts(self) -> Iterator[tuple[str, str, str]]:
        """Yield each input of the proof: what it speaks of, its value, and where it was read."""
        predicates = {
            **self.policy.book.predicates,
            **{predicate.key: predicate for predicate in self.question.new_predicates},
        }
        holders = (self.report["policy"], *self.report["evidence"]["records"])
        sources: dict[tuple[Any, ...], Any] = {}
        for holder in holders:
            for fact in holder["facts"]:
                sources.setdefault(_identity(fact, predicates), fact.get("source") or holder.get("source"))
        for step in self.report["steps"]:
            if step["kind"] == "input":
                predicate = predicates[step["statement"][0]]
                statement = _statement(predicate, step["statement"][1:])
                yield (
                    statement[:1].upper() + statement[1:] if predicate.affirmed[0] != 0 else statement,
                    _value(step["outcome"], predicate.type),
                    f"{_source(sources.get(_identity(step, predicates)))} (step {step['step']})",
                )


def _identity(fact: Json, predicates: Mapping[str, Predicate]) -> tuple[Any, ...]:
    """Return a key by which a step finds its fact. Text is compared without regard to case."""
    predicate, outcome = predicates.get(fact["statement"][0]), fact["outcome"]
    is_text = predicate and predicate.type and predicate.type.base == "text" and isinstance(outcome, str)
    return *fact["statement"], outcome.casefold() if is_text else outcome


def _statement(predicate: Predicate, names: Sequence[str]) -> str:
    return " ".join(names[part] if isinstance(part, int) else part for part in predicate.affirmed)


def _source(source: Sequence[Any] | None) -> str:
    if source is None:
        return "not listed in its table"
    file, unit, number = source
    return f"typed by {file}" if unit == "typed" else f"{file or 'the policy'}, {unit} {number}"


def _value(written: str | bool | None, value_type: Type | None) -> str:
    """Return a value of a certificate with its unit."""
    if written is None:
        return "none"
    if not isinstance(written, str):
        return "yes" if written else "no"
    if value_type is None or value_type.base != "number":
        return written
    if value_type.percent:
        return f"{exact_text(exact_number(written) * 100)}%"
    if not value_type.unit:
        return written
    sign, digits = "", written
    if parts := _DECIMAL.fullmatch(written):
        sign, whole, decimals = parts.groups("")
        digits = f"{int(whole):,}"
        if decimals:
            digits += "." + (decimals.ljust(2, "0") if value_type.money else decimals)
    if value_type.money:
        return f"{sign}{_CURRENCY_SIGNS.get(value_type.unit, value_type.unit + ' ')}{digits}"
    return f"{sign}{digits} {value_type.unit}"
