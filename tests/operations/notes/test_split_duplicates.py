"""`note split` removes no duplicate, so `text-duplicated` still reports it."""

import pytest

from tests.support.cli_helpers import run_successfully

BLOCK = "".join(f"- Service {name} is restarted by hand, after its queue has drained.\n" for name in "ABC")
LONG_BLOCK = BLOCK + "".join(f"- Region {name} keeps its own backups, for thirty days or more.\n" for name in "DEFGH")
SENTENCE = "- The staging database is rebuilt from the fixtures every Monday morning."


def find_duplicates(repo):
    return repo.get_findings("--rule", "text-duplicated")


@pytest.mark.parametrize(
    ("path", "text", "sections"),
    [
        ("CLAUDE.md", f"## Ops\n\n{LONG_BLOCK}\n## Deploys\n\n{LONG_BLOCK}", ["Deploys"]),
        ("CLAUDE.md", f"## Ops\n\n{LONG_BLOCK}\n## Deploys\n\n{LONG_BLOCK}", ["Ops", "Deploys"]),
        ("CLAUDE.md", f"## Ops\n\n{BLOCK}\n## Ops\n\n{BLOCK}", [":3"]),
        ("CLAUDE.md", f"## Ops\n\n{BLOCK}- Other.\n{BLOCK}", ["Ops"]),
        ("CLAUDE.md", f"## Ops\n\n{SENTENCE} Ask first.\n{SENTENCE} It is slow.\n", ["Ops"]),
        ("CLAUDE.md", f"@memory/ops.md\n\n## Ops\n\n{BLOCK}", ["Ops"]),
        ("memory/hosting.md", f"## Ops\n\n{BLOCK}\n## Ops\n\n{BLOCK}", [":3"]),
    ],
    ids=["one copy", "both copies", "repeated section", "one section", "restated entry", "import", "note"],
)
def test_warning_survives_split(repo, path, text, sections):
    repo.commit_files({"CLAUDE.md": "# Orders\n", "memory/ops.md": f"# Ops\n\n{BLOCK}", path: f"# Title\n\n{text}"})
    assert len(find_duplicates(repo)) == 1
    run_successfully(repo, "note", "split", path, *(f"--section={section}" for section in sections))
    assert len(find_duplicates(repo)) == 1


def test_retiring_the_moved_copy_settles_the_warning(repo):
    repo.commit_files({"CLAUDE.md": f"# Title\n\n## Ops\n\n{LONG_BLOCK}\n## Deploys\n\n{LONG_BLOCK}"})
    run_successfully(repo, "note", "split", "CLAUDE.md", "--section=Deploys")
    [finding] = find_duplicates(repo)
    run_successfully(repo, "note", "retire", finding["path"], "--reason", "Duplicate")
    assert find_duplicates(repo) == []


def test_split_adds_no_warning_for_short_repeat_under_other_headings(repo):
    repo.commit_files({"CLAUDE.md": f"# Title\n\n## Ops\n\n{BLOCK}\n## Deploys\n\n{BLOCK}"})
    run_successfully(repo, "note", "split", "CLAUDE.md", "--section=Deploys")
    assert find_duplicates(repo) == []
