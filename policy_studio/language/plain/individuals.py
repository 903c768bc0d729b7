"""Words that a reader takes for a whole class, but that plain sentences read as one individual.

`Staff must not accept gifts` and `The employee must not accept gifts` would bind nobody who is staff or an employee.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from policy_studio.language.diagnostics import Objection
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.scope import Assertion
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.objections.resemblance import class_nouns
from policy_studio.language.plain.predicates import key_of
from policy_studio.language.plain.tagger import MODALS
from policy_studio.language.plain.vocabulary import GENERAL_NOUNS, PlainVocabulary, Words
from policy_studio.language.prose import capitalised
from policy_studio.language.syntax.lexer import in_quotes, quote, written
from policy_studio.logic.terms import Constant, predicates_in


def classes_read_as_individuals(
    usage: Usage, assertions: Sequence[Assertion], vocabulary: PlainVocabulary
) -> Iterator[Objection]:
    """Object to such subjects, and to a further fact that shows a subject of the policy itself to be one."""
    for assertion in assertions:
        if not assertion.individual or assertion.subject[0].kind == "quoted":
            continue
        if key := _class_meant(assertion.individual, assertion.predicate, usage, vocabulary, assertions):
            problem, fix = _advice(written(assertion.subject), key, vocabulary)
            # Only a modal verb is sure to agree with the new subject.
            agrees = assertion.words[0].key in (*MODALS, "need")
            yield Objection(assertion.subject, problem, fix if agrees else None)
    new_classes = {it.predicate: it for it in assertions if it.predicate not in usage.book.predicates}
    if not new_classes:
        return
    for name, predicate, line in _subjects(usage):
        key = _class_meant(name, predicate, usage, vocabulary, assertions)
        if key in new_classes:
            words = new_classes.pop(key).words
            problem = _advice(capitalised(name), key, vocabulary)[0]
            yield Objection(words, f"{quote(words)} is not covered by line {line} of the policy. There {problem}")


def _subjects(usage: Usage) -> Iterator[tuple[str, str, int]]:
    """Yield each individual that opens a sentence of the policy, with what is said of it and the line."""
    book = usage.book
    said = [(str(fact.arguments[0]), fact.predicate, origin) for fact, origin in book.fact_origins.items()]
    for rule in book.rules:
        if isinstance(subject := rule.arguments[0], Constant):
            said.append((str(subject.value), rule.predicate, rule.origin))
    for name, predicate, origin in said:
        if in_quotes(name) not in origin.text:
            yield name, predicate, origin.line


def _class_meant(
    name: str, predicate: str, usage: Usage, vocabulary: PlainVocabulary, assertions: Sequence[Assertion]
) -> str | None:
    """Return the predicate of the class that an individual's name seems to stand for."""
    words = tuple(name.casefold().split())
    is_definite = words[0] == "the" and len(words) > 1
    *modifiers, head = words[1:] if is_definite else words
    noun = (*modifiers, vocabulary.noun(head))
    if is_definite:
        key = _class_of(noun, vocabulary) or _class_of(noun[-1:], vocabulary)
        if key is None and len(noun) == 1 and noun[0] in GENERAL_NOUNS:
            key = key_of(("is", *noun))
        suspect = key is not None and _would_matter(predicate, key, usage)
    else:
        nouns = (
            found
            for whole in (noun, words)
            for found in class_nouns(whole, lambda word: ("is", word) in vocabulary.signatures)
        )
        key = next(filter(None, (_class_of(found, vocabulary) for found in nouns)), None)
        suspect = key is not None and not _has_capital_inside_a_sentence(name, usage)
    return key if suspect and not _is_introduced(name, usage, vocabulary, assertions) else None


def _class_of(noun: Words, vocabulary: PlainVocabulary) -> str | None:
    """Return the predicate that says that someone is this, as `is staff` or `is a member of staff` does."""
    for words in (noun, (*noun, "member"), ("member", "of", *noun)):
        if ("is", *words) in vocabulary.signatures:
            return key_of(("is", *words))
    return None


def _would_matter(predicate: str, class_key: str, usage: Usage) -> bool:
    """Return whether the statement lays down a rule, or bears on a default or on a rule about the class."""
    if predicate.split()[1] in MODALS or any(rule.mode != "plain" for rule in usage.rules.get(predicate, ())):
        return True
    rules = (rule for rules in usage.rules.values() for rule in rules)
    return any({predicate, class_key} <= {rule.predicate, *predicates_in(rule.condition)} for rule in rules)


def _has_capital_inside_a_sentence(name: str, usage: Usage) -> bool:
    """Return whether the policy writes it with a capital after another word, as only a name is written."""
    return bool(re.search(rf"\b(?!then )[a-z]+ {re.escape(name)}\b", "\n".join(_sentences(usage))))


def _sentences(usage: Usage) -> Iterator[str]:
    yield from (origin.text for origin in usage.book.fact_origins.values())
    yield from (rule.origin.text for rule in usage.book.rules)


def _is_introduced(name: str, usage: Usage, vocabulary: PlainVocabulary, assertions: Sequence[Assertion]) -> bool:
    """Return whether a fact says what it is, as `Frank is an employee` does."""
    said = {fact.predicate for fact in usage.book.facts if fact.arguments == (name,)}
    said |= {assertion.predicate for assertion in assertions if assertion.individual == name}
    return any(key_of(("is", *noun)) in said for noun in vocabulary.classes)


def _advice(name: str, class_key: str, vocabulary: PlainVocabulary) -> tuple[str, str]:
    """Return the message, and the subject to write instead."""
    noun = tuple(class_key.split()[2:])
    text = " ".join(noun)
    is_countable = noun in vocabulary.classes or text in GENERAL_NOUNS
    definite = name.casefold().startswith("the ")
    modifiers = name.casefold().split()[:-1]
    if definite:
        modifiers = modifiers[1:]
    described = [word for word in modifiers if word not in noun]
    if is_countable:
        fix = " ".join(["Every", *described, text])
    else:
        fix = "Everyone who is " + " and is ".join([*described, text])
    if name[0].islower():
        fix = fix[0].lower() + fix[1:]
    member = with_article(text) if is_countable else text
    escape = f"say that it is {member}" if definite else "put the name in double quotes"
    message = f"“{name}” would name one individual, and not whoever is {member}. Write “{fix}”, or for one, {escape}."
    return message, fix
