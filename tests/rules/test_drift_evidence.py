"""What counts as evidence that a line is outdated, beyond a plain claim of a removed name."""

import pytest

from tests.rules.test_drift import FUNCTION, commit_change, get_messages


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("Totals use `load_cart` (reads one row, no network).", 1),
        ("`load_cart` returns the cached cart if the user is not a guest.", 1),
        ("Login → `load_cart` → `render_page` → done", 1),
        ("`load_cart` creates a row, and may be slow.", 1),
        ("Helpers are verbs, e.g. `load_cart`.", 1),
        ("Redux was removed; `load_cart` is the only way in.", 1),
        ("```python\ncart = load_cart(user)\n```", 1),
        ("`load_cart` reads historical prices.", 1),
        ("Decorate each view with `@load_cart`.", 1),
        ("Mail it to team@load_cart", 0),
        ("`load_cart` (예정)", 0),
        ("## Naming\n\nVerbs first: `load_cart`", 0),
        ("Never call `load_cart`.", 0),
        ("Functions are snake_case, e.g. `load_cart`.", 0),
        ("`load_cart` is not safe.", 0),
        ("`load_cart` (deprecated) returns the cart.", 0),
        ("The leak was in `load_cart`.", 0),
        ("Rename plan: `load_cart` → `read_cart`", 0),
    ],
)
def test_untouched_line_needs_a_cue_in_its_own_clause(repo, text, expected_count):
    assert len(get_messages(commit_change(repo, text, {"cart.py": FUNCTION}, {"cart.py": "\n"}))) == expected_count


def test_line_that_was_edited_after_the_removal_heeds_any_cue(repo):
    commit_change(repo, "Totals use `load_cart`.", {"cart.py": FUNCTION}, {"cart.py": "\n"})
    repo.commit_files({"CLAUDE.md": "Totals use `load_cart`. That function is gone now.\n"})
    assert get_messages(repo) == []


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("Routes are in `src/routes.py`.", 1),
        ("Read docs/setup.md first.", 1),
        ("Jobs live under `src/app/jobs/`.", 0),
        ("Read `@docs/setup.md` first.", 1),
        ("Read `docs/a.mdx`, `docs/b.md` or `src/app.py`.", 1),
        ("## Use `src/routes.py`", 0),
        ("Тесты, например `src/test_routes.py`.", 0),
        ("```sh\npytest src/test_routes.py\n```", 0),
        ("Run one with `pytest src/test_routes.py`.", 0),
        ("Keys are in `src/keys.local.py`.", 0),
        ("Routes are in `server/routes.py`.", 0),
        ("Create `src/routes.py` for them.", 0),
        ("Reports are in `docs/report-YYYY-MM-DD.md`.", 0),
        ("The key is in `src/key.pem`.", 0),
        ("Settings are in `src/local.py`.", 0),
        ("```python\n# src/routes.py\n```", 0),
    ],
)
def test_path_that_git_never_tracked_in_a_directory_that_exists(repo, text, expected_count):
    repo.commit_files({"CLAUDE.md": text, "src/app/a.py": "", "docs/a.md": "A.\n", ".gitignore": "local.py\n"})
    assert len(get_messages(repo)) == expected_count


def test_listed_file_is_reported_although_it_was_written_after_its_removal(repo):
    commit_change(repo, "Hello.", {f"src/{name}.py": f"{name} = 1\n" for name in "abcd"}, {"src/d.py": None})
    repo.commit_files({"CLAUDE.md": "".join(f"- `{name}.py`: a module\n" for name in "abcd")})
    [message] = get_messages(repo)
    assert message.startswith("d.py was deleted")


MODULE = "".join(f"def {name}():\n    pass\n\n" for name in ("load_cart", "save_cart", "list_carts", "drop_cart"))
TOOLS = "".join(f"- **{name}**: a tool\n" for name in ("load_cart", "save_cart", "list_carts", "NAME"))
FAMILY = {f"src/ShopFront{word}.cs": "\n" for word in ("Client", "Options", "Error")}


@pytest.mark.parametrize(
    ("text", "files", "expected_names"),
    [
        (TOOLS.replace("NAME", "merge_carts"), {}, ["merge_carts"]),
        (TOOLS.replace("NAME", "drop_cart"), {}, []),
        (TOOLS.replace("NAME", "my_tool"), {}, []),
        ("## New tools\n\n" + TOOLS.replace("NAME", "merge_carts"), {}, []),
        (TOOLS.replace("NAME", "merge_carts"), {"a.py": "run(load_cart, save_cart, list_carts)\n"}, []),
        ("Call `CartStore.readAll()`.", {"b.py": "class CartStore:\n    pass\n"}, ["readAll"]),
        ("Call `CartStore.readAll()`.", {"b.py": "from shop import CartStore\n"}, []),
        ("`load_cart`, `save_cart` and `list_carts` go through `lock_cart()`.", {}, ["lock_cart"]),
        ("Requests go through `lock_cart()`.", {}, []),
        ("Extend it through `IShopFrontPlugin` or `IHostedService`.", FAMILY, ["IShopFrontPlugin"]),
    ],
)
def test_name_that_was_never_defined_needs_neighbors_that_are(repo, text, files, expected_names):
    repo.commit_files({"CLAUDE.md": text, "a.py": MODULE} | files)
    assert [message.partition(" ")[0] for message in get_messages(repo)] == expected_names


def test_undefined_name_follows_the_code_through_a_warm_cache(repo):
    repo.commit_files({"CLAUDE.md": TOOLS.replace("NAME", "merge_carts"), "a.py": MODULE})
    counts = [len(get_messages(repo))]
    counts.append(len(get_messages(repo.write_files({"b.py": "def merge_carts():\n    pass\n"}))))
    assert counts == [1, 0]


LONG_MODULE = "import os\n" * 100 + "def load_cart(user):\n" + "    user.touch()\n" * 99


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[`load_cart()`](src/cart.py:10)", ["load_cart is at line 101 of src/cart.py, not at line 10."]),
        ("`cart.py:10` (`load_cart`)", ["load_cart is at line 101 of src/cart.py, not at line 10."]),
        ("`load_cart` at `src/cart.py:90`", []),
        ("Run `pytest src/cart.py::test_name`.", []),
        ("1. **cart.py** (553 lines)", ["src/cart.py has 200 lines, not 553."]),
        ("`load_cart` at `src/cart.py:180`", []),
        ("See src/cart.py:201.", ["src/cart.py has 200 lines, so no line 201."]),
        ("See src/cart.py:200.", []),
        ("Run `pytest src/cart.py:line_number`.", []),
        ("The crash was at src/cart.py:900.", []),
        ("`src/cart.py` (~1,200 lines)", ["src/cart.py has 200 lines, not 1,200."]),
        ("`src/cart.py` (~250 lines)", []),
        ("Keep `src/cart.py` under 1,200 lines.", []),
        ("`save_user()` in `src/cart.py` stores it.", ["save_user is not in src/cart.py."]),
        ("Run `src/cart.py::save_user`.", ["save_user is not in src/cart.py."]),
        ("| `save_user` | `src/cart.py` |", []),
        ("`save_user` from `src/index.js`", []),
    ],
)
def test_location(repo, text, expected):
    files = {"src/cart.py": LONG_MODULE, "src/user.py": "def save_user():\n", "src/index.js": "export * from './a'\n"}
    assert get_messages(repo.commit_files({"CLAUDE.md": text} | files), hints=True) == expected


def test_line_number_is_fixed(repo):
    repo.commit_files({"CLAUDE.md": "`load_cart` at `src/cart.py:7`.\r\n", "src/cart.py": LONG_MODULE}).run_memlint(
        "check", "--fix"
    )
    assert (repo.path / "CLAUDE.md").read_bytes() == b"`load_cart` at `src/cart.py:101`.\r\n"


def test_definition_that_moved_to_another_file_is_reported_once_at_the_commit(repo):
    repo.commit_files({"CLAUDE.md": "- `a.py`: `load_cart`, `save_cart`\n", "a.py": MODULE})
    assert get_messages(repo) == []
    repo.stage_files({"a.py": "import os\n", "b.py": FUNCTION})
    result = repo.run_memlint("check", "--staged", "--strict")
    assert result.code == 0
    assert "load_cart is no longer in a.py (not yet committed)" in result.out
    assert sorted(message.partition(":")[0] for message in get_messages(repo)) == [
        "load_cart is no longer in a.py (not yet committed).",
        "save_cart is no longer in the code",
    ]


@pytest.mark.parametrize(
    ("path", "template", "text"),
    [
        ("Cargo.toml", '[dependencies]\naxum = "N.0.0"\n', '`axum = { version = "1.0.0", features = [] }`'),
        ("Cargo.toml", '[package]\nrust-version = "1.8N"\n', "MSRV 1.81"),
        ("go.mod", "require example.com/shop/cart/v3 vN.0.0\n", "`example.com/shop/cart/v3 v1.0.0`"),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.1N"\n', "It needs Python 3.11 or later."),
        ("requirements.txt", "fastmcp>=N.0\n", "FastMCP 1.0+"),
        ("gradle/wrapper/gradle-wrapper.properties", "distributionUrl=gradle-N.2-bin.zip\n", "Gradle 1.x"),
        ("compose.yaml", "services:\n  db:\n    image: postgres:1N-alpine\n", "PostgreSQL 11"),
        ("package.json", '{"packageManager": "pnpm@N.1.0"}', "pnpm 1.1"),
        ("package.json", '{"version": "N.4.0"}', "**Current version**: v1.4.0"),
    ],
)
def test_version_that_the_manifest_once_had(repo, path, template, text):
    repo.commit_files({"CLAUDE.md": text, path: template.replace("N", "1")}, day="2026-12-01")
    assert get_messages(repo) == []
    [message] = get_messages(repo.commit_files({path: template.replace("N", "2")}, day="2026-12-20"))
    assert message.endswith("2026-12-20).")


@pytest.mark.parametrize(
    ("entry", "expected_count"),
    [
        ("`httpx 0.28`", 1),
        ("httpx: requests", 1),
        ("Style: tabs", 0),
        ("`@shop/icons`: icons", 1),
        ("`asyncio`: timers", 0),
        ("`httpx 0.28` (planned)", 0),
    ],
)
def test_listed_dependency_that_no_manifest_has(repo, entry, expected_count):
    text = f"## Dependencies\n\n- `lxml`: XML\n- `rich`: colors\n- `click`: options\n- {entry}\n"
    repo.commit_files({"CLAUDE.md": text, "requirements.txt": "lxml\nrich\nclick\n", "a.py": "import asyncio\n"})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize(
    ("name", "text", "expected_count"),
    [
        ("carts.md", "Totals use `load_cart`.", 1),
        ("updatelog_20261130.md", "Totals use `load_cart`.", 0),
        ("cart-plan.md", "Totals use `load_cart`.", 0),
        ("plans/status.md", "Totals use `load_cart`.", 1),
        ("carts.md", "**Never propose or implement:**\n\n- A cache in `load_cart`", 0),
        ("carts.md", "Read `_workspace/context.md` first.", 0),
        ("carts.md", "See `/src/cart.py` and `src/.../cart.py`.", 2),
    ],
)
def test_logs_plans_and_work_files_make_no_claims(repo, name, text, expected_count):
    code = {"src/cart.py": FUNCTION, "_workspace/context.md": "A run.\n"}
    notes = {".claude/memory/MEMORY.md": f"- [A]({name})\n", f".claude/memory/{name}": f"{text}\n"}
    assert len(get_messages(commit_change(repo, "Hello.", code | notes, dict.fromkeys(code)))) == expected_count


@pytest.mark.parametrize(
    ("row", "expected_count"),
    [("| Ktor (HTTP client) | 3.1.0 |", 1), ("| Ktor plugin | 1.0.0 |", 0), ("| Coil / Ktor | 2.0.0 / 4.0.0 |", 0)],
)
def test_version_in_a_table_needs_history_unless_its_name_stands_alone(repo, row, expected_count):
    before, after = ({"libs.versions.toml": f'[versions]\nktor = "{version}"\n'} for version in ("3.1.0", "4.0.0"))
    assert len(get_messages(commit_change(repo, f"## Stack\n\n{row}", before, after))) == expected_count


def test_downgrade_outdates_the_line_that_copied_the_manifest(repo):
    before, after = ({"go.mod": f"module a\n\ngo {version}\n"} for version in ("1.25.5", "1.24.0"))
    [message] = get_messages(commit_change(repo, "- Go 1.25.5\n- Go 1.26", before, after))
    assert message.startswith("This says Go 1.25.5,")


def test_current_branch_that_was_merged(repo):
    text = "Current branch: `feature-export`\n\nIf `a.py` does not exist yet, write it."
    [message] = get_messages(commit_change(repo, text, {}, {"a.py": ""}, "Merge branch 'feature-export'"))
    assert message.startswith("feature-export is listed as open")


def build_pom(**versions):
    entry = "<dependency><artifactId>{}</artifactId><version>{}</version></dependency>"
    entries = "".join(entry.format(name.replace("_", "-"), version) for name, version in versions.items())
    return {"pom.xml": f"<project><dependencies>{entries}</dependencies></project>"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Jackson 2.9.8", ["This says Jackson 2.9.8, but pom.xml has 2.19.0"]),
        ("[Jackson](https://example.com) v2.9.8", ["This says Jackson 2.9.8, but pom.xml has 2.19.0"]),
        ("JUnit 4", ["This says JUnit 4, but pom.xml has 5.1"]),
        ("Jackson 2.5.0", []),
        ("Jackson 2", []),
        ("[Jackson 2.9.8 notes](https://example.com)", []),
        ("Tested against Jackson 2.9.8", []),
    ],
)
def test_version_of_a_family_of_packages(repo, text, expected):
    before = build_pom(jackson_core="2.9.8", junit="4.12")
    after = build_pom(jackson_annotations="1.0", jackson_core="2.19.0", junit_jupiter="5.1")
    messages = get_messages(commit_change(repo, text, before, after))
    assert [message.partition(" (commit")[0] for message in messages] == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("shop export --threshold 5", ["shop --threshold fails: the code has no such flag."]),
        ("uv run shop export --dry-run --help --no-color", []),
        ("shop export | jq --threshold", []),
        ("pytest --threshold", []),
    ],
)
def test_flag_of_the_own_program(repo, command, expected):
    files = {"pyproject.toml": '[project]\nname = "shop"\n', "a.py": "def export(dry_run):\n    pass\n"}
    assert get_messages(repo.commit_files({"CLAUDE.md": f"```sh\n{command}\n```\n"} | files)) == expected


def test_tree_of_the_root_is_not_satisfied_by_a_namesake(repo):
    tree = "```\nshop/\n├── a.py\n├── b.py\n├── c.py\n└── docs/\n```"
    files = {name: f"{name}\n" for name in ("a.py", "b.py", "c.py", "docs/a.txt", "web/docs/b.txt")}
    [message] = get_messages(commit_change(repo, tree, files, {"docs/a.txt": None}))
    assert message.startswith("docs/ was deleted")


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("`old/` is an old prototype, safe to delete.", 1),
        ("| Mode | `old\\|new` |", 0),
        ("`src/setup.sh` creates the link.", 1),
        ("The build creates `src/setup.sh`.", 0),
        ("Basic ones are in `app/basic/a.py`, and others in `app/basic/b.py`.", 1),
        ("The route is `app/special/`.", 0),
        ("Modules are in `src/.../Registry.kt`.", 1),
    ],
)
def test_path_in_context(repo, text, expected_count):
    files = {"old/a.py": FUNCTION, "src/app/basic/a.py": ""}
    assert len(get_messages(commit_change(repo, text, files, {"old/a.py": None}))) == expected_count


def test_name_is_reported_once_in_a_fenced_block(repo):
    text = "```go\nvar a CartItem\nvar b CartItem\n```"
    assert len(get_messages(commit_change(repo, text, {"a.go": "type CartItem struct {\n"}, {"a.go": "\n"}))) == 1


def test_rule_named_security_is_read_and_its_escaped_fence_reported(repo):
    quoted = "````markdown\n\\`\\`\\`sh\n````\n"
    repo.commit_files({"CLAUDE.md": quoted, ".claude/rules/security.md": "\\`\\`\\`sh\nls\n\\`\\`\\`\n"})
    findings = [(finding["path"], finding["rule"]) for finding in repo.get_findings()]
    assert findings == [(".claude/rules/security.md", "paste-residue")]


@pytest.mark.parametrize(
    ("name", "fallback", "expected_count"),
    [("reset-db", "usage", 1), ("db-reset", "usage", 0), ("logs-web", "usage", 0), ("reset-db", 'docker "$@"', 0)],
)
def test_subcommand_of_a_shell_script(repo, name, fallback, expected_count):
    script = f'case "$1" in\n  up|"db-reset") run ;;\n  logs-*) run ;;\n  *) {fallback} ;;\nesac\n'
    assert (
        len(get_messages(repo.commit_files({"CLAUDE.md": f"Run `./dev.sh {name}`.", "dev.sh": script})))
        == expected_count
    )


def test_removed_mcp_tool(repo):
    before, after = {"a.go": 's.Add(mcp.NewTool("end_session"))\n'}, {"a.go": "\n"}
    [message] = get_messages(commit_change(repo, "Call `end_session`.", before, after))
    assert message.startswith("end_session is no longer in the code")


def test_version_that_names_a_feature(repo):
    text = "## Stack\n\n- Go 1.16+ `embed` package\n\n- Go (1 binary)\n- Go 1.18 features\n\n### Go 1.11 modules\n"
    assert get_messages(repo.commit_files({"CLAUDE.md": text, "go.mod": "module a\n\ngo 1.21\n"})) == []


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("Settings are read from `shop.yaml`.", 0),
        ("```sh\nshop --config shop.yaml\n```", 1),
        ("List packages in `melos.yaml`, and only in `melos.yaml`.", 1),
    ],
)
def test_root_file_that_was_named_after_its_removal(repo, text, expected_count):
    files = {"shop.yaml": "a: 1\n", "melos.yaml": "name: shop\n"}
    commit_change(repo, "Hello.", files, dict.fromkeys(files))
    assert len(get_messages(repo.commit_files({"CLAUDE.md": text}))) == expected_count


@pytest.mark.parametrize(("entries", "expected"), [("", []), ("- Deploy by hand.\n", ["page-stale"])])
def test_empty_index_is_not_stale(repo, entries, expected):
    repo.commit_files({".claude/memory/MEMORY.md": f"# Index\n\n{entries}", "package.json": {}}, day="2026-01-01")
    repo.commit_files({"a.js": "2"}, day="2026-12-20")
    assert [finding["rule"] for finding in repo.get_findings()] == expected


def test_line_number_that_may_mean_a_use_is_not_fixed(repo):
    text = "`load_cart` at `src/cart.py:7`.\n"
    repo.commit_files({"CLAUDE.md": text, "src/cart.py": LONG_MODULE + "load_cart(None)\n"}).run_memlint(
        "check", "--fix"
    )
    assert repo.read_file("CLAUDE.md") == text
    assert (len(get_messages(repo)), len(get_messages(repo, hints=True))) == (0, 1)


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("```python\n# ❌ slow\n# It reads every row.\nload_cart(user)\n```", 0),
        ("```python\n# Before:\nload_cart(user)\n```", 0),
        ("```python\n# Bad:\nread(user)\n# Good:\nload_cart(user)\n```", 1),
        ("```python\n# Bad:\nread(user)\n```\n\n```python\nload_cart(user)\n```", 1),
        ("```python\n# Before you pay\nload_cart(user)\n```", 1),
        ("## Code style\n\n```python\nload_cart(user)\n```", 0),
        ("## Code style\n\n```\nlogin -> load_cart\n```", 1),
        ("**悪い例**:\n```python\nload_cart(user)\n```", 0),
        ("## Global hooks (`~/.claude/hooks/`)\n\n- `cart.py` runs at each start.", 0),
    ],
)
def test_counter_example_or_section_about_the_home_directory(repo, text, expected_count):
    assert len(get_messages(commit_change(repo, text, {"cart.py": FUNCTION}, {"cart.py": None}))) == expected_count


@pytest.mark.parametrize(("path", "expected_count"), [("CLAUDE.md", 1), ("memory/cart.md", 0)])
def test_name_that_was_written_after_its_removal_is_history_except_in_standing_orders(repo, path, expected_count):
    commit_change(repo, "Hello.", {"cart.py": FUNCTION}, {"cart.py": "\n"})
    repo.commit_files({path: "Totals use `load_cart`.\n"})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize(
    ("path", "expected_count"),
    [
        ("memory/cart.md", 3),
        ("memory/issue_8_investigation.md", 0),
        ("memory/code_review_2026_05.md", 0),
        ("memory/export_complete.md", 0),
        (".claude/commands/scaffold.md", 1),
    ],
)
def test_report_or_slash_command_that_names_removed_code(repo, path, expected_count):
    code = {"src/cart.ts": "export function loadCart() {\n}\n", "tools/check.sh": "true\n"}
    repo.commit_files({path: "`loadCart` is a helper.\n\nSee `src/cart.ts`.\n\nRun `tools/check.sh`.\n"})
    assert len(get_messages(commit_change(repo, "Hello.", code, dict.fromkeys(code)))) == expected_count


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [("Coverage is by vitest v8.", 0), ("Tests run on vitest v2.", 1), ("- JUnit 5 (5.13.2)", 0)],
)
def test_number_that_is_part_of_a_name_is_no_version(repo, text, expected_count):
    repo.commit_files({"CLAUDE.md": text, "package.json": '{"dependencies": {"vitest": "4.1.8", "junit5": "4.7.7"}}'})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize(
    ("name", "settings", "expected_count"),
    [("SHOP_PORT", "\n", 1), ("SHOP_PORT", 'env_prefix = "SHOP_"\n', 0), ("ModuleNotFoundError", "\n", 0)],
)
def test_listed_name_that_a_library_or_the_language_provides(repo, name, settings, expected_count):
    repo.commit_files({"CLAUDE.md": TOOLS.replace("NAME", name), "cart.py": MODULE, "settings.py": settings})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize(("text", "expected_count"), [("Gradle 8.10+", 0), ("Gradle 7.4", 1)])
def test_minimum_that_the_wrapper_satisfies(repo, text, expected_count):
    wrapper = {"gradle/wrapper/gradle-wrapper.properties": "distributionUrl=gradle-8.13-bin.zip\n"}
    assert len(get_messages(repo.commit_files({"CLAUDE.md": f"- Build: {text}\n", **wrapper}))) == expected_count
