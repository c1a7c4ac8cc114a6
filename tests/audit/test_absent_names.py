"""A name that the code lacks, and that is too doubtful for a warning, gets a task if it looks like the project's."""

import pytest

from tests.audit.test_audit import list_tasks

pytestmark = pytest.mark.usefixtures("home_directory")

CODE = {"shop/cart_service.py": "class CartService: ...\n", "shop/price_export.py": "\n"}
# A small memory has a task for every claim with any sign against it.
NEUTRAL_NOTE = "".join(f"- Alpha{number} beta{number} gamma{number}.\n" for number in range(70))


def list_evidence(repo, text):
    repo.commit_files({"CLAUDE.md": f"{text}\n", "memory/words.md": NEUTRAL_NOTE, **CODE})
    evidence = (line for task in list_tasks(repo).values() for line in task["evidence"])
    return [line for line in evidence if line.endswith("is not in the code.")]


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [
        ("Files go out through `ExportService`.", "symbol ExportService"),
        ("Files go out through ExportService.", "symbol ExportService"),
        ("```python\nExportService().run()\n```", "symbol ExportService"),
        ("The extension is in `browser-extension/`.", "path browser-extension"),
        ("Copy the pattern of GrassTests.cs here.", "path GrassTests.cs"),
    ],
)
def test_likely_name_of_the_project_gets_a_task(repo, text, expected_name):
    assert list_evidence(repo, text) == [f"The {expected_name} is not in the code."]


@pytest.mark.parametrize(
    "text",
    [
        "Effects go in `useEffect`.",
        "Never use `ExportService`.",
        "Services are named like `MyService`.",
        "The module is `PriceExport`.",
        "It runs on Node.js.",
    ],
)
def test_name_of_a_library_or_an_example_gets_none(repo, text):
    assert list_evidence(repo, text) == []


def test_name_that_check_reports_gets_no_task_of_its_own(repo):
    assert list_evidence(repo, "Tax is in `shop/tax.py`.") == []
    assert repo.get_locations() == ["path-moved CLAUDE.md:1"]


def test_only_the_first_mention_gets_a_task(repo):
    assert len(list_evidence(repo, "- Files go through `ExportService`.\n- Keep `ExportService` small.")) == 1
