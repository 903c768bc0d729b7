"""A policy with the files that it includes, as one text.

Each included file follows the main one, under a line that has a mark and its path. So one hash covers every path and
text, a certificate or a log needs nothing from the disk, and every place in the main file stays where it was.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.syntax.lexer import Word, quote

FILE_MARK: Final = "\u241c"  # No sentence has a use for it, so no policy can have it at the start of a line.
FILE_LINE: Final = re.compile(f"^{FILE_MARK} ([^{FILE_MARK}\n]*)(?: {FILE_MARK} (.*))?$", re.MULTILINE)


def section(path: str, text: str = "", fault: str = "") -> str:
    """Return what is put after a policy's text for one included file, or for why that cannot be read."""
    return f"\n{FILE_MARK} {path}" + (f" {FILE_MARK} {' '.join(fault.split())}" if fault else "") + f"\n{text}"


def main_part(text: str) -> str:
    """Return the text of the main file alone."""
    first = FILE_LINE.search(text)
    return text[: max(first.start() - 1, 0)] if first else text


def with_appended(text: str, more: str) -> str:
    """Return the whole text with more at the end of its main file."""
    main = main_part(text)
    return main + more + text[len(main) :]


def is_include(words: Sequence[Word]) -> bool:
    return len(words) == 2 and words[0].key == "include" and words[1].kind == "quoted"


def included_path(written: Word, including: str) -> str:
    """Return the path, from the main policy's folder, of the file that another names, or raise Refusal."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(including), written.text))
    if re.search(rf"[\\:{FILE_MARK}\x00-\x1f]|^/", written.text):
        raise Refusal(
            written, f'{quote([written])} is no relative path with “/”. Write it like "common/calendar.policy".'
        )
    if not path.casefold().endswith(".policy"):
        raise Refusal(
            written, f"{quote([written])} is no policy file. Only a name that ends in .policy can be included."
        )
    if path.startswith("../"):
        raise Refusal(written, f"{quote([written])} lies outside the main policy's folder. Put it there or below it.")
    return path
