"""Two branches that wrote on one day, joined by git with memlint as its driver."""

import json
import re
import shutil

import pytest

from tests.support.cli_helpers import DAILY, JOURNAL, LOG, LOOPS, initialize_repo, list_items, run_successfully
from tests.support.repos import TODAY, Repo

pytestmark = pytest.mark.usefixtures("memlint_on_path")

TOMORROW = "2027-01-05"


def commit_on_two_branches(repo, ours, theirs):
    for start, commands in ((["-b", "phone"], theirs), (["main"], ours)):
        repo.run_git("checkout", "--quiet", *start)
        for command in commands:
            if callable(command):
                command(repo)
            elif isinstance(command, str):
                run_successfully(repo, *command.split("|"))
            else:
                repo.write_files(command)
        run_successfully(repo, "brief")
        repo.commit_files()


@pytest.mark.parametrize("way", ["merge", "rebase"])
@pytest.mark.parametrize("begun", [False, True])
def test_every_entry_of_both_is_kept(initialized_repo, way, begun):
    if begun:
        run_successfully(initialized_repo, "log", "meals", "07:00 oats")
        initialized_repo.commit_files()
    ours, theirs = (
        [
            f"capture|bias|From the {name}",
            f"journal|User|Yes.\nThanks, {name}\nYes.",
            f"log|caffeine|{time} 95mg",
        ]
        for name, time in (("laptop", "08:00"), ("phone", "09:00"))
    )
    commit_on_two_branches(initialized_repo, ours, theirs)
    initialized_repo.run_git(way, "phone")
    assert (
        initialized_repo.read_file(LOG).count("From the"),
        initialized_repo.read_file(f"journal/{TODAY}.md").count("Yes."),
    ) == (2, 4)
    assert sorted(
        cup["time"] for cup in json.loads(initialized_repo.read_file(f"daily/{TODAY}.json"))["log"]["caffeine"]
    ) == [
        "08:00",
        "09:00",
    ]
    assert initialized_repo.get_findings() == []


@pytest.mark.parametrize("way", ["merge", "rebase", "cherry-pick"])
def test_duplicate_id_stops_git_until_renumbered(initialized_repo, way):
    commit_on_two_branches(initialized_repo, ["loop|open|Back up the laptop"], ["loop|open|Charge the phone"])
    result = initialized_repo.run_git(way, "phone", check=False)
    assert (result.returncode, "memlint loop renumber" in result.stderr) == (1, True)
    assert "is now L2" in run_successfully(initialized_repo, "loop", "renumber")
    initialized_repo.stage_files().run_git(way, "--continue", env={"GIT_EDITOR": "true"})
    assert (sorted(item["id"] for item in list_items(initialized_repo)), initialized_repo.get_findings()) == (
        ["L1", "L2"],
        [],
    )


def log_at(time, field, value):
    """Return a step for `branches` that logs a value in the minute `time`."""

    def run_step(repo):
        run_successfully(repo, "log", field, value)
        head, _, tail = repo.read_file(JOURNAL).rpartition("### ")
        repo.write_files({JOURNAL: f"{head}### {time}{tail[5:]}"})

    return run_step


def list_conflicts(repo):
    return repo.run_git("diff", "--name-only", "--diff-filter=U").stdout.split()


def keep_side(text, side):
    return re.sub(r"(?ms)^<{7} ours\n(.*?)^={7}\n(.*?)^>{7} theirs\n", lambda match: match[side], text)


@pytest.mark.parametrize("way", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize(("our_time", "expected"), [("08:00", {"value": 7}), ("10:00", {"value": 4, "scale": 5})])
def test_later_logged_value_wins_with_its_details(initialized_repo, way, our_time, expected):
    commit_on_two_branches(
        initialized_repo, [log_at(our_time, "metrics.mood", "4/5")], [log_at("09:00", "metrics.mood", "7")]
    )
    initialized_repo.run_git(way, "phone")
    assert (
        json.loads(initialized_repo.read_file(DAILY))["log"]["metrics"]["mood"],
        initialized_repo.get_findings(today=TOMORROW),
    ) == (expected, [])


@pytest.mark.parametrize(("side", "expected"), [(1, 2), (2, 4)])
def test_values_logged_in_one_minute_conflict(initialized_repo, side, expected):
    commit_on_two_branches(
        initialized_repo,
        [log_at("09:00", "sleep.quality", "2")],
        [log_at("09:00", "sleep.quality", "4"), log_at("09:05", "metrics.weight", "70")],
    )
    initialized_repo.run_git("merge", "phone", check=False)
    assert list_conflicts(initialized_repo) == [DAILY, JOURNAL]
    initialized_repo.write_files({DAILY: keep_side(initialized_repo.read_file(DAILY), side)})
    run_successfully(initialized_repo, "log", "sleep.quality", str(expected), "--replace")
    assert json.loads(initialized_repo.read_file(DAILY))["log"] == {
        "sleep": {"quality": expected},
        "metrics": {"weight": {"value": 70}},
    }
    assert initialized_repo.commit_files().get_findings(today=TOMORROW) == []


def test_value_backfilled_next_morning_is_not_overridden(initialized_repo):
    commit_on_two_branches(
        initialized_repo, [log_at("07:00", "sleep.quality", "4")], [log_at("23:00", "sleep.quality", "2")]
    )
    initialized_repo.run_git("commit", "--amend", "--no-edit", f"--date={TOMORROW}T07:00:00Z")
    initialized_repo.run_git("merge", "phone", check=False)
    assert list_conflicts(initialized_repo) == [DAILY]


@pytest.mark.parametrize("extra_steps", [[], ["log|routine.walk|done"]])
def test_fact_logged_on_both_sides_counts_twice_or_conflicts(initialized_repo, extra_steps):
    commit_on_two_branches(
        initialized_repo,
        [log_at("07:05", "snacks", "07:00 a fig"), *extra_steps],
        [log_at("07:30", "snacks", "7am a fig")],
    )
    # git runs no driver on a file that is identical on both sides.
    assert bool(initialized_repo.run_git("diff", "main", "phone", "--", DAILY).stdout) == bool(extra_steps)
    exit_code = initialized_repo.run_git("merge", "phone", check=False).returncode
    assert (exit_code, initialized_repo.read_file(DAILY).count("a fig")) == ((0, 2) if extra_steps else (1, 1))
    assert initialized_repo.commit_files().get_findings(today=TOMORROW) == []
    assert all(f"### {time}" in initialized_repo.read_file(JOURNAL) for time in ("07:05", "07:30"))


def test_revert_applies_to_every_file_and_the_brief(initialized_repo):
    for commands in (
        ["log|sleep.quality|4"],
        ["log|metrics.weight|725", "capture|bias|Mistaken"],
        ["capture|bias|Kept"],
    ):
        for command in [*commands, f"log|meals|12:00 meal {len(commands[0])}", "brief"]:
            run_successfully(initialized_repo, *command.split("|"))
        initialized_repo.commit_files()
    initialized_repo.run_git("revert", "--no-edit", "HEAD~1")
    text = "".join(map(initialized_repo.read_file, (DAILY, JOURNAL, LOG, "BRIEF.md")))
    assert ("725" in text, "Mistaken" in text, text.count("Kept"), initialized_repo.get_findings()) == (
        False,
        False,
        2,
        [],
    )


def test_each_memory_is_merged_from_its_own_files(repo):
    repo.write_files({"home/memlint.toml": "", "work/memlint.toml": ""})
    initialized_repo, work = (initialize_repo(Repo(repo.path / name, git=False), "loop") for name in ("home", "work"))
    shutil.rmtree(repo.path / ".git/hooks")
    repo.run_git("config", "merge.memlint.driver", 'sh home/.memlint/run merge "$PWD"/%O "$PWD"/%A "$PWD"/%B %P')
    run_successfully(initialized_repo, "loop", "open", "Book the lawyer")
    repo.commit_files()
    commit_on_two_branches(work, ["capture|bias|Sunk cost"], ["capture|question|Which host"])
    repo.run_git("merge", "phone")
    assert [text in work.read_file("BRIEF.md") for text in ("lawyer", "Sunk cost", "Which host")] == [False, True, True]


@pytest.mark.parametrize("path", ["jobs/daily/backup.json", f"jobs/daily/{TODAY}.json", "vendor/journal/notes.md"])
def test_file_outside_memory_gets_default_merge(initialized_repo, path):
    initialized_repo.commit_files({path: '{"steps": [\n1\n]}\n'})
    commit_on_two_branches(initialized_repo, [{path: '{"steps": [\n1\n,2\n]}\n'}], [{path: '{"steps": [\n1\n,3\n]}\n'}])
    initialized_repo.run_git("merge", "phone", check=False)
    assert list_conflicts(initialized_repo) == [path]
    assert keep_side(initialized_repo.read_file(path), 2) == '{"steps": [\n1\n,3\n]}\n'


@pytest.mark.parametrize("path", [LOG, DAILY])
@pytest.mark.parametrize("prefix", [b"\xff", b"\0", b"{"])
def test_unreadable_file_is_never_merged_with_loss(initialized_repo, path, prefix):
    run_successfully(initialized_repo, "log", "sleep.quality", "4")
    initialized_repo.commit_files({path: prefix + b"old\n"})
    initialized_repo.run_git("switch", "-c", "phone")
    initialized_repo.commit_files({path: prefix + b"theirs\n"}).run_git("switch", "main")
    result = initialized_repo.commit_files({path: prefix + b"ours\n"}).run_git("merge", "phone", check=False)
    assert (list_conflicts(initialized_repo), "Traceback" in result.stderr) == ([path], False)
    assert b"ours\n" in (initialized_repo.path / path).read_bytes()


def test_neighbours_closed_on_two_branches_are_both_closed(initialized_repo):
    initialized_repo.commit_files({LOOPS: f"## Open\n- [ ] L1 {TODAY} One\n- [ ] L2 {TODAY} Two\n\n## Closed\n"})
    commit_on_two_branches(initialized_repo, ["loop|resolve|L1"], ["loop|reject|L2|no gain"])
    initialized_repo.run_git("merge", "phone")
    assert sorted((item["id"], item["state"]) for item in list_items(initialized_repo)) == [
        ("L1", "resolution"),
        ("L2", "rejection"),
    ]
    assert initialized_repo.get_findings() == []


def test_items_with_the_same_fields_keep_them(initialized_repo):
    initialized_repo.commit_files({LOOPS: "# Loops\n\n## OL-1 Old\n- Status: Open\n"})
    commit_on_two_branches(initialized_repo, ["loop|open|Laptop"], ["loop|open|Phone"])
    initialized_repo.run_git("merge", "phone", check=False)
    assert (
        initialized_repo.read_file(LOOPS).count("- Status: Open"),
        initialized_repo.read_file(LOOPS).count("- Opened:"),
    ) == (
        3,
        2,
    )


@pytest.mark.parametrize("path", [LOOPS, "journal/diary.md"])
def test_two_edits_of_one_line_conflict(initialized_repo, path):
    initialized_repo.commit_files({path: "- [ ] L1 One\n"})
    commit_on_two_branches(initialized_repo, [{path: "- [ ] L1 Ours\n"}], [{path: "- [ ] L1 Theirs\n"}])
    assert initialized_repo.run_git("merge", "phone", check=False).returncode == 1
    assert initialized_repo.read_file(path) == "<<<<<<< ours\n- [ ] L1 Ours\n=======\n- [ ] L1 Theirs\n>>>>>>> theirs\n"
