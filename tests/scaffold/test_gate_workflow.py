"""The workflows that users get: linted, and run in a fresh clone."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.gate_fixtures import AGENT, PROMOTED, build_capture
from tests.support.repos import PROJECT

FOLDER = PROJECT / "memlint" / "templates" / "workflows"
ACTIONLINT = shutil.which("actionlint", path=f"{PROJECT}/.venv/actionlint/bin{os.pathsep}{os.environ['PATH']}")


@pytest.mark.skipif(not ACTIONLINT, reason="needs actionlint: run make actionlint")
@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir()))
def test_workflows_pass_actionlint(name):
    result = subprocess.run([ACTIONLINT, FOLDER / name], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def run_workflow(clone, event, before=""):
    """Run the step that the event selects, in the runner's shell."""
    steps = yaml.safe_load((FOLDER / "memlint.yml").read_text())["jobs"]["check"]["steps"]
    [step] = [step for step in steps if f"== '{event}'" in step.get("if", "")]
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "SINCE": before, "GITHUB_STEP_SUMMARY": str(clone.path.parent / "summary.md")}
    return subprocess.run(["bash", "-e", "-c", step["run"]], cwd=clone.path, env=env, capture_output=True, text=True)


def test_push_passes_among_old_debt_and_the_schedule_does_not(gated_repo, tmp_path):
    before = (
        gated_repo.commit_files({"memory/open-loops.md": "- [ ] Pay, due 2020-01-01\n"})
        .run_git("rev-parse", "HEAD")
        .stdout
    )
    clone = gated_repo.commit_files(build_capture(), author=AGENT).create_clone(tmp_path / "clone")
    assert run_workflow(clone, "push", before.strip()).returncode == 0
    assert "Who checks the backups?" in (tmp_path / "summary.md").read_text()
    scheduled = run_workflow(clone, "schedule")
    assert (scheduled.returncode, "title=deadman-overdue" in scheduled.stdout) == (1, True)


@pytest.mark.parametrize("before", ["base", "0" * 40, "1" * 40], ids=["usual", "first", "forced"])
def test_push_fails_on_unapproved_canon(gated_repo, tmp_path, before):
    pushed = run_workflow(
        gated_repo.commit_files(PROMOTED, author=AGENT).create_clone(tmp_path / "clone"), "push", before
    )
    assert (pushed.returncode, "title=canon-unapproved" in pushed.stdout) == (1, True)


@pytest.mark.parametrize(("api_answer", "expected"), [("true", "person"), ("false", "nobody")])
def test_workflow_exports_merger(tmp_path, api_answer, expected):
    steps = yaml.safe_load((FOLDER / "memlint.yml").read_text())["jobs"]["check"]["steps"]
    [step] = [step for step in steps if "MERGER" in step.get("env", {})]
    fake_gh = tmp_path / "gh"
    fake_gh.write_text(f"#!/bin/sh\necho {api_answer}\n")
    fake_gh.chmod(0o755)
    search_path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": search_path, "MERGER": "person", "GITHUB_ENV": str(tmp_path / "env")}
    subprocess.run(["bash", "-e", "-c", step["run"]], env=environment, check=True)
    assert (tmp_path / "env").read_text() == f"MEMLINT_MERGED_BY={expected}\n"
