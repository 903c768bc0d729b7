"""From a rule's parse to its conditions and conclusion: the part that plain and declared policies share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, TypeVar

from policy_studio.language.diagnostics import Ambiguity, Fix, Objection, Refusal, TextEdit
from policy_studio.language.lowering.scope import Binding, SentenceScope
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.syntax.source import Piece, Role, TextSpan, opens_exception
from policy_studio.language.syntax.tagger import group_opening
from policy_studio.logic.terms import (
    ALWAYS,
    AtLeast,
    Condition,
    Constant,
    Expression,
    Not,
    Some,
    Variable,
    all_of,
    any_of,
    free_variables,
    opposite,
)

Built = TypeVar("Built")


class ParseContext(NamedTuple):
    """The piece that a parse is of, and the variables at hand."""

    piece: Piece
    scope: SentenceScope

    def words(self, node: Parse | Token) -> list[Word]:
        return self.piece.words[node.extent]


class Head(NamedTuple):
    """A rule's conclusion: a predicate, its arguments, and the truth or the value that it is given."""

    predicate: str
    arguments: tuple[Variable | Constant, ...]
    outcome: bool | Expression
    # What the conclusion itself asks: `a claim's claimant is …` is about whoever that claimant is.
    provided: Condition = ALWAYS
    claim: Condition = ALWAYS  # of a guarantee, which may claim any test and has no predicate of its own


class RuleDraft(NamedTuple):
    """A rule before it has its number and its place among the others."""

    head: Head
    condition: Condition  # as stated
    existentials: tuple[Variable, ...] = ()
    restriction: Condition = ALWAYS  # what the conclusion's variables range over
    distinct: Condition = ALWAYS  # what `another` in the conclusion asks
    exactly: bool = False
    row: int = 0  # of a table's rows, of which its headings are the 0th
    first_match: bool = False
    alternatives: tuple[RuleDraft, ...] = ()  # the rules that its further cases and its inline `otherwise`s give
    is_helper: bool = False  # It gives a value that only the sentence's other rules read.
    is_default: bool = False  # It is the rule of an inline `otherwise`.


class RuleReader(ABC):
    """Builds rules from parse trees. A dialect supplies the parses, and reads single conditions and conclusions."""

    ROLES: ClassVar[Mapping[str, Role | None]]  # by terminal, for highlighting; any other is a keyword

    @abstractmethod
    def parses(self, piece: Piece, start: str, scope: SentenceScope) -> Sequence[Parse]:
        """Return the parses that are worth building, at least one, or raise Refusal."""

    @abstractmethod
    def item(self, tree: Parse, context: ParseContext) -> Condition:
        """Return the condition that one item of a list of conditions states."""

    @abstractmethod
    def conclusion(self, tree: Parse, context: ParseContext) -> Head:
        """Return the conclusion that the node states."""

    @abstractmethod
    def ambiguity(self, piece: Piece, first: Parse, second: Parse) -> Refusal:
        """Return the refusal of a piece whose two parses mean different things."""

    def rank(self, tree: Parse) -> int:
        """Return the parse's rank. Of the parses that have a meaning, only those of the lowest rank count."""
        return 0

    def check(self, draft: RuleDraft, scope: SentenceScope, introduced: Sequence[Binding]) -> None:  # noqa: B027
        """Refuse a rule that parses but is unsafe. `introduced` are the variables new in its conclusion."""

    def only_meaning(
        self, piece: Piece, start: str, scope: SentenceScope, build: Callable[[Parse, ParseContext], Built]
    ) -> Built:
        """Call `build` on the piece's parses, and return the one thing that they give. Raise Refusal if not one."""
        meanings: list[tuple[Built, Parse, SentenceScope]] = []
        refusals: list[tuple[int, int, int, Refusal]] = []
        trees = self.parses(piece, start, scope)
        if len(trees) > 1:
            trees = sorted(trees, key=self.rank)
        for tree in trees:
            if meanings and self.rank(tree) > self.rank(meanings[0][1]):
                break
            trial = scope.copy()
            try:
                built = build(tree, ParseContext(piece, trial))
            except Ambiguity:
                raise
            except Refusal as refusal:
                # The refusal to show is that of the best rank, and then the one that got furthest.
                refusals.append((self.rank(tree), -refusal.start, len(refusals), refusal))
                continue
            if all(built != earlier for earlier, _, _ in meanings):
                meanings.append((built, tree, trial))
        if not meanings:
            *_, best = min(refusals)
            raise best
        built, tree, trial = meanings[0]
        if len(meanings) > 1:
            _, rival, _ = meanings[1]
            raise self.ambiguity(piece, tree, rival)
        if piece.bullets and not any(token.name in ("GROUP", "BULLETS") for token in tree.tokens):
            message = "Bullets need an opening such as “all of these are true:” or “any of these is true:” above them."
            raise Refusal(piece.bullets[0].words, message)
        scope.become(trial)
        self._highlight(piece, tree, scope)
        return built

    def _highlight(self, piece: Piece, tree: Parse, scope: SentenceScope) -> None:
        for token in tree.tokens:
            words = piece.words[token.extent]
            if words[0].key == ",":
                del words[0]
            if words and (role := self.ROLES.get(token.name, "keyword")):
                scope.spans.append(TextSpan(words[0].start, words[-1].end, role))

    def rule(self, piece: Piece, scope: SentenceScope) -> RuleDraft:
        return self.only_meaning(piece, "rule", scope, self._rule)

    def _rule(self, tree: Parse, context: ParseContext) -> RuleDraft:
        scope, parts = context.scope, []
        scope.conclusion_first = tree.children[0].name == "conclusion"
        for node in tree.children:
            if isinstance(node, Token):
                continue
            if node.name == "conclusion":
                known = len(scope.bindings)
                head = self.conclusion(node, context)
                introduced, scope.subject = scope.bindings[known:], None
            else:
                parts.append(self._part(node, context))
        draft = self.assemble(
            head, all_of(*parts) if parts else ALWAYS, scope, exactly=tree.child("EXACTLY_WHEN") is not None
        )
        self.check(draft, scope, introduced)
        return draft

    def assemble(self, head: Head, condition: Condition, scope: SentenceScope, *, exactly: bool = False) -> RuleDraft:
        """Return the draft of a rule, with each variable outside its conclusion quantified where it belongs."""
        own = [binding for binding in scope.bindings if binding.variable in head.arguments]
        unlimited = all(binding.restriction is binding.distinct is ALWAYS for binding in own)
        if unlimited and len(own) == len(scope.bindings) and head.provided is ALWAYS:
            return RuleDraft(head, condition if condition is ALWAYS else all_of(condition), exactly=exactly)
        in_conclusion = free_variables(all_of(head.provided, head.claim))
        if not isinstance(head.outcome, bool):
            in_conclusion |= free_variables(head.outcome)
        existentials: list[Variable] = []
        for binding in reversed(scope.bindings):
            variable, limits = binding.variable, all_of(binding.restriction, binding.distinct)
            if binding in own:
                continue
            if variable in in_conclusion or _needed(condition, variable) or variable not in free_variables(condition):
                existentials.insert(0, variable)
                condition = all_of(limits, condition)
            else:
                condition = _confined(condition, variable, limits)
        # `another` may set the conclusion's variable apart from a further one, and is then a condition like any other.
        apart = [binding.distinct for binding in own if not free_variables(binding.distinct) <= set(head.arguments)]
        distinct = all_of(*(binding.distinct for binding in own if binding.distinct not in apart))
        restriction = all_of(*(binding.restriction for binding in own))
        if not free_variables(restriction) <= set(head.arguments):  # `a person who owns something`
            restriction, condition = ALWAYS, all_of(restriction, condition)
        return RuleDraft(
            head, all_of(head.provided, *apart, condition), tuple(existentials), restriction, distinct, exactly
        )

    def within(self, condition: Condition, bindings: Sequence[Binding]) -> Condition:
        """Return the condition that this one holds for some choice of the variables that are new in it."""
        for binding in reversed(bindings):
            condition = _confined(condition, binding.variable, all_of(binding.restriction, binding.distinct))
        return condition

    def _part(self, tree: Parse, context: ParseContext) -> Condition:
        """Return the condition of an `if` part, or the opposite of that of an `unless` part."""
        if tree.name == "conditions":
            return self.conditions(tree, context)
        with context.scope.under("unless"):
            start = len(context.scope.uses)
            condition = self.conditions(tree.child("conditions"), context)
            deny_uses(context.scope, start)
            return opposite(condition)

    def conditions(self, tree: Parse, context: ParseContext) -> Condition:
        return self.joined(tree, context, self.condition_parts(tree, context))

    def joined(self, tree: Parse, context: ParseContext, parts: Sequence[Condition]) -> Condition:
        """Return the parts of a list of conditions, joined by its `and` or its `or`."""
        return any_of(*parts) if _is_either(tree, context) else all_of(*parts)

    def condition_parts(self, tree: Parse, context: ParseContext) -> list[Condition]:
        """Return the condition of each item in a list of conditions."""
        items: list[Any] = tree.children[::2]  # The joining words stand between them.
        if _is_either(tree, context):
            for before, item in pairwise(items):
                if item.name == "bare" and self.denies(before):
                    words = context.piece.words[before.extent.start : item.extent.stop]
                    raise Refusal(
                        words,
                        f"In {quote(words)} the “not” could cover one part or both. "
                        "Write “is not … and is not …”, or “is not … or is …”.",
                    )
        return [self._group(item, context) if item.name == "group" else self.item(item, context) for item in items]

    def denies(self, tree: Parse) -> bool:
        """Return whether an item of a list of conditions has a `not`."""
        return any(token.name == "NOT" for token in tree.tokens)

    def _group(self, tree: Parse, context: ParseContext) -> Condition:
        """Return the condition that `all of these are true:` or the like states with its bullets."""
        opening = group_opening(context.piece.words, tree.extent.start)
        assert opening is not None
        quantifier, words = opening[0], context.words(tree)
        if sum(group_opening(context.piece.words, at) is not None for at in range(len(context.piece.words))) > 1:
            raise Refusal(words, "One line opens one list. Move the other into a bullet of its own.")
        start = len(context.scope.uses)
        with context.scope.under("none of" if quantifier == "none" else ""):
            parts = self.bullets(words, context)
        if quantifier != "all":
            context.scope.objections += _stray_unless(context.piece.bullets)
        if quantifier == "none":
            deny_uses(context.scope, start)
            return all_of(*map(opposite, parts))
        if quantifier == "all":
            return all_of(*parts)
        if not 0 < int(quantifier) <= len(parts):
            raise Refusal(
                words, f"{quote(words)} has {len(parts)} bullets under it. Ask for 1 to {len(parts)} of them."
            )
        return parts[0] if len(parts) == 1 else AtLeast(int(quantifier), tuple(parts))

    def bullets(self, opening: Sequence[Word], context: ParseContext) -> list[Condition]:
        """Return the condition of each bullet under the piece."""
        if not context.piece.bullets:
            message = f"{quote(opening)} has no bullets under it. Start each on a new line with “- ”, indented further."
            raise Refusal(opening, message)

        def build(tree: Parse, inner: ParseContext) -> Condition:
            inner.scope.subject = None
            return all_of(*(self._part(node, inner) for node in tree.children if not isinstance(node, Token)))

        return [self.only_meaning(bullet, "bullet", context.scope, build) for bullet in context.piece.bullets]


def _is_either(tree: Parse, context: ParseContext) -> bool:
    """Return whether a list of conditions is joined by `or`. Raise Refusal if it has both words, or neither."""
    if len(tree.children) == 1:
        return False
    joins = [context.words(token) for token in tree.children[1::2]]
    named = [words for words in joins if joining_word(words) != ","]
    if other := next((words for words in named if joining_word(words) != joining_word(named[0])), None):
        raise Refusal(
            other[-1],
            "Mixing “and” with “or” has two readings. Put the conditions in bullets under "
            "“all of these are true:” or “any of these is true:”, and indent one list inside the other.",
            *_groupings(tree, context),
        )
    if joins and joins[-1][-1].key == ",":
        raise Refusal(joins[-1], "This list does not say “and” or “or”. Put one before its last part.")
    return bool(named) and joining_word(named[0]) == "or"


def _groupings(tree: Parse, context: ParseContext) -> Iterator[Fix]:
    """Yield the two ways to put a mixed list in bullets, if it ends a sentence that has none yet."""
    piece, joins = context.piece, [joining_word(context.words(token)) for token in tree.children[1::2]]
    if piece.indent >= 0 or piece.bullets or tree.extent.stop < len(piece.words) or "," in joins:
        return
    items = [written(context.words(item)) for item in tree.children[::2]]
    for outer, inner, opening in (("or", "and", "any of these is true:"), ("and", "or", "all of these are true:")):
        bullets = items[:1]
        for join, item in zip(joins, items[1:], strict=True):
            bullets[-1:] = [f"{bullets[-1]} {inner} {item}"] if join == inner else [bullets[-1], item]
        title = "Read it as " + f" {outer} ".join(it if it in items else f"({it})" for it in bullets)
        words = context.words(tree)
        yield Fix(title, (TextEdit(words[0].start, words[-1].end, "\n- ".join([opening, *bullets])),))


def joining_word(words: Sequence[Word]) -> str:
    """Return the `and` or `or` in words such as `, or` and `and that`, or else the comma. `but` is `and`."""
    word = next((word.key for word in words if word.key != ","), ",")
    return "and" if word == "but" else word


def _stray_unless(bullets: Sequence[Piece]) -> list[Objection]:
    """Object to an `unless` in the last bullet, unless an earlier one shows that each bullet has its own."""
    *earlier, last = bullets
    if not earlier or any(_exception_words(bullet.words) for bullet in earlier):
        return []
    message = (
        "could go with the last bullet or with the whole list. For the whole list, start a new line "
        "with it, unindented. For this bullet alone, move the bullet up."
    )
    return [Objection(word, f"This {quote([word])} {message}") for word in _exception_words(last.words)]


def _exception_words(words: Sequence[Word]) -> list[Word]:
    return [word for at, word in enumerate(words) if word.key != "," and opens_exception(words[at : at + 2])]


def deny_uses(scope: SentenceScope, start: int) -> None:
    """Turn round the uses that were noted from this position on, since they stand under a negation."""
    scope.uses[start:] = [use._replace(affirmed=not use.affirmed) for use in scope.uses[start:]]


def _needed(condition: Condition, variable: Variable) -> bool:
    """Return whether every way in which the condition holds says something of the variable."""
    if not isinstance(condition, AtLeast):
        return variable in free_variables(condition)
    return sum(not _needed(part, variable) for part in condition.parts) < condition.count


def _confined(condition: Condition, variable: Variable, limits: Condition) -> Condition:
    """Return the condition with the variable quantified over only the parts that mention it.

    `an employee blocks it or it is late` must not need an employee to exist, so the variable stays on its side.
    """
    if variable not in free_variables(condition):
        return condition
    if isinstance(condition, AtLeast) and not _needed(condition, variable):
        if condition.count == 1 or sum(variable in free_variables(part) for part in condition.parts) == 1:
            return AtLeast(condition.count, tuple(_confined(part, variable, limits) for part in condition.parts))
        # Without the variable, the other parts must make up the count alone.
        return any_of(Some(variable, all_of(limits, condition)), _without(condition, variable))
    return Some(variable, all_of(limits, condition))


def _without(condition: Condition, variable: Variable) -> Condition:
    """Return the condition with each part that mentions the variable made false."""
    if isinstance(condition, AtLeast):
        return AtLeast(condition.count, tuple(_without(part, variable) for part in condition.parts))
    return Not(ALWAYS) if variable in free_variables(condition) else condition


def differing_words(piece: Piece, first: Parse, second: Parse) -> list[Word]:
    """Return the words that two parses read differently."""
    one, other = (
        {(token.name, token.extent.start, token.extent.stop) for token in tree.tokens} for tree in (first, second)
    )
    differing = one ^ other
    return piece.words[min(start for _, start, _ in differing) : max(end for _, _, end in differing)]


def missing_stop(words: Sequence[Word], is_sentence: Callable[[list[Word]], bool], reached: int) -> Refusal | None:
    """If the words fail because two sentences have run together, say where the first one ends."""
    for at in range(min(reached, len(words) - 1), max(reached - 12, 1), -1):
        if (words[at].capitalised or words[at].kind in ("label", "quoted")) and is_sentence(list(words[:at])):
            before = words[at - 1]
            message = f"A full stop seems to be missing after {quote(words[max(at - 4, 0) : at])}. Add one."
            return Refusal(before, message, written([before]) + ".")
    return None
