"""Runs the gardener: commits the safe fixes and the report to a branch, and publishes its pull request."""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date
from typing import NamedTuple

from memlint.analysis.brief import rebuild_briefs
from memlint.formatters.report import format_markdown
from memlint.gardener import github
from memlint.gardener.branches import is_own_branch, list_memory_suffixes
from memlint.gardener.fix_trailers import format_fix_trailers, read_fix_counts
from memlint.gardener.github_activity import add_github_activity, remove_github_text
from memlint.gardener.worktree import create_worktree, has_foreign_commits, open_git
from memlint.gate.since import check_since
from memlint.git.client import NO_LAZY_FETCH_VARIABLE, Git
from memlint.git.commits import Branches, find_commit
from memlint.git.project_root import ProjectRoot
from memlint.model.enums import Role, Severity
from memlint.model.records import REPORTS_DIRECTORY, Finding
from memlint.operations.autofix import compute_fixes, plan_changes
from memlint.reports.period import find_window_start, format_window_marker
from memlint.reports.report import Report, build_report_without_private_notes
from memlint.storage.changeset import ChangeSet
from memlint.storage.transaction import apply_changes
from memlint.util.errors import GitError, MemlintError, NotFoundError
from memlint.util.formatting import format_count, format_list
from memlint.util.globs import compile_globs
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace


class GardenerResult(NamedTuple):
    report: Report
    may_merge: bool  # by the config
    fix_summary: str = ""  # of all the runs that the branch holds
    merge_blockers: tuple[str, ...] = ()  # why a person must look before it is merged


class _GardenerPlan(NamedTuple):
    change_set: ChangeSet
    fixed_findings: list[Finding]
    result: GardenerResult


def _build_path_filter(snapshot: Snapshot) -> Callable[[str], bool]:
    """Return a predicate for the Markdown files that are not canon, standing orders or another writer's."""
    reserved_globs = [
        glob
        for glob, writers in snapshot.config.writers.items()
        if not any(name.startswith("gardener/") for name in writers)
    ]
    is_protected = compile_globs([*snapshot.config.canon, *reserved_globs])
    roles = {path: document.role for path, document in snapshot.documents.items()}
    return lambda path: (
        path.lower().endswith(".md") and roles.get(path) not in (Role.CANON, Role.ORDERS) and not is_protected(path)
    )


def _plan_fixes_and_report(
    git: Git, base: str, today: date, bodies: list[str], with_github: bool = False
) -> _GardenerPlan | None:
    """Plan the fixes, the brief and the report. Return None if there is no fix, question or new finding."""
    snapshot = Workspace(ProjectRoot(git.root, git), today).get_snapshot()
    if not snapshot.documents:
        raise NotFoundError("The default branch holds no memory. Commit it first.")
    fixed = compute_fixes(snapshot, lambda finding: True, _build_path_filter(snapshot))
    report = build_report_without_private_notes(fixed.snapshot, find_window_start(snapshot, bodies))
    has_news = report.sections["decide"] or any(item.figures.get("new") for item in report.sections["findings"])
    path = f"{REPORTS_DIRECTORY}/{snapshot.today}.md"
    # By content, since a branch that was squashed into the default one keeps commits of its own.
    unmerged_paths = git.run_command("diff", "--name-only", base, "HEAD", "--")
    if not fixed.fixed_findings and not unmerged_paths and (not has_news or path in snapshot.tree.files):
        return None
    if with_github:
        report = add_github_activity(git, report)
    report_overlay = {path: format_markdown(remove_github_text(report), "../../").encode(errors="replace")}
    changes = fixed.snapshot.tree.changes | rebuild_briefs(fixed.snapshot) | report_overlay
    result = GardenerResult(report, snapshot.config.gardener.auto_merge)
    return _GardenerPlan(plan_changes(snapshot, changes, fixed.moves), fixed.fixed_findings, result)


def _commit_fixes_and_report(
    git: Git, base: str, today: date, bodies: list[str], with_github: bool
) -> GardenerResult | None:
    if not (plan := _plan_fixes_and_report(git, base, today, bodies, with_github)):
        return None
    apply_changes(ProjectRoot(git.root, git), plan.change_set)
    if not plan.change_set.changes:  # With no pathspec, git would add every file.
        return plan.result
    pathspecs = "".join(f":(literal){path}\0" for path in plan.change_set.get_overlays())
    git.run_command("add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=pathspecs)
    if git.run_command("diff", "--cached", "--name-only"):
        trailers = format_fix_trailers(plan.fixed_findings)
        message = f"Gardener: {today}\n\n{format_window_marker(plan.result.report.end)}\n\n{trailers}"
        git.run_command("commit", "--quiet", "--no-gpg-sign", "-m", message)  # The user's key is not the gardener's.
    return plan.result


def _describe_fixes(git: Git, base: str) -> str:
    descriptions = [f"{number} {rule}" for rule, number in sorted(read_fix_counts(git, base).items())]
    return f"It mends {format_list(descriptions, 'and')}." if descriptions else "There was nothing to mend."


def _iter_merge_blockers(git: Git, base: str, result: GardenerResult) -> Iterator[str]:
    from memlint.reports.changes import find_changes

    snapshot, findings = check_since(Workspace(ProjectRoot(git.root, git), result.report.today), base, Severity.ERROR)
    if errors := [finding for finding in findings if finding.new and finding.severity == Severity.ERROR]:
        yield f"the gate is red ({format_list(dict.fromkeys(finding.rule for finding in errors), 'and')})"
    if questions := result.report.sections["decide"]:
        yield f"it has {format_count(len(questions), 'question')} for you"
    if any(entry.group == "Loops" for entry in find_changes(git, base, snapshot.tree, snapshot.config).entries):
        yield "it closes an item"
    if has_foreign_commits(git, base):
        yield "it holds commits that are not memlint's"


def _format_blockers(result: GardenerResult) -> str:
    return f"It waits for a person, because {format_list(result.merge_blockers, 'and')}."


def _format_body(result: GardenerResult) -> str:
    blockers = f" {_format_blockers(result)}" if result.merge_blockers else ""
    report_body = format_markdown(result.report).partition("\n")[2]
    return f"Documentation only. {result.fix_summary}{blockers}\n\n{report_body}"


def _fetch_pull_requests(git: Git) -> list[github.PullRequest]:
    git.repository.environment[NO_LAZY_FETCH_VARIABLE] = "0"  # A partial clone needs the blobs of what it fetches.
    git.run_command("fetch", "--quiet", "origin")
    # A single-branch clone would miss the open branch, and any clone would keep one that was deleted.
    git.run_command("fetch", "--quiet", "--prune", "origin", "+refs/heads/gardener/*:refs/remotes/origin/gardener/*")
    return github.list_pull_requests(git)


def _find_base_commit(git: Git, default_branch: str, with_pr: bool) -> str:
    remote_commit = find_commit(git, f"refs/remotes/origin/{default_branch}") if with_pr else ""
    if base := remote_commit or find_commit(git, default_branch or "HEAD"):
        return base
    raise NotFoundError("There is no commit to start from. Commit the memory first.")


def _read_branch_messages(git: Git, suffixes: dict[str, str]) -> list[str]:
    """Return the message of the last commit on each of this memory's local gardener branches."""
    records = git.run_command("for-each-ref", "--format=%(refname:lstrip=2) %(contents)%00", "refs/heads/gardener/")
    entries = (record.lstrip().partition(" ") for record in records.split("\0")[:-1])
    return [message for branch, _, message in entries if is_own_branch(branch, git.prefix, suffixes)]


def _update_branch(
    git: Git, branch: str, base: str, pushed: str, today: date, bodies: list[str], with_github: bool
) -> GardenerResult | None:
    with create_worktree(git, branch, base, pushed) as root:
        with closing(open_git(root, git)) as worktree_git:
            result = _commit_fixes_and_report(worktree_git, base, today, bodies, with_github)
        if result is None:
            return None
        with closing(open_git(root, git)) as worktree_git:  # A new client sees the new HEAD.
            blockers = tuple(_iter_merge_blockers(worktree_git, base, result))
            return result._replace(fix_summary=_describe_fixes(worktree_git, base), merge_blockers=blockers)


def _merge_if_allowed(git: Git, request: github.PullRequest, branch: str, result: GardenerResult) -> Iterator[str]:
    if result.merge_blockers:
        yield _format_blockers(result)
    elif result.may_merge:
        if refusal := github.merge_pull_request(git, request.number, find_commit(git, f"refs/heads/{branch}")):
            yield f"It waits for a person, because the repository's rules block the merge ({refusal})."
        else:
            yield "Merged it: the gate is green, and there is no question for a person."


def preview_gardener(git: Git, today: date) -> ChangeSet:
    """Return the changes that a run without a pull request would commit. No ref is fetched or changed."""
    base, suffixes = _find_base_commit(git, Branches(git).default, with_pr=False), list_memory_suffixes(git)
    branch = f"gardener/{today}{suffixes[git.prefix]}"
    with create_worktree(git, branch, base, "", detached=True) as root, closing(open_git(root, git)) as worktree_git:
        plan = _plan_fixes_and_report(worktree_git, base, today, _read_branch_messages(git, suffixes))
    return plan.change_set if plan else ChangeSet()


def run_gardener(git: Git, today: date, with_pr: bool) -> Iterator[str]:
    """Run the gardener, and yield a status line for each step. The branch is created even if GitHub fails."""
    requests, failure = [], None
    if with_pr:
        try:
            requests = _fetch_pull_requests(git)
        except MemlintError as error:
            failure = error
    default = Branches(git).default
    base = _find_base_commit(git, default, with_pr)
    suffixes = list_memory_suffixes(git)
    requests = [request for request in requests if is_own_branch(request.branch, git.prefix, suffixes)]
    existing = next((request for request in requests if request.state == "open"), None)
    branch = existing.branch if existing else f"gardener/{today}{suffixes[git.prefix]}"
    pushed = find_commit(git, f"refs/remotes/origin/{branch}") if with_pr else ""
    # Without pull requests, the commit message of an unmerged branch marks the end of the last report period.
    bodies = [request.body for request in requests] if with_pr else _read_branch_messages(git, suffixes)
    result = _update_branch(git, branch, base, pushed, today, bodies, with_github=with_pr and not failure)
    if result is None:
        if failure:
            raise failure
        yield "Nothing to mend, ask or tell, so no branch was made."
        return
    yield f"Committed to {branch}. {result.fix_summary} The report is {REPORTS_DIRECTORY}/{today}.md."
    if not with_pr:
        yield f"To take it, run: git merge --no-ff {branch}"
        return
    try:
        if failure:
            raise failure
        refspec = f"refs/heads/{branch}:refs/heads/{branch}"
        git.run_command("push", "--quiet", f"--force-with-lease={branch}:{pushed}", "origin", refspec)
        request = github.publish_pull_request(
            git, existing, default, branch, f"Gardener: {today}", _format_body(result)
        )
        yield f"{'Updated' if existing else 'Opened'} {request.url}"
        yield from _merge_if_allowed(git, request, branch, result)
    except MemlintError as error:
        raise GitError(
            f"{str(error).rstrip('.')}. The work is kept on {branch}. Put that right, "
            "and run memlint garden --pr again."
        ) from None
