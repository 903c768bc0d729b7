from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QHeaderView, QLabel, QLineEdit

from policy_studio.gui.theme.colours import DARK, LIGHT
from policy_studio.gui.theme.switching import theme

RULES = "If someone is blue then they are kind.\nBob is blue."


def write(user, text):
    user.click("New policy")
    user.window.write.editor.insertPlainText(text)
    user.until(user.window.write.settled)
    return user.window.write.editor


def coloured(editor, line):
    """By colour, the stretches of a line."""
    block, found = editor.document().findBlockByNumber(line - 1), {}
    units = block.text().encode("utf-16-le")
    for part in block.layout().formats():
        words = units[2 * part.start : 2 * (part.start + part.length)].decode("utf-16-le")
        found.setdefault(part.format.foreground().color().name(), []).append(words)
    return found


def test_an_answer_is_withdrawn_at_the_first_key_and_comes_back_for_the_new_text(user):
    editor = write(user, RULES)
    user.ask("Is Bob kind?", "True")
    user.type("Policy text", " Bob is not", replace=False)
    assert user.find("Answer").text() == "Out of date"
    assert not user.find("Record").isEnabled()
    assert not editor.proof_lines
    user.sees("Problems in the policy", "error")
    assert user.find("Answer").text() == "Out of date"
    user.type("Policy text", " kind.", replace=False)
    user.sees("Answer", "Conflict")


def test_an_answer_that_arrives_for_an_older_text_or_question_is_never_shown(user):
    write(user, RULES)
    view, shown = user.window.write.questions.view, []
    user.window.write.questions.proof_changed.connect(
        lambda: shown.append(user.window.write.questions.view.verdict.text())
    )
    user.type("Question", "Is Bob kind?")
    user.click("Ask")
    user.window.write.editor.load(RULES.replace("Bob is blue", "Bob is red"))
    user.sees("Answer", "Unknown")
    assert "True" not in shown
    user.type("Question", "Is Bob red?")
    assert view.checked is None
    assert not user.find("Record").isEnabled()


def test_a_data_file_that_changes_on_disk_changes_the_answer(user, tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Ann is blue.")
    write(user, RULES)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(facts)])
    buttons, keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, buttons, keys))
    assert user.rows("Attached data") == ["facts.txt"]
    user.ask("Is Ann kind?", "True")
    facts.write_text("Ann is not kind.")
    user.sees("Answer", "False")


def test_bad_questions_dates_and_policies_get_a_message(user):
    write(user, RULES)
    for name, text, expected in (
        ("Question", "Bob is kind. Bob is blue.", "one question"),
        ("Question", " ", "Type a question"),
    ):
        user.type(name, text)
        user.click("Ask")
        user.until(lambda expected=expected: expected in user.rows("Why there is no answer")[0])
    user.type("Question", "Is Bob kind?")
    for name, text, expected in (("As-of date", "soon", "as-of"), ("Policy text", "Bob blue", "Line 1")):
        user.type(name, text)
        user.click("Ask")
        user.until(lambda expected=expected: expected in user.rows("Why there is no answer")[0])


def test_colours_underlines_and_fixes_land_on_their_words_after_wide_characters(user):
    editor = write(user, '> 😀😀 note\n"𠮷𠮷" is blue. [Kind] If someone is blue then they are kind')
    assert coloured(editor, 2)[LIGHT["clash"]] == ["[Kind]"]
    assert [selection.cursor.selectedText() for selection in editor.extraSelections()] == ["kind"]
    user.press("Ctrl+.")
    assert editor.text().endswith("they are kind.")
    user.press("Ctrl+Z")
    assert editor.text().endswith("they are kind")


def test_colours_stay_on_their_words_while_typing_and_an_old_fix_is_not_applied(user):
    editor = write(user, "[Kind] If someone is blue then they are kind")
    user.press("Ctrl+Home")
    user.type("Policy text", "Bob is blue. ", replace=False)
    assert coloured(editor, 1)[LIGHT["clash"]] == ["[Kind]"]
    text = editor.text()
    user.window.write.problems._apply()
    assert editor.text() == text


def test_text_from_word_keeps_its_spaces_and_every_break_gets_a_line(user):
    editor = write(user, "")
    QApplication.clipboard().setText("Bob\u00a0is blue.\x0bAnn is blue.\r\nTom is\u2028")
    user.press("Ctrl+V")
    QApplication.clipboard().clear()
    QTest.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert user.window.workspace.text == "Bob\u00a0is blue.\nAnn is blue.\nTom is\n\n"
    assert editor.blockCount() == 5


def test_find_and_replace_is_one_edit(user):
    editor = write(user, RULES)
    user.press("Ctrl+F")
    user.type("Find", "blue")
    assert editor.textCursor().selectedText() == "blue"
    user.click("Find next")
    assert "2 of 2" in [label.text() for label in user.window.write.find_bar.findChildren(QLabel)]
    user.type("Replace with", "blue and blue")
    user.click("Replace all")
    assert user.window.workspace.text == RULES.replace("blue", "blue and blue")
    editor.undo()
    assert user.window.workspace.text == RULES


def test_the_outline_the_proof_and_the_examples_lead_to_their_lines(user, expenses):
    user.open(expenses)
    editor, lines = user.window.write.editor, expenses.read_text().split("\n")
    user.click_row("Outline", "[Hold]")
    assert editor.textCursor().block().text().startswith("[Hold]")
    user.click_row("Questions to try", "Is C2 payable?")
    user.sees("Answer", "False")
    user.click_row("Proof", "C2 is not approved.")
    assert editor.extraSelections()[0].cursor.selectedText().startswith("[3.3]")
    marked = [lines[line - 1] for line in editor.proof_lines]
    assert "- the claim is documented" in marked
    assert not any(line.startswith("[Hold]") for line in marked)
    assert "nobody approves their own claim" in user.window.write.questions.view.source.text()

    editor.load("\n".join(lines).replace("The meal limit is $75.", "The meal limit is $76."))
    user.tab("Examples")
    user.until(lambda: "failed" in user.window.write.tabs.tabText(1))
    user.click_row("Examples", "the excess of C1 is $15")
    assert editor.textCursor().block().text() == "Expect that the excess of C1 is $15."


def test_users_text_is_never_markup_and_every_control_has_a_name(user):
    write(user, '# <h1>Big</h1>\n"<b>Bob</b>" is blue.')
    user.ask('Is "<b>Bob</b>" blue?', "True")
    assert user.rows("Proof") == ['"<b>Bob</b>" is blue.']
    assert "&lt;h1&gt;Big" in user.find("Outline").topLevelItem(0).toolTip(0)
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    controls = [w for kind in (QAbstractButton, QLineEdit, QAbstractItemView) for w in user.window.findChildren(kind)]
    reachable = [w for w in controls if w.focusPolicy() & Qt.FocusPolicy.TabFocus and not isinstance(w, QHeaderView)]
    assert [w for w in reachable if not w.accessibleName() and not w.objectName().startswith(("qt_", "Scroll"))] == []


def test_the_colours_follow_the_system_unless_one_set_is_chosen(user):
    editor = write(user, "[Kind] " + RULES)
    revision = user.window.workspace.revision
    QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert QApplication.palette().window().color().name() == DARK["window"]
    assert coloured(editor, 1)[DARK["clash"]] == ["[Kind]"]
    theme().choose("light")
    QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert QApplication.palette().window().color().name() == LIGHT["window"]
    assert user.window.workspace.revision == revision
