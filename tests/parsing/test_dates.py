"""Deadlines and stamps, in each spelling and language."""

from datetime import date

import pytest


def get_deadlines(document):
    return [tuple(marker.written[1:4]) for item in document.items if not item.closed for marker in item.markers]


@pytest.mark.parametrize(
    "text",
    [
        *("due: 2026-03-09", "due:: 2026-03-09", "📅 2026-03-09", "Deadline Mo 2026-03-09", "expires 2026-03-09"),
        *("due by March 9th, 2026", "due 9 March 2026", "**Next Review:** 2026-03-09 (quarterly)", "_due 2026-03-09_"),
        *("Frist: 09.03.2026", "fällig am 9. März 2026", "forfalder den 9. marts 2026", "Prazo: 9 de março de 2026"),
        *("Срок: 9 марта 2026", "截止日期：2026年3月9日", "마감: 2026년 3월 9일"),
        "- **Deadline:** tax return March 9, 2026",
        "Draft sent, reply due 2026-03-09",
        "Must be submitted, deadline 2026-03-09",
        "| Task | Due |\n|---|---|\n| Pay | 2026-03-09 |",
        "---\ndue: 2026-03-09\n---",
        "---\nvalid_until: '2026-03-09'\n---",
    ],
)
def test_full_deadline_is_parsed(parse_text, text):
    assert get_deadlines(parse_text(f"{text}\n")) == [(2026, 3, 9)]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("due ~01-15", (0, 1, 15)),
        ("**Due Mar 9**", (0, 3, 9)),
        ("due ~Fri Oct 2", (0, 10, 2)),
        ("due ~Aug 2026", (2026, 8, 0)),
    ],
)
def test_partial_deadline_is_parsed(parse_text, text, parts):
    assert get_deadlines(parse_text(f"- Pay, {text}\n")) == [parts]


@pytest.mark.parametrize(
    "text",
    [
        *("Late due to 2026-03-09 storms", "due: —", "Due: Next week", "due: YYYY-MM-DD", "We met on 2026-03-09."),
        *("It was due 2026-03-09.", "- [x] Pay, due 2026-03-09", "~~due 2026-03-09~~", "`due 2026-03-09`"),
        "---\nstatus: done\ndue: 2026-03-09\n---",
        "Set OFFER_DEADLINE=2026-03-09 and restarted.",
        "**Grant submitted**: number 87, deadline March 9 2026.",
        "Deadline: none since 2026-03-09",
        "Deadline: two weeks after 2026-03-09",
    ],
)
def test_other_dates_are_not_deadlines(parse_text, text):
    assert get_deadlines(parse_text(f"{text}\n")) == []


def test_ambiguous_deadline_is_reported(plain_directory):
    (found,) = plain_directory.write_files({"open-loops.md": "- Pay, due 9/3\n"}).get_findings()
    assert found["message"] == '"9/3" is ambiguous: it could be September 3 or 9 March.'


LABELS = ["Last updated", "Updated", "Last verified", "更新时间", "最后更新", "Stand", "Zuletzt aktualisiert"]
LABELS += ["Sidst opdateret", "Última atualização", "Обновлено", "최종 업데이트"]
BODY = "## One\n\n" + "Text.\n\n" * 20


@pytest.mark.parametrize(
    "text",
    [
        *(f"# Now\n\n{label}: 2026-03-09\n\n{BODY}" for label in LABELS),
        *(f"# Now\n\n{form}\n\n{BODY}" for form in ["**Updated:** 2026-03-09", "> Last updated March 9, 2026"]),
        f"# Now\n\n{BODY}*Last updated: 2026-03-09*\n",
        "---\nupdated: 2026-03-09\n---\n",
        "---\nlast_updated: '2026-03-09'\n---\n",
        "---\nmetadata:\n  modified: 2026-03-09T10:00:00Z\n---\n",
    ],
    ids=lambda text: text[:40],
)
def test_last_updated_date_is_parsed(parse_text, text):
    assert parse_text(text, "hot").last_updated[0] == date(2026, 3, 9)


@pytest.mark.parametrize("text", ["As of 2026-03-09 we have two hosts.", "Updated 2026-03-09 to use the new host."])
def test_other_dates_are_not_last_updated(parse_text, text):
    assert parse_text(f"# Now\n\n{text}\n", "hot").last_updated is None
