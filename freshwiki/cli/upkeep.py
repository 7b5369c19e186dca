"""Keeping a wiki working: bringing it up to date, and checking its set-up."""

import click

from freshwiki.cli.common import config_option, count, json_option, open_wiki, print_json, warn
from freshwiki.cli.screen import Screen
from freshwiki.errors import ServiceError


@click.command()
@click.option("--no-embed", is_flag=True, help="Leave the embeddings, which take longest, for later.")
@json_option
@config_option
@click.pass_context
def sync(context: click.Context, no_embed: bool, as_json: bool) -> None:
    """Bring the wiki, the sources' mirrors and the embeddings up to date.

    It also finishes pending writes. If a source or a remote cannot be reached it does the rest, and exits with 4.
    """
    with open_wiki() as wiki:
        synced = wiki.sync(embed=not no_embed)
    if as_json:
        print_json(synced)
    else:
        screen = Screen()
        for source in synced.sources:
            state = [count(source.documents, "document")]
            state += [f"{source.unreadable:,} unreadable"] * bool(source.unreadable)
            state += ["not reached"] * bool(source.problem)
            screen.say((source.name, "bold"), f" ({source.kind}): ", (", ".join(state), "red" * bool(source.problem)))
        pending = f", {count(synced.pending, 'write')} pending" if synced.pending else ""
        screen.say(("wiki", "bold"), f": {count(synced.entries, 'entry', 'entries')}{pending}")
        if synced.embedded:
            screen.say((f"Embedded {count(synced.embedded, 'text')}.", "dim"))
    for message in (*synced.notices, *synced.failures):
        warn(message)
    context.exit(ServiceError.exit_status if synced.failures else 0)
