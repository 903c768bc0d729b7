"""What a cell of the table of cases can be, besides one of the kinds of answer. Importing this loads nothing else."""

from __future__ import annotations

from typing import Final

GIVEN: Final = "given"  # The data or the policy states it.
TYPED: Final = "typed"  # A person typed it, as a what-if.
MISSING: Final = "missing"
UNREADABLE: Final = "unreadable"
REFUSED: Final = "refused"  # Its row was refused, and has no decision.
OUT_OF_SCOPE: Final = "out of scope"  # Its outcome's condition fails for it, so it has no decision.
PENDING: Final = "pending"  # It is yet to be decided.
FREE_TEXT: Final = "free text"  # It is an override that is no value of its outcome, as the first release allowed.
OVERRIDDEN: Final = "overridden"
LAPSED: Final = "to look at again"  # Its override has lapsed.
