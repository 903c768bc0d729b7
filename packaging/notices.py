"""The licences of all that is in the bundle, found from the files that were collected."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from contents import ROOT
from packaging.utils import canonicalize_name

_TEXTS = Path(__file__).with_name("licences")
_NOTES = tomllib.loads((_TEXTS / "notes.toml").read_text(encoding="utf-8"))
_LICENCE_FILE = re.compile("licen[cs]e|copying|notice|authors", re.IGNORECASE)
_OPENING = """\
Policy Studio is distributed with the software below, each part under its own
licence and with no warranty. A licence that is only named, as in MIT or
Apache-2.0, has its full text near the end."""


def third_party_notices(sources):
    """Gives the text, and whatever no licence was found for."""
    left = {Path(source).resolve() for source in sources if source and Path(source).is_file()}
    sections, unknown = {}, []
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = {Path(file.locate()).resolve() for file in package.files or ()}
        if not left.isdisjoint(files) and package.name != "policy-studio":
            sections[f"{package.name} {package.version}"] = _of_package(package, unknown)
        left -= files
    sections[f"Python {sys.version.split()[0]}"] = _of_python()
    for file in sorted(left):
        if file.is_relative_to(ROOT) or _is_pythons(file):
            continue
        if found := _of_system_library(file):
            sections.update(found)
        else:
            unknown.append(str(file))
    sections["Apache-2.0"] = _read(ROOT / "LICENSE")
    sections |= {text.stem: _read(text) for text in sorted(_TEXTS.glob("*.txt"))}
    sections["Noto Sans"] = _read(ROOT / "resources" / "fonts" / "OFL.txt")
    # Debian's notices refer to these files instead of quoting them.
    referred_to = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", "\n".join(sections.values()))
    sections |= {name: _read(Path(name)) for name in sorted(referred_to) if Path(name).is_file()}
    rule = "=" * 79
    parts = (f"{rule}\n{title}\n{rule}\n\n{text.strip()}" for title, text in sections.items())
    return "\n\n\n".join([_OPENING, *parts]) + "\n", unknown


def _read(file):
    return Path(file).read_text(encoding="utf-8", errors="replace")


def _of_package(package, unknown):
    about = package.metadata
    own = [file for file in package.files if file.parts[0].endswith(".dist-info")]
    texts = [_read(file.locate()) for file in own if _LICENCE_FILE.search(str(file))]
    note = _NOTES.get(canonicalize_name(package.name), "")
    if not (texts or note):
        unknown.append(package.name)
    addresses = [*about.get_all("Home-page", ()), *about.get_all("Project-URL", ())]
    places = [address for address in addresses if re.match("http|home|source|code|repo", address, re.IGNORECASE)]
    bills = [json.loads(_read(file.locate())) for file in own if file.name.endswith(".cyclonedx.json")]
    crates = [_of_crate(part, unknown) for bill in bills for part in bill["components"]]
    built_in = (
        "\n".join(["It is built with these Rust crates, each published with its source:", *crates]) if crates else ""
    )
    return "\n\n".join(part.strip() for part in ("\n".join(places), note, *texts, built_in) if part)


def _of_crate(crate, unknown):
    terms = " AND ".join(given.get("expression") or given["license"]["id"] for given in crate.get("licenses", ()))
    at_hand = {"Apache-2.0", *(text.stem for text in _TEXTS.glob("*.txt"))}
    if any(at_hand.isdisjoint(re.findall(r"[\w.-]+", choice)) for choice in terms.split(" AND ")):
        unknown.append(f"the crate {crate['name']} ({terms})")
    authors = re.sub(r"\s*<[^>]*>", "", crate.get("author") or "its authors")
    return f"- {crate['name']} {crate['version']}, copyright {authors}: {terms}"


def _of_python():
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    text = next(file for folder in folders if (file := Path(folder, "LICENSE.txt")).is_file())
    return f"{_NOTES['python']}\n{_read(text)}"


def _is_pythons(file):
    home = Path(sysconfig.get_path("stdlib") if sys.base_prefix == "/usr" else sys.base_prefix).resolve()
    return file.is_relative_to(home) or file.name.startswith("libpython")


def _of_system_library(file):
    """Only Debian and its kin are asked."""
    if not shutil.which("dpkg-query"):
        return None
    # A package may list a file under /lib, which is now a link to /usr/lib.
    owners = _dpkg("--search", "*" + str(file).removeprefix("/usr"))
    package = owners.partition(": ")[0]
    notice = Path("/usr/share/doc", package.partition(":")[0], "copyright")
    if not (package and notice.is_file()):
        return None
    source = _dpkg("--show", "--showformat=${source:Package} ${source:Version}", package)
    return {source: f"Shared libraries, unchanged, from the system's source package {source}.\n\n{_read(notice)}"}


def _dpkg(*arguments):
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True, check=False).stdout
