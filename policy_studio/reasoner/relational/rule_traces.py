"""Moved to `reasoner/rule_traces.py`."""

from policy_studio.reasoner.rule_traces import Worksheet

__all__ = ["Worksheet"]
