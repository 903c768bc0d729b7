"""The errors of spreadsheet programs, where an export has turned them into text."""

from __future__ import annotations

import re
from typing import Final

_LONGEST: Final = 60
# In every language an error is a # and capitals, closed by ! or ?: #REF!, #¡DIV/0!, #NOM?, #ЗНАЧ!.
_CLOSED: Final = re.compile(r"#[¡¿]?[^\W\d_][\w/. ]*[!?]")
# The exceptions are the names of #N/A, the errors of Access and LibreOffice, and a column too narrow for its number.
_OTHERS: Final = re.compile(
    r"#(?:[^\W\d_]/[^\W\d_]|N/A .*|NV|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|NEDOSTUPNÝ|GETTING_DATA|#{2,})"
    r"|#(?:Error|Deleted|Name\?|(?:Num|Type|Div/0|Value|Ref)!)|(?:Err|Fehler|Errore|Erro|Fout) ?:[0-9]{3}",
    re.IGNORECASE,
)


def is_error(text: str) -> bool:
    """Return True if the text is a spreadsheet's error. `#1001`, `#FF0000` and `#urgent` are not."""
    return len(text) <= _LONGEST and bool((_CLOSED.fullmatch(text) and text.isupper()) or _OTHERS.fullmatch(text))
