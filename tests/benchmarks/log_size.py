"""Bytes of log for each decision: `log_size.py WORKLOAD_FOLDER...`.

Each folder holds one policy and a folder `data`. `chain:N` stands for N companies of which each owns the next.
"""

import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.verify import verify_log

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.audit.support import ownership_chain


def measure(workload, scratch):
    chain = workload.startswith("chain:")
    folder = ownership_chain(scratch, int(workload.removeprefix("chain:"))) if chain else Path(workload)
    log, started = scratch / "measured.log", time.process_time()
    count = record_run(Policy.load(next(folder.glob("*.policy"))), log, folder / "data").decisions
    decided = time.process_time()
    assert verify_log(log).valid
    ratio = (time.process_time() - decided) / (decided - started)
    with closing(sqlite3.connect(log)) as db:
        parts = db.execute("SELECT kind, sum(length(CAST(payload AS BLOB))) FROM leaves GROUP BY kind").fetchall()
    payloads = ", ".join(f"{kind} {size // count}" for kind, size in parts if size >= count)
    print(f"{workload}: {count} decisions, {log.stat().st_size // count} bytes each (payloads: {payloads})")
    print(f"  verifying took {ratio:.2f} times as long as deciding")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ["POLICY_STUDIO_HOME"] = temporary
            measure(name, Path(temporary))
