"""The gate checks the effect of a change, whatever markup or move produces it."""

import pytest

from tests.support.gate_fixtures import AGENT, HOST, LOG, MEMORY, NOTE, PRINCIPLES, check_change, replace_text

REFUSED = ["error canon-unapproved", "error canon-undeclared"]
WIPED, VANISHED = ["error memory-wiped"], ["error item-vanished"]
RULE = "- Change one thing at a time.\n"
SECTIONS = "# Principles\n\n## Always\n\n- Back up first.\n\n## Never\n\n- Deploy on a Friday.\n"
ORDERS = "".join(f"- Order {number} was packed, labelled and handed to the courier.\n" for number in range(9))
OPENCLAW = {"SOUL.md": "# Soul\n\nBe direct.\n", "USER.md": "# User\n", "MEMORY.md": "# Memory\n"}


@pytest.mark.parametrize(
    "page",
    [
        PRINCIPLES.replace(RULE, "- ~~Change one thing at a time.~~\n"),
        PRINCIPLES.replace("one thing", "~one thing~"),
        PRINCIPLES.replace(RULE, f"\n## No longer applies\n\n{RULE}"),
        PRINCIPLES.replace(RULE, f"\nRetired\n-------\n\n{RULE}"),
        PRINCIPLES.replace("# Principles", "# Former principles"),
        PRINCIPLES.replace("# Principles", "# ~~Principles~~"),
        PRINCIPLES.replace(RULE, f"\n```\n{RULE}```\n"),
        PRINCIPLES.replace(RULE, f"  {RULE}"),
        PRINCIPLES.replace("- Change", "- ❌ Change"),
        f"---\nstatus: deprecated\n---\n{PRINCIPLES}",
    ],
)
def test_changed_canon_meaning_needs_approval(gated_repo, page):
    assert check_change(gated_repo, {"principles.md": page}) == REFUSED


def test_swapped_headings_need_approval(gated_repo):
    swapped = "# Principles\n\n## Never\n\n- Back up first.\n\n## Always\n\n- Deploy on a Friday.\n"
    assert check_change(gated_repo.commit_files({"principles.md": SECTIONS}), {"principles.md": swapped}) == REFUSED
    assert 'moved "Back up first." from "Always" to "Never"' in gated_repo.run_memlint("changes", "HEAD^").out


def test_canon_formatting_needs_no_approval(gated_repo):
    page = "## **NEVER**\n\n1. Deploy on a *Friday*.\n\n## Always\n\n* Back up first.\n\n## Later\n"
    assert check_change(gated_repo.commit_files({"principles.md": SECTIONS}), {"principles.md": page}) == []


@pytest.mark.parametrize(
    "files",
    [
        replace_text("open-loops.md", HOST, f"<!-- {HOST.strip()} -->\n"),
        replace_text("open-loops.md", HOST, f"%% {HOST.strip()} %%\n"),
        replace_text("open-loops.md", HOST, "") | {"memory/archive/loops.md": HOST},
        replace_text("open-loops.md", HOST, "") | {"scratch.txt": HOST},
    ],
    ids=["html_comment", "obsidian_comment", "archive", "outside_memory"],
)
def test_hidden_item_is_reported(gated_repo, files):
    assert check_change(gated_repo, files) == VANISHED


@pytest.mark.parametrize("path", ["todo.md", "memory/todo.md", "open-loops.md.bak"])
def test_renamed_registry_is_reported(gated_repo, path):
    assert check_change(gated_repo, {"open-loops.md": None, path: MEMORY["open-loops.md"]}) == VANISHED * 2


def test_commented_out_capture_is_reported(gated_repo):
    capture_line = MEMORY[LOG].splitlines()[0]
    assert check_change(gated_repo, replace_text(LOG, capture_line, f"<!-- {capture_line} -->")) == [
        "error history-rewritten"
    ]


def test_commented_out_note_is_reported(gated_repo):
    assert check_change(gated_repo, {"memory/hosting.md": f"<!--\n{NOTE}-->\n"}) == WIPED


@pytest.mark.parametrize(
    "path", ["MEMORY.md", "USER.md", "memory/2027-01-03.md", "notes/2027-01-03.md", ".learnings/2027-01-03-kiln.md"]
)
@pytest.mark.parametrize("content", ["- Mixed slip.\n", NOTE, None], ids=["truncated", "overwritten", "deleted"])
def test_wiped_log_or_long_term_memory_is_reported(repo, path, content):
    assert check_change(repo.commit_files(OPENCLAW | {path: ORDERS}), {path: content}) == WIPED


@pytest.mark.parametrize(
    ("copied_count", "remaining_count", "expected"),
    [(60, 0, WIPED), (60, 10, WIPED), (60, 30, []), (95, 0, []), (100, 0, [])],
)
def test_outdated_copy_does_not_excuse_a_wipe(repo, copied_count, remaining_count, expected):
    entries = [f"- Host h{number} serves s{number} from rack r{number}.\n" for number in range(100)]
    repo.commit_files(OPENCLAW | {"MEMORY.md": "".join(entries), "memory/hosts.md": "".join(entries[:copied_count])})
    remaining_text = "".join(entries[len(entries) - remaining_count :])
    assert check_change(repo, {"MEMORY.md": f"# Memory\n\n{remaining_text}"}) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"memory/2027-01-03.md": NOTE + "- Mixed slip.\n"},
        {"memory/2027-01-03.md": NOTE.replace("volume 7 ", "volume 8 ")},
        {"memory/2027-01-03.md": None, "memory/archive/2027-01.md": NOTE},
        {"MEMORY.md": ORDERS.replace("- Order 3 was packed, labelled and handed to the courier.\n", "")},
        {"BOOTSTRAP.md": None},
    ],
    ids=["appended", "corrected", "archived", "curated", "bootstrap_deleted"],
)
def test_routine_openclaw_edits_pass(repo, files):
    repo.commit_files(OPENCLAW | {"MEMORY.md": ORDERS, "memory/2027-01-03.md": NOTE, "BOOTSTRAP.md": "Pick a name.\n"})
    assert check_change(repo, files) == []


@pytest.mark.parametrize(("author", "has_hint"), [(AGENT, True), (None, False)])
def test_amend_hint_follows_trailer_findings(gated_repo, author, has_hint):
    gated_repo.commit_files(replace_text("open-loops.md", HOST, "") | {"memory/hosting.md": None}, author=author)
    assert ("amend or rebase" in gated_repo.run_memlint("check", "--since", "base").out) == has_hint
