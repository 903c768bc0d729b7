"""Rules, questions and evidence as the plain JSON data of a certificate."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, Final, TypeAlias, assert_never

from policy_studio.logic.records import (
    DAY_LIST,
    AnySelection,
    Atom,
    Constraint,
    Evidence,
    Fact,
    KeyedSelection,
    Record,
    Selection,
    Source,
)
from policy_studio.logic.rules import Predicate, Question, Rule, Rulebook, What, Whether, Which
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    AtLeast,
    Comparison,
    Constant,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Variable,
)
from policy_studio.logic.values import (
    CLASH,
    Bound,
    Known,
    Text,
    Type,
    Unknown,
    Value,
    exact_number,
    exact_text,
)

Json: TypeAlias = dict[str, Any]
Predicates: TypeAlias = Mapping[str, Predicate]

_NUMBER: Final = re.compile(r"-?[0-9]{1,110000}([./][0-9]{1,110000})?")


def text_hash(text: str) -> str:
    """Return the SHA-256 of the text's UTF-8, in hexadecimal."""
    return hashlib.sha256(text.encode()).hexdigest()


def encode_policy(book: Rulebook) -> Json:
    """Return a certificate's `policy`: the text, and what it was read as."""
    recurring = {
        name: [[day.month, day.first, day.last, day.weekday] for day in days]
        for name, days in book.recurring_days.items()
    }
    return {
        **({} if book.format == "1" else {"format": book.format}),
        "text": book.text,
        "sha256": text_hash(book.text),
        "plain": book.plain,
        "closed_world": book.closed_world is not None,
        "open_kinds": sorted(book.open_kinds),
        "names": {kind: list(names) for kind, names in book.names.items()},
        "wordings": {key: encode_predicate(predicate) for key, predicate in book.predicates.items()},
        "calendars": {
            name: {"weekdays": sorted(calendar.weekdays), "lists": list(calendar.lists)}
            for name, calendar in book.calendars.items()
        },
        "days": {name: sorted(str(day) for day in days) for name, days in book.days.items()},
        **({"recurring": recurring} if recurring else {}),
        "offsets": dict(book.offsets),
        "facts": [_encode_fact(fact, None) for fact in book.facts],
        "rules": [_encode_rule(rule) for rule in book.rules],
    }


def encode_predicate(predicate: Predicate) -> Json:
    """Return a predicate's entry in `wordings`."""
    encoded: Json = {
        "places": list(predicate.argument_kinds),
        "type": predicate.type.base if predicate.type else "yes/no",
    }
    if predicate.type and predicate.type.base == "record":
        encoded["kind"] = predicate.type.unit
    if predicate.is_input:
        encoded["input"] = True
    if predicate.optional:
        encoded["optional"] = True
    if predicate.type and predicate.type.base != "time" and (predicate.declared.low or predicate.declared.high):
        encoded["range"] = encode_outcome(predicate.declared)["unknown"]
    return encoded


def _encode_rule(rule: Rule) -> Json:
    encoded: Json = {
        "rule": rule.number,
        "sentence": rule.sentence,
        "line": rule.row_line or rule.origin.line,
        "mode": rule.mode,
        "about": [rule.predicate, *map(encode_term, rule.arguments)],
        "outcome": rule.outcome if isinstance(rule.outcome, bool) else encode_term(rule.outcome),
        "if": encode_term(rule.condition),
    }
    extras = {
        "further": [_encode_variable(variable) for variable in rule.existentials],
        "despite": list(rule.despite),
        "below_earlier_rows": rule.first_match or rule.implied,
    }
    return encoded | {name: value for name, value in extras.items() if value}


def encode_term(term: Term) -> list[Any]:
    """Return the term as an array that starts with its form."""
    match term:
        case Variable():
            return ["variable", term.name]
        case Constant():
            return ["none"] if term.value is None else [term.type.base, encode_outcome(term.value)]
        case Read():
            return ["read", term.predicate, *map(encode_term, term.arguments)]
        case Statement():
            return ["holds", term.predicate, *map(encode_term, term.arguments)]
        case Given():
            return ["given", term.predicate, *map(encode_term, term.arguments)]
        case Operation():
            unit = [term.unit] if term.unit else []
            return [term.operator, *unit, *map(encode_term, term.arguments)]
        case Comparison():
            calendar = [term.calendar] if term.calendar else []
            return [term.operator, *calendar, *map(encode_term, term.arguments)]
        case Not():
            return ["not", encode_term(term.condition)]
        case AtLeast():
            return ["at least", term.count, *map(encode_term, term.parts)]
        case Some():
            return ["some", _encode_variable(term.variable), encode_term(term.condition)]
        case Aggregate():
            member = _encode_variable(term.member)
            return ["over", term.operator, member, encode_term(term.condition), encode_term(term.amount)]
        case _:
            assert_never(term)


def _encode_variable(variable: Variable) -> list[str]:
    return [variable.name, variable.kind]


def encode_query(question: Question) -> Json:
    """Return the `query` of a certificate's conclusion."""
    encoded: Json
    match question.query:
        case Whether(condition):
            encoded = {"whether": encode_term(condition)}
        case What(value):
            encoded = {"what": encode_term(value)}
        case Which(variable, condition):
            encoded = {"which": _encode_variable(variable), "such_that": encode_term(condition)}
        case _:
            assert_never(question.query)
    if question.new_predicates:
        encoded["wordings"] = {predicate.key: encode_predicate(predicate) for predicate in question.new_predicates}
    return encoded


def encode_outcome(known: Known) -> Any:
    """Return what is known of an atom, or any value, as a certificate writes it."""
    if known is None or type(known) in (bool, str):
        return known
    if known is CLASH:
        return {"conflict": True}
    if isinstance(known, Unknown):
        details: Json = {"or none": True} if known.maybe_none else {}
        if known.low:
            value, is_strict = known.low
            details["more than" if is_strict else "at least"] = encode_outcome(value)
        if known.high:
            value, is_strict = known.high
            details["less than" if is_strict else "at most"] = encode_outcome(value)
        return {"unknown": details}
    if isinstance(known, date):
        return known.isoformat()
    return str(known) if isinstance(known, str) else exact_text(known)


def decode_outcome(encoded: Any, value_type: Type | None) -> Known:
    """Return what `encode_outcome` wrote. The type is None for a yes/no predicate."""
    if not isinstance(encoded, dict):
        return decode_value(encoded, value_type)
    if "conflict" in encoded:
        return CLASH
    details = encoded["unknown"]

    def bound(closed: str, strict: str, tilt: int) -> Bound | None:
        if closed in details:
            return decode_value(details[closed], value_type), 0
        if strict in details:
            return decode_value(details[strict], value_type), tilt
        return None

    return Unknown(bound("at least", "more than", 1), bound("at most", "less than", -1), "or none" in details)


def decode_value(encoded: str | bool | None, value_type: Type | None) -> Value:
    """Return the exact value that `encode_outcome` wrote. Raise ValueError if it is malformed."""
    if not isinstance(encoded, str) or value_type is None or value_type.base == "record":
        return encoded
    if value_type.base == "number":
        if not _NUMBER.fullmatch(encoded):  # A forged 1e999999999 would take hours to read.
            raise ValueError("a number is malformed")
        return exact_number(encoded)
    if value_type.base == "text":
        return Text(encoded)
    return date.fromisoformat(encoded) if value_type.base == "date" else datetime.fromisoformat(encoded)


def encode_atom(atom: Atom) -> list[Any]:
    return [atom[0], *map(encode_outcome, atom[1])]


def decode_atom(encoded: list[Any], predicates: Predicates) -> Atom:
    key, *texts = encoded
    arguments = zip(predicates[key].argument_kinds, texts, strict=True)
    return key, tuple(date.fromisoformat(text) if kind == DATE_KIND else text for kind, text in arguments)


def _encode_fact(fact: Fact, usual_source: Source | None) -> Json:
    """Return the fact, leaving out its source where that is the usual one of its record."""
    encoded = {"statement": encode_atom((fact.predicate, fact.arguments)), "outcome": encode_outcome(fact.outcome)}
    return encoded if fact.source == usual_source else encoded | {"source": list(fact.source)}


def encode_record(record: Record) -> Json:
    encoded: Json = {"kind": record.kind, "name": record.name}
    extras = {
        "source": list(record.source or ()),
        "complete": sorted(record.complete),
        "unreadable": sorted(record.unreadable),
        "refused": record.refused,
        "doubtful": record.doubtful,
    }
    encoded |= {name: value for name, value in extras.items() if value}
    encoded["facts"] = [_encode_fact(fact, record.source) for fact in record.facts]
    return encoded


def decode_record(encoded: Json, predicates: Predicates) -> Record:
    source = Source(*encoded["source"]) if "source" in encoded else None

    def fact(item: Json) -> Fact:
        where = Source(*(item.get("source") or encoded["source"]))
        if encoded["kind"] == DAY_LIST:
            return Fact(encoded["name"], (date.fromisoformat(item["statement"][1]),), True, where)
        if item["statement"][0] not in predicates:  # Plain sentences may say what the policy never does.
            return Fact(item["statement"][0], tuple(item["statement"][1:]), item["outcome"], where)
        predicate, arguments = decode_atom(item["statement"], predicates)
        return Fact(predicate, arguments, decode_value(item["outcome"], predicates[predicate].type), where)

    return Record(
        encoded["kind"],
        encoded["name"],
        tuple(map(fact, encoded["facts"])),
        source,
        frozenset(encoded.get("complete", ())),
        frozenset(encoded.get("unreadable", ())),
        encoded.get("refused", False),
        encoded.get("doubtful", False),
    )


def encode_scope(evidence: Evidence) -> Json:
    """Return what holds of the evidence as a whole, whichever records a certificate shows."""
    return {"given": sorted(evidence.records), "complete": sorted(evidence.complete)}


def decode_evidence(encoded: Json, predicates: Predicates) -> Evidence:
    records: dict[str, dict[str, Record]] = {kind: {} for kind in encoded["given"]}
    for item in encoded["records"]:
        records[item["kind"]][item["name"]] = decode_record(item, predicates)
    return Evidence(records, frozenset(encoded["complete"]))


def key_text(values: Iterable[Known]) -> str:
    """Return the text by which a keyed selection is found. A decided condition is given as True or False."""
    return _compact([value.casefold() if isinstance(value, Text) else encode_outcome(value) for value in values])


def _compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def encode_selection(selection: AnySelection) -> Json:
    if isinstance(selection, KeyedSelection):
        key = json.loads(selection.key_text)
        return {"kind": selection.kind, "site": list(selection.site), "key": key, "members": list(selection.members)}
    where = [
        {"statement": encode_atom((predicate, arguments)), "outcome": encode_outcome(outcome)}
        for predicate, arguments, outcome in selection.where
    ]
    return {"kind": selection.kind, "where": where, "members": list(selection.members)}


def decode_selection(encoded: Json, predicates: Predicates) -> AnySelection:
    if "site" in encoded:
        owner, index = encoded["site"]
        return KeyedSelection(encoded["kind"], (owner, index), _compact(encoded["key"]), tuple(encoded["members"]))
    where = []
    for item in encoded["where"]:
        predicate, arguments = decode_atom(item["statement"], predicates)
        where.append(Constraint(predicate, arguments, decode_value(item["outcome"], predicates[predicate].type)))
    return Selection(encoded["kind"], tuple(where), tuple(encoded["members"]))
