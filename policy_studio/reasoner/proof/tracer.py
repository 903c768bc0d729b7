"""Moved to `reasoner/semantics/tracer.py`."""

from policy_studio.reasoner.semantics.tracer import Tracer

__all__ = ["Tracer"]
