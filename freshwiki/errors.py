"""Every error that we raise on purpose. A message is one line: the cause, then the mend."""

import shlex
import sys


def how_to_install(extra: str) -> str:
    """Names this very Python: in one that lacks freshwiki, pip would look the name up on an index."""
    return f"Run `{shlex.join([sys.executable, '-m', 'pip', 'install', f'freshwiki[{extra}]'])}`."


class FreshwikiError(Exception):
    exit_status = 2


class UsageError(FreshwikiError):
    """The caller asked for something that cannot be done."""


class NotFoundError(UsageError):
    """No such answer or entry, or none that this person may see."""


class ConfigError(FreshwikiError):
    """freshwiki.toml is wrong."""


class NotSetUpError(FreshwikiError):
    """There is no config, or a needed extra is not installed."""

    exit_status = 3


class ServiceError(FreshwikiError):
    """Something outside failed: a source, git, the database, the disk or the model API."""

    exit_status = 4


class BusyError(ServiceError):
    """The process is already researching as many new questions as it may."""


class SourceError(ServiceError):
    """A source cannot be listed or searched. That says nothing about what it holds."""


class EngineError(ServiceError):
    """The engine gave no usable judgement: no key, an outage, a refusal, a junk reply or a spent budget."""


class UnusableReply(EngineError):
    """The model answered and was paid, to no use. The same request is likely to end the same way."""
