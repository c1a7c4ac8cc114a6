import json
import re
import subprocess
import sys
from datetime import date, timedelta

import pytest

from memlint import open_workspace
from memlint.analysis.historical_text import LineKind, get_line_contexts
from memlint.workspace.auto_memory import encode_project_path
from tests.operations.notes.helpers import assert_refused, commit_as_agent, list_dead_references
from tests.support.cli_helpers import read_all_files, run_successfully

FILLER = "with enough detail to take up room in the file. " * 4


def split_file(repo, path, *arguments):
    """Split `path`, assert that the result is healthy and complete, and return its text."""
    old_lines = set(repo.read_file(path).splitlines())
    run_successfully(repo, "note", "split", path, *arguments)
    assert old_lines <= {line for content in read_all_files(repo).values() for line in content.decode().splitlines()}
    assert commit_as_agent(repo) == []
    assert "budget" not in (output := repo.run_memlint("check").out)
    assert "context-truncated" not in output
    assert "index-missing" not in output
    return repo.read_file(path)


def test_flat_index_becomes_topic_indexes(repo):
    names = [f"{('feedback', 'project', 'reference')[number % 3]}_n{number}" for number in range(240)]
    entries = [f"- [{name}]({name}.md){' ⚠' if name == 'project_n1' else ''}\n" for name in names]
    files = {f".claude/memory/{name}.md": "Text.\n" for name in names}
    text = split_file(
        repo.commit_files(files | {".claude/memory/MEMORY.md": "".join(entries)}), ".claude/memory/MEMORY.md"
    )
    assert len(text.splitlines()) == 150
    assert all(entry in text for entry in entries if "feedback" in entry or "⚠" in entry)
    assert entries[-1] in text
    assert "- [Project](index-project.md) — index of" in text
    assert entries[4] in repo.read_file(".claude/memory/index-project.md")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("order", [1, -1])
def test_status_page_keeps_what_is_recent_or_important(repo, newline, order):
    entries = [f"- {date(2026, 6, 1) + timedelta(number)}: Entry {number}, {FILLER}\n" for number in range(200)]
    entries[3] = "- 2026-06-04 IMPORTANT: the key is in the vault.\n"
    text = f"# Status\n\n## Hosts\n\nTwo.\n\n## Work\n\n{''.join(entries[::order])}\n## Next\n\n- Ship\n"
    repo.commit_files({"STATUS.md": text.replace("\n", newline), "a.py": ""})
    text = split_file(repo, "STATUS.md")
    assert 14_000 < len(text) <= 15_000
    assert all(part in text for part in ("IMPORTANT", "Entry 199,", "Two.", "- Ship"))
    assert "Entry 0," not in text
    assert text.count("\n") == text.count(newline)
    assert "fits its limits" in run_successfully(repo, "note", "split", "STATUS.md")


def test_openclaw_notes_go_where_its_search_looks(repo):
    text = "".join(f"- Fact {number}, {FILLER}\n" for number in range(150))
    repo.commit_files({"SOUL.md": "Soul.\n", "MEMORY.md": text})
    assert "(memory/memory-earlier-entries.md)" in split_file(repo, "MEMORY.md")


def test_section_budget_and_table_header(repo):
    rows = "".join(f"| h{number} | up |\n" for number in range(12))
    config = '[budgets."memory/a.md".sections.Hosts]\nitems = 8\n'
    repo.commit_files(
        {"memory/a.md": f"# A\n\n## Hosts\n\n| Host | State |\n|---|---|\n{rows}", "memlint.toml": config}
    )
    assert split_file(repo, "memory/a.md").count("| up |") == 5
    assert "| Host | State |\n|---|---|\n| h" in repo.read_file("memory/a-hosts.md")


def test_anchors_and_relative_links_follow_a_section(repo):
    orders = (
        "# Orders\n\nSee [it](#steps-1).\n\n## Build\n\n### Steps\n\nMake.\n\n"
        "## Deploy\n\n### Steps\n\nAfter [build](#build), read [this][1].\n\n## End\n\n[1]: a.py\n"
    )
    journal = "[x](../CLAUDE.md#steps-1)\n"
    repo.commit_files({"CLAUDE.md": orders, "a.py": "", "memory/2027-01-01.md": journal, "memory/a.md": journal})
    run_successfully(repo, "note", "split", "CLAUDE.md", "--section", "deploy")
    assert "[it](memory/claude-deploy.md#steps)" in repo.read_file("CLAUDE.md")
    assert repo.read_file("memory/claude-deploy.md").endswith(
        "[build](../CLAUDE.md#build), read [this][1].\n\n[1]: ../a.py\n"
    )
    assert (repo.read_file("memory/a.md"), repo.read_file("memory/2027-01-01.md")) == (
        "[x](claude-deploy.md#steps)\n",
        journal,
    )
    assert list_dead_references(repo) == []


def test_comment_is_never_cut_or_quoted(repo):
    entries = [f"- Fact {number}, {FILLER}\n" for number in range(150)]
    comment = "%%\n\n## Diagnosis\n\n" + "".join(entries[:100]) + "\n%%\n"
    repo.commit_files({"STATUS.md": f"# Status\n\n## Notes\n\n{comment}\n{''.join(entries[100:])}", "a.py": ""})
    assert "Diagnosis" not in split_file(repo, "STATUS.md")
    assert any(comment.encode() in content for content in read_all_files(repo).values())


def test_important_text_that_cannot_fit_is_refused(repo):
    repo.commit_files({"STATUS.md": "# S\n\n## Critical\n\n" + f"- Fact, {FILLER}\n" * 150})
    assert_refused(repo, "Choose with --section", "split", "STATUS.md")


def test_help_of_an_overlong_auto_memory_in_the_home_is_a_command_that_repairs_it(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "my home"))
    directory = tmp_path / "my home/.claude/projects" / encode_project_path(str(repo.path)) / "memory"
    directory.mkdir(parents=True)
    (directory / "MEMORY.md").write_text("".join(f"- Fact number {number}\n" for number in range(250)))
    repo.write_files({"CLAUDE.md": "Be brief.\n", "a.py": ""})
    findings = json.loads(repo.run_memlint("check", "--format=json").out)["findings"]
    [help_text] = [finding["help"] for finding in findings if finding["rule"] == "context-truncated"]
    arguments = re.search(r"memlint (-C .*) to move", help_text)[1]
    subprocess.run(["sh", "-c", f'"$0" -m memlint {arguments}', sys.executable], cwd=repo.path, check=True)
    assert len((directory / "MEMORY.md").read_text().splitlines()) == 150
    assert read_all_files(repo).keys() == {"CLAUDE.md", "a.py"}


def test_content_file_named_memory_does_not_become_an_index(repo):
    text = "".join(f"- Fact {number}, {FILLER}\n" for number in range(150))
    assert "(./memory-earlier-entries.md)" in split_file(
        repo.commit_files({"memory/MEMORY.md": text}), "memory/MEMORY.md"
    )


def create_log_entries(count=200):
    return "".join(f"- {date(2026, 6, 1) + timedelta(number)}: Entry {number}, {FILLER}\n" for number in range(count))


@pytest.mark.parametrize("arguments", [(), ("--section", "Log")])
@pytest.mark.parametrize(
    "marker",
    [
        "<!-- Appended by session-end.js -->\n",
        "<!-- BEGIN stats -->\n- 2026-01-01: 4 runs\n<!-- END stats -->\n",
        "\n<!-- stats -->\n\n- 2026-01-01: 4 runs\n\n<!-- /stats -->\n",
    ],
)
def test_markers_and_managed_regions_stay(repo, marker, arguments):
    entries = "".join(reversed(create_log_entries().splitlines(keepends=True)))
    repo.commit_files({"STATUS.md": f"# Status\n\n## Log\n\n{entries}{marker}", "a.py": ""})
    text = split_file(repo, "STATUS.md", *arguments)
    assert marker.strip() in text
    assert "Entry 1," not in text
    assert sum(b"<!--" in content for path, content in read_all_files(repo).items() if str(path).endswith(".md")) == 1


def test_conventions_and_stack_outlast_recent_log_entries(repo):
    rules = "".join(f"- Rule {number} (as of 2026-01-02), {FILLER}\n" for number in range(30))
    stack = "".join(f"- Library {number}\n" for number in range(20))
    log = "".join(f"- 2026-12-{20 + number % 9}: Entry {number}, {FILLER}\n" for number in range(100))
    repo.commit_files(
        {"STATUS.md": f"# Status\n\n## Tech Stack\n\n{stack}\n## Conventions\n\n{rules}{log}", "a.py": ""}
    )
    text = split_file(repo, "STATUS.md")
    assert rules in text
    assert stack in text


def test_overlong_conventions_leave_before_short_sections_and_last_first(repo):
    rules = "".join(f"- Rule {number}, {FILLER}\n" for number in range(120))
    text = f"# Status\n\n## Products\n\nA camera.\n\n## Conventions\n\n{rules}{create_log_entries(20)}"
    text = split_file(repo.commit_files({"STATUS.md": text, "a.py": ""}), "STATUS.md")
    assert all(part in text for part in ("A camera.", "Rule 0,"))
    assert not any(part in text for part in ("Rule 119,", "Entry 19,"))


@pytest.mark.parametrize("arguments", [(), ("--section", "Modules")])
def test_oversized_section_becomes_several_notes(repo, arguments):
    rows = "".join(f"| m{number} | {FILLER * 5} |\n" for number in range(130))
    other_text = "".join(f"- Fact {number}\n" for number in range(200))
    text = f"# Map\n\n## Modules\n\n| Name | Job |\n|---|---|\n{rows}\n## Other\n\n{other_text}"
    split_file(repo.commit_files({"memory/map.md": text}), "memory/map.md", *arguments)
    notes = [path.read_text() for path in repo.path.glob("memory/map-modules*.md")]
    assert len(notes) >= 3
    assert all(len(note) < 41_000 and note.count("| Name | Job |\n|---|---|\n| m") == 1 for note in notes)


@pytest.mark.parametrize(
    ("name", "template", "arguments"),
    [
        ("a", "# A\n\n## History\n\n### Parser\n\n{}", ("--section", "Parser")),
        ("a", "# A\n\nText.\n\n# History\n\n{}", ("--section", "History")),
        ("parser-history", "# A\n\n## Parser\n\n{}", ("--section", "Parser")),
        ("a", "# A\n\n## Parser\n\n**Completed:**\n\n{}", ()),
    ],
)
def test_moved_history_is_still_a_record(repo, name, template, arguments):
    entries = "".join(f"- Module {number} parses it, {FILLER}\n" for number in range(120))
    split_file(repo.commit_files({f"memory/{name}.md": template.format(entries)}), f"memory/{name}.md", *arguments)
    with open_workspace(repo.path) as workspace:
        snapshot = workspace.get_snapshot()
        kinds = [
            context.kind
            for document in snapshot.documents.values()
            for line, context in zip(*get_line_contexts(snapshot, document), strict=True)
            if line.startswith("- Module")
        ]
    assert kinds == [LineKind.RECORD] * 120


def test_unlisted_decision_is_still_reported_after_split(repo):
    names = [f"decisions/{number:04}-choice.md" for number in range(1, 15)]
    files = {f".claude/memory/{name}": f"# Choice {name[10:14]}\n" for name in names}
    entries = "".join(f"- [{name}]({name})\n" for name in names[1:])
    repo.commit_files(files | {".claude/memory/MEMORY.md": f"# Index\n\n## Decisions\n\n{entries}"})
    run_successfully(repo, "note", "split", ".claude/memory/MEMORY.md", "--section", "Decisions")
    paths = [finding["path"] for finding in repo.get_findings() if finding["rule"] == "index-missing"]
    assert paths == [f".claude/memory/{names[0]}"]


def test_emptied_subsection_takes_its_heading_and_the_project_summary_stays(repo):
    rows = "".join(f"| Part {number} | {FILLER}|\n" for number in range(40))
    sections = "".join(f"## Area {number}\n\n- Area {number} {FILLER}\n\n" for number in range(45))
    summary = f"## Project\n\nA kiln controller {FILLER * 7}\n\n"
    components = f"## Components\n\n| Name | Job |\n|---|---|\n{rows}\n"
    repo.commit_files({"CLAUDE.md": f"{summary}# Stack\n\n{components}{sections}", "a.py": ""})
    text = split_file(repo, "CLAUDE.md")
    assert "Part " not in text
    assert "## Components" not in text
    assert summary in text
