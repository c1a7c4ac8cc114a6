"""Builds memlint's git hooks, and recognizes hooks that run the gate."""

import os
import re
import zlib

from memlint.util.resources import read_resource

LAUNCHER = ".memlint/run"
INSTALLER = ".memlint/install"
SOURCE_FILE = ".memlint/source"
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
HOOK_ARGUMENTS = {"pre-commit": "--staged", "pre-merge-commit": "--staged", "commit-msg": '--commit-msg "$message"'}
_CHECKSUM_LABEL = "# checksum: "
_MAX_HOOK_CHARACTERS = 100_000
# A hook manager's stub, recognized by a word in it, runs what its config at the top of the repository lists.
_MANAGER_CONFIGS = {
    "pre-commit.com": (PRE_COMMIT_CONFIG,),
    "pre-commit run": (PRE_COMMIT_CONFIG,),
    "prek": (PRE_COMMIT_CONFIG, "prek.toml"),
    "lefthook": ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook.toml", "lefthook.json"),
}


def read_hook(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read(_MAX_HOOK_CHARACTERS)


def _append_checksum(script: str) -> str:
    return f"{script}{_CHECKSUM_LABEL}{zlib.crc32(script.encode()):08x}\n"


def build_hook(name: str) -> str:
    return _append_checksum(read_resource("templates/git-hook.sh").replace("@ARGUMENTS@", HOOK_ARGUMENTS[name]))


def is_generated_hook(script: str) -> bool:
    """Return whether any version of memlint wrote `script`, and it has not been edited."""
    if script == _append_checksum(script.rpartition(_CHECKSUM_LABEL)[0]):
        return True
    before, _, after = read_resource("templates/git-hook-0.1.0.sh").partition("@COMMAND@")
    command = r'(?:sh|memlint) .*check --(?:staged|commit-msg "\$message")'
    return bool(re.fullmatch(re.escape(before) + command + re.escape(after), script))


def _expand_hook(path: str, top: str) -> str:
    """Return the hook at `path`, followed by the scripts and configs that it delegates to."""
    directory, name = os.path.split(os.path.normpath(path))
    texts = [read_hook(path)]
    if os.path.basename(directory) == "_":  # husky 9 keeps stubs in .husky/_, and the user's scripts in .husky
        texts.append(read_hook(os.path.join(os.path.dirname(directory), name)))
    scripts = "\n".join(texts)
    for keyword, config_names in _MANAGER_CONFIGS.items():
        if keyword in scripts:
            texts += [read_hook(os.path.join(top, config_name)) for config_name in config_names]
    if "pre-commit.com" in scripts or "prek" in scripts:
        legacy_script = read_hook(f"{path}.legacy")
        if _CHECKSUM_LABEL in legacy_script:  # The hook of 0.1.0 does nothing under this name.
            texts.append(legacy_script)
    return "\n".join(texts)


def is_gate_hook(path: str, top: str, prefix: str) -> bool:
    """Return whether the hook at `path` runs the gate for the memory in the subdirectory `prefix`."""
    code = "\n".join(line for line in _expand_hook(path, top).splitlines() if not line.lstrip().startswith("#"))
    if "memlint.root" in code:  # memlint's own hook, which covers every memory
        return True
    lines = [line for line in code.splitlines() if "memlint" in line]
    if prefix:
        return any(re.search(rf"""(?:[\s"'=]|\./){re.escape(prefix[:-1])}[\s"'/]""", f"{line} ") for line in lines)
    commands = [line for line in lines if "check" in line] or lines
    return any(not re.search(r"""\s-C\s|\s["']?[\w/-]+/\.memlint/run""", line) for line in commands)
