"""Passwords are found by their context, in every text file of a memory directory."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlint.parsing.secrets import find_secrets, mask_secrets, redact_secrets
from tests.support.repos import build_token

PASSWORDS = ["Wd4" + "hx8Tn2pq", "Marmalade" + "2031!", "$Qv7" + "zz#k9Lm", "Grüße" + "7Xa9(b)k"]
TEMPLATES = [
    "my password is {}",
    "The password for the NAS is {}.",
    "The wifi password is now `{}`, ask Bo",
    "I changed the password to {} yesterday",
    "Log in with password {} and wait",
    "{} is my password",
    "- **Password:** `{}`",
    "- SSH key passphrase: {}",
    "Password (router) - {}",
    "user: ada, pass: {}",
    "pw: {}",
    "my password's {}",
    "smtpPwd={}",
    "Password:\n\n  {}\n",
    "echo '{}' | sudo -S reboot",
    "login: admin / {}",
    "DB_PASS={}",
    "export MYSQL_PWD='{}'",
    "PGPASSWORD={} psql -h db",
    "Server=db;Password={};Database=main",
    '{{"password":"{}","user":"ada"}}',
    '{{"text": "{{\\"password\\": \\"{}\\"}}"}}',
    "<password>{}</password>",
    "密码是{}。",
    "curl -u ada:{} https://intranet.invalid",
    "curl -sS --user 'ada:{}' https://intranet.invalid",
    "curl https://intranet.invalid \\\n  -u ada:{}",
    "mysql -u root -p{} main",
    "mysqldump --password={} main",
    "Connect with `sshpass -p '{}' ssh admin@nas`.",
    "redis-cli -h cache -a {} ping",
    "docker login -u ada -p {} registry.invalid",
    "CREATE USER ada IDENTIFIED BY '{}';",
    "| Host | Password | Note |\n|---|---|---|\n| nas | none | rack2024b |\n| db | `{}` | old |",
    "Host | User | Pass\r\n--- | --- | ---\r\nnas | ada | {}\r\n",
    "host,user,password\nnas,ada,{}\n",
    "Accounts\n\nhost;password\ndb;none\n \nnas;{}\n",
]
NON_SECRETS = [
    *("$DB_PASSWORD", "${DB_PASS}", "$(pass show db2)", "<password>", "{{db_pw_2}}", "%DB_PASS%", "YOUR_PASSWORD"),
    *(
        "changeme123",
        "secret123",
        "********",
        "xxxxxxxx",
        "[redacted]",
        "...",
        "secret",
        "postgres",
        "op://vault2/db/item",
    ),
]
PROSE = [
    "The password is stored in 1Password.",
    "The password is base64-encoded, and the old password was SHA256-hashed.",
    "The password is 12-characters long.",
    "Password reset shipped in v2.3.1-rc1; password: required!",
    "password: z.string().min(8)",
    "password = request.form2.value",
    "Second pass: gpt-4o-mini, FIRST_PASS=complete",
    "curl -u grinder:grinderbot http://localhost:8080/status",
    "PASS: parser_v2_roundtrip",
    "PWD=/home/ada/project2",
    "git://[<user>[:<password>]@]<hostname>[:<port>]",
    "| Suite | Pass |\n|---|---|\n| unit | 120of128 |",
    "mysql -u root -p inventory2024",
    "docker run -p 3306:3306 mysql",
    "sshpass -p discloses it to other processes",
    "Basic authentication and basic configuration",
    "login: src/Auth2Page.tsx",
    "密码：至少8位字符并包含数字",
]


def encode_basic_header(credentials):
    return "Authorization: Basic " + base64.b64encode(credentials.encode()).decode()


@pytest.mark.parametrize("template", TEMPLATES)
def test_redact_replaces_exactly_the_password(template):
    for password in PASSWORDS:
        redacted_text, secrets = redact_secrets(template.format(password))
        assert (redacted_text, len(secrets)) == (template.format("[redacted]"), 1)


@pytest.mark.parametrize("template", TEMPLATES)
def test_placeholders_are_not_reported(template):
    assert [value for value in NON_SECRETS if find_secrets(template.format(value))] == []


@pytest.mark.parametrize("template", TEMPLATES)
def test_sample_passwords_are_not_reported(template):
    samples = ["doctor123", "SecurePass123!", "Str0ngP@ss!", "newPass456", "User@1234", "my_secure_pass1"]
    assert [value for value in samples if find_secrets(template.format(value))] == []


@pytest.mark.parametrize(
    ("template", "is_sample"),
    [
        ("## Test accounts\n\nFor staff.\n\n| User | Password |\n|---|---|\n| alice | {} |", True),
        ('{{\n  "email": "alice@example.com",\n  "password": "{}"\n}}', True),
        ("Seeded user: alice, password: {}", True),
        ("## Test accounts\n## Production\npassword: {}", False),
        ("user: alice@test.acme.io, password: {}", False),
    ],
)
def test_guessable_password_is_a_sample_only_beside_a_test_account(template, is_sample):
    assert len(find_secrets(template.format("alice" + "123"))) == (not is_sample)
    for password in (*PASSWORDS, "doctor" + "8351"):
        assert redact_secrets(template.format(password))[0] == template.format("[redacted]")


@pytest.mark.parametrize("text", PROSE)
def test_prose_and_code_are_not_reported(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    ("template", "password"),
    [
        ("DB_PASS={}", "tangerinewalrus"),
        ("sshpass -p '{}' ssh nas", "tangerine walrus"),
        ('The passphrase is "{}".', "tangerine walrus kettle moss"),
    ],
)
def test_plain_words_are_redacted_in_unambiguous_contexts(template, password):
    assert redact_secrets(template.format(password))[0] == template.format("[redacted]")


@pytest.mark.parametrize("template", ["pass: {}", "PASS={}", "smtpPass: '{}'", "postgres://ada:{}@db/main"])
def test_ambiguous_context_needs_complex_value(template):
    assert redact_secrets(template.format(PASSWORDS[0]))[0] == template.format("[redacted]")
    assert find_secrets(template.format("stage2build")) == []


def test_basic_header_is_judged_by_its_decoded_password():
    assert redact_secrets(encode_basic_header(f"ada:{PASSWORDS[0]}"))[0] == "Authorization: Basic [redacted]"
    for credentials in ("user:password", "Aladdin:open sesame", "admin:admin"):
        assert find_secrets(encode_basic_header(credentials)) == []


@given(st.lists(st.sampled_from([*TEMPLATES, *PASSWORDS, *PROSE, " ", "\n", "|", "'", "\\"]), max_size=8))
def test_mask_preserves_positions(fragments):
    text = "".join(fragments).replace("{}", PASSWORDS[0]).replace("\r", "")
    masked_text = mask_secrets(text)
    assert all(after in (before, "•") for before, after in zip(text, masked_text, strict=True))


@pytest.mark.parametrize("name", ["state.json", "events.jsonl", "notes.txt", "tools/sync.sh", ".env", "export"])
def test_gate_refuses_secret_in_any_text_file_of_memory_directory(repo, name):
    repo.commit_files({"memory/a.md": "# A\n"}).stage_files(
        {f"memory/{name}": f'{{"text": "Use\\n{build_token()}"}}\n'}
    )
    result = repo.run_memlint("check", "--staged")
    assert (result.code, f"memory/{name}" in result.out, build_token() in result.out) == (1, True, False)
    assert repo.run_memlint("check", f"memory/{name}").code == 1
    assert repo.commit_files().stage_files({"memory/a.md": "# B\n"}).run_memlint("check", "--staged").code == 0


def test_secret_scan_skips_code_excluded_and_binary_files(repo):
    paths = ["src/app.py", "settings.json", "memory/fixture.txt", "memory/photo.png", "memory/log.txt"]
    repo.write_files({"memory/a.md": "# A\n", "CLAUDE.md": "# Orders\n", "package.json": "{}\n"})
    repo.write_files({"memlint.toml": 'exclude = ["memory/fixture.txt"]\n', **dict.fromkeys(paths, build_token())})
    assert repo.get_locations() == ["secret memory/log.txt:1"]


@pytest.mark.parametrize(("label", "is_secret"), [("GPG signing key", False), ("JWT signing key", True)])
def test_id_of_a_gpg_key_is_public(label, is_secret):
    text = f"The {label} `{'7C4E19B2' + 'D05A83F6'}` signs it."
    assert (mask_secrets(text) != text) == is_secret
