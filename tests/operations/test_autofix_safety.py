"""What `check --fix` must not do: reword history, retype values, misplace index lines, expose or overwrite text."""

import pytest
import yaml

from memlint.api import fixes
from memlint.operations import autofix

BODY = "Some words about it, enough for git to follow a move.\n"
INDEX = ".claude/memory/MEMORY.md"
CARD = "memory/cards/2026-11-01-plan.md"
ARCHIVED_CARD = "memory/cards/archive/2026-11-01-plan.md"
HISTORY_PATHS = [
    "memory/capture-log.md",
    "journal/2027-01-02.md",
    "memory/decisions/0001-host.md",
    "memory/archive/notes.md",
    "memory/cards/2027-01-03-work.md",
    "memory/ledger.md",
]


def run_fix(repo):
    result = repo.run_memlint("check", "--fix")
    assert result.code in (0, 1), result.err


def test_fix_leaves_historical_files_unchanged(repo):
    text = f"- 2027-01-02 [shift] Renamed [[hosting]], see [it](/memory/hosting.md) and [the plan](/{CARD})\n"
    repo.commit_files(dict.fromkeys(HISTORY_PATHS, text) | {"memlint.toml": 'append_only = ["memory/ledger.md"]\n'})
    repo.commit_files({"memory/hosting.md": BODY, "memory/overview.md": "See [[hosting]].\n", CARD: "# Plan\n"})
    repo.commit_files({"memory/hosting.md": None, "memory/servers.md": BODY})
    run_fix(repo)
    assert repo.read_file("memory/overview.md") == "See [[servers]].\n"
    assert {repo.read_file(path) for path in HISTORY_PATHS} == {text}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- 2026-12-01 Wrote [[hosting]]", "- 2026-12-01 Wrote [[servers|hosting]]"),
        ("We renamed [[hosting#Costs]].", "We renamed [[servers#Costs|hosting#Costs]]."),
        ("- [x] Read [[hosting|it]]", "- [x] Read [[servers|it]]"),
        ("## Log\nRead [hosting](hosting.md)", "## Log\nRead [hosting](servers.md)"),
        ("|a|b|\n|-|-|\n| 2026-12-01 | [[hosting]] |", "|a|b|\n|-|-|\n| 2026-12-01 | [[servers\\|hosting]] |"),
    ],
)
def test_fix_keeps_wording_of_historical_lines(repo, line, expected):
    repo.commit_files({"memory/hosting.md": f"# Costs\n{BODY}", "memory/overview.md": f"{line}\n"})
    repo.commit_files({"memory/hosting.md": None, "memory/servers.md": f"# Costs\n{BODY}"})
    run_fix(repo)
    assert repo.read_file("memory/overview.md") == f"{expected}\n"
    assert repo.get_locations() == []


@pytest.mark.parametrize("key", ["publish", "title", "status"])
def test_fix_keeps_value_types(repo, key):
    values = ["false", "TRUE", "no", "On", "3", "0.5", "1e3", "0x1F", "2027-01-01", "null", "~", ""]
    sources = [f"{key}: {value} #{comment}\n" for value in values for comment in ("later", "12")]
    files = {f"memory/n{number}.md": f"---\n{source}---\n" for number, source in enumerate(sources)}
    repo.commit_files(files | {"memory/text.md": "---\nsource: PR #41\nstatus: in progress #later\n---\n"})
    run_fix(repo)
    assert {path: repo.read_file(path) for path in files} == files
    assert yaml.safe_load(repo.read_file("memory/text.md").strip("-\n")) == {
        "source": "PR #41",
        "status": "in progress",
    }


def test_comment_after_complete_value_is_no_finding(repo):
    assert repo.commit_files({"memory/a.md": "---\npublish: false #later\nweight: 3 #low\n---\n"}).get_locations() == []


def commit_index(repo, index_text, notes):
    repo.commit_files({INDEX: index_text, ".claude/memory/a.md": "First.\n"})
    repo.commit_files({f".claude/memory/{name}": text for name, text in notes.items()})


@pytest.mark.parametrize(
    "index_text",
    [
        "[[a]] runs `pip\n[[b]] runs `make`\n",
        "- [A](a.md)\n<!-- - [[b]] -->\n",
        "- [A](a.md)\n- **Backups**: nightly\n",
    ],
)
def test_fix_adds_no_line_for_listed_note(repo, index_text):
    commit_index(repo, index_text, {"b.md": "# Backups\n"})
    run_fix(repo)
    assert repo.read_file(INDEX) == index_text


@pytest.mark.parametrize("extra_line", ["", "- [C](c.md)\n"])
def test_fix_lists_renamed_note_once(repo, extra_line):
    commit_index(repo, f"- [A](a.md)\n- [B](b.md)\n{extra_line}", {"b.md": BODY})
    repo.commit_files({".claude/memory/b.md": None, ".claude/memory/c.md": BODY})
    run_fix(repo)
    assert repo.read_file(INDEX).count("c.md") == 1


@pytest.mark.parametrize(
    "notes",
    [
        {"b.md": "---\nstatus: Superseded\n---\n"},
        {"b.md": "---\nsuperseded_by: a\n---\n"},
        {"b.md": "---\narchived: true\n---\n"},
        {"b.md": "---\nmetadata:\n  status: deprecated\n---\n"},
        {"b.md": "# B\n\n> **Superseded** by [[a]].\n"},
        {"b.md": "# B\n\n**Status:** archived\n"},
        {"b.md": "Heroku.\n", "a.md": "---\nsupersedes: b\n---\n"},
        {"retired/b.md": "Heroku.\n"},
    ],
)
def test_retired_note_needs_no_index_line(repo, notes):
    commit_index(repo, "- [A](a.md)\n", notes | {"c.md": "---\narchived: false\n---\n"})
    assert [location for location in repo.get_locations() if "index-missing" in location] == [
        "index-missing .claude/memory/c.md:1"
    ]
    run_fix(repo)
    assert repo.read_file(INDEX) == "- [A](a.md)\n- [c](c.md)\n"


def test_fix_points_no_index_line_or_import_into_archive(repo):
    commit_index(repo, "- [A](a.md)\n- [B](b.md)\n", {"b.md": BODY})
    repo.commit_files({"CLAUDE.md": "@.claude/memory/b.md\n"})
    repo.commit_files({".claude/memory/b.md": None, ".claude/memory/archive/b.md": BODY})
    run_fix(repo)
    assert "archive" not in repo.read_file(INDEX) + repo.read_file("CLAUDE.md")


def test_fix_marks_index_line_of_card_that_it_archives(repo):
    repo.commit_files({INDEX: f"- [Plan](../../{CARD})\n", CARD: "# Plan\n"})
    run_fix(repo)
    assert repo.read_file(INDEX) == f"- (archived) [Plan](../../{ARCHIVED_CARD})\n"


@pytest.mark.parametrize(
    "template",
    [
        "# Memory\n\n- [A](a.md)\n  - detail\n{}\nKeep this short.\n",
        "- [A](a.md)\n{}\n## Retired\n",
        "- [A](a.md)\n{}\n**Retired**\n- none\n",
        "## Feedback\n- [A](a.md)\n{}\n## Projects\n- none\n",
        "## Tools\n- [A](a.md)\n\n## Other notes\n- none\n{}\n## Rules\n",
        "## Tools\n- [A](a.md)\n\n## Projects\n- none\n",
        "## Tools\n- [A](a.md)\n",
        "## Tools\n- [A](a.md)\n## Archived\n### Feedback\n- none\n",
        "| Note |\n|---|\n| [A](a.md) |\n",
    ],
)
def test_fix_adds_index_line_only_where_it_belongs(repo, template):
    commit_index(repo, template.format(""), {"b.md": "---\ntype: feedback\n---\n"})
    run_fix(repo)
    assert repo.read_file(INDEX) == template.format("- [b](b.md)\n")


def test_fix_starts_list_in_empty_section(repo):
    commit_index(repo, "## User\n\n## Tools\n- [A](a.md)\n", {"user_b.md": "B.\n", "user_c.md": "C.\n"})
    run_fix(repo)
    assert repo.read_file(INDEX) == "## User\n\n- [user_b](user_b.md)\n- [user_c](user_c.md)\n\n## Tools\n- [A](a.md)\n"


def test_fix_copies_no_text_from_excluded_note(repo):
    repo.commit_files({"memlint.toml": '[site]\nexclude = [".claude/memory/b.md"]\n'})
    commit_index(repo, "- [A](a.md)\n", {"b.md": "---\ntitle: Salary\ndescription: The offer\n---\n"})
    run_fix(repo)
    assert repo.read_file(INDEX) == "- [A](a.md)\n- [b.md](b.md)\n"


@pytest.mark.parametrize(
    "settings",
    [
        {".gitignore": "archive/\n"},
        {".gitignore": "memory/cards/*.md\n"},
        {".gitattributes": "memory/cards/*.md filter=git-crypt\n"},
        {"memlint.toml": '[site]\nexclude = ["memory/cards/*.md"]\n'},
        {"memlint.toml": '[site]\nexclude = ["memory/cards/archive"]\n'},
        {"memlint.toml": 'exclude = ["**/archive/**"]\n'},
    ],
)
def test_fix_skips_move_that_changes_visibility(repo, settings):
    repo.commit_files({CARD: "# Plan\n", "memory/a.md": "---\nname: Fix #12\n---\n"}).commit_files(settings)
    run_fix(repo)
    assert repo.read_file(CARD) == "# Plan\n"
    assert [(finding["rule"], finding["fixable"]) for finding in repo.get_findings()] == [("card-expired", False)]


def test_moved_card_stays_tracked_through_commit_all(repo):
    repo.commit_files({CARD: "# Plan\n", "memlint.toml": '[roles]\ncard = ["memory/cards/**"]\n'})
    run_fix(repo)
    repo.run_git("commit", "-am", "Archive the card")
    assert repo.run_git("show", f"HEAD:{ARCHIVED_CARD}").stdout == "# Plan\n"


def test_fix_skips_file_outside_sparse_checkout(repo):
    repo.commit_files({f"memory/{name}.md": "---\nname: Fix #12\n---\n" for name in "ab"})
    repo.run_git("sparse-checkout", "set", "--no-cone", "/memory/b.md")
    run_fix(repo)
    assert repo.get_locations() == ["frontmatter-truncated memory/a.md:2"]


@pytest.mark.parametrize("is_cached", [False, True])
@pytest.mark.parametrize("step", ["compute_fixes", "_apply_fixes", "plan_changes"])
def test_fix_refuses_to_overwrite_concurrent_edit(repo, monkeypatch, step, is_cached):
    repo.commit_files({"memory/a.md": "---\nname: Fix #12\n---\n"})
    if is_cached:
        repo.get_findings()
    edited_text = "---\ntype: user\nname: Fix #12\n---\n"
    module = autofix if step == "_apply_fixes" else fixes
    original_function = getattr(module, step)

    def edit_then_call(*arguments):
        repo.write_files({"memory/a.md": edited_text})
        return original_function(*arguments)

    monkeypatch.setattr(module, step, edit_then_call)
    result = repo.run_memlint("check", "--fix")
    assert (result.code, repo.read_file("memory/a.md")) == (2, edited_text)
    assert "memory/a.md changed" in result.err
