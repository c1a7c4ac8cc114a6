"""Bad input gets a finding or a one-line error, and the other files are still checked."""

import pytest

from tests.support.repos import Repo, run_memlint

CONTROL_FILES = {"CLAUDE.md": "Read [this](gone.md).\n", "comprehensive_memory.md": "# Mechanisms\n"}
INVALID_FILES = {
    "trailing comma": ("state.json", '{"a": 1,}', "schema-invalid", "a comma follows the last value"),
    "empty json": ("user_profile.json", "", "schema-invalid", "the file is empty"),
    "wrong json": ("user_profile.json", "[1]", "schema-invalid", "must be a table of keys"),
    "nan": ("state.json", '{"a": NaN}', "schema-invalid", "NaN is no JSON number"),
    "deep json": ("state.json", "[" * 5000, "unreadable", "nested past the limit of 64"),
    "yaml": ("memory/a.md", "---\nname: [a\n---\n", "frontmatter-invalid", "YAML"),
    "repeated key": ("memory/a.md", "---\nname: a\nname: b\n---\n", "frontmatter-invalid", "repeated"),
    "latin-1": ("memory/a.md", b"caf\xe9\n", "unreadable", "is not UTF-8"),
    "utf-16": ("memory/a.md", "Hello\n".encode("utf-16"), "unreadable", "is not UTF-8"),
    "nul": ("memory/a.md", b"a\0b\n", "unreadable", "NUL bytes"),
}


@pytest.mark.parametrize("mode", [[], ["--staged"]], ids=["work tree", "index"])
@pytest.mark.parametrize("case", INVALID_FILES)
def test_invalid_file_gets_one_finding(repo, case, mode):
    path, content, rule, expected_text = INVALID_FILES[case]
    control_finding, finding = repo.stage_files(CONTROL_FILES | {path: content}).get_findings(*mode)
    assert control_finding["message"] == "gone.md does not exist."
    assert (finding["path"], finding["rule"], finding["severity"]) == (path, rule, "error")
    assert expected_text in finding["message"]


@pytest.mark.parametrize("case", INVALID_FILES)
def test_other_commands_tolerate_invalid_file(repo, case):
    path, content, _, _ = INVALID_FILES[case]
    repo.write_files(CONTROL_FILES | {path: content})
    assert [repo.run_memlint(*command).code for command in (["check"], ["status"], ["graph"], ["why", path])] == [
        1,
        0,
        0,
        0,
    ]


def test_body_after_invalid_front_matter_is_checked(repo):
    repo.write_files({"memory/a.md": "---\nname: a: b\n---\n[x](gone.md)\n"})
    assert repo.get_locations() == ["frontmatter-invalid memory/a.md:2", "link-dead memory/a.md:4"]


@pytest.mark.parametrize("mode", [[], ["--staged"]], ids=["work tree", "index"])
@pytest.mark.parametrize("target", ["gone.md", "a.md"], ids=["dangling", "loop"])
def test_dangling_symlink_is_reported(repo, target, mode):
    (repo.write_files(CONTROL_FILES | {"memory/b.md": "Fine.\n"}).path / "memory/a.md").symlink_to(target)
    assert repo.stage_files().get_locations(*mode) == ["link-dead CLAUDE.md:1", "unreadable memory/a.md:1"]


def test_symlink_outside_repository_is_not_read(repo, tmp_path):
    (tmp_path / "outside.md").write_text("[x](gone.md)\n")
    (repo.path / "CLAUDE.md").symlink_to(tmp_path / "outside.md")
    (finding,) = repo.get_findings()
    assert finding["message"].startswith("This symlink leaves the repo")


@pytest.mark.parametrize("git", [True, False], ids=["no commit", "outside git"])
def test_directory_without_history_is_checked(tmp_path, git):
    assert Repo(tmp_path, git).write_files(CONTROL_FILES).get_locations() == ["link-dead CLAUDE.md:1"]


@pytest.mark.parametrize("name", ["my note.md", "記憶.md", "-n.md", 'a"b.md', "[a]*.md"])
def test_unusual_file_names_are_checked(repo, name):
    repo.commit_files({f"memory/{name}": b"\xef\xbb\xbf# Title\r\n\r\n[x](gone.md)\r\n"})
    assert repo.get_locations() == repo.get_locations("--staged") == [f"link-dead memory/{name}:3"]


def test_ignored_and_deleted_files_are_not_checked(repo):
    repo.commit_files(
        {".gitignore": "memory/local.md\n", "memory/old.md": "[x](gone.md)\n", "CLAUDE.md": "Be brief.\n"}
    )
    assert repo.write_files({"memory/local.md": "[x](gone.md)\n", "memory/old.md": None}).get_locations() == []


@pytest.mark.parametrize("command", ["check", "check --staged", "check --format json", "status", "graph"])
def test_missing_memory_is_an_error(repo, command):
    run = repo.stage_files({"app.py": "print()\n", "README.md": "# App\n"}).run_memlint(*command.split())
    assert (run.code, run.out) == (2, "")
    assert "No memory was found" in run.err


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ("check --today 2027-02-30", "2027-02-30 is not a real date"),
        ("check --format xml", "xml"),
        ("check nowhere", "nowhere does not exist."),
        ("check -C nowhere", "nowhere"),
        ("check --rule nothing", "There is no rule nothing."),
        ("chekc", "chekc"),
        ("why", "ID"),
    ],
)
def test_invalid_arguments_print_one_line(repo, monkeypatch, arguments, expected_text):
    monkeypatch.chdir(repo.write_files(CONTROL_FILES).path)
    run = run_memlint(*arguments.split())
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert expected_text in run.err


@pytest.mark.parametrize(
    "files",
    [
        {"NOW.md": "---\ndate: 0001-01-01\n---\n# Now\n\n- Pay the rent, due March 3\n"},
        {"open-loops.md": "- [ ] L1 Renew the licence that runs to 9999-12-31, due tomorrow\n"},
        {"capture-log.md": "# Captures\n", "memory/cards/9999-12-31-a.md": "# Card\n"},
        {"NOW.md": "Last updated: 2027-01-01\n", "memlint.toml": "[windows]\nstale = 999999999\nreview = 999999\n"},
        {
            "memory/a.md": "<!-- memlint: generated -->\n" + "\n" * 500_001,
            "memlint.toml": '[budgets."memory/a.md"]\nitems = 3\n',
        },
    ],
    ids=["zero date", "maximum date", "maximum date in a name", "huge windows", "huge generated file"],
)
def test_extreme_values_do_not_stop_the_check(tmp_path, files):
    assert "link-dead CLAUDE.md:1" in Repo(tmp_path, git=False).write_files(CONTROL_FILES | files).get_locations()


def test_glob_with_too_many_expansions_is_refused(repo):
    run = repo.write_files(CONTROL_FILES | {"memlint.toml": 'exclude = ["{1..9999}.md"]\n'}).run_memlint("check")
    assert run.code == 2
    assert "{1..9999}.md expands to more than 1,000 patterns" in run.err


def test_rule_file_with_too_many_glob_expansions_is_skipped(repo):
    repo.write_files(CONTROL_FILES | {".claude/rules/a.md": "---\npaths: src/{1..9999}.ts\n---\nBe brief.\n"})
    assert repo.get_locations() == ["link-dead CLAUDE.md:1"]


def test_daily_log_that_is_not_an_object_has_no_metrics(repo):
    config = '[roles]\ndaily = ["days/*.md"]\n[metrics.steps]\nmin = 1\nprotocol = "Walk"\n'
    run = repo.write_files({"days/2027-01-01.md": "[1]\n", "memlint.toml": config}).run_memlint("report")
    assert "steps, at least 1: no complete day was reported" in run.out
