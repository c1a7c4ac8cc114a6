"""check --staged reads the index, and fails only on the errors that a commit adds or makes worse."""

import pytest

from tests.support.repos import Repo, build_token

DEAD = "Read [the steps](release.md).\n"
GONE = "release.md does not exist."
CAP = '[budgets."docs/NOW.md"]\nlines = 5\n'


def get_new_errors(repo, **options):
    """Return the new errors, which alone determine the exit code."""
    findings = repo.get_findings("--staged", **options)
    new = ["{path}:{line} {message}".format(**each) for each in findings if each["new"] and each["severity"] == "error"]
    assert repo.run_memlint("check", "--staged", **options).code == bool(new)
    return new


def test_staged_error_counts_though_the_disk_is_fixed(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n"}).stage_files({"CLAUDE.md": DEAD}).write_files(
        {"CLAUDE.md": "Be brief.\n"}
    )
    assert get_new_errors(repo) == [f"CLAUDE.md:1 {GONE}"]
    assert DEAD.strip() in repo.run_memlint("check", "--staged").out
    assert repo.read_file("CLAUDE.md") == "Be brief.\n"


def test_unstaged_errors_and_config_do_not_count(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n"}).stage_files({"CLAUDE.md": "Be kind.\n"})
    assert get_new_errors(repo.write_files({"CLAUDE.md": DEAD, "memlint.toml": "not toml"})) == []


def test_target_that_was_never_added_is_missing(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n"}).stage_files({"CLAUDE.md": DEAD}).write_files(
        {"release.md": "Back up.\n"}
    )
    assert get_new_errors(repo) == [f"CLAUDE.md:1 {GONE}"]
    assert get_new_errors(repo.stage_files()) == []


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"memory/a.md": f"# Title\n\n{DEAD}"},
        {"memory/a.md": DEAD.replace("Read", "Always read")},
        {"memory/a.md": DEAD.replace("\n", "\r\n")},
        {"memory/a.md": None, "memory/b.md": DEAD},
    ],
    ids=["untouched", "moved down", "reworded", "new line ends", "renamed"],
)
def test_old_error_stays_old(repo, change):
    repo.commit_files({"memory/a.md": DEAD}).stage_files(change)
    assert [(finding["message"], finding["new"]) for finding in repo.get_findings("--staged")] == [(GONE, False)]
    assert get_new_errors(repo) == []
    assert repo.run_memlint("check").code == 1


@pytest.mark.parametrize(
    ("change", "location"),
    [
        ({"memory/a.md": DEAD + DEAD}, "memory/a.md:2"),
        ({"memory/a.md": "See [this](release.md).\n" + DEAD}, "memory/a.md:1"),
        ({"memory/0.md": DEAD}, "memory/0.md:1"),
    ],
)
def test_second_copy_is_new(repo, change, location):
    assert get_new_errors(repo.commit_files({"memory/a.md": DEAD}).stage_files(change)) == [f"{location} {GONE}"]


def test_fixed_error_does_not_offset_new_error(repo):
    repo.commit_files({"memory/a.md": DEAD}).stage_files({"memory/a.md": DEAD.replace("release", "backup")})
    assert get_new_errors(repo) == ["memory/a.md:1 backup.md does not exist."]


def test_one_secret_swapped_for_another_is_new(repo):
    repo.commit_files({"memory/a.md": f"Use {build_token()}\n"}).stage_files(
        {"memory/a.md": f"Use {build_token(seed=2)}\n"}
    )
    assert get_new_errors(repo) == ["memory/a.md:1 This looks like a GitHub token."]


@pytest.mark.parametrize(
    ("lines", "expected"), [(9, ["docs/NOW.md:6 This file has 9 lines, and its cap is 5."]), (8, []), (7, [])]
)
def test_file_over_budget_may_not_grow(repo, lines, expected):
    repo.commit_files({"memlint.toml": CAP, "docs/NOW.md": "- Old.\n" * 8})
    assert get_new_errors(repo.stage_files({"docs/NOW.md": "- New.\n" * lines})) == expected


def test_commit_cannot_switch_off_its_own_check(repo):
    repo.commit_files({"memlint.toml": CAP, "docs/NOW.md": "- Old.\n" * 5})
    repo.stage_files({"memlint.toml": '[rules]\nbudget-exceeded = "off"\n', "docs/NOW.md": "- Old.\n" * 6})
    assert "docs/NOW.md:6 This file has 6 lines, and its cap is 5." in get_new_errors(repo)


def test_deleting_a_target_fails_in_the_untouched_file(repo):
    repo.commit_files({"CLAUDE.md": DEAD, "release.md": "Back up.\n"}).stage_files({"release.md": None})
    assert get_new_errors(repo) == ["CLAUDE.md:1 release.md was deleted."]


def test_renaming_a_mechanism_fails_in_the_untouched_file(repo):
    mechanism = "### mech.sleep.light\nLight moves the clock.\n\n> sources: Example 2017\n"
    rule = "---\nmechanism_ref: mech.sleep.light\nwhy_brief: It moves the clock.\n---\n"
    repo.commit_files({"comprehensive_memory.md": mechanism, "memory/light.md": rule})
    repo.stage_files({"comprehensive_memory.md": mechanism.replace(".light", ".dawn")})
    assert get_new_errors(repo) == ["memory/light.md:2 No mechanism has the id mech.sleep.light."]


def test_date_that_passes_is_shown_and_blocks_nothing(repo):
    repo.commit_files({"open-loops.md": "- [ ] L1 2026-12-01 Pick a host, due 2026-12-15\n"}, day="2026-12-01")
    assert get_new_errors(repo.stage_files({"memory/capture-log.md": "- 2027-01-04 [bias] I like new tools.\n"})) == []
    assert "was due on 2026-12-15" in repo.run_memlint("check", "--staged").out


def test_first_capture_is_not_blocked_by_items_ticked_before_it(repo):
    repo.commit_files({"open-loops.md": "- [x] L1 2026-12-01 Renew the domain\n"})
    assert get_new_errors(repo.stage_files({"memory/capture-log.md": "- 2027-01-04 [bias] I like new tools.\n"})) == []


def test_new_warning_fails_only_with_strict(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n"}).stage_files({"CLAUDE.md": "Read [[hosting]].\n"})
    assert get_new_errors(repo) == []
    run = repo.run_memlint("check", "--staged", "--strict")
    assert run.code == 1
    assert "[[hosting]] leads to no note." in run.out


def test_old_findings_are_summarized(repo):
    repo.commit_files({f"memory/note-{number}.md": f"[a](gone-{number}.md)\n" for number in range(40)})
    run = repo.stage_files({"memory/new.md": "Fine.\n"}).run_memlint("check", "--staged")
    assert run.code == 0
    assert "40" in run.out
    assert len(run.out.splitlines()) <= 10


def test_root_commit_is_checked(repo):
    assert get_new_errors(repo.stage_files({"CLAUDE.md": DEAD})) == [f"CLAUDE.md:1 {GONE}"]
    assert get_new_errors(repo.stage_files({"release.md": "Back up.\n"})) == []


def test_staged_requires_git_repository(tmp_path):
    run = Repo(tmp_path, git=False).write_files({"CLAUDE.md": DEAD}).run_memlint("check", "--staged")
    assert run.code == 2
    assert "--staged" in run.err


def test_overdue_item_does_not_excuse_another_with_its_date(repo):
    repo.commit_files({"open-loops.md": "- [ ] L1 Pick a host, due 2026-12-01\n"}, day="2026-11-01")
    repo.stage_files({"open-loops.md": "- [x] L1 Pick a host — resolved\n- [ ] L2 Print labels, due 2026-12-01\n"})
    assert get_new_errors(repo) == ['open-loops.md:2 L2 "Print labels" was due on 2026-12-01, 34 days ago.']


def test_fixing_a_file_does_not_make_the_debt_inside_it_new(repo):
    repo.commit_files({"memory/a.md": DEAD.encode() + b"caf\xe9\n"})
    assert get_new_errors(repo.stage_files({"memory/a.md": DEAD + "café\n"})) == []


def test_rewording_an_item_does_not_make_its_old_error_new(repo):
    repo.commit_files({"open-loops.md": "- [x] Move to GrapQL — rejected 2026-11-09\n"})
    assert get_new_errors(repo.stage_files({"open-loops.md": "- [x] Move to GraphQL — rejected 2026-11-09\n"})) == []
