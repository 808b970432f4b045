"""Frozen suites, exported queries, and folders of predictions as people really save them."""

import json
import shutil
import subprocess
import zipfile

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import wmladder
from wmladder import InputError
from wmladder.envs.core.resize import resize
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.ladder.data.export import export
from wmladder.ladder.models.predictions.clip import Unusable
from wmladder.ladder.models.predictions.decode import decode
from wmladder.scenarios.store.video import write_mp4

pytestmark = pytest.mark.xdist_group("predictions")
QUIET = {"workers": 1, "progress": False}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return wmladder.generate("smoke-v1", tmp_path_factory.mktemp("suite"), rungs="1,2", size=64, **QUIET)


@pytest.fixture(scope="module")
def clips(suite, tmp_path_factory):
    """A flawed model's context and prediction for each file, and its results."""
    folder = tmp_path_factory.mktemp("clips")
    results = wmladder.evaluate("slow-motion", suite=suite, save_predictions=folder / "saved", **QUIET)
    export(suite, folder / "queries", progress=False)
    found = {}
    for query in json.loads((folder / "queries/manifest.json").read_text())["queries"]:
        context = np.load(folder / "queries" / query["file"])["frames"]
        found |= {
            name.removesuffix(".npy"): (context, np.load(folder / "saved" / name)) for name in query["predictions"]
        }
    return found, results


@pytest.fixture
def score(suite, clips, tmp_path):
    """Save every prediction with `save(path without ending, context, frames)`, and score the folder."""

    def run(save, spoil=None, **options):
        folder = tmp_path / "vidéos du modèle"
        shutil.rmtree(folder, ignore_errors=True)
        for name, (context, frames) in clips[0].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            save(folder / name, context, frames)
        for stray in (".DS_Store", "Thumbs.db", f"{name[:-2]}/._0.npy", f"{name[:-2]}/notes.txt"):
            (folder / stray).write_text("stray")
        if spoil:
            spoil([folder / f"{name}.npy" for name, (_, frames) in clips[0].items() if len(frames) == 40])
        return wmladder.evaluate(folder, suite=suite, **options, **QUIET)

    return run


def npy(change):
    return lambda path, context, frames: np.save(path, change(context, frames))


def ffmpeg(ending, *options, fps=10, change=lambda context, frames: frames):
    def save(path, context, frames):
        frames = change(context, frames)
        source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{frames.shape[2]}x{frames.shape[1]}", "-r", str(fps)]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *source, "-i", "-", *options, f"{path}{ending}"]
        subprocess.run(command, input=frames.tobytes(), check=True)

    return save


def images(ending, mode="RGB"):
    def save(path, _context, frames):
        path.mkdir()
        for number, frame in enumerate(frames, 1):
            Image.fromarray(frame).convert(mode).save(path / f"take2 frame{number}{ending}", quality=95)

    return save


def gif(path, _context, frames, duration=100):
    first, *rest = map(Image.fromarray, frames)
    first.save(f"{path}.gif", save_all=True, append_images=rest, duration=duration)


def bars(frames, axis, before, after, level=0):
    return np.pad(frames, [(before, after) if a == axis else (0, 0) for a in range(4)], constant_values=level)


def block(context, frames):
    """The last context frame, then the future, in 4n + 1 frames."""
    return np.concatenate([context[-1:], frames, frames[-1:].repeat(-len(frames) % 4, axis=0)])


RGB = ("-c:v", "libx264rgb", "-crf", "0")
PLAIN = npy(lambda _, frames: frames)
EXACT = {
    "npy": PLAIN,
    "npz": lambda path, _, frames: np.savez(path, frames=frames, note=[1]),
    "a batch axis": npy(lambda _, frames: frames[None]),
    "channels second": npy(lambda _, frames: np.moveaxis(frames, 3, 1)),
    "channels first": npy(lambda _, frames: np.moveaxis(frames, 3, 0)),
    "alpha": npy(lambda _, frames: bars(frames, 3, 0, 1, 255)),
    "floats from 0": npy(lambda _, frames: frames / 255),
    "floats from -1": npy(lambda _, frames: (frames / 127.5 - 1).astype(np.float16)),
    "int64": npy(lambda _, frames: frames.astype(np.int64)),
    "larger": npy(lambda _, frames: frames.repeat(2, axis=1).repeat(2, axis=2)),
    "stretched": npy(lambda _, frames: frames.repeat(2, axis=2)),
    "stretched tall": npy(lambda _, frames: frames.repeat(2, axis=1)),
    "pillarboxed": npy(lambda _, frames: bars(frames, 2, 23, 24)),
    "letterboxed in white": npy(lambda _, frames: bars(frames, 1, 6, 6, 255)),
    "padded": npy(lambda _, frames: bars(frames, 2, 0, 32)),
    "whole context": npy(lambda context, frames: np.concatenate([context, frames])),
    "three of context": npy(lambda context, frames: np.concatenate([context[-3:], frames])),
    "extra at the end": npy(lambda _, frames: np.concatenate([frames, frames[-1:].repeat(7, axis=0)])),
    "4n + 1": npy(block),
    "PNG frames": images(".PNG", "RGBA"),
    "MP4": ffmpeg(".MP4", *RGB),
    "mov labelled 25": ffmpeg(".mov", *RGB, fps=25),
    "mp4 labelled 8": ffmpeg(".mp4", *RGB, fps=8),
    "4n + 1 labelled 16": ffmpeg(".mp4", *RGB, fps=16, change=block),
    "resampled to 30": ffmpeg(".mp4", *RGB, "-vf", "fps=30"),
    "resampled to 24": ffmpeg(".mp4", *RGB, "-vf", "fps=24"),
}
NEAR = {
    "H.264": ffmpeg(".mp4", "-crf", "23", "-pix_fmt", "yuv420p"),
    "letterboxed H.264": ffmpeg(".mp4", "-crf", "23", "-vf", "scale=96:96,pad=170:96:37:0", change=block),
    "webm": ffmpeg(".webm", "-crf", "20", "-deadline", "realtime"),
    "JPEG frames": images(".jpg"),
    "GIF": gif,
    "84 px": npy(lambda _, frames: resize(frames, (84, 84))),
    "odd and smaller": npy(lambda _, frames: resize(frames, (51, 63))),
}


@pytest.mark.parametrize("form", EXACT)
def test_lossless_forms_give_the_same_results(score, clips, form):
    assert score(EXACT[form]).rungs == clips[1].rungs


@pytest.mark.parametrize("form", NEAR)
def test_lossy_forms_give_nearly_the_same(score, clips, form):
    found, expected = score(NEAR[form]).rungs["2"]["metrics"], clips[1].rungs["2"]["metrics"]
    assert found["error"]["value"] == pytest.approx(expected["error"]["value"], abs=0.004)
    assert found["time_scale"]["value"] == pytest.approx(0.7, abs=0.01)


def test_what_was_adapted_is_reported(score):
    adapted = " ".join(
        score(npy(lambda context, frames: bars(block(context, frames), 2, 9, 9) / 255)).conditions["adapted"]
    )
    assert all(words in adapted for words in ("20 clips, bars", "first frame was", "[0, 1]", "16 clips, frames past"))


@pytest.mark.parametrize(
    ("save", "flag", "options"),
    [
        (npy(lambda _, frames: frames.repeat(3, axis=0)), "--fps 30", {"fps": 30}),
        (
            ffmpeg(".mp4", *RGB, "-vf", "fps=20", change=lambda c, f: np.concatenate([c, f])),
            "--fps 20",
            {"fps": 20, "skip_frames": 32},
        ),
        (npy(lambda context, frames: np.concatenate([0 * context[:2], frames])), "--skip-frames", {"skip_frames": 2}),
    ],
)
def test_an_alignment_that_cannot_be_told_asks_for_a_flag(score, clips, save, flag, options):
    with pytest.raises(InputError, match=flag):
        score(save)
    assert score(save, **options).rungs == clips[1].rungs


def test_a_first_frame_in_place_of_the_last_is_not_scored_silently(score):
    with pytest.raises(InputError, match="no frame to spare"):
        score(npy(lambda context, frames: np.concatenate([context[-1:], frames[:-1]])))


@pytest.mark.parametrize("duration", [100, 40, 200])
def test_a_gif_that_merged_equal_frames_is_restored(tmp_path, duration):
    for levels in ([0, 0, 0, 90, 200, 200], [7] * 6):
        gif(
            tmp_path / "0",
            None,
            frames := np.uint8(levels)[:, None, None, None] + np.zeros((32, 32, 3), np.uint8),
            duration,
        )
        np.testing.assert_array_equal(decode(tmp_path / "0.gif", 6, FRAME_DT).frames, frames)


def test_every_problem_is_listed_at_once_or_scored_at_the_cap(score, clips):
    def spoil(paths):
        paths[0].unlink()
        paths[1].write_bytes(b"")
        paths[2].write_bytes(paths[2].read_bytes()[:9999])
        np.save(paths[3], np.load(paths[3])[:30])

    with pytest.raises(InputError, match="4 of 20 predictions") as caught:
        score(PLAIN, spoil)
    assert all(cause in str(caught.value) for cause in ("0 is missing", "0.npy is empty", "cut off", "has 30 frames"))
    results = score(PLAIN, spoil, allow_missing=True)
    late = results.rungs["2"]["metrics"]["late_error"]
    assert (results.conditions["missing"], late["n"], late["value"]) == (4, 4, 0.5)


def test_one_clip_with_its_context_among_those_without_is_refused(score, clips):
    def spoil(paths):
        np.save(paths[0], np.concatenate(clips[0][f"{paths[0].parent.name}/0"]))

    with pytest.raises(InputError, match="starts with 16 frames of the context"):
        score(PLAIN, spoil)


def test_oversized_and_unsafe_files_are_refused_from_their_headers(tmp_path):
    with zipfile.ZipFile(tmp_path / "0.npz", "w") as archive, archive.open("frames.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (4000,) * 4})
    np.save(tmp_path / "1.npy", np.array([{}]), allow_pickle=True)
    Image.new("1", (5000, 5000)).save(tmp_path / "2.png")
    write_mp4(tmp_path / "3.mp4", np.zeros((1100, 32, 32, 3), np.uint8), 10)
    write_mp4(tmp_path / "4.mp4", np.zeros((1, 32, 4200, 3), np.uint8), 10)
    (tmp_path / "5.mp4").write_bytes((tmp_path / "3.mp4").read_bytes()[:3000])
    (tmp_path / "6.mp4").write_text("ffconcat version 1.0\nfile 3.mp4\n")
    causes = ["limits", "without pickle", "limits", "limits", "limits", "cut off", "no video"]
    for path, cause in zip(sorted(tmp_path.iterdir()), causes, strict=True):
        with pytest.raises(Unusable, match=cause):
            decode(path, 40, FRAME_DT)


def test_fresh_scenes_a_frozen_suite_and_saved_predictions_give_the_same_rows(cli, tmp_path):
    scenes = ("--scenes", 1, "--size", 64, "--rungs", "1-6")
    for words in (
        ("generate", "smoke-v1", *scenes, "--out", "suite"),
        ("check", "dataset", "suite"),
        ("eval", "hot", "--suite", "smoke-v1", *scenes, "--out", "fresh", "--save-predictions", "saved"),
        ("eval", "hot", "--suite", "suite", "--out", "frozen"),
        ("check", "predictions", "saved", "--suite", "suite"),
        ("eval", "saved", "--suite", "suite", "--out", "folder"),
    ):
        assert (done := cli(*words)).returncode == 0, done.stderr
    runs = [tmp_path / run for run in ("fresh", "frozen", "folder")]
    results = [json.loads((run / "results.json").read_text()) for run in runs]
    assert len({(run / "scenes.csv").read_bytes() for run in runs}) == 1
    assert len({json.dumps([x["rungs"], x["conditions"]["fingerprint"]]) for x in results}) == 1
    assert (
        "None of the" in cli("check", "predictions", "saved", "--suite", "smoke-v1", "--rungs", 2, "--seed", 1).stderr
    )


@pytest.mark.parametrize("form", ["npz", "mp4"])
def test_an_export_alone_is_enough_for_a_submission_and_holds_no_truth(suite, tmp_path, form):
    export(suite, tmp_path / "queries", form, progress=False)
    text = (tmp_path / "queries/manifest.json").read_text()
    assert not any(word in text for word in ("pushing", "passive", "one-step", "rung", '"seed"'))
    for query in json.loads(text)["queries"]:
        path = tmp_path / "queries" / query["file"]
        given = np.load(path) if form == "npz" else json.loads(path.with_suffix(".json").read_text())
        assert set(given) | {"frames"} == {"frames", "past_actions", "actions", "seeds"}
        context = decode(path, 16, FRAME_DT).frames
        assert len(context) == 16
        (tmp_path / "mine" / query["id"]).mkdir(parents=True)
        np.save(tmp_path / "mine" / query["predictions"][0], context[-1:].repeat(query["horizon"], axis=0))
    (tmp_path / "mine/model.json").write_text('{"name": "still"}\r\n', encoding="utf-8-sig")
    results = wmladder.evaluate(tmp_path / "mine", suite=suite, **QUIET)
    assert results.conditions["model"]["name"] == "still"
    assert [rung["metrics"]["skill"]["value"] for rung in results.rungs.values()] == [0, 0]


def test_a_named_training_set_supplies_the_seen_scenes(tmp_path):
    class Recorder:
        def predict(self, query):
            seen.extend(query.frames[:, -1])
            return query.frames[:, -1:]

    seen, data = [], wmladder.generate("train", tmp_path, episodes=8, size=48, seed=5, progress=False)
    results = wmladder.evaluate(Recorder(), suite="smoke", rungs=1, scenes=6, size=48, train_data=data, **QUIET)
    pushing = [episode for episode in wmladder.load(data) if episode.scenario == "pushing-v2"]
    assert all(any(np.array_equal(episode.pixels[15], frame) for frame in seen) for episode in pushing)
    assert results.rungs["1"]["strata"]["seen"]["metrics"]["error"]["n"] == len(pushing) > 0
