"""Write the files of a new format, to be kept for good: `python -m tests.formats.freeze FOLDER`.

Run it once for each released format. The files of an earlier one are never written again.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from policy_studio.locations import resource
from tests.audit.support import FARES, ORDERS, fares, orders, query
from tests.support import command

SAMPLES = ("expenses", "sanctions", "flights", "suppliers")
AS_OF = "--as-of", "2026-03-31"


def done(*arguments):
    result = command(*arguments)
    assert result.status == 0, result
    return result


def freeze(out, scratch):
    log, policy = out / "decisions.db", out / "expenses.policy"
    data = "--data", resource("samples", "expenses", "data")
    shutil.copy(resource("samples", "expenses", policy.name), policy)
    done("log", "submit", log, policy, "--actor", "Author")
    done("log", "approve", log, policy, "--meaning", "Fit for use", "--actor", "Approver")
    for name in SAMPLES:
        home = resource("samples", name)
        done("decide", home / f"{name}.policy", "--data", home / "data", *AS_OF, "--log", log, "--actor", "Officer")
    (scratch / "fares.policy").write_text(FARES)
    done("decide", scratch / "fares.policy", "--data", fares(scratch, 200), "--log", log, "--actor", "Officer")
    done("log", "override", log, 7, "--answer", "True", "--reason", "Agreed by finance", "--actor", "Approver")
    done("log", "checkpoint", log, "--out", out / "kept.checkpoint")
    done("log", "erase", log, "T9", "--reason", "Asked for", "--yes", "--actor", "Officer")
    done("ask", policy, "Is C4 payable?", *data, *AS_OF, "--certificate", out / "certificate.json")
    for name, ids in {"decision.pdf": [7], "decision.json": [7], "batch.pdf": [1, 2, 19, 300]}.items():
        done("export", log, *ids, "--out", out / name, "--checkpoint", out / "kept.checkpoint")
    freeze_selections(out, scratch)
    decisions = query(log, "SELECT id, question, answer FROM decisions")
    (out / "decisions.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in decisions))


def freeze_selections(out, scratch):
    """A log with parts, witnesses, a question that ranges over records, and an erasure from a total."""
    log, data = out / "selections.db", ("--data", orders(scratch, 400))
    (policy := scratch / "orders.policy").write_text(
        f"{ORDERS}A buyer is overdrawn exactly when its spending is more than $228."
    )
    done("decide", policy, *data, "--log", log, "--actor", "Officer")
    done("decide", policy, *data, "--ask", "Which buyers are overdrawn?", "--log", log, "--actor", "Officer")
    for name in ("O5", "X1"):
        done("log", "erase", log, name, "--reason", "Asked for", "--yes", "--actor", "Officer")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["POLICY_STUDIO_HOME"] = temporary
        freeze(folder, Path(temporary))
