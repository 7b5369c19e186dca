"""The long-running commands: the web app with its API, and MCP."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from ..errors import NotSetUpError, how_to_install
from .common import as_option, config_option, config_path, warn

if TYPE_CHECKING:
    from ..wiki import Wiki


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Wraps the imports of an extra's libraries, and says how to install the extra if they fail."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise NotSetUpError(f"This command needs the {extra} extra. {how_to_install(extra)}") from error


@contextmanager
def long_running(extra: str) -> Iterator["Wiki"]:
    """Opens a wiki with background jobs and JSON logs. SIGTERM ends the block, and the process then exits with 0."""
    from ..logs import log_to_stderr

    with needing(extra):
        from ..jobs import running

    log_to_stderr()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with running(config_path()) as wiki:
        yield wiki


def announce(message: str) -> None:
    """Prints a plain line in a terminal. Anywhere else stderr is a log, in which every line must be JSON."""
    if sys.stderr.isatty():
        warn(message)
    else:
        logging.getLogger(__name__).info(message)


@click.command()
@config_option
@click.option(
    "--host", help="Listen on this address. Any address other than loopback needs sign-in.  [default: 127.0.0.1]"
)
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Listen on this port. 0 picks a free port.  [default: 8000]"
)
@click.option("--slack", "with_slack", is_flag=True, help="Run the Slack bot too.")
def serve(host: str | None, port: int | None, with_slack: bool) -> None:
    """Serve the web chat, the HTTP API and MCP."""
    with needing("server"):
        from ..mcp_server import OverHttp
        from ..web.app import create_app
        from ..web.policy import Policy
        from ..web.server import address_of, listen, run
    from ..concurrency import QuestionRunner
    from ..config.load import load_config

    settings = load_config(config_path()).settings
    host = host or settings.server.host
    policy = Policy(settings, host, os.environ)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, settings.server.port if port is None else port))
        wiki = stack.enter_context(long_running("server"))
        runner = QuestionRunner(wiki)
        if with_slack:
            with needing("slack"):
                from ..slack_bot.app import listening
            stack.enter_context(listening(wiki))
        app = create_app(wiki, policy, runner, OverHttp(wiki, runner))
        announce(f"Serving at {settings.server.url or address_of(listener)}")
        run(app, listener)


@click.command()
@config_option
@as_option
def mcp(asker: str | None) -> None:
    """Serve MCP on stdin and stdout, for a coding agent."""
    with needing("mcp"):
        from ..mcp_server import serve_stdio

    with long_running("mcp") as wiki:
        serve_stdio(wiki, asker)
