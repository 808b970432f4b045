"""One rung's part of the report: its clips, its plots and the definitions that it needs."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wmladder.ladder.core.table import Row, ScoreTable
from wmladder.ladder.core.wording import display_name, with_interval, with_unit
from wmladder.ladder.report.clips.animation import animation
from wmladder.ladder.report.clips.clip import Clip
from wmladder.ladder.report.clips.layout import explain
from wmladder.ladder.report.glossary.metrics import meaning_of
from wmladder.ladder.report.glossary.scenes import scene_summaries
from wmladder.ladder.report.glossary.terms import terms_in
from wmladder.ladder.report.overview.standing import overview_metric
from wmladder.ladder.report.plots import PLOTS
from wmladder.ladder.report.plots.plot import PlotData
from wmladder.ladder.report.rendering import data_url, save_figure
from wmladder.ladder.report.run_files import figure_stem
from wmladder.ladder.results.records import Conditions, Example, Rerun, RungResult
from wmladder.ladder.results.written import OutputFolder
from wmladder.ladder.rungs import novelty
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.unreadable import UNREADABLE
from wmladder.ladder.rungs.verdict import with_untested


@dataclass(frozen=True)
class ShownPlot:
    """A plot on the page."""

    caption: str
    url: str


@dataclass(frozen=True)
class ShownExample:
    """An example's animation on the page."""

    example: Example
    id: str  # of its <figure>
    url: str
    caption: str  # which scene it is, and how the model does in it
    legend: str  # what its panels show
    command: str  # that scores its scene again


@dataclass(frozen=True)
class Section:
    """A rung's part of the page."""

    result: RungResult
    terms: Mapping[str, str]  # definitions of the words and the kinds of scene that its verdict speaks of
    figure_terms: Mapping[str, str] = field(default_factory=dict)  # of further words, in its tables and notes
    main_figures: Sequence[str] = ()  # the metrics that are not folded away
    plots: Sequence[ShownPlot] = ()
    examples: Sequence[ShownExample] = ()
    scene_summaries: Mapping[str, str] = field(default_factory=dict)  # by stratum


def make_section(
    output: OutputFolder,
    conditions: Conditions,
    rung: Rung,
    result: RungResult,
    rows: Sequence[Row],
    clips: Mapping[str, Clip],
) -> Section:
    """Draw a rung's clips, and write its plots."""
    summaries = scene_summaries(rows)
    terms = _verdict_terms(conditions, rung, result, summaries)
    if result.track is None:
        return Section(result, terms)

    by_scene = {str(row.id): summaries.get(row.stratum, "") for row in rows}
    examples = []
    for example in result.examples or ():
        clip = clips[example.label]
        shown = ShownExample(
            example=example,
            id=f"clip-rung{rung.number}-{example.label}",
            url=data_url("webp", animation(clip)),
            caption=_caption(rung, example, by_scene.get(example.scene, "")),
            legend=explain(clip, rung.number),
            command=rerun_command(conditions.again, example.scene),
        )
        examples.append(shown)

    scores = ScoreTable(rows, result.track)
    data = PlotData(rung, result, judged=rung.overall(scores, conditions.setting), all_scenes=scores, clips=clips)
    texts = [result.track, *result.decision.notes, *result.metrics, *(check.name for check in result.decision.checks)]
    return Section(
        result=result,
        terms=terms,
        figure_terms={term: text for term, text in terms_in(texts, conditions.shared).items() if term not in terms},
        main_figures=_main_figures(rung, result),
        plots=_write_plots(output, data),
        examples=examples,
        scene_summaries=summaries,
    )


def _main_figures(rung: Rung, result: RungResult) -> list[str]:
    names = [overview_metric(rung, result), *rung.headline, *novelty.FIGURES]
    if UNREADABLE in result.metrics and result.metrics[UNREADABLE].value > 0:
        names.append(UNREADABLE)
    return [name for name in dict.fromkeys(names) if name is not None and name in result.metrics]


def _verdict_terms(
    conditions: Conditions, rung: Rung, result: RungResult, summaries: Mapping[str, str]
) -> dict[str, str]:
    decision = result.decision
    said = " ".join([decision.reason, *(flag.text for flag in decision.flags)])
    named = {}
    for stratum, summary in summaries.items():
        tags = result.tags.get(stratum)
        for name in (stratum, tags.group if tags else ""):
            if name and re.search(rf"(?<![\w-]){re.escape(name)} (scenes|task)", said):
                named[f"{name} scenes"] = summary if name == stratum else f"For example: {summary}"
    return named | terms_in([said, rung.about.truth, with_untested("", decision.untested)], conditions.shared)


def _caption(rung: Rung, example: Example, summary: str) -> str:
    number, _ = with_interval(example.value, None, None)
    meaning = meaning_of(rung.rank_by, rung)
    value = with_unit(number, rung.rank_unit)
    note = meaning.direction if rung.rank_unit else meaning.hint
    place = "The only scene" if example.of == 1 else f"The {example.label} of {example.of:,} scenes"
    return f"{place}: {example.scene}. Its {display_name(rung.rank_by)} is {value} ({note}). {summary}".strip()


def _write_plots(output: OutputFolder, data: PlotData) -> list[ShownPlot]:
    number = data.rung.number
    shown = []
    for plot in PLOTS[number]:
        if plot.applies_to(data):
            url = save_figure(output, figure_stem(number, plot), plot.files(data))
            shown.append(ShownPlot(plot.caption, url))
    return shown


def rerun_command(again: Rerun, scene: str) -> str:
    """The shell command that scores one scene again."""
    name, _, index = scene.rpartition("/")
    scenario = again.scenarios.get(name, name)
    words = ["wmladder", "eval", *again.arguments, "--scenario", f"{scenario}/{index}", "--out", f"{name}-{index}"]
    return shlex.join(words)
