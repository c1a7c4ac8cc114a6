"""An incremental check gives the findings of a full one, whatever the cache or an earlier snapshot holds."""

import gc
import os
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from datetime import date

import psutil
import pytest

from memlint.engine.runner import run_rules
from memlint.git import log
from memlint.git.project_root import find_project_root
from memlint.parsing import batch
from memlint.storage import cache, shards
from memlint.workspace import classifier, dependency_table, layered_map, name_index
from memlint.workspace import snapshot as snapshot_module
from memlint.workspace.index_state import find_changed_paths
from memlint.workspace.queries import document_query
from memlint.workspace.workspace import Workspace
from tests.support.repos import TODAY, build_token

NAMES = ["a", "b", "c", "d"]
DAYS = ["2026-10-01", "2026-12-20", "2027-01-04", "2027-01-20", "2027-06-01"]
CONFIGS = [
    "",
    "strict = false\n",
    '[roles]\nregistry = ["memory/a.md"]\n',
    'exclude = ["memory/b.md"]\n',
    '[budgets]\n"memory/c.md" = { lines = 5 }\n',
]
PATHS = [
    *(f"memory/{name}.md" for name in [*NAMES, *NAMES, "MEMORY", "open-loops", "capture-log", "sub/a", "sub/B"]),
    *("CLAUDE.md", "NOW.md", "docs/b.md", "decisions/0001-a.md", "decisions/0002-b.md", "memory/2025-12-20.md"),
]
OPERATIONS = ["write"] * 7 + ["commit"] * 3
OPERATIONS += ["delete", "move", "stage", "config", "ignore", "amend", "reset", "symlink", "branch", "merge"]
SEED_COUNT = int(os.environ.get("PROPERTY_SEEDS", "5"))


@pytest.fixture(autouse=True)
def enable_all_reuse(monkeypatch):
    """These repos are too small for their state to be sharded and layered, or their classifications reused."""
    monkeypatch.setattr(shards, "MAX_INLINE_BYTES", 300)
    monkeypatch.setattr(dependency_table, "MAX_RECENT_BYTES", 60)
    monkeypatch.setattr(layered_map, "MIN_BASE_RATIO", 1)
    monkeypatch.setattr(log, "MIN_CACHE_WRITE_COUNT", 1)
    monkeypatch.setattr(classifier, "MIN_REUSED_FILE_COUNT", 0)


def generate_note(rng):
    name = rng.choice(NAMES)
    front_matter = rng.choice(
        [
            "",
            f"---\nname: {name}\ndescription: d\n---\n",
            "---\naliases: [z]\nupdated: 2026-10-01\n---\n",
            f"---\nsupersedes: {rng.choice(['0001', '0002', name])}\n---\n",
            f"---\nmechanism_ref: mech.x.{name}\nwhy_brief: Why.\n---\n",
            f"---\nid: mech.x.{name}\n---\n",
        ]
    )
    lines = [f"[[{name}]]", f"[x]({name}.md#{rng.choice(NAMES)})", f"## {name}", "[[z]]", f"`memory/{name}.md`"]
    lines += [f"- [ ] {name}, due ~01-15", f"- [x] {name}", "text ^block", f"[[{name}#^block]]", "[[sub]]", "[d](sub/)"]
    lines += [f"@{rng.choice(PATHS)}", "[x](sub/b.md)", "ADR-1", f"Words {rng.random()}.", f"[[sub/{name}]]"]
    lines += ["<!-- memlint: ignore link-dead planned -->\n[[b]]"]
    return front_matter + "\n\n".join(rng.sample(lines, 5)) + "\n"


def apply_random_operation(repo, rng, day):
    path, operation = rng.choice(PATHS), rng.choice(OPERATIONS)
    file = repo.path / path
    if operation in ("write", "delete", "symlink"):
        file.unlink(missing_ok=True)
    if operation == "write":
        repo.write_files({path: generate_note(rng)})
    elif operation == "symlink" and file.parent.exists():
        file.symlink_to("a.md")
    elif operation == "move" and file.exists():
        (repo.path / "memory").mkdir(exist_ok=True)
        file.replace(repo.path / f"memory/{rng.choice(NAMES)}.md")
    elif operation == "stage":
        repo.stage_files()
    elif operation == "commit":
        repo.commit_files(day=day)
    elif operation == "amend":
        repo.stage_files().run_git(
            "commit", "--quiet", "--amend", "--allow-empty", "--no-edit", "--reset-author", day=day
        )
    elif operation == "reset":
        repo.run_git("reset", rng.choice(["--soft", "--hard"]), "HEAD~1", check=False)
    elif operation == "branch":
        repo.commit_files(day=day).run_git("branch", "--force", "side")
        repo.run_git("reset", "--hard", "HEAD~1")
    elif operation == "merge":
        repo.commit_files(day=day).run_git("merge", "--no-edit", "-Xours", "side", check=False, day=day)
        repo.commit_files(day=day)
    elif operation == "config":
        repo.write_files({"memlint.toml": rng.choice(CONFIGS)})
    elif operation == "ignore":
        repo.write_files({".gitignore": f"{rng.choice(NAMES)}.md\n"})


@contextmanager
def empty_cache(repo):
    cache_directory, backup_directory = repo.path / ".git/memlint", repo.path / ".git/backup"
    cache_directory.rename(backup_directory)
    yield
    shutil.rmtree(cache_directory)
    backup_directory.rename(cache_directory)


def open_workspace(repo, day=TODAY):
    return Workspace(find_project_root(str(repo.path)), date.fromisoformat(day))


def iter_random_states(repo, rng):
    """Change `repo` at random, and yield the date after each change."""
    repo.commit_files(
        {path: generate_note(rng) for path in rng.sample(PATHS, 7)} | {"AGENTS.md": "[[a]]\n"}, day=DAYS[0]
    )
    day = DAYS[0]
    for _ in range(20):
        day = rng.choice([day] * 8 + DAYS)
        apply_random_operation(repo, rng, day)
        yield day


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_cached_check_matches_full_check(repo, seed):
    rng = random.Random(seed)
    for day in iter_random_states(repo, rng):
        arguments = ["check", *rng.choice([[], ["--format", "json"]]), "--all", *rng.choice([[], [], ["--staged"]])]
        cached_result = repo.run_memlint(*arguments, today=day)
        assert cached_result.code in (0, 1)
        with empty_cache(repo):
            assert cached_result == repo.run_memlint(*arguments, today=day)


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_long_lived_workspace_matches_full_check(repo, seed):
    rng, workspace = random.Random(-1 - seed), None
    for day in iter_random_states(repo, rng):
        workspace = workspace or open_workspace(repo)
        workspace.today = date.fromisoformat(day)
        overlays = {rng.choice(PATHS): rng.choice([None, generate_note(rng)])}
        snapshot = workspace.get_snapshot()
        findings, overlay_findings = run_rules(snapshot), run_rules(snapshot.with_overlays(overlays))
        with empty_cache(repo), open_workspace(repo, day) as new_workspace:
            assert overlay_findings == run_rules(new_workspace.get_snapshot(overlays))
            assert findings == run_rules(new_workspace.get_snapshot())
    workspace.close()


@pytest.mark.parametrize("max_patched_count", [0, 4, 256])
def test_derived_snapshot_matches_full_check_after_files_are_added_and_removed(repo, monkeypatch, max_patched_count):
    monkeypatch.setattr(name_index, "MAX_PATCHED_NAME_COUNT", max_patched_count)
    names = ["release-plan", "Release_Plan", "user-release-plan", "release-plans", "team-roster"]
    paths = [f"memory/{directory}{name}.md" for directory in ("", "sub/") for name in names]
    links = "[[release-plan]]\n\n[[sub/release-plan]]\n\n[[release-plant]]\n\n[x](Team-Roster.md)\n"
    repo.commit_files({"memory/MEMORY.md": links, paths[0]: "Text.\n"})
    rng, overlays = random.Random(0), {}
    with open_workspace(repo) as workspace:
        snapshot = workspace.get_snapshot()
        run_rules(snapshot)
        for _ in range(15):
            changes = {path: rng.choice([None, "Text.\n"]) for path in rng.sample(paths, 3)}
            snapshot, overlays = snapshot.with_overlays(changes), overlays | changes
            findings = run_rules(snapshot)
            with empty_cache(repo), open_workspace(repo) as new_workspace:
                assert findings == run_rules(new_workspace.get_snapshot(overlays))


def test_changed_paths_do_not_depend_on_key_order():
    rng = random.Random(0)
    for _ in range(300):
        old, new = ({key: rng.choice([None, "", "x"]) for key in rng.sample(NAMES, rng.randrange(5))} for _ in range(2))
        assert find_changed_paths(old, new) == {key for key, _ in old.items() ^ new.items()}
        old, new = ({"first": "x", **values, "last": rng.choice("xy")} for values in (old, new))
        assert find_changed_paths(old, new) == {key for key, _ in old.items() ^ new.items()}


def test_snapshot_ignores_later_edits_and_commits(repo):
    repo.commit_files({"CLAUDE.md": "One.\n", "memory/a.md": "Committed.\n"}).write_files({"CLAUDE.md": "Two.\n"})
    with open_workspace(repo) as workspace:
        snapshot = workspace.get_snapshot()
        repo.commit_files({"CLAUDE.md": "Three.\n", "memory/a.md": "[Gone](gone.md)\n"})
        assert [snapshot.read_text(path) for path in snapshot.documents] == ["Two.\n", "Committed.\n"]
        assert run_rules(snapshot, "warning") == []
        assert [finding.rule for finding in run_rules(workspace.get_snapshot(), "warning")] == ["link-dead"]


def test_long_lived_workspace_releases_snapshots_logs_and_processes(repo):
    def count_instances(value_type):
        gc.collect()
        return sum(type(value) is value_type for value in gc.get_objects())

    repo.commit_files({"CLAUDE.md": "[[a]]\n", "memory/a.md": "A.\n"})
    initial_counts = {
        value_type: count_instances(value_type) for value_type in (snapshot_module.Snapshot, log.CommitLog)
    }
    initial_processes = set(psutil.Process().children())
    with open_workspace(repo) as workspace:
        for index in range(10):
            repo.commit_files({"NOW.md": f"- [ ] Item {index}, due ~01-15\n"})
            run_rules(workspace.get_snapshot({"memory/a.md": f"[[missing-{index}]]\n"}))
        assert len(set(psutil.Process().children()) - initial_processes) <= 2
        assert all(count_instances(value_type) <= count + 1 for value_type, count in initial_counts.items())
    assert set(psutil.Process().children()) <= initial_processes


def test_query_reruns_only_for_affected_documents(repo):
    evaluated_paths = []

    @document_query("test-linked-titles", str)
    def linked_titles(snapshot, document):
        evaluated_paths.append(document.path)
        return [snapshot.documents[f"memory/{link.target}.md"].title for link in document.links]

    repo.commit_files({"memory/a.md": "[[b]]\n", "memory/b.md": "# Old\n", "memory/c.md": "Unrelated.\n"})
    with open_workspace(repo) as workspace:
        snapshot = workspace.get_snapshot()
        assert snapshot.collect_items(linked_titles) == {"memory/a.md": ["Old"]}
        evaluated_paths.clear()
        assert snapshot.with_overlays({"memory/b.md": "# New\n"}).collect_items(linked_titles) == {
            "memory/a.md": ["New"]
        }
    assert evaluated_paths == ["memory/a.md", "memory/b.md"]


@pytest.mark.parametrize(
    ("overlays", "expected_paths"),
    [
        ({"memory/sub/c.md": "New.\n"}, ["memory/sub/c.md"]),
        ({"memory/sub/a.md": None}, []),
        ({"memory/sub/a.md": None, "memory/sub/b.md": None}, ["memory/links.md"]),
        ({"memory/new/a.md": "New.\n"}, ["memory/links.md", "memory/new/a.md"]),
    ],
)
def test_directory_name_changes_only_with_its_first_or_last_file(repo, overlays, expected_paths):
    evaluated_paths = []

    @document_query("test-linked-directories", bool)
    def check_directories(snapshot, document):
        evaluated_paths.append(document.path)
        return [snapshot.has_directory(f"memory/{link.target}") for link in document.links]

    repo.commit_files({"memory/links.md": "[[sub]] [[new]]\n", "memory/sub/a.md": "A.\n", "memory/sub/b.md": "B.\n"})
    with open_workspace(repo) as workspace:
        snapshot = workspace.get_snapshot()
        assert snapshot.evaluate_query(check_directories) == [True, False]
        evaluated_paths.clear()
        snapshot.with_overlays(overlays).evaluate_query(check_directories)
    assert evaluated_paths == expected_paths


def test_derived_snapshot_reuses_result_until_its_input_changes(repo):
    texts = []

    def read_note(snapshot):
        texts.append(snapshot.read_text("memory/a.md"))
        return texts[-1]

    repo.commit_files({"memory/a.md": "Old.\n", "memory/b.md": "B.\n"})
    with open_workspace(repo) as workspace:
        snapshot, results = workspace.get_snapshot(), []
        for overlays in ({}, {"memory/b.md": "Unrelated.\n"}, {"memory/a.md": "New.\n"}):
            snapshot = snapshot.with_overlays(overlays)
            results.append(snapshot.tracker.get_or_reuse("note", read_note, snapshot))
    assert (results, texts) == (["Old.\n", "Old.\n", "New.\n"], ["Old.\n", "New.\n"])


def test_commit_check_rewrites_no_shard_for_a_new_link(repo, monkeypatch):
    monkeypatch.setattr(shards, "MAX_INLINE_BYTES", 1000)
    monkeypatch.setattr(dependency_table, "MAX_RECENT_BYTES", 500)
    notes = {f"memory/note-{index}.md": f"[[note-{(index + 1) % 100}]]\n" for index in range(100)}
    repo.commit_files(notes | {"memory/MEMORY.md": "[[note-0]]\n"}).run_memlint("check", "--staged")
    shard_files = {path for path in list_cache_files(repo) if "shard" in path.name}
    repo.write_files({"memory/note-5.md": "[[note-6]] [[note-50]]\n"}).stage_files()
    assert repo.run_memlint("check", "--staged").code == 0
    assert shard_files == {path for path in list_cache_files(repo) if "shard" in path.name} != set()


def list_cache_files(repo):
    return [path for path in (repo.path / ".git/memlint").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data.replace(b"host", b"ghst"),
        lambda data: data[:200] + bytes(byte ^ 1 for byte in data[200:]),
    ],
)
def test_corrupt_cache_changes_no_result(repo, corrupt):
    expected = repo.copy_example("rotten").commit_files().run_memlint("check", "--all")
    assert {"documents.sqlite", "index", "history", "config"} <= {path.name for path in list_cache_files(repo)}
    for path in list_cache_files(repo):
        path.write_bytes(corrupt(path.read_bytes()))
    assert repo.run_memlint("check", "--all") == expected


def test_concurrent_processes_share_one_cache(repo):
    repo.copy_example("rotten").commit_files().write_files({"memory/new.md": "[[nowhere]]\n"})
    argument_lists = [["check", "--all"], ["check", "--all", "--staged"]] * 2
    expected = [repo.run_memlint(*arguments).out for arguments in argument_lists]
    shutil.rmtree(repo.path / ".git/memlint")
    command = [sys.executable, "-m", "memlint", "-C", repo.path, "--today", TODAY]
    processes = [subprocess.Popen([*command, *extra], stdout=subprocess.PIPE, text=True) for extra in argument_lists]
    assert [process.communicate()[0] for process in processes] == expected
    assert [repo.run_memlint(*arguments).out for arguments in argument_lists] == expected


def test_warm_check_parses_nothing(repo, monkeypatch):
    expected = repo.copy_example("rotten").commit_files().run_memlint("check")
    monkeypatch.setattr(batch, "parse_document", None)
    assert repo.run_memlint("check") == expected


def test_installations_keep_separate_caches(repo, monkeypatch):
    repo.copy_example("rotten").commit_files()
    for index in range(5):
        monkeypatch.setattr(cache, "_INSTALLATION_PATH", f"/installation-{index}")
        monkeypatch.setattr(cache, "_get_checksum_seed", lambda seed=index: seed)
        expected = repo.run_memlint("check")
    assert len(list((repo.path / ".git/memlint").glob("cache-*"))) == 3
    monkeypatch.setattr(cache, "_INSTALLATION_PATH", "/installation-3")
    monkeypatch.setattr(cache, "_get_checksum_seed", lambda: 3)
    monkeypatch.setattr(batch, "parse_document", None)
    assert repo.run_memlint("check") == expected


def test_cache_holds_no_secret(repo):
    token = build_token()
    text = f"---\ntitle: {token}\n---\n# {token}\n\n- [ ] [{token}]({token}.md#{token}), due 2026-01-01\n"
    repo.commit_files({"open-loops.md": text, "memlint.toml": f'[site]\ntitle = "{build_token()}"\n'}).run_memlint(
        "check"
    )
    assert list_cache_files(repo)
    assert not any(build_token()[4:].encode() in path.read_bytes() for path in list_cache_files(repo))


@pytest.mark.parametrize("workers_crash", [False, True])
def test_parallel_parsing_gives_same_findings(repo, monkeypatch, workers_crash):
    expected = repo.copy_example("rotten").run_memlint("check", "--format", "json")
    shutil.rmtree(repo.path / ".git/memlint")
    main_process_id, parse_document = os.getpid(), batch.parse_document

    def parse_or_crash(*job):
        return os._exit(1) if workers_crash and os.getpid() != main_process_id else parse_document(*job)

    monkeypatch.setattr(batch, "_MIN_BYTES_PER_WORKER", 1)
    monkeypatch.setattr("memlint.util.parallel.get_process_count", lambda requested_count: 3)
    monkeypatch.setattr(batch, "parse_document", parse_or_crash)
    assert repo.run_memlint("check", "--format", "json") == expected
