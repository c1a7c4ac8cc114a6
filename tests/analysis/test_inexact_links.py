"""Links that resolve for an agent and are dead for a reader."""

import pytest

NOTE = {"memory/my-note.md": "---\naliases: [Login]\n---\n# Note\n\n## Auth & tokens\n\n## __init__.py\n"}
VAULT = {".obsidian/app.json": "{}"}


@pytest.mark.parametrize(
    ("link", "extra_files", "expected"),
    [
        ("[a](My-Note.md)", {}, "my-note.md"),
        ("[a](my-note.md#auth-tokens)", {}, "#auth--tokens"),
        ("[[Login]]", VAULT, "[[my-note|Login]]"),
        ("[a](my-note.md#auth--tokens) [b](my-note.md#initpy) [c](my-note.md#L2) [[Login]]", {}, None),
        ("[[my-note|Login]] [[#Top]] [a](My-Note.md#Auth%20&%20tokens)", VAULT, None),
    ],
)
def test_inexact_link_gives_info(plain_directory, link, extra_files, expected):
    plain_directory.write_files(NOTE | extra_files | {"memory/source.md": f"# Top\n\n{link}\n"})
    findings = plain_directory.get_findings("--rule", "link-inexact", hints=True)
    assert [(finding["severity"], finding["help"]) for finding in findings] == (
        [("info", f"Write {expected}.")] if expected else []
    )


@pytest.mark.parametrize(("directory", "expected_count"), [("memory/.obsidian", 1), ("memory/my.obsidian", 0)])
def test_only_a_directory_named_obsidian_marks_a_vault(plain_directory, directory, expected_count):
    plain_directory.write_files(NOTE | {f"{directory}/app.json": "{}", "memory/my-source.md": "[[Login]]\n"})
    assert len(plain_directory.get_findings("--rule", "link-inexact", hints=True)) == expected_count
