"""The tuned interpreter, whose imports are lazy from Python 3.15 on, changes no output and loses none."""

import os
import subprocess
import sys

import pytest

from tests.support.repos import TODAY


def run_python(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


@pytest.mark.parametrize(
    "arguments", [("check", "--all"), ("check", "--staged", "-v"), ("status",), ("search", "loop"), ("explain", "none")]
)
def test_process_gives_output_of_main(repo, arguments):
    repo.copy_example("rotten").commit_files().run_memlint("check")
    repo.write_files({"memory/new.md": "---\nname: new\n---\n[[nowhere]]\n"}).stage_files()
    result = run_python("-m", "memlint", "-C", repo.path, "--today", TODAY, *arguments)
    expected = repo.run_memlint(*arguments)
    assert (result.returncode, result.stdout, result.stderr) == (expected.code, expected.out, expected.err)


def test_exit_follows_threads_and_exit_handlers():
    script = """
import atexit, threading
from memlint.cli.interpreter import run_without_teardown

def run_command():
    atexit.register(print, "handler")
    threading.Timer(0.05, print, ["thread"]).start()
    return 3

run_without_teardown(run_command)
"""
    result = run_python("-c", script)
    assert (result.returncode, result.stdout) == (3, "thread\nhandler\n")
