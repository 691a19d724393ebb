"""Finds secret values in text, by their form or by the name that they are given."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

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
    r"://(?:[^\s:/@'\"]{0,200}:|(?=[0-9a-f]{32}@))([^\s/'\"]{3,200})@"
    r"|\b(?:Bearer|Basic|Token|Api-?Key|Bot) ([\w.+/=~-]*\d[\w.+/=~-]{11,})"
)
_PASSWORD_WORDS = "passw(?:or)?d|passphrase|(?<![a-z])(?:pass|pwd)|_pw|secret"
_KEY_WORDS = "(?:api|access|secret|private|auth|signing|encryption|master|app|client)[_-]?key"
_SECRET_WORD = re.compile(f"{_PASSWORD_WORDS}|{_KEY_WORDS}|token|credential|_key$", re.I)
_NAME = (
    rf"(?:(?P<sure>{_PASSWORD_WORDS}|{_KEY_WORDS}s?)|token|credentials?|key)"
    r"(?P<suffix>\d|(?:[_.-][a-z0-9]{1,12}){0,2})"
)
_QUOTED = r"[bfru]{0,2}(?P<quote>\"{3}|'{3}|[\"'`])(?P<quoted>(?:(?!(?P=quote)).){6,500})(?P=quote)"
_LITERAL = re.compile(_QUOTED)
_TYPE = r"(?::[ &'\w.\[\]|]{1,40}?| string)(?= ?= ?[^=])"
_WRAPPER = r"[\w.]{0,20}(?:Secret\w{0,8}|\bbytes|\bstr|b64decode|\bField)\((?:default ?= ?)?"
_ASSIGNED = re.compile(
    rf"{_NAME}[\"']?\]?(?:{_TYPE})?[ \t]{{0,20}}(?:[:=]=?|=>|(?<=[\"']),)[ \t]{{0,20}}"
    rf"(?:(?:(?:(?P<opening>[(\[])|{_WRAPPER})\s{{0,40}})?{_QUOTED}"
    rf"|(?P<bare>[^\s\"'(){{}}\[\],;]{{6,500}})(?![^\s,;]))",
    re.I,
)
_SET_ELSEWHERE = (
    re.compile(  # the default of a flag
        rf"[\"']--[\w-]{{0,40}}?{_NAME}[\"'][^()]{{0,200}}?default ?= ?{_QUOTED}", re.I
    ),
    re.compile(  # in a URL's query or a connection string
        rf"[?&;]\w{{0,30}}?{_NAME}=(?P<quoted>[^\s&;#\"']{{6,500}})", re.I
    ),
    re.compile(  # in place of a variable that is not set
        rf"(?:env\w*(?:\.\w+)?|config)\(\s*[\"']\w{{0,60}}?{_NAME}[\"']"
        rf"(?:,\s*(?:default=)?|\) or ){_QUOTED}",
        re.I,
    ),
    re.compile(  # an XML element, or a container's variable
        rf"(?:<\w{{0,30}}?|^ENV \w{{0,60}}?|name: \w{{0,60}}?){_NAME}(?:>| |\n\s{{0,40}}value: )"
        r"(?P<quote>[\"']?)(?P<quoted>[^\s<\"']{6,500})",
        re.I | re.M,
    ),
)
_SET_IN_CONFIG = (
    re.compile(  # a YAML block
        rf"^(?P<indent> *+)[\w.-]{{0,60}}?{_NAME}: [|>][+-]?"
        rf"(?P<quoted>(?:\n(?P=indent) +.*){{1,50}})",
        re.I | re.M,
    ),
    re.compile(rf"{_NAME}: (?P<quoted>\w\S{{4,500}}[\w!?*#%])$", re.I | re.M),
)
_ABOUT_A_SECRET = re.compile(
    r"[_.-](fields?|names?|file|path|url|env|var|label|id|len|length|re|regex|pattern|type|header|hash\w*"
    r"|reset|change|prompt|error|message|help|text|template|view|form|policy|dir|param|arn|ref)(\b|_)",
    re.I,
)
_RANDOM_LITERAL = re.compile(r"(?<=[\"'])[\w+/-]{32,500}=*(?=[\"'])")
_NOT_A_VALUE = re.compile(
    r"^\$\w+$|^\$?[{(].*[})]$|^<.*>$|^%\(?\w*\)?s?%?$|\{[\w.]*\}|^[A-Z]+(_[A-Z]+)+$|^(.)\2*$"
    r"|^(?![a-z]+( [a-z]+)+$).* .* .* |^(?=.* .* ).*\b(?:an?|the|is|be|to|of|not|for|your)\b"
    r"|^/[a-z]+/"
    r"|^(?i:[a-z_. -]*(passw(or)?d|secret|token|key)s?[a-z_.:]{0,8}\d?|changeme|example|required)$"
)
_SETTING = re.compile(r"^\W*(?:export )?([\w.-]{1,100})[\"']?\s*[:=]\s*[\"']?([^\s\"']{6,})", re.M)


def secret_values(text: str, is_config: bool) -> Iterator[str]:
    for pattern in (_OWN_TOKENS, *_token_patterns()):
        for match in pattern.finditer(text):
            yield match[1] if pattern.groups and len(match[1] or "") > 20 else match[0]
    for body in _PRIVATE_KEY.findall(text):
        yield from _KEY_LINE.findall(body.replace("\\n", "\n"))
    for match in _LOGIN.finditer(text):
        if not _NOT_A_VALUE.search(value := match[1] or match[2]) and value != "pass":
            yield value
    for match in _ASSIGNED.finditer(text):
        if _is_secret_value(match, is_config):
            yield match["quoted"] or match["bare"]
            if match["opening"] == "[":
                others = _LITERAL.finditer(text[match.end() : match.end() + 2000].partition("]")[0])
                yield from (o["quoted"] for o in others if _is_secret(o["quoted"], _is_sure(match)))
    for pattern in (*_SET_ELSEWHERE, *(_SET_IN_CONFIG if is_config else ())):
        for match in pattern.finditer(text):
            lines = map(str.strip, match["quoted"].split("\n"))
            yield from (line for line in lines if line and _is_secret(line, _is_sure(match)))
    for value in _RANDOM_LITERAL.findall(text):
        if _looks_random(value, 4.4) and "abcdef" not in value.lower():
            yield value


def secret_settings(text: str) -> Iterator[str]:
    """Yield more values of a file that is known to hold secrets, such as `.env`."""
    for name, value in _SETTING.findall(text):
        if not _NOT_A_VALUE.search(value) and (names_a_secret(name) or _looks_random(value, 3.5)):
            yield value


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_WORD.search(name))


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


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: list[type] = [*get_mapping_from_secret_type_to_class().values()]
    wanted = sorted((d for d in detectors if d.__name__ in _DETECTORS), key=lambda d: d.__name__)
    return [pattern for detector in wanted for pattern in vars(detector)["denylist"]]
