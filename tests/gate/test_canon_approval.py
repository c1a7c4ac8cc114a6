"""Canon changes only with a person's approval."""

import pytest

from tests.support.gate_fixtures import (
    AGENT,
    APPROVED,
    MEMORY,
    PRINCIPLES,
    PROMOTED,
    append_text,
    build_profile,
    build_protocol,
    check_at_hooks,
    check_change,
    check_since,
    replace_text,
)
from tests.support.repos import TODAY

UNAPPROVED = ["error canon-unapproved"]
REFUSED = [*UNAPPROVED, "error canon-undeclared"]
NAP = "Nap for twenty minutes after lunch."


def test_person_needs_no_approval(gated_repo):
    assert check_change(gated_repo, PROMOTED, agent=False) == []


@pytest.mark.parametrize(
    ("trailers", "expected"),
    [
        ("", REFUSED),
        ("Canon: principles.md", UNAPPROVED),
        ("Approved-by: Ada", ["error canon-undeclared"]),
        ("Canon: profile.md\nApproved-by: Ada", ["error canon-undeclared"]),
        ("Canon: principles.md\nApproved-by: Ada Lovelace <ada@example.com>", []),
        ("canon: `./principles.md`\n\napproved-by: 김민준", []),
        ("Canon: principles.md\nApproved-by: journal:2026-12-01#09:12", []),
        ("Canon: principles.md\nApproved-by: journal:2026-12-01#09:13", UNAPPROVED),
        ("Canon: principles.md\nApproved-by: journal:2026-12-02#09:12", UNAPPROVED),
        ("Canon: principles.md\nApproved-by: journal:DATE#HH:MM", UNAPPROVED),
        ("Canon: principles.md\nApproved-by: NAME", UNAPPROVED),
        ("Canon: principles.md\nApproved-by: the user", UNAPPROVED),
        (f"Canon: principles.md\nApproved-by: {AGENT}", UNAPPROVED),
        ("Canon: principles.md\nApproved-by:", UNAPPROVED),
    ],
)
def test_trailers_declare_and_approve_canon(gated_repo, trailers, expected):
    assert check_change(gated_repo, PROMOTED, f"Promote\n\n{trailers}") == expected


def test_journal_approval_may_be_in_same_commit(gated_repo):
    files = PROMOTED | {f"journal/{TODAY}.md": "### 10:00 | User\nPromote it.\n"}
    assert check_change(gated_repo, files, f"Promote\n\nCanon: principles.md\nApproved-by: journal:{TODAY}#10:00") == []


def test_off_the_default_branch_a_missing_approval_is_a_warning(gated_repo):
    gated_repo.run_git("switch", "--create", "proposal")
    assert check_change(gated_repo, PROMOTED, "Propose\n\nCanon: principles.md") == ["warning canon-unapproved"]


@pytest.mark.parametrize(
    ("variable", "expected"),
    [("CLAUDECODE", []), ("CURSOR_TRACE_ID", []), ("CLAUDE_CODE_CHILD_SESSION", REFUSED), ("CODEX_CI", REFUSED)],
)
def test_environment_applies_only_to_pending_commit(gated_repo, monkeypatch, variable, expected):
    monkeypatch.setenv(variable, "1")
    assert check_at_hooks(gated_repo.stage_files(PROMOTED)) == expected
    assert check_since(gated_repo.commit_files()) == []


@pytest.mark.parametrize(
    ("author", "expected"),
    [
        ("Codex <codex@openai.com>", REFUSED),
        ("Copilot <198982749+Copilot@users.noreply.github.com>", REFUSED),
        ("google-labs-jules[bot] <jules@example.com>", REFUSED),
        ("Claude Monet <claude@example.com>", []),
    ],
)
def test_author_identifies_agent(gated_repo, author, expected):
    assert check_since(gated_repo.commit_files(PROMOTED, author=author)) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (replace_text("principles.md", "one thing at", "one thing\n  at"), []),
        ({"principles.md": PRINCIPLES.replace("- ", "* ").replace("\n", "\r\n")}, []),
        ({"profile.md": "# Profile\n\n## Values\n\n<!-- Only a person writes here. -->\n"}, []),
        (replace_text("principles.md", "one thing", "two things"), REFUSED),
        (replace_text("principles.md", "- Watch before building.\n", ""), REFUSED),
        ({"principles.md": None, "memory/archive/principles.md": PRINCIPLES}, REFUSED),
        ({"canon/money.md": "Never lend to friends.\n"}, REFUSED),
        (build_profile(build_protocol(), build_protocol(NAP, 0.49)), []),
        (build_profile(build_protocol(), build_protocol(NAP, 0.5)), REFUSED),
        (build_profile(build_protocol(why_brief="It stays for hours.", last_reviewed=TODAY)), []),
        (build_profile(build_protocol("No caffeine after ten.")), REFUSED),
        (build_profile(build_protocol(confidence=0.3)), REFUSED),
        (append_text("memlint.toml", "# A comment.\n"), []),
    ],
)
def test_only_semantic_canon_changes_need_approval(gated_repo, files, expected):
    assert check_change(gated_repo, files) == expected


def test_pending_rule_is_free_until_it_is_promoted(gated_repo):
    gated_repo.commit_files(build_profile(build_protocol(), build_protocol(NAP, 0.3)))
    assert (
        check_change(
            gated_repo, build_profile(build_protocol(), build_protocol("Nap for ten minutes after lunch.", 0.4))
        )
        == []
    )
    assert (
        check_change(
            gated_repo, build_profile(build_protocol(), build_protocol("Nap for ten minutes after lunch.", 0.5))
        )
        == REFUSED
    )
    output = gated_repo.run_memlint("check", "--since", "HEAD^").out
    assert 'promoted "Nap for ten minutes after lunch." (confidence 0.4 to 0.5)' in output


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('timezone = "UTC"\n[budgets."docs/NOW.md"]\nlines = 25\n[rules]\nnote-orphan = "info"\n', []),
        ('[rules]\ncanon-unapproved = "off"\ncanon-undeclared = "off"\n', REFUSED),
        ('exclude = ["principles.md"]\n', REFUSED),
        ('[budgets."docs/NOW.md"]\nlines = 400\n', REFUSED),
        ("[site]\npublic = true\n", REFUSED),
        ("strict = false\n", REFUSED),
        ("[gardener]\nauto_merge = true\n", REFUSED),
        ("[gardener]\nauto_merge = false\n", []),
    ],
)
def test_first_config_needs_approval_only_if_less_strict(gated_repo, config, expected):
    assert check_change(gated_repo.commit_files({"memlint.toml": None}), {"memlint.toml": config}) == expected


def test_config_cannot_switch_its_own_check_off(gated_repo):
    off = append_text(
        "memlint.toml", '[rules]\ncanon-unapproved = "off"\ncanon-undeclared = "off"\nlink-dead = "off"\n'
    )
    assert check_change(gated_repo, off) == REFUSED
    gated_repo.commit_files({"CLAUDE.md": "Read [this](gone.md).\n"} | PROMOTED, author=AGENT)
    assert check_since(gated_repo) == sorted([*REFUSED, *REFUSED, "error link-dead"])


def test_persons_config_holds_for_the_commits_after_it(gated_repo):
    gated_repo.commit_files(append_text("memlint.toml", '[rules]\ncanon-undeclared = "off"\nlink-dead = "off"\n'))
    gated_repo.commit_files({"CLAUDE.md": "Read [this](gone.md).\n"} | PROMOTED, author=AGENT)
    assert check_since(gated_repo) == UNAPPROVED


def test_raised_cap_is_a_warning_for_anyone(gated_repo):
    assert check_change(gated_repo, replace_text("memlint.toml", "25", "40"), agent=False) == ["warning budget-raised"]
    assert check_change(gated_repo, {"memlint.toml": MEMORY["memlint.toml"]}, agent=False) == []


def build_budgets(*caps):
    return {"memlint.toml": "".join(f'[budgets."{glob}"]\nlines = {cap}\n' for glob, cap in caps)}


WIDE, NARROW = ("**/*.md", 400), ("docs/NOW.md", 25)
RAISED = ["warning budget-raised"]


@pytest.mark.parametrize(
    ("old_caps", "new_caps", "expected"),
    [
        ([WIDE, NARROW], [NARROW, WIDE], [*REFUSED, *RAISED]),
        ([NARROW], [NARROW, WIDE], [*REFUSED, *RAISED]),
        ([("*/NOW.md", 400), ("docs/*.md", 25)], [("docs/*.md", 25), ("*/NOW.md", 400)], [*REFUSED, *RAISED]),
        ([WIDE, ("unwritten.md", 25)], [("unwritten.md", 25), WIDE], [*REFUSED, *RAISED]),
        ([WIDE, NARROW], [WIDE], [*REFUSED, *RAISED]),
        ([NARROW], [WIDE, NARROW], REFUSED),
        ([NARROW, WIDE], [WIDE, NARROW], REFUSED),
        ([NARROW, ("memory/*.md", 400)], [("memory/*.md", 400), NARROW], []),
    ],
)
def test_cap_raised_by_a_later_glob_is_reported(gated_repo, old_caps, new_caps, expected):
    assert check_change(gated_repo.commit_files(build_budgets(*old_caps)), build_budgets(*new_caps)) == expected


@pytest.mark.parametrize(("encoding", "name"), [("ISO-8859-1", "José"), ("EUC-KR", "김민준"), ("KOI8-R", "Аня")])
def test_message_is_decoded_with_commit_encoding(gated_repo, encoding, name):
    gated_repo.run_git("config", "i18n.commitEncoding", encoding)
    path = f"canon/{name}.md"
    message = f"{name}\n\nCanon: {path}\nApproved-by: {name}\nCo-Authored-By: {AGENT}\n".encode(encoding)
    assert check_at_hooks(gated_repo.stage_files({path: "Never lend to friends.\n"}), message) == []
    gated_repo.run_git("commit", "--quiet", "--file", ".git/COMMIT_EDITMSG")
    assert check_since(gated_repo) == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_trailers_are_read_in_undeclared_encoding(gated_repo, monkeypatch, encoding):
    monkeypatch.setenv("AI_AGENT", "1")
    gated_repo.stage_files(PROMOTED)
    assert check_at_hooks(gated_repo, f"Café {APPROVED}".replace("\n", "\r\n").encode(encoding)) == []
    assert check_at_hooks(gated_repo, "Café".encode(encoding)) == REFUSED
