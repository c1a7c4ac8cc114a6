"""Lists the debriefs outside the repo. They are no part of the model, so they are never published or committed."""

import os

from memlint.config import Config


def get_external_directory(root: str, config: Config) -> str | None:
    """Return the absolute path of the `debriefs` setting, or None if it is not set."""
    return os.path.normpath(os.path.join(root, os.path.expanduser(config.debriefs))) if config.debriefs else None


def list_external_debriefs(root: str, config: Config) -> list[str]:
    """Return the absolute paths, sorted."""
    directory = get_external_directory(root, config)
    if not directory or not os.path.isdir(directory):
        return []
    with os.scandir(directory) as entries:
        return sorted(
            entry.path for entry in entries if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False)
        )
