"""The order in which a policy's sentences count, with those of each included file in the place of its `Include`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.syntax.includes import included_path, is_include
from policy_studio.language.syntax.lexer import begins, quote
from policy_studio.language.syntax.source import Sentence, SourceText, TextSpan
from policy_studio.logic import limits

IN_A_CIRCLE: Final = "includes itself, in a circle. Remove one “Include”."
_NOT_AT_HAND: Final = "cannot be read, since this policy is not a file in a folder. Save the policy first."


def in_reading_order(source: SourceText) -> list[Sentence]:
    """Return the sentences that make up the policy, and report each `Include` that cannot be followed."""
    by_file: dict[str, list[Sentence]] = defaultdict(list)
    for sentence in source.sentences:
        if not (sentence.file and _stays_behind(sentence)):
            by_file[sentence.file].append(sentence)
    seen: set[str] = set()

    def read(chain: tuple[str, ...]) -> Iterator[Sentence]:
        """Yield the sentences of the last of these files, each of which the one before it includes."""
        for sentence in by_file[chain[-1]]:
            if not is_include(sentence.head.words):
                yield sentence
                continue
            with source.guard(sentence):
                if (path := _followed(sentence, chain, source)) not in seen:
                    seen.add(path)
                    yield from read((*chain, path))

    return list(read(("",)))


def first_include(source: SourceText, path: str) -> Sentence:
    """Return the sentence of the main file through which another file is included, or else its first."""
    for sentence in source.sentences:
        with suppress(Refusal):
            if is_include(sentence.head.words) and included_path(sentence.head.words[1], sentence.file) == path:
                # A file stands after the one that first includes it, so this cannot go round in a circle.
                return first_include(source, sentence.file) if sentence.file not in ("", path) else sentence
    return source.sentences[0]


def _stays_behind(sentence: Sentence) -> bool:
    words = sentence.head.words
    return sentence.in_example or words[0].key == "decide" or bool(begins(words, "guarantee that"))


def _followed(sentence: Sentence, chain: tuple[str, ...], source: SourceText) -> str:
    """Return the path of the file that an `Include` names, or raise Refusal if it cannot be included there."""
    keyword, written = sentence.head.words
    source.spans += [TextSpan(keyword.start, keyword.end, "keyword"), TextSpan(written.start, written.end, "literal")]
    if sentence.in_example or sentence.head.bullets:
        raise Refusal(
            sentence, "“Include” is a sentence of the policy itself, and no part of an example. Move it there."
        )
    path = included_path(written, sentence.file)
    if path in chain:
        raise Refusal(written, f"{quote([written])} {IN_A_CIRCLE}")
    if len(chain) > limits.NESTING:
        raise Refusal(written, f"Files include one another at most {limits.NESTING} deep. Include this one higher up.")
    if fault := source.files.get(path, _NOT_AT_HAND):
        raise Refusal(written, f"{quote([written])} {fault}")
    return path
