"""A clone with a bare remote, in which the fake gh stores pull requests."""

import json
import subprocess

from tests.support.repos import TODAY, Repo


def get_report(repo, *arguments, today=TODAY):
    run = repo.run_memlint("report", "--format", "json", *arguments, today=today)
    assert (run.code, run.err) == (0, "")
    return json.loads(run.out)


def get_item_texts(items, *kinds):
    return [item["text"] for item in items if not kinds or item["kind"] in kinds]


def get_item_locations(item):
    return [f"{location['path']}:{location['line']}" for location in item["evidence"]]


def run_search(repo, *arguments, today=TODAY):
    run = repo.run_memlint("search", "--format", "json", *arguments, today=today)
    assert run.code == 0, run.err
    return json.loads(run.out)["hits"]


class FakeRemote:
    def __init__(self, repo, patch):
        self.repo, self._patch = repo, patch
        self.remote = Repo(repo.path.parent / "remote.git", git=False)
        self.remote.run_git("init", "--quiet", "--bare")
        self.remote.write_files({"pulls.json": []})
        repo.run_git("remote", "add", "origin", str(self.remote.path))

    @property
    def pulls(self):
        return json.loads(self.remote.read_file("pulls.json"))

    def push_files(self, files, day):
        self.repo.commit_files(files, day=day).run_git("push", "--quiet", "--set-upstream", "origin", "main")
        return self

    def _set_clock(self, day):
        for identity in ("AUTHOR", "COMMITTER"):
            self._patch.setenv(f"GIT_{identity}_DATE", f"{day}T13:00:00Z")

    def run_gardener(self, day):
        self._set_clock(day)
        return self.repo.run_memlint("garden", "--pr", today=day)

    def merge_pull_request(self, number, day):
        """Merge pull request `number` on `day`, as a maintainer would, and pull the result."""
        self._set_clock(day)
        endpoint = f"repos/{{owner}}/{{repo}}/pulls/{number}/merge"
        subprocess.run(["gh", "api", endpoint, "--include", "--method", "PUT"], cwd=self.repo.path, check=True)
        self.repo.run_git("pull", "--quiet", "--ff-only")

    def list_changed_paths(self, branch):
        return self.remote.run_git("diff", "--name-only", "--no-renames", f"main...{branch}").stdout.splitlines()

    def read_branch_file(self, branch, path):
        return self.remote.run_git("show", f"{branch}:{path}").stdout
