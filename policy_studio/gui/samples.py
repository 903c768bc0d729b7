"""The sample policies, which are opened as copies."""

from __future__ import annotations

import itertools
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from policy_studio.locations import resource, settings_folder


@dataclass(frozen=True, slots=True)
class Sample:
    policy: Path
    title: str


def samples() -> list[Sample]:
    found = []
    for policy in sorted(resource("samples").glob("*/*.policy")):
        first = policy.read_text(encoding="utf-8").partition("\n")[0]
        found.append(Sample(policy, first.strip("# ") if first.startswith("#") else policy.stem))
    return found


def documents_folder() -> Path:
    """Return the folder that the copies of samples go to."""
    if os.environ.get("POLICY_STUDIO_HOME"):
        return settings_folder() / "documents"
    return platformdirs.user_documents_path() / "Policy Studio"


def copy_of(sample: Sample) -> Path:
    """Return the user's own copy of a sample. An earlier one serves if it is unchanged, and is never overwritten."""
    source, name = sample.policy.parent, sample.policy.name
    original = sample.policy.read_bytes()
    for number in itertools.count(1):
        folder = documents_folder() / (source.name if number == 1 else f"{source.name} {number}")
        copy = folder / name
        if not folder.exists() or (copy.is_file() and copy.read_bytes() == original):
            break
    if not folder.exists():
        # `copytree` would carry over the read-only modes of an installed program.
        for file in filter(Path.is_file, source.rglob("*")):
            target = folder / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return folder / name
