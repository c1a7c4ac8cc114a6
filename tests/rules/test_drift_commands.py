"""Commands that fail for a reason other than a removed task, and outdated denials of tests."""

import pytest

from tests.rules.test_drift import FUNCTION, commit_change, get_messages

COMPOSE = {"compose.yaml": "services:\n  api:\n    build: .\n  db: &db\n    image: postgres\n"}
PACKAGE = {"package.json": '{"scripts": {"dev": "vite"}}'}
POM = "<project>%s<profiles><profile><id>prod</id></profile></profiles></project>"
TEST_FILE = {"tests/test_cart.py": "def test_total():\n    assert True\n"}


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("pnpm lint", PACKAGE, "lint is not in package.json"),
        ("yarn db:seed", PACKAGE, "db:seed is not in package.json"),
        ("pnpm start", PACKAGE, "start is not in package.json"),
        ("pnpm start", PACKAGE | {"server.js": "\n"}, None),
        ("pnpm dev", PACKAGE, None),
        ("pnpm eslint", PACKAGE, None),
        ("bun test", PACKAGE, None),
        ("mvn verify -Pe2e", {"pom.xml": POM % ""}, "e2e is not in pom.xml"),
        ("mvn verify -Pprod", {"pom.xml": POM % ""}, None),
        ("mvn verify -Pe2e", {"pom.xml": POM % "<parent><artifactId>acme</artifactId></parent>"}, None),
        ("docker compose logs -f web", COMPOSE, "no Compose file has the service web"),
        ("docker compose exec db psql", COMPOSE, None),
        ("docker compose logs service-name", COMPOSE, None),
        ("docker compose up web", {"compose.yaml": "include:\n  - web.yaml\n" + COMPOSE["compose.yaml"]}, None),
        ("bundle exec rubocop", {"Gemfile.lock": "GEM\n"}, "rubocop is not in Gemfile.lock"),
        ("bundle exec rspec", {"Gemfile.lock": "    rspec-core (3.13.0)\n"}, None),
        ("./gradlew detekt", {"build.gradle": "plugins {}\n"}, "no build file applies its plugin"),
        ("./gradlew ktlintCheck", {"build.gradle": 'id "org.jlleitschuh.gradle.ktlint"\n'}, None),
    ],
)
def test_command_is_checked_without_history(repo, command, files, expected):
    repo.commit_files({"CLAUDE.md": f"Run `{command}`.\n", **files})
    assert get_messages(repo) == ([f"{command} fails: {expected}."] if expected else [])


@pytest.mark.parametrize(
    ("command", "old_path", "new_path", "expected"),
    [
        ("npm install", "package-lock.json", "pnpm-lock.yaml", "pnpm-lock.yaml replaced package-lock.json"),
        ("poetry install", "poetry.lock", "uv.lock", "uv.lock replaced poetry.lock"),
        ("npm install -g pnpm", "package-lock.json", "pnpm-lock.yaml", None),
        ("npm install", "package-lock.json", "docs/yarn.lock", None),
        ("docker compose up", "docker-compose.yml", "deploy.yml", "docker-compose.yml has moved to deploy.yml"),
        ("docker compose up", "docker-compose.yml", "compose.yaml", None),
        ("uv run uvicorn shop.api:app", "shop/api.py", "shop/web.py", "shop/api.py has moved to shop/web.py"),
        ("python -m shop.api", "shop/api.py", "shop/api/__main__.py", None),
    ],
)
def test_command_whose_file_was_replaced(repo, command, old_path, new_path, expected):
    commit_change(repo, f"Run `{command}`.", {old_path: FUNCTION}, {old_path: None, new_path: FUNCTION})
    assert [expected in message for message in get_messages(repo)] == ([True] if expected else [])


def test_renamed_branch_outdates_a_cached_result(repo):
    repo.commit_files({"CLAUDE.md": "Run `git push origin master`.\n"})
    repo.run_git("branch", "-M", "master")
    assert get_messages(repo) == []
    repo.run_git("branch", "-M", "main")
    assert get_messages(repo) == ["git push origin master fails: there is no branch master, only main."]


@pytest.mark.parametrize(
    ("text", "added_path", "expected_count"),
    [
        ("There are no tests.", "tests/test_cart.py", 1),
        ("- **Tests:** No test framework is configured yet", "cart.test.ts", 1),
        ("No CI yet.", ".github/workflows/ci.yml", 1),
        ("No CI yet.", "tests/test_cart.py", 0),
        ("There are no tests for the importer.", "tests/test_cart.py", 0),
        ("No tests may be skipped.", "tests/test_cart.py", 0),
        ("- 2026-11-01: No tests yet.", "tests/test_cart.py", 0),
        ("There are no tests.", "app/ExampleUnitTest.kt", 0),
    ],
)
def test_denial_that_is_older_than_the_first_file(repo, text, added_path, expected_count):
    commit_change(repo, text, {}, {added_path: FUNCTION})
    messages = get_messages(repo)
    assert len(messages) == expected_count
    assert all(f"but {added_path} was added (commit " in message for message in messages)


def test_denial_that_is_newer_than_the_first_test_is_about_a_part(repo):
    repo.commit_files(TEST_FILE)
    repo.commit_files({"CLAUDE.md": "## Importer\n\nNo tests yet.\n"})
    assert get_messages(repo) == []


@pytest.mark.parametrize(("task", "expected_count"), [("deploy", 1), ("install", 0), ("ci-flow", 0)])
def test_cargo_make_task(repo, task, expected_count):
    before, after = ({"Makefile.toml": f"[tasks.{name}]\ncommand = 'cp'\n"} for name in ("deploy", "install"))
    assert len(get_messages(commit_change(repo, f"Run `cargo make {task}`.", before, after))) == expected_count
