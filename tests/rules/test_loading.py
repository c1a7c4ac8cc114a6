"""What each agent loads, how often, and up to which size."""

import pytest

import memlint

CODE = {"package.json": {}, "src/main.ts": "", ".gitignore": "dist/\n"}


def build_rule(front_matter):
    return f"---\n{front_matter}\n---\nUse short names.\n"


@pytest.mark.parametrize(
    ("path", "front_matter", "frequency", "line"),
    [
        (".cursor/rules/a.mdc", "globs: *\nalwaysApply: true", "ALWAYS", None),
        (".cursor/rules/a.mdc", "globs: *.py, *.{js,ts}", "ON_DEMAND", None),
        (".cursor/rules/a.mdc", "globs: dist/**", "ON_DEMAND", None),
        (".cursor/rules/a.mdc", "description: Names\nglobs: lib/**/*.ts", "ON_DEMAND", 3),
        (".cursor/rules/a.mdc", 'alwaysApply: "true"', "NEVER", 2),
        (".cursor/rules/a.md", "alwaysApply: true", "NEVER", 1),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", "ON_DEMAND", None),
        (".claude/rules/a.md", "globs: src/**", "ALWAYS", 2),
        (".claude/rules/a.md", "paths:\n  - src/", "ON_DEMAND", None),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', "ALWAYS", None),
        (".github/instructions/a.md", 'applyTo: "**"', "NEVER", 1),
        (".github/instructions/a.instructions.md", 'applyTo: "**"\nexcludeAgent: "code-review"', "ALWAYS", None),
        (".github/instructions/a.instructions.md", 'applyTo: "**"\nexcludeAgent: cloud-agent', "ON_DEMAND", None),
        (".github/instructions/a.instructions.md", "excludeAgent: [coding-agent, code-review]", "NEVER", None),
        (".github/instructions/a.instructions.md", 'applyTo: "**"\nexcludeAgent: review', "ALWAYS", 3),
        (".windsurf/rules/a.md", "trigger: always", "NEVER", 2),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: **/*.ts", "ON_DEMAND", None),
        (".windsurf/rules/a.md", "trigger: glob", "NEVER", 2),
        (".devin/rules/a.md", "trigger: model_decision\ndescription: Names", "ON_DEMAND", None),
        (".devin/rules/a.md", "trigger: manual", "ON_DEMAND", None),
        (".kiro/steering/a.md", "inclusion: fileMatch", "NEVER", 2),
        (".kiro/steering/a.md", "title: A", "ALWAYS", None),
        (".clinerules/a.md", "paths: [lib/**]", "ON_DEMAND", 2),
        (".clinerules/a.md", "paths: []", "NEVER", None),
        ("memory-bank/.clinerules", "title: A", "NEVER", 1),
        (".claude/skills/a.md", "description: Names", "NEVER", 1),
        (".claude/skills/a/SKILL.md", "description: Use when: naming", "ON_DEMAND", None),
        (".ai/archive/a.md", "title: A", "NEVER", None),
    ],
)
def test_activation(repo, path, front_matter, frequency, line):
    repo.write_files(CODE | {path: build_rule(front_matter).replace("\n", "\r\n")})
    assert repo.get_locations() == ([f"not-loaded {path}:{line}"] if line else [])
    with memlint.open_workspace(repo.path) as workspace:
        assert memlint.get_load_frequency(workspace.get_snapshot(), path) == memlint.LoadFrequency[frequency]


@pytest.mark.parametrize("path", [".windsurf/rules/a.md", ".clinerules/a.md", ".kiro/steering/a.md"])
def test_rule_in_a_memory_of_notes_is_read_as_its_agent_reads_it(repo, path):
    front_matter = "trigger: always_on\nglobs: **/*"
    repo.write_files({"open-loops.md": "# Open loops\n", "tea.md": "Green.\n", path: build_rule(front_matter)})
    assert repo.get_locations() == []
    with memlint.open_workspace(repo.path) as workspace:
        assert memlint.get_load_frequency(workspace.get_snapshot(), path) == memlint.LoadFrequency.ALWAYS


def test_import_with_space_and_lower_case_name(repo):
    repo.write_files(CODE | {"claude.md": "@docs/Team Notes/a.md\n", "docs/Team Notes/a.md": "Text.\n"})
    assert repo.get_locations() == ["not-loaded claude.md:1"] * 2


def test_kiro_references_start_at_the_root(repo):
    repo.write_files(
        CODE | {".kiro/steering/a.md": "#[[file:src/main.ts:1-2]]\n\n#[[folder:src]]\n\n#[[folder:lib]]\n"}
    )
    assert repo.get_locations() == ["link-dead .kiro/steering/a.md:5"]


def test_windsurf_truncates_a_rule(repo):
    repo.write_files(CODE | {".windsurf/rules/a.md": "".join(f"{index:099}\n" for index in range(130))})
    assert repo.get_locations("--rule", "context-truncated") == ["context-truncated .windsurf/rules/a.md:121"]


def test_hermes_limit_follows_its_config(repo):
    repo.write_files({"SOUL.md": "Be direct.\n", "memories/MEMORY.md": "Tea.\n§\n" + "word " * 500})
    assert repo.get_locations() == ["context-truncated memories/MEMORY.md:3"]
    repo.write_files({"config.yaml": "memory:\n  memory_char_limit: 4000\n"})
    assert repo.get_locations() == []


@pytest.mark.parametrize("path", [".hermes.md", "HERMES.md"])
def test_hermes_cuts_the_middle_of_project_instructions(repo, path):
    repo.write_files(CODE | {path: "".join(f"{index:099}\n" for index in range(480))})
    assert repo.get_findings("--rule", "context-truncated") == []
    repo.write_files({path: repo.read_file(path) + "One more line.\n"})
    [finding] = repo.get_findings("--rule", "context-truncated")
    assert (finding["line"], finding["severity"]) == (337, "warning")


def test_hermes_context_limit_follows_its_config(repo):
    soul = "".join(f"# {name}\n{'x' * 990}\n" for name in ("Head", "Middle", "Tail")) + "# End\nBye.\n"
    repo.write_files(
        {"SOUL.md": soul, "memories/MEMORY.md": "Tea.\n", "config.yaml": "context_file_max_chars: 1_500\n"}
    )
    [finding] = repo.get_findings("--rule", "context-truncated")
    assert finding["severity"] == "error"
    assert finding["message"].endswith('the limit is 1,500. The agent loses part of "Middle" and "Tail".')


@pytest.mark.parametrize(("pattern", "expected_count"), [("**/*.md", 0), ("system", 1), ("*.md", 1), ("System/*", 1)])
def test_letta_override_matches_the_whole_path(repo, pattern, expected_count):
    settings = {"maxFileCharacters": 10.0, "fileCharacterLimits": [{"pattern": pattern, "maxCharacters": None}]}
    repo.write_files({"system/persona.md": b"Be brief.\r\n", ".memfs.config.json": settings})
    assert len(repo.get_findings("--rule", "context-truncated")) == expected_count


def test_letta_has_its_own_limits(repo):
    index = "- [Tea](tea.md)\n" + "".join(f"- fact {number}\n" for number in range(250))
    repo.write_files({"MEMORY.md": index, "tea.md": "word " * 1000, ".memfs.config.json": {"maxFileCharacters": 4000}})
    assert repo.get_locations() == ["context-truncated tea.md:1"]


def test_text_output_leads_with_files_loaded_at_start(repo):
    link = "See [[absent]].\n"
    repo.write_files(CODE | {".ai/a.md": link, ".kiro/steering/a.md": link})
    assert repo.run_memlint("check").out.startswith(".kiro/steering/a.md:1")


def test_summary_describes_referenced_files(repo):
    repo.write_files(CODE | {"CLAUDE.md": "Read `docs/style.md` first.\n", "docs/style.md": "Use tabs.\n"})
    assert "2 memory files (files that agents are told to read) on" in repo.run_memlint("check").out
    assert "files that agents are told to read" in repo.run_memlint("status").out


@pytest.mark.parametrize(
    ("path", "content", "expected_cause"),
    [
        ("config.yaml", "memory:\n  memory_char_limit: [4000\n", "line 3"),
        ("config.yaml", "memory:\n  memory_char_limit: 4k\n", "memory_char_limit must be a positive integer"),
        ("config.yaml", "memory: 4000\n", "memory must map keys to values"),
        ("config.yaml", "memory: {}\n".encode("utf-16"), "it is not UTF-8"),
        (".memfs.config.json", '{\n"maxFileCharacters": 40,}', "line 2"),
        (".memfs.config.json", {"maxFileCharacters": "40"}, "maxFileCharacters must be a positive integer"),
        (".memfs.config.json", {"fileCharacterLimits": [{}]}, "must have a pattern"),
        (".codex/config.toml", "project_doc_max_bytes = 4k\n", "line 1"),
    ],
)
def test_invalid_agent_config_is_reported_with_its_cause(repo, path, content, expected_cause):
    hermes_files = {"SOUL.md": "Be direct.\n", "memories/MEMORY.md": "Tea.\n"}
    repo.write_files(hermes_files if path == "config.yaml" else {"AGENTS.md": "Be brief.\n"})
    repo.write_files({path: "{}" if path.endswith(".json") else b"\xef\xbb\xbf# Empty\r\n"})
    assert repo.get_findings("--rule", "unreadable") == []
    [finding] = repo.write_files({path: content}).get_findings("--rule", "unreadable")
    assert (finding["path"], finding["severity"]) == (path, "warning")
    assert expected_cause in finding["message"]
