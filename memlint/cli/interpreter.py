"""Tunes the interpreter for one short command. Start-up and teardown are most of a commit check's time."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress

# Other libraries may depend on the order or the side effects of their imports.
_LAZY_IMPORTERS = frozenset({"memlint", "msgspec", *sys.stdlib_module_names})


def configure_interpreter() -> None:
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Links and git encode file names as UTF-8 in every locale. UTF-8 mode can be enabled only at start-up.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Documents are many small tuples, which the garbage collector would traverse repeatedly.
    gc.set_threshold(1_000_000, 3, 3)
    if sys.version_info >= (3, 15):
        # A warm check runs few of the rules, and so needs few of the modules that they import.
        sys.set_lazy_imports_filter(lambda importer, *_: (importer or "").partition(".")[0] in _LAZY_IMPORTERS)
        sys.set_lazy_imports("all")


def import_msgspec() -> None:
    """Import msgspec with its fallback to `typing`. Its first choice, typing_extensions, triples the import's time."""
    if "typing_extensions" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("msgspec")
    finally:
        del sys.modules["typing_extensions"]


def run_without_teardown(run_command: Callable[[], int]) -> int:
    """Return the exit code of `run_command`. The process will end without freeing each of its objects and modules."""
    exit_code: int | None = None

    @atexit.register  # Handlers run in reverse order, so this follows the command's own.
    def exit_immediately() -> None:
        if exit_code is not None:
            with suppress(AttributeError, OSError, ValueError):  # The normal exit reports a stream that fails.
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(exit_code)

    try:
        exit_code = run_command()
    finally:
        gc.freeze()
    return exit_code
