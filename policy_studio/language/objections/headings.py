"""Headings that read as rules. A heading decides nothing, so such a rule would be lost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from policy_studio.language.diagnostics import Fix, Objection, Refusal, TextEdit
from policy_studio.language.lowering.dialect import Classified, Dialect, classify
from policy_studio.language.objections.resemblance import ARTICLES, stem
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word, keys, quote, words_of
from policy_studio.language.syntax.source import Heading, Piece, Sentence, SourceText
from policy_studio.logic.rules import Predicate, Rulebook

_CONDITION_WORDS = {"if", "unless", "exactly", "otherwise", "despite", "whatever"}
# These bring in a condition only after a conclusion: “When a claim is payable” is a title.
_LATER_CONDITION_WORDS = {"when", "whenever", "until", "provided"}
_QUESTION_WORDS = {"what", "why", "how", "who", "which", "whether"}


def rules_in_headings(source: SourceText, dialect: Dialect, book: Rulebook) -> Iterator[Objection]:
    """Object to each heading that has a rule in it."""
    for heading in source.headings:
        if heading.opens_example:
            continue  # Its title often says in a sentence what the example shows.
        words = words_of(source.plain[heading.start : heading.end], heading.start)
        for sentence, is_whole in _sentences_in(words):
            body = sentence.body.words
            if sentence.purpose == "closed world" or (
                sentence.purpose == "rule"
                and dialect.reads_as_rule(sentence, is_whole=is_whole)
                and (is_whole or not _is_title(body, heading, source, book))
            ):
                yield _objection(heading, sentence.sentence, source)
                break


def _sentences_in(words: Sequence[Word]) -> Iterator[tuple[Classified, bool]]:
    """Yield each run of words that could be a sentence, and whether a stop or a condition marks it as whole."""
    for start in range(1, len(words)):
        end = next((at for at in range(start, len(words)) if words[at].key in (".", "#", "?")), len(words))
        own, ending = list(words[start:end]), keys(words[end : end + 1])
        has_condition = _CONDITION_WORDS.intersection(keys(own)) or _LATER_CONDITION_WORDS.intersection(keys(own[3:-1]))
        is_whole = ending == (".",) or bool(has_condition)
        after_title = words[start - 1].kind in ("mark", "number", "label") and words[start - 1].key != ","
        if len(own) < 2 or own[0].kind == "mark" or ending == ("?",) or own[0].key in _QUESTION_WORDS:
            continue
        if after_title or (is_whole and own[0].capitalised):
            try:
                yield classify(Sentence(Piece(own), own[0].start, own[-1].end, None)), is_whole
            except Refusal:
                continue


def _is_title(words: Sequence[Word], heading: Heading, source: SourceText, book: Rulebook) -> bool:
    """Return whether a bare statement, such as “Late claims are not payable”, only names a topic.

    It does if it has none of the policy's predicates, if its section says as much, or if a sentence repeats it.
    """
    about = {key for key, predicate in book.predicates.items() if _has_words_of(predicate, words)}
    if not about or any(keys(sentence.head.words) == keys(words) for sentence in source.sentences):
        return True
    affirms = {"not", "no"}.isdisjoint(keys(words))
    section = _section(heading, source)
    stated = [(rule.predicate, rule.outcome is not False, rule.origin) for rule in book.rules if rule.sentence > 0]
    stated += [(fact.predicate, fact.outcome is not False, origin) for fact, origin in book.fact_origins.items()]
    return any(key in about and affirmed == affirms and origin.start in section for key, affirmed, origin in stated)


def _section(heading: Heading, source: SourceText) -> range:
    """Return the offsets of the text under the heading, with that under its subheadings."""

    def level(of: Heading) -> int:
        line = source.plain[of.start : of.end]
        return len(line) - len(line.lstrip("#"))

    later = (other for other in source.headings if other.start > heading.start and level(other) <= level(heading))
    return range(heading.end, next((other.start for other in later), len(source.text)))


def _has_words_of(predicate: Predicate, words: Sequence[Word]) -> bool:
    """Return whether the predicate's own words stand among these in order, whatever their number or modal verb."""
    own = [word.key for part in predicate.affirmed if isinstance(part, str) for word in words_of(part)]
    remaining = iter([stem(word.key) for word in words])
    return all(stem(word) in remaining for word in own if word not in (*ARTICLES, *AUXILIARIES, "of"))


def _objection(heading: Heading, sentence: Sentence, source: SourceText) -> Objection:
    title = source.text[heading.start : sentence.start].rstrip(" :-–—(")
    rest = source.text[sentence.start : heading.end].rstrip(" #")
    rule = rest[0].upper() + rest[1:] + ("" if rest.endswith(".") else ".")
    message = (
        f"This heading reads as a whole rule, {quote(sentence.head.words)}, and a heading is ignored. Put the rule on "
        "a line of its own, or begin the line with “>” to make it a note."
    )
    found = keys(sentence.head.words)
    if "exactly" not in found and _LATER_CONDITION_WORDS.intersection(found):
        return Objection(heading, f"{message} In a rule, a condition follows “if” or “unless”.")
    edit = TextEdit(heading.start, heading.end, f"{title}\n{rule}" if title.strip("# ") else rule)
    return Objection(heading, message, Fix("Put the rule on its own line", (edit,)))
