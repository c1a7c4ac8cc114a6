"""A snapshot of the work tree that lists files and loads the index only when they are first needed."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from memlint.config import Config, read_config
from memlint.git.project_root import CONFIG_FILE, ProjectRoot
from memlint.git.tree import Tree, read_work_tree

if TYPE_CHECKING:  # Importing it takes half as long as the whole prompt hook.
    from memlint.workspace.snapshot import Snapshot

type SnapshotFactory = Callable[[Tree, Config], Snapshot]


class _LazyWorkTree(Tree):
    """A work tree that is listed on first access to an attribute that `__init__` does not set."""

    def __init__(self, project_root: ProjectRoot) -> None:
        self.root, self.git, self.source, self.changes = project_root.root, project_root.git, "disk", {}

    def __getattr__(self, name: str) -> Any:
        if "files" not in vars(self):
            vars(self).update(vars(read_work_tree(self.root, self.git)))
        return object.__getattribute__(self, name)


class _SnapshotProxy:
    """Has `tree`, `config` and `today`, and forwards every other attribute to a snapshot created on demand."""

    def __init__(self, tree: Tree, config: Config, today: date, create_snapshot: SnapshotFactory) -> None:
        self.tree, self.config, self.today, self._create_snapshot = tree, config, today, create_snapshot

    @cached_property
    def _snapshot(self) -> Snapshot:
        snapshot = self._create_snapshot(self.tree, self.config)
        del self.tree, self.today  # From here on, the snapshot must record these reads as dependencies.
        return snapshot

    def __getattr__(self, name: str) -> Any:
        return getattr(self._snapshot, name)


def create_lazy_snapshot(project_root: ProjectRoot, today: date | None = None) -> Snapshot:
    """Return a snapshot that has read only the config file. It shows the work tree as of its first other use."""
    tree, config_tree = _LazyWorkTree(project_root), Tree(*project_root, "disk")
    config_tree.add_from_disk(CONFIG_FILE)
    config = read_config(tree if config_tree.symlinks else config_tree)
    snapshot_date = today or config.get_today()

    def create_snapshot(tree: Tree, config: Config) -> Snapshot:
        from memlint.workspace.snapshot import Snapshot

        return Snapshot(tree, config, snapshot_date)

    return cast("Snapshot", _SnapshotProxy(tree, config, snapshot_date, create_snapshot))


class LazyDeriver:
    """Makes a chain of lazy snapshots. Each is derived, if at all, from the last one that was loaded."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._latest_snapshot = snapshot

    def derive_snapshot(self, tree: Tree, today: date) -> Snapshot:
        def create_snapshot(tree: Tree, config: Config) -> Snapshot:
            self._latest_snapshot = self._latest_snapshot.derive_snapshot(tree, config, today)
            return self._latest_snapshot

        return cast("Snapshot", _SnapshotProxy(tree, self._latest_snapshot.config, today, create_snapshot))
