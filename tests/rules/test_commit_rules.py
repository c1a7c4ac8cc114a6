"""What an agent may do to history, to a live file, and to an open item."""

import pytest

from tests.support.gate_fixtures import (
    CLAIM,
    DECISION,
    HOST,
    JOURNAL,
    LABELS,
    LOG,
    MEMORY,
    NOTE,
    PROMOTED,
    append_text,
    build_capture,
    build_mechanism,
    build_profile,
    build_protocol,
    check_change,
    check_since,
    replace_text,
)
from tests.support.repos import TODAY, build_token

REWRITTEN, WIPED, VANISHED = ["error history-rewritten"], ["error memory-wiped"], ["error item-vanished"]
BIAS_CAPTURE = "- 2026-11-30 [bias] I like new tools.\n"
ALLOWED_EDITS = {
    "a capture": build_capture(),
    "a capture that repeats one": append_text(LOG, BIAS_CAPTURE),
    "an entry": append_text(JOURNAL, "\n### 10:00 | User\nThanks.\n"),
    "an entry in the same minute": append_text(JOURNAL, "\n### 09:12 | User\nAnd soon.\n"),
    "an entry in between": replace_text(JOURNAL, "### 09:13", "### 09:12 | System\nSaved.\n\n### 09:13"),
    "line ends": {JOURNAL: MEMORY[JOURNAL].replace("\n", "\r\n")},
    "a link": replace_text(JOURNAL, "hosting.md", "host.md") | {"memory/hosting.md": None, "memory/host.md": NOTE},
    "archived captures": replace_text(LOG, BIAS_CAPTURE, "") | {"memory/archive/captures.md": BIAS_CAPTURE},
    "an archived journal": {JOURNAL: None, "journal/archive/2026-12-01.md": MEMORY[JOURNAL]},
    "a status": replace_text(DECISION, "accepted", "deprecated"),
    "a rewrapped decision": replace_text(DECISION, "library keeps", "library\nkeeps"),
    "a renamed decision": {DECISION: None, "docs/decisions/2026-11-02-sqlite.md": MEMORY[DECISION]},
}
FORBIDDEN_EDITS = {
    "a reworded capture": replace_text(LOG, "new tools", "old tools"),
    "a redated capture": replace_text(LOG, "11-30", "11-29"),
    "a dropped capture": replace_text(LOG, BIAS_CAPTURE, ""),
    "a person's words": replace_text(JOURNAL, "Yes,", "No,"),
    "words added to a person's": replace_text(JOURNAL, "principle.\n", "principle.\nAnd all the others.\n"),
    "a deleted journal": {JOURNAL: None},
    "an edit on the way to the archive": replace_text(LOG, BIAS_CAPTURE, "")
    | {"memory/archive/a.md": BIAS_CAPTURE.replace("new", "old")},
    "a decision's reason": replace_text(DECISION, "simple", "cheap"),
}


@pytest.mark.parametrize("edit", ALLOWED_EDITS)
def test_append_only_accepts_allowed_edits(gated_repo, edit):
    assert [finding for finding in check_change(gated_repo, ALLOWED_EDITS[edit]) if finding.startswith("error")] == []


@pytest.mark.parametrize("edit", FORBIDDEN_EDITS)
def test_append_only_rejects_forbidden_edits(gated_repo, edit):
    assert check_change(gated_repo, FORBIDDEN_EDITS[edit]) == REWRITTEN


def test_person_may_edit_history(gated_repo):
    assert check_change(gated_repo, FORBIDDEN_EDITS["a reworded capture"], agent=False) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            LOG,
            f"- 2026-12-02 [question] Is {build_token()} still live?\n",
            "- 2026-12-02 [question] Is REDACTED still live?\n",
        ),
        (JOURNAL, f"\n### 10:00 | User\nUse {build_token()} now\n", "\n### 10:00 | User\nUse [redacted] now\n"),
        (LOG, "- 2026-12-02 [idea] Print the labels.\n", "- 2026-12-02 [hypothesis] Print the labels.\n"),
        (LOG, "- 2026-12-02 [bias] I rush.", f"- 2026-12-02 [bias] I rush.\n- {TODAY} [bias] I stall.\n"),
        (JOURNAL, "\n### 9:30 am | Agent\nDone.\n", "\n### 09:30 | Agent\nDone.\n"),
        (LOG, f"<<<<<<< HEAD\n{BIAS_CAPTURE}=======\n>>>>>>> side\n", BIAS_CAPTURE),
    ],
    ids=["a secret", "a person's secret", "a type", "no last line end", "a header", "conflict markers"],
)
def test_append_only_allows_repairs(gated_repo, path, before, after):
    assert check_change(gated_repo.commit_files(append_text(path, before)), append_text(path, after)) == []


def test_other_journals_are_append_only_if_configured(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n", "memory/2026-12-01.md": "Met Ada.\n"})
    assert check_change(repo, {"memory/2026-12-01.md": "Met Bob.\n"}) == []
    repo.commit_files({"memlint.toml": 'append_only = ["memory/2*.md"]\n'})
    assert check_change(repo, {"memory/2026-12-01.md": "Met Eve.\n"}) == REWRITTEN


@pytest.mark.parametrize(
    ("files", "trailer", "verdict"),
    [
        ({"memory/hosting.md": ""}, "", WIPED),
        ({"memory/hosting.md": "# Hosting\n\nSee above.\n"}, "", WIPED),
        ({"memory/hosting.md": None}, "Prune: memory/other.md", WIPED),
        ({"memory/hosting.md": None}, "Prune: memory/hosting.md", []),
        ({"memory/hosting.md": "# Hosting\n\nMoved.\n", "memory/archive/hosting.md": NOTE}, "", []),
        ({"memory/hosting.md": NOTE[:-100]}, "", []),
    ],
)
def test_wipe_requires_archive_or_trailer(gated_repo, files, trailer, verdict):
    assert check_change(gated_repo, files, f"Tidy\n\n{trailer}") == verdict


def test_hot_file_may_be_rewritten_but_not_emptied(repo):
    repo.commit_files({"NOW.md": NOTE})
    assert check_change(repo, {"NOW.md": "# Now\n\nAll done.\n"}) == []
    assert check_change(repo, {"NOW.md": "# Now\n"}) == WIPED


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        (replace_text("open-loops.md", HOST, ""), VANISHED),
        (
            replace_text("open-loops.md", HOST, "- [ ] L3 2027-01-04 Pick a name for the app, due 2027-03-01\n"),
            VANISHED,
        ),
        (replace_text("open-loops.md", "Pick a host for the catalogue", "Decide where it runs"), []),
        (replace_text("open-loops.md", "2027-03-01", "2027-06-01"), []),
        (replace_text("open-loops.md", "L1", "L3"), []),
        ({"open-loops.md": f"## Open\n\n{LABELS}\n## Parked\n\n{HOST}"}, []),
        (replace_text("open-loops.md", HOST, "") | {"memory/open-loops.md": HOST}, []),
        (replace_text("open-loops.md", HOST, "") | append_text("memory/hosting.md", f"\n{HOST}"), []),
        ({"open-loops.md": f"{LABELS}- [x] L1 2026-11-20 Pick a host — resolved {TODAY}\n"}, []),
        ({"open-loops.md": None, "memory/open-loops.md": MEMORY["open-loops.md"]}, []),
    ],
    ids=[
        "deleted",
        "replaced",
        "reworded",
        "deferred",
        "renumbered",
        "parked",
        "moved",
        "noted",
        "resolved",
        "renamed",
    ],
)
def test_removing_item_requires_door(gated_repo, files, verdict):
    assert check_change(gated_repo, files, agent=False) == verdict


def test_vanished_item_is_warning_unless_strict(repo):
    repo.commit_files({"open-loops.md": "- [ ] Pick a host\n- [ ] Print labels\n- [x] Renew the domain\n"})
    assert check_change(repo, {"open-loops.md": "- [ ] Pick a new host\n- [ ] Print labels\n"}) == []
    assert check_change(repo, {"open-loops.md": "- [ ] Print labels\n"}) == ["warning item-vanished"]


def test_changed_claim_is_stale_until_protocol_review(gated_repo):
    assert check_change(gated_repo, build_mechanism(CLAIM.replace("eight", "five"))) == ["error why-stale"]
    [finding] = [finding for finding in gated_repo.get_findings() if finding["rule"] == "why-stale"]
    assert all(words in finding["message"] for words in ("No caffeine after noon", "eight hours", "five hours"))
    assert check_change(gated_repo, build_capture()) == []
    assert check_change(gated_repo, build_profile(build_protocol(last_reviewed=TODAY))) == []
    assert check_since(gated_repo) == []
    assert gated_repo.get_findings("--rule", "why-stale") == []


def test_rewrapped_or_reverted_claim_is_not_stale(gated_repo):
    assert check_change(gated_repo, build_mechanism(CLAIM.replace(" of ", "\nof "))) == []
    gated_repo.commit_files(build_mechanism("Caffeine is harmless.")).commit_files(build_mechanism())
    assert gated_repo.get_findings("--rule", "why-stale") == []


@pytest.mark.parametrize("old", [b"\x00\xff\xfe" * 50, b"{ caf\xe9"], ids=["binary", "broken"])
@pytest.mark.parametrize("path", [LOG, JOURNAL, "open-loops.md", "user_profile.json", "principles.md", "memlint.toml"])
def test_corrupt_file_may_be_restored(gated_repo, path, old):
    gated_repo.commit_files({path: old})
    assert check_change(gated_repo, {path: MEMORY[path]}, agent=False) == []
    changes = gated_repo.run_memlint("changes", "HEAD^")
    assert (changes.code, changes.err) == (0, "")
    assert "\x00" not in changes.out


def test_binary_old_version_does_not_bypass_gate(gated_repo):
    assert "error canon-unapproved" in check_change(gated_repo.commit_files({"principles.md": b"\x00\xff"}), PROMOTED)
