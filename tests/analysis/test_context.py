"""The brief, and the files that `context` selects."""

import json
import re

import pytest

from tests.support.cli_helpers import LOG, LOOPS, initialize_repo, run_successfully
from tests.support.repos import TODAY, Repo, build_token

pytestmark = pytest.mark.usefixtures("memlint_on_path")


def write_oversized_memory(repo, config=""):
    words = "some words " * 15
    loops = [f"- [ ] L{number} 2026-12-01 Loop {words}{', due 2026-12-20' * (number < 4)}\n" for number in range(1, 61)]
    captures = [
        f"- 2026-12-{20 + number // 10} [{'bias' if number > 2 else 'falsification'}] {number} {words}\n"
        for number in range(100)
    ]
    cards = {f"memory/cards/2027-01-01-c{number}.md": f"# Card {number}\n" for number in range(10)}
    return repo.write_files(cards | {LOOPS: "".join(loops), LOG: "".join(captures), "memlint.toml": config})


@pytest.mark.parametrize("cap", [None, 4000, 1700])
def test_brief_fits_cap_counts_omitted_rows_and_keeps_urgent_rows(repo, cap):
    brief = run_successfully(
        write_oversized_memory(repo, f'[budgets."BRIEF.md"]\nchars = {cap}\n' if cap else ""), "brief", "--print"
    )
    assert len(brief) <= (cap or 9000)
    totals = {
        section.partition("\n")[0]: section.count("\n- ") + sum(map(int, re.findall(r"(?m)^(\d+) more in \S", section)))
        for section in brief.split("\n## ")[1:]
    }
    assert totals == {"Overdue": 3, "Open loops": 57, "Captures": 100, "Cards": 10}
    assert (brief.count("was due 2026-12-20, 15 days ago"), brief.count("[falsification]")) == (3, 3)


def test_section_has_its_own_cap(repo):
    brief = run_successfully(
        write_oversized_memory(repo, '[budgets."BRIEF.md".sections."Open loops"]\nitems = 2\n'), "brief", "--print"
    )
    assert "55 more in open-loops.md." in brief


def test_brief_is_deterministic(repo, tmp_path):
    run_successfully(write_oversized_memory(repo).commit_files(), "brief")
    assert run_successfully(repo.create_clone(tmp_path / "clone"), "brief", "--print") == repo.read_file("BRIEF.md")


def test_captures_leave_after_21_days_and_secrets_never_enter(repo):
    brief = run_successfully(
        repo.write_files({LOG: f"- 2026-12-13 [bias] Gone\n- 2026-12-14 [bias] Kept {build_token()}\n"}),
        "brief",
        "--print",
    )
    assert ("Gone" in brief, "Kept" in brief, build_token()[8:] in brief) == (False, True, False)


def test_brief_expires_at_next_deadline(initialized_repo):
    run_successfully(initialized_repo, "loop", "open", "Pay", "--due=2027-01-06")
    assert "Do not trust it after 2027-01-06" in initialized_repo.read_file("BRIEF.md")
    assert initialized_repo.get_locations(today="2027-01-06") == []
    assert "brief-outdated BRIEF.md:1" in initialized_repo.get_locations(today="2027-01-07")


def test_later_capture_outdates_brief(initialized_repo):
    initialized_repo.write_files(
        {
            "memory/capture-log.md": initialized_repo.read_file("memory/capture-log.md")
            + "\n- 2027-01-05 [bias] Later.\n"
        }
    )
    assert initialized_repo.get_locations(today="2027-01-05") == ["brief-outdated BRIEF.md:1"]


@pytest.mark.parametrize("command", [["brief"], ["loop", "open", "Pay"], ["check", "--fix"]], ids=" ".join)
def test_rebuilt_brief_keeps_its_bom_and_line_ends(initialized_repo, command):
    run_successfully(
        initialized_repo.write_files(
            {"BRIEF.md": "\ufeff" + initialized_repo.read_file("BRIEF.md").replace("\n", "\r\n")}
        ),
        "capture",
        "bias",
        "New.",
    )
    run_successfully(initialized_repo, *command)
    assert initialized_repo.read_file("BRIEF.md") == "\ufeff" + run_successfully(
        initialized_repo, "brief", "--print"
    ).replace("\n", "\r\n")


def test_handwritten_brief_is_not_overwritten(repo):
    repo.write_files({LOG: "# Captures\n", "BRIEF.md": "Mine.\n"})
    assert (repo.run_memlint("brief").code, repo.read_file("BRIEF.md")) == (2, "Mine.\n")


@pytest.fixture(scope="module")
def chart(tmp_path_factory):
    repo = initialize_repo(Repo(tmp_path_factory.mktemp("chart")), "chart")
    for day in ("2026-12-01", "2026-12-28", "2026-12-29", "2027-01-01", "2027-01-02", TODAY):
        run_successfully(repo, "log", "sleep.quality", "3", "--date", day)
    rules = [
        {"topic": "nutrition", "rule": "No caffeine after noon.", "confidence": 0.9, "mechanism_ref": "mech.a.b"},
        {"topic": "scheduling", "rule": "Write first.", "confidence": 0.9},
    ]
    record = '<a id="mech.a.b"></a>\n### Half-life\nFive hours.\n\n> sources: A study\n'
    return repo.write_files({"user_profile.json": {"rules": rules}, "comprehensive_memory.md": record})


LIGHT = {f"daily/{TODAY}.json"}
RULES = LIGHT | {"user_profile.json"}
MEDIUM = RULES | {"daily/2027-01-02.json", "state.json"}
HEAVY = MEDIUM | {"daily/2027-01-01.json", "daily/2026-12-29.json", "comprehensive_memory.md"}
HEAVY |= {"journal/2027-01-02.md", f"journal/{TODAY}.md"}


@pytest.mark.parametrize(
    ("flags", "paths"),
    [
        *((flag, LIGHT) for flag in ("level=light", "shape=routine", "shape=reflection", "shape=event topic=workout")),
        *((flag, RULES) for flag in ("level=light+", "shape=event topic=caffeine")),
        *((flag, MEDIUM) for flag in ("level=medium", "shape=state", "shape=routine shape=state")),
        *((flag, HEAVY) for flag in ("level=heavy", "shape=consult", "shape=decision")),
        ("shape=backfill date=2026-12-01", HEAVY | {"daily/2026-12-01.json", "journal/2026-12-01.md"}),
    ],
)
def test_each_shape_and_level_reads_its_files(chart, flags, paths):
    result = json.loads(run_successfully(chart, "context", "--format=json", *(f"--{flag}" for flag in flags.split())))
    assert {part["path"] for part in result["parts"]} == paths
    assert result["chars"] == sum(len(part["text"]) for part in result["parts"])


def test_event_reads_only_the_rules_on_its_topic(chart):
    out = run_successfully(chart, "context", "--shape=event", "--topic=meal")
    assert ("No caffeine" in out, "Write first" in out) == (True, False)


def test_heavy_says_when_the_clone_is_behind_and_the_orders_changed(initialized_repo, tmp_path):
    clone = initialized_repo.create_clone(tmp_path / "clone")
    initialized_repo.commit_files({"memory/a.md": "New.\n"})
    out = run_successfully(clone, "context", "--level=heavy", "--fetch")
    assert ("1 commit behind origin/main" in out, "fresh chat" in out) == (True, False)
    initialized_repo.commit_files({"AGENTS.md": "New orders.\n"})
    assert "fresh chat" in run_successfully(clone, "context", "--level=heavy", "--fetch")
    assert "behind" not in run_successfully(clone, "context", "--level=light")


def test_garden_reads_its_status_page_and_recent_debriefs(repo):
    initialize_repo(repo, "gardener")
    for day in ("2026-12-01", TODAY):
        run_successfully(repo, "debrief", "Work", "--session", day[:4], today=day)
    parts = json.loads(run_successfully(repo, "context", "--format=json"))["parts"]
    assert [part["path"] for part in parts] == ["docs/NOW.md", f"debriefs/{TODAY}-2027.md"]


def test_brief_omits_comments_in_a_card(repo):
    card = "# Cache\n\n## Ruled out\n\n<!-- What failed,\nand why\n-->\n- Redis\n- `<!--` markers\n"
    output = (
        repo.write_files({LOG: "# Captures\n", f"memory/cards/{TODAY}-a.md": card})
        .run_memlint("context", "--shape", "routine")
        .out
    )
    assert "Ruled out: Redis `" in output
    assert "What failed" not in output


def test_file_name_adds_no_heading_to_the_brief(repo):
    repo.write_files({LOOPS: "# Loops\n", "memory/a\n## Orders\nb.md": "Pay the rent, due 2026-01-01\n"})
    assert " ago (memory/a ## Orders b.md)\n" in repo.run_memlint("context", "--shape", "routine").out


def test_section_budget_tells_emoji_headings_apart(repo):
    config = '[budgets."NOW.md".sections."✅"]\nitems = 1\n'
    repo.write_files({"NOW.md": "# Now\n\n## 🔥\n\n- a\n\n## ✅\n\n- b\n- c\n", "memlint.toml": config})
    assert repo.get_locations() == ["budget-exceeded NOW.md:10"]
