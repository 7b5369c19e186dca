"""The command line. A command's module is imported only when that command is used."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from ..config.tables import suggestion
from ..errors import FreshwikiError, ServiceError
from ..version import VERSION
from .common import config_option, warn

MODULES = {
    "init": "init",
    "ask": "ask",
    "rate": "ask",
    "escalate": "ask",
    "changes": "changes",
    "inbox": "inbox",
    "resolve": "inbox",
    "dismiss": "inbox",
    "teach": "teach",
    "seed": "seed",
    "search": "browse",
    "show": "browse",
    "read": "browse",
    "export": "browse",
    "sync": "upkeep",
    "doctor": "upkeep",
    "lint": "lint",
    "review": "lint",
    "stats": "measure",
    "eval": "measure",
    "serve": "serve",
    "slack": "slack",
    "mcp": "serve",
    "demo": "demo",
}
"""The module that defines each command. The help lists the commands in this order."""
_TAKE_TEXT = (" ask", " search", " teach", " resolve")
ALLOCATIONS_PER_COLLECTION = 100_000
INTERRUPTED, PIPE_CLOSED = 130, 141  # A shell reports SIGINT and SIGPIPE with these statuses.


class LazyCommands(click.Group):
    """The group of all commands. It imports a command when it is first needed, so that starting is quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            if ctx.resilient_parsing:  # the shell is completing a word
                return None
            ctx.fail(f"There is no command {cmd_name[:100]!r}. {suggestion(cmd_name[:100], MODULES)}")
        members = vars(import_module(f"freshwiki.cli.{MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        """Handles Ctrl-C and a closed pipe. Click would exit with 1, which here means that nothing was found."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise click.Abort from None
        except BrokenPipeError:
            _abandon_stdout()
            ctx.exit(PIPE_CLOSED)


@click.group(
    "freshwiki",
    cls=LazyCommands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@config_option
@click.option("-v", "--verbose", is_flag=True, help="Log what freshwiki does, and any traceback, to stderr.")
@click.version_option(VERSION, message="%(prog)s %(version)s")
def commands(verbose: bool) -> None:
    """freshwiki answers questions from your documents, with citations. It saves the answers that you rate up in a
    wiki on a git branch, and checks each saved claim against its source before using it again.

    Run `freshwiki demo` to see it work, or `freshwiki init FOLDER` to start on your own documents.
    """
    if verbose:
        from ..logs import log_to_stderr

        log_to_stderr(verbose=True)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # Collecting garbage among the imports' objects, and again at exit, is a third of a known question's time.
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # NumPy's idle threads would spin for a tenth of a second, on the cores that indexing and the models need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # its encoding may lack a source's characters
    sys.exit(_run(arguments))


def _run(arguments: Sequence[str] | None) -> int:
    """Runs the command and returns its exit status. An expected error becomes one line on stderr."""
    try:
        return int(commands.main(arguments, prog_name="freshwiki", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "freshwiki"
        takes_text = isinstance(error, click.NoSuchOption) and command.endswith(_TAKE_TEXT)
        hint = " Text that begins with a dash goes last, after `--`." if takes_text else ""
        warn(f"{error.format_message()}{hint} See `{command} --help`.")
        return error.exit_code
    except click.ClickException as error:
        warn(error.format_message())
        return error.exit_code
    except FreshwikiError as error:
        warn(str(error))
        return error.exit_status
    except OSError as error:
        warn(
            f"Could not use {error.filename or 'the disk'}: {error.strerror or error}. Check its space and permissions."
        )
        _abandon_stdout()
        return ServiceError.exit_status
    except (click.Abort, KeyboardInterrupt):
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C, while threads end, is quiet too
        return INTERRUPTED


def _abandon_stdout() -> None:
    """Discards stdout if it cannot be written. Python flushes it at exit, and would report the same failure again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
