"""Which files are memory, and in which role."""

import pytest

from memlint.config import read_config
from memlint.git.tree import read_work_tree
from memlint.workspace.classifier import Classifier

CODE = {"package.json": {}, "src/main.js": "", "README.md": "# App\n", "docs/guide.md": "# Guide\n"}
NOTE = "---\nname: tea\ndescription: How to brew it\n---\nText.\n"
TEXTS = {"tea.md": NOTE, "log.md": "## 2026-12-01\n"}

# Each layout is added to a code repo. A role of None means that a file is not memory.
LAYOUTS = {
    "orders": {
        "CLAUDE.md": "orders",
        "src/AGENTS.md": "orders",
        "GEMINI.md": "orders",
        ".claude/rules/a/b.md": "orders",
    },
    "auto-memory": {
        ".claude/memory/MEMORY.md": "index",
        ".claude/memory/tea.md": "note",
        ".claude/agents/a.md": "orders",
    },
    "subagent": {".claude/agent-memory/cook/MEMORY.md": "index", ".claude/agent-memory/cook/tea.md": "note"},
    "auto-memory elsewhere": {"brain/MEMORY.md": "index", "brain/tea.md": "note"},
    "openclaw": {
        "SOUL.md": "orders",
        "IDENTITY.md": "orders",
        "USER.md": "hot",
        "MEMORY.md": "hot",
        "memory/2026-12-01.md": "journal",
        "memory/2026-12-01-disk-backup.md": "journal",
        "memory/2026-12-02-mail-template.md": "journal",
        "memory/people.md": "note",
        "knowledge/tea.md": "note",
        ".learnings/ERRORS.md": "debrief",
        "skills/cook/SKILL.md": None,
    },
    "memory bank": {
        "memory-bank/activeContext.md": "hot",
        "memory-bank/progress.md": "note",
        "memory-bank/decisionLog.md": "decision",
        "memory-bank/plan-deprecated.md": "archive",
    },
    "registry": {
        "ops/Open_Loops.md": "registry",
        "ops/STATUS.md": "hot",
        "ops/CURRENT_STATE.md": "hot",
        "ops/SESSION_HANDOFF.md": "hot",
        "ops/DECISIONS.md": "decision",
        "ops/sessions/one.md": "debrief",
    },
    "status": {
        "docs/NOW.md": "hot",
        "docs/PROJECT_STATE.md": "hot",
        "docs/adr/ADR-008-tea.md": "decision",
        "docs/adr/README.md": "note",
        "docs/adr/template.md": "template",
        "docs/learnings/one.md": "debrief",
    },
    "handoffs": {"HANDOFF.md": "hot", "agents/handoffs/cook.md": "debrief", "src/sessions/design.md": None},
    "wiki": {
        "wiki/index.md": "index",
        "wiki/log.md": "journal",
        "wiki/hot.md": "hot",
        "wiki/topics/tea.md": "note",
        "wiki/raw/tea.md": "raw",
        "wiki/templates/note.md": "template",
        "wiki/05-templates/bug.md": "template",
        "wiki/lint-report-2026-12-01.md": "archive",
    },
    "vault": {"vault/.obsidian/app.json": None, "vault/My notes/thé.md": "note", "vault/.trash/old.md": None},
    "loop": {
        "memory/capture-log.md": "captures",
        "memory/cards/2026-12-01-tea.md": "card",
        "open-loops.md": "registry",
        "principles.md": "canon",
        "BRIEF.md": "hot",
    },
    "chart": {
        "comprehensive_memory.md": "mechanisms",
        "user_profile.json": "profile",
        "state.json": "state",
        "daily/2026-12-01.json": "daily",
        "journal/2026-12-01.md": "journal",
    },
    "gardener": {"docs/NOW.md": "hot", "debriefs/2026-12-01-a.md": "debrief", "docs/decisions/a.md": "decision"},
    "generic names": dict.fromkeys(["state.json", "docs/index.md", "src/commands/status.md", "data/raw/a.md"]),
    "samples": dict.fromkeys(["tests/fixtures/CLAUDE.md", "examples/a/open-loops.md", "node_modules/a/AGENTS.md"]),
    "packages": dict.fromkeys(
        ["crates/adrs/CHANGELOG.md", "crates/adrs/src/lib.rs", "memory/README.md", "memory/a.py"]
    ),
}


def classify_paths(plain_directory, paths):
    plain_directory.write_files({path: TEXTS.get(path.rpartition("/")[2], "Text.\n") for path in paths})
    tree = read_work_tree(plain_directory.path, None)
    return {path: result.role for path, result in Classifier(tree, read_config(tree)).classifications.items()}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_code_repo_classifies_only_memory_files(plain_directory, layout):
    expected = {path: role for path, role in LAYOUTS[layout].items() if role}
    assert classify_paths(plain_directory.write_files(CODE), LAYOUTS[layout]) == expected


def test_memory_only_repo_classifies_all_markdown_as_notes(plain_directory):
    assert classify_paths(plain_directory, ["CLAUDE.md", "kitchen/tea.md", "LICENSE.md"]) == {
        "CLAUDE.md": "orders",
        "kitchen/tea.md": "note",
    }


def test_openclaw_work_files_are_not_memory(plain_directory):
    roles = classify_paths(
        plain_directory, ["SOUL.md", "MEMORY.md", "OPEN_LOOPS.md", "WORKING.md", "clients/mill/report.md"]
    )
    assert roles == {"SOUL.md": "orders", "MEMORY.md": "hot", "OPEN_LOOPS.md": "registry", "WORKING.md": "note"}


@pytest.mark.parametrize(
    ("opening", "is_stale"),
    [
        ("> Legacy status file. See the board.", False),
        ("**Deprecated:** see the board.", False),
        ("Legacy imports are half done.", True),
    ],
)
def test_retired_status_page_is_not_stale(plain_directory, opening, is_stale):
    plain_directory.write_files({"STATUS.md": f"# Status\n\n{opening}\n\nLast updated: 2026-01-01\n"})
    assert plain_directory.get_locations() == (["page-stale STATUS.md:5"] if is_stale else [])
