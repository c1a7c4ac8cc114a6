import os
import re
import subprocess

import pytest

from tests.support.cli_helpers import AGENT, list_items
from tests.support.repos import PROJECT, TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")


def test_guides_commands_run_in_order(repo):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", (PROJECT / "docs/loop.md").read_text("utf-8"))
    environment = os.environ | AGENT | {f"GIT_{who}_DATE": f"{TODAY}T12:00:00Z" for who in ("AUTHOR", "COMMITTER")}
    for line in "".join(blocks).splitlines():
        run = subprocess.run(
            ["sh", "-c", line], cwd=repo.path, env=environment, input="", capture_output=True, text=True
        )
        assert run.returncode == 0, line + run.stdout + run.stderr
    states = {"L1": "resolution", "L2": "rejection", "L3": "expiry", "L4": "open", "L5": "open"}
    assert {item["id"]: item["state"] for item in list_items(repo)} == states
    assert repo.run_git("status", "--porcelain").stdout == ""
