"""The skills that `init` installs and `explain` prints."""

from memlint.util.resources import list_resources, read_resource


def list_skills() -> list[str]:
    return [name.removesuffix(".md") for name in list_resources("templates/skills")]


def read_skill(name: str) -> str:
    return read_resource(f"templates/skills/{name}.md")
