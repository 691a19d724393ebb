"""Which model answers, and where."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from critic_tui.errors import UsageError
from critic_tui.settings import Effort, Provider, Settings, user_config_path

NO_MODEL = "No model is set up: set ANTHROPIC_API_KEY, or see `critic doctor`."
_SDK_CREDENTIALS = (
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE",
    "ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_CONFIG_DIR",
)  # fmt: skip


@dataclass(frozen=True)
class Endpoint:
    model: str
    effort: Effort | None
    provider: Provider
    base_url: str | None
    api_key: str | None = field(repr=False)
    key_command: str | None
    command: str | None

    def __post_init__(self) -> None:
        where = f"Set it in {user_config_path()}."
        if self.provider == "command" and not self.command:
            raise UsageError(f"the command provider needs a model_command. {where}")
        if self.base_url and not re.match(r"https?://[^/]", self.base_url):
            raise UsageError(f"base_url must start with http:// or https://. {where}")

    @property
    def has_tools(self) -> bool:
        return self.provider != "command"

    @property
    def model_id(self) -> str:
        """The name by which the provider knows the model."""
        prefixed = self.provider.startswith("bedrock") and self.model.startswith("claude-")
        return f"anthropic.{self.model}" if prefixed else self.model

    @property
    def location(self) -> str:
        """Where requests go."""
        if self.provider == "command":
            return "the model command"
        ambient = os.environ.get("ANTHROPIC_BASE_URL") if self.provider == "anthropic" else None
        return without_login(self.base_url or ambient or self.provider)

    @property
    def identity(self) -> tuple[str, ...]:
        """What an answer depends on, apart from the question."""
        return self.provider, self.location, self.command or "", self.model, self.effort or ""

    @property
    def credentials(self) -> str | None:
        """Where they would come from, judged without the cost of importing the SDK."""
        if self.provider == "command":
            return "the command's own"
        if self.api_key or self.key_command:
            return "the api_key setting" if self.api_key else "the key_command setting"
        if self.base_url:
            return "no key: an endpoint of your own never gets the environment's"
        if self.provider != "anthropic":
            return f"{self.provider}'s usual sources"
        profiles = Path("~/.config/anthropic/configs").expanduser()
        on_disk = "the SDK's active profile" if profiles.is_dir() else None
        return next(filter(os.environ.get, _SDK_CREDENTIALS), on_disk)


def without_login(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)


def critics_endpoint(settings: Settings) -> Endpoint:
    s = settings
    return Endpoint(
        s.model, s.effort, s.provider, s.base_url, s.api_key, s.key_command, s.model_command
    )


def reviewer_endpoint(settings: Settings) -> Endpoint:
    """The critics' endpoint, unless the reviewer has its own; that one never gets their key."""
    s = settings
    model = s.review_model or s.model
    keys = s.review_api_key, s.review_key_command
    if s.review_provider or s.review_base_url or s.review_model_command:
        provider = s.review_provider or ("command" if s.review_model_command else "anthropic")
        return Endpoint(model, None, provider, s.review_base_url, *keys, s.review_model_command)
    shared = replace(critics_endpoint(s), model=model)
    return replace(shared, api_key=keys[0], key_command=keys[1]) if any(keys) else shared
