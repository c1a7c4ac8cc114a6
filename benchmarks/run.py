"""Times memlint beside its peers. Example: make bench ARGS="--sizes 2000 --cases cold-check" """

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import table
from benchmarks.cases import CASES as CHECK_CASES
from benchmarks.cases import Case
from benchmarks.corpus import Corpus, clone_corpus, generate_corpus
from benchmarks.errors import BenchmarkError
from benchmarks.hook_cases import HOOK_CASES
from benchmarks.measure import measure_case
from benchmarks.report_cases import REPORT_CASES
from benchmarks.site_cases import SITE_CASES
from benchmarks.tools import WORKSPACE

CASES = (*CHECK_CASES, *SITE_CASES, *HOOK_CASES, *REPORT_CASES)


def main() -> None:
    options = _parse_options()
    try:
        _run_cases(options)
    except (BenchmarkError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


def _run_cases(options: argparse.Namespace) -> None:
    # Install first, so that a missing tool shows before any long run, and not inside the table.
    for case in options.cases:
        case.subject.tool.get_executable()
        case.peer.tool.get_executable()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{machine}. Median of {options.repeats}.\n\n{table.HEADER}", flush=True)
    WORKSPACE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="repos-", dir=WORKSPACE) as directory:
        for case, corpus in _iter_cases_with_corpora(options, Path(directory)):
            print(
                table.format_row(case, corpus, *measure_case(case, corpus, options.repeats, options.limit)), flush=True
            )


def _iter_cases_with_corpora(options: argparse.Namespace, directory: Path) -> Iterator[tuple[Case, Corpus]]:
    for notes in sorted(set(options.sizes)):
        corpora: dict[int, Corpus] = {}
        for case in [case for case in options.cases if case.repos == "generated"]:
            commits = max(options.commits, case.commits)
            if commits not in corpora:
                corpora[commits] = generate_corpus(directory / f"notes-{notes}-{commits}", notes, commits)
            yield case, corpora[commits]
    if cases := [case for case in options.cases if case.repos == "real"]:
        corpus = clone_corpus(directory / "real", options.repo, options.glob)
        yield from ((case, corpus) for case in cases)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    add = parser.add_argument
    add("--cases", nargs="+", choices=[case.name for case in CASES], help="default: all that can run")
    add(
        "--sizes",
        nargs="+",
        type=_parse_positive_integer,
        default=[200, 2_000, 20_000],
        help="notes (default: %(default)s)",
    )
    add(
        "--commits",
        type=_parse_positive_integer,
        default=0,
        help="capture commits in each generated repo (default: none)",
    )
    add("--repo", type=Path, help="a real git repo; a clone of it is measured")
    add("--glob", default="**/*.md", help="the memory files of --repo (default: %(default)s)")
    add("--repeats", type=_parse_positive_integer, default=3, help="timed runs of each command (default: %(default)s)")
    add(
        "--limit",
        type=_parse_positive_integer,
        default=120,
        help="seconds before a run is stopped (default: %(default)s)",
    )
    options = parser.parse_args()
    possible = [case.name for case in CASES if options.repo or case.repos == "generated"]
    names = options.cases or possible
    if impossible := [name for name in names if name not in possible]:
        parser.error(f"{impossible[0]} needs --repo PATH")
    options.cases = [case for case in CASES if case.name in names]
    return options


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


if __name__ == "__main__":
    main()
