"""News of what has changed, in the wiki or in the answers that a person was given."""

from typing import TYPE_CHECKING

import click

from ..captions import day
from ..words import counted
from .answers import print_prose
from .common import as_option, config_option, json_option, one_line, open_wiki, print_json
from .next_steps import print_next
from .screen import Screen

if TYPE_CHECKING:
    from freshwiki.compiler.results import Update


@click.command()
@click.option("--days", metavar="N", default=7, help="Go back this many days.")
@click.option("--mine", is_flag=True, help="List the changes to answers that you were given, and replies to you.")
@click.option("--news", type=click.Choice(["on", "off"]), help="Turn the messages about your answers on or off.")
@as_option
@json_option
@config_option
def changes(days: int, mine: bool, news: str | None, asker: str | None, as_json: bool) -> None:
    """List what has changed, newest first.

    Changes to the documents are found by `freshwiki sync`, or by a running server. With --json, each change is printed
    on its own line.
    """
    if news:
        _turn_news(news == "on", asker, as_json)
        return
    with open_wiki() as wiki:
        updates = wiki.changes(days, asker=asker, mine=mine)
        if mine and not as_json:
            wiki.news.mark_seen(asker)
    if as_json:
        for update in updates:
            print_json(update)
        return
    screen = Screen()
    for update in updates:
        print_update(screen, update)
        screen.say()
    where = "to the answers that you were given" if mine else "to the wiki"
    screen.say(f"{counted(len(updates), 'change') if updates else 'No changes'} {where} in {counted(days, 'day')}.")
    if cited := next((update for update in updates if update.source and update.kind == "changed"), None):
        print_next(screen, "To read the page", asker, "read", cited.source, cited.document)
    elif not updates:
        print_next(screen, "To look for changes in the documents", None, "sync")
    if mine:
        print_next(screen, "To see the whole wiki's", asker, "changes")
    else:
        print_next(screen, "To see those to your own answers", asker, "changes", "--mine")


def _turn_news(on: bool, asker: str | None, as_json: bool) -> None:
    with open_wiki() as wiki:
        wiki.news.turn(asker, on)
    if as_json:
        print_json({"news": on})
        return
    screen = Screen()
    screen.say(f"You will {'' if on else 'not '}be told when an answer that you were given changes.")
    print_next(screen, "To undo this", asker, "changes", "--news", "off" if on else "on")


def print_update(screen: Screen, update: "Update") -> None:
    screen.say((update.kind, "yellow"), lead=(f"{day(update.at)}  ", "dim"))
    if update.question:
        screen.say((one_line(update.question), "bold"), lead="  ")
    if update.old:
        print_prose(screen, update.old, "  Was: ", "dim")
    if update.new:
        print_prose(screen, update.new, "  Now: " if update.old else "  ")
    if place := update.url or update.entry:
        screen.say((one_line(place), "blue"), lead="  ", wrap=False)
