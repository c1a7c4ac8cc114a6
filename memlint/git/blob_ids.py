"""Computes git's id for bytes that are not in git."""

import hashlib

from memlint.git.client import Git
from memlint.util.errors import UnreadableError


def compute_blob_id(git: Git | None, content: bytes | UnreadableError) -> str:
    """Return the id of `content` in the object format of `git`, or "" if it could not be read."""
    if isinstance(content, UnreadableError):
        return ""
    algorithm = "sha256" if git and len(git.repository.head) > 40 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
