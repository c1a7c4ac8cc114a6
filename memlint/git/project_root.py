"""Finds the root of the memory that a directory belongs to."""

import os
from typing import NamedTuple

from memlint.git.client import Git, find_repository
from memlint.util.errors import GitError, NotFoundError

CONFIG_FILE = "memlint.toml"


class ProjectRoot(NamedTuple):
    root: str
    git: Git | None

    def require_git(self, purpose: str) -> Git:
        if self.git is None:
            raise GitError(f"{purpose} needs a git repository, and {self.root} is not in one.")
        return self.git


def find_project_root(start: str) -> ProjectRoot:
    """Return the nearest directory from `start` up with a config, else the top of the repository, else `start`."""
    if not os.path.isdir(start):
        raise NotFoundError(f"{start} is not a directory.")
    start = os.path.realpath(start)
    repository = find_repository(start)
    top = os.path.realpath(repository.top) if repository else None
    # The git hook names the root, since the commit under check may delete the config that marks it.
    gate_root = os.environ.get("MEMLINT_GATE_ROOT")
    if gate_root and os.path.realpath(gate_root) == start:
        return ProjectRoot(start, repository and Git(repository, start))
    directory = start
    while not os.path.isfile(os.path.join(directory, CONFIG_FILE)):
        if directory == top or directory == os.path.dirname(directory):
            directory = top or start
            break
        directory = os.path.dirname(directory)
    return ProjectRoot(directory, repository and Git(repository, directory))
