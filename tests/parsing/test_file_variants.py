"""Files as people save them give the findings that the clean files give."""

import unicodedata

import pytest

CLEAN = {
    "open-loops.md": "## Open\n\n- [ ] L1 Pick a host, due 2026-12-01\n- [x] L2 Renew the domain\n\n"
    "| # | Loop | Due |\n|---|---|---|\n| L3 | Pay | 2026-12-02 |\n",
    "STATUS.md": "# Status\n\nLast updated: 2026-10-01\n\n[[café]], [[my list]], [t](memory/café.md), [[gone]]\n",
    "memory/café.md": "---\ndescription: See #12\ndue: 2026-12-03\n---\n",
    "memory/my-list.md": "Text.\n",
    "state.json": '{\n"system_mode": "STANDARD",\n"current_focus": {"title": "Tea", "deadline": "2026-12-04"}\n}\n',
    "memlint.toml": '[rules]\nlink-dead = "error"\n',
}


def transform_markdown(change):
    return lambda path, text: (path, change(text) if path.endswith(".md") else text)


VARIANTS = {
    "CRLF": lambda path, text: (path, text.replace("\n", "\r\n")),
    "BOM": lambda path, text: (path, f"\ufeff{text}"),
    "no last newline": lambda path, text: (path, text.rstrip("\n")),
    "star bullets": transform_markdown(lambda text: text.replace("- [", "* [")),
    "capital X": transform_markdown(lambda text: text.replace("[x]", "[X]")),
    "non-breaking spaces": transform_markdown(lambda text: text.replace(" ", "\xa0")),
    "shouted words": transform_markdown(
        lambda text: text.replace("Open", "OPEN").replace("due ", "DUE ").replace("Due", "DUE")
    ),
    "shouted names": lambda path, text: (path.replace("open-loops", "OPEN_LOOPS").replace("my-", "MY-"), text),
    "decomposed names": lambda path, text: (unicodedata.normalize("NFD", path), text),
    "spaces in paths": lambda path, text: (path.replace("-", " "), text),
    "title above the table": transform_markdown(lambda text: text.replace("\n\n| #", "\n\n**Bills**\n| #")),
    "title above the file": transform_markdown(lambda text: text.replace("## Open", "# Loops\n## Open")),
}


def get_findings(plain_directory):
    return sorted((each["rule"], each["severity"], each["message"]) for each in plain_directory.get_findings())


@pytest.mark.parametrize("variant", VARIANTS)
def test_check_ignores_file_format_variants(plain_directory, variant):
    clean = get_findings(plain_directory.write_files(CLEAN))
    assert [rule for rule, _, _ in clean].count("deadman-overdue") == 4
    assert {"item-misfiled", "page-stale", "link-dead", "frontmatter-truncated"} <= {rule for rule, _, _ in clean}
    plain_directory.write_files(dict.fromkeys(CLEAN)).write_files(
        dict(VARIANTS[variant](*file) for file in CLEAN.items())
    )
    changed = [
        (rule, severity, message.replace("OPEN", "Open")) for rule, severity, message in get_findings(plain_directory)
    ]
    assert changed == clean


def test_output_of_500_findings_fits_two_screens(repo):
    notes = {
        f".claude/memory/n{n}.md": f"---\nname: See #{n}\n---\nSee [[gone-{n}]] [t](lost-{n}.md)\n" for n in range(125)
    }
    repo.commit_files(notes | {".claude/memory/MEMORY.md": "# Index\n"})
    assert len(repo.get_findings()) == 500
    shown = repo.run_memlint("check").out
    assert shown.count("\n") <= 100
    assert shown.index("error") < shown.index("warning")
    assert all(hint in shown for hint in ["--fix", "--rule", "hook"])
