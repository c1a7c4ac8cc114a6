"""The gardener, against a local bare remote and a fake gh."""

import re

import pytest

from tests.support.gate_fixtures import build_mechanism, build_profile, build_protocol
from tests.support.repos import TODAY, build_token, run_memlint

pytestmark = pytest.mark.usefixtures("home_directory")

BRANCH, REPORT = f"gardener/{TODAY}", f"memory/reports/{TODAY}.md"
AUTO = {"memlint.toml": "[gardener]\nauto_merge = true\n"}
LOG, CARD, ARCHIVED = (
    "memory/capture-log.md",
    "memory/cards/2026-11-02-runs.md",
    "memory/cards/archive/2026-11-02-runs.md",
)
QUIET = {"CLAUDE.md": "# Orders\n\nBe brief.\n", LOG: "- 2027-01-02 [bias] I like new tools.\n"}
STALE = QUIET | {CARD: "# Dawn runs\n\nIt is light by seven.\n"}
OVERDUE = {"open-loops.md": "## Open\n\n- [ ] L1 2026-12-01 Pick a host, due 2026-12-20\n"}


def get_checkout_state(repo):
    """Return the state of the user's checkout, which a run must not change."""
    files = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts}
    asked = (("status", "--porcelain=v2", "--branch"), ("worktree", "list"), ("stash", "list"))
    return files, [repo.run_git(*arguments).stdout for arguments in asked]


def parse_report_period(text):
    return re.search(r"Since (\S+)\.", text)[1], re.search(r"window-end: (.{10})\S+ -->\n$", text)[1]


def test_weekly_runs_cover_consecutive_periods(fake_remote):
    repo, log = fake_remote.repo, "- 2026-12-01 [bias] I like new tools.\n"
    retained_protocol = build_protocol("Walk after lunch.", mechanism_ref="", why_brief="It wakes me.")
    fake_remote.push_files(
        STALE | build_mechanism() | build_profile(build_protocol()) | {LOG: log, "principles.md": "# Principles\n"},
        "2026-11-28",
    )
    assert repo.run_memlint("brief", today="2026-12-01").code == 0
    fake_remote.push_files({}, "2026-12-01")

    # Week one: a card has expired. The user is in the middle of something.
    repo.stage_files({"memory/draft.md": "# Draft\n"}).write_files({"CLAUDE.md": "# Orders\n\nHalf an edit\n"})
    before = get_checkout_state(repo)
    assert "Opened https://example.invalid/pull/1" in fake_remote.run_gardener("2026-12-07").out
    assert get_checkout_state(repo) == before
    [first] = fake_remote.pulls
    assert (first["title"], first["headRefName"], first["state"]) == (
        "Gardener: 2026-12-07",
        "gardener/2026-12-07",
        "OPEN",
    )
    assert parse_report_period(first["body"]) == ("2026-11-30", "2026-12-07")
    assert fake_remote.list_changed_paths("gardener/2026-12-07") == [
        "BRIEF.md",
        CARD,
        ARCHIVED,
        "memory/reports/2026-12-07.md",
    ]
    assert "Dawn runs" not in fake_remote.read_branch_file("gardener/2026-12-07", "BRIEF.md")
    repo.run_git("reset", "--quiet", "--hard")
    fake_remote.merge_pull_request(1, "2026-12-09")

    # Week two: the only rule that cites the mechanism goes. The window starts at the last run, and not at its merge.
    log += "- 2026-12-10 [shift] Coffee no longer keeps me up.\n"
    fake_remote.push_files(build_profile(retained_protocol) | {LOG: log}, "2026-12-10")
    assert fake_remote.run_gardener("2026-12-14").code == 0
    second = fake_remote.pulls[1]
    assert parse_report_period(second["body"]) == ("2026-12-07", "2026-12-14")
    assert 'an orphan since 2026-12-10. Its last rule, "No caffeine after noon.", was removed.' in second["body"]
    assert "orphan nutrition.caffeine" in second["body"].partition("```mermaid")[2]

    # Week three is skipped, and that pull request is left open while work goes on.
    log += "- 2026-12-22 [question] Who checks the backups?\n"
    fake_remote.push_files(OVERDUE | {LOG: log}, "2026-12-22")

    # Week four: the same pull request takes both weeks. Running twice changes nothing.
    assert "Updated https://example.invalid/pull/2" in fake_remote.run_gardener("2026-12-28").out
    after = fake_remote.pulls, fake_remote.remote.run_git("for-each-ref").stdout
    assert fake_remote.run_gardener("2026-12-28").code == 0
    assert (fake_remote.pulls, fake_remote.remote.run_git("for-each-ref").stdout) == after
    [_, last] = fake_remote.pulls
    assert (last["title"], parse_report_period(last["body"])) == ("Gardener: 2026-12-28", ("2026-12-14", "2026-12-28"))
    assert 'L1 "Pick a host" is 8 days overdue' in last["body"]
    assert "an orphan since 2026-12-10" in last["body"]
    assert fake_remote.list_changed_paths(last["headRefName"]) == [
        "BRIEF.md",
        *(f"memory/reports/2026-12-{day}.md" for day in (14, 28)),
    ]
    assert "Who checks the backups?" in fake_remote.read_branch_file(last["headRefName"], "BRIEF.md")
    fake_remote.merge_pull_request(2, "2026-12-29")
    assert parse_report_period(repo.run_memlint("report").out) == ("2026-12-28", TODAY)
    assert repo.run_memlint("check", "--since", "HEAD^", today="2026-12-29").code == 0


def test_no_changes_open_no_pull_request(fake_remote):
    run = fake_remote.push_files(QUIET, "2027-01-02").run_gardener(TODAY)
    assert (run.code, run.out, fake_remote.pulls) == (0, "Nothing to mend, ask or tell, so no branch was made.\n", [])
    assert "gardener" not in fake_remote.repo.run_git("branch", "--all").stdout


def test_canon_orders_and_code_are_left_even_where_a_fix_exists(fake_remote):
    link = "# Page\n\nSee [it](memory/old.md).\n"
    guarded = dict.fromkeys(("CLAUDE.md", "principles.md", "docs/values.md"), link) | {"run.py": "# memory/old.md\n"}
    files = guarded | {"memlint.toml": 'canon = ["docs/values.md"]\n', "memory/free.md": "# Free\n\n[It](old.md).\n"}
    fake_remote.push_files(QUIET | files | {"memory/old.md": "# Old\n\nText.\n"}, "2027-01-02")
    fake_remote.push_files({"memory/old.md": None, "memory/new.md": "# Old\n\nText.\n"}, "2027-01-03")
    assert "CLAUDE.md" in fake_remote.repo.run_memlint("check", "--diff").out
    assert fake_remote.run_gardener(TODAY).code == 0
    assert fake_remote.list_changed_paths(BRANCH) == ["memory/free.md", REPORT]


def test_auto_merge_merges_pull_request(fake_remote):
    assert "Merged it" in fake_remote.push_files(STALE | AUTO, "2027-01-02").run_gardener(TODAY).out
    assert ([pull["state"] for pull in fake_remote.pulls], fake_remote.read_branch_file("main", ARCHIVED)) == (
        ["MERGED"],
        STALE[CARD],
    )
    assert "Nothing to mend" in fake_remote.run_gardener(TODAY).out


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (OVERDUE, "it has 1 question for you"),
        ({"open-loops.md": "## Open\n\n- [ ] L1 2026-12-01 Try it, expires 2026-12-20\n"}, "it closes an item"),
        (
            {"memlint.toml": AUTO["memlint.toml"] + '[budgets."memory/reports/*"]\nlines = 3\n'},
            "the gate is red (budget-exceeded)",
        ),
    ],
)
def test_merge_blocker_prevents_auto_merge(fake_remote, files, reason):
    run = fake_remote.push_files(STALE | AUTO | files, "2027-01-02").run_gardener(TODAY)
    [pull] = fake_remote.pulls
    assert pull["state"] == "OPEN"
    assert f"It waits for a person, because {reason}." in run.out
    assert reason in pull["body"]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_rerun_after_the_merge_does_not_ask_again(fake_remote, how):
    fake_remote.push_files(STALE | OVERDUE, "2027-01-02").run_gardener(TODAY)
    fake_remote.repo.run_git("merge", "--quiet", "--no-edit", how, BRANCH)
    fake_remote.remote.write_files({"pulls.json": [fake_remote.pulls[0] | {"state": "MERGED"}]})
    run = fake_remote.push_files({}, TODAY).run_gardener(TODAY)
    assert (run.code, "Nothing to mend" in run.out, len(fake_remote.pulls)) == (0, True, 1)


def commit_to_branch(fake_remote, files):
    other = fake_remote.remote.create_clone(fake_remote.repo.path.parent / "other", "--branch", BRANCH)
    other.commit_files(files).run_git("push", "--quiet")


def test_foreign_commit_is_preserved_and_cannot_enable_auto_merge(fake_remote):
    fake_remote.push_files(STALE, "2027-01-02").run_gardener(TODAY)
    commit_to_branch(fake_remote, AUTO)
    assert "holds commits that are not memlint's" in fake_remote.run_gardener("2027-01-11").out
    assert ("memlint.toml" in fake_remote.list_changed_paths(BRANCH), fake_remote.pulls[0]["state"]) == (True, "OPEN")


@pytest.mark.parametrize("shared", [False, True])
def test_conflicting_branch_is_rebuilt_unless_it_has_foreign_commits(fake_remote, shared):
    note = "---\nname: host\ndescription: Use plan #2\n---\n# Host\n"
    fake_remote.push_files(QUIET | {"memory/host.md": note}, "2027-01-02").run_gardener(TODAY)
    if shared:
        commit_to_branch(fake_remote, {"memory/more.md": "# More\n"})
    run = fake_remote.push_files({"memory/host.md": note.replace("#2", "#3")}, "2027-01-06").run_gardener("2027-01-11")
    if shared:
        assert (run.code, "Merge or close its pull request" in run.err) == (2, True)
        assert "memory/more.md" in fake_remote.list_changed_paths(BRANCH)
    else:
        assert '"Use plan #3"' in fake_remote.read_branch_file(BRANCH, "memory/host.md")
        assert fake_remote.list_changed_paths(BRANCH) == ["memory/host.md", REPORT, "memory/reports/2027-01-11.md"]


@pytest.mark.parametrize("failure", ["push", "GH_FAILS=list", "GH_FAILS=create", "GH_DROPS=create", "GH_FAILS=merge"])
def test_failure_leaves_the_branch_and_a_rerun_makes_one_pull_request(fake_remote, failure):
    fake_remote.push_files(STALE | AUTO, "2027-01-02")
    hook = fake_remote.remote.path / "hooks" / "pre-receive"
    with pytest.MonkeyPatch.context() as patch:
        if failure == "push":
            fake_remote.remote.write_files({"hooks/pre-receive": "#!/bin/sh\necho closed for repairs\nexit 1\n"})
            hook.chmod(0o755)
        else:
            patch.setenv(*failure.split("="))
        run = fake_remote.run_gardener(TODAY)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert f"The work is kept on {BRANCH}. Put that right, and run memlint garden --pr again." in run.err
    assert fake_remote.repo.run_git("show", f"{BRANCH}:{ARCHIVED}").stdout == STALE[CARD]
    hook.unlink(missing_ok=True)
    assert fake_remote.run_gardener(TODAY).code == 0
    assert [pull["state"] for pull in fake_remote.pulls] == ["MERGED"]
    assert fake_remote.pulls[0]["body"].startswith("Documentation only. It mends 1 card-expired.\n")


def test_forks_pull_request_is_not_the_gardeners(fake_remote):
    fork = {"number": 1, "state": "OPEN", "headRefName": "gardener/2027-01-03", "isCrossRepository": True, "url": ""}
    fork["body"] = "<!-- gardener-window-end: 2027-01-03T00:00:00Z -->"
    fake_remote.remote.write_files({"pulls.json": [fork]})
    fake_remote.push_files(STALE, "2027-01-02").run_gardener(TODAY)
    assert (fake_remote.pulls[0], parse_report_period(fake_remote.pulls[1]["body"])) == (fork, ("2026-12-28", TODAY))


def test_no_secret_reaches_the_pull_request(fake_remote):
    fake_remote.push_files(
        QUIET | {"open-loops.md": f"- [ ] L1 Rotate {build_token()}, due 2026-12-20\n"}, "2027-01-02"
    ).run_gardener(TODAY)
    for text in (fake_remote.pulls[0]["body"], fake_remote.read_branch_file(BRANCH, REPORT)):
        assert ("Rotate" in text, build_token()[4:14] in text) == (True, False)


def test_without_github_the_window_follows_an_unmerged_branch(repo):
    repo.commit_files(STALE, day="2027-01-02").run_git("config", "commit.gpgsign", "true")
    assert f"git merge --no-ff {BRANCH}" in repo.run_memlint("garden").out
    assert repo.run_memlint("garden", today="2027-01-18").code == 0
    assert parse_report_period(repo.run_git("show", "gardener/2027-01-18:memory/reports/2027-01-18.md").stdout) == (
        TODAY,
        "2027-01-18",
    )


def test_memory_in_subdirectory_is_supported(repo):
    repo.commit_files({f"team/{path}": text for path, text in (STALE | AUTO).items()}, day="2027-01-02")
    repo.path /= "team"
    assert repo.run_memlint("garden").code == 0
    assert repo.run_git("show", f"{BRANCH}:team/{ARCHIVED}").stdout == STALE[CARD]


def test_errors_are_reported_in_one_line(repo):
    assert (
        repo.write_files(STALE).run_memlint("garden").err
        == "memlint: There is no commit to start from. Commit the memory first.\n"
    )
    no_remote = repo.commit_files(day="2027-01-02").run_memlint("garden", "--pr")
    assert (no_remote.code, no_remote.err.count("\n"), f"kept on {BRANCH}" in no_remote.err) == (2, 1, True)
    repo.run_git("switch", "--quiet", BRANCH)
    assert f"{BRANCH} is checked out in" in repo.run_memlint("garden").err


@pytest.mark.parametrize(
    "setup",
    ["sparse-checkout set src", "config core.safecrlf true", "remote add upstream ../template.git"],
)
def test_pull_request_does_not_depend_on_how_the_clone_is_set_up(fake_remote, setup):
    fake_remote.push_files(STALE, "2026-11-28").repo.run_git("config", "core.autocrlf", "true")
    fake_remote.repo.run_git(*setup.split())
    before, run = get_checkout_state(fake_remote.repo), fake_remote.run_gardener(TODAY)
    assert ("Opened" in run.out, run.err, get_checkout_state(fake_remote.repo)) == (True, "", before)
    assert fake_remote.list_changed_paths(BRANCH) == [CARD, ARCHIVED, REPORT]


@pytest.mark.parametrize("option", ["--single-branch", "--filter=blob:none"])
def test_narrow_clone_updates_the_open_pull_request(fake_remote, tmp_path, option):
    fake_remote.push_files(STALE, "2026-11-28").remote.run_git("config", "uploadpack.allowFilter", "true")
    clone = fake_remote.remote.create_clone(tmp_path / "clone", option)
    clone.run_git("remote", "set-url", "origin", str(fake_remote.remote.path))
    assert "Opened" in fake_remote.run_gardener(TODAY).out
    fake_remote.push_files(OVERDUE, TODAY)
    run = clone.run_memlint("garden", "--pr", today="2027-01-11")
    assert ("Updated" in run.out, run.err) == (True, "")
    assert "Pick a host" in fake_remote.pulls[0]["body"]


def test_branch_that_was_deleted_on_the_remote_is_pushed_again(fake_remote):
    assert "Opened" in fake_remote.push_files(STALE, "2026-11-28").run_gardener(TODAY).out
    fake_remote.remote.write_files({"pulls.json": [fake_remote.pulls[0] | {"state": "CLOSED"}]}).run_git(
        "branch", "-D", BRANCH
    )
    assert "Opened https://example.invalid/pull/2" in fake_remote.run_gardener(TODAY).out


@pytest.mark.parametrize(("methods", "state"), [("squash", "MERGED"), ("", "OPEN")])
def test_auto_merge_follows_repository_rules(fake_remote, monkeypatch, methods, state):
    monkeypatch.setenv("GH_MERGE_METHODS", methods)
    run = fake_remote.push_files(STALE | AUTO, "2027-01-02").run_gardener(TODAY)
    assert (run.code, fake_remote.pulls[0]["state"], "rules block the merge" in run.out) == (0, state, state == "OPEN")


def test_fix_counts_are_read_from_released_commit_format(fake_remote):
    fake_remote.push_files(STALE, "2027-01-02").repo.run_git("switch", "--create", BRANCH)
    message = "Gardener: 2027-01-04\n\nMended: 2 link-dead\n\n<!-- gardener-window-end: 2027-01-04T23:59:59+00:00 -->"
    fake_remote.repo.commit_files({"memory/note.md": "Text.\n"}, message=message).run_git("switch", "main")
    assert "It mends 1 card-expired and 2 link-dead." in fake_remote.run_gardener(TODAY).out


def test_each_memory_gets_own_pull_request(fake_remote):
    files = STALE | {"memlint.toml": ""}
    fake_remote.push_files(
        {f"{name}/{path}": text for name in ("home", "work") for path, text in files.items()}, "2027-01-02"
    )
    for name in ("home", "work", "home"):
        assert run_memlint("garden", "--pr", "-C", fake_remote.repo.path / name, "--today", TODAY).code == 0
    assert [pull["headRefName"] for pull in fake_remote.pulls] == [f"{BRANCH}-home", f"{BRANCH}-work"]
    assert {path.partition("/")[0] for path in fake_remote.list_changed_paths(f"{BRANCH}-home")} == {"home"}


def test_merge_driver_imports_no_module_of_the_repository(fake_remote, tmp_path):
    note, marker = "---\nname: host\ndescription: Use plan #2\n---\n# Host\n", tmp_path / "imported"
    files = {".gitattributes": "memory/host.md merge=memlint\n", "memlint.py": f"open({str(marker)!r}, 'w')\n"}
    fake_remote.push_files(QUIET | files | {"memory/host.md": note}, "2027-01-02").run_gardener(TODAY)
    fake_remote.push_files({"memory/host.md": note.replace("#2", "#3")}, "2027-01-06").run_gardener("2027-01-11")
    assert not marker.exists()
    assert '"Use plan #3"' in fake_remote.read_branch_file(BRANCH, "memory/host.md")
