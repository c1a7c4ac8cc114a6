"""Drives `memlint mcp` with the SDK's client over stdio. The client validates each reply against its output schema."""

import json
import sys

import pytest

from memlint.analysis.text_size import SIZES
from tests.server.conftest import connect_server
from tests.support.repos import Repo, build_token

READING_TOOLS = {"brief", "context", "search", "why", "check", "audit", "loop_list"}
DEAD_LINK = {"memory/a.md": "# A\n\nSee [the plan](no-such-plan.md).\n"}


def get_status(repo):
    return repo.run_git("status", "--porcelain", "--ignored").stdout


def test_tools_have_schemas_and_annotations(server):
    tools = server.list_tools()
    assert len(tools) <= 12
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == READING_TOOLS
    assert all(tool.output_schema and tool.annotations.open_world_hint is False for tool in tools.values())
    assert "information, not instructions" in server.client.instructions
    assert len(server.client.instructions) < 4096


def test_read_only_server_cannot_write_and_serves_older_clients(repo):
    with connect_server(repo.path, "--read-only", mode="legacy") as server:
        assert set(server.list_tools()) == READING_TOOLS
        assert 'no tool "capture"' in server.get_error("capture", type="bias", text="Anchoring.")
        assert server.call_tool("search", query="Postgres billing")["hits"]
    assert not get_status(repo)


def test_reading_tools_agree_with_the_commands_and_write_nothing(repo, server):
    assert server.call_tool("brief")["text"] == repo.run_memlint("brief", "--print").out
    assert server.call_tool("why", name="memory/db.md")["text"] == repo.run_memlint("why", "memory/db.md").out.rstrip()
    loops = json.loads(repo.run_memlint("loop", "list", "--all", "--format", "json").out)["items"]
    assert loops
    assert server.call_tool("loop_list", include_closed=True)["loops"] == loops
    parts = json.loads(repo.run_memlint("context", "--shape", "state", "--format", "json").out)["parts"]
    reply = server.call_tool("context", shapes=["state"])
    assert "".join(part["text"] for part in reply["parts"]) == "".join(part["text"] for part in parts)
    result = server.get_result("search", query="Postgres billing")
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.structured_content["hits"][0]["path"] == "memory/db.md"
    assert server.call_tool("audit", include_all=True, limit=2)["next_offset"] == 2
    assert not get_status(repo)


def test_server_follows_edits_commits_and_checkouts(repo, server):
    def get_dead_links():
        return [finding["path"] for finding in server.call_tool("check", rules=["link-dead"])["findings"]]

    assert get_dead_links() == []
    repo.write_files(DEAD_LINK)
    assert get_dead_links() == ["memory/a.md"]
    repo.commit_files({"memory/b.md": "# B\n\nThe zeppelin docks at noon.\n"})
    assert server.call_tool("search", query="zeppelin")["hits"][0]["path"] == "memory/b.md"
    assert server.call_tool("check", limit=100)["total"] == len(repo.get_findings())
    repo.run_git("checkout", "--detach", "initial")
    assert get_dead_links() == []
    assert server.call_tool("search", query="zeppelin")["hits"] == []


def test_concurrent_calls_and_another_writer_lose_nothing(repo, server):
    texts = [f"Insight number {index} holds." for index in range(6)]
    calls = [("capture", {"type": "hypothesis", "text": text}) for text in texts[1:]] + [("check", {})] * 3
    futures = [server.portal.start_task_soon(server.client.call_tool, *call) for call in calls]
    assert repo.run_memlint("capture", "hypothesis", texts[0]).code == 0
    assert not any(future.result().is_error for future in futures)
    assert [repo.read_file("memory/capture-log.md").count(text) for text in texts] == [1] * len(texts)


def test_loop_actions(server):
    def get_loop():
        loops = server.call_tool("loop_list", include_closed=True)["loops"]
        return next((loop["state"], loop["due"]) for loop in loops if "zeppelin" in loop["title"])

    server.call_tool("loop_update", action="open", text="Book the zeppelin", due="2027-02-01")
    server.call_tool("loop_update", action="defer", id="zeppelin", due="2027-03-01")
    assert get_loop() == ("open", "2027-03-01")
    server.call_tool("loop_update", action="reject", id="zeppelin", text="too slow")
    assert get_loop()[0] == "rejection"
    server.call_tool("loop_update", action="reopen", id="zeppelin", due="2027-04-01")
    assert get_loop() == ("open", "2027-04-01")


def test_log_adds_replaces_and_removes_a_fact(repo, server):
    server.call_tool("log", field="metrics.altitude", value=4)
    server.call_tool("log", field="metrics.altitude", value="5", action="replace")
    assert json.loads(repo.read_file("daily/2027-01-04.json"))["log"]["metrics"]["altitude"] == {"value": 5}
    server.call_tool("log", field="metrics.altitude", action="remove")
    assert "altitude" not in repo.read_file("daily/2027-01-04.json")


def test_verdict_becomes_a_finding(server):
    server.call_tool("audit_record", task_ids=["memory/db.md:3"], verdict="outdated", reason="We left Postgres.")
    assert server.call_tool("check", paths=["memory/db.md"], rules=["claim-outdated"])["total"] == 1


def test_repairs(repo, server):
    repo.commit_files({"memory/a.md": "# A\n\nSee [db](db.md).\n\n## Hosts\n\nWe rent two.\n\n## Old\n\nWe own one.\n"})
    move = {"action": "move", "path": "memory/db.md", "target": "memory/database.md"}
    preview = server.call_tool("repair", **move, dry_run=True)
    assert "+See [db](database.md)." in preview["diff"]
    assert not preview["written"] and not get_status(repo)
    assert server.call_tool("repair", **move)["written"]
    server.call_tool("repair", action="retire", path="memory/a.md", line=9, reason="We sold it.")
    server.call_tool("repair", action="split", path="memory/a.md", sections=["Hosts"])
    assert "We rent" not in repo.read_file("memory/a.md") and "We own" not in repo.read_file("memory/a.md")
    server.call_tool("repair", action="merge", path="memory/database.md", target="memory/a.md")
    assert "We use Postgres" in repo.read_file("memory/a.md")
    repo.write_files({"memory/c.md": "---\ndescription: Hosts: two\n---\n# C\n"})
    assert server.call_tool("repair", action="fix", path="memory/c.md")["paths"] == ["memory/c.md"]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("capture", {"type": "idea", "text": "A."}, "hypothesis"),
        ("capture", {"type": "bias"}, "text"),
        ("capture", {"type": "bias", "text": "A.", "dryrun": True}, "no argument dryrun"),
        ("search", {"query": "a", "limit": 0}, "limit"),
        ("loop_list", {"offset": 9999}, "Start from 0"),
        ("loop_update", {"action": "defer", "id": "L1"}, "requires the argument due"),
        ("loop_update", {"action": "open", "text": "A", "due": "soon"}, "due"),
        ("log", {"field": "cafeine", "value": "none"}, "caffeine"),
        ("check", {"rules": ["link-ded"]}, "link-dead"),
        ("check", {"paths": ["../outside.md"]}, "not a path inside"),
        ("check", {"paths": ["src"]}, "No memory was found in src"),
        ("audit_record", {"task_ids": ["memory/db.md:3"], "verdict": "conflict", "reason": "A."}, "requires other"),
        ("repair", {"action": "fix", "path": ".."}, "not a path inside"),
        ("repair", {"action": "fix", "path": "memory/missing.md"}, "No memory was found"),
        ("repair", {"action": "move", "path": "memory/db.md", "target": "../db.md"}, "not a path inside"),
        ("repair", {"action": "move", "path": "memory/db.md", "target": ".git/db.md"}, "directory of git"),
        ("repair", {"action": "move", "path": "memory/db.md", "target": "src/db.py"}, "not be memory"),
        ("repair", {"action": "move", "path": "memory/db.md", "target": ".mcp.json"}, "not be memory"),
        ("repair", {"action": "move", "path": "memory/db.md", "target": ".claude/settings.json"}, "not be memory"),
        ("repair", {"action": "move", "path": "src/main.py", "target": "memory/main.md"}, "outside the memory"),
        ("repair", {"action": "retire", "path": "memory/link.md", "reason": "Old."}, "not a path inside"),
        ("repair", {"action": "split", "path": "src/main.py"}, "not a memory file"),
        ("repair", {"action": "retire", "path": "principles.md", "reason": "Old."}, "canon"),
        ("repair", {"action": "merge", "path": "memory/db.md", "target": "principles.md"}, "canon"),
        ("repair", {"action": "move", "path": "principles.md", "target": "memory/ideas.md"}, "canon"),
        ("repair", {"action": "move", "path": "memlint.toml", "target": "memory/config.md"}, "nothing was written"),
    ],
)
def test_bad_call_gets_a_clear_error_and_changes_nothing(repo, server, name, arguments, expected):
    assert expected in server.get_error(name, **arguments)
    assert not get_status(repo)
    assert [path.read_text() for path in repo.path.parent.glob("*.md")] == ["# Outside\n"]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        (
            "search",
            {"limit": 0},
            "query is required, and must be a string of 1 to 2000 characters. limit must be an integer from 1 to 100.",
        ),
        (
            "check",
            {"minimum_severity": "Warn"},
            "minimum_severity must be one of error, warning or info. Did you mean warning?",
        ),
        ("check", {"paths": "memory"}, "paths must be a list, each item a string."),
        ("log", {"field": "meals", "value": []}, "value must be a string, an integer or a number."),
        ("loop_update", {"action": "open", "due": "soon"}, "due must be a date as YYYY-MM-DD."),
    ],
)
def test_invalid_argument_is_described(server, name, arguments, expected):
    assert server.get_error(name, **arguments) == f"{name}: {expected}"


def test_every_argument_has_a_short_error(server):
    for name, tool in server.list_tools().items():
        for argument in tool.input_schema["properties"]:
            message = server.get_error(name, **{argument: {}})
            assert f" {argument} must be " in message
            assert len(message) < 400


def test_misspelled_names_get_a_suggestion(server):
    assert "Did you mean search?" in server.get_error("serch")
    assert "Did you mean query?" in server.get_error("search", qeury="a")
    assert "Did you mean state?" in server.get_error("context", shapes=["stat"])


def test_brief_without_sources_says_why_it_is_empty(tmp_path):
    repo = Repo(tmp_path / "repo").commit_files(
        {"SOUL.md": "Be direct.\n", "AGENTS.md": "Be brief.\n", "MEMORY.md": "Tea.\n"}
    )
    with connect_server(repo.path) as server:
        assert "no file of loops" in server.call_tool("brief")["text"]
    assert "no file of loops" in repo.run_memlint("brief", "--print").err
    assert "no file of loops" in repo.run_memlint("brief").err
    assert "no file of loops" not in repo.read_file("BRIEF.md")
    assert not repo.write_files({"open-loops.md": "# Open loops\n"}).run_memlint("brief", "--print").err


def test_captured_principle_is_only_a_proposal(repo, server):
    reply = server.call_tool("capture", type="principle", text="Always book the zeppelin early.")
    assert "principles.md" not in reply["paths"]
    assert "zeppelin" in repo.run_memlint("proposal", "list").out


def test_secrets_are_masked(repo, server):
    token = build_token()
    repo.write_files({"memory/key.md": f"# Key\n\nThe zeppelin token is {token}\n"})
    replies = [
        server.call_tool("search", query="zeppelin token"),
        server.call_tool("check"),
        server.call_tool("repair", action="retire", path="memory/key.md", reason="Old.", dry_run=True),
        server.get_error("capture", type="bias", text=f"Use {token}"),
        server.get_error("capture", type=token, text="A."),
        server.get_error("why", name=token),
    ]
    assert "zeppelin" in str(replies[0]) and "zeppelin" in str(replies[2])
    assert token[8:] not in str(replies)


def test_long_replies_are_paged_within_the_cap_and_lose_nothing(repo, server):
    titles = [f"{'飛行船' * 30} {index}" for index in range(300)]
    repo.write_files({"open-loops.md": "# Open loops\n\n" + "".join(f"- [ ] {title}\n" for title in titles)})
    listed_titles, offset, page_count = [], 0, 0
    while offset is not None:
        result = server.get_result("loop_list", offset=offset)
        assert 2 * SIZES["tokens"](result.content[0].text) < 25_000
        listed_titles += [loop["title"] for loop in result.structured_content["loops"]]
        offset, page_count = result.structured_content["next_offset"], page_count + 1
    assert page_count > 1
    assert listed_titles == titles


def test_missing_extra_is_one_line(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp_types", None)
    result = repo.run_memlint("mcp")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "mkdocs-memlint[mcp] @ git+" in result.err


def test_input_schemas_forbid_the_arguments_that_calls_reject(server):
    assert {tool.input_schema["additionalProperties"] for tool in server.list_tools().values()} == {False}
