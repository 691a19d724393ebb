"""What a path says about a file: source, test, or something that is never sent."""

import fnmatch
import posixpath
import re
from collections.abc import Collection


def _names(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns.split())), re.IGNORECASE)


_SOURCE = _names(
    "*.py *.pyi *.pyx *.pxd *.js *.jsx *.mjs *.cjs *.ts *.tsx *.vue *.svelte *.go *.rs *.java *.kt "
    "*.scala *.c *.h *.cc *.cpp *.hpp *.cs *.swift *.rb *.php *.ex *.exs *.dart *.lua *.zig *.hs"
)
_TEST = _names(
    "test_*.py *_test.py tests.py conftest.py *_test.go *.test.* *.spec.* *_spec.rb *_test.rb"
)
_TEST_FOLDERS = {"test", "tests", "testing", "spec", "__tests__"}
_UP_TO_TEST_FOLDER = re.compile(f"(.*/)?({'|'.join(_TEST_FOLDERS)})/")
_SECRET = _names(
    ".env .env.* .env-* .env_* *.env .envrc .flaskenv .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.jks "
    "*.keystore *.ppk *.kdbx *.gpg *.ovpn *.keytab id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc "
    "_netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg .s3cfg .boto "
    ".vault-token credentials credentials.* *[-_.]credentials.json secret.* secrets secrets.* "
    ".secrets .secrets.* *.secret *.secrets client_secret*.json service[-_]account*.json "
    "*.tfvars *.tfvars.json *.tfstate *.tfstate.* kubeconfig *.kubeconfig"
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker", "secrets", ".secrets"}
_LOCK = _names("*.lock *.lockb *-lock.json *-lock.yaml npm-shrinkwrap.json go.sum pylock*.toml")
_GENERATED = _names("*_pb2.py *_pb2.pyi *_pb2_grpc.py *.pb.go *.min.js *.min.css *.js.map *.pyc")
_INSTALLED_FOLDERS = {"node_modules", "site-packages"}
_VENDORED_FOLDERS = {*_INSTALLED_FOLDERS, "vendor", "_vendor", "vendored", "third_party"}


def is_source(path: str) -> bool:
    return bool(_SOURCE.match(posixpath.basename(path)))


def is_test_file(path: str) -> bool:
    """Whether the name is that of a file with tests or fixtures, in any language."""
    return bool(_TEST.match(posixpath.basename(path)))


def is_test_folder(name: str) -> bool:
    return name in _TEST_FOLDERS


def is_in_test_suite(path: str) -> bool:
    """Whether *path* is a test file, or a helper or data file in a folder of tests."""
    return is_test_file(path) or not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])


def suite_paths(paths: Collection[str]) -> set[str]:
    """Return the test files and all in their folders of tests.

    A package named `testing` that holds no tests is a project's code, and is left out.
    """
    tests = {path for path in paths if is_test_file(path)}
    # In other languages the folder alone makes a test.
    others = (p for p in paths if not p.endswith((".py", ".pyi")) and "testing/" not in p)
    inside = map(_UP_TO_TEST_FOLDER.match, (*tests, *filter(is_source, others)))
    folders = tuple({found[0] for found in inside if found})
    return tests | {path for path in paths if path.startswith(folders) or "testdata/" in path}


def is_installed(path: str) -> bool:
    return not _INSTALLED_FOLDERS.isdisjoint(path.split("/"))


def has_secret_name(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(_SECRET.match(name) or _SECRET_FOLDERS & {*folders})


def is_secret(path: str) -> bool:
    # A tracked credentials.py is code about secrets; the values in it are masked instead.
    return has_secret_name(path) and not is_source(path)


def withheld_by_name(path: str) -> str | None:
    """Return why a file with this path is never sent to a model."""
    *folders, name = path.split("/")
    if is_secret(path):
        return "secret"
    if _LOCK.match(name):
        return "lock"
    if _GENERATED.match(name):
        return "generated"
    return "vendored" if _VENDORED_FOLDERS & {*folders} else None
