"""What holds for any input to the parsers."""

import json
import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlint.model.records import FileClassification
from memlint.parsing.dates import find_deadlines, resolve_in_year
from memlint.parsing.document import parse_document
from memlint.parsing.json_reader import JsonFile

FRAGMENTS = [
    *("\n", "\n\n", "\r\n", "\r", " ", "\t", "---\n", "- ", "- [ ] ", "- [x] ", "1. ", "> ", "## ", "```", "`", "~~"),
    *("| a | Due |\n|---|---|\n", "|", "[[", "]]", "[a](b.md)", "@a.md", "<!--", "-->", "memlint: ignore ", "é", "İ"),
    *("due ", "2027-01-04", "0000-00-00", "9999-12-31", "02-30", "9/3", "rejected", "L1 ", "[bias] ", "📅", "\u2028"),
    *("### 09:12 | User\n", '<a id="mech.a.b"></a>', "sources: ", "supersedes: ", "id: mech.a.b\n", "Updated: "),
]
MARKDOWN = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join)
PROSE = st.text("abc éİß記😀", max_size=12).map(lambda text: f"x{text} ")
KEYS = st.sampled_from(["rules", "rule", "topic", "confidence", "why_brief", "current_focus", "deadline", "log"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.text(max_size=4), inner, max_size=3),
    max_leaves=12,
)
NOTE = FileClassification("note", "notes")


def assert_positions_in_bounds(document, text):
    lines = re.split(r"\r\n|\r|\n", text)
    markers = [marker for item in document.items for marker in item.markers]
    for thing in (*document.links, *markers, *(fault for _, fault in document.violations)):
        assert 1 <= thing.line <= len(lines)
        assert 1 <= thing.column <= len(lines[thing.line - 1]) + 1


@pytest.mark.parametrize("role", ["orders", "registry", "mechanisms", "journal", "captures", "decision"])
@given(text=MARKDOWN)
def test_markdown_positions_are_in_bounds(role, text):
    assert_positions_in_bounds(parse_document("a.md", FileClassification(role, "chart"), text.encode()), text)


@pytest.mark.parametrize("role", ["profile", "state", "daily"])
@given(text=JSON.map(json.dumps) | st.text('{}[]",:1 \n\\a', max_size=12))
def test_json_positions_are_in_bounds(role, text):
    assert_positions_in_bounds(parse_document("a.json", FileClassification(role, "chart"), text.encode()), text)


@given(st.binary(max_size=40))
def test_bytes_that_are_not_utf8_are_unreadable(data):
    document = parse_document("a.md", NOTE, data + b"\xff")
    assert [rule for rule, _ in document.violations] == ["unreadable"]


@given(
    st.lists(PROSE, min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["[a](b.md)", "[[b]]", "due 2027-01-04"]),
)
def test_position_points_to_its_element(lines, end, bom, thing):
    text = end.join(lines) + thing + end
    document = parse_document("a.md", NOTE, (bom + text).encode())
    (found,) = (*document.links, *(marker for item in document.items for marker in item.markers))
    assert text.splitlines()[found.line - 1][found.column - 1 :] == thing


def iter_members(value, pointer=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*pointer, key), key if isinstance(key, str) else child
        yield from iter_members(child, (*pointer, key))


@given(JSON, st.sampled_from([None, 0, 2]), st.booleans())
def test_json_position_points_to_key_or_element(value, indent, escaped):
    text = json.dumps(value, indent=indent, ensure_ascii=escaped)
    file = JsonFile("a.json", text)
    assert (file.value, file.violations) == (value, [])
    for pointer, expected in iter_members(value):
        line, column = file.get_position(pointer)
        rest = "\n".join(text.split("\n")[line - 1 :])[column - 1 :]
        assert json.JSONDecoder().raw_decode(rest)[0] == expected


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%b %d, %Y", "%d %B %Y", "%a %Y-%m-%d", "%Y年%m月%d日", "~%m-%d"]
)
@given(day=st.dates(date(1990, 1, 1), date(2099, 12, 31)))
def test_formatted_deadline_round_trips(form, day):
    (marker,) = find_deadlines(f"Pick a host, due {day.strftime(form)}.", 1)
    assert marker.written.problem == ""
    assert resolve_in_year(marker.written, marker.written.year or day.year) == day
