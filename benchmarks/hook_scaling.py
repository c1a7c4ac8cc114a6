"""Times the hooks at 20,000 notes beside themselves at 200. Usage: python -m benchmarks.hook_scaling"""

import tempfile
from pathlib import Path

from benchmarks.corpus import generate_corpus
from benchmarks.hook_cases import HOOK_CASES
from benchmarks.measure import measure_alternately

CASE_NAMES = ("session-start", "post-edit")
NOTE_COUNTS = (200, 20_000)
REPEAT_COUNT = 5
TIMEOUT_SECONDS = 120


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        corpora = [generate_corpus(Path(directory, str(count)), count, 0) for count in NOTE_COUNTS]
        print(f"| Case | {' | '.join(corpus.label for corpus in corpora)} | Ratio |\n|---|--:|--:|--:|")
        for case in [case for case in HOOK_CASES if case.name in CASE_NAMES]:
            small, large = measure_alternately(
                [(case.subject, corpus) for corpus in corpora], REPEAT_COUNT, TIMEOUT_SECONDS
            )
            ratio = large.seconds / small.seconds
            print(f"| {case.name} | {small.seconds:.2f} s | {large.seconds:.2f} s | {ratio:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
