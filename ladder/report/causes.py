"""The diagnosis as the report shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wmladder.ladder.report.clips.animation import animation
from wmladder.ladder.report.clips.layout import explain
from wmladder.ladder.report.glossary.terms import terms_in
from wmladder.ladder.report.rendering import data_url
from wmladder.ladder.report.sections import rerun_command
from wmladder.ladder.results.folder import read_clip
from wmladder.ladder.results.records import Cause, RunResult


@dataclass(frozen=True)
class ShownCause:
    """A cause on the page. The last three fields are empty if no scene shows it."""

    cause: Cause
    terms: Mapping[str, str]  # definitions of the words in its text
    url: str = ""  # of its animation
    legend: str = ""  # what the panels show
    command: str = ""  # that scores its scene again


def shown_causes(folder: Path, run: RunResult) -> list[ShownCause]:
    """Each cause with its clip."""
    return [_shown(folder, run, cause) for cause in run.diagnosis or ()]


def _shown(folder: Path, run: RunResult, cause: Cause) -> ShownCause:
    terms = terms_in([cause.title, cause.text], run.conditions.shared)
    if cause.clip is None or cause.scene is None or cause.scene_rung is None:
        return ShownCause(cause, terms)
    clip = read_clip(folder, run, cause.clip)
    return ShownCause(
        cause=cause,
        terms=terms,
        url=data_url("webp", animation(clip)),
        legend=explain(clip, cause.scene_rung),
        command=rerun_command(run.conditions.again, cause.scene),
    )
