"""Learning the wordings and the values that a policy's conclusions introduce, strict ones first."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.dialect import Classified
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.parse_tree import Token
from policy_studio.language.typed.everyday.conclusions import EverydayConclusion, StrictWording
from policy_studio.language.typed.everyday.tagger import could_open_description, tag_everyday
from policy_studio.language.typed.everyday_phrases import EVERYDAY_PHRASES
from policy_studio.language.typed.figures import currency_of
from policy_studio.language.typed.learning.conclusions import ConclusionWords
from policy_studio.language.typed.learning.phrasing import roles_in
from policy_studio.language.typed.tagger import name_lengths, tag
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text

# Returns what the function gives for the sentence, perhaps from memory. The number tells one attempt from another.
Remember = Callable[[Classified, int, Callable[[], StrictWording | None]], StrictWording | None]

_BEFORE_A_FIELD: Final = frozenset(", ( if when where and or is of times by plus minus twice double half".split())
_SWALLOWED_OPENERS: Final = frozenset({"once", "soon", "long"})
_AFTER_A_FIELD: Final = frozenset(", ) 's if when where and or is are has exceeds times plus minus divided".split())


class WordingLearner:
    """Adds to the vocabulary what the conclusions of some rules introduce."""

    def __init__(self, vocabulary: TypedVocabulary, listed: Container[str], remember: Remember) -> None:
        """`listed` are the names of the records that the policy lists."""
        self._vocabulary = vocabulary
        self._listed = listed
        self._remember = remember
        self.conclusions: dict[Classified, ConclusionWords] = {}
        self.refusals: dict[Classified, Refusal] = {}

    def learn(self, rules: Sequence[Classified], *, everyday: bool) -> None:
        """Learn from the rules, and fill `conclusions` and `refusals`. Without `everyday`, only strict ones count."""
        self.conclusions = {rule: ConclusionWords(rule, self._vocabulary) for rule in rules}
        constants = [rule for rule in rules if self.conclusions[rule].constant_of_records]
        for rule in rules:
            if not self.conclusions[rule].constant_of_records:
                self._try(rule, self.conclusions[rule].introduce_value)
        # `The fee for an order is £5.` names one figure, unless a sentence about that fee speaks of the order.
        of_records = {self.conclusions[rule].constant_of_records for rule in constants if self._refers_back(rule)}
        set_aside = [rule for rule in constants if self.conclusions[rule].constant_of_records in of_records]
        for rule in constants:
            if rule not in set_aside:
                self._try(rule, self.conclusions[rule].introduce_value)
        # A phrase with a name in it is a predicate of its own only if no other has an argument there.
        for rule in sorted(rules, key=lambda rule: self.conclusions[rule].has_names):
            if everyday and self._has_everyday_conditions(rule):
                set_aside.append(rule)
            if rule not in self.refusals and rule not in set_aside:
                self._try(rule, partial(self.conclusions[rule].introduce_statement, partial(self._is_everyday, rule)))
        pending = []
        for rule in rules:
            if self.conclusions[rule].is_learnt and rule not in self.refusals:
                self._index_choices(rule)
            elif everyday and self._could_be_everyday(rule):
                pending.append(rule)
        self._learn_everyday(pending)

    def _try(self, rule: Classified, step: Callable[[], None]) -> None:
        try:
            step()
        except Refusal as refusal:
            self.refusals[rule] = refusal

    def _has_everyday_conditions(self, rule: Classified) -> bool:
        """Return whether the strict conclusion would swallow conditions, such as `once its fee exceeds £5`."""
        words, vocabulary = self.conclusions[rule].words, self._vocabulary
        found = matched(words)
        if _SWALLOWED_OPENERS.isdisjoint(found):
            return False
        for at in range(3, len(words)):
            for length in (length for terminal, length in EVERYDAY_PHRASES.at(found, at) if terminal == "IF"):
                trees = parser.parse(
                    "everyday", "bullet", tag_everyday(words[at + length :], vocabulary, {}, False)
                ).trees
                if any(tree.children[0].children[0].name == "clause" for tree in trees):
                    return True
        return False

    def _is_everyday(self, rule: Classified) -> bool:
        """Return whether the conditions after the rule's conclusion can only be in the everyday forms."""
        vocabulary, last = self._vocabulary, self.conclusions[rule].words[-1]
        words = [word for word in rule.body.words if word.start > last.start]
        while words and words[0].key in (",", "if", "unless", "exactly", "when"):
            del words[0]

        def is_choice(token: Token) -> bool:
            return token.name == "NAME" and bool(vocabulary.index.keys("CHOICE", matched(words[token.extent])))

        roles = roles_in(rule.body.words, vocabulary)
        strict = parser.parse("typed", "bullet", tag(words, vocabulary, roles, False)).trees
        everyday = parser.parse("everyday", "bullet", tag_everyday(words, vocabulary, roles, False)).trees
        return bool(everyday) and all(any(map(is_choice, tree.tokens)) for tree in strict)

    def _refers_back(self, rule: Classified) -> bool:
        """Return whether the rule speaks of the record in its value's name, as no strict reading of it could."""
        vocabulary, name = self._vocabulary, self.conclusions[rule].constant_of_records
        found = matched(rule.sentence.all_words())
        start = next(at for at in range(len(found)) if found[at : at + len(name)] == name)
        found = (*found[:start], *found[start + len(name) :], ",")
        kinds = [
            (found[at - 1] in ("the", "that"), vocabulary.kinds.get(found[at : at + length]))
            for at in range(len(found))
            for terminal, length in vocabulary.phrases.at(found, at)
            if terminal == "KINDS"
        ]
        introduced = {kind for is_definite, kind in kinds if not is_definite}
        for at, word in enumerate(found):
            if word in ("it", "its", "their", "they") and not introduced and found[at - 1] in _BEFORE_A_FIELD:
                return True
            if word != "the" or found[at - 1] not in _BEFORE_A_FIELD:
                continue
            for terminal, length in vocabulary.phrases.at(found, at + 1):
                noun = found[at + 1 : at + 1 + length]
                if found[at + 1 + length] not in _AFTER_A_FIELD or ("CONSTANT", length + 1) in vocabulary.phrases.at(
                    found, at
                ):
                    continue
                if (
                    terminal in ("KIND", "NOUN")
                    and vocabulary.kinds.get(noun) not in introduced
                    and not roles_in(rule.body.words, vocabulary)
                ):
                    return True
        return (
            bool(rule.sentence.rows)
            and not introduced
            and any(vocabulary.values_named(matched(heading)) for heading in rule.sentence.rows[0].cells[:-1])
        )

    def _could_be_everyday(self, rule: Classified) -> bool:
        """Return whether the rule is worth a second look. Most that are not are facts about named records."""
        words = rule.body.words
        if any(" ".join(word.text for word in words[:length]) in self._listed for length in name_lengths(words, 0)):
            return False
        if rule in self.refusals or words[0].key in ("the", "no", "if", "unless"):
            return True
        return bool(EVERYDAY_PHRASES.at(matched(words[:4]), 0)) or could_open_description(words, self._vocabulary)

    def _learn_everyday(self, pending: Sequence[Classified]) -> None:
        """Learn from the sentences whose subjects can be read, until no more can. One may use another's wording."""
        attempt, takes_unsure = 0, False
        while pending:
            left = []
            for rule in pending:
                find = partial(self._find, rule)
                wording = self._remember(rule, attempt, find)
                if wording is None or not (wording.is_sure or takes_unsure) or not self._learn_from(rule, wording):
                    left.append(rule)
            if len(left) == len(pending) and takes_unsure:
                break
            attempt, takes_unsure, pending = attempt + 1, len(left) == len(pending), left
        for rule in pending:
            # Where the subject has a qualifier, the parser's message is nearer the cause than one about its verb.
            refusal, words = self.refusals.get(rule), rule.body.words
            at = next((at for at, word in enumerate(words) if refusal and word.start == refusal.start), None)
            if at is not None and self.conclusions[rule].is_verb(words[at]) and EVERYDAY_PHRASES.at(matched(words), at):
                del self.refusals[rule]

    def _find(self, rule: Classified) -> StrictWording | None:
        return EverydayConclusion(rule.body.words, self._vocabulary).in_strict_words()

    def _learn_from(self, rule: Classified, wording: StrictWording) -> bool:
        """Learn from a conclusion in strict words, and return whether that settles the rule, for good or ill."""
        words = wording.words(rule.body.words)
        conclusion = ConclusionWords(rule, self._vocabulary, words)
        is_reworded = any(text for _, text in wording.parts)
        if conclusion.constant_of_records and rule not in self.refusals:
            return False  # Its subject may yet be read.
        try:
            conclusion.introduce_value()
            conclusion.introduce_statement(lambda: True, partial(self._check_wording, rule) if is_reworded else None)
        except Refusal as refusal:
            self.refusals[rule] = refusal
            return False
        if conclusion.is_learnt:
            self.conclusions[rule] = conclusion
            self.refusals.pop(rule, None)
            self._index_choices(rule)
        return conclusion.is_learnt

    def _check_wording(self, rule: Classified, said: Sequence[Word], others: Sequence[str]) -> None:
        """Refuse a new wording that has swallowed a part of the subject or a condition.

        `others` are the kinds that already have the wording.
        """
        found = matched(said)
        for at, word in enumerate(said[1:], 1):
            if word.key in AUXILIARIES and found[at - 1] not in ("a", "the") and not word.capitalised:
                message = (
                    f"{quote(said[:at])} is not a term of this policy. Describe the subject with “whose” or “that”."
                )
                raise Refusal(said[:at], message)
            is_amount = any(currency_of(it) for it in said[at + 1 : at + 3])
            if is_amount and any(name == "COMPARATOR" for name, _ in EVERYDAY_PHRASES.at(found, at)):
                message = (
                    f"{quote(said[at:])} would be only words of the conclusion. Put it after the subject or after “if”."
                )
                raise Refusal(said[at:], message)
        subject = [word for word in rule.body.words if word.start < said[0].start]
        could_be_fact = (
            rule.could_be_fact and rule.body.words[-1].end == said[-1].end and found[0] in AUXILIARIES - {"is"}
        )
        if others and could_be_fact and len(subject) in name_lengths(subject, 0):
            message = (
                f"{quote(subject)} could be the name of one {others[0]}. Begin with “All”, or put it in double quotes."
            )
            raise Refusal(subject, message)

    def _index_choices(self, rule: Classified) -> None:
        """Index the texts that a rule gives a defined value, so that other rules may write them without quotes."""
        key = self.conclusions[rule].value_key
        if key is None or len((value := self._vocabulary.predicates[key]).argument_kinds) != 1 or value.is_input:
            return
        words = rule.body.words
        given = [*self.conclusions[rule].words, *(word for row in rule.sentence.rows[1:] for word in row.cells[-1:][0])]
        given += [word for at, word in enumerate(words) if "otherwise" in matched(words[max(at - 3, 0) : at + 2])]
        if choices := [matched_text(word.text) for word in given if word.kind == "quoted"]:
            self._vocabulary.index.add_choices(key, matched_text(value.noun), choices)
