"""Selects the memory that a hook acts on. The payload's `cwd` follows the agent, even into another repository."""

import os

from memlint.git.project_root import CONFIG_FILE, ProjectRoot, find_project_root
from memlint.util.errors import MemlintError


def _is_configured(project: ProjectRoot) -> bool:
    return os.path.isfile(os.path.join(project.root, CONFIG_FILE))


def _follow_work_tree(project: ProjectRoot, working_directory: str) -> str:
    """Return the root of `project` in the work tree that holds `working_directory`, if both are one repository."""
    if not project.git or os.path.realpath(working_directory) == project.root:
        return project.root
    try:
        current = find_project_root(working_directory)
    except MemlintError:  # git refuses to read the other repository.
        return project.root
    if not current.git or current.git.get_common_directory() != project.git.get_common_directory():
        return project.root
    if not _is_configured(project):
        return current.root
    linked_root = os.path.join(current.git.repository.top, project.git.prefix)
    return linked_root if os.path.isdir(linked_root) else project.root


def resolve_hook_directory(directory_option: str, working_directory: object) -> str:
    """Return the directory of the session's memory, given `-C` and the payload's `cwd`."""
    project_directory = directory_option if directory_option != "." else os.environ.get("CLAUDE_PROJECT_DIR", "")
    if not isinstance(working_directory, str) or not os.path.isdir(working_directory):
        return project_directory or "."
    if os.path.realpath(working_directory) == os.path.realpath(project_directory or "."):
        return working_directory
    # The project may have been a work tree that has since been removed. No other repository stands in for it.
    project = find_project_root(project_directory or ".")
    if not project_directory and not _is_configured(project):
        return working_directory
    return _follow_work_tree(project, working_directory)
