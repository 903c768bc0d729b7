"""Name the files of an audit pack, and read them without running any."""

from __future__ import annotations

import io
import zipfile
import zlib
from typing import Final

from policy_studio.checker.kernel.errors import MALFORMED, Rejected, require
from policy_studio.logic.limits import FILE_BYTES

JSON_REPORT: Final = "report.json"
PDF_REPORT: Final = "report.pdf"
CHECKPOINT: Final = "checkpoint.json"
CHECKER: Final = "checker.pyz"
INSTRUCTIONS: Final = "README.txt"
CHECKED: Final = (JSON_REPORT, PDF_REPORT, CHECKPOINT)


def unpacked(data: bytes) -> dict[str, bytes]:
    """Return the contents of the files that are checked. Raise Rejected if the pack is damaged or has others."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            require(len(set(names)) == len(names), "The pack holds two files of the same name.")
            for name in CHECKED:
                require(name in names, f"The pack lacks {name}.")
                require(archive.getinfo(name).file_size <= FILE_BYTES, f"The pack's {name} is too large to check.")
            strays = sorted(set(names) - {*CHECKED, CHECKER, INSTRUCTIONS})
            require(not strays, f"The pack holds what no exported pack does: {', '.join(strays[:5])}.")
            return {name: archive.read(name) for name in CHECKED}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, *MALFORMED) as error:
        raise Rejected(f"The zip file is damaged ({str(error)[:200]}).") from None
