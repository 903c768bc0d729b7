"""Checking that a log recorded a certificate: hashes, signatures, and the answer that stands for a case.

Start at `receipt`, which reads a receipt's entries with `disclosure` and ties the certificate's evidence to them with
`evidence`. They rest on `merkle` (the log's tree), `checkpoint` and `ed25519` (its signatures), `entries`,
`record_lines` and `selections` (its compact entries), and `cases` (which answer stands).
"""
