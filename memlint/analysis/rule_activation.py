"""Reads the place and front matter of a rule file as its agent does, to tell when the agent loads it."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from memlint.model.enums import LoadFrequency
from memlint.model.records import Document
from memlint.util.formatting import format_command
from memlint.workspace.snapshot import Snapshot

_SCOPE_KEYS = ("paths", "globs", "applyTo", "fileMatchPattern", "glob", "path")
_GLOB_SEPARATOR = r",(?![^{]{0,500}\})"
_MATCH_ALL_GLOBS = frozenset({"*", "**", "**/*"})
# "coding-agent" is the former name of the cloud agent.
_COPILOT_AGENTS = {"code-review": "code-review", "cloud-agent": "cloud-agent", "coding-agent": "cloud-agent"}


class Activation(NamedTuple):
    agent: str
    frequency: LoadFrequency
    glob_key: str = ""  # the key whose globs decide, if any
    problem: str = ""  # completes a sentence that starts with `agent`
    help: str = ""
    problem_key: str = ""  # the front matter key that causes the problem


def get_globs(values: dict[str, object], key: str) -> list[str]:
    """Return the globs under `key`, which is a list or a comma-separated string."""
    value = values.get(key) or []
    entries = value if isinstance(value, list) else [str(value).strip("[]")]
    globs = (glob.strip(" \"'") for entry in entries for glob in re.split(_GLOB_SEPARATOR, str(entry)))
    return [glob for glob in globs if glob]


def read_rule_keys(snapshot: Snapshot, document: Document) -> dict[str, object]:
    """Return the front matter of `document`, with the unquoted globs, such as `*.ts`, that YAML rejects."""
    header = "\n".join(snapshot.read_text(document.path).split("\n")[: document.body_line - 1])
    return document.front_matter | dict(re.findall(r"(?m)^(\w+): +(\*.*?)(?: #.*)?$", header))


def _create_problem(agent: str, problem: str, help_text: str, key: str = "") -> Activation:
    return Activation(agent, LoadFrequency.NEVER, "", problem, help_text, key)


def _activate_by_scope(agent: str, values: dict[str, object], key: str, default: LoadFrequency) -> Activation:
    """Return the activation of a rule that the globs under `key` scope, and that has `default` without them."""
    if globs := get_globs(values, key):
        is_always = not _MATCH_ALL_GLOBS.isdisjoint(globs)
        return Activation(agent, LoadFrequency.ALWAYS if is_always else LoadFrequency.ON_DEMAND, key)
    for other_key in _SCOPE_KEYS:
        if set(get_globs(values, other_key)) - _MATCH_ALL_GLOBS and values.get("alwaysApply") is not True:
            problem = f'ignores the key "{other_key}", so this rule is not tied to those files'
            return Activation(agent, default, "", problem, f'Rename the key to "{key}".', other_key)
    return Activation(agent, default)


def _activate_claude_rule(path: str, values: dict[str, object]) -> Activation:
    if not path.endswith(".md"):
        return _create_problem("Claude Code", "loads only .md files from .claude/rules/", "Rename it to end in .md.")
    return _activate_by_scope("Claude Code", values, "paths", LoadFrequency.ALWAYS)


def _activate_cursor_rule(path: str, values: dict[str, object]) -> Activation:
    if path.endswith(".cursorrules"):
        return Activation("Cursor", LoadFrequency.ALWAYS)
    if ".cursor/rules/" not in path:
        return _create_problem("Cursor", "loads rules only from .cursor/rules/", "Move it there.")
    if not path.endswith((".mdc", "/RULE.md")):
        return _create_problem("Cursor", "loads only .mdc files from .cursor/rules/", "Rename it to end in .mdc.")
    if values.get("alwaysApply") is True:
        return Activation("Cursor", LoadFrequency.ALWAYS)
    if values.get("alwaysApply") == "true":
        problem = 'takes the quoted "true" for false, so it does not always apply this rule'
        return _create_problem("Cursor", problem, "Remove the quotes.", "alwaysApply")
    return _activate_by_scope("Cursor", values, "globs", LoadFrequency.ON_DEMAND)


def _apply_excluded_agents(activation: Activation, values: dict[str, object]) -> Activation:
    """Return `activation` without the agents that `excludeAgent` names."""
    excluded_agents = {_COPILOT_AGENTS.get(name) for name in get_globs(values, "excludeAgent")}
    if None in excluded_agents and not activation.problem:
        problem, help_text = "does not know this excludeAgent", 'Use "code-review" or "cloud-agent".'
        return activation._replace(problem=problem, help=help_text, problem_key="excludeAgent")
    if "cloud-agent" not in excluded_agents:
        return activation
    if "code-review" in excluded_agents:  # This switches the file off.
        return Activation("Copilot", LoadFrequency.NEVER)
    return activation._replace(frequency=LoadFrequency.ON_DEMAND)  # Only a review reads it.


def _activate_copilot_rule(path: str, values: dict[str, object]) -> Activation:
    if path.endswith((".github/copilot-instructions.md", ".copilot/copilot-instructions.md")):
        return Activation("Copilot", LoadFrequency.ALWAYS)
    if posixpath.basename(path).lower().replace("_", "-") == "copilot-instructions.md":
        return _create_problem("Copilot", "loads this only as .github/copilot-instructions.md", "Move it there.")
    if ".github/instructions/" not in path or not path.endswith(".instructions.md"):
        problem = "loads path-specific instructions only as .github/instructions/NAME.instructions.md"
        return _create_problem("Copilot", problem, "Move or rename it.")
    return _apply_excluded_agents(_activate_by_scope("Copilot", values, "applyTo", LoadFrequency.ON_DEMAND), values)


def _activate_cline_rule(path: str, values: dict[str, object]) -> Activation:
    # Any other directory may be opened as a project of its own.
    if path.endswith("memory-bank/.clinerules"):
        return _create_problem("Cline", "loads .clinerules only from the project's root", "Move it there.")
    if "/workflows/" in path or "/skills/" in path:
        return Activation("Cline", LoadFrequency.ON_DEMAND)
    if values.get("paths") == []:  # This is how a rule is switched off.
        return Activation("Cline", LoadFrequency.NEVER)
    return _activate_by_scope("Cline", values, "paths", LoadFrequency.ALWAYS)


def _activate_by_mode(
    agent: str, values: dict[str, object], mode_key: str, modes: dict[str, str], default_mode: str
) -> Activation:
    """`modes` gives each value of `mode_key` the key that it needs, or "". Its first mode always loads."""
    mode = str(values.get(mode_key) or default_mode)
    if mode not in modes:
        return _create_problem(agent, f"does not know this {mode_key}", f"Use one of {', '.join(modes)}.", mode_key)
    required_key = modes[mode]
    if required_key and not values.get(required_key):
        problem = f'needs "{required_key}" to load a rule with {mode_key}: {mode}'
        return _create_problem(agent, problem, f'Add "{required_key}".', mode_key)
    if required_key in _SCOPE_KEYS:
        return _activate_by_scope(agent, values, required_key, LoadFrequency.ON_DEMAND)
    return Activation(agent, LoadFrequency.ALWAYS if mode == next(iter(modes)) else LoadFrequency.ON_DEMAND)


def _activate_windsurf_rule(path: str, values: dict[str, object]) -> Activation:
    if path.endswith(".windsurfrules"):
        return Activation("Windsurf", LoadFrequency.ALWAYS)
    if not path.endswith(".md"):
        return _create_problem("Windsurf", "loads only .md files as rules", "Rename it to end in .md.")
    modes = {"always_on": "", "glob": "globs", "model_decision": "description", "manual": ""}
    return _activate_by_mode("Windsurf", values, "trigger", modes, "manual")


def _activate_kiro_rule(path: str, values: dict[str, object]) -> Activation:
    if not path.endswith(".md"):
        return _create_problem("Kiro", "loads only .md files from .kiro/steering/", "Rename it to end in .md.")
    modes = {"always": "", "fileMatch": "fileMatchPattern", "auto": "description", "manual": ""}
    return _activate_by_mode("Kiro", values, "inclusion", modes, "always")


def _activate_skill(path: str, values: dict[str, object]) -> Activation:
    if re.search(r"\.claude/skills/[^/]+$", path) and "description" in values:
        problem = "loads a skill only as .claude/skills/NAME/SKILL.md"
        command = format_command("note", "move", path, f"{posixpath.splitext(path)[0]}/SKILL.md")
        return _create_problem("Claude Code", problem, f"Move it to a directory of its own: {command}")
    return Activation("An agent", LoadFrequency.ON_DEMAND)


def _activate_other_rule(path: str, values: dict[str, object]) -> Activation:
    is_scoped = any(values.get(key) for key in _SCOPE_KEYS) or values.get("trigger") not in (None, "always_on")
    return Activation("An agent", LoadFrequency.ON_DEMAND if is_scoped else LoadFrequency.ALWAYS)


_ACTIVATORS: dict[str, Callable[[str, dict[str, object]], Activation]] = {
    "cursor": _activate_cursor_rule,
    "copilot": _activate_copilot_rule,
    "cline": _activate_cline_rule,
    "windsurf": _activate_windsurf_rule,
    "kiro": _activate_kiro_rule,
    "skills": _activate_skill,
    "rules": _activate_other_rule,
}


def get_activation(snapshot: Snapshot, document: Document) -> Activation | None:
    """Return when the agent of `document` loads it, or None if it is no rule file or skill."""
    is_claude_rule = "/.claude/rules/" in f"/{document.path}"
    activate = _activate_claude_rule if is_claude_rule else _ACTIVATORS.get(document.layout)
    if not activate or not document.readable:
        return None
    activation = activate(document.path, read_rule_keys(snapshot, document))
    # A rule in a subdirectory loads when the agent works there.
    is_nested = "/" in document.path and not document.path.startswith(".")
    if is_nested and activation.frequency == LoadFrequency.ALWAYS:
        return activation._replace(frequency=LoadFrequency.ON_DEMAND)
    return activation
