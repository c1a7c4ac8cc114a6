"""Link forms, the order in which they resolve, and supersession."""

import pytest

from memlint.analysis.link_resolver import get_link_targets
from memlint.git.project_root import ProjectRoot
from memlint.workspace.workspace import Workspace

TEA = "memory/drinks/green-tea.md"
NOTES = {
    TEA: "---\nname: sencha\ntitle: Leaf guide\npermalink: p/leaf\naliases: [Matcha]\n---\n## Hot water\nText. ^b1\n",
    "memory/raw/green-tea.md": "Clipped.\n",
    "memory/my list.md": "Text.\n",
}


def resolve_targets(plain_directory, text, files=NOTES):
    snapshot = Workspace(
        ProjectRoot(plain_directory.write_files(files | {"memory/food/a.md": f"{text}\n"}).path, None)
    ).get_snapshot()
    return [target.path for _, target in get_link_targets(snapshot)["memory/food/a.md"]]


@pytest.mark.parametrize(
    "text",
    [
        *("[[green-tea]]", "[[drinks/green-tea]]", "[[../drinks/green-tea]]", "[[Green-Tea]]", "[[green tea]]"),
        *("[[green_tea]]", "[[sencha]]", "[[Leaf guide]]", "[[p/leaf]]", "[[matcha]]", "[[green-tea|tea]]"),
        *("[[green-tea#Hot water]]", "[[green-tea#^b1]]", "[[green-tea.md]]", "![[green-tea]]"),
        "| A |\n|---|\n| [[green-tea\\|tea]] |",
        *("---\nsee: [[green-tea]]\n---", '---\nsee: "[[green-tea]]"\n---'),
        *("[t](../drinks/green-tea.md)", f"[t]({TEA})", f"[t](/{TEA})", "[t](../drinks/green%2Dtea)"),
        *(f"[t]({TEA}:12)", f"[t]({TEA}#L12)", f"[t]({TEA}#hot-water)", f"[t][1]\n\n[1]: {TEA}"),
    ],
)
def test_link_reaches_its_note(plain_directory, text):
    assert resolve_targets(plain_directory, text) == [TEA]
    assert plain_directory.get_locations() == []


@pytest.mark.parametrize(
    ("others", "expected_path"),
    [
        (["memory/food/tea.md", "memory/tea.md"], "memory/food/tea.md"),
        (["memory/food/raw/tea.md", "memory/far/tea.md"], "memory/far/tea.md"),
        (["memory/food/TEA.md", "memory/far/tea.md"], "memory/far/tea.md"),
        (["memory/far/TEA.md", "memory/alias.md"], "memory/far/TEA.md"),
        (["memory/alias.md", "memory/tea/one.md"], "memory/alias.md"),
        (["memory/tea/one.md"], "memory/tea"),
    ],
)
def test_resolution_follows_precedence_order(plain_directory, others, expected_path):
    files = {path: "---\naliases: tea\n---\n" if "alias" in path else "Text.\n" for path in others}
    assert resolve_targets(plain_directory, "[[tea]]", files) == [expected_path]


@pytest.mark.parametrize(
    "text",
    [
        *("`[[gone]]`", "```\n[[gone]]\n```", "<!-- [[gone]] -->", "%% [[gone]] %%", "[[1]](https://example.com)"),
        *('[["a","b"]]', "[[{{name}}]]", "[t]({{url}})", "[[reply_to_current]]", "[t](../../elsewhere.md)"),
        *("Write to cook@example.com.", "Install @scope/package.", "rows[0](x)"),
    ],
)
def test_unverifiable_link_is_not_reported(plain_directory, text):
    assert plain_directory.write_files({"CLAUDE.md": f"{text}\n"}).get_locations() == []


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("[[food/green-tea]]", "link-dead"),
        ("[t](gone.md)", "link-dead"),
        ("[[green-tea#Cold water]]", "anchor-dead"),
        ("[[green-tea#^b2]]", "anchor-dead"),
        ("@docs/gone.md", "import-dead"),
    ],
)
def test_dead_link_is_reported(plain_directory, text, rule):
    assert plain_directory.write_files(NOTES | {"CLAUDE.md": f"{text}\n"}).get_locations() == [f"{rule} CLAUDE.md:1"]


@pytest.mark.parametrize("entry", ["[Tea](drinks/tea.md)", "[[tea]]", "`drinks/tea.md`", "`drinks/*.md`", "[[hub]]"])
def test_index_covers_note_by_each_reference_form(plain_directory, entry):
    files = {"MEMORY.md": f"- {entry}\n", "drinks/tea.md": "Text.\n", "lost.md": "Text.\n"}
    files |= {"hub.md": "[[tea]]\n"} if "hub" in entry else {}
    plain_directory.write_files({f".claude/memory/{name}": text for name, text in files.items()})
    assert plain_directory.get_locations() == ["index-missing .claude/memory/lost.md:1"]


def test_index_covers_link_chain_but_not_disconnected_cycle(plain_directory):
    links = {"MEMORY": "a", "a": "b", "b": "c", "c": "d", "d": "a", "x": "y", "y": "x"}
    plain_directory.write_files(
        {f".claude/memory/{name}.md": f"- [[{destination}]]\n" for name, destination in links.items()}
    )
    assert plain_directory.get_locations() == [f"index-missing .claude/memory/{name}.md:1" for name in "xy"]


OLD, NEW = "decisions/0003-one-host.md", "decisions/0004-two-hosts.md"
CITING = {OLD: "# One host\n", NEW: "# Two hosts\n", "CLAUDE.md": f"Follow [this]({OLD}).\n"}


@pytest.mark.parametrize(
    ("path", "text", "replaced"),
    [
        *(
            (NEW, f"---\nsupersedes: {name}\n---\n", True)
            for name in ["0003-one-host", "0003-one-host.md", "ADR-3", "One host", "[0003-one-host]"]
        ),
        (NEW, "**Supersedes:** ADR-003\n", True),
        (OLD, "---\nsuperseded_by: [[0004-two-hosts]]\n---\n", True),
        (OLD, "Status: Superseded by D-4\n", True),
        (OLD, "## Status\n\nSuperseded by [Two hosts](0004-two-hosts.md)\n", True),
        (NEW, "---\nsupersedes: null\n---\n", False),
        (NEW, "---\nsupersedes: ADR-3 (partial)\n---\n", False),
    ],
)
def test_link_to_superseded_decision_is_reported(plain_directory, path, text, replaced):
    assert (
        plain_directory.write_files(CITING | {path: text}).get_locations()
        == ["superseded-cited CLAUDE.md:1"] * replaced
    )


def test_directory_readme_may_link_to_superseded_decisions(plain_directory):
    files = {"memory/a.md": "", "memory/b.md": "---\nsupersedes: a\n---\n"}
    listed = dict.fromkeys(("memory/README.md", "memory/c.md"), "- [First](a.md)\n")
    assert plain_directory.write_files(files | listed).get_locations() == ["superseded-cited memory/c.md:1"]


@pytest.mark.parametrize(
    ("root", "target", "dead"),
    [
        ("brain", "api/a.go:18", False),
        ("brain", "src/a.go", True),
        ("brain", "api/a.md", True),
        (".claude/memory", "api/a.go", True),
    ],
)
def test_auto_memory_kept_apart_may_link_to_its_projects_code(plain_directory, root, target, dead):
    files = {f"{root}/MEMORY.md": "- [Tea](tea.md)\n", f"{root}/tea.md": f"[x]({target})\n", "src/b.go": ""}
    assert plain_directory.write_files(files).get_locations() == [f"link-dead {root}/tea.md:1"] * dead


@pytest.mark.parametrize(
    ("form", "binds"),
    [
        ("Follow {}.", True),
        ("## History\n\n## Hosting\nFollow {}.", True),
        ("We no longer follow {}.", False),
        ("- [x] Wrote {}", False),
        ("- 2026-11-01: wrote {}", False),
        ("## Changelog\n### Autumn\nWrote {}.", False),
        ("## Recently done\n- Wrote {}", False),
    ],
)
def test_historical_line_may_name_deleted_path(repo, form, binds):
    repo.commit_files({"bin/ship.sh": "ship\n"}, day="2026-11-01")
    orders = "# Orders\n" + form.format("ADR-3 and `bin/ship.sh`") + "\n"
    repo.commit_files(CITING | {NEW: "Supersedes: ADR-3\n", "bin/ship.sh": None, "CLAUDE.md": orders})
    assert sorted(actual["rule"] for actual in repo.get_findings()) == ["path-moved", "superseded-cited"] * binds


@pytest.mark.parametrize(
    ("files", "shadowed"),
    [
        ({}, True),
        ({"CLAUDE.md": "@AGENTS.md\n"}, False),
        ({"AGENTS.md": "Be brief.\n"}, False),
        ({"AGENTS.md": "See CLAUDE.md.\n"}, False),
        ({"AGENTS.md": "The orders are in `docs/AGENTS.md`.\n"}, False),
        ({"SOUL.md": "Be kind.\n"}, False),
    ],
)
def test_only_orders_that_claude_code_loses_are_shadowed(plain_directory, files, shadowed):
    plain_directory.write_files({"CLAUDE.md": "Be brief.\n", "AGENTS.md": "Take a backup first.\n"} | files)
    assert plain_directory.get_locations() == ["orders-shadowed CLAUDE.md:1"] * shadowed


def test_link_that_leaves_out_a_type_prefix_gets_the_full_name(plain_directory):
    (actual,) = plain_directory.write_files(
        {"memory/a.md": "[[be-brief]]\n", "memory/feedback_be-brief.md": "Text.\n"}
    ).get_findings()
    assert actual["help"].startswith("Did you mean memory/feedback_be-brief.md?")
