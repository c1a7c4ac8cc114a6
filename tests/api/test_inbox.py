import json
import os
import subprocess
import sys
import tempfile

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memlint.util.resources import read_resource
from tests.support.cli_helpers import (
    AGENT,
    LOG,
    initialize_repo,
    list_items,
    read_all_files,
    run_hook,
    run_successfully,
)
from tests.support.repos import TODAY, Repo, build_token

RULE = "No coffee after two."


def build_request(name, operation, created_at=f"{TODAY}T08:00:00Z", **arguments):
    request = {"version": 1, "id": name, "created_at": created_at, "operation": operation, "arguments": arguments}
    return {f".memlint/inbox/{name}.json": request}


def build_capture(name="c", text="Walks clear my head.", **options):
    return build_request(name, "capture", type="hypothesis", text=text, **options)


def list_inbox(repo):
    return json.loads(run_successfully(repo, "inbox", "list", "--format=json"))


@pytest.fixture
def memory(repo):
    initialize_repo(repo, "loop", "chart").run_git("config", "core.hooksPath", os.devnull)
    run_successfully(repo, "protocol", "add", RULE, "--why", "It lingers.", "--confidence", "0.3")
    return repo.commit_files()


def test_requests_apply_in_order_on_their_own_dates_and_once(memory):
    day = "2027-01-02"
    requests = (
        build_request("z", "loop open", f"{day}T07:00:00+01:00", text="Pick a host")
        | build_request("a", "loop reject", f"{day}T06:30:00Z", id="L1", reason="no gain")
        | build_request("y", "log", f"{day}T08:00:00Z", field="caffeine", value="08:00 95mg coffee")
        | build_request("x", "log", f"{day}T08:01:00Z", field="caffeine", value="08:00 60mg tea", replace=True)
        | build_request("w", "log", f"{day}T08:02:00Z", field="routine.walk", value="done")
        | build_request("v", "log", f"{day}T08:03:00Z", field="routine.walk", remove=True)
        | build_request("u", "journal", f"{day}T08:04:00Z", text="Slept well.")
        | build_capture(created_at=f"{day}T23:50:00Z")
    )
    assert "8 waiting requests" in str(run_hook(memory.commit_files(requests), "session-start"))
    assert run_successfully(memory, "inbox", "apply") == "Applied 8 requests.\n"
    assert [item["state"] for item in list_items(memory)] == ["rejection"]
    assert f"- {day} [hypothesis] Walks clear my head.\n" in memory.read_file(LOG)
    assert "Walks clear my head." in memory.read_file("BRIEF.md")
    assert [drink["amount_mg"] for drink in json.loads(memory.read_file(f"daily/{day}.json"))["log"]["caffeine"]] == [
        60
    ]
    assert "matched" in run_successfully(memory, "integrity")
    applied_files = read_all_files(memory)
    run_successfully(memory.write_files(requests), "inbox", "apply")
    assert read_all_files(memory) == applied_files


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"{", "not valid JSON"),
        (b"\xff\xfe\x00", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "must be"),
        *(
            (request[".memlint/inbox/bad.json"], reason)
            for request, reason in [
                (build_request("bad", "init"), "operation must be"),
                (build_request("bad", "loop resolve", id="L9"), "no item"),
                (build_request("bad", "loop defer", id="L9", due="soon"), "due must be a date"),
                (build_request("bad", "proposal approve", id=RULE, approval="Ada"), "not a known key"),
                (build_request("bad", "proposal approve", id=RULE), "not committed"),
                (build_request("bad", "journal", text=f"Key:\n{build_token()}"), "rotate"),
                (build_request("bad", "inbox dismiss", id="../../../state"), "No failed request"),
                (build_capture("bad", created_at="2027-02-01T08:00:00Z"), "clock"),
                (build_capture("bad", created_at="2027-01-01T08:00:00"), "offset"),
            ]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_failed_request_is_kept_and_the_others_apply(repo, content, reason):
    repo.commit_files({LOG: "# Capture log\n"}).write_files(build_capture() | {".memlint/inbox/bad.json": content})
    run_successfully(repo, "inbox", "apply")
    inbox = list_inbox(repo)
    assert (inbox["pending"], inbox["applied"]) == ([], ["c"])
    assert [reason in entry["reason"] for entry in inbox["failed"]] == [True]
    assert not any(build_token().encode() in data for data in read_all_files(repo).values())
    run_successfully(repo.write_files(build_request("d", "inbox dismiss", id="bad")), "inbox", "apply")
    assert list_inbox(repo)["failed"] == []


def test_agent_commit_under_the_owners_name_is_no_approval(memory, monkeypatch, tmp_path):
    (message_path := tmp_path / "message").write_text("Add a request\n")
    with monkeypatch.context() as patch:
        patch.setenv(*next(iter(AGENT.items())))
        memory.stage_files(build_request("a", "proposal approve", id=RULE))
        run_successfully(memory, "check", "--commit-msg", message_path)
    assert "an agent committed" in run_successfully(
        memory.commit_files(message=message_path.read_text()), "inbox", "apply"
    )
    assert '"confidence": 0.3' in memory.read_file("user_profile.json")


def test_kill_at_each_rename_or_deletion_applies_once(tmp_path):
    source = """import os, sys
from memlint.cli.main import main
remaining = int(sys.argv[1])
def count_step(event, arguments):
    global remaining
    if event in ("os.rename", "os.remove") and "cache" not in str(arguments[0]) and (remaining := remaining - 1) < 0:
        os._exit(9)
sys.addaudithook(count_step)
sys.exit(main(["inbox", "apply", "-C", sys.argv[2]]))"""
    for step_count in range(40):
        repo = Repo(tmp_path / str(step_count)).commit_files({LOG: "# Capture log\n"} | build_capture())
        exit_code = subprocess.run([sys.executable, "-c", source, str(step_count), repo.path]).returncode
        run_successfully(repo, "inbox", "apply")
        assert repo.read_file(LOG).count("Walks") == 1
        assert list_inbox(repo) == {"pending": [], "failed": [], "applied": ["c"]}
        if exit_code == 0:
            break
    assert (exit_code, step_count > 2) == (0, True)


def test_workflow_commits_through_the_gate_and_replans_after_a_refused_push(memory, tmp_path):
    late_request = build_request("late", "loop open", "2026-12-01T08:00:00Z", text="Pay rent", due="2026-12-02")
    memory.commit_files(late_request | build_request("a", "proposal approve", id=RULE))
    remote = memory.create_clone(tmp_path / "remote.git", "--bare")
    runner = remote.create_clone(tmp_path / "runner")
    memory.commit_files(build_capture())
    # A second device pushes just before the runner does.
    hook = f'#!/bin/sh\nrm "$0"\nunset GIT_DIR\ngit -C "{memory.path}" push --quiet "{remote.path}" main\n'
    (runner.write_files({".git/hooks/pre-push": hook}).path / ".git/hooks/pre-push").chmod(0o755)
    steps = yaml.safe_load(read_resource("templates/workflows/inbox.yml"))["jobs"]["apply"]["steps"]
    [step] = [step for step in steps if step.get("id") == "apply"]
    variables = {"RUNNER_TEMP": tmp_path, "GITHUB_REF": "refs/heads/main", "GITHUB_OUTPUT": tmp_path / "output"}
    variables["PATH"] = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | step["env"] | variables
    result = subprocess.run(
        ["bash", "-ec", step["run"]], cwd=runner.path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    final = remote.create_clone(tmp_path / "final")
    assert list_inbox(final) == {"pending": [], "failed": [], "applied": ["a", "c", "late"]}
    assert '"confidence": 0.8' in final.read_file("user_profile.json")
    assert "Canon: user_profile.json\nApproved-by: Owner" in final.run_git("log", "-1", "--format=%B").stdout


SCHEMA = json.loads(read_resource("schemas/request.schema.json"))
TEXTS = st.one_of(
    st.text(max_size=12),
    st.sampled_from(["L1", RULE, TODAY, "9999-12-31", "0001-01-01", "principle", "caffeine", "08:00 9mg", "\ud800 a"]),
    st.sampled_from(["metrics.x", "3", "[caffeine] 08:00 9mg", "See [[gone]]", "a, due 2020-01-01", "x\nCanon: y"]),
)


@st.composite
def draw_request(draw):
    operation = draw(st.sampled_from(SCHEMA["properties"]["operation"]["enum"]))
    schema = SCHEMA["$defs"][operation.replace(" ", "_")]
    strategies = {
        key: st.booleans()
        if field.get("type") == "boolean"
        else st.sampled_from(field["enum"])
        if "enum" in field
        else TEXTS
        for key, field in schema["properties"].items()
    }
    required = {key: strategies.pop(key) for key in schema["required"]}
    return operation, draw(st.fixed_dictionaries(required, optional=strategies))


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(st.lists(draw_request(), min_size=30, max_size=30))
def test_any_requests_are_applied_or_kept_and_pass_the_gate(memory, tmp_path, requests):
    repo = memory.create_clone(tempfile.mkdtemp(dir=tmp_path))
    for index, (operation, arguments) in enumerate(requests):
        repo.write_files(build_request(f"r{index:02}", operation, f"2027-01-03T08:{index:02}:00Z", **arguments))
    run_successfully(repo.commit_files(), "inbox", "apply")
    inbox = list_inbox(repo)
    assert (inbox["pending"], len(inbox["failed"]) + len(inbox["applied"])) == ([], len(requests))
    run_successfully(repo.stage_files(), "check", "--staged")


def test_request_named_as_a_glob_takes_no_approval_from_another_file(memory):
    [request] = build_request("a", "proposal approve", id=RULE).values()
    memory.commit_files({".memlint/inbox/[ac].json": request}, author="Claude <noreply@anthropic.com>")
    assert "an agent committed" in run_successfully(memory.commit_files(build_capture("c")), "inbox", "apply")
    assert '"confidence": 0.3' in memory.read_file("user_profile.json")
