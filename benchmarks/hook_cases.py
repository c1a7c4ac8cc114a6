"""What an agent waits for on each turn, beside the start of a Python that does nothing."""

import itertools
import json
from collections.abc import Callable

from benchmarks.cases import BARE_PYTHON, EDITED_NOTE, Case, Command
from benchmarks.content import CAPTURE_LOG, NOTES_DIRECTORY, TODAY
from benchmarks.corpus import Corpus
from benchmarks.errors import BenchmarkError
from benchmarks.repos import append_text, commit_all, discard_changes, run_program
from benchmarks.tools import MEMLINT

CAPTURE_TEXT = "Does the nightly import need its retry?"
NEW_NOTE = f"{NOTES_DIRECTORY}/a-new-note.md"
_RUN_COUNTER = itertools.count()


def reset_repo(corpus: Corpus) -> None:
    """Restore the repo to the state after `memlint init`, discarding what an earlier run wrote."""
    discard_changes(corpus.root)
    if not (corpus.root / "memlint.toml").exists():
        options = ("--journal-prompts", "--timezone", "Europe/Berlin", "--today", TODAY)
        run_program(corpus.root, MEMLINT.get_executable(), "init", *options)
        commit_all(corpus.root, "Set up memlint")


def create_dead_link_setup(path: str) -> Callable[[Corpus], None]:
    def add_dead_link(corpus: Corpus) -> None:
        reset_repo(corpus)
        append_text(corpus.root / path, f"\nSee [the plan](just-broken-{next(_RUN_COUNTER)}.md).\n")

    return add_dead_link


def create_write_verifier(path: str) -> Callable[[Corpus, str], None]:
    def verify_write(corpus: Corpus, output: str) -> None:
        file = corpus.root / path
        if not file.exists() or CAPTURE_TEXT not in file.read_text(encoding="utf-8"):
            raise BenchmarkError(f"it did not write to {path}: {output}")

    return verify_write


def verify_capture_and_brief(corpus: Corpus, output: str) -> None:
    for path in (CAPTURE_LOG, "BRIEF.md"):
        create_write_verifier(path)(corpus, output)


def verify_brief(corpus: Corpus, output: str) -> None:
    newest = (corpus.root / CAPTURE_LOG).read_text(encoding="utf-8").splitlines()[-1]
    if f"Built on {TODAY}" not in output or newest[-30:] not in output:
        raise BenchmarkError(f"it gave no brief with the newest capture: {output[:200]}")


def verify_only_new_fault(corpus: Corpus, output: str) -> None:
    if "just-broken" not in output or any(target in output for target in corpus.planted):
        raise BenchmarkError(f"it did not name the new dead link alone: {output[:200]}")


def _create_case(
    name: str,
    arguments: tuple[str, ...],
    verify: Callable[[Corpus, str], None],
    edited_path: str = "",
    **payload: object,
) -> Case:
    if isinstance(tool_input := payload.get("tool_input"), dict):
        edited_path = tool_input["file_path"]
    setup = create_dead_link_setup(edited_path) if edited_path else reset_repo
    stdin = json.dumps({"session_id": name} | payload)
    subject = Command(MEMLINT, (*arguments, "--today", str(TODAY)), setup, verify, exit_codes=(0,), stdin=stdin)
    return Case(name, "generated", subject, BARE_PYTHON)


# They come last among the cases, because they commit memlint's files to the repo.
HOOK_CASES = (
    _create_case("capture", ("capture", "question", CAPTURE_TEXT), verify_capture_and_brief),
    _create_case(
        "capture-after-edit", ("capture", "question", CAPTURE_TEXT), verify_capture_and_brief, edited_path=EDITED_NOTE
    ),
    _create_case("hook-prompt", ("hook", "prompt"), create_write_verifier(f"journal/{TODAY}.md"), prompt=CAPTURE_TEXT),
    _create_case("session-start", ("hook", "session-start"), verify_brief),
    _create_case("post-edit", ("hook", "post-edit"), verify_only_new_fault, tool_input={"file_path": EDITED_NOTE}),
    _create_case("post-edit-new", ("hook", "post-edit"), verify_only_new_fault, tool_input={"file_path": NEW_NOTE}),
)
