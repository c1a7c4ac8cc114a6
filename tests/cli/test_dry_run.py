import shlex

import pytest

from memlint.formatters.unified_diff import format_diff
from memlint.storage.changeset import ChangeSet, FileChange
from tests.support.repos import TODAY, build_token

COMMANDS = [
    "capture hypothesis 'Short briefs get read.'",
    "card Title --did Work",
    "debrief Title --did Work --session abc",
    "decide 'Use SQLite'",
    "journal User Hello --time 23:59",
    "log metrics.steps 400",
    "loop open 'Renew the domain'",
    "loop defer 'Pick a font' --due 2027-03-01",
    "loop reject 'Pick a font' 'No gain'",
    "brief",
    "init --timezone UTC",
    "check --fix",
]


def read_files(repo):
    paths = (path.relative_to(repo.path) for path in repo.path.rglob("*") if path.is_file())
    return {path.as_posix(): (repo.path / path).read_bytes() for path in paths if ".git" not in path.parts}


def get_diff_paths(output):
    return {line.rpartition(" b/")[2] for line in output.split("\n") if line.startswith("diff --git ")}


@pytest.fixture
def fixable_repo(repo):
    """The healthy example, with one open loop and an outdated brief."""
    repo.copy_example()
    assert repo.run_memlint("loop", "open", "Pick a font").code == 0
    assert repo.run_memlint("brief").code == 0
    return repo.commit_files({"BRIEF.md": repo.read_file("BRIEF.md") + "- An outdated line.\n"})


@pytest.mark.parametrize("command", COMMANDS)
def test_dry_run_previews_files_that_command_writes(fixable_repo, command):
    original_files = read_files(fixable_repo)
    preview = fixable_repo.run_memlint(*shlex.split(command), "--dry-run")
    assert preview.code == (1 if command == "check --fix" else 0), preview.err
    assert read_files(fixable_repo) == original_files
    fixable_repo.run_memlint(*shlex.split(command))
    written_paths = {path for path, content in read_files(fixable_repo).items() if content != original_files.get(path)}
    assert written_paths and get_diff_paths(preview.out) == written_paths


def test_garden_dry_run_changes_no_ref(fixable_repo):
    original_refs = fixable_repo.run_git("for-each-ref").stdout
    preview = fixable_repo.run_memlint("garden", "--pr", "--dry-run")
    assert preview.code == 0, preview.err
    assert fixable_repo.run_git("for-each-ref").stdout == original_refs
    assert len(fixable_repo.run_git("worktree", "list").stdout.splitlines()) == 1
    fixable_repo.run_memlint("garden")
    committed_paths = fixable_repo.run_git("diff", "--name-only", "HEAD", f"gardener/{TODAY}").stdout.split()
    assert get_diff_paths(preview.out) == set(committed_paths)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_diff_masks_secrets_in_context_lines(encoding):
    token = build_token()
    original = f"Key: {token}\r\n\x1b[31m\r\n"
    change = FileChange("a.md", original.encode(encoding), f"{original}New\r\n".encode(encoding))
    diff = format_diff(ChangeSet((change,)))
    assert "+++ b/a.md" in diff and "\x1b" not in diff
    assert token[8:].lower() not in "".join(filter(str.isalnum, diff.replace("\\x00", ""))).lower()
