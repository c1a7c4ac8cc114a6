"""Third-party rules, installed as distributions and run in new processes."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import distributions

import pytest

from memlint.util import entry_points
from tests.support.repos import PROJECT, build_token

# The example in the documentation is the plugin under test.
EXAMPLE = re.search(r"(?s)```python\n(.*?)```", (PROJECT / "docs" / "plugins.md").read_text(encoding="utf-8"))[1]
IMPORTS = "from memlint.engine.registry import rule\n"
FAILING_RULE = IMPORTS + "@rule('acme-broken', family='acme', severity='info', scope='{}')\ndef check(*_):\n    {}\n"
FILES = {"CLAUDE.md": "See [a](gone.md).\n\nTBD: the host.\n"}


@pytest.fixture
def site_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("site-packages")


@pytest.fixture
def install_plugin(site_directory):
    def write_distribution(name, source):
        metadata_directory = site_directory / f"{name}-1.0.dist-info"
        metadata_directory.mkdir(exist_ok=True)
        (metadata_directory / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (metadata_directory / "entry_points.txt").write_text(f"[memlint.rules]\n{name} = {name}\n\n[other]\na = b\n")
        (site_directory / f"{name}.py").write_text(source)

    return write_distribution


@pytest.fixture
def run_command(repo, site_directory):
    def run_process(*arguments):
        paths = os.pathsep.join([str(PROJECT), str(site_directory)])
        environment = os.environ | {"PYTHONPATH": paths}
        command = [sys.executable, "-m", "memlint", *arguments]
        return subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True)

    repo.commit_files(FILES)
    return run_process


def get_messages(run_command, *arguments):
    result = run_command("check", "--format", "json", *arguments)
    assert result.stderr == ""
    return {finding["rule"]: finding["message"] for finding in json.loads(result.stdout)["findings"]}


def test_plugin_rule_is_run_listed_explained_and_configured(repo, install_plugin, run_command):
    install_plugin("acme_rules", EXAMPLE)
    assert get_messages(run_command)["acme-placeholder"] == "This line has a TBD."
    assert re.search(r"Acme\n\s*acme-placeholder +warning +A file has a TBD", run_command("rules").stdout)
    assert "\nAgents read a placeholder" in run_command("explain", "acme-placeholder").stdout
    repo.write_files({"memlint.toml": '[rules]\n"acme-*" = "off"\n'})
    assert set(get_messages(run_command)) == {"link-dead"}


def test_editing_plugin_invalidates_cached_findings(install_plugin, run_command, site_directory):
    install_plugin("acme_rules", EXAMPLE)
    assert get_messages(run_command)["acme-placeholder"] == "This line has a TBD."
    module_path = site_directory / "acme_rules.py"
    module_path.write_text(EXAMPLE.replace("This line", "That line"))
    # Python itself reuses the bytecode of a module whose size and modification second are unchanged.
    os.utime(module_path, (module_path.stat().st_mtime + 2,) * 2)
    assert get_messages(run_command)["acme-placeholder"] == "That line has a TBD."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import missing_dependency", "acme_broken (acme_broken) failed to load: ModuleNotFoundError"),
        ("", "declares no rule"),
        (FAILING_RULE.format("document", "pass").replace("acme-broken", "link-dead"), "link-dead is already declared"),
        (FAILING_RULE.format("document", "1 / 0"), "acme-broken failed on CLAUDE.md: ZeroDivisionError"),
        (FAILING_RULE.format("repository", "raise SystemExit(0)"), "acme-broken failed: SystemExit"),
        (FAILING_RULE.format("repository", "yield 'text'"), "acme-broken failed: ValidationError"),
        (FAILING_RULE.format("repository", f"raise KeyError('{build_token()}')"), "acme-broken failed: KeyError"),
    ],
    ids=["import", "no rule", "duplicate id", "exception", "exit", "invalid value", "secret"],
)
def test_failing_plugin_is_named_and_other_rules_run(install_plugin, run_command, source, expected):
    install_plugin("acme_broken", source)
    install_plugin("acme_rules", EXAMPLE)
    messages = get_messages(run_command)
    assert set(messages) == {"rule-failed", "acme-placeholder", "link-dead"}
    assert expected in messages["rule-failed"]
    assert build_token() not in messages["rule-failed"]


def test_failure_fails_every_check_but_not_commits(repo, install_plugin, run_command):
    install_plugin("acme_broken", FAILING_RULE.format("document", "1 / 0"))
    repo.commit_files({"CLAUDE.md": "Be brief.\n"})
    assert [run_command("check").returncode for _ in range(2)] == [1, 1]
    repo.write_files({"CLAUDE.md": "Be very brief.\n"}).stage_files()
    result = run_command("check", "--staged")
    assert result.returncode == 0
    assert "acme-broken" in result.stdout


def test_failing_commit_rule_is_named(repo, install_plugin, run_command):
    install_plugin("acme_broken", FAILING_RULE.format("commit", "1 / 0"))
    repo.commit_files({"CLAUDE.md": "Be brief.\n"})
    assert "acme-broken failed" in get_messages(run_command, "--since", "HEAD~1")["rule-failed"]


def test_chart_omits_message_of_rule_without_quote_flag(install_plugin, run_command, tmp_path_factory):
    install_plugin("acme_rules", EXAMPLE)
    output_directory = tmp_path_factory.mktemp("chart") / "site"
    result = run_command("site", "build", "--out", str(output_directory))
    assert result.returncode == 0, result.stderr
    content = b"".join(path.read_bytes() for path in output_directory.rglob("*") if path.is_file())
    assert b"A file has a TBD placeholder." in content
    assert b"This line has a TBD." not in content


def test_checked_repository_cannot_supply_plugins(repo, run_command):
    repo.write_files({"a-1.dist-info/entry_points.txt": "[memlint.rules]\na = acme_rules\n", "acme_rules.py": EXAMPLE})
    assert set(get_messages(run_command)) == {"link-dead"}


def test_discovery_agrees_with_importlib(install_plugin, site_directory, monkeypatch):
    install_plugin("acme_rules", EXAMPLE)
    monkeypatch.setattr(sys, "path", [str(site_directory)])
    (distribution,) = distributions(path=sys.path)
    expected = [(entry.name, entry.module) for entry in distribution.entry_points.select(group="memlint.rules")]
    assert [(entry.name, entry.module) for entry in entry_points.find_entry_points.__wrapped__()] == expected
