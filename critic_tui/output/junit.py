"""The report as JUnit XML. A result that did not come from a run says so in its name."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from critic_tui.gate import Decision
from critic_tui.output.wording import how_known, open_findings
from critic_tui.report import Report
from critic_tui.text import one_line, printable

_ELEMENTS = {"fail": "failure", "unavailable": "error", "pass": None}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(report: Report, decision: Decision) -> str:
    root = Element("testsuites", name="critic")
    suite = SubElement(root, "testsuite", name=one_line(f"critic: {report.title}"))
    properties = SubElement(suite, "properties")
    for name, value in {"verdict": decision.verdict, "basis": decision.basis}.items():
        SubElement(properties, "property", name=name, value=one_line(value))
    for test_id, outcome in report.outcomes().items():
        group, _, name = test_id.rpartition("::")
        label = f" ({outcome.source})" * (outcome.source in ("predicted", "proved"))
        message = ": ".join(filter(None, (how_known(outcome), outcome.explanation)))
        kind = _ELEMENTS.get(outcome.status, "skipped")
        _case(suite, group or name, name + label, kind, message, outcome.output)
    for finding in open_findings(report):
        kind = "failure" if finding.blocks else "skipped"
        message = f"{finding.severity}, {finding.place}: {finding.title}"
        _case(suite, f"critic.{finding.source}", finding.id, kind, message, finding.evidence)
    if review := report.review:
        kind = None if review.state == "done" else "error"
        _case(suite, "critic.reviewer", "answered", kind, review.summary, "")
    for check in report.checks.values():
        if check.passed is None:
            _case(suite, "critic.check", check.command, "error", check.ending, check.output)
    if report.failure:
        _case(suite, "critic", "finished", "error", report.failure, "")
    for attribute, tag in _COUNTS.items():
        for element in (root, suite):
            element.set(attribute, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    # Character references keep it valid whatever encoding it is then saved in.
    document: bytes = tostring(root, "us-ascii", xml_declaration=True)
    return document.decode()


def _case(suite: Element, group: str, name: str, kind: str | None, message: str, text: str) -> None:
    case = SubElement(suite, "testcase", classname=one_line(group), name=one_line(name))
    if kind:
        SubElement(case, kind, message=one_line(message)).text = printable(text or message)
    else:
        SubElement(case, "system-out").text = printable(message)
