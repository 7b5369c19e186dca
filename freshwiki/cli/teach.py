"""Giving the wiki an answer in one's own words."""

import sys
from collections.abc import Sequence

import click

from ..errors import UsageError
from .answers import print_change
from .common import as_option, config_option, json_option, open_wiki, print_json
from .next_steps import print_next
from .progress import ProgressDisplay
from .screen import Screen

MAX_STDIN_BYTES = 1_000_000

until_option = click.option(
    "--until", metavar="YYYY-MM-DD", help="Ask for the statement to be confirmed again by this day."
)


@click.command()
@click.argument("question")
@click.argument("answer")
@click.option("--category", metavar="NAME", help="File it in this category. The default is the one that fits best.")
@until_option
@click.option("--private", is_flag=True, help="Keep the question's wording out of git.")
@click.option("--suggest", is_flag=True, help="Leave it in the inbox for approval, even if you are an owner.")
@as_option
@json_option
@config_option
def teach(
    question: str,
    answer: str,
    category: str | None,
    until: str | None,
    private: bool,
    suggest: bool,
    asker: str | None,
    as_json: bool,
) -> None:
    """Give the answer to a question.

    Put QUESTION and ANSWER each in quotation marks, or give `-` to read the answer from stdin. If a document says the
    same, it is cited. If not, the answer is kept as your statement, with your name and the date. Only an owner's
    answer goes straight into the wiki. Anybody else's waits in the owners' inbox.
    """
    answer, progress = typed_answer([answer]), ProgressDisplay()
    with open_wiki(progress) as wiki:
        progress.doing("Checking the sources")
        change = wiki.teach(question, answer, category, asker=asker, until=until, private=private, suggest=suggest)
    if as_json:
        print_json(change)
        return
    screen = Screen()
    print_change(screen, change)
    if change.status == "committed":
        print_next(screen, "To try it", asker, "ask", *["--private"] * private, question)
    else:
        print_next(screen, "To see what has come of it", asker, "changes", "--mine")


def typed_answer(words: Sequence[str]) -> str:
    """The answer that was given as arguments, or what stdin holds if it was given as a dash."""
    from freshwiki.sources.convert.decoding import decode

    if list(words) != ["-"]:
        return " ".join(words)
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(data) > MAX_STDIN_BYTES:
        raise UsageError("The answer on stdin is far too long. Shorten it, or put it in a document.")
    return decode(data)
