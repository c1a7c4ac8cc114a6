"""Caches results between runs, in the git directory. A missing or corrupt file is a cache miss."""

import os
import zlib
from collections.abc import Buffer, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, cast

from memlint.git.client import Git
from memlint.storage.atomic import write_atomically
from memlint.util.resources import get_code_fingerprint

_HEADER_SIZE = 18
_INSTALLATION_PATH = os.path.abspath(__file__)
_MAX_INSTALLATIONS = 3
_BACKGROUND_WRITES: dict[str | None, Callable[[], object]] = {}  # by path, a function that waits for the file


@cache
def _get_checksum_seed() -> int:
    return zlib.crc32(get_code_fingerprint().encode())


def compute_checksum(data: Buffer) -> int:
    """Return a checksum of `data` and of this copy of memlint."""
    return zlib.crc32(data, _get_checksum_seed())


def _build_header(key: str, body: Buffer) -> bytes:
    """Return the line that validates `body`, its `key` and the code that wrote it."""
    return b"%08x %08x\n" % (compute_checksum(body), zlib.crc32(key.encode(errors="surrogatepass")))


def _get_directory_name(prefix: str) -> str:
    """pre-commit and an agent's hooks may run different installations, which must not invalidate each other."""
    return f"cache-{zlib.crc32(os.fsencode(prefix)):x}-{zlib.crc32(os.fsencode(_INSTALLATION_PATH)):x}"


def _remove_unused_directories(directory: str) -> None:
    """Remove the least recently written caches of the same memory, which uninstalled copies leave behind."""
    parent_directory, name = os.path.split(directory)
    memory_prefix = name.rpartition("-")[0]
    siblings = [entry for entry in os.scandir(parent_directory) if f"{entry.name}-".startswith(f"{memory_prefix}-")]
    for entry in sorted(siblings, key=lambda entry: entry.stat().st_mtime_ns)[:-_MAX_INSTALLATIONS]:
        import shutil

        # Emptying it in place would make it the newest to a concurrent process, which would then remove another.
        removed_path = os.path.join(parent_directory, f"removed-{entry.name}")
        os.rename(entry.path, removed_path)
        shutil.rmtree(removed_path, ignore_errors=True)


def list_cache_directories(git: Git) -> list[str]:
    """Return the cache directories of this memory, from every installation."""
    import glob

    memory_prefix = _get_directory_name(git.prefix).rpartition("-")[0]
    return glob.glob(os.path.join(glob.escape(git.repository.git_dir), "memlint", f"{memory_prefix}-*"))


class Cache:
    """Named files, each valid only for the `key` that it was written with. With no `git`, it stores nothing."""

    def __init__(self, git: Git | None) -> None:
        self._directory = git and os.path.join(git.repository.git_dir, "memlint", _get_directory_name(git.prefix))

    def read_bytes(self, name: str, key: str = "") -> bytes | None:
        if wait_for_write := _BACKGROUND_WRITES.get(self.get_path(name)):
            wait_for_write()
        if self._directory:
            with suppress(OSError), open(os.path.join(self._directory, name), "rb", buffering=0) as file:
                header = file.read(_HEADER_SIZE)
                body = file.read()
                return body if header == _build_header(key, body) else None
        return None

    def map_file(self, name: str, key: str = "") -> memoryview | None:
        """Return what `read_bytes` would, without copying it. Only for a file that is never written again."""
        from mmap import ACCESS_READ, mmap

        if path := self.get_path(name):
            with suppress(OSError, ValueError), open(path, "rb", buffering=0) as file:
                content = memoryview(mmap(file.fileno(), 0, access=ACCESS_READ))
                body = content[_HEADER_SIZE:]
                return body if content[:_HEADER_SIZE] == _build_header(key, body) else None
        return None

    def write_bytes(self, name: str, body: Buffer, key: str = "") -> None:
        self._write_file(name, _build_header(key, body) + body)

    def _write_file(self, name: str, content: Buffer) -> None:
        if path := self.get_path(name):
            with suppress(OSError):
                is_new_file = not os.path.exists(path)
                write_atomically(path, cast(bytes, content), durable=False)
                if is_new_file:
                    _remove_unused_directories(os.path.dirname(path))

    @contextmanager
    def write_in_background(self, name: str, write_file: Callable[[], None]) -> Iterator[None]:
        """Call `write_file` in a forked process, which ends with this context. A read of `name` waits for it."""
        from memlint.util.parallel import ForkedTask

        _get_checksum_seed()  # computed once, and not in each process
        with closing(ForkedTask(write_file)) as task:
            _BACKGROUND_WRITES[self.get_path(name)] = task.wait_for_result
            try:
                yield
            finally:
                del _BACKGROUND_WRITES[self.get_path(name)]

    def get_path(self, name: str) -> str | None:
        return os.path.join(self._directory, name) if self._directory else None

    def has_directory(self) -> bool:
        return bool(self._directory and os.path.isdir(self._directory))

    def touch_file(self, name: str) -> bool:
        """Set the file's modification time to now, and return whether that succeeded."""
        if path := self.get_path(name):
            with suppress(OSError):
                os.utime(path)
                return True
        return False

    def load_value[T](
        self, name: str, value_type: type[T], key: str = "", decode_custom: Callable[[Any, Any], Any] | None = None
    ) -> T | None:
        body = self.read_bytes(name, key)
        if body is None:
            return None
        import msgspec

        try:
            return msgspec.msgpack.decode(body, type=value_type, dec_hook=decode_custom)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return None

    def save_value(
        self, name: str, value: Any, key: str = "", encode_custom: Callable[[Any], Any] | None = None
    ) -> None:
        if self._directory:
            import msgspec

            # A file name that is not UTF-8 cannot be stored.
            with suppress(UnicodeError, OverflowError):
                # The header is filled in afterwards, which saves a copy of a value that may take megabytes.
                content = bytearray(_HEADER_SIZE)
                msgspec.msgpack.Encoder(enc_hook=encode_custom).encode_into(value, content, _HEADER_SIZE)
                content[:_HEADER_SIZE] = _build_header(key, memoryview(content)[_HEADER_SIZE:])
                self._write_file(name, content)


def compute_fast_digest(text: str) -> str:
    """Return 64 bits that tell whether `text` has changed. Importing hashlib would slow each commit check."""
    data = text.encode(errors="surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def compute_digest(*parts: str) -> str:
    import hashlib

    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()
