"""The endings of the names of data files."""

from typing import Final

JSON_SUFFIXES: Final = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES: Final = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", *JSON_SUFFIXES)
SENTENCE_SUFFIXES: Final = (".txt", ".facts")
DATA_SUFFIXES: Final = (*TABLE_SUFFIXES, *SENTENCE_SUFFIXES)
