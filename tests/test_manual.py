"""The manual's examples run, its links lead somewhere, and the source files that it names exist."""

import re
import shlex
from pathlib import Path

import pytest

import policy_studio
from policy_studio import Policy
from policy_studio.actions.test import run_examples
from policy_studio.logic import limits
from tests.support import command

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(language, pages=PAGES):
    found = (
        (page, re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)) for page in pages
    )
    return [pytest.param(text, id=f"{name_of(page)}-{at}") for page, texts in found for at, text in enumerate(texts, 1)]


@pytest.mark.parametrize("text", blocks("policy"))
def test_policy(text):
    report = run_examples(Policy.from_text(text))
    assert report.passed and [result for result in report.results if not result.passed] == []


@pytest.mark.parametrize("text", blocks("python", [ROOT / "docs" / "reference" / "commands.md"]))
def test_python(text):
    assert "assert" in text
    exec(text, {})


def test_the_auditors_commands_run_on_the_demo(tmp_path, monkeypatch):
    assert command("demo", "--no-window", "--out", tmp_path / "demo").status == 0
    monkeypatch.chdir(tmp_path / "demo")
    [block] = blocks("console", [ROOT / "docs" / "guide" / "auditing.md"])
    for line in block.values[0].splitlines():
        assert command(*shlex.split(line)[1:]).status == 0, line


def test_the_public_names_are_those_that_the_manual_gives():
    table = (ROOT / "docs" / "reference" / "commands.md").read_text(encoding="utf-8").partition("| Name | Is |")[2]
    assert set(re.findall(r"^\| `(\w+)", table, re.MULTILINE)) == set(policy_studio.__all__)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=name_of)
def test_the_source_that_a_page_names_exists(page):
    """A path starts from the root, the package or the benchmarks. The changelog may name what has since gone."""
    text = page.read_text(encoding="utf-8")
    bases = [ROOT, ROOT / "policy_studio", ROOT / "tests" / "benchmarks"]
    packages = [module.parent.name for module in ROOT.glob("policy_studio/*/__init__.py")]
    folders = "|".join([*packages, "policy_studio", "tests", "docs", "packaging", "resources", r"\.ci"])
    paths = re.findall(r"[\w./*-]+\.(?:py|lark|sh|toml)\b", text)
    paths += re.findall(rf"`((?:{folders})/[\w./*-]*)`", text)
    paths += [f"{module.replace('.', '/')}.py" for module in re.findall(r"python -m (\w+\.[\w.]+)", text)]
    assert [path for path in paths if not any(list(base.glob(path)) for base in bases)] == []


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| \[[^]]+\]\((docs/.*?)\)", readme, re.MULTILINE)
    assert sorted(listed) == sorted(map(name_of, (ROOT / "docs").rglob("*.md")))
    shown = {name for page in PAGES for name in re.findall(r"pictures/(.*?)\)", page.read_text(encoding="utf-8"))}
    assert shown == {picture.name for picture in (ROOT / "docs" / "pictures").iterdir()}


def test_the_stated_limits_are_the_real_ones():
    stated = (ROOT / "docs" / "reference" / "language.md").read_text(encoding="utf-8").partition("## Limits\n")[2]
    figures = {
        name: value
        for name, value in vars(limits).items()
        if name.isupper() and not re.match("FILE|WORK_PER_[^F]", name)
    }
    assert [name for name, value in figures.items() if not re.search(rf"(?<![\d,]){value:,}(?![\d,]\d)", stated)] == []
