"""Findings that are hints or nothing because no owner would act on them, each beside a variant that is reported."""

import pytest

CODE = {"package.json": "{}\n", "src/main.ts": "export const count = 1;\n"}
MEMORY = ".claude/memory"
INDEX = {f"{MEMORY}/MEMORY.md": "- [Tea](tea.md)\n", f"{MEMORY}/tea.md": "Green.\n"}
STATUS = "Comparing hosts.\n"
BANK = ".kilocode/rules/memory-bank"


def get_severities(repo, rule):
    return [finding["severity"] for finding in repo.get_findings("--rule", rule, hints=True)]


def commit_before_more_work(repo, files):
    repo.commit_files(CODE | files, day="2026-08-01")
    return repo.commit_files({"src/main.ts": "\n"}, day="2026-12-01")


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (f"{BANK}/brief.md", STATUS, []),
        ("brief.md", STATUS, ["warning"]),
        ("memory-bank/activeContext.md", "# Context\n\nThis file is intended to hold the focus.\n", ["info"]),
        ("memory-bank/activeContext.md", "# Context\n\nThis file tracks the focus.\n\n" + STATUS, ["warning"]),
        ("specs/export/STATUS.md", STATUS, ["info"]),
        ("planning/STATUS.md", STATUS, ["warning"]),
        (".agent/notes/STATUS.md", STATUS, ["warning"]),
        (f"{MEMORY}/MEMORY.md", "# Index\n\n- **user**: who asks\n\n## Memories\n\n<!-- none -->\n", []),
        (f"{MEMORY}/MEMORY.md", "# Index\n\n- The site is on port 8080.\n\n## Memories\n", ["warning"]),
    ],
)
def test_page_is_stale_only_if_it_gives_a_status_that_work_left_behind(repo, path, text, expected):
    assert get_severities(commit_before_more_work(repo, {path: text}), "page-stale") == expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [("type: feedback", []), ("type: project", ["warning"]), ("metadata:\n  type: project", ["warning"])],
)
def test_index_of_pointers_ages_with_its_notes_on_ongoing_work(repo, key, expected):
    commit_before_more_work(repo, INDEX | {f"{MEMORY}/tea.md": f"---\n{key}\n---\n\nGreen.\n"})
    assert get_severities(repo, "page-stale") == expected


def test_config_keeps_the_calendar_for_a_brief_and_a_subproject(repo):
    files = {f"{BANK}/brief.md": STATUS, "specs/export/STATUS.md": STATUS}
    commit_before_more_work(repo, files | {"memlint.toml": f'[roles]\nhot = ["{BANK}/brief.md"]\n'})
    assert get_severities(repo, "page-stale") == ["warning", "warning"]


def test_page_of_a_package_is_stale_after_work_in_it_until_a_newer_page_takes_over(repo):
    commit_before_more_work(repo, {"api/go.mod": "module api\n", "api/STATUS.md": STATUS})
    assert get_severities(repo, "page-stale") == ["info"]
    assert get_severities(repo.commit_files({"api/main.go": "\n"}, day="2026-12-02"), "page-stale") == ["warning"]
    assert get_severities(repo.commit_files({"api/NOW.md": STATUS}), "page-stale") == ["info"]


def test_installed_skills_do_not_make_a_dormant_project_a_memory_repo(repo):
    skills = {f".agents/skills/s{number}/SKILL.md": "Be brief.\n" for number in range(6)}
    assert (
        get_severities(repo.commit_files(CODE | skills | {"STATUS.md": STATUS}, day="2026-08-01"), "page-stale") == []
    )


@pytest.mark.parametrize(
    ("line", "own_line_count", "expected"),
    [
        ("Read AGENTS.md.", 0, "info"),
        ("Read `./AGENTS.md` before any change.", 20, "info"),
        ("Read AGENTS.md for the module map.", 20, "warning"),
        ("Do not read AGENTS.md.", 0, "warning"),
        ("Always read web/AGENTS.md.", 0, "warning"),
    ],
)
def test_order_to_read_the_shadowed_file_makes_a_hint(repo, line, own_line_count, expected):
    repo.commit_files(
        {"AGENTS.md": "Never release on a Friday.\n", "CLAUDE.md": f"{line}\n" + "Be brief.\n" * own_line_count}
    )
    assert get_severities(repo, "orders-shadowed") == [expected]


@pytest.mark.parametrize(
    ("path", "line", "rule", "expected"),
    [
        (f"{MEMORY}/tea.md", "description: Tea: green", "frontmatter-invalid", "info"),
        (f"{MEMORY}/tea.md", "description: Tea private: true", "frontmatter-invalid", "error"),
        (f"{MEMORY}/tea.md", "description: [green", "frontmatter-invalid", "error"),
        ("memory/hosting.md", "description: Tea: green", "frontmatter-invalid", "error"),
        (f"{MEMORY}/tea.md", "description: Brew green tea cooler (PR #4)", "frontmatter-truncated", "info"),
        (f"{MEMORY}/tea.md", "description: PR #4 brews green tea cooler", "frontmatter-truncated", "warning"),
    ],
)
def test_front_matter_of_auto_memory_is_a_hint_if_little_is_lost(repo, path, line, rule, expected):
    repo.commit_files(INDEX | {path: f"---\n{line}\n---\n\nGreen.\n"})
    assert get_severities(repo, rule) == [expected]


UNCLOSED = "Answer so:\n\n```markdown\n# Review\n\nVerdict\n"
NESTED = "```markdown\n# Usage\n```sh\nmake\n```\n```\n\nBe brief.\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".claude/commands/review.md", UNCLOSED, "info"),
        (".claude/agents/writer.md", NESTED, "info"),
        (".cursor/rules/docs.mdc", NESTED, "info"),
        (".cursor/rules/docs.mdc", UNCLOSED, "warning"),
        ("CLAUDE.md", NESTED, "warning"),
    ],
)
def test_fence_of_a_template_in_a_prompt_is_a_hint(repo, path, text, expected):
    assert get_severities(repo.commit_files({path: text}), "fence-unclosed") == [expected]


@pytest.mark.parametrize(("name", "expected"), [("2026-12-01.md", "info"), ("hosting.md", "warning")])
def test_escaped_line_ends_in_a_daily_log_are_a_hint(repo, name, expected):
    repo.commit_files({f"memory/{name}": "## Hosts\\n\\n- one\\n- two\\n- three\n"})
    assert get_severities(repo, "paste-residue") == [expected]


@pytest.mark.parametrize(
    ("files", "expected_count"),
    [
        ({"old.md": "---\nname: DEPRECATED\n---\nSee tea.\n"}, 0),
        ({"old.md": "---\nname: Deprecated APIs\n---\nAvoid them.\n"}, 1),
        ({"old.md": "Black.\n", "archive.md": "- [Old](old.md)\n"}, 0),
        ({"old.md": "Black.\n", "new.md": "White.\n", "archive.md": "- [Old](old.md)\n"}, 1),
    ],
)
def test_note_that_left_the_index_on_purpose_is_not_missing(repo, files, expected_count):
    repo.commit_files(INDEX | {f"{MEMORY}/{name}": text for name, text in files.items()})
    assert len(get_severities(repo, "index-missing")) == expected_count


@pytest.mark.parametrize(("note_count", "is_outdated"), [(347, False), (280, True), (412, True)])
def test_rounded_count_in_an_index_holds_up_to_the_next_round_number(repo, note_count, is_outdated):
    entry, note = "- [Tea](tea.md) — 300+ blends\n", f"We stock {note_count} blends.\n"
    findings = repo.commit_files({f"{MEMORY}/MEMORY.md": entry, f"{MEMORY}/tea.md": note}).get_findings()
    assert ['"300+ blends"' in finding["message"] for finding in findings] == [True] * is_outdated


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[Cart](mdc:lib/cart.dart)", "info"),
        ("[Models](lib/models)", "info"),
        ("[Cart](mdc:lib/gone.dart)", "error"),
        ("[Plan](drafts/plan.txt)", "error"),
        ("[Scripts](scripts) — helpers (if any)", "info"),
        ("[Scripts](scripts) and [tools](app) (if any)", "error"),
        ("Syncs [[Garden]] wikilinks", "info"),
    ],
)
def test_link_that_misleads_no_agent_is_a_hint(repo, line, expected):
    paths = ("app/pubspec.yaml", "app/lib/cart.dart", "app/lib/models/item.dart", "old/drafts/plan.txt")
    repo.commit_files(dict.fromkeys(paths, "\n") | {"CLAUDE.md": f"{line}\n"})
    assert get_severities(repo, "link-dead") == [expected]


@pytest.mark.parametrize(("other_files", "expected"), [({}, "../../docs"), ({"web/docs/api.txt": "\n"}, "../docs")])
def test_link_with_the_wrong_depth_is_fixed_if_one_file_fits(repo, other_files, expected):
    path = ".claude/rules/api.md"
    repo.commit_files({path: "Follow [the API](../docs/api.txt).\n", "docs/api.txt": "\n"} | other_files)
    repo.run_memlint("check", "--fix")
    assert repo.read_file(path) == f"Follow [the API]({expected}/api.txt).\n"


@pytest.mark.parametrize(
    ("glob", "other_files", "expected"),
    [
        ("lib/**/*.dart", {}, ["warning"]),
        ("app/lib/**/*.dart", {}, []),
        ("**/lib/*.dart", {}, []),
        ("*.dart", {}, []),
        ("lib/**/*.dart", {"lib/main.dart": "\n"}, []),
        ("jobs/**/*.rb", {}, ["warning"]),
        ("jobs/**/*.rb", {".cursor-plugin/plugin.json": "{}\n"}, ["info"]),
    ],
)
def test_globs_start_at_the_project_root_unless_a_plugin_ships_them(repo, glob, other_files, expected):
    files = {".cursor/rules/a.mdc": f"---\nglobs: {glob}\n---\nBe brief.\n", "app/pubspec.yaml": "name: app\n"}
    assert (
        get_severities(repo.commit_files(files | {"app/lib/cart.dart": "\n"} | other_files), "not-loaded") == expected
    )


@pytest.mark.parametrize(
    ("description", "body", "expected"), [("", "\n", ["warning"]), ("", "Be brief.\n", []), ("Be brief", "", [])]
)
def test_rule_with_only_front_matter_is_reported(repo, description, body, expected):
    repo.commit_files({".cursor/rules/a.mdc": f"---\ndescription: {description}\nalwaysApply: true\n---\n{body}"})
    assert get_severities(repo, "not-loaded") == expected


def build_lines(count, topic="backup"):
    return "".join(
        f"- The {topic} job number {number} runs at night, and is kept for thirty days.\n" for number in range(count)
    )


@pytest.mark.parametrize(
    ("paths", "text", "expected"),
    [
        (("CLAUDE.md", ".claude/rules/a.md"), build_lines(3).replace("\n- ", " "), "info"),
        (("CLAUDE.md", ".claude/rules/a.md"), build_lines(3), "warning"),
        ((".kiro/steering/a.md", ".kiro/steering/b.md"), build_lines(3), "info"),
        ((".kiro/steering/a.md", ".kiro/steering/b.md"), build_lines(8), "warning"),
    ],
)
def test_short_passage_in_two_files_is_a_hint(repo, paths, text, expected):
    assert get_severities(repo.commit_files(dict.fromkeys(paths, text)), "text-duplicated") == [expected]


def test_repeated_run_of_sections_is_reported_once_at_its_heading(repo):
    short_lines = "".join(f"- Step {number}\n" for number in range(8))
    run = f"## Jobs\n\n{build_lines(3)}{short_lines}\n## Mail\n\n{build_lines(3, 'mail')}"
    repo.commit_files({"CLAUDE.md": f"# Orders\n\n{run}\n{run}"})
    assert [(finding["line"], finding["message"]) for finding in repo.get_findings()] == [
        (23, "This repeats 6 lines from line 3.")
    ]
    repo.run_memlint("check", "--fix")
    assert repo.read_file("CLAUDE.md") == f"# Orders\n\n{run}"


@pytest.mark.parametrize(
    ("last_rows", "expected"),
    [
        ("| `MAIL_A` | on | again |\n", ["text-duplicated CLAUDE.md:7"]),
        ("| `MAIL_A` | POST | another method |\n", []),
        ("| `MAIL_A` | on | Linux |\n| `MAIL_B` | on | Linux |\n", []),
        ("\n| Name | Value | Use |\n|---|---|---|\n| `MAIL_A` | on | another table |\n", []),
    ],
)
def test_row_that_repeats_a_name_of_its_table_is_reported(repo, last_rows, expected):
    rows = "".join(f"| `MAIL_{letter}` | on | first |\n" for letter in "ABCD")
    repo.commit_files({"CLAUDE.md": f"| Name | Value | Use |\n|---|---|---|\n{rows}{last_rows}"})
    assert repo.get_locations() == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_delimiter_row_joined_with_the_first_row_is_fixed(repo, line_end):
    joined = "| Host | Cost |\n|---|--:|| small | 4 |\n"
    sample = f"\n```\n{joined}```\n"
    repo.commit_files({"CLAUDE.md": (joined + sample).replace("\n", line_end).encode()})
    assert repo.get_locations() == ["table-split CLAUDE.md:2"]
    repo.run_memlint("check", "--fix")
    expected = joined.replace("||", "|\n|") + sample
    assert (repo.path / "CLAUDE.md").read_bytes().decode() == expected.replace("\n", line_end)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `C:\\src\tools\\build.exe`.", ["warning"]),
        ("Look in `%APPDATA%\themes`.", ["warning"]),
        ("C:\\src\tthe `source`", []),
        ("```\n`C:\\src\tools`\n```", []),
    ],
)
def test_tab_in_a_windows_path_is_residue(repo, text, expected):
    assert get_severities(repo.commit_files({"CLAUDE.md": f"{text}\n"}), "paste-residue") == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("archive/studio/.claude/agents/writer.md", ["info"]),
        ("studio/.claude/agents/writer.md", ["warning"]),
        (".claude/agents/archive/writer.md", ["warning"]),
    ],
)
def test_agent_directory_in_an_archive_is_history(repo, path, expected):
    assert get_severities(repo.commit_files({path: "Follow [the guide](guide.md).\n"}), "link-dead") == expected


@pytest.mark.parametrize(
    ("path", "expected"), [(".agent/plans/export.md", ["info"]), (".agent/export.md", ["warning"])]
)
def test_unportable_link_in_a_plan(repo, path, expected):
    repo.commit_files(CODE | {path: "Change [main.ts](file:///c:/shop/src/main.ts).\n"})
    assert get_severities(repo, "link-unportable") == expected
