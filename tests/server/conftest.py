import os
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.repos import PROJECT, TODAY, Repo


class Connection:
    """The SDK's client, for synchronous tests."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def list_tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def get_result(self, name, /, **arguments):
        return self.portal.call(self.client.call_tool, name, arguments)

    def call_tool(self, name, /, **arguments):
        result = self.get_result(name, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def get_error(self, name, /, **arguments):
        result = self.get_result(name, **arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text


@contextmanager
def connect_server(directory, *options, **client_options):
    parameters = StdioServerParameters(
        command=sys.executable,
        args=["-m", "memlint", "-C", str(directory), "--today", TODAY, "mcp", *options],
        env=os.environ | {"PYTHONPATH": str(PROJECT)},
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(parameters, **client_options)) as client,
    ):
        yield Connection(portal, client)


@pytest.fixture(scope="module")
def served_repo(tmp_path_factory, isolated_home):
    repo = Repo(tmp_path_factory.mktemp("served") / "repo").copy_example()
    (repo.path.parent / "outside.md").write_text("# Outside\n")
    (repo.path / "memory/link.md").symlink_to("../../outside.md")
    repo.commit_files({"src/main.py": "print(1)\n", "memory/db.md": "# Database\n\n- We use Postgres for billing.\n"})
    repo.run_git("tag", "initial")
    with connect_server(repo.path) as connection:
        yield repo, connection


@pytest.fixture
def repo(served_repo):
    """The served repository, reset by git while the server keeps running."""
    repo = served_repo[0]
    repo.run_git("reset", "--hard", "initial")
    repo.run_git("clean", "-fd")
    return repo


@pytest.fixture
def server(served_repo, repo):
    return served_repo[1]
