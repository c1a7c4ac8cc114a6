"""A built wheel and a git URL, each installed into a clean environment outside the checkout."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from mcp import Client, StdioServerParameters

from memlint.scaffold.install_source import parse_source
from tests.support.models import create_model
from tests.support.repos import create_source_repo


def run_pip(python, *arguments):
    # pip finds its index and its cache under the real home.
    environment = os.environ | {"HOME": os.environ["REAL_HOME"]}
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *arguments, "-q"], check=True, env=environment)


class Installation(NamedTuple):
    directory: Path
    url: str

    @property
    def executable(self):
        return self.directory / ("Scripts" if os.name == "nt" else "bin") / "memlint"

    def run_command(self, repo, line):
        result = subprocess.run([self.executable, *line.split()], cwd=repo.path, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    def install_extra(self, repo, extra, line):
        """Assert that the command `line` says how to add `extra`, and add it."""
        code, output = self.run_command(repo, line)
        assert (code, f'pip install "mkdocs-memlint[{extra}] @ ' in output) == (2, True), output
        run_pip(self.directory, "install", "--no-compile", f"mkdocs-memlint[{extra}] @ {self.url}")


@pytest.fixture(scope="module", params=["wheel", "git"])
def base_installation(tmp_path_factory, request):
    directory = tmp_path_factory.mktemp(request.param)
    source, environment = create_source_repo(directory / "source"), directory / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    url = parse_source(f"{source.as_uri()}@v0")
    if request.param == "wheel":
        run_pip(environment, "wheel", "--no-deps", "--wheel-dir", directory, source)
        url = next(directory.glob("*.whl")).as_uri()
    run_pip(environment, "install", "--no-compile", url)
    shutil.copytree(environment, directory / "backup", symlinks=True)
    return Installation(environment, url)


@pytest.fixture
def installation(base_installation):
    """memlint with no extra. Its scripts hold absolute paths, so the environment is restored in place."""
    directory = base_installation.directory
    shutil.rmtree(directory)
    shutil.copytree(directory.with_name("backup"), directory, symlinks=True)
    return base_installation


def test_installed_copy_works_without_extras(installation, repo):
    assert installation.run_command(repo, "init --layout loop --layout chart --layout gardener")[0] == 0
    code, output = installation.run_command(repo, "check --strict")
    assert (code, output.endswith("no findings.\n")) == (0, True)
    assert "## Why it matters" in installation.run_command(repo, "explain link-dead")[1]
    assert "# Tidy the memory" in installation.run_command(repo, "explain memlint-tidy")[1]


def test_site_extra_works_alone(installation, repo, tmp_path):
    command = "site build --out ../chart"
    assert installation.run_command(repo, "init --layout loop --layout chart --layout gardener")[0] == 0
    installation.install_extra(repo, "site", command)
    assert installation.run_command(repo, command)[0] == 0
    assert "<html" in (tmp_path / "chart/index.html").read_text(encoding="utf-8")


def test_semantic_extra_works_alone(installation, repo, tmp_path):
    config = f"[semantic]\nmodel = {json.dumps(str(create_model(tmp_path / 'model')))}\n"
    repo.commit_files({"CLAUDE.md": "- Oolong is brewed twice.\n", "memlint.toml": config})
    installation.install_extra(repo, "semantic", "model download")
    assert "Oolong" in installation.run_command(repo, "search tea")[1]


def test_mcp_extra_works_alone(installation, repo):
    installation.install_extra(repo.commit_files({"CLAUDE.md": "- Oolong is brewed twice.\n"}), "mcp", "mcp")

    async def search_memory():
        parameters = StdioServerParameters(command=str(installation.executable), args=["mcp"], cwd=repo.path)
        async with Client(parameters) as client:
            return await client.call_tool("search", {"query": "oolong"})

    assert "brewed twice" in json.dumps(asyncio.run(search_memory()).structured_content)
