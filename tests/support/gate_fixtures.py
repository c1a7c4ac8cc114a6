"""A small memory with every kind of guarded file, and helpers that check a commit in the hooks and in CI."""

import json

from tests.support.repos import TODAY

AGENT = "Claude <noreply@anthropic.com>"
EARLIER = "2026-12-01"
PRINCIPLES = "# Principles\n\n- Watch before building.\n- Change one thing at a time.\n"
PROMOTED = {"principles.md": PRINCIPLES + "- Never deploy on a Friday.\n"}
APPROVED = "Promote\n\nCanon: principles.md\nApproved-by: Ada"
LOG, JOURNAL, DECISION = "memory/capture-log.md", "journal/2026-12-01.md", "docs/decisions/2026-11-02-use-sqlite.md"
HOST = "- [ ] L1 2026-11-20 Pick a host for the catalogue, due 2027-03-01\n"
LABELS = "- [ ] L2 2026-11-21 Print labels for the seed drawers\n"
CLAIM = "Caffeine has a half-life of about eight hours."
NOTE = "# Hosting\n\n" + "".join(
    f"Step {number} copies volume {number * 7} to the spare disk.\n" for number in range(12)
)


def build_protocol(text="No caffeine after noon.", confidence=0.9, **fields):
    rationale = {"why_brief": "It lingers.", "mechanism_ref": "mech.nutrition.caffeine", "last_reviewed": EARLIER}
    return (
        {"topic": "nutrition", "rule": text, "source": "user_interaction", "confidence": confidence}
        | rationale
        | fields
    )


def build_profile(*rules):
    return {"user_profile.json": {"schema_version": "1.1", "user_id": "ada", "name": "Ada", "rules": list(rules)}}


def build_mechanism(claim=CLAIM):
    return {"comprehensive_memory.md": f"### mech.nutrition.caffeine\n{claim}\n\n> sources: Example 2019\n"}


MEMORY = {
    "memlint.toml": '[budgets."docs/NOW.md"]\nlines = 25\n\n[writers]\n"docs/NOW.md" = ["gardener/*"]\n',
    "principles.md": PRINCIPLES,
    "open-loops.md": f"## Open\n\n{HOST}{LABELS}",
    "docs/NOW.md": "# Now\n\n- The import is half done.\n",
    "debriefs/2026-12-01-a1.md": "# Import\n\nHalf of it is done.\n",
    "memory/hosting.md": NOTE,
    LOG: "- 2026-11-30 [bias] I like new tools.\n- 2026-12-01 [principle] Never deploy on a Friday.\n",
    JOURNAL: "### 09:12 | User\nYes, make that a principle.\n\n### 09:13 | Agent\n[Done](../memory/hosting.md).\n",
    DECISION: "# Use SQLite\n\nStatus: accepted\n\nOne file for each library keeps backups simple.\n",
    **build_profile(build_protocol()),
    **build_mechanism(),
}


def replace_text(path, old, new):
    assert old in MEMORY[path]
    return {path: MEMORY[path].replace(old, new)}


def append_text(path, text):
    return {path: MEMORY[path] + text}


def build_capture(text="Who checks the backups?"):
    return append_text(LOG, f"- {TODAY} [question] {text}\n")


def get_new_findings(repo, *arguments):
    """Return each new finding as "severity rule", and assert that the exit code agrees."""
    run = repo.run_memlint("check", "--format", "json", *arguments)
    assert run.code in (0, 1), run.err
    findings = [
        finding for finding in json.loads(run.out)["findings"] if finding["new"] and finding["severity"] != "info"
    ]
    assert run.code == any(finding["severity"] == "error" for finding in findings)
    return sorted(f"{finding['severity']} {finding['rule']}" for finding in findings)


def check_since(repo, ref="base"):
    return get_new_findings(repo, "--since", ref)


def check_at_hooks(repo, message="Change the memory"):
    """Return the new findings of the pre-commit and commit-msg checks for the index."""
    message_file = repo.path / ".git" / "COMMIT_EDITMSG"
    message_file.write_bytes(message if isinstance(message, bytes) else message.encode())
    return sorted(get_new_findings(repo, "--staged") + get_new_findings(repo, "--commit-msg", message_file))


def check_change(repo, files, message="Change the memory", agent=True):
    """Commit `files` and return the new findings, which must be the same in the hooks and in CI."""
    message += f"\n\nCo-Authored-By: {AGENT}" if agent else ""
    findings_at_hooks = check_at_hooks(repo.stage_files(files), message)
    assert check_since(repo.commit_files(message=message), "HEAD^") == findings_at_hooks
    return findings_at_hooks


def commit_on_branch(repo, name, files, author=AGENT, **options):
    """Commit `files` on a new branch `name` from the tag `base`, then switch back to main."""
    repo.run_git("switch", "--quiet", "--create", name, "base")
    repo.commit_files(files, author=author, **options).run_git("switch", "--quiet", "main")
    return repo
