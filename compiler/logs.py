"""Loggers for the core. A record holds ids, counts and our own words: never a question or a source's text."""

import logging
import traceback

# Without a handler Python prints warnings itself, and a library should be quiet until its program asks.
logging.getLogger("freshwiki").addHandler(logging.NullHandler())


def get_logger(name: str) -> logging.Logger:
    """Returns a logger whose tracebacks give each exception's type and frames.

    They leave out its message, which may quote a question or a document.
    """
    logger = logging.getLogger(name)
    logger.addFilter(_hide_exception_messages)
    return logger


def _hide_exception_messages(record: logging.LogRecord) -> bool:
    if record.exc_info and (error := record.exc_info[1]):
        # A formatter uses this text, if it is there, instead of formatting the exception itself.
        record.exc_text = "\nCaused by:\n".join(map(_traceback, with_causes(error)))
    return True


def with_causes(error: BaseException) -> list[BaseException]:
    """The error, then the one that led to it, and so on."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) is not None and cause not in chain:
        chain.append(cause)
    return chain


def _traceback(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
