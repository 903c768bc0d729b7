"""Drafting text for an author to go on from."""
