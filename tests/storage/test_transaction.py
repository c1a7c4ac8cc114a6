"""Change sets and the transaction, called directly."""

import errno
import itertools
import os
import shutil
from contextlib import suppress

import pytest

from memlint.constants.limits import MAX_FILE_BYTES
from memlint.git.project_root import find_project_root
from memlint.storage.changeset import ChangeSetBuilder, WriteConflictError
from memlint.storage.transaction import apply_changes, recover_transaction
from memlint.util.errors import MemlintError
from tests.support.repos import Repo

OLD_FILES = {"edited.md": b"old\n", "notes/moved.md": b"moved\n", "deleted.md": b"deleted"}
NEW_FILES = {"edited.md": b"new\r\n", "archive/2027/moved.md": b"moved\n", "bin/run": b"#!/bin/sh\n"}
MUTATING_CALLS = ("fsync", "replace", "unlink", "link", "mkdir", "rmdir", "chmod")


class Killed(BaseException):
    """Stops the transaction as SIGKILL does, since every later system call raises it too."""


@pytest.fixture
def committed(repo):
    return repo.commit_files(OLD_FILES)


def plan_every_kind(repo):
    builder = ChangeSetBuilder(str(repo.path))
    builder.read_file("edited.md")
    builder.write_file("edited.md", b"new\r\n")
    builder.move_file("notes/moved.md", "archive/2027/moved.md")
    builder.delete_file("deleted.md")
    builder.write_file("bin/run", b"#!/bin/sh\n", is_executable=True)
    return builder.build_change_set()


def apply_to(repo, change_set):
    apply_changes(find_project_root(str(repo.path)), change_set)


def read_files(repo):
    """Return every file outside the repository's git directory, staged files included."""
    paths = [path.relative_to(repo.path) for path in repo.path.rglob("*") if path.is_file()]
    return {path.as_posix(): (repo.path / path).read_bytes() for path in paths if path.parts[0] != ".git"}


def run_with_failure(action, error, call_index, is_permanent=True):
    """Run `action`, with `error` raised at the mutating call `call_index`. Return whether that call was reached."""
    counter, has_failed = itertools.count(), False

    def wrap_call(call):
        def call_or_fail(*arguments, **settings):
            nonlocal has_failed
            if next(counter) == call_index or (has_failed and is_permanent):
                has_failed = True
                raise error
            return call(*arguments, **settings)

        return call_or_fail

    with pytest.MonkeyPatch.context() as patch:
        for name in MUTATING_CALLS:
            patch.setattr(os, name, wrap_call(getattr(os, name)))
        with suppress(Killed):
            action()
    return has_failed


def iterate_copies(repo, tmp_path):
    for index in itertools.count():
        yield index, Repo(shutil.copytree(repo.path, tmp_path / f"copy-{index}"), git=False)


def kill_after_first_step(repo, monkeypatch):
    replace = os.replace

    def replace_or_kill(source, destination):
        if destination.endswith("moved.md"):
            raise Killed
        replace(source, destination)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(os, "replace", replace_or_kill)
        apply_to(repo, plan_every_kind(repo))
    assert read_files(repo)["edited.md"] == b"new\r\n"


def test_applies_every_kind_of_change_and_keeps_modes(committed):
    (committed.path / "notes/moved.md").chmod(0o600)
    apply_to(committed, plan_every_kind(committed))
    assert read_files(committed) == NEW_FILES
    assert (committed.path / "archive/2027/moved.md").stat().st_mode & 0o777 == 0o600
    assert os.access(committed.path / "bin/run", os.X_OK)


def test_git_applies_the_diff_with_the_same_result(committed, tmp_path):
    (tmp_path / "changes.patch").write_bytes(plan_every_kind(committed).format_diff().encode())
    committed.run_git("apply", str(tmp_path / "changes.patch"))
    assert read_files(committed) == NEW_FILES


def test_kill_at_every_step_recovers_to_all_or_none(committed, tmp_path):
    outcomes = []
    for index, copy in iterate_copies(committed, tmp_path):
        if not run_with_failure(lambda copy=copy: apply_to(copy, plan_every_kind(copy)), Killed(), index):
            break
        addable_paths = copy.run_git("ls-files", "--others").stdout.split()
        assert set(addable_paths) <= NEW_FILES.keys()
        project_root = find_project_root(str(copy.path))
        run_with_failure(lambda project_root=project_root: recover_transaction(project_root), Killed(), index % 7)
        recover_transaction(project_root)
        outcomes.append(read_files(copy))
        assert outcomes[-1] in (OLD_FILES, NEW_FILES)
        assert not list(copy.path.rglob(".memlint-staging"))
    assert OLD_FILES in outcomes
    assert NEW_FILES in outcomes


@pytest.mark.parametrize("is_permanent", [False, True])
def test_io_error_at_every_step_is_all_or_none(committed, tmp_path, is_permanent):
    for index, copy in iterate_copies(committed, tmp_path):
        errors = []

        def apply_and_record(copy=copy, errors=errors):
            try:
                apply_to(copy, plan_every_kind(copy))
            except (OSError, MemlintError) as error:
                errors.append(error)

        if not run_with_failure(apply_and_record, OSError(errno.ENOSPC, "No space"), index, is_permanent):
            break
        recover_transaction(find_project_root(str(copy.path)))
        if is_permanent and errors:  # Even the rollback was refused, so recovery may complete the write.
            assert read_files(copy) in (OLD_FILES, NEW_FILES)
        else:
            assert read_files(copy) == (OLD_FILES if errors else NEW_FILES)
    assert index > 20


def test_recovery_rolls_back_if_a_pending_file_was_edited(committed, monkeypatch):
    kill_after_first_step(committed, monkeypatch)
    recover_transaction(find_project_root(str(committed.write_files({"deleted.md": b"by hand"}).path)))
    assert read_files(committed) == OLD_FILES | {"deleted.md": b"by hand"}


def test_recovery_completes_if_an_applied_file_was_edited(committed, monkeypatch):
    kill_after_first_step(committed, monkeypatch)
    recover_transaction(find_project_root(str(committed.write_files({"edited.md": b"by hand"}).path)))
    assert read_files(committed) == NEW_FILES | {"edited.md": b"by hand"}


def test_recovery_respects_a_checkout_of_the_old_files(committed, monkeypatch):
    kill_after_first_step(committed, monkeypatch)
    committed.run_git("checkout", "--", ".")
    recover_transaction(find_project_root(str(committed.path)))
    assert read_files(committed) == OLD_FILES


@pytest.mark.parametrize("path", [*OLD_FILES, "archive/2027/moved.md", "bin/run"])
def test_file_changed_since_the_plan_is_not_overwritten(committed, path):
    change_set = plan_every_kind(committed)
    with pytest.raises(WriteConflictError, match=path):
        apply_to(committed.write_files({path: b"by hand"}), change_set)
    assert read_files(committed) == OLD_FILES | {path: b"by hand"}


def test_append_just_before_the_rename_is_kept(committed, monkeypatch):
    replace = os.replace

    def append_and_replace(source, destination):
        if source.endswith(".new") and destination.endswith("edited.md"):
            with open(destination, "ab") as file:
                file.write(b"appended\n")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", append_and_replace)
    with pytest.raises(WriteConflictError):
        apply_to(committed, plan_every_kind(committed))
    assert read_files(committed) == OLD_FILES | {"edited.md": b"old\nappended\n"}


def test_appends_on_both_sides_of_the_rename_are_kept(committed, monkeypatch):
    replace, path = os.replace, committed.path / "edited.md"

    def replace_between_appends(source, destination):
        if not (source.endswith(".new") and destination.endswith("edited.md")):
            return replace(source, destination)
        path.write_bytes(b"old\nbefore\n")
        replace(source, destination)
        return path.write_bytes(b"new\r\nafter\n")

    monkeypatch.setattr(os, "replace", replace_between_appends)
    with pytest.raises(MemlintError, match=r"by hand, from .*\.conflict"):
        apply_to(committed, plan_every_kind(committed))
    assert {b"old\nbefore\n", b"new\r\nafter\n"} <= set(read_files(committed).values())


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "archive/\n"},
        {".gitignore": "notes/\n"},
        {".gitignore": "notes/\narchive/\n"},
        {".gitattributes": "notes/* filter=git-crypt\n"},
    ],
)
def test_move_that_changes_tracking_is_refused(committed, files):
    expected_files = read_files(committed.write_files(files))
    with pytest.raises(MemlintError, match="whether git tracks"):
        apply_to(committed, plan_every_kind(committed))
    assert read_files(committed) == expected_files


@pytest.mark.parametrize(
    ("path", "size", "reason"),
    [("large.md", MAX_FILE_BYTES + 1, "16 MiB"), ("../outside.md", 1, "leads out"), (".git/config2", 1, "leads out")],
)
def test_invalid_target_is_refused(committed, path, size, reason):
    builder = ChangeSetBuilder(str(committed.path))
    builder.write_file(path, b"x" * size)
    with pytest.raises(MemlintError, match=reason):
        apply_to(committed, builder.build_change_set())
    assert not (committed.path / path).exists()
