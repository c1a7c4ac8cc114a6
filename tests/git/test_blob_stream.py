"""Streamed blobs equal those that are requested in batches."""

from contextlib import closing

import psutil
import pytest

from memlint.git import client
from memlint.git.project_root import find_project_root
from tests.rules.test_partial_clone import create_partial_clone

CONTENTS = [b"", b"no final newline", b"\n\nblank lines\n", b"\0binary\xff", b"large\n" * 50_000]


@pytest.fixture(autouse=True)
def stream_all_blobs(monkeypatch):
    monkeypatch.setattr(client, "MIN_STREAMED_BLOB_COUNT", 1)


@pytest.fixture
def names(repo):
    repo.commit_files({"old.txt": "Old.\n"})
    repo.commit_files({"old.txt": None} | {f"{index}.txt": content for index, content in enumerate(CONTENTS)})
    return [f"HEAD:{index}.txt" for index in range(len(CONTENTS))]


@pytest.mark.parametrize("is_partial_clone", [False, True])
def test_blobs_after_a_missing_one_are_read(repo, names, tmp_path, is_partial_clone):
    path = create_partial_clone(repo, tmp_path / "clone").path if is_partial_clone else repo.path
    with closing(find_project_root(str(path)).git) as git:
        contents = list(git.read_blobs([*names, "HEAD^:old.txt", "HEAD:absent.txt", *names]))
    assert contents == [*CONTENTS, None if is_partial_clone else b"Old.\n", None, *CONTENTS]


def test_unfinished_stream_leaves_no_process(repo, names):
    old_children = set(psutil.Process().children())
    with closing(find_project_root(str(repo.path)).git) as git:
        first_content = next(git.read_blobs(names * 10))
        assert first_content == CONTENTS[0]
        assert set(psutil.Process().children()) <= old_children
