"""Explain a certificate as plain reasons, a tree and numbered steps, for the terminal, the window and the PDF alike."""
