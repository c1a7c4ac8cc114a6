"""Reads blobs through the smudge filters, such as git-crypt and LFS, that turn them into the text on disk."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from memlint.constants.limits import MAX_FILE_BYTES
from memlint.git.client import Git
from memlint.util.errors import UnreadableError

_FILTERED_PREFIXES = (b"\0GITCRYPT\0", b"version https://git-lfs.github.com/spec/v1\noid ")


class MissingFilterError(UnreadableError):
    """A blob is stored through a filter that this clone cannot reverse."""

    def __init__(
        self,
        problem: str = "is stored through git-crypt or LFS, and this clone cannot decode it",
        help_text: str = "Run git-crypt unlock, or git lfs install and git lfs pull.",
    ) -> None:
        super().__init__(problem, help_text)


def is_filtered_content(content: bytes) -> bool:
    """Return whether `content` is git-crypt ciphertext or an LFS pointer, as in a clone without the key or filter."""
    return content.startswith(_FILTERED_PREFIXES)


@lru_cache(maxsize=4)
def start_driver_listing(git: Git) -> Callable[[], frozenset[str]]:
    """Start git, once for each client. The returned function gives the names of the filters that can smudge."""
    get_keys = git.start_command("config", "--name-only", "--get-regexp", r"^filter\..*\.(smudge|process)$", allow=(1,))
    return cache(lambda: frozenset(key.removeprefix("filter.").rpartition(".")[0] for key in get_keys().splitlines()))


def get_filter_attributes(git: Git, paths: Sequence[str]) -> dict[str, str]:
    """Return the `filter` attribute of each of `paths`, which is "unspecified" if it has none."""
    fields = git.run_command(
        "check-attr", "-z", "--stdin", "filter", stdin="".join(f"{path}\0" for path in paths)
    ).split("\0")
    return dict(zip(fields[::3], fields[2::3], strict=False))


@lru_cache(maxsize=256)
def _find_filtered_paths(git: Git, paths: tuple[str, ...]) -> frozenset[str]:
    drivers = start_driver_listing(git)()
    if not drivers:
        return frozenset()
    return frozenset(path for path, driver in get_filter_attributes(git, paths).items() if driver in drivers)


def _smudge_blob(git: Git, path: str, blob_id: str) -> bytes:
    # One process per blob: with --batch, git reports the size before filtering, so the stream cannot be split.
    output = git.run_command("cat-file", "--filters", f"--path={git.prefix}{path}", blob_id, allow=(128,))
    return output.encode("utf-8", "surrogateescape")[: MAX_FILE_BYTES + 1]


def read_blobs(git: Git, paths: Sequence[str], blob_ids: Sequence[str]) -> Iterator[bytes | None]:
    """Yield each blob as it would be checked out at its path, or None if the clone lacks it."""
    filtered_paths = _find_filtered_paths(git, tuple(dict.fromkeys(paths))) if paths else frozenset()
    for path, blob_id, content in zip(paths, blob_ids, git.read_blobs(blob_ids), strict=True):
        if content and path in filtered_paths:
            # A filter fails on a blob that was committed before the filter was set up, which is plain text already.
            yield _smudge_blob(git, path, blob_id) or content
        else:
            yield content
