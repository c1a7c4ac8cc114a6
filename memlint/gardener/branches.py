"""Names the gardener's branches, so that the memories of one repository never share a pull request."""

import re

from memlint.git.client import Git
from memlint.git.project_root import CONFIG_FILE
from memlint.scaffold.workflows import get_memory_slug


def list_memory_suffixes(git: Git) -> dict[str, str]:
    """Return the suffix of each memory's branches, by subdirectory. The only memory of a repository has none."""
    paths = git.run_command("ls-files", "-z", "--full-name", "--", f":(top,glob)**/{CONFIG_FILE}").split("\0")[:-1]
    prefixes = {git.prefix, *(path.removesuffix(CONFIG_FILE) for path in paths)}
    return {prefix: f"-{get_memory_slug(prefix)}" if prefix and len(prefixes) > 1 else "" for prefix in prefixes}


def is_own_branch(branch: str, prefix: str, suffixes: dict[str, str]) -> bool:
    """Return whether the gardener branch `branch` belongs to the memory in the subdirectory `prefix`."""
    suffix = re.sub(r"^gardener/\d{4}-\d\d-\d\d", "", branch)
    return suffixes[prefix] == (suffix if suffix in suffixes.values() else "")
