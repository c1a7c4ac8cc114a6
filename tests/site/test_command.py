"""The ways to build and serve a chart, and when they refuse."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.charts import ORDERS, Chart
from tests.support.repos import PROJECT, Repo

MKDOCS = "site_name: Mine\nplugins: [memlint]\n"


def run_mkdocs(directory, *arguments, builder="mkdocs"):
    command = [sys.executable, "-m", builder, "build", *map(str, arguments)]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


@pytest.mark.parametrize("builder", ["mkdocs", "properdocs"])
def test_root_mkdocs_yml_builds_the_example_even_in_ci(tmp_path, monkeypatch, builder):
    monkeypatch.setenv("CI", "true")
    result = run_mkdocs(PROJECT, "--strict", "--site-dir", tmp_path / "site", builder=builder)
    assert result.returncode == 0, result.stderr
    assert "Run a restore drill" in (tmp_path / "site/index.html").read_text(encoding="utf-8")


def test_mkdocs_publishes_nothing_from_docs_dir(repo):
    repo.commit_files(ORDERS | {"mkdocs.yml": MKDOCS, "docs/prod.env": "A=1", "docs/id_rsa": "key"})
    assert run_mkdocs(repo.path).returncode == 0
    names = {path.name for path in (repo.path / "site").rglob("*")}
    assert "CLAUDE.md.html" in names and names.isdisjoint({"prod.env", "id_rsa"})


def test_gh_deploy_needs_the_chart_locked_or_public_outside_ci_too(repo):
    repo.commit_files(ORDERS | {"mkdocs.yml": MKDOCS, "docs/.keep": ""})
    result = subprocess.run(
        [sys.executable, "-m", "mkdocs", "gh-deploy"], cwd=repo.path, capture_output=True, text=True
    )
    assert (result.returncode, "lock: true" in result.stderr, (repo.path / "site").exists()) == (1, True, False)


def test_ci_needs_the_chart_declared_public(repo, tmp_path, monkeypatch):
    repo.commit_files(ORDERS | {"mkdocs.yml": MKDOCS, "docs/.keep": ""})
    monkeypatch.setenv("CI", "true")
    run, result = repo.run_memlint("site", "build", "--out", tmp_path / "refused"), run_mkdocs(repo.path)
    assert (run.code, run.err.count("\n"), result.returncode) == (2, 1, 1)
    assert "public = true" in run.err and "public = true" in result.stderr
    assert not (tmp_path / "refused").exists() and not (repo.path / "site").exists()
    assert "Orders" in Chart(repo.write_files({"memlint.toml": "[site]\npublic = true\n"})).read_page("index.html").text


@pytest.mark.parametrize("output_directory", [".", "mine", "mine/keep.txt"])
def test_build_refuses_unmarked_output_directory(repo, output_directory):
    run = repo.commit_files(ORDERS | {"mine/keep.txt": "kept"}).run_memlint("site", "build", "--out", output_directory)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert "Specify a new or empty" in run.err
    assert repo.run_git("status", "--porcelain").stdout == ""


def test_rebuild_drops_a_note_that_became_private(repo):
    assert "walrus" in Chart(repo.commit_files(ORDERS | {"memory/walrus.md": "# Walrus\n"})).read_all_text()
    chart = Chart(repo.write_files({"memory/walrus.md": "---\nprivate: true\n---\n# Walrus\n"}))
    assert "walrus" not in chart.read_all_text()
    assert "withheld 1 " in chart.run.out


def test_failed_build_leaves_the_last_chart(repo):
    chart = Chart(repo.commit_files(ORDERS))
    run = repo.write_files({"memlint.toml": "[site]\npublik = true\n"}).run_memlint(
        "site", "build", "--out", chart.path
    )
    assert run.code == 2 and "public" in run.err
    assert "Orders" in chart.read_page("index.html").text


def test_build_fails_without_memory_files(repo, tmp_path):
    run = repo.commit_files({"main.py": ""}).run_memlint("site", "build", "--out", tmp_path / "out")
    assert run.code == 2 and "No memory was found" in run.err


@pytest.mark.parametrize("git", [True, False])
def test_build_works_without_commits_or_git(tmp_path, git):
    assert "Orders" in Chart(Repo(tmp_path / "plain", git).write_files(ORDERS)).read_page("files/CLAUDE.md.html").text


def test_missing_extra_is_one_line_that_installs_from_a_url(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "nh3", None)
    run = repo.commit_files(ORDERS).run_memlint("site", "build", "--out", "out")
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert run.err.count('"mkdocs-memlint[site] @ git+URL"') == 2


@contextmanager
def start_server(repo, ports):
    """Yield a running server's port and first output line. The server binds the port itself, since probing races."""
    for port in ports:
        command = [sys.executable, "-m", "memlint", "site", "serve", "--port", str(port), "-C", repo.path]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                if f"Port {port} is in use" not in (first_line := server.stderr.readline()):
                    yield port, first_line
                    return
            finally:
                server.terminate()
    pytest.fail(f"memlint found each of the ports {ports} in use.")


def test_serve_listens_on_loopback(repo):
    # These ports are below the range that the system hands to the other tests' servers and connections.
    with start_server(repo.commit_files(ORDERS), range(24100, 24110)) as (port, first_line):
        assert f"Serving on http://127.0.0.1:{port}/" in first_line
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/") as response:
            assert b"What needs you" in response.read()


def wait_for_status(url, expected_status, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        try:
            response = build_opener(ProxyHandler({})).open(url)
        except HTTPError as error:
            response = error
        with response:
            if response.status == expected_status:
                return
        time.sleep(0.2)
    pytest.fail(f"{url} did not return status {expected_status} within {timeout_seconds} seconds.")


def test_serve_publishes_and_withdraws_note_in_new_directory(repo):
    with start_server(repo.commit_files(ORDERS | {"memory/a.md": "# A\n"}), range(24110, 24120)) as (port, _):
        url = f"http://127.0.0.1:{port}/files/memory/new/nested/walrus.md.html"
        repo.write_files({"memory/new/nested/walrus.md": "# Walrus\n"})
        wait_for_status(url, 200)
        repo.write_files({"memory/new/nested/walrus.md": "---\nprivate: true\n---\n# Walrus\n"})
        wait_for_status(url, 404)


def test_serve_reports_port_in_use(repo):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        run = repo.commit_files(ORDERS).run_memlint("site", "serve", "--port", occupied_socket.getsockname()[1])
    assert run.code == 2 and "is in use. Choose another with --port." in run.err
