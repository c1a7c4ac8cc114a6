"""Detects the agents that a repository uses, so that `init` writes no file for another."""

from collections.abc import Collection

from memlint.scaffold.planned_files import PlannedFiles
from memlint.workspace.snapshot import Snapshot

CLAUDE, CODEX = "claude", "codex"
OTHER_AGENT = "other"  # reads AGENTS.md and .agents/skills/, and runs none of memlint's hooks
AGENTS = (CLAUDE, CODEX, OTHER_AGENT)
_MARKER_PATHS = {
    CLAUDE: ("CLAUDE.md", "CLAUDE.local.md", ".claude"),
    CODEX: (".codex", "AGENTS.override.md"),
    OTHER_AGENT: (
        *(".agents", ".openclaw", ".cursor", ".cursorrules", "GEMINI.md", ".gemini", ".github/copilot-instructions.md"),
        *(".clinerules", ".windsurf", ".windsurfrules", ".kiro", ".opencode", "opencode.json"),
    ),
}


def has_standing_orders(snapshot: Snapshot) -> bool:
    """Return whether AGENTS.md has the text that `init` generates for every layout but `gate`."""
    text = snapshot.read_raw_text(snapshot.tree.resolve_symlinks("AGENTS.md") or "AGENTS.md")
    return "sh .memlint/run" in text


def detect_agents(snapshot: Snapshot, files: PlannedFiles) -> set[str]:
    """Return the agents that have a file in the repository. If none has, return Claude Code and Codex."""
    agents = {
        agent
        for agent, paths in _MARKER_PATHS.items()
        if any(files.has_file(path) or path in snapshot.tree.directories for path in paths)
    }
    if "" in snapshot.layout_roots.get("openclaw", []):  # Its AGENTS.md is not for Codex.
        agents.add(OTHER_AGENT)
    elif files.has_file("AGENTS.md") and not has_standing_orders(snapshot):
        agents.add(CODEX)
    return agents or {CLAUDE, CODEX}


def get_skill_directories(agents: Collection[str]) -> dict[str, bool]:
    """Return each skill directory, and whether one of `agents` reads it."""
    return {".claude/skills": CLAUDE in agents, ".agents/skills": CODEX in agents or OTHER_AGENT in agents}
