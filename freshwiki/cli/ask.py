"""Asking a question, and rating its answer."""

import shlex

import click

from freshwiki.compiler.results import Answer, Change, Rating

from .answers import print_answer, print_change, print_steps
from .common import as_option, config_option, config_path, is_interactive, json_option, open_wiki, print_json
from .progress import ProgressDisplay
from .screen import Screen


@click.command()
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("--category", metavar="NAME", help="Use only this category's entries and sources.")
@click.option("--no-wiki", is_flag=True, help="Ignore the wiki, and answer from the sources.")
@click.option("--explain", is_flag=True, help="Show the steps that led to the answer.")
@click.option("--private", is_flag=True, help="Keep the question's wording out of git.")
@as_option
@json_option
@config_option
@click.pass_context
def ask(
    context: click.Context,
    words: tuple[str, ...],
    category: str | None,
    no_wiki: bool,
    explain: bool,
    private: bool,
    asker: str | None,
    as_json: bool,
) -> None:
    """Answer a question, with citations.

    In a terminal, you are then asked to rate the answer. The exit status is 1 if the documents do not cover the
    question.
    """
    progress = ProgressDisplay()
    with open_wiki(progress) as wiki:
        answer = wiki.ask(
            " ".join(words),
            category=category,
            use_wiki=not no_wiki,
            asker=asker,
            private=private,
            on_step=lambda _: progress.doing("Working on the answer"),
        )
    if as_json:
        print_json(answer)
    else:
        screen = Screen()
        print_answer(screen, answer)
        if answer.status == "answered":
            screen.say((f"To rate it: {_rate_command(answer, asker)} up|down", "dim"), wrap=False)
        if explain:
            print_steps(screen, answer)
        if answer.status == "answered" and is_interactive():
            _offer_rating(screen, answer, asker)
    context.exit(0 if answer.status == "answered" or answer.small_talk else 1)


@click.command()
@click.argument("answer_id")
@click.argument("rating", metavar="up|down", type=click.Choice(["up", "down"], case_sensitive=False))
@click.option("--correction", metavar="TEXT", help="Say what the answer should have been. Use it with `down`.")
@as_option
@json_option
@config_option
def rate(answer_id: str, rating: Rating, correction: str | None, asker: str | None, as_json: bool) -> None:
    """Rate an answer, so that a good one is remembered.

    `up` checks the answer's claims again, and commits them to the wiki before the command ends. After `down`, the
    question is answered from the sources again. If a rating cannot be acted on yet, it is stored and reported as
    pending, and a later run finishes it.
    """
    change = _rate(answer_id.strip(), rating, correction, asker)
    if as_json:
        print_json(change)
    else:
        print_change(Screen(), change)


def _rate(answer_id: str, rating: Rating, correction: str | None, asker: str | None) -> Change:
    progress = ProgressDisplay()
    with open_wiki(progress) as wiki:
        progress.doing("Checking the sources")
        return wiki.rate(answer_id, rating, correction, asker=asker)


def _rate_command(answer: Answer, asker: str | None) -> str:
    """The command that rates this answer, with the same config and as the same person."""
    command = ["freshwiki", "rate"]
    if config := config_path():
        command += ["--config", config]
    if asker:
        command += ["--as", asker]
    return shlex.join([*command, answer.id])


def _offer_rating(screen: Screen, answer: Answer, asker: str | None) -> None:
    screen.say()
    choices = click.Choice(["y", "n", "yes", "no", "up", "down", ""], case_sensitive=False)
    prompt = "Was this right? [y]es, [n]o, or Enter to skip"
    reply = click.prompt(prompt, "", type=choices, show_choices=False, show_default=False)
    if reply in ("y", "yes", "up"):
        print_change(screen, _rate(answer.id, "up", None, asker))
    elif reply:
        correction = click.prompt("What should it say? Press Enter to skip", "", show_default=False)
        print_change(screen, _rate(answer.id, "down", correction, asker))
