"""The sizes past which we refuse, so that no input hangs the program or exhausts its memory."""

from typing import Final

POLICY_CHARACTERS: Final = 5_000_000
FILE_BYTES: Final = 1_000_000_000
SENTENCE_WORDS: Final = 1_000  # in one sentence or one bullet
NESTING: Final = 30  # bullets in bullets, or terms in terms
RULES_PER_WORDING: Final = 2_000
WRITTEN_DIGITS: Final = 100
# The next two are part of the certificate's semantics: the checker has the same figures.
NUMBER_BITS: Final = 100_000
CALENDAR_SHIFT_DAYS: Final = 10_000
DERIVED_FACTS: Final = 10_000_000
# Records that a run may look at in its joins and totals: a base, and a share for each fact given.
WORK_BASE: Final = 3_000_000
WORK_PER_FACT: Final = 1_000
