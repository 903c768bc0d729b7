"""Renaming a term, and confirming that the policy still means what it did."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import count
from typing import Any, Final

from policy_studio.language.compiler import Compiled, compile_policy
from policy_studio.language.diagnostics import TextEdit, edited
from policy_studio.language.editing.differences import edits_between
from policy_studio.language.editing.glossary import Glossary, GlossaryTerm, inflected
from policy_studio.language.editing.strict_form import strict_form
from policy_studio.language.incremental import Memory
from policy_studio.language.inflection import looks_inflected, plural, regular_plural, third_person, with_article
from policy_studio.language.prose import capitalised
from policy_studio.language.syntax.lexer import plain_forms, words_of
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.terms import Constant, Variable

# Parts of a rulebook that hold its words or their places, and none of its meaning.
_SPELLING: Final = frozenset("text origin affirmed denied noun line row_line warnings new_predicates".split())
# Parts that hold the user's text, in which a kind's name is only a word.
_VERBATIM: Final = frozenset({"choices", "title"})
_KIND_LISTS: Final = ("kinds", "closed_kinds", "open_kinds")
_COMPARED_APART: Final = frozenset({"text", "predicates", "names", "fact_origins", "closed_world", *_KIND_LISTS})


def renaming(compiled: Compiled, term: GlossaryTerm, name: str) -> list[TextEdit]:
    """Return the edits that rename a term, in the order of the text.

    Raise InputError if they would change what the policy means.
    """
    name = _tidy(name, term)
    last = compiled.source.sentence_around(max((it.start for it in Glossary(compiled).occurrences(term)), default=0))
    if last and last.file:
        raise InputError(
            f"“{term.name}” is also written in {last.file}, which other policies may share. Rename it by hand."
        )
    try:
        return _in_either_plural(compiled, term, name)
    except InputError:
        if not (spelt_out := _spelling_out(compiled, term)):
            raise
    # Words such as `held by` point to a field without naming it, and would lose it under its new name.
    text = edited(compiled.source.text, spelt_out)
    return edits_between(compiled.source.text, edited(text, _in_either_plural(compile_policy(text), term, name)))


def _spelling_out(compiled: Compiled, term: GlossaryTerm) -> list[TextEdit]:
    """Return the edits that write in strict words each everyday sentence which may rest on the term's name."""
    source, named = compiled.source, {found.start for found in Glossary(compiled).occurrences(term)}
    unnamed = [it.start for it in source.inferences if it.predicate == term.key and it.kind == "field"]
    unnamed += [
        it.start for it in source.mentions if it.predicate == term.key and named.isdisjoint(range(it.start, it.end))
    ]
    sentences = filter(None, dict.fromkeys(map(source.sentence_around, sorted(unnamed))))
    read = partial(compile_policy, memory=Memory())
    return [edit for sentence in sentences if (edit := strict_form(compiled, sentence, read))]


def _in_either_plural(compiled: Compiled, term: GlossaryTerm, name: str) -> list[TextEdit]:
    try:
        return _checked_edits(compiled, term, name, plural)
    except InputError:
        if plural(name) == regular_plural(name):
            raise
    # Plain sentences cannot always tell that a word such as `criteria` is a plural.
    return _checked_edits(compiled, term, name, regular_plural)


def _checked_edits(
    compiled: Compiled, term: GlossaryTerm, name: str, pluralise: Callable[[str], str]
) -> list[TextEdit]:
    text = compiled.source.text
    if compiled.book is None:
        raise InputError("Mend the policy's errors first. Until then, not every use of the term can be found.")
    edits = list(_edits(compiled, term, name, pluralise))
    renamed = compile_policy(edited(text, edits))
    refusal = f"“{term.name}” cannot become “{name}”"
    if renamed.book is None:
        first = next(problem for problem in renamed.problems if problem.severity == "error")
        raise InputError(f"{refusal}, since line {first.line} would then have an error: {first.message}")
    kinds = {term.key: name.casefold()} if term.key in compiled.book.kinds else {}
    if _Structure(compiled, kinds).of(compiled.book) != _Structure(renamed, {}).of(renamed.book):
        advice = "Choose a name that is not in use"
        if compiled.book.plain and " " in name:
            advice += ", and hyphenate its words"
        raise InputError(f"{refusal}, since the policy would then mean something else. {advice}.")
    return edits


def _tidy(name: str, term: GlossaryTerm) -> str:
    """Return a new name with single spaces, and a verb in its form after `it`."""
    words = words_of(plain_forms(name))
    if not words or any(word.kind not in ("word", "number") for word in words):
        raise InputError("A term's name is made of words, without quotation marks or other signs.")
    first, *rest = name.split()
    if term.grammar == "verb" and not looks_inflected(first):
        first = third_person(first)
    return " ".join([first, *rest])


def _edits(compiled: Compiled, term: GlossaryTerm, name: str, pluralise: Callable[[str], str]) -> Iterator[TextEdit]:
    for found in Glossary(compiled).occurrences(term):
        new, before = inflected(name, found.form, pluralise), found.before
        if before and before.key in ("a", "an"):
            article = with_article(new).partition(" ")[0]
            yield TextEdit(before.start, before.end, capitalised(article) if before.capitalised else article)
        opens = before is None and found.words[0].capitalised and not term.name[0].isupper()
        yield TextEdit(found.start, found.end, capitalised(new) if opens else new)


class _Structure:
    """A rulebook as plain data, in which predicates and variables go by the order in which they are met."""

    def __init__(self, compiled: Compiled, kinds: dict[str, str]) -> None:
        self._predicates = compiled.dialect.predicates
        self._kinds = kinds
        self._numbers = dict(zip(dict.fromkeys(mention.predicate for mention in compiled.source.mentions), count()))
        self._variables: dict[Variable, int] = {}

    def of(self, book: Rulebook) -> object:
        """Return data that is equal for two rulebooks which differ only in their terms' names."""
        said = [self._plain(getattr(book, field.name)) for field in fields(book) if field.name not in _COMPARED_APART]
        declared = [self._plain(self._predicates.get(key)) for key in self._numbers]
        kinds = [sorted(self._kinds.get(kind, kind) for kind in getattr(book, name)) for name in _KIND_LISTS]
        names = sorted((self._kinds.get(kind, kind), listed) for kind, listed in book.names.items())
        return said, declared, kinds, names, book.closed_world is None

    def _predicate(self, key: str) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _plain(self, part: object) -> object:
        if isinstance(part, Variable):
            return self._variables.setdefault(part, len(self._variables)), self._plain(part.kind)
        if isinstance(part, Constant):
            return part.value, self._plain(part.type)
        if isinstance(part, Fact):
            return self._predicate(part.predicate), part.arguments, part.outcome
        if isinstance(part, tuple):
            return [self._plain(inner) for inner in part]
        if not is_dataclass(part):
            return self._kinds.get(part, part) if isinstance(part, str) else part
        if hasattr(part, "origin"):
            self._variables = {}  # each sentence has its own
        names = [field.name for field in fields(part) if field.name not in _SPELLING]
        return type(part), [self._field(name, getattr(part, name)) for name in names]

    def _field(self, name: str, value: Any) -> object:
        if name in ("predicate", "key"):
            return self._predicate(value)
        return value if name in _VERBATIM else self._plain(value)
