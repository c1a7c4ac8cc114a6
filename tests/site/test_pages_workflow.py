"""The shell steps of the Pages workflow, run in a fresh clone with a fake gh."""

import os
import subprocess
import sys

import pytest
import yaml

from tests.support.charts import ORDERS
from tests.support.fake_host import PASSPHRASE
from tests.support.repos import PROJECT, Repo

STEPS = yaml.safe_load((PROJECT / "memlint/templates/workflows/pages.yml").read_text())["jobs"]["build"]["steps"]
PUBLIC = {"memlint.toml": "[site]\npublic = true\n"}
PAGES_ON, PAGES_OFF = "echo workflow", "echo 'gh: Not Found (HTTP 404)' >&2; exit 1"


@pytest.fixture
def run_step(tmp_path):
    (bin_directory := tmp_path / "tools").mkdir()
    (tmp_path / "output").touch()

    def run_script(clone, name, fake_commands=None, **env):
        for program, script in (fake_commands or {}).items():
            (bin_directory / program).write_text(f"#!/bin/sh\n{script}\n")
            (bin_directory / program).chmod(0o755)
        [script] = [entry["run"] for entry in STEPS if entry.get("name", "").startswith(name)]
        path = os.pathsep.join([str(bin_directory), os.path.dirname(sys.executable), os.environ["PATH"]])
        env |= {"PATH": path, "CI": "true", "RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(tmp_path / "output")}
        command = ["bash", "-e", "-c", script]
        return subprocess.run(command, cwd=clone.path, env=os.environ | env, capture_output=True, text=True)

    return run_script


@pytest.mark.parametrize(
    ("files", "env", "gh", "target", "advice"),
    [
        ({}, {}, PAGES_ON, "", "MEMLINT_PASSPHRASE"),
        ({"memlint.toml": "[site]\npublic = false\n"}, {}, PAGES_ON, "", "MEMLINT_PASSPHRASE"),
        ({}, {"LOCKED": "true"}, PAGES_OFF, "", "set Source to GitHub Actions"),
        ({}, {"LOCKED": "true"}, "echo legacy", "", "set Source to GitHub Actions"),
        ({}, {"LOCKED": "true", "PAGES_REPO": "me/chart"}, PAGES_OFF, "", "MEMLINT_PAGES_KEY"),
        ({}, {"LOCKED": "true", "PAGES_REPO": "me/chart", "HAS_KEY": "true"}, PAGES_OFF, "target=second-repo\n", ""),
        ({}, {"LOCKED": "true"}, PAGES_ON, "target=pages\n", ""),
        (PUBLIC, {}, PAGES_ON, "target=pages\n", ""),
    ],
)
def test_unconfigured_workflow_succeeds_and_names_setting(repo, tmp_path, run_step, files, env, gh, target, advice):
    result = run_step(repo.write_files(files), "See whether", {"gh": gh}, **env)
    assert (result.returncode, (tmp_path / "output").read_text()) == (0, target)
    assert advice in result.stdout and bool(advice) == ("::notice" in result.stdout)


def test_outage_is_distinguished_from_disabled_pages(repo, run_step):
    result = run_step(repo, "See whether", {"gh": "echo 'HTTP 503'; exit 1"}, LOCKED="true")
    assert (result.returncode, "::error" in result.stdout) == (1, True)


def test_workflow_installs_from_recorded_source(repo, run_step):
    repo.write_files({".memlint/install": (PROJECT / "memlint/templates/install.sh").read_text()})
    missing = run_step(repo, "Install", {"python": 'echo "$5"'})
    assert (missing.returncode, "memlint init --source URL" in missing.stdout) == (1, True)
    result = run_step(repo.write_files({".memlint/source": "git+https://example.invalid/memlint\n"}), "Install")
    assert result.stdout == "mkdocs-memlint[site] @ git+https://example.invalid/memlint\n"


@pytest.mark.parametrize(("files", "code"), [({}, 2), (PUBLIC, 0)])
def test_workflow_without_passphrase_builds_only_public_chart(repo, tmp_path, run_step, files, code):
    result = run_step(
        repo.commit_files(ORDERS | files).create_clone(tmp_path / "clone"), "Build", MEMLINT_PASSPHRASE=""
    )
    assert (result.returncode, (tmp_path / "chart/files").exists()) == (code, code == 0)


def test_second_repo_gets_one_commit_of_the_locked_chart(repo, tmp_path, run_step):
    clone = repo.commit_files(ORDERS | PUBLIC).create_clone(tmp_path / "clone")
    second = Repo(tmp_path / "second").commit_files({"README.md": "A chart\n"})
    second.create_clone(clone.path / ".second-repo")
    assert run_step(clone, "Build", MEMLINT_PASSPHRASE=PASSPHRASE).returncode == 0
    assert [run_step(clone, "Push").stderr for _ in range(2)] == ["", ""]
    names = second.run_git("ls-tree", "--name-only", "gh-pages").stdout.split()
    assert names == [".memlint-chart", ".nojekyll", "404.html", "assets", "index.html", "locked", "worker.js"]
    assert second.run_git("rev-list", "--count", "gh-pages").stdout == "1\n"
