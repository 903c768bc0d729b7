"""Conclusions and facts that nothing reads, although they look like a predicate that matters.

`Oak is currently blocked` makes a predicate of its own, and a rule that asks whether Oak is blocked never hears of it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from policy_studio.language.diagnostics import Objection
from policy_studio.language.inflection import base_form, looks_inflected, with_article
from policy_studio.language.lowering.scope import Assertion, PredicateUse
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.objections.resemblance import Force, Likeness, Lookalikes, NormalForm, likeness, normal_form
from policy_studio.language.printer import AUXILIARIES, filled_in
from policy_studio.language.syntax.lexer import Word, keys, quote, written
from policy_studio.logic.rules import Predicate, Question
from policy_studio.logic.terms import DATE_KIND

_NATIVE_MODALS: Final = ("", "may", "must")  # the language ties these to their opposites
_SYNONYMS: Final = ({"may", "is allowed to", "is forbidden to"}, {"must", "has to", "shall"})
_GRANTING: Final = {"is", "may", "must"}
_REFUSING: Final = {"is not", "must not"}
_OPPOSITES: Final[dict[Force, Force]] = {
    "is": "is not", "is not": "is", "may": "must not", "must not": "may", "must": "need not", "need not": "must",
}  # fmt: skip


def misworded_assertions(
    usage: Usage, assertions: Sequence[Assertion], predicates: Mapping[str, Predicate]
) -> Iterator[Objection]:
    """Object to the assertions that seem to be about another predicate. `predicates` has those of the assertions."""
    if not assertions:
        return
    day_lists = _day_predicates(usage)
    unread: dict[str, list[Assertion]] = defaultdict(list)
    for assertion in assertions:
        predicate = predicates[assertion.predicate]
        if predicate.argument_kinds == (DATE_KIND,) and (name := _listed_days(predicate, usage, day_lists)):
            yield _rule_about_days(assertion, name, usage)
        elif assertion.predicate not in usage.consulted:
            unread[assertion.predicate].append(assertion)
    if not unread:
        return
    known = {*usage.read, *usage.asserted, *unread}
    lookalikes = Lookalikes(predicates[key] for key in sorted(known) if key in predicates)
    facts = {(it.predicate, it.affirmed, keys(it.subject)) for it in assertions if it.predicate not in usage.rules}
    for key, own in unread.items():
        predicate = predicates[key]
        candidates = sorted(lookalikes.of(predicate), key=lambda other: other.key not in usage.consulted)
        for other in candidates:
            if how := _mistaken_for(predicate, other, {assertion.affirmed for assertion in own}, usage):
                for assertion in own:
                    # `Ann is a manager. Ann is the manager of Bo.` has said both things.
                    if key in usage.rules or (other.key, assertion.affirmed, keys(assertion.subject)) not in facts:
                        yield _objection(assertion, predicate, other, how, usage)
                break


def misspelt_conditions(usage: Usage, uses: Sequence[PredicateUse]) -> Iterator[Objection]:
    """Object to a condition that nothing states, if it is a slip for a predicate that is stated.

    Such a condition is only Unknown, and its warning is enough, unless the policy draws answers from silence.
    """
    if usage.book.closed_world is None and all(rule.mode != "presumption" for rule in usage.book.rules):
        return
    predicates = usage.book.predicates
    unstated = [use for use in uses if use.predicate not in usage.asserted]
    if not unstated:
        return
    in_examples = {fact.predicate for example in usage.book.examples for fact in example.facts}
    # A predicate that is stated and not read has an objection of its own.
    lookalikes = Lookalikes(predicates[key] for key in usage.consulted if key in usage.asserted)
    for use in unstated:
        if use.predicate in in_examples or use.predicate not in predicates:
            continue
        form = normal_form(predicates[use.predicate])
        for other in lookalikes.of(predicates[use.predicate]):
            theirs = normal_form(other)
            if form.modal == theirs.modal and _is_misspelt(form, theirs):
                message = f"Nothing states or concludes {quote(use.words)}, and it nearly spells “{_phrase(other)}”."
                yield Objection(use.words, f"{message} Correct it, or if it is meant, state it in an example.")
                break


def misworded_question(usage: Usage, question: Question, words: Sequence[Word]) -> Iterator[Objection]:
    """Object to a question that the closed world would answer with False only because of how it is worded."""
    if not question.new_predicates or not usage.book.closed_world:
        return
    lookalikes = Lookalikes(usage.book.predicates[key] for key in usage.asserted)
    for predicate in question.new_predicates:
        form = normal_form(predicate)
        for other in lookalikes.of(predicate):
            theirs = normal_form(other)
            if form.force(True) == theirs.force(True) and likeness(form.core, theirs.core) in ("same", "misspelt"):
                message = f"The policy never says “{_phrase(predicate)}”, so that would be False whatever the facts."
                yield Objection(words, f"{message} Ask with “{_phrase(other)}”.")
                return


def _is_misspelt(one: NormalForm, other: NormalForm) -> bool:
    """Return whether either is a slip for the other."""
    return "misspelt" in (likeness(one.core, other.core), likeness(other.core, one.core))


def _mistaken_for(predicate: Predicate, other: Predicate, polarities: set[bool], usage: Usage) -> Likeness | None:
    """Return how an unread predicate resembles another, if a reader would take it to bear on that one."""
    form, theirs = normal_form(predicate), normal_form(other)
    how = likeness(form.core, theirs.core)
    if how is None and other.key not in usage.asserted and not other.is_input and _is_misspelt(form, theirs):
        how = "misspelt"  # The slip is then in the condition that reads the other.
    if how is None or other.key in usage.needs.get(predicate.key, ()):
        return None  # A rule that reads the one to conclude the other tells them apart on purpose.
    if (how == "opposite" or predicate.type) and other.key not in usage.rules:
        return None
    forces = {form.force(affirmed) for affirmed in polarities}
    if not _modals_bear(form, theirs, forces, other, usage):
        return None
    if other.key in usage.consulted:
        return how
    # Nothing reads either, so a question could ask for either. Only a near-identical pair is suspect then.
    if how in ("extended", "opposite"):
        return None
    if likeness(theirs.core, form.core) == how and _blame_order(predicate, usage) < _blame_order(other, usage):
        return None
    stated = {theirs.force(affirmed) for affirmed in usage.asserted.get(other.key, ())}
    synonyms = how == "same" and (
        form.modal == theirs.modal or any({form.modal, theirs.modal} <= it for it in _SYNONYMS)
    )
    agree_in_vain = bool(forces & stated) and (synonyms or usage.book.closed_world is not None)
    return how if _oppose(forces, stated) or _oppose(stated, forces) or agree_in_vain else None


def _modals_bear(form: NormalForm, theirs: NormalForm, forces: set[Force], other: Predicate, usage: Usage) -> bool:
    """Return whether what is said with one modal verb seems to settle what is said with the other."""
    modals = {form.modal, theirs.modal}
    if modals == {"may", "must"}:
        return False  # The language pairs these two itself.
    if len(modals) == 1 or "" not in modals or modals == {"", "will"}:
        return True
    # What must be done and what is done are two things: `must be screened` may well stand beside `is screened`.
    if other.key not in usage.rules:
        return False
    if theirs.modal:
        return other.key in usage.decided and form.core[0] == "be" and "is not" in forces
    forbids = "must not" in forces and (form.core[0] == "be" or form.modal == "can")
    return forbids or form.modal == "shall" or other.key in usage.decided


def _oppose(some: set[Force], others: set[Force]) -> bool:
    """Return whether something in the first set grants or requires what something in the second refuses or excuses."""
    return bool(some & _GRANTING and others & _REFUSING) or ("must" in some and "need not" in others)


def _blame_order(predicate: Predicate, usage: Usage) -> tuple[bool, bool, bool, bool, str]:
    """Return a key by which the greater of two predicates that resemble each other is the one to change."""
    form = normal_form(predicate)
    is_new, only_denied = predicate.key not in usage.asserted, True not in usage.asserted.get(predicate.key, ())
    return is_new, form.modal not in _NATIVE_MODALS, form.padded, only_denied, predicate.key


# Saying what to write instead


def _objection(assertion: Assertion, predicate: Predicate, other: Predicate, how: Likeness, usage: Usage) -> Objection:
    """Return the objection to an assertion whose predicate a reader would take for the other."""
    words = assertion.words
    if predicate.type:
        message = f"Nothing uses or decides “{predicate.key}”, which is not the same value as “{other.key}”."
        return Objection(words, f"{message} Write that, or if this one is meant, use or decide it.")
    form, theirs = normal_form(predicate), normal_form(other)
    force = form.force(assertion.affirmed != (how == "opposite"))
    if keys(assertion.subject[:1]) in (("no",), ("nobody",), ("nothing",)):
        force = _OPPOSITES[force]  # In `No auditor shall …` the subject does the denying, and it stays.
    right = _saying(force, other, words)
    extends = how in ("conditional", "extended")
    if extends or how == "misspelt":
        cause = "extends" if extends else "nearly spells"
    else:
        cause = "changes the verb of" if form.modal != theirs.modal else "only looks like"
    problem = f"Nothing uses {quote(words)}: it {cause} “{_phrase(other)}”, and has no effect on that."
    escape = "If it is a separate wording, use or decide it."
    if extends and predicate.key in usage.rules:
        advice, fix = _with_condition(assertion, right, other, usage)
        return Objection(words, f"{problem} {advice} {escape}", fix)
    if how == "misspelt" and not (other.is_input or (other.key in usage.consulted and other.key in usage.asserted)):
        # The other stands in one role only, so the slip could as well be there.
        return Objection(words, f"{problem} Write “{right}”, or correct the other. {escape}")
    # A fix must lose no object and no further words, and must not turn a duty into a permission.
    keeps_force = theirs.modal in _NATIVE_MODALS or force in (theirs.force(True), theirs.force(False))
    is_exact = keeps_force and not extends and len(other.argument_kinds) == 1
    return Objection(words, f"{problem} Write “{right}”. {escape}", right if is_exact else None)


def _saying(force: Force, predicate: Predicate, written_as: Sequence[Word]) -> str:
    """Return the phrase that says this of the predicate, in the grammatical number of the words that it replaces."""
    form = normal_form(predicate)
    if form.modal in ("may", "must") and force not in ("is", "is not"):
        return " ".join([force, *_phrase(predicate).split()[1:]])
    affirms = (force in _GRANTING) == (form.force(True) in _GRANTING)
    verb, *rest = _phrase(predicate, affirms).split()
    first = written_as[0].key
    is_plural = first in ("are", "do", "have") or not (first in (*AUXILIARIES, "need") or looks_inflected(first))
    if is_plural and verb not in AUXILIARIES - {"is"} and (looks_inflected(verb) or verb == "is"):
        verb = "are" if verb == "is" else base_form(verb)
    return " ".join([verb, *rest])


def _with_condition(assertion: Assertion, right: str, other: Predicate, usage: Usage) -> tuple[str, str | None]:
    """Return advice for a conclusion that has swallowed its condition, and the fix if the condition is known."""
    found = keys(assertion.words)
    if "only" in found or "solely" in found:
        denial = _saying("must not" if normal_form(other).modal else "is not", other, assertion.words)
        return f"“only” says when something fails, so write “{denial} unless …”.", None
    at = next((at for at, word in enumerate(found) if word in ("until", "without", "pending")), None)
    if at is None or assertion.affirmed:
        return f"Write “{right}”, and put the rest in a condition after “if” or “unless”.", None
    wanted = [word for word in found[at + 1 :] if word not in ("a", "an")]
    for condition in usage.book.predicates.values():
        fits = condition.type is None and condition.argument_kinds == other.argument_kinds[:1] and not usage.book.plain
        if fits and [word for word in _phrase(condition).split()[1:] if word not in ("a", "an")] == wanted:
            fix = f"{right} unless the {other.argument_kinds[0]} {_phrase(condition)}"
            return f"Write “{fix}”.", fix if _ends_sentence(assertion, usage) else None
    return f"Write “{right} unless …”, with “{written(assertion.words[at + 1 :])}” as a whole condition.", None


def _ends_sentence(assertion: Assertion, usage: Usage) -> bool:
    return usage.book.text[assertion.words[-1].end :].startswith(".")


def _phrase(predicate: Predicate, affirmed: bool = True) -> str:
    """Return the predicate without its subject."""
    return filled_in((predicate.affirmed if affirmed else predicate.denied)[1:], ["…"] * len(predicate.argument_kinds))


# Calendars


def _day_predicates(usage: Usage) -> dict[str, NormalForm]:
    """Return how it is said that a date is a day of each calendar or list."""
    return {name: normal_form(Predicate(name, (DATE_KIND,), (0, "is", name))) for name in usage.book.calendars}


def _listed_days(predicate: Predicate, usage: Usage, day_lists: Mapping[str, NormalForm]) -> str | None:
    """Return the calendar or the list of days that a rule about dates seems to add to."""
    if predicate.type is not None:
        return None
    for name, form in day_lists.items():
        how = likeness(normal_form(predicate).core, form.core)
        if how == "same" or (how and predicate.key not in usage.read):
            return name
    return None


def _rule_about_days(assertion: Assertion, name: str, usage: Usage) -> Objection:
    if name in usage.book.days or name in usage.book.recurring_days:
        advice = f"List each day, as in “2026-12-25 is {with_article(name)}.”, or give the days as a table."
    else:
        advice = f"Leave days out of it with a list, as in “{with_article(name).capitalize()} is any day except …”."
    return Objection(
        assertion.words, f"The calendar does not read rules about its days, so this would not change “{name}”. {advice}"
    )
