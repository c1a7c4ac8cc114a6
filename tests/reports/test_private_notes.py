"""The gardener's report and pull request quote no private note."""

import pytest

from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("home_directory")

PRIVATE = "---\nprivate: true\n---\n"


def test_gardener_report_omits_private_notes(fake_remote):
    files = {
        "CLAUDE.md": "# Orders\n",
        "open-loops.md": "## Open\n\n- [ ] L1 2026-12-01 Pick a host, due 2026-12-20\n",
        "memory/walrus.md": PRIVATE + "- [ ] Book the walrus scan, due 2026-12-20\n\n[a](walrus-gone.md)\n",
        "memory/deleted.md": PRIVATE + "[a](walrus-missing.md)\n",
    }
    fake_remote.push_files(files, "2026-12-01")
    fake_remote.repo.run_git("rm", "memory/deleted.md")
    fake_remote.push_files({}, "2027-01-03")
    full_report = fake_remote.repo.run_memlint("report").out
    assert "walrus scan" in full_report and "walrus-missing" in full_report
    fake_remote.run_gardener(TODAY)
    [pull_request] = fake_remote.pulls
    committed_report = fake_remote.repo.run_git("show", f"gardener/{TODAY}:memory/reports/{TODAY}.md").stdout
    for text in (pull_request["body"], committed_report):
        assert "Pick a host" in text and "1 private note" in text
        assert "walrus" not in text
