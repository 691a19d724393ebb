"""Ranked branches as text, Markdown and JSON."""

import time
from collections.abc import Iterator
from typing import Any

from critic_tui.output.data import SCHEMA_VERSION, report_data
from critic_tui.output.markdown import code, plain, render_markdown
from critic_tui.output.wording import causes, dollars, gaps, sentence
from critic_tui.text import counted, one_line
from critic_tui.triage.branch import Standing, matrix

COLUMNS = (
    "#", "Branch", "Verdict", "Pass rate", "Findings", "Tampering",
    "Size", "Merges", "Author", "Age", "Cost",
)  # fmt: skip
ORDER = "Order: verdict, then pass rate, then findings. Equal ranks are ties."
NOTHING = "No unmerged branch, and no worktree with uncommitted work."
_AGES = ((365 * 86_400, "y"), (86_400, "d"), (3600, "h"), (60, "m"), (1, "s"))
_MOST_MATRIX_ROWS = 40


def cells(row: Standing) -> list[str]:
    """Return one string for each of `COLUMNS`."""
    branch, judged = row.branch, row.passed + row.failed
    seconds = max(1, time.time() - (branch.committed_at or 0))
    age = next(f"{int(seconds // unit)}{name}" for unit, name in _AGES if seconds >= unit)
    return [
        f"{row.rank}{'=' * row.is_tied}",
        one_line(branch.ref),
        row.decision.verdict,
        "-" if row.pass_rate is None else f"{int(row.pass_rate * 100)}% of {judged}",
        f"{len(row.findings)}" + f" ({row.required} req.)" * bool(row.required),
        f"{len(row.tampering) or 'none'}",
        f"+{branch.added} -{branch.removed}",
        {True: "clean", False: "conflict", None: "-"}[branch.merges_cleanly],
        one_line(branch.author) or "-",
        age if branch.committed_at else "-",
        "shared" if branch.same_as else dollars(branch.report.usage.cost_usd),
    ]


def remarks(row: Standing, with_faults: bool = True) -> list[str]:
    """Say what a branch's verdict rests on, and why it stands where it does."""
    branch, report = row.branch, row.branch.report
    said = [sentence(row.decision.basis), branch.note]
    said += [f"The same patch as {branch.same_as}."] * bool(branch.same_as)
    said += [sentence(row.reason)] * bool(row.reason)
    if with_faults:
        said += [
            f"{counted(len(cause.tests), 'failing test')}, first {cause.tests[0]}."
            for cause in causes(report, "fail")[:1]
        ]
        said += [sentence(finding.title) for finding in row.findings if finding.blocks][:2]
    said += [] if report.failure else [*gaps(report)][:1]
    return [one_line(text) for text in said if text]


def inbox_text(rows: list[Standing]) -> str:
    if not rows:
        return NOTHING
    lines = [*_aligned([[*COLUMNS], *map(cells, rows)]), "", ORDER, ""]
    lines += [f"{one_line(row.branch.ref)}: {' '.join(remarks(row))}" for row in rows]
    if grid := _grid(rows):
        lines += ["", *_aligned(grid)]
    return "\n".join(lines)


def inbox_markdown(rows: list[Standing]) -> str:
    if not rows:
        return NOTHING
    sections = ["# Branches", _table([[*COLUMNS], *map(cells, rows)]), ORDER]
    if grid := _grid(rows):
        sections.append(_table(grid))
    return "\n\n".join([*sections, *map(brief, rows)])


def brief(row: Standing) -> str:
    """Return what to fix on one branch, and why."""
    text = render_markdown(row.branch.report, row.decision, code(row.branch.ref))
    return "\n\n".join(filter(None, (text, plain(row.branch.note))))


def inbox_data(rows: list[Standing], base: str, cost: float | None) -> dict[str, Any]:
    table = [{"id": id_, "statuses": statuses} for id_, statuses in matrix(rows).items()]
    branches = [*map(_branch_data, rows)]
    data = {"base": base, "branches": branches, "matrix": table, "cost_usd": cost}
    return {"schema": SCHEMA_VERSION} | data


def _branch_data(row: Standing) -> dict[str, Any]:
    branch = row.branch
    facts = {
        "ref": branch.ref,
        "rank": row.rank,
        "tied": row.is_tied,
        "order": row.reason or None,
        "error": branch.report.failure,
        "pass_rate": row.pass_rate,
        "tampering": len(row.tampering),
        "lines_added": branch.added,
        "lines_removed": branch.removed,
        "author": branch.author or None,
        "committed_at": branch.committed_at,
        "merges_cleanly": branch.merges_cleanly,
        "same_as": branch.same_as,
    }
    notes = [*branch.report.notes, *filter(None, [branch.note])]
    return facts | report_data(branch.report, row.decision) | {"notes": notes}


def _grid(rows: list[Standing]) -> list[list[str]]:
    lines = [[one_line(id_), *statuses] for id_, statuses in matrix(rows).items()]
    if (hidden := len(lines) - _MOST_MATRIX_ROWS) > 0:
        lines[_MOST_MATRIX_ROWS:] = [[f"and {hidden:,} more", *[""] * len(rows)]]
    return [["Test", *(one_line(row.branch.ref) for row in rows)], *lines] if lines else []


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def _table(table: list[list[str]]) -> str:
    header, *body = (f"| {' | '.join(map(plain, row))} |" for row in table)
    return "\n".join([header, "|---" * len(table[0]) + "|", *body])
