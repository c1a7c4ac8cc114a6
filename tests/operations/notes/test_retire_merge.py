import pytest

from tests.operations.notes.helpers import assert_refused, commit_as_agent, list_dead_references
from tests.support.cli_helpers import run_successfully

ROOT = ".claude/memory"
INDEX = f"{ROOT}/MEMORY.md"
FILES = {
    INDEX: "# Index\n\n- [MySQL](mysql.md) — port 3306\n- [Deploy](deploy.md) — steps\n",
    f"{ROOT}/mysql.md": "# MySQL\n\nShared line.\n\n## Tuning\n\nBuffer pool. See [deploy](deploy.md).\n",
    f"{ROOT}/deploy.md": "# Deploy\n\nShared line.\n\nSee [tuning](mysql.md#tuning).\n\n"
    "## Steps\n\n- Build\n- Tag\n  - Sign\n- Push\n",
}


def test_retired_note_leaves_the_index_and_stays_in_search(repo):
    repo.commit_files(FILES | {f"{ROOT}/postgres.md": "# Postgres\n"})
    arguments = ("--reason", "We migrated: #12.", "--replaced-by", f"{ROOT}/postgres.md")
    run_successfully(repo, "note", "retire", f"{ROOT}/mysql.md", *arguments)
    assert repo.read_file(INDEX) == "# Index\n\n- [Deploy](deploy.md) — steps\n- [Postgres](postgres.md)\n"
    assert "[tuning](archive/mysql.md#tuning)" in repo.read_file(f"{ROOT}/deploy.md")
    assert "port 3306" in repo.read_file(f"{ROOT}/archive/mysql.md")
    output = " ".join(run_successfully(repo, "search", "buffer pool").split())
    assert f"RETIRED: We migrated: #12. (replaced by {ROOT}/postgres.md)" in output
    assert (list_dead_references(repo), commit_as_agent(repo)) == ([], [])


def test_retired_entry_takes_its_children_and_context(repo):
    run_successfully(repo.commit_files(FILES), "note", "retire", f"{ROOT}/deploy.md:10", "--reason", "CI tags.")
    assert repo.read_file(f"{ROOT}/deploy.md").endswith("## Steps\n\n- Build\n- Push\n")
    assert repo.read_file(f"{ROOT}/archive/deploy-2027-01-04.md") == (
        f'---\nretired: 2027-01-04\nretired_reason: CI tags.\nretired_from: "{ROOT}/deploy.md"\n---\n'
        "# Deploy\n\n## Steps\n\n- Tag\n  - Sign\n"
    )


def test_retired_deadline_leaves_the_brief(repo):
    repo.commit_files({"memory/a.md": "# A\n\n- Renew the lease, due 2026-12-01\n- Other\n"})
    run_successfully(repo, "brief")
    assert "lease" in repo.read_file("BRIEF.md")
    run_successfully(repo, "note", "retire", "memory/a.md:3", "--reason", "We moved out.")
    assert "lease" not in repo.read_file("BRIEF.md")


def test_retired_orders_are_no_longer_imported(repo):
    repo.commit_files(
        {"CLAUDE.md": "# Orders\n\n@docs/old.md\n\nBe brief.\n", "docs/old.md": "Use tabs.\n", "a.py": ""}
    )
    run_successfully(repo, "note", "retire", "docs/old.md", "--reason", "We use spaces.")
    assert repo.read_file("CLAUDE.md") == "# Orders\n\nBe brief.\n"
    assert commit_as_agent(repo) == []


def test_text_from_a_file_that_a_glob_hides_stays_private(repo):
    repo.commit_files(
        {"memory/a.md": "# A\n\n- One\n\n## B\n\nTwo\n", "memlint.toml": '[site]\nexclude = ["memory/a.md"]\n'}
    )
    run_successfully(repo, "note", "retire", "memory/a.md:3", "--reason", "Old.")
    run_successfully(repo, "note", "split", "memory/a.md", "--section", "B")
    run_successfully(repo, "note", "retire", "memory/a.md", "--reason", "Old.")
    for path in ("archive/a-2027-01-04.md", "a-b.md", "archive/a.md"):
        assert "\nprivate: true\n" in repo.read_file(f"memory/{path}")


def test_merge_appends_only_what_is_new(repo):
    run_successfully(repo.commit_files(FILES), "note", "merge", f"{ROOT}/mysql.md", f"{ROOT}/deploy.md")
    assert repo.read_file(f"{ROOT}/deploy.md") == (
        FILES[f"{ROOT}/deploy.md"].replace("mysql.md", "deploy.md")
        + "\n## Tuning\n\nBuffer pool. See [deploy](deploy.md).\n"
    )
    assert repo.read_file(INDEX) == "# Index\n\n- [Deploy](deploy.md) — steps\n"
    assert (list_dead_references(repo), commit_as_agent(repo)) == ([], [])


def test_gate_accepts_the_retirement_of_a_two_word_note(repo):
    run_successfully(
        repo.commit_files({"memory/a.md": "Be kind.\n"}), "note", "retire", "memory/a.md", "--reason", "Old."
    )
    assert commit_as_agent(repo) == []


@pytest.mark.parametrize(("opening", "prefix"), [("Hosts:", ""), ("- Hosts:", "  "), ("Hosts:", "> ")])
def test_retiring_a_row_leaves_the_rest_of_its_table(repo, opening, prefix):
    rows = [f"{prefix}{row}\n" for row in ("| Host | Port |", "|---|---|", "| a | 1 |", "| b | 2 |")]
    repo.commit_files({"memory/a.md": f"# A\n\n{opening}\n\n{''.join(rows)}"})
    run_successfully(repo, "note", "retire", "memory/a.md:7", "--reason", "Old.")
    assert repo.read_file("memory/a.md").endswith("".join([*rows[:2], rows[3]]))


def test_whole_table_is_never_retired_unannounced(repo):
    repo.commit_files({"memory/a.md": "# A\n\n## B\n\n| Host | Port |\n|---|---|\n| a | 1 |\n\n<!-- insert here -->\n"})
    assert_refused(repo, "line 6 for the whole table", "retire", "memory/a.md:5", "--reason", "Old.")
    assert "with 1 table" in run_successfully(repo, "note", "retire", "memory/a.md:3", "--reason", "Old.")
    assert repo.read_file("memory/a.md") == "# A\n\n<!-- insert here -->\n"


def test_entries_retired_on_one_day_share_an_archive_file(repo):
    repo.commit_files({"memory/a.md": "# A\n\n- One\n- Two\n- Three\n- Four\n"})
    for line, reason in ((6, "Sold."), (5, "Sold."), (4, "Lost.")):
        run_successfully(repo, "note", "retire", f"memory/a.md:{line}", "--reason", reason)
        assert commit_as_agent(repo) == []
    [archive] = repo.path.glob("memory/archive/*")
    assert archive.read_text().endswith("# A\n\n- Four\n\n- Three\n\n- Two\n\nRetired because: Lost.\n")
    assert "Lost." in run_successfully(repo, "search", "two")


def test_merge_past_a_limit_says_how_to_make_room(repo):
    budget = '[budgets."memory/a.md"]\nlines = 9\n'
    notes = {"memory/a.md": "# A\n\n## Old\n\n- 1\n- 2\n- 3\n- 4\n", "memory/b.md": "# B\n\n- Five\n- Six\n"}
    repo.commit_files(notes | {"memlint.toml": budget})
    assert_refused(repo, "memlint note split memory/a.md --section HEADING", "merge", "memory/b.md", "memory/a.md")
