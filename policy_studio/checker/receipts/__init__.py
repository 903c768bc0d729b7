"""Checking that a log recorded a certificate: hashes, signatures, and the answer that stands for a case."""
