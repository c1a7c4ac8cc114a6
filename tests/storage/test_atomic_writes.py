"""Many writers at once, kills and full disks."""

import errno
import json
import os
import subprocess
import sys

import pytest

from tests.support.cli_helpers import DAILY, JOURNAL, LOG, list_findings, list_items, read_all_files, run_successfully

pytestmark = pytest.mark.usefixtures("memlint_on_path")

# Dies with no clean-up at the numbered step of writing.
KILLER = """
import itertools, os, sys
from memlint.cli.main import main
steps = itertools.count(1)
def create_fatal_wrapper(real):
    return lambda *given: os._exit(9) if next(steps) == int(sys.argv[1]) else real(*given)
os.fsync, os.replace, os.unlink = map(create_fatal_wrapper, (os.fsync, os.replace, os.unlink))
main(sys.argv[2:])
"""


def test_thirty_writers_at_once_lose_nothing(initialized_repo):
    kinds = ["capture bias", "journal User", "log snacks", "capture shift", "loop open"]
    commands = [["memlint", *kinds[number % 5].split(), f"16:00 n{number}."] for number in range(30)]
    writers = [subprocess.Popen(command, cwd=initialized_repo.path, stdout=subprocess.DEVNULL) for command in commands]
    assert [writer.wait() for writer in writers] == [0] * 30
    assert (initialized_repo.read_file(LOG).count("16:00 n"), initialized_repo.read_file(JOURNAL).count("16:00 n")) == (
        12,
        12,
    )
    assert (
        len(json.loads(initialized_repo.read_file(DAILY))["log"]["snacks"])
        == len({item["id"] for item in list_items(initialized_repo)})
        == 6
    )
    assert list_findings(initialized_repo) == []


def test_dual_write_that_is_killed_is_whole_after_the_next_command(initialized_repo):
    run_successfully(initialized_repo, "log", "snacks", "15:00 a pear")
    for step in range(1, 20):
        arguments = [str(step), "log", "snacks", "16:00 a fig", "-C", initialized_repo.path, "--today", "2027-01-04"]
        killed = subprocess.run([sys.executable, "-c", KILLER, *arguments], capture_output=True).returncode == 9
        assert initialized_repo.get_findings() == []
        assert initialized_repo.read_file(DAILY).count("a fig") == initialized_repo.read_file(JOURNAL).count("a fig")
        assert not list(initialized_repo.path.rglob(".memlint-staging"))
        if not killed:
            break
    assert 6 < step < 19


@pytest.mark.parametrize("command", ["log snacks", "capture bias", "journal User", "loop open", "card"])
@pytest.mark.parametrize("stays_full", [False, True])
def test_full_disk_changes_all_files_or_none(initialized_repo, monkeypatch, command, stays_full):
    run_successfully(initialized_repo, "log", "snacks", "15:00 a pear")
    for step in range(3):
        before, calls = read_all_files(initialized_repo), []

        def fail_fsync(_, step=step, calls=calls):
            calls.append(1)
            if len(calls) == step + 1 or (stays_full and len(calls) > step):
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail_fsync)
            run = initialized_repo.run_memlint(*command.split(), f"16:00 fig {step}")
        assert (run.code, "No space left" in run.err) == ((2, True) if len(calls) > step else (0, False))
        assert list_findings(initialized_repo) == []
        changed = [data for path, data in read_all_files(initialized_repo).items() if data != before.get(path)]
        assert all(b"fig %d" % step in data for data in changed)
        assert bool(changed) == (run.code == 0)


def test_capture_works_with_read_only_git_directory(initialized_repo, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith(".git"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    run_successfully(initialized_repo, "capture", "bias", "Sandboxed.")
    assert "Sandboxed." in initialized_repo.read_file(LOG)
    assert list(tmp_path.glob("memlint-*/write.lock"))
