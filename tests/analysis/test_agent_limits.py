"""The size limits of the files that each agent loads."""

import re

import pytest

from tests.support.repos import Repo

INDEX = ".claude/memory/MEMORY.md"
SOUL = {"SOUL.md": "Be kind.\n"}


def build_lines(count, letter="a", width=9):
    return (letter * width + "\n") * count


CODEX_CONFIG, CODEX_CAP = ".codex/config.toml", "project_doc_max_bytes = {}\n"
LONG_TEXT = build_lines(600, width=99)
CASES = {
    "200 lines fit": ({INDEX: build_lines(200)}, None),
    "201 do not": ({INDEX: build_lines(201)}, f"{INDEX}:201"),
    "front matter and comments are free": ({INDEX: "---\na: b\n---\n<!--\nc\n-->\n" + build_lines(200)}, None),
    "and do not shift the line": ({INDEX: "---\na: b\n---\n<!--\nc\n-->\n" + build_lines(201)}, f"{INDEX}:207"),
    "a comment in code counts": ({INDEX: "```\n<!-- c -->\n```\n" + build_lines(198)}, f"{INDEX}:201"),
    "Korean is one unit a letter": ({INDEX: build_lines(100, "한", 249)}, None),
    "Chinese over the limit": ({INDEX: build_lines(101, "茶", 249)}, f"{INDEX}:101"),
    "an emoji is two": ({INDEX: build_lines(60, "🍵", 249)}, f"{INDEX}:51"),
    "Codex counts bytes": ({"AGENTS.md": build_lines(40, "한", 341)}, "AGENTS.md:33"),
    "Codex fits 32 KiB": ({"AGENTS.md": build_lines(32, "한", 341)}, None),
    "Codex counts CRLF": ({"AGENTS.md": build_lines(32, "한", 341).replace("\n", "\r\n")}, "AGENTS.md:32"),
    "a chain shares it": (
        {"AGENTS.md": build_lines(30, width=1023), "a/AGENTS.md": build_lines(3, width=1023)},
        "a/AGENTS.md:3",
    ),
    "siblings do not": ({"a/AGENTS.md": build_lines(30, width=1023), "b/AGENTS.md": build_lines(30, width=1023)}, None),
    "OpenClaw fits": (SOUL | {"USER.md": build_lines(40, "茶", 99)}, None),
    "OpenClaw keeps the top": (SOUL | {"USER.md": build_lines(41, "茶", 99)}, "USER.md:31"),
    "OpenClaw keeps less of AGENTS.md": (SOUL | {"AGENTS.md": build_lines(201, width=99)}, "AGENTS.md:91"),
    "OpenClaw does not count TOOLS.md": (
        dict.fromkeys(("AGENTS.md", "SOUL.md", "TOOLS.md", "MEMORY.md"), build_lines(170, width=99)),
        None,
    ),
    "Codex config raises the cap": (
        {"AGENTS.md": build_lines(40, width=1023), CODEX_CONFIG: CODEX_CAP.format(65536)},
        None,
    ),
    "Codex config lowers the cap": (
        {"a/AGENTS.md": build_lines(3), CODEX_CONFIG: CODEX_CAP.format(20)},
        "a/AGENTS.md:3",
    ),
    "Codex config is invalid": ({"AGENTS.md": build_lines(40, width=1023), CODEX_CONFIG: "="}, "AGENTS.md:33"),
    "Codex config has BOM and CRLF": (
        {"AGENTS.md": build_lines(40, width=1023), CODEX_CONFIG: "\ufeffproject_doc_max_bytes = 65_536\r\n"},
        None,
    ),
    "nested CLAUDE.md is cut": ({"a/CLAUDE.md": LONG_TEXT}, "a/CLAUDE.md:401"),
    "nested import is cut": ({"a/CLAUDE.md": "@b.md\n", "a/b.md": LONG_TEXT}, "a/b.md:401"),
    "nested rule is cut": ({"a/.claude/rules/b.md": LONG_TEXT}, "a/.claude/rules/b.md:401"),
    "scoped rule is cut": ({".claude/rules/b.md": "---\npaths: [a]\n---\n" + LONG_TEXT}, ".claude/rules/b.md:403"),
    "root files are not cut": (
        {"CLAUDE.md": LONG_TEXT, ".claude/rules/b.md": LONG_TEXT, "a/CLAUDE.md": "@../CLAUDE.md\n"},
        None,
    ),
    "four hops load": (
        {"CLAUDE.md": "@1.md\n", "4.md": "End.\n"} | {f"{number}.md": f"@{number + 1}.md\n" for number in (1, 2, 3)},
        None,
    ),
    "a fifth does not": (
        {"CLAUDE.md": "@1.md\n", "5.md": "End.\n"} | {f"{number}.md": f"@{number + 1}.md\n" for number in (1, 2, 3, 4)},
        "4.md:1",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_load_limit_reports_first_truncated_line(plain_directory, case):
    files, location = CASES[case]
    assert plain_directory.write_files(files).get_locations("--rule", "context-truncated") == (
        [f"context-truncated {location}"] if location else []
    )


def test_status_shows_each_load_in_its_unit(plain_directory):
    files = {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": build_lines(2, "한", 341), INDEX: build_lines(10, "茶", 1999)}
    output = plain_directory.write_files(files).run_memlint("status").out
    assert "19,999 of 25,000 characters" in output
    assert "2,048 of 32,768 bytes" in output


@pytest.mark.parametrize("directory", ["projects/-shop/memory", "projects/-shop", ""])
def test_lone_auto_memory_index_is_measured(plain_directory, directory):
    plain_directory.write_files({"projects/-shop/memory/MEMORY.md": build_lines(201)})
    assert "cuts this file at line 201" in Repo(plain_directory.path / directory, git=False).run_memlint("check").out


@pytest.mark.parametrize(
    ("text", "loading_files"),
    [
        ("Read @docs/a.md first.", ["CLAUDE.md", "GEMINI.md"]),
        ("Read @docs/a.md, then @docs/a.md", ["CLAUDE.md", "GEMINI.md"]),
        ("Read @docs/a.md, then start.", ["CLAUDE.md"]),
        ("Read @docs/a.md.", ["CLAUDE.md"]),
        ("Read **@docs/a.md**: it helps.", ["CLAUDE.md"]),
        ("Read @docs/a.md: it helps.", []),
        ("Use tabs (see @docs/a.md).", []),
    ],
)
@pytest.mark.parametrize("path", ["CLAUDE.md", "GEMINI.md"])
def test_import_punctuation_depends_on_agent(plain_directory, path, text, loading_files):
    plain_directory.write_files({path: f"{text}\n", "docs/a.md": "Indent with tabs.\n"})
    is_loaded = path in loading_files
    assert bool(re.search(r"(?m)^ +docs/a\.md +\d", plain_directory.run_memlint("status").out)) == is_loaded
    assert plain_directory.get_locations("--rule", "import-dead") == ([] if is_loaded else [f"import-dead {path}:1"])


def test_retired_openclaw_file_gives_info(plain_directory):
    plain_directory.write_files(SOUL | {"USER.md": "Ada.\n", "TOOLS.md": "Use git.\n"})
    findings = plain_directory.get_findings("--rule", "context-truncated", hints=True)
    assert [(finding["path"], finding["severity"]) for finding in findings] == [("TOOLS.md", "info")]
