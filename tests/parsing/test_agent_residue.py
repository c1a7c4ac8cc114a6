"""Damage that an agent's tools leave in a file, and the fixes that undo it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlint.editing.text_edits import apply_edits
from memlint.model.enums import Role
from memlint.model.records import FileClassification
from memlint.parsing.document import parse_document


def parse_violations(text, role=Role.HOT, layout="status"):
    return parse_document("a.md", FileClassification(role, layout), text.encode()).violations


def misdecode_text(text):
    """Return `text` as Windows reads its UTF-8 bytes in code page 1252."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        (misdecode_text("Draft → review"), "paste-residue", 1),
        (misdecode_text("Привет, мир"), "paste-residue", 1),
        ("Title\n\n```\n" + misdecode_text("├── src") + "\n```", "paste-residue", 4),
        ("He said â€ and left.", "paste-residue", 1),
        ("Text.\n</content>\n</invoke>", "paste-residue", 2),
        ("Text.</parameter>", "paste-residue", 1),
        ("Text.\n\n[Showing lines 1-40 of 90. Use offset=41 to continue]", "paste-residue", 3),
        ("Text.\n\n... [212 lines truncated] ...\n\nMore.", "paste-residue", 3),
        ("# Now\n\nI apologize, but I cannot see any notes.", "paste-residue", 3),
        ("API Error: 529 overloaded", "paste-residue", 1),
        ("- Candidate: User: hi - confidence: 0.5 - evidence: memory/a.txt:1-1", "paste-residue", 1),
        (r"## Usage\n\n- one\n- two\n- three", "paste-residue", 1),
        ("---\nname: tea\n\nText.", "frontmatter-invalid", 1),
        ("\n---\nname: tea\n---", "frontmatter-invalid", 2),
        ("# Tea\n\n---\ntitle: Tea\ntags:\n  - a\n---", "frontmatter-invalid", 3),
        ("<!-- tool:start -->\nA\n<!-- tool:start -->\nB\n<!-- tool:end -->", "block-unbalanced", 1),
        ("Text.\n\n<!-- END RULES -->", "block-unbalanced", 3),
        ("See [a](file:///home/me/a.py).", "link-unportable", 1),
        (r"See [a](.\docs\a.md).", "link-unportable", 1),
    ],
)
def test_damage_is_reported_at_its_line(text, rule, line):
    assert [(name, violation.line) for name, violation in parse_violations(f"{text}\n")] == [(rule, line)]


@pytest.mark.parametrize(
    "text",
    [
        "“A IRMÃ” chegou. Âmbito: château, CAFÉ’S, «là»…",
        "The export shows `Ã©`.",
        "Mojibake looks like Ã©.",
        "<content>\nText.\n</content>",
        "A tool call ends with </invoke>",
        "```xml\n</content>\n```",
        "The tool prints [Showing lines 1-7 of 84] at the end.",
        "## Example reply\n\nI'm sorry, but I can't share that.",
        "> I'm sorry, but I can't share that.",
        r'Payload: "a\n\nb\n\nc\n\nd"',
        "---\n\nText between two rules.\n\n---",
        "# Tea\n\n---\nStatus: fine\n---",
        "<!-- BEGIN TOOL v:1 hash:ab -->\nA\n<!-- END TOOL -->",
        "<!-- BEGIN GENERATED -->\nA\n<!-- END -->",
        "<!-- start here -->\n\n<!-- END OF FILE -->",
        "```\n<!-- BEGIN TOOL -->\n```",
    ],
)
def test_similar_text_is_not_reported(text):
    assert parse_violations(f"{text}\n") == ()


def test_blank_name_is_reported_only_in_auto_memory():
    text = '---\nname: ""\ndescription: Tea\n---\n'
    assert [violation.subject for _, violation in parse_violations(text, Role.NOTE, "auto-memory")] == ["blank"]
    assert parse_violations(text, Role.NOTE, "vault") == ()


@given(st.text("aZ .éüñçłЖ中あ한—“”→✅😀", max_size=30))
def test_mojibake_fix_restores_the_original(suffix):
    original = f"A — {suffix}\n"
    [(_, violation)] = parse_violations(misdecode_text(original))
    assert apply_edits(misdecode_text(original).encode(), violation.fix.edits).decode() == original


FIXES = [
    (
        '---\ndescription: Tea: green\ntitle: It\'s "a": b\n---\n',
        "---\ndescription: \"Tea: green\"\ntitle: 'It''s \"a\": b'\n---\n",
    ),
    (misdecode_text(misdecode_text("Café — open\n")), "Café — open\n"),
    ("Tea.\n</content>\n</invoke>\n", "Tea.\n"),
    ("Tea.</content>\n", "Tea.\n"),
    (
        "| A | B |\n|---|---|\n| 1 | 2 |\n\n\n| 3 | 4 |\n\n| 5 | 6 |\n",
        "| A | B |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n| 5 | 6 |\n",
    ),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "expected"), FIXES)
def test_fix_repairs_a_live_file_and_leaves_history(repo, text, expected, line_end):
    text = text.replace("\n", line_end)
    repo.write_files({"memory/tea.md": text, "memory/2027-01-03.md": text}).run_memlint("check", "--fix")
    assert repo.read_file("memory/tea.md") == expected.replace("\n", line_end)
    assert repo.read_file("memory/2027-01-03.md") == text


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Tea private: true\n---\n",
        "---\ndescription: Tea: green\n  and black\n---\n",
        "| A | B |\n|---|---|\n| 1 | 2 |\n\n| 3 | 4 | 5 |\n",
        "He said â€ and left.\n",
    ],
)
def test_fix_leaves_uncertain_damage(repo, text):
    repo.write_files({"memory/tea.md": text}).run_memlint("check", "--fix")
    assert repo.read_file("memory/tea.md") == text
    assert repo.get_findings()


@pytest.mark.parametrize(("path", "line"), [("CLAUDE.md", "@AGENTS.md"), (".claude/CLAUDE.md", "@../AGENTS.md")])
def test_fix_imports_agents_file(repo, path, line):
    repo.write_files({path: "\ufeff# Orders\n", "AGENTS.md": "Run the tests.\n"}).run_memlint("check", "--fix")
    assert repo.read_file(path) == f"\ufeff{line}\n\n# Orders\n"
    assert repo.get_findings() == []
