"""The variables of one sentence, and the words by which it may refer to them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.source import Inference, Mention, Piece, TextSpan
from policy_studio.logic.terms import ALWAYS, Comparison, Condition, Expression, Operation, Read, Term, Variable
from policy_studio.logic.values import Type

_NO_BARRIER = nullcontext()


class Binding(NamedTuple):
    """A variable of a sentence, with the words that introduced it and that may refer to it."""

    variable: Variable
    noun: str  # what `the …` calls it: "claim", "other claim", "earlier claim"
    words: tuple[Word, ...]  # that introduced it
    restriction: Condition = ALWAYS  # being a supplier, in plain sentences
    distinct: Condition = ALWAYS  # being `another`
    pronouns: tuple[str, ...] = ("it", "they")


class PredicateUse(NamedTuple):
    """A predicate that a condition or an outcome reads."""

    predicate: str
    affirmed: bool
    words: tuple[Word, ...]


class Assertion(NamedTuple):
    """A predicate that a rule concludes or a fact states."""

    predicate: str
    affirmed: bool
    words: tuple[Word, ...]  # the phrase from its verb on, or the name of the value
    subject: tuple[Word, ...] = ()
    individual: str = ""  # in plain sentences, the subject's name if it has one


class Site(NamedTuple):
    """A comparison or an operation, with the words of each argument, for checks that need the whole policy."""

    term: Comparison | Operation
    arguments: tuple[tuple[Word, ...], ...]
    # The sentence gives a value to a predicate, and `term` is the equality of the two, which nothing tests.
    is_assignment: bool = False


@dataclass
class SentenceNotes:
    """The predicates that some sentences read and assert, and the calculations that they make."""

    uses: list[PredicateUse] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)

    def add(self, scope: SentenceScope) -> None:
        self.uses += scope.uses
        self.assertions += scope.assertions
        self.sites += scope.sites


@dataclass
class SentenceScope:
    """The variables of the sentence that is being read, and all that reading it has noted so far."""

    sentence: Piece
    bindings: list[Binding] = field(default_factory=list)
    names_taken: set[str] = field(default_factory=set)
    subject: object = None  # of the last clause, for one that drops its own
    last_verb: str = ""  # and how that clause went on, for one that drops its verb too
    in_conclusion: bool = False
    barrier: str = ""  # the words, such as "unless", under which no variable may be new
    conclusion_first: bool = False
    spans: list[TextSpan] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    warnings: list[Refusal] = field(default_factory=list)
    objections: list[Objection] = field(default_factory=list)
    uses: list[PredicateUse] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    introduced: list[Binding] = field(default_factory=list)  # by `a claim` and its like, even inside a `where`
    # Reads that can be none, and so must be tested.
    nullable: list[tuple[Expression, tuple[Word, ...]]] = field(default_factory=list)

    # Words of a question, each with a wording of them that does not depend on the data or on a zone database.
    rewrites: list[tuple[Sequence[Word], str]] = field(default_factory=list)

    is_everyday: bool = False  # The sentence has no strict reading, and is read in the everyday forms.
    inferences: list[Inference] = field(default_factory=list)
    # The records that the sentence has reached through fields, each with what `the …` calls it and its type.
    records: list[tuple[str, Expression, Type]] = field(default_factory=list)
    implies_tests: bool = False  # A comparison on an optional field may do without its test for none.
    tested: frozenset[Term] = frozenset()  # values that the author tests for none further on
    guarded: list[Read] = field(default_factory=list)  # those whose test is implied
    untested: list[Read] = field(default_factory=list)  # those whose test cannot be implied where they are read

    def copy(self) -> SentenceScope:
        """Return a scope in which one parse can be tried without changing this one."""
        return SentenceScope(
            self.sentence,
            self.bindings[:],
            set(self.names_taken),
            self.subject,
            self.last_verb,
            self.in_conclusion,
            self.barrier,
            self.conclusion_first,
            self.spans[:],
            self.mentions[:],
            self.warnings[:],
            self.objections[:],
            self.uses[:],
            self.assertions[:],
            self.sites[:],
            self.introduced[:],
            self.nullable[:],
            self.rewrites[:],
            self.is_everyday,
            self.inferences[:],
            self.records[:],
            self.implies_tests,
            self.tested,
            self.guarded[:],
            self.untested[:],
        )

    def become(self, other: SentenceScope) -> None:
        """Take on the state of another scope, once its parse has been chosen."""
        self.__dict__ = other.__dict__

    def mention(self, predicate: str, words: Sequence[Word]) -> None:
        """Note that these words name the predicate."""
        self.mentions.append(Mention(words[0].start, words[-1].end, predicate))

    def fresh(self, noun: str, kind: str) -> Variable:
        """Return a variable that is named after the noun, with a number if the sentence already has that name."""
        name, count = noun, 1
        while name in self.names_taken:
            count += 1
            name = f"{noun} {count}"
        self.names_taken.add(name)
        return Variable(name, kind)

    def introduce(self, binding: Binding, mend: str) -> None:
        """Add a variable, or raise Refusal if a new one would be ambiguous here. `mend` is the advice to give."""
        if self.barrier:
            message = (
                f"{quote(binding.words)} is new, and after “{self.barrier}” it could mean any or every one. {mend}"
            )
            raise Refusal(binding.words, message)
        repeated = binding.words[0].key in ("a", "an") and any(other.noun == binding.noun for other in self.bindings)
        if repeated and not self.in_conclusion:
            noun = binding.noun
            message = (
                f"{quote(binding.words)} would be a second {noun}, unrelated to the first. "
                f"Write “the {noun}” for the same one, or “another {noun}” for a different one."
            )
            raise Refusal(binding.words, message, f"the {noun}")
        self.bindings.append(binding)
        self.introduced.append(binding)

    def restrict(self, binding: Binding, restriction: Condition) -> None:
        """Let a variable that has been introduced range over the records that meet this condition."""
        for bindings in (self.bindings, self.introduced):
            bindings[:] = [it._replace(restriction=restriction) if it == binding else it for it in bindings]

    def under(self, barrier: str) -> AbstractContextManager[None]:
        """Return a context in which no variable may be new, because of these words. "" changes nothing."""
        return self._behind(barrier) if barrier else _NO_BARRIER

    @contextmanager
    def _behind(self, barrier: str) -> Iterator[None]:
        outer, self.barrier = self.barrier, barrier
        try:
            yield
        finally:
            self.barrier = outer

    @contextmanager
    def own(self, member: Binding) -> Iterator[int]:
        """Enter a `there is` or a total, and yield the number of variables outside it.

        Its variables are its own, and may be new even after a `not`.
        """
        outer, barrier = len(self.bindings), self.barrier
        self.bindings.append(member)
        self.barrier, self.subject = "", None
        try:
            yield outer
        finally:
            del self.bindings[outer:]
            self.barrier, self.subject = barrier, None

    def called(self, noun: str, words: Sequence[Word]) -> Binding | None:
        """Return the variable that `the <noun>` refers to, if any. Raise Refusal if there are two."""
        found = [binding for binding in self.bindings if binding.noun == noun]
        if len(found) > 1:
            raise Refusal(
                words,
                f"{quote(words)} could be either of two that this sentence introduces. "
                f"Write “another {noun}” for the second, and later “the other {noun}”.",
            )
        return found[0] if found else None
