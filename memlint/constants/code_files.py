"""The file names that count as source code, as manifests or as text."""

from fnmatch import fnmatchcase

from memlint.constants.layouts import CODE_SUFFIXES

SOURCE_SUFFIXES = (*CODE_SUFFIXES, ".cjs", ".mts", ".svelte", ".astro", ".sql", ".prisma", ".proto", ".hpp", ".fs")
# A name that one of these files still holds is not gone.
SEARCHED_SUFFIXES = (
    *SOURCE_SUFFIXES,
    *(".json", ".jsonc", ".toml", ".yaml", ".yml", ".xml", ".ini", ".cfg", ".conf", ".properties", ".example"),
    *(".html", ".css", ".scss", ".erb", ".razor", ".cshtml", ".xaml", ".j2", ".tmpl", ".graphql", ".ipynb", ".pyi"),
    *(".gradle", ".kts", ".mk", ".rake", ".bash", ".bat", ".exs", ".m", ".r", ".tscn", ".sample", ".nix", "file"),
    *(".csproj", ".props", ".targets", ".config", ".plist", ".xcconfig", ".pbxproj", ".entitlements", ".cmake", ".env"),
)
# Of the files whose changes are followed. "rules" ends names such as .cursorrules.
TEXT_SUFFIXES = (".md", ".markdown", ".json", ".toml", ".txt", ".mdc", ".mdx", ".rst", ".org", ".adoc", "rules")
VENDORED_DIRECTORIES = ("node_modules", "vendor", "third_party", "site-packages", "dist", ".next", ".obsidian", "Pods")
MINIFIED_SUFFIX = ".min.js"
FIXTURE_DIRECTORIES = ("fixtures", "__fixtures__", "testdata", "templates")
MAX_MENTIONS_PER_LINE = 200  # of each kind; the rest of such a line is data
MAX_SOURCE_BYTES = 2**20  # a larger file is generated, or data

# A glob for the file name, or for its directory and name, and its reader in memlint.parsing.manifests.
MANIFEST_READERS = {
    "package.json": "package_json",
    "pnpm-workspace.yaml": "workspace_catalog",
    ".yarnrc.yml": "workspace_catalog",
    "deno.json": "deno_json",
    "deno.jsonc": "deno_json",
    "import_map.json": "import_map",
    "composer.json": "composer_json",
    "pyproject.toml": "pyproject",
    "hatch.toml": "pyproject",
    "poe_tasks.toml": "pyproject",
    "Pipfile": "pipfile",
    "requirements*.txt": "requirements",
    "*[-_]requirements.txt": "requirements",
    "requirements/*.txt": "requirements",
    "Cargo.toml": "cargo",
    ".cargo/config.toml": "cargo_config",
    "Makefile.toml": "cargo_make",
    "go.mod": "go_mod",
    "go.work": "go_mod",
    "pom.xml": "pom",
    "*.gradle": "gradle",
    "*.gradle.kts": "gradle",
    "*.versions.toml": "gradle_catalog",
    "gradle-wrapper.properties": "wrapper_properties",
    "maven-wrapper.properties": "wrapper_properties",
    "Gemfile": "gemfile",
    "gems.rb": "gemfile",
    "*.gemspec": "gemfile",
    "Rakefile": "rakefile",
    "rakefile": "rakefile",
    "*.rake": "rakefile",
    "*.csproj": "msbuild",
    "*.fsproj": "msbuild",
    "*.vbproj": "msbuild",
    "Directory.*.props": "msbuild",
    "Directory.Build.targets": "msbuild",
    "global.json": "global_json",
    "pubspec.yaml": "pubspec",
    "melos.yaml": "pubspec",
    "Makefile": "makefile",
    "makefile": "makefile",
    "GNUmakefile": "makefile",
    "*.mk": "makefile",
    "justfile": "justfile",
    "Justfile": "justfile",
    ".justfile": "justfile",
    "JUSTFILE": "justfile",
    "*.just": "justfile",
    "[Tt]askfile.yml": "taskfile",
    "[Tt]askfile.yaml": "taskfile",
    "[Tt]askfile.dist.yml": "taskfile",
    "[Tt]askfile.dist.yaml": "taskfile",
    "compose.yml": "compose",
    "compose.yaml": "compose",
    "docker-compose.yml": "compose",
    "docker-compose.yaml": "compose",
    "Fastfile": "fastfile",
    "mise.toml": "tool_versions",
    ".mise.toml": "tool_versions",
    ".tool-versions": "tool_versions",
    ".nvmrc": "version_file",
    ".node-version": "version_file",
    ".python-version": "version_file",
    ".ruby-version": "version_file",
}
MANIFEST_SUFFIXES = tuple(glob.replace("]", "*").rpartition("*")[2] for glob in MANIFEST_READERS)


def is_inside_directories(path: str, directory_names: tuple[str, ...]) -> bool:
    return any(name in directory_names for name in path.split("/")[:-1])


def is_own_source(path: str) -> bool:
    is_source = path.endswith(SOURCE_SUFFIXES) and not path.endswith(MINIFIED_SUFFIX)
    return is_source and not is_inside_directories(path, VENDORED_DIRECTORIES)


def find_reader_name(path: str) -> str | None:
    parts = path.split("/")
    for suffix, (glob, reader) in zip(MANIFEST_SUFFIXES, MANIFEST_READERS.items(), strict=True):
        # `fnmatchcase` compiles each glob that it is given.
        if path.endswith(suffix) and fnmatchcase("/".join(parts[-1 - glob.count("/") :]), glob):
            return reader
    return None
