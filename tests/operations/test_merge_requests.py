"""Two clones that apply inbox requests or add to one total, joined by git with memlint as its driver."""

import json
import os

import pytest

from tests.api.test_inbox import build_capture, build_request
from tests.operations.test_merge_driver import commit_on_two_branches
from tests.support.cli_helpers import DAILY, JOURNAL, LOG, LOOPS, list_items, run_successfully
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")

APPLY = "inbox|apply"


@pytest.fixture
def memory(initialized_repo):
    initialized_repo.run_git("config", "core.hooksPath", os.devnull)
    config = initialized_repo.read_file("memlint.toml") + "\n[metrics.spent]\nsum = true\n"
    return initialized_repo.commit_files({"memlint.toml": config})


def build_requests(prefix):
    return (
        build_capture(f"{prefix}-capture", "Request text")
        | build_request(f"{prefix}-journal", "journal", text="Request text")
        | build_request(f"{prefix}-loop", "loop open", text="Request text")
    )


def build_expense(name, time, value, **options):
    return build_request(name, "log", f"{TODAY}T{time}:00Z", field="metrics.spent", value=value, **options)


def count_records(repo):
    return [repo.read_file(path).count("Request text") for path in (LOG, JOURNAL, LOOPS)]


def read_total(repo):
    return json.loads(repo.read_file(DAILY))["log"]["metrics"]["spent"]["value"]


def assert_gate_passes(repo):
    assert repo.get_findings("--since", "HEAD@{1}") == repo.get_findings("--since", "phone") == []


@pytest.mark.parametrize("swaps_sides", [False, True])
@pytest.mark.parametrize("prefixes", ["a", "ab"])
def test_request_that_both_sides_applied_stands_once(memory, prefixes, swaps_sides):
    for prefix in prefixes:
        memory.commit_files(build_requests(prefix))
    # The local loop takes L1, so the two sides give the request different ids.
    sides = [["loop|open|Local loop", "capture|bias|Local capture", "journal|User|Local entry", APPLY], [APPLY]]
    commit_on_two_branches(memory, *(reversed(sides) if swaps_sides else sides))
    memory.run_git("merge", "phone")
    assert count_records(memory) == [len(prefixes)] * 3
    assert len({item["id"] for item in list_items(memory)}) == len(prefixes) + 1
    assert_gate_passes(memory)


@pytest.mark.parametrize("way", ["merge", "rebase"])
@pytest.mark.parametrize("command", ["loop|resolve|L2", "loop|defer|L2|--due|2027-03-01"])
def test_later_change_to_requested_loop_is_kept(memory, way, command):
    memory.commit_files(build_requests("a"))
    commit_on_two_branches(memory, [APPLY], ["loop|open|Local loop", APPLY, command])
    expected_loops = memory.run_git("show", f"phone:{LOOPS}").stdout
    memory.run_git(way, "phone")
    assert (count_records(memory), memory.read_file(LOOPS)) == ([1, 1, 1], expected_loops)


@pytest.mark.parametrize("shared_count", [0, 1])
def test_equal_requests_from_two_sides_both_stand(memory, shared_count):
    memory.commit_files(build_requests("shared") if shared_count else {})
    ours = [build_requests("a"), APPLY, "capture|bias|Local", "journal|User|Local", "loop|open|Local"]
    commit_on_two_branches(memory, ours, [build_requests("b"), APPLY])
    memory.run_git("merge", "phone")
    assert_gate_passes(memory)
    assert count_records(memory) == [2 + shared_count] * 3


@pytest.mark.parametrize("way", ["merge", "rebase"])
@pytest.mark.parametrize("base_total", [0, 100])
def test_additions_to_total_count_once_each(memory, way, base_total):
    if base_total:
        run_successfully(memory.write_files(build_expense("base", "06:00", str(base_total))), "inbox", "apply")
    memory.commit_files(build_expense("shared", "08:00", "5"))
    ours, theirs = build_expense("a", "07:00", "3.5"), build_expense("b", "09:00", "20")
    commit_on_two_branches(memory, [ours, APPLY], [theirs, APPLY])
    memory.run_git(way, "phone")
    assert read_total(memory) == base_total + 28.5
    assert "matched" in memory.run_memlint("integrity", today="2027-01-05").out


def test_later_of_two_replaced_totals_holds(memory):
    run_successfully(memory.write_files(build_expense("base", "06:00", "50")), "inbox", "apply")
    ours, theirs = build_expense("a", "07:00", "5", replace=True), build_expense("b", "09:00", "6", replace=True)
    commit_on_two_branches(memory.commit_files(), [ours, APPLY], [theirs, APPLY])
    memory.run_git("merge", "phone")
    assert read_total(memory) == 6


@pytest.mark.parametrize("their_time", ["07:00", "09:00"])
def test_equal_totals_from_different_additions_are_a_conflict(memory, their_time):
    ours, theirs = build_expense("a", "07:00", "5"), build_expense("b", their_time, "5")
    commit_on_two_branches(memory, [ours, APPLY], [theirs, APPLY])
    assert "memlint log metrics.spent 10 --replace" in memory.run_git("merge", "phone", check=False).stderr


def test_equal_additions_in_one_minute_both_count(memory):
    ours = build_expense("a", "07:00", "5") | build_expense("c", "08:00", "1")
    commit_on_two_branches(memory, [ours, APPLY], [build_expense("b", "07:00", "5"), APPLY])
    memory.run_git("merge", "phone")
    assert read_total(memory) == 11


def build_coffee(name, time):
    return build_request(name, "log", f"{TODAY}T{time}:00Z", field="caffeine", value="07:00 95mg coffee")


def assert_coffee_count(repo, expected_count):
    assert len(json.loads(repo.read_file(DAILY))["log"]["caffeine"]) == expected_count
    assert "matched" in repo.run_memlint("integrity", today="2027-01-05").out
    assert repo.get_findings() == []


@pytest.mark.parametrize("way", ["merge", "rebase"])
@pytest.mark.parametrize(
    ("their_fact", "expected_count"),
    [(build_coffee("a", "07:05"), 1), (build_coffee("b", "07:05"), 2), ("log|caffeine|07:00 95mg coffee", 2)],
    ids=["same request", "other request", "command"],
)
def test_equal_facts_stand_once_for_each_write(memory, way, their_fact, expected_count):
    commit_on_two_branches(memory, [build_coffee("a", "07:05"), APPLY, "log|sleep.quality|4"], [their_fact, APPLY])
    memory.run_git(way, "phone")
    assert_coffee_count(memory, expected_count)


def test_equal_facts_are_a_conflict_where_git_does_not_merge_the_daily_log(memory):
    commit_on_two_branches(memory, [build_coffee("a", "07:05"), APPLY], [build_coffee("b", "07:05"), APPLY])
    result = memory.run_git("merge", "phone", check=False)
    assert (result.returncode, "both sides logged caffeine 07:00" in result.stderr) == (1, True)
    run_successfully(memory, "log", "caffeine", "07:00 95mg coffee")
    assert_coffee_count(memory.commit_files(), 2)
