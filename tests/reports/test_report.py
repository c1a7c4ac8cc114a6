"""Each section of the report, and the escaping of memory text in it."""

import re

import pytest
from markdown_it import MarkdownIt

from memlint.git.project_root import find_project_root
from memlint.reports.period import find_window_start
from memlint.reports.report import build_report
from memlint.workspace.workspace import Workspace
from tests.support.fake_remote import get_item_locations, get_item_texts, get_report
from tests.support.gate_fixtures import build_mechanism, build_profile, build_protocol
from tests.support.repos import Repo, build_token

pytestmark = pytest.mark.usefixtures("home_directory")

LOG, CAFFEINE = "memory/capture-log.md", "mech.nutrition.caffeine"
ORDERS = {"CLAUDE.md": "# Orders\n"}


@pytest.mark.parametrize("name", ["healthy", "rotten"])
def test_example_leads_with_decisions_and_reads_in_two_minutes(repo, name):
    text = repo.copy_example(name).commit_files(day="2026-12-27").run_memlint("report").out
    assert re.findall("(?m)^## .*", text)[0] == "## Needs a decision"
    assert len(text.split()) < 400


def test_long_list_is_truncated_only_in_markdown(repo):
    repo.commit_files(
        {"open-loops.md": "".join(f"- [ ] L{number} Pay bill {number}, due 2026-12-01\n" for number in range(1, 41))}
    )
    text = repo.run_memlint("report").out
    assert (text.count("days overdue"), "Also: 35 more overdue." in text, len(get_report(repo)["decide"])) == (
        5,
        True,
        40,
    )


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ([], "was removed"),
        ([build_protocol(mechanism_ref="")], "now cites nothing"),
        ([build_protocol(mechanism_ref="mech.sleep.debt")], "now cites mech.sleep.debt"),
    ],
)
def test_orphan_names_its_last_rule(repo, later, outcome):
    repo.commit_files(build_mechanism() | build_profile(build_protocol()), day="2026-12-01").commit_files(
        build_profile(*later), day="2026-12-10"
    )
    repo.commit_files(build_profile(*later, build_protocol("Walk daily.", mechanism_ref="")), day="2026-12-20")
    [orphan] = [item for item in get_report(repo)["reasons"] if item["kind"] == "orphan"]
    assert (orphan["since"], orphan["last_rule"], orphan["fate"]) == ("2026-12-10", "No caffeine after noon.", outcome)


def test_uncited_mechanism_suggests_related_rule(repo, tmp_path):
    older = f"### {CAFFEINE}_dose\nA cup holds 90 mg.\n\n> sources: Example 2019\n\n"
    rules = [
        build_protocol("Stop caffeine eight hours before bed.", mechanism_ref=""),
        build_protocol("Walk daily.", mechanism_ref=""),
    ]
    repo.commit_files(
        {"comprehensive_memory.md": older} | build_profile(*rules, build_protocol(mechanism_ref=f"{CAFFEINE}_dose")),
        day="2026-11-01",
    )
    repo.commit_files(
        {"comprehensive_memory.md": older + build_mechanism()["comprehensive_memory.md"]}, day="2026-12-01"
    )
    assert get_item_texts(get_report(repo)["reasons"], "orphan") == [
        f"{CAFFEINE} has not been cited since it was written on 2026-12-01. "
        'It might be the reason for "Stop caffeine eight hours before bed.".'
    ]
    shallow = get_report(repo.commit_files().create_clone(tmp_path / "shallow", "--depth=1"))
    assert (shallow["reasons"][0]["since"], len(shallow["notes"])) == (None, 1)
    assert "no history here" in shallow["reasons"][0]["text"]


def test_reasons_section_lists_mechanism_defects(repo):
    rules = [
        build_protocol(),
        build_protocol("No tea after six.", last_reviewed="2026-03-01"),
        build_protocol("Nap.", mechanism_ref="mech.sleep.nap"),
    ]
    repo.commit_files(build_mechanism() | build_profile(*rules), day="2026-11-01")
    report = get_report(repo.commit_files(build_mechanism("Caffeine leaves the body slowly."), day="2026-12-20"))
    assert f'{CAFFEINE} changed on 2026-12-20. Does "No tea after six." still follow?' in get_item_texts(
        report["decide"]
    )
    assert [item["kind"] for item in report["reasons"]] == [
        "mechanism-dangling",
        "review-due",
        "load-bearing",
        "single-source",
    ]
    assert get_item_texts(report["reasons"], "load-bearing") == [f"Most cited: {CAFFEINE} (2 of 3 rules)."]


def test_diagram_includes_only_visible_defects(repo):
    assert (
        "mermaid"
        not in repo.commit_files(build_mechanism() | build_profile(build_protocol())).run_memlint("report").out
    )
    repo.commit_files(build_profile(build_protocol(), build_protocol("Nap.", mechanism_ref="mech.sleep.nap")))
    diagram = repo.run_memlint("report").out.split("```")[1]
    assert diagram == 'mermaid\nflowchart LR\n  n0(["Nap."])\n  n1{{"missing sleep.nap"}}\n  n0 -->|cites| n1\n'
    location = find_project_root(str(repo.path))
    snapshot = Workspace(location).get_snapshot()
    assert (
        build_report(snapshot, find_window_start(snapshot), lambda path, line: path != "user_profile.json").defect_graph
        is None
    )
    location.git.close()


def test_findings_are_split_into_new_fixed_and_open(repo):
    repo.commit_files(ORDERS | {"memory/a.md": "[x](old.md)\n", "memory/b.md": "[x](mended.md)\n"}, day="2026-12-01")
    repo.commit_files(
        {"memory/a.md": "# A\n\n[x](old.md)\n\n[x](new.md)\n", "memory/b.md": "Fine.\n"}, day="2026-12-30"
    )
    assert get_item_texts(get_report(repo)["findings"]) == [
        "1 new, 1 mended, 2 open: 2 link-dead.",
        "New: new.md does not exist.",
        "Mended: mended.md does not exist.",
        "Open: old.md does not exist.",
    ]
    assert (
        get_item_texts(get_report(repo, "--since", "2027-01-01")["findings"])[0]
        == "0 new, 0 mended, 2 open: 2 link-dead."
    )


def test_report_lists_overdue_idle_and_closed_items(repo):
    open_findings = (
        "## Open\n- [ ] L1 2026-08-01 Label the drawers\n- [ ] L2 2026-08-01 Pick a host, due 2027-01-01\n## Closed\n"
    )
    open_findings += "- [x] L3 2026-08-01 Old — resolved 2026-08-01: long ago\n"
    closed = "- [x] L4 Renew — resolved 2026-12-30: paid\n- [x] L5 GraphQL — rejected 2027-01-02: no gain\n"
    repo.commit_files({"open-loops.md": open_findings}, day="2026-08-01")
    report = get_report(
        repo.commit_files({"open-loops.md": f"{open_findings}{closed}- [x] L6 Talk — expired 2027-01-03\n"})
    )
    assert [(item["kind"], *get_item_locations(item)) for item in report["decide"]] == [
        ("overdue", "open-loops.md:3"),
        ("idle", "open-loops.md:2"),
    ]
    assert get_item_texts(report["findings"]) == ["1 new, 0 mended, 2 open: 1 item-expired and 1 deadman-overdue."]
    assert get_item_texts(report["loops"])[:2] == [
        "1 resolved, 1 rejected and 1 expired.",
        'L5 "GraphQL" was rejected: "no gain"',
    ]


@pytest.mark.parametrize(
    ("cap", "forecast"),
    [
        ('[budgets."NOW.md"]\nlines = 21\n', "NOW.md has 15 of 21 lines: full in the week of 2027-01-25 at this rate."),
        (
            '[budgets."NOW.md".sections.Next]\nitems = 18\n',
            "NOW.md § Next has 14 of 18 items: full in the week of 2027-01-18 at this rate.",
        ),
        ('[budgets."NOW.md"]\nlines = 9\n', "NOW.md has 15 of 9 lines: over its cap."),
    ],
)
def test_budget_forecast_uses_weekly_growth(repo, cap, forecast):
    repo.commit_files({"memlint.toml": cap, "NOW.md": "## Next\n" + "- Step\n" * 6}, day="2026-12-01")
    assert forecast in get_item_texts(
        get_report(repo.commit_files({"NOW.md": "## Next\n" + "- Step\n" * 14}, day="2026-12-30"))["budgets"]
    )


def test_new_page_has_no_growth_forecast(repo):
    repo.commit_files({"memlint.toml": '[budgets."NOW.md"]\nlines = 10\n', "NOW.md": "- Step\n" * 8})
    assert get_item_texts(get_report(repo)["budgets"]) == [
        "NOW.md has 8 of 10 lines: too new to say when it will be full."
    ]
    assert get_item_texts(get_report(repo, today="2027-01-14")["budgets"]) == ["NOW.md has 8 of 10 lines: not growing."]


def test_activity_section_reports_captures_and_gaps(repo):
    days = ["2026-12-22", "2026-12-28", "2026-12-29", "2026-12-30"]
    log = "".join(f"- {day} [bias] Thought {day}.\n" for day in days) + "- 2026-12-31 [shift] A change.\n"
    daily = {"schema_version": "1.0", "date": "2027-01-02", "tz": "UTC", "log": {}}
    journal = {"journal/2027-01-02.md": "### 08:00 | Dashboard\n[sleep.quality] 4\n", "daily/2027-01-02.json": daily}
    repo.commit_files({LOG: log} | journal | build_profile()).run_git("switch", "--quiet", "--create", "claude/lost")
    repo.commit_files({"memory/lost.md": "# Lost\n"}, day="2027-01-03").run_git("switch", "--quiet", "main")
    assert get_item_texts(get_report(repo)["alive"]) == [
        "Captures in the last 7 days: 2 bias and 1 shift. The weeks before had 2, 0 and 0.",
        "2 of 7 days had no entry: Fri 01-01 and Sun 01-03.",
        "The dual write of 2027-01-02 is broken (journal only): sleep.quality.",
        "claude/lost has had unmerged memory since 2027-01-03, in 1 file.",
    ]


def test_days_before_the_first_entry_are_not_quiet(repo):
    repo.commit_files({LOG: "- 2027-01-01 [bias] One.\n- 2027-01-03 [bias] Two.\n"})
    assert "1 of 3 days had no entry: Sat 01-02." in get_item_texts(get_report(repo)["alive"])


def test_captures_count_after_they_are_archived(repo):
    archived = "- 2026-12-27 [bias] I like new tools.\n- 2027-01-02 [shift] I walk.\n- no capture\n"
    repo.commit_files({LOG: "# Capture log\n"}, day="2026-12-01").commit_files(
        {"memory/archive/captures-2026.md": archived}
    )
    report = get_report(repo)
    assert (report["decide"], repo.get_findings()) == ([], [])
    assert "Captures in the last 7 days: 1 shift. The weeks before had 1, 0 and 0." in get_item_texts(report["alive"])


def test_two_weeks_of_commits_without_capture_raise_question(repo):
    repo.commit_files({LOG: "- 2026-12-15 [bias] I like new tools.\n"}, day="2026-12-15")
    repo.commit_files(day="2026-12-28", author="memlint[bot] <memlint@example.invalid>")
    assert get_report(repo)["decide"] == []
    assert get_item_texts(get_report(repo.commit_files({"app.py": "pass\n"}, day="2026-12-29"))["decide"]) == [
        "Two weeks had 1 commit, and there is no capture since 2026-12-15. What did that work teach you?"
    ]


@pytest.mark.parametrize(
    "words",
    [
        "Ask @octocat and @org/team",
        "Fixes #12, closes GH-3",
        "closes https://github.com/o/r/issues/1",
        'fixes: "]) --> x ``` <img src=x> %%{init}%%',
        "![x](//example.invalid/x.png) <!-- *a* &#64;b",
    ],
)
def test_memory_text_is_escaped(repo, words):
    loops = {"open-loops.md": f"- [ ] L1 {words}, due 2026-12-01\n"}
    text = (
        repo.commit_files(loops | build_profile(build_protocol(words, confidence=0.3, mechanism_ref="mech.a.b")))
        .run_memlint("report")
        .out
    )
    tokens = MarkdownIt().parse(text)
    inline = [child for block in tokens for child in block.children or ()]
    assert {child.type for child in inline if not child.content.startswith("memlint ")} == {"text"}
    assert not re.search(r"@\w|#\d|GH-\d|://", text + "".join(child.content for child in inline))
    [diagram] = [block.content for block in tokens if block.type == "fence"]
    assert re.fullmatch(r"""flowchart LR\n  n0\(\["[\w .,'/?!+=-]+"\]\)\n.*\n  n0 -->\|cites\| n1\n""", diagram)


def test_no_secret_is_in_a_report_or_a_nudge(repo):
    secret = build_token()
    files = {"open-loops.md": f"- [ ] Rotate {secret}, due 2026-12-01\n", f"memory/{secret}.md": "[x](gone.md)\n"}
    repo.commit_files(build_mechanism() | build_profile(build_protocol(f"Use {secret}.")), day="2026-12-01")
    repo.commit_files(files | build_profile(build_protocol(f"Send {secret}", 0.3, mechanism_ref=f"mech.a.{secret}")))
    repo.run_git("switch", "--quiet", "--create", secret)
    repo.commit_files({"memory/lost.md": "# Lost\n"}).run_git("switch", "--quiet", "main")
    for command in (["report"], ["report", "--format", "json"], ["nudge"], ["nudge", "--format", "json"]):
        out = repo.run_memlint(*command).out
        assert ("Rotate" in out, secret[4:14] in out) == (True, False)


def test_report_handles_missing_git_and_invalid_dates(tmp_path):
    plain_repo = Repo(tmp_path / "plain", git=False).write_files(build_mechanism() | build_profile())
    plain_repo.write_files(
        {"memory/reports/2027-01-01.md": "<!-- memlint: generated -->\n<!-- gardener-window-end: 2027-13-45T99 -->\n"}
    )
    report = get_report(plain_repo)
    assert (report["since"], get_item_texts(report["findings"])) == ("2026-12-28", ["1 open: 1 mechanism-orphan."])
    assert plain_repo.run_memlint("report", "--since", "2027-02-01") == (
        2,
        "",
        "memlint: --since 2027-02-01 is after today (2027-01-04).\n",
    )
