import os
import subprocess

import pytest
import yaml

from memlint.scaffold.install_source import parse_source
from tests.scaffold.test_gate_workflow import ACTIONLINT
from tests.support.cli_helpers import run_successfully
from tests.support.repos import Repo, build_token

GITHUB_SOURCE = "git+https://github.com/you/memlint.git@v1"


@pytest.fixture
def workflow_paths(repo):
    for directory in ("agents/work", "home"):
        output = run_successfully(Repo(repo.path / directory, git=False).write_files({"memlint.toml": ""}), "init")
    assert "no workflow publishes the chart of home/" in output
    return sorted((repo.path / ".github/workflows").iterdir())


def test_subdirectory_workflows_run_in_their_memory(workflow_paths):
    first_jobs = {path.stem: next(iter(yaml.safe_load(path.read_text())["jobs"].values())) for path in workflow_paths}
    assert {name: job["defaults"]["run"]["working-directory"] for name, job in first_jobs.items()} == {
        "gardener-agents-work": "agents/work/",
        "gardener-home": "home/",
        "inbox-agents-work": "agents/work/",
        "inbox-home": "home/",
        "memlint-agents-work": "agents/work/",
        "memlint-home": "home/",
        "pages": "agents/work/",
    }


@pytest.mark.skipif(not ACTIONLINT, reason="needs actionlint: run make actionlint")
def test_subdirectory_workflows_pass_actionlint(workflow_paths):
    result = subprocess.run([ACTIONLINT, *workflow_paths], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    "url", ["git@github.com:you/memlint.git@v1", "https://github.com/you/memlint/archive/refs/tags/v1.tar.gz"]
)
def test_github_source_becomes_git_over_https(url):
    assert parse_source(url) == GITHUB_SOURCE


def test_init_warns_of_source_that_ci_cannot_reach(repo):
    assert "cannot reach" in run_successfully(repo, "init", "--source", "git@example.com:you/memlint.git")


@pytest.mark.parametrize("name", ["memlint", "gardener", "inbox", "pages"])
def test_install_step_gives_token_to_source_host(repo, tmp_path, name):
    run_successfully(repo, "init")
    repo.write_files({".memlint/source": "git+ssh://git@github.com/you/memlint.git@v1\r\n"})
    jobs = yaml.safe_load(repo.read_file(f".github/workflows/{name}.yml"))["jobs"]
    [step] = [step for job in jobs.values() for step in job["steps"] if step.get("name") == "Install memlint"]
    assert step["env"] == {"MEMLINT_SOURCE_TOKEN": "${{ secrets.MEMLINT_SOURCE_TOKEN }}"}
    # This fake pip asks git for credentials, which uses no network.
    (tmp_path / "python").write_text('#!/bin/sh\necho "$5"\necho url=https://github.com/you | git credential fill\n')
    (tmp_path / "python").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "MEMLINT_SOURCE_TOKEN": build_token()}
    result = subprocess.run(["bash", "-ec", step["run"]], cwd=repo.path, env=environment, capture_output=True)
    assert all(text.encode() in result.stdout for text in (f" @ {GITHUB_SOURCE}\n", f"password={build_token()}\n"))
