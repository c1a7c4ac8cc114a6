"""Builds the URL of a file in its git host's web editor."""

import re
from urllib.parse import quote

from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

# The URL is rebuilt from the host and the path, so it never contains a user name, password or token.
_REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[\w.-]+@)?(?P<short>[\w.-]+):/?)"
    r"(?P<path>(?:[\w.-]+/)+[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
_EDIT_SEGMENTS = {r"github(?:\.[a-z]+)+": "edit", r"gitlab(?:\.[a-z]+)+": "-/edit", r"codeberg\.org": "_edit"}


def get_editor_base_url(remote: str) -> str:
    """Return the URL prefix before the branch and path, or "" if the host of `remote` is unknown."""
    match = _REMOTE.fullmatch(remote)
    if not match:
        return ""
    host = (match["host"] or match["short"]).lower().removeprefix("ssh.")
    edit_segment = next(
        (edit_segment for host_pattern, edit_segment in _EDIT_SEGMENTS.items() if re.fullmatch(host_pattern, host)), ""
    )
    return edit_segment and f"https://{host}/{match['path']}/{edit_segment}"


@memoized
def _get_edit_url_prefix(snapshot: Snapshot) -> str:
    git = snapshot.tree.git
    base = (
        get_editor_base_url(git.run_command("config", "--get", "remote.origin.url", allow=(1,)).strip()) if git else ""
    )
    if not git or not base:
        return ""
    # CI often checks a commit out with no branch.
    names = (
        git.run_command("symbolic-ref", "-q", ref, allow=(1, 128)).strip()
        for ref in ("HEAD", "refs/remotes/origin/HEAD")
    )
    branch = re.sub(r"^refs/(?:heads|remotes/origin)/", "", next(filter(None, names), ""))
    return branch and f"{base}/{quote(f'{branch}/{git.prefix}', errors='surrogateescape')}"


def get_edit_url(snapshot: Snapshot, path: str) -> str:
    root = _get_edit_url_prefix(snapshot)
    return root + quote(path, errors="surrogateescape") if root and path in snapshot.tree.tracked else ""
