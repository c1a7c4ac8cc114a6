"""Merges, reverts, squashes, first pushes and shallow clones."""

import pytest

from tests.support.gate_fixtures import (
    AGENT,
    APPROVED,
    HOST,
    LOG,
    MEMORY,
    PROMOTED,
    append_text,
    build_capture,
    check_at_hooks,
    check_since,
    commit_on_branch,
    replace_text,
)

NEW_BRANCH = "0" * 40
PROPOSED = "Propose\n\nCanon: principles.md"
REFUSED = ["error canon-unapproved", "error canon-undeclared"]
AS_AGENT = {"GIT_AUTHOR_NAME": "Claude", "GIT_AUTHOR_EMAIL": "noreply@anthropic.com"}
ON_GITHUB = {"GIT_COMMITTER_NAME": "GitHub", "GIT_COMMITTER_EMAIL": "noreply@github.com"}
STATUS = {"docs/NOW.md": "# Now\n\n- The import is done.\n"}


def check_agent_merge(repo, other, resolution=None, *options):
    """Return the findings of the hooks for an agent's merge, and commit it."""
    repo.run_git("merge", "--no-ff", "--no-commit", *options, other, check=False)
    expected = check_at_hooks(repo.stage_files(resolution), f"Merge\n\nCo-Authored-By: {AGENT}")
    repo.commit_files(message=f"Merge branch '{other}'", author=AGENT)
    return expected


def squash_on_github(repo, other):
    repo.run_git("merge", "--squash", other)
    repo.run_git("commit", "-m", f"Weekly changes (#7)\n\nCo-authored-by: {AGENT}", env=ON_GITHUB)


def test_clean_merge_excludes_inherited_findings(gated_repo):
    commit_on_branch(gated_repo, "side", build_capture()).commit_files(
        PROMOTED | STATUS | replace_text(LOG, "new tools", "shiny tools")
    )
    gated_repo.run_git("switch", "side")
    resolution = {LOG: build_capture()[LOG].replace("new tools", "shiny tools")}
    assert check_agent_merge(gated_repo, "main", resolution) == check_since(gated_repo) == []


def test_resolution_that_keeps_both_sides_passes(gated_repo):
    commit_on_branch(gated_repo, "side", build_capture("Theirs?")).commit_files(build_capture("Ours?"), author=AGENT)
    both = {LOG: build_capture("Theirs?")[LOG] + build_capture("Ours?")[LOG].removeprefix(MEMORY[LOG])}
    assert check_agent_merge(gated_repo, "side", both) == check_since(gated_repo) == []


@pytest.mark.parametrize("retained_side", ["Ours?", "Theirs?"])
def test_resolution_that_drops_one_side_fails(gated_repo, retained_side):
    commit_on_branch(gated_repo, "side", build_capture("Theirs?")).commit_files(build_capture("Ours?"), author=AGENT)
    assert (
        check_agent_merge(gated_repo, "side", build_capture(retained_side))
        == check_since(gated_repo)
        == ["error history-rewritten"]
    )


def test_merge_that_drops_item_fails(gated_repo):
    commit_on_branch(
        gated_repo, "side", append_text("open-loops.md", "- [ ] L3 2027-01-04 Renew the domain\n")
    ).commit_files(build_capture())
    assert (
        check_agent_merge(gated_repo, "side", None, "--strategy=ours")
        == check_since(gated_repo)
        == ["error item-vanished"]
    )


def test_canon_added_in_merge_needs_approval(gated_repo):
    commit_on_branch(gated_repo, "side", build_capture())
    assert check_agent_merge(gated_repo, "side", PROMOTED) == check_since(gated_repo) == REFUSED


@pytest.mark.parametrize(("merger", "expected"), [({}, []), (AS_AGENT, ["error canon-unapproved"])])
def test_only_a_persons_merge_approves(gated_repo, merger, expected):
    commit_on_branch(gated_repo, "side", PROMOTED, message=PROPOSED).run_git("merge", "--no-ff", "side", env=merger)
    assert check_since(gated_repo) == expected


def test_fast_forward_shows_no_approval(gated_repo):
    commit_on_branch(gated_repo, "side", PROMOTED, message=PROPOSED).run_git("merge", "side")
    assert check_since(gated_repo) == ["error canon-unapproved"]


def test_persons_squash_approves(gated_repo):
    commit_on_branch(gated_repo, "side", PROMOTED, message=f"{PROPOSED}\nCo-Authored-By: {AGENT}").run_git(
        "merge", "--squash", "side"
    )
    gated_repo.run_git("commit", "--no-edit")
    assert check_since(gated_repo) == []


@pytest.mark.parametrize("how", ["squash", "merge"])
def test_approval_survives_merge_of_default_branch(gated_repo, how):
    commit_on_branch(gated_repo, "gardener/week", PROMOTED | STATUS, message=PROPOSED)
    commit_on_branch(gated_repo, "work", build_capture())
    if how == "squash":
        squash_on_github(gated_repo, "gardener/week")
    else:
        gated_repo.run_git("merge", "--no-ff", "gardener/week")
    gated_repo.run_git("branch", "-D", "gardener/week")
    assert check_since(gated_repo) == []
    gated_repo.run_git("switch", "work")
    gated_repo.run_git("merge", "main", env=AS_AGENT)
    assert check_since(gated_repo) == []


def test_pull_request_is_checked_by_its_own_branch(gated_repo, monkeypatch):
    commit_on_branch(gated_repo, "side", PROMOTED | STATUS, message=PROPOSED).run_git("switch", "--detach")
    gated_repo.run_git("merge", "--no-ff", "-m", "Merge 1234567 into 89abcde", "side", env=ON_GITHUB)
    monkeypatch.setenv("GITHUB_HEAD_REF", "side")
    assert check_since(gated_repo) == ["error single-writer", "warning canon-unapproved"]
    monkeypatch.setenv("GITHUB_HEAD_REF", "gardener/week")
    assert check_since(gated_repo) == ["warning canon-unapproved"]


def test_writer_may_be_an_author_and_anyone_may_create_the_file(gated_repo):
    gated_repo.commit_files({"memlint.toml": '[writers]\n"docs/*.md" = ["codex@*"]\n'}).run_git(
        "tag", "--force", "base"
    )
    gated_repo.commit_files(STATUS, author="Codex <codex@openai.com>").commit_files(
        {"docs/STATUS.md": "Fine.\n"}, author=AGENT
    )
    assert check_since(gated_repo) == []
    assert check_since(gated_repo.commit_files({"docs/STATUS.md": "Late.\n"}, author=AGENT)) == ["error single-writer"]


@pytest.mark.parametrize(
    "files", [PROMOTED, replace_text(LOG, "new", "old"), replace_text("open-loops.md", HOST, ""), STATUS]
)
def test_mistake_that_was_reverted_fails_no_range(gated_repo, files):
    assert check_since(gated_repo.commit_files(files, author=AGENT))
    gated_repo.run_git("revert", "--no-edit", "HEAD", env=AS_AGENT)
    assert check_since(gated_repo) == []


def test_agent_may_undo_a_rewrite_at_the_hook(gated_repo):
    gated_repo.commit_files(replace_text(LOG, "new", "old"), author=AGENT).run_git("revert", "--no-commit", "HEAD")
    assert check_at_hooks(gated_repo, f"Revert\n\nCo-Authored-By: {AGENT}") == []


@pytest.mark.parametrize(("files", "expected"), [(PROMOTED, REFUSED), (build_capture(), ["error history-rewritten"])])
def test_agent_may_not_revert_a_person(gated_repo, files, expected):
    gated_repo.commit_files(files).run_git("revert", "--no-edit", "HEAD", env=AS_AGENT)
    assert check_since(gated_repo) == expected


def test_item_that_was_put_back_later_did_not_vanish(gated_repo):
    gated_repo.commit_files(replace_text("open-loops.md", HOST, "")).commit_files(
        replace_text("open-loops.md", "2027-03-01", "2027-04-01")
    )
    assert check_since(gated_repo) == []


def test_first_push_checks_every_commit(gated_repo):
    gated_repo.commit_files(PROMOTED, message=APPROVED, author=AGENT).commit_files(STATUS)
    assert check_since(gated_repo, NEW_BRANCH) == []
    gated_repo.commit_files(replace_text(LOG, "new", "old"), author=AGENT).commit_files()
    assert check_since(gated_repo, NEW_BRANCH) == ["error history-rewritten"]


def test_new_branch_is_checked_from_merge_base(gated_repo):
    gated_repo.commit_files(PROMOTED, author=AGENT).run_git("switch", "--create", "side")
    assert check_since(gated_repo.commit_files(build_capture(), author=AGENT), NEW_BRANCH) == []


def test_memory_in_subdirectory_is_supported(repo):
    repo.commit_files({f"brain/{path}": text for path, text in MEMORY.items()}).run_git("tag", "base")
    repo.commit_files({"brain/principles.md": PROMOTED["principles.md"], "principles.md": "- Other.\n"}, author=AGENT)
    repo.path /= "brain"
    assert check_since(repo) == REFUSED
    assert (
        "::error file=brain/principles.md,line=5,"
        in repo.run_memlint("check", "--since", "base", "--format", "github").out
    )


@pytest.mark.parametrize("command", [("check", "--since"), ("changes",)])
def test_invalid_range_is_reported(gated_repo, repo, tmp_path, command):
    base = gated_repo.run_git("rev-parse", "HEAD").stdout.strip()
    shallow = (
        gated_repo.commit_files(PROMOTED, author=AGENT)
        .commit_files(build_capture())
        .create_clone(tmp_path / "shallow", "--depth=2")
    )
    for directory, ref, expected_text in (
        (gated_repo, "nonesuch", "no commit named nonesuch"),
        (repo.write_files(MEMORY), "HEAD", "no commit yet"),
        (shallow, base, "fetch-depth: 0"),
        (shallow, NEW_BRANCH, "fetch-depth: 0"),
    ):
        run = directory.run_memlint(*command, ref)
        assert run.code == 2
        assert expected_text in run.err
    assert shallow.run_memlint(*command, "HEAD^").code == 0


def test_missing_message_file_is_reported(gated_repo):
    run = gated_repo.run_memlint("check", "--commit-msg", "nonesuch")
    assert run.code == 2
    assert "nonesuch" in run.err


def test_missing_blob_outside_memory_is_ignored(gated_repo):
    gated_repo.commit_files({"scan.pdf": "old " * 50}).run_git("tag", "--force", "base")
    blob = gated_repo.run_git("rev-parse", "HEAD:scan.pdf").stdout.strip()
    gated_repo.commit_files({"scan.pdf": None, "copy.pdf": "old " * 49} | PROMOTED, author=AGENT)
    (gated_repo.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    assert check_since(gated_repo) == REFUSED
