"""Parses many files, in worker processes where that is faster."""

from collections.abc import Iterator

from memlint.model.records import Document, FileClassification
from memlint.parsing.capture_chunks import is_chunked, parse_with_chunk_cache
from memlint.parsing.document import parse_document
from memlint.storage.cache import Cache
from memlint.util.errors import UnreadableError

Job = tuple[str, FileClassification, bytes | UnreadableError]

_MIN_BYTES_PER_WORKER = 150_000


def parse_documents(jobs: list[Job], cache: Cache | None = None) -> Iterator[Document]:
    """Yield the document of each job, in any order. `cache` holds the chunks of long capture logs."""
    remaining_jobs = []
    for path, classification, data in jobs:
        if cache and is_chunked(classification, data):
            yield parse_with_chunk_cache(path, classification, data, cache)
        else:
            remaining_jobs.append((path, classification, data))
    yield from _parse_in_parallel(remaining_jobs)


def _parse_in_parallel(jobs: list[Job]) -> Iterator[Document]:
    total_bytes = sum(len(data) for _, _, data in jobs if isinstance(data, bytes))
    worker_count = min(total_bytes // _MIN_BYTES_PER_WORKER, len(jobs))
    if worker_count < 2:
        return (parse_document(*job) for job in jobs)
    from msgspec import msgpack

    import memlint.parsing.yaml_reader  # noqa: F401 - loaded once here, and not in each process
    from memlint.util.parallel import BATCH_COUNT, WorkerPool

    pool = WorkerPool(
        lambda batch_index: [parse_document(*job) for job in jobs[batch_index::BATCH_COUNT]],
        worker_count,
        msgpack.encode,
        msgpack.Decoder(dict[int, list[Document]]).decode,
    )
    return (document for _, documents in pool.iter_results() for document in documents)
