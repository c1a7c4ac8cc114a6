"""A blob that a partial clone cannot fetch quiets the rule that needs it, and the run says so."""

import pytest

import memlint
from tests.rules.test_drift import FUNCTION, commit_change, get_messages
from tests.support.repos import Repo

NOTICE = "This clone lacks some old files, so checks that need them were skipped."


def create_partial_clone(repo, path):
    """Return a clone of `repo` that has only the blobs of HEAD, and whose remote is gone."""
    repo.run_git("config", "uploadpack.allowFilter", "true")
    repo.run_git("clone", "--quiet", "--filter=blob:none", repo.path.as_uri(), str(path))
    clone = Repo(path, git=False)
    clone.run_git("remote", "set-url", "origin", str(path / "absent"))
    assert "\n?" in clone.run_git("rev-list", "--objects", "--missing=print", "HEAD").stdout
    return clone


@pytest.mark.parametrize(
    ("text", "path", "before", "after"),
    [
        ("Use `load_cart`.", "a.py", FUNCTION, "pass\n"),
        ("Run `pnpm verify`.", "package.json", {"scripts": {"verify": "x"}}, {}),
        ("Run `npm run lint`.", "package.json", {"scripts": {"lint": "x"}}, None),
        ("## Stack\n\n- `lxml`", "requirements.txt", "lxml\nhttpx\n", "httpx\n"),
    ],
)
def test_rule_is_quiet_until_the_blob_is_fetched(repo, tmp_path_factory, text, path, before, after):
    commit_change(repo, text, {path: before, "Makefile": "all:\n"}, {path: after})
    clone = create_partial_clone(repo, tmp_path_factory.mktemp("clone"))
    for _ in ("cold cache", "warm cache"):
        result = clone.run_memlint("check")
        assert (result.code, NOTICE in result.out, "warning" in result.out) == (0, True, False)
    clone.run_git("remote", "set-url", "origin", repo.path.as_uri())
    clone.run_git("fetch", "--quiet", "--refetch", "--no-filter")
    assert len(get_messages(clone)) == 1
    assert NOTICE not in clone.run_memlint("check").out


def test_missing_version_of_the_note_is_named(repo, tmp_path_factory):
    """Only the note's old text shows whether the name was written before the removal."""
    commit_change(repo, "See `cart.py`.", {"cart.py": ""}, {"cart.py": None, "a.txt": "a"})
    repo.commit_files({"CLAUDE.md": "# Orders\n\nSee `cart.py`.\n\nBe brief.\n"})
    assert len(get_messages(repo)) == 1
    clone = create_partial_clone(repo, tmp_path_factory.mktemp("clone"))
    assert get_messages(clone) == []
    assert NOTICE in clone.run_memlint("check").out


def test_blobs_after_a_missing_one_are_read(repo, tmp_path_factory):
    commit_change(repo, "Be brief.", {"a.txt": "old"}, {"a.txt": "new"})
    clone = create_partial_clone(repo, tmp_path_factory.mktemp("clone"))
    with memlint.open_workspace(clone.path) as workspace:
        contents = list(workspace.project_root.git.read_blobs(["HEAD:a.txt", "HEAD^:a.txt"] * 30))
    assert contents == [b"new", None] * 30
