"""`changes`, annotations, the step summary and SARIF."""

import json

import pytest

from tests.support.gate_fixtures import (
    AGENT,
    LOG,
    PRINCIPLES,
    PROMOTED,
    build_capture,
    build_mechanism,
    build_profile,
    build_protocol,
    replace_text,
)
from tests.support.repos import TODAY, build_token

NAP = "Nap after lunch."
LOOPS = f"""- [ ] L1 2026-11-20 Pick a host for the catalogue, due 2027-04-01
- [x] L2 2026-11-21 Print labels for the seed drawers — rejected {TODAY}: no printer
- [ ] L3 {TODAY} Renew the domain
"""


@pytest.fixture
def summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def test_changes_lists_each_entry(gated_repo):
    gated_repo.commit_files(PROMOTED | build_profile(build_protocol(), build_protocol(NAP, 0.3)), author=AGENT)
    commit = gated_repo.run_git("rev-parse", "HEAD").stdout[:7]
    gated_repo.commit_files({"open-loops.md": LOOPS} | build_mechanism("It lasts five hours.")).write_files(
        build_capture()
    )
    assert gated_repo.run_memlint("changes", "base").out.splitlines() == [
        "2 commits since base by Claude and Owner.",
        "Canon is what only a person may approve: principles, profile, rules in force and memlint.toml.",
        "",
        "Canon",
        f'- added "Never deploy on a Friday." in principles.md — Claude, {commit}, NOT APPROVED',
        "",
        "Rules — Claude",
        f'- proposed "{NAP}" (confidence 0.3)',
        "",
        "Mechanisms — Owner",
        '- changed mech.nutrition.caffeine from "Caffeine has a half-life of about eight hours." '
        'to "It lasts five hours."',
        "",
        "Loops — Owner",
        '- deferred L1 "Pick a host for the catalogue" from 2027-03-01 to 2027-04-01',
        '- rejected L2 "Print labels for the seed drawers": "no printer"',
        '- opened L3 "Renew the domain"',
        "",
        "Captures — not committed",
        '- captured question "Who checks the backups?"',
    ]


def test_changes_says_when_canon_is_untouched(gated_repo):
    assert gated_repo.run_memlint("changes", "base").out == "0 commits since base. No memory changed.\n"
    assert "Canon is unchanged." in gated_repo.commit_files(build_capture()).run_memlint("changes", "base").out


@pytest.mark.parametrize(("approval", "displayed"), [("Ada", "approved by Ada"), ("Claude", "NOT APPROVED")])
def test_changes_shows_only_a_real_approval(gated_repo, approval, displayed):
    gated_repo.commit_files(PROMOTED, author=AGENT, message=f"Promote\n\nApproved-by: {approval}")
    [change] = json.loads(gated_repo.run_memlint("changes", "base", "--format", "json").out)["changes"]
    assert change["by"].endswith(displayed)


def test_annotations_keep_to_the_limits_worst_first(gated_repo, summary):
    gated_repo.commit_files({"memory/a.md": "[[unwritten]]\n", "memory/z,100%.md": "[x](gone.md)\n" * 120})
    lines = gated_repo.run_memlint("check", "--since", "base", "--format", "github").out.splitlines()
    commands = [line for line in lines if line.startswith("::")]
    assert [line.split()[0] for line in commands] == ["::error"] * 10 + ["::warning"]
    assert commands[0].startswith("::error file=memory/z%2C100%25.md,line=1,")
    assert "… and 21 more" in summary.read_text()


def test_memory_text_is_escaped(gated_repo, summary):
    line = "::stop-commands::x ##[error] <img src=x> @ada fixes #1"
    gated_repo.commit_files(
        {"principles.md": f"{PRINCIPLES}\n{line}\n", "canon/a\n::notice::b.md": "Be kind.\n"}, author=AGENT
    )
    for arguments in (("check", "--since", "base"), ("changes", "base")):
        assert not any(line.lstrip().startswith("::") for line in gated_repo.run_memlint(*arguments).out.splitlines())
    out = gated_repo.run_memlint("check", "--since", "base", "--format", "github").out
    assert all(line.startswith("::error file=") for line in out.splitlines()[:-1])
    assert "stop-commands" in summary.read_text()
    assert "##[" not in out
    assert not any(live in summary.read_text() for live in (" <img", "@ada", "#1"))


@pytest.mark.parametrize("layout", ["text", "json", "github", "sarif"])
def test_no_secret_is_quoted_from_a_file_a_diff_or_a_trailer(gated_repo, summary, layout):
    key = build_token()
    loops = {"open-loops.md": f"- [ ] L5 Rotate {key}\n"}
    gated_repo.commit_files(replace_text(LOG, "new tools", key) | loops | build_mechanism(f"Use {key} daily.")).run_git(
        "tag", "leak"
    )
    files = (
        {LOG: "", "open-loops.md": "", "principles.md": f"- Use {key}\n"}
        | build_mechanism()
        | build_profile(build_protocol(key))
    )
    gated_repo.commit_files(files, author=AGENT, message=f"Tidy\n\nApproved-by: journal:{key}")
    output = (
        gated_repo.run_memlint("check", "--since", "leak", "--format", layout).out
        + gated_repo.run_memlint("changes", "leak").out
    )
    assert "item-vanished" in output
    assert key[4:16] not in output + (summary.read_text() if layout == "github" else "")


def test_sarif_result_has_rule_and_location(gated_repo):
    gated_repo.commit_files({"memory/a b.md": "[x](gone.md)\n"})
    [result] = json.loads(gated_repo.run_memlint("check", "--since", "base", "--format", "sarif").out)["runs"]
    first = result["results"][0]
    assert result["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"] == "link-dead"
    assert (first["level"], first["baselineState"]) == ("error", "new")
    assert first["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "memory/a%20b.md"}


def test_sarif_message_has_no_placeholder(gated_repo):
    gated_repo.commit_files({"memory/a.md": "[x](plan.md)\n", "memory/v{0}/plan.md": "Text.\n"})
    [run] = json.loads(gated_repo.run_memlint("check", "--since", "base", "--format", "sarif").out)["runs"]
    assert any("v{{0}}/plan.md" in result["message"]["text"] for result in run["results"])


def test_log_line_is_no_workflow_command(gated_repo):
    links = "".join(f"[x](gone{index}.md)\n" for index in range(11))
    gated_repo.commit_files({"memory/##[group]a.md": links, "::group::a/package.json": "{"})
    lines = gated_repo.run_memlint("check", "--format", "github").out.splitlines()
    log_lines = [line for line in lines if not line.startswith(("::error ", "::warning ", "::notice "))]
    assert len([line for line in log_lines if "group" in line]) == 2
    assert not [line for line in log_lines if "##[" in line or line.startswith("::")]
