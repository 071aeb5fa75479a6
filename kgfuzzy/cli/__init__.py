"""The command line: each command parses its options, calls the API and prints."""

import errno
import os
import sys

from kgfuzzy.cli import answers, data, models, publishing, research
from kgfuzzy.cli.app import app
from kgfuzzy.errors import KgfuzzyError, UsageError

__all__ = ["answers", "app", "data", "main", "models", "publishing", "research"]


def main() -> None:
    """The one place where an expected failure becomes a message and an exit status."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="kgfuzzy")
    except KgfuzzyError as error:
        message, status = str(error), 1 + isinstance(error, UsageError)
    except OSError as error:
        full = error.errno == errno.ENOSPC or os.strerror(errno.ENOSPC) in str(error)
        remedy = "Free some disk space and run it again" if full else "Check the path and its permissions"
        message, status = f"{error}. {remedy}; the store is as it was.", 1
    except UnicodeDecodeError as error:
        message, status = f"A file is not UTF-8 ({error.reason} at byte {error.start}). Save it as UTF-8.", 1
    except MemoryError:
        message, status = (
            "Out of memory. Lower --batch, --negatives or --dimension, or leave predicates out with --ignore.",
            1,
        )
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
