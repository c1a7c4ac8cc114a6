"""Readers for the manifests of JavaScript, PHP, Rust, Go, Ruby, .NET and Dart. Each takes the file's text and name."""

import json
import re
import tomllib
from typing import Any

from memlint.parsing.manifests.model import Manifest
from memlint.parsing.manifests.tables import (
    build_entry,
    get_table,
    load_jsonc,
    load_yaml,
    merge_requirements,
    read_requirement,
    read_requirement_tables,
)

_RUNTIMES_BY_PLUGIN = {"nodejs": "node", "golang": "go"}
_SERVER_IMAGES = "postgres|mysql|mariadb|mongo|redis|rabbitmq"
_RUNTIMES_BY_FILE = {".nvmrc": "node", ".node-version": "node", ".python-version": "python", ".ruby-version": "ruby"}


def _read_catalogs(data: Any) -> dict[str, str]:
    """Return the requirements that `catalog:` refers to, in the tables that pnpm, Yarn and Bun share."""
    catalogs = (get_table(data, "catalog"), *get_table(data, "catalogs").values())
    return merge_requirements((name, str(value)) for catalog in catalogs for name, value in get_table(catalog).items())


def read_package_json(text: str, _: str) -> Manifest:
    data = json.loads(text)
    groups = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")
    engines = data.get("engines")  # a list in old packages, which npm ignores
    runtimes = build_entry("node", [str(engines.get("node", ""))] if isinstance(engines, dict) else [])
    dependencies = read_requirement_tables(data, *groups) | _read_catalogs(data)
    if isinstance(data.get("workspaces"), dict):
        dependencies |= _read_catalogs(data["workspaces"])
    runtimes |= dict(re.findall(r"^(pnpm|yarn|bun)@(\d++\.\d+)", str(data.get("packageManager", ""))))
    name, version = (str(data.get(key, "")) for key in ("name", "version"))
    return Manifest(name, dependencies, runtimes, "npm", list(get_table(data, "scripts")), version=version)


def read_workspace_catalog(text: str, _: str) -> Manifest:
    return Manifest(dependencies=_read_catalogs(load_yaml(text)))


def read_import_map(text: str, _: str) -> Manifest:
    specifiers = (str(value) for value in get_table(load_jsonc(text), "imports").values())
    pattern = re.compile(r"(?:npm:/?|jsr:/?|https://esm\.sh/)((?:@[^/]++/)?[^@/?]++)@?([^/?]*)")
    return Manifest(
        dependencies=merge_requirements((match[1], match[2]) for match in map(pattern.match, specifiers) if match)
    )


def read_deno_json(text: str, file_name: str) -> Manifest:
    data, dependencies = load_jsonc(text), read_import_map(text, file_name).dependencies
    return Manifest(str(data.get("name", "")), dependencies, {}, "deno", list(get_table(data, "tasks")))


def read_composer_json(text: str, _: str) -> Manifest:
    data = json.loads(text)
    # To Composer, ~1.2 allows 1.3, as it does not to npm.
    dependencies = {
        name: re.sub(r"~(?=[1-9]\d*+\.\d++(?!\.))", "^", requirement)
        for name, requirement in read_requirement_tables(data, "require-dev", "require").items()
    }
    runtimes = build_entry("php", [dependencies.pop("php", "")])
    aliases = [str(alias) for names in get_table(data, "scripts-aliases").values() for alias in names]
    return Manifest(
        str(data.get("name", "")), dependencies, runtimes, "composer", [*get_table(data, "scripts"), *aliases]
    )


def read_cargo(text: str, _: str) -> Manifest:
    data = tomllib.loads(text)
    pairs = []
    for table in (data, get_table(data, "workspace"), *get_table(data, "target").values()):
        for key in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, value in get_table(table, key).items():
                # To Cargo, a bare version is a caret requirement.
                requirement = re.sub(r"^(?=\d)", "^", read_requirement(value))
                crate = value.get("package", name) if isinstance(value, dict) else name
                pairs += [(name, requirement), (str(crate), requirement)]
    packages = (get_table(data, "package"), get_table(data, "workspace", "package"))
    versions = [package.get("rust-version") for package in packages]  # a table if it is inherited
    runtimes = build_entry("rust", [f">={version}" for version in versions if isinstance(version, str)])
    name = str(packages[0].get("name", ""))
    targets = [name, *(str(target.get("name")) for target in data.get("bin", ()))]
    version = next((package["version"] for package in packages if isinstance(package.get("version"), str)), "")
    return Manifest(name, merge_requirements(pairs), runtimes, "cargo", targets, True, version=version)


def read_cargo_config(text: str, _: str) -> Manifest:
    return Manifest(runner="cargo-alias", tasks=list(get_table(tomllib.loads(text), "alias")), has_unlisted_tasks=True)


def read_cargo_make(text: str, _: str) -> Manifest:
    """cargo-make has tasks of its own, and a file may extend others."""
    return Manifest(runner="cargo-make", tasks=list(get_table(tomllib.loads(text), "tasks")), has_unlisted_tasks=True)


def read_go_mod(text: str, _: str) -> Manifest:
    """Read go.mod or go.work. The `replace` and `exclude` directives name modules too, and require none."""
    text = re.sub(r"//.*", "", text)
    directives = re.findall(r"(?m)^[ \t]*+require[ \t]*+(\([^()]*+|.*)", text)
    modules = [words for line in "\n".join(directives).split("\n") if len(words := line.lstrip("(").split()) == 2]
    dependencies = merge_requirements(
        (re.sub(r"[/.]v\d+$", "", name.strip('"')), f"^{version.removeprefix('v')}") for name, version in modules
    )
    runtimes = build_entry("go", [f">={version}" for version in re.findall(r"(?m)^[ \t]*+go[ \t]++(\d\S*)", text)])
    module = re.search(r"(?m)^module[ \t]++(\S++)", text)
    return Manifest(re.sub(r"/v\d+$", "", module[1]) if module else "", dependencies, runtimes)


def read_gemfile(text: str, _: str) -> Manifest:
    constraints = r"""((?:,[ \[]*+["'][^"'\n]++["'])*+)"""
    gems = re.findall(rf"""(?m)^[ \t]*+(?:gem|\w++\.add_\w*dependency)[ (]++["']([\w.-]++)["']{constraints}""", text)
    pairs = ((name, ", ".join(re.findall(r"""["']([^"']++)["']""", arguments))) for name, arguments in gems)
    runtimes = build_entry("ruby", re.findall(r"""(?m)^ruby[ (]++["']([^"'\n]+)""", text))
    includes = re.findall(r"(?m)^[ \t]*+(?:eval_gemfile|gemspec)\b.*", text)
    return Manifest(dependencies=merge_requirements(pairs), runtimes=runtimes, includes=includes)


def read_msbuild(text: str, _: str) -> Manifest:
    from xml.etree.ElementTree import fromstring

    project = fromstring(text)
    dependencies = merge_requirements(
        (
            entry.get("Include") or entry.get("Update", ""),
            entry.get("VersionOverride") or entry.get("Version") or entry.findtext("{*}Version", "").strip(),
        )
        for tag in ("PackageReference", "PackageVersion", "GlobalPackageReference")
        for entry in project.iterfind(f".//{{*}}{tag}")
    )
    # Each of several conditions may set the property.
    entries = (entry for tag in ("TargetFramework", "TargetFrameworks") for entry in project.iterfind(f".//{{*}}{tag}"))
    versions = re.findall(r"\bnet(?:coreapp)?(\d++\.\d+)", " ".join(entry.text or "" for entry in entries))
    release = project.findtext("{*}PropertyGroup/{*}Version", "").strip()
    return Manifest(dependencies=dependencies, runtimes=build_entry("dotnet", versions), version=release)


def read_global_json(text: str, _: str) -> Manifest:
    """The SDK may be newer than the framework that it targets. Its third number is no runtime version."""
    data = load_jsonc(text)
    sdk = data.get("sdk") if isinstance(data, dict) else None  # other tools use this file name too
    if not isinstance(sdk, dict):
        return Manifest()
    operator = ">=" if str(sdk.get("rollForward", "")).lower().endswith("major") else ""
    versions = re.findall(r"^\d++\.\d+", str(sdk.get("version", "")))
    return Manifest(runtimes=build_entry("dotnet", [operator + version for version in versions]))


def read_pubspec(text: str, name: str) -> Manifest:
    data = load_yaml(text)
    dependencies = read_requirement_tables(data, "dev_dependencies", "dependencies")
    dependencies.pop("flutter", None)
    dependencies = merge_requirements(
        [*dependencies.items(), *read_requirement_tables(data, "dependency_overrides").items()]
    )
    environment = read_requirement_tables(data, "environment")
    runtimes = {"dart" if key == "sdk" else key: version for key, version in environment.items()}
    scripts = list(get_table(data if name == "melos.yaml" else get_table(data, "melos"), "scripts"))
    package, version = (str(data.get(key, "")).partition("+")[0] for key in ("name", "version"))
    return Manifest(package, dependencies, runtimes, "melos" if scripts else "", scripts, version=version)


def read_compose(text: str, _: str) -> Manifest:
    """Read the version of each database server. By pattern, since Compose has YAML tags of its own."""
    images = re.findall(rf"""(?m)^[ \t]++image:[ "']++({_SERVER_IMAGES}):(\d++(?:\.\d+)?)""", text)
    return Manifest(runtimes=merge_requirements(images))


def read_tool_versions(text: str, name: str) -> Manifest:
    """Read the tools that mise or asdf pins."""
    if name == ".tool-versions":
        pairs = re.findall(r"(?m)^([\w-]++)[ \t]++(\d[\d.]*)", text)
    else:
        tools = get_table(tomllib.loads(text), "tools")
        pairs = [(tool, value) for tool, value in tools.items() if isinstance(value, str) and value[:1].isdigit()]
    return Manifest(runtimes={_RUNTIMES_BY_PLUGIN.get(tool, tool): version for tool, version in pairs})


def read_version_file(text: str, name: str) -> Manifest:
    versions = re.findall(r"(?m)^[ \t]*+(?:v|ruby-|cpython[-@]|python)?(\d[\d.]*)", text)
    return Manifest(runtimes=build_entry(_RUNTIMES_BY_FILE[name], versions))
