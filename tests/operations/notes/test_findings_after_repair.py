"""A repair settles the finding that recommends it, and neither hides nor causes another."""

import shlex

import pytest

from tests.operations.notes.helpers import commit_as_agent
from tests.support.cli_helpers import run_successfully

OLD_DAY = "2026-06-01"
STATUS = "# Status\n\n## Work\n\n- Comparing hosts\n- Writing the parser\n\n## Hosts\n\nTwo hosts serve the site.\n"
CODE = {"a.py": "", "b.py": ""}
INDEX = ".claude/memory/MEMORY.md"


def find_by_rule(repo, rule):
    return [finding for finding in repo.get_findings() if finding["rule"] == rule]


def run_help_command(repo, finding):
    run_successfully(repo, *shlex.split(finding["help"].partition("memlint ")[2]))


@pytest.mark.parametrize("origin", ["", "origin: upstream\n"])
def test_help_for_a_flat_skill_gives_a_working_command(repo, origin):
    text = f"---\nname: api\ndescription: API patterns.\n{origin}---\n\nUse nouns.\n"
    repo.commit_files(CODE | {"CLAUDE.md": "Be brief.\n", ".claude/skills/api.md": text})
    run_help_command(repo, *find_by_rule(repo, "not-loaded"))
    assert repo.read_file(".claude/skills/api/SKILL.md") == text
    assert (find_by_rule(repo, "not-loaded"), commit_as_agent(repo)) == ([], [])


@pytest.mark.parametrize("heading", ["", "## Log\n\n"])
def test_index_inline_suggests_a_section_only_if_there_is_one(repo, heading):
    entry = f"- [A](a.md) — {'A long account of the work. ' * 60}\n"
    repo.commit_files({INDEX: f"# Index\n\n{heading}{entry}", ".claude/memory/a.md": "Text.\n"})
    [finding] = find_by_rule(repo, "index-inline")
    assert ("--section" in finding["help"]) == bool(heading)
    if heading:
        run_help_command(repo, finding)
        assert find_by_rule(repo, "index-inline") == []


@pytest.mark.parametrize(
    "arguments", [("split", "STATUS.md", "--section", "Hosts"), ("retire", "STATUS.md:5", "--reason", "Done.")]
)
@pytest.mark.parametrize("is_active", [True, False])
def test_repair_does_not_change_staleness(repo, arguments, is_active):
    repo.commit_files(CODE | {"STATUS.md": STATUS}, day=OLD_DAY)
    if is_active:
        repo.commit_files({"a.py": "x = 1\n"})
    expected_findings = find_by_rule(repo, "page-stale")
    assert len(expected_findings) == is_active
    run_successfully(repo, "note", *arguments)
    assert find_by_rule(repo, "page-stale") == expected_findings
    assert find_by_rule(repo.commit_files(), "page-stale") == expected_findings
    repo.commit_files({"STATUS.md": repo.read_file("STATUS.md").replace("the parser", "the lexer")})
    assert find_by_rule(repo, "page-stale") == []


def test_pointers_are_no_audit_tasks(repo):
    repo.commit_files(CODE | {"CLAUDE.md": STATUS})
    run_successfully(repo, "note", "split", "CLAUDE.md", "--section", "Hosts")
    output = run_successfully(repo, "audit", "--format", "json")
    assert "Two hosts serve the site" in output
    assert "read it before you work" not in output
    assert "Split from" not in output
