"""Real git repos for tests, and memlint run on them through its command line."""

import contextlib
import io
import json
import os
import random
import shutil
import string
import subprocess
from pathlib import Path
from typing import NamedTuple

from memlint.cli.main import main

PROJECT = Path(__file__).parents[2]
TODAY = "2027-01-04"


class CommandResult(NamedTuple):
    code: int
    out: str
    err: str


def run_memlint(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    return CommandResult(code, out.getvalue(), err.getvalue())


def build_token(prefix="ghp_", length=36, seed=1):
    """Return a fake token. It is generated at run time, so that no source file looks like a secret."""
    return prefix + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


class Repo:
    def __init__(self, path, git=True):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        if git:
            self.run_git("init", "--quiet")

    def run_git(self, *arguments, day=None, check=True, env=None):
        dates = {f"GIT_{identity}_DATE": f"{day}T12:00:00Z" for identity in ("AUTHOR", "COMMITTER")} if day else {}
        environment = os.environ | dates | (env or {})
        result = subprocess.run(["git", *arguments], cwd=self.path, env=environment, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def write_files(self, files):
        """Write `files`, which maps paths to text or bytes. None deletes a file; a dict or list is written as JSON."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict | list):
                content = json.dumps(content, indent=2) + "\n"
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read_file(self, name):
        return (self.path / name).read_bytes().decode()

    def stage_files(self, files=None):
        self.write_files(files or {}).run_git("add", "--all")
        return self

    def commit_files(self, files=None, day=TODAY, message="Change the memory", author=None):
        author_arguments = ["--author", author] if author else []
        self.stage_files(files).run_git("commit", "--quiet", "--allow-empty", "-m", message, *author_arguments, day=day)
        return self

    def copy_example(self, name="healthy"):
        shutil.copytree(PROJECT / "examples" / name, self.path, dirs_exist_ok=True)
        return self

    def create_clone(self, path, *options):
        self.run_git("clone", "--quiet", *options, self.path.as_uri(), str(path))
        return Repo(path, git=False)

    def run_memlint(self, *arguments, today=TODAY):
        return run_memlint(*arguments, "-C", self.path, "--today", today)

    def get_findings(self, *arguments, today=TODAY, hints=False):
        """Return the JSON findings of `check`. Those of severity info are included only with `hints`."""
        run = self.run_memlint("check", "--format", "json", *arguments, today=today)
        assert run.code in (0, 1), run.err
        return [finding for finding in json.loads(run.out)["findings"] if hints or finding["severity"] != "info"]

    def get_locations(self, *arguments, **options):
        """Return each finding as "rule path:line"."""
        return [
            f"{finding['rule']} {finding['path']}:{finding['line']}"
            for finding in self.get_findings(*arguments, **options)
        ]


def create_source_repo(path):
    """Create an installable repository at `path` from the work tree's sources, tagged v0."""
    for name in ("memlint", "site_plugin", "schemas", "docs/rules"):
        shutil.copytree(PROJECT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, path)
    Repo(path).commit_files().run_git("tag", "v0")
    return path
