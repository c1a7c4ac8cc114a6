"""A user's git settings do not change memlint's output."""

import os
import re

import pytest

from tests.support.cli_helpers import run_hook
from tests.support.repos import Repo

LOG = "memory/capture-log.md"
KEPT = "- 2026-10-01 [bias] I like new tools.\n"
FILES = {
    "CLAUDE.md": "# Orders\n\n[Moved](memory/é.md) and [built](build/out.md)\n",
    ".gitignore": "build/\n",
    "docs/NOW.md": "# Now\n\nPicking a host.\n",
    "memory/é.md": "# Hosts\n",
    LOG: f"- 2026-10-01 [bias] I skip backups.\n{KEPT}",
}
COMMANDS = ("check", "check --staged", "check --since HEAD~1", "changes HEAD~1", "report")


def collect_outputs(path, settings=""):
    repo = Repo(path).commit_files(FILES, day="2026-10-01")
    moved = {"memory/é.md": None, "memory/hosts.md": FILES["memory/é.md"], LOG: KEPT}
    repo.commit_files(moved, day="2026-10-02", author="Claude <noreply@anthropic.com>")
    repo.stage_files({"memory/new.md": "[Gone](gone.md)\n"}).run_git("remote", "add", "origin", str(path / "unused"))
    os.utime(path / "docs/NOW.md", (1, 1))
    for setting in settings.split():
        repo.run_git("config", *setting.split("="))
    outputs = [repo.run_memlint(*line.split()) for line in COMMANDS]
    outputs += [
        run_hook(repo.write_files({LOG: "\n"}), "post-edit", tool_input={"file_path": LOG}),
        run_hook(repo, "stop"),
    ]
    return [re.sub(r"\b[0-9a-f]{7}\b", "COMMIT", str(answer)) for answer in outputs]


@pytest.fixture(scope="module")
def default_outputs(tmp_path_factory):
    outputs = collect_outputs(tmp_path_factory.mktemp("usual"))
    assert all(rule in "".join(outputs) for rule in ("page-stale", "has moved", "history-rewritten", "not yet pushed"))
    return outputs


@pytest.mark.parametrize(
    "settings",
    [
        "log.showRoot=false",
        "diff.autoRefreshIndex=false",
        "i18n.logOutputEncoding=UTF-16",
        "diff.renames=copies diff.noprefix=true diff.external=false log.decorate=full format.pretty=oneline",
        "color.diff=always color.status=always status.branch=true status.showUntrackedFiles=no core.abbrev=4",
    ],
)
def test_git_config_does_not_change_output(default_outputs, tmp_path, settings):
    assert collect_outputs(tmp_path, settings) == default_outputs


@pytest.mark.parametrize("setting", ["GIT_LITERAL_PATHSPECS=1", "GIT_ICASE_PATHSPECS=1", "GIT_DEFAULT_HASH=sha256"])
def test_git_environment_does_not_change_output(default_outputs, tmp_path, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    assert collect_outputs(tmp_path) == default_outputs
