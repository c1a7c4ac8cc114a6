"""The patterns of secrets. A pattern runs only on a line that holds one of its lower-case keywords."""

from typing import NamedTuple


class Token(NamedTuple):
    name: str
    keywords: tuple[str, ...]
    pattern: str  # its group, if it has one, is the part to hide


TOKENS = (
    Token("an Anthropic key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    Token("an API key", ("sk-",), r"sk-(?:(?:proj|svcacct|admin|or-v1|api|cp|kimi)-[\w-]{20,}|[A-Za-z0-9]{30,})"),
    Token("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    Token("a GitHub token", ("github_pat_",), r"github_pat_\w{40,}"),
    Token("a GitLab token", ("glpat-",), r"glpat-[\w-]{20,}"),
    Token("an AWS access key", ("akia", "asia"), r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    Token("a Google key", ("aiza", "gocspx-", "ya29."), r"(?:AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{40,})"),
    Token("a Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{20,}"),
    Token("a Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    Token("a Discord webhook", ("api/webhooks/",), r"api/webhooks/\d{15,}/([\w-]{50,})"),
    Token("a Stripe key", ("k_live_", "whsec_"), r"(?:[sr]k_live_|whsec_)[A-Za-z0-9]{20,}"),
    Token("a Telegram bot token", (":aa",), r"(?:bot)?\d{8,10}:(AA[\w-]{30,})"),
    Token("a Hugging Face token", ("hf_",), r"hf_[A-Za-z0-9]{30,}"),
    Token("an npm token", ("npm_",), r"npm_[A-Za-z0-9]{36}"),
    Token("a PyPI token", ("pypi-age",), r"pypi-AgE[\w-]{50,}"),
    Token("a SendGrid key", ("sg.",), r"SG\.[\w-]{22}\.[\w-]{43}"),
    Token("a Notion token", ("ntn_", "secret_"), r"(?:ntn|secret)_[A-Za-z0-9]{40,}"),
    Token("a Tailscale key", ("tskey-",), r"tskey-[a-z]+-[\w-]{20,}"),
    Token(
        "an API key",
        ("gsk_", "xai-", "pplx-", "tvly-", "nvapi-", "r8_", "lin_api_", "dop_v1_", "shpat_", "sbp_", "sk_"),
        r"(?:gsk_|xai-|pplx-|tvly-(?:dev-)?|nvapi-|r8_|lin_api_|dop_v1_|shpat_|sbp_|sk_(?!test))[A-Za-z0-9]{30,}[\w-]*",
    ),
    Token("an age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    Token("a signed token (JWT)", ("eyj",), r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,}"),
    Token("a bearer token", ("bearer ",), r"[Bb]earer ([\w.~+/=-]{24,})"),
)

# A value after one of these labels is a secret if it looks random.
KEY_LABELS = ("key", "token", "secret", "密钥", "令牌", "토큰", "ключ", "токен", "schlüssel", "chave", "nøgle")
# A value after one of these labels is a secret unless it looks like a word.
PASSWORD_LABELS = (
    "password",
    "passwd",
    "passphrase",
    "passwort",
    "senha",
    "adgangskode",
    "пароль",
    "密码",
    "비밀번호",
    "passcode",
    "kennwort",
    "contraseña",
    "mot de passe",
    "wachtwoord",
    "パスワード",
)
# Abbreviated labels, and labels of a user name with its password.
PASSWORD_KEYWORDS = ("pass", "pw", "login", "log in", "credential", "creds")
# In an identifier, "_pass" after one of these words is a result or an iteration.
NON_PASSWORD_PREFIXES = (
    "first|second|third|last|next|final|single|multi|two|all|tests?|lint|build|render|review|must|should"
)
_ARGUMENTS = r"\b[^|;&`]{0,300}? "
_USER = r"""[ =]?["']?[^\s:"']{1,100}:"""
# The keywords of each command, and a pattern that ends where its password starts.
PASSWORD_COMMANDS = (
    (("curl",), rf"\bcurl{_ARGUMENTS}(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user){_USER}"),
    (("-u ", "--user"), rf"^\s*+(?:-u|--user){_USER}"),  # a continuation line
    (("--auth", "http -a", "https -a"), rf"(?:--auth|\bhttps? -a){_USER}"),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[a-z-]*{_ARGUMENTS}-p(?=\S)"),
    (("7z",), rf"\b7za?{_ARGUMENTS}-p(?=\S)"),
    (("sshpass",), r"\bsshpass (?:-v )?-p|\bSSHPASS="),
    (("redis-cli",), rf"\bredis-cli{_ARGUMENTS}-a "),
    (
        ("mongo", "login"),
        rf"\b(?:mongo(?:sh|dump|restore|export|import)?|(?:docker|podman|az|oc|registry) login){_ARGUMENTS}-p ",
    ),
    (("sqlcmd", "zip ", "mosquitto_"), rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub){_ARGUMENTS}-P "),
    (("sudo -s", "--password-stdin"), r"\becho (?:-n )?(?=\S{1,200} ?\|[^|]{0,200}(?:sudo -S|--password-stdin))"),
    (("ldap",), rf"\bldap[a-z]+{_ARGUMENTS}-w "),
    (("smbclient",), rf"""\bsmbclient{_ARGUMENTS}-U ?["']?[^\s%]{{1,100}}%"""),
    (("htpasswd",), r"\bhtpasswd -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} \S{1,200} \S{1,100} "),
    (("-pass",), r"(?<!\S)--(?:[a-z]{1,20}-)?pass(?:word|phrase)[ =]|-pass(?:in|out)? pass:"),
    (("identified by",), r"(?i)\bidentified by (?=['\"])"),
    (("password '",), r"\bPASSWORD (?=')"),
    (("machine ",), r"\bmachine \S{1,200} login \S{1,100} password "),
)
# A sample password is made of these words alone, then counting digits or a symbol: "SecurePass123!", "doctor123".
_SAMPLE_WORDS = (
    "p[a@4][s$5]{2}(?:w[o0]rd)?|pwd?|s[e3]cur[e3]|str[o0]ng|s[e3]cr[e3]t|valid|invalid|wrong|correct|new|old|current"
    "|my|some|very|super|initial|temp|mock|foo|bar|abc|john|jane|doe|user|guest|member|client|customer|owner|manager"
    "|staff|employee|editor|viewer|author|moderator|operator|seller|buyer|vendor|driver|doctor|nurse|patient|teacher"
    "|student|parent"
)
COUNTING_DIGITS = "123(?:4(?:56?)?)?|456|789"
_SAMPLE_PASSWORD = rf"(?:(?:{_SAMPLE_WORDS})[_@#!-]?){{1,4}}(?:{COUNTING_DIGITS}|1|2)?[!@#$]{{0,3}}"
# A heading or line with one of these is about accounts that exist only for development.
SAMPLE_ACCOUNT_CUE = (
    r"(?i)\b(?:test|sample|demo|example|seed(?:ed)?|fixture|mock|dummy)[ _-](?:account|user|credential|login|request)"
    r"|\b(?:request|api|usage) examples?\b|@(?:[\w-]+\.)*(?:example(?:\.(?:com|org|net))?|test(?:\.com)?)(?!\.?[\w-])"
)
# Values that describe a password, or that belong to a test account.
TECHNICAL_TERMS = (
    r"(?i:test|demo|admin\d|[bs]crypt|argon|sha-?\d|base64|pbkdf|^(?:aes|rsa|md|utf|oauth|wpa|rfc|iso)-?\d|^2fa"
    r"|^v?\d+\.\d|^\d+[+-]*(?:\d+-?)?(?:char|digit|bit|byte|day|word|letter|month|minute|hour)"
    r"|-(?:based|only|protected|encoded|encrypted|hashed|generated|compliant)$|^(?:min|max)\w*[=:-]|^p@ssw|^hunter2$"
    rf"|^s[e3]cr[e3]t\d*!?$|^{_SAMPLE_PASSWORD}$)"
    r"|^[A-Z]{1,5}-\d{1,5}$|^#\d+$|^[A-Za-z]:\\|^[a-z][\w.-]*(?:/[\w.-]+){2,}$|^[a-z]+/[a-z_-]+\d?$"
)
# Defaults of local services, and words that are placeholders for a password.
NON_SECRET_WORDS = (
    "postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|minio(?:admin)?|rabbitmq|elastic|keycloak|grafana|root|admin|guest"
    "|secret|pass|passphrase|pwd?|token|(?:api)?key|user(?:name)?|value|here|dev|development|local|localhost|default"
    "|required|optional|enabled|disabled|generated|undefined|something|whatever|anything|prompt|string|me"
)
BINARY_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".avif", ".bmp", ".tiff", ".ico", ".pdf", ".epub", ".docx"),
    *(".xlsx", ".pptx", ".mp3", ".m4a", ".wav", ".ogg", ".flac", ".mp4", ".mov", ".webm", ".zip", ".gz", ".zst", ".xz"),
    *(".tar", ".7z", ".db", ".sqlite", ".sqlite3", ".bin", ".npy", ".parquet", ".pyc", ".woff", ".woff2", ".ttf"),
)
# These may appear between a label and its value, and show that even a bare "key" is a credential.
ISSUED = "minted|issued|generated|rotated|regenerated"
# "key" and "token" after these words name something that is safe to show.
HARMLESS_LABELS = (
    "public|pub|publishable|anon|site|cache|primary|foreign|sort|partition|idempotency|host|gpg|pgp|citation|cite|bibtex"
    "|zotero|storage|object|s3|row|issue|project|page|next|continuation|doc|folder|file|node|space|sheet|design"
    "|table|record|image|dedupe?|content|lock|ssh|(?:gpg|pgp) signing"
)
PLACEHOLDERS = (
    "example|your|xxxx|placeholder|redacted|changeme|change.me|dummy|fake|sample|insert|replace|removed|hidden"
    "|abcdefg|1234567|0000000|aaaaaaa|password|passwd|mysecret|supersecret|not.a.real"
)
EXAMPLE_HOSTS = r"localhost|127\.|0\.0\.0\.0|\[::1\]|host\b|hostname|[\w.-]*example\b"
