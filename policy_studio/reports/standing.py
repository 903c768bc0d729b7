"""Word what a report says of its case's standing answer. These words belong to format 2, as `block.py` explains."""

from __future__ import annotations

from collections.abc import Iterator

from policy_studio.checker.receipts.receipt import ProvedStanding, Signed
from policy_studio.logic.json_codec import Json
from policy_studio.reports.attestation import moment, signature
from policy_studio.reports.document import Part
from policy_studio.reports.phrases import Proved, joined


def standing_json(decision: Proved) -> Json:
    """Return the keys that a format-2 JSON report has for the standing answer. A format-1 report has none."""
    standing = decision.receipt.standing
    if standing is None:
        return {}
    overrides = {"override": _override_json(standing.override), "lapsed": _override_json(standing.lapsed)}
    return {
        "standing": {"decision": standing.decision, "answer": standing.answer, **overrides},
        "superseded_by": standing.decision if is_superseded(decision) else None,
    }


def _override_json(override: Signed | None) -> Json | None:
    if override is None:
        return None
    by = {"actor": override.actor, "fingerprint": override.fingerprint, "time": override.time}
    return {"by": by, "answer": override.answer, "reason": override.text, "decision": override.decision}


def is_superseded(decision: Proved) -> bool:
    """Return True if the receipt shows that the decision's case was decided again later."""
    return decision.receipt.standing is not None and decision.receipt.standing.decision != decision.number


def notable_standing(decision: Proved) -> ProvedStanding | None:
    """Return the standing answer, unless it is simply this decision's or the report is of format 1."""
    standing = decision.receipt.standing
    notable = standing and (is_superseded(decision) or standing.override or standing.lapsed or standing.answer is None)
    return standing if notable else None


def standing_answer(decision: Proved) -> tuple[str, str]:
    """Return the status and the words of the answer that stands for the decision's case."""
    standing = notable_standing(decision)
    if standing is None:
        return decision.status, decision.answer
    if standing.answer is None:
        return "note", "Erased"
    # Another version of the policy may give the value in another unit.
    words = decision.worded(standing.answer) if standing.same_version else _bare(standing.answer)
    return decision.status_of(standing.answer), words


def _bare(answer: str | list[str]) -> str:
    return answer if isinstance(answer, str) else joined(answer, 500) or "None"


def standing_parts(decision: Proved, standing: ProvedStanding, gloss: str) -> Iterator[Part]:
    """Yield the top of page one: the standing answer, and below it the decision's own with this gloss."""
    status, answer = standing_answer(decision)
    question = decision.report["question"]
    yield Part("answer", ("QUESTION", question, "STANDING ANSWER", answer, _source(decision, standing)), status)
    if is_superseded(decision):
        yield Part("heading", "This decision is superseded")
        when = f", recorded on {moment(standing.time)}" if standing.time else ""
        sentences = [f"The case was decided again in decision {standing.decision}{when}. Its proof is not shown here."]
        if standing.override and standing.override.decision != decision.number:
            sentences.append(_override_sentence(decision, standing.override, standing.decision))
        yield Part("sentences", sentences)
    label = "IN THIS DECISION, THE POLICY'S ANSWER" if is_superseded(decision) else "THE POLICY'S ANSWER"
    if is_superseded(decision) or not standing.lapsed:
        yield Part("own answer", (label, decision.answer, gloss), decision.status)
    overrides = list(decision.receipt.overrides)
    if standing.override and not overrides and not is_superseded(decision):
        overrides = [standing.override]  # It was carried over from an earlier decision.
    if overrides:
        yield Part("heading", "A person overrode this answer")
        yield Part("sentences", [_override_sentence(decision, override, decision.number) for override in overrides])
    if lapsed := standing.lapsed:
        yield Part("heading", "This case needs a second look")
        overrode = f"{signature(lapsed)} overrode decision {lapsed.decision} to {_bare(lapsed.answer)}"
        changed = "The policy's answer has since changed, so that override no longer applies."
        yield Part("sentences", [f"{overrode}. Reason: “{lapsed.text}”", changed])


def _source(decision: Proved, standing: ProvedStanding) -> str:
    """Return the sentence that says who or what gave the standing answer."""
    if standing.answer is None:
        return "An erasure took the decision or the override that gave it."
    if standing.override:
        return "A person gave this answer."
    return (
        f"The policy's answer in decision {standing.decision}." if is_superseded(decision) else "The policy's answer."
    )


def _override_sentence(decision: Proved, override: Signed, applied_to: int) -> str:
    answer = decision.worded(override.answer) if applied_to == decision.number else standing_answer(decision)[1]
    carried = f", carried over from decision {override.decision}" if override.decision != applied_to else ""
    return f"To {answer}, by {signature(override)}{carried}. Reason: “{override.text}”"


def standing_cells(decision: Proved, reason: str) -> tuple[str, str, str]:
    """Return the standing answer, the person who gave it and the reason, for a batch's list."""
    standing = notable_standing(decision)
    if standing is None:
        return decision.answer, "", reason
    notes = [f"SUPERSEDED by decision {standing.decision}."] if is_superseded(decision) else []
    if standing.lapsed:
        notes.append(f"SECOND LOOK: the override of decision {standing.lapsed.decision} no longer applies.")
    if override := standing.override:
        notes.append(f"OVERRIDDEN in decision {override.decision}: “{override.text}”")
    notes.append(f"The policy's answer here is {decision.answer}: {reason}")
    return standing_answer(decision)[1], override.actor if override else "", " ".join(notes)


def standing_notes(decision: Proved) -> Iterator[str]:
    """Yield what `verify` says of overrides and later decisions."""
    number, standing = decision.number, decision.receipt.standing
    if standing is None:
        for override in decision.receipt.overrides[-1:]:
            yield f"A person overrode decision {number} to {override.answer}: {signature(override)}."
        return
    if is_superseded(decision):
        yield f"Decision {number} is superseded by decision {standing.decision}."
    if standing.override:
        made_on, answer = standing.override.decision, _bare(standing.override.answer)
        carried = f" That carries over to decision {standing.decision}." if made_on != standing.decision else ""
        yield f"A person overrode decision {made_on} to {answer}: {signature(standing.override)}.{carried}"
    if standing.lapsed:
        lapsed = f"the override of decision {standing.lapsed.decision} no longer applies"
        yield f"Decision {standing.decision} needs a second look: the policy's answer has changed, so {lapsed}."
