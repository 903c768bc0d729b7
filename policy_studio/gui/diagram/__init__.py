"""Boxes and arrows, for a proof and for the map of the rules."""
