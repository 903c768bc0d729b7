"""How long work tells its caller how far it has got."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[int, int], None]  # It is given how much is done, and the total.
