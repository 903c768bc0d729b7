"""Plain sentences to rules, facts and questions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import (
    Head,
    ParseContext,
    RuleDraft,
    RuleReader,
    differing_words,
    missing_stop,
)
from policy_studio.language.lowering.scope import Assertion, Binding, PredicateUse, SentenceScope
from policy_studio.language.plain import pitfalls
from policy_studio.language.plain.candidates import CandidateParse, candidates_of
from policy_studio.language.plain.messages import why_unreadable
from policy_studio.language.plain.phrases import AN_OBJECT, VerbPhrase, WordRun, description_of, phrase_of
from policy_studio.language.plain.predicates import PredicateTable, individual
from policy_studio.language.plain.tagger import tag
from policy_studio.language.plain.vocabulary import PlainVocabulary, Words
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece, Role, TextSpan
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


def _rival(candidates: Sequence[CandidateParse]) -> CandidateParse | None:
    """Return a candidate that says something other than the first does, if there is one."""
    return next((other for other in candidates[1:] if not other.is_like(candidates[0])), None)


class PlainReader(RuleReader):
    """Reads plain sentences. Where one has several parses, the words of the rest of the policy choose among them."""

    ROLES: ClassVar[dict[str, Role | None]] = {
        **dict.fromkeys(("NAME", "NAME_MORE", "QUOTED"), "name"),
        # `the supplier` is a name or a variable, which only reading it tells.
        **dict.fromkeys(("THE", "THE_PLURAL", "THAT", "NOUN", "OF", "OF_NOUN"), None),
        **dict.fromkeys(("SOMEONE", "EVERYONE", "IT", "THEY", "THEM", "A_SUBJECT", "HEAD", "PLURAL"), "variable"),
        **dict.fromkeys(("WORD", "LONE_WORD", "MODIFIER", "VERB", "VERB_S", "ARTICLE", "PREPOSITION"), "term"),
        **dict.fromkeys(("IS", "ARE", "BE", "MODAL", "THE_ROLE", "ROLE_OF"), "term"),
    }

    def __init__(self, vocabulary: PlainVocabulary | None = None, known: Mapping[str, Predicate] | None = None) -> None:
        self.vocabulary = vocabulary or PlainVocabulary()
        self.predicates = PredicateTable(self.vocabulary, known)
        self._candidates: dict[Word, Sequence[CandidateParse]] = {}  # by each piece's first word
        self._chosen: dict[Word, Sequence[CandidateParse]] = {}

    def for_facts(self) -> PlainReader:
        """Return a reader for sentences that may bring new words, but never change what the policy's own mean."""
        return PlainReader(self.vocabulary.extended(), self.predicates.by_key)

    # Choosing a parse

    def study(self, pieces: Iterable[tuple[Piece, str]]) -> None:
        """Learn the words of the sentences that have one parse. Those words then settle the others."""
        sure, unsure = list[CandidateParse](), {}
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
        """Return the parses that `study` has chosen for a sentence, on which its meaning depends."""
        pieces = sentence.flattened()
        return tuple([candidate.tree for piece in pieces for candidate in self._chosen.get(piece.words[0], ())])

    def _likeliest(self, candidates: Sequence[CandidateParse]) -> Sequence[CandidateParse]:
        """Return the candidates that have the fewest terms which are new to the policy."""
        if len(candidates) < 2:
            return candidates
        scores = list(map(self.vocabulary.unfamiliarity, candidates))
        return [candidate for candidate, score in zip(candidates, scores, strict=True) if score == min(scores)]

    def parses(self, piece: Piece, start: str, scope: SentenceScope) -> Sequence[Parse]:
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

    def conclusion(self, tree: Parse, context: ParseContext) -> Head:
        subject, verb_phrase = tree.child("clause").children
        denied = context.words(subject)[0].key in _DENYING
        about = self._subject(subject, context, concluding=True)
        phrase = phrase_of(verb_phrase, context.piece.words)
        if denied and not phrase.affirmed:
            raise Refusal(phrase.words, "“No … is not …” denies twice. Write “Every … is …”.")
        if denied and phrase.lead[0] == "must":
            raise Refusal(phrase.words, "“No … must …” may forbid or excuse. Write “must not” or “need not”.")
        statement = self._statement(phrase, about, context, concluding=True)
        affirmed = phrase.affirmed != denied
        if tree.name == "conclusion":
            name = str(about.value) if isinstance(about, Constant) else ""
            assertion = Assertion(
                statement.predicate, affirmed, tuple(phrase.words), tuple(context.words(subject)), name
            )
            context.scope.assertions.append(assertion)
        return Head(statement.predicate, statement.arguments, affirmed)  # type: ignore[arg-type]

    def item(self, tree: Parse, context: ParseContext) -> Condition:
        scope = context.scope
        if tree.name == "clause":
            subject, tree = tree.children
            scope.subject = self._subject(subject, context, concluding=False)
        if not isinstance(scope.subject, Variable | Constant):
            raise Refusal(context.words(tree), f"{quote(context.words(tree))} has no subject. Say whom it is about.")
        return self._condition(phrase_of(tree, context.piece.words), scope.subject, context)

    def check(self, draft: RuleDraft, scope: SentenceScope, introduced: Sequence[Binding]) -> None:
        for binding in introduced:
            variable = binding.variable
            if variable == draft.head.arguments[0]:
                is_existential = binding.words[0].key.startswith("some")
                vague = is_existential and variable not in free_variables(all_of(draft.condition, draft.restriction))
            else:
                vague = variable in draft.head.arguments and variable not in free_variables(draft.condition)
            if vague:
                raise Refusal(
                    binding.words,
                    f"{quote(binding.words)} could mean one or all, and no condition says which. "
                    "Name it, write “everyone” or “every …”, or use it in a condition.",
                )

    def question(self, piece: Piece, scope: SentenceScope) -> Query:
        return self.only_meaning(piece, "question", scope, self._question)

    def _question(self, tree: Parse, context: ParseContext) -> Query:
        scope, words = context.scope, context.piece.words
        if tree.name == "which":
            binding = self._described(tree, context) if tree.child("WHO") is None else self._anyone(words[:1], scope)
            scope.bindings.append(binding)
            said = tree.children[-1]
            phrase = phrase_of(said, words)
            if said.name == "fronted":
                condition = self._fronted(phrase, said.children[1], binding.variable, context)
            else:
                condition = self._condition(phrase, binding.variable, context)
            query: Query = Which(binding.variable, all_of(binding.restriction, condition))
        elif tree.name == "inverted":
            subject = self._subject(tree.children[1], context, concluding=True)
            query = Whether(self._condition(phrase_of(tree, words), subject, context))
        else:
            head = self.conclusion(tree, context)
            statement = Statement(head.predicate, head.arguments)
            query = Whether(statement if head.outcome else Not(statement))
        unasked = scope.bindings[1:] if isinstance(query, Which) else scope.bindings
        if unasked:
            vague = unasked[0].words
            message = f"{quote(vague)} names nobody in particular. Ask about a name, or ask “Which … are …?”"
            raise Refusal(vague, message)
        return query

    def _fronted(self, phrase: VerbPhrase, subject: Parse, asked: Variable, context: ParseContext) -> Condition:
        """Return the condition of `Which loans may Ann approve?`, whose last object is what is asked."""
        if (given := phrase.parts[:-1]) and not isinstance(given[-1], str):
            raise Refusal(phrase.words, f"{quote(phrase.words)} leaves no place for what is asked. End it at the verb.")
        about = self._subject(subject, context, concluding=True)
        objects = [self._object(p, about, context, concluding=False) for p in given if isinstance(p, Parse)]
        key = self.predicates.of_phrase(phrase)
        statement = Statement(key, (about, *objects, asked))
        return statement if phrase.affirmed else Not(statement)

    def outcome(self, piece: Piece, scope: SentenceScope) -> tuple[Whether, Condition]:
        def build(tree: Parse, context: ParseContext) -> tuple[Whether, Condition]:
            head = self.conclusion(tree, context)
            statement = Statement(head.predicate, head.arguments)
            context.scope.uses.append(PredicateUse(head.predicate, bool(head.outcome), tuple(piece.words[1:])))
            among = all_of(*(binding.restriction for binding in context.scope.bindings))
            return Whether(statement if head.outcome else Not(statement)), among

        return self.only_meaning(piece, "outcome", scope, build)

    # Phrases

    def _condition(self, phrase: VerbPhrase, subject: Variable | Constant, context: ParseContext) -> Condition:
        with context.scope.under("" if phrase.affirmed else "not"):
            statement = self._statement(phrase, subject, context, concluding=False)
        context.scope.uses.append(PredicateUse(statement.predicate, phrase.affirmed, tuple(phrase.words)))
        return statement if phrase.affirmed else Not(statement)

    def _statement(
        self, phrase: VerbPhrase, subject: Variable | Constant, context: ParseContext, *, concluding: bool
    ) -> Statement:
        arguments, parts = [subject], list(phrase.parts)
        for index, part in enumerate(phrase.parts):
            if isinstance(part, Parse):
                arguments.append(self._object(part, subject, context, concluding=concluding))
            elif (
                isinstance(part, WordRun)
                and part is not phrase.complement
                and pitfalls.referred_to(part, context.scope.sentence)
            ):
                article = context.piece.words[context.piece.words.index(part.words[0]) - 1]
                words = [article, *part.words]
                noun = self.vocabulary.run(part)
                restriction = self._class_test(noun, words, context)
                arguments.append(
                    self._introduce(self._binding(noun, words, context.scope, restriction), context, concluding)
                )
                parts[index] = AN_OBJECT
        phrase = phrase.with_parts(parts) if AN_OBJECT in parts else phrase
        pitfalls.check_phrase(phrase, self.vocabulary)
        key = self.predicates.of_phrase(phrase)
        context.scope.mention(key, phrase.words)
        return Statement(key, tuple(arguments))

    # Subjects and objects

    def _subject(self, tree: Parse, context: ParseContext, *, concluding: bool) -> Variable | Constant:
        words = context.words(tree)
        if tree.name not in ("anyone", "described"):
            return self._reference(tree, context)
        universal = not words[0].key.startswith(("some", "any")) and words[0].key not in ("a", "an", "another")
        if universal and not concluding:
            raise Refusal(
                words,
                f"A condition cannot speak of {quote(words)} all at once. Write “someone”, “something” or “a …”, "
                "which stands for any one.",
            )
        scope = context.scope
        binding = self._described(tree, context) if tree.name == "described" else self._anyone(words[:1], scope)
        variable = self._introduce(binding, context, concluding and not universal)
        position = len(scope.bindings) - 1
        if relative := tree.child("relative"):
            phrases = [phrase_of(node, context.piece.words) for node in relative.children if isinstance(node, Parse)]
            conditions = [self._condition(phrase, variable, context) for phrase in phrases]
            pitfalls.check_relative(relative, context)
            scope.bindings[position] = binding._replace(restriction=all_of(binding.restriction, *conditions))
        return variable

    def _object(
        self, tree: Parse, subject: Variable | Constant, context: ParseContext, *, concluding: bool
    ) -> Variable | Constant:
        words = context.words(tree)
        if tree.name == "anyone":
            return self._introduce(self._anyone(words, context.scope), context, concluding)
        if words[0].key in ("itself", "themselves"):
            return subject
        return self._reference(tree, context, other_than=subject)

    def _introduce(self, binding: Binding, context: ParseContext, in_conclusion: bool) -> Variable:
        if in_conclusion and not context.scope.conclusion_first and context.scope.sentence.words[0].key == "if":
            raise Refusal(
                binding.words,
                f"{quote(binding.words)} is new in the conclusion, so it could be anyone. "
                "To speak of the one in the conditions, write “they”, “it” or “that …”.",
            )
        context.scope.introduce(binding, _NAME_IT)
        return binding.variable

    def _anyone(self, words: Sequence[Word], scope: SentenceScope) -> Binding:
        """Return a new variable for `someone`, `something` or the like."""
        thing = words[0].key.endswith("thing") or words[0].key == "what"
        variable = scope.fresh("something" if thing else "someone", THING)
        return Binding(variable, "thing" if thing else "person", tuple(words), pronouns=("it",) if thing else ("they",))

    def _described(self, tree: Parse, context: ParseContext) -> Binding:
        """Return a new variable for a subject such as `a big dog`, restricted by its adjectives and its noun."""
        modifiers, noun = self.vocabulary.split(description_of(tree, context.piece.words))
        last = tree.child("of") or tree.child("HEAD", "PLURAL")
        words = context.piece.words[tree.extent.start : last.extent.stop]
        if last.name == "of":
            context.scope.spans.append(TextSpan(context.words(last)[0].start, words[-1].end, "variable"))
        tests = [self.predicates.of_adjective(word.key) for word in modifiers]
        for test, word in zip(tests, modifiers, strict=True):
            context.scope.uses.append(PredicateUse(test, True, (word,)))
            context.scope.mention(test, [word])
        return self._binding(noun, words, context.scope, [*self._class_test(noun, words, context), *tests])

    def _class_test(self, noun: Words, words: Sequence[Word], context: ParseContext) -> list[str]:
        """Return the predicate that says that something is of this class, or none for a class of everything."""
        if self.vocabulary.is_general(noun):
            return []
        predicate = self.predicates.of_class(noun)
        context.scope.uses.append(PredicateUse(predicate, True, tuple(words)))
        context.scope.mention(predicate, words)
        return [predicate]

    def _binding(self, noun: Words, words: Sequence[Word], scope: SentenceScope, tests: Sequence[str]) -> Binding:
        """Return a new variable for the noun, of which each predicate in `tests` holds."""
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

    def _reference(self, tree: Parse, context: ParseContext, other_than: object = None) -> Variable | Constant:
        """Return the individual or the earlier variable that a name, a pronoun or `the …` stands for."""
        words, scope = context.words(tree), context.scope
        if tree.name == "name":
            pitfalls.check_name(words, self.vocabulary)
            return individual(" ".join(word.text for word in words))
        if len(words) == 1:
            return self._pronoun(words[0], context, other_than)
        found = keys(words[1:])
        head = found.index("of") - 1 if "of" in found else len(found) - 1
        noun = (*found[:head], self.vocabulary.noun(found[head]), *found[head + 1 :])
        binding = scope.called(" ".join(noun), words)
        # After `someone`, `the person` is that one only if the policy has no individual of that name.
        named = tree.name == "thing" and (found in self.vocabulary.stated_things or found != noun)
        if binding and not (named and len(binding.words) == 1 and binding.words[0].key != found[-1]):
            scope.spans.append(TextSpan(words[0].start, words[-1].end, "variable"))
            return binding.variable
        if tree.name == "reference":
            raise Refusal(
                words, f"{quote(words)} refers to nothing. Write “a {' '.join(found)}” earlier in the sentence."
            )
        pitfalls.check_thing(words, noun, context, self.vocabulary)
        scope.spans.append(TextSpan(words[0].start, words[-1].end, "name"))
        return individual(self.vocabulary.things.get(found, " ".join(("the", *found))))

    def _pronoun(self, word: Word, context: ParseContext, other_than: object) -> Variable:
        """Return the one variable, besides `other_than`, that the pronoun can mean, or raise Refusal."""
        bindings = [binding for binding in context.scope.bindings if binding.variable != other_than]
        pronoun = "it" if word.key == "it" else "they"
        if len(context.scope.bindings) > 1 or other_than in [binding.variable for binding in context.scope.bindings]:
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
