"""Moved to `reasoner/semantics/trace.py`."""

from policy_studio.reasoner.semantics.trace import Bindings, Node, Trial, Verdict

__all__ = ["Bindings", "Node", "Trial", "Verdict"]
