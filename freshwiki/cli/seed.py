"""Starting a wiki from a list of questions."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..captions import dollars
from ..errors import ServiceError
from ..words import clip_words, counted
from .common import as_option, config_option, is_interactive, json_option, open_wiki, print_json, warn
from .next_steps import print_next
from .screen import Screen

if TYPE_CHECKING:
    from freshwiki.compiler.ops.seed import Estimate, Outcome, Seeded

_OUTCOMES: dict["Outcome", str] = {
    "suggested": "answered, and waiting for approval",
    "unanswered": "not covered by the documents, and waiting for an owner's answer",
    "known": "already in the wiki",
    "repeated": "seeded before",
    "refused": "left out",
    "failed": "could not be asked",
    "waiting": "still to do",
}


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--category", metavar="NAME", help="Put every question in this category, whatever the file says.")
@click.option(
    "--budget",
    metavar="USD",
    type=click.FloatRange(0),
    help="Spend at most this much on the model. The default is a quarter of engine.daily_budget.",
)
@click.option("--dry-run", is_flag=True, help="Check the file and estimate the cost, and do nothing else.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before spending.")
@as_option
@json_option
@config_option
@click.pass_context
def seed(
    context: click.Context,
    file: Path,
    category: str | None,
    budget: float | None,
    dry_run: bool,
    yes: bool,
    asker: str | None,
    as_json: bool,
) -> None:
    """Fill the inbox from a list of questions, such as an FAQ.

    FILE has a question on each line, or is CSV or JSON lines with a `question` and an optional `answer` and
    `category`. A question with no answer is asked. Nothing enters the wiki until an owner approves it, which
    `freshwiki resolve --seeded` does for all of them. Running it again does only what is left.

    The exit status is 1 if a line was left out, and 4 if the run stopped early or a question could not be asked.
    """
    screen = Screen()

    def confirm(estimate: "Estimate") -> bool:
        if as_json:
            return not dry_run
        screen.say(_plan(file, estimate))
        must_ask = estimate.usd and not yes and is_interactive()
        return not dry_run and (not must_ask or click.confirm("Go ahead?", default=True))

    with open_wiki() as wiki:
        seeded = wiki.seed(file, category=category, budget=budget, asker=asker, confirm=confirm)
    counts = Counter(question.outcome for question in seeded.questions)
    if as_json:
        print_json(seeded)
    else:
        _print_results(screen, seeded, counts)
        _print_next_steps(screen, file, category, counts, asker)
    for message in filter(None, (*seeded.notices, seeded.stopped)):
        warn(message)
    context.exit(ServiceError.exit_status if seeded.stopped or counts["failed"] else int(counts["refused"] > 0))


def _plan(file: Path, estimate: "Estimate") -> str:
    found = f"{file.name} has {counted(estimate.questions, 'question')}"
    work = [f"{estimate.to_ask:,} to ask"] if estimate.to_ask else []
    work += [f"{estimate.with_answers:,} with an answer to add"] if estimate.with_answers else []
    if not work:
        return f"{found}, and there is nothing new to do."
    price = "This costs nothing."
    if estimate.usd:
        price = f"This will cost about {dollars(estimate.usd)}, and stops at the budget of {dollars(estimate.budget)}."
    return f"{found}: {' and '.join(work)}. {price}"


def _print_results(screen: Screen, seeded: "Seeded", counts: "Counter[Outcome]") -> None:
    screen.say()
    width = len(f"{len(seeded.questions):,}")
    for outcome, words in _OUTCOMES.items():
        if counts[outcome]:
            screen.say(words, lead=(f"  {counts[outcome]:>{width},} ", "bold"))
        for question in seeded.questions:
            if question.outcome == outcome and outcome in ("unanswered", "refused", "failed"):
                about = question.message or clip_words(question.question, 200)
                screen.say(about, lead=(f"  {'':{width}} line {question.line}: ", "dim"))
    if seeded.usd:
        screen.say()
        screen.say(f"It cost {dollars(seeded.usd)}.")


def _print_next_steps(
    screen: Screen, file: Path, category: str | None, counts: "Counter[Outcome]", asker: str | None
) -> None:
    screen.say()
    if counts["suggested"] or counts["repeated"]:
        print_next(screen, "To read the answers", asker, "inbox", "--seeded")
        print_next(screen, "To approve them all", asker, "resolve", "--seeded")
    if counts["unanswered"]:
        print_next(screen, "To answer the others", asker, "inbox")
    if counts["waiting"] or counts["failed"]:
        options = ["--category", category] if category else []
        print_next(screen, "To do what is left", asker, "seed", *options, str(file))
