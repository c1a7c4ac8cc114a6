"""Links, date markers and secrets have ranges that cover exactly their text."""

import pytest

from memlint.model.enums import Role, Severity
from memlint.model.records import FileClassification, Finding, Range, Violation
from memlint.parsing.document import parse_document

PASSWORD = "Wd4" + "hx8Tn2pq"


def parse_orders(text):
    return parse_document("AGENTS.md", FileClassification(Role.ORDERS, "orders"), text.encode())


def slice_text(text, text_range):
    lines = text.splitlines()[text_range.line - 1 : text_range.end_line]
    lines[-1] = lines[-1][: text_range.end_column - 1]
    return "\n".join(lines)[text_range.column - 1 :]


@pytest.mark.parametrize(
    "link",
    [
        "[é](a.md)",
        "[a\nb](a.md#c)",
        "![a](a.png)",
        "[[a|記]]",
        "![[a]]",
        "[[a]](b.md)",
        "`a/b.md`",
        "@a.md",
        "<a href=a.md>",
    ],
)
def test_link_range_covers_link(link):
    text = f"# T\r\n\r\n😀 see {link}. More\r\n"
    assert [slice_text(text, parsed.range) for parsed in parse_orders(text).links] == [link]


def test_marker_range_covers_cue_and_date():
    text = "- [ ] Pay İsa, due on Mon, 4 Jan 2027 at noon\n"
    (marker,) = parse_orders(text).items[0].markers
    assert slice_text(text, marker.range) == "due on Mon, 4 Jan 2027"


def test_secret_range_covers_value():
    text = f"é password: {PASSWORD} for now\n"
    assert slice_text(text, dict(parse_orders(text).violations)["secret"].range) == PASSWORD


def test_finding_without_end_has_empty_range():
    assert Finding("rule", Severity.INFO, Violation("a.md", 3, 5, "Message.", "Help.")).range == Range(3, 5, 3, 5)


def test_json_findings_have_end_positions(repo):
    lines = ["See [a](missing.md) now.", "", "- [ ] Pay, due 2026-01-04 at noon"]
    repo.write_files({"AGENTS.md": "\n".join(lines) + "\n"})
    findings = repo.get_findings()
    covered_texts = [lines[item["line"] - 1][item["column"] - 1 : item["end_column"] - 1] for item in findings]
    assert covered_texts == ["[a](missing.md)", "due 2026-01-04"]
