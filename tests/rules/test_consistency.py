"""The memory against itself: conflicting values, repeated text and diverged copies."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.repos import build_token

ENTRIES = [
    "- Backups run at night, and are kept for thirty days in a second region.\n",
    "- A release needs a green build and one review from the other team.\n",
    "- The staging database is rebuilt from fixtures every Monday.\n",
    "- Logs are shipped to the central store within a minute.\n",
    "- The certificate renews itself two weeks before it ends.\n",
]
BLOCK = "".join(ENTRIES[:3])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": "- Request timeout: 30 s\n- **Request timeout:** 45 s\n"}, ["CLAUDE.md:1"]),
        ({"CLAUDE.md": "The upload limit is 10 MB.\n", "NOW.md": "The upload limit is 25 MB.\n"}, ["CLAUDE.md:1"]),
        ({"CLAUDE.md": "Use pnpm, never npm.\n\n- Package manager: yarn\n"}, ["CLAUDE.md:3"]),
        ({"CLAUDE.md": "The suite has 120 tests.\n", "NOW.md": "- 180 tests passing\n"}, ["CLAUDE.md:1"]),
        ({"CLAUDE.md": "## Test\n\n- Request timeout: 3 s\n\n## Live\n\n- Request timeout: 45 s\n"}, []),
        ({"CLAUDE.md": "- Test\n  - Request timeout: 3 s\n- Live\n  - Request timeout: 45 s\n"}, []),
        ({"NOW.md": "## History\n\n- Request timeout: 30 s\n- Request timeout: 45 s\n"}, []),
        ({"NOW.md": "- Body weight: 70 kg\n- Body weight: 71 kg\n- Body weight: 72 kg\n"}, []),
        ({"CLAUDE.md": "Use pnpm.\n\nUse npm for publishing.\n\nUse uv.\n"}, []),
        ({"CLAUDE.md": "Use pnpm.\n", "web/CLAUDE.md": "Use yarn.\n"}, []),
        ({"CLAUDE.md": "Backend: 120 tests passing\n", "NOW.md": "Frontend: 180 tests passing\n"}, []),
    ],
)
def test_value_conflict(repo, files, expected):
    assert repo.write_files(files).get_locations("--rule", "value-conflict") == [
        f"value-conflict {item}" for item in expected
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": f"@more.md\n\n{BLOCK}", "more.md": BLOCK}, ["more.md:1"]),
        ({"CLAUDE.md": BLOCK, "AGENTS.md": BLOCK}, []),
        ({"CLAUDE.md": f"## Test\n\n{BLOCK}\n## Live\n\n{BLOCK}"}, []),
        ({"CLAUDE.md": f"```\n{BLOCK}```\n\n```\n{BLOCK}```\n"}, []),
        ({"memory/2027-01-03.md": f"## Check\n\n{BLOCK}\n## Check\n\n{BLOCK}"}, []),
        ({"NOW.md": f"{ENTRIES[0].rstrip()} Ask first.\n{ENTRIES[0].rstrip()} Test it.\n"}, ["NOW.md:2"]),
    ],
)
def test_text_duplicated(repo, files, expected):
    locations = repo.write_files(files).get_locations("--rule", "text-duplicated")
    assert locations == [f"text-duplicated {item}" for item in expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# Ops\n\n{BLOCK}\n# Ops\n\n{BLOCK}", f"# Ops\n\n{BLOCK}"),
        (f"## Ops\n\n{BLOCK}\n## Ops\n\n{BLOCK}\n## End\n", f"## Ops\n\n{BLOCK}\n## End\n"),
        (f"{BLOCK}- Other.\n{BLOCK}- Last.\n", f"{BLOCK}- Other.\n- Last.\n"),
        (f"{BLOCK}{BLOCK}  - Except in August.\n", None),
        (f"## Ops\n\n{BLOCK}\n## Ops\n\n{BLOCK}- One more.\n", None),
        (f"## History\n\n{BLOCK}{BLOCK}", None),
        ("".join(f"## Ops\n\n{BLOCK}- Key {build_token(seed=seed)}\n\n" for seed in (1, 2)), None),
    ],
)
def test_fix_deletes_only_an_exact_copy(repo, text, expected):
    assert repo.write_files({"CLAUDE.md": text}).get_locations("--rule", "text-duplicated")
    repo.run_memlint("check", "--fix")
    assert repo.read_file("CLAUDE.md") == (expected or text)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([BLOCK, BLOCK, *ENTRIES[2:], "## Ops\n", "### Sub\n", "\n", "  - Child.\n"]), max_size=9)
)
def test_fix_keeps_every_distinct_line(repo, parts):
    text = "# Orders\n" + "".join(parts)
    repo.write_files({"CLAUDE.md": text}).run_memlint("check", "--fix")
    assert set(repo.read_file("CLAUDE.md").split("\n")) == set(text.split("\n"))


@pytest.mark.parametrize(("line_limit", "expected_code"), [(7, 2), (12, 0)])
def test_diverged_copy_help_makes_room_only_if_the_merge_needs_it(repo, line_limit, expected_code):
    text = "# Status\n\n" + "".join(ENTRIES)
    config = f'[budgets]\n"/STATUS.md" = {{ lines = {line_limit} }}\n'
    repo.commit_files(
        {"STATUS.md": text, "docs/STATUS.md": text + "- The site has moved to the new host.\n", "memlint.toml": config}
    )
    [finding] = repo.get_findings("--rule", "copy-diverged")
    assert finding["help"].startswith("Run memlint note split STATUS.md" if expected_code else "Run memlint note merge")
    assert repo.run_memlint("note", "merge", "docs/STATUS.md", "STATUS.md").code == expected_code


def test_mirrored_orders_diverge_only_if_they_were_identical(repo):
    text = "".join(ENTRIES)
    repo.commit_files({"CLAUDE.md": text + "- Ask before a change to the schema.\n", "AGENTS.md": text})
    assert repo.get_locations("--rule", "copy-diverged") == []
    repo.commit_files({"CLAUDE.md": text}).commit_files({"CLAUDE.md": text + "- Ask before a change to the schema.\n"})
    assert repo.get_locations("--rule", "copy-diverged") == ["copy-diverged AGENTS.md:1"]


@pytest.mark.parametrize(
    ("entry", "note", "is_reported"),
    [
        ("40 tables", "The schema has 44 tables.", True),
        ("40 tables", "It had 40, and now has 44 tables.", False),
        ("the move (in progress)", "---\nstatus: done\n---", True),
        ("the move (in progress)", "---\nstatus: active\n---", False),
    ],
)
def test_index_entry_is_compared_with_its_note(repo, entry, note, is_reported):
    repo.write_files(
        {".claude/memory/MEMORY.md": f"- [Data](data.md): {entry}\n", ".claude/memory/data.md": f"{note}\n"}
    )
    assert bool(repo.get_locations("--rule", "index-outdated")) == is_reported


@pytest.mark.parametrize(("finished_count", "expected"), [(4, []), (5, ["page-overgrown STATUS.md:1"])])
def test_finished_entries_under_in_progress(repo, finished_count, expected):
    text = "## In progress\n\n- Pick a host\n" + "  - [x] A step\n" * 9 + "- Export: DONE\n" * finished_count
    assert repo.write_files({"STATUS.md": text}).get_locations() == expected


@pytest.mark.parametrize(
    ("listed_count", "expected"), [(3, []), (11, ["index-missing .claude/memory/decisions/0011-a.md:1"])]
)
def test_index_that_lists_most_decisions_must_list_all(repo, listed_count, expected):
    paths = [f"decisions/{number:04}-a.md" for number in range(12)]
    repo.write_files({f".claude/memory/{path}": "# A\n" for path in paths})
    repo.write_files({".claude/memory/MEMORY.md": "".join(f"- [A]({path})\n" for path in paths[:listed_count])})
    assert repo.get_locations() == expected


def test_wiki_index_gets_one_finding_for_omitted_pages(repo):
    repo.write_files({f"wiki/p{number}.md": "See [[p10]] and [[p11]].\n" for number in range(12)})
    repo.write_files(
        {"wiki/index.md": "".join(f"- [[p{number}]]\n" for number in range(10)), "wiki/log.md": "2027-01-01\n"}
    )
    assert repo.get_locations() == ["index-missing wiki/index.md:1"]


def test_only_a_core_note_without_a_budget_is_too_large(repo):
    text = "".join(f"- Fact {number}: {'word ' * 200}\n" for number in range(100))
    repo.write_files({"memory/MEMORY.md": text, "memory/reference.md": text})
    assert repo.get_locations() == ["page-overgrown memory/MEMORY.md:1"]
    assert repo.write_files({"memlint.toml": '[budgets]\n"memory/MEMORY.md" = { lines = 500 }\n'}).get_locations() == []
