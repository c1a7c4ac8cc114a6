"""Rules that check the memory against itself. Their helpers are imported only when a rule has to run."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memlint.engine.registry import RuleFlag, Scope, rule
from memlint.model.enums import Role, Severity
from memlint.model.records import Document, Fix, Violation
from memlint.util.formatting import format_command, format_count
from memlint.util.link_names import fold_case
from memlint.workspace.queries import document_query, repository_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import get_field_tag, get_role_tag

if TYPE_CHECKING:
    from memlint.analysis.duplicate_text import DuplicateBlock


@repository_query("required-paths", str)
def _list_required_paths(snapshot: Snapshot) -> list[str]:
    """A query of its own, so that the rules below rerun only if the list or one of its files changes."""
    from memlint.analysis.required_reading import get_required_paths

    return get_required_paths(snapshot)


def _get_required_documents(snapshot: Snapshot) -> list[Document]:
    return snapshot.documents.get_documents(snapshot.evaluate_query(_list_required_paths))


def _format_location(path: str, line: int, from_path: str) -> str:
    return f"line {line}" if path == from_path else f"{path}:{line}"


@document_query("test-counts", tuple[str, int, str, str], get_field_tag("test_count_lines"))
def _iter_test_counts(snapshot: Snapshot, document: Document) -> Iterator[tuple[str, int, str, str]]:
    from memlint.analysis.value_conflicts import iter_test_counts

    # A note in a wiki, or in a subdirectory's orders, counts the tests of something else.
    if document.layout in ("auto-memory", "memory-bank") or document.path in snapshot.evaluate_query(
        _list_required_paths
    ):
        yield from ((*count,) for count in iter_test_counts(snapshot, document))


@rule("value-conflict", family="drift", severity=Severity.WARNING)
def check_value_conflict(snapshot: Snapshot) -> Iterator[Violation]:
    """Two live lines give different values for one fact, or prescribe different package managers."""
    from memlint.analysis import value_conflicts

    documents = _get_required_documents(snapshot)
    # The hot files of other directories may describe other projects.
    groups: dict[str, list[Document]] = {}
    for document in documents:
        is_nested_page = document.role == Role.HOT and document.path.count("/") > 1 and document.path[0] != "."
        groups.setdefault(document.path if is_nested_page else "", []).append(document)
    nested_paths = groups.keys() - {""}
    counts = [value_conflicts.StatedValue(*count) for count in snapshot.evaluate_query(_iter_test_counts)]
    conflicts = list(
        value_conflicts.find_test_count_conflicts(
            (count for count in counts if count.path not in nested_paths), {document.path for document in documents}
        )
    )
    for group in groups.values():
        conflicts += value_conflicts.find_fact_conflicts(snapshot, group)
        conflicts += value_conflicts.find_package_manager_conflicts(snapshot, group)
    for stated, other in conflicts:
        location = _format_location(other.path, other.line, stated.path)
        message = f"This line gives {stated.value} for {stated.subject}, but {location} gives {other.value}."
        help_text = "Find out which holds, and state it in one place."
        yield Violation(stated.path, stated.line, 1, message, help_text, stated.subject)


def _describe_duplicate(snapshot: Snapshot, block: DuplicateBlock) -> Violation:
    from memlint.analysis.duplicate_text import find_start_lines, is_minor_repeat, plan_duplicate_deletion

    copy, original = block.copies[0], block.originals[0]
    line, original_line = find_start_lines(block)
    location = _format_location(original.path, original_line, copy.path)
    message = f"This repeats {format_count(len(block.copies), 'line')} from {location}."
    deletion = plan_duplicate_deletion(snapshot, snapshot.documents[copy.path], block)
    fix = Fix(line_deletions=(deletion,)) if deletion else None
    command = format_command("note", "retire", f"{copy.path}:{line}", "--reason", "Duplicate")
    unit = "entry" if line == copy.line else "section"
    help_text = f"Keep one copy, with what only the other has. {command} archives the {unit} at this line."
    severity = Severity.INFO if is_minor_repeat(snapshot, block) else None
    return Violation(copy.path, line, 1, message, help_text, copy.text, severity, fix=fix)


def _get_stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md").lower()


def _may_be_split(document: Document) -> bool:
    """Return whether `document` links to a note that is named after it, as those of `note split` are."""
    stem = re.sub(r"^[\d-]+|[\W_]", "", _get_stem(document.path))
    targets = (_get_stem(link.target) for link in document.links if "-" in link.target)
    return any((name := target.replace("-", "")).startswith(stem) and name != stem for target in targets)


@document_query("repeated-sections", Violation)
def _find_repeated_sections(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    # History repeats headings by design, so only its title counts.
    titles = [heading.text for heading in document.headings if document.live or heading.level == 1]
    if document.role == Role.ARCHIVE or document.layout == "chart":
        return
    if len(set(titles)) == len(titles) and not _may_be_split(document):
        return
    from memlint.analysis.duplicate_text import find_duplicate_blocks, is_in_repeated_section

    for block in filter(is_in_repeated_section, find_duplicate_blocks(snapshot, [document])):
        yield _describe_duplicate(snapshot, block)


@repository_query("duplicates-in-required-reading", Violation)
def _find_duplicates_in_required_reading(snapshot: Snapshot) -> Iterator[Violation]:
    from memlint.analysis.duplicate_text import find_duplicate_blocks, find_repeated_rows, find_restated_entries
    from memlint.analysis.required_reading import get_paths_by_agent

    documents = _get_required_documents(snapshot)
    blocks = [block for document in documents for block in find_duplicate_blocks(snapshot, [document])]
    for paths in get_paths_by_agent(snapshot).values():
        cross_file_blocks = {
            (block.copies[0].path, block.originals[0].path): block
            for block in reversed(find_duplicate_blocks(snapshot, snapshot.documents.get_documents(paths)))
        }
        blocks += [block for (path, original_path), block in cross_file_blocks.items() if path != original_path]
    yield from (_describe_duplicate(snapshot, block) for block in blocks)
    for document in documents:
        for [copy], [original] in find_restated_entries(snapshot, document):
            location = _format_location(original.path, original.line, copy.path)
            message = f"This entry opens with the same sentence as {location}."
            yield Violation(copy.path, copy.line, 1, message, "Merge the two entries.", copy.text)
        for [copy], [original] in find_repeated_rows(snapshot, document):
            if not any(copy in block.copies for block in blocks):
                message = f"This row has the same name and value as line {original.line}."
                yield Violation(copy.path, copy.line, 1, message, "Merge the two rows.", copy.text)


@rule("text-duplicated", family="drift", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_text_duplicated(snapshot: Snapshot) -> list[Violation]:
    """A substantial block stands twice in what an agent loads, or a file repeats one of its sections."""
    violations = [
        *snapshot.evaluate_query(_find_repeated_sections),
        *snapshot.evaluate_query(_find_duplicates_in_required_reading),
    ]
    return list({(violation.path, violation.line): violation for violation in reversed(violations)}.values())


@rule("copy-diverged", family="drift", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_copy_diverged(snapshot: Snapshot) -> Iterator[Violation]:
    """Two copies of a file that agents load have drifted apart."""
    from memlint.analysis.file_copies import find_diverged_copies
    from memlint.analysis.merge_help import format_merge_step

    for path, original_path, line_count in find_diverged_copies(snapshot):
        message = f"This is a copy of {original_path}, and the two differ in {format_count(line_count, 'line')}."
        help_text = (
            f"Run {format_merge_step(snapshot, path, original_path)}, "
            "and leave at most an import or a symlink in place of this file."
        )
        yield Violation(path, 1, 1, message, help_text, original_path)


@rule("name-collision", family="drift", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_name_collision(snapshot: Snapshot) -> Iterator[Violation]:
    """The paths of two memory files differ only in letter case."""
    paths = list(snapshot.documents)
    folded_paths = fold_case("\0".join(paths)).split("\0")  # One call is several times faster than one for each.
    if len(set(folded_paths)) >= len(paths):
        return
    first_paths: dict[str, str] = {}
    for path, folded_path in zip(paths, folded_paths, strict=True):
        if (other_path := first_paths.setdefault(folded_path, path)) != path:
            message = f"This path differs from {other_path} only in case, so macOS and Windows keep one of the two."
            help_text = f"Run {format_command('note', 'merge', path, other_path)}, or rename one with note move."
            yield Violation(path, 1, 1, message, help_text, other_path)


def _is_loaded_index(document: Document) -> bool:
    return document.readable and document.layout == "auto-memory"


@rule(
    "index-inline",
    family="drift",
    severity=Severity.WARNING,
    scope=Scope.DOCUMENT,
    tags=(get_role_tag(Role.INDEX),),
    flags=RuleFlag.QUOTES_OWN_LINE,
)
def check_index_inline(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """An auto-memory index holds a whole note or a log."""
    from memlint.analysis.index_entries import find_inline_content

    for line, description in find_inline_content(snapshot, document) if _is_loaded_index(document) else ():
        message = f"This index is loaded at every start, and holds {description}."
        help_text = "Move the text word for word to a note, and keep one line that links to it"
        heading_lines = [heading.line for heading in document.headings if heading.level > 1 and heading.line <= line]
        if heading_lines:
            help_text += f": {format_command('note', 'split', document.path, '--section', f':{heading_lines[-1]}')}"
        yield Violation(document.path, line, 1, message, help_text if heading_lines else f"{help_text}.")


@rule(
    "index-outdated", family="drift", severity=Severity.WARNING, scope=Scope.DOCUMENT, tags=(get_role_tag(Role.INDEX),)
)
def check_index_outdated(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """An entry of an auto-memory index disagrees with its note."""
    from memlint.analysis.index_entries import find_outdated_entries

    for line, message in find_outdated_entries(snapshot, document) if _is_loaded_index(document) else ():
        yield Violation(document.path, line, 1, message, "Correct the entry, or leave the detail to the note.", message)


@rule("template-unfilled", family="damage", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_template_unfilled(snapshot: Snapshot) -> Iterator[Violation]:
    """A file that agents read at every start is mostly placeholders."""
    from memlint.analysis.placeholders import find_unfilled_placeholder

    for document in _get_required_documents(snapshot):
        if result := find_unfilled_placeholder(snapshot, document):
            message = f"Agents read this file at every start, but it is a template with {result[1]} placeholders left."
            yield Violation(document.path, result[0].line, 1, message, "Fill it in, or delete the unused sections.")


@rule("page-overgrown", family="budget", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_page_overgrown(snapshot: Snapshot) -> Iterator[Violation]:
    """A page is far too large, by its own measure or any, or lists finished work as in progress."""
    from memlint.analysis.page_upkeep import find_exceeded_size, find_finished_work, is_oversized_note

    help_text = "Move what is finished to a note or the archive, with memlint note split or note retire."
    for document in _get_required_documents(snapshot):
        if result := find_exceeded_size(snapshot, document):
            line, size = result
            message = f"This line limits the file to {size.cap:,} {size.unit_name}, but it has {size.used:,}."
            yield Violation(document.path, line, 1, message, help_text, "size", weight=size.used)
        elif is_oversized_note(snapshot, document):
            character_count = len(snapshot.read_text(document.path))
            message = f"This core memory file has {character_count:,} characters, too many to read at each start."
            yield Violation(document.path, 1, 1, message, help_text, "size", weight=character_count)
        for heading, count in find_finished_work(snapshot, document):
            message = f"This section is for work in progress, but {count} of its entries are marked as finished."
            yield Violation(document.path, heading.line, 1, message, help_text, heading.text, weight=count)
