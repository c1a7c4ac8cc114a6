"""Readers for the files of Maven and Gradle. Each takes the file's text and name."""

import re
import tomllib
from typing import Any

from memlint.parsing.manifests.model import Manifest
from memlint.parsing.manifests.tables import build_entry, get_table, merge_requirements

_GRADLE_PLUGINS = {"spring-boot": r"org\.springframework\.boot", "kotlin": r"(?:kotlin\.|kotlin\(\")jvm"}
_GRADLE_TASK = (
    r"""(?:\btask(?: ++["']?|\(["'])|\b(?:register|tasks\.create)(?:<[\w.<>]{1,200}+)?[ (]["'])([\w-]++)"""
    r"|\bval (\w++)(?:: \w++)? by (?:tasks\.)?(?:registering|creating)"
)
_JAVA_VERSION = (
    r"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|sourceCompatibility\W++(?:JavaVersion\.VERSION_)?)(\d[\d._]*)"
)


def _build_java_entry(versions: list[str]) -> dict[str, str]:
    return build_entry("java", [version.replace("_", ".").removeprefix("1.") for version in versions])


def read_pom(text: str, _: str) -> Manifest:
    from xml.etree.ElementTree import fromstring

    project = fromstring(text)
    properties = {entry.tag.rpartition("}")[2]: entry.text or "" for entry in project.iterfind("{*}properties/*")}

    def expand_property(value: str) -> str:
        return properties.get(value.strip().removeprefix("${").removesuffix("}"), value).strip()

    dependencies = merge_requirements(
        (
            entry.findtext("{*}artifactId", "").strip().removesuffix("-starter-parent"),
            expand_property(entry.findtext("{*}version", "")),
        )
        for entry in (*project.iterfind(".//{*}dependency"), *project.iterfind("{*}parent"))
    )
    keys = ("maven.compiler.source", "maven.compiler.release", "java.version")
    versions = [properties[key] for key in keys if key in properties]
    for plugin in project.iterfind(".//{*}plugin"):
        if plugin.findtext("{*}artifactId") == "maven-compiler-plugin":
            versions += [plugin.findtext(f"{{*}}configuration/{{*}}{tag}", "") for tag in ("source", "release")]
    runtimes = _build_java_entry([expand_property(version) for version in versions])
    profiles = [(entry.text or "").strip() for entry in project.iterfind(".//{*}profile/{*}id")]
    parent = project.findtext("{*}parent/{*}artifactId", "").strip()
    inherits_profiles = parent not in ("", "spring-boot-starter-parent")
    version = expand_property(project.findtext("{*}version", ""))
    return Manifest("", dependencies, runtimes, "maven", profiles, inherits_profiles, version=version)


def read_gradle(text: str, _: str) -> Manifest:
    text = re.sub(r"(?m)^[ \t]*+//.*", "", text)
    pairs = re.findall(r"""["'][\w.-]++:([\w.-]++)(?::([^"'\s]++))?["']""", text)
    pairs += re.findall(r"""["'], *+name *+[:=] *+["']([\w.-]++)["'](?:, *+version *+[:=] *+["']([^"'\s]++))?""", text)
    for name, plugin in _GRADLE_PLUGINS.items():
        pairs += [(name, version) for version in re.findall(rf"""{plugin}["') ]++version[ ("']++([\d.]+)""", text)]
    # An Android module's language level says nothing of the JDK that builds it.
    runtimes = _build_java_entry([] if "android" in text else re.findall(_JAVA_VERSION, text))
    tasks = ["".join(groups) for groups in re.findall(_GRADLE_TASK, text)]
    includes = re.findall(r"""(?:\bapply[ (]from *+[:=]|\bid\b)[ ("']++([^"'\s]++)""", text)
    release = re.search(r"""(?m)^(?:[ \t]*+versionName|version)[ =]++["']([\d.]++)["']""", text)
    return Manifest(
        "", merge_requirements(pairs), runtimes, "gradle", tasks, True, includes, release[1] if release else ""
    )


def read_wrapper_properties(text: str, _: str) -> Manifest:
    """Read the version of Gradle or Maven that a wrapper downloads."""
    return Manifest(runtimes=dict(re.findall(r"(?m)^distributionUrl.*?\b(gradle|maven)-(\d++\.\d++(?:\.\d+)?)", text)))


def _read_catalog_version(value: Any, versions: dict[str, Any]) -> str:
    """Return the version in `value`: a string, a reference into `versions`, or a rich version."""
    if isinstance(value, dict) and "ref" in value:
        value = versions.get(value["ref"], "")
    if isinstance(value, dict):
        value = value.get("prefer") or value.get("strictly") or value.get("require")
    return str(value or "")


def read_gradle_catalog(text: str, _: str) -> Manifest:
    data = tomllib.loads(text)
    versions = get_table(data, "versions")
    pairs = [(name, _read_catalog_version(value, versions)) for name, value in versions.items()]
    for alias, entry in get_table(data, "libraries").items():
        table = entry if isinstance(entry, dict) else {"module": entry}
        name, version = f"{table.get('module', '')}::".split(":")[1:3]
        version = version or _read_catalog_version(table.get("version"), versions)
        pairs += [(alias, ""), (name or str(table.get("name", "")), version)]
    for entry in get_table(data, "plugins").values():
        table = entry if isinstance(entry, dict) else dict(zip(("id", "version"), entry.split(":"), strict=False))
        names = [name for name, plugin in _GRADLE_PLUGINS.items() if re.search(plugin, table.get("id", ""))]
        pairs += [(name, _read_catalog_version(table.get("version"), versions)) for name in names]
    return Manifest(dependencies=merge_requirements(pairs))
