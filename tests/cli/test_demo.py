"""`demo` runs the main job, with or without a window, and harms nothing that it finds."""

import shutil
import sys

import pytest

from policy_studio.cli import demo
from tests.support import command


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """One run's result, for the tests that are only about what follows it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.getbasetemp() / "settings"))
        return demo.demonstrate(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def on_linux(finished, monkeypatch):
    monkeypatch.setattr(demo, "demonstrate", lambda folder: finished)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_decides_verifies_and_reports(finished):
    assert finished.problems == ()
    assert finished.replayed == finished.decisions == sum(finished.answers.values())
    assert {"True", "False", "Unknown"} <= {shown.kind for shown in finished.examples}
    assert {path.suffix for path in finished.reports} == {".pdf", ".json"}
    assert command("verify", next(iter(finished.reports))).status == 0


def test_a_second_run_keeps_changes_and_adds_to_the_log(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(finished.policy.parent, tmp_path / "policy-studio-demo")
    with (policy := folder / finished.policy.name).open("a", encoding="utf-8") as file:
        file.write("\n> My own note.\n")
    before = contents(tmp_path)
    del before[folder / "decisions.db"]
    again = command("demo", "--no-window")
    assert (again.status, f"{policy.name} differs from the sample" in again.out) == (0, True)
    assert before.items() < contents(tmp_path).items()
    assert command("replay", folder / "decisions.db", "--json").json["replayed"] == 2 * finished.decisions


@pytest.mark.parametrize("name", ["decisions.db", "expenses.policy"])
def test_a_broken_file_is_left_alone_and_a_fresh_copy_used(tmp_path, name):
    (tmp_path / name).write_text("Half a thought", encoding="utf-8")
    done = command("demo", "--out", tmp_path, "--no-window")
    assert (done.status, str(tmp_path / "fresh-copy") in done.out) == (0, True)
    assert (tmp_path / name).read_text(encoding="utf-8") == "Half a thought"


def test_a_log_that_was_signed_on_another_computer_is_left_alone(finished, tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_STUDIO_HOME", str(tmp_path / "keys"))
    folder = shutil.copytree(finished.policy.parent, tmp_path / "demo")
    done = command("demo", "--out", folder, "--no-window")
    assert (done.status, str(folder / "fresh-copy") in done.out) == (0, True)


def test_somebody_elses_data_gets_none_of_the_samples_tables(tmp_path):
    (tmp_path / "data").mkdir()
    assert command("demo", "--out", tmp_path, "--no-window").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "fresh-copy"]
    assert not list((tmp_path / "data").iterdir())


def test_a_file_in_the_folders_place_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    done = command("demo", "--out", tmp_path / "taken")
    assert (done.status, "cannot be made" in done.err) == (2, True)


def test_with_json_it_prints_one_object_and_opens_no_window(on_linux, finished, monkeypatch):
    monkeypatch.setenv("DISPLAY", "for the test")
    printed = command("demo", "--json").json
    assert (printed["log"], printed["decisions"], printed["problems"]) == (str(finished.log), finished.decisions, [])


def test_without_a_display_it_still_succeeds(on_linux):
    done = command("demo")
    assert (done.status, "There is no display" in done.out) == (0, True)


@pytest.mark.parametrize("variable", ["DISPLAY", "WAYLAND_DISPLAY"])
def test_with_a_display_it_opens_the_window(on_linux, finished, monkeypatch, variable):
    monkeypatch.setenv(variable, "for the test")
    opened = []
    assert command("demo", open_window=lambda *paths: opened.append(paths) or 0).status == 0
    assert opened == [(finished.policy, finished.log)]
    assert command("demo", "--no-window").status == 0


def _no_qt(*paths):
    raise ImportError("libEGL.so.1: cannot open shared object file")


@pytest.mark.parametrize("open_window", [_no_qt, lambda *paths: 2])
def test_a_window_that_cannot_start_gives_a_hint(on_linux, monkeypatch, open_window):
    monkeypatch.setenv("DISPLAY", "for the test")
    done = command("demo", open_window=open_window)
    assert (done.status, "The window could not start" in done.out) == (0, True)
