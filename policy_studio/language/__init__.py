"""Controlled English to logic, and logic back to English."""
