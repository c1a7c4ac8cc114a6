"""A first check that forks gives the findings, and leaves the cache, of one that does not."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.repos import TODAY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memlint forks only on Linux")

# A process of its own, since pytest's may have threads. It prints the queries that the main process computes.
DRIVER = """
import os, sys
from memlint.cli.main import main
from memlint.engine import runner
from memlint.workspace.queries import Query

mode, main_process_id, compute_items = sys.argv[1], os.getpid(), Query.compute_items
runner.MIN_PARALLEL_FILE_COUNT = 0
os.process_cpu_count = lambda: 1 if mode == "serial" else 2
worker_signal, worker_signal_writer = os.pipe()
has_waited = mode not in ("parallel", "crash")

def record_query(query, *arguments):
    global has_waited
    if os.getpid() == main_process_id:
        print(query.name, file=sys.stderr)
        has_waited = has_waited or os.read(worker_signal, 1)
    elif query.name == "rule/link-dead":
        os.write(worker_signal_writer, b"1")
        if mode == "crash":
            os._exit(1)
    return compute_items(query, *arguments)

def refuse_fork():
    raise BlockingIOError

Query.compute_items = record_query
if mode == "refused":
    os.fork = refuse_fork
sys.exit(main(sys.argv[2:]))
"""


def run_check(repo, mode):
    command = [sys.executable, "-c", DRIVER, mode, "check", "--format", "json", "--today", str(TODAY)]
    process = subprocess.run(command, cwd=repo.path, env=os.environ, capture_output=True, text=True, timeout=120)
    assert process.returncode in (0, 1), process.stderr
    return json.loads(process.stdout), set(process.stderr.split())


@pytest.fixture
def drifted_repo(repo):
    repo.copy_example("rotten")
    note = "# Code\n\nCall `load_cart` in `src/cart.py`.\n\nThe entry point is `src/old.py`.\n\nSee [[missing]].\n"
    repo.commit_files({"memory/code.md": note, "src/cart.py": "def load_cart():\n    pass\n", "src/old.py": "x = 1\n"})
    repo.commit_files({"src/cart.py": "def read_cart():\n    pass\n", "src/old.py": None})
    return repo


@pytest.mark.parametrize("mode", ["parallel", "crash", "refused"])
@pytest.mark.parametrize("clone_options", [(), ("--depth=1",)])
def test_first_check_gives_same_report(drifted_repo, tmp_path, mode, clone_options):
    expected, _ = run_check(drifted_repo.create_clone(tmp_path / "serial", *clone_options), "serial")
    report, computed_queries = run_check(drifted_repo.create_clone(tmp_path / "forked", *clone_options), mode)
    assert report == expected
    assert ("rule/link-dead" in computed_queries) == (mode != "parallel")
    if not clone_options:
        assert {"symbol-missing", "path-moved", "link-dead"} <= {finding["rule"] for finding in report["findings"]}


def test_results_of_worker_are_cached_with_their_dependencies(drifted_repo, tmp_path):
    results = []
    for mode in ("serial", "parallel"):
        clone = drifted_repo.create_clone(tmp_path / mode)
        run_check(clone, mode)
        unchanged_result = run_check(clone, "serial")
        clone.write_files({"memory/missing.md": "# Missing\n"})
        results.append((unchanged_result, run_check(clone, "serial")[0]))
    assert results[0] == results[1]
    assert results[1][0][0] != results[1][1]
