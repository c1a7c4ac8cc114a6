"""Stores a large value as a small root file and immutable shards, so that a save writes only the new shards."""

import os
import time
from contextlib import suppress
from typing import Any, cast

from msgspec import DecodeError, Raw, msgpack

from memlint.storage.cache import Cache

MAX_INLINE_BYTES = 32_768  # A smaller shard is stored in the root file.
# A shard that was written or touched this recently may belong to a root file that another process is about to write.
GRACE_PERIOD_SECONDS = 10
_SHARD_INFIX = "-shard-"


class Shard[T]:
    """An immutable value. One that was loaded is decoded when it is first read, and only then needs its type."""

    __slots__ = ("_data", "_entries", "_value", "file_name")

    def __init__(self, value: T | None, data: bytes | memoryview | None = None, file_name: str = "") -> None:
        self._value, self._data, self.file_name = value, data, file_name
        self._entries: dict[str, Raw] | None = None

    def get_value(self, value_type: Any) -> T:
        if self._data is not None:
            self._value, self._data, self._entries = msgpack.decode(self._data, type=value_type), None, None
        return cast(T, self._value)

    def get_entry(self, key: str, entry_type: Any) -> Any:
        """Return the entry `key` of a dictionary value, or None. The other entries stay encoded."""
        if self._data is None:
            return cast(dict[str, Any], self._value).get(key)
        if self._entries is None:
            self._entries = msgpack.decode(self._data, type=dict[str, Raw])
        return msgpack.decode(self._entries[key], type=entry_type) if key in self._entries else None

    def encode_value(self) -> bytes | memoryview:
        return msgpack.encode(self._value) if self._data is None else self._data


def load_sharded[T](cache: Cache, name: str, value_type: type[T]) -> T | None:
    """Return the value that `save_sharded` stored as `name`, or None if any of its files is missing or corrupt."""

    def read_shard(_: object, reference: str | bytes) -> Shard[Any]:
        if isinstance(reference, bytes):
            return Shard(None, reference)
        if (data := cache.map_file(reference, key=reference)) is None:
            raise DecodeError(f"The shard {reference} is missing or corrupt.")
        return Shard(None, data, reference)

    return cache.load_value(name, value_type, decode_custom=read_shard)


def save_sharded(cache: Cache, name: str, value: object) -> None:
    """Store `value`, in which any part may be a `Shard`, and remove the files of the shards that are out of use."""
    used_names: set[str] = set()

    def write_shard(shard: Shard[Any]) -> str | bytes | memoryview:
        if not shard.file_name or not cache.touch_file(shard.file_name):
            if len(data := shard.encode_value()) <= MAX_INLINE_BYTES:
                return data
            shard.file_name = f"{name}{_SHARD_INFIX}{os.urandom(8).hex()}"
            cache.write_bytes(shard.file_name, data, key=shard.file_name)
        used_names.add(shard.file_name)
        return shard.file_name

    if root_path := cache.get_path(name):
        cache.save_value(name, value, encode_custom=write_shard)
        _remove_unused_shards(root_path, used_names)


def _remove_unused_shards(root_path: str, used_names: set[str]) -> None:
    directory, name = os.path.split(root_path)
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            is_unused = entry.name.startswith(name + _SHARD_INFIX) and entry.name not in used_names
            if is_unused and abs(time.time() - entry.stat().st_mtime) >= GRACE_PERIOD_SECONDS:
                os.unlink(entry.path)
