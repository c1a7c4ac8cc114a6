"""No view presents an unreadable file as an empty one."""

import json

import pytest

from tests.support.cli_helpers import run_hook

REGISTRY = "# Open loops\n\n## Open\n\n- [ ] L1 2026-12-02 Pay the café, due 2026-12-20\n"
UNREADABLE_REGISTRIES = {
    "windows-1252": REGISTRY.encode("cp1252"),
    "utf-16": REGISTRY.encode("utf-16"),
    "git-crypt": b"\0GITCRYPT\0\x93\x01",
    "unclosed fence": REGISTRY.replace("## Open", "```\n## Open"),
    "dangling symlink": None,
}
NOTICE = "open-loops.md cannot be read"


@pytest.mark.parametrize("variant", UNREADABLE_REGISTRIES)
def test_commands_name_unreadable_registry(repo, variant):
    if content := UNREADABLE_REGISTRIES[variant]:
        repo.write_files({"open-loops.md": content})
    else:
        (repo.path / "open-loops.md").symlink_to("missing.md")
    repo.commit_files({"memory/capture-log.md": "# Captures\n"})

    listing = repo.run_memlint("loop", "list").out
    assert NOTICE in listing and "No item is open" not in listing
    assert (
        json.loads(repo.run_memlint("loop", "list", "--format", "json").out)["unreadable"][0]["path"] == "open-loops.md"
    )
    assert NOTICE in repo.run_memlint("loop", "resolve", "L1").err
    assert NOTICE in repo.run_memlint("nudge").err
    assert NOTICE in repo.run_memlint("status").out
    assert NOTICE in repo.run_memlint("search", "anything").err
    search_result = json.loads(repo.run_memlint("search", "anything", "--format", "json").out)  # from the stored index
    assert [file["path"] for file in search_result["unreadable"]] == ["open-loops.md"]
    assert repo.run_memlint("brief").code == 0
    assert NOTICE in repo.read_file("BRIEF.md") and "None." not in repo.read_file("BRIEF.md")
    assert NOTICE in repo.run_memlint("report").out
    assert NOTICE in run_hook(repo, "session-start")


@pytest.mark.parametrize("path", ["memory/capture-log.md", "memory/cards/2027-01-02-plan.md"])
def test_brief_names_other_unreadable_sources(repo, path):
    repo.commit_files({"open-loops.md": REGISTRY, "memory/capture-log.md": "# Captures\n", path: b"caf\xe9\n"})
    assert f"{path} cannot be read: it is not UTF-8." in repo.run_memlint("brief", "--print").out


def test_chart_names_unreadable_registry_unless_private(repo, tmp_path):
    private_note = b"---\nprivate: true\n---\ncaf\xe9\n"
    repo.commit_files({"open-loops.md": REGISTRY.encode("cp1252"), "memory/salary.md": private_note})
    repo.commit_files({"memory/capture-log.md": "# Captures\n\n- 2027-01-03 [bias] Sunk cost\n"})
    output_directory = tmp_path / "site"
    assert repo.run_memlint("site", "build", "--out", output_directory).code == 0

    pages = {
        path.relative_to(output_directory).as_posix(): path.read_text() for path in output_directory.rglob("*.html")
    }
    for name in ("index.html", "loops/index.html", "brief/index.html", "report/index.html"):
        assert NOTICE in pages[name], name
    assert "No item is overdue" not in pages["index.html"]
    assert not [name for name, html in pages.items() if "salary" in html]


@pytest.mark.parametrize(
    "flags", [["--skip-worktree"], ["--assume-unchanged"], ["--skip-worktree", "--assume-unchanged"]]
)
def test_check_reads_edits_that_git_is_told_to_overlook(repo, flags):
    note = "---\nname: note\n---\n# Note\n"
    repo.commit_files({"memory/note.md": note, "memory/other.md": "[Note](note.md)\n"})
    assert repo.get_locations() == []  # This fills the cache.
    for flag in flags:
        repo.run_git("update-index", flag, "memory/note.md")
    repo.write_files({"memory/note.md": note + "[Plan](missing.md)\n"})
    assert repo.get_locations() == ["link-dead memory/note.md:5"]

    repo.write_files({"memory/note.md": None})
    assert repo.get_locations() == ([] if "--skip-worktree" in flags else ["link-dead memory/other.md:1"])


def test_session_start_counts_unreadable_files_that_it_does_not_name(repo):
    repo.commit_files({f"memory/note-{number}.md": b"caf\xe9\n" for number in range(5)})
    context = run_hook(repo, "session-start")
    assert "memory/note-2.md cannot be read" in context and "2 more files cannot be read" in context
