"""Any sequence of repairs keeps every line and reference, and passes the gate."""

import random
import re

import pytest

from tests.operations.notes.helpers import commit_as_agent, list_dead_references
from tests.support.cli_helpers import read_all_files

REPAIR_COUNT = 6
NAMES = ("alpha", "beta", "gamma", "delta", "two words")
LAYOUTS = {
    "auto-memory": (".claude/memory/", "MEMORY.md", ".claude/sessions/2027-01-01.md", {"app.py": ""}),
    "wiki": ("wiki/", "index.md", "wiki/log.md", {}),
    "openclaw": ("memory/", "../MEMORY.md", "memory/2027-01-01.md", {"SOUL.md": "Be kind.\n"}),
    "gardener": ("memory/", "../docs/NOW.md", "docs/decisions/2027-01-01-use-it.md", {"debriefs/.keep": ""}),
}
# A rewritten reference is the only change that a line may undergo.
REFERENCE = re.compile(r"\[\[[^\]]*\]\]|\]\([^)]*\)|`[^`]*\.md`")


def create_reference(generator, directory):
    name = generator.choice(NAMES)
    url = name.replace(" ", "%20")
    part = generator.choice(("Setup", "Limits"))
    wikilinks = (f"[[{name}]]", f"![[{name}#{part}]]", f"[[{name}|it]]")
    links = (f"[it](/{directory}{url}.md#{part.lower()})", f"[it]({directory}{url}.md#detail-1)")
    return generator.choice((*wikilinks, *links, f"`{directory}{name}.md`"))


def create_memory(generator, layout):
    directory, index_name, history_path, files = LAYOUTS[layout]

    def create_lines(label, count):
        return "".join(
            f"- {label} fact {number}: {create_reference(generator, directory)}\n" for number in range(count)
        )

    files = files | {history_path: f"# 2027-01-01\n\n{create_lines('Past', 20)}"}
    for name in NAMES:
        sections = (f"## {part}\n\n### Detail\n\n{create_lines(name + part, 3)}" for part in ("Setup", "Limits"))
        text = f"# {name}\n\nOn {name}, see [a](alpha.md), [b](#limits).\n\n" + "\n".join(sections)
        files[f"{directory}{name}.md"] = text.replace("\n", generator.choice(("\n", "\r\n")))
    index_path = index_name[3:] if index_name.startswith("../") else directory + index_name
    log = "".join(f"- Entry {number} {'long ' * 25}\n" for number in range(200))
    return files | {index_path: "".join(f"- [[{name}]] — on {name}\n" for name in NAMES) + log}


def choose_repair(generator, repo, layout, step):
    directory, _, history_path, _ = LAYOUTS[layout]
    files = read_all_files(repo)
    paths = sorted(path for path in files if path.endswith(".md") and "archive/" not in path and path != history_path)
    path, other_path = generator.sample(paths, 2)
    line_number = generator.randint(1, files[path].count(b"\n"))
    return generator.choice(
        (
            ("move", path, f"{directory}{generator.choice(('', 'a/', 'a/b/'))}{generator.choice(NAMES)}-{step}.md"),
            ("move", path, f"{directory}a/"),
            ("move", f"{directory}a", f"{directory}c{step}"),
            ("split", max(paths, key=lambda candidate: len(files[candidate]))),
            ("split", path, "--section", generator.choice(("Setup", "Limits"))),
            ("merge", path, other_path),
            ("retire", path, "--reason", "Outdated.", "--replaced-by", other_path),
            ("retire", f"{path}:{line_number}", "--reason", "Outdated."),
        )
    )


def collect_lines(repo):
    texts = (content.decode() for content in read_all_files(repo).values())
    return {REFERENCE.sub("@", line) for text in texts for line in text.splitlines()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_repairs_lose_nothing(repo, layout, seed):
    generator = random.Random(f"{layout} {seed}")
    repo.commit_files(create_memory(generator, layout))
    history_path = LAYOUTS[layout][2]
    original_lines, history, applied_count = collect_lines(repo), repo.read_file(history_path), 0
    assert list_dead_references(repo) == []
    for step in range(REPAIR_COUNT * 5):
        files, arguments = read_all_files(repo), choose_repair(generator, repo, layout, step)
        run = repo.run_memlint("note", *arguments)
        if run.code:
            assert (run.code, read_all_files(repo)) == (2, files)
            assert "-dead" not in run.err, arguments  # The refusal would hide a reference that was not rewritten.
            continue
        assert original_lines - collect_lines(repo) == set(), arguments
        assert list_dead_references(repo) == [], arguments
        assert commit_as_agent(repo) == [], arguments
        assert repo.read_file(history_path) == history
        if (applied_count := applied_count + 1) == REPAIR_COUNT:
            break
    assert applied_count == REPAIR_COUNT
