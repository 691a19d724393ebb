import pytest

from critic_tui.model.masking import Masker
from tests.support.server import KEY, Say, reviews
from tests.support.shop import PRICES, TOTAL

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q8Zr4TfW1xNb7KmD2vHs9LcY5gPa3UjE6oRi"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEow{0}\nAbCd{0}\n-----END RSA PRIVATE KEY-----\n"


@pytest.mark.parametrize(
    ("path", "template", "secret"),
    [
        ("a.py", 'client = Client("{}")', "sk-ant-" + "api03-" + RANDOM),
        ("a.py", 'AWS = "{}"', "AKIA" + "IOSFODNN7EXAMPLQ"),
        ("a.py", "x = '{}'", "ghp_" + RANDOM),
        ("a.py", 'DB_PASSWORD = "{}"', "correct-horse"),
        ("a.py", 'password: str = "{}"', "hunter2"),
        ("a.py", 'SECRET_KEY = (\n    "{}"\n)', "django-insecure-x!7#k@2"),
        ("a.py", 'conf = {{"api_key": "{}"}}', "0123456789abcdef"),
        ("a.py", 'os.environ.get("API_TOKEN", "{}")', "a1b2c3d4e5f6a7b8"),
        ("a.py", 'URL = "postgres://app:{}@db/main"', "s3cr3tpw"),
        ("a.py", 'headers = {{"Authorization": "Bearer {}"}}', "abc123def456ghi789"),
        ("a.py", 'BLOB = "{}"', RANDOM),
        ("a.py", 'KEY = """' + PEM.format("{0}") + '"""', RANDOM),
        ("a.py", 'SECRET_KEY = "{}"', "$x%s!7k@2-mq(z"),
        ("a.py", 'os.environ.get("DB_PASSWORD", "{}")', "Summer2024!"),
        ("a.py", 'os.getenv("DB_PASSWORD") or "{}"', "Summer2024!"),
        ("a.py", 'DB_PASSWORD_PROD = "{}"', "correct-horse"),
        ("a.py", 'DSN = "https://{}@errors.example.invalid/1"', "0a1b2c3d" * 4),
        ("a.py", 'def connect(password: str="{}"): ...', "Hunter2xyz"),
        ("a.py", 'db_password: SecretStr = SecretStr("{}")', "Hunter2xyz"),
        ("a.py", 'password: str = Field(default="{}")', "Hunter2xyz"),
        ("a.py", 'pwd = "{}"', "Hunter2xyz"),
        ("a.py", 'PASSWORD = """{}"""', "Hunter2xyz"),
        ("a.py", 'smtp_password = f"{}"', "Hunter2xyz"),
        ("a.py", 'API_KEYS = ["first-of-them", "{}"]', "Hunter2xyz"),
        ("a.py", 'add_argument("--password", type=str, default="{}")', "Hunter2xyz"),
        ("a.py", 'passphrase = "{}"', "correct horse battery staple"),
        ("a.py", 'ODBC = "Server=db;Uid=sa;Pwd={};"', "Hunter2xyz"),
        ("a.py", 'URL = "https://example.invalid/v1?api_key={}&x=1"', "Hunter2a9f3k2m17"),
        ("a.py", 'H = {{"Authorization": "Token {}"}}', "Hunter2a9f3k2m1zz88"),
        ("a.py", 'DB = "postgres://app:p@{}@db/x"', "Hunter2xyz"),
        ("app.yml", "db:\n  secret: |\n    first-line\n    {}\n  port: 1\n", "Hunter2xyz"),
        ("app.yml", "api_key: >-\n  {}\n", "Hunter2xyz"),
        ("app.yml", "admin_password: {}\n", "Leak36(xy)zzy"),
        ("a.go", 'var password string = "{}"', "correct-horse"),
        ("a.rs", 'const PASSWORD: &str = "{}";', "correct-horse"),
        ("pom.xml", "<password>{}</password>", "correct-horse"),
        ("pod.yml", "- name: DB_PASSWORD\n  value: {}\n", "correct-horse"),
        ("Dockerfile", "ENV DB_PASSWORD {}\n", "correct-horse"),
        ("app.yml", "db:\n  password: {}\n", "correcthorse"),
        ("run.sh", "export STRIPE_SECRET={}\n", "plainletters"),
    ],
)
def test_secret_values_are_masked(path, template, secret):
    masker, text = Masker(), template.format(secret)
    masker.learn(text, path)
    assert secret not in masker.mask(text)
    assert masker.mask(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "code",
    [
        "password = get_password(user)",
        "login(password=password1)",
        'PASSWORD_FIELD = "password"',
        "password: SecretStr",
        'password_reset_url = "accounts/forgot"',
        'token = "identifier"',
        'pwd = "/home/someone"',
        'password = form.get("new_one")',
        'errors = {"password": "must not be empty"}',
        'errors = {"password": ["This field is required."]}',
        'url = f"/login?password={form.password}&next=1"',
        'sorted(rows, key="created_at")',
        'secret = os.environ["APP_SECRET"]',
        'fields = ["password", "username"]',
        'url = f"https://{user}:{password}@host"',
        'digest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"',
        'ALPHABET = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"',
        "if not ready:\n    pass\nvalue = compute_all(1)",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert Masker().mask(code) == code


def test_masked_code_still_agrees_with_itself():
    code = (
        'password = "opensesame"\nassert check("opensesame") and not check("other")\nopensesame()'
    )
    assert Masker().mask(code) == code.replace('"opensesame"', '"MASKED_1"')


def test_a_secret_in_the_environment_changes_no_other_stand_in(monkeypatch):
    code = 'password = "opensesame"'
    without = Masker().mask(code)
    monkeypatch.setenv("DEPLOY_TOKEN", "letmein-please")
    assert Masker().mask(code) == without
    assert Masker().mask("sent letmein-please") == "sent MASKED_DEPLOY_TOKEN"


def test_no_route_carries_a_secret_out(broken, server, critic, tmp_path):
    secrets = {name: f"{name}-{RANDOM[:12]}" for name in ("env", "moved", "stray", "ignored")}
    secrets |= {"outside": "outside-value", "pem": RANDOM[::-1], "inline": "inline-9f8e7d6c"}
    (tmp_path / "outside").write_text(secrets["outside"])
    (broken.path / "link.py").symlink_to(tmp_path / "outside")
    broken.git("stash", "-q")
    broken.commit(
        {".env.test": "A=old\n", "prod.env": f"B={secrets['moved']}\n", ".gitignore": ".env\n"}
    )
    broken.git("stash", "pop")
    broken.git("mv", "prod.env", "plain.txt")
    broken.write({"deploy.txt": PEM.format(secrets["pem"])})
    broken.git("add", "deploy.txt")
    broken.write({".env.test": f"A={secrets['env']}\n", "notes.txt": secrets["stray"]})
    broken.write({".env": f"DB_PASS={secrets['ignored']}\n"})
    broken.replace(PRICES, "RATE = 10", f'RATE = 10\nAPI_KEY = "{secrets["inline"]}"')
    paths = [".env.test", ".env", "plain.txt", "notes.txt", "link.py", "deploy.txt", "../outside"]
    reads = [("read", {"path": path}) for path in [*paths, str(tmp_path / "outside")]]
    rest = [("read", {"path": "prod.env", "before": True}), ("grep", {"pattern": "."})]
    rest.append(("grep", {"pattern": "API_KEY"}))
    turns = [Say(calls=reads), Say(calls=rest), reviews()]
    server.script = lambda call: turns[call.turn] if call.kind == "review" else None

    ran = critic.check("--check", "cut -d= -f2 .env; env", "--test", TOTAL)

    assert ran.verdict == "pass"
    assert [result["is_error"] for result in server.of("review")[1].results] == [True] * 8
    assert 'API_KEY = "MASKED_' in server.of("first")[0].text
    assert [name for name, value in secrets.items() if value in server.everything_sent] == []
    assert "notes.txt" not in server.of("review")[0].text
    assert KEY not in server.everything_sent + ran.out
    assert {".env.test", "plain.txt", "deploy.txt", "notes.txt"} <= {*ran.json["omitted"]}


def test_a_crash_prints_no_values(broken, critic, monkeypatch):
    def crash(*_):
        raise RuntimeError(f"with {KEY}")

    monkeypatch.delenv("CRITIC_TRACEBACK")
    monkeypatch.setattr("critic_tui.engine.analysis.prove", crash)
    ran = critic("check")
    assert (ran.code, ran.err.count("\n")) == (3, 1)
    assert "RuntimeError at engine/analysis.py" in ran.err
    assert KEY not in ran.err
