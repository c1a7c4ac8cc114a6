"""Times the recheck of one unsaved edit in a warm process. Usage: python -m benchmarks.overlay_recheck [NOTES]"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.cases import EDITED_NOTE
from benchmarks.content import TODAY
from benchmarks.errors import BenchmarkError
from benchmarks.generate import generate_repo
from memlint.engine.runner import run_rules
from memlint.git.project_root import find_project_root
from memlint.model.enums import Severity
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace

REPEAT_COUNT = 9


def measure_recheck(snapshot: Snapshot, format_line: Callable[[int], str], new_finding_count: int) -> float:
    """Return the median seconds to check `snapshot` with one more line in a note. Each run has a different line."""
    expected_count = len(run_rules(snapshot, Severity.WARNING)) + new_finding_count
    durations = []
    for index in range(REPEAT_COUNT):
        text = f"{snapshot.read_raw_text(EDITED_NOTE)}\n{format_line(index)}\n"
        start_time = time.perf_counter()
        findings = run_rules(snapshot.with_overlays({EDITED_NOTE: text}), Severity.WARNING)
        durations.append(time.perf_counter() - start_time)
        if len(findings) != expected_count:
            raise BenchmarkError(f"Expected {expected_count} findings; got {len(findings)}.")
    return statistics.median(durations)


def print_timings(root: Path) -> None:
    with Workspace(find_project_root(str(root)), TODAY) as workspace:
        snapshot = workspace.get_snapshot()
        names = sorted(path.name for path in (root / EDITED_NOTE).parent.glob("*.md"))
        edits: dict[str, tuple[Callable[[int], str], int]] = {
            "Prose": (lambda index: f"Run {index} was quick.", 0),
            "A link": (lambda index: f"See [this]({names[index]}).", 0),
            "A dead link": (lambda index: f"See [this](missing-{index}.md).", 1),
        }
        print("| Added to a note | Recheck |\n|---|--:|")
        for label, (format_line, new_finding_count) in edits.items():
            print(f"| {label} | {measure_recheck(snapshot, format_line, new_finding_count) * 1000:.0f} ms |")


def main(note_count: str = "20000") -> None:
    with tempfile.TemporaryDirectory() as directory:
        generate_repo(root := Path(directory, "repo"), int(note_count), 0)
        print_timings(root)


if __name__ == "__main__":
    main(*sys.argv[1:])
