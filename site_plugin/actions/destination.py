"""Decides whether a chart has forms, and where they send their requests."""

import os
import posixpath
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from memlint.constants.inbox import INBOX_DIRECTORY
from memlint.util.errors import ConfigError
from memlint.workspace.snapshot import Snapshot

_REMOTE_REPOSITORY = re.compile(r"(?:\w+://[^/]+/|[^/]+:)([\w-]+/[\w.-]+?)(?:\.git)?/?")
_MAX_TOKEN_NAME_LENGTH = 40
_TOKEN_LIFETIME_DAYS = 90


class Destination(NamedTuple):
    """`Destination()` is the endpoint of `site serve`."""

    api_url: str = ""
    repository: str = ""  # OWNER/NAME
    inbox_directory: str = ""  # from the top of the repository

    @property
    def api_origin(self) -> str:
        return urlsplit(self.api_url)._replace(path="").geturl()

    @property
    def token_url(self) -> str:
        """The address of GitHub's form for a fine-grained token, filled in."""
        owner, name = self.repository.split("/")
        query = {
            "name": f"memlint {name}"[:_MAX_TOKEN_NAME_LENGTH],
            "target_name": owner,
            "contents": "write",
            "expires_in": _TOKEN_LIFETIME_DAYS,
        }
        return f"{self.api_origin.replace('://api.', '://')}/settings/personal-access-tokens/new?{urlencode(query)}"


def find_local_destination(snapshot: Snapshot) -> Destination | None:
    return Destination() if snapshot.config.site.forms else None


def _find_repository(snapshot: Snapshot) -> str:
    if repository := snapshot.config.site.repository or os.environ.get("GITHUB_REPOSITORY"):
        return repository
    git = snapshot.tree.git
    remote_url = git.run_command("config", "--get", "remote.origin.url", allow=(1,)).strip() if git else ""
    if match := _REMOTE_REPOSITORY.fullmatch(remote_url):
        return match[1]
    raise ConfigError('The forms need a GitHub repository. Set repository = "OWNER/NAME" under [site] in memlint.toml.')


def find_remote_destination(snapshot: Snapshot) -> Destination | None:
    """Return where the forms of a locked chart send requests, or None if they are off."""
    if not snapshot.config.site.forms:
        return None
    tree = snapshot.tree
    prefix = Path(os.path.relpath(tree.root, tree.git.repository.top)).as_posix() if tree.git else "."
    inbox_directory = posixpath.normpath(f"{prefix}/{INBOX_DIRECTORY}")
    return Destination(snapshot.config.site.api_url.rstrip("/"), _find_repository(snapshot), inbox_directory)
