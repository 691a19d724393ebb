"""The error that users can mend."""


class UsageError(Exception):
    """Bad input or configuration. The message is one line, with the cause and the remedy."""


def missing_extra(name: str) -> UsageError:
    return UsageError(
        f"this needs the {name} extra. In critic's clone, run `pip install '.[{name}]'`."
    )
