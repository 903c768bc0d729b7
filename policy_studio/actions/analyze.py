"""Looking for a policy's faults over all possible cases."""

from __future__ import annotations

from policy_studio.actions.policy import Policy
from policy_studio.analysis.results import DEFAULT_SECONDS, Analysis
from policy_studio.logic.progress import Progress


def analyze(
    policy: Policy | str,
    *,
    records: int | None = None,
    seconds: float = DEFAULT_SECONDS,
    progress: Progress | None = None,
) -> Analysis:
    """Return the conflicts, gaps, dead rules and broken guarantees of a policy, or of a policy's text.

    Where nothing can be proved, cases with up to `records` of each kind are searched.
    """
    from policy_studio.analysis.analyzer import analyse  # z3 is slow to load.

    return analyse(as_policy(policy).read, records, seconds, progress)


def as_policy(policy: Policy | str) -> Policy:
    """Return the policy itself, or the policy that a text states."""
    return Policy.from_text(policy) if isinstance(policy, str) else policy
