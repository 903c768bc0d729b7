"""All that is needed to check a lone certificate. Start at `certificate.py`."""
