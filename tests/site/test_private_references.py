"""Every form of reference to a withheld file is withheld, and other names are published as written."""

import pytest

from memlint import open_workspace
from site_plugin.chart.build import build_chart
from tests.support.charts import ORDERS, PIXEL, Chart

NOTE = "---\naliases: [Tusk walrus]\n---\n# Result\n"
WITHHELD_FILES = {
    "private": {"lab/walrus-result.md": NOTE.replace("aliases", "private: true\naliases")},
    "excluded": {"memlint.toml": 'exclude = ["lab/**"]\n', "lab/walrus-result.md": NOTE},
    "ignored": {".gitignore": "lab/\n", "lab/walrus-result.md": NOTE},
}
PATH_REFERENCES = [
    "[Walrus](../lab/walrus-result.md) [Walrus](/lab/walrus-result) [[lab/walrus-result|Walrus]]",
    "`lab/walrus-result.md` `lab/walrus-result` `lab/walrus-result.md:12` `lab\\walrus-result.md`",
    "`cat lab/walrus-result.md | head` `LAB/Walrus-Result.md#walrus`",
    "See lab/walrus-result.md. Or (lab/walrus-result.md), _lab/walrus-result.md_ and @lab/walrus-result.md",
    "```sh\ncat lab/walrus-result.md\n```\n\n    [Walrus](../lab/walrus-result.md)\n",
    '<p>lab/walrus-result.md <a href="../lab/walrus-result.md">Walrus</a></p>',
    "[Walrus](https://github.com/ada/memory/blob/main/lab/walrus-result.md)",
    "[Walrus](obsidian://open?vault=memory&file=lab%2Fwalrus-result)",
    "# On lab/walrus-result.md\n\n## In `lab/walrus-result.md`\n\n- [ ] Read lab/walrus-result.md, due 2026-01-01\n",
    "---\nsources: [lab/walrus-result.md]\nsee:\n  lab/walrus-result.md: 1\n---\n",
    "---\ntitle: On lab/walrus-result.md\ndescription: From lab/walrus-result.md\n---\n",
    "---\nsupersedes: lab/walrus-result\n---\n",
    "---\nmechanism_ref: lab/walrus-result.md\ntopic: lab/walrus-result.md\nwhy_brief: It helps.\n---\n",
    "![lab/walrus-result.md](pixel.gif)",
]
NAME_REFERENCES = [
    "[[walrus-result|Walrus]] ![[Walrus Result]] [[Tusk walrus]] `walrus-result` `walrus-result.md`",
    "[[walrus-reslt]] [Walrus](old/walrus-result.md) [Walrus](walrsu-result.md) `memory/walrus_results.md`",
    "`~/memory/lab/walrus-result.md` [Walrus](/home/ada/memory/lab/walrus-result.md) `[[walrus-result]]`",
    "---\nrelated: [walrus-result]\nup: [[walrus-result]]\nalso: other, Walrus result\n---\n",
    "---\nsupersedes: walrus-reslt\nparents:\n  - walrus-result#walrus\n---\n",
]


def create_notes(references):
    notes = {f"memory/note-{index}.md": text for index, text in enumerate(references)}
    return (
        ORDERS
        | notes
        | {
            "memory/pixel.gif": PIXEL,
            "memory/MEMORY.md": "- lab/walrus-result.md — walrus\n- `lab/walrus-result.md`: walrus\n",
            "open-loops.md": "## Open\n\n- [ ] L1 Read lab/walrus-result.md, due 2026-01-01\n",
            "memory/capture-log.md": "- 2027-01-03 [principle] (work) See lab/walrus-result.md\n",
            "user_profile.json": {"rules": [{"rule": "Read lab/walrus-result.md", "confidence": 0.2}]},
        }
    )


def assert_no_leak(chart):
    assert [line for line in chart.read_all_text().split("\n") if "walrus" in line] == []
    assert "could not be rendered" not in chart.read_all_text()
    assert "not in this chart" in chart.read_page("files/memory/note-0.md.html").text
    assert chart.find_broken_links() == []


@pytest.mark.parametrize("reason", WITHHELD_FILES)
def test_references_to_existing_file_are_withheld(repo, reason):
    assert_no_leak(Chart(repo.commit_files(create_notes(PATH_REFERENCES + NAME_REFERENCES) | WITHHELD_FILES[reason])))


@pytest.mark.parametrize("ignore_file", [{".gitignore": "lab/\n"}, {"lab/.gitignore": "*\n!.gitignore\n"}])
def test_paths_are_matched_against_ignore_patterns_in_clone(repo, ignore_file):
    assert_no_leak(Chart(repo.commit_files(create_notes(PATH_REFERENCES) | ignore_file)))


def test_name_is_matched_against_specific_ignore_pattern_in_clone(repo):
    notes = create_notes(["---\nrelated: walrus-result\n---\n[[walrus-result]] ![Walrus](../scans/walrus.png)"])
    assert_no_leak(Chart(repo.commit_files(notes | {".gitignore": "/lab/walrus-*.md\nscans/\n"})))


UNRESOLVED_REFERENCES = [
    "[[walrus-result|Walrus]] ![[Walrus Result]] [[Tusk walrus#Walrus]] `walrus-result.md` walrus-result.md",
    "[[tests/walrus-result]] [Walrus](walrus-result.md) ![[walrus.png]] `[[walrus-result]]`",
    '---\nrelated: [walrus-result]\nup: [[walrus-result]]\nparent: "[[Walrus result]]"\n---\n',
    "---\nsupersedes: walrus-result\n---\n",
    "# On [[walrus-result]]\n\n- [ ] Read [[walrus-result]], due 2026-01-01\n- [[walrus-result]] — walrus\n",
]


@pytest.mark.parametrize("pattern", ["lab/", "lab/**/*.md", "lab/*\n!lab/.gitkeep", "l?b/\r", "/lab"])
def test_bare_name_of_ignored_note_is_withheld_in_clone(repo, tmp_path, pattern):
    files = {".gitignore": f"drafts/\n{pattern}\n", "lab/tests/walrus-result.md": NOTE, "lab/.gitkeep": ""}
    clone = repo.commit_files(create_notes(UNRESOLVED_REFERENCES) | files).create_clone(tmp_path / "clone")
    # An ignored note on disk says nothing about the notes of another pattern.
    assert_no_leak(Chart(clone.write_files({"drafts/other.md": ""})))


def test_dead_link_is_published_in_clone_if_no_pattern_can_hide_a_note(repo):
    patterns = "# Tools\n.DS_Store\n.env*\n*.py[cod]\n*~\n.idea/\ndist/\n.obsidian/workspace*\nCLAUDE.local.md\n"
    chart = Chart(repo.commit_files(ORDERS | {".gitignore": patterns, "memory/a.md": "[[unwritten-note]]"}))
    assert "unwritten-note" in chart.read_page("files/memory/a.md.html").text


PROJECT_FILES = ORDERS | {
    "memory/a.md": "[[unwritten-note]]",
    "memory/scripts/sync.py": "",
    ".claude/memory/b.md": "# B\n",
    ".claude/skills/deploy/SKILL.md": "# Deploy\n",
    "src/CLAUDE.md": "# Source\n",
    "src/app.py": "",
}


PUBLIC = {"memlint.toml": "[site]\npublic = true\n"}
TOOL_PATTERNS = ".trash/ .obsidian/plugins/ .DS_Store .env* *.py[cod] __pypackages__/ *.xcodeproj/ memory/node_modules/"


@pytest.mark.parametrize(
    ("ignore_path", "patterns", "is_withheld"),
    [
        (".gitignore", f"{TOOL_PATTERNS} .omp/ .zvec-grep/ .tmp .cursor/ .claude/*", False),
        (".gitignore", "/raw/assets/ tmp/ Trash/ [Bb]in/ sdist/", False),
        (".gitignore", "src/uploads/ /src/data/* src/**/*.md", False),
        ("src/.gitignore", "uploads/ /data", False),
        (".gitignore", "uploads/", True),
        (".gitignore", "memory/health/", True),
        (".gitignore", "memory/.wip/", True),
        (".gitignore", "memory/cache/", True),
        ("memory/.gitignore", "tmp", True),
        (".gitignore", "memory/scripts/health/", True),
        (".gitignore", "memory/dr.who/", True),
        (".gitignore", ".claude/memory/health/", True),
        (".gitignore", ".private/", True),
        (".gitignore", ".drafts/", True),
        (".gitignore", "health.private", True),
        (".gitignore", "src/notes/", True),
        ("memory/health/.gitignore", "* !.gitignore", True),
    ],
)
def test_unresolved_name_is_withheld_only_if_pattern_can_hide_notes(repo, ignore_path, patterns, is_withheld):
    chart = Chart(repo.commit_files(PROJECT_FILES | {ignore_path: "\n".join(patterns.split())}))
    text = chart.read_page("files/memory/a.md.html").text
    assert ("unwritten-note" not in text, "not in this chart" in text) == (is_withheld, is_withheld)
    assert "private" not in text.lower()


@pytest.mark.parametrize(
    ("pattern", "directory"),
    [("memory/.drafts/", "memory/.drafts"), (".wip", "memory/.wip"), ("build/", "memory/build"), ("/out", "out")],
)
def test_note_in_hidden_or_build_directory_is_withheld_in_public_clone(repo, tmp_path, pattern, directory):
    references = [*UNRESOLVED_REFERENCES, f"[[{directory}/walrus-result]] `{directory}/walrus-result.md`"]
    files = {".gitignore": f"{pattern}\nlab/*.md\n", f"{directory}/walrus-result.md": NOTE}
    clone = repo.commit_files(create_notes(references) | files | PUBLIC).create_clone(tmp_path / "clone")
    assert_no_leak(Chart(clone.write_files({"lab/other.md": ""})))


@pytest.mark.parametrize(("patterns", "is_withheld"), [("tmp/", True), ("src/uploads/", True), (TOOL_PATTERNS, False)])
def test_locked_chart_withholds_unresolved_name_unless_only_tools_are_ignored(repo, patterns, is_withheld):
    repo.commit_files(PROJECT_FILES | {".gitignore": "\n".join(patterns.split())})
    with open_workspace(repo.path) as workspace:
        pages = repr(list(build_chart(workspace.get_snapshot(), "App", is_locked=True).pages))
    assert ("unwritten-note" not in pages) == is_withheld


def test_report_counts_the_findings_that_health_shows(repo):
    notes = {"memory/a.md": "[A](gone.md) <!-- aside -->\n\n[B](lost.md)\n\n<!-- [C](hidden.md) -->\n"}
    chart = Chart(repo.commit_files(ORDERS | notes | {"memory/b.md": "---\nprivate: true\n---\n[D](absent.md)\n"}))
    assert "2 errors" in chart.read_page("health/index.html").text
    assert "2 open: 2 link-dead." in chart.read_page("report/index.html").text


def test_file_name_with_spaces_is_withheld(repo):
    notes = {
        "memory/note-0.md": "`lab/Walrus test (2026).pdf` and Walrus test (2026).pdf",
        "lab/Walrus test (2026).pdf": "",
    }
    assert_no_leak(Chart(repo.commit_files(ORDERS | notes | {".gitignore": "lab/\n"})))


def test_former_path_of_withheld_file_is_withheld(repo):
    repo.commit_files(
        ORDERS | {"memory/note-0.md": "[Walrus](walrus.md)", "memory/walrus.md": "---\nprivate: true\n---\n"}
    )
    repo.run_git("mv", "memory/walrus.md", "memory/renamed.md")
    assert_no_leak(Chart(repo.commit_files()))


def test_build_paths_and_unknown_names_are_published(repo):
    names = [
        *("dist/app.js", "dist/logo.png", "node_modules/left-pad/README.md", "build/report.md", ".venv/bin/python"),
        *("logs/app.log", "lab/", "docs/unwritten.md", "README.md", "and/or", "unwritten-note"),
    ]
    files = {
        ".gitignore": "dist/\nbuild/\nnode_modules\n.venv\n*.log\nlab/\n",
        "node_modules/left-pad/unwritten-note.md": "",
        "lab/README.md": "",
        "lab/actives.md": "",
        "memory/a.md": "---\nstatus: active\nrelated: [unwritten-note]\n---\n[[unwritten-note]] [Report](../dist/a.md) "
        + " ".join(f"`{name}` {name}" for name in names),
    }
    page = Chart(repo.commit_files(ORDERS | files)).read_page("files/memory/a.md.html")
    assert 'class="withheld"' not in page.html
    assert [name for name in [*names, "Report", "active"] if name not in page.text] == []
