"""Locates the transcript archive, without the slow imports that reading it needs.

`platformdirs` is not used. Its import would slow the hooks, and on macOS it returns ~/Library/Application Support,
whereas existing archives are under ~/.local/share.
"""

import os

from memlint.storage.cache import compute_digest


def get_archive_directory(root: str) -> str:
    # A relative directory could lie inside the repo.
    candidates = (os.environ.get(name, "") for name in ("XDG_DATA_HOME", "LOCALAPPDATA"))
    data_directory = next(filter(os.path.isabs, candidates), os.path.expanduser("~/.local/share"))
    return os.path.join(data_directory, "memlint", f"{os.path.basename(root)}-{compute_digest(root)[:12]}")
