"""Every page in docs/rules/ is a test: its Bad and Good examples become real git repos, checked on 2027-01-04.

An example is a sequence of captions. A caption is a paragraph that opens with backticks and has one of these forms:

    `PATH`:                                         the fenced block below is the file, left uncommitted
    `PATH`, staged:                                 ...or added to the index
    `PATH`, committed on DATE:                      ...or committed
    `PATH`, committed on DATE by `NAME <MAIL>`:     ...by that author, and not by the repo's owner
    `PATH`, deleted.                                no block; may go on with "and committed on DATE"
    `PATH`, moved to `PATH`.                        likewise
    `git commit` on DATE by `NAME <MAIL>`:          commits all so far; the block is the message, and "by" is optional
    `memlint check ARGUMENTS` reports:              the block is every finding of the page's rule, and ends Bad

Good is the corrected Bad. It starts from Bad's steps, less those on a file that Good names itself, and less Bad's
`git commit` steps if it has one of its own. It is checked with Bad's arguments.

Inside a file:

    text <repeat 30 times>      that many copies of the line
    <U+200B>                    that character
    <byte E9>                   that byte, which makes the file invalid UTF-8
    <token>                     a GitHub token, made at run time

An example with a `site-packages` directory is checked in a new process, with that directory on its path.

In a finding, <commit> stands for a commit's id.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

import pytest

from memlint.engine.registry import get_rules
from tests.support.repos import PROJECT, TODAY, build_token, run_memlint

PAGE_DIRECTORY = PROJECT / "docs" / "rules"
RULE_IDS = sorted(path.stem for path in PAGE_DIRECTORY.glob("*.md") if path.name != "README.md")

BLOCK_PATTERN = re.compile(
    r"(?ms)^(?P<fence>`{3,})\w*\n(?P<block>.*?)^(?P=fence)$|^## (?P<heading>[^\n]+)|^(?P<text>\S.*?)\n$"
)
CAPTION_PATTERN = re.compile(
    r"`(?P<name>[^`]+)`(?:, (?P<deleted>deleted)|, moved to `(?P<moved>[^`]+)`)?(?:, (?P<staged>staged))?"
    r"(?:(?:(?:,| and) committed)? on (?P<day>[\d-]{10})(?: by `(?P<author>[^`]+)`)?)?(?: reports)?[:.]"
)


class Step(NamedTuple):
    name: str
    deleted: str | None
    moved: str | None
    staged: str | None
    day: str | None
    author: str | None
    block: str | None = None


def read_page(rule_id):
    return (PAGE_DIRECTORY / f"{rule_id}.md").read_text(encoding="utf-8")


def parse_examples(rule_id):
    """Return the steps under each heading of the page of `rule`."""
    sections, steps = {}, []
    for match in BLOCK_PATTERN.finditer(read_page(rule_id)):
        if match["heading"]:
            steps = sections[match["heading"]] = []
        elif match["fence"]:
            assert steps and steps[-1].block is None, f"This block has no caption:\n{match['block']}"
            steps[-1] = steps[-1]._replace(block=match["block"])
        elif caption := CAPTION_PATTERN.fullmatch(match["text"].replace("\n", " ")):
            steps.append(Step(**caption.groupdict()))
    return sections


def expand_placeholders(block):
    text = re.sub(r"(?m)^(.*) <repeat (\d+) times>\n", lambda match: f"{match[1]}\n" * int(match[2]), block)
    text = re.sub(r"<U\+(\w+)>", lambda match: chr(int(match[1], 16)), text).replace("<token>", build_token())
    return re.sub(rb"<byte (\w\w)>", lambda match: bytes.fromhex(match[1].decode()), text.encode())


def apply_steps(repo, steps):
    for step in steps:
        if step.name == "git commit":
            repo.commit_files(day=step.day or TODAY, message=step.block, author=step.author)
            continue
        if step.moved:
            repo.write_files({step.moved: repo.read_file(step.name), step.name: None})
        else:
            repo.write_files({step.name: None if step.deleted else expand_placeholders(step.block)})
        if step.day:
            repo.commit_files(day=step.day, author=step.author)
        elif step.staged:
            repo.stage_files()


def run_check(repo, arguments):
    site_directory = repo.path / "site-packages"
    if not site_directory.exists():
        return repo.get_findings(*arguments, hints=True)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(PROJECT), str(site_directory)])}
    command = [sys.executable, "-m", "memlint", "check", "--format", "json", *arguments]
    return json.loads(subprocess.run(command, cwd=repo.path, env=environment, capture_output=True).stdout)["findings"]


def get_reported_lines(repo, rule_id, command):
    program, check, *arguments = shlex.split(command.name)
    assert (program, check) == ("memlint", "check")
    findings = [finding for finding in run_check(repo, arguments) if finding["rule"] == rule_id]
    assert all(finding["severity"] != "info" for finding in findings) or "--verbose" in arguments
    lines = ("{path}:{line}: {severity}: {message}".format(**finding) for finding in findings)
    return [re.sub(r"(: In |\(commit )[0-9a-f]{7}\b", r"\1<commit>", line) for line in lines]


@pytest.mark.parametrize("rule_id", RULE_IDS)
def test_bad_example_reports_listed_findings(repo, rule_id):
    *steps, command = parse_examples(rule_id)["Bad"]
    apply_steps(repo, steps)
    assert command.block.strip()
    assert get_reported_lines(repo, rule_id, command) == command.block.splitlines()


@pytest.mark.parametrize("rule_id", RULE_IDS)
def test_good_example_reports_nothing(repo, rule_id):
    sections = parse_examples(rule_id)
    (*bad, command), good = sections["Bad"], sections["Good"]
    assert good
    rewritten = {step.name for step in good if step.block is not None}
    apply_steps(repo, [step for step in bad if step.name not in rewritten] + good)
    assert get_reported_lines(repo, rule_id, command) == []


@pytest.mark.parametrize("rule_id", RULE_IDS)
def test_explain_prints_complete_page(rule_id):
    introduction, _, sections = read_page(rule_id).partition("\n## ")
    run = run_memlint("explain", rule_id)
    assert (run.code, run.out.startswith(introduction), run.out.endswith(sections), run.err) == (0, True, True, "")
    assert read_page(rule_id).startswith(f"# {rule_id}\n")
    assert list(parse_examples(rule_id)) == ["Why it matters", "Bad", "Good", "What to do"]
    assert get_rules()[rule_id].severity in read_page(rule_id).partition("\n## ")[0].lower()


def test_rules_and_pages_correspond():
    assert sorted(rule.id for rule in get_rules().values() if rule.is_builtin) == RULE_IDS
