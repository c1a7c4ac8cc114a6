"""Writes generated text, and upgrades it by a three-way merge with the user's edits.

The manifest stores the text that `init` last generated, which is the base of that merge. Its keys are `PATH` for a
whole file, and `PATH#NAME` for a block in a file that the user shares.
"""

import json
import os
import tempfile
from pathlib import Path

from memlint.editing.text_edits import BOM, detect_line_ending
from memlint.git.client import Git
from memlint.scaffold.planned_files import PlannedFiles, append_block
from memlint.util.errors import ConfigError, MemlintError, UnreadableError
from memlint.util.resources import read_resource

MANIFEST = ".memlint/generated.json"
CONFLICT_HELP = "To get the new version, move your edits out, delete the generated text and run memlint init."


def _get_bom_length(text: str) -> int:
    return len(BOM) if text.startswith(BOM) else 0


def normalize_generated_text(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").removesuffix("\n") + "\n"


def delete_unedited_file(files: PlannedFiles, path: str, base: str, problem: str) -> None:
    """Plan the deletion of `path` if its text equals `base`. Otherwise add a note with `problem`."""

    def verify_text(text: str) -> None:
        if normalize_generated_text(text) != base:
            raise ValueError(problem)

    files.edit_file(path, verify_text, "Delete it if you do not need it.")


def _merge_texts(git: Git, current: str, base: str, generated: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        paths = [os.path.join(directory, name) for name in ("current", "base", "generated")]
        for path, text in zip(paths, (current, base, generated), strict=True):
            Path(path).write_bytes(text.encode())
        try:
            return git.run_command("merge-file", "--stdout", *paths)
        except MemlintError:
            raise ValueError("your edits conflict with the new version") from None


def _find_block(text: str, base: str) -> tuple[int, int]:
    """Return the offsets in `text` of the first and past the last line that `base` also has."""
    base_lines = {line for line in base.splitlines() if line.strip()}
    offset, spans = _get_bom_length(text), []
    for line in text[offset:].splitlines(keepends=True):
        if line.rstrip("\r\n") in base_lines:
            spans.append((offset, offset + len(line)))
        offset += len(line)
    if not spans:
        raise ValueError("none of its lines is as memlint generated it")
    return spans[0][0], spans[-1][1]


def _read_manifest(files: PlannedFiles) -> dict[str, str]:
    try:
        manifest = json.loads(files.read_text(MANIFEST).removeprefix(BOM) or "{}")
    except (ValueError, RecursionError, UnreadableError) as error:
        raise ConfigError(f"{MANIFEST} is not valid JSON ({error}). Restore it from git, or delete it.") from None
    if not isinstance(manifest, dict) or not all(isinstance(text, str) for text in manifest.values()):
        raise ConfigError(f"{MANIFEST} must map paths to strings. Restore it from git, or delete it.")
    return manifest


def _load_first_release_bases(files: PlannedFiles, prefix: str, source: str) -> dict[str, str]:
    """Return what version 0.1.0 generated. It wrote no manifest."""
    bases = json.loads(read_resource("templates/generated-0.1.0.json"))
    bases = {key: text.replace("@PREFIX@", prefix) for key, text in bases.items()}
    workflow = ".github/workflows/memlint.yml"
    if source and files.has_file(workflow) and "@SOURCE@" not in files.read_text(workflow):
        bases[workflow] = bases[workflow].replace('"@SOURCE@"', json.dumps(source))
    return bases


class GeneratedFiles:
    """Without `is_upgrade`, it only adds what is missing. `source` is the recorded install source."""

    def __init__(self, files: PlannedFiles, git: Git, is_upgrade: bool, source: str) -> None:
        self.files, self.is_upgrade, self._git = files, is_upgrade, git
        self._stored_manifest = _read_manifest(files)
        self._manifest = dict(self._stored_manifest)
        self._bases = _load_first_release_bases(files, git.prefix, source) if is_upgrade else {}
        self._bases |= self._stored_manifest
        self._generated_paths: set[str] = set()

    def get_base(self, key: str) -> str | None:
        return self._bases.get(key)

    def was_generated(self, key: str) -> bool:
        """Return whether an earlier `init` wrote `key`. With no manifest entry, its file must name memlint."""
        return key in self._stored_manifest or (
            key in self._bases and self.files.contains_text(key.partition("#")[0], "memlint")
        )

    def get_existing_bases(self) -> dict[str, dict[str, str]]:
        """Return the generated text of each existing file, by path and block name. A whole file has the name ""."""
        bases_by_path: dict[str, dict[str, str]] = {}
        for key, base in sorted(self._bases.items()):
            path, _, name = key.partition("#")
            if self.files.has_file(path) and self.was_generated(key):
                bases_by_path.setdefault(path, {})[name] = base
        return bases_by_path

    def record_base(self, key: str, generated: str) -> None:
        self._manifest[key] = generated

    def write_file(self, path: str, generated: str, is_required: bool = False, should_add: bool = True) -> None:
        """Create or upgrade `path`. Without `should_add`, only upgrade what an earlier `init` wrote.

        An upgrade restores a file that the user deleted only if `is_required`.
        """
        self._generated_paths.add(path)
        if not should_add and not (self.is_upgrade and self.files.has_file(path) and self.was_generated(path)):
            return
        if self.files.has_file(path) and self.is_upgrade:
            self.files.edit_file(path, lambda text: self._upgrade_file(path, text, generated), CONFLICT_HELP)
        elif self.files.has_file(path):
            self.files.kept_paths.add(path)
        elif self.is_upgrade and path in self._bases and not is_required:
            self.files.notes.append(f"{path} was deleted, and stays so. memlint init restores it.")
        else:
            self.files.edit_file(path, lambda text: self._record_new_text(path, generated), "Create it by hand.")

    def _record_new_text(self, key: str, generated: str) -> str:
        self.record_base(key, generated)
        return generated

    def _upgrade_file(self, path: str, text: str, generated: str) -> str:
        start = _get_bom_length(text)
        merged = self._merge_range(text, (start, len(text)), self._bases.get(path, ""), generated)
        self.record_base(path, generated)
        return merged

    def write_block(self, path: str, name: str, generated: str, marker: str, should_add: bool = True) -> None:
        """Upgrade the block if `path` has `marker` or its base's first line. Else append it if `should_add`."""
        key = f"{path}#{name}"
        markers = [marker, *self._bases.get(key, "").splitlines()[:1]]

        def update_text(text: str) -> str:
            if any(marker in text for marker in markers):
                return self.upgrade_block(key, text, generated)
            return append_block(text, self._record_new_text(key, generated)) if should_add else text

        self.files.edit_file(path, update_text, CONFLICT_HELP if self.is_upgrade else "Add memlint's lines by hand.")

    def upgrade_block(self, key: str, text: str, generated: str, indent: str = "") -> str:
        """Return `text` with the block `key` upgraded. Each of its lines in `text` starts with `indent`."""
        base = self._bases.get(key)
        if not self.is_upgrade or base is None:
            return text
        if base != generated:
            base, indented = ("".join(indent + line for line in block.splitlines(True)) for block in (base, generated))
            text = self._merge_range(text, _find_block(text, base), base, indented)
        self.record_base(key, generated)
        return text

    def _merge_range(self, text: str, span: tuple[int, int], base: str, generated: str) -> str:
        start, end = span
        current = normalize_generated_text(text[start:end])
        if generated in (base, current):
            return text
        merged = generated if current == base else _merge_texts(self._git, current, base, generated)
        return text[:start] + merged.replace("\n", detect_line_ending(text)) + text[end:]

    def _delete_obsolete_file(self, path: str) -> None:
        if self.files.has_file(path):
            problem = "you edited it, and memlint no longer generates it"
            delete_unedited_file(self.files, path, self._bases[path], problem)
        self._manifest.pop(path, None)

    def write_manifest(self) -> None:
        """Call this last. In an upgrade, it also deletes the unedited files that are no longer generated."""
        for path in sorted(self._bases.keys() - self._generated_paths):
            if self.is_upgrade and "#" not in path:
                self._delete_obsolete_file(path)
        if self._manifest != self._stored_manifest:
            text = json.dumps(self._manifest, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
            self.files.edit_file(MANIFEST, lambda old_text: text, "Run memlint init again.")
