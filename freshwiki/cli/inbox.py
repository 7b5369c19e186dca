"""What waits for an owner, and deciding on it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, get_args

import click

from freshwiki.compiler.results import Change, Item, ItemKind

from ..captions import DETAILS, day, exhibit_label
from ..errors import NotFoundError, UsageError
from ..words import clip_words, counted
from .answers import print_change, print_prose
from .common import as_option, config_option, json_option, one_line, open_wiki, print_json, warn
from .next_steps import print_next
from .progress import ProgressDisplay
from .screen import Screen
from .teach import typed_answer, until_option

if TYPE_CHECKING:
    from ..wiki import Wiki

ITEMS_SHOWN = 10


@click.command()
@click.argument("item_id", metavar="[ID]", required=False)
@click.option("--kind", type=click.Choice(get_args(ItemKind)), help="List only items of this kind.")
@click.option("--seeded", is_flag=True, help="List every answer from `freshwiki seed` that waits for approval.")
@click.option("--all", "shows_all", is_flag=True, help=f"List every item, and not only the first {ITEMS_SHOWN}.")
@as_option
@json_option
@config_option
def inbox(
    item_id: str | None, kind: ItemKind | None, seeded: bool, shows_all: bool, asker: str | None, as_json: bool
) -> None:
    """List what waits for you as an owner, most wanted first.

    That is unanswered questions, corrections, suggestions, lint findings and statements that are about to expire.
    Without --as, you own every category. With --json, every item is printed, each on its own line.
    """
    with open_wiki() as wiki:
        items = _seeded(wiki, asker) if seeded else wiki.inbox(asker=asker)
        is_an_owner = bool(wiki.owned(asker=asker))
    items = [item for item in items if kind in (None, item.kind) and item_id in (None, item.id)]
    if item_id and not items:
        raise NotFoundError(f"There is no open item {item_id[:100]!r} in your inbox. `freshwiki inbox` lists them.")
    if as_json:
        for item in items:
            print_json(item)
        return
    screen = Screen()
    if not is_an_owner:
        screen.say(f"{asker} owns no category, and so has no inbox. A category's `owners` are set in the config.")
    elif not items:
        screen.say("Nothing of that kind is waiting." if kind or seeded else "Nothing is waiting for you.")
        print_next(screen, "To add an answer of your own", asker, "teach", then='"QUESTION" "ANSWER"')
    elif item_id:
        _print_item(screen, items[0], asker)
    else:
        _print_items(screen, items, len(items) if shows_all or seeded else ITEMS_SHOWN, asker)


@click.command()
@click.argument("item_id", metavar="[ID]", required=False)
@click.argument("words", metavar="[ANSWER]", nargs=-1)
@click.option("--question", metavar="TEXT", help="Give your own wording of the question, which may enter git.")
@until_option
@click.option("--seeded", is_flag=True, help="In place of an ID, approve every answer from `freshwiki seed`.")
@as_option
@json_option
@config_option
def resolve(
    item_id: str | None,
    words: tuple[str, ...],
    question: str | None,
    until: str | None,
    seeded: bool,
    asker: str | None,
    as_json: bool,
) -> None:
    """Answer an item of the inbox, or accept what it proposes.

    With no ANSWER, the item is accepted as it is. Give `-` to read a longer answer from stdin. Whoever asked is told.
    With --seeded, the exit status is 1 if an answer could not be approved.
    """
    _require_one(item_id, seeded)
    if item_id is None:
        if question:
            raise UsageError("--question is for one item. Give its ID in place of --seeded.")
        _decide_seeded("Approved", lambda wiki, id: wiki.resolve(id, asker=asker, until=until), asker, as_json)
        return
    answer = typed_answer(words) if words else None
    _decide(lambda wiki: wiki.resolve(item_id, answer, asker=asker, question=question, until=until), asker, as_json)


@click.command()
@click.argument("item_id", metavar="[ID]", required=False)
@click.option("--reason", default="", help="Say why, for whoever asked or reads the dismissal later.")
@click.option("--seeded", is_flag=True, help="In place of an ID, dismiss every answer from `freshwiki seed`.")
@as_option
@json_option
@config_option
def dismiss(item_id: str | None, reason: str, seeded: bool, asker: str | None, as_json: bool) -> None:
    """Close an item of the inbox, or hide a finding of the lint.

    Dismissing an expiring statement says that it is no longer true, and withdraws it. A finding stays hidden for as
    long as its claims are unchanged. Its dismissal is a file on the wiki branch, so delete that file to undo it.
    """
    _require_one(item_id, seeded)
    if item_id is None:
        _decide_seeded("Dismissed", lambda wiki, id: wiki.dismiss(id, reason, asker=asker), asker, as_json)
    else:
        _decide(lambda wiki: wiki.dismiss(item_id, reason, asker=asker), asker, as_json)


def _require_one(item_id: str | None, seeded: bool) -> None:
    if seeded == (item_id is not None):
        raise UsageError("Give either an ID or --seeded. `freshwiki inbox` lists the items with their IDs.")


def _seeded(wiki: "Wiki", asker: str | None) -> list[Item]:
    return [item for item in wiki.inbox(asker=asker) if item.seeded and item.accept]


def _decide(decide: Callable[["Wiki"], Change], asker: str | None, as_json: bool) -> None:
    progress = ProgressDisplay()
    with open_wiki(progress) as wiki:
        progress.doing("Checking the sources")
        change = decide(wiki)
    if as_json:
        print_json(change)
        return
    screen = Screen()
    print_change(screen, change)
    print_next(screen, "To see what else is waiting", asker, "inbox")


def _decide_seeded(verb: str, decide: Callable[["Wiki", str], Change], asker: str | None, as_json: bool) -> None:
    """An item that is refused stays open, and does not hold up the others."""
    progress = ProgressDisplay()
    decided: list[tuple[Item, Change]] = []
    refusals: list[str] = []
    with open_wiki(progress) as wiki:
        items = _seeded(wiki, asker)
        for done, item in enumerate(items, 1):
            try:
                decided.append((item, decide(wiki, item.id)))
            except UsageError as error:
                refusals.append(f"{item.id} is still open. {error}")
            progress.update("Going through the answers", done, len(items))
    if as_json:
        for item, change in decided:
            print_json({"item": item.id, "change": change})
    else:
        _print_decided(Screen(), verb, decided, asker)
    for refusal in refusals:
        warn(refusal)
    click.get_current_context().exit(1 if refusals else 0)


def _print_decided(screen: Screen, verb: str, decided: Sequence[tuple[Item, Change]], asker: str | None) -> None:
    for item, change in decided:
        screen.say(clip_words(item.question, 200), lead=(f"{item.id}  ", "cyan"))
        indent, is_committed = " " * (len(item.id) + 2), change.status == "committed"
        # The message is never left out, because it may say that a document contradicts the answer.
        if message := " ".join(filter(None, (change.message, change.pull_request))):
            screen.say((one_line(message), "" if is_committed else "yellow"), lead=indent)
        if is_committed:
            screen.say((one_line(", ".join(change.entries)), "dim"), lead=indent)
    if decided:
        screen.say()
    screen.say(f"{verb} {counted(len(decided), 'answer')}." if decided else "No seeded answer was decided.")
    print_next(screen, "To see what else is waiting", asker, "inbox")


def _print_items(screen: Screen, items: Sequence[Item], limit: int, asker: str | None) -> None:
    for item in items[:limit]:
        _print_item(screen, item, asker)
        screen.say()
    waiting = f"{counted(len(items), 'item')} waiting"
    screen.say(f"{waiting}, of which these are the first {limit}." if len(items) > limit else f"{waiting}.")
    if len(items) > limit:
        print_next(screen, "To list them all", asker, "inbox", "--all")
    if any(item.kind in ("question", "correction") for item in items[:limit]):
        screen.say(('An asker\'s wording may stay out of the wiki. To list your own, add --question "TEXT".', "dim"))
    if seeded := sum(item.seeded and bool(item.accept) for item in items):
        print_next(screen, f"To approve {counted(seeded, 'seeded answer')}", asker, "resolve", "--seeded")


def _print_item(screen: Screen, item: Item, asker: str | None) -> None:
    facts = [item.category, f"from {item.count:,} people" if item.count > 1 else "", day(item.at)]
    facts += ["asked in private" if item.private else "", "seeded" if item.seeded else ""]
    about = "".join(f" · {fact}" for fact in facts if fact)
    screen.say((item.kind, "yellow"), (about, "dim"), lead=(f"{item.id}  ", "cyan"))
    if item.question:
        screen.say((one_line(item.question), "bold"), lead="  ")
    # A suggestion from the documents has the same words as exhibits, which also say where they stand.
    if item.detail and item.detail != "\n\n".join(exhibit.text for exhibit in item.exhibits if exhibit.url):
        print_prose(screen, item.detail, f"  {DETAILS[item.kind]}: ")
    for exhibit in item.exhibits:
        if exhibit.text:
            print_prose(screen, exhibit.text, f"  {exhibit_label(one_line(exhibit.label))}: ", "italic")
        if place := " · ".join(filter(None, (exhibit.place, exhibit.date, exhibit.url))):
            screen.say((one_line(place), "blue"), lead="    ", wrap=False)
    if item.accept:
        print_next(screen, f"  {item.accept}", asker, "resolve", item.id)
    if item.kind != "finding":
        purpose = "  Give another answer" if item.accept else "  Answer it"
        print_next(screen, purpose, asker, "resolve", item.id, then='"ANSWER"')
    print_next(screen, "  Withdraw it" if item.kind == "expiring" else "  Dismiss it", asker, "dismiss", item.id)
