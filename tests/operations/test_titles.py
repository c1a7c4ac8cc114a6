"""Titles keep their characters in every output."""

import json

import pytest

from memlint.parsing.titles import extract_title
from tests.support.charts import Chart
from tests.support.cli_helpers import list_items, run_successfully, run_with_stdin
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")

TITLES = [
    "[urgent] Call",
    "(maybe) Call",
    "Compare 2*3*4 sizes",
    "__init__.py",
    "Fix __init__.py for 2**8 and 3**4",
    "*.md files in src/*",
    "Glob **/tests/** and **kwargs",
    "-5 degrees",
    "--force breaks SELECT *",
    ".env is missing",
    "_private",
    "Fix <div> nesting in Vec<T>",
]


def test_loop_title_is_kept_in_every_output(initialized_repo):
    for title in TITLES:
        assert run_with_stdin(initialized_repo, title, "loop", "open", "--due", TODAY).code == 0
    assert [item["title"] for item in list_items(initialized_repo)] == TITLES
    run_successfully(initialized_repo, "brief")
    chart = Chart(initialized_repo)
    brief = initialized_repo.read_file("BRIEF.md").replace("\\<", "<")
    for output in (brief, chart.read_page("loops/index.html").text, chart.read_page("brief/index.html").text):
        assert [title for title in TITLES if title not in output] == []
    questions = json.loads(run_successfully(initialized_repo, "nudge", "--format=json"))["questions"]
    assert {question["text"].split('"')[1] in TITLES for question in questions} == {True}
    for index in range(len(TITLES)):
        run_successfully(initialized_repo, "loop", "resolve", f"L{index + 1}")
    assert sorted(item["title"] for item in list_items(initialized_repo)) == sorted(TITLES)


def test_heading_title_is_kept(initialized_repo):
    title = "Fix __init__.py for 2*3*4"
    run_successfully(initialized_repo, "card", title, "--did", "Renamed it.")
    run_successfully(initialized_repo, "brief")
    assert title in initialized_repo.read_file("BRIEF.md")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[[hosting]] needs a look", "[[hosting]] needs a look"),
        ("**Pick a host** — compare [quotes](a.md)", "Pick a host — compare quotes"),
        ("Pick a host** — ", "Pick a host"),
        ("~~**Renew** `a**b**`~~", "Renew a**b**"),
        ("*Ship it*", "Ship it"),
        (r"a \| b", "a | b"),
    ],
)
def test_extract_title_removes_only_markup(source, expected):
    assert extract_title(source) == expected
