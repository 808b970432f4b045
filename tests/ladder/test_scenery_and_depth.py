"""Off the tabletop, scenery hides parts, depth counts, and a model that forgets them is told so."""

import numpy as np
import pytest

import wmladder
from wmladder.envs.core.kinds import shared_renderer
from wmladder.ladder.core.exchange import PIXELS, POSITIONS, Answer
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.queries import make_prompt
from wmladder.ladder.readout.keypoints.reader import KeypointReadout
from wmladder.ladder.readout.probe.probe import ProbeClips, fit_probe
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import score
from wmladder.scenarios.core.simulate import play

# A red ball slides along x, z and y. The camera stands at y = -2, and looks along y.
WORLD = """
<mujoco>
  <option timestep="0.025" gravity="0 0 0"/>
  <visual><quality shadowsize="0" offsamples="0" numslices="12" numstacks="8"/><headlight ambient="1 1 1"/></visual>
  <asset><material name="glass" rgba="0 0 1 0.3"/></asset>
  <default><geom contype="0" conaffinity="0" rgba="0 0.6 0 1"/></default>
  <worldbody>
    <camera pos="0 -2 0.4" xyaxes="1 0 0 0 0 1"/>
    {scenery}
    <body name="ball" pos="0 0 0.4">
      <joint name="x" type="slide" axis="1 0 0" range="-0.7 0.7"/>
      <joint name="z" type="slide" axis="0 0 1" range="-0.7 0.7"/>
      <joint name="y" type="slide" axis="0 1 0" range="-0.7 0.7"/>
      <geom size="0.08" mass="1" rgba="1 0 0 1"/>
    </body>
  </worldbody>
  <actuator>{motors}</actuator>
</mujoco>
"""
WALL = '<geom type="box" pos="0 -0.3 0.4" size="0.2 0.02 0.6"/>'
SCENERY = {
    "wall": WALL,
    "floor": '<geom type="plane" size="3 3 0.1"/>',
    "mocap": '<body mocap="true" pos="0.1 -0.5 0.2"><geom size="0.25"/></body>',
    "housing round the camera": '<geom type="box" pos="0 -2 0.4" size="0.2 0.2 0.2"/>' + WALL,
}
SEE_THROUGH = {
    "glass": WALL.replace("/>", ' material="glass" rgba="0.5 0.5 0.5 1"/>'),
    "undrawn": WALL.replace("/>", ' group="3"/>'),
    "behind": WALL.replace("-0.3", "0.3"),
}
SIZE = 64


def write_world(folder, scenery="", motors="xzy"):
    path = folder / "world.xml"
    actuators = "".join(f'<motor joint="{joint}" gear="2" ctrlrange="-1 1"/>' for joint in motors)
    path.write_text(WORLD.format(scenery=scenery, motors=actuators))
    return path


def is_red(frames):
    return (frames[..., 0] > 128) & (frames[..., 1] < 60)


@pytest.fixture
def red_readout(monkeypatch):
    """In place of the keypoint network, which takes minutes to train: the middle of the red pixels, at depth 0."""

    def find_bodies(_self, scene, frames, _context):
        points = np.full((len(frames), 1, 2), np.nan)
        for index, red in enumerate(is_red(frames)):
            if red.any():
                points[index] = (np.argwhere(red).mean(axis=0)[::-1] + 0.5) / len(red)
        return Reading.of_positions(scene.camera.unproject(points, np.zeros(1)))

    monkeypatch.setattr(KeypointReadout, "find_bodies", find_bodies)


@pytest.fixture(scope="module")
def half_walled(tmp_path_factory):
    wall = '<geom type="box" pos="-1 -0.3 0.4" size="1 0.02 2"/>'
    return write_world(tmp_path_factory.mktemp("half"), wall, motors="z")


def crossing(path):
    """The ball goes down and to the right, across the middle of the view and through the floor."""
    scene = wmladder.mjcf(path, qpos=[-0.5, 0.1, 0], qvel=[0.5, -0.35, 0])
    return scene, play(scene, scene.action_space.resting(40)).clip


@pytest.mark.parametrize("name", SCENERY)
def test_scenery_hides_what_it_hides_in_the_frames(tmp_path_factory, name):
    red_pixels = []
    for scenery in ("", SCENERY[name]):
        scene, clip = crossing(write_world(tmp_path_factory.mktemp("world"), scenery))
        footage = shared_renderer(scene, (96, 96)).film(clip)
        red_pixels.append(is_red(footage.frames).sum(axis=(1, 2)))
    shares = red_pixels[1] / red_pixels[0]
    assert (shares == 0).sum() >= 3
    assert footage.hidden[shares == 0].mean() > 0.8 and footage.visible[shares == 0].max() < 0.02
    assert not footage.hidden[shares > 0.05].any()
    assert (footage.visible[shares > 0.6] == 1).all()
    np.testing.assert_allclose(footage.visible[shares < 0.4, 0], shares[shares < 0.4], atol=0.1)


@pytest.mark.parametrize("name", SEE_THROUGH)
def test_what_can_be_seen_through_hides_nothing(tmp_path, name):
    scene, clip = crossing(write_world(tmp_path, SEE_THROUGH[name]))
    assert (shared_renderer(scene, (SIZE, SIZE)).sight(clip).visible == 1).all()


def test_a_part_is_hidden_where_it_is_put_and_not_where_its_joints_are(tmp_path):
    scene, clip = crossing(write_world(tmp_path, WALL))
    swapped = clip[[0, 20]].with_positions(clip.positions[[20, 0]])
    assert shared_renderer(scene, (SIZE, SIZE)).sight(swapped).hidden[:, 0].tolist() == [True, False]


def test_a_ball_behind_a_wall_makes_a_scene_of_rung_3_that_leaks_nothing(tmp_path):
    path = write_world(tmp_path, WALL)

    @wmladder.scenario("behind", rung=3)
    def behind(rng):
        """A ball passes behind a wall, from the tenth frame on."""
        return wmladder.rollout(wmladder.mjcf(path, qpos=[-0.3, 0, 0], qvel=[0.3, 0, 0]), subject="ball")

    plan = make_plan("smoke", scenarios="behind", size=32)
    spec = ModelSpec(inputs=("positions", "proprio"))
    (question,) = prepare(plan, spec, plan.case_ids(3)[0]).questions
    fields = make_prompt(question, spec).fields
    x = -0.3 + 0.3 * 0.05 * np.arange(16)
    edge = 0.2 * 2 / 1.68  # of the wall, as it is seen at the ball's distance
    for name in ("positions", "proprio"):
        unknown = np.isnan(fields[name].reshape(16, -1))
        assert unknown[x - 0.085 > -edge].all()
        assert not unknown[x - 0.06 < -edge].any()


def test_a_scene_in_which_a_wall_hides_everything_has_no_error_on_pixels(half_walled, red_readout):
    def start(rng):
        """The ball rises: behind the wall in the first scene, and in the open in the others."""
        qpos = [0.45 if rng.index else -0.45, -0.4, 0]
        return wmladder.mjcf(half_walled, qpos=qpos, qvel=[0, 0.3, 0])

    generators = {
        1: lambda rng: wmladder.rollout(start(rng)),
        2: lambda rng: wmladder.rollout(start(rng), [[0]] * 30 + [[0.3]] * 10),
        4: lambda rng: wmladder.branch_pair(start(rng), [[0.4]] * 8, [[-0.4]] * 8),
        6: lambda rng: wmladder.many_runs(start(rng), subject="ball"),
    }
    for rung, generate in generators.items():
        wmladder.scenario(f"rising-{rung}", rung=rung)(generate)
    options = {"suite": "smoke", "size": 32, "workers": 1, "progress": False}
    results = wmladder.evaluate("oracle", scenarios=[f"rising-{rung}" for rung in generators], scenes=2, **options)
    for rung in "124":
        metrics = results.rungs[rung]["metrics"]
        assert metrics["error"]["n"] == 1
        assert metrics["error"]["value"] == pytest.approx(metrics["floor"]["value"])
    never_shown = wmladder.evaluate("oracle", scenarios="rising-4", scenes=1, **options)
    assert never_shown.rungs["4"]["verdict"] == "not_applicable"


def screen_flags(path, track, predict):
    """The flags of rung 3 for 32 scenes, of which a few are scored and the rest repeat them."""
    plan = make_plan("smoke", scenarios=f"mjcf:{path},only=screen-long", scenes=4, size=32)
    rows = []
    for case_id in plan.case_ids(3):
        prepared = prepare(plan, ModelSpec(), case_id)
        answer = predict(prepared.filmed)
        scored = score(prepared, {"main": Answer(frames=answer) if track == PIXELS else Answer(positions=answer)})
        rows.append(scored.row)
    decision = summarise(plan.ladder[3], 8 * rows, plan.setting(ModelSpec()), 32).main.decision
    return {flag.name for flag in decision.flags}


def true_frames(filmed):
    return filmed.future("main").frames[None]


def erased_ball(filmed):
    frames = true_frames(filmed).copy()
    frames[is_red(frames)] = 0  # the background's colour
    return frames


def screen_stays(filmed):
    frames = true_frames(filmed).copy()
    first = filmed.future("main").hidden[:, 0].argmax()
    frames[:, first:] = frames[:, first]
    return frames


def static(filmed):
    frames = np.random.default_rng(0).integers(0, 256, true_frames(filmed).shape, np.uint8)
    return frames * np.array([0, 1, 1], np.uint8)


@pytest.fixture(scope="module")
def plain_world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("plain"), motors="xz")


@pytest.mark.parametrize(
    ("predict", "flags"),
    [
        (true_frames, set()),
        (erased_ball, {"forgets_hidden"}),
        (screen_stays, {"forgets_hidden"}),
        (static, {"unreadable"}),
    ],
)
def test_forgetting_behind_the_screen_is_told_from_bad_drawing(plain_world, red_readout, predict, flags):
    assert screen_flags(plain_world, PIXELS, predict) == flags


def test_positions_that_stay_where_they_were_last_seen_have_forgotten(plain_world):
    def last_seen(filmed):
        branch = filmed.case.first
        sight = filmed.sight("main")
        last = np.flatnonzero(sight.visible[: sight.hidden[:, 0].argmax(), 0])[-1]
        frames = np.minimum(branch.context + np.arange(branch.horizon), last)
        return branch.clip.positions[None, frames]

    assert screen_flags(plain_world, POSITIONS, last_seen) == {"forgets_hidden"}
    assert screen_flags(plain_world, POSITIONS, lambda filmed: filmed.case.first.positions) == set()


@pytest.mark.parametrize("latent", ["vector", "grid"])
def test_the_probe_reads_depth(tmp_path, latent):
    scene = wmladder.mjcf(write_world(tmp_path))
    places = np.random.default_rng(0).uniform(-0.4, 0.4, (32, 16, 1, 3))  # a depth of 0.2 m on average
    centres = (np.arange(8) + 0.5) / 8

    def encode(_frames, actions):
        positions = actions[:, :, 0]  # the clips below hand them over here
        if latent == "vector":
            return positions
        column, row = np.moveaxis(scene.camera.project(positions, (1, 1)), -1, 0)[..., None, None]
        heat = np.exp(-((centres - column) ** 2 + (centres[:, None] - row) ** 2) / (2 * (0.6 / 8) ** 2))
        return np.stack([heat, np.broadcast_to(positions[..., 2, None, None], heat.shape)], axis=-1)

    def clips():
        frames = np.zeros((1, 16, 64, 64, 3), np.uint8)
        return (ProbeClips(scene, frames, own[None], own, np.ones((16, 1), bool)) for own in places)

    probe, report = fit_probe(encode, clips, len(places))
    read = probe.read(scene, encode(None, places[-1:])[0], places[-1, 0])
    assert np.abs(read - places[-1])[..., 2].mean() < 0.01
    assert report.floor.value < 0.02


def test_rung_6_charges_stated_positions_for_their_depth(tmp_path):
    path = write_world(tmp_path)
    plan = make_plan("smoke", scenarios=[f"mjcf:{path},only=noise-twin"], scenes=1, size=32)
    prepared = prepare(plan, ModelSpec(stochastic=False), plan.case_ids(6)[0])
    too_near = prepared.case.first.positions + np.array([0, 0, 0.25])
    values = score(prepared, {"main": Answer(positions=too_near)}).row.values
    assert values[POSITIONS, "model", "error", ""] == pytest.approx(0.25)
