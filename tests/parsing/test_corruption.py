"""Text that is swallowed, garbled or invisible."""

import pytest


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("---\nname: a\ndescription: Tea: green\n---", "frontmatter-invalid", 3),
        ("---\nname: a\nname: b\n---", "frontmatter-invalid", 3),
        ("---\ndescription: Fixed in #12\n---", "frontmatter-truncated", 2),
        ("```sh\nbrew\n\nText.", "fence-unclosed", 1),
        ("```sh\nbrew\n\nText.\n\n```sh\npour\n```", "fence-unclosed", 1),
        ("user: ```sh\nbrew\n```\nuser:\n```json\n{}\n```\n\n```sh\nbrew", "fence-unclosed", 9),
        ("| A | B |\n|---|---|\n| 1 | 2 |\n\n| 3 | 4 |", "table-split", 4),
        ("   148|# Tea\n   149|Text.", "paste-residue", 1),
        ("Caf\ufffd", "paste-residue", 1),
        ("```\nx = y\ufffd\ufffd\n```", "paste-residue", 2),
        ("(rest remains unchanged)", "paste-residue", 1),
        ("Scan: \x1b[1mopen\x1b[0m", "paste-residue", 1),
        ("back\u200bup", "hidden-text", 1),
        ("Text.\U000e0041", "hidden-text", 1),
        ("<!-- a remark\n\nText.", "hidden-text", 1),
        ("<" * 7 + " HEAD\na\n=======\nb\n" + ">" * 7 + " other", "conflict-marker", 1),
    ],
)
def test_corruption_is_reported_at_its_line(parse_text, text, rule, line):
    assert [(name, fault.line) for name, fault in parse_text(f"{text}\n").violations] == [(rule, line)]


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: draft  # a remark\n---",
        "````markdown\n```sh\nbrew\n```\n````",
        "assistant: ```sh\nbrew\n```\nuser:\n```json\n{}\n```",
        "assistant: ```sh\nbrew\n```\nuser: And then?\nassistant:\n```\npour\n```\nuser: Thanks.",
        "| A | B |\n|---|---|\n| 1 | 2 |\n\n| C | D |\n|---|---|",
        "A bad conversion leaves `\ufffd`.",
        "```\n\x1b[1mopen\x1b[0m\n```",
        "- The rest remains unchanged",
        "👩\u200d🍳 cooks.",
    ],
)
def test_valid_text_is_not_reported(parse_text, text):
    assert parse_text(f"{text}\n").violations == ()


def test_nested_fence_is_reported_as_cause(parse_text):
    ((_, fault),) = parse_text("```markdown\n# Tea\n```sh\nbrew\n```\n```\n\nText.\n").violations
    assert (fault.line, fault.help[:30]) == (6, "The block at line 1 holds anot")
