"""Finds the manifests' declarations by the names that people write, and the parts of a document that list them."""

import re
from functools import lru_cache

from memlint.analysis.drift.manifest_queries import Declaration, manifest_summaries
from memlint.constants.code_files import find_reader_name
from memlint.model.records import Document
from memlint.parsing.encoding import build_alternation, compile_lazy_pattern
from memlint.parsing.line_search import KeywordSearch
from memlint.util.dependencies import FILE_NAMES
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_STACK_STEMS = (
    *("stack", "dependenc", "crates", "librar", "technolog", "framework", "packages", "tooling", "prerequisites"),
    *("built with", "パッケージ", "ライブラリ", "スタック", "技术栈", "依赖", "技術", "依存", "스택"),
)
_STACK_WORDS = ("deps", "tech")
_STACK_LABEL = compile_lazy_pattern(rf"(?i){build_alternation(_STACK_STEMS)}|\b(?:{build_alternation(_STACK_WORDS)})\b")
_STACK_KEYWORDS = KeywordSearch(_STACK_STEMS + _STACK_WORDS)
_MAX_LABEL_LENGTH = 40  # at the start of a line
_MAX_CACHED_NAMES = 4096
_ALIASES = {
    "golang": "go",
    "msrv": "rust",
    "postgresql": "postgres",
    "mongodb": "mongo",
    "jdk": "java",
    "openjfx": "javafx",
    "reactrouter": "reactrouterdom",
    "net": "dotnet",
    "tailwind": "tailwindcss",
    "angular": "angularcore",
    "nest": "nestjscore",
    "laravel": "laravelframework",
    "symfony": "symfonyframeworkbundle",
    "reactquery": "tanstackreactquery",
    "tanstackquery": "tanstackreactquery",
    "sveltekit": "sveltejskit",
    "mui": "muimaterial",
    "dartsdk": "dart",
    "fluttersdk": "flutter",
}


@lru_cache(_MAX_CACHED_NAMES)
def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@memoized
def index_declarations(snapshot: Snapshot) -> dict[str, list[Declaration]]:
    """Index by normalized name. A name that a manifest of an unreadable kind may declare is omitted."""
    summaries = snapshot.evaluate_query(manifest_summaries)
    unreadable_kinds = {find_reader_name(summary.path) for summary in summaries if not summary.is_readable}
    index: dict[str, list[Declaration]] = {}
    for summary in summaries:
        for fact in summary.declarations if find_reader_name(summary.path) not in unreadable_kinds else ():
            short_name = fact.name.rpartition("/")[2] if summary.path.endswith("go.mod") else fact.name
            # A bill of materials has the version of its whole family.
            for name in {fact.name, short_name.removesuffix("-bom")} if fact.kind in ("dependency", "runtime") else ():
                index.setdefault(normalize_name(name), []).append(fact)
    return index


@memoized
def index_families(snapshot: Snapshot) -> dict[str, list[Declaration]]:
    """Index by the first words of a name too: "Jackson" stands for jackson-core and jackson-databind."""
    index = index_declarations(snapshot)
    families: dict[str, list[Declaration]] = {}
    for fact in {fact: None for facts in index.values() for fact in facts}:
        words = re.findall(r"[a-z\d]+", fact.name.lower())
        for key in {"".join(words[:count]) for count in (1, 2) if count < len(words) and fact.kind == "dependency"}:
            families.setdefault(key, list(index.get(key, ()))).append(fact)
    # A declared package of that very name, or its alias, takes precedence.
    return {
        key: facts
        for key, facts in families.items()
        if all(fact.dropped_on for fact in index.get(find_key(index, key) or "", ()))
    }


@lru_cache(_MAX_CACHED_NAMES)
def _list_keys(name: str) -> tuple[str, ...]:
    key = normalize_name(re.sub(r"[/.]v\d+$", "", name))  # a Go module's major version
    return key, key.removesuffix("js"), _ALIASES.get(key.removesuffix("js"), "")


def find_key(index: dict[str, list[Declaration]], name: str) -> str | None:
    return next(filter(index.__contains__, _list_keys(name)), None)


@memoized
def index_dropped_dependencies(snapshot: Snapshot) -> dict[str, Declaration]:
    index = index_declarations(snapshot)
    current_keys = "\n".join(key for key, facts in index.items() if not all(fact.dropped_on for fact in facts))
    # Deno, Bun and Node.js run TypeScript without the package.
    if "typescript" in index and any(path.endswith((".ts", ".tsx")) for path in snapshot.get_tree(FILE_NAMES).files):
        current_keys += "\ntypescript"
    # "prisma" is still in use through "@prisma/client".
    return {
        key: max(facts, key=lambda fact: str(fact.dropped_on))
        for key, facts in index.items()
        if key not in current_keys and facts[0].kind == "dependency"
    }


def may_list_stack(document: Document, text: str) -> bool:
    """Return False only if `is_in_stack` holds for no line of `document`, whose text is `text`."""
    labels = [heading.text for heading in document.headings] + [line[:_MAX_LABEL_LENGTH] for line in text.split("\n")]
    return any(_STACK_LABEL.search(label) for _, label in _STACK_KEYWORDS.find_lines("\n".join(labels)))


def is_in_stack(document: Document, line: str, line_number: int) -> bool:
    """Return whether the line, or a heading above it, is labelled as the project's stack."""
    labels, level = [line[:_MAX_LABEL_LENGTH]], 7
    for heading in reversed(document.headings):
        if heading.line <= line_number and heading.level < level:
            labels.append(heading.text)
            level = heading.level
    return bool(_STACK_LABEL.search(" ".join(labels)))
