"""Where the files that ship with the program are, and where a user's own settings go."""

from __future__ import annotations

import os
from pathlib import Path


def shipped(*parts: str) -> Path:
    """Return the path of the manual, a licence or a resource.

    They lie beside the package in a checkout, and inside it in a wheel or a bundle.
    """
    package = Path(__file__).resolve().parent
    packaged = package / "_shipped"
    return (packaged if packaged.is_dir() else package.parent).joinpath(*parts)


def resource(*parts: str) -> Path:
    return shipped("resources", *parts)


def settings_folder() -> Path:
    """Return the folder of the user's settings. POLICY_STUDIO_HOME overrules the system's usual place."""
    if home := os.environ.get("POLICY_STUDIO_HOME"):
        return Path(home)
    import platformdirs

    return platformdirs.user_config_path("policy-studio", appauthor=False)
