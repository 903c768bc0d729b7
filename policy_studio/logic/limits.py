"""The sizes past which we refuse, so that no input hangs the program or exhausts its memory."""

from typing import Final

POLICY_CHARACTERS: Final = 5_000_000
FILE_BYTES: Final = 1_000_000_000
SENTENCE_WORDS: Final = 1_000  # This holds for one sentence or one bullet.
NESTING: Final = 30  # This holds for bullets in bullets, and for terms in terms.
RULES_PER_PREDICATE: Final = 2_000
WRITTEN_DIGITS: Final = 100
# The next three are part of the certificate's semantics: the checker has the same figures.
NUMBER_BITS: Final = 100_000
CALENDAR_SHIFT_DAYS: Final = 10_000
RANGE_DAYS: Final = 40_000
DERIVED_FACTS: Final = 5_000_000
# One question may take a base amount of work, and more for each fact given. Looking at a record is one unit.
WORK_BASE: Final = 2_000_000
WORK_PER_FACT: Final = 200
# These cost more, since they are slower and stay in memory.
WORK_PER_DERIVED_FACT: Final = 5
WORK_PER_TRACE: Final = 5
WORK_PER_STEP: Final = 20
# A recursive stratum is solved again for each link of a chain of contested atoms.
ROUNDS: Final = 50
