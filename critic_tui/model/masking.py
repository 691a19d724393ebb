"""Finds secret values and puts a harmless stand-in wherever they occur."""

import math
import os
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import count

from critic_tui.change.change import Change
from critic_tui.change.paths import is_secret, is_source
from critic_tui.text import decode

_DETECTORS = {
    "AWSKeyDetector", "AzureStorageKeyDetector", "DiscordBotTokenDetector", "GitLabTokenDetector",
    "MailchimpDetector", "OpenAIDetector", "PypiTokenDetector", "SendGridDetector",
    "SlackDetector", "SquareOAuthDetector", "TelegramBotTokenDetector", "TwilioKeyDetector",
}  # fmt: skip
# Kinds that detect-secrets lacks, or matches only in part.
_OWN_TOKENS = re.compile(
    r"\b(?:sk-(?:ant|proj)-[\w-]{12,}|sk-[A-Za-z0-9]{32,}|[rs]k_(?:live|test)_\w{16,}"
    r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|hf_[A-Za-z0-9]{30,}|npm_[A-Za-z0-9]{30,}"
    r"|AIza[\w-]{30,}|xox[a-z]-[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,8000}?)-----END", re.S)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{16,}=*")
_LOGIN = re.compile(
    r"://(?:[^\s:/@'\"]{0,200}:|(?=[0-9a-f]{32}@))([^\s/@'\"]{3,200})@"
    r"|\b(?:Bearer|Basic) ([\w.+/=~-]*\d[\w.+/=~-]{11,})"
)
_PASSWORD_WORDS = "passw(?:or)?d|passphrase|(?<![a-z])pass|_pwd?|secret"
_KEY_WORDS = "(?:api|access|secret|private|auth|signing|encryption|master|app|client)[_-]?key"
_SECRET_WORD = re.compile(f"{_PASSWORD_WORDS}|{_KEY_WORDS}|token|credential|_key$", re.I)
_NAME = (
    rf"(?:(?P<sure>{_PASSWORD_WORDS}|{_KEY_WORDS})|token|credentials?|key)"
    r"(?P<suffix>\d|(?:[_.-][a-z0-9]{1,12}){0,2})"
)
_QUOTED = r"[bru]?(?P<quote>[\"'`])(?P<quoted>(?:(?!(?P=quote)).){6,500})(?P=quote)"
_ASSIGNED = re.compile(
    _NAME
    + r"[\"']?\]?(?:(?::[ &'\w\[\]|]{1,30}| string)(?= = ))?[ \t]{0,20}(?:[:=]=?|=>|(?<=[\"']),)"
    rf"[ \t]{{0,20}}(?:(?:\(\s{{0,40}})?{_QUOTED}"
    rf"|(?P<bare>[^\s\"'(){{}}\[\],;]{{6,500}})(?![^\s,;]))",
    re.I,
)
# The value of a variable that is not set, of an XML element, and of a container's variable.
_SET_ELSEWHERE = (
    re.compile(
        rf"(?:env\w*(?:\.\w+)?|config)\(\s*[\"']\w{{0,60}}?{_NAME}[\"']"
        rf"(?:,\s*(?:default=)?|\) or ){_QUOTED}",
        re.I,
    ),
    re.compile(
        rf"(?:<\w{{0,30}}?|^ENV \w{{0,60}}?|name: \w{{0,60}}?){_NAME}(?:>| |\n\s{{0,40}}value: )"
        r"(?P<quote>[\"']?)(?P<quoted>[^\s<\"']{6,500})",
        re.I | re.M,
    ),
)
_ABOUT_A_SECRET = re.compile(
    r"[_.-](fields?|names?|file|path|url|env|var|label|id|len|length|re|regex|pattern|type|header|hash\w*"
    r"|reset|change|prompt|error|message|help|text|template|view|form|policy|dir|param|arn|ref)(\b|_)",
    re.I,
)
_RANDOM_LITERAL = re.compile(r"(?<=[\"'])[\w+/-]{32,500}=*(?=[\"'])")
_NOT_A_VALUE = re.compile(
    r"^\$\w+$|^\$?[{(].*[})]$|^<.*>$|^%\(?\w*\)?s?%?$|\{\w*\}| .* .* |^[A-Z]+(_[A-Z]+)+$|^(.)\2*$"
    r"|^(?i:[a-z_. -]*(passw(or)?d|secret|token|key)s?[a-z_.:]{0,8}\d?|changeme|example|required)$"
)
_SETTING = re.compile(r"^\W*(?:export )?([\w.-]{1,100})[\"']?\s*[:=]\s*[\"']?([^\s\"']{6,})", re.M)
_ENV_DEPTH = 2  # folders below the root in which a .env file is looked for
_LARGEST_SECRET_FILE = 200_000


class Masker:
    """Equal secrets get equal stand-ins, so that masked code behaves as the real code does."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self._seen: set[tuple[int, bool]] = set()
        self._numbers = count(1)
        # These take no number, so that the other stand-ins do not depend on the environment.
        for name, value in os.environ.items():
            is_value = len(value) >= 8 and value.strip() and not value.startswith("/")
            if is_value and _SECRET_WORD.search(name):
                self._stand_ins[value.strip()] = f"MASKED_{name}"

    def learn_change(self, change: Change) -> None:
        """Learn from whole files, since an excerpt may lack the name that gives a value away."""
        for file in change.files:
            self.learn(f"{file.old_text}\n{file.new_text}", file.path)
        secret_files = change.head.read_many(filter(is_secret, change.head.files))
        contents = [content for _, content in secret_files]
        # These are ignored by git, yet a command may print what they hold.
        folders = {
            path.rpartition("/")[0] for path in change.head.files if path.count("/") <= _ENV_DEPTH
        }
        root = change.repository.root
        for path in sorted(path for name in {"", *folders} for path in (root / name).glob(".env*")):
            with suppress(OSError):
                contents += [path.read_bytes()] if path.is_file() else []
        for content in contents:
            self.learn(text := decode(content[:_LARGEST_SECRET_FILE]), ".env")
            for name, value in _SETTING.findall(text):
                if not _NOT_A_VALUE.search(value) and (
                    _SECRET_WORD.search(name) or _looks_random(value, 3.5)
                ):
                    self._add(value)

    def learn(self, text: str, path: str | None = None) -> None:
        is_config = path is not None and not is_source(path)
        if (key := (hash(text), is_config)) in self._seen:
            return
        self._seen.add(key)
        for pattern in (_OWN_TOKENS, *_token_patterns()):
            for match in pattern.finditer(text):
                self._add(match[1] if pattern.groups and len(match[1] or "") > 20 else match[0])
        for body in _PRIVATE_KEY.findall(text):
            for line in _KEY_LINE.findall(body.replace("\\n", "\n")):
                self._add(line)
        for match in _LOGIN.finditer(text):
            if not _NOT_A_VALUE.search(value := match[1] or match[2]) and value != "pass":
                self._add(value)
        for match in _ASSIGNED.finditer(text):
            if _is_secret_value(match, is_config):
                self._add(match["quoted"] or match["bare"])
        for match in (match for pattern in _SET_ELSEWHERE for match in pattern.finditer(text)):
            if _is_secret(match["quoted"], _is_sure(match)):
                self._add(match["quoted"])
        for value in _RANDOM_LITERAL.findall(text):
            if _looks_random(value, 4.4) and "abcdef" not in value.lower():
                self._add(value)

    def mask(self, text: str) -> str:
        self.learn(text)
        if not self._stand_ins:
            return text
        if self._pattern is None:
            values = sorted(self._stand_ins, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_occurrence, values)))
        return self._pattern.sub(lambda match: self._stand_ins[match[0]], text)

    def _add(self, value: str) -> None:
        if value and value not in self._stand_ins:
            # A number, not a hash: a hash would let a weak password be guessed.
            self._stand_ins[value] = f"MASKED_{next(self._numbers)}"
            self._pattern = None


def _is_secret_value(match: re.Match[str], is_config: bool) -> bool:
    value = match["quoted"] or match["bare"]
    is_assignment = "," not in match[0].removesuffix(value + (match["quote"] or ""))
    # Outside a config file, a bare word is more likely a variable than a password.
    has_digits = "." not in value and len(value) >= 8 and any(map(str.isdigit, value))
    is_literal = bool(match["quoted"]) or is_config or has_digits
    return _is_secret(value, _is_sure(match) and is_assignment and is_literal)


def _is_sure(match: re.Match[str]) -> bool:
    """Whether the name is that of a secret, and not of a secret's field, file or label."""
    return bool(match["sure"]) and not _ABOUT_A_SECRET.search(match["suffix"])


def _is_secret(value: str, is_sure: bool) -> bool:
    is_random = len(value) >= 12 and _looks_random(value, 3.0)
    return (is_sure or is_random) and not _NOT_A_VALUE.search(value)


def _looks_random(value: str, bits: float) -> bool:
    """Whether *value* mixes digits into letters, with at least *bits* of entropy a character."""
    shares = [times / len(value) for times in Counter(value).values()]
    mixed = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) >= 2
    return mixed and -sum(share * math.log2(share) for share in shares) >= bits


def _occurrence(value: str) -> str:
    """Match *value* as a whole; where it could also be a word of the code, only as a value."""
    escaped = re.escape(value)
    if len(value) >= 16:
        return escaped
    if len(value) >= 6 and not re.fullmatch(r"[a-z_]+", value):
        return rf"(?<![A-Za-z0-9]){escaped}(?![A-Za-z0-9])"
    return rf"(?<=[\"':=]){escaped}(?=[\"'@]|(?m:$))|(?<=[:=] ){escaped}(?m:$)"


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: list[type] = [*get_mapping_from_secret_type_to_class().values()]
    wanted = sorted((d for d in detectors if d.__name__ in _DETECTORS), key=lambda d: d.__name__)
    return [pattern for detector in wanted for pattern in vars(detector)["denylist"]]
