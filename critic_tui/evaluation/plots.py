"""Pictures of a critic's confidence."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from critic_tui.critics.judgement import length_of
from critic_tui.errors import UsageError
from critic_tui.evaluation.calibration import Claim
from critic_tui.evaluation.thresholds import Cutoff
from critic_tui.model.messages import Json

_RIGHT, _WRONG = "#0072b2", "#d55e00"  # told apart with any colour vision


def draw_plots(folder: Path, data: Json, claims: list[Claim], cutoff: Cutoff) -> list[Path]:
    """Return the files written: a critic of the whole build has no test lengths."""
    figures = {"calibration.png": _calibration(data["calibration"]["bands"])}
    if not cutoff.method.is_whole:
        figures["confidence-by-length.png"] = _by_length(claims, cutoff)
    for name, axes in figures.items():
        axes.set_title(f"{data['method']} with {data['model']}", parse_math=False)
        axes.legend(loc="best" if len(claims) < 1000 else "lower left")  # "best" is slow on many
        figure = axes.get_figure(root=True)
        assert figure
        try:
            figure.savefig(folder / name, dpi=150)
        except OSError as error:
            raise UsageError(
                f"cannot write to {folder}: {error.strerror}. Check the path."
            ) from error
    return [folder / name for name in figures]


def _axes(across: str, up: str) -> Axes:
    return Figure((7, 5), layout="constrained").add_subplot(
        xlabel=across, ylabel=up, ylim=(-3, 106)
    )


def _calibration(bands: list[Json]) -> Axes:
    axes = _axes(
        "Confidence claimed (%), with the number of answers", "Answers that were right (%)"
    )
    claimed, right, baseline = (
        [100 * band[name] for band in bands]
        for name in ("confidence", "accuracy", "always_pass_accuracy")
    )
    axes.plot([0, 100], [0, 100], ":", color="grey", label="perfectly calibrated")
    axes.plot(claimed, baseline, "s--", color=_WRONG, label="always-pass, on the same cases")
    axes.plot(claimed, right, "o-", color=_RIGHT, label="the critic")
    for band, point in zip(bands, zip(claimed, right, strict=True), strict=True):
        axes.annotate(f"{band['count']:,}", point, (0, 7), textcoords="offset points", ha="center")
    return axes


def _by_length(claims: list[Claim], cutoff: Cutoff) -> Axes:
    settings = cutoff.settings
    axes = _axes(f"Length of the test ({settings.long_test_unit})", "Confidence (%)")
    axes.set_xscale("log")
    for is_right, marker, colour, word in (
        (True, "o", _RIGHT, "right"),
        (False, "x", _WRONG, "wrong"),
    ):
        own = [claim for claim in claims if claim.is_right == is_right]
        lengths = [length_of(claim.source, settings) for claim in own]
        confidences = [claim.confidence for claim in own]
        label = f"{word} ({len(own):,})"
        axes.scatter(lengths, confidences, 18, colour, marker=marker, alpha=0.5, label=label)
    longest = axes.get_xlim()[1]
    if cutoff.threshold is not None and settings.long_test < longest:
        across, label = [max(1, settings.long_test), longest], "a pass here counts as a failure"
        axes.fill_between(across, 0, cutoff.threshold, color="grey", alpha=0.15, label=label)
    return axes
