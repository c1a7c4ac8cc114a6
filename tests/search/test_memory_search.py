import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.fake_remote import run_search
from tests.support.repos import Repo, build_token, run_memlint

pytestmark = pytest.mark.usefixtures("home_directory")

HOSTING = {"CLAUDE.md": "# Orders\n", "memory/hosting.md": "# Hosting\n\nIt is cheap.\n\nCold starts made it slow.\n"}


def search_locations(repo, *query):
    return [f"{hit['path']}:{hit['line']}" for hit in run_search(repo, *query)]


def test_hits_are_ranked_with_path_line_date_and_state(repo):
    loops = (
        "- [ ] L2 2026-12-02 Order paper, ink, labels and boxes, and ask about the cold store before spring starts\n"
    )
    repo.commit_files(HOSTING | {"open-loops.md": loops}, day="2026-12-10")
    assert [(hit["path"], hit["line"], hit["date"], hit["state"]) for hit in run_search(repo, "cold start")] == [
        ("memory/hosting.md", 5, "2026-12-10", ""),
        ("open-loops.md", 1, "2026-12-02", "open"),
    ]
    assert search_locations(repo, "cold", "start", "--limit", "1") == ["memory/hosting.md:5"]
    assert search_locations(repo, "why was it cheap")[0] == "memory/hosting.md:3"


def test_what_was_rejected_or_superseded_says_so_with_the_reason(repo):
    repo.commit_files(
        {"open-loops.md": "- [x] L5 2026-11-05 Move to GraphQL — rejected 2026-11-09: one client, no gain\n"}
    )
    assert repo.run_memlint("search", "graphql").out.endswith("\n  REJECTED: one client, no gain\n")
    repo.commit_files({"docs/decisions/2026-10-19-platform.md": "# Use a platform\n\nIt scales by itself.\n"})
    assert run_search(repo, "scales")[0]["state"] == ""
    repo.write_files(
        {"docs/decisions/2026-12-14-server.md": "---\nsupersedes: 2026-10-19-platform\n---\n# One server\n"}
    )
    assert (
        "SUPERSEDED: replaced by One server (docs/decisions/2026-12-14-server.md)"
        in repo.run_memlint("search", "scales").out
    )


def test_heading_of_one_word_is_found_through_the_text_below_it(repo):
    repo.commit_files({"CLAUDE.md": "# Orders\n", "memory/a.md": "# Hosting\n\n## Context\n\nIt is cheap.\n"})
    assert search_locations(repo, "context") == ["memory/a.md:5"]


SCRIPTS = [
    ("数据库备份在周五失败了", "备份"),
    ("我养了一只猫", "猫"),
    ("東京でラーメンを食べた", "ラーメン"),
    ("데이터베이스를 옮기기로 결정했다", "결정"),
    ("ฉันชอบกินข้าวผัด", "ข้าว"),
    ("Резервная копия ещё цела", "КОПИЯ еще"),
    ("Η απόφαση πάρθηκε", "ΑΠΟΦΑΣΗ"),
    ("كَتَبَ الطالب", "كتب"),
    ("שָׁלוֹם לכולם", "שלום"),
    ("यह किताब नई है", "किताब"),
    ("वह कातिब था", "कातिब"),
    ("Die Straße zum Cafe\u0301", "strasse café"),
    ("İstanbul ofisi", "istanbul"),
    ("⚠\ufe0fWarning on ＡＰＩ limits", "warning api"),
]


def test_search_matches_any_script(repo):
    repo.commit_files({"memory/words.md": "".join(f"- {text}\n" for text, _ in SCRIPTS)})
    for line, (_, query) in enumerate(SCRIPTS, 1):
        assert search_locations(repo, query) == [f"memory/words.md:{line}"], query


def test_no_character_is_an_operator(repo):
    repo.commit_files(HOSTING)
    hostile = [
        '"cold',
        "cold*",
        "NOT cold",
        "cold AND",
        "NEAR(cold, 2)",
        "text:cold",
        "^cold",
        "{text}: (cold",
        "cold\0",
    ]
    for query in [*hostile, "cold'; DROP TABLE words; --", "cold \udcff", "cold \u093e", "cold " + "x" * 100_000]:
        assert search_locations(repo, query) == ["memory/hosting.md:5"], query
    assert "Cold starts" in run_memlint("search", "-C", repo.path, "--", "--cold").out
    for query in ("", '""', "*", "🙂"):
        assert repo.run_memlint("search", query) == (0, "Nothing was found.\n", "")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(query=st.text())
def test_no_query_causes_index_rebuild(tmp_path, query):
    directory = Repo(tmp_path / "repo").write_files(HOSTING)
    assert (
        "Cold starts" in run_memlint("search", "-C", directory.path, "--limit", "99", "--", f"cold starts {query}").out
    )


def test_index_follows_edits_and_deletions(repo):
    assert search_locations(repo.commit_files(HOSTING), "cold") == ["memory/hosting.md:5"]
    assert search_locations(
        repo.write_files({"memory/hosting.md": "Warm.\n", "memory/new.md": "Cold feet.\n"}), "cold"
    ) == ["memory/new.md:1"]
    assert search_locations(repo.write_files({"memory/new.md": None}), "cold") == []


@pytest.mark.parametrize("damage", ["garbage", "cut", "zeroed", "DROP TABLE words_data", "PRAGMA user_version = 99"])
def test_damaged_index_is_rebuilt(repo, damage):
    search_locations(repo.commit_files(HOSTING), "cold")
    [index] = (repo.path / ".git/memlint").glob("*.sqlite")
    data = index.read_bytes()
    broken = {"garbage": b"not a database" * 99, "cut": data[:5000], "zeroed": data[:4096].ljust(len(data), b"\0")}
    if damage in broken:
        index.write_bytes(broken[damage])
    else:
        with closing(sqlite3.connect(index)) as connection:
            connection.execute(damage)
    assert search_locations(repo, "cold") == ["memory/hosting.md:5"]


def test_secret_is_neither_indexed_nor_shown_and_text_cannot_drive_a_terminal(repo):
    out = (
        repo.commit_files({"memory/keys.md": f"Deploy \x1b[2J with {build_token()}\n"})
        .run_memlint("search", "deploy")
        .out
    )
    assert ("Deploy" in out, build_token()[4:] in out, "\x1b" in out, search_locations(repo, build_token())) == (
        True,
        False,
        False,
        [],
    )
    [index] = (repo.path / ".git/memlint").glob("*.sqlite")
    assert build_token()[4:].lower().encode() not in index.read_bytes().lower()


def test_search_without_memory_is_an_error(repo):
    result = repo.commit_files({"app.py": "pass\n"}).run_memlint("search", "cold")
    assert (result.code, result.err.startswith("memlint: No memory was found")) == (2, True)


def test_question_matches_by_its_subject_and_partial_matches_say_so(repo):
    repo.commit_files({"memory/deploy.md": "# Notes\n\nWhat we know about the deploy: it takes ten minutes.\n"})
    assert run_search(repo, "what do we know about payments") == []
    assert [hit["partial"] for hit in run_search(repo, "what do we know about the deploy?")] == [False]
    assert "partial match, without: payments" in repo.run_memlint("search", "deploy payments").out


@pytest.mark.parametrize("typo", ["chaep", "cheeap", "cheep", "chaap"])
def test_typo_is_corrected_and_reported(repo, typo):
    output = repo.commit_files(HOSTING).run_memlint("search", typo).out
    assert output.startswith(f'Searched for "cheap" in place of "{typo}".\nmemory/hosting.md:3')


def test_adjacent_passage_and_date_decide_between_equal_matches(repo):
    repo.commit_files({"memory/a.md": "- The printer jams.\n- Limit: ten.\n"}, day="2026-11-03")
    repo.commit_files({"memory/b.md": "- The queue grows.\n- Limit: two.\n"}, day="2026-12-10")
    for query, expected in [("printer", "a"), ("queue", "b"), ("in November 2026", "a"), ("on 2026-12-10", "b")]:
        locations = search_locations(repo, f"what was the limit {query}")
        assert next(location for location in locations if location.endswith(":2")) == f"memory/{expected}.md:2"


def test_decision_in_force_outranks_the_one_that_it_replaced(repo):
    new_text = "---\nsupersedes: 2026-10-19-old\n---\n# New\n\nSessions now live in the main database, not in Redis.\n"
    repo.commit_files(
        {"docs/decisions/2026-10-19-old.md": "# Old\n\nRedis.\n", "docs/decisions/2026-12-14-new.md": new_text}
    )
    assert [hit["state"] for hit in run_search(repo, "redis")] == ["", "superseded"]
