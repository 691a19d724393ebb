"""One candidate in the engine: the labelled tests take the place of the riskiest."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from critic_tui import events
from critic_tui.change.change import Change
from critic_tui.critics.evidence import Dossiers
from critic_tui.critics.excerpts import Sources
from critic_tui.engine.engine import Engine
from critic_tui.engine.job import Job, Variation
from critic_tui.engine.live import Live
from critic_tui.evaluation.clones import Stage
from critic_tui.evaluation.dossiers import BUILD, Exhibit
from critic_tui.evaluation.methods import Method
from critic_tui.evaluation.records import Entry, Record, guess, says_pass
from critic_tui.model.budget import Budget
from critic_tui.model.link import Links
from critic_tui.model.orders import Request
from critic_tui.model.tools import Toolbox
from critic_tui.report import UNJUDGED
from critic_tui.results import Outcome
from critic_tui.settings import Settings

Advance = Callable[[], None]


@dataclass(frozen=True)
class Bench:
    """What all trials of a run share."""

    method: Method
    settings: Settings
    links: Links
    budget: Budget


class Trial:
    def __init__(self, bench: Bench, stage: Stage, record: Record, change: Change) -> None:
        """Do all that needs no answer, and let go of the index."""
        self._method = method = bench.method
        self._stage, self._record, self._change = stage, record, change
        ids = tuple(dict.fromkeys(entry.node_id for entry in record.entries if entry.node_id))
        dossiers = self._paper_dossiers if method.shows else None
        variation = Variation(dossiers, looks_twice=not method.shows, plans_all=True)
        job = Job(change, bench.settings, common_tests=ids, variation=variation)
        self._engine = engine = Engine(job)
        engine.analyse()
        analysis = engine.analysis
        analysis.must_pass |= {e.node_id for e in record.entries if e.node_id and e.is_gold}
        self._settled = analysis.settled if method.proves else {}
        # In the order of the source: that of risk would be a hint that the paper's critics lack.
        self._tests = sorted(
            analysis.chosen(self._settled), key=lambda t: (t.span.path, t.span.start)
        )
        self._live = live = Live(analysis, engine.emit, bench.links, bench.budget)
        if method.asks:
            live.plan = live.judging.plan([BUILD] if method.is_whole else self._tests)
        live.release()
        # Nor is the ranking or the stage needed, and hundreds of trials wait at once.
        analysis.tests, engine.report.tests = {}, {}
        del self._stage

    @property
    def requests(self) -> list[Request]:
        return self._live.first_looks()

    async def complete(self, advance: Advance) -> Record:
        """Call *advance* once for each of `requests`, when its test has a final outcome."""

        def count(event: events.Event) -> None:
            for outcome in event.outcomes.values() if isinstance(event, events.Judged) else ():
                if not outcome.pending:
                    advance()

        self._engine.listener = count
        if self._live.plan.cases:
            await self._live.judging.judge(self._live.plan, hand_over=False)
        if self._method.is_whole:
            outcome = self._outcome(BUILD.id)
            return self._record.judged_whole(outcome, _chance_of_passing(outcome))
        sources = {case.test.id: case.dossier.source for case in self._live.plan.cases}

        def judged(entry: Entry) -> Entry:
            test_id = entry.node_id or ""
            return replace(entry, outcome=self._outcome(test_id), source=sources.get(test_id, ""))

        return replace(self._record, entries=[*map(judged, self._record.entries)])

    def _paper_dossiers(self, toolbox: Toolbox) -> Dossiers:
        shows, view = self._method.shows, self._method.view
        assert shows
        return shows(Exhibit(self._stage, self._change, self._tests, Sources(toolbox), view))

    def _outcome(self, test_id: str) -> Outcome:
        predicted = self._engine.report.by_source.get(test_id, {}).get("predicted")
        otherwise = UNJUDGED if self._method.asks else guess(True)
        return self._settled.get(test_id) or predicted or otherwise


def _chance_of_passing(outcome: Outcome) -> float | None:
    if outcome.confidence is None:
        return None
    return outcome.confidence / 100 if says_pass(outcome) else 1 - outcome.confidence / 100
