"""Run a user's code in this process, and tell its failures from ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.interface import ModelError
from wmladder.scenarios.loading.imports import BadTarget

TAKING_QUERIES = ("in predict", "in cost", "in log_prob")
NONE_HINT = ". Fields such as query.positions are None unless the spec's inputs name them."


@contextmanager
def user_code(doing: str) -> Iterator[None]:
    """Report whatever the block raises as a `ModelError`, unless it is bad input.

    `SystemExit` counts too, so that a model's `sys.exit(0)` cannot pass for success.

    Args:
        doing: Words that complete "The model raised ValueError ...", such as "in predict".
    """
    try:
        yield
    except BadTarget as error:
        raise InputError(str(error)) from None
    except (ModelError, InputError):
        raise
    except (Exception, SystemExit) as error:
        message = f"The model raised {type(error).__name__} {doing}: {error}"
        if doing in TAKING_QUERIES and "NoneType" in str(error):
            message += NONE_HINT
        raise ModelError(message) from error
