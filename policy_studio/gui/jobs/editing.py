"""What the editor asks about a place in its text. Places are the positions that Qt counts."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from policy_studio.gui.jobs.highlighting import Positions, compiled_from
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from policy_studio.language.editing.completion import Completion
    from policy_studio.language.editing.paraphrase import Line

_CHARACTERS_BEFORE_A_USE: Final = 40

Edit = tuple[int, int, str]  # a start, an end, and what to put between them


class Use(NamedTuple):
    start: int
    end: int
    line: int
    text: str  # around it


class Term(NamedTuple):
    key: str
    name: str
    definition: int
    uses: list[Use]
    names_data: bool  # spreadsheets are matched to it by its name


class Listed(NamedTuple):
    """A term in the list of them all."""

    key: str
    name: str
    note: str
    kind: str  # whose term it is
    is_input: bool


def completion(text: str, position: int) -> Completion:
    from policy_studio.language.editing.completion import complete

    positions = Positions(text)
    found = complete(text, positions.offset_of(position), compiled_from)
    return found._replace(start=positions(found.start))


def reads_as(text: str, position: int) -> list[Line] | None:
    """None where there is no sentence."""
    from policy_studio.language.editing.paraphrase import paraphrase, sentence_at

    compiled = compiled_from(text)
    sentence = sentence_at(compiled, Positions(text).offset_of(position))
    return paraphrase(compiled, sentence) if sentence else None


def vocabulary(text: str) -> list[Listed]:
    from policy_studio.language.editing.glossary import Glossary
    from policy_studio.language.editing.paraphrase import described

    glossary = Glossary(compiled_from(text))
    listed = [Listed(kind, kind, "", kind, is_input=True) for kind in glossary.kinds]
    for key, predicate in glossary.predicates.items():
        name = predicate.noun or " ".join(part if isinstance(part, str) else "…" for part in predicate.affirmed[1:])
        kind = predicate.argument_kinds[0] if glossary.kinds and predicate.argument_kinds else ""
        listed.append(Listed(key, name, described(predicate), kind, predicate.is_input))
    return sorted(
        listed, key=lambda term: (not term.kind, term.kind, term.key != term.kind, not term.is_input, term.name)
    )


def term(text: str, place: int | str) -> Term:
    """By its position, or by its key."""
    from policy_studio.language.editing.glossary import Glossary

    compiled, position = compiled_from(text), Positions(text)
    glossary = Glossary(compiled)
    found = glossary.terms.get(place) if isinstance(place, str) else glossary.at(position.offset_of(place))
    if found is None or (definition := glossary.definition(found)) is None:
        raise InputError("Put the cursor on one of the policy's terms, in a sentence that has no error.")
    uses = []
    for use in glossary.occurrences(found):
        opening = max(text.rfind("\n", 0, use.start) + 1, text.rfind(". ", 0, use.start) + 1)
        start = max(opening, text.rfind(" ", 0, max(use.start - _CHARACTERS_BEFORE_A_USE, 0)))
        around = "… " * (start > opening) + text[start : use.end + 200].partition("\n")[0].strip()
        uses.append(Use(position(use.start), position(use.end), compiled.source.line_of(use.start), around))
    names_data = found.key in glossary.kinds or glossary.predicates[found.key].is_input
    return Term(found.key, found.name, position(definition), uses, names_data)


def renaming(text: str, key: str, name: str) -> list[Edit]:
    from policy_studio.language.editing import renaming
    from policy_studio.language.editing.glossary import Glossary

    compiled, position = compiled_from(text), Positions(text)
    if (found := Glossary(compiled).terms.get(key)) is None:
        raise InputError("The policy no longer has that term.")
    return [(position(start), position(end), new) for start, end, new in renaming.renaming(compiled, found, name)]


def table(text: str, start: int, end: int) -> str | None:
    """What was pasted between these positions as a table, if it is cells."""
    from policy_studio.language.editing.pasted_cells import table_from_cells

    first, last = map(Positions(text).offset_of, (start, end))
    return table_from_cells(text[first:last], compiled_from(text[:first] + text[last:]), text[:first])


def example(inputs: Inputs, line: int, title: str) -> str:
    from policy_studio.actions.drafting.examples import draft_example

    return draft_example(inputs.policy(), line, title, date.today())


def policy_from_data(data: Sequence[Path], policy: Path) -> tuple[int, int]:
    """Write a policy that reads the data. Gives the rows that it accepts and that it refuses."""
    from policy_studio.actions.drafting.vocabulary import draft_vocabulary
    from policy_studio.evidence.files import replacing
    from policy_studio.evidence.options import corrections_path, save_corrections

    draft = draft_vocabulary(data)
    # Those of a policy that this one replaces would be about other columns.
    if draft.corrections.tables or corrections_path(policy).exists():
        save_corrections(policy, draft.corrections)
    with replacing(policy) as file:
        file.write_text(draft.text, encoding="utf-8")
    return draft.accepted, draft.refused
