"""What git knows about a claim: when it was written, and what has since happened to the code that it names."""

import posixpath
import re
from collections import defaultdict
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from memlint.analysis.claims import Claim
from memlint.analysis.drift.weak_signals import AbsentName, find_absent_mentions
from memlint.audit.corpus import is_external
from memlint.engine.runner import run_rules
from memlint.model.enums import Severity
from memlint.storage.cache import compute_digest
from memlint.workspace.snapshot import Snapshot

_FILE_NAME = re.compile(r"(?<![\w./:@-])[\w./@-]{1,200}\.[A-Za-z]\w{0,7}(?![\w/])|\b(?:Make|Docker|Just)file\b")
_TYPE_NAME = re.compile(r"\b[A-Z][a-z]+(?:[A-Z][a-z0-9]+)+\b(?!\.\w)")  # which its file is often named after
_ABSENCE_RULE_IDS = ("path-moved", "symbol-missing", "location-outdated", "command-missing")
_MAX_NAMED_FILES = 6
_MAX_COMMITS = 3000
_MAX_BLAMED_FILES = 200  # Further files are dated by their last edit, which needs no git process.


class CodeCommit(NamedTuple):
    id: str
    timestamp: int
    subject: str


class CodeEvidence:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._tree = snapshot, snapshot.tree
        self._git = self._tree.git if snapshot.history.head else None
        self._line_times: dict[str, list[int]] = {}
        self._absent_names: dict[str, dict[int, list[AbsentName]]] = {}  # by path and line

    def load_absent_names(self, paths: set[str]) -> None:
        """Search the code once for all the names in `paths`."""
        paths = {path for path in paths if path not in self._absent_names}
        self._absent_names.update((path, {}) for path in paths)
        for mention in find_absent_mentions(self._snapshot, self._snapshot.documents.get_documents(sorted(paths))):
            self._absent_names[mention.path].setdefault(mention.line, []).append(mention)

    def get_absent_names(self, claim: Claim) -> list[AbsentName]:
        """Return each mention in `claim` of a path or symbol that the code lacks, the likely ones first."""
        if claim.path not in self._absent_names:
            self.load_absent_names({claim.path})
        by_line = self._absent_names[claim.path]
        mentions = (mention for line in range(claim.line, claim.end_line + 1) for mention in by_line.get(line, ()))
        return sorted(mentions, key=lambda mention: not mention.is_likely_own)

    @cached_property
    def _reported_lines(self) -> set[tuple[str, int]]:
        findings = run_rules(self._snapshot, Severity.WARNING, _ABSENCE_RULE_IDS)
        return {(finding.path, finding.line) for finding in findings}

    def has_unreported_own_name(self, claim: Claim) -> bool:
        """Return whether `claim` has a likely name of the project that is absent, and that `check` passes."""
        return any(
            mention.is_likely_own and (mention.path, mention.line) not in self._reported_lines
            for mention in self.get_absent_names(claim)
        )

    @cached_property
    def _code_paths_by_name(self) -> dict[str, list[str]]:
        paths_by_name = defaultdict(list)
        for path in self._tree.files.keys() - self._snapshot.documents.keys():
            if not path.endswith(".md") and not path.startswith(".memlint/"):
                name = posixpath.basename(path)
                for key in {name, name.partition(".")[0]}:
                    paths_by_name[key].append(path)
        return paths_by_name

    def find_named_files(self, claim: Claim) -> list[str]:
        """Return the code files that `claim` names, by a path, an unambiguous end of one, or a type's name."""
        paths = []
        for name in dict.fromkeys([*_FILE_NAME.findall(claim.text), *_TYPE_NAME.findall(claim.text)]):
            name = name.removeprefix("./")
            matches = self._code_paths_by_name.get(posixpath.basename(name), [])
            if "/" in name or name in matches:
                matches = [name] if name in matches else [path for path in matches if path.endswith(f"/{name}")]
            if len(matches) == 1:
                paths += matches
        return list(dict.fromkeys(paths))[:_MAX_NAMED_FILES]

    def compute_code_digest(self, claim: Claim) -> str:
        """Return a digest of the files that `claim` names, or "" if it names none."""
        paths = self.find_named_files(claim)
        versions = [f"{path} {self._tree.files[path] or self._tree.compute_blob_id(path)}" for path in paths]
        return compute_digest(*versions)[:10] if versions else ""

    @cached_property
    def _commits_by_path(self) -> dict[str, list[CodeCommit]]:
        commits = defaultdict(list)
        options = ("-z", "--name-only", "--no-renames", "--relative", "--format=%x01%h %at %s", f"-{_MAX_COMMITS}")
        output = self._git.run_command("log", *options, "HEAD", "--", allow=(128,)) if self._git else ""
        for record in f"\0{output}".split("\0\x01")[1:]:
            header, *paths = record.split("\0")
            commit_id, timestamp, subject = header.split(" ", 2)
            commit = CodeCommit(commit_id, int(timestamp), subject)
            for path in paths:
                commits[path.lstrip("\n")].append(commit)
        return commits

    def get_file_time(self, claim: Claim) -> float | None:
        """Return the end of the day on which the file of `claim` was last edited, or None if git does not know."""
        day = None if is_external(claim) else self._snapshot.history.get_last_edit_date(claim.path)
        return datetime.combine(day, datetime.max.time(), self._snapshot.config.zone).timestamp() if day else None

    def get_claim_time(self, claim: Claim) -> float | None:
        """Return when the lines of `claim` last changed, or None if git does not know."""
        if not self._git or claim.path not in self._tree.tracked:
            return None
        if claim.path not in self._line_times and len(self._line_times) < _MAX_BLAMED_FILES:
            output = self._git.run_command(
                "blame", "--line-porcelain", "-w", "--no-textconv", "--", claim.path, allow=(128,)
            )
            self._line_times[claim.path] = list(map(int, re.findall(r"(?m)^author-time (\d{1,11})$", output)))
        times = self._line_times.get(claim.path, [])[claim.line - 1 : claim.end_line]
        return max(times) if times else self.get_file_time(claim)

    def get_day(self, timestamp: float) -> date:
        return datetime.fromtimestamp(min(timestamp, 1e11), self._snapshot.config.zone).date()

    def find_later_commits(self, claim: Claim) -> dict[str, list[CodeCommit]]:
        """Return the commits since `claim` was written, newest first, for each file that it names and they changed."""
        paths = self.find_named_files(claim)
        if not paths or (claim_time := self.get_claim_time(claim)) is None:
            return {}
        commits = {
            path: [commit for commit in self._commits_by_path.get(path, ()) if commit.timestamp > claim_time]
            for path in paths
        }
        return {path: later_commits for path, later_commits in commits.items() if later_commits}
