import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlint.analysis.claims import MAX_CLAIM_LINES, split_claims
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.search.neighbors import NeighborIndex
from tests.support.repos import build_token

pytestmark = pytest.mark.usefixtures("home_directory")

VERDICTS = ".memlint/verdicts.jsonl"
MEMORY = {
    "CLAUDE.md": "# Orders\n\n- Sessions are stored in Redis.\n- `src/auth.py` has two filters.\n",
    "memory/db.md": "# Database\n\nWe will not run Redis.\n",
    "src/auth.py": "FILTERS = 2\n",
}


def list_tasks(repo, *options):
    result = repo.run_memlint("audit", "--format", "json", *options)
    assert result.code == 0, result.err
    return {f"{task['claim']['path']}:{task['claim']['line']}": task for task in json.loads(result.out)["tasks"]}


def record_verdict(repo, *arguments, reason="Checked it"):
    return repo.run_memlint("audit", "record", *arguments, "--reason", reason)


def record_conflict(repo, **options):
    task_id = list_tasks(repo, "--all")["CLAUDE.md:3"]["id"]
    assert record_verdict(repo, task_id, "conflict", "--with", "memory/db.md:3", **options).code == 0


def approve_all(repo):
    assert record_verdict(repo, *(task["id"] for task in list_tasks(repo, "--all").values()), "consistent").code == 0


def list_findings(repo):
    findings = repo.get_findings()
    return [f"{f['rule']} {f['path']}:{f['line']}" for f in findings if f["rule"].startswith(("claim-", "verdict-"))]


def test_contradiction_is_listed_once_with_the_newer_side(repo):
    repo.commit_files(MEMORY | {"memory/db.md": "# Database\n"}, day="2026-11-01").commit_files(
        MEMORY, day="2026-12-01"
    )
    tasks = list_tasks(repo)
    assert "memory/db.md:3" not in tasks
    assert tasks["CLAUDE.md:3"]["related"][0]["text"] == "We will not run Redis."
    assert "Newer than the claim: memory/db.md:3 (2026-12-01)." in tasks["CLAUDE.md:3"]["evidence"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"src/other.py": "pass\n"}, []),
        ({"memory/db.md": "# Database\n\n\nWe will not\nrun Redis.\n"}, []),
        ({"memory/tea.md": "Green tea needs cooler water.\n"}, ["memory/tea.md:1"]),
        ({"src/auth.py": "FILTERS = 3\n"}, ["CLAUDE.md:4"]),
        ({"memory/db.md": "# Database\n\nRedis is gone.\n"}, ["CLAUDE.md:3", "memory/db.md:3"]),
        ({"memory/new.md": "The filters are three.\n"}, ["CLAUDE.md:4", "memory/new.md:1"]),
    ],
)
def test_consistent_claim_returns_only_when_its_inputs_change(repo, change, expected):
    approve_all(repo.commit_files(MEMORY))
    assert sorted(list_tasks(repo.write_files(change), "--all")) == expected


def test_name_that_the_code_lacks_is_evidence(repo):
    repo.commit_files(MEMORY | {"memory/code.md": "Requests go through `check_permissions`.\n"})
    assert "The symbol check_permissions is not in the code." in list_tasks(repo)["memory/code.md:1"]["evidence"]


def test_later_commits_to_named_code_are_evidence(repo):
    repo.commit_files(MEMORY, day="2026-11-01").commit_files({"src/auth.py": "FILTERS = 3\n"}, message="Add a filter")
    evidence = list_tasks(repo)["CLAUDE.md:4"]["evidence"][-1]
    assert evidence.startswith("src/auth.py has since changed in 1 commit") and "Add a filter" in evidence


@pytest.mark.parametrize(
    "content", ["# Database\n\nWe run Redis.\n", "---\nstatus: retired\n---\n" + MEMORY["memory/db.md"]]
)
def test_conflict_stands_until_one_side_is_edited_or_retired(repo, content):
    assert list_findings(repo.commit_files(MEMORY)) == []
    record_conflict(repo)
    assert list_findings(repo) == ["claim-conflict CLAUDE.md:3"]
    assert list(list_tasks(repo, "--all")) == ["CLAUDE.md:4"]
    assert "Which holds?" in repo.run_memlint("nudge").out
    assert "Which holds?" in repo.run_memlint("report").out.partition("Needs a decision")[2].partition("\n## ")[0]
    assert list_findings(repo.write_files({"memory/db.md": content})) == []


def test_conflict_follows_a_renamed_file_and_a_later_verdict_replaces_it(repo):
    record_conflict(repo.commit_files(MEMORY))
    repo.commit_files({"memory/db.md": None, "memory/store.md": MEMORY["memory/db.md"]})
    assert list_findings(repo) == ["claim-conflict CLAUDE.md:3"]
    record_verdict(repo, "CLAUDE.md:3", "consistent")
    assert list_findings(repo) == []


@pytest.mark.parametrize("path", ["CLAUDE.md", "memory/db.md"])
def test_verdict_on_changed_task_is_refused_with_the_new_task(repo, path):
    old_id = list_tasks(repo.commit_files(MEMORY))["CLAUDE.md:3"]["id"]
    repo.write_files({path: MEMORY[path].replace("Redis", "Redis 8")})
    result = record_verdict(repo, old_id, "consistent")
    assert (result.code, (repo.path / VERDICTS).exists()) == (2, False)
    assert list_tasks(repo, "--all")["CLAUDE.md:3"]["id"] in result.err
    assert "Redis 8" in result.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["nothing", "consistent"],
        ["CLAUDE.md:3", "conflict"],
        ["CLAUDE.md:3", "conflict", "--with", "CLAUDE.md:3"],
        ["CLAUDE.md:3", "conflict", "--with", "src/auth.py:1"],
        ["CLAUDE.md:3", "outdated", "--with", "memory/db.md:3"],
    ],
)
def test_invalid_verdict_writes_nothing(repo, arguments):
    result = record_verdict(repo.commit_files(MEMORY), *arguments)
    assert (result.code, "fault in memlint" in result.err, (repo.path / VERDICTS).exists()) == (2, False, False)


def test_damaged_line_is_reported_and_kept_and_the_others_hold(repo):
    record_conflict(repo.commit_files(MEMORY))
    verdicts = (repo.path / VERDICTS).read_bytes()
    repo.write_files({VERDICTS: b"\xef\xbb\xbf" + verdicts.replace(b"\n", b"\r\n") + b'{"claim": 1'})
    assert sorted(list_findings(repo)) == ["claim-conflict CLAUDE.md:3", f"verdict-damaged {VERDICTS}:2"]
    assert f"{VERDICTS}:2 is damaged" in repo.run_memlint("audit").err
    approve_all(repo)
    assert b'{"claim": 1\n' in (repo.path / VERDICTS).read_bytes()


def test_verdicts_of_two_branches_merge(repo):
    repo.commit_files(MEMORY).run_git("switch", "-qc", "other")
    record_conflict(repo)
    repo.commit_files().run_git("switch", "-q", "-")
    record_verdict(repo, "CLAUDE.md:4", "outdated")
    repo.commit_files().run_git("merge", "-q", "--no-edit", "other")
    assert sorted(list_findings(repo)) == ["claim-conflict CLAUDE.md:3", "claim-outdated CLAUDE.md:4"]


def test_private_text_and_secrets_stay_out_of_verdicts_and_the_chart(repo, tmp_path):
    repo.commit_files(MEMORY | {"memory/db.md": "---\nprivate: true\n---\nNo Redis, says Zebediah.\n"})
    assert record_verdict(repo, "CLAUDE.md:3", "outdated", reason=f"See {build_token()}").code == 2
    record_verdict(repo, "CLAUDE.md:3", "conflict", "--with", "memory/db.md:4", reason="Zebediah disagrees")
    assert list_findings(repo) == ["claim-conflict CLAUDE.md:3"]
    assert b"Zebediah" not in (repo.path / VERDICTS).read_bytes()
    assert repo.commit_files().run_memlint("site", "build", "--out", str(tmp_path / "chart")).code == 0
    pages = [path.read_bytes() for path in (tmp_path / "chart").rglob("*") if path.suffix in (".html", ".json", ".js")]
    assert pages and not any(b"Zebediah" in page or b"memory/db" in page for page in pages)


def test_chart_shows_a_public_conflict(repo, tmp_path):
    record_conflict(repo.commit_files(MEMORY))
    assert repo.commit_files().run_memlint("site", "build", "--out", str(tmp_path / "chart")).code == 0
    assert "Which holds?" in (tmp_path / "chart/report/index.html").read_text()


def test_why_brief_is_set_against_its_mechanism(repo):
    protocol = "---\nwhy_brief: It lingers.\nmechanism_ref: mech.food.caffeine\n---\n# No coffee after noon\n"
    mechanisms = "### mech.food.caffeine\nCaffeine lasts five hours.\n\n> sources: Example 2019\n"
    task = list_tasks(repo.commit_files({"memory/coffee.md": protocol, "comprehensive_memory.md": mechanisms}))[
        "memory/coffee.md:2"
    ]
    assert task["related"][0]["text"].startswith("Caffeine lasts five hours.")


@given(st.lists(st.sampled_from(["", "text", "- entry", "  more", "```", "| a | b |", "|-|-|", "<!--", "-->"])))
def test_claims_are_short_disjoint_and_quote_their_lines(lines):
    claims = split_claims(Document("a.md", Role.NOTE, "notes"), "\n".join(lines))
    covered_lines = [number for claim in claims for number in range(claim.line, claim.end_line + 1)]
    assert covered_lines == sorted(set(covered_lines))
    for claim in claims:
        assert claim.end_line - claim.line < MAX_CLAIM_LINES
        assert claim.text == "\n".join(lines[claim.line - 1 : claim.end_line]).strip()


def test_post_edit_shows_the_older_line_once(repo, monkeypatch):
    def edit_file(path, text):
        repo.write_files({path: text})
        payload = {"session_id": "s", "cwd": str(repo.path), "tool_input": {"file_path": str(repo.path / path)}}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
        return repo.run_memlint("hook", "post-edit").out

    repo.commit_files(MEMORY)
    assert "resembles" not in edit_file("memory/tea.md", "Green tea is stored cold.\n")
    assert "resembles" not in edit_file("CLAUDE.md", MEMORY["CLAUDE.md"].replace("two", "three"))
    assert "resembles CLAUDE.md:3" in edit_file("memory/new.md", "Sessions are stored in Postgres.\n")
    assert "resembles" not in edit_file("memory/new.md", "Sessions are stored in Postgres 19.\n")


def create_auto_memory(repo, home_directory):
    directory = home_directory / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.path)) / "memory"
    directory.mkdir(parents=True)
    return directory


@pytest.mark.parametrize(
    ("front_matter", "is_project_fact"),
    [
        ("type: project\nmetadata: {origin: chat}", True),
        ("name: fact\nmetadata: {type: project}", True),
        ("type: user\nmetadata: {origin: chat}", False),
    ],
)
def test_memory_type_is_read_beside_or_under_metadata(repo, home_directory, front_matter, is_project_fact):
    path = create_auto_memory(repo, home_directory) / "fact.md"
    path.write_text(f"---\n{front_matter}\n---\nKafka holds the zebra queue.\n")
    evidence = list_tasks(repo.commit_files(MEMORY), "--all")[f"{path}:5"]["evidence"]
    assert any("private memory" in text for text in evidence) == is_project_fact


def test_auto_memory_is_audited_and_its_verdicts_stay_outside(repo, home_directory):
    directory = create_auto_memory(repo, home_directory)
    (directory / "fact.md").write_text("---\ntype: project\n---\nRedis holds the zebra queue.\n")
    tasks = list_tasks(repo.commit_files(MEMORY), "--all")
    task = tasks.pop(f"{directory}/fact.md:4")
    assert "private memory" in task["evidence"][-1] and "zebra" not in json.dumps(tasks)
    assert record_verdict(repo, task["id"], "conflict", "--with", "memory/db.md:3").code == 0
    assert not (repo.path / ".memlint").exists()
    assert f"{directory}/fact.md:4 conflicts with memory/db.md:3" in repo.run_memlint("audit").err


def test_note_against_note_gets_a_task_in_a_larger_memory(repo):
    filler = "".join(f"- item{number} part{number} word{number}\n" for number in range(100))
    files = {"memory/a.md": "Sessions are stored in Redis.\n", "memory/b.md": "Sessions are never stored in Redis.\n"}
    assert list(list_tasks(repo.commit_files(files | {"CLAUDE.md": filler}))) == ["memory/a.md:1"]


def test_warm_audit_searches_again_only_after_the_memory_changes(repo, monkeypatch):
    cold_tasks, searched_indexes = list_tasks(repo.commit_files(MEMORY), "--all"), []
    find_neighbors = NeighborIndex.find_neighbors

    def record_search(self, index):
        searched_indexes.append(index)
        return find_neighbors(self, index)

    monkeypatch.setattr(NeighborIndex, "find_neighbors", record_search)
    assert list_tasks(repo, "--all") == cold_tasks
    assert record_verdict(repo, cold_tasks["CLAUDE.md:3"]["id"], "consistent").code == 0
    assert list_tasks(repo.commit_files({"src/auth.py": ""}), "--all").keys() == cold_tasks.keys() - {"CLAUDE.md:3"}
    assert searched_indexes == []
    tasks = list_tasks(repo.write_files({"memory/db.md": "# Database\n\nSessions have left Redis.\n"}), "--all")
    assert tasks["CLAUDE.md:3"]["related"][0]["text"] == "Sessions have left Redis."
    assert searched_indexes
