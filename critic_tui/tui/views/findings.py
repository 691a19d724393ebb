"""What the machine checks and the reviewer found."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from critic_tui.tui.palette import BOLD, DIM, Palette, label, prose
from critic_tui.tui.table import Column
from critic_tui.tui.views.view import LONGEST_OUTPUT, View, heading

if TYPE_CHECKING:
    from critic_tui.tui.listings import Place


class FindingsView(View):
    title = "Findings"
    columns = (
        Column("Severity", 10), Column("Source", 8), Column("Id", 6, optional=True),
        Column("Finding", keeps_start=True),
    )  # fmt: skip

    def count(self) -> int:
        return sum(finding.dismissed is None for finding in self.report.findings.values())

    def has(self, key: str) -> bool:
        return key in self.report.findings

    def keys(self) -> list[str]:
        findings = self.report.findings
        return sorted(
            findings, key=lambda k: (findings[k].dismissed is not None, not findings[k].blocks)
        )

    def cells(self, key: str, palette: Palette) -> Sequence[Text]:
        finding = self.report.findings[key]
        title = label(finding.title)
        return self._severity(key, palette), Text(finding.source), Text(key, DIM), title

    def words(self, key: str) -> str:
        finding = self.report.findings[key]
        return f"{key} {finding.severity} {finding.source} {finding.place} {finding.title}"

    def state(self, key: str) -> object:
        return self.report.findings[key], self.report.review

    def place(self, key: str) -> "Place":
        return self.report.findings[key].path, self.report.findings[key].line

    def detail(self, key: str, palette: Palette) -> Iterator[RenderableType]:
        finding, review = self.report.findings[key], self.report.review
        yield Text.assemble(self._severity(key, palette), "  ", label(finding.place, DIM))
        yield prose(finding.title)
        if finding.dismissed is not None:
            yield label(f"Dismissed: {finding.dismissed}. Press d to undo that.", DIM)
        elif review and key in review.repeated:
            yield Text("Required two rounds running: mend it by hand, or press d.", palette.bad)
        if finding.evidence.strip():
            yield heading("Evidence", palette)
            yield prose(finding.evidence[-LONGEST_OUTPUT:])
        if self.sitting.listings and (code := self.sitting.listings.at(self.place(key), palette)):
            yield from (heading("Code", palette), code)
        if review and finding.source == "reviewer":
            yield from (heading("The reviewer's summary", palette), prose(review.summary))

    def when_empty(self) -> str:
        review = self.report.review
        if review is None:
            return "No machine check found anything, and there was no review."
        if review.state == "pending":
            return "The reviewer is at work."
        opening = "No findings." if review.state == "done" else "The review is unavailable."
        return f"{opening}\n\n{review.summary}"

    def _severity(self, key: str, palette: Palette) -> Text:
        finding = self.report.findings[key]
        if finding.dismissed is not None:
            return Text("dismissed", DIM)
        return (
            Text("✗ required", palette.bad + BOLD)
            if finding.blocks
            else Text("! advisory", palette.warning)
        )
