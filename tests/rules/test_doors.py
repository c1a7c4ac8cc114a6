"""The accepted formats of closed items and captures."""

from datetime import date

import pytest

from memlint.model.records import CAPTURE_TYPES, FileClassification
from memlint.parsing.document import parse_document

CAPTURE_LOG_FILES = {"memory/capture-log.md": "- 2027-01-04 [bias] I like new tools.\n"}
CHECKED_ITEM_FILES = {"open-loops.md": "- [x] L4 2026-11-02 Renew the domain\n"}


def parse_registry_items(text):
    return parse_document("open-loops.md", FileClassification("registry", "loop"), text.encode()).items


def parse_capture_log(text):
    return parse_document("memory/capture-log.md", FileClassification("captures", "loop"), text.encode())


@pytest.mark.parametrize(
    ("ending", "door"),
    [
        ("resolved 2026-11-20: paid", "resolution"),
        ("resolved 2026-11-20", "resolution"),
        ("rejected 2026-11-20: no gain", "rejection"),
        ("expired 2026-11-20", "expiry"),
    ],
)
def test_each_door_closes_item(repo, ending, door):
    line = f"- [x] L4 2026-11-02 Renew the domain, due 2026-11-10 — {ending}\n"
    (item,) = parse_registry_items(line)
    assert (item.id, item.door, item.opened, item.closed_on) == ("L4", door, date(2026, 11, 2), date(2026, 11, 20))
    assert repo.write_files(CAPTURE_LOG_FILES | {"open-loops.md": line}).get_locations() == []


@pytest.mark.parametrize(
    ("files", "strict"),
    [
        ({}, False),
        (CAPTURE_LOG_FILES, True),
        ({"memlint.toml": "strict = true"}, True),
        (CAPTURE_LOG_FILES | {"memlint.toml": "strict = false"}, False),
    ],
)
def test_only_strict_registry_requires_door(repo, files, strict):
    assert repo.write_files(CHECKED_ITEM_FILES | files).get_locations() == (
        ["door-missing open-loops.md:1"] if strict else []
    )


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("## 🔴 BLOCKING NOW\n| # | Loop | Due |\n|---|---|---|\n| B1 | **Pick a host** | Next week |\n", [False]),
        ("## LOOP-0007\n- Status: Closed\n", [True]),
        ("### OL-012 — CLOSED 2026-03-01\n**Status**： CLOSED\n", [True]),
        ("## Hosting\n1. **Pick a host** — compare.\n2. ~~Renew it~~ — **fixed 2026-03-01**.\n", [False, True]),
        ("- ~~Drop the mirror?~~ — decided no; it costs nothing.\n- ✅ Ship the export\n", [True, True]),
        ("- [ ] Ship the export (tests ✅)\n", [False]),
        ("## Parked\n- Pick a host\n", [False]),
        ("- [ ] L1 Find out why the card was rejected\n- [ ] L2 Replace the expired key\n", [False, False]),
        ("## Open\n- *(none)*\n-\n\n```\n- [ ] Example\n```\n", []),
    ],
)
def test_item_formats_are_parsed(text, closed):
    assert [item.closed for item in parse_registry_items(text)] == closed


@pytest.mark.parametrize("ending", ["rejected", "rejected 2026-11-09:", "rejected 2026-11-09.", "**rejected**"])
def test_punctuation_is_not_rejection_reason(repo, ending):
    (finding,) = repo.write_files({"open-loops.md": f"- [x] L5 Move to GraphQL — {ending}\n"}).get_findings()
    assert finding["message"].startswith('L5 "Move to GraphQL" is rejected with no reason')


def test_undated_item_is_idle_after_90_days(repo):
    repo.commit_files({"open-loops.md": "- [ ] L1 2026-10-01 Pick a host\n"}, day="2026-10-01")
    assert repo.get_locations(today="2026-12-29") == []
    (finding,) = repo.get_findings(today="2026-12-31")
    assert (finding["rule"], finding["severity"]) == ("item-expired", "warning")
    assert "has not changed since 2026-10-01" in finding["message"]


@pytest.mark.parametrize("kind", CAPTURE_TYPES)
@pytest.mark.parametrize(
    "form",
    [
        "- 2027-01-04 [%s] (career) Mornings work.",
        "- 2027-01-04 %s: Mornings work.",
        "- 2027-01-04 **%s** Mornings work.",
        "- 2027-01-04 | %s | career | Mornings work.",
        "- 2027-01-04 · %s · Mornings work.",
        "## 2027-01-04\n- [%s] Mornings work.",
    ],
)
def test_capture_formats_are_parsed(form, kind):
    document = parse_capture_log(f"# Captures\n\n{form % kind}\n")
    assert [(finding.day, finding.type, finding.text) for finding in document.captures] == [
        (date(2027, 1, 4), kind, "Mornings work.")
    ]
    assert document.violations == ()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("- 2027-01-04 Mornings work.", "has no type"),
        ("- [bias] Mornings work.", "has no date"),
        ("- 2027-02-30 [bias] Mornings work.", "has the date 2027-02-30, which does not exist"),
        ("- 2027-01-04 [bias] Mornings\n  work.", "runs over 2 lines"),
        ("- 2027-01-04 [bias]", "has no text"),
    ],
)
def test_invalid_capture_is_reported(text, problem):
    assert [fault.message for _, fault in parse_capture_log(f"{text}\n").violations] == [f"This capture {problem}."]
