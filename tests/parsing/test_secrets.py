"""What is a secret, what is not, and that its value goes nowhere."""

import hashlib

import pytest

from tests.support.repos import build_token

KEY = build_token("", 32)
HEX = hashlib.sha256(b"tea").hexdigest()
PASSWORD = build_token("", 10) + "7!"
HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
PREFIXES = ["sk-ant-", "sk-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "xoxb-", "sk_live_", "hf_", "ntn_", "gsk_"]


def get_secrets(document):
    return [fault.line for rule, fault in document.violations if rule == "secret"]


SECRETS = {
    **{prefix: f"Use {build_token(prefix, 48)} here." for prefix in PREFIXES},
    "aws": build_token("AKIA", 16).upper(),
    "google": build_token("AIza", 35),
    "telegram": "8123456780:" + build_token("AA", 33),
    "jwt": ".".join([build_token("eyJ", 20), build_token("eyJ", 30), KEY]),
    "bearer": f"Authorization: Bearer {KEY}",
    "label": f"API key: {KEY}",
    "bold": f"- **App Secret:** `{KEY}`",
    "json": f'"token": "{HEX}",',
    "environment": f"export MILL_API_KEY={KEY}",
    "table": f"| Token | {KEY} |",
    "issued": f"The cook's key minted: `{HEX}`",
    "no colon": f"Sign in with the token `{KEY}`.",
    "brackets": f"It pushes an enrolment token (`{HEX}`).",
    "chinese": f"密钥：{KEY}",
    "password": f"Password: {PASSWORD}",
    "korean": f"비밀번호: {PASSWORD}",
    "url": f"postgres://mill:{KEY}@db.mill.net/main",
    "private key": f"{HEADER}\n{build_token('', 64)}\n",
}
NON_SECRETS = {
    "a component": "| No background token | `DayTripMobileBookingBar` uses red |",
    "placeholder": "API key: your-api-key-goes-here-123",
    "crosses": "ghp_" + "x" * 36,
    "variable": "token: ${MILL_TOKEN_2026_A1}",
    "address": f"token: 0x{HEX[:40]}",
    "header alone": f"Keys start with {HEADER}.",
    "localhost": f"postgres://mill:{PASSWORD}@localhost/main",
    "commit": f"Fixed in {HEX[:40]}, key: {HEX[:40]}",
    "public": f"Public key: {KEY}",
    "resource name": f"Auth secret: `arn:aws:secretsmanager:eu-west-1:111122223333:secret:{KEY}`",
    "client id": f"client_secret: 908172635445-{KEY.lower()}",
    "cut short": f"MILL_API_KEY={KEY[:20]}...",
    "cut short password": f"| `ADMIN_PASSWORD` | `{PASSWORD}...` |",
    "advisory": "| Default password | CVE-2026-48151 |",
    "identifier": "Read the token `refreshTokenV2Handler` and the key `user_2026_settings_v2`.",
}


@pytest.mark.parametrize("name", SECRETS)
def test_secret_is_reported(parse_text, name):
    assert get_secrets(parse_text(SECRETS[name])) == [1]


@pytest.mark.parametrize("name", NON_SECRETS)
def test_non_secret_is_not_reported(parse_text, name):
    assert get_secrets(parse_text(NON_SECRETS[name])) == []


@pytest.mark.parametrize("role", ["orders", "hot", "note", "journal", "decision", "archive", "template", "raw"])
def test_secret_is_reported_in_every_role_and_in_code(parse_text, role):
    assert get_secrets(parse_text(f"```sh\n{build_token()}\n```\n", role)) == [2]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_hides_no_secret(plain_directory, encoding):
    plain_directory.write_files({"memory/a.md": f"Café\n{build_token()}\n".encode(encoding)})
    assert plain_directory.get_locations() == ["unreadable memory/a.md:1", "secret memory/a.md:2"]
    assert build_token() not in plain_directory.run_memlint("check").out


@pytest.mark.parametrize(
    "command",
    [
        *(f"check --verbose --format {name}" for name in ["text", "json"]),
        *("check --staged", "check --diff", "status --files", "graph --format json", "graph --format graphml"),
    ],
)
def test_value_is_absent_from_output_and_cache(repo, command):
    value = build_token()
    repo.stage_files(
        {
            "open-loops.md": f"- [ ] Rotate {value} [[gone]], due 2026-01-01\n",
            ".claude/memory/MEMORY.md": f"# {value}\n",
            ".claude/memory/a.md": f"---\nname: {value}\ndescription: {value} #12\n---\n[t]({value}.md)\n",
        }
    )
    before = set(repo.path.rglob("*"))
    run = repo.run_memlint(*command.split())
    assert run.code in (0, 1)
    assert run.out
    assert value[4:16] not in run.out + run.err
    written = [path for path in set(repo.path.rglob("*")) - before if path.is_file()]
    assert not any(value[4:16].encode() in path.read_bytes() for path in written)


def test_help_recommends_rotation(plain_directory):
    assert "Rotate" in plain_directory.write_files({"CLAUDE.md": build_token()}).get_findings()[0]["help"]
