"""A task and a process pool that fork, so that workers inherit their input and need not be sent it.

`multiprocessing` is slow to import. `ProcessPoolExecutor` also sends a message for each batch, and runs threads in this
process, which compete with the batches that this process takes.
"""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import BinaryIO

_MAX_PROCESSES = 4  # each process costs memory
_LENGTH_SIZE = 8
BATCH_COUNT = 128


def get_process_count(requested_count: int) -> int:
    """Return how many processes to use. Forking is safe only on Linux, with no other thread; spawning is too slow."""
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return max(min(os.process_cpu_count() or 1, requested_count, _MAX_PROCESSES), 1) if can_fork else 1


def can_fork_task() -> bool:
    # A program that embeds memlint may have threads that the `threading` module does not know.
    with suppress(OSError):
        return get_process_count(2) > 1 and len(os.listdir("/proc/self/task")) == 1
    return False


class ForkedTask:
    """Calls `function` in a forked process. If that fails, the caller must do the work itself, and report any error."""

    def __init__(self, function: Callable[[], bytes | None]) -> None:
        reader, writer = os.pipe()
        self._pipe, self._process_id = open(reader, "rb"), None  # noqa: SIM115 - closed by `close`
        with open(writer, "wb") as result_pipe, suppress(OSError):  # The system may refuse another process.
            self._process_id = os.fork()
            if self._process_id == 0:
                try:
                    self._run_function(function, result_pipe)
                finally:
                    os._exit(0)

    def _run_function(self, function: Callable[[], bytes | None], result_pipe: BinaryIO) -> None:
        self._pipe.close()
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are deleted
        gc.freeze()  # A collection would write to every inherited object, and so copy them all.
        result = function() or b""
        with result_pipe:
            result_pipe.writelines([len(result).to_bytes(_LENGTH_SIZE), result])

    def wait_for_result(self) -> bytes:
        """Return the result once, or b"" if the task failed. A process that was forked later may wait as well."""
        length, result = int.from_bytes(self._pipe.read(_LENGTH_SIZE)), self._pipe.read()
        return result if len(result) == length else b""

    def close(self) -> None:
        """Stop the process if it still runs."""
        self._pipe.close()
        process_id, self._process_id = self._process_id, None
        with suppress(ChildProcessError, ProcessLookupError):  # The caller may ignore SIGCHLD.
            if process_id and os.waitpid(process_id, os.WNOHANG) == (0, 0):
                os.kill(process_id, signal.SIGTERM)
                os.waitpid(process_id, 0)


class IndexQueue:
    """Gives each index below `count`, at most 256, to whichever process asks for it first."""

    def __init__(self, count: int) -> None:
        reader, writer = os.pipe()
        self._pipe = open(reader, "rb", buffering=0)  # noqa: SIM115 - closed by `close`
        with open(writer, "wb") as pipe:
            pipe.write(bytes(range(count)))

    def __iter__(self) -> Iterator[int]:
        while index_byte := self._pipe.read(1):
            yield index_byte[0]

    def close(self) -> None:
        self._pipe.close()


class WorkerPool[T]:
    """Calls `process_batch` with each index below `BATCH_COUNT`.

    Workers start at once, and this process joins them in `iter_results`. Only return values reach this process.
    `encode` and `decode` serialize a worker's results where pickling them is slow.
    """

    def __init__(
        self,
        process_batch: Callable[[int], T],
        requested_count: int,
        encode: Callable[[dict[int, T]], bytes] | None = None,
        decode: Callable[[bytes], dict[int, T]] | None = None,
    ) -> None:
        if encode is None or decode is None:
            import pickle

            encode, decode = pickle.dumps, pickle.loads
        self._process_batch, self._decode, self._resources = process_batch, decode, ExitStack()
        self._queue = self._resources.enter_context(closing(IndexQueue(BATCH_COUNT)))
        self._workers = [
            self._resources.enter_context(closing(ForkedTask(lambda: encode(dict(self._process_queued_batches())))))
            for _ in range(get_process_count(requested_count) - 1)
        ]

    def _process_queued_batches(self) -> Iterator[tuple[int, T]]:
        return ((batch_index, self._process_batch(batch_index)) for batch_index in self._queue)

    def _receive_batches(self, worker: ForkedTask) -> dict[int, T]:
        with closing(worker):
            encoded_results = worker.wait_for_result()
        return self._decode(encoded_results) if encoded_results else {}

    def iter_results(self) -> Iterator[tuple[int, T]]:
        """Yield each batch index with its result, in no particular order."""
        pending_indexes = set(range(BATCH_COUNT))
        with self._resources:
            for batch_index, result in self._process_queued_batches():
                pending_indexes.remove(batch_index)
                yield batch_index, result
            for results in map(self._receive_batches, self._workers):
                pending_indexes -= results.keys()
                yield from results.items()
        yield from ((batch_index, self._process_batch(batch_index)) for batch_index in pending_indexes)
