"""The gardener's pull request, through GitHub's REST API. `gh pr` needs GraphQL, which cloud sandboxes refuse."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from memlint.git.client import Git
from memlint.scaffold.install_source import strip_credentials
from memlint.util.errors import GitError

_MAX_BODY_CHARACTERS = 60_000  # GitHub refuses over 65,536 characters
PAGE_SIZE = 100
_MAX_PAGE_COUNTS = {"open": 5, "closed": 1}
_MERGE_METHODS = ("merge", "squash", "rebase")
_METHOD_NOT_ALLOWED = 405


class PullRequest(NamedTuple):
    number: int
    state: str
    branch: str
    body: str
    url: str


class GitHubError(GitError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def _build_environment(git: Git) -> dict[str, str]:
    """Point gh at origin. It prefers its own default, then remotes named upstream and github.

    With no such remote, gh finds origin itself, and only then does it resolve an SSH host alias.
    """
    url = strip_credentials(git.run_command("remote", "get-url", "origin").strip())
    environment = dict(os.environ)
    if url.startswith("https://"):  # `gh api` does not take its host from the remote.
        environment.setdefault("GH_HOST", urlsplit(url).netloc)
    keys = r"^remote\.(upstream\.url|github\.url|.*\.gh-resolved)$"
    settings = git.run_command("config", "--get-regexp", keys, allow=(1,)).splitlines()
    if settings and "remote.origin.gh-resolved base" not in settings:
        environment["GH_REPO"] = url
    return environment


def _call_api(git: Git, method: str, endpoint: str, payload: dict[str, str] | None = None) -> Any:
    """Return the decoded response of `endpoint`, a path below the repository's URL."""
    command = ["gh", "api", f"repos/{{owner}}/{{repo}}/{endpoint}", "--include", "--method", method]
    try:
        result = subprocess.run(
            [*command, "--input", "-"] if payload else command,
            cwd=git.root,
            env=_build_environment(git),
            input=json.dumps(payload) if payload else "",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except FileNotFoundError:
        raise GitError("This needs GitHub's gh command, which is not installed") from None
    headers, _, body = result.stdout.partition("\n\n")
    request = f"gh api {method} {endpoint.partition('?')[0]}"
    if result.returncode:
        reason = (result.stderr.strip().splitlines() or ["no reason given"])[0]
        status = re.match(r"HTTP/\S+ (\d{3})", headers)
        raise GitHubError(f"{request} failed: {reason.rstrip('.')}", int(status[1]) if status else 0)
    try:
        return json.loads(body)
    except ValueError:
        raise GitHubError(f"{request} returned a response that is not JSON") from None


def iter_entries(git: Git, query: str, max_page_count: int) -> Iterator[Any]:
    """Yield the entries of the list endpoint `query`. A page is requested only when it is needed."""
    for page in range(1, max_page_count + 1):
        entries = _call_api(git, "GET", f"{query}&per_page={PAGE_SIZE}&page={page}")
        yield from entries
        if len(entries) < PAGE_SIZE:
            return


def _parse_pull_request(entry: Any) -> PullRequest:
    try:
        state = "merged" if entry.get("merged_at") else entry["state"]
        return PullRequest(int(entry["number"]), state, entry["head"]["ref"], entry["body"] or "", entry["html_url"])
    except AttributeError, KeyError, TypeError, ValueError:
        raise GitHubError("gh api returned a pull request that memlint cannot read") from None


def _is_from_fork(entry: Any) -> bool:
    head_repository = entry["head"]["repo"]  # None if the fork was deleted
    return head_repository is None or head_repository["id"] != entry["base"]["repo"]["id"]


def list_pull_requests(git: Git) -> list[PullRequest]:
    """Return the open and merged gardener pull requests, newest first. Forks are untrusted, and excluded."""
    requests = []
    lists = (iter_entries(git, f"pulls?state={state}", page_count) for state, page_count in _MAX_PAGE_COUNTS.items())
    for entry in chain.from_iterable(lists):
        request = _parse_pull_request(entry)
        if request.branch.startswith("gardener/") and request.state != "closed" and not _is_from_fork(entry):
            requests.append(request)
    return requests


def publish_pull_request(
    git: Git, existing: PullRequest | None, base: str, branch: str, title: str, body: str
) -> PullRequest:
    """Open the pull request, or update `existing`. The last line of `body`, which marks the window, is never cut."""
    start, _, window_marker = body.rstrip().rpartition("\n")
    payload = {"title": title, "body": f"{start[:_MAX_BODY_CHARACTERS]}\n{window_marker}\n"}
    if existing:
        return _parse_pull_request(_call_api(git, "PATCH", f"pulls/{existing.number}", payload))
    return _parse_pull_request(_call_api(git, "POST", "pulls", payload | {"base": base, "head": branch}))


def merge_pull_request(git: Git, number: int, commit: str) -> str | None:
    """Merge `commit`, which passed the gate, by the first method that the repository allows.

    Return None once it is merged, or GitHub's reason if a rule, such as a required check or review, blocks it.
    """
    refusals = []
    for method in _MERGE_METHODS:
        try:
            _call_api(git, "PUT", f"pulls/{number}/merge", {"sha": commit, "merge_method": method})
        except GitHubError as error:
            if error.status != _METHOD_NOT_ALLOWED:
                raise
            refusals.append(str(error))
        else:
            return None
    return "; ".join(dict.fromkeys(refusals))
