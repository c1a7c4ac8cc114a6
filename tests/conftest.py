import os

import pytest
from hypothesis import settings

from tests.support.repos import Repo

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Variables set by an agent, by CI, or by a git hook that may be running these tests.
REMOVED_VARIABLE_PREFIXES = (
    "GIT_",
    "GITHUB_",
    "CLAUDE",
    "CODEX_",
    "CURSOR_",
    "GEMINI_",
    "COPILOT_",
    "OPENCODE",
    "AI_AGENT",
    "MEMLINT_",
)


@pytest.fixture(scope="session", autouse=True)
def isolated_home(tmp_path_factory):
    """Hides the machine's git and agent configuration from every test."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Owner\nemail = owner@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name
            for name in os.environ
            if name.startswith(REMOVED_VARIABLE_PREFIXES) or name in ("CI", "XDG_CONFIG_HOME")
        ]:
            patch.delenv(name)
        patch.setenv("REAL_HOME", os.path.expanduser("~"))
        patch.setenv("HOME", str(home))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("TZ", "UTC")
        patch.setenv("MEMLINT_DEBUG", "1")
        yield home


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")
