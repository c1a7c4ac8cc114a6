import json
from pathlib import Path

import pytest

# What version 0.1.0 left after `init` with every layout and `--journal-prompts`, and one run of each writer.
RELEASE = json.loads(Path(__file__).with_name("repository-0.1.0.json").read_text(encoding="utf-8"))


@pytest.fixture
def released_repo(repo):
    repo.commit_files(RELEASE["files"]).run_git("config", "merge.memlint.driver", RELEASE["merge_driver"])
    for name, script in RELEASE["hooks"].items():
        repo.write_files({f".git/hooks/{name}": script})
        (repo.path / ".git/hooks" / name).chmod(0o755)
    return repo


@pytest.fixture(autouse=True)
def use_memlint_on_path(memlint_on_path):
    """The hooks that `init` installs run `memlint` from PATH."""
