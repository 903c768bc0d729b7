"""Reading a log. Nothing here changes or creates it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

from policy_studio.actions.destinations import CHECKPOINT, check_destination
from policy_studio.actions.policy import Policy
from policy_studio.audit.checks.integrity import require_untampered
from policy_studio.audit.history import History
from policy_studio.audit.keys import signature_holds
from policy_studio.audit.log import reading
from policy_studio.audit.model import DecisionListing, DecisionRow, Filter, LoggedDecision, LogState, OverriddenCases
from policy_studio.audit.standing import PolicyOverrides, Standings, policy_overrides
from policy_studio.audit.versions import text_as_logged
from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import MALFORMED, Rejected
from policy_studio.checker.receipts.checkpoint import check_checkpoint
from policy_studio.evidence.files import read_sentences, replacing
from policy_studio.evidence.included_files import whole_text
from policy_studio.evidence.model import DataProblem
from policy_studio.language.compiler import read_policy
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json, text_hash
from policy_studio.logic.progress import Progress
from policy_studio.runs.receipts import ReceiptCutter, departure
from policy_studio.runs.search import Search

EVERYTHING: Final = Filter()
_LONGEST_CHECKPOINT: Final = 65_536


def log_state(log: Path) -> LogState:
    """Return what the log says of itself: its counts, policy versions, runs and erasures."""
    with reading(log) as opened:
        return History(opened).state()


def overridden_cases(log: Path) -> OverriddenCases:
    """Return the cases whose override stands, and those that need a second look."""
    with reading(log) as opened:
        return Standings(opened).summary()


def decision_count(log: Path) -> int:
    """Return the number of decisions. It counts erased ones too, so it is also the last one's id."""
    with reading(log) as opened:
        return opened.decision_count


def erased_decisions(log: Path) -> list[int]:
    """Return the ids of the decisions that were erased, in order."""
    with reading(log) as opened:
        ranges = [one for event in opened.events["erasure"].values() for one in event["entries"].get("decision", ())]
        return sorted(leaf.decision or 0 for leaf in opened.in_ranges(ranges))


def data_problems(log: Path) -> dict[int, list[DataProblem]]:
    """Return why rows were refused, and the warnings about the data, by the number of the run."""
    with reading(log) as opened:
        return History(opened).messages()


def list_decisions(
    log: Path, where: Filter = EVERYTHING, *, offset: int = 0, limit: int | None = None, newest_first: bool = False
) -> DecisionListing:
    """Return at most `limit` of the decisions that meet the filter, from `offset` on."""
    pages = list(decision_pages(log, where, offset=offset, limit=limit, newest_first=newest_first))
    return DecisionListing(tuple(row for page in pages for row in page.rows), pages[-1].total)


def decision_pages(
    log: Path,
    where: Filter = EVERYTHING,
    *,
    offset: int = 0,
    limit: int | None = None,
    newest_first: bool = False,
    progress: Progress | None = None,
) -> Iterator[DecisionListing]:
    """Yield what `list_decisions` returns, in one or more pages as they are found. The last one has the `total`."""
    if offset < 0 or (limit is not None and limit < 0):
        raise InputError("An offset and a limit are 0 or more.")
    with reading(log) as opened:
        yield from Search(opened, where, progress).pages(offset, limit, newest_first=newest_first)


def sample_decisions(
    log: Path, size: int, seed: str, where: Filter = EVERYTHING, progress: Progress | None = None
) -> DecisionListing:
    """Draw a sample, which is the same for the same seed and decisions. `total` is how many it was drawn from."""
    if size < 1:
        raise InputError(f"A sample's size is 1 or more, not {size}.")
    with reading(log) as opened:
        return Search(opened, where, progress).sample(size, str(seed))


def version_named(written: str) -> str:
    """Return the start of a policy version's SHA-256, given that or the path of a file with its text."""
    if re.fullmatch("[0-9a-fA-F]{1,64}", written):
        return written.lower()
    if not Path(written).is_file():
        raise InputError(f"“{written}” is neither the start of a policy version's hash nor a policy's file.")
    return text_hash(whole_text(read_sentences(Path(written)), Path(written)))


def as_logged(policy: Policy, log: Path) -> Policy:
    """Return the policy with the line endings under which the log holds this version, if it does.

    A certificate hashes its policy's exact text, so only then does a run keep the version's author and approvals.
    """
    if not log.is_file():
        return policy
    with reading(log) as opened:
        text = text_as_logged(opened, policy.text)
    return policy if text == policy.text else Policy(read_policy(text, str(policy.path or "")), policy.path)


def overrides_for(log: Path, policy: Policy, numbered_rows: Mapping[str, int]) -> PolicyOverrides:
    """Return the overrides that bear on answers which the policy gives now, such as those of a trial."""
    with reading(log) as opened:
        sha256 = text_hash(text_as_logged(opened, policy.text))
        return policy_overrides(opened, sha256, policy.name, numbered_rows)


def decision_row(log: Path, number: int) -> DecisionRow:
    with reading(log) as opened:
        return History(opened).rows([opened.decision(number)])[0]


def logged_decisions(
    log: Path, ids: Sequence[int] | None = None, *, checkpoint: Json | None = None
) -> Iterator[LoggedDecision]:
    """Yield each decision with its certificate and receipt. Without ids, yield all that are left.

    With a kept checkpoint, each receipt also proves that the log continues it.
    """
    with reading(log) as opened:
        cutter = ReceiptCutter(opened, checkpoint)
        leaves = opened.decisions() if ids is None else [opened.live_decision(number) for number in ids]
        yield from cutter.cut(leaf for leaf in leaves if leaf.payload)


def latest_checkpoint(log: Path) -> Json:
    """Return the log's last checkpoint. An auditor will rely on it, so the log is first checked against it."""
    with reading(log, snapshot=True) as opened:
        require_untampered(opened)
        return opened.head


def write_checkpoint(log: Path, out: Path) -> Json:
    """Save the log's last checkpoint, and return it.

    It replaces only an older checkpoint that the log continues: any other is evidence, or someone's file.
    """
    check_destination(out, CHECKPOINT, [log])
    checkpoint = latest_checkpoint(log)
    if out.is_file() and out.stat().st_size:
        older = read_checkpoint(out)
        with reading(log) as opened:
            if finding := departure(opened, older):
                raise InputError(f"{out} is left as it is, since the log does not continue it. {finding}")
    with replacing(out) as draft:
        draft.write_text(json.dumps(checkpoint, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    return checkpoint


def read_checkpoint(path: Path) -> Json:
    """Return the checkpoint in a file. Raise InputError unless it is one, with a signature that holds."""
    try:
        with path.open("rb") as file:
            kept: Json = load_json(file.read(_LONGEST_CHECKPOINT))
        check_checkpoint(kept, signature_holds)
    except OSError as error:
        raise InputError(f"{path}: the checkpoint cannot be read ({error.strerror}).") from None
    except (Rejected, *MALFORMED) as fault:
        cause = str(fault).removesuffix(".")
        raise InputError(f"{path}: {cause}. Give a file that `log checkpoint` wrote.") from None
    return kept
