"""Fixtures that tests of several packages share."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from memlint.model.records import FileClassification
from memlint.parsing.document import parse_document
from tests.support.cli_helpers import initialize_repo
from tests.support.fake_remote import FakeRemote
from tests.support.gate_fixtures import EARLIER, MEMORY
from tests.support.repos import PROJECT, TODAY, Repo


@pytest.fixture(scope="session")
def gated_template(tmp_path_factory, isolated_home):
    repo = Repo(tmp_path_factory.mktemp("original")).commit_files(MEMORY, day=EARLIER)
    repo.run_git("tag", "base")
    return repo


@pytest.fixture
def gated_repo(gated_template, tmp_path):
    """The small memory on main, at the tag `base`."""
    return Repo(shutil.copytree(gated_template.path, tmp_path / "memory"), git=False)


@pytest.fixture(scope="session")
def launcher_directory(tmp_path_factory):
    """A directory with a `memlint` executable for git hooks. `TEST_DAY` sets its date."""
    executable = tmp_path_factory.mktemp("bin") / "memlint"
    # It starts hundreds of times, and compiling memlint anew would take most of each.
    python = f"PYTHONDONTWRITEBYTECODE= PYTHONPATH={shlex.quote(str(PROJECT))} exec {shlex.quote(sys.executable)}"
    executable.write_text(f'#!/bin/sh\n{python} -m memlint --today "${{TEST_DAY:-{TODAY}}}" "$@"\n')
    executable.chmod(0o755)
    return executable.parent


@pytest.fixture
def memlint_on_path(launcher_directory, monkeypatch):
    monkeypatch.setenv("PATH", f"{launcher_directory}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def initialized_template(tmp_path_factory, isolated_home):
    repo = initialize_repo(Repo(tmp_path_factory.mktemp("model")), "loop", "chart", "gardener")
    # Commit hooks are slow. A test that needs them reinstalls them with the session-start hook.
    shutil.rmtree(repo.path / ".git/hooks")
    return repo.commit_files()


@pytest.fixture
def initialized_repo(initialized_template, tmp_path):
    """A repo that init set up with all three layouts."""
    return Repo(shutil.copytree(initialized_template.path, tmp_path / "home"), git=False)


@pytest.fixture
def home_directory(tmp_path, isolated_home, monkeypatch):
    """A HOME for one test, so that the only transcripts are those that the test writes."""
    directory = tmp_path / "home"
    directory.mkdir()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(isolated_home / ".gitconfig"))
    monkeypatch.setenv("HOME", str(directory))
    for name in ("XDG_DATA_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    return directory


@pytest.fixture
def fake_remote(repo, tmp_path, monkeypatch):
    executable = tmp_path / "bin" / "gh"
    executable.parent.mkdir()
    script = Path(__file__).with_name("fake_gh.py")
    executable.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", str(script)])} "$@"\n')
    executable.chmod(0o755)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(executable.parent), os.path.dirname(sys.executable), os.environ["PATH"]])
    )
    return FakeRemote(repo, monkeypatch)


@pytest.fixture
def plain_directory(tmp_path):
    """A directory outside git, for tests that need no history."""
    return Repo(tmp_path / "folder", git=False)


@pytest.fixture
def parse_text():
    """A function that parses `text` as a document with `role`."""
    return lambda text, role="note": parse_document("memory/note.md", FileClassification(role, "notes"), text.encode())
