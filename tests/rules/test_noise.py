"""Text that looks like a fault and is none, beside the fault that it resembles."""

import pytest

from memlint.git.project_root import find_project_root
from memlint.git.sync_status import find_unmerged_branches

CODE = {"package.json": "{}\n", "src/main.ts": "export const count = 1;\n"}
INDEX = {".claude/memory/MEMORY.md": "- [Tea](tea.md)\n", ".claude/memory/tea.md": "Green.\n"}


def get_messages(repo, rule):
    return [finding["message"] for finding in repo.get_findings("--rule", rule)]


def test_page_of_dormant_code_repo_is_stale_only_after_more_work(repo):
    repo.commit_files(CODE | {"STATUS.md": "Comparing hosts.\n"}, day="2026-08-01")
    assert repo.get_locations() == []
    assert repo.write_files({"memlint.toml": "[windows]\nstale = 30\n"}).get_locations() == ["page-stale STATUS.md:1"]
    repo.commit_files({"memlint.toml": None, "src/main.ts": "\n"}, day="2026-08-10")
    assert repo.get_locations() == ["page-stale STATUS.md:1"]


def test_index_with_claims_is_stale_only_if_its_notes_are_too(repo):
    repo.commit_files(
        CODE | INDEX | {".claude/memory/MEMORY.md": "- [Tea](tea.md)\n- Deploy by hand.\n"}, day="2026-08-01"
    )
    assert repo.get_locations() == []
    assert repo.commit_files({"src/main.ts": "\n"}).get_locations() == ["page-stale .claude/memory/MEMORY.md:1"]
    assert repo.commit_files({".claude/memory/tea.md": "Black.\n"}).get_locations() == []


@pytest.mark.parametrize(("note_name", "is_stale"), [("", False), ("tea.md", True), ("unlisted.md", True)])
def test_index_of_pointers_is_stale_only_if_a_note_changed_after_it(repo, note_name, is_stale):
    repo.commit_files(CODE | INDEX, day="2026-08-01")
    repo.commit_files({f".claude/memory/{note_name}": "Black.\n"} if note_name else {"a.ts": ""}, day="2026-08-20")
    assert len(get_messages(repo.commit_files({"src/main.ts": "\n"}), "page-stale")) == is_stale


@pytest.mark.parametrize(
    ("path", "text", "expected_count"),
    [
        ("ai_docs/a.md", "[A](settings) [B](../guides/iam#roles) [C](/src/setup.md) ![D](/src/d.png) [E](e.html)", 0),
        ("ai_docs/a.md", "[A](settings.md) [B](src/gone)", 2),
        ("memory/a.md", "[A](/en/docs/setup) [B](settings) [C](/src/setup) [D](gone.md)", 1),
        ("memory/a.md", "[A](settings) [B](/src/setup)", 2),
    ],
)
def test_link_to_another_page_of_a_copied_manual_is_a_hint(repo, path, text, expected_count):
    repo.commit_files(CODE | {"CLAUDE.md": "Be brief.\n", path: text})
    assert len(get_messages(repo, "link-dead")) == expected_count
    assert repo.get_findings("--rule", "link-dead", hints=True)


@pytest.mark.parametrize(
    "stamp",
    ["*Dernière mise à jour : 1 mars 2026*", "- 最終更新: 2026-03-01", "Última actualización: 1 de marzo de 2026"],
)
def test_stamp_at_foot_of_orders_is_read_and_note_gets_a_hint(repo, stamp):
    for text, day in (("Old.", "2026-03-01"), ("New.", "2026-06-01")):
        orders = "# Orders\n\n## One\n\n" + "Text.\n\n" * 10 + f"{text}\n\n{stamp}\n"
        repo.commit_files({"CLAUDE.md": orders, "memory/a.md": f"Last updated: 2026-03-01\n\n{text}\n"}, day=day)
    findings = repo.get_findings("--rule", "stamp-behind", hints=True)
    assert [(item["path"], item["severity"]) for item in findings] == [
        ("CLAUDE.md", "warning"),
        ("memory/a.md", "info"),
    ]


@pytest.mark.parametrize(
    ("text", "is_reported"),
    [
        ("The demo is on Thursday, December 18.", True),
        ("The demo is on 18 Dec (Thu).", True),
        ("The demo is on Friday, December 18.", False),
        ("In 2025, the demo was on Thursday, December 18.", False),
        ("Open Mon 10-12 and Sat 11/12.", False),
    ],
)
def test_weekday_without_year_is_read_from_the_day_of_writing(repo, text, is_reported):
    repo.commit_files({"memory/a.md": f"{text}\n"}, day="2026-12-01")
    assert bool(repo.get_locations("--rule", "date-unclear", today="2028-06-01")) == is_reported


@pytest.mark.parametrize(
    ("path", "text", "due_date"),
    [
        ("open-loops.md", "- [ ] Send the quote, due tomorrow", "2026-12-02"),
        ("NOW.md", "- Quote due next week", "2026-12-13"),
        ("memory/a.md", "The quote is due tomorrow.", "2026-12-02"),
        ("NOW.md", "- List the tasks due tomorrow", None),
        ("CLAUDE.md", "Warn me when a task is due tomorrow.", None),
        ("memory/a.md", 'A note ("key expires 2026-06-29") goes wrong in silence.', None),
    ],
)
def test_relative_deadline_is_read_from_the_day_of_writing(repo, path, text, due_date):
    messages = get_messages(repo.commit_files({path: f"{text}\n"}, day="2026-12-01"), "deadman-overdue")
    assert [message.rpartition(" on ")[2][:10] for message in messages] == ([due_date] if due_date else [])


@pytest.mark.parametrize(
    ("text", "is_dead"),
    [
        ("[[tea]](outdated)", False),
        ("[[tea]](a remark in parentheses)", False),
        ("[[coffee]](a remark in parentheses)", True),
        ("[[Tea]](coffee.md)", True),
        ("![<title>](<url here>)", False),
        ("[[ADR-0022]] and [[ADR-7]]", False),
        ("[[ADR-0023]]", True),
    ],
)
def test_link_forms(repo, text, is_dead):
    repo.write_files(
        {"memory/a.md": f"{text}\n", "memory/tea.md": "", "adr/adr-0022-queue.md": "", "adr/0007-cache.md": ""}
    )
    assert bool(get_messages(repo, "link-dead")) == is_dead


def test_requirement_id_supersedes_no_decision(repo):
    repo.write_files({"adr/0001-a.md": "# A\n", "adr/0002-b.md": "Supersedes: FR-1, AC-017 and ADR-9\n"})
    repo.write_files({"NOW.md": "Follow [A](adr/0001-a.md).\n"})
    assert [finding["message"] for finding in repo.get_findings()] == ['No decision or note is named "ADR-9".']


@pytest.mark.parametrize("path", ["memory/MEMORY.md", ".codex/memories/MEMORY.md"])
def test_claude_limit_does_not_apply_to_memory_of_another_agent(repo, path):
    text = "".join(f"- Fact {number}, see `tea.md`\n" for number in range(300))
    repo.write_files({"SOUL.md": "Be direct.\n", "USER.md": "A potter.\n", path: text})
    assert get_messages(repo, "context-truncated") == []


def test_root_vault_does_not_make_code_memory(repo):
    repo.write_files(
        CODE | {".obsidian/app.json": "{}\n", "wiki/a.md": "Text.\n", "graphify-out/report.md": "[[Node 1]]\n"}
    )
    line = 'password = "' + "Rb6t" + 'Kq93vLx2"\n'
    assert repo.write_files({"src/a.test.js": line, "wiki/a.txt": line}).get_locations() == ["secret wiki/a.txt:1"]


def test_squash_merged_branch_stays_merged_after_later_edits(repo):
    repo.commit_files({"NOW.md": "One.\n"}).run_git("switch", "-c", "work")
    repo.commit_files({"NOW.md": "One.\nTwo.\n"}).run_git("switch", "main")
    assert [item.branch for item in find_unmerged_branches(find_project_root(repo.path).git, bool)] == ["work"]
    repo.run_git("merge", "--squash", "work")
    repo.commit_files(message="Squash").commit_files({"NOW.md": "Three.\n"})
    assert find_unmerged_branches(find_project_root(repo.path).git, bool) == []


def get_link_severities(repo):
    return [finding["severity"] for finding in repo.get_findings("--rule", "link-dead", hints=True)]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("DECISIONS.md", "We chose [it](src/main.ts).", "info"),
        ("CLAUDE.md", "- 2026-08-01 Wrote [it](src/main.ts).", "info"),
        ("CLAUDE.md", "Start at [it](src/main.ts).", "error"),
    ],
)
def test_link_from_a_record_to_deleted_code_is_a_hint(repo, path, text, expected):
    repo.commit_files(CODE | {path: f"{text}\n"}).commit_files({"src/main.ts": None})
    assert get_link_severities(repo) == [expected]


def test_decision_warns_only_of_a_note_deleted_after_it_was_linked(repo):
    repo.commit_files(
        {"DECISIONS.md": "Per [[tea]].\n", "memory/tea.md": "Green.\n", "memory/rum.md": "Dark.\n"}, day="2026-08-01"
    )
    repo.commit_files({"memory/tea.md": None, "memory/rum.md": None}, day="2026-08-05")
    repo.commit_files({"DECISIONS.md": "Per [[tea]].\nPer [[rum]].\n"}, day="2026-08-09")
    assert get_link_severities(repo) == ["warning", "info"]


@pytest.mark.parametrize("entry", ["## D31: Hosting", "| **D31** | Hosting |", "- D31 Hosting"])
def test_wikilink_may_name_an_entry_of_its_own_file(repo, entry):
    repo.write_files({"DECISIONS.md": f"{entry}\n\nThis follows [[D31]] and [[D3]].\n"})
    assert get_messages(repo, "link-dead") == ["[[D3]] leads to no note."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Goes with [[biscuits]].", "info"),
        ("See [[tea]] and [[biscuits]].", "warning"),
        ("Goes with [[food/biscuits]].", "warning"),
        ("Goes with [[coffee-bean]].", "warning"),
    ],
)
def test_committed_wikilink_to_unwritten_note_is_a_hint_unless_it_looks_mistaken(repo, text, expected):
    files = {".claude/memory/tea.md": f"{text}\n"}
    repo.commit_files(INDEX | {".claude/memory/coffee-beans.md": "Dark.\n"}).write_files(files)
    assert get_link_severities(repo) == ["warning"]
    assert get_link_severities(repo.commit_files(files)) == [expected]


def test_target_is_reported_once_per_line_and_fixed_everywhere(repo):
    repo.commit_files({"CLAUDE.md": "[a](memory/a.md) and [b](memory/a.md)\n", "memory/a.md": "Some words.\n"})
    repo.commit_files({"memory/a.md": None, "memory/b.md": "Some words.\n"})
    assert len(get_messages(repo, "link-dead")) == 1
    repo.run_memlint("check", "--fix")
    assert repo.read_file("CLAUDE.md") == "[a](memory/b.md) and [b](memory/b.md)\n"


def test_markdown_link_by_name_is_dead_only_in_the_auto_memory_of_a_vault(repo):
    notes = {"docs/memory/ui/menu.md": "[Boot](boot.md)\n", "docs/memory/core/boot.md": "Words.\n"}
    repo.commit_files(notes | {"docs/.obsidian/app.json": "{}\n"})
    assert get_messages(repo, "link-dead") == []
    repo.commit_files({"docs/memory/MEMORY.md": "- [Menu](ui/menu.md)\n"})
    assert get_messages(repo, "link-dead") == ["boot.md does not exist at that path. Only Obsidian finds it, by name."]


def test_progress_page_is_stale_only_after_a_window_of_work(repo):
    progress = {"memory-bank/progress.md": "# Progress\n\n## Current status\n\nIt works.\n"}
    repo.commit_files(CODE | progress | {"memory-bank/activeContext.md": "Hosts.\n"}, day="2026-08-01")
    repo.commit_files({"memory-bank/activeContext.md": "Prices.\n"}, day="2026-08-15")
    assert repo.get_locations("--rule", "page-stale") == []
    repo.commit_files({"memory-bank/activeContext.md": "Taxes.\n"}, day="2026-09-15")
    assert repo.get_locations("--rule", "page-stale") == ["page-stale memory-bank/progress.md:5"]
