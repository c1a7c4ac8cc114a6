"""The merge driver after a squash merge, and on files under a clean and smudge filter."""

import base64

import pytest

from memlint.operations.merging.markdown import merge_markdown
from tests.support.cli_helpers import DAILY, JOURNAL, LOG, LOOPS, run_successfully

pytestmark = pytest.mark.usefixtures("memlint_on_path")


def write_and_commit(repo, *command):
    run_successfully(repo, *command)
    repo.commit_files()


@pytest.mark.parametrize(("editing_branch", "strategy"), [("main", "merge"), ("phone", "merge"), ("main", "rebase")])
@pytest.mark.parametrize(
    ("path", "command"),
    [
        (LOG, ["capture", "bias", "I deploy on Fridays with zebra42 as the key"]),
        (JOURNAL, ["journal", "User", "zebra42"]),
        (DAILY, ["log", "meals", "08:00 oats and zebra42"]),
    ],
)
def test_edit_after_squash_merge_is_not_undone(initialized_repo, path, command, editing_branch, strategy):
    repo = initialized_repo
    repo.run_git("checkout", "--quiet", "-b", "phone")
    write_and_commit(repo, *command)
    repo.run_git("checkout", "--quiet", "main")
    repo.run_git("merge", "--squash", "phone")
    write_and_commit(repo, "loop", "open", "Pick a host")
    repo.run_git("checkout", "--quiet", editing_branch)
    repo.write_files({path: repo.read_file(path).replace("zebra42", "[removed]")})
    repo.commit_files()
    repo.run_git("checkout", "--quiet", "phone")
    result = repo.run_git(strategy, "main", check=False)
    text = repo.read_file(path)
    assert text.count("[removed]") == 1
    assert "zebra42" not in text or (result.returncode == 1 and "<<<<<<< ours" in text)


def test_common_addition_edited_on_both_sides_is_one_record():
    base = "# Log\n\n- Old\n"
    squashed = base + "- Pick a small host\n  - by May\n  - in Oslo\n  - for the mail\n"
    ours, theirs = squashed.replace("May", "June"), squashed.replace("mail", "site")
    assert merge_markdown(base, ours, theirs, ([squashed], [squashed])) == (ours.replace("mail", "site"), ())


def test_redacted_secret_is_not_restored_without_history():
    base, secret = "# Log\n\n- Old\n", "ghp_" + "Zx81QmT4vB7nK2pL9sW3dF6hJ0cR5yUaE1gN"
    leaked = f"{base}- Deployed the site with {secret} today\n"
    redacted = leaked.replace(secret, "[removed]")
    assert merge_markdown(base, leaked, redacted) == merge_markdown(base, redacted, leaked) == (redacted, ())


@pytest.mark.parametrize("strategy", ["merge", "rebase"])
def test_filtered_files_are_merged_as_text_and_stored_encoded(initialized_repo, strategy):
    repo, paths = initialized_repo, (LOG, LOOPS, JOURNAL, DAILY)
    repo.run_git("config", "filter.encode.clean", "base64")
    repo.run_git("config", "filter.encode.smudge", "base64 -d")
    repo.write_files(
        {".gitattributes": repo.read_file(".gitattributes") + "".join(f"{path} filter=encode\n" for path in paths)}
    )
    repo.run_git("add", "--renormalize", ".")
    repo.commit_files()
    for arguments, name, time in ((["-b", "phone"], "phone", "08:00"), (["main"], "laptop", "09:00")):
        repo.run_git("checkout", "--quiet", *arguments)
        run_successfully(repo, "capture", "bias", f"From the {name}")
        write_and_commit(repo, "log", "meals", f"{time} {name} oats")
    repo.run_git(strategy, "phone")
    for path in (LOG, JOURNAL, DAILY):
        assert (repo.read_file(path).count("phone"), repo.read_file(path).count("laptop")) == (1, 1)
        assert base64.b64decode(repo.run_git("show", f"HEAD:{path}").stdout).decode() == repo.read_file(path)
