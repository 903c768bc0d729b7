"""The entry of an audit pack's checker.pyz. It runs with nothing installed, so it has no click."""

from __future__ import annotations

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("This checker needs Python 3.11 or later.")

import argparse
import json
from pathlib import Path
from typing import NoReturn

from policy_studio.actions.offline.reports import Examination
from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import MALFORMED, Rejected
from policy_studio.checker.receipts.checkpoint import check_checkpoint
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.terminal import safe_line
from policy_studio.reports import pack
from policy_studio.reports.verdict import ReportVerdict


class _Parser(argparse.ArgumentParser):
    """A parser whose errors hold no control characters."""

    def error(self, message: str) -> NoReturn:
        super().error(safe_line(message))  # It may quote a file's name.


def main() -> int:
    """Check the file that the arguments name, print the verdict, and return the exit status."""
    parser = _Parser(
        description="Check an audit pack, a report or a certificate of Policy Studio.",
        epilog="Exit status: 0 valid; 1 not valid; 2 the input is unusable.",
    )
    beside = Path(sys.argv[0]).resolve().parent
    parser.add_argument("file", nargs="?", type=Path, default=beside, help="by default, the pack around this checker")
    parser.add_argument("--checkpoint", type=Path, help="a checkpoint of the log that you kept")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")
    options = parser.parse_args()
    try:
        verdict = _examine(options.file, options.checkpoint and _checkpoint(options.checkpoint))
    except (InputError, OSError) as error:
        message = f"{error.filename} cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
        if options.json:
            whole = {"severity": "error", "line": 0, "column": 0, "message": message}
            print(json.dumps({"error": message, "source": "", "problems": [whole]}, indent=2))
        parser.exit(2, f"{safe_line(message)}\n")
    if options.json:
        print(json.dumps(verdict.as_json(), indent=2))
    else:
        for line in verdict.lines():
            print(safe_line(line).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 0 if verdict.valid else 1


def _checkpoint(path: Path) -> Json:
    """Read a kept checkpoint. Raise InputError if it is not valid."""
    try:
        checkpoint: Json = load_json(path.read_bytes())
        check_checkpoint(checkpoint)
    except (Rejected, *MALFORMED) as error:
        raise InputError(f"{path} is not a valid checkpoint: {error}") from None
    return checkpoint


def _examine(path: Path, checkpoint: Json | None) -> ReportVerdict:
    if path.is_dir():
        return Examination(checkpoint).of_unzipped_pack({name: (path / name).read_bytes() for name in pack.CHECKED})
    return Examination(checkpoint).of_file(str(path), path.read_bytes())


if __name__ == "__main__":
    sys.exit(main())
