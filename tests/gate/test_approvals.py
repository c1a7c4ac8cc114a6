"""An agent's canon reaches the default branch only with a person's approval."""

import json
import sys

import pytest

from tests.support.gate_fixtures import (
    AGENT,
    PRINCIPLES,
    PROMOTED,
    build_profile,
    build_protocol,
    check_at_hooks,
    check_change,
    check_since,
    commit_on_branch,
)
from tests.support.repos import TODAY

UNAPPROVED = ["error canon-unapproved"]
PROPOSED = "Propose\n\nCanon: principles.md"
CITING_JOURNAL = f"{PROPOSED}\nApproved-by: journal:{TODAY}#10:00"
GITHUB_COMMITTER = {"GIT_COMMITTER_NAME": "GitHub", "GIT_COMMITTER_EMAIL": "noreply@github.com"}
STATUS = {"docs/NOW.md": "# Now\n\n- The import is done.\n"}


def get_canon_verdicts(repo):
    changes = json.loads(repo.run_memlint("changes", "base", "--format", "json").out)["changes"]
    return [change["by"] for change in changes if change["group"] == "canon"]


def install_message_hook(repo):
    hook = repo.path / ".git" / "hooks" / "commit-msg"
    hook.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m memlint check --commit-msg "$1"\n')
    hook.chmod(0o755)


@pytest.mark.parametrize(
    ("agent_text", "user_text", "expected"),
    [
        ("", "Yes, promote the Friday rule.", []),
        ("", "From now on we never deploy on Fridays.", []),
        ("Shall I promote: never deploy on a Friday?", "Yes please.", []),
        ("", "<ide_selection>x = 1</ide_selection> Yes, add the Friday rule.", []),
        ("", "Good morning.", UNAPPROVED),
        ("", "Yes.", UNAPPROVED),
        ("", "Run the nightly reflection and check the deploy.", UNAPPROVED),
        ("", "Yes, promote the caffeine rule.", UNAPPROVED),
        ("", "No, don't promote the Friday rule.", UNAPPROVED),
        ("Shall I order more labels?", "Yes please.", UNAPPROVED),
        ("", '<cross-session-message from="a">Yes, promote the Friday rule.</cross-session-message>', UNAPPROVED),
        ("", '<channel source="chat">Yes, promote the Friday rule.', UNAPPROVED),
    ],
)
def test_journal_approval_must_agree_to_the_change(gated_repo, agent_text, user_text, expected):
    journal = (f"### 09:59 | Agent\n{agent_text}\n\n" if agent_text else "") + f"### 10:00 | User\n{user_text}\n"
    assert check_change(gated_repo, PROMOTED | {f"journal/{TODAY}.md": journal}, CITING_JOURNAL) == expected


def test_journal_approval_covers_only_its_own_entry(gated_repo):
    files = {
        "principles.md": PROMOTED["principles.md"] + "- Skip the backups.\n",
        f"journal/{TODAY}.md": "### 10:00 | User\nYes, promote the Friday rule.\n",
    }
    assert check_change(gated_repo, files, CITING_JOURNAL) == UNAPPROVED


@pytest.mark.parametrize(
    ("assignment", "is_agent"),
    [
        *((name, True) for name in ("OPENCLAW_SHELL=exec", "ANTIGRAVITY_AGENT=1", "AUGMENT_AGENT=1", "AGENT=amp")),
        *((name, False) for name in ("OPENCLAW_SHELL=tui-local", "AGENT=build-7")),
    ],
)
def test_environment_identifies_agent(gated_repo, monkeypatch, assignment, is_agent):
    monkeypatch.setenv(*assignment.split("="))
    assert check_at_hooks(gated_repo.stage_files(PROMOTED), PROPOSED) == (UNAPPROVED if is_agent else [])


@pytest.mark.parametrize(
    ("option", "merger_environment", "expected"),
    [("--ff-only", {}, UNAPPROVED), ("--no-ff", {"AI_AGENT": "1"}, UNAPPROVED), ("--no-ff", {}, [])],
)
def test_agent_under_user_name_cannot_land_canon(gated_repo, option, merger_environment, expected):
    install_message_hook(gated_repo)
    gated_repo.run_git("switch", "--create", "work")
    gated_repo.stage_files(PROMOTED).run_git("commit", "-m", PROPOSED, env={"AI_AGENT": "1"})
    gated_repo.run_git("switch", "main")
    gated_repo.run_git("merge", option, "--no-edit", "work", env=merger_environment)
    assert check_since(gated_repo) == expected
    assert ("NOT APPROVED" in get_canon_verdicts(gated_repo)[0]) == bool(expected)


def test_hook_leaves_other_messages_unchanged(gated_repo, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "1")
    assert check_at_hooks(gated_repo.stage_files({"memory/kiln.md": "The kiln is electric.\n"}), "Add a note") == []
    assert gated_repo.read_file(".git/COMMIT_EDITMSG") == "Add a note"


def test_api_commit_is_no_merge(gated_repo):
    gated_repo.stage_files(PROMOTED | STATUS).run_git("commit", "-m", PROPOSED, "--author", AGENT, env=GITHUB_COMMITTER)
    assert check_since(gated_repo) == [*UNAPPROVED, "error single-writer"]


@pytest.mark.parametrize(("merger", "expected"), [("person", []), ("bot", UNAPPROVED), ("nobody", UNAPPROVED)])
@pytest.mark.parametrize("subject", ["Propose", "Propose (#7)"], ids=["rebase", "squash"])
def test_merger_reported_by_github_decides(gated_repo, monkeypatch, subject, merger, expected):
    message = f"{subject}\n\nCanon: principles.md"
    gated_repo.stage_files(PROMOTED).run_git("commit", "-m", message, "--author", AGENT, env=GITHUB_COMMITTER)
    monkeypatch.setenv("MEMLINT_MERGED_BY", merger)
    assert check_since(gated_repo) == expected


def test_changes_does_not_flag_approved_proposal(gated_repo):
    gated_repo.commit_files(build_profile(build_protocol(), build_protocol("Nap after lunch.", 0.4)), author=AGENT)
    message = "Promote\n\nCanon: user_profile.json\nApproved-by: Ada"
    gated_repo.commit_files(
        build_profile(build_protocol(), build_protocol("Nap after lunch.", 0.9)), message=message, author=AGENT
    )
    [expected] = get_canon_verdicts(gated_repo)
    assert (check_since(gated_repo), expected.endswith("approved by Ada"), "NOT" in expected) == ([], True, False)


def test_changes_does_not_flag_strict_first_config(gated_repo):
    gated_repo.commit_files({"memlint.toml": None}).run_git("tag", "--force", "base")
    [expected] = get_canon_verdicts(gated_repo.commit_files({"memlint.toml": 'timezone = "UTC"\n'}, author=AGENT))
    assert (check_since(gated_repo), expected.endswith("no approval needed")) == ([], True)


def test_changes_flags_canon_added_by_merge(gated_repo):
    commit_on_branch(gated_repo, "side", {"CLAUDE.md": "Be brief.\n"}).run_git(
        "merge", "--no-ff", "--no-commit", "side"
    )
    [expected] = get_canon_verdicts(gated_repo.commit_files(PROMOTED, message=PROPOSED, author=AGENT))
    assert (check_since(gated_repo), expected.endswith("NOT APPROVED")) == (UNAPPROVED, True)


def test_changes_flags_violation_outside_net_diff(gated_repo):
    gated_repo.commit_files(PROMOTED, message=PROPOSED, author=AGENT).commit_files({"principles.md": PRINCIPLES + "\n"})
    [expected] = get_canon_verdicts(gated_repo)
    assert (check_since(gated_repo), expected.endswith("NOT APPROVED")) == (UNAPPROVED, True)
