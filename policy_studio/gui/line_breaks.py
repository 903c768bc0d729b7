"""Making the editor and the parser agree on where lines end."""

from __future__ import annotations

import re
from typing import Final

_LINE_BREAK: Final = re.compile("\r\n|[\r\x0b\x85\u2028\u2029]")


def with_plain_breaks(text: str) -> str:
    """Return the text with a line feed for each break that the parser counts as the end of a line."""
    return _LINE_BREAK.sub("\n", text)
