"""Paths in drawn trees, lists and patterns, and paths whose names still exist in another directory."""

import random

import pytest

from memlint.analysis.drift.drawn_trees import parse_tree
from tests.rules.test_drift import commit_change, get_messages

SHOP = {f"shop/{name}.py": f"{name} = 1\n" for name in ("cart", "price", "stock", "settings")}
SETTINGS_MOVE = {"shop/settings.py": None, "admin/settings.py": "settings = 1\n"}


def format_fence(*lines):
    return "\n".join(["```", *lines, "```"])


def get_summaries(repo):
    return [message.partition(" (commit")[0] for message in get_messages(repo)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- `shop/`\n  - `cart.py`\n  - `price.py`\n  - `settings.py`", ["settings.py has moved to admin/settings.py"]),
        (
            format_fence("./", "├── cart.py", "├── price.py", "└── settings.py"),
            ["settings.py has moved to admin/settings.py"],
        ),
        ("- `cart.py`\n- `price.py`\n- `settings.py`", []),
        ("Options are in `settings.py`.", []),
    ],
)
def test_entry_that_left_the_directory_of_its_siblings(repo, text, expected):
    assert get_summaries(commit_change(repo, text, SHOP, SETTINGS_MOVE)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Totals are in `src/cart.py`.", ["src/cart.py has moved to web/src/cart.py"]),
        ("In `web`, totals are in `src/cart.py`.", []),
        ("Read SETUP.md in the repo root.", ["SETUP.md has moved to docs/SETUP.md"]),
        ("Read SETUP.md.", []),
        ("Run `python check.py`.", ["check.py has moved to tools/check.py"]),
        ("Run `cd tools && python check.py`.", []),
    ],
)
def test_path_from_the_root_that_now_exists_only_below_another_directory(repo, text, expected):
    before = {"src/cart.py": "total = 1\n", "SETUP.md": "Install it.\n", "check.py": "pass\n"}
    after = dict.fromkeys(before) | {
        "tools/check.py": "pass\n",
        "web/src/cart.py": "total = 1\n",
        "docs/SETUP.md": "Install it.\n",
    }
    assert get_summaries(commit_change(repo, text, before, after)) == expected


def test_package_relative_path_that_was_written_after_the_move_is_right(repo):
    commit_change(repo, "Hello.", {"src/cart.py": "a = 1\n"}, {"src/cart.py": None, "web/src/cart.py": "a = 1\n"})
    repo.commit_files({"CLAUDE.md": "Totals are in `src/cart.py`.\n"})
    assert get_messages(repo) == []


@pytest.mark.parametrize(
    ("written", "expected_path"),
    [
        ("app/jobs/*.ts", "app/jobs/"),
        ("app/jobs/{name}.ts", "app/jobs/"),
        ("app/jobs/<name>.ts", "app/jobs/"),
        ("@/app/jobs/mail.ts", "app/jobs/mail.ts"),
        ("res://app/jobs/mail.ts", "app/jobs/mail.ts"),
        ("app/(shop)/[slug]/page.tsx", "app/(shop)/[slug]/page.tsx"),
    ],
)
def test_pattern_import_or_route_that_is_gone(repo, written, expected_path):
    gone = {"app/jobs/mail.ts": "mail\n", "app/(shop)/[slug]/page.tsx": "page\n"}
    commit_change(repo, f"See `{written}`.", gone | {"app/main.ts": "main\n"}, dict.fromkeys(gone))
    assert get_summaries(repo) == [f"{expected_path} was deleted"]


@pytest.mark.parametrize("placeholder", ["{feature}/", "<feature>/", "[Feature]/"])
def test_entry_below_a_placeholder_is_gone_when_no_directory_has_it(repo, placeholder):
    tree = format_fence("features/", f"└── {placeholder}", "    ├── data/", "    ├── logic/", "    └── views/")
    files = {f"features/{name}/{layer}/a.py": f"{name}\n" for name in ("cart", "user") for layer in ("data", "logic")}
    commit_change(repo, tree, files, {"features/cart/data/a.py": None})
    assert get_summaries(repo) == []
    repo.commit_files({"features/user/data/a.py": None})
    assert get_summaries(repo) == ["features/*/data/ was deleted"]


def test_tree_is_read_from_the_root_although_a_copy_has_all_its_entries(repo):
    copies = {f"dev/{path}": "\n" for path in SHOP}
    tree = format_fence("shop/", "├── cart.py", "├── price.py", "└── stock.py")
    assert get_summaries(commit_change(repo, tree, SHOP | copies, {"shop/stock.py": None})) == [
        "shop/stock.py was deleted"
    ]


def test_removed_workspace_package_is_not_taken_for_an_extracted_one(repo):
    manifest = '[package]\nname = "shop-api"\n[dependencies]\n'
    before = {"Cargo.toml": manifest + 'shop-core = { path = "crates/core" }\n', "crates/core/lib.rs": "\n"}
    commit_change(repo, "Models are in `crates/core`.", before, {"Cargo.toml": manifest, "crates/core/lib.rs": None})
    assert get_summaries(repo) == ["crates/core was deleted"]


@pytest.mark.parametrize(
    ("text", "new_path", "expected"),
    [
        ("See `@/shop/cart.ts`.", "src/store/cart.ts", "See `@/store/cart.ts`."),
        ("See `@/shop/cart.ts`.", "packages/store/cart.ts", "See `@/shop/cart.ts`."),
        ("- `src/shop/`\n  - `cart.ts`", "src/shop/basket.ts", "- `src/shop/`\n  - `basket.ts`"),
        ("- `src/shop/`\n  - `cart.ts`", "src/store/basket.ts", "- `src/shop/`\n  - `cart.ts`"),
    ],
)
def test_fix_keeps_a_path_below_the_base_that_the_text_gives_it(repo, text, new_path, expected):
    before = {"src/shop/cart.ts": "total\n", "src/shop/price.ts": "price\n"}
    commit_change(repo, text, before, {"src/shop/cart.ts": None, new_path: "total\n"})
    assert len(get_messages(repo)) == 1
    repo.run_memlint("check", "--fix")
    assert repo.read_file("CLAUDE.md") == f"# Orders\n\n{expected}\n"


def test_file_of_the_same_name_elsewhere_is_not_offered_as_a_replacement(repo):
    before = SHOP | {"tasks/a.py": "a\n", "plans/tasks.md": "A.\n", "docs/a.md": "A.\n"}
    commit_change(repo, "- `shop/`\n- `docs/`\n- `tasks/`", before, {"tasks/a.py": None})
    [message] = get_messages(repo)
    assert (message.startswith("tasks/ was deleted"), "There is now" in message) == (True, False)


def test_deleted_module_names_the_package_that_replaced_it(repo):
    commit_change(repo, "See `shop/cart.py`.", SHOP, {"shop/cart.py": None, "shop/cart/__init__.py": "import os\n"})
    [message] = get_messages(repo)
    assert message.endswith(". There is now shop/cart.")


@pytest.mark.parametrize(
    ("name", "expected_count"),
    [("tax.py", 1), ("jobs/", 1), ("assets/", 0), ("cart/", 0), ("index.ts", 0), ("uv.lock", 0), ("[id]/", 0)],
)
@pytest.mark.parametrize("root", ["store/", "<project>/", "~/code/store/"])
def test_tree_entry_that_git_never_tracked(repo, root, name, expected_count):
    tree = format_fence(root, "└── shop/", "    ├── cart.py, price.py, stock.py", f"    └── {name}")
    repo.commit_files({"CLAUDE.md": tree, **SHOP})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize(("path", "expected_count"), [("memory/layout.md", 1), ("memory/tasks.md", 0)])
def test_specification_may_name_a_file_that_was_never_built(repo, path, expected_count):
    repo.commit_files({"CLAUDE.md": "Hello.\n", path: "Tax is in `shop/tax.py`.\n", **SHOP})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize("seed", range(20))
def test_drawn_tree_gives_back_its_paths(seed):
    generator = random.Random(seed)
    lines, expected, parents = [], [], []
    for number in range(1, 30):
        del parents[generator.randint(0, len(parents)) :]
        is_directory = generator.random() < 0.5
        names = [f"d{number}/"] if is_directory else [f"f{number}_{i}.py" for i in range(generator.randint(1, 3))]
        comment = generator.choice(["", "  # a, b.py", " — why", " (old)"])
        lines.append((number, "│   " * len(parents) + "├── " + ", ".join(names) + comment))
        expected += ["".join(parents) + name for name in names]
        parents += names if is_directory else []
    entries = parse_tree(lines)
    assert [entry.path for entry in entries] == expected
    assert all(lines[entry.line - 1][1].startswith(entry.name, entry.column - 1) for entry in entries)
