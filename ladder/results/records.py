"""A run's results as typed records. `codec.py` holds their stored form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wmladder.envs.core.sizes import FrameSize, size_text
from wmladder.ladder.core.probe_report import ProbeReport
from wmladder.ladder.core.table import MODEL
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.verdict import Decision
from wmladder.ladder.stats.intervals import Estimate
from wmladder.scenarios.core.tags import Tags

Metrics = Mapping[str, Estimate]  # by the metric's name
UNNAMED_MODEL = "MODEL"  # in a command, stands for a model that was given as an object


@dataclass(frozen=True)
class Figures:
    """Every source's metrics on one set of scenes.

    Attributes:
        metrics: The model's. The readout's own error is among them, as `floor`.
        baselines: Those of each baseline, each control, the observer and the floor, by the source's name.
    """

    metrics: Metrics = field(default_factory=dict)
    baselines: Mapping[str, Metrics] = field(default_factory=dict)

    @property
    def by_source(self) -> dict[str, Metrics]:
        """The model's metrics, and then the other sources'."""
        return {MODEL: self.metrics, **self.baselines}


@dataclass(frozen=True)
class TrackResult:
    """A rung's verdict and figures on one track, which is one form of the model's output, such as pixels.

    Attributes:
        track: The track's name. It is None, and there are no figures, if nothing was scored.
        overall: On the scenes that the rung judges.
        strata: On each stratum's scenes.
        objects: The model's metrics for each body.
    """

    track: str | None
    decision: Decision
    overall: Figures = field(default_factory=Figures)
    strata: Mapping[str, Figures] = field(default_factory=dict)
    objects: Mapping[str, Metrics] = field(default_factory=dict)


@dataclass(frozen=True)
class Draws:
    """How many of the scenes drawn for a stratum were valid."""

    kept: int
    share_kept: float
    rejected: Mapping[str, int]  # a count for each reason


@dataclass(frozen=True)
class Example:
    """A scene that the report shows."""

    label: str  # worst, median or best
    scene: str  # its id, such as pushing/17
    value: float  # of the metric that the rung ranks by
    rank: int  # 1 is the best
    of: int  # scenes that were ranked
    clip: str  # the path of its arrays, within the run's folder


@dataclass(frozen=True)
class ComparedScenes:
    """The planned scenes of a rung, without those that are scored only because the model was trained on them."""

    scenarios: tuple[str, ...]  # sorted
    first: str  # a digest of each one's first scene, which is known before a model is run
    truth: str | None  # a digest of all of them, as they were scored; None if they were not


@dataclass(frozen=True)
class RungResult:
    """All that a run found on one rung.

    Attributes:
        main: The track that decides the verdict.
        other_tracks: Those that are scored apart, by name.
        draws: By stratum.
        tags: By stratum.
        truth: A digest of the planned scenes' ground truth. None if nothing was scored.
        examples: None unless the run was written to a folder.
        fingerprint: Of all that its numbers depend on, apart from the model. None in a run of release 0.1.0.
        compared_scenes: None in such a run too.
    """

    title: str
    main: TrackResult
    other_tracks: Mapping[str, TrackResult] = field(default_factory=dict)
    draws: Mapping[str, Draws] = field(default_factory=dict)
    tags: Mapping[str, Tags] = field(default_factory=dict)
    truth: str | None = None
    examples: tuple[Example, ...] | None = None
    fingerprint: str | None = None
    compared_scenes: ComparedScenes | None = None

    @property
    def track(self) -> str | None:
        """The main track's name, or None if nothing was scored."""
        return self.main.track

    @property
    def decision(self) -> Decision:
        """The main track's decision, which is the rung's."""
        return self.main.decision

    @property
    def metrics(self) -> Metrics:
        """The model's overall metrics on the main track."""
        return self.main.overall.metrics


@dataclass(frozen=True)
class ModelInfo:
    """The model that was evaluated."""

    name: str
    privileged: bool  # it reads the simulator's state
    spec: Mapping[str, Any]  # the fields of its `ModelSpec`, as JSON values


@dataclass(frozen=True)
class PlanningConditions:
    """What rung 7 was allowed."""

    budget: Mapping[str, object]  # the fields of the planner's budget
    episodes: int  # scenes of each task that were played in closed loop


@dataclass(frozen=True)
class SharedConditions:
    """What must be equal for two runs to be compared on every rung. None of it depends on the model."""

    suite: str
    rungs: tuple[int, ...]
    scenarios: tuple[str, ...]
    scenes: int  # a stratum
    first_scene: int  # its index
    horizon: int  # frames
    seed: int
    training_seed: int  # of the scenes that count as seen
    size: FrameSize
    dt: float  # s a frame
    context: int  # frames
    samples: int
    paired_samples: int
    planning: PlanningConditions | None  # None if no rung plays in closed loop
    world: str  # the name of its kind
    objective: str  # GOAL or REWARD
    world_details: Mapping[str, object]  # what this kind of world records, such as its renderer
    readout: str  # the name of the one that read any frames
    readout_version: int
    method: int  # the version of the metrics
    truth: str  # a digest of each stratum's first scene
    thresholds: Mapping[str, float]

    @property
    def size_text(self) -> str:
        return size_text(self.size)

    @property
    def scale(self) -> float:
        """The width of the view as a multiple of the tabletop's. It is 1 unless the world records another."""
        scale = self.world_details.get("scale")
        return scale if isinstance(scale, int | float) else 1.0


@dataclass(frozen=True)
class Rerun:
    """How to score a run's scenes again."""

    arguments: tuple[str, ...]  # of `wmladder eval`
    scenarios: Mapping[str, str]  # for each scenario that the user chose, the value of --scenario that loads it


@dataclass(frozen=True)
class Conditions:
    """All that is needed to repeat a run, or to tell whether two runs compare."""

    fingerprint: str  # of `shared`, as the release that made the run took it
    model: ModelInfo
    adapted: tuple[str, ...]  # a sentence for each way in which the run was adapted to the model or the world
    missing: int  # predictions that were unusable, and were scored at the cap
    probe: ProbeReport | None
    shared: SharedConditions
    versions: Mapping[str, str]  # of wmladder and what it depends on
    again: Rerun

    @property
    def setting(self) -> Setting:
        """What the rungs knew of the model, as far as it picks the scenes that were judged."""
        return Setting(
            samples=self.shared.samples,
            paired_samples=self.shared.paired_samples,
            context=self.model.spec["context"],
            uses_actions=self.model.spec["uses_actions"],
            scale=self.shared.scale,
        )


@dataclass(frozen=True)
class Cause:
    """One entry of a diagnosis."""

    cause: str  # a fixed name, such as actions_late
    kind: str  # wiring, drawing, dynamics or unknown
    title: str
    rungs: tuple[int, ...]  # that it shows on or explains
    text: str  # the evidence
    next: str  # one thing to try
    scene: str | None  # the id of one that shows it, if any does
    scene_rung: int | None
    clip: str | None = None  # the path of that scene's arrays, if the run was written to a folder


@dataclass(frozen=True)
class RunResult:
    """What an evaluation found."""

    conditions: Conditions
    rungs: Mapping[int, RungResult]  # by number
    files: Mapping[str, str] = field(default_factory=dict)  # checksums of scenes.csv and the clips, by their paths
    diagnosis: tuple[Cause, ...] | None = None  # the likeliest first; None in a run that is older than diagnoses
