"""Lossless mp4."""

import subprocess
from pathlib import Path

import imageio_ffmpeg

from wmladder.envs.core.arrays import Frames
from wmladder.scenarios.runtime.files import whole_file


def write_mp4(path: Path, frames: Frames, fps: float) -> None:
    """RGB H.264 at crf 0, which keeps every value at any size."""
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{frames.shape[2]}x{frames.shape[1]}", "-r", f"{fps:g}"]
    codec = ["-c:v", "libx264rgb", "-crf", "0", "-preset", "veryfast", "-threads", "1", "-f", "mp4"]
    with whole_file(path) as partial:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *source, "-i", "-", *codec, f"file:{partial}"]
        done = subprocess.run(command, input=frames.tobytes(), capture_output=True)
        if done.returncode or done.stderr or not partial.stat().st_size:
            raise OSError(f"ffmpeg failed ({done.stderr.decode(errors='replace').strip()[-200:]})")
