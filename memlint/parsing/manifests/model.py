"""What a manifest or a task runner's file declares."""

from msgspec import Struct, field


class Manifest(Struct):
    name: str = ""  # the package's own
    dependencies: dict[str, str] = field(default_factory=dict)  # name to version requirement, which may be empty
    runtimes: dict[str, str] = field(default_factory=dict)  # such as "node" to ">=22"
    runner: str = ""  # the kind of its tasks, such as "npm" or "make"
    tasks: list[str] = field(default_factory=list)  # a `*` in a name matches any text
    has_unlisted_tasks: bool = False  # it includes other files, or computes task names
    includes: list[str] = field(default_factory=list)  # other files and plugins that add tasks or dependencies
    version: str = ""  # of the package itself
