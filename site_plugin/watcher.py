"""Detects changes to a repository while its chart is served.

MkDocs's own watcher is either recursive, which polls all of node_modules, or blind to new directories.
"""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from memlint.api.loading import open_project_root
from memlint.git.project_root import ProjectRoot
from memlint.git.tree import read_work_tree
from memlint.util.errors import MemlintError

_POLL_INTERVAL_SECONDS = 1.0


def get_file_states(project_root: ProjectRoot) -> dict[str, tuple[int, int]]:
    """Return the change time and size of each file under `project_root` that git does not ignore."""
    tree = read_work_tree(project_root.root, project_root.git)
    states = {}
    for path in tree.files:
        with suppress(OSError):
            status = os.lstat(os.path.join(tree.root, path))
            states[path] = max(status.st_mtime_ns, status.st_ctime_ns), status.st_size
    return states


def _read_file_states(root: str) -> dict[str, tuple[int, int]]:
    with open_project_root(root) as project_root:
        return get_file_states(project_root)


class RepositoryWatcher:
    """Writes a file in `trigger_directory`, for MkDocs to watch, after each change under `root`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._file_states = _read_file_states(root)
        self._temporary_directory = TemporaryDirectory()
        self.trigger_directory = self._temporary_directory.name
        self._stop_requested = Event()
        self._thread = Thread(target=self._poll_repository, daemon=True)

    def start_polling(self) -> None:
        self._thread.start()

    def stop_polling(self) -> None:
        self._stop_requested.set()
        if self._thread.is_alive():
            self._thread.join()
        self._temporary_directory.cleanup()

    def _poll_repository(self) -> None:
        while not self._stop_requested.wait(_POLL_INTERVAL_SECONDS):
            try:
                file_states = _read_file_states(self._root)
            except MemlintError, OSError:
                file_states = {}  # The rebuild reports the error.
            if file_states != self._file_states:
                self._file_states = file_states
                Path(self.trigger_directory, "changed").touch()
