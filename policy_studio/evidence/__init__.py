"""Spreadsheets and files of facts to records, each with its file and row."""
