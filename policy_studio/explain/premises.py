"""Word what a proof takes for granted: presumptions, the closed world, selections, the clock and time zones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.explain.certificate_view import Certified
from policy_studio.explain.model import ExplainedStep
from policy_studio.language.inflection import plural
from policy_studio.language.printer import listed, name_text, value_text
from policy_studio.logic.json_codec import Json, decode_selection
from policy_studio.logic.records import DAY_LIST, THING, Constraint, Selection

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
    for selection in selections:
        yield _selection_text(certified, decode_selection(selection, certified.predicates))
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

    names = [name_text(name, plain=kind == THING) for name in selection.members]
    only = len(names) == 1
    noun = kind if only else plural(kind)
    if certified.book.plain:
        noun += " that the policy and its facts name"
    elif not certified.context.facts.complete(kind):
        noun += " given"
    subject = f"{noun} {' and '.join(map(constraint, selection.where))}" if selection.where else noun
    if not names:
        return f"There are no {subject}."
    if only:
        return f"The only {subject} is {names[0]}."
    return f"The {subject} are exactly {listed(names, most=_MOST_NAMED)}."
