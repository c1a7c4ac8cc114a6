"""Random writes, corrections, edits, merges, rebases and reverts on two clones, checked against a dictionary model.

MERGE_TEST_SEEDS=20 runs more seeds.
"""

import json
import os
import random
import re
from collections import Counter, defaultdict

import pytest

from tests.support.cli_helpers import DAILY, JOURNAL, LOG, LOOPS, run_successfully
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")

SEED_COUNT = int(os.environ.get("MERGE_TEST_SEEDS", "2"))
ROUND_COUNT = 5
CAPTURE_DAYS = ("2027-01-02", "2027-01-03", TODAY)
CONFLICT = object()


def read_state(repo, revision="HEAD"):
    """Return the records in `revision` by (kind, name), read without memlint's parsers."""
    files = defaultdict(str)
    for line in repo.run_git("grep", "-e", "", revision, "--", LOG, LOOPS, JOURNAL, DAILY).stdout.splitlines():
        _, path, text = line.split(":", 2)
        files[path] += text + "\n"
    records, parent = [], None
    for line in (files[LOG] + files[LOOPS] + files[JOURNAL]).splitlines():
        if match := re.match(r"## (\d{4}-\S+)|### (\d\d:\d\d)", line):
            parent = match[1] or match[2]
        elif match := re.search(r"\[([ x])\] .*\b(loop\d+)", line):
            parent = match[2]
            records.append((("loop", parent), match[1] == "x"))
        elif match := re.search(r"\b(capture|detail|message)(\d+) v(\d+)", line):
            records.append(((match[1], match[2]), (parent, int(match[3]))))
    log = json.loads(files[DAILY])["log"]
    records += [(("caffeine", entry["time"]), entry["amount_mg"]) for entry in log.get("caffeine", [])]
    # A metric is (step, value), so that a removal has a time too.
    entries = re.findall(r"### (\d\d):(\d\d).*\n\[metrics\.(\w+)", files[JOURNAL])
    steps = {name: (int(hour) - 8) * 60 + int(minute) for hour, minute, name in entries}
    metrics = log.get("metrics", {})
    records += [(("metric", name), (steps[name], metrics.get(name, {}).get("value"))) for name in steps | metrics]
    assert len(dict(records)) == len(records), f"a record is doubled: {records}"
    return dict(records)


def merge_states(base, ours, theirs):
    """Merge by key. A result that holds CONFLICT equals no real state, so git must have stopped."""
    merged = {}
    for key in ours | theirs:
        old, our_value, their_value = base.get(key), ours.get(key), theirs.get(key)
        if our_value == old:
            merged[key] = their_value
        elif their_value in (old, our_value):
            merged[key] = our_value
        elif key[0] == "metric" and CONFLICT not in (our_value, their_value):
            merged[key] = max(our_value or (0, None), their_value or (0, None))  # The later journal entry holds.
        else:
            merged[key] = CONFLICT
    return {key: value for key, value in merged.items() if value is not None}


class Simulation:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.step = 0
        self.outcomes = Counter()

    @property
    def time(self):
        return f"{8 + self.step // 60:02}:{self.step % 60:02}"

    def choose_key(self, state, *kinds):
        keys = [key for key, value in state.items() if key[0] in kinds and value is not True]
        return self.random.choice(keys) if keys else None

    def log_fact(self, repo, *arguments):
        run_successfully(repo, "log", *arguments)
        head, _, tail = repo.read_file(JOURNAL).rpartition("### ")
        repo.write_files({JOURNAL: f"{head}### {self.time}{tail[5:]}"})

    def add_capture(self, repo, state):
        last_day = re.findall(r"(?m)^## (\S+)", repo.read_file(LOG))[-1]
        day = self.random.choice([day for day in CAPTURE_DAYS if day >= last_day][:2])
        run_successfully(repo, "capture", "bias", f"capture{self.step} v0", today=day)
        return {("capture", str(self.step)): (day, 0)}

    def add_message(self, repo, state):
        run_successfully(repo, "journal", "Agent", f"message{self.step} v0\n\nDone.", "--time", self.time)
        return {("message", str(self.step)): (self.time, 0)}

    def open_loop(self, repo, state):
        run_successfully(repo, "loop", "open", f"loop{self.step} task")
        return {("loop", f"loop{self.step}"): False}

    def close_loop(self, repo, state):
        if not (key := self.choose_key(state, "loop")):
            return {}
        run_successfully(repo, "loop", "resolve", f"{key[1]} task")
        return {key: True}

    def add_sub_bullet(self, repo, state):
        if not (key := self.choose_key(state, "loop")):
            return {}
        repo.write_files(
            {LOOPS: re.sub(rf"({key[1]} task.*\n)", rf"\1  - detail{self.step} v0\n", repo.read_file(LOOPS))}
        )
        return {("detail", str(self.step)): (key[1], 0)}

    def edit_record(self, repo, state):
        key = self.choose_key(state, "capture", "detail", "message")
        if not key:
            return {}
        path, name = {"capture": LOG, "detail": LOOPS, "message": JOURNAL}[key[0]], "".join(key)
        repo.write_files({path: re.sub(rf"\b{name} v\d+", f"{name} v{self.step}", repo.read_file(path))})
        return {key: (state[key][0], self.step)}

    def log_caffeine(self, repo, state):
        self.log_fact(repo, "caffeine", f"{self.time} {self.step}mg coffee")
        return {("caffeine", self.time): self.step}

    def log_metric(self, repo, state):
        name = self.random.choice(["weight", "steps"])
        self.log_fact(repo, f"metrics.{name}", str(self.step))
        return {("metric", name): (self.step, self.step)}

    def replace_caffeine(self, repo, state):
        if not (key := self.choose_key(state, "caffeine")):
            return {}
        self.log_fact(repo, "caffeine", f"{key[1]} {self.step}mg coffee", "--replace")
        return {key: self.step}

    def remove_fact(self, repo, state):
        key = self.choose_key(state, "caffeine", "metric")
        if not key or (key[0] == "metric" and state[key][1] is None):
            return {}
        self.log_fact(repo, *(key if key[0] == "caffeine" else [f"metrics.{key[1]}"]), "--remove")
        return {key: (self.step, None) if key[0] == "metric" else None}

    def commit_write(self, repo, write=None):
        writes = [self.add_capture, self.add_capture, self.add_message, self.open_loop, self.close_loop]
        writes += [self.add_sub_bullet, self.edit_record, self.log_caffeine, self.log_metric]
        writes += [self.replace_caffeine, self.remove_fact]
        self.step += 1
        state = read_state(repo)
        if changes := (write or self.random.choice(writes))(repo, state):
            repo.commit_files()
            assert read_state(repo) == {key: value for key, value in (state | changes).items() if value is not None}

    def run_git(self, repo, expected, operation, *arguments):
        """Run a merge, rebase or revert, and compare its result with `expected`. Return False if it conflicted."""
        result = repo.run_git(operation, *arguments, check=False, day=TODAY)
        assert "Traceback" not in result.stderr, result.stderr
        if result.returncode and repo.run_git("ls-files", "--unmerged").stdout:
            self.outcomes["conflict"] += 1
            repo.run_git(operation, "--abort")
            return False
        assert result.returncode == 0 or "nothing to commit" in result.stdout, result.stdout + result.stderr
        assert read_state(repo) == expected
        rules = {finding["rule"] for finding in repo.get_findings(today="2027-01-05")}
        assert rules.isdisjoint({"dual-write", "duplicate-id", "conflict-marker"}), rules
        self.outcomes["clean"] += 1
        return True

    def revert_commit(self, repo, first_commit):
        commits = repo.run_git("rev-list", "--no-merges", "-4", f"{first_commit}..HEAD").stdout.split()
        if commits:
            commit = self.random.choice(commits)
            expected = merge_states(read_state(repo, commit), read_state(repo), read_state(repo, f"{commit}^"))
            self.run_git(repo, expected, "revert", "--no-edit", commit)

    def pull_changes(self, repo, other_repo):
        repo.run_git("fetch", "--quiet", str(other_repo.path), "+main:other")
        if self.random.random() < 0.5:
            base = repo.run_git("merge-base", "HEAD", "other").stdout.strip()
            expected = merge_states(read_state(repo, base), read_state(repo), read_state(repo, "other"))
            is_clean = self.run_git(repo, expected, "merge", "--no-edit", "other")
        else:
            expected = read_state(repo, "other")
            options = ("--reverse", "--topo-order", "--no-merges", "--right-only", "--cherry-pick")
            for commit in repo.run_git("rev-list", *options, "other...HEAD").stdout.split():
                expected = merge_states(read_state(repo, f"{commit}^"), expected, read_state(repo, commit))
            is_clean = self.run_git(repo, expected, "rebase", "other")
        if not is_clean:
            repo.run_git("reset", "--quiet", "--hard", "other")


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_no_record_is_lost_doubled_redated_or_revived_without_conflict(initialized_repo, tmp_path, seed):
    simulation = Simulation(seed)
    initialized_repo.write_files({LOG: f"# Capture log\n\n## {CAPTURE_DAYS[0]}\n\n- [bias] capture0 v0\n"})
    simulation.log_fact(initialized_repo, "sleep.quality", "3")
    initialized_repo.commit_files()
    for write in (simulation.open_loop, simulation.open_loop, simulation.log_caffeine, simulation.add_message):
        simulation.commit_write(initialized_repo, write)
    first_commit = initialized_repo.run_git("rev-parse", "HEAD").stdout.strip()
    driver = initialized_repo.run_git("config", "merge.memlint.driver").stdout.strip()
    clones = [
        initialized_repo,
        initialized_repo.create_clone(tmp_path / "phone", "--config", f"merge.memlint.driver={driver}"),
    ]
    for _ in range(ROUND_COUNT):
        for repo in clones:
            for _ in range(simulation.random.randint(1, 3)):
                simulation.commit_write(repo)
            if simulation.random.random() < 0.4:
                simulation.revert_commit(repo, first_commit)
        simulation.random.shuffle(clones)
        simulation.pull_changes(*clones)
        if simulation.random.random() < 0.7:
            clones[1].run_git("pull", "--quiet", "--ff-only", str(clones[0].path), "main")
    # A driver that always conflicts would satisfy every other assertion.
    assert simulation.outcomes["clean"] >= 2, simulation.outcomes
