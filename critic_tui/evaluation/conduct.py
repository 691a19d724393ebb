"""The steps of `critic eval`, from the files to the figures."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from critic_tui.errors import UsageError
from critic_tui.evaluation import exchange
from critic_tui.evaluation.dataset import load_candidates
from critic_tui.evaluation.experiment import Experiment
from critic_tui.evaluation.records import Record
from critic_tui.evaluation.run import Estimate, Run
from critic_tui.evaluation.sampling import sample, tuning_tasks
from critic_tui.evaluation.trial import Advance
from critic_tui.model.endpoint import NO_MODEL, critics_endpoint
from critic_tui.model.messages import Json
from critic_tui.output.wording import dollars
from critic_tui.text import counted, one_line


class Conductor:
    def __init__(self, experiment: Experiment) -> None:
        """Read every input and prepare every request. Nothing is sent."""
        self._started, self._asked = time.monotonic(), experiment
        self._console = Console(stderr=True, soft_wrap=True)
        loaded = load_candidates(experiment.instances, experiment.candidates)
        self._candidates = sample(loaded, experiment.sample, experiment.balanced, experiment.seed)
        self._tuning = tuning_tasks(self._candidates, experiment.seed) if experiment.sweep else None
        results = exchange.read_results(experiment.import_results)
        self._has_model = experiment.method.asks and bool(
            critics_endpoint(experiment.settings).credentials
        )
        if experiment.method.asks and experiment.measures and not self._has_model:
            self._note(f"{NO_MODEL} Only stored and imported answers will count.")
        self._run = Run(experiment.method, experiment.settings, experiment.gold_only)
        with self._progress("Preparing", len(self._candidates)) as advance:
            self._run.prepare(self._candidates, experiment.clones_to_read, advance)
        self._imported = self._import(results) if experiment.import_results else None
        in_batch = experiment.batch or bool(experiment.export_requests)
        self._estimate = self._run.estimate(in_batch)

    def preview(self) -> tuple[Json, str]:
        """Export the requests if asked to, and return the estimate as data and in words."""
        data = self._about() | {"estimate": self._estimate_data()}
        words = f"{self._estimate_in_words()} Nothing was sent."
        if path := self._asked.export_requests:
            exchange.write_lines(path, (order.entry() for order in self._run.orders().values()))
            words += f" They are in {path}."
        if skipped := self._run.skipped:
            words += f" {counted(len(skipped), 'candidate')} skipped: see --format json."
        return data, one_line(words)

    def measure(self) -> Json:
        asked, run = self._asked, self._run
        if self._has_model:
            self._require_cap(self._estimate)
            self._note(self._estimate_in_words())
        with self._progress("Judging", len(run.requests)) as advance:
            records = run.complete(asked.batch, asked.seed, advance, self._note)
        figures = self._figures(records)
        usage = asdict(run.usage) | {
            "estimate_usd": self._estimate.cost_usd,
            "stored_answers": self._estimate.stored,
        }
        return self._about() | figures | {"usage": usage}

    def _figures(self, records: list[Record]) -> Json:
        # Imported late: an export needs neither scikit-learn nor SciPy.
        from critic_tui.evaluation.calibration import claims_of
        from critic_tui.evaluation.summary import predictions, summarise, sweep

        asked, cutoff, swept = self._asked, self._asked.cutoff, None
        if tuning := self._tuning:
            cutoff, swept = sweep([r for r in records if r.candidate.task.id in tuning], cutoff)
            records = [record for record in records if record.candidate.task.id not in tuning]
        has_rule = asked.method.has_confidence_rule and cutoff.threshold is not None
        rule = {"long_test": cutoff.settings.long_test, "unit": cutoff.settings.long_test_unit}
        figures = {
            "threshold": cutoff.threshold,
            "confidence_rule": rule if has_rule else None,
            **summarise(records, cutoff, asked.clones_to_read is not None, asked.seed),
            "sweep": swept,
        }
        if asked.predictions:
            exchange.write_lines(asked.predictions, predictions(cutoff.applied(records)))
        if asked.plots and figures["calibration"]:
            from critic_tui.evaluation.plots import draw_plots

            files = draw_plots(asked.plots, self._about() | figures, claims_of(records), cutoff)
            self._note(f"Drew {' and '.join(map(str, files))}.")
        elif asked.plots:
            self._note("No answer came, so there is nothing to plot.")
        return figures

    def _about(self) -> Json:
        asked = self._asked
        return {
            "schema": 1,
            "method": asked.method_name,
            "model": asked.settings.model if asked.method.asks else None,
            "judges": "builds" if asked.method.is_whole else "tests",
            "gold_only": asked.gold_only,
            "seed": asked.seed,
            "skipped": [{"candidate": c.name, "reason": why} for c, why in self._run.skipped],
            "imported": self._imported and asdict(self._imported),
            "seconds": round(time.monotonic() - self._started, 2),
        }

    def _import(self, results: exchange.Results) -> exchange.Imported:
        known = {model.key(question) for model, question in self._run.requests}
        if known and known.isdisjoint(id_ for id_, _ in results):
            raise UsageError(
                "no result answers a request of this run. Import with the data, flags, model "
                "and endpoint of the export."
            )
        imported = exchange.import_results(results, self._run.orders(), known)
        model = self._asked.settings.model
        if others := [name for name in imported.models if not name.startswith(model)]:
            self._note(f"These results are by {', '.join(others)}, and now count as {model}'s.")
        return imported

    def _require_cap(self, estimate: Estimate) -> None:
        """A run that the cap cuts short would be paid for, and measure nothing."""
        settings = self._asked.settings
        if estimate.caps_needed <= 1:
            return
        if not math.isfinite(estimate.caps_needed):
            remedy = "Raise --budget and the token_cap setting above 0"
        elif estimate.cost_usd is None:
            tokens = math.ceil(estimate.caps_needed * settings.token_cap)
            remedy = f"Raise the token_cap setting to {tokens} or more"
        else:
            remedy = (
                f"Raise --budget to {math.ceil(estimate.caps_needed * settings.budget)} or more"
            )
        raise UsageError(
            f"the cap does not cover this run, so nothing was sent. {self._estimate_in_words()} "
            f"{remedy}, or lower --sample."
        )

    def _estimate_data(self) -> Json:
        return {name: v for name, v in asdict(self._estimate).items() if name != "caps_needed"}

    def _estimate_in_words(self) -> str:
        estimate, asked = self._estimate, self._asked
        price = " at the batch price" * bool(asked.batch or asked.export_requests)
        more = ", before second looks" * (asked.method.shows is None)
        return (
            f"{counted(estimate.requests, 'request')} to make, and "
            f"{counted(estimate.stored, 'stored answer')}. Estimate{price}{more}: "
            f"{estimate.tokens:,} tokens, {dollars(estimate.cost_usd)}."
        )

    @contextmanager
    def _progress(self, title: str, total: int) -> Iterator[Advance]:
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        is_hidden = not (total and self._console.is_terminal)
        with Progress(*columns, console=self._console, transient=True, disable=is_hidden) as bar:
            task = bar.add_task(title, total=total)

            def advance() -> None:
                spent = self._run.usage.cost_usd
                bar.update(task, advance=1, description=title + f", {dollars(spent)}" * bool(spent))

            yield advance

    def _note(self, text: str) -> None:
        self._console.print(Text(f"critic: {one_line(text)}"))
