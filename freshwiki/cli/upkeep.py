"""Keeping a wiki working: bringing it up to date, and checking its set-up."""

import click

from ..errors import ServiceError
from ..words import counted
from .common import config_option, json_option, one_line, open_wiki, print_json, warn
from .screen import Screen

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "bold red"}


@click.command()
@click.option("--no-embed", is_flag=True, help="Leave the embeddings, which take longest, for later.")
@json_option
@config_option
@click.pass_context
def sync(context: click.Context, no_embed: bool, as_json: bool) -> None:
    """Bring the wiki, the mirrors and the embeddings up to date.

    It also finishes pending writes. If a source or a remote cannot be reached it does the rest, and exits with 4.
    """
    with open_wiki() as wiki:
        synced = wiki.sync(embed=not no_embed)
    if as_json:
        print_json(synced)
    else:
        screen = Screen()
        for source in synced.sources:
            state = [counted(source.documents, "document")]
            state += [f"{source.unreadable:,} unreadable"] * bool(source.unreadable)
            state += ["not reached"] * bool(source.problem)
            screen.say((source.name, "bold"), f" ({source.kind}): ", (", ".join(state), "red" * bool(source.problem)))
        pending = f", {counted(synced.pending, 'write')} pending" if synced.pending else ""
        screen.say(("wiki", "bold"), f": {counted(synced.entries, 'entry', 'entries')}{pending}")
        if synced.embedded:
            screen.say((f"Embedded {counted(synced.embedded, 'text')}.", "dim"))
    for message in (*synced.notices, *synced.failures):
        warn(message)
    context.exit(ServiceError.exit_status if synced.failures else 0)


@click.command()
@json_option
@config_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Check the set-up, and say how to mend what is wrong.

    It tries git, each repository, source and model, the engine and the ledger. With the Claude engine that is one
    tiny paid call a model. It exits with 1 if something cannot work; a warning does not count.
    """
    with open_wiki() as wiki:
        diagnoses = wiki.doctor()
    problems = sum(one.level == "problem" for one in diagnoses)
    if as_json:
        print_json({"ok": not problems, "diagnoses": diagnoses})
    else:
        screen, width = Screen(), max(len(one.subject) for one in diagnoses)
        for one in diagnoses:
            screen.say(one_line(one.message), lead=(f"{one.level:<9}{one.subject:<{width}}  ", _COLOURS[one.level]))
        warnings = sum(one.level == "warning" for one in diagnoses)
        found = f"{counted(problems, 'problem')} and {counted(warnings, 'warning')}."
        screen.heading(found if problems or warnings else "All is well.")
    context.exit(1 if problems else 0)
