"""The editor's help, through clicks and keys."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

BILLS = """> 😀 Wide characters move every later place.
A bill has a sum (money in USD) and a state (one of "open", "shut").
Decide whether a bill is large.
A bill is large if the bill's sum is more than $5 or its state is "open". Otherwise a bill is not large.
"""


def write(user, text=BILLS):
    user.click("New policy")
    editor = user.window.write.editor
    editor.insertPlainText(text)
    editor.setFocus()
    user.until(user.window.write.settled)
    return editor


def offered(user, keys):
    QTest.keyClicks(user.window.write.editor, keys)
    user.until(user.window.write.assistant.settled)
    return user.window.write.editor.suggestions.texts()


def put_cursor(editor, words):
    editor.setTextCursor(editor.document().find(words))


def test_suggestions_are_taken_by_tab_or_a_click_and_never_by_a_plain_enter(user):
    editor = write(user)
    assert offered(user, "A bill is large if the b") == ["bill"]
    QTest.keyClick(editor, Qt.Key.Key_Tab)
    assert offered(user, " ")[:2] == ["'s state", "'s sum"]
    QTest.keyClick(editor, Qt.Key.Key_Tab)
    assert '"shut"' in offered(user, " is ")
    choices = editor.suggestions.list
    (item,) = choices.findItems('"shut"', Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(choices.viewport(), Qt.MouseButton.LeftButton, pos=choices.visualItemRect(item).center())
    assert offered(user, " a") == ["and"]
    QTest.keyClick(editor, Qt.Key.Key_Return)
    assert editor.text() == BILLS + """A bill is large if the bill's state is "shut" a\n"""
    assert editor.suggestions.texts() == []


def test_suggestions_can_be_asked_for_chosen_by_arrows_and_closed(user):
    editor = write(user)
    user.press("Ctrl+Space")
    user.until(editor.suggestions.texts)
    second = editor.suggestions.texts()[1]
    QTest.keyClick(editor, Qt.Key.Key_Down)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    assert editor.text() == BILLS + second
    assert offered(user, " ")
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    QTest.keyClick(editor, Qt.Key.Key_Tab)
    assert not editor.hasFocus()


def test_suggestions_do_not_follow_the_cursor_to_another_place(user):
    editor = write(user, "\n" + BILLS)
    editor.go_to_line(1)
    assert offered(user, "A b")
    editor.go_to_line(4)
    QTest.keyClick(editor, Qt.Key.Key_Tab)
    assert editor.text() == "A b\n" + BILLS


def test_reads_as_follows_the_cursor(user):
    editor = write(user)
    user.tab("Reads as")
    put_cursor(editor, "more than")
    user.until(lambda: "If any of these is true:" in user.rows("Reads as"))
    assert 'the bill\'s state is "open"' in user.rows("Reads as")
    editor.go_to_line(2)
    user.until(lambda: "An input, “the sum of a bill”: money in USD." in user.rows("Reads as"))


def test_a_term_leads_to_its_definition_and_its_uses(user):
    editor = write(user)
    put_cursor(editor, "sum is")
    user.press("F12")
    user.until(lambda: editor.textCursor().blockNumber() == 1)
    assert editor.textCursor().selectedText() == "sum"
    user.press("Shift+F12")
    assert [text[:7] for text in user.rows("Uses")] == ["Line 2:", "Line 4:"]
    user.click_row("Uses", "Line 4")
    assert (editor.textCursor().blockNumber(), editor.textCursor().selectedText()) == (3, "sum")
    user.tab("Vocabulary")
    user.click_row("Vocabulary", "is large")
    user.until(lambda: editor.textCursor().selectedText() == "large")
    assert editor.textCursor().blockNumber() == 3
    put_cursor(editor, "more than")
    user.press("F12")
    user.sees("Message", "Put the cursor on one of the policy's terms")


def test_renaming_is_one_edit_or_is_refused(user):
    editor = write(user)
    put_cursor(editor, "sum is")
    user.click("Rename the term under the cursor")
    user.type("New name", "state\n")
    user.sees("Message", "cannot become")
    user.press("Ctrl+F2")
    user.type("New name", "amount\n")
    user.sees("Message", "means the same")
    assert user.window.workspace.text == BILLS.replace("a sum", "an amount").replace("sum", "amount")
    user.click("Undo")
    assert user.window.workspace.text == BILLS


def test_pasted_cells_become_a_table_and_undo_gives_them_back(user):
    editor, cells = write(user), "State\tFee\r\nopen\t$1\r\nshut\t$2\r\n"
    QApplication.clipboard().setText(cells)
    user.press("Ctrl+V")
    QApplication.clipboard().clear()
    user.until(lambda: '| "shut" | $2  |' in editor.text())
    user.sees("Problems in the policy", "1 warning")
    user.click("Undo")
    assert editor.text() == BILLS + cells.replace("\r", "")


def test_an_added_sentence_leaves_a_rule_its_citation(user):
    rule, following = (
        "> Section 2\nA bill is tiny if\nits sum is $0.",
        "\n> Section 3\nA bill is large if its sum is $1.",
    )
    editor = write(user, BILLS + rule + following)
    user.click("Quick fix")
    user.sees("Quick fix", "Otherwise")
    user.click("Quick fix")
    assert editor.text() == f"{BILLS}{rule}\nOtherwise a bill is not tiny.\nDecide whether a bill is tiny.{following}"
    user.sees("Problems in the policy", "No problems")


def test_a_rule_is_marked_until_an_example_exercises_it(user):
    editor = write(
        user,
        BILLS.replace(" Otherwise a bill is not large.", "")
        + "A bill is not large if its sum is $0.\n## Example\nB9's sum is $9.\nExpect that B9 is large.",
    )
    user.until(lambda: list(editor.margin_marks()) == [5])
    editor.go_to_line(5)
    user.press("Ctrl+E")
    user.until(lambda: editor.textCursor().hasSelection())
    QTest.keyClicks(editor, "nothing due")
    assert "\n\n## Example: nothing due\n" in editor.text()
    user.until(lambda: user.window.write.tabs.tabText(1) == "Examples (2 passed)")
    assert editor.margin_marks() == {}


def test_an_everyday_sentence_is_written_out_in_full(user):
    editor = write(user, BILLS + "Open bills over $9 are large.")
    user.tab("Reads as")
    user.until(lambda: "“over $9” is about the bill's sum." in user.rows("Reads as"))
    user.click("Write it out in full")
    assert (
        editor.text() == BILLS + "A bill is large if the bill's state is \"open\" and the bill's sum is more than $9."
    )


def test_one_of_several_fixes_is_chosen_from_the_list(user):
    editor = write(user, BILLS + "A bill is large if the price is over $9 and its staet is shut.")
    nearest = "Change to “A bill is large if the sum is over $9 and its state is shut.”"
    user.until(lambda: nearest in user.rows("Problems"))
    user.sees("Problems in the policy", "2 errors")
    user.click_row("Problems", nearest)
    user.click("Quick fix")
    assert editor.text() == BILLS + "A bill is large if the sum is over $9 and its state is shut."
