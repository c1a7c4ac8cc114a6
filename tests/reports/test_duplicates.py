"""Each kind of possible duplicate, and similar records that are not duplicates."""

import pytest

from tests.support.fake_remote import get_item_locations, get_report

pytestmark = pytest.mark.usefixtures("home_directory")

LOG = "memory/capture-log.md"
BACKUPS = "Nightly backups copy every library database onto spare disks, verify checksums, prune monthly snapshots.\n"
KILN = "Kiln renders static catalogue pages from seed records. Kiln needs Python and runs on one server.\n"
KILN_AGAIN = "We publish the catalogue with Kiln, a static generator. Upgrading Kiln broke the templates once.\n"


def find_candidates(repo, files):
    before = repo.commit_files({"CLAUDE.md": "# Orders\n"} | files).run_git("status", "--porcelain").stdout
    candidates = get_report(repo)["candidates"]
    assert repo.run_git("status", "--porcelain").stdout == before
    return [(item["kind"], *get_item_locations(item)) for item in candidates]


def build_notes(first, second):
    return {"memory/a.md": first, "memory/b.md": second}


def build_decisions(status="accepted", more=""):
    return {
        "docs/decisions/0001-a.md": f"# Store sessions in Redis\n\nStatus: {status}\n",
        "docs/decisions/0002-b.md": f"# Store sessions in Postgres\n\nStatus: accepted\n{more}",
    }


def build_debriefs(*gotchas):
    return {
        f"debriefs/2027-01-0{day}-a.md": f"# Work\n\n## Gotchas\n\n- {text}\n" for day, text in enumerate(gotchas, 1)
    }


def build_registry(title):
    return {"open-loops.md": f"- [ ] L2 {title}\n- [x] L1 Move the API to GraphQL — rejected 2026-11-09: one client\n"}


GOTCHAS = build_debriefs(
    "The test database must be reset before migrations.", "Reset the test database before a migration."
)
PRINCIPLES = {
    LOG: "- 2027-01-01 [principle] Never deploy on a Friday.\n- 2027-01-03 [principle] Do not deploy on Fridays.\n"
}
BOTH_NOTES = ("duplicate-notes", "memory/a.md:1", "memory/b.md:1")


@pytest.mark.parametrize(
    ("files", "candidate"),
    [
        (build_notes(f"# Backups\n\n{BACKUPS}", f"# Copies\n\n{BACKUPS}Really.\n"), BOTH_NOTES),
        (build_notes(f"# Kiln\n\n{KILN}", f"# kiln\n\n{KILN_AGAIN}"), BOTH_NOTES),
        (
            build_notes(
                "# 备份\n\n每天晚上把所有图书馆的数据库复制到备用磁盘。\n",
                "# 磁盘\n\n每天晚上把所有图书馆的数据库复制到备用磁盘上。\n",
            ),
            BOTH_NOTES,
        ),
        (build_decisions(), ("rival-decisions", "docs/decisions/0001-a.md:1", "docs/decisions/0002-b.md:1")),
        (GOTCHAS, ("recurring-gotcha", "debriefs/2027-01-01-a.md:5", "debriefs/2027-01-02-a.md:5")),
        (PRINCIPLES, ("repeated-principle", f"{LOG}:1", f"{LOG}:2")),
        (build_registry("Try GraphQL for the API"), ("already-rejected", "open-loops.md:1", "open-loops.md:2")),
    ],
)
def test_candidate_is_reported_with_evidence(repo, files, candidate):
    assert find_candidates(repo, files) == [candidate]


NONE = {
    "linked notes": build_notes(f"# Kiln\n\n{KILN}See [[b]].\n", f"# Kiln\n\n{KILN_AGAIN}"),
    "a title that names a form": build_notes(f"# Overview\n\n{KILN}", f"# Overview\n\n{KILN_AGAIN}"),
    "titles that differ by a sign": build_notes(
        f"# Kiln\n\n{KILN}", f"# Kiln++\n\n{KILN_AGAIN.replace('Kiln', 'Kiln++')}"
    ),
    "the same words in another order": build_notes(BACKUPS + KILN, " ".join(sorted((BACKUPS + KILN).split()))),
    "notes from one form": {f"memory/{number}.md": f"# Library {number}\n\n{BACKUPS}" for number in range(6)},
    "a replaced decision": build_decisions("superseded"),
    "a decision that cites the other": build_decisions(more="\nIt adds to [the first](0001-a.md).\n"),
    "a gotcha in the orders": GOTCHAS | {"CLAUDE.md": "Reset the test database before migrations.\n"},
    "no gotchas": build_debriefs("None this session.", "None this session."),
    "a gotcha in a template's comment": {
        path: text.replace("\n- ", "\n<!--\n- ") + "-->\n" for path, text in GOTCHAS.items()
    },
    "a principle in canon": PRINCIPLES | {"principles.md": "- Never deploy on a Friday.\n"},
    "one shared word": build_registry("Document the API"),
}


@pytest.mark.parametrize("name", NONE)
def test_unrelated_records_are_not_candidates(repo, name):
    assert find_candidates(repo, NONE[name]) == []


def test_per_project_template_copies_are_not_duplicates(repo):
    assert find_candidates(repo, {f"memory/{name}/setup.md": BACKUPS for name in "abcd"}) == []
