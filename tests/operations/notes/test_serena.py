"""Serena's `mem:NAME` references are checked and rewritten."""

import pytest

from tests.operations.notes.helpers import assert_refused
from tests.support.charts import Chart
from tests.support.cli_helpers import run_successfully

DIRECTORY = ".serena/memories"
CORE, DATABASE = f"{DIRECTORY}/web/core.md", f"{DIRECTORY}/db.md"
TEXT = "# Core\n\nRead `mem:db` and **mem:db.md**, then mem:db. See `mem:db_old`.\n"


@pytest.fixture(autouse=True)
def memories(repo):
    repo.commit_files({CORE: TEXT, DATABASE: "# Database\n\nNightly backups.\n", f"{DIRECTORY}/db_old.md": "# Old\n"})


def test_dead_reference_is_a_warning(repo):
    assert repo.get_findings() == []
    [finding] = repo.write_files({CORE: "Read `mem:absent`.\r\n"}).get_findings()
    assert (finding["severity"], finding["message"]) == ("warning", "mem:absent names no Serena memory.")


def test_other_uses_of_the_prefix_are_no_references(repo):
    text = "`jdbc:h2:mem:test`, mem:512m, `mem:global/style`, `mem:api/*`, `mem:NAME`\n\n```\nmem:absent\n```\n"
    repo.write_files({CORE: text, f"{DIRECTORY}/memory_maintenance.md": "As in `mem:frontend/core`.\n"})
    assert repo.write_files({"memory/cache.md": "The key is `mem:absent`.\n"}).get_findings() == []


def test_move_rewrites_references(repo):
    run_successfully(repo, "note", "move", DATABASE, f"{DIRECTORY}/infra/sql.md")
    assert (
        repo.read_file(CORE)
        == "# Core\n\nRead `mem:infra/sql` and **mem:infra/sql.md**, then mem:infra/sql. See `mem:db_old`.\n"
    )


@pytest.mark.parametrize("new_path", ["memory/db.md", f"{DIRECTORY}/data base.md"])
def test_move_that_no_reference_can_follow_is_refused(repo, new_path):
    assert_refused(repo, "link-dead", "move", DATABASE, new_path)


def test_retire_keeps_references_valid(repo):
    run_successfully(repo, "note", "retire", DATABASE, "--reason", "Old.")
    assert repo.get_findings("--rule", "link-dead") == []


def test_fix_follows_a_rename(repo):
    repo.run_git("mv", DATABASE, f"{DIRECTORY}/sql.md")
    repo.commit_files().run_memlint("check", "--fix")
    assert repo.read_file(CORE) == "# Core\n\nRead `mem:sql` and **mem:sql.md**, then mem:sql. See `mem:db_old`.\n"


def test_chart_shows_the_references(repo):
    assert "mem:db_old" in Chart(repo).read_all_text()
