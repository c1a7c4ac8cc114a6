"""The four hooks, on payloads in the form that each vendor documents."""

import json
import os
import subprocess

import pytest

from memlint.hooks.dispatch import EVENTS
from tests.support.cli_helpers import (
    AGENT,
    JOURNAL,
    LOG,
    LOOPS,
    initialize_repo,
    read_all_files,
    run_hook,
    run_successfully,
    run_with_stdin,
)
from tests.support.repos import build_token

pytestmark = pytest.mark.usefixtures("memlint_on_path")

VENDORS = {
    "Claude Code": lambda repo, path: {"tool_name": "Write", "tool_input": {"file_path": str(repo.path / path)}},
    "Codex": lambda repo, path: {
        "tool_name": "apply_patch",
        "tool_input": {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n+x\n*** End Patch"},
    },
}


def test_session_start_builds_current_brief_and_installs_git_hooks(initialized_repo, tmp_path):
    run_successfully(initialized_repo, "loop", "open", "Pick a host", "--due=2027-01-10")
    clone = initialized_repo.commit_files().create_clone(tmp_path / "clone")
    before = read_all_files(clone)
    assert "Pick a host — was due 2027-01-10, 1 day ago" in run_hook(clone, "session-start", today="2027-01-11")
    assert read_all_files(clone) == before
    commit = clone.stage_files({"principles.md": "- Mine.\n"}).run_git("commit", "-m", "x", env=AGENT, check=False)
    assert (commit.returncode, "canon-undeclared" in commit.stderr) == (1, True)


@pytest.mark.parametrize("word", ["words ", "말 😀"])
def test_session_start_stays_within_both_vendors_caps(initialized_repo, word):
    loops = "".join(f"- [ ] L{n} 2026-12-01 {word * 30}, due 2026-12-20\n" for n in range(300))
    text = run_hook(
        initialized_repo.write_files({LOOPS: loops, "docs/NOW.md": f"{word * 20}\n" * 200}), "session-start"
    )
    assert len(text.encode()) < 10_000
    assert all(expected_text in text for expected_text in ("more in open-loops.md", "more lines in docs/NOW.md"))


def test_session_start_names_branches_with_unmerged_memory(initialized_repo):
    for branch, files in (("claude/memory", {LOG: "- 2027-01-04 [bias] New.\n"}), ("code", {"a.py": "pass\n"})):
        initialized_repo.run_git("checkout", "--quiet", "-b", branch)
        initialized_repo.commit_files(files).run_git("checkout", "--quiet", "main")
    text = run_hook(initialized_repo, "session-start")
    assert ("claude/memory" in text, "a.py" in text) == (True, False)
    initialized_repo.run_git("merge", "--squash", "claude/memory")
    initialized_repo.run_git("commit", "--no-verify", "-m", "Squash")
    assert "claude/memory" not in run_hook(initialized_repo, "session-start")


def test_session_start_returns_brief_when_hook_installation_fails(initialized_repo):
    text = run_hook(initialized_repo.write_files({".git/hooks": "Not a folder."}), "session-start")
    assert all(expected_text in text for expected_text in ("could not maintain", "## Open loops"))


@pytest.mark.parametrize("layout", ["loop", "chart", "gardener"])
def test_prompt_journals_text_without_output(repo, layout):
    expected_text = "  See [it](gone.md), due 2020-01-01.\r\n\tÜber 😀 "
    assert run_hook(initialize_repo(repo, layout), "prompt", prompt=expected_text) is None
    assert repo.read_file(JOURNAL).endswith(f" | User\n{expected_text}\n")
    assert repo.get_findings() == []


@pytest.mark.parametrize(
    "payload",
    [
        {"prompt": "<task-notification>\n<result>Promote the rule.</result>\n</task-notification>"},
        {"prompt": "Promote the rule.", "agent_id": "a1", "agent_type": "worker"},
    ],
    ids=["Claude Code", "Codex"],
)
def test_prompt_skips_agent_text(initialized_repo, payload):
    before = read_all_files(initialized_repo)
    assert (run_hook(initialized_repo, "prompt", **payload), read_all_files(initialized_repo)) == (None, before)
    run_hook(initialized_repo, "prompt", prompt="What is a <task-notification>?")
    assert initialized_repo.read_file(JOURNAL).endswith(" | User\nWhat is a <task-notification>?\n")


def test_prompt_redacts_secret_with_notice(initialized_repo):
    assert "rotating" in run_hook(initialized_repo, "prompt", prompt=f"Use {build_token()}")["systemMessage"]
    assert build_token()[4:] not in initialized_repo.read_file(JOURNAL)


@pytest.mark.parametrize("vendor", VENDORS)
def test_post_edit_reports_new_findings_once(initialized_repo, vendor):
    old = "# A\n\n[old](old.md)\n"
    initialized_repo.commit_files({"memory/a.md": old, "memory/b.md": "[a](a.md#a)\n"})

    def edit_file(path, text):
        response = run_hook(
            initialized_repo.write_files({path: text}), "post-edit", **VENDORS[vendor](initialized_repo, path)
        )
        assert not response or response["hookSpecificOutput"]["hookEventName"] == "PostToolUse"
        return response and response["hookSpecificOutput"]["additionalContext"]

    assert (edit_file("memory/a.md", f"{old}Fine.\n"), edit_file("tool.py", "pass\n")) == (None, None)
    context = edit_file("memory/a.md", old.replace("# A", "# Other"))
    assert ("memory/b.md:1: error anchor-dead" in context, "old.md" in context) == (True, False)
    assert edit_file("memory/a.md", old.replace("# A", "# Other") + "More.\n") is None
    assert "link-dead" in edit_file("memory/new.md", "[x](gone.md)\n")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("# Part", "# Other", "far.md:1: error anchor-dead"),
        ("name: Nick", "name: Other", "far.md:2: warning link-dead"),
        ("[next](next.md)", "", "next.md:1: warning index-missing"),
    ],
)
def test_post_edit_reports_findings_in_other_files(repo, old, new, expected):
    note = "---\nname: Nick\ndescription: A note\n---\n# Part\n\n[next](next.md)\n"
    files = {
        "MEMORY.md": "- [One](my_note.md)\n- [Far](far.md)\n",
        "my_note.md": note,
        "far.md": "[[My Note#Part]]\n[[nick]]\n[old](gone.md)\n",
        "next.md": "Words.\n",
    }
    repo.commit_files({f".claude/memory/{name}": text for name, text in files.items()})
    repo.write_files({".claude/memory/my_note.md": note.replace(old, new)})
    response = run_hook(repo, "post-edit", **VENDORS["Claude Code"](repo, ".claude/memory/my_note.md"))
    [line] = response["hookSpecificOutput"]["additionalContext"].split("\n")[1:]
    assert expected in line
    assert "link-dead .claude/memory/far.md:3" in repo.get_locations()


@pytest.mark.parametrize(("topic", "expected"), [("Words.\n", True), ("[[new]]\n", False)])
def test_post_edit_reports_new_note_missing_from_index(repo, topic, expected):
    note = "---\nname: {}\ndescription: A note\n---\n"
    files = {"MEMORY.md": "- [Topic](topic.md)\n", "topic.md": note.format("topic") + topic, "lost.md": "Words.\n"}
    repo.commit_files({f".claude/memory/{name}": text for name, text in files.items()})
    repo.write_files({".claude/memory/new.md": note.format("new")})
    response = str(run_hook(repo, "post-edit", **VENDORS["Codex"](repo, ".claude/memory/new.md")))
    assert ("new.md:1: warning index-missing" in response, "lost.md" in response) == (expected, False)


def test_post_edit_reports_rewritten_history(initialized_repo):
    initialized_repo.commit_files({LOG: "- 2027-01-02 [bias] As it was said.\n"}).write_files(
        {LOG: "- 2027-01-02 [bias] Better.\n"}
    )
    assert "history-rewritten" in str(
        run_hook(initialized_repo, "post-edit", **VENDORS["Codex"](initialized_repo, LOG))
    )


@pytest.mark.parametrize(("layout", "writer"), [("loop", "card"), ("gardener", "debrief")])
def test_stop_asks_once_and_only_after_real_output(repo, layout, writer):
    run_hook(initialize_repo(repo, layout).write_files({"before.py": "pass\n"}), "session-start")
    assert "decision" not in (run_hook(repo, "stop") or {})
    repo.write_files({"tool.py": "pass\n"})
    assert run_hook(repo, "stop", stop_hook_active=True) is None
    response = run_hook(repo, "stop")
    assert (set(response), response["decision"]) == ({"decision", "reason"}, "block")
    assert f"memlint {writer}" in response["reason"]
    assert run_hook(repo.write_files({"more.py": "pass\n"}), "stop") is None


def test_stop_counts_work_that_was_committed_and_not_what_was_pulled(initialized_repo, tmp_path):
    clone = initialized_repo.create_clone(tmp_path / "clone")
    run_hook(clone.write_files({"before.py": "pass\n"}), "session-start")
    initialized_repo.commit_files({"theirs.py": "pass\n", "debriefs/2027-01-04-b.md": "# Theirs\n"})
    clone.run_git("pull", "--quiet")
    assert run_hook(clone.commit_files(), "stop") is None
    assert run_hook(clone.commit_files({"tool.py": "pass\n"}), "stop")["reason"].startswith(
        "This session changed tool.py, and"
    )


def test_stop_does_not_request_existing_record(initialized_repo):
    run_hook(initialized_repo, "session-start")
    run_successfully(initialized_repo.write_files({"tool.py": "pass\n"}), "card", "A tool")
    assert set(run_hook(initialized_repo, "stop")) == {"systemMessage"}


def test_stop_in_the_cloud_names_memory_until_it_is_pushed(initialized_repo, tmp_path, monkeypatch):
    clone = initialized_repo.create_clone(tmp_path / "clone")
    monkeypatch.setenv("CLAUDE_CODE_REMOTE", "true")
    clone.run_git("checkout", "--quiet", "-b", "claude/a")
    run_hook(clone, "session-start")
    run_successfully(clone, "capture", "bias", "New.")
    assert run_hook(clone, "stop")["reason"].startswith(f"Memory not yet committed: BRIEF.md, {LOG}.")
    assert run_hook(clone, "stop") is None
    assert f"not yet pushed: BRIEF.md, {LOG}" in run_hook(clone.commit_files(), "stop")["reason"]
    clone.run_git("push", "--quiet", "origin", "claude/a")
    assert run_hook(clone, "stop") is None


def test_stop_in_the_cloud_names_a_file_again_when_it_changes_after_a_push(initialized_repo, tmp_path, monkeypatch):
    clone = initialized_repo.create_clone(tmp_path / "clone")
    monkeypatch.setenv("CLAUDE_CODE_REMOTE", "true")
    for turn in ("First", "Second"):
        run_hook(clone, "prompt", prompt=turn)
        assert f"not yet committed: {JOURNAL}" in run_hook(clone, "stop")["reason"]
        clone.commit_files().run_git("push", "--quiet", "origin", "HEAD:claude/a")
        assert run_hook(clone, "stop", stop_hook_active=True) is None


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("invalid_input", [b"{oops", b"\xff\x00", b"[1]", b"[" * 100_000], ids=range(4))
def test_invalid_input_returns_notice(initialized_repo, event, invalid_input):
    run = run_with_stdin(initialized_repo, invalid_input, "hook", event)
    assert (run.code, "not a JSON object" in run.out) == (0, True)


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("value", [None, 3, ["x"], {"file_path": "a\0.md", "command": 1}, "\ud800\0"], ids=range(5))
def test_fields_of_the_wrong_type_block_nothing(initialized_repo, event, value, monkeypatch):
    monkeypatch.delenv("MEMLINT_DEBUG")
    response = run_hook(initialized_repo, event, **dict.fromkeys(["cwd", "session_id", "prompt", "tool_input"], value))
    assert not isinstance(response, dict) or set(response) == {"systemMessage"}


@pytest.mark.parametrize("event", EVENTS)
def test_invalid_config_returns_notice(initialized_repo, event):
    response = run_hook(
        initialized_repo.write_files({"memlint.toml": "oops"}),
        event,
        prompt="Hi",
        **VENDORS["Codex"](initialized_repo, LOG),
    )
    assert "not valid TOML" in response["systemMessage"]


@pytest.mark.parametrize("path", [".claude/settings.json", ".codex/hooks.json"])
@pytest.mark.parametrize("missing", [False, True])
def test_installed_commands_run_from_subdirectory_or_report_missing_memlint(repo, path, missing):
    initialize_repo(repo, "loop", more=["--journal-prompts"])
    (repo.path / ".memlint/source").unlink(missing_ok=True)
    environment = os.environ | {"CLAUDE_PROJECT_DIR": str(repo.path)} | ({"PATH": "/usr/bin:/bin"} if missing else {})
    payload, responses = json.dumps({"cwd": str(repo.path / "memory"), "prompt": "Hello"}), {}
    for event, [group] in json.loads(repo.read_file(path))["hooks"].items():
        command = ["sh", "-c", group["hooks"][0]["command"]]
        responses[event] = subprocess.check_output(
            command, input=payload, cwd=repo.path / "memory", env=environment, text=True
        )
    assert ["not installed" in response for response in responses.values()] == [missing] * 4
    if missing:
        assert set(json.loads(responses["Stop"])) == {"systemMessage"}
    else:
        assert ("# Brief" in responses["SessionStart"], "Hello" in repo.read_file(JOURNAL)) == (True, True)


@pytest.mark.parametrize("path", [".claude/settings.json", ".codex/hooks.json"])
@pytest.mark.parametrize("launcher", [None, "exec /no/such/python\n"], ids=["no launcher", "a broken install"])
def test_hook_launch_failure_returns_notice(initialized_repo, path, launcher):
    groups = json.loads(initialized_repo.write_files({".memlint/run": launcher}).read_file(path))["hooks"].values()
    commands = [["sh", "-c", group["hooks"][0]["command"]] for [group] in groups]
    responses = [
        json.loads(subprocess.check_output(command, input=b"{}", cwd=initialized_repo.path)) for command in commands
    ]
    assert ["could not start" in response["systemMessage"] for response in responses] == [True] * 3
