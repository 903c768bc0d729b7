"""Verifying what was handed over, without a reasoner. An audit pack's checker carries this package."""
