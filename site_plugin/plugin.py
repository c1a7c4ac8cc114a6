"""The MkDocs adapter."""

import os
from pathlib import Path
from typing import Any

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.theme import Theme

from memlint.util.dates import parse_date_option
from memlint.util.errors import MemlintError
from site_plugin import output_directory
from site_plugin.bundle.pipeline import BuildOptions, BuildResult, build_bundle
from site_plugin.watcher import RepositoryWatcher

EMPTY_DIRECTORY = Path(__file__).with_name("empty")
log = get_plugin_logger("memlint")


class Options(base.Config):  # type: ignore[no-untyped-call]
    root = config_options.Type(str, default=".")
    today = config_options.Optional(config_options.Type(object))  # YAML parses an unquoted value as a date
    lock = config_options.Type(bool, default=False)


class MemlintPlugin(BasePlugin[Options]):  # type: ignore[no-untyped-call]
    """Gives MkDocs no page, so that neither it nor another plugin can write one unencrypted."""

    _build_result: BuildResult
    _command = "build"
    _watcher: RepositoryWatcher | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        if dirty:
            raise PluginError("A dirty build would keep the pages of notes that have become private. Drop --dirty.")
        self._command = command

    def on_config(self, config: MkDocsConfig) -> MkDocsConfig:
        # Every step that can fail runs before MkDocs clears `site_dir`, so a failed build keeps the last chart.
        try:
            options = self._create_build_options(config)
            if options.serving and not self._watcher:
                # Created before the first build, so that a change during that build is detected.
                self._watcher = RepositoryWatcher(options.root)
            self._build_result = build_bundle(options)
        except (MemlintError, OSError) as error:
            raise PluginError(str(error)) from error
        config.theme = Theme(custom_dir=str(EMPTY_DIRECTORY))
        config.theme.static_templates.clear()
        config.docs_dir, config.nav, config.extra_templates = str(EMPTY_DIRECTORY), [], []
        return config

    def _create_build_options(self, config: MkDocsConfig) -> BuildOptions:
        return BuildOptions(
            root=os.path.join(os.path.dirname(config.config_file_path or ""), self.config.root),
            name=config.site_name,
            output_directory=config.site_dir,
            today=parse_date_option(str(self.config.today)) if self.config.today else None,
            lock=self.config.lock,
            serving=self._command == "serve",
            deploying=self._command == "gh-deploy",
        )

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        return Files([])

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        try:
            output_directory.write_site(config.site_dir, self._build_result.site)
        except OSError as error:
            raise PluginError(str(error)) from error
        log.info(self._build_result.summary)

    def on_serve(self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Any) -> LiveReloadServer:
        if self._watcher:
            server.watch(self._watcher.trigger_directory)
            self._watcher.start_polling()
        return server

    def on_shutdown(self) -> None:
        if self._watcher:
            self._watcher.stop_polling()
            self._watcher = None
