"""Each manifest is read as its own tool reads it."""

import json
import random

import pytest

from memlint.analysis.drift.version_ranges import allows_version, parse_version
from memlint.parsing.json_reader import mask_jsonc
from memlint.parsing.manifests import parse_manifest
from tests.rules.test_drift import commit_change, get_messages

GO_MOD = """module a
require (
\tgo.opencensus.io v0.24.0 // indirect (x)
\tgopkg.in/yaml.v3 v3.0.1
)
require a.io/b/v2 v2.1.0
exclude (
\ta.io/c v1.0.0
)
replace (
\ta.io/b/v2 v2.0.0 => ../b
)
"""
GRADLE_CATALOG = """[versions]
ok = { strictly = "[4, 6)", prefer = "5.1" }
[libraries]
http = { group = "com.squareup", name = "okhttp", version.ref = "ok" }
json = "com.google:gson:2.11"
[plugins]
boot = { id = "org.springframework.boot", version = "4.0.1" }
"""
MSBUILD = """<Project><ItemGroup>
<PackageReference Include="A"><Version>1.0</Version></PackageReference>
<PackageReference Update="B" VersionOverride="2.0" /><GlobalPackageReference Include="C" Version="3.0" />
</ItemGroup></Project>"""


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("deno.jsonc", '{/* a */ "imports": {"h": "npm:/preact@^10/hooks",}, // b\n}', {"preact": "^10"}),
        ("deno.json", '// a\n{"imports": {"p": "jsr:@std/path@^1"}}', {"@std/path": "^1"}),
        ("import_map.json", '{"imports": {"p": "https://esm.sh/preact@10.1?dev"}}', {"preact": "10.1"}),
        ("package.json", '{"engines": ["node"], "workspaces": {"catalog": {"a": "^2"}}}', {"a": "^2"}),
        ("pnpm-workspace.yaml", "catalog:\n  a: ^2\ncatalogs:\n  old:\n    a: ^1\n", {"a": "^2 || ^1"}),
        ("composer.json", '{"require": {"a/b": "~1.2", "a/c": "~1.2.3"}}', {"a/b": "^1.2", "a/c": "~1.2.3"}),
        ("pyproject.toml", '[tool.pdm.dev-dependencies]\ntest = ["a>=1"]', {"a": ">=1"}),
        ("hatch.toml", '[envs.test]\nextra-dependencies = ["a>=1"]', {"a": ">=1"}),
        ("pyproject.toml", '[tool.poetry.dependencies]\na = [{version = "^1"}, {version = "^2"}]', {"a": "^1 || ^2"}),
        ("pyproject.toml", 'project.dependencies = ["a>=1"]\ntool.poetry.dependencies.a.source = "x"', {"a": ">=1"}),
        ("requirements/base.txt", 'a==1; os_name=="nt"\na==2 --hash=sha256:0\n', {"a": "==1 || ==2"}),
        ("dev-requirements.txt", "2captcha [x] >=1\n-r base.txt\n", {"2captcha": ">=1"}),
        ("Pipfile", '[docs]\nsphinx = ">=8"\n[[source]]\nname = "x"', {"sphinx": ">=8"}),
        ("Cargo.toml", '[dependencies]\nb = { package = "a", version = "1" }', {"a": "^1", "b": "^1"}),
        ("go.mod", GO_MOD, {"go.opencensus.io": "^0.24.0", "gopkg.in/yaml": "^3.0.1", "a.io/b": "^2.1.0"}),
        ("deps.gradle", "implementation group: 'a', name: 'b', version: '1.2'", {"b": "1.2"}),
        (
            "test.versions.toml",
            GRADLE_CATALOG,
            {"ok": "5.1", "http": "", "okhttp": "5.1", "json": "", "gson": "2.11", "spring-boot": "4.0.1"},
        ),
        ("Gemfile", 'group :a do\n\tgem "a", "< 3", ">= 2", require: "b"\nend', {"a": "< 3, >= 2"}),
        ("a.vbproj", MSBUILD, {"A": "1.0", "B": "2.0", "C": "3.0"}),
        ("pubspec.yaml", "dependencies:\n  a: ^1.0.0\ndependency_overrides:\n  a: 2.0.0", {"a": "^1.0.0 || 2.0.0"}),
    ],
)
def test_dependencies(path, text, expected):
    assert parse_manifest(path, text.encode()).dependencies == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("Cargo.toml", 'package.rust-version.workspace = true\nworkspace.package.rust-version = "1.85"', ">=1.85"),
        ("Cargo.toml", 'package.rust-version = "1.70"\nworkspace.package.rust-version = "1.85"', ">=1.70 || >=1.85"),
        ("go.work", "go 1.25 // a\nuse ./a\n", ">=1.25"),
        ("Pipfile", '[requires]\npython_version = "3.13"', "3.13"),
        (".python-version", "# a\ncpython@3.13\n", "3.13"),
        ("global.json", '{"sdk": {"version": "9.0.100"} // a\n}', "9.0"),
        ("global.json", '{"sdk": {"version": "9.0.100", "rollForward": "latestMajor"}}', ">=9.0"),
        (
            "a.csproj",
            "<P><TargetFramework>netcoreapp3.1</TargetFramework><TargetFramework>net9.0</TargetFramework></P>",
            "3.1 || 9.0",
        ),
        (
            "pom.xml",
            "<project><plugin><artifactId>maven-compiler-plugin</artifactId>"
            "<configuration><release>21</release></configuration></plugin></project>",
            "21",
        ),
    ],
)
def test_runtime(path, text, expected):
    assert list(parse_manifest(path, text.encode()).runtimes.values()) == [expected]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("Makefile", "ifdef A\n  a: b\nendif\ntest\\:unit:\n\techo c: d\ne f&: g\nH ::= i\n", "a test:unit e f"),
        ("justfile", "url := 'http://a'\nset shell := ['a:b']\nb c='d:=e' \\\n  f:\n  g\nmod h\n", "b h"),
        ("taskfile.dist.yaml", "includes:\n  db: ./db\ntasks:\n  a: b\n", "a db:*"),
        ("Rakefile", 'task "db:load-all"\n\tmultitask b: :c\nRSpec::Core::RakeTask.new\n', "load-all b spec"),
        ("build.gradle.kts", 'val a by tasks.registering\ntasks { register<B<C>>("d-e") }\ntask("f")', "a d-e f"),
        ("composer.json", '{"scripts": {"a": "x"}, "scripts-aliases": {"a": ["b"]}}', "a b"),
        ("pyproject.toml", '[project.gui-scripts]\na = "x"\n[tool.poe.groups.g.tasks]\nb = "x"', "a b"),
        ("poe_tasks.toml", '[tasks]\na = "x"', "a"),
    ],
)
def test_tasks(path, text, expected):
    assert parse_manifest(path, text.encode()).tasks == expected.split()


@pytest.mark.parametrize(
    ("requirement", "allowed", "refused"),
    [
        ("1.2 - 2.3", "2.3.9", "2.4"),
        ("<3,>=2", "2.5", "1"),
        ("!=2.1, >=2", "4", "1"),
        (">=1,<=2", "2.0", "3"),
        (">=3.5.0 <4.0.0", "3", "4"),
        (">=3.5 <4.2", "4", "4.2"),
    ],
)
def test_requirement(requirement, allowed, refused):
    assert allows_version(requirement, parse_version(allowed))
    assert not allows_version(requirement, parse_version(refused))


@pytest.mark.parametrize(
    ("command", "path", "before", "after", "expected_count"),
    [
        ("bun test", "package.json", {"scripts": {"test": "x"}}, {}, 0),
        ("bun run test", "package.json", {"scripts": {"test": "x"}}, {}, 1),
        ("pnpm audit", "package.json", {"scripts": {"audit": "x"}}, {}, 0),
        ("pnpm -w run lint", "package.json", {}, {"name": "a"}, 1),
        ("pnpm run -w lint src", "package.json", {}, {"scripts": {"lint": "x"}}, 0),
        ("npm run env", "package.json", {}, {"name": "a"}, 0),
        ("npm start", "package.json", {"scripts": {"start": "x"}}, {}, 0),
        ("deno task --cwd src tidy", "deno.jsonc", '{"tasks": {"tidy": "x"}}', "{} // a", 1),
        ("./gradlew clean", "build.gradle", "task clean(type: Delete) {}", "", 0),
        ("rails db:seed", "lib/demo.rake", "namespace :demo do\n  task :seed\nend", "", 0),
        ("rails demo:seed", "lib/demo.rake", "namespace :demo do\n  task :seed\nend", "", 1),
        ("cargo run --bin tool", "Cargo.toml", '[[bin]]\nname = "tool"', "", 0),
        ("cargo xtask", ".cargo/config.toml", '[alias]\nxtask = "run"', "", 1),
        ("hatch run qa:tidy", "pyproject.toml", '[tool.hatch.envs.qa.scripts]\ntidy = "x"', "", 1),
        ("make -j 4 tidy", "Makefile", "tidy:\n", "", 1),
        ("make test-api", "Makefile", "test-api:\n", "test-%:\n", 0),
        ("make tidy", "Makefile", "tidy:\n", "%:\n\t@:\n", 1),
        ("make tidy", "Makefile", "tidy:\n", "include Makefile.common\n", 0),
        ("make tidy --file=other", "Makefile", "a:\n", "b:\n", 0),
        ("task db:up", "Taskfile.yml", "tasks:\n  db:up: x\n", "includes:\n  db: ./db\n", 0),
    ],
)
def test_command_after_a_manifest_changes(repo, command, path, before, after, expected_count):
    sources = {"server.js": "", "src/bin/tool.rs": ""}
    commit_change(repo, f"Run `{command}`.", {path: before, **sources}, {path: after})
    assert len(get_messages(repo)) == expected_count


def test_catalog_holds_the_version_of_a_workspace(repo):
    files = {
        "pnpm-workspace.yaml": "catalog:\n  react: ^19.0.0\n",
        "web/package.json": {"dependencies": {"react": "catalog:"}},
        "legacy/package.json": {"dependencies": {"react": "^17.0.0"}},
    }
    [message] = get_messages(repo.commit_files({"CLAUDE.md": "## Stack\n\n- React 19\n- React 18\n", **files}))
    assert message == "This says React 18, but pnpm-workspace.yaml has ^19.0.0."


@pytest.mark.parametrize(("source_path", "expected_count"), [("main.ts", 0), ("main.js", 1)])
def test_typescript_is_in_use_without_its_package(repo, source_path, expected_count):
    before = {"package.json": {"devDependencies": {"typescript": "^5.0.0"}}}
    commit_change(repo, "## Stack\n\n- TypeScript", before, {"package.json": {}, source_path: ""})
    assert len(get_messages(repo)) == expected_count


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("package.json", '{"name": "a",\n}', "trailing comma"),
        ("package.json", '{"scripts": 1}', "unexpected type"),
        ("pubspec.yaml", "dependencies:\n\ta: b\n", "line 2"),
        ("Cargo.toml", "```toml\n", "line 1"),
        (
            "pubspec.yaml",
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases expanded",
        ),
        ("pom.xml", "", "no element found"),
        ("requirements.txt", "httpx\n".encode("utf-16"), "it is not UTF-8"),
    ],
)
def test_unreadable_manifest_is_named_with_its_cause(repo, path, content, cause):
    output = repo.write_files({"CLAUDE.md": "Be brief.\n", path: content}).run_memlint("check").out
    assert cause in output.partition(f"{path} does not parse (")[2]


def test_masking_keeps_strings_and_positions():
    generator = random.Random(1)
    for _ in range(200):
        value = ["".join(generator.choices(['"', "\\", "//", "/*", "*/", ",]"], k=4)) for _ in range(3)]
        fillers = ("", ' /* "a,\n] */ ', '// "\r\n')
        text = "[" + "".join(f"{json.dumps(item)},{generator.choice(fillers)}" for item in value) + "]"
        masked = mask_jsonc(text)
        assert (json.loads(masked), len(masked), masked.count("\n")) == (value, len(text), text.count("\n"))
