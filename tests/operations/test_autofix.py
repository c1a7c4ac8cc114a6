"""One harness proves of every fix that it mends, settles, and keeps every other byte."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlint.editing.text_edits import apply_edits
from memlint.model.records import Edit, LineMove
from tests.support.repos import build_token

STRICT = {"memory/capture-log.md": "# Captures\n"}
NOTE = "---\nname: {0}\ndescription: {1}\n---\nSome words about it, enough for git to follow a move.\n"
OLD = "memory/cards/2026-11-01-hosts.md"
ARCHIVED = "memory/cards/archive/2026-11-01-hosts.md"
BRIEF = (
    "<!-- memlint: generated on 2027-01-04. Do not edit: run memlint brief. -->\n# Brief\n\n"
    "Built on 2027-01-04. Do not trust it after 2027-01-11: run `memlint brief`, or say that it is stale.\n\n"
    "## Overdue\n\nNone.\n\n## Open loops\n\n{}\n"
)

# Each case: the rule, the commits that lead up to it, and every file that must differ afterwards.
CASES = {
    "a card is archived, and links to it and from it follow": (
        "card-expired",
        [
            {
                OLD: "# Hosts\n\nSee [plan](../plan.md#steps), [[plan]], [root](memory/plan.md) and [me](#hosts).\n",
                "memory/plan.md": "# Steps\n\n[card](cards/2026-11-01-hosts.md), [[2026-11-01-hosts]], [c][c],\n"
                f"[[cards/2026-11-01-hosts|label]] and `{OLD}`.\n\n[c]: <./cards/2026-11-01-hosts.md>\n",
            }
        ],
        {
            OLD: None,
            ARCHIVED: "# Hosts\n\nSee [plan](../../plan.md#steps), [[plan]], [root](memory/plan.md) "
            "and [me](#hosts).\n",
            "memory/plan.md": "# Steps\n\n[card](cards/archive/2026-11-01-hosts.md), [[2026-11-01-hosts]], [c][c],\n"
            f"[[memory/cards/archive/2026-11-01-hosts|label]] and `{ARCHIVED}`.\n\n"
            "[c]: <./cards/archive/2026-11-01-hosts.md>\n",
        },
    ),
    "expired boxes are ticked and filed": (
        "item-expired",
        [
            STRICT
            | {
                "open-loops.md": "## Open\n- [ ] L1 2026-12-01 Trial, expires 2026-12-20\n  - a detail\n"
                "- [ ] L2 2026-12-30 Keep\n- [ ] L3 2026-12-02 Offer, expires 2026-12-21\n\n"
                "## Closed\n- [x] L0 2026-11-01 Domain — resolved 2026-11-02\n"
            }
        ],
        {
            "open-loops.md": "## Open\n- [ ] L2 2026-12-30 Keep\n\n"
            "## Closed\n- [x] L0 2026-11-01 Domain — resolved 2026-11-02\n"
            "- [x] L1 2026-12-01 Trial, expires 2026-12-20 — expired 2026-12-20\n  - a detail\n"
            "- [x] L3 2026-12-02 Offer, expires 2026-12-21 — expired 2026-12-21\n"
        },
    ),
    "an expired heading and row keep their old status": (
        "item-expired",
        [
            STRICT
            | {
                "open-loops.md": "# Loops\n\n| # | Loop | Expires | Status |\n|---|---|---|---|\n"
                "| B1 | Offer | 2026-12-21 | waiting |\n\n## OL-1 Trial\n- Status: Open\n- Expires: 2026-12-20\n"
            }
        ],
        {
            "open-loops.md": "# Loops\n\n| # | Loop | Expires | Status |\n|---|---|---|---|\n"
            "| B1 | Offer | 2026-12-21 | expired 2026-12-21 — was: waiting |\n\n"
            "## OL-1 Trial\n- Status: expired 2026-12-20 — was: Open\n- Expires: 2026-12-20\n"
        },
    ),
    "an index gains a line in its own style, and the note's words stay text": (
        "index-missing",
        [
            {
                ".claude/memory/MEMORY.md": "* [A](a.md): first\n",
                ".claude/memory/a.md": NOTE.format("a", "first"),
                ".claude/memory/b c.md": NOTE.format("b]", "see [x](y.md) <!--"),
            }
        ],
        {".claude/memory/MEMORY.md": "* [A](a.md): first\n* [b\\]](b%20c.md): see \\[x\\](y.md) \\<!--\n"},
    ),
    "links follow a file that git shows to have moved twice": (
        "link-dead",
        [
            {"memory/a.md": "[b](b.md#x) [[b|label]] [[memory/b]]\n", "memory/b.md": NOTE.format("x", "y") + "# X\n"},
            {"memory/b.md": None, "memory/c.md": NOTE.format("x", "y") + "# X\n"},
            {"memory/c.md": None, "memory/new (1)/d.md": NOTE.format("x", "y") + "# X\n"},
        ],
        {"memory/a.md": "[b](new%20%281%29/d.md#x) [[d|label]] [[memory/new (1)/d]]\n"},
    ),
    "an import follows too": (
        "import-dead",
        [
            {"CLAUDE.md": "Read @docs/style.md.\n", "docs/style.md": NOTE.format("x", "y")},
            {"docs/style.md": None, "guide/style.md": NOTE.format("x", "y")},
        ],
        {"CLAUDE.md": "Read @guide/style.md.\n"},
    ),
    "a brief is rebuilt": (
        "brief-outdated",
        [{"open-loops.md": "- [ ] L1 2027-01-04 Pick a host\n", "BRIEF.md": BRIEF.format("None.")}],
        {"BRIEF.md": BRIEF.format("- L1 Pick a host")},
    ),
    "cut-off values are quoted": (
        "frontmatter-truncated",
        [{"memory/a.md": '---\nname: Fix #12\ndescription: The "big" bug, it\'s #13  \n---\nText\n'}],
        {"memory/a.md": "---\nname: \"Fix #12\"\ndescription: 'The \"big\" bug, it''s #13'  \n---\nText\n"},
    ),
}
SAVED = {
    "plain": lambda text: text,
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": lambda text: text.removesuffix("\n"),
}


def read_files(repo):
    paths = [path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts]
    return {path.relative_to(repo.path).as_posix(): path.read_bytes().decode() for path in paths}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", CASES)
def test_fix_is_idempotent_and_preserves_other_bytes(repo, case, saved):
    rule, commits, changed = CASES[case]
    save = SAVED[saved]
    for files in commits:
        repo.commit_files({path: text and save(text) for path, text in files.items()})
    before = read_files(repo)
    assert {(finding["rule"], finding["fixable"]) for finding in repo.get_findings()} == {(rule, True)}

    shown = repo.run_memlint("check", "--diff")
    assert (shown.code, read_files(repo)) == (1, before)
    assert all(path in shown.out for path in changed)

    assert repo.run_memlint("check", "--fix").code == 0
    appends = rule in ("index-missing", "brief-outdated") and saved == "no last line end"
    expected = before | {path: text and (text if appends else save(text)) for path, text in changed.items()}
    after = read_files(repo)
    assert after == {path: text for path, text in expected.items() if text is not None}
    assert repo.get_findings() == []
    assert repo.run_memlint("check", "--fix").out.startswith("Nothing to mend.")
    assert read_files(repo) == after
    assert repo.stage_files().get_findings("--staged") == []


def generate_notes(count):
    return {f".claude/memory/n{number}.md": NOTE.format(f"n{number}", "words") for number in range(count)}


def test_fix_keeps_index_headroom(repo):
    repo.commit_files(
        generate_notes(182) | {".claude/memory/MEMORY.md": "".join(f"- [n](n{n}.md)\n" for n in range(177))}
    )
    repo.run_memlint("check", "--fix")
    assert repo.read_file(".claude/memory/MEMORY.md").count("\n") == 179
    assert [finding["rule"] for finding in repo.get_findings()] == ["index-missing"] * 3


def test_fix_never_pushes_a_file_past_its_budget(repo):
    config = '[budgets.".claude/memory/MEMORY.md"]\nlines = 4\n'
    repo.commit_files(generate_notes(8) | {".claude/memory/MEMORY.md": "- [n](n0.md)\n", "memlint.toml": config})
    repo.run_memlint("check", "--fix")
    assert repo.read_file(".claude/memory/MEMORY.md").count("\n") == 3
    assert [finding["rule"] for finding in repo.get_findings()] == ["index-missing"] * 5


def test_fix_skips_findings_that_need_a_decision(repo):
    files = {
        "open-loops.md": "- [ ] Trial, expires 2026-12-20\n",
        "memory/a.md": "[b](b.md)\n",
        "memory/elsewhere/b.md": "A namesake that git does not show to be the same file.\n",
        OLD: "One card.\n",
        ARCHIVED: "Another with the same name.\n",
    }
    repo.commit_files(files)
    assert repo.run_memlint("check", "--fix").out.startswith("Nothing to mend.")
    assert read_files(repo) == files
    assert {finding["rule"] for finding in repo.get_findings()} == {"deadman-overdue", "link-dead", "card-expired"}


def test_fix_keeps_a_secret_in_the_file_and_out_of_the_diff(repo):
    repo.commit_files({"memory/a.md": f"---\ndescription: use {build_token()} for #12\n---\n"})
    assert build_token()[8:] not in repo.run_memlint("check", "--diff").out
    repo.run_memlint("check", "--fix")
    assert repo.read_file("memory/a.md") == f'---\ndescription: "use {build_token()} for #12"\n---\n'


def test_path_limits_what_is_fixed(repo):
    repo.commit_files({f"memory/{name}.md": "---\nname: Fix #12\n---\n" for name in "ab"})
    repo.run_memlint("check", "--fix", "memory/b.md")
    assert repo.get_locations() == ["frontmatter-truncated memory/a.md:2"]


def test_fix_does_not_write_through_a_symlink_that_leaves_the_repo(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    repo.write_files({OLD: "Old.\n"})
    (repo.path / "memory/cards/archive").symlink_to(tmp_path / "outside")
    run = repo.run_memlint("check", "--fix")
    assert (run.code, list((tmp_path / "outside").iterdir()), repo.read_file(OLD)) == (0, [], "Old.\n")
    assert "card-expired" in run.out


LINES = st.lists(
    st.tuples(st.text("aé한 \t", min_size=1, max_size=6), st.sampled_from(["\n", "\r\n"])), min_size=1, max_size=8
)


@given(LINES, st.sampled_from(["", "\ufeff"]), st.data())
def test_insertion_changes_nothing_else(lines, bom, data):
    original = bom + "".join(text + end for text, end in lines)
    line = data.draw(st.integers(1, len(lines)))
    column = data.draw(st.integers(1, len(lines[line - 1][0]) + 1))
    edited = apply_edits(original.encode(), [Edit("", line, column, 0, "#")]).decode()
    assert edited.replace("#", "") == original
    assert edited.removeprefix("\ufeff").split("\n")[line - 1].index("#") == column - 1


@given(LINES, st.data())
def test_line_moves_preserve_all_lines(lines, data):
    first, last = sorted(data.draw(st.tuples(*[st.integers(1, len(lines))] * 2)))
    original = "".join(text + end for text, end in lines).encode()
    carried = apply_edits(original, [LineMove("", first, last, data.draw(st.integers(1, len(lines))))])
    assert sorted(carried.splitlines(keepends=True)) == sorted(original.splitlines(keepends=True))
