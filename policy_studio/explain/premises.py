"""Word what a proof takes for granted: presumptions, the closed world, blanks, selections, the clock and time zones."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, Final

from policy_studio.explain.certificate_view import Certified
from policy_studio.explain.model import ExplainedStep
from policy_studio.language.inflection import plural
from policy_studio.language.literals import name_text, value_text
from policy_studio.language.printer import English
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.json_codec import Json, decode_outcome, decode_selection
from policy_studio.logic.records import DAY_LIST, THING, Constraint, KeyedSelection, Selection
from policy_studio.logic.terms import Condition, Term

_MOST_NAMED: Final = 12


def premises_of(certified: Certified, steps: Sequence[ExplainedStep], selections: Sequence[Json]) -> Iterator[str]:
    """Yield a sentence for each thing that the proof takes for granted. Some may repeat."""
    for step in steps:
        written = certified.step(step.number)
        if step.presumed:
            yield f"{step.claim.removesuffix('.')}: {step.how}."
        elif step.kind == "closing" and any(entry["rule"] is None for entry in written["statements"]):
            origin = certified.book.closed_world
            yield f"Whatever cannot be shown is false (line {origin.line if origin else 0})."
    english = English(certified.predicates)
    for atom in certified.not_given:
        is_value = certified.predicates[atom[0]].type is not None
        yield sentence(
            f"{english.atom(atom)} is not given" if is_value else f"it is not given whether {english.atom(atom)}"
        )
    for written in selections:
        selection = decode_selection(written, certified.predicates)
        if isinstance(selection, KeyedSelection):
            yield _keyed_selection_text(certified, selection)
        else:
            yield _selection_text(certified, selection)
    for record in certified.context.facts.evidence.records.get(DAY_LIST, {}).values():
        yield f"The days given as a {record.name} are all there are in their years."
    if certified.context.now:
        yield f"The decision is made as of {value_text(certified.context.now, None)}."
    for local, moment in certified.book.offsets.items():
        yield f"{local} in {certified.book.zone} is {moment}."


def _selection_text(certified: Certified, selection: Selection) -> str:
    """Return the sentence that says exactly which records meet a selection's constraints."""
    kind = selection.kind

    def constraint(item: Constraint) -> str:
        predicate = certified.predicates[item.predicate]
        if predicate.type is not None:
            return f"whose {predicate.noun} is or may be {value_text(item.outcome, predicate.type)}"
        names = ["it" if name is None else value_text(name, None) for name in item.arguments]
        said = " ".join(names[p] if isinstance(p, int) else p for p in predicate.affirmed)
        is_input = certified.plan.is_pure_input(item.predicate)
        return f"of which {'it is or may be true' if is_input else 'a fact says'} that {said}"

    return _exactly(certified, kind, " and ".join(map(constraint, selection.where)), selection.members)


def _keyed_selection_text(certified: Certified, selection: KeyedSelection) -> str:
    """Return the sentence that says exactly which records may meet a site's conditions, for one key."""
    english, site = English(certified.predicates), certified.context.site_named(selection.site)

    def given(term: Term, written: Any) -> str:
        if isinstance(term, Condition):
            if isinstance(written, bool):
                return english.condition(term, not written, nested=True)
            return f"it is unknown whether {english.condition(term, nested=True)}"
        value_type = english.type_of(term)
        return f"{english.expression(term)} is {value_text(decode_outcome(written, value_type), value_type)}"

    owner, _ = site.name
    place = "in the question" if isinstance(owner, str) else f"at line {certified.book.rules[owner - 1].origin.line}"
    qualifier = f"that may meet the conditions {place}"
    if key := list(dict.fromkeys(map(given, site.key_terms, json.loads(selection.key_text)))):
        qualifier += f", where {' and '.join(key)},"
    return _exactly(certified, selection.kind, qualifier, selection.members)


def _exactly(certified: Certified, kind: str, qualifier: str, members: Sequence[str]) -> str:
    """Return the sentence that the members are all the records of the kind which the qualifier describes."""
    names = [name_text(name, plain=kind == THING) for name in members]
    only = len(names) == 1
    noun = kind if only else plural(kind)
    if certified.book.plain:
        noun += " that the policy and its facts name"
    elif not certified.context.facts.complete(kind):
        noun += " given"
    subject = f"{noun} {qualifier}" if qualifier else noun
    if not names:
        return f"There are no {subject.removesuffix(',')}."
    if only:
        return f"The only {subject} is {names[0]}."
    return f"The {subject} are exactly {listed(names, most=_MOST_NAMED)}."
