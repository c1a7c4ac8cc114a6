import pytest

from tests.operations.notes.helpers import assert_refused, commit_as_agent, list_dead_references
from tests.support.charts import Chart
from tests.support.cli_helpers import read_all_files, run_successfully
from tests.support.repos import Repo

NOTE = "# Database\n\n## Backups\n\nNightly.\n"
OLD, NEW = "memory/db.md", "memory/infra/data base.md"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("[[db]] ![[db#Backups]] [[db.md|it]]", "[[data base]] ![[data base#Backups]] [[data base.md|it]]"),
        ("[[memory/db]]", "[[infra/data base]]"),
        ("| a |\n|---|\n| [[db\\|it]] |", "| a |\n|---|\n| [[data base\\|it]] |"),
        ('[x](db.md#backups "title") [y](./db)', '[x](infra/data%20base.md#backups "title") [y](./infra/data%20base)'),
        ("[x](<db.md>) [y](db.md:3)", "[x](<infra/data base.md>) [y](infra/data%20base.md:3)"),
        ("[x](/memory/db.md) [y](memory/db.md)", "[x](/memory/infra/data%20base.md) [y](memory/infra/data%20base.md)"),
        ("[db.md](db.md)", "[infra/data base.md](infra/data%20base.md)"),
        ("[two\nlines](db.md)", "[two\nlines](infra/data%20base.md)"),
        ("[x][1]\n\n[1]: db.md", "[x][1]\n\n[1]: infra/data%20base.md"),
        ('<a href="db.md">x</a>', '<a href="infra/data%20base.md">x</a>'),
        ("See `memory/db.md` and db.md.", "See `memory/infra/data base.md` and infra/data base.md."),
        ('---\nrelated: [db, x]\nup: "[[db]]"\n---', '---\nrelated: [data base, x]\nup: "[[data base]]"\n---'),
        ("- 2026-01-02 Wrote [[db]] in `memory/db.md`", "- 2026-01-02 Wrote [[data base|db]] in `memory/db.md`"),
        ("https://example.com/db.md and mydb.md", "https://example.com/db.md and mydb.md"),
    ],
)
def test_reference_keeps_its_style(repo, written, expected):
    repo.commit_files({OLD: NOTE, "memory/a.md": f"{written}\n"})
    run_successfully(repo, "note", "move", OLD, NEW)
    assert (repo.read_file("memory/a.md"), repo.read_file(NEW)) == (f"{expected}\n", NOTE)
    assert list_dead_references(repo) == []


@pytest.mark.parametrize("git", [True, False])
def test_history_keeps_its_text_through_two_moves(tmp_path, git):
    journal = "[[db#Backups]] [x](db.md#backups) `memory/db.md`\n"
    repo = Repo(tmp_path / "repo", git).write_files({OLD: NOTE, "memory/2027-01-01.md": journal})
    run_successfully(repo, "note", "move", OLD, "memory/a/b.md")
    run_successfully(repo, "note", "move", "memory/a", "memory/c")
    assert repo.read_file("memory/2027-01-01.md") == journal
    assert list_dead_references(repo) == []
    repo.write_files({"memory/new.md": "[x](db.md)\n"})
    assert list_dead_references(repo) == [("memory/new.md", "[x](db.md)")]


def test_imports_and_readme_follow_and_bytes_are_kept(repo):
    orders = b"\xef\xbb\xbf# Orders\r\n@memory/db.md\r\nLast"
    repo.commit_files(
        {OLD: "[up](../README.md)\n", "CLAUDE.md": orders, "README.md": "[db](memory/db.md)\n", "a.py": ""}
    )
    run_successfully(repo, "note", "move", OLD, "memory/infra/")
    assert read_all_files(repo)["CLAUDE.md"] == orders.replace(b"memory/", b"memory/infra/")
    assert repo.read_file("README.md") == "[db](memory/infra/db.md)\n"
    assert repo.read_file("memory/infra/db.md") == "[up](../../README.md)\n"
    assert commit_as_agent(repo) == []


def test_new_name_does_not_capture_another_notes_links(repo):
    repo.commit_files({OLD: NOTE, "memory/x/plan.md": "Plan.\n", "memory/a.md": "[[plan]] [[db]]\n"})
    run_successfully(repo, "note", "move", OLD, "memory/plan.md")
    assert repo.read_file("memory/a.md") == "[[x/plan]] [[plan]]\n"


def test_moves_on_two_branches_merge_cleanly(repo):
    repo.commit_files({OLD: NOTE, "memory/a.md": "A.\n", "memory/2027-01-01.md": "[[db]] [[a]]\n"})
    repo.run_git("checkout", "-b", "other")
    run_successfully(repo, "note", "move", OLD, "memory/database.md")
    repo.commit_files().run_git("checkout", "main")
    run_successfully(repo, "note", "move", "memory/a.md", "memory/b.md")
    repo.commit_files().run_git("merge", "other", "--no-edit")
    assert list_dead_references(repo) == []


def test_chart_names_neither_path_of_a_private_note(repo):
    journal = "Saw [[oncology]], [it](oncology.md) and memory/oncology.md.\n\nRead `oncology.md`.\n"
    repo.commit_files({"memory/oncology.md": "---\nprivate: true\n---\nText.\n", "memory/2027-01-01.md": journal})
    run_successfully(repo, "note", "move", "memory/oncology.md", "memory/biopsy.md")
    text = str(Chart(repo.commit_files()).read_all_text()).lower()
    assert "oncology" not in text
    assert "biopsy" not in text


def test_canon_needs_approval(repo):
    repo.commit_files({"principles.md": "# Principles\n\n- Ask first.\n- Test it.\n", OLD: NOTE})
    run = repo.run_memlint("note", "retire", "principles.md:3", "--reason", "Too slow.")
    assert '"Canon: principles.md"' in run.err
    assert commit_as_agent(repo) == ["error canon-unapproved", "error canon-undeclared"]


@pytest.mark.parametrize(
    ("expected_text", "arguments"),
    [
        ("already exists", ("move", OLD, "memory/a.md")),
        ("inside the project", ("move", OLD, "../db.md")),
        ("inside the project", ("split", "/elsewhere/db.md")),
        ("of git or memlint", ("move", OLD, ".git/db.md")),
        ("Did you mean memory/db.md?", ("move", "memory/dbb.md", "memory/b.md")),
        ("into itself", ("move", "memory", "memory/x")),
        ("is a file", ("move", OLD, "memory/a.md/b.md")),
        ("would not be memory", ("move", OLD, "memory/db.txt")),
        ("excluded from the chart", ("move", "memory/secret/s.md", "memory/s.md")),
        ("is private", ("merge", "memory/secret/s.md", OLD)),
        ("must differ", ("merge", OLD, OLD)),
        ("git", ("move", OLD, "memory/ignored/db.md")),
        (":3, :7", ("split", "memory/a.md", "--section", "Setup")),
        ("has no section", ("split", "memory/a.md", "--section", "Nothing")),
        ("is not in a section", ("retire", "memory/a.md:99", "--reason", "Old.")),
        ("needs some words", ("retire", OLD, "--reason", " ")),
        ("only ever added to", ("retire", "memory/2027-01-01.md", "--reason", "Old.")),
        ("would add budget-exceeded", ("merge", "memory/a.md", OLD)),
    ],
)
def test_bad_input_changes_nothing(repo, expected_text, arguments):
    files = {
        OLD: NOTE,
        "memory/a.md": "# A\n\n## Setup\n\nOne.\n\n## Setup\n\nTwo.\n",
        "memory/secret/s.md": "Secret.\n",
        "memory/2027-01-01.md": "Day.\n",
        ".gitignore": "ignored/\n",
        "memlint.toml": f'[site]\nexclude = ["memory/secret/**"]\n[budgets."{OLD}"]\nlines = 8\n',
    }
    assert_refused(repo.commit_files(files), expected_text, *arguments)


def test_move_that_would_end_a_layout_is_refused(repo):
    repo.commit_files({"SOUL.md": "Be kind.\n", "MEMORY.md": "Facts.\n", "memory/a.md": "A.\n"})
    assert_refused(repo, "would lose its role", "move", "SOUL.md", "memory/soul.md")


def test_map_with_crlf_a_bom_and_a_malformed_line_still_resolves(repo):
    repo.commit_files({OLD: NOTE, "memory/2027-01-01.md": "[[db]]\n"})
    run_successfully(repo, "note", "move", OLD, NEW)
    [path] = (repo.path / ".memlint/redirects").iterdir()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b'{"old": 1')
    assert list_dead_references(repo) == []


@pytest.mark.parametrize(
    ("arguments", "expected_path"),
    [
        (("retire", "memory/YYYY-MM-DD.md", "--reason", "Misnamed."), "memory/YYYY-MM-DD.md"),
        (("move", "memory/YYYY-MM-DD.md", "memory/2027-01-02.md"), "memory/YYYY-MM-DD.md"),
        (("move", "memory/logs/YYYY-MM-DD.md", "memory/logs/blank.md"), "memory/logs/blank.md"),
        (("move", "memory/days", "memory/journal"), "memory/journal/YYYY-MM-DD.md"),
    ],
    ids=["retired_stray_file", "renamed_stray_file", "file_with_no_instances", "directory"],
)
def test_naming_pattern_follows_only_the_files_that_it_describes(repo, arguments, expected_path):
    old_path = arguments[1] if arguments[1].endswith(".md") else f"{arguments[1]}/YYYY-MM-DD.md"
    orders = "# Orders\n\nWrite to `{0}`.\n\nRead {0} first.\n"
    logs = dict.fromkeys([old_path, "memory/2027-01-03.md", "memory/days/2027-01-03.md"], "Mixed slip.\n")
    run_successfully(repo.commit_files(logs | {"AGENTS.md": orders.format(old_path)}), "note", *arguments)
    assert repo.read_file("AGENTS.md") == orders.format(expected_path)


@pytest.mark.parametrize(
    ("content", "expected_line", "expected_cause"),
    [(b'\r\n{"old": "a.md"}\r\n', 2, "field `new`"), (b'{"old": "a', 1, "truncated"), (b"\xff", 1, "not UTF-8")],
)
def test_malformed_redirect_is_reported_with_its_cause(repo, content, expected_line, expected_cause):
    run_successfully(repo.commit_files({OLD: NOTE}), "note", "move", OLD, NEW)
    assert repo.get_findings("--rule", "unreadable") == []
    [path] = (repo.path / ".memlint/redirects").iterdir()
    path.write_bytes(content)
    [finding] = repo.get_findings("--rule", "unreadable")
    assert (repo.path / finding["path"], finding["line"]) == (path, expected_line)
    assert expected_cause in finding["message"]
