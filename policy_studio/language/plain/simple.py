"""A short cut through the commonest plain sentences: facts, and rules about one variable that join with `and`.

It gives what `PlainReader` would, but marks nothing for an editor. What might need a message is left to that reader.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

from policy_studio.language.plain import traps
from policy_studio.language.plain.candidates import Candidate
from policy_studio.language.plain.phrases import Description, Phrase, Run
from policy_studio.language.plain.vocabulary import GENERAL_NOUNS, Vocabulary, Words
from policy_studio.language.plain.wordings import Spelling, Wordings, individual
from policy_studio.language.problems import Refusal
from policy_studio.language.structure import Draft, Head
from policy_studio.language.trees import Parse
from policy_studio.language.words import Word
from policy_studio.logic.records import THING
from policy_studio.logic.terms import ALWAYS, AtLeast, Condition, Constant, Not, Statement, Variable, all_of

Use: TypeAlias = tuple[str, bool, tuple[Word, ...]]

_NAMED: Final = ("name", "thing")
_SOMEONE: Final = Variable("someone", THING)
_SOMETHING: Final = Variable("something", THING)


class _Clause(NamedTuple):
    subject: Parse | None  # None if it is that of the clause before
    objects: list[Parse]
    phrase: Parse


class _Form(NamedTuple):
    clauses: list[_Clause]  # the conclusion is the last
    joins: list[int]  # where each join between conditions ends


class _NotSimple(Exception):
    pass


@lru_cache(maxsize=20_000)
def _form(tree: Parse) -> _Form | None:
    names = [node.name for node in tree.children]
    if names not in (["conclusion"], ["IF", "conditions", "THEN", "conclusion"]):
        return None
    if any(node.name in ("group", "relative", "of") for node in tree.subtrees):
        return None
    listed = tree.children[1].children if len(names) > 1 else []
    clauses, introduced = list[_Clause](), False
    for item in (*listed[::2], tree.children[-1].children[0]):
        subject, phrase = item.children if item.name == "clause" else (None, item)
        objects = [node for node in phrase.subtrees if node.name in (*_NAMED, "reference", "anyone")]
        if subject is None or subject.name in _NAMED:
            fits = bool(subject or clauses)
        elif subject.name == "reference":
            fits = introduced and len(subject.tokens) == 1
        else:
            in_condition = subject.tokens[0].name == "SOMEONE" and item in listed
            fits, introduced = not introduced and (in_condition or (subject.name == "described" and not listed)), True
        if not fits or any(node.name not in _NAMED for node in objects):
            return None
        clauses.append(_Clause(subject, objects, phrase))
    return _Form(clauses, [join.extent.stop - 1 for join in listed[1::2]])


class SimpleReader:
    """For a vocabulary that has been learnt, so that each phrase and each name is looked up only once."""

    def __init__(self, vocabulary: Vocabulary, wordings: Wordings) -> None:
        self._vocabulary, self._wordings = vocabulary, wordings
        self._keys: dict[Phrase, str] = {}
        self._things: dict[Words, Constant] = {}

    def read(self, candidate: Candidate, words: list[Word]) -> tuple[Draft, list[Use]] | None:
        """The sentence's one parse as a rule, with the wordings that its conditions use."""
        form = _form(candidate.tree)
        if form is None or (form.joins and any(words[at].key != "and" for at in form.joins)):
            return None
        self._wordings.met = met = list[Spelling]()
        try:
            found = self._rule(form.clauses, candidate, words)
        except (_NotSimple, Refusal):
            self._keys.clear()  # the wordings of some were met only here, and so are not kept
            return None
        if met:
            self._wordings.keep(met)
        return found

    def _rule(self, clauses: list[_Clause], candidate: Candidate, words: list[Word]) -> tuple[Draft, list[Use]]:
        things, uses, conditions = iter(candidate.things), list[Use](), list[Condition]()
        variable: Variable | None = None
        about: Variable | Constant
        restriction: Condition = ALWAYS
        for (subject, objects, node), phrase in zip(clauses, candidate.phrases, strict=True):
            if subject is None:
                pass
            elif subject.name == "thing":
                about = self._thing(next(things)[0])
            elif subject.name == "name":
                about = self._name(words[subject.extent])
            else:
                if subject.name == "anyone":
                    variable = _SOMETHING if words[subject.extent.start].key.endswith("thing") else _SOMEONE
                elif subject.name == "described":
                    variable, restriction = self._every(candidate.descriptions[0], words[subject.extent], uses)
                assert variable is not None
                about = variable
            arguments: tuple[Variable | Constant, ...] = (about,)
            for it in objects:
                arguments += (self._name(words[it.extent]) if it.name == "name" else self._thing(next(things)[0]),)
            key = self._keys.get(phrase) or self._key(phrase)
            if node is not clauses[-1].phrase:
                statement = Statement(key, arguments)
                conditions.append(statement if phrase.affirmed else Not(statement))
                uses.append((key, phrase.affirmed, tuple(words[node.extent])))
        condition = (
            AtLeast(len(conditions), tuple(conditions)) if conditions[1:] else conditions[0] if conditions else ALWAYS
        )
        further = () if variable is None or about is variable else (variable,)
        return Draft(Head(key, arguments, phrase.affirmed), condition, further, restriction), uses

    def _key(self, phrase: Phrase) -> str:
        for part in phrase.parts:
            if isinstance(part, Run) and part.article and part is not phrase.complement:
                raise _NotSimple  # it may introduce a variable
        traps.check_phrase(phrase, self._vocabulary)
        key = self._keys[phrase] = self._wordings.of_phrase(phrase)
        return key

    def _name(self, words: Sequence[Word]) -> Constant:
        traps.check_name(words, self._vocabulary)
        return individual(" ".join([word.text for word in words]))

    def _thing(self, found: Words) -> Constant:
        if found not in self._things:
            vocabulary = self._vocabulary
            noun = (*found[:-1], vocabulary.noun(found[-1]))
            if noun in vocabulary.classes or noun[-1] in GENERAL_NOUNS or noun[0] == "other":
                raise _NotSimple  # it may be meant as a variable
            self._things[found] = individual(vocabulary.things[found])
        return self._things[found]

    def _every(self, description: Description, words: list[Word], uses: list[Use]) -> tuple[Variable, Condition]:
        if description.determiner not in ("", "all", "every", "each"):
            raise _NotSimple
        modifiers, noun = self._vocabulary.split(description)
        adjectives = [word for word in words[bool(description.determiner) :] if word.key != ","][: len(modifiers)]
        tests = [self._wordings.of_adjective(word.key) for word in adjectives]
        uses += [(test, True, (word,)) for test, word in zip(tests, adjectives, strict=True)]
        if not self._vocabulary.is_general(noun):
            tests.insert(0, self._wordings.of_class(noun))
            uses.append((tests[0], True, tuple(words)))
        variable = Variable(self._wordings.singular(noun), THING)
        return variable, all_of(*[Statement(test, (variable,)) for test in tests])
