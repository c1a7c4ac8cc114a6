"""A hook's input, and the per-session state that hooks persist between calls."""

import json
import os
import time
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Any

from memlint.git.project_root import ProjectRoot
from memlint.storage.atomic import acquire_write_lock, get_state_directory, write_atomically
from memlint.storage.cache import compute_digest

_STATE_TTL_SECONDS = 14 * 86_400

HookResponse = str | dict[str, Any] | None


class Session:
    def __init__(self, project_root: ProjectRoot, payload: dict[str, Any], today: date | None) -> None:
        self.project_root, self.payload, self.today = project_root, payload, today
        self.id = str(payload.get("session_id") or "")

    @cached_property
    def _state_path(self) -> str:
        file_name = compute_digest(self.project_root.root, self.id)[:24]
        return os.path.join(get_state_directory(self.project_root), "sessions", file_name)

    @cached_property
    def state(self) -> dict[str, Any]:
        with suppress(OSError, ValueError), open(self._state_path, encoding="utf-8") as file:
            if isinstance(stored := json.load(file), dict):
                return stored
        return {}

    def update_state(self, **values: Any) -> None:
        self.state.update(values)
        with acquire_write_lock(self.project_root):  # The hooks of parallel edits run at once.
            write_atomically(self._state_path, json.dumps(self.state).encode(), durable=False)

    def delete_expired_sessions(self) -> None:
        with suppress(OSError):
            for entry in os.scandir(os.path.dirname(self._state_path)):
                if entry.stat().st_mtime < time.time() - _STATE_TTL_SECONDS:
                    os.unlink(entry.path)

    def compute_fingerprints(self, paths: list[str]) -> dict[str, str]:
        """Return the size and mtime of each of `paths`, to tell the session's changes from earlier ones."""
        fingerprints = dict.fromkeys(paths, "gone")
        for path in paths:
            with suppress(OSError):
                stat = os.lstat(os.path.join(self.project_root.root, path))
                fingerprints[path] = f"{stat.st_size} {stat.st_mtime_ns}"
        return fingerprints
