"""The jobs that the editor asks for about its text.

Positions are those that Qt counts. The window imports this module.
"""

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
    from policy_studio.language.editing.paraphrase import ParaphraseLine

_CHARACTERS_BEFORE_A_USE: Final = 40

Edit = tuple[int, int, str]  # a start, an end, and what to put between them


class TermUse(NamedTuple):
    """One place at which a term occurs."""

    start: int
    end: int
    line: int
    text: str  # around it


class TermUses(NamedTuple):
    """A term of the policy, with the positions of its definition and its uses."""

    key: str
    name: str
    definition: int
    uses: list[TermUse]
    names_data: bool  # spreadsheets are matched to it by its name


class VocabularyEntry(NamedTuple):
    """A term in the list of them all."""

    key: str
    name: str
    note: str
    kind: str  # whose term it is
    is_input: bool


class SaidBack(NamedTuple):
    """What a sentence means, and for one in the everyday forms, the edit that writes it out in full."""

    lines: list[ParaphraseLine]
    in_full: Edit | None


def completion(text: str, position: int) -> Completion:
    """Return what may be typed next at a position."""
    from policy_studio.language.editing.completion import complete

    positions = Positions(text)
    found = complete(text, positions.offset_of(position), compiled_from)
    return found._replace(start=positions(found.start))


def reads_as(text: str, position: int) -> SaidBack | None:
    """Return the sentence at a position in other words, or None where there is no sentence."""
    from policy_studio.language.editing.paraphrase import paraphrase, sentence_at
    from policy_studio.language.editing.strict_form import strict_form

    compiled, positions = compiled_from(text), Positions(text)
    if (sentence := sentence_at(compiled, positions.offset_of(position))) is None:
        return None
    in_full = strict_form(compiled, sentence, compiled_from)
    return SaidBack(paraphrase(compiled, sentence), in_full and positions.edit(in_full))


def vocabulary(text: str) -> list[VocabularyEntry]:
    """Return the policy's terms, each kind followed by its inputs and then by what is derived."""
    from policy_studio.language.editing.glossary import Glossary
    from policy_studio.language.editing.paraphrase import described

    glossary = Glossary(compiled_from(text))
    listed = [VocabularyEntry(kind, kind, "", kind, is_input=True) for kind in glossary.kinds]
    for key, predicate in glossary.predicates.items():
        name = predicate.noun or " ".join(part if isinstance(part, str) else "…" for part in predicate.affirmed[1:])
        kind = predicate.argument_kinds[0] if glossary.kinds and predicate.argument_kinds else ""
        listed.append(VocabularyEntry(key, name, described(predicate), kind, predicate.is_input))
    return sorted(
        listed, key=lambda term: (not term.kind, term.kind, term.key != term.kind, not term.is_input, term.name)
    )


def term(text: str, place: int | str) -> TermUses:
    """Return the term at a position, or the one with a key. Raise InputError if there is none."""
    from policy_studio.language.editing.glossary import Glossary
    from policy_studio.language.syntax.includes import main_part
    from policy_studio.language.syntax.reading_order import first_include

    compiled, position = compiled_from(text), Positions(text)
    glossary = Glossary(compiled)
    found = glossary.terms.get(place) if isinstance(place, str) else glossary.at(position.offset_of(place))
    if found is None or (definition := glossary.definition(found)) is None:
        raise InputError("Put the cursor on one of the policy's terms, in a sentence that has no error.")
    uses, own = [], len(main_part(text))
    for use in (use for use in glossary.occurrences(found) if use.end <= own):
        opening = max(text.rfind("\n", 0, use.start) + 1, text.rfind(". ", 0, use.start) + 1)
        start = max(opening, text.rfind(" ", 0, max(use.start - _CHARACTERS_BEFORE_A_USE, 0)))
        around = text[start : use.end + 200].partition("\n")[0].strip()
        if start > opening:
            around = f"… {around}"
        uses.append(TermUse(position(use.start), position(use.end), compiled.source.line_of(use.start), around))
    if (defining := compiled.source.sentence_around(definition)) and defining.file:
        # The editor has only the main file, so the nearest place is the Include.
        definition = first_include(compiled.source, defining.file).start
    names_data = found.key in glossary.kinds or glossary.predicates[found.key].is_input
    return TermUses(found.key, found.name, position(definition), uses, names_data)


def renaming(text: str, key: str, name: str) -> list[Edit]:
    """Return the edits that give a term a new name."""
    from policy_studio.language.editing import renaming
    from policy_studio.language.editing.glossary import Glossary

    compiled, position = compiled_from(text), Positions(text)
    if (found := Glossary(compiled).terms.get(key)) is None:
        raise InputError("The policy no longer has that term.")
    return list(map(position.edit, renaming.renaming(compiled, found, name)))


def table(text: str, start: int, end: int) -> str | None:
    """Return what was pasted between these positions as a table of the policy, or None if it is not cells."""
    from policy_studio.language.editing.pasted_cells import table_from_cells

    first, last = map(Positions(text).offset_of, (start, end))
    return table_from_cells(text[first:last], compiled_from(text[:first] + text[last:]), text[:first])


def example(inputs: Inputs, line: int, title: str) -> str:
    """Return a drafted example for the rule at a line."""
    from policy_studio.actions.drafting.examples import draft_example

    return draft_example(inputs.policy(), line, title, date.today())


def policy_from_data(data: Sequence[Path], policy: Path) -> tuple[int, int]:
    """Write a policy that reads the data. Return the numbers of rows that it accepts and refuses."""
    from policy_studio.actions.drafting.new_policy import write_policy_for

    return write_policy_for(data, policy)
