"""The phrases of a declared policy for completion, and the types that rule most of them out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from policy_studio.language.compiler import Compiled
from policy_studio.language.editing.lexicon import JOINING, KEYWORD, SPARE, TERM, VARIABLE, LexiconEntry, entry
from policy_studio.language.editing.paraphrase import described
from policy_studio.language.inflection import plural, regular_plural, with_article
from policy_studio.language.literals import CURRENCY_SIGNS, name_text
from policy_studio.language.lowering.dialect import Classified
from policy_studio.language.syntax.lexer import Word, in_quotes
from policy_studio.language.syntax.parser import Lattice
from policy_studio.language.typed.dialect import TypedDialect
from policy_studio.language.typed.learning.phrasing import roles_in
from policy_studio.language.typed.tagger import DATE_COMPARATORS, NUMBER_COMPARATORS, SET_PHRASES, tag
from policy_studio.language.typed.types import argument_type, compatible
from policy_studio.language.typed.vocabulary import UNTYPED, Words, matched, value_noun
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Fact, names_in
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import DATE, NUMBER, Type

# Of the set phrases, the spellings that are offered first. Those of other terminals all are.
_USUAL: Final = JOINING | {
    "IS": "is", "DO_NOT": "does not", "HAS": "", "HAS_NO": "", "FOR_EVERY": "for every", "IT": "it",
    "THERE_IS": "", "THERE_IS_NO": "there is no", "COUNT": "the number of", "OF_ALL": "of all",
    "COMPARATOR": "more than | less than | at least | at most | before | after | on or before | on or after",
    "ROUNDED": "rounded up to | rounded down to | rounded to the nearest", "MULTIPLY": "times | divided by",
    "TIME_UNIT": "days | weeks | months | years | hours | minutes", "MEASURE": "the number of days from",
    "PICK_AND": "and", "LIST_JOIN": "or", "POWER": "", "PART_OF": "", "NONE": "", "PERCENT_OF": "",
    "TEXT_VERB": "contains | starts with | ends with | includes", "GROUPED_FOR": "", "OF_EACH": "of each",
    **dict.fromkeys(("GIVEN", "GIVEN_WHETHER", "WEEKDAY", "DATES", "DIFFERENT_VALUES", "TIME_OF_DAY", "BAND"), ""),
    "AMONG_ALL": "among all", "GROUP_JOIN": "and",
}  # fmt: skip
# These are offered only as part of a predicate, or are for the question box.
_NEVER_ALONE: Final = frozenset(
    """MODAL HAS_NOT NOT DO HAVE WHICH HOW_MANY ARE_THERE WHAT_IS OPEN CLOSE LAST_COMMA PICK_COMMA EVERY_COMMA
    NAMED REASON_WHY IS_REASON_WHY IS_IT_GIVEN_WHETHER OPEN_AMOUNT""".split()
)
VERBS: Final = frozenset({"IS", "DO_NOT", "MODAL", "HAS", "HAS_NO", "HAS_NOT", "VERB", "BASE_VERB"})
_PHRASES: Final = frozenset({"VERB", "BASE_VERB", "MODAL_VERB", "PARTICIPLE", "COMPLEMENT"})
_VALUES: Final = frozenset(
    "VALUE_OF VALUE_2_OF POSSESSED POSSESSED_2 ITS_VALUE ITS_VALUE_2 NOUN NOUN_2 CONSTANT".split()
)
_ARITHMETIC: Final = frozenset({"ADD", "MULTIPLY", "POWER", "ROUNDED", "PERCENT_OF", "TIME_UNIT"})
_TESTS: Final = frozenset(
    {"COMPARATOR", "BETWEEN", "ONE_OF", "CALENDAR", "WEEKDAY", "SAME_PERIOD", "GIVEN", "TEXT_VERB"}
)
_BREAKS: Final = frozenset({"IF", "EXACTLY_WHEN", "THEN", "LAST_COMMA", "JOIN", "UNLESS", "WHERE", "EVERY_COMMA"})
_OPENERS: Final = frozenset({"GROUP", "THERE_IS", "THERE_IS_NO", "FOR_EVERY", "KIND", "KINDS", "ROLE"})
_BEFORE_A_VALUE: Final = frozenset({"IS", "NOT", "COMPARATOR", "BETWEEN", "ONE_OF", "LIST_JOIN"})
_GIVES: Final = {"MEASURE": ("number",), "PART_OF": ("number", "date"), "BAND": ("number",), "PERIOD_END": ("date",)}
_COUNT: Final = ("number", "of")


class Typing(NamedTuple):
    """The types that the words so far have settled. None is unknown, which rules nothing out."""

    concluding: bool
    previous: str = ""  # the last terminal
    last: Type | None = None  # of the value that has just ended
    waiting: tuple[Words, ...] = ()  # nouns of `the … of`, whose records are still to come
    subject: Type | None = None
    valued: bool = False  # a value has been read, and not only a record named
    inner: bool = False  # that value may be only the end of a longer one, as in `the year of the date`
    compared: bool = False  # the subject has had its verb
    in_description: bool = False  # the conclusion's subject has a description, and its verb is still to come
    in_plural: bool = False  # and that subject is in the plural
    # After a predicate's words, these are the kinds of its next argument, and "" if it may end.
    further: frozenset[str] = frozenset()


class TypedLexicon:
    """The lexicon of a declared policy, for one sentence. `earlier` are the words above the cursor's bullet."""

    dialect = "typed"

    def __init__(
        self,
        compiled: Compiled,
        dialect: TypedDialect,
        classified: Classified,
        earlier: Sequence[Word],
        words: Sequence[Word],
    ) -> None:
        self._vocabulary, self._opened = dialect.vocabulary, classified
        self._roles = roles_in([*earlier, *words], self._vocabulary)
        self._variables = dict(self._introduced(matched([*earlier, *words])))
        self._names = {name: min(kinds) for name, kinds in dialect.kinds_of.items()} | dict(self._named(compiled))
        self._statements: dict[Words, list[Predicate]] = defaultdict(list)  # by their words before an argument
        self._fields: dict[Type, set[Type]] = defaultdict(set)  # the types that can be read from each kind
        self._by_opening: dict[Words, list[LexiconEntry]] = defaultdict(list)
        for made in (*self._term_entries(), *self._set_entries()):
            self._by_opening[made.words[:1]].append(made)
            self._by_opening[()].append(made)

    def _introduced(self, found: Words) -> Iterator[tuple[str, str]]:
        """Yield what `the …` may refer to, each with its kind."""
        for at in range(1, len(found)):
            for terminal, length in self._vocabulary.phrases.at(found, at):
                kind = self._vocabulary.kinds.get(found[at : at + length]) if terminal == "KINDS" else None
                kind = kind or (DATE_KIND if found[at] == DATE_KIND and found[at - 1] == "a" else None)
                new = found[at - 1] in ("a", "every", "each", "any", "no", "all", "one") or found[at - 2 : at] == _COUNT
                if (
                    kind
                    and found[at + length : at + length + 2] != ("(", "the")
                    and (new or found[at - 1] == "another")
                ):
                    yield (kind if new else f"other {kind}"), kind
        yield from ((" ".join(name), kind) for name, kind in self._roles.items())

    def _named(self, compiled: Compiled) -> Iterator[tuple[str, str]]:
        """Yield the records that this example has spoken of, each with its kind."""
        heading = self._opened.sentence.heading
        if heading is None or not heading.opens_example:
            return
        for sentence in compiled.source.sentences:
            if sentence.heading and sentence.heading.line == heading.line:
                found, fact = matched(sentence.head.words), compiled.meanings.get(sentence)
                if isinstance(fact, Fact):
                    yield from (
                        (name, kind) for kind, name in names_in(fact, self._vocabulary.predicates.get(fact.predicate))
                    )
                elif "is" in found and (kind := self._vocabulary.kinds.get(found[found.index("is") + 2 :])):
                    yield " ".join(word.text for word in sentence.head.words[: found.index("is")]), kind

    # The phrases

    def tag(self, words: Sequence[Word]) -> Lattice:
        return tag(words, self._vocabulary, self._roles, has_bullets=False)

    def entries(self, state: Typing, terminals: frozenset[str], begun: Words) -> Iterator[LexiconEntry]:
        yield from (made for made in self._by_opening.get(begun[:1], ()) if made.terminal in terminals)
        if (
            "QUOTED" in terminals
            and state.subject
            and state.previous in ("IS", "NOT", "ONE_OF", "LIST_JOIN", "TEXT_VERB")
        ):
            yield from (entry("QUOTED", in_quotes(choice), "choice", VARIABLE) for choice in state.subject.choices)

    def _set_entries(self) -> Iterator[LexiconEntry]:
        for words, terminal in (
            *SET_PHRASES,
            *((tuple(text.split()), "GROUP") for text in JOINING["GROUP"].split(" | ")),
        ):
            text = " ".join(words).replace(" :", ":")
            text = f"a {words[1].capitalize()}" if terminal == "WEEKDAY" else text
            if terminal not in _NEVER_ALONE and (words[0] != "," or text == JOINING["UNLESS"]):
                usual = terminal not in _USUAL or text in _USUAL[terminal].split(" | ")
                yield entry(terminal, text, rank=KEYWORD if usual else SPARE)
        yield entry("NOT", "not", rank=KEYWORD)

    def _term_entries(self) -> Iterator[LexiconEntry]:
        vocabulary = self._vocabulary
        for name, kind in self._names.items():
            yield entry("NAME", name_text(name), kind, VARIABLE)
        for noun, kind in self._variables.items():
            yield entry("REFERENCE", f"the {noun}", kind if noun != kind else "variable", VARIABLE)
        for kind in vocabulary.record_kinds:
            known = kind in self._variables
            yield entry(
                "NEW", f"another {kind}" if known else with_article(kind), "variable", TERM if known else VARIABLE
            )
            yield entry("THERE_IS", f"there is {with_article(kind)}", rank=KEYWORD)
            yield entry("KIND", kind, "kind")
            for extreme in ("highest", "lowest", "earliest", "latest"):
                yield entry("RECORD_WITH", f"the {kind} with the {extreme}", rank=SPARE)
            yield entry("KINDS", plural(kind), "kind")
        for name in vocabulary.calendars:
            yield entry("CALENDAR", with_article(name), "calendar")
            yield entry("TIME_UNIT", regular_plural(name), "calendar", SPARE if name in vocabulary.days else TERM)
        for name in map(" ".join, vocabulary.periods):
            yield entry("SAME_PERIOD", f"in the same {name} as", "period", SPARE)
            yield from (entry("PERIOD_END", f"the {end} of the {name} of", "period", SPARE) for end in ("start", "end"))
        for predicate in vocabulary.predicates.values():
            if predicate.key not in vocabulary.helpers:
                yield from (
                    self._statement_entries(predicate) if predicate.type is None else self._value_entries(predicate)
                )

    def _value_entries(self, predicate: Predicate) -> Iterator[LexiconEntry]:
        noun, note = predicate.noun, described(predicate)
        second = "_2" if len(predicate.argument_kinds) > 1 else ""
        if not predicate.argument_kinds:
            yield entry("CONSTANT", f"the {noun}", note)
            return
        self._fields[argument_type(predicate.argument_kinds[0])].add(predicate.type or UNTYPED)
        yield entry(f"VALUE{second}_OF", f"the {noun} of", note)
        yield entry(f"POSSESSED{second}", f"'s {noun}", note)
        yield entry(f"ITS_VALUE{second}", f"its {noun}", note, SPARE)
        yield entry(f"NOUN{second}", noun, note)
        if predicate.key in self._vocabulary.needs_test:
            yield entry("HAS", f"has {with_article(noun)}", note)
            yield entry("HAS_NO", f"has no {noun}", note)

    def _statement_entries(self, predicate: Predicate) -> Iterator[LexiconEntry]:
        """Yield a statement's phrases whole, with their verbs. The rest of one is offered once its verb is typed."""
        for template, rank in ((predicate.affirmed, TERM), (predicate.denied, KEYWORD)):
            text, *later = " ".join(p if isinstance(p, str) else "\n" for p in template[1:]).split("\n")
            made = entry("VERB", text.strip(), "yes or no", rank)
            self._statements[made.words].append(predicate)
            yield made
        for position, part in enumerate(later, 1):
            if part.strip():
                yield entry("LAST_PART" if position == len(later) else "PART", part.strip(), "yes or no")

    # Their types

    def start(self, rule: str) -> Typing:
        return Typing(concluding=rule in ("rule", "outcome") and self._opened.purpose != "guarantee")

    def step(self, state: Typing, terminal: str, words: Words) -> Typing | None:
        if terminal not in ("POSSESSED", "POSSESSED_2") and state.previous not in ("VALUE_OF", "VALUE_2_OF"):
            for noun in reversed(state.waiting):
                if not (fitting := self._values(noun, state.last)):
                    return None
                state = state._replace(last=_type_of(fitting), waiting=())
        if terminal in ("ARGUMENT_WORD", "MEASURE_TO", "PART_OF", "PICK_AND", "MULTIPLY"):
            state = state._replace(inner=True)
        if state.inner and (terminal in VERBS or terminal in _ARITHMETIC):
            state = state._replace(last=None)
        if state.previous in _PHRASES:
            may_end, may_go_on = "" in state.further, bool(state.further - {""})
            if not (may_end if terminal in _BREAKS else may_go_on):
                return None
        if (
            (terminal in VERBS or terminal == "TEXT_VERB")
            and not state.compared
            and state.previous not in ("", *_BREAKS)
        ):
            state = state._replace(subject=state.last)
        if terminal in VERBS or terminal in _TESTS or terminal in _PHRASES:
            after = self._verb_phrase(state, terminal, words)
        elif terminal in _BREAKS:
            concluding = terminal in ("THEN", "LAST_COMMA") and self._opened.purpose != "guarantee"
            subject = state.subject if terminal == "JOIN" else None
            after = None if self._is_premature(state, terminal) else Typing(concluding, subject=subject)
        else:
            after = self._value(state, terminal, words)
        return after and after._replace(previous=terminal)

    def _is_premature(self, state: Typing, terminal: str) -> bool:
        """Return whether the clause cannot end here.

        The grammar lets a value stand alone, as in `is A or B`, and lets a fact have conditions.
        """
        in_example = self._opened.sentence.in_example and self._opened.purpose == "rule"
        return in_example or (not state.compared and state.subject is None and state.previous not in ("", *_OPENERS))

    def _verb_phrase(self, state: Typing, terminal: str, words: Words) -> Typing | None:
        """Return the state after a verb or a comparison, or None if the subject cannot take it."""
        subject, text = state.subject, " ".join(words)
        base = subject.base if subject and subject is not UNTYPED else None
        if subject is None and state.previous in ("", *_BREAKS) and terminal != "IS":
            return None
        if terminal in _PHRASES:
            said = [
                it for it in self._saying(terminal, words) if subject in (None, argument_type(it.argument_kinds[0]))
            ]
            fits = bool(said)
            further = (it.argument_kinds[1] if len(it.argument_kinds) > 1 else "" for it in said)
            state = state._replace(further=frozenset(further))
        elif words in (("has",), ("have",)):
            fits = False  # `has approver` parses, but is no English.
        elif terminal in ("HAS", "HAS_NO") and words[0] == "has" and len(words) > 2:
            fits = bool(self._values(words[2:], subject))
        elif terminal == "GIVEN":
            fits = not state.concluding and state.valued
        elif terminal == "TEXT_VERB":
            is_list = bool(subject and subject.is_list)
            fits = not state.concluding and base == "text" and is_list == text.startswith("include")
        elif terminal in _TESTS:
            for_numbers = text in NUMBER_COMPARATORS
            for_dates = text in DATE_COMPARATORS or terminal in ("CALENDAR", "WEEKDAY", "SAME_PERIOD")
            bases = {"number", "date", "time"}
            if for_numbers:
                bases = {"number"}
            elif for_dates:
                bases = {"date", "time"}
            any_type = terminal == "ONE_OF" or (terminal == "COMPARATOR" and not for_numbers and not for_dates)
            fits = not state.concluding and (base is None or any_type or base in bases)
        elif terminal == "IS":
            fits = subject is not None or state.previous not in ("", *_BREAKS)
        else:
            fits = base in (None, "record")
        return state._replace(last=None, compared=True) if fits else None

    def _saying(self, terminal: str, words: Words) -> list[Predicate]:
        """Return the statements that start with this phrase."""
        openings = self._vocabulary.openings.get((terminal, words), ())
        return [predicate for opening in (*openings, words) for predicate in self._statements.get(opening, ())]

    def _value(self, state: Typing, terminal: str, words: Words) -> Typing | None:
        """Return the state after a phrase that is part of a value, or None if its type cannot fit."""
        vocabulary, last = self._vocabulary, state.last
        if terminal in _ARITHMETIC:
            defining = state.concluding and not state.compared
            unfit = (
                last not in (None, UNTYPED)
                and last
                and (last.base != "number" or (last.money and terminal == "TIME_UNIT"))
            )
            return None if defining or unfit else state._replace(last=None)
        if state.concluding and state.previous in ("IS", "NOT") and terminal != "NOT" and not state.valued:
            return None  # `a claim is the claim` concludes nothing.
        if terminal == "NOT" and (state.previous not in ("IS", "MODAL", "JOIN") or state.subject is UNTYPED):
            return None
        if terminal in _VALUES:
            return self._read(state, terminal, words)
        if terminal in ("NEW", "KIND", "KINDS"):
            kind = vocabulary.kinds.get(words) or vocabulary.kinds.get(words[1:])
        elif terminal == "REFERENCE":
            if (kind := self._variables.get(" ".join(words[1:]))) is None:
                return None
        elif terminal == "NAME":
            if words == ("a",) or words in vocabulary.kinds:
                return None
            kind = next((kind for name, kind in self._names.items() if name.casefold() == " ".join(words)), None)
        elif terminal == "IT":
            kinds = set(self._variables.values()) - {DATE_KIND}
            return state._replace(last=argument_type(min(kinds)) if len(kinds) == 1 else None) if kinds else None
        else:
            return self._other(state, terminal, words)
        of = argument_type(kind) if kind else None
        in_example = self._opened.sentence.in_example and terminal == "NEW"
        return state._replace(last=of) if not in_example and self._may_lead_to(state, of) else None

    def _other(self, state: Typing, terminal: str, words: Words) -> Typing | None:
        """Return the state after a set phrase or a literal inside a value, or None if it cannot fit."""
        wanted = self._wanted(state)
        gives = _GIVES.get(terminal, ())
        if terminal == "PICK":
            gives = ("date", "time") if words[1] in ("earlier", "later") else ("number",)
        elif terminal == "CLOCK":
            gives = ("date",) if words == ("today",) else ("time",)
        elif terminal in ("TOTAL", "COUNT", "TABLE", "DIFFERENT_VALUES", "RECORD_WITH"):
            defined = wanted is None or wanted.base != "record" or terminal in ("TABLE", "RECORD_WITH")
            return state._replace(last=None, subject=None) if defined and not self._opened.sentence.in_example else None
        elif terminal == "DIRECTION":
            return state._replace(last=None, subject=DATE if state.compared and wanted is None else state.subject)
        if gives and (
            state.waiting or (wanted and wanted.base not in gives) or (state.concluding and not state.compared)
        ):
            return None
        if terminal in _OPENERS and self._opened.sentence.in_example and self._opened.purpose == "rule":
            return None
        last = Type("number", money=True) if terminal == "FIGURE" and words[0] in CURRENCY_SIGNS.values() else None
        return state if terminal in ("NOT", "ROLE") else state._replace(last=last)

    def _read(self, state: Typing, terminal: str, words: Words) -> Typing | None:
        """Return the state after the name of a field or a defined value, or None if it cannot be read here."""
        noun = value_noun(terminal, words)
        owner = state.last
        if terminal.startswith("NOUN"):
            owner = state.subject if state.previous in ("HAS", "HAS_NO") else None
        elif terminal.startswith("ITS"):
            if not self._variables:
                return None
            owner = argument_type(min(kinds)) if len(kinds := set(self._variables.values())) == 1 else None
        elif terminal.endswith("OF") or terminal == "CONSTANT":
            owner = None
        if state.previous in ("FIGURE", "QUOTED", "CLOCK") or not (fitting := self._values(noun, owner)):
            return None
        if state.previous in ("HAS", "HAS_NO") and not any(w.key in self._vocabulary.needs_test for w in fitting):
            return None
        of = _type_of(fitting)
        if not self._may_lead_to(
            state._replace(waiting=()) if terminal.startswith("POSS") and state.waiting else state, of
        ):
            return None
        state = state._replace(valued=True)
        if terminal == "VALUE_OF":
            return state._replace(last=None, waiting=(*state.waiting, noun))
        return state._replace(last=None if "_2" in terminal else of)

    def _values(self, noun: Words, owner: Type | None) -> list[Predicate]:
        """Return the values with this noun that can be read of the owner's type."""
        owner = None if owner is UNTYPED else owner
        if owner and owner.base != "record":
            return []
        return self._vocabulary.values_named(noun, owner.unit if owner else None)

    def _wanted(self, state: Typing) -> Type | None:
        """Return the type of the next argument, or of the subject that something is being compared with."""
        if state.previous in _PHRASES and len(state.further) == 1:
            return argument_type(min(state.further))
        compared = state.compared and state.previous in _BEFORE_A_VALUE and state.subject is not UNTYPED
        return state.subject if compared else None

    def _may_lead_to(self, state: Typing, of: Type | None) -> bool:
        """Return whether a value of this type, or one that is read from it, could be what is wanted."""
        wanted = self._wanted(state)
        if of is None or (wanted is None and not state.waiting):
            return True
        found = reachable([of], self._fields)
        if state.waiting:
            return any(self._values(state.waiting[-1], other) for other in found)
        assert wanted is not None
        # A plain number may go on as `3 days after …` or `2 times …`.
        scales = wanted.base in ("number", "date", "time")
        return any(
            compatible(other, wanted) or other is UNTYPED or (scales and compatible(other, NUMBER)) for other in found
        )


def _type_of(predicates: Sequence[Predicate]) -> Type | None:
    """Return the type that all the predicates have, or None if they differ."""
    types = {predicate.type for predicate in predicates}
    return types.pop() if len(types) == 1 else None
