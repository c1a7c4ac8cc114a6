"""Rules for files that are meant for an agent that will never load them."""

import posixpath
import re
from collections.abc import Iterator

from memlint.engine.registry import RuleFlag, Scope, rule
from memlint.model.enums import LinkKind, Role, Severity
from memlint.model.records import Document, Violation
from memlint.util.dependencies import FILE_NAMES
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_command
from memlint.util.globs import compile_globs
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import get_role_tag

_PLUGIN_MANIFESTS = (".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", ".cursor-plugin/plugin.json")
_ENTRY_NAMES = {"claude.md": "CLAUDE.md", "agents.md": "AGENTS.md", "gemini.md": "GEMINI.md"}


def _find_key_line(snapshot: Snapshot, document: Document, key: str) -> int:
    lines = snapshot.read_text(document.path).split("\n")[: document.body_line]
    return next((number for number, line in enumerate(lines, 1) if key and line.startswith(key)), 1)


def _get_base_directory(document: Document) -> str:
    """Return the directory that holds the agent's hidden directory, from which the globs of `document` start."""
    return f"/{document.path}".partition("/.")[0].lstrip("/")


def _find_omitted_package(snapshot: Snapshot, document: Document, globs: list[str]) -> str:
    """Return the package below which `globs` match, if each starts with a directory that is absent where it should."""
    from memlint.analysis.packages import is_package_directory

    base_directory = _get_base_directory(document)
    globs = [glob.removeprefix("./").lstrip("/") for glob in globs]
    if not all(re.match(r"\w[\w.-]*/[^(]+$", glob) and glob.count("{") <= 4 for glob in globs):
        return ""
    top_names = sorted({glob.partition("/")[0] for glob in globs})
    if any(
        snapshot.has_directory(posixpath.join(directory, name))
        for name in top_names
        for directory in {"", base_directory}
    ):
        return ""
    tree = snapshot.get_tree(FILE_NAMES)
    for directory in sorted(path for path in tree.directories if posixpath.basename(path) in top_names):
        package = posixpath.dirname(directory)
        if package.startswith(base_directory) and is_package_directory(snapshot, package):
            return posixpath.relpath(package, base_directory or ".")
    return ""


def _matches_any_file(snapshot: Snapshot, document: Document, globs: list[str]) -> bool:
    """Return whether one of `globs` matches a file at any depth, or names a directory that git ignores."""
    globs = [glob.removeprefix("./").strip("/") for glob in globs]
    if any(glob.startswith(("!", "~", "..")) or "(" in glob or glob.count("{") > 4 for glob in globs):
        return True  # The agents differ on this syntax.
    matches = compile_globs([f"**/{glob}{suffix}" for glob in globs for suffix in ("", "/**")])
    try:
        if any(map(matches, snapshot.get_tree(FILE_NAMES).files)):
            return True
    except InvalidArgumentError:  # The braces expand to too many patterns to check.
        return True
    samples = [posixpath.join(_get_base_directory(document), re.sub(r"\*+", "x", glob)) for glob in globs]
    return bool(snapshot.filter_ignored(samples))


def _is_named_by_other_orders(snapshot: Snapshot, document: Document) -> bool:
    """Return whether other standing orders name `document`, so that an agent can open it by its path."""
    name = posixpath.basename(document.path)
    other_paths = (path for path in snapshot.get_paths_by_role(Role.ORDERS) if path != document.path)
    return any(name in snapshot.read_text(path) for path in other_paths)


def _is_empty_rule(snapshot: Snapshot, document: Document) -> bool:
    """Return whether `document` has only front matter. A description may be the whole rule."""
    if document.body_line <= 1 or document.headings or document.front_matter.get("description"):
        return False
    return not "".join(snapshot.read_text(document.path).split("\n")[document.body_line - 1 :]).strip()


def _check_globs(snapshot: Snapshot, document: Document, agent: str, key: str, globs: list[str]) -> Iterator[Violation]:
    if not _matches_any_file(snapshot, document, globs):
        message = f'No file matches "{key}", so {agent} never attaches this rule.'
        command = format_command("note", "retire", document.path)
        help_text = f"Correct the globs. If its code is gone: {command} --reason TEXT"
    elif package := _find_omitted_package(snapshot, document, globs):
        message = f'No file matches "{key}" from the project root, since the code is in {package}/.'
        help_text = f'Start each glob with "{package}/" or "**/".'
    else:
        return
    # A plugin ships its rules for the repositories that install it.
    severity = Severity.INFO if any(map(snapshot.has_file, _PLUGIN_MANIFESTS)) else None
    yield Violation(document.path, _find_key_line(snapshot, document, key), 1, message, help_text, key, severity)


def _check_activation(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    from memlint.analysis.rule_activation import get_activation, get_globs, read_rule_keys

    activation = get_activation(snapshot, document)
    if activation is None:
        return
    if activation.problem and (activation.problem_key or not _is_named_by_other_orders(snapshot, document)):
        line = _find_key_line(snapshot, document, activation.problem_key)
        message = f"{activation.agent} {activation.problem}."
        yield Violation(document.path, line, 1, message, activation.help, activation.problem_key)
    if not activation.problem and _is_empty_rule(snapshot, document):
        message = "This rule has no text after its front matter, so an agent learns nothing from it."
        yield Violation(
            document.path, 1, 1, message, "Write the rule, restore it from git, or delete the file.", "empty"
        )
    elif key := activation.glob_key:
        globs = get_globs(read_rule_keys(snapshot, document), key)
        yield from _check_globs(snapshot, document, activation.agent, key, globs)


def _check_letter_case(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    expected_name = _ENTRY_NAMES.get(document.path.lower())
    if expected_name and not snapshot.has_file(expected_name) and not _is_named_by_other_orders(snapshot, document):
        message = f"Agents look for {expected_name}, and miss this file on a case-sensitive file system."
        yield Violation(document.path, 1, 1, message, f"Rename it to {expected_name} with git mv.")


def _check_spaced_imports(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    for link in document.links:
        if link.kind != LinkKind.IMPORT or document.layout != "orders":
            continue
        rest = snapshot.read_text(document.path).split("\n")[link.line - 1][link.column :]
        match = re.match(r"[^\s\\]+(?: [^\s\\]+){1,8}?\.\w+\b", rest)
        target = match and snapshot.resolve_import(document.path, link._replace(target=match[0]))
        if target and snapshot.has_file(target):
            message = "This import ends at the space in its path, so the file is not loaded."
            help_text = "Rename the file and its directories without spaces."
            yield Violation(document.path, link.line, link.column, message, help_text, link.target)


@rule(
    "not-loaded",
    family="links",
    severity=Severity.WARNING,
    scope=Scope.DOCUMENT,
    flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.BOUND_TO_FILE,
    tags=(get_role_tag(Role.ORDERS),),
)
def check_not_loaded(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A file is meant for an agent that will not load it as intended."""
    yield from _check_letter_case(snapshot, document)
    yield from _check_spaced_imports(snapshot, document)
    if document.layout != "orders" or ".claude/rules/" in document.path:
        yield from _check_activation(snapshot, document)
