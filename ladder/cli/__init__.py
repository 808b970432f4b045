"""The `wmladder` command. It parses and prints; the work is done elsewhere."""

import io
import sys
import traceback

from wmladder.envs.core.errors import InputError


def main() -> None:
    """Exit with 0 when the work was done, 2 for bad input, 1 when the model raised, and 3 for a missed gate."""
    from wmladder.ladder.cli.commands import app
    from wmladder.ladder.models.interface import ModelError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash a terminal that cannot show it
    try:
        app(prog_name="wmladder")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except ModelError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
