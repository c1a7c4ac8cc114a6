"""The deploy job's shell steps, against a fake of GitHub that skips a second deployment of one commit."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.repos import PROJECT

WORKFLOW = yaml.safe_load((PROJECT / "memlint/templates/workflows/pages.yml").read_text())
FAKE_PAGES = Path(__file__).with_name("fake_pages.sh").read_text()


@pytest.fixture
def run_step(tmp_path):
    def run_script(step_id, build_id, **variables):
        [script] = [step["run"] for step in WORKFLOW["jobs"]["deploy"]["steps"] if step.get("id") == step_id]
        environment = os.environ | {
            "BUILD_ID": build_id,
            "ARTIFACT_ID": "7",
            "GITHUB_RUN_ID": "1",
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_OUTPUT": str(tmp_path / "output"),
            "ACTIONS_ID_TOKEN_REQUEST_URL": "oidc",
        }
        command = ["bash", "-eo", "pipefail", "-c", f"{FAKE_PAGES}\n{script}"]
        return subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)

    return run_script


def test_second_run_of_one_commit_replaces_live_build(run_step, tmp_path):
    for build_id in ("old-passphrase", "new-passphrase"):
        assert run_step("deploy", build_id).returncode == 0
        assert run_step("verify", build_id).returncode == 0
        assert (tmp_path / "live").read_text() == build_id


def test_run_fails_when_previous_build_stays_live(run_step):
    run_step("deploy", "old-passphrase")
    result = run_step("verify", "new-passphrase")
    assert result.returncode == 1
    assert "serves build old-passphrase, expected new-passphrase" in result.stdout


def test_failed_deployment_fails_step(run_step):
    result = run_step("deploy", "build", DEPLOYMENT_STATUS="deployment_failed")
    assert (result.returncode, "deployment_failed" in result.stdout) == (1, True)
