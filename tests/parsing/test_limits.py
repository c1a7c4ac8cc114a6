"""Hostile sizes and shapes end in a finding that names the limit, under a 1 GB memory cap."""

import json
import subprocess
import sys

import pytest

from tests.support.repos import build_token

resource = pytest.importorskip("resource")

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
MB = 10**6
MECHANISMS, RECORD = "comprehensive_memory.md", '<a id="mech.a.b"></a>\n### B\n'
# The file, its text, and words of the `unreadable` finding where one is due.
OVERSIZED_FILES = {
    "a 5 MB line": ("memory/a.md", lambda: "word " * MB, None),
    "a 5 MB word": ("open-loops.md", lambda: "- " + "a" * 5 * MB, None),
    "a line of cues": ("open-loops.md", lambda: "- " + "due key token: done, 2026 Mon @ " * 30_000, None),
    "a line of spaces": ("memory/capture-log.md", lambda: "- 2027-01-01 " + " " * MB + "x", None),
    "stars in a claim": (MECHANISMS, lambda: RECORD + "A" + "*" * 400_000, None),
    "a source of dashes": (MECHANISMS, lambda: RECORD + "> sources: " + "-" * MB + "x", None),
    "ids in one heading": (MECHANISMS, lambda: "## " + 'word <a id="mech.a.b"></a>(Source:' * 15_000, None),
    "ids far below a heading": (MECHANISMS, lambda: "#" + "    \n" * 290_000 + '<a id="mech.a.b"></a>' * 50_000, None),
    "unclosed tags in a claim": (MECHANISMS, lambda: RECORD + "x <a " * 200_000, None),
    "stars after an id": ("open-loops.md", lambda: "- [x] L2 " + "*" * 400_000 + "x", None),
    "a long successor": ("decisions/1.md", lambda: "Status: superseded by " + "1" * MB, None),
    "spaces in a key": ("memory/a.md", lambda: "-----BEGIN PRIVATE KEY" + "-----\n" + " " * MB + "?", None),
    "unclosed fences": ("journal/2027-01-01.md", lambda: "```md\n" * 40_000 + "### 09:13 | Agent\n```md\n", None),
    "an unclosed title": ("memory/a.md", lambda: '[a](b "' + "word\n" * 200_000, "5,000 lines"),
    "an unclosed title in a log": ("memory/a.md", lambda: '- [a](b "\n' + "- word\n" * 6000, None),
    "a spaced key in broken YAML": ("memory/a.md", lambda: "---\nid: mech.a\nb\nsources : c\n---\n", None),
    "nested brackets": ("memory/a.md", lambda: "[" * 10_000 + "x" + "]" * 10_000, None),
    "nested quotes": ("memory/a.md", lambda: ">" * 10_000 + " due 2030-01-01", None),
    "nested lists": ("open-loops.md", lambda: "- " * 10_000 + "x", None),
    "5 MB of brackets": ("memory/a.md", lambda: "[" * 5 * MB, "500,000 line ends and markup characters"),
    "5 MB of bullets": ("memory/a.md", lambda: "- " * 2_500_000 + "x", "500,000 line ends and markup characters"),
    "an alias bomb": ("memory/a.md", lambda: f"---\n{BOMB}---\n", "100,000 values"),
    "nested YAML": ("memory/a.md", lambda: "---\na: " + "[" * 10_000 + "]" * 10_000 + "\n---\n", "64 levels"),
    "huge front matter": ("memory/a.md", lambda: "---\na: " + "b " * MB + "\n---\n", "256 KiB"),
    "nested JSON": ("user_profile.json", lambda: '{"rules": ' + "[" * 10_000 + "]" * 10_000 + "}", "64 levels"),
    "a huge file": ("memory/a.md", lambda: "word\n" * 4 * MB, "16 MiB"),
}


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    # No measure of speed: it turns a hang into a failure.
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize("case", OVERSIZED_FILES)
def test_oversized_file_is_parsed_or_reported_and_others_are_checked(repo, case):
    path, text, limit = OVERSIZED_FILES[case]
    repo.write_files({path: text(), "memory/other.md": "[gone](gone.md)\n"})
    command = [sys.executable, "-m", "memlint", "check", "--format", "json", "-C", repo.path]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_memory)
    assert (run.returncode, run.stderr) == (1, "")
    messages = {found["rule"]: found["message"] for found in json.loads(run.stdout)["findings"]}
    assert "link-dead" in messages
    assert limit in messages["unreadable"] if limit else "unreadable" not in messages


@pytest.mark.parametrize("mode", [[], ["--staged"]])
def test_nothing_is_read_through_a_symlink_that_leaves_the_repo(repo, tmp_path, mode):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a.md").write_text(f"{build_token()} [gone](gone.md)\n")
    repo.write_files(
        {"CLAUDE.md": "@memory/file.md and @memory/folder/a.md, [x](memory/folder/a.md#none)\n", "memory/b.md": ""}
    )
    (repo.path / "memory/file.md").symlink_to(tmp_path / "outside/a.md")
    (repo.path / "memory/folder").symlink_to("../../outside")
    [found] = repo.stage_files().get_findings(*mode)
    assert (found["rule"], found["path"], found["severity"]) == ("unreadable", "memory/file.md", "warning")
    assert "leaves the repo" in found["message"]
