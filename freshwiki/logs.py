"""The log of a server, or of a command run with --verbose: one JSON object a line, on stderr."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from freshwiki.compiler.logs import with_causes


class JsonLines(logging.Formatter):
    """Formats each record as one line of JSON.

    An exception's message may quote a question or a restricted document, so only its type and stack are kept.
    """

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line |= _described(error)
            if causes := with_causes(error)[1:]:
                line["causes"] = [_described(cause) for cause in causes]
        return json.dumps(line, default=str)


def _described(error: BaseException) -> dict[str, object]:
    frames = traceback.walk_tb(error.__traceback__)
    stack = [f"{frame.f_globals.get('__name__')}:{number}" for frame, number in frames]
    return {"error": type(error).__name__, "stack": stack}


def log_to_stderr(*, verbose: bool = False) -> None:
    """Starts the log. Libraries may log only warnings and errors, because below that they log URLs and payloads."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    product_log = logging.getLogger("freshwiki")
    # A server calls this after --verbose has been read, and must not undo it.
    product_log.setLevel(logging.DEBUG if verbose else min(product_log.getEffectiveLevel(), logging.INFO))
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # Otherwise DBOS adds a handler of its own.
