"""Punctuation that has slipped inside quotation marks, where it becomes part of the text and matches nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from policy_studio.language.diagnostics import Objection
from policy_studio.language.lowering.scope import Site
from policy_studio.language.syntax.lexer import Word, in_quotes, quote
from policy_studio.logic.terms import Constant

_SEPARATORS = ",; "


def punctuated_on_purpose(sites: Sequence[Site]) -> Iterator[Word]:
    """Yield the words of what is sought inside a text, and of lists, whose separators are no slips."""
    for site in sites:
        last = site.term.arguments[-1]
        is_list = isinstance(last, Constant) and last.type.is_list
        if is_list or site.term.operator in ("contains", "starts with", "ends with"):
            yield from site.arguments[-1]


def punctuation_in_quotes(words: Sequence[Word], meant: Collection[Word]) -> Iterator[Objection]:
    """Object to `"Iran,"`, which is how American usage writes `"Iran",`. The words in `meant` may be so written."""
    for word in words:
        if word.kind == "quoted" and word not in meant and (text := word.text.strip(_SEPARATORS)) and text != word.text:
            following = words[words.index(word) + 1 :][:1]
            # The comma is needed outside only where it alone parts two items.
            fix = in_quotes(text) + ("," if following and following[0].kind == "quoted" else "")
            mark = "semicolon" if ";" in word.text.replace(text, "") else "comma"
            message = f"The {mark} in {quote([word])} stands inside the quotation marks, so it is part of the text."
            yield Objection(word, f"{message} Write “{fix}”.", fix)


def list_in_quotes(words: Sequence[Word]) -> Iterator[Objection]:
    """Object to `one of "Iran, Cuba"`, a list of one item that looks like several."""
    items = [item.strip() for item in words[0].text.replace(";", ",").split(",") if item.strip()]
    if words[0].kind == "quoted" and len(items) > 1:
        fix = ", ".join(map(in_quotes, items))
        message = f"{quote(words)} is one text, and not a list. Write “{fix}”, or “is” in place of “is one of”."
        yield Objection(words, message, fix)
