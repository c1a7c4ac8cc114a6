"""memlint.toml and ignore comments."""

import json

import pytest

from memlint.config import Config, parse_config
from tests.support.repos import PROJECT

DEAD_LINK = "[a](gone.md)"
IGNORE_COMMENT = "<!-- memlint: ignore link-dead kept on purpose -->"


def get_messages(repo):
    return [finding["message"] for finding in repo.get_findings()]


@pytest.mark.parametrize(
    ("config", "expected_parts"),
    [
        ('timzone = "UTC"', ["memlint.toml:1:", "Did you mean timezone?"]),
        ('[budgets."a.md"]\nline = 3', ["memlint.toml:2:", "Did you mean lines?"]),
        ('[budgets."a.md"]\nlines = 0', ["memlint.toml:2:", "at least 1"]),
        ('[budgets."a.md"]\nlines = 3\n[budgets."b.md"]\nlines = "3"', ["memlint.toml:4:", "number"]),
        ('[rules]\nlink-ded = "off"', ["memlint.toml:2:", "Did you mean link-dead?"]),
        ('[rules]\nlink-dead = "warn"', ["memlint.toml:2:", "warning"]),
        ('[rules]\n"lnk-*" = "off"', ["memlint.toml:2:", "There is no rule lnk-*"]),
        ('[overrides."a/**"]\nlink-ded = "off"', ["memlint.toml:2:", "Did you mean link-dead?"]),
        ('[roles]\nnotes = "a.md"', ["memlint.toml:2:", "Did you mean note?"]),
        ('timezone = "America/New_Yrok"', ["is not a time zone", "Did you mean America/New_York?"]),
        ("timezone = “UTC”", ["not valid TOML", "straight quotes"]),
        ('[schemas]\n"*.md" = "none.json"', ["memlint.toml:2:", "none.json is not a file"]),
        (b"# caf\xe9", ["memlint.toml is not UTF-8"]),
    ],
)
def test_invalid_config_gives_one_line_error(repo, config, expected_parts):
    run = repo.write_files({"CLAUDE.md": "Be brief.\n", "memlint.toml": config}).run_memlint("check")
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert [part for part in expected_parts if part not in run.err] == [], run.err


@pytest.mark.parametrize(("severity", "code"), [("off", 0), ("info", 0), ("warning", 0), ("error", 1)])
def test_configured_severity_sets_exit_code(repo, severity, code):
    repo.write_files({"CLAUDE.md": DEAD_LINK, "memlint.toml": f'[rules]\nlink-dead = "{severity}"\n'})
    assert [finding["severity"] for finding in repo.get_findings(hints=True)] == (
        [] if severity == "off" else [severity]
    )
    assert repo.run_memlint("check").code == code


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('[rules]\n"link-*" = "warning"', ["warning", "warning"]),
        ('[rules]\nlink-dead = "error"\n"*" = "off"', ["error", "error"]),
        ('[rules]\n"link-*" = "info"\n"*" = "off"', ["info", "info"]),
        ('[overrides."memory/**"]\nlink-dead = "off"', ["error"]),
        ('[rules]\nlink-dead = "off"\n[overrides.memory]\n"*-dead" = "warning"', ["warning"]),
        ('[overrides."memory/*.md"]\nlink-dead = "info"\n[overrides."**"]\n"*" = "warning"', ["warning", "info"]),
    ],
)
def test_severity_by_glob(repo, config, expected):
    repo.write_files({"CLAUDE.md": DEAD_LINK, "memory/a.md": DEAD_LINK, "memlint.toml": config})
    assert [
        finding["severity"] for finding in repo.get_findings(hints=True) if finding["rule"] == "link-dead"
    ] == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('[rules]\n"link-*" = "warning"', True),
        ('[overrides."memory/**"]\n"*" = "off"', True),
        ('[overrides."memory/**"]\n"note-*" = "error"', False),
    ],
)
def test_agent_needs_approval_to_lower_severity_by_glob(repo, config, expected):
    repo.commit_files({"CLAUDE.md": "Be brief.\n", ".memlint/run": "#!/bin/sh\n"})
    repo.commit_files({"memlint.toml": config}, author="Claude <noreply@anthropic.com>")
    assert any(finding["rule"] == "canon-unapproved" for finding in repo.get_findings("--since", "HEAD~1")) == expected


def test_commit_cannot_lower_severity_of_its_own_error(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n", "memlint.toml": ""})
    repo.write_files({"CLAUDE.md": DEAD_LINK, "memlint.toml": '[overrides."*.md"]\n"link-*" = "off"\n'}).stage_files()
    assert repo.run_memlint("check", "--staged").code == 1


def test_config_fields_match_schema():
    properties = json.loads((PROJECT / "schemas" / "config.schema.json").read_text(encoding="utf-8"))["properties"]
    assert set(Config._fields) == {*properties, "skips_advisory", "text"}
    for name, default in Config()._asdict().items():
        if hasattr(default, "_fields"):
            assert set(default._fields) == set(properties[name]["properties"])


def test_config_is_typed_and_immutable():
    config = parse_config('strict = false\nexclude = "a"\n[windows]\nstale = 2\n[site]\nexclude = ["b"]\n')
    assert (config.strict, config.exclude, config.site.exclude) == (False, ("a",), ("b",))
    assert (config.windows["stale"], config.windows["card"]) == (2, 30)
    with pytest.raises(TypeError):
        config.windows["stale"] = 3


def test_roles_and_exclusions_select_files(repo):
    overdue_item = "- [ ] Pick a host, due 2026-12-01\n"
    repo.write_files(
        {"pyproject.toml": "", "CLAUDE.md": "Be brief.\n", "plans/todo.md": overdue_item, "memory/old.md": overdue_item}
    )
    assert repo.get_locations() == ["deadman-overdue memory/old.md:1"]
    repo.write_files({"memlint.toml": 'exclude = ["memory/old.md"]\n[roles]\nregistry = "plans/*.md"\n'})
    assert repo.get_locations() == ["deadman-overdue plans/todo.md:1"]
    repo.write_files({"memlint.toml": '[roles]\ntemplate = ["memory/**"]\n'})
    assert repo.get_locations() == []


@pytest.mark.parametrize(
    ("unit", "size", "name"),
    [("lines", 2, "lines"), ("bytes", 21, "bytes"), ("chars", 20, "characters"), ("words", 4, "words")],
)
def test_cap_is_exact_in_each_unit(repo, unit, size, name):
    repo.write_files(
        {"memory/a.md": "café open\nshop shut\n", "memlint.toml": f'[budgets."memory/*"]\n{unit} = {size}\n'}
    )
    assert get_messages(repo) == []
    repo.write_files({"memlint.toml": f'[budgets."memory/*"]\n{unit} = {size - 1}\n'})
    assert get_messages(repo) == [f"This file has {size} {name}, and its cap is {size - 1}."]


def test_tokens_are_labelled_an_estimate(repo):
    (message,) = get_messages(
        repo.write_files({"CLAUDE.md": "word " * 99, "memlint.toml": '[budgets."*.md"]\ntokens = 9\n'})
    )
    assert "estimate" in message


def test_section_cap_counts_top_level_items(repo):
    config = '[budgets."BRIEF.md".sections."Open loops"]\nitems = 2\n'
    repo.write_files({"memlint.toml": config, "BRIEF.md": "## Open loops\n- a\n  - detail\n- b\n- c\n## Cards\n- d\n"})
    assert repo.get_locations() == ["budget-exceeded BRIEF.md:5"]
    assert get_messages(repo) == ['The section "Open loops" has 3 items, and its cap is 2.']


def test_declared_cap_replaces_default_cap(repo):
    repo.write_files({"memory/cards/2027-01-03-a.md": "- Done.\n" * 41})
    assert [(finding["rule"], finding["severity"]) for finding in repo.get_findings()] == [
        ("budget-exceeded", "warning")
    ]
    assert repo.write_files({"memlint.toml": '[budgets."memory/cards/*"]\nlines = 60\n'}).get_locations() == []


def test_windows_and_limits_override_defaults(repo):
    repo.write_files({"STATUS.md": "Last updated: 2027-01-01\n", ".claude/memory/MEMORY.md": "- A fact.\n" * 11})
    assert repo.get_locations() == []
    repo.write_files({"memlint.toml": "[windows]\nstale = 2\n[limits]\nclaude_memory_lines = 10\n"})
    assert repo.get_locations() == ["context-truncated .claude/memory/MEMORY.md:11", "page-stale STATUS.md:1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{IGNORE_COMMENT}\n{DEAD_LINK}\n{DEAD_LINK}\n\n{DEAD_LINK}\n", ["link-dead CLAUDE.md:5"]),
        (f"{IGNORE_COMMENT}\n- {DEAD_LINK}\n- {DEAD_LINK}\n", ["link-dead CLAUDE.md:3"]),
        (f"{DEAD_LINK} {IGNORE_COMMENT}\n{DEAD_LINK}\n", ["link-dead CLAUDE.md:2"]),
        (f"{IGNORE_COMMENT}\n\n| A |\n|---|\n| {DEAD_LINK} |\n", []),
        (f"<!-- memlint: ignore link-dead, anchor-dead both -->\n{DEAD_LINK} [b](#none)\n", []),
        (f"{IGNORE_COMMENT}\n[b](#none)\n", ["ignore-unused CLAUDE.md:1", "anchor-dead CLAUDE.md:2"]),
        (f"```\n{IGNORE_COMMENT}\n```\n{DEAD_LINK}\n", ["link-dead CLAUDE.md:4"]),
    ],
    ids=["paragraph", "list item", "own line", "table", "two rules", "other rule", "in code"],
)
def test_ignore_comment_covers_next_block(repo, text, expected):
    assert repo.write_files({"CLAUDE.md": text}).get_locations() == expected


def test_misspelled_ignore_suggests_rule_id(repo):
    (finding,) = repo.write_files({"CLAUDE.md": "<!-- memlint: ignore link-ded why -->\nText.\n"}).get_findings()
    assert finding["message"] == 'There is no rule "link-ded".'
    assert "Did you mean link-dead?" in finding["help"]
