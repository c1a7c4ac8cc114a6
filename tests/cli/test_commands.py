"""The output of the read-only commands."""

import json
import re
import shlex
import subprocess
import sys

import jsonschema
import networkx as nx
import pytest

from memlint.cli.main import COMMANDS
from memlint.engine.registry import get_rules
from tests.support.repos import PROJECT, TODAY, Repo, build_token, run_memlint

MECHANISM = "mech.nutrition.caffeine_half_life"


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("healthy")).copy_example().commit_files()


@pytest.fixture(scope="module")
def rotten(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("rotten")).copy_example("rotten").commit_files()


def test_healthy_example_has_no_findings(healthy):
    run = healthy.run_memlint("check", "--strict")
    assert run.code == 0
    assert re.fullmatch(rf"Checked \d+ memory files \(chart, gardener, loop\) on {TODAY}: no findings\.\n", run.out)


def test_rotten_example_findings_match_its_readme(rotten):
    readme = (PROJECT / "examples" / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| \w+ \| `([\w-]+)` \| `([^`]+)` \|", readme)
    assert listed
    assert sorted((finding["rule"], finding["path"]) for finding in rotten.get_findings()) == sorted(listed)


def test_text_format_has_location_source_message_and_help_without_color(rotten):
    run = rotten.run_memlint("check")
    assert run.code == 1
    assert (
        'open-loops.md:5:34: error deadman-overdue: L3 "Pick a host" was due on 2026-12-15, 20 days ago.\n'
        "  5 | - [ ] L3 2026-11-09 Pick a host, due 2026-12-15\n"
        "  help: Close it as resolved, rejected or expired, or give it a new date. "
        "Run memlint loop resolve L3, or memlint loop defer L3 --due DATE.\n"
    ) in run.out
    assert run.out.splitlines()[-1].startswith("Checked 7 memory files")
    assert "\x1b" not in run.out


@pytest.mark.parametrize("mode", [[], ["--staged"]])
def test_json_matches_its_schema(rotten, mode):
    result = json.loads(rotten.run_memlint("check", "--format", "json", *mode).out)
    jsonschema.validate(result, json.loads((PROJECT / "schemas" / "findings.schema.json").read_text()))
    assert (result["version"], result["today"], result["files"]) == (1, TODAY, 7)
    assert {"new" in finding for finding in result["findings"]} == {bool(mode)}


@pytest.mark.parametrize("command", ["check --format json", "graph"])
def test_output_does_not_depend_on_the_hash_seed(rotten, command, monkeypatch):
    outputs = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        arguments = [sys.executable, "-m", "memlint", *command.split(), "-C", rotten.path, "--today", TODAY]
        outputs.add(subprocess.run(arguments, cwd=PROJECT, capture_output=True, text=True).stdout)
    assert outputs == {rotten.run_memlint(*command.split()).out}


@pytest.mark.parametrize("command", ["check", "check --staged", "status", "graph", f"why {MECHANISM}"])
def test_subdirectory_gives_same_output(rotten, command, monkeypatch):
    monkeypatch.chdir(rotten.path / "memory")
    assert run_memlint(*command.split(), "--today", TODAY) == rotten.run_memlint(*command.split())


def test_path_argument_filters_findings(rotten):
    assert rotten.get_locations("memory") == [
        "capture-invalid memory/capture-log.md:4",
        "fence-unclosed memory/hosting.md:5",
    ]
    assert rotten.run_memlint("check", "memory/hosting.md").code == 0
    assert rotten.run_memlint("check", "memory/hosting.md", "--strict").code == 1


def test_info_findings_require_verbose(repo):
    repo.write_files({"memory/a.md": "Alone.\n"})
    assert "No live file leads to this note." not in repo.run_memlint("check").out
    assert "No live file leads to this note." in repo.run_memlint("check", "--verbose").out


def test_many_findings_of_one_kind_are_grouped(repo):
    repo.write_files({"CLAUDE.md": "".join(f"- [a](gone-{number}.md)\n" for number in range(60))})
    assert len(repo.run_memlint("check").out.splitlines()) < 40
    assert repo.run_memlint("check", "--all").out.count("does not exist.") == 60


def test_columns_align_with_wide_characters(repo):
    repo.write_files(
        {"memlint.toml": '[budgets."memory/*"]\nlines = 2\n', "memory/한글.md": "a\n", "memory/abcd.md": "a\n"}
    )
    rows = [row for row in repo.run_memlint("status").out.replace("한글", "abcd").split("\n") if "abcd.md" in row]
    assert len(rows) == 2 and rows[0] == rows[1]


def test_status_summarizes_memory(healthy):
    out = re.sub(" +", " ", healthy.run_memlint("status").out)
    assert "Layouts chart, gardener, loop" in out
    assert "2027-01-06 in 2 days L11 Run a restore drill" in out
    assert "docs/NOW.md 21 of 25 lines 4 left hard" in out
    assert "Claude Code loads at start\n CLAUDE.md" in out


@pytest.mark.parametrize("name", [MECHANISM, "No caffeine after noon"])
def test_why_resolves_provenance_from_either_end(healthy, name):
    run = healthy.run_memlint("why", name)
    assert run.code == 0
    for part in ("No caffeine after noon.", MECHANISM, "Example 2019 (J Sleep)", "journal:2026-10-07#09:12"):
        assert part in run.out


def test_why_suggests_the_nearest_id(healthy):
    run = healthy.run_memlint("why", MECHANISM.replace("half_life", "halflife"))
    assert run.code == 2
    assert f"Did you mean {MECHANISM}?" in run.err


def test_graph_formats_describe_same_graph(healthy):
    graph = json.loads(healthy.run_memlint("graph", "--format", "json").out)
    edges = sorted((edge["source"], edge["target"], edge["type"]) for edge in graph["edges"])
    assert {kind for _, _, kind in edges} >= {"links", "cites", "supported_by", "supersedes"}
    graphml = nx.parse_graphml(healthy.run_memlint("graph", "--format", "graphml").out)
    assert set(graphml) == {node["id"] for node in graph["nodes"]}
    assert sorted(graphml.edges(data="type")) == edges
    first, *lines = healthy.run_memlint("graph", "--format", "mermaid").out.splitlines()
    assert first == "flowchart LR"
    nodes = [line for line in lines if re.fullmatch(r'  n\d+[\[({/]+"[^"]+"[\])}/]+', line)]
    arrows = [line for line in lines if re.fullmatch(r"  n\d+ -->\|[a-z ]+\| n\d+", line)]
    assert (len(nodes), len(arrows), len(lines)) == (len(graphml), len(edges), len(graphml) + len(edges))


@pytest.mark.parametrize("command", ["check", "check --format json", "check --staged", "status", "graph", "why L1"])
def test_no_command_prints_a_secret(repo, command):
    run = repo.stage_files({"open-loops.md": f"- [ ] L1 Use {build_token()}, due 2026-12-01\n"}).run_memlint(
        *command.split()
    )
    assert "L1" in run.out
    assert build_token()[4:20] not in run.out + run.err


def test_rules_lists_each_with_its_severity():
    rows = re.findall(r"(?m)^  (\S+) +(error|warning|info) +\S", run_memlint("rules").out)
    assert rows == [(rule.id, rule.severity) for rule in get_rules().values()]


def test_explain_suggests_the_nearest_rule():
    run = run_memlint("explain", "link-ded")
    assert run.code == 2
    assert "There is no rule link-ded. Did you mean link-dead?" in run.err


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_the_common_options(command):
    arguments = [sys.executable, "-m", "memlint", *shlex.split(command), "--help"]
    result = subprocess.run(arguments, cwd=PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert re.search(rf"example:\n  .*memlint {command}", result.stdout)
    assert "--today YYYY-MM-DD" in result.stdout
    assert "-C DIR" in result.stdout
