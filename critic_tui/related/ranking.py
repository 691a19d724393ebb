"""Turn signals into one risk for each test."""

from critic_tui.related.signals import Signals

_WEIGHTS = {
    "strength": 1.0, "scope_strength": 0.5, "mass": 1.5, "focus": 1.0, "class_mass": 0.5, "module_mass": 0.5,
    "name_in_body": 0.7, "name_in_title": 0.7, "owner_in_body": 0.4, "lines_in_body": 1.0, "delta_in_body": 0.5,
    "lines_in_title": 0.5, "place_in_path": 0.7, "twin": 0.5, "literals": 0.4, "keywords": 0.3,
}  # fmt: skip


def rank(signals: Signals) -> list[tuple[int, float]]:
    """Return the numbers of the related tests with their risks, the riskiest first."""
    total = sum(_WEIGHTS.values())
    rows = zip(*(signals.columns[name] for name in _WEIGHTS), strict=True)
    risks = [
        sum(w * v for w, v in zip(_WEIGHTS.values(), row, strict=True)) / total for row in rows
    ]
    return sorted(((n, risk) for n, risk in enumerate(risks) if risk > 0.05), key=lambda p: -p[1])
