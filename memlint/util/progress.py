"""Shows a progress bar on a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator

_SHOW_AFTER_TIME = time.monotonic() + 1


def track_progress[T](steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield each of `steps`. A bar appears once the process has run for a second, and is erased at the end."""
    steps = iter(steps)
    if not (sys.stderr and sys.stderr.isatty()):
        yield from steps
        return
    for completed_count, step in enumerate(steps, 1):
        yield step
        if time.monotonic() > _SHOW_AFTER_TIME:
            from tqdm import tqdm  # slow to import, so its own `delay` would not do

            tqdm.monitor_interval = 0  # Its monitor thread would prevent `WorkerPool` from forking.
            yield from tqdm(steps, label, total, leave=False, initial=completed_count, bar_format="{l_bar}{bar:30}|")
