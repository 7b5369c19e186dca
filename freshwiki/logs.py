"""The logs of long-running processes: one JSON object a line, on stderr."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    """An exception's message may quote a question or a restricted document, so only its type and place are kept."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.walk_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["stack"] = [f"{frame.f_globals.get('__name__')}:{number}" for frame, number in frames]
        return json.dumps(line, default=str)


def log_to_stderr() -> None:
    """Libraries are heard from warnings up: below that they log URLs and payloads."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("freshwiki").setLevel(logging.INFO)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it adds a handler of its own
