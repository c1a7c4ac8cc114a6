"""Terminals, shells and locales other than the usual ones."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from memlint.cli.main import main
from memlint.storage import atomic
from tests.support.repos import run_memlint

NOTES = {"CLAUDE.md": "[있음](memory/메모.md#제목) and [없음](memory/없음.md)\n", "memory/메모.md": "# 제목\n"}


def test_file_names_are_utf8_in_any_locale(repo):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "memlint", "check", "--format", "json", "-C", repo.commit_files(NOTES).path]
    [found] = json.loads(subprocess.run(command, env=ascii_only, capture_output=True).stdout)["findings"]
    assert found["message"] == "memory/없음.md does not exist."


def test_output_has_plain_line_ends_where_the_system_has_others():
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), newline="\r\n")) as out:
        assert main(["rules"]) == 0
    assert (b"\n" in out.buffer.getvalue(), b"\r" in out.buffer.getvalue()) == (True, False)


def test_a_write_outlasts_a_reader_that_blocks_it_as_on_windows(repo, monkeypatch):
    repo.commit_files({"memory/capture-log.md": "# Captures\n"})
    monkeypatch.setattr(atomic, "_RETRY_DELAYS_SECONDS", (0, 0))
    refusals = [PermissionError(13, "Access is denied"), *[mock.DEFAULT] * 9]
    with mock.patch("os.replace", wraps=os.replace, side_effect=refusals):
        assert repo.run_memlint("capture", "bias", "I skip backups.").code == 0
    assert "I skip backups." in repo.read_file("memory/capture-log.md")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"), [("cap", "capture"), ("check --sta", "--staged"), ("check --format s", "sarif")]
)
def test_bash_completes(typed, offered):
    script = run_memlint("--completion", "bash").out
    ask = f'COMP_WORDS=(memlint {typed}); COMP_CWORD={len(typed.split())}; _shtab_memlint; echo "${{COMPREPLY[@]}}"'
    run = subprocess.run(["bash"], input=f"{script}\n{ask}\n", capture_output=True, text=True)
    assert run.stdout.split() == [offered]


@pytest.mark.parametrize(
    ("terminal", "long", "shown"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_progress_shows_only_for_long_work_on_a_terminal(repo, terminal, long, shown):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    reader, writer = pty.openpty() if terminal else os.pipe()
    if terminal:
        termios.tcsetwinsize(writer, (24, 80))
    offset = -1 if long else 1e9
    start = f"import memlint.util.progress as p, memlint.cli.main as c; p._SHOW_AFTER_TIME += {offset}; c.main()"
    # CLAUDE.md is loaded alone, to resolve its imports, so the bar reaches 50% on the first of two notes.
    repo.write_files(NOTES | {"memory/b.md": "# B\n"})
    command = [sys.executable, "-c", start, "check", "-C", repo.path]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=writer, text=True)
    os.write(writer, b".")
    seen = os.read(reader, 2**16)
    os.close(reader), os.close(writer)
    assert (b"Reading:" in seen and b"50%" in seen) == shown
    assert run.stdout.endswith(": 1 error.\n")
