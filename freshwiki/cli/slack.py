"""The Slack bot's command."""

import threading

import click

from ..slack_bot import manifest
from .common import config_option
from .serve import announce, long_running, needing


@click.command()
@config_option
@click.option(
    "--manifest",
    "print_manifest",
    is_flag=True,
    help="Print the manifest from which to create the Slack app, and exit.",
)
def slack(print_manifest: bool) -> None:
    """Run the Slack bot, over Socket Mode."""
    if print_manifest:
        click.echo(manifest(), nl=False)
        return
    with needing("slack"):
        from ..slack_bot.app import listening

    with long_running("slack") as wiki, listening(wiki):
        announce("Connected to Slack. Mention the bot in a channel that it is in, or send it a message.")
        threading.Event().wait()
