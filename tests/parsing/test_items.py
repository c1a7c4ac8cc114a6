"""Open loops in the shapes that people give them."""

import pytest

TABLE = "| # | Loop | Status | Due |\n|---|---|---|---|\n"


@pytest.mark.parametrize(
    ("text", "identity", "closed"),
    [
        ("## 🔴 BLOCKING NOW\n| # | Loop |\n|---|---|\n| B1 | **Pick a host** |", "B1", False),
        ("## ✅ CLOSED — last 7 days\n| # | Loop |\n|---|---|\n| B1 | Pick a host |", "B1", True),
        (f"## Open\n{TABLE}| B1 | Pick a host | Done | |", "B1", True),
        (f"## Closed\n{TABLE}| B1 | Pick a host | Parked | |", "B1", False),
        ("## LOOP-0007\n- Title: Pick a host\n- Status: Closed", "LOOP-0007", True),
        ("## LOOP-0007\n- Title: Pick a host\n- Status: Open", "LOOP-0007", False),
        ("### OL-012 — CLOSED 2026-03-01\n**Title**: Pick a host\n**Status**: CLOSED", "OL-012", True),
        ("### OL-012 Pick a host\n**Status**：CLOSED", "OL-012", True),
        ("## Hosting\n1. **Pick a host** — compare quotes.", "", False),
        ("## Hosting\n2. ~~Pick a host~~ — **fixed 2026-03-01**.", "", True),
        ("- ✅ Pick a host", "", True),
        ("- [x] Pick a host", "", True),
        ("- [ ] Pick a host, quotes ✅", "", False),
        ("- [C] Pick a host", "", False),
        ("- Pick a host — deferred", "", False),
        *(
            (f"## {word}\n- Pick a host", "", True)
            for word in ["Erledigt", "Lukket", "Concluídos", "Закрыто", "已完成", "완료"]
        ),
        *(
            (f"## {word}\n- Pick a host", "", False)
            for word in ["Offen", "Åbne", "Pendentes", "В работе", "未完成", "미완료"]
        ),
    ],
)
def test_item_is_parsed_with_its_state(parse_text, text, identity, closed):
    (item,) = parse_text(f"# Open loops\n\n{text}\n", "registry").items
    assert (item.id, item.closed) == (identity, closed)
    assert "Pick a host" in item.title


def test_any_prose_after_a_rejection_is_its_reason(parse_text):
    (item,) = parse_text("- ~~Drop the mirror?~~ — decided no; it costs nothing.\n", "registry").items
    assert (item.door, item.reason) == ("rejection", "it costs nothing")


@pytest.mark.parametrize(
    "text",
    [
        "## Open\n*(none)*",
        "## Open\n- *(none)*",
        "## Open\n-",
        "## Open\n- No kitchen-related open loops yet.",
        "## Open\n```\n- [ ] Pick a host\n```",
        "## Release checklist\n- [ ] Take a backup",
        "## The rule (not a reminder)\n1. Read this file first.",
        "## Legend\n- Parked: waits for someone",
    ],
)
def test_other_text_is_not_item(parse_text, text):
    assert parse_text(f"# Open loops\n\n{text}\n", "registry").items == ()
