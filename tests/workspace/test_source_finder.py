"""Other agents' files, skills and home-made directories are read, block no commit and stay off an unlocked chart."""

import pytest

import memlint
from site_plugin.chart.build import build_chart
from tests.support.gate_fixtures import check_change
from tests.support.repos import build_token

CODE = {"package.json": {}, "src/main.js": "", "README.md": "# App\n", "docs/guide.md": "# Guide\n"}
TEXT = "Use short names.\n"


def get_layouts(repo):
    with memlint.open_workspace(repo.path) as workspace:
        return {path: document.layout for path, document in workspace.get_snapshot().documents.items()}


def test_each_source_is_read_and_samples_are_not(repo):
    expected = {
        ".cursor/rules/a/b.mdc": "cursor",
        "web/.cursorrules": "cursor",
        ".github/copilot-instructions.md": "copilot",
        ".github/instructions/a.instructions.md": "copilot",
        ".clinerules/a.md": "cline",
        ".windsurf/rules/a.md": "windsurf",
        ".kiro/steering/tech.md": "kiro",
        ".claude/skills/deploy/SKILL.md": "skills",
        ".claude/agents/scout.md": "subagents",
        ".remember/now.md": "remember",
        ".ai/standards/style.md": "agent-docs",
        "gotchas.md": "agent-docs",
    }
    ignored = ["examples/a/.cursorrules", "node_modules/a/.cursor/rules/a.mdc", ".ai/README.md", "docs/agent.md"]
    ignored.append(".claude/skills/memlint-capture/SKILL.md")
    repo.write_files(CODE | dict.fromkeys([*expected, *ignored], TEXT))
    assert get_layouts(repo) == expected


@pytest.mark.parametrize(
    "files",
    [
        {".claude/skills/pdf/LICENSE.txt": "Terms.\n"},
        {"skills-lock.json": {"skills": {"pdf": {}}}},
        {".claude/skills/pdf/SKILL.md": "---\nname: pdf\nlicense: MIT\n---\n"},
    ],
)
def test_installed_skill_is_not_read(repo, files):
    repo.write_files(CODE | {"CLAUDE.md": TEXT, ".claude/skills/pdf/SKILL.md": TEXT} | files)
    assert list(get_layouts(repo)) == ["CLAUDE.md"]


def test_referenced_documents_follow_edits_to_the_orders(repo):
    orders = "Read docs/style.md first.\n\nThe site is built from docs/guide.md.\n\n- `docs/old.md` is frozen.\n"
    repo.commit_files(
        CODE | {"CLAUDE.md": orders + "- [Readme](README.md)\n", "docs/style.md": TEXT, "docs/old.md": TEXT}
    )
    assert get_layouts(repo) == {"CLAUDE.md": "orders", "docs/style.md": "referenced"}
    repo.commit_files({"CLAUDE.md": TEXT})
    assert list(get_layouts(repo)) == ["CLAUDE.md"]


def test_basic_memory_is_recognized_by_front_matter(repo):
    repo.write_files(CODE | {"kb/tea.md": "---\ntitle: Tea\ntype: note\npermalink: tea\n---\n- [fact] Hot.\n"})
    assert get_layouts(repo) == {"kb/tea.md": "basic-memory"}


def test_roles_cover_any_extension_but_not_a_directory_of_scripts(repo):
    config = '[roles]\norders = ["PROMPT", "prompts/*.j2"]\nnote = ["kb"]\n'
    paths = ["PROMPT", "prompts/a.j2", "kb/a.txt"]
    repo.write_files(CODE | {"memlint.toml": config} | dict.fromkeys([*paths, "kb/run.py", "kb/a.png"], TEXT))
    assert set(get_layouts(repo)) == set(paths)


def test_root_vault_in_code_repo_omits_generated_output(repo):
    paths = ["notes/tea.md", "graph-out/REPORT.md", "src/notes.md"]
    repo.write_files(CODE | {".obsidian/app.json": {}} | dict.fromkeys(paths, TEXT))
    assert set(get_layouts(repo)) & set(paths) == {"notes/tea.md"}


def test_unlisted_file_blocks_a_commit_only_for_a_secret(repo):
    path = ".cursor/rules/a.mdc"
    repo.commit_files(CODE | {"CLAUDE.md": TEXT, path: TEXT * 40})
    repo.stage_files({path: "---\nglobs: *\nalwaysApply: true\n---\nSee [it](mdc:docs/gone.md) and @types/x.ts.\n"})
    assert repo.get_locations("--staged") == [f"link-dead {path}:5"]
    assert repo.run_memlint("check", "--staged").code == 0
    assert not check_change(repo, {path: ""})
    repo.stage_files({path: f"Deploy with {build_token()}.\n"})
    assert repo.run_memlint("check", "--staged").code == 1


def test_listed_file_blocks_a_commit(repo):
    repo.commit_files(CODE | {"memlint.toml": '[roles]\norders = [".kiro/steering"]\n', ".kiro/steering/a.md": TEXT})
    repo.stage_files({".kiro/steering/a.md": "#[[file:docs/guide.md]] and #[[file:docs/gone.md]]\n"})
    assert repo.get_locations("--staged") == ["link-dead .kiro/steering/a.md:1"]
    assert repo.run_memlint("check", "--staged").code == 1


@pytest.mark.parametrize(
    ("config", "is_locked", "is_published"),
    [("", False, False), ("", True, True), ('[roles]\norders = [".cursor/rules"]\n', False, True)],
)
def test_unlocked_chart_omits_unlisted_files(repo, config, is_locked, is_published):
    files = {"CLAUDE.md": "Read `docs/a.md`.\n", ".cursor/rules/a.mdc": "Zebra. @../../docs/b.md\n", "docs/b.md": "x\n"}
    repo.commit_files(CODE | files | {"docs/a.md": "Yak.\n", "memlint.toml": config})
    with memlint.open_workspace(repo.path) as workspace:
        pages = repr(list(build_chart(workspace.get_snapshot(), "App", is_locked).pages))
    assert ("Zebra" in pages) == is_published
    assert ("Yak" in pages) == is_locked
