"""A cache of many small records in SQLite. A record that is damaged, locked or of other code is a cache miss."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import batched, chain

from memlint.storage.cache import compute_checksum

_LOCK_TIMEOUT_SECONDS = 2
_KEYS_PER_STATEMENT = 500
_SETUP = """
PRAGMA synchronous = OFF;
PRAGMA journal_mode = MEMORY;
PRAGMA cache_size = -1024;
CREATE TABLE IF NOT EXISTS records (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB);
"""


class RecordStore:
    """With no `path`, it stores nothing."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._process_id = 0

    def read_records(self, keys: Sequence[str]) -> list[bytes]:
        """Return the intact records among `keys`, in any order."""
        records: list[bytes] = []
        if not keys or not self._path:
            return records
        with self._suppress_failure():
            for batch in batched(map(os.fsencode, keys), _KEYS_PER_STATEMENT, strict=False):
                statement = f"SELECT key, checksum, value FROM records WHERE key IN ({','.join('?' * len(batch))})"
                rows, expected_keys = self._get_connection(self._path).execute(statement, batch), set(batch)
                records += (row[2] for row in rows if row[0] in expected_keys and _is_intact(*row))
        return records

    def write_records(self, records: Iterator[tuple[str, bytes]]) -> None:
        if not self._path or (first_record := next(records, None)) is None:
            return
        encoded = ((os.fsencode(key), value) for key, value in chain([first_record], records))
        rows = ((key, compute_checksum(key + value), value) for key, value in encoded)
        with self._suppress_failure(), self._get_connection(self._path) as connection:
            connection.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)

    def evict_records(self, retained_keys: Iterable[str], max_record_count: int) -> None:
        """Delete every record outside `retained_keys` if there are more than `max_record_count`."""
        if not self._path:
            return
        with self._suppress_failure(), self._get_connection(self._path) as connection:
            if connection.execute("SELECT count(*) FROM records").fetchone()[0] <= max_record_count:
                return
            retained_rows = {(os.fsencode(key),) for key in retained_keys}
            evicted_rows = set(connection.execute("SELECT key FROM records")) - retained_rows
            connection.executemany("DELETE FROM records WHERE key = ?", evicted_rows)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def __del__(self) -> None:
        self.close()

    def _get_connection(self, path: str) -> sqlite3.Connection:
        # A connection must not be used across a fork.
        if self._connection is None or self._process_id != os.getpid():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._connection = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False)
            self._process_id = os.getpid()
            self._connection.executescript(_SETUP)
        return self._connection

    @contextmanager
    def _suppress_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self.close()
            is_locked = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if self._path and not is_locked:
                with suppress(OSError):
                    os.unlink(self._path)


def _is_intact(key: bytes, checksum: object, value: object) -> bool:
    return isinstance(value, bytes) and checksum == compute_checksum(key + value)
