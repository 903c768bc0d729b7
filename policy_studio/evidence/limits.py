"""The sizes of tables past which we refuse."""

from typing import Final

TABLE_BYTES: Final = 1_000_000_000  # one file, as it is stored
ROWS: Final = 2_000_000  # in one file
CELLS: Final = 100_000_000  # in one file, with the blanks between filled cells
COLUMNS: Final = 16_384
ROW_CHARACTERS: Final = 20_000_000  # one line, or one JSON record
# A workbook is a zip. Real ones unpack to 5 to 50 times their size.
UNPACKED_BYTES: Final = 2_000_000_000
UNPACKED_TIMES: Final = 200
UNPACKED_FREE_BYTES: Final = 20_000_000  # up to here the ratio does not matter
NAME_CHARACTERS: Final = 500
TITLE_ROWS: Final = 50  # filled rows above the headings
SHEET_ROWS: Final = (65_536, 1_048_576)  # at which older and newer versions of Excel stop
