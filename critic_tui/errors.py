"""The error that users can mend."""


class UsageError(Exception):
    """Bad input or configuration. The message is one line, with the cause and the remedy."""
