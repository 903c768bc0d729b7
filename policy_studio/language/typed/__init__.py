"""Sentences over a declared vocabulary: kinds, fields, values, totals and tables."""
