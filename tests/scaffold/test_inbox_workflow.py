"""The last step of inbox.yml, which must start the chart's workflow: a push with GITHUB_TOKEN starts none."""

import os
import subprocess

import pytest
import yaml

from tests.api.test_inbox import build_capture
from tests.support.cli_helpers import LOG, run_successfully

pytestmark = pytest.mark.usefixtures("memlint_on_path")

# As GitHub does, this requires a token, and a workflow_dispatch trigger in the workflow's file at the given ref.
# It prints the commit that the new run would check out.
FAKE_GH = """#!/bin/sh
[ -n "$GH_TOKEN" ] && [ "$1 $2 $4" = "workflow run --ref" ] || exit 4
remote=$(git remote get-url origin) && remote=${remote#file://}
git -C "$remote" show "$5:.github/workflows/$3" | grep -q '^  workflow_dispatch:' || exit 1
echo "dispatched $3 $(git -C "$remote" rev-parse "$5")"
"""


@pytest.fixture
def remote(repo, tmp_path):
    run_successfully(repo, "init")
    repo.run_git("config", "core.hooksPath", os.devnull)
    return repo.commit_files().commit_files(build_capture()).create_clone(tmp_path / "remote.git", "--bare")


def run_job(runner, tmp_path):
    """Run the steps of inbox.yml that follow the installation, and return their output."""
    (tmp_path / "gh").write_text(FAKE_GH)
    (tmp_path / "gh").chmod(0o755)
    job = yaml.safe_load(runner.read_file(".github/workflows/inbox.yml"))["jobs"]["apply"]
    assert job["permissions"]["actions"] == "write"
    variables = {"RUNNER_TEMP": tmp_path, "GITHUB_OUTPUT": tmp_path / "output"}
    variables |= {"GITHUB_REF": "refs/heads/main", "GITHUB_REF_NAME": "main"}
    variables["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    output = ""
    for step in job["steps"][-2:]:
        command, environment = ["bash", "-ec", step["run"]], os.environ | step["env"] | variables
        result = subprocess.run(command, cwd=runner.path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        output += result.stdout
    return output


def test_chart_is_started_on_commit_that_applied_the_requests(remote, tmp_path):
    output = run_job(remote.create_clone(tmp_path / "runner"), tmp_path)
    expected_line = f"dispatched pages.yml {remote.run_git('rev-parse', 'main').stdout}"
    assert expected_line in output
    assert "Walks clear my head." in remote.run_git("show", f"main:{LOG}").stdout
    # The step's condition reads this output on a scheduled run.
    assert (tmp_path / "output").read_text() == "pushed=true\n"
    assert expected_line in run_job(remote.create_clone(tmp_path / "repeated-runner"), tmp_path)


def test_missing_chart_workflow_gives_a_warning(remote, tmp_path):
    runner = remote.create_clone(tmp_path / "runner").commit_files({".github/workflows/pages.yml": None})
    runner.run_git("push")
    output = run_job(runner, tmp_path)
    assert ("::warning title=The chart was not rebuilt" in output, "dispatched" in output) == (True, False)
