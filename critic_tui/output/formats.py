"""Picks the writer for a format, and imports that one alone."""

import json

from critic_tui.gate import Decision
from critic_tui.report import Report


def render(form: str, report: Report, decision: Decision, selection: list[str], brief: bool) -> str:
    if form == "json":
        from critic_tui.output.data import report_data

        return json.dumps(report_data(report, decision))
    if form == "sarif":
        from critic_tui.output.sarif import sarif_data

        return json.dumps(sarif_data(report, decision), indent=2)
    if form == "junit":
        from critic_tui.output.junit import render_junit

        return render_junit(report, decision)
    if form == "markdown":
        from critic_tui.output.markdown import render_markdown

        return render_markdown(report, decision)
    from critic_tui.output.text import render_text

    return render_text(report, decision, selection, brief)
