"""Plain sentences to rules, facts and questions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import Draft, Head, Place, RuleReader, differing_words, missing_stop
from policy_studio.language.lowering.scope import Assertion, Binding, Scope, Use
from policy_studio.language.plain import pitfalls
from policy_studio.language.plain.candidates import Candidate, candidates_of
from policy_studio.language.plain.messages import why_unreadable
from policy_studio.language.plain.phrases import AN_OBJECT, Phrase, Run, description_of, phrase_of
from policy_studio.language.plain.predicates import Predicates, individual
from policy_studio.language.plain.tagger import tag
from policy_studio.language.plain.vocabulary import Vocabulary, Words
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece, Role, Span
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Predicate, Query, Whether, Which
from policy_studio.logic.terms import (
    Comparison,
    Condition,
    Constant,
    Not,
    Statement,
    Variable,
    all_of,
    free_variables,
)

_NAME_IT = "Name it, or state it in a rule of its own."
_DENYING = ("no", "nobody", "nothing")


def _rival(candidates: Sequence[Candidate]) -> Candidate | None:
    """One that says something other than the first does."""
    return next((other for other in candidates[1:] if not other.is_like(candidates[0])), None)


class PlainReader(RuleReader):
    ROLES: ClassVar[dict[str, Role | None]] = {
        **dict.fromkeys(("NAME", "NAME_MORE", "QUOTED"), "name"),
        # `the supplier` is a name or a variable, which only reading it tells.
        **dict.fromkeys(("THE", "THE_PLURAL", "THAT", "NOUN", "OF", "OF_NOUN"), None),
        **dict.fromkeys(("SOMEONE", "EVERYONE", "IT", "THEY", "THEM", "A_SUBJECT", "HEAD", "PLURAL"), "variable"),
        **dict.fromkeys(("WORD", "LONE_WORD", "MODIFIER", "VERB", "VERB_S", "ARTICLE", "PREPOSITION"), "term"),
        **dict.fromkeys(("IS", "ARE", "BE", "MODAL", "THE_ROLE", "ROLE_OF"), "term"),
    }

    def __init__(self, vocabulary: Vocabulary | None = None, known: Mapping[str, Predicate] | None = None) -> None:
        self.vocabulary = vocabulary or Vocabulary()
        self.predicates = Predicates(self.vocabulary, known)
        self._candidates: dict[Word, Sequence[Candidate]] = {}  # by each piece's first word
        self._chosen: dict[Word, Sequence[Candidate]] = {}

    def for_facts(self) -> PlainReader:
        """A reader for sentences that may bring new words, but never change what the policy's own mean."""
        return PlainReader(self.vocabulary.extended(), self.predicates.by_key)

    # Choosing a parse

    def study(self, pieces: Iterable[tuple[Piece, str]]) -> None:
        """Learn the words of the sentences that have one parse. Those words then settle the others."""
        sure, unsure = list[Candidate](), {}
        for piece, start in pieces:
            self._candidates[piece.words[0]] = candidates = candidates_of(piece.words, start)
            if len(candidates) == 1:
                sure += candidates
            elif candidates:
                unsure[piece.words[0]] = candidates
        self.vocabulary.learn(sure)
        while unsure:
            self._chosen |= {first: self._likeliest(candidates) for first, candidates in unsure.items()}
            clear = {first: self._chosen[first][0] for first in unsure if _rival(self._chosen[first]) is None}
            if not clear:
                break
            for first, candidate in clear.items():
                if candidate.tree.tokens[0].name == "PLURAL":
                    self.vocabulary.note_guess(first.key)
                del unsure[first]
            self.vocabulary.learn(clear.values())

    def choices(self, sentence: Piece) -> tuple[object, ...]:
        """What studying has settled about a sentence, which its reading depends on."""
        pieces = sentence.flattened()
        return tuple([candidate.tree for piece in pieces for candidate in self._chosen.get(piece.words[0], ())])

    def _likeliest(self, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
        if len(candidates) < 2:
            return candidates
        scores = list(map(self.vocabulary.strangeness, candidates))
        return [candidate for candidate, score in zip(candidates, scores, strict=True) if score == min(scores)]

    def parses(self, piece: Piece, start: str, scope: Scope) -> Sequence[Parse]:
        candidates = self._candidates.get(piece.words[0]) or candidates_of(piece.words, start)
        if not candidates:
            raise self._unreadable(piece, start)
        chosen = self._chosen.get(piece.words[0]) or self._likeliest(candidates)
        # Where the vocabulary leaves two parses, a fault in one is no reason to trust the other.
        if rival := _rival(chosen):
            raise self.ambiguity(piece, chosen[0].tree, rival.tree)
        if len(candidates) > 1:
            pitfalls.check_guess(candidates, chosen[0].tree, piece, self.vocabulary)
        return [candidate.tree for candidate in chosen]

    def _unreadable(self, piece: Piece, start: str) -> Refusal:
        parsed = parser.parse("plain", start, tag(piece.words))
        if parsed.trees:
            message = "has a part whose subject or verb is unclear. Repeat the subject and the verb after each “and”."
            return Refusal(piece.words, f"{quote(piece.words)} {message}")
        run_on = missing_stop(piece.words, lambda words: bool(candidates_of(words, start)), parsed.reached)
        return run_on or why_unreadable(piece.words, parsed, start)

    def ambiguity(self, piece: Piece, first: Parse, second: Parse) -> Refusal:
        words = differing_words(piece, first, second)
        return Refusal(
            words,
            f"{quote(words)} has two readings: {pitfalls.gloss(first, piece.words)}, or "
            f"{pitfalls.gloss(second, piece.words)}. "
            "Hyphenate the words that belong together, put a name in double quotes, or begin with “every” or “all”.",
        )

    # Sentences

    def conclusion(self, tree: Parse, place: Place) -> Head:
        subject, verb_phrase = tree.child("clause").children
        denied = place.words(subject)[0].key in _DENYING
        about = self._subject(subject, place, concluding=True)
        phrase = phrase_of(verb_phrase, place.piece.words)
        if denied and not phrase.affirmed:
            raise Refusal(phrase.words, "“No … is not …” denies twice. Write “Every … is …”.")
        if denied and phrase.lead[0] == "must":
            raise Refusal(phrase.words, "“No … must …” may forbid or excuse. Write “must not” or “need not”.")
        statement = self._statement(phrase, about, place, concluding=True)
        affirmed = phrase.affirmed != denied
        if tree.name == "conclusion":
            name = str(about.value) if isinstance(about, Constant) else ""
            assertion = Assertion(statement.predicate, affirmed, tuple(phrase.words), tuple(place.words(subject)), name)
            place.scope.assertions.append(assertion)
        return Head(statement.predicate, statement.arguments, affirmed)  # type: ignore[arg-type]

    def item(self, tree: Parse, place: Place) -> Condition:
        scope = place.scope
        if tree.name == "clause":
            subject, tree = tree.children
            scope.subject = self._subject(subject, place, concluding=False)
        if not isinstance(scope.subject, Variable | Constant):
            raise Refusal(place.words(tree), f"{quote(place.words(tree))} has no subject. Say whom it is about.")
        return self._condition(phrase_of(tree, place.piece.words), scope.subject, place)

    def check(self, draft: Draft, scope: Scope, introduced: Sequence[Binding]) -> None:
        for binding in introduced:
            opening = binding.words[0].key
            if binding.variable == draft.head.arguments[0]:
                vague = opening.startswith("some") and binding.variable not in free_variables(
                    all_of(draft.condition, draft.restriction)
                )
            else:
                vague = binding.variable in draft.head.arguments and binding.variable not in free_variables(
                    draft.condition
                )
            if vague:
                raise Refusal(
                    binding.words,
                    f"{quote(binding.words)} could mean one or all, and no condition says which. "
                    "Name it, write “everyone” or “every …”, or use it in a condition.",
                )

    def question(self, piece: Piece, scope: Scope) -> Query:
        return self.only_reading(piece, "question", scope, self._question)

    def _question(self, tree: Parse, place: Place) -> Query:
        scope, words = place.scope, place.piece.words
        if tree.name == "which":
            binding = self._described(tree, place) if tree.child("WHO") is None else self._anyone(words[:1], scope)
            scope.bindings.append(binding)
            phrase = phrase_of(said := tree.children[-1], words)
            if said.name == "fronted":
                condition = self._fronted(phrase, said.children[1], binding.variable, place)
            else:
                condition = self._condition(phrase, binding.variable, place)
            query: Query = Which(binding.variable, all_of(binding.restriction, condition))
        elif tree.name == "inverted":
            subject = self._subject(tree.children[1], place, concluding=True)
            query = Whether(self._condition(phrase_of(tree, words), subject, place))
        else:
            head = self.conclusion(tree, place)
            statement = Statement(head.predicate, head.arguments)
            query = Whether(statement if head.outcome else Not(statement))
        for binding in scope.bindings[isinstance(query, Which) :]:
            message = f"{quote(binding.words)} names nobody in particular. Ask about a name, or ask “Which … are …?”"
            raise Refusal(binding.words, message)
        return query

    def _fronted(self, phrase: Phrase, subject: Parse, asked: Variable, place: Place) -> Condition:
        if (given := phrase.parts[:-1]) and not isinstance(given[-1], str):
            raise Refusal(phrase.words, f"{quote(phrase.words)} leaves no place for what is asked. End it at the verb.")
        about = self._subject(subject, place, concluding=True)
        objects = [self._object(p, about, place, concluding=False) for p in given if isinstance(p, Parse)]
        key = self.predicates.of_phrase(phrase)
        statement = Statement(key, (about, *objects, asked))
        return statement if phrase.affirmed else Not(statement)

    def outcome(self, piece: Piece, scope: Scope) -> tuple[Whether, Condition]:
        def build(tree: Parse, place: Place) -> tuple[Whether, Condition]:
            head = self.conclusion(tree, place)
            statement = Statement(head.predicate, head.arguments)
            place.scope.uses.append(Use(head.predicate, bool(head.outcome), tuple(piece.words[1:])))
            among = all_of(*(binding.restriction for binding in place.scope.bindings))
            return Whether(statement if head.outcome else Not(statement)), among

        return self.only_reading(piece, "outcome", scope, build)

    # Phrases

    def _condition(self, phrase: Phrase, subject: Variable | Constant, place: Place) -> Condition:
        with place.scope.under("" if phrase.affirmed else "not"):
            statement = self._statement(phrase, subject, place, concluding=False)
        place.scope.uses.append(Use(statement.predicate, phrase.affirmed, tuple(phrase.words)))
        return statement if phrase.affirmed else Not(statement)

    def _statement(self, phrase: Phrase, subject: Variable | Constant, place: Place, *, concluding: bool) -> Statement:
        arguments, parts = [subject], list(phrase.parts)
        for index, part in enumerate(phrase.parts):
            if isinstance(part, Parse):
                arguments.append(self._object(part, subject, place, concluding=concluding))
            elif (
                isinstance(part, Run)
                and part is not phrase.complement
                and pitfalls.referred_to(part, place.scope.sentence)
            ):
                words = place.piece.words[place.piece.words.index(part.words[0]) - 1 :][: len(part.words) + 1]
                noun = self.vocabulary.run(part)
                restriction = self._class_test(noun, words, place)
                arguments.append(
                    self._introduce(self._binding(noun, words, place.scope, restriction), place, concluding)
                )
                parts[index] = AN_OBJECT
        phrase = phrase.with_parts(parts) if AN_OBJECT in parts else phrase
        pitfalls.check_phrase(phrase, self.vocabulary)
        place.scope.mention(key := self.predicates.of_phrase(phrase), phrase.words)
        return Statement(key, tuple(arguments))

    # Subjects and objects

    def _subject(self, tree: Parse, place: Place, *, concluding: bool) -> Variable | Constant:
        words = place.words(tree)
        if tree.name not in ("anyone", "described"):
            return self._reference(tree, place)
        universal = not words[0].key.startswith(("some", "any")) and words[0].key not in ("a", "an", "another")
        if universal and not concluding:
            raise Refusal(
                words,
                f"A condition cannot speak of {quote(words)} all at once. Write “someone”, “something” or “a …”, "
                "which stands for any one.",
            )
        scope = place.scope
        binding = self._described(tree, place) if tree.name == "described" else self._anyone(words[:1], scope)
        variable = self._introduce(binding, place, concluding and not universal)
        position = len(scope.bindings) - 1
        if relative := tree.child("relative"):
            phrases = [phrase_of(node, place.piece.words) for node in relative.children if isinstance(node, Parse)]
            conditions = [self._condition(phrase, variable, place) for phrase in phrases]
            pitfalls.check_relative(relative, place)
            scope.bindings[position] = binding._replace(restriction=all_of(binding.restriction, *conditions))
        return variable

    def _object(
        self, tree: Parse, subject: Variable | Constant, place: Place, *, concluding: bool
    ) -> Variable | Constant:
        words = place.words(tree)
        if tree.name == "anyone":
            return self._introduce(self._anyone(words, place.scope), place, concluding)
        if words[0].key in ("itself", "themselves"):
            return subject
        return self._reference(tree, place, other_than=subject)

    def _introduce(self, binding: Binding, place: Place, in_conclusion: bool) -> Variable:
        if in_conclusion and not place.scope.conclusion_first and place.scope.sentence.words[0].key == "if":
            raise Refusal(
                binding.words,
                f"{quote(binding.words)} is new in the conclusion, so it could be anyone. "
                "To speak of the one in the conditions, write “they”, “it” or “that …”.",
            )
        place.scope.introduce(binding, _NAME_IT)
        return binding.variable

    def _anyone(self, words: Sequence[Word], scope: Scope) -> Binding:
        thing = words[0].key.endswith("thing") or words[0].key == "what"
        variable = scope.fresh("something" if thing else "someone", THING)
        return Binding(variable, "thing" if thing else "person", tuple(words), pronouns=("it",) if thing else ("they",))

    def _described(self, tree: Parse, place: Place) -> Binding:
        modifiers, noun = self.vocabulary.split(description_of(tree, place.piece.words))
        last = tree.child("of") or tree.child("HEAD", "PLURAL")
        words = place.piece.words[tree.extent.start : last.extent.stop]
        if last.name == "of":
            place.scope.spans.append(Span(place.words(last)[0].start, words[-1].end, "variable"))
        tests = [self.predicates.of_adjective(word.key) for word in modifiers]
        for test, word in zip(tests, modifiers, strict=True):
            place.scope.uses.append(Use(test, True, (word,)))
            place.scope.mention(test, [word])
        return self._binding(noun, words, place.scope, [*self._class_test(noun, words, place), *tests])

    def _class_test(self, noun: Words, words: Sequence[Word], place: Place) -> list[str]:
        if self.vocabulary.is_general(noun):
            return []
        place.scope.uses.append(Use(predicate := self.predicates.of_class(noun), True, tuple(words)))
        place.scope.mention(predicate, words)
        return [predicate]

    def _binding(self, noun: Words, words: Sequence[Word], scope: Scope, tests: Sequence[str]) -> Binding:
        called, distinct = " ".join(noun), []
        other = words[0].key == "another"
        variable = scope.fresh(("other " if other else "") + self.predicates.singular(noun), THING)
        if other:
            earlier = [binding for binding in scope.bindings if binding.noun == called]
            if not earlier:
                raise Refusal(
                    words, f"{quote(words)} follows no first one. Write “a {self.predicates.singular(noun)}”."
                )
            distinct = [Not(Comparison("=", (variable, binding.variable))) for binding in earlier]
        restriction = all_of(*(Statement(test, (variable,)) for test in tests))
        pronouns = ("they",) if noun == ("person",) else ("it", "they")
        return Binding(
            variable, f"other {called}" if other else called, tuple(words), restriction, all_of(*distinct), pronouns
        )

    def _reference(self, tree: Parse, place: Place, other_than: object = None) -> Variable | Constant:
        words, scope = place.words(tree), place.scope
        if tree.name == "name":
            pitfalls.check_name(words, self.vocabulary)
            return individual(" ".join(word.text for word in words))
        if len(words) == 1:
            return self._pronoun(words[0], place, other_than)
        found = keys(words[1:])
        head = found.index("of") - 1 if "of" in found else len(found) - 1
        noun = (*found[:head], self.vocabulary.noun(found[head]), *found[head + 1 :])
        binding = scope.called(" ".join(noun), words)
        # After `someone`, `the person` is that one only if the policy has no individual of that name.
        named = tree.name == "thing" and (found in self.vocabulary.stated_things or found != noun)
        if binding and not (named and len(binding.words) == 1 and binding.words[0].key != found[-1]):
            scope.spans.append(Span(words[0].start, words[-1].end, "variable"))
            return binding.variable
        if tree.name == "reference":
            raise Refusal(
                words, f"{quote(words)} refers to nothing. Write “a {' '.join(found)}” earlier in the sentence."
            )
        pitfalls.check_thing(words, noun, place, self.vocabulary)
        scope.spans.append(Span(words[0].start, words[-1].end, "name"))
        return individual(self.vocabulary.things.get(found, " ".join(("the", *found))))

    def _pronoun(self, word: Word, place: Place, other_than: object) -> Variable:
        bindings = [binding for binding in place.scope.bindings if binding.variable != other_than]
        pronoun = "it" if word.key == "it" else "they"
        if len(place.scope.bindings) > 1 or other_than in [binding.variable for binding in place.scope.bindings]:
            bindings = [binding for binding in bindings if pronoun in binding.pronouns]
        if len(bindings) == 1:
            return bindings[0].variable
        if bindings:
            options = " or ".join(quote(binding.words) for binding in bindings)
            raise Refusal(word, f"{quote([word])} could be {options}. Write “the {bindings[0].noun}” or the like.")
        raise Refusal(
            word,
            f"{quote([word])} refers only to “someone”, “something” or “a …” in the same sentence. Repeat the name.",
        )
