"""Generates the GitHub workflows. GitHub runs only those at the top of the repository."""

import json
import re

from memlint.scaffold.generated_files import GeneratedFiles
from memlint.util.resources import list_resources, read_resource

_GATE_WORKFLOW, _PAGES_WORKFLOW = "memlint.yml", "pages.yml"


def get_memory_slug(prefix: str) -> str:
    """Return the subdirectory `prefix` in a form that is valid in file and branch names."""
    return re.sub(r"[^\w-]+", "-", prefix).strip("-")


def _set_working_directory(workflow: str, prefix: str) -> str:
    """Return `workflow` with each job that checks the repository out running in `prefix`."""
    defaults = f"    defaults:\n      run:\n        working-directory: {json.dumps(prefix, ensure_ascii=False)}\n"
    workflow = re.sub(r"(?m)^(?=    steps:\n      - uses: actions/checkout@)", lambda match: defaults, workflow)
    return re.sub(r"(?m)^(?:name|concurrency): .*", lambda match: f"{match[0]}-{get_memory_slug(prefix)}", workflow)


def write_workflows(generated: GeneratedFiles, prefix: str, is_gate_only: bool) -> None:
    directory = "../" * prefix.count("/") + ".github/workflows"
    for name in list_resources("templates/workflows"):
        workflow, path = read_resource(f"templates/workflows/{name}"), f"{directory}/{name}"
        should_add = name == _GATE_WORKFLOW or not is_gate_only
        if not prefix:
            generated.write_file(path, workflow, should_add=should_add)
        elif name != _PAGES_WORKFLOW:
            path = f"{path.removesuffix('.yml')}-{get_memory_slug(prefix)}.yml"
            generated.write_file(path, _set_working_directory(workflow, prefix), should_add=should_add)
        elif should_add and generated.files.has_file(path) and generated.get_base(path) is None:
            generated.files.notes.append(
                f"A repository has one Pages site, and .github/workflows/{name} exists, "
                f"so no workflow publishes the chart of {prefix}."
            )
        else:
            generated.write_file(path, _set_working_directory(workflow, prefix), should_add=should_add)
