from memlint import open_workspace
from memlint.analysis.link_resolver import get_link_targets, get_resolver
from tests.support.cli_helpers import read_all_files
from tests.support.gate_fixtures import get_new_findings

AGENT_AUTHOR = "Claude <noreply@anthropic.com>"


def list_dead_references(repo):
    """Return the source path and line of each reference whose file or anchor does not resolve."""
    with open_workspace(repo.path) as workspace:
        snapshot = workspace.get_snapshot()
        return [
            (path, snapshot.read_text(path).split("\n")[link.line - 1])
            for path, links in get_link_targets(snapshot).items()
            for link, target in links
            if target.dead or (target.path and get_resolver(snapshot).resolve_anchor(target.path, link) is None)
        ]


def commit_as_agent(repo):
    """Commit the work tree as an agent, and return the new errors that the gate reports."""
    repo.commit_files(author=AGENT_AUTHOR)
    return [finding for finding in get_new_findings(repo, "--since", "HEAD~1") if finding.startswith("error")]


def assert_refused(repo, expected_text, *arguments):
    files = read_all_files(repo)
    run = repo.run_memlint("note", *arguments)
    assert run.code == 2, run.out
    assert expected_text in run.err
    assert len(run.err.splitlines()) == 1
    assert read_all_files(repo) == files
