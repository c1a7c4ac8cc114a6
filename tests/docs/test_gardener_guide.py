"""The guide, the prompts and the workflow, run as they are written."""

import os
import re
import shlex
import subprocess

import pytest
import yaml

from memlint.reports.report import TITLES
from tests.support.repos import PROJECT, TODAY, run_memlint

pytestmark = pytest.mark.usefixtures("home_directory")

GUIDE = (PROJECT / "docs/gardener.md").read_text()
PROMPTS = ("audit", "gardener", "evening-sweep", "profile-mining")


def run_commands(repo, text):
    """Run each command in the shell blocks of `text`, and return the outputs."""
    lines = [line.strip() for block in re.findall(r"(?s)```sh\n(.*?)\n *```", text) for line in block.splitlines()]
    runs = {line: run_memlint("-C", repo.path, "--today", TODAY, *shlex.split(line)[1:]) for line in lines}
    assert runs
    assert {line: run.err for line, run in runs.items() if run.code} == {}
    return {line: run.out for line, run in runs.items()}


@pytest.fixture
def example(fake_remote):
    fake_remote.repo.copy_example()
    return fake_remote.push_files({}, TODAY)


def test_guide_commands_succeed(example):
    printed = run_commands(
        example.repo, GUIDE + (PROJECT / "docs/search.md").read_text() + (PROJECT / "docs/audit.md").read_text()
    )
    assert "SUPERSEDED: replaced by" in printed['memlint search "managed platform"']
    assert [pull["title"] for pull in example.pulls] == [f"Gardener: {TODAY}"]
    assert re.findall(r"(?m)^\| ([^|`]+) \| `(\w+)` \|", GUIDE) == [(title, key) for key, title in TITLES.items()]


@pytest.mark.parametrize("name", PROMPTS)
def test_generated_prompt_commands_succeed(example, name):
    assert example.repo.run_memlint("init", "--layout", "gardener").code == 0
    run_commands(example.repo, example.repo.read_file(f".claude/skills/memlint-{name}/SKILL.md"))


def test_generated_workflow_runs_in_fresh_clone(fake_remote, tmp_path):
    source = "git+https://example.invalid/memlint.git"
    assert (
        fake_remote.repo.run_memlint("init", "--layout", "loop", "--layout", "gardener", "--source", source).code == 0
    )
    fake_remote.repo.write_files({"memory/cards/2020-01-01-runs.md": "# Dawn runs\n"})
    clone = fake_remote.push_files({}, "2020-01-02").remote.create_clone(tmp_path / "runner")
    clone.run_git("remote", "set-url", "origin", str(fake_remote.remote.path))
    text = clone.read_file(".github/workflows/gardener.yml")
    workflow = yaml.safe_load(text)
    assert workflow[True]["schedule"][0]["cron"].split()[1:] == ["5", "*", "*", "1"]
    summary = tmp_path / "summary.md"
    # A runner has no git identity.
    env = os.environ | {"GITHUB_STEP_SUMMARY": str(summary), "GIT_CONFIG_GLOBAL": os.devnull}
    for step in workflow["jobs"]["garden"]["steps"][-2:]:
        subprocess.run(["bash", "-e", "-c", step["run"]], cwd=clone.path, env=env, check=True)
    assert "## Needs a decision" in summary.read_text()
    [pull] = fake_remote.pulls
    assert "memory/cards/archive/2020-01-01-runs.md" in fake_remote.list_changed_paths(pull["headRefName"])


def test_gardener_passes_the_hooks_that_init_installs(fake_remote):
    assert fake_remote.repo.run_memlint("init", "--layout", "loop", "--layout", "gardener").code == 0
    assert (fake_remote.repo.path / ".git/hooks/pre-commit").exists()
    fake_remote.push_files({"memory/cards/2020-01-01-runs.md": "# Dawn runs\n"}, TODAY)
    assert "1 card-expired." in fake_remote.run_gardener(TODAY).out
    assert fake_remote.repo.run_git("status", "--porcelain").stdout == ""
