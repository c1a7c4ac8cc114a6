"""Which decision a `supersedes` reference names."""

from memlint.analysis.supersession import get_superseded_decisions
from memlint.git.project_root import find_project_root
from memlint.workspace.workspace import Workspace


def test_number_resolves_in_own_directory_before_one_with_a_longer_name(repo):
    files = {
        "memlint.toml": '[roles]\ndecision = ["docs/adr/*.md", "docs/adr-old/*.md"]\n',
        "docs/adr-old/0001-use-csv.md": "# Use CSV\n",
        "docs/adr/0001-use-sqlite.md": "# Use SQLite\n",
        "docs/adr/0002-use-postgres.md": "---\nsupersedes: ADR-0001\n---\n# Use Postgres\n",
    }
    snapshot = Workspace(find_project_root(str(repo.commit_files(files).path))).get_snapshot()
    assert list(get_superseded_decisions(snapshot)) == ["docs/adr/0001-use-sqlite.md"]
