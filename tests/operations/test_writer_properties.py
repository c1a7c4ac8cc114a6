import json
from collections import Counter
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memlint.editing.json_edits import APPEND, set_value
from memlint.operations.journal import append_entry
from memlint.operations.merging.journal import merge_journal
from memlint.parsing.encoding import normalize_text
from memlint.parsing.journal import read_entries
from memlint.parsing.journal_escaping import quote_entry, unquote_entry

pytestmark = pytest.mark.usefixtures("memlint_on_path")

PIECES = [
    "### 09:00 | User",
    "###\xa009:00|agent",
    "## 9am | System",
    "```",
    "~~~~",
    "```py",
    "<<<<<<< a",
    "=======",
    "\\",
]
PIECES += ["[caffeine] 08:00 9mg", "- ", "<!--", " ", "é", "\n", "\n", "\n", "\r\n", "\r", "\u2028"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
ROLES = st.sampled_from(["User", "Agent", "Dashboard"])
VALUES = st.recursive(
    st.integers() | st.text('a"é\\}', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab}", max_size=2), inner, max_size=3),
    max_leaves=6,
)


def format_journal(entries, start=""):
    data = start.encode()
    for time, role, text in entries:
        data = append_entry(data, date(2027, 1, 4), time, role, quote_entry(text, facts=role == "Dashboard"))
    return data.decode()


@settings(max_examples=400)
@given(TEXTS, st.booleans())
def test_quoting_is_undone_exactly(text, facts):
    assert unquote_entry(quote_entry(text, facts)) == text


@settings(max_examples=300)
@given(st.lists(st.tuples(st.just("10:00"), ROLES, TEXTS), min_size=1, max_size=4))
def test_no_text_forges_or_hides_an_entry_or_a_fact(written):
    entries, violations = read_entries("", normalize_text(format_journal(written)).split("\n"))
    assert ([(entry.time, entry.role, entry.facts) for entry in entries], violations) == (
        [(time, role, ()) for time, role, _ in written],
        [],
    )


@given(VALUES, VALUES, st.sampled_from([None, 1, 4, "\t"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_adding_a_value_only_inserts(old, new, indent, end, to_list):
    data = {"before": old, "list": [old], "after": old}
    text = "\ufeff" + json.dumps(data, indent=indent).replace("\n", end)
    result = set_value(text, ("list", APPEND) if to_list else ("new", "key"), new)
    assert json.loads(result[1:]) == data | ({"list": [old, new]} if to_list else {"new": {"key": new}})
    added = len(result) - len(text)
    assert any(result[:cut] + result[cut + added :] == text for cut in range(len(text)))


@given(VALUES, VALUES, st.sampled_from([None, 2]))
def test_replacing_a_value_keeps_the_bytes_around_it(old, new, indent):
    before, after = '{ "a" :1.50,\n "b":  ', ' ,"c":"\\u00e9"}\n\n'
    result = set_value(before + json.dumps(old, indent=indent) + after, ("b",), new)
    assert json.loads(result.removeprefix(before).removesuffix(after)) == new


def generate_entries(role):
    return st.lists(st.tuples(st.sampled_from(["08:00", "09:00", "10:00"]), st.just(role), TEXTS), max_size=3)


@settings(max_examples=200)
@given(generate_entries("System"), generate_entries("User").filter(bool), generate_entries("Agent").filter(bool))
def test_merged_journal_keeps_every_entry_verbatim(old, ours, theirs):
    base = format_journal(old)
    merged, conflicts = merge_journal(base, format_journal(ours, base), format_journal(theirs, base))
    entry_counts = Counter(
        (entry.time, entry.role) for entry in read_entries("", normalize_text(merged).split("\n"))[0]
    )
    assert (entry_counts, conflicts) == (Counter(entry[:2] for entry in old + ours + theirs), ())
    assert all(f"{time} | {role}\n{quote_entry(text)}\n" in merged for time, role, text in old + ours + theirs)
