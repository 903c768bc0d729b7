"""The manual and About, under Help."""

import re

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from policy_studio import __version__
from policy_studio.gui.help import pages
from policy_studio.gui.help.viewer import Manual
from policy_studio.gui.theme.switching import theme
from policy_studio.locations import shipped
from tests.gui.user import LEFT, User


@pytest.fixture
def reader(user, write_manual):
    filler = "\n\nA line." * 100
    write_manual(
        {
            "README.md": "| [First](docs/first.md) | |\n| [Second](docs/second.md) | |\n",
            "docs/first.md": f"# First{filler}\n\nSee [the middle](second.md#the-middle).",
            "docs/second.md": f"# Second{filler}\n## The middle{filler}\n\nA needle.{filler}",
        }
    )
    user.press("F1")
    user.until(lambda: user.window.findChild(Manual))
    return User(user.qtbot, user.window.findChild(Manual))


@pytest.fixture
def write_manual(tmp_path, monkeypatch):
    def forget():
        pages.titles.cache_clear()
        pages.page.cache_clear()

    def write(files):
        (tmp_path / "docs").mkdir()
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")

    monkeypatch.setattr(pages, "shipped", tmp_path.joinpath)
    forget()
    yield write
    forget()


def click_link(text, words):
    cursor = text.document().find(words)
    cursor.setPosition(cursor.selectionStart())
    text.setTextCursor(cursor)
    scrolled = text.verticalScrollBar().value()
    QTest.mouseClick(text.viewport(), LEFT, pos=text.cursorRect().center() + QPoint(4, 0))
    return scrolled


def top_line(text):
    return text.cursorForPosition(QPoint(30, 8)).block().text()


def test_every_link_and_picture_of_every_page_leads_somewhere():
    links = [found for path in pages.titles() for found in re.findall(r'(?:href|src)="(.*?)"', pages.page(path).html)]
    assert "docs/pictures/write.png" in links and any("#" in link for link in links)
    for path, _, anchor in (link.partition("#") for link in links):
        assert shipped(path).is_file()
        assert not anchor or f'<a name="{anchor}">' in pages.page(path).html


def test_the_readme_orders_the_pages_and_nothing_leads_outside(write_manual):
    table = "| Page | Covers |\n|---|---|\n| [Z](docs/z.md) | last |\n| [A](docs/a.md) | first |\n"
    text = "# A `b`\n[web](https://example.org/x) ![chart](https://example.org/c.png) <b>x</b> [z](z.md#z)\n## A b\n"
    write_manual({"README.md": table, "docs/z.md": "# Z", "docs/a.md": text})
    assert list(pages.titles()) == ["docs/z.md", "docs/a.md", "README.md"]
    shown = pages.page("docs/a.md")
    assert 'web (https://example.org/x) chart &lt;b&gt;x&lt;/b&gt; <a href="docs/z.md#z">z</a>' in shown.html
    assert [section.place.anchor for section in shown.sections] == ["a-b", "a-b-1"]


def test_search_needs_every_word_and_puts_headings_first(write_manual):
    write_manual({"README.md": "# One\nA salt (of\n16 bytes).\n## Salt\nIt has 16 bytes.\n## Three\nNo salt."})
    assert [section.heading for section, _ in pages.search(["SALT", "16"])] == ["Salt", "One"]
    assert [section.heading for section, _ in pages.search(["(of"])] == ["One"]


def test_a_link_goes_to_its_section_and_back_returns(reader):
    assert reader.rows("Contents") == ["First", "Second", "Overview and limits"]
    text = reader.find("Page of the manual")
    scrolled = click_link(text, "the middle")
    assert scrolled > 0 and top_line(text) == "The middle"
    assert reader.find("Contents").currentItem().text(0) == "Second"
    reader.click("Back")
    assert (reader.window.place.page, text.verticalScrollBar().value()) == ("docs/first.md", scrolled)
    reader.click_row("Contents", "Second")
    assert text.verticalScrollBar().value() == 0 and text.toPlainText().startswith("Second")


def test_search_brings_the_marked_words_into_view(reader):
    reader.type("Search the manual", "Needle")
    assert reader.rows("Contents") == ["Second › The middle"]
    QTest.keyClick(reader.find("Search the manual"), Qt.Key.Key_Return)
    text = reader.find("Page of the manual")
    (marked,) = text.extraSelections()
    assert marked.cursor.selectedText() == "needle"
    assert text.viewport().rect().contains(text.cursorRect(marked.cursor))
    reader.type("Search the manual", "zzzz")
    assert reader.rows("Contents") == []


def test_the_manual_follows_the_appearance(reader):
    text = reader.find("Page of the manual")
    for appearance in ("dark", "light"):
        theme().choose(appearance)
        assert theme().colours["accent"] in text.toHtml()


def test_about_gives_the_version_and_the_licences(user):
    user.menu("About Policy Studio")
    assert "Apache License" in user.find("Licence").toPlainText()
    assert f"Policy Studio {__version__}" in [label.text() for label in user.front().findChildren(QLabel)]
    user.tab("Other software")
    assert "SIL OPEN FONT LICENSE" in user.find("Other software").toPlainText().upper()
    user.click("Close")


def test_the_manual_fits_the_screen(reader):
    room = reader.window.screen().availableSize()
    assert reader.window.size().boundedTo(room) == reader.window.size()
