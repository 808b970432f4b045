"""Run a user's code in this process, and tell its failures from ours."""

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.imports import BadTarget
from wmladder.ladder.models.interface import ModelError, Query
from wmladder.scenarios.core.own_folder import OwnFolder

TAKING_QUERIES = ("in predict", "in cost", "in log_prob")
NONE_HINT = ". Fields such as query.positions are None unless the spec's inputs name them."


class UserCode:
    """A block that reports whatever it raises as a `ModelError`, unless that is bad input.

    `SystemExit` counts too, so that a model's `sys.exit(0)` cannot pass for success. This is a class because a
    generator's context manager would let `StopIteration` through.

    Args:
        doing: Words that complete "The model raised ValueError ...", such as "in predict".
        folder: The model's working folder.
        query: What the model was given, whose shapes are added to the message.
    """

    def __init__(self, doing: str, folder: OwnFolder, query: Query | None = None) -> None:
        self._doing = doing
        self._folder = folder
        self._query = query

    def __enter__(self) -> None:
        self._folder.__enter__()

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._folder.__exit__()
        if isinstance(error, BadTarget):
            raise InputError(str(error)) from None
        if isinstance(error, Exception | SystemExit) and not isinstance(error, ModelError | InputError):
            message = f"The model raised {type(error).__name__} {self._doing}: {error}"
            if self._doing in TAKING_QUERIES and "NoneType" in str(error):
                message += NONE_HINT
            if self._query is not None:
                message += f"\n{_shapes_of(self._query)}"
            raise ModelError(message) from error


def _shapes_of(query: Query) -> str:
    """A network that was built for another world usually fails on one of these."""
    return (
        f"It was given frames {list(query.frames.shape)} and actions {list(query.actions.shape)}, "
        f"so an action has the size {query.actions.shape[-1]} here."
    )
