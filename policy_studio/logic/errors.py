"""Faults of the input, as opposed to our own."""


class InputError(Exception):
    """The input or the call is unusable. The message names the place and the cause."""


class LimitError(InputError):
    """The work is past one of the limits in `limits.py`."""
