"""Run a user's code in this process, and tell its failures from ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.interface import ModelError
from wmladder.ladder.models.standalone import NotAModel

TAKING_QUERIES = ("in predict", "in cost", "in log_prob")
NONE_HINT = ". Fields such as query.positions are None unless the spec's inputs name them."


@contextmanager
def user_code(doing: str) -> Iterator[None]:
    """Mark whatever is raised inside as the model's fault. Even `sys.exit(0)` must not pass for success."""
    try:
        yield
    except NotAModel as error:
        raise InputError(str(error)) from None
    except (ModelError, InputError):
        raise
    except (Exception, SystemExit) as error:
        hint = NONE_HINT * (doing in TAKING_QUERIES and "NoneType" in str(error))
        raise ModelError(f"The model raised {type(error).__name__} {doing}: {error}{hint}") from error
