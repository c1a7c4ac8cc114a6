"""The README's commands run as written, and every link in the docs leads somewhere."""

import os
import re
import shlex
import subprocess
import sys

from tests.support.repos import PROJECT, Repo

README = (PROJECT / "README.md").read_text("utf-8")


def test_readme_output_matches_check(repo):
    [(command, expected)] = re.findall(r"(?s)```console\n\$ memlint (.*?)\n(.*?)```", README)
    orders = "# Shop\n\n- The schema is in `src/db.js`.\n- Run `npm run migrate` after you change it.\n"
    code = "export const schema = {};\n"
    files = {"CLAUDE.md": orders, "src/db.js": code, "package.json": {"scripts": {"migrate": "node src/db.js"}}}
    repo.commit_files(files, day="2026-11-02")
    files = {
        "src/db.js": None,
        "src/schema.js": code,
        "package.json": {"scripts": {"db:migrate": "node src/schema.js"}},
    }
    commit_id = repo.commit_files(files, day="2026-12-18").run_git("rev-parse", "HEAD").stdout[:7]
    assert repo.run_memlint(*shlex.split(command)).out == re.sub(r"(?<=commit )\w{7}", commit_id, expected)


def test_readme_leads_from_an_empty_repo_to_a_report_and_a_locked_chart(tmp_path):
    [script] = re.findall(r"(?s)```sh\n(git init.*?)```", README)
    # The README's deadline must not pass while this test is in use.
    script = re.sub(r"--due \d{4}", "--due 2999", script).replace("--source URL", "--source https://example.com/m.git")
    path = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    run = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | path, input=b"", capture_output=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert b"Captures in the last 7 days: 1 hypothesis." in run.stdout
    published = [file.read_bytes() for file in (tmp_path / "chart").rglob("*") if file.is_file()]
    assert any(b"passphrase" in data for data in published)
    assert not any(b"Short walks" in data for data in published)


def test_no_link_in_the_docs_is_dead(tmp_path):
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=PROJECT, text=True)
    files = {name: (PROJECT / name).read_bytes() for name in listed.split("\0") if (PROJECT / name).is_file()}
    config = '[roles]\nnote = ["README.md", "docs/**/*.md", "benchmarks/*.md", "examples/README.md"]\n'
    copy = Repo(tmp_path, git=False).write_files(
        files | {"memlint.toml": config, "docs/probe.md": "[a](gate.md#none)\n"}
    )
    assert copy.get_locations("--rule", "link-dead", "--rule", "anchor-dead") == ["anchor-dead docs/probe.md:1"]
