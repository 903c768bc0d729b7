"""A short cut through the commonest plain sentences: facts, and rules about one variable that join with `and`.

It gives what `PlainReader` would, but marks nothing for an editor. What might need a message is left to that reader.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

from policy_studio.language.plain import traps
from policy_studio.language.plain.candidates import Candidate
from policy_studio.language.plain.phrases import Description, Phrase, Run
from policy_studio.language.plain.spellings import Stretch, unplaced
from policy_studio.language.plain.vocabulary import GENERAL_NOUNS, Vocabulary
from policy_studio.language.plain.wordings import Wordings, individual
from policy_studio.language.problems import Refusal
from policy_studio.language.trees import Parse
from policy_studio.language.words import keys
from policy_studio.logic.frozen import frozen
from policy_studio.logic.records import THING
from policy_studio.logic.terms import Condition, Constant, Not, Statement, Variable

# A wording that a condition uses, whether it is affirmed, and where in the sentence.
Use: TypeAlias = tuple[str, bool, slice]

_NAMED: Final = ("name", "thing")
_SOMEONE: Final = Variable("someone", THING)
_SOMETHING: Final = Variable("something", THING)


@frozen
class Simple:
    wording: str
    arguments: tuple[Variable | Constant, ...]
    affirmed: bool
    conditions: list[Condition]
    variable: Variable | None
    restriction: list[Condition]  # what the variable ranges over
    uses: list[Use]

    @property
    def further(self) -> tuple[Variable, ...]:
        return () if self.variable is None or self.variable is self.arguments[0] else (self.variable,)


class _Clause(NamedTuple):
    subject: Parse | None  # None if it is that of the clause before
    objects: list[Parse]
    where: slice | None  # of a condition's phrase


class _Form(NamedTuple):
    clauses: list[_Clause]  # the conclusion is the last
    joins: list[int]  # where each join between conditions ends


class _NotSimple(Exception):
    pass


@lru_cache(maxsize=20_000)
def _form(tree: Parse) -> _Form | None:
    if any(node.name in ("group", "relative", "of") for node in tree.subtrees):
        return None
    if tree.name == "inverted":
        mentions = _objects_in(tree)
        return _Form([_Clause(mentions[0], mentions[1:], None)], []) if _all_named(mentions) else None
    names = [node.name for node in tree.children]
    if tree.name != "question" and names not in (["conclusion"], ["IF", "conditions", "THEN", "conclusion"]):
        return None
    listed = tree.children[1].children if len(names) > 1 else []
    conclusion = tree if tree.name == "question" else tree.children[-1]
    clauses, introduced = list[_Clause](), False
    for item in (*listed[::2], conclusion.children[0]):
        subject, phrase = item.children if item.name == "clause" else (None, item)
        if subject is None or subject.name in _NAMED:
            fits = bool(subject or clauses)
        elif subject.name == "reference":
            fits = introduced and len(subject.tokens) == 1
        else:
            in_condition = subject.tokens[0].name == "SOMEONE" and item in listed
            fits, introduced = not introduced and (in_condition or (subject.name == "described" and not listed)), True
        if not fits or not _all_named(objects := _objects_in(phrase)):
            return None
        clauses.append(_Clause(subject, objects, phrase.extent if item in listed else None))
    return _Form(clauses, [join.extent.stop - 1 for join in listed[1::2]])


def _objects_in(phrase: Parse) -> list[Parse]:
    return [node for node in phrase.subtrees if node.name in (*_NAMED, "reference", "anyone")]


def _all_named(mentions: list[Parse]) -> bool:
    return all(node.name in _NAMED for node in mentions)


class SimpleReader:
    """For a vocabulary that has been learnt, so that each phrase and each name is looked up only once."""

    def __init__(self, vocabulary: Vocabulary, wordings: Wordings) -> None:
        self._vocabulary, self._wordings = vocabulary, wordings
        self._keys: dict[Phrase, str] = {}
        self.individuals: dict[Stretch, Constant] = {}

    def read(self, candidate: Candidate) -> Simple | None:
        """The only parse of a rule or a question."""
        if (form := _form(candidate.tree)) is None:
            return None
        for at in form.joins:
            if candidate.stretch[at].word.key != "and":
                return None
        met = self._wordings.met = []
        try:
            found = self._sentence(form.clauses, candidate)
        except (_NotSimple, Refusal):
            self._keys.clear()  # the wordings of some were met only here, and so are not kept
            return None
        if met:
            self._wordings.keep(met)
        return found

    def _sentence(self, clauses: list[_Clause], candidate: Candidate) -> Simple:
        stretch, known = candidate.stretch, self.individuals
        uses: list[Use] = []
        conditions: list[Condition] = []
        restriction: list[Condition] = []
        variable: Variable | None = None
        about: Variable | Constant
        for at, (subject, objects, where) in enumerate(clauses):
            if subject is None:
                pass
            elif subject.name in _NAMED:
                about = known.get(stretch[subject.extent]) or self._individual(subject, stretch)
            else:
                if subject.name == "anyone":
                    variable = _SOMETHING if stretch[subject.extent.start].word.key.endswith("thing") else _SOMEONE
                elif subject.name == "described":
                    variable, restriction = self._every(candidate.descriptions[0], subject, uses)
                assert variable is not None
                about = variable
            arguments: tuple[Variable | Constant, ...] = (about,)
            for it in objects:
                arguments += (known.get(stretch[it.extent]) or self._individual(it, stretch),)
            key = self._keys.get(phrase := candidate.phrases[at]) or self._key(phrase)
            if where:
                statement = Statement(key, arguments)
                conditions.append(statement if phrase.affirmed else Not(statement))
                uses.append((key, phrase.affirmed, where))
        return Simple(key, arguments, phrase.affirmed, conditions, variable, restriction, uses)

    def _key(self, phrase: Phrase) -> str:
        for part in phrase.parts:
            if isinstance(part, Run) and part.article and part is not phrase.complement:
                raise _NotSimple  # it may introduce a variable
        traps.check_phrase(phrase, self._vocabulary)
        key = self._keys[phrase] = self._wordings.of_phrase(phrase)
        return key

    def _individual(self, mention: Parse, stretch: Stretch) -> Constant:
        vocabulary, words = self._vocabulary, unplaced(stretch[mention.extent])
        if mention.name == "name":
            traps.check_name(words, vocabulary)
            name = " ".join([word.text for word in words])
        else:
            found = keys(words[1:])
            noun = (*found[:-1], vocabulary.noun(found[-1]))
            if noun in vocabulary.classes or noun[-1] in GENERAL_NOUNS or noun[0] == "other":
                raise _NotSimple  # it may be meant as a variable
            name = vocabulary.things.get(found) or " ".join(("the", *found))
        constant = self.individuals[stretch[mention.extent]] = individual(name)
        return constant

    def _every(self, description: Description, subject: Parse, uses: list[Use]) -> tuple[Variable, list[Condition]]:
        if description.determiner not in ("", "all", "every", "each"):
            raise _NotSimple
        modifiers, noun = self._vocabulary.split(description)
        tests = []
        for word, node in zip(modifiers, subject.children[bool(description.determiner) :], strict=False):
            tests.append(test := self._wordings.of_adjective(word.key))
            uses.append((test, True, node.tokens[0].extent))
        if not self._vocabulary.is_general(noun):
            tests.insert(0, self._wordings.of_class(noun))
            uses.append((tests[0], True, subject.extent))
        variable = Variable(self._wordings.singular(noun), THING)
        return variable, [Statement(test, (variable,)) for test in tests]
