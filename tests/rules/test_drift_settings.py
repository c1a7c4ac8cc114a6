"""Versions that workflows, Dockerfiles, project files and tags contradict."""

import random

import pytest

from memlint.parsing.manifests.settings import Setting, read_settings
from tests.rules.test_drift import commit_change, get_messages

WORKFLOW = ".github/workflows/ci.yml"
NODE_STEP = "steps:\n  - uses: actions/setup-node@v4\n    with:\n      node-version: %s\n"
PROVIDER = 'required_providers {\n  aws = {\n    source = "hashicorp/aws"\n    version = "~> %s"\n  }\n}\n'
SWIFT_PACKAGE = '.package(url: "https://example.com/acme/beacon-ios-sdk", from: "%s"),\n'


def get_severities(repo):
    findings = repo.get_findings(hints=True)
    return [finding["severity"] for finding in findings if finding["rule"] == "version-mismatch"]


@pytest.mark.parametrize(
    ("text", "path", "template", "old", "new"),
    [
        ("CI runs on Node.js 20.", WORKFLOW, NODE_STEP, "20", "24"),
        ("The image is `python:3.11-slim`.", "Dockerfile", "FROM python:%s-slim\n", "3.11", "3.13"),
        ("AWS provider `~> 5.95`", "infra/versions.tf", PROVIDER, "5.95", "6.2"),
        ("- **Minimum iOS**: 15.0", "App.xcconfig", "IPHONEOS_DEPLOYMENT_TARGET = %s;\n", "15.0", "17.0"),
        ("- Beacon iOS SDK (11.8.1+)", "Package.swift", SWIFT_PACKAGE, "11.8.1", "12.0.0"),
        ("The target is ES2020.", "tsconfig.json", '{\n  "target": "ES%s"\n}\n', "2020", "2023"),
        ("- Target SDK: 34", "app/build.gradle", "android {\n  targetSdk = %s\n}\n", "34", "36"),
        ("HA 2025.8.0, as `hacs.json` says.", "hacs.json", '{"homeassistant": "%s"}', "2025.8.0", "2026.3.0"),
        ("- **App version**: 1.4.0", "App.xcconfig", "MARKETING_VERSION = %s\n", "1.4.0", "2.0.0"),
        ("Version: 1.4.0", "VERSION", "%s\n", "1.4.0", "2.0.0"),
        ("- **Node.js**: the runtime (>=18.0)", "package.json", '{"engines": {"node": ">=%s"}}', "18.0", "22.1"),
        ("The build output needs Vite 5.", "package.json", '{"dependencies": {"vite": "^%s"}}', "5.0.0", "7.0.0"),
    ],
)
def test_replaced_version_is_reported_with_its_commit(repo, text, path, template, old, new):
    commit_change(repo, text, {path: template % old}, {path: template % new})
    [message] = get_messages(repo)
    assert f"but {path} has " in message
    assert f"{new} (commit {repo.run_git('rev-parse', '--short=7', 'HEAD').stdout.strip()}" in message


@pytest.mark.parametrize(
    ("text", "other_files"),
    [
        ("Needs Node 20+.", {}),
        ("CI runs on Node 24.", {}),
        ("My laptop has Node 22.", {}),
        ("`fetch` is global since Node 20.", {}),
        ("We test Node 20 and Node 24.", {}),
        ("- 2026-11-01: CI runs on Node 20.", {}),
        ("The server runs on Node 20.", {"Dockerfile": "FROM node:20-alpine\n"}),
        ("The server runs on Node 20.", {"package.json": '{"engines": {"node": ">=20"}}'}),
    ],
)
def test_version_that_the_workflow_does_not_contradict(repo, text, other_files):
    commit_change(repo, text, {WORKFLOW: NODE_STEP % "20", **other_files}, {WORKFLOW: NODE_STEP % "24"})
    assert get_messages(repo) == []


def test_setting_is_traced_to_another_file(repo):
    before = {"App.xcconfig": "IPHONEOS_DEPLOYMENT_TARGET = 15.0\n"}
    commit_change(repo, "Targets iOS 15.0.", before, {"App.xcconfig": "\n", "Project.swift": '.iOS("18.0")\n'})
    [message] = get_messages(repo)
    assert message.startswith("This says iOS 15.0, but Project.swift has 18.0 (commit ")


def test_build_setting_needs_no_history(repo):
    repo.commit_files({"CLAUDE.md": "- Min SDK: 24\n", "app/build.gradle": "android {\n  minSdk = 26\n}\n"})
    assert get_messages(repo) == ["This says Min SDK 24, but app/build.gradle has 26."]


def test_new_tag_outdates_a_cached_result(repo):
    repo.commit_files({"CLAUDE.md": "Current release: **v2.9.0**\n", "go.mod": "module shop\n"})
    repo.run_git("tag", "v2.9.0")
    repo.run_git("tag", "v3.0.0-rc1")
    assert get_messages(repo) == []
    repo.run_git("tag", "v2.10.0")
    assert get_messages(repo) == ["This says version 2.9.0, but 2.10.0 is tagged."]


@pytest.mark.parametrize(
    ("text", "name", "new", "expected"),
    [
        ("Uses polly 8.1.4.", "polly", "8.1.5", "info"),
        ("Uses polly 8.1.4.", "polly", "8.2.0", "info"),
        ("Uses polly 8.1.4.", "polly", "8.9.0", "warning"),
        ("Uses polly 8.1.4.", "polly", "9.0.0", "warning"),
        ("Install polly 8.1.4.", "polly", "8.1.5", "warning"),
        ("Uses Django 8.1.", "django", "8.2.0", "warning"),
    ],
)
def test_severity_follows_the_lag(repo, text, name, new, expected):
    commit_change(repo, text, {"requirements.txt": f"{name}==8.1.4\n"}, {"requirements.txt": f"{name}=={new}\n"})
    assert get_severities(repo) == [expected]


def test_bill_of_materials_has_the_version_of_its_family(repo):
    repo.commit_files(
        {"CLAUDE.md": "Tests use JUnit 5.\n", "build.gradle": 'api(platform("org.junit:junit-bom:6.0.1"))\n'}
    )
    assert get_messages(repo) == ["This says JUnit 5, but build.gradle has 6.0.1."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_are_read_as_editors_save_them(encoding, newline):
    data = "FROM node:22-alpine\n# FROM node:18\nEXPOSE 8080".replace("\n", newline).encode(encoding)
    assert read_settings(data, "Dockerfile") == [Setting("node", "22")]


def test_any_bytes_give_only_versions():
    generator = random.Random(7)
    pieces = [b"node", b"version", b"1", b".", b"20", b":", b" ", b'"', b"\n", b">=", b"\xff", b"\0", b"ES", b"v", b"#"]
    for _ in range(500):
        settings = read_settings(b"".join(generator.choices(pieces, k=30)), "Dockerfile")
        assert all(setting.requirement.lstrip(">=").replace(".", "").isdecimal() for setting in settings)
