"""Write lossless mp4 files."""

import subprocess
from pathlib import Path

import imageio_ffmpeg

from wmladder.envs.core.arrays import Frames
from wmladder.scenarios.runtime.files import whole_file

# RGB H.264 at a constant rate factor of 0 keeps every value, at any frame size.
LOSSLESS_MP4 = ("-c:v", "libx264rgb", "-crf", "0", "-preset", "veryfast", "-threads", "1", "-f", "mp4")
KEPT_LOG_LENGTH = 200  # characters at the end of ffmpeg's log that an error shows


def write_mp4(path: Path, frames: Frames, fps: float) -> None:
    """Write uint8 frames [T, H, W, 3] atomically and without loss, at `fps` frames a second."""
    height, width = frames.shape[1:3]
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", f"{fps:g}", "-i", "-"]
    with whole_file(path) as partial:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *source, *LOSSLESS_MP4, f"file:{partial}"]
        ffmpeg = subprocess.run(command, input=frames.tobytes(), capture_output=True)
        if ffmpeg.returncode != 0 or ffmpeg.stderr or partial.stat().st_size == 0:
            log = ffmpeg.stderr.decode(errors="replace").strip()
            raise OSError(f"ffmpeg failed ({log[-KEPT_LOG_LENGTH:]})")
