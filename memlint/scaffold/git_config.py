"""Installs what git does not clone: the hooks and the merge driver's setting."""

import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from memlint.git.client import Git
from memlint.git.project_root import CONFIG_FILE
from memlint.scaffold.git_hooks import HOOK_ARGUMENTS, LAUNCHER, build_hook, is_gate_hook, is_generated_hook, read_hook
from memlint.storage.atomic import write_atomically


class CloneSetup(NamedTuple):
    installed_parts: list[str]
    warnings: list[str]


def _write_hook(path: str, name: str) -> None:
    write_atomically(path, build_hook(name).encode())
    os.chmod(path, 0o755)


def _find_hooks_directory(git: Git) -> tuple[str, bool]:
    """Return the directory of the hooks that git runs, and whether it belongs to this clone alone."""
    paths = git.run_command("rev-parse", "--git-path", "hooks", "--git-common-dir").splitlines()
    hooks_directory, common_directory = (os.path.realpath(os.path.join(git.root, path)) for path in paths)
    # A directory that core.hooksPath or a symlink selects may be shared with other repositories.
    return hooks_directory, hooks_directory == os.path.join(common_directory, "hooks")


def _install_hooks(git: Git, command: str, dry_run: bool) -> CloneSetup:
    setup = CloneSetup([], [])
    hooks_directory, is_own_directory = _find_hooks_directory(git)
    for name, arguments in HOOK_ARGUMENTS.items():
        path = os.path.join(hooks_directory, name)
        if is_generated_hook(read_hook(f"{path}.legacy")):  # `pre-commit install` renamed it, and still runs it.
            path += ".legacy"
        script = read_hook(path)
        is_replaceable = not os.path.lexists(path) or (is_generated_hook(script) and not os.path.islink(path))
        if is_own_directory and is_replaceable and script != build_hook(name):
            if not dry_run:
                _write_hook(path, name)
            setup.installed_parts.append(f"the {name} hook")
        elif name != "pre-merge-commit" and not is_gate_hook(path, git.repository.top, git.prefix):
            line = f"{command} check {arguments.replace('$message', '$1')}"
            setup.warnings.append(
                f"The {name} hook is someone else's, so memlint does not run there. Add this line to it: {line}"
            )
    return setup


def prepare_clone(git: Git, dry_run: bool = False) -> CloneSetup:
    """Install what is missing, and warn of each hook that cannot be installed."""
    has_launcher = dry_run or os.path.isfile(os.path.join(git.root, LAUNCHER))
    # A session can enter any repository. Only one with a launcher or a config has opted in to the gate.
    if not has_launcher and not os.path.isfile(os.path.join(git.root, CONFIG_FILE)):
        return CloneSetup([], [])
    command = f"memlint -C {shlex.quote(git.prefix)}" if git.prefix else "memlint"
    if has_launcher:
        command = f"sh {shlex.quote(git.prefix + LAUNCHER)}"
    settings = git.run_command(
        "config", "--get-regexp", r"^(memlint\.root|merge\.memlint\.driver)$", allow=(1,)
    ).splitlines()
    if not dry_run and f"memlint.root ./{git.prefix}" not in settings:
        git.run_command("config", "--add", "memlint.root", f"./{git.prefix}")
    setup = _install_hooks(git, command, dry_run)
    if has_launcher and not any(setting.startswith("merge.") for setting in settings):
        if not dry_run:
            git.run_command("config", "merge.memlint.driver", f'{command} merge "$PWD"/%O "$PWD"/%A "$PWD"/%B %P')
        setup.installed_parts.insert(0, "the merge driver")
    return setup


def _list_other_memories(git: Git) -> set[str]:
    """Return the prefix of each other memory that the clone's hooks check."""
    roots = git.run_command("config", "--local", "--get-all", "memlint.root", allow=(1,)).splitlines()
    paths = git.run_command("ls-files", "-z", "--full-name", "--", ":/").split("\0")
    launchers = [path for path in paths if f"/{path}".endswith(f"/{LAUNCHER}")]
    prefixes = {root.removeprefix("./") for root in roots} | {
        path.removesuffix(LAUNCHER) for path in launchers if os.path.isfile(os.path.join(git.repository.top, path))
    }
    return prefixes - {git.prefix}


def list_foreign_gate_hooks(git: Git) -> list[str]:
    """Return a description of each hook that runs memlint, and that the user wrote or edited."""
    hooks_directory, _ = _find_hooks_directory(git)
    return [
        f"the {name} hook"
        for name in HOOK_ARGUMENTS
        if not is_generated_hook(script := read_hook(path := os.path.join(hooks_directory, name)))
        # The stub of pre-commit runs what its config lists, which the uninstall edits itself.
        and "pre-commit.com" not in script
        and is_gate_hook(path, git.repository.top, git.prefix)
    ]


def _remove_hooks(git: Git, dry_run: bool) -> Iterator[str]:
    hooks_directory, is_own_directory = _find_hooks_directory(git)
    if not is_own_directory:
        return
    for name in HOOK_ARGUMENTS:
        for path in (os.path.join(hooks_directory, name + suffix) for suffix in ("", ".legacy")):
            if is_generated_hook(read_hook(path)):
                if not dry_run:
                    os.remove(path)
                yield f"the {name} hook"


def remove_clone_setup(git: Git, dry_run: bool = False) -> Iterator[str]:
    """Undo `prepare_clone`, and yield the name of each removed part. What another memory needs stays."""
    has_other_memories = bool(_list_other_memories(git))
    if not dry_run:
        git.run_command(
            "config", "--local", "--fixed-value", "--unset-all", "memlint.root", f"./{git.prefix}", allow=(5,)
        )
    driver = git.run_command("config", "--local", "merge.memlint.driver", allow=(1,))
    if driver and (not has_other_memories or driver.startswith(f"sh {shlex.quote(git.prefix + LAUNCHER)} ")):
        if not dry_run:
            git.run_command("config", "--local", "--remove-section", "merge.memlint")
        yield "the merge driver"
    if not has_other_memories:
        yield from _remove_hooks(git, dry_run)
