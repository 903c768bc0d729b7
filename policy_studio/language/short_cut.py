"""Reading a text of nothing but simple plain sentences, without first finding the place of every word.

Each function gives exactly what the compiler would, or else None. It never gives an error: that is the compiler's job.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from policy_studio.language.dialect import OPENING_WORDS
from policy_studio.language.ordering import contradictions
from policy_studio.language.plain.candidates import Candidate, candidates_in
from policy_studio.language.plain.dialect import PlainDialect
from policy_studio.language.plain.reader import PlainReader
from policy_studio.language.plain.simple import SimpleReader
from policy_studio.language.plain.spellings import spelt_as, unplaced
from policy_studio.language.plain.warnings import warnings_about
from policy_studio.language.plain.wordings import Wordings
from policy_studio.language.problems import Lines, Problem, Refusal, in_order
from policy_studio.language.source import Piece
from policy_studio.language.typed.declarations import DECLARING_WORDS, form_of
from policy_studio.language.words import Word, words_of
from policy_studio.logic import limits
from policy_studio.logic.records import THING, Fact, Source
from policy_studio.logic.rules import Origin, Question, Rule, Rulebook, Whether
from policy_studio.logic.terms import Not, Statement, all_of

# Words that start with a letter, on one line, with one space between them.
_WORDS: Final = r"[A-Za-z]\w*(?:(?:,? [A-Za-z]|-\w)\w*)*"
_POLICY: Final = re.compile(rf"[ \n]*(?:{_WORDS}\.(?:[ \n]+|\Z))+", re.ASCII)
_QUESTION: Final = re.compile(rf"({_WORDS})[.?]?", re.ASCII)
_CLOSED_WORLD: Final = "Whatever cannot be shown is false."


class Read(NamedTuple):
    book: Rulebook
    warnings: tuple[Problem, ...]
    dialect: PlainDialect


def simple_policy(text: str) -> Read | None:
    if len(text) > limits.POLICY_CHARACTERS or not _POLICY.fullmatch(text):
        return None
    sentences: dict[Candidate, Origin] = {}
    closed_world, end, line = None, 0, 1
    for piece in text.split(".")[:-1]:
        words, end, line = piece.lstrip(), end + len(piece) + 1, line + piece.count("\n")
        origin = Origin(line, line, end - len(words) - 1, end, words + ".")
        if origin.text == _CLOSED_WORLD:
            closed_world = closed_world or origin
        elif candidate := _only_parse(words, "rule"):
            sentences[candidate] = origin
        else:
            return None
    return _compiled(text, sentences, closed_world)


def simple_question(text: str, policy: PlainDialect) -> Question | None:
    if not (match := _QUESTION.fullmatch(text)) or not (candidate := _only_parse(match[1], "question")):
        return None
    wordings = Wordings(policy.vocabulary, policy.wordings)
    if (said := SimpleReader(policy.vocabulary, wordings).read(candidate)) is None or said.variable:
        return None
    statement = Statement(said.wording, said.arguments)
    new = () if said.wording in policy.wordings else (wordings.by_key[said.wording],)
    return Question(text, Whether(statement if said.affirmed else Not(statement)), new)


def _only_parse(words: str, start: str) -> Candidate | None:
    stretch: tuple[Any, ...] = tuple(map(spelt_as, words.replace(",", " ,").replace(" cannot ", " can not ").split()))
    if not all(stretch) or len(stretch) >= limits.SENTENCE_WORDS:
        return None
    first = stretch[0].word.key
    if first in OPENING_WORDS or (first in DECLARING_WORDS and form_of(Piece(unplaced(stretch)))):
        return None
    candidates = candidates_in(stretch, start)
    return candidates[0] if len(candidates) == 1 else None


def _compiled(text: str, sentences: dict[Candidate, Origin], closed_world: Origin | None) -> Read | None:
    reader = PlainReader()
    reader.vocabulary.learn(sentences)
    simple = SimpleReader(reader.vocabulary, reader.wordings)
    facts: list[Fact] = []
    origins: dict[Fact, Origin] = {}
    rules: list[Rule] = []
    uses: list[tuple[str, bool, tuple[Origin, slice]]] = []
    for candidate, origin in sentences.items():
        if (said := simple.read(candidate)) is None:
            return None
        if said.variable or said.conditions:
            number, condition = len(rules) + 1, all_of(*said.restriction, *said.conditions)
            rules.append(
                Rule(number, number, said.wording, said.arguments, said.affirmed, condition, said.further, origin)
            )
            uses += [(key, affirmed, (origin, where)) for key, affirmed, where in said.uses]
        else:
            names = tuple([argument.value for argument in said.arguments])  # type: ignore[union-attr]
            facts.append(fact := Fact(said.wording, names, said.affirmed, Source("", "line", origin.line)))
            origins.setdefault(fact, origin)
    if len(rules) > limits.RULES_PER_WORDING:
        return None
    wordings = dict(sorted(reader.wordings.by_key.items()))
    rules += contradictions(wordings, rules, Origin(1, 1, 0, 0, ""), closed_world is not None)
    named = {THING: tuple(sorted({str(constant.value) for constant in simple.individuals.values()}))}
    book = Rulebook(text, True, (THING,), wordings, tuple(rules), tuple(facts), named, origins, closed_world)
    warnings = list(warnings_about(book, reader.vocabulary, uses, _words_at))
    return Read(book, _placed(warnings, text) if warnings else (), PlainDialect(reader))


def _words_at(place: tuple[Origin, slice]) -> Sequence[Word]:
    origin, where = place
    return words_of(origin.text, origin.start)[where]


def _placed(warnings: Sequence[Refusal], text: str) -> tuple[Problem, ...]:
    lines = Lines(text)
    return in_order(lines.problem(warning, "warning") for warning in warnings)
