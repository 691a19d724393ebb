"""Marks text as data, with a marker that the text cannot hold."""

from itertools import count

from critic_tui.results import digest


def fenced(kind: str, text: str) -> str:
    """Wrap *text*. The same text always gets the same marker, so prompts can be cached."""
    # Not a hash of the text, which would be a hash of the secrets in it.
    markers = (f"data-{digest(kind, str(len(text)), str(n))[:8]}" for n in count())
    marker = next(marker for marker in markers if marker not in text)
    return f'<{marker} kind="{kind}">\n{text}\n</{marker}>'
