"""Plans what `init` writes. Only an upgrade replaces text, and only text that `init` generated."""

import json
import os
from typing import NamedTuple

from memlint.analysis.agent_imports import follow_imports
from memlint.analysis.brief import BRIEF_FILE, encode_brief
from memlint.config import find_key_line, parse_config
from memlint.editing.text_edits import BOM
from memlint.gate.comparison import compare_snapshots
from memlint.git.client import Git
from memlint.git.project_root import CONFIG_FILE
from memlint.model.enums import Role
from memlint.model.records import OWN_LAYOUTS, Finding
from memlint.operations.timezone import get_zone_name
from memlint.scaffold.agents import CLAUDE, detect_agents, get_skill_directories, has_standing_orders
from memlint.scaffold.generated_files import GeneratedFiles
from memlint.scaffold.git_hooks import INSTALLER, LAUNCHER, SOURCE_FILE
from memlint.scaffold.hook_settings import AGENT_SETTINGS, write_agent_hooks, write_pre_commit_config
from memlint.scaffold.install_source import convert_github_url, is_same_repository
from memlint.scaffold.mcp_settings import offer_mcp_server, register_mcp_server
from memlint.scaffold.planned_files import PlannedFiles, append_block
from memlint.scaffold.skills import list_skills, read_skill
from memlint.scaffold.workflows import write_workflows
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import truncate_text
from memlint.util.globs import compile_globs
from memlint.util.resources import read_resource
from memlint.workspace.snapshot import Snapshot

# For each layout: the files to create, each skipped if an existing file has its role.
_LAYOUT_FILES = {
    "loop": {
        "memory/capture-log.md": Role.CAPTURES,
        "open-loops.md": Role.REGISTRY,
        "principles.md": Role.NONE,
        "profile.md": Role.NONE,
    },
    "chart": {"user_profile.json": Role.PROFILE, "comprehensive_memory.md": Role.MECHANISMS, "state.json": Role.STATE},
    "gardener": {"docs/NOW.md": Role.NONE},
}
_LAYOUT_DIRECTORIES = {
    "loop": ("memory/cards",),
    "chart": ("journal", "daily"),
    "gardener": ("debriefs", "docs/decisions"),
}
_LAYOUT_CAPS = {
    "loop": {BRIEF_FILE: "chars = 9000", "memory/cards/*.md": "lines = 40"},
    "gardener": {"docs/NOW.md": "lines = 25", "debriefs/*.md": "lines = 40"},
}
GATE_LAYOUT = "gate"  # no memory files and no agent files
CLAUDE_IMPORTS = {"CLAUDE.md": "@AGENTS.md\n", ".claude/CLAUDE.md": "@../AGENTS.md\n"}


class InitOptions(NamedTuple):
    layouts: list[str]  # of OWN_LAYOUTS; none for the gate alone, or to upgrade what is there
    domains: list[str]
    zone: str
    source: str | None  # from --source
    installed_source: str | None  # where the running copy came from
    journal_prompts: bool
    owner: str
    is_upgrade: bool = False
    registers_mcp: bool = False
    agents: tuple[str, ...] = ()  # by default, those that the repository uses


class InitPlan(NamedTuple):
    change_set: ChangeSet  # with paths relative to the top of the repository
    kept_paths: list[str]  # relative to the memory's root
    exposed_findings: list[Finding]  # those in existing files that the new layouts reveal


def plan_init(snapshot: Snapshot, git: Git, options: InitOptions) -> InitPlan:
    """Return the changes of `init`. What the user must know or do is in the change set's `warnings`."""
    return _InitPlanner(snapshot, git, options).build_plan()


class _InitPlanner:
    def __init__(self, snapshot: Snapshot, git: Git, options: InitOptions) -> None:
        self._snapshot, self._git, self._options = snapshot, git, options
        self._files = PlannedFiles(snapshot.tree, git)
        self._recorded_source = snapshot.read_raw_text(SOURCE_FILE).strip()
        self._generated = GeneratedFiles(self._files, git, options.is_upgrade, self._recorded_source)
        self._is_gate_only = not options.layouts and not (options.is_upgrade and self._has_agent_files())
        self._agents = set() if self._is_gate_only else set(options.agents) or detect_agents(snapshot, self._files)

    def _has_agent_files(self) -> bool:
        """Return whether an earlier `init` set up more than the gate."""
        has_hooks = any(self._files.contains_text(path, LAUNCHER) for path in AGENT_SETTINGS.values())
        has_skills = any(path.endswith("/SKILL.md") for path in self._generated.get_existing_bases())
        return has_hooks or has_skills or has_standing_orders(self._snapshot)

    def build_plan(self) -> InitPlan:
        files, options = self._files, self._options
        if options.is_upgrade and not any(map(files.has_file, (".memlint", CONFIG_FILE))):
            raise InvalidArgumentError(
                f"--upgrade needs a memory that init set up, and {self._git.root} has none. Omit it."
            )
        for layout in options.layouts:
            self._plan_layout(layout)
        self._plan_orders()
        self._plan_source()
        self._plan_tooling()
        if options.registers_mcp:
            register_mcp_server(files)
        elif files.overlays:
            offer_mcp_server(files)
        self._generated.write_manifest()
        if not self._is_gate_only or options.domains or options.zone != get_zone_name(self._snapshot.config):
            self._plan_config()
        self._note_ignored_files()
        findings = self._find_exposed_findings()
        change_set = files.build_changes().with_message("", *dict.fromkeys(files.notes))
        return InitPlan(change_set, sorted(files.kept_paths - files.overlays.keys()), findings)

    def _find_exposed_findings(self) -> list[Finding]:
        if not self._files.overlays:
            return []
        return compare_snapshots(self._snapshot, self._build_snapshot(), preserve_strict=False).new_findings

    def _note_ignored_files(self) -> None:
        ignored_paths = sorted(self._git.filter_ignored(list(self._files.overlays)) - self._snapshot.tree.files.keys())
        if ignored_paths:
            self._files.notes.append(
                f"git ignores {truncate_text(', '.join(ignored_paths), 300)}. "
                "A cloud session has only what is committed: use git add --force."
            )

    def _render_template(self, name: str) -> str:
        values = {
            "@TODAY@": str(self._snapshot.today),
            '"@OWNER@"': json.dumps(self._options.owner, ensure_ascii=False),
        }
        text = read_resource(f"templates/{name}")
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        return text

    def _create_memory_file(self, path: str, text: str) -> None:
        if path.lower() in map(str.lower, self._snapshot.documents):
            self._files.kept_paths.add(path)
        else:
            self._files.create_file(path, text)

    def _plan_layout(self, layout: str) -> None:
        for path, role in _LAYOUT_FILES[layout].items():
            if existing_document := next(self._snapshot.iter_by_role(role), None):
                self._files.kept_paths.add(existing_document.path)
            else:
                self._create_memory_file(path, self._render_template(f"files/{os.path.basename(path)}"))
        for directory in _LAYOUT_DIRECTORIES[layout]:
            if not self._files.has_file(directory) and directory not in self._snapshot.tree.directories:
                self._files.create_file(f"{directory}/.gitkeep", "")

    def _plan_orders(self) -> None:
        if self._is_gate_only:
            return
        options = self._options
        requested_names = ["memory", *options.layouts] if options.layouts else []
        for name in ("memory", *OWN_LAYOUTS):
            text = read_resource(f"templates/orders/{name}.md")
            self._generated.write_block("AGENTS.md", name, text, text.partition("\n")[0], name in requested_names)
        if not requested_names or CLAUDE not in self._agents:
            return
        tree = self._snapshot.tree
        claude_path = next((path for path in CLAUDE_IMPORTS if path in tree.files), "CLAUDE.md")
        imported_paths = follow_imports(self._snapshot, [tree.resolve_symlinks(claude_path) or claude_path], 4)[0]
        if tree.resolve_symlinks("AGENTS.md") not in imported_paths:
            line = CLAUDE_IMPORTS[claude_path]
            self._files.edit_file(
                claude_path,
                lambda text: text if f"\n{line}" in text else append_block(text, line),
                "Import AGENTS.md by hand.",
            )

    def _select_source(self) -> str:
        options, recorded = self._options, self._recorded_source
        if not recorded:
            return options.source or options.installed_source or ""
        if not options.is_upgrade:
            return recorded
        # The upgraded workflows and skills need the version that generated them.
        installed, recorded = options.installed_source, convert_github_url(recorded)
        return options.source or (installed if installed and is_same_repository(installed, recorded) else recorded)

    def _plan_source(self) -> None:
        source, notes = self._select_source(), self._files.notes
        if not source:
            notes.append(
                "CI and cloud clones cannot install memlint yet. Run init again with --source URL, "
                "a git URL of memlint."
            )
            return
        if source != self._recorded_source:
            self._files.edit_file(SOURCE_FILE, lambda text: f"{source}\n", "Write memlint's git URL into it.")
        requested_source = self._options.source or self._options.installed_source
        if requested_source != source and (requested_source or self._options.is_upgrade):
            notes.append(
                f"{SOURCE_FILE} names another source. "
                "To change what CI and cloud clones install, run memlint init --upgrade --source URL."
            )
        if not source.removeprefix("git+").startswith(("https:", "http:", "git:")):
            notes.append(f"CI and cloud clones cannot reach the SSH URL or path in {SOURCE_FILE}. Give an HTTPS URL.")

    def _plan_tooling(self) -> None:
        generated, prefix = self._generated, self._git.prefix
        generated.write_file(LAUNCHER, read_resource("templates/launcher.sh"), is_required=True)
        generated.write_file(INSTALLER, read_resource("templates/install.sh"), is_required=True)
        write_workflows(generated, prefix, self._is_gate_only)
        for name in list_skills():
            for directory, should_add in get_skill_directories(self._agents).items():
                path = f"{directory}/{name}/SKILL.md"
                generated.write_file(path, read_skill(name), should_add=should_add)
        write_pre_commit_config(generated, should_create=not self._snapshot.tree.files)
        if self._is_gate_only:
            return
        generated.write_block(".gitattributes", "memlint", read_resource("templates/gitattributes"), "merge=memlint")
        write_agent_hooks(generated, prefix, self._agents, self._options.journal_prompts)

    def _build_snapshot(self) -> Snapshot:
        snapshot = self._snapshot
        content = self._files.overlays.get(CONFIG_FILE)
        config = parse_config(content.decode("utf-8-sig")) if content else snapshot.config
        return snapshot.derive_snapshot(self._files.get_tree(), config)

    def _plan_config(self) -> None:
        """Plan the config. Omit each cap that a file already exceeds, and unset `strict` if closed items lack doors."""
        snapshot, options = self._snapshot, self._options
        caps = {
            glob: cap
            for layout in options.layouts
            for glob, cap in _LAYOUT_CAPS.get(layout, {}).items()
            if glob not in snapshot.config.budgets
        }
        if self._files.has_file(CONFIG_FILE) and tuple(options.domains) not in ((), snapshot.config.domains):
            self._files.notes.append(f"{CONFIG_FILE} is there already, so its domains stay as they are.")
        if self._files.has_file(CONFIG_FILE) and options.zone != get_zone_name(snapshot.config):
            self._files.notes.append(
                f"{CONFIG_FILE} is there already, so its timezone stays as it is. Change it there."
            )
        self._write_config(caps, [])
        findings = self._find_exposed_findings()
        exceeded_globs = {
            glob
            for glob in caps
            for finding in findings
            if finding.rule == "budget-exceeded" and compile_globs([glob])(finding.violation.path)
        }
        has_missing_doors = not self._files.has_file(CONFIG_FILE) and any(
            finding.rule in ("door-missing", "item-expired") for finding in findings
        )
        self._files.notes += [
            f"{glob} is over this layout's cap ({caps[glob]}), so that cap was not made hard."
            for glob in sorted(exceeded_globs)
        ]
        if has_missing_doors:
            self._files.notes.append(
                "Some closed items do not say whether they were resolved, rejected or expired, so the config has "
                "strict = false. Add that to each, and remove the setting."
            )
        self._write_config(
            {glob: cap for glob, cap in caps.items() if glob not in exceeded_globs},
            ["strict = false"] if has_missing_doors else [],
        )
        if CONFIG_FILE in self._files.overlays and (has_missing_doors or self._files.has_file(CONFIG_FILE)):
            self._files.notes.append(
                f"{CONFIG_FILE} is canon, which only a person may approve. For an agent to commit this change, "
                "the person must agree: add the trailers "
                f'"Canon: {CONFIG_FILE}" and "Approved-by: NAME".'
            )
        if "loop" in options.layouts:
            self._create_memory_file(BRIEF_FILE, encode_brief(self._build_snapshot(), BRIEF_FILE).decode())

    def _write_config(self, caps: dict[str, str], extra_settings: list[str]) -> None:
        self._files.overlays.pop(CONFIG_FILE, None)
        options, parts = self._options, []
        if not self._files.has_file(CONFIG_FILE):
            domains = [f"domains = {json.dumps(options.domains, ensure_ascii=False)}"] if options.domains else []
            parts.append("\n".join([f'timezone = "{options.zone}"', *domains, *extra_settings]))
        parts += [f'[budgets."{glob}"]\n{cap}' for glob, cap in caps.items()]
        if "gardener" in options.layouts and not find_key_line(self._snapshot.config.text, "writers"):
            parts.append('[writers]\n"docs/NOW.md" = ["gardener/*"]')

        def append_settings(old: str) -> str:
            import tomllib

            new = append_block(old, "\n\n".join(parts) + "\n") if parts else old
            tomllib.loads(new.removeprefix(BOM))
            return new

        self._files.edit_file(CONFIG_FILE, append_settings, "Add the layout's budgets by hand.")
