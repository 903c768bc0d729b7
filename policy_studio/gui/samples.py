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
    if os.environ.get("POLICY_STUDIO_HOME"):
        return settings_folder() / "documents"
    return platformdirs.user_documents_path() / "Policy Studio"


def copy_of(sample: Sample) -> Path:
    """An earlier copy serves if its policy is unchanged. One that was edited is never overwritten."""
    source, name = sample.policy.parent, sample.policy.name
    folders = (documents_folder() / f"{source.name}{f' {n}' * (n > 1)}" for n in itertools.count(1))
    original = sample.policy.read_bytes()
    folder = next(
        f for f in folders if not f.exists() or ((f / name).is_file() and (f / name).read_bytes() == original)
    )
    if not folder.exists():
        # Not `copytree`, which would carry over the read-only modes of an installed program.
        for file in filter(Path.is_file, source.rglob("*")):
            target = folder / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return folder / name
