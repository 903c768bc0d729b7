"""Telling the headings, totals and notes of a sheet from its records."""
