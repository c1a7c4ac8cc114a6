"""Holds rendered pages compressed, since their text is most of a large build's memory."""

import pickle
import zlib
from collections.abc import Iterator
from typing import Any

from site_plugin.chart.page_renderer import RenderedPage


def compress_value(value: object) -> bytes:
    return zlib.compress(pickle.dumps(value), 1)


def decompress_value(data: bytes) -> Any:
    return pickle.loads(zlib.decompress(data))


def get_partition[T](items: list[T], index: int, partition_count: int) -> list[T]:
    return items[len(items) * index // partition_count : len(items) * (index + 1) // partition_count]


class PageStore:
    """Pages in the order in which they were added."""

    def __init__(self, pages: list[RenderedPage]) -> None:
        self._batches, self._page_count = [compress_value(pages)], len(pages)

    def append_pages(self, other: PageStore) -> None:
        self._batches += other._batches
        self._page_count += len(other)

    def __len__(self) -> int:
        return self._page_count

    def __iter__(self) -> Iterator[RenderedPage]:
        return self.iter_partition(0, 1)

    def iter_partition(self, index: int, partition_count: int) -> Iterator[RenderedPage]:
        """Yield partition `index` of `partition_count` consecutive ones, and decompress no other."""
        for batch in get_partition(self._batches, index, partition_count):
            yield from decompress_value(batch)
