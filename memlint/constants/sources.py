"""Memory outside the layouts: other agents' rules, skills, subagents and home-made directories.

Patterns are regexes on the end of a path, in lower case with "-" for "_" and space. The first match wins.
"""

from typing import NamedTuple


class Source(NamedTuple):
    layout: str
    role: str
    pattern: str
    is_root_only: bool = False


_TOOL = r"\.(?:claude|agents?|codex|cursor|gemini|github|opencode|windsurf|devin|kiro|cline)"
_CUSTOM_DIRECTORY = (
    r"(?:\.ai|\.?(?:ai|agents?|llm)-(?:docs|context|memory|notes)|\.context|\.agents?|\.knowledge"
    r"|\.(?:claude|cursor|codex|gemini)/(?:docs?|context|knowledge|notes|guides|standards|references?|memories))"
)

SOURCES = (
    Source("cursor", "orders", r"\.cursor/rules/.+\.mdc?|\.cursorrules|\.cursor/[^/]+\.mdc|\.cursor/rule/.+\.mdc"),
    Source("copilot", "orders", r"\.github/instructions/.+\.md|copilot-instructions\.md"),
    Source("copilot", "orders", r"\.github/[^/]+\.instructions\.md"),
    Source("cline", "orders", r"\.clinerules(?:/.+\.(?:md|txt))?|\.cline/rules/.+\.(?:md|txt)"),
    Source("windsurf", "orders", r"\.(?:windsurf|devin)/rules/.+\.mdc?|\.windsurfrules"),
    Source("kiro", "orders", r"\.kiro/steering/.+\.mdc?"),
    Source("rules", "orders", r"\.(?:agents?|roo|kilocode|continue|amazonq|augment|trae)/rules[^/]*/.+\.md"),
    Source("rules", "orders", r"\.claude/rules/.+\.mdc|\.junie/guidelines\.md|\.roorules|\.goosehints"),
    Source("rules", "orders", r"(?:\.?hermes|qwen|warp|agent)\.md", is_root_only=True),
    Source("skills", "orders", rf"{_TOOL}/skills/(?:[^/]+/){{0,2}}skill\.md|{_TOOL}/skills/(?:[^/]+/)?[^/]+\.md"),
    Source("skills", "orders", r"\.claude/commands/.+\.md"),
    Source("subagents", "orders", rf"{_TOOL}/agents/.+\.md"),
    Source("remember", "hot", r"\.remember/(?:now|recent|remember)\.md"),
    Source("remember", "journal", r"\.remember/today-[^/]+\.md"),
    Source("remember", "archive", r"\.remember/archive[^/]*\.md"),
    Source("remember", "note", r"\.remember/[^/]+\.md"),
    Source("basic-memory", "note", r"\.?basic-memory/.+\.md"),
    Source(
        "agent-docs", "hot", rf"{_CUSTOM_DIRECTORY}/(?:[^/]+/)?(?:status|now|handoff|current-state|active-?context)\.md"
    ),
    Source("agent-docs", "note", rf"{_CUSTOM_DIRECTORY}/(?!skills/).+\.md|\.(?:claude|cursor)/[^/]+\.md"),
    Source("agent-docs", "note", r"(?:tasks/|docs/)?(?:gotchas|lessons|lessons-learned|learnings)\.md", True),
)
SOURCE_SUFFIXES = (".md", ".mdc", ".txt", "rules", "hints")
# Their agents expand no `@path` as Claude Code does, and accept front matter that is not strict YAML.
INSTRUCTION_LAYOUTS = frozenset(source.layout for source in SOURCES if source.role == "orders")
ON_DEMAND_LAYOUTS = frozenset({"skills", "subagents"})

# A glob in [roles] that names a directory, or ends in "*", covers these besides Markdown and JSON.
PROSE_SUFFIXES = (".mdc", ".mdx", ".txt", ".rst", ".org", ".adoc", "rules")
GENERATED_DIRECTORY = r"(?:.*[-.])?(?:out|outputs?|generated|gen|coverage)|target|-?site|reports|typedoc|api-docs"
# In a code repo whose root is an Obsidian vault, these belong to the product.
PRODUCT_DIRECTORIES = frozenset({"commands", "hooks", "agents", "public", "static"})

# An installed skill has one of these beside its SKILL.md, or is a key in a lock file.
INSTALLED_SKILL_MARKERS = ("LICENSE", "LICENSE.txt", "LICENSE.md", "_meta.json", ".clawhub/origin.json")
OWN_SKILL_PREFIX = "memlint-"  # of the skills that `init` installs
SKILL_LOCK_FILES = ("skills-lock.json", ".agents/.skill-lock.json", ".clawhub/lock.json")
INSTALLED_SKILL_TEXT = r"\A---\n(?:(?!---).*\n){0,30}?(?:license|homepage|source|origin| +github-repo):"

BASIC_MEMORY_TEXT = r"\A---\n(?=(?:(?!---).*\n){0,9}?permalink: *\w)(?:(?!---).*\n){0,9}?type:"

# A line sends the agent to a document if it has a cue, is a list entry or is in a CJK script, and has no disclaimer.
REFERENCE_CUE = (
    r"(?i)\b(?:read|see|follow|consult|load|refer|check|review|guide|rules|standards?|conventions?|details)\b"
    r"|\b(?:defined|described|documented|specified) in\b"
    r"|^\s*(?:[-*+|]|\d+\.)\s|[^\x00-\u2fff]"
)
REFERENCE_DISCLAIMER = (
    r"(?i)\b(?:frozen|historical|outdated|deprecated|obsolete|generated"
    r"|user(?:.facing|s'?)? (?:docs|documentation|guide|manual)|(?:do not|don't|never) read)\b"
)
# Plans and specifications describe code that does not exist yet, or did once.
UNREFERENCED_PATH = (
    r"\d{4}-\d\d-\d\d|(?:^|/)(?:plans?|proposals|rfcs?|future|blog|\.github)/|roadmap"
    r"|(?:^|/)specs?/(?!(?:project-)?(?:architecture|structure)\.md)"
    r"|(?:^|/)src/content/"  # the pages of a site
)
