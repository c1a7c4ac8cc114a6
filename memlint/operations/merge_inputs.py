"""Reads the versions of a file that is being merged, as they would be checked out."""

import os
import re
from pathlib import Path

from memlint.analysis.inbox import read_record_digests
from memlint.constants.inbox import APPLIED_FILE
from memlint.git.client import Git
from memlint.git.filters import read_blobs
from memlint.git.merge_state import MergeSides
from memlint.git.tree import read_revision_tree
from memlint.operations.merging.requests import NO_REQUESTS, AppliedRequests

MAX_HISTORY_VERSIONS = 200  # of one file, on each side


def smudge_input(git: Git, path: str, input_file: str) -> bytes:
    """Return the content of `input_file`, a version of `path`. git passes it as stored, after any clean filter."""
    if not git.run_command("check-attr", "-z", "filter", "--", path).endswith("\0unspecified\0"):
        blob_id = git.run_command("hash-object", "-w", "--no-filters", os.path.abspath(input_file)).strip()
        return next(read_blobs(git, [path], [blob_id])) or b""
    return Path(input_file).read_bytes()


def clean_output(git: Git, path: str, text: str) -> bytes:
    """Return `text` as git would store it at `path`. git applies no clean filter to a driver's result."""
    blob_id = git.run_command("hash-object", "-w", "--stdin", f"--path={path}", stdin=text).strip()
    return git.run_command("cat-file", "blob", blob_id).encode("utf-8", "surrogateescape")


def _read_versions(git: Git, path: str, revision_range: str) -> list[str]:
    options = ("--full-history", "--raw", "--no-abbrev", "--no-renames", "--format=", f"-{MAX_HISTORY_VERSIONS}")
    log = git.run_command("log", *options, revision_range, "--", f":(literal){path}")
    blob_ids = list(dict.fromkeys(re.findall(r"(?m)^:\d+ \d+ \w+ (\w+) [AM]", log)))
    return [blob.decode(errors="replace") for blob in read_blobs(git, [path] * len(blob_ids), blob_ids) if blob]


def read_side_histories(git: Git, path: str, sides: MergeSides | None) -> tuple[list[str], list[str]]:
    """Return the versions of `path` in the commits that only our side has, and in those that only theirs has."""
    if sides is None or sides.is_revert:
        return [], []
    is_single_commit = bool(sides.base)  # A rebase or cherry-pick applies none of the commits before it.
    their_versions = [] if is_single_commit else _read_versions(git, path, f"HEAD..{sides.theirs}")
    return _read_versions(git, path, f"{sides.theirs}..HEAD"), their_versions


def list_merged_revisions(git: Git, sides: MergeSides) -> tuple[str, str, str]:
    """Return the revisions of the base, ours and theirs. The base is "" if the sides have no common history."""
    revision_command = (
        ("rev-parse", "--quiet", "--verify", sides.base) if sides.base else ("merge-base", "HEAD", sides.theirs)
    )
    return git.run_command(*revision_command, allow=(1,)).strip(), "HEAD", sides.theirs


def read_side_requests(git: Git, path: str, sides: MergeSides | None) -> AppliedRequests:
    """Return the requests that each side has applied since the base, for the merge of `path`."""
    if sides is None or sides.is_revert:
        return NO_REQUESTS
    base, *side_digests = (
        read_record_digests(read_revision_tree(git, revision, APPLIED_FILE))
        for revision in list_merged_revisions(git, sides)
    )
    ours, theirs = ({key: digests[key] for key in digests.keys() - base.keys()} for digests in side_digests)
    return AppliedRequests(path, ours, theirs, is_rebase=bool(sides.base))
