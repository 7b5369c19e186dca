"""What the commands share: their options, opening the wiki, JSON and warnings.

A command ends with a status through `click.get_current_context().exit(n)`, and lets a FreshwikiError rise.
Results for people are printed with `freshwiki.cli.screen`.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

from ..words import UNSHOWN
from .progress import Progress

if TYPE_CHECKING:
    from ..wiki import Wiki

_CONFIG = "freshwiki.config"


def _keep_config(context: click.Context, _: click.Parameter, path: str | None) -> None:
    if path:
        context.meta[_CONFIG] = path


config_option = click.option(
    "--config",
    metavar="FILE",
    type=click.Path(),
    expose_value=False,
    callback=_keep_config,
    help="The config. By default FRESHWIKI_CONFIG, or the freshwiki.toml in this folder or above it.",
)
"""Passes no argument to the command: `config_path` and `open_wiki` know its value."""
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
as_option = click.option(
    "--as", "asker", metavar="EMAIL", help="Act as this person, with the restricted sources that they may read."
)


def config_path() -> str | None:
    """As given before or after the command."""
    path: str | None = click.get_current_context().meta.get(_CONFIG)
    return path


@contextmanager
def open_wiki(progress: Progress | None = None) -> Iterator["Wiki"]:
    """Long work shows its progress on stderr. Print results after the block, when the progress is gone."""
    from ..wiki import Wiki

    with progress or Progress() as shown, Wiki.open(config_path(), progress=shown.update) as wiki:
        yield wiki


def print_json(value: object) -> None:
    """One line of UTF-8, whatever the locale."""
    click.echo(msgspec.json.encode(value))


def safe(text: str) -> str:
    """Text that a terminal only shows. Tabs and line breaks stay."""
    return UNSHOWN.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return safe(" ".join(text.split()))


def warn(message: str) -> None:
    """One line on stderr."""
    click.echo(one_line(message), err=True)


def is_interactive() -> bool:
    """Whether a person is there to see a prompt and answer it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
