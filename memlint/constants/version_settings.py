"""The files and words by which a version is set outside a list of dependencies."""

# These say what the project is built or run with, and so are no evidence against a stated minimum.
ENVIRONMENT_SUFFIXES = (".yml", ".yaml", "Dockerfile", "Containerfile", "devcontainer.json", "runtime.txt")
SETTING_SUFFIXES = (
    *ENVIRONMENT_SUFFIXES,
    *("Package.swift", "Project.swift", "Tuist.swift", "project.pbxproj", ".xcconfig", "Podfile", ".podspec"),
    *(".gradle", ".gradle.kts", "gradle.properties", "version.properties", "build.sbt", ".fvmrc"),
    *("tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "Cargo.toml", "rust-toolchain.toml", ".tf"),
    *("manifest.json", "hacs.json", "plugin.json", "app.json", "tauri.conf.json", "system.json", "module.json"),
    *("setup.py", "setup.cfg", "version.py", "version.rb", "version.go", "mix.exs", "CMakeLists.txt", "build.zig.zon"),
    *("ProjectVersion.txt", "project.godot", ".java-version", ".xcode-version", ".swift-version", ".terraform-version"),
    "VERSION",
)
# A setting may move between the files of one group.
RELATED_SUFFIXES = (
    (".swift", ".xcconfig", ".pbxproj", "Podfile"),
    (".gradle", ".kts", ".properties"),
    (".yml", ".yaml", "Dockerfile"),
    (".tf",),
)
# Most YAML is data. One of these is in the path of a YAML file that sets versions.
YAML_PATH_MARKERS = (".github/", "-ci.y", ".circleci/", "compose", "environment.y", "project.y", "Chart.y", "pipelines")

# A number after one of these is a version, even without a dot.
PLATFORMS = frozenset(
    {
        *("node", "python", "java", "ruby", "php", "go", "rust", "pnpm", "yarn", "bun", "deno", "flutter", "elixir"),
        *("postgres", "mysql", "mariadb", "mongo", "redis", "elasticsearch", "terraform", "ubuntu", "debian"),
        *("ios", "macos", "tvos", "watchos", "xcode", "swift", "minsdk", "targetsdk", "compilesdk", "edition", "es"),
    }
)
LABEL_ALIASES = {
    "iphoneos": "ios",
    "macosx": "macos",
    "osx": "macos",
    "nodejs": "node",
    "jdk": "java",
    "openjdk": "java",
    "temurin": "java",
    "postgresql": "postgres",
    "mongodb": "mongo",
    "golang": "go",
    "minimumsdk": "minsdk",
    "editor": "unity",
}
# These stand between a name and its version, and name nothing themselves.
FILLER_WORDS = frozenset(
    {
        *(
            "version",
            "versions",
            "v",
            "x",
            "js",
            "sdk",
            "api",
            "level",
            "provider",
            "runtime",
            "image",
            "runner",
            "cli",
        ),
        *("min", "minimum", "required", "requires", "target", "targets", "deployment", "exact", "default", "latest"),
        *("current", "currently", "using", "uses", "use", "pinned", "from", "is", "at", "on", "to", "up", "the", "and"),
        *("next", "major", "minor", "git", "url", "package", "requirement", "name", "source", "arg", "env", "with"),
    }
)
