"""Where work that can be done again is kept between runs."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def cache_folder(sources: Iterable[Path], home: str | None = None) -> Path:
    """A folder named after the files that the work depends on, so that nothing stale is read after an upgrade."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(set(sources)))).hexdigest()
    home = home or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(home), "wmladder", digest[:16])  # noqa: PTH111 (pathlib raises if homeless)
