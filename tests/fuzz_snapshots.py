"""The fuzzing targets that need a repository. Each overlays its text on one small snapshot with history."""

import atexit
from contextlib import suppress
from datetime import date
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from tempfile import TemporaryDirectory

import memlint
from memlint.util.errors import MemlintError
from tests.support.repos import TODAY, Repo

DRIFT_RULE_IDS = (
    "path-moved",
    "symbol-missing",
    "command-missing",
    "version-mismatch",
    "todo-done",
    "location-outdated",
)
RULE_FILE_PATHS = (".cursor/rules/a.mdc", ".clinerules/a.md", ".windsurf/rules/a.md", ".kiro/steering/a.md")

# Rules import these on first use, which would leave them uninstrumented.
for package in ("memlint.analysis", "memlint.rules", "memlint.operations.notes"):
    for module in walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)


@cache
def create_snapshot():
    directory = TemporaryDirectory()
    atexit.register(directory.cleanup)
    repo = Repo(directory.name)
    repo.run_git("config", "user.name", "Ada")
    repo.run_git("config", "user.email", "ada@example.invalid")
    files = {
        "CLAUDE.md": "`load_cart` is in src/cart.py. Run `npm run lint`.\n",
        "memory/b.md": "# B\n\n- The port is 9090.\n",
        "memory/2026-11-01.md": "See [a](../old.md#a), [[old]] and `old.md`.\n",
        "old.md": "# Old\n",
        "src/cart.py": "def load_cart():\n    pass\n",
        "Makefile": "tidy:\n",
        "package.json": {"scripts": {"lint": "x"}, "dependencies": {"react": "^18.0.0", "left-pad": "1"}},
    }
    repo.commit_files(files, day="2026-11-01")
    manifest = {"engines": {"node": ">=22"}, "dependencies": {"react": "^19.0.0"}}
    changes = {"src/cart.py": None, "old.md": None, "src/a.py": "", "Makefile": "all:\n", "package.json": manifest}
    repo.commit_files(changes, day="2026-12-01", message="Merge pull request #7 from ada/feat/x")
    return memlint.open_workspace(repo.path, date.fromisoformat(TODAY)).get_snapshot()


def check_overlays(overlays, rule_ids=None):
    selected_ids = rule_ids and (*rule_ids, "rule-failed")
    findings = memlint.check_snapshot(create_snapshot().with_overlays(overlays), rule_ids=selected_ids)
    assert not [finding.violation for finding in findings if finding.rule == "rule-failed"]


def check_drift(text):
    check_overlays({"CLAUDE.md": text}, DRIFT_RULE_IDS)


def check_claims(text):
    check_overlays({"memory/MEMORY.md": text, "memory/a.md": text})


def check_verdicts(text):
    check_overlays({".memlint/verdicts.jsonl": text}, ("verdict-damaged", "claim-conflict", "claim-outdated"))


def check_redirects(text):
    check_overlays({".memlint/redirects/00001-a.jsonl": text}, ("link-dead", "anchor-dead", "path-moved"))


def check_rule_files(text):
    check_overlays(dict.fromkeys(RULE_FILE_PATHS, text), ("not-loaded", "context-truncated"))


def split_note(text):
    with suppress(MemlintError):
        memlint.plan_note_split(create_snapshot().with_overlays({"memory/a.md": text}), "memory/a.md", ["Moved"])
