import random

import pytest

import memlint
from memlint.analysis.drift.version_ranges import allows_version, parse_version
from memlint.analysis.drift.weak_signals import find_absent_mentions
from memlint.parsing.manifests import parse_manifest
from tests.support.cli_helpers import run_hook

RULE_IDS = ("path-moved", "symbol-missing", "command-missing", "version-mismatch", "todo-done", "location-outdated")
FUNCTION = "def load_cart(user):\n    return user.cart\n"


def get_messages(repo, *arguments, hints=False):
    return [finding["message"] for finding in repo.get_findings(*arguments, hints=hints) if finding["rule"] in RULE_IDS]


def commit_change(repo, text, before, after, message="Change the code"):
    repo.commit_files({"CLAUDE.md": f"# Orders\n\n{text}\n", **before}, day="2026-12-01")
    return repo.commit_files(after, day="2026-12-20", message=message)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("See web/src/cart.py.", "See web/lib/cart.py."),
        ("See `src/cart.py:12`.", "See `lib/cart.py:12`."),
        ("See `web\\src\\cart.py`.", "See `web\\lib\\cart.py`."),
        ("See `web/src/`.", "See `web/lib/`."),
        ("```sh\npython ./web/src/cart.py\n```", "```sh\npython ./web/lib/cart.py\n```"),
    ],
)
def test_moved_path_is_fixed_in_its_own_style(repo, written, expected):
    commit_change(repo, written, {"web/src/cart.py": FUNCTION}, {"web/src/cart.py": None, "web/lib/cart.py": FUNCTION})
    [message] = get_messages(repo)
    assert repo.run_git("rev-parse", "--short=7", "HEAD").stdout.strip() in message
    repo.run_memlint("check", "--fix")
    assert repo.read_file("CLAUDE.md") == f"# Orders\n\n{expected}\n"


def test_tree_reports_the_topmost_missing_entry(repo):
    tree = "```\nshop/\n├── a.py\n├── b.py\n├── c.py\n├── d.py\n├── e.py\n├── out/\n└── api/\n    └── f.py\n```"
    repo.commit_files({"CLAUDE.md": tree, ".gitignore": "out/\n"} | {f"{name}.py": "" for name in "abcde"})
    assert get_messages(repo) == ["api/ does not exist, and git never tracked it."]


def test_name_written_after_its_removal_is_history(repo):
    commit_change(repo, "Hello.", {"cart.py": FUNCTION}, {"cart.py": None})
    repo.commit_files({"memory/cart.md": "We learned much from `cart.py` and `load_cart`.\n"})
    assert get_messages(repo) == []


def test_bare_directory_is_not_matched_in_a_hidden_one(repo):
    commit_change(repo, "The kit has `utils/`.", {".kit/utils/a.py": FUNCTION}, {".kit/utils/a.py": None})
    assert get_messages(repo) == []


def test_directory_that_became_a_dependency_is_not_gone(repo):
    manifest = '[project]\nname = "shop"\ndependencies = ["shop-billing"]\n'
    after = {"billing/cart.py": None, "pyproject.toml": manifest}
    commit_change(repo, "`billing/cart.py` has `load_cart`.", {"billing/cart.py": FUNCTION}, after)
    assert get_messages(repo) == []


@pytest.mark.parametrize(
    ("path", "code", "name"),
    [
        ("a.ts", "export const CartView = () => null", "CartView"),
        ("a.go", "func (s *Store) LoadCart(id int) error {", "LoadCart"),
        ("a.rs", "pub async fn load_cart() {", "load_cart"),
        ("A.java", "  public Cart loadCart(UUID id) {", "loadCart"),
        ("A.cs", "    public async Task<Cart> LoadCart(int id)\n    {", "LoadCart"),
        ("a.py", "MAX_ITEMS = 3", "MAX_ITEMS"),
        ("a.py", 'parser.add_argument("--dry-run")', "--dry-run"),
        ("a.js", "connect(process.env.CART_URL)", "CART_URL"),
        ("a.sql", "CREATE TABLE IF NOT EXISTS cart_items (", "cart_items"),
    ],
)
def test_removed_definition_is_reported_despite_a_comment(repo, path, code, name):
    commit_change(repo, f"Use `{name}`.", {path: f"{code}\n"}, {path: f"// {name}\n"})
    [message] = get_messages(repo)
    assert message.startswith(f"{name} is no longer in the code")


@pytest.mark.parametrize(
    ("path", "expected_count"),
    [("src/my cart.py", 1), ("src/wärme.py", 1), ("vendor/cart.py", 0), ("cart.min.js", 0), ("cart.txt", 0)],
)
def test_deleted_file_counts_only_if_it_was_own_source(repo, path, expected_count):
    files = {path: FUNCTION, "src/a.py": "def keep_cart():\n    pass\n", "src/z.py": "def drop_cart():\n    pass\n"}
    commit_change(repo, "Call `load_cart`.", files, dict.fromkeys(files))
    messages = get_messages(repo)
    assert len(messages) == expected_count and all(f"it left {path} " in message for message in messages)


def test_symbol_follows_the_code_through_a_warm_cache(repo):
    filler = {f"lib/m{index}.py": "pass\n" for index in range(120)}
    commit_change(
        repo, "Use `load_cart` and `useEffect`.", {"a.py": FUNCTION, **filler}, {"a.py": "", "b.py": FUNCTION}
    )
    counts = [len(get_messages(repo))]
    for change in ({"b.py": "pass\n"}, {"lib/m7.py": FUNCTION}, {"lib/m7.py": None}):
        counts += [len(get_messages(repo.write_files(change))), len(get_messages(repo.commit_files()))]
    assert counts == [0, 1, 1, 0, 0, 1, 1]


TASKS = [
    ("package.json", '{"scripts": {"NAME": "x"}}', "pnpm NAME"),
    ("deno.json", '{"tasks": {"NAME": "x"}}', "deno task NAME"),
    ("Makefile", "include a.mk\nNAME: a\n\tx\n", "make -j4 NAME"),
    ("justfile", "NAME arg='a':\n  x\n", "just NAME"),
    ("Taskfile.yml", "tasks:\n  NAME:\n    cmds: [x]\n", "task NAME"),
    ("composer.json", '{"scripts": {"NAME": "x"}}', "composer NAME"),
    ("pyproject.toml", '[project.scripts]\nNAME = "a:b"\n', "uv run NAME"),
    ("Cargo.toml", '[[bin]]\nname = "NAME"\n', "cargo run --bin NAME"),
    ("build.gradle.kts", 'tasks.register("NAME") {}\n', "./gradlew NAME"),
    ("pom.xml", "<project><profiles><profile><id>NAME</id></profile></profiles></project>", "mvn verify -PNAME"),
    ("Rakefile", "task :NAME do\nend\n", "bundle exec rake NAME"),
    ("fastlane/Fastfile", "platform :ios do\n  lane :NAME do\n  end\nend\n", "bundle exec fastlane ios NAME"),
    ("melos.yaml", "scripts:\n  NAME: x\n", "melos run NAME"),
]


@pytest.mark.parametrize(("path", "template", "command"), TASKS)
def test_renamed_task(repo, path, template, command):
    before, after = ({path: template.replace("NAME", name)} for name in ("tidy", "polish"))
    text = f"Run `{command.replace('NAME', 'tidy')}` or `{command.replace('NAME', 'polish')}`."
    [message] = get_messages(commit_change(repo, text, before, after))
    assert "renamed tidy to polish" in message


def test_workspace_option_selects_one_manifest(repo):
    text = "Run `npm run lint`, `npm run lint -w web`, `pnpm --filter api run lint` and `yarn install`. We make tea."
    manifests = {"web/package.json": {"name": "web"}, "api/package.json": {"name": "api", "scripts": {"lint": "x"}}}
    repo.commit_files({"CLAUDE.md": text, **manifests})
    assert get_messages(repo) == ["npm run lint fails: lint is not in web/package.json."]


def test_script_that_was_never_committed(repo):
    text = "```sh\npython tools/seed.py\n./tools/run.sh\n./tools/local.sh\ncd ../other\n./tools/up.sh\n```\n"
    repo.commit_files({"CLAUDE.md": text, "tools/run.sh": "", ".gitignore": "local.sh\n"})
    assert get_messages(repo) == ["The script tools/seed.py does not exist, and git never tracked it."]


def test_newer_version_counts_only_as_a_statement_of_the_stack(repo):
    text = "Vite 8 bundles faster.\n\n## Tech stack\n\n- Vite 7\n"
    repo.commit_files({"CLAUDE.md": text, "package.json": {"devDependencies": {"vite": "^6.0.0"}}})
    assert get_messages(repo) == ["This says Vite 7, but package.json has ^6.0.0."]


VERSIONS = [
    ("package.json", '{"dependencies": {"next": "^15.1.0"}}', "Next.js 14", "Next.js 15.2"),
    ("pyproject.toml", '[project]\nrequires-python = ">=3.12"\n', "Python 3.10+", "Python 3.13"),
    ("requirements.txt", "Django==5.1.2  # web\n", "Django 4.2", "Django 4+"),
    ("go.mod", "module a\n\ngo 1.25.1\n", "Go 1.22+", "Go 1.25"),
    ("Cargo.toml", '[workspace.dependencies]\naxum = { version = "0.8" }\n', "axum 0.7", "axum 0.8.1"),
    ("pom.xml", "<project><properties><java.version>21</java.version></properties></project>", "Java 17", "Java 21"),
    ("build.gradle", "plugins { id 'org.springframework.boot' version '4.0.1' }", "Spring Boot 3.4", "Spring Boot 4"),
    ("Gemfile", 'gem "rails", "~> 8.0.1"\n', "Rails 7.1", "Rails 8"),
    ("composer.json", '{"require": {"laravel/framework": "^12.0"}}', "Laravel 11", "Laravel 12.x"),
    ("a.csproj", "<Project><P><TargetFramework>net9.0</TargetFramework></P></Project>", ".NET 8", ".NET 9"),
    ("mise.toml", '[tools]\ntuist = "4.20.1"\nnode = "lts"\n', "Tuist 4.3.1", "Tuist 4.20"),
    (".tool-versions", "nodejs 24.1.0 # LTS\n", "Node.js 22", "Node 24"),
    ("pubspec.yaml", "environment:\n  sdk: '>=3.5.0 <4.0.0'\n", "Dart 2.19", "Dart 3.6"),
]


@pytest.mark.parametrize(("path", "content", "outdated", "current"), VERSIONS)
def test_version_in_a_manifest_saved_on_windows(repo, path, content, outdated, current):
    repo.commit_files(
        {"CLAUDE.md": f"- {outdated}\n- {current}\n", f"app/{path}": "\ufeff" + content.replace("\n", "\r\n")}
    )
    [message] = get_messages(repo)
    assert message.startswith(f"This says {outdated},")


@pytest.mark.parametrize(
    ("requirement", "allowed", "refused"),
    [("^0.7.2", "0.7", "0.8"), ("~1.2.3", "1.2.9", "1.3"), (">=2,<3", "2.9", "3"), ("^1 || ^3", "3.1", "2")],
)
def test_requirement(requirement, allowed, refused):
    assert allows_version(requirement, parse_version(allowed))
    assert not allows_version(requirement, parse_version(refused))


def test_damaged_manifest_never_raises():
    generator = random.Random(1)
    results = set()
    for path, content, *_ in (TASKS + VERSIONS) * 30:
        start = generator.randrange(len(content))
        damaged = content[:start] + generator.choice(["", "[", "{}", "\n", "1", '"']) + content[start + 3 :]
        results.add(parse_manifest(path, damaged.encode()) is None)
    assert results == {True, False}


def test_dropped_dependency(repo):
    before, after = {"requirements.txt": "lxml\nhttpx\n"}, {"requirements.txt": "httpx\n"}
    [message] = get_messages(commit_change(repo, "## Stack\n\n- `lxml` and `httpx`", before, after))
    assert message.startswith("lxml is no longer a dependency")


def test_unparsable_manifest_quiets_its_rules_and_is_named(repo):
    manifests = {"package.json": "{", "web/package.json": {"dependencies": {"react": "19.0.0"}}}
    repo.commit_files({"CLAUDE.md": "Run `npm run lint`. We use React 18.\n", **manifests})
    assert get_messages(repo) == []
    assert "package.json does not parse" in repo.run_memlint("check").out


def test_shallow_clone_says_what_it_skipped(repo, tmp_path_factory):
    commit_change(repo, "Use `load_cart`.", {"a.py": FUNCTION}, {"a.py": ""})
    clone = repo.create_clone(tmp_path_factory.mktemp("clone") / "repo", "--depth", "1")
    assert get_messages(clone) == []
    assert "shallow" in clone.run_memlint("check").out


@pytest.mark.parametrize(
    ("text", "subject", "count"),
    [
        ("PR #7 is open.", "Add export (#7)", 1),
        ("## Open PRs\n\n- #7 export", "Merge pull request #7 from ada/feat/export", 1),
        ("`feat/export` is not yet merged.", "Merge branch 'feat/export'", 1),
        ('A note may say "PR #7 is open".', "Add export (#7)", 0),
        ("PR #70 is open.", "Add export (#7)", 0),
        ("Export came with PR #7.", "Add export (#7)", 0),
    ],
)
def test_merged_work(repo, text, subject, count):
    assert len(get_messages(commit_change(repo, text, {}, {"a.py": ""}, subject))) == count


def test_code_commit_is_told_and_never_blocked(repo):
    config = '[rules]\nsymbol-missing = "error"\n'
    repo.commit_files({"CLAUDE.md": "Use `load_cart`.\n", "a.py": FUNCTION, "memlint.toml": config})
    result = repo.stage_files({"a.py": FUNCTION.replace("load_cart", "read_cart")}).run_memlint(
        "check", "--staged", "--strict"
    )
    assert result.code == 0
    assert "CLAUDE.md:1" in result.out
    assert "renamed to read_cart" in result.out


def test_post_edit_hook_names_the_outdated_line(repo):
    repo.commit_files({"CLAUDE.md": "Use `load_cart`.\n", "a.py": FUNCTION})
    repo.write_files({"a.py": FUNCTION.replace("load_cart", "read_cart")})
    tool_input = {"file_path": str(repo.path / "a.py"), "old_string": "load_cart", "new_string": "read_cart"}
    assert "CLAUDE.md:1: warning symbol-missing" in str(run_hook(repo, "post-edit", tool_input=tool_input))


def test_output_leads_with_what_is_always_loaded(repo):
    notes = {".claude/memory/MEMORY.md": "- [A](a.md)\n", ".claude/memory/a.md": "See [this](absent.md).\n"}
    commit_change(repo, "Use `load_cart`.", {"a.py": FUNCTION, **notes}, {"a.py": ""})
    assert repo.run_memlint("check").out.startswith("CLAUDE.md:3")


def test_absent_names_are_evidence(repo):
    repo.commit_files(
        {"CLAUDE.md": "`load_cart` calls `load_user` in `src/user.py`. Never use `load_all`.\n", "a.py": FUNCTION}
    )
    with memlint.open_workspace(repo.path) as workspace:
        snapshot = workspace.get_snapshot()
        mentions = list(find_absent_mentions(snapshot, [snapshot.documents["CLAUDE.md"]]))
    assert [mention.name for mention in mentions] == ["load_user", "src/user.py"]


@pytest.mark.parametrize(
    ("definition", "written", "name"),
    [
        ("public static class CartStore\n{\n}", "`CartStore.Get()`", "CartStore"),
        ("public class CartStore {}", "CartStore", "CartStore"),
        ("public event Action<int, int> OnPaid;", "`Cart.OnPaid`", "OnPaid"),
        ("public int ItemCount { get; set; }", "`ItemCount`", "ItemCount"),
        ("public const int MAX_ITEMS = 3;", "MAX_ITEMS", "MAX_ITEMS"),
        ("openCart() {\n}", "`Shop.openCart()`", "openCart"),
    ],
)
def test_removed_class_or_member_is_reported(repo, definition, written, name):
    commit_change(repo, f"Prices come from {written}.", {"CartStore.cs": f"{definition}\n"}, {"CartStore.cs": "\n"})
    [message] = get_messages(repo)
    assert message.startswith(f"{name} is no longer in the code")


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("## **5. 決定事項の変遷**\n\n- `load_cart` を使う。", 0),
        ("## 完了したこと\n\n### 準備フェーズ\n\n- `load_cart` を使う。", 0),
        ("## 履歴機能\n\n- `load_cart` を使う。", 1),
        ("`load_cart` must not be deleted.", 0),
        ("Prices come from `load_cart`. It must not be deleted.", 1),
        ("Guests (no account): prices come from `load_cart`.", 1),
    ],
)
def test_record_cues_apply_only_to_their_own_text(repo, text, expected_count):
    assert len(get_messages(commit_change(repo, text, {"cart.py": FUNCTION}, {"cart.py": "\n"}))) == expected_count


@pytest.mark.parametrize(("note_count", "expected_count"), [(10, 2), (1, 0)])
def test_imported_auto_memory_is_older_than_its_first_commit(repo, note_count, expected_count):
    repo.commit_files({"app/editor/build.py": "BUILD = 1\n", "cart.py": FUNCTION}, day="2026-11-01")
    repo.commit_files(
        {"app/editor/build.py": None, "app/tools/build.py": "BUILD = 1\n", "cart.py": "\n"}, day="2026-11-10"
    )
    notes = {f".claude/memory/note-{number}.md": "Words.\n" for number in range(note_count)}
    notes[".claude/memory/note-0.md"] = "Run `editor/build.py`. Prices come from `load_cart`.\n"
    repo.commit_files(notes | {".claude/memory/MEMORY.md": "- [Note](note-0.md)\n"}, day="2026-12-01")
    assert len(get_messages(repo)) == expected_count


def test_ignored_path_is_reported_only_for_notes_that_left_git_and_the_disk(repo):
    files = {".claude/memory/tea.md": "Green.\n", "dist/app.js": "run();\n"}
    after = dict.fromkeys(files) | {".gitignore": ".claude/memory/\ndist/\n"}
    [message] = get_messages(commit_change(repo, "Read `.claude/memory/tea.md` and `dist/app.js`.", files, after))
    assert message.startswith(".claude/memory/tea.md was deleted")
    assert get_messages(repo.write_files(files)) == []


def test_dropped_dependency_outside_the_stack_needs_a_package_spelling(repo):
    before = {"package.json": {"dependencies": {"@icons/all": "1.0.0", "left-pad": "1.0.0", "debug": "1.0.0"}}}
    text = "Icons come from @icons/all.\n\nPad with `left-pad`.\n\nSet the level to `debug`."
    messages = get_messages(commit_change(repo, text, before, {"package.json": {"dependencies": {"vue": "3.0.0"}}}))
    assert [message.partition(" ")[0] for message in messages] == ["@icons/all", "left-pad"]


@pytest.mark.parametrize(
    ("heading", "requirement", "expected_count"),
    [("Dependencies", "^5.1.1", 1), ("Dependencies", "^6.0.0", 0), ("Syntax", "^5.1.1", 0)],
)
def test_version_in_a_manifest_excerpt(repo, heading, requirement, expected_count):
    text = f'## {heading}\n\n```json\n{{\n  "bcrypt": "{requirement}"\n}}\n```\n'
    repo.commit_files({"CLAUDE.md": text, "package.json": {"dependencies": {"bcrypt": "^6.0.0"}}})
    assert len(get_messages(repo)) == expected_count
