"""Finding the owner or the field that a sentence leaves unsaid. Exactly one must fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from policy_studio.language.diagnostics import Ambiguity, Refusal
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.lowering.scope import PredicateUse, SentenceScope
from policy_studio.language.printer import English
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import Word, in_quotes, quote, written
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Inference
from policy_studio.language.typed.checks.untied_variables import nothing_to_refer_to
from policy_studio.language.typed.everyday_phrases import MULTIPLES, NUMBER_WORDS
from policy_studio.language.typed.readers import calculations
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.operands import Operand, typed
from policy_studio.language.typed.readers.verb_phrases import VerbPhraseReader
from policy_studio.language.typed.types import argument_type, compatible, outside_declaration, type_text
from policy_studio.language.typed.vocabulary import UNTYPED, Words, matched, matched_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND, Constant, Expression, Read, free_variables, walk
from policy_studio.logic.values import NUMBER, Text, Type


def kind_of(operand: Operand) -> str | None:
    """Return the kind of record that the operand is, or None if it is no record or only a name."""
    if operand.type is None and not operand.referents:
        return None
    of = typed(operand)[1]
    return of.unit if of.base == "record" else None


class FieldReader(VerbPhraseReader):
    """Reads the values whose owner or field is left unsaid, and records what it infers."""

    def operand(self, tree: Parse, context: ParseContext) -> Operand:
        words = context.words(tree)
        if tree.name == "own_field":
            return self._own_field(words, context.scope)
        if tree.name == "elided":
            return self._elided(tree, context)
        if tree.name == "capped":
            value, limit = (self.operand(node, context) for node in tree.children[::2])
            pick = "greater" if "minimum" in matched(context.words(tree.children[1])) else "lesser"
            opening = [words[0]._replace(key=key) for key in ("the", pick, "of")]
            return calculations.picked(words, opening, [value, limit])
        if tree.name == "multiple":
            opening, value = context.words(tree.children[0]), self.operand(tree.children[1], context)
            factor = Operand(opening, Constant(MULTIPLES[" ".join(matched(opening))], NUMBER), NUMBER)
            return calculations.arithmetic(words, factor, [opening[0]._replace(key="times")], value)
        if tree.name != "word_literal":
            return super().operand(tree, context)
        if tree.child("CHOICE") is not None:
            return self.choice(words)
        return Operand(words, Constant(NUMBER_WORDS.get(words[0].key, 1), NUMBER), NUMBER)

    def choice(self, words: Sequence[Word], spelling: str = "") -> Operand:
        """Return the operand for a choice, which these words write with or without quotation marks."""
        text = spelling or (words[0].text if words[0].kind == "quoted" else written(words))
        of = Type("text", choices=(text,))
        return Operand(words, Constant(Text(text), of), of)

    def note_choice(self, operand: Operand, given: Expression, key: str, scope: SentenceScope) -> None:
        """Record that the operand was taken for a choice of this field, if it has no quotation marks."""
        if isinstance(given, Constant) and isinstance(given.value, Text) and operand.words[0].kind != "quoted":
            self.infer("choice", operand.words, key, in_quotes(given.value), scope)

    def infer(
        self,
        kind: Literal["owner", "field", "choice", "has"],
        words: Sequence[Word],
        key: str,
        meant: str,
        scope: SentenceScope,
    ) -> None:
        """Record an inference, unless it is already recorded."""
        if (inference := Inference(words[0].start, words[-1].end, kind, key, meant)) not in scope.inferences:
            scope.inferences.append(inference)

    def in_full(self, expression: Expression) -> str:
        return English(self.vocabulary.predicates).expression(expression)

    def value(
        self, noun: Words, joiner: str, operands: Sequence[Operand], words: Sequence[Word], scope: SentenceScope
    ) -> Operand:
        if operands and operands[0].words[0].kind == "number" and len(operands[0].words) == 1:
            raise Refusal(words, f"In {quote(words)} the figure would be the name of a record. Write the figure alone.")
        operand = super().value(noun, joiner, operands, words, scope)
        if kind_of(operand):
            scope.records.append((" ".join(noun), *typed(operand)))
        return operand

    # Owners

    def _reference(self, tree: Parse, words: Sequence[Word], context: ParseContext) -> Operand:
        if tree.child("IT") is not None:
            return super()._reference(tree, words, context)
        return self._own_field(words, context.scope)

    def _own_field(self, words: Sequence[Word], scope: SentenceScope) -> Operand:
        """Read `the approver`: a variable, a record that the sentence has reached, or the field of one of those."""
        noun = matched(words[1:])
        name = " ".join(noun)
        if binding := scope.called(name, words):
            return Operand(words, binding.variable, argument_type(binding.variable.kind))
        if any(binding.variable.kind == name for binding in scope.bindings):
            raise nothing_to_refer_to(words, name, scope, self.vocabulary)
        variables = {binding.variable for binding in scope.bindings}
        reached = [record for record in scope.records if free_variables(record[1]) <= variables]
        named = [record for called, record, _ in reached if called == name]
        owners: list[tuple[Expression, str]] = [(it.variable, it.variable.kind) for it in scope.bindings]
        # Once the sentence has `the manager`, saying it again does not mean that manager's manager.
        owners += [(record, of.unit) for _, record, of in reached if record not in named]
        fields = [Read(field.key, (owner,)) for owner, kind in owners for field in self.fields_named(noun, kind)]
        options = list(dict.fromkeys([*named, *fields]))
        if not options:
            raise self._no_owner(words, noun, scope)
        if len(options) > 1:
            fixes = [self.in_full(option) for option in options]
            message = f"{quote(words)} could be {listed([f'“{fix}”' for fix in fixes], 'or')}. Write the one you mean."
            raise Ambiguity(words, message, *fixes)
        (read,) = options
        assert isinstance(read, Read)
        self.infer("owner", words, read.predicate, self.in_full(read), scope)
        if read in fields:
            scope.mention(read.predicate, words)
        operand = self._read(read, words, scope)
        if kind_of(operand):
            scope.records.append((name, *typed(operand)))
        return operand

    def fields_named(self, noun: Words, kind: str) -> list[Predicate]:
        """Return the values of one argument that have this noun and belong to this kind."""
        return [field for field in self.vocabulary.values_named(noun, kind) if len(field.argument_kinds) == 1]

    def _no_owner(self, words: Sequence[Word], noun: Words, scope: SentenceScope) -> Refusal:
        """Return the refusal of `the rating` where no record has one, with the ways to reach a record that does."""
        paths = [
            self.in_full(Read(field.key, (Read(step.key, (binding.variable,)),)))
            for binding in scope.bindings
            for step in self.inputs(binding.variable.kind)
            if step.type and step.type.base == "record"
            for field in self.fields_named(noun, step.type.unit)
        ]
        name = " ".join(noun)
        if not paths and (noun in self.vocabulary.kinds or not self.vocabulary.values_named(noun)):
            return nothing_to_refer_to(words, name, scope, self.vocabulary)
        advice = listed([f"“{path}”" for path in paths], "or") if paths else f"“{written(words)} of …”"
        message = f"No record in this sentence has {with_article(name)}. Write {advice}."
        return (Ambiguity if len(paths) > 1 else Refusal)(words, message, *paths)

    def _read(self, read: Read, words: Sequence[Word], scope: SentenceScope) -> Operand:
        """Return the operand for a read that was inferred from these words, and note its use."""
        of = self.vocabulary.predicates[read.predicate].type
        if of is UNTYPED:
            raise Untyped(read.predicate)
        scope.uses.append(PredicateUse(read.predicate, True, tuple(words)))
        scope.nullable.append((read, tuple(words)))
        return Operand(words, read, of)

    # Fields

    def inputs(self, kind: str) -> list[Predicate]:
        """Return the fields that are declared for a kind."""
        return [self.vocabulary.predicates[key] for key in self.vocabulary.index.inputs.get(kind, ())]

    def indexed(self, label: str, words: Words, kind: str) -> list[Predicate]:
        """Return the fields of a kind that these words point to."""
        fields = (self.vocabulary.predicates[key] for key in self.vocabulary.index.keys(label, words))
        return [field for field in fields if field.argument_kinds == (kind,)]

    def fields_for(self, value: Operand, kind: str) -> list[Predicate]:
        """Return the declared fields of a kind that a figure or a date could be compared with."""
        expression, of = typed(value)
        inputs = [(field, field.type) for field in self.inputs(kind) if field.type]
        if of.base in ("date", "time"):
            return [field for field, own in inputs if own.base in ("date", "time")]
        if of.base != "number":
            return []
        fitting = [field for field, own in inputs if compatible(own, of) and own.percent == of.percent]
        if of.unit or of.percent:
            return fitting
        # A plain number says nothing of what it measures. Of people, it is their age.
        possible = [
            it for it in fitting if not (isinstance(expression, Constant) and outside_declaration(it, expression.value))
        ]
        if ages := [field for field in possible if field.noun.casefold() == "age"]:
            return ages
        numeric = [field for field, own in inputs if own.base == "number"]
        return numeric if len(numeric) > 1 else possible

    def implied(
        self, fields: Sequence[Predicate], owner: Operand, words: Sequence[Word], context: ParseContext
    ) -> Operand:
        """Return the owner's field that these words imply, which must be the only one of `fields`."""
        record, of = typed(owner)
        if not fields:
            raise Refusal(words, f"No field of {type_text(of)} fits {quote(words)}. Name the field that you mean.")
        if len(fields) > 1:
            raise self.several_fields(fields, owner, words, context)
        read = Read(fields[0].key, (record,))
        self.infer("field", words, read.predicate, self.in_full(read), context.scope)
        return self._read(read, words, context.scope)

    def several_fields(
        self, fields: Sequence[Predicate], owner: Operand, words: Sequence[Word], context: ParseContext
    ) -> Ambiguity:
        """Return the refusal of words that could be about any of these fields, with a fix that names each."""
        everything = context.piece.words
        start = everything.index(words[0])
        said = list(words)
        while start and everything[start - 1].key in ("not", "is", "are"):
            start -= 1
            said.insert(0, everything[start])
        test = [word for word in said if word.key not in ("is", "are") or word in words]
        if test[0].key in ("in", "worth", "costing", "dated", "of", "for") and len(test) > 1:
            del test[0]
        before = everything[start - 1].key if start else ""
        if said[0].key not in ("is", "are"):
            is_qualifier = owner.words[-1].end <= said[0].start and before not in ("and", "or", "if", "unless")
            openings = [f"whose {field.noun} is" for field in fields] if is_qualifier else []
        elif before in ("that", "which", "who"):
            said.insert(0, everything[start - 1])
            openings = [f"whose {field.noun} is" for field in fields]
        else:
            if owner.words[-1] == everything[start - 1]:
                said[:0] = owner.words
            openings = [f"{self.in_full(Read(field.key, (typed(owner)[0],)))} is" for field in fields]
        nouns = listed([f"the {field.noun}" for field in fields], "or")
        message = f"{quote(words)} could be about {nouns}. Name the one you mean, as in “whose {fields[0].noun} is …”."
        return Ambiguity(said, message, *(f"{opening} {written(test)}" for opening in openings))

    def _elided(self, tree: Parse, context: ParseContext) -> Operand:
        """Read `the requester's` or `that of the requester` as the field that the subject is of another record."""
        words, subject = context.words(tree), context.scope.subject
        owner = self.operand(tree.children[tree.child("THAT_OF") is not None], context)
        read = subject.expression if isinstance(subject, Operand) else None
        if not isinstance(read, Read) or len(read.arguments) != 1:
            raise Refusal(words, f"{quote(words)} lacks the name of a field. Add it.")
        noun = self.vocabulary.predicates[read.predicate].noun
        fields = self.fields_named(matched_text(noun), kind_of(owner) or DATE_KIND)
        # After `the approver's manager's grade`, `the requester's` could be a grade or a manager's grade.
        if len(walk(read)) > max(3, len(walk(typed(owner)[0])) + 1):
            raise Ambiguity(words, f"{quote(words)} could stand for more than one field here. Write the field out.")
        return replace(self.implied(fields, owner, words, context), words=words)
